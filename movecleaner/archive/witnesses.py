"""A few rows that stand for many.

The reader and the cascade decide some things from a whole column: its type, whether it names the
animals, whether any tag states its error. They are given each part of an archive together with
witnesses from all the others, and so decide as they would have for the whole.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.io.cells import SAMPLE_CELLS, TEXT, is_missing, with_types
from movecleaner.io.deployments import TAG
from movecleaner.tracks.columns import ALIASES, named, track_column
from movecleaner.tracks.quality import class_columns, quality_arrays

MAX_LABELS = 100_000  # A column with more is counting rows, and these suffice to show that.
MAX_GRADES = 20  # More than there are Argos classes.


def column_witnesses(table: pd.DataFrame) -> pd.DataFrame:
    """Return rows from all over a table, and those that settle each column's type.

    >>> cells = pd.Series(["12.5" if row == 501 else "1234" for row in range(1000)], dtype=TEXT)
    >>> rows = column_witnesses(cells.to_frame("height"))
    >>> len(rows), "12.5" in rows["height"].tolist()
    (168, True)
    """
    rows = set(range(0, len(table), len(table) // SAMPLE_CELLS + 1))
    for _, values in table.items() if len(rows) < len(table) else ():
        blank = values.isna() | is_missing(values) if values.dtype == TEXT else values.isna()
        rows |= {int(blank.argmin()), int(blank.argmax())}
        if values.dtype == TEXT:
            rows.add(int(values.str.len().fillna(0).argmax()))  # It may be too long for a float.
            rows |= _rows_that_settle_type(values, sorted(rows))
    return table.take(sorted(rows)).reset_index(drop=True)


def _rows_that_settle_type(cells: pd.Series, rows: list[int]) -> set[int]:
    def types_with_first(n_cells: int) -> list[str]:
        return _types(pd.concat([cells.take(rows), cells.iloc[:n_cells]]))

    whole = _types(cells)
    while (so_far := types_with_first(0)) != whole:
        # Further cells only ever widen a type, so the first that does can be found by halving.
        first = bisect_left(
            range(len(cells)), True, key=lambda n: types_with_first(n + 1) != so_far
        )
        rows.append(first)
    return set(rows)


def _types(cells: pd.Series) -> list[str]:
    """Return a column's type under either decimal mark."""
    table = cells.reset_index(drop=True).to_frame()
    return [str(with_types(table, (), mark).dtypes.iloc[0]) for mark in ".,"]


def count_labels(table: pd.DataFrame) -> dict[Hashable, pd.Series]:
    """Count the commonest labels in each column that may name the animals."""
    names = named(table, *ALIASES["track"])
    return {name: table[name].value_counts().iloc[:MAX_LABELS] for name in names}


def add_counts(*counts: Mapping[Hashable, pd.Series]) -> dict[Hashable, pd.Series]:
    """Return the sum of several results of `count_labels`."""
    names = dict.fromkeys(name for one in counts for name in one)
    return {
        name: pd.concat([one[name] for one in counts if name in one])
        .groupby(level=0, sort=False)
        .sum()
        .nlargest(MAX_LABELS)
        for name in names
    }


def label_witnesses(counts: Mapping[Hashable, pd.Series]) -> pd.DataFrame:
    """Return columns with each label once, and the commonest often enough to show it repeats."""
    columns = {}
    for name, own in counts.items():
        repeats = np.ones(len(own), dtype=int)
        repeats[:1] = np.minimum(own.to_numpy()[:1], len(own) + 1)
        columns[name] = pd.Series(own.index.repeat(repeats), dtype=object)
    return pd.DataFrame(columns)


def track_witnesses(fixes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a row for each animal and tag, and rows that show what the tags report."""
    labels: Iterable[Hashable] = dict.fromkeys([track_column(fixes), *named(fixes, *TAG)])
    rows = [np.flatnonzero(~fixes[list(labels)].duplicated())]
    for name in class_columns(fixes):
        rows.append(np.flatnonzero(~fixes[name].duplicated())[:MAX_GRADES])
    for values in quality_arrays(fixes).values():
        rows.append(np.flatnonzero(pd.notna(values))[:1])
    return fixes.take(np.unique(np.concatenate(rows)))
