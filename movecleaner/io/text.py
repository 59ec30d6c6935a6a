"""The one place where bytes become text."""

import codecs
import re
import warnings
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

from movecleaner.errors import InputError, MovecleanerWarning

WESTERN, OTHER_PAGES = "cp1252", ("cp1250", "cp1251")
# Each further code page would be a further chance to misread a file with one accent in it.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", WESTERN]
UTF_8 = "utf-8-sig"  # With or without the mark that Windows puts first.
ENCODING_OPTION = "encoding= (--encoding), as in encoding='cp1250'"
ENCODING = "movecleaner.encoding"  # In `attrs`: what the user gave, to read the file again.
SAMPLE_BYTES, SAMPLE_BLOCKS = 1 << 16, 8
# Digits and punctuation, but not the half of a character in UTF-16; and padding.
BETWEEN_WORDS = re.compile(rb"(?<![\0-\x08])[\t-@]+(?![\0-\x08])|\0{4,}")
# The detector learned from prose. Without some short words, "Niccolò" alone passes for Czech.
SHORT_WORDS = b" di e la che per"
# Most files are Western, so another page must fit this many times better. It is the least at which
# no list of Western names was misread, of a thousand in twelve languages.
WESTERN_ODDS = 2
# These would pass for Polish and Romanian words, so the detector is shown a degree sign instead.
UNITS = dict.fromkeys((unit.encode(WESTERN) for unit in ("º", "ºC", "Nº", "nº", "m³")), b"\xb0")


def open_text(file: Path, encoding: str | None = None) -> TextIO:
    """Open a file in the given encoding or its likeliest, with its line ends as they are."""
    if encoding is None:
        encoding, doubt = _likeliest(_accented_words(file))
        if doubt:
            warnings.warn(f"{file.name} {doubt}", MovecleanerWarning, stacklevel=2)
    name = codecs.lookup(encoding).name
    return file.open(encoding=UTF_8 if name in ("ascii", "utf-8") else name, newline="")


@lru_cache(maxsize=4)  # A folder's files mostly have the same words.
def _likeliest(words: tuple[bytes, ...]) -> tuple[str, str]:
    """Return the encoding and, if another fits nearly as well, what to tell the user."""
    if not words:
        return UTF_8, ""
    import chardet  # It takes 26 MB, and most files are plain ASCII.

    sample = b" ".join(map(UNITS.get, words, words)).lower() + SHORT_WORDS
    guesses = chardet.detect_all(
        sample, True, include_encodings=[*ENCODINGS, *OTHER_PAGES], compat_names=False
    )
    fit = {guess["encoding"]: guess["confidence"] for guess in reversed(guesses)}
    if (best := guesses[0]["encoding"]) is None:
        raise InputError("It is not text, a workbook or a GIS file. Save it as CSV in UTF-8.")
    if best not in OTHER_PAGES or fit[best] > WESTERN_ODDS * fit.get(WESTERN, 0):
        return best, ""
    readings = ((word.decode(WESTERN), word.decode(best)) for word in words)
    doubts = (
        f"does not say its alphabet. If {ours!r} should be {other!r}, give encoding={best!r} "
        "(--encoding), or save it as CSV in UTF-8."
        for ours, other in readings
        if ours != other
    )
    return WESTERN, next(doubts, "")


def _accented_words(file: Path) -> tuple[bytes, ...]:
    """Return some of a file's words that are not plain ASCII, each once."""
    with file.open("rb") as raw:
        first, later = raw.read(SAMPLE_BYTES), iter(lambda: raw.read(SAMPLE_BYTES), b"")
        blocks = [first, *islice((block for block in later if not block.isascii()), SAMPLE_BLOCKS)]
    if (sample := b"".join(blocks)).isascii() and b"\0" not in sample:
        return ()
    words = BETWEEN_WORDS.split(sample)
    if len(blocks) > SAMPLE_BLOCKS and len(words) > 1:  # The last word may end within a letter.
        words.pop()
    # UTF-16 is full of nulls. A stray one, as a logger may write, says nothing.
    return tuple(w for w in dict.fromkeys(words) if w.count(b"\0") > 3 or not w.isascii())
