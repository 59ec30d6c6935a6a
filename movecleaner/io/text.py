"""The one place where bytes become text."""

import re
from pathlib import Path
from typing import TextIO

import charset_normalizer

from movecleaner.errors import InputError

# In order of trust: nearly any bytes pass for the last three.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
BLOCK_BYTES = 1 << 24


def open_text(file: Path) -> TextIO:
    """Open a file in its own encoding, with its line ends as they are."""
    encoding = "utf_8"
    with file.open("rb") as raw:
        while encoding == "utf_8" and (block := raw.read(BLOCK_BYTES) + raw.readline()):
            block += raw.read(raw.peek(1)[:1] == b"\0")  # The other half of a line end in UTF-16.
            # No threshold: a column of repeated names looks like noise to the test for prose.
            readings = charset_normalizer.from_bytes(block, cp_isolation=ENCODINGS, threshold=1e9)
            if not readings:
                raise InputError(
                    "It is not text, a workbook or a GIS file. Save it as CSV in UTF-8."
                )
            encoding = min((r.encoding for r in readings), key=lambda name: _doubt(block, name))
    return file.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline="")


def _doubt(block: bytes, encoding: str) -> tuple[bool, int]:
    """Rank a reading. UTF-16 read otherwise is half nulls, and the reverse has no digits."""
    start = block[:4096].decode(encoding, "ignore")
    return "\0" in start[:4] or not re.search("[0-9]", start), ENCODINGS.index(encoding)
