"""Find the separator of a delimited file, and the header among its title rows."""

import csv
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from movecleaner.tracks.columns import ALIASES, matching

Rows = Sequence[Sequence[str]]

SEPARATORS = "\t;|,"  # A comma comes last, as it may be a decimal comma.
TITLE_ROWS = 300  # The most that may stand above a header.
HEADER_ROLES = (
    ALIASES["time"] + ALIASES["local_time"],
    ALIASES["lon"] + ALIASES["x"],
    ALIASES["lat"] + ALIASES["y"],
    ALIASES["track"],
)
OTHER_ZONE = re.compile(
    r"(?:utc|gmt)(?: offset)?[\s:=(]*[+-]\s*0?[1-9]|local time"
    r"|time ?zone[\s:=(]+(?!utc|gmt|z\b|[+-]?0+(?::00)?\s*$)[\w+-]",
    re.IGNORECASE,
)
# Keys in `attrs`, until the table is parsed.
ZONE_IN_TITLE, LAYOUT = "movecleaner.zone_in_title", "movecleaner.layout"


def zone_in_title(title: Rows) -> dict[str, str]:
    """Return the `attrs` that tell of a title row which names a zone other than UTC."""
    lines = (" ".join(row).strip() for row in title)
    return next(({ZONE_IN_TITLE: line} for line in lines if OTHER_ZONE.search(line)), {})


def split_line(line: str, separator: str) -> list[str]:
    """Return a line's cells."""
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def reach(row: Sequence[str]) -> int:
    """Return the number of cells up to the last that is filled."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def find_separator(lines: Sequence[str], expected: Sequence[Hashable]) -> str:
    """Return the separator that shows the most known names, and then the most regular rows."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [split_line(line, separator) for line in lines if separator in line]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        known = max((_known_names(row, expected) for row in rows), default=0)
        return known, max(widths.values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if not merits[best][0] and merit(" ")[0]:
        return " "
    return best


def find_header(rows: Rows, expected: Sequence[Hashable]) -> int:
    """Return the place of the first row with the most known names, or else the most words."""
    known = [_known_names(row, expected) for row in rows]
    counts = known if any(known) else [len(_words(row)) for row in rows]
    return counts.index(max(counts))


def _words(row: Sequence[str]) -> tuple[str, ...]:
    return tuple(cell for cell in row if cell and cell[0] not in "+-0123456789")


def _known_names(row: Sequence[str], expected: Sequence[Hashable]) -> int:
    """Count the roles that a row names. One alone, as in "Date, 3 May", does not count."""
    return _count_roles(_words(row), tuple(expected))


@lru_cache(maxsize=64)  # The rows of data repeat their words.
def _count_roles(words: tuple[str, ...], expected: tuple[Hashable, ...]) -> int:
    count = sum(bool(matching(words, *aliases)) for aliases in HEADER_ROLES)
    count += len(matching(words, *map(str, expected)))
    return count if count > 1 else 0


def column_names(header: Sequence[str]) -> list[str]:
    """Return distinct names for the columns, made as pandas makes them.

    >>> column_names(["", "Sat", "Sat"])
    ['Unnamed: 0', 'Sat', 'Sat.1']
    """
    names: dict[str, None] = {}
    for place, cell in enumerate(header):
        name = given = cell or f"Unnamed: {place}"
        repeat = 0
        while name in names:
            repeat += 1
            name = f"{given}.{repeat}"
        names[name] = None
    return list(names)
