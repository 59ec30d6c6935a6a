"""Columns of text become a table, without the rows that hold no data."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.io.cells import MISSING, TEXT, trimmed
from movecleaner.io.read.header import Rows, column_names, roles_named
from movecleaner.tracks.columns import ALIASES, named

FOOTER = re.compile(r"(grand )?(total|sum|mean|average)s?\b|\W+$", re.IGNORECASE)
UNREAD_ROW = "unread_row"
TOTALS_ROWS = 100  # The longest table of totals: a row for each tag.


def columns_of(rows: Rows, width: int) -> list[pa.Array]:
    """Return rows of text as `width` columns."""
    return [
        pa.array([row[place] if place < len(row) else "" for row in rows], pa.large_string())
        for place in range(width)
    ]


def tidy(header: Sequence[str], columns: list[pa.Array], *more: str) -> pd.DataFrame:
    """Name and trim the columns, and drop blank rows, repeated headers and unnamed blanks."""
    columns = [trimmed(cells) for cells in columns]
    filled = [pc.not_equal(cells, "") for cells in columns]
    is_header = reduce(pc.and_, (pc.equal(c, n) for c, n in zip(columns, header, strict=False)))
    keep = pc.and_not(reduce(pc.or_, filled), is_header)
    names = column_names([*header, *more])[: len(columns)]
    table = pa.table(
        {
            name: cells
            for name, cells, given in zip(names, columns, filled, strict=True)
            if name in header or pc.any(given).as_py()
        }
    )
    if not pc.all(keep).as_py():
        table = table.filter(keep)
    return table.to_pandas(types_mapper=lambda _: TEXT)


def without_notes(pieces: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Yield a table's pieces, less a row of units above the fixes and a total or a rule below."""
    filled = (piece for place, piece in enumerate(pieces) if len(piece) or not place)
    for place, (table, following) in enumerate(pairwise(chain(filled, [None]))):
        assert table is not None
        lats = [name for name in table if "lat" in roles_named((name,))]
        lats = named(table, *ALIASES["lat"], *ALIASES["y"]) or lats
        if lats and following is None:
            table = _without_totals(table, lats[0])
        if lats and len(table) > 1 - bool(place):
            first, last = table.iloc[0], " ".join(table.iloc[-1]).strip()
            units = first[lats[0]] not in MISSING and not any(re.match(r"-?\d", c) for c in first)
            is_name = table.iloc[-1, 0] != "" and table.iloc[-1, 0] in table.iloc[-2:-1, 0].array
            footer = bool(FOOTER.match(last)) and not (is_name or re.search(r"\d[:/-]\d", last))
            rows = slice(int(units and not place), len(table) - (footer and following is None))
            table = table.iloc[rows].reset_index(drop=True)
        yield table


def _without_totals(table: pd.DataFrame, lat: Hashable) -> pd.DataFrame:
    """Drop a small table under the fixes, known by a header of its own and by holding no fix."""
    last = table.iloc[-TOTALS_ROWS:]
    for back, row in enumerate(last[::-1].itertuples(index=False), start=1):
        cells = [cell for cell in row if cell not in MISSING]
        if re.search(r"\d[.,]\d", last[lat].iloc[-back]) or re.search(r"\d:\d", " ".join(cells)):
            break
        is_header = len(cells) > 1 and not re.search(r"\d", "".join(cells))
        if is_header and back > 1 and named(table, *cells):
            return table.iloc[:-back]
    return table
