"""Columns of text become a table, without the rows that hold no data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain, pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import ArrowStringArray

from movecleaner.io.cells import MISSING, trimmed
from movecleaner.io.read.header import Rows, column_names, roles_named
from movecleaner.tables.columns import ALIASES, matching

FOOTER = re.compile(r"(grand )?(total|sum|mean|average)s?\b|\W+$", re.IGNORECASE)
UNREAD_ROW = "unread_row"
BLANK = pa.scalar("", pa.large_string())
TOTALS_ROWS = 100  # The longest table of totals: a row for each tag.


def columns_of(rows: Rows, width: int) -> list[pa.Array]:
    """Return rows of text as `width` columns."""
    return [
        pa.array([row[place] if place < len(row) else "" for row in rows], pa.large_string())
        for place in range(width)
    ]


def tidy(header: Sequence[str], columns: list[pa.Array], *more: str) -> pa.Table:
    """Name and trim the columns, and drop blank rows, repeated headers and unnamed blanks."""
    columns = [trimmed(cells) for cells in columns]
    filled = [pc.not_equal(cells, BLANK) for cells in columns]
    is_header = reduce(
        pc.and_, (pc.equal(c, pa.scalar(n, c.type)) for c, n in zip(columns, header, strict=False))
    )
    keep = pc.and_not(reduce(pc.or_, filled), is_header)
    names = column_names([*header, *more])[: len(columns)]
    table = pa.table(
        {
            name: cells
            for name, cells, given in zip(names, columns, filled, strict=True)
            if name in header or pc.any(given).as_py()
        }
    )
    return table if pc.all(keep).as_py() else table.filter(keep)


def without_notes(pieces: Iterable[pa.Table]) -> Iterator[pd.DataFrame]:
    """Yield a table's pieces, less a row of units above the fixes and a total or a rule below."""
    filled = (piece for place, piece in enumerate(pieces) if len(piece) or not place)
    for place, (table, following) in enumerate(pairwise(chain(filled, [None]))):
        assert table is not None
        names = table.column_names
        lats = [name for name in names if "lat" in roles_named((name,))]
        lats = matching(names, *ALIASES["lat"], *ALIASES["y"]) or lats
        if lats and following is None:
            table = _without_totals(table, names.index(lats[0]))
        if lats and len(table) > 1 - bool(place):
            first, last = _row(table, 0), _row(table, -1)
            units = first[names.index(lats[0])] not in MISSING
            units &= not any(re.match(r"-?\d", cell) for cell in first)
            is_name = last[0] != "" and len(table) > 1 and last[0] == table[0][-2].as_py()
            line = " ".join(last).strip()
            footer = bool(FOOTER.match(line)) and not (is_name or re.search(r"\d[:/-]\d", line))
            table = table[int(units and not place) : len(table) - (footer and following is None)]
        frame = pd.DataFrame(dict(enumerate(map(ArrowStringArray, table.columns))), copy=False)
        frame.columns = _index(tuple(names))
        yield frame


@lru_cache(maxsize=16)  # Tables that share one index are quicker to search and to join.
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def _row(table: pa.Table, place: int) -> list[str]:
    return [cells[place].as_py() for cells in table.columns]


def _without_totals(table: pa.Table, lat: int) -> pa.Table:
    """Drop a small table under the fixes, known by a header of its own and by holding no fix."""
    for back in range(1, min(TOTALS_ROWS, len(table)) + 1):
        row = _row(table, -back)
        cells = [cell for cell in row if cell not in MISSING]
        if re.search(r"\d[.,]\d", row[lat]) or re.search(r"\d:\d", " ".join(cells)):
            break
        is_header = len(cells) > 1 and not re.search(r"\d", "".join(cells))
        if is_header and back > 1 and matching(table.column_names, *cells):
            return table[: len(table) - back]
    return table
