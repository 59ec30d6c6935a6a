"""Find the separator of a delimited file, and the header among its title rows."""

import csv
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from movecleaner.errors import InputError
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, matching

Rows = Sequence[Sequence[str]]

SEPARATORS = "\t;|,"  # A comma comes last, as it may be a decimal comma.
TITLE_ROWS = 300  # The most that may stand above a header.
LEAST_COLUMNS = 3  # A time and a position.
HEADER_ROLES = {
    "time": ALIASES["time"] + ALIASES["local_time"],
    "lon": ALIASES["lon"] + ALIASES["x"],
    "lat": ALIASES["lat"] + ALIASES["y"],
    "track": ALIASES["track"],
}
ROLE_WORDS = {"time": words.TIME, "lon": words.LON, "lat": words.LAT}
ZEROS = str.maketrans("123456789", "0" * 9)  # With it, most lines of a file come out alike.
NUMERIC = re.compile(r"[+-]?\d")
OTHER_ZONE = re.compile(
    r"(?:utc|gmt)(?: offset)?[\s:=(]*[+-]\s*0?[1-9]|local time"
    r"|time ?zone[\s:=(]+(?!utc|gmt|z\b|[+-]?0+(?::00)?\s*$)[\w+-]",
    re.IGNORECASE,
)
PATHTRACK = """
    day month year hour minute second second_of_the_day satellites latitude longitude altitude
    clock_offset accuracy_indicator battery
""".split()  # noqa: SIM905
# Keys in `attrs`, until the table is parsed.
ZONE_IN_TITLE, LAYOUT = "movecleaner.zone_in_title", "movecleaner.layout"


def zone_in_title(title: Rows) -> dict[str, str]:
    """Return the `attrs` that tell of a title row which names a zone other than UTC."""
    lines = (" ".join(row).strip() for row in title)
    return next(({ZONE_IN_TITLE: line} for line in lines if OTHER_ZONE.search(line)), {})


def pathtrack_names(lines: Sequence[str]) -> list[str] | None:
    """Return the columns of a Pathtrack file, which has a title but no header."""
    if not any(line.lower().startswith("pathtrack") for line in lines[:3]):
        return None
    rows = (split_line(line, ",") for line in lines)
    first = next((row for row in rows if len(row) >= len(PATHTRACK)), [""])
    return PATHTRACK + [""] * (len(first) - len(PATHTRACK)) if first[0].isdigit() else None


def split_line(line: str, separator: str) -> list[str]:
    """Return a line's cells."""
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def filled_width(row: Sequence[str]) -> int:
    """Return the number of cells up to the last that is filled."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def find_separator(lines: Sequence[str], expected: Sequence[Hashable]) -> str:
    """Return the separator that shows the most known names, and then the most regular rows."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [split_line(line, separator) for line in lines if separator in line]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        known = max((_known_names(row, expected) for row in rows), default=0)
        return known, max(widths.values(), default=0)

    text = "".join(lines)
    present = [separator for separator in SEPARATORS if separator in text]
    if len(present) == 1 and _known_names(split_line(lines[0], present[0]), expected):
        return present[0]
    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    return " " if not merits[best][0] and merit(" ")[0] else best


def find_header(rows: Rows, expected: Sequence[Hashable]) -> int:
    """Return the place of the first row with the most known names, or else the most words."""
    counts = [_known_names(row, expected) for row in rows]
    counts = counts if any(counts) else [len(_words(row)) for row in rows]
    return counts.index(max(counts))


def _words(row: Sequence[str]) -> tuple[str, ...]:
    return tuple([cell for cell in row if cell[:1] not in "+-0123456789"])


def _known_names(row: Sequence[str], expected: Sequence[Hashable]) -> int:
    """Count the roles that a row names. One alone, as in "Date, 3 May", does not count."""
    return _count_roles(_words(row), tuple(expected))


@lru_cache(maxsize=64)  # The rows of data repeat their words.
def _count_roles(names: tuple[str, ...], expected: tuple[Hashable, ...]) -> int:
    # A whole line may be one cell, under the wrong separator, so each plays one role at most.
    roles = set().union(*(own for name in names if len(own := roles_named((name,))) == 1))
    count = len(roles) + len(matching(names, *map(str, expected)))
    known = sum(bool(matching(names, *aliases)) for aliases in HEADER_ROLES.values())
    return count + known if count > 1 else 0


@lru_cache(maxsize=4096)
def roles_named(names: tuple[Hashable, ...]) -> frozenset[str]:
    """Return which of "time", "lon", "lat" and "track" some names may mean."""
    known = (role for role, aliases in HEADER_ROLES.items() if matching(names, *aliases))
    worded = (r for r, own in ROLE_WORDS.items() if any(words.suggests(n, own) for n in names))
    return frozenset([*known, *worded])


def separator_for(lines: Sequence[str], width: int) -> str:
    """Return the separator that parts the most lines into as many cells as the user has named."""
    rows = {sep: [split_line(line, sep) for line in lines] for sep in f"{SEPARATORS} "}
    fits = {sep: sum(filled_width(row) <= width <= len(row) for row in rows[sep]) for sep in rows}
    if width >= LEAST_COLUMNS and any(fits.values()):
        return max(fits, key=fits.__getitem__)
    raise wrong_width(width, max((own[-1] for own in rows.values()), key=len))


def wrong_width(n_names: int, row: Sequence[str]) -> InputError:
    """Return the error for `names` that do not fit the rows."""
    return InputError(
        f"names= (--names) gives {n_names} names, but its rows have {len(row)} cells, such as "
        f"{', '.join(map(repr, row))[:300]}. Give a name for each."
    )


def first_data_row(rows: Rows) -> int:
    """Return the place of the first row with several numbers, which no title has."""
    counts = (sum(bool(NUMERIC.match(cell)) for cell in row) for row in rows)
    return next((place for place, count in enumerate(counts) if count > 1), 0)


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
