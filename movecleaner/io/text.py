"""The one place where bytes become text."""

import codecs
import re
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet

from movecleaner.errors import InputError

# Each further code page would be a further chance to misread a file with one accent in it.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS += ["cp1252", "cp1250", "cp1251"]
UTF_8 = "utf-8-sig"  # With or without the mark that Windows puts first.
ENCODING_OPTION = "encoding= (--encoding), as in encoding='cp1250'"
ENCODING = "movecleaner.encoding"  # In `attrs`: what the user gave, to read the file again.
SAMPLE_BYTES, SAMPLE_BLOCKS = 1 << 16, 8
# Digits and punctuation, but not the half of a character in UTF-16; and padding.
NO_WORDS = re.compile(rb"(?<![\0-\x08])[\t-@]+(?![\0-\x08])|\0{4,}")
PLAIN_WORDS = 6  # With fewer, French passes for Czech. With more, Russian passes for French.


def open_text(file: Path, encoding: str | None = None) -> TextIO:
    """Open a file in the given encoding or its likeliest, with its line ends as they are."""
    encoding = encoding or _likeliest(_words(file))
    if encoding is None:
        raise InputError("It is not text, a workbook or a GIS file. Save it as CSV in UTF-8.")
    is_utf_8 = codecs.lookup(encoding).name in ("ascii", "utf-8", UTF_8)
    return file.open(encoding=UTF_8 if is_utf_8 else codecs.lookup(encoding).name, newline="")


@lru_cache(maxsize=4)  # A folder's files mostly have the same words.
def _likeliest(words: bytes) -> str | None:
    return chardet.detect(words, include_encodings=ENCODINGS)["encoding"]


def _words(file: Path) -> bytes:
    """Return some of a file's words, each once. The detector knows prose, and not tables."""
    with file.open("rb") as raw:
        first, later = raw.read(SAMPLE_BYTES), iter(lambda: raw.read(SAMPLE_BYTES), b"")
        blocks = [first, *islice((block for block in later if not block.isascii()), SAMPLE_BLOCKS)]
    found = NO_WORDS.split(b"".join(blocks))
    if len(blocks) > SAMPLE_BLOCKS and len(found) > 1:  # The last word may end within a letter.
        found.pop()
    words = dict.fromkeys(found)
    plain = [word for word in words if word and word.isascii()][:PLAIN_WORDS]
    # In small letters, as most of prose is. That spares a third of the misread Western files.
    return b" ".join([*plain, *(word for word in words if not word.isascii())]).lower() + b"  "
