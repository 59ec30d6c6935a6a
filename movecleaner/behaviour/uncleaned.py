"""Keep the outliers of a table that nobody has cleaned out of a model."""

import json
import warnings
from collections.abc import Callable

import geopandas as gpd
import numpy as np

from movecleaner.errors import MovecleanerWarning
from movecleaner.statespace.smoothing.table import NEAREST_FIX
from movecleaner.tracks.verdicts import PROVENANCE, has_verdicts

ROW = "movecleaner.row"  # The user's index may repeat.


def without_outliers(
    table: gpd.GeoDataFrame, clean: Callable[[gpd.GeoDataFrame], gpd.GeoDataFrame]
) -> gpd.GeoDataFrame:
    """Return every row, with no position for those that `clean` drops.

    Cleaned and smoothed tables pass as they are.
    """
    if has_verdicts(table) or PROVENANCE in table.attrs or NEAREST_FIX in table.columns:
        return table
    rows = np.arange(len(table))
    kept = clean(table.assign(**{ROW: rows}))
    if not (n_outliers := json.loads(kept.attrs[PROVENANCE])["counts"]["outlier"]):
        return table
    warnings.warn(
        f"The table has not been cleaned, so the model leaves out its outliers: {n_outliers:,} of "
        f"{len(table):,} fixes. To see them, or to choose otherwise, use clean_track() first.",
        MovecleanerWarning,
        stacklevel=3,
    )
    table = table.copy()
    table.loc[~np.isin(rows, kept[ROW]), table.active_geometry_name] = None
    return table
