"""From the rows of a text file or a sheet to a table: its header, and the rows that hold data."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain, count, pairwise
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import ArrowStringArray

from movecleaner.errors import InputError
from movecleaner.io.cells import BLANKS, MISSING, trimmed
from movecleaner.io.read.options import Options
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, matching

Rows = Sequence[Sequence[str]]

TITLE_ROWS = 300  # The most that may stand above a header.
TOTALS_ROWS = 100  # The longest table of totals: a row for each tag.
ROLE_NAMES = {
    "time": ALIASES["time"] + ALIASES["local_time"],
    "lon": ALIASES["lon"] + ALIASES["x"],
    "lat": ALIASES["lat"] + ALIASES["y"],
    "track": ALIASES["track"],
}
ROLE_WORDS = {"time": words.TIME, "lon": words.LON, "lat": words.LAT}
NUMERIC = re.compile(r"[+-]?\d")
FOOTER = re.compile(r"(?i)(grand )?(total|sum|mean|average)s?\b|\W+$")
OTHER_ZONE = re.compile(
    r"(?i)(?:utc|gmt)(?: offset)?[\s:=(]*[+-]\s*0?[1-9]|local time"
    r"|time ?zone[\s:=(]+(?!utc|gmt|z\b|[+-]?0+(?::00)?\s*$)[\w+-]"
)
UNREAD_ROW = "unread_row"
BLANK = pa.scalar("", pa.large_string())
# Keys in `attrs`, until the table is parsed.
ZONE_IN_TITLE, LAYOUT = "movecleaner.zone_in_title", "movecleaner.layout"
# Tables that share one index of columns are quicker to search and to join.
_shared_index = lru_cache(maxsize=16)(pd.Index)


@lru_cache(maxsize=4096)
def roles_of(name: Hashable) -> frozenset[str]:
    """Return which of "time", "lon", "lat" and "track" a name may mean."""
    known = (role for role, aliases in ROLE_NAMES.items() if matching([name], *aliases))
    return frozenset([*known, *(r for r, own in ROLE_WORDS.items() if words.suggests(name, own))])


def known_names(row: Sequence[str], expected: tuple[str, ...]) -> int:
    """Score a row by the roles that it names. One alone, as in "Date, 3 May", does not count."""
    return _score(_words(row), expected)


@lru_cache(maxsize=64)  # The rows of data repeat their words.
def _score(names: tuple[str, ...], expected: tuple[str, ...]) -> int:
    # A whole line may be one cell, under the wrong separator, so each plays one role at most.
    roles = set().union(*(own for own in map(roles_of, names) if len(own) == 1))
    n_roles = len(roles) + len(matching(names, *map(str, expected)))
    n_listed = sum(bool(matching(names, *aliases)) for aliases in ROLE_NAMES.values())
    return n_roles + n_listed if n_roles > 1 else 0


def _words(row: Sequence[str]) -> tuple[str, ...]:
    return tuple([cell for cell in row if cell[:1] not in "+-0123456789"])


def first_row(rows: Rows, options: Options) -> int:
    """Return the place of the header: the first row with the most known names, or else words.

    If the user gave the names, return the first row with several numbers, which no title has.
    """
    if options.names:
        counts = [int(sum(bool(NUMERIC.match(cell)) for cell in row) > 1) for row in rows]
    elif not any(counts := [known_names(row, options.named_columns) for row in rows]):
        counts = [len(_words(row)) for row in rows]
    return counts.index(max(counts))


def wrong_width(n_names: int, row: Sequence[str]) -> InputError:
    """Return the error for `names` that do not fit the rows."""
    return InputError(
        f"names= (--names) gives {n_names} names, but its rows have {len(row)} cells, such as "
        f"{', '.join(map(repr, row))[:300]}. Give a name for each."
    )


def columns_of(rows: Rows, width: int) -> list[pa.Array]:
    """Return rows of text as `width` columns."""
    return [
        pa.array([row[place] if place < len(row) else "" for row in rows], pa.large_string())
        for place in range(width)
    ]


def to_tables(
    title: Rows, header: Sequence[str], pieces: Iterable[list[pa.Array]], trim: bool, **layout: Any
) -> Iterator[pd.DataFrame]:
    """Yield each piece's columns as a table, less a row of units above and any totals below."""
    zones = [line for row in title if OTHER_ZONE.search(line := " ".join(row).strip())]
    tidied = (_tidy(header, columns, trim) for columns in pieces)
    tables = (table for place, table in enumerate(tidied) if len(table) or not place)
    for place, (table, following) in enumerate(pairwise(chain(tables, [None]))):
        assert table is not None
        names = table.column_names
        lats = matching(names, *ROLE_NAMES["lat"]) or [n for n in names if "lat" in roles_of(n)]
        if lats and following is None:
            table = _without_totals(table, names.index(lats[0]), is_whole=not place)
        if lats and not place and _starts_with_units(table, names.index(lats[0])):
            table = table[1:]
        frame = pd.DataFrame(dict(enumerate(map(ArrowStringArray, table.columns))), copy=False)
        frame.columns = _shared_index(tuple(names))
        frame.attrs = {LAYOUT: layout} | ({ZONE_IN_TITLE: zones[0]} if zones else {})
        yield frame


def _tidy(header: Sequence[str], given: list[pa.Array], trim: bool) -> pa.Table:
    """Name and trim the columns, and drop blank rows, repeated headers and unnamed blanks."""
    columns = list(map(trimmed, given))
    is_filled = [pc.not_equal(cells, BLANK) for cells in columns]
    as_header = (pc.equal(c, pa.scalar(n, c.type)) for c, n in zip(columns, header, strict=False))
    keep = pc.and_not(reduce(pc.or_, is_filled), reduce(pc.and_, as_header))
    columns = columns if trim else [pc.utf8_trim(cells, "\0") for cells in given]
    named = zip(_names(header), columns, is_filled, strict=False)
    table = pa.table({n: cells for n, cells, own in named if n in header or pc.any(own).as_py()})
    return table if pc.all(keep).as_py() else table.filter(keep)


def _names(header: Sequence[str]) -> dict[str, None]:
    """Return distinct names, as pandas makes them: "Unnamed: 0", "Sat", "Sat.1"."""
    names: dict[str, None] = {}
    for place, cell in enumerate([*header, UNREAD_ROW]):
        first = cell or f"Unnamed: {place}"
        choices = (f"{first}.{repeat}" if repeat else first for repeat in count())
        names[next(name for name in choices if name not in names)] = None
    return names


def _row(table: pa.Table, place: int) -> list[str]:
    return [cells[place].as_py().strip(BLANKS) for cells in table.columns]


def _starts_with_units(table: pa.Table, lat: int) -> bool:
    """Say whether the first row has no number, and a word under the latitude or above a number."""
    if len(table) < 2 or any(map(NUMERIC.match, first := _row(table, 0))):
        return False
    pairs = [(cell, below) for cell, below in zip(first, _row(table, 1), strict=True) if cell]
    is_animal = any(cell == below for cell, below in pairs)
    is_above_number = any(c not in MISSING and NUMERIC.match(below) for c, below in pairs)
    return first[lat] not in MISSING or (is_above_number and not is_animal)


def _without_totals(table: pa.Table, lat: int, is_whole: bool) -> pa.Table:
    """Drop a small table under the fixes, which has its own header, and a last total or rule."""
    for back in range(1, min(TOTALS_ROWS, len(table)) + 1):
        row = _row(table, -back)
        cells = [cell for cell in row if cell not in MISSING]
        if re.search(r"\d[.,]\d", row[lat]) or re.search(r"\d:\d", " ".join(cells)):
            break
        is_header = len(cells) > 1 and not re.search(r"\d", "".join(cells))
        if is_header and back > 1 and matching(table.column_names, *cells):
            table = table[: len(table) - back]
            break
    if len(table) <= is_whole:  # A file's only row stays.
        return table
    line = " ".join(last := _row(table, -1)).strip()
    is_animal = last[0] != "" and len(table) > 1 and last[0] == _row(table, -2)[0]
    is_footer = FOOTER.match(line) and not (is_animal or re.search(r"\d[:/-]\d", line))
    return table[: len(table) - 1] if is_footer else table
