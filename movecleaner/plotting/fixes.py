"""The fixes that the figure and the review page draw, and how they are thinned."""

from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.verdicts import Status, has_verdicts
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.splitting import Study

UNCLASSED = "outlier"  # The class of a removed fix whose table has lost its `error_class`.
NEIGHBOURS = 5  # On each side of a removed fix: enough to see where the animal was going.


def drawable_fixes(table: gpd.GeoDataFrame, study: Study) -> pd.DataFrame:
    """Return the kept fixes and the outliers, sorted by track and time.

    The index is each fix's position in the table. ``speed_m_s`` is measured from the kept fix
    before, so that a removed fix does not make its neighbour look fast too.
    """
    track, names = track_codes(columns.track_ids(table))
    time = columns.utc_array(table)
    rows = np.flatnonzero((study.status <= Status.outlier) & (track >= 0))
    rows = rows[np.lexsort([time[rows], track[rows]])]
    removed = study.status[rows] == Status.outlier
    error_class = np.full(len(rows), None)
    error_class[removed] = verdicts_of(table, "error_class", rows[removed]).fillna(UNCLASSED)
    fixes = pd.DataFrame(
        {
            "track": pd.Categorical.from_codes(track[rows], names).remove_unused_categories(),
            "time": time[rows],
            "lon": study.lon[rows],
            "lat": study.lat[rows],
            "removed": removed,
            "error_class": pd.Categorical(error_class),
            "score": verdicts_of(table, "outlier_score", rows, float).to_numpy(),
        },
        index=rows,
    )
    if fixes.empty:
        raise InputError(
            f"None of the {len(table):,} rows is a usable fix, so there is nothing to draw. "
            "Check the times and the positions."
        )
    return fixes.assign(speed_m_s=_speeds_m_s(fixes))


def verdicts_of(table: pd.DataFrame, name: str, rows: Ints, dtype: type = object) -> pd.Series:
    """Return some rows of a verdict column, or blanks if the table has no such column."""
    if name in table.columns and has_verdicts(table):
        return table[name].iloc[rows].astype(dtype)
    return pd.Series(np.nan, index=rows, dtype=dtype)


def _speeds_m_s(fixes: pd.DataFrame) -> Floats:
    kept = pd.Series(np.arange(len(fixes))).where(~fixes["removed"].to_numpy())
    track = fixes["track"].cat.codes.to_numpy()
    before = kept.groupby(track).shift().groupby(track).ffill()
    after = kept.groupby(track).shift(-1).groupby(track).bfill()
    other = before.fillna(after).fillna(kept.index.to_series()).to_numpy(int)
    lon, lat, time = (fixes[name].to_numpy() for name in ("lon", "lat", "time"))
    lag_s = np.abs(time - time[other]) / np.timedelta64(1, "s")
    return WGS84.inv(lon, lat, lon[other], lat[other])[2] / np.where(lag_s > 0, lag_s, np.nan)


def thin(fixes: pd.DataFrame, most_kept: int) -> Mask:
    """Choose every removed fix, its neighbours, and up to about `most_kept` others.

    Long tracks give way first. Of each stretch, the fastest fix, the most suspicious and the
    outermost stay, so that no excursion vanishes from the picture.
    """
    removed = fixes["removed"].to_numpy()
    kept = np.flatnonzero(~removed)
    values = fixes[["lon", "lat", "speed_m_s", "score"]].to_numpy()[kept]
    extremes = np.nan_to_num(np.column_stack([values, -values[:, :2]]), nan=-np.inf)
    bounds = np.flatnonzero(np.diff(fixes["track"].cat.codes.to_numpy()[kept], prepend=-1))
    bounds = np.append(bounds, len(kept))
    quota = _fair_share(np.diff(bounds), most_kept)
    chosen = np.ones(len(kept), dtype=bool)
    for start, stop in pairwise(bounds):
        if stop - start > quota:
            chosen[start + 1 : stop - 1] = False
            chosen[start + _peaks(extremes[start:stop], quota)] = True

    gaps = np.unique(np.searchsorted(kept, np.flatnonzero(removed)))
    reach = np.clip(most_kept // (4 * len(gaps) + 1), 1, NEIGHBOURS)
    neighbours = np.add.outer(gaps, np.arange(-reach, reach)).ravel()
    chosen[neighbours[(neighbours >= 0) & (neighbours < len(kept))]] = True
    shown = removed.copy()
    shown[kept[chosen]] = True
    return shown


def _fair_share(sizes: Ints, total: int) -> float:
    """Return the cap on each of `sizes` under which they add up to `total`."""
    sizes = np.sort(sizes)
    shares = (total - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)
    return float(shares[sizes > shares][0]) if sizes.sum() > total else np.inf


def _peaks(values: Floats, most: float) -> Ints:
    """Return the rows that top a column within their stretch of rows: about `most` at most."""
    n_rows, n_columns = values.shape
    stretch = int(np.ceil(n_rows / max(most / n_columns, 1)))
    padded = np.pad(values, [(0, -n_rows % stretch), (0, 0)], constant_values=-np.inf)
    tops = padded.reshape(-1, stretch, n_columns).argmax(axis=1)
    return (tops + np.arange(0, n_rows, stretch)[:, np.newaxis]).ravel()
