"""Leave out a file that only repeats another in a different form, as in a vendor's download."""

import warnings
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import MovecleanerWarning
from movecleaner.io.read.sources import Make
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.columns import utc_times
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.quality import quality_arrays

# One form may drop the seconds, or round a position to four decimals.
SAME_S, SAME_DEG = 60.0, 1e-4


def without_repeats(read: Sequence[tuple[Make, gpd.GeoDataFrame]]) -> list[gpd.GeoDataFrame]:
    """Return each make's fixes, less any file whose every fix is in a make that says more."""
    tables = [table for _, table in read]
    if len(read) == 1 or all(source.by_name for make, _ in read for source, _ in make.members):
        return tables
    from scipy.spatial import KDTree  # It is slow to import, and seldom needed.

    fixes = [_scaled(table) for table in tables]
    is_located = [np.isfinite(own.sum(axis=1)) for own in fixes]
    keep = [np.ones(len(table), dtype=bool) for table in tables]
    # The poorest goes first, so that of two equal forms the richer stays.
    order = sorted(
        range(len(read)), key=lambda n: (len(quality_arrays(tables[n])), tables[n].shape[1])
    )
    for place in order:
        others = [fixes[n][keep[n] & is_located[n]] for n in order if n != place]
        tree, stop = KDTree(np.concatenate(others)), 0
        for source, _ in read[place][0].members:
            rows = slice(stop, stop := stop + sum(source.sizes))
            own = fixes[place][rows][is_located[place][rows]]
            if source.by_name or not len(own):
                continue
            if np.isfinite(tree.query(own, p=np.inf, distance_upper_bound=1)[0]).all():
                keep[place][rows] = False
                message = f"Left out {source.shown}: Each of its fixes is in another file."
                warnings.warn(message, MovecleanerWarning, stacklevel=3)
    return [
        table if own.all() else table[own].reset_index(drop=True)
        for table, own in zip(tables, keep, strict=True)
        if own.any()
    ]


def _scaled(table: gpd.GeoDataFrame) -> Floats:
    seconds = (utc_times(table) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return np.column_stack([seconds / SAME_S, *(axis / SAME_DEG for axis in lon_lat(table))])
