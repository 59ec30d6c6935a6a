"""The one place where bytes become text."""

from pathlib import Path
from typing import TextIO

import charset_normalizer

from movecleaner.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # In order of trust: nearly any bytes pass for the last.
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
            encoding = min((reading.encoding for reading in readings), key=ENCODINGS.index)
    return file.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline="")
