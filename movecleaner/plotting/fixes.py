"""The fixes that the figure and the review page draw, and how they are thinned."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.labels import track_name
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.geodesy import MEAN_RADIUS_M, to_xyz
from movecleaner.tracks.splitting import Study, sorted_rows
from movecleaner.wording import say_names

UNCLASSED = "outlier"  # The class of a removed fix whose table has lost its `error_class`.
NEIGHBOURS = 5  # On each side of a removed fix: enough to see where the animal was going.
# Of each stretch, the fixes with the most of these stay, so that no excursion vanishes.
EXTREMES = [("lon", 1), ("lon", -1), ("lat", 1), ("lat", -1), ("speed_m_s", 1), ("score", 1)]


def drawable_fixes(table: gpd.GeoDataFrame, study: Study) -> pd.DataFrame:
    """Return the kept fixes and the outliers, sorted by track and time, and indexed by row."""
    time = columns.utc_array(table)
    rows: Ints = np.flatnonzero((study.status <= Status.outlier) & (study.track >= 0))
    if not len(rows):
        raise InputError(
            f"None of the {len(table):,} rows is a usable fix, so there is nothing to draw. "
            "Check the times and the positions."
        )
    rows = sorted_rows(rows, study.track, time.view(np.int64))
    track = pd.Categorical.from_codes(study.track[rows], study.names).remove_unused_categories()
    fixes = pd.DataFrame({"track": track, "time": time[rows]}, index=rows)
    fixes["lon"], fixes["lat"] = study.lon[rows], study.lat[rows]
    fixes["removed"] = removed = study.status[rows] == Status.outlier
    classes = values_of(table, "error_class", rows[removed]).astype(object)
    fixes["error_class"] = classes.fillna(UNCLASSED).astype("category")
    fixes["score"] = numbers_of(table, "outlier_score", rows)
    return fixes.assign(speed_m_s=_speeds_m_s(fixes))


def chosen_tracks(tracks: object, names: list[str]) -> list[str]:
    """Return the names of the track or tracks that a user asks to see."""
    labels = tracks if isinstance(tracks, Iterable) and not isinstance(tracks, str) else [tracks]
    chosen = [track_name(label) for label in labels]
    if (unknown := [name for name in chosen if name not in names]) or not chosen:
        fault = f"There is no track {unknown[0]!r} to draw" if chosen else "tracks is empty"
        raise InputError(f"{fault}. Choose among {say_names(names)}.")
    return chosen


def values_of(table: pd.DataFrame, name: str, rows: Ints) -> pd.Series:
    """Return some rows of a column, or blanks if the table has no such column."""
    return pd.Series(table[name].array[rows] if name in table.columns else np.nan, index=rows)


def numbers_of(table: pd.DataFrame, name: str, rows: Ints) -> Floats:
    """Return `values_of` a column as numbers."""
    return pd.to_numeric(values_of(table, name, rows), errors="coerce").astype(float).to_numpy()


def _speeds_m_s(fixes: pd.DataFrame) -> Floats:
    """Measure from the kept fix before, or else after, so that only a removed fix looks fast."""
    track, time = fixes["track"].cat.codes.to_numpy(), fixes["time"].to_numpy()
    other = own = np.arange(len(fixes))
    kept = pd.Series(own).mask(fixes["removed"].to_numpy())
    for beside in kept.shift(-1).bfill(), kept.shift(1).ffill():
        beside = np.where(beside.isna(), other, beside).astype(int)
        other = np.where(track[beside] == track, beside, other)
    xyz = to_xyz(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    chord = np.linalg.norm(xyz - xyz.take(other, axis=0), axis=1) / (2 * MEAN_RADIUS_M)
    lag_s = np.abs(time - time[other]) / np.timedelta64(1, "s")
    return 2 * MEAN_RADIUS_M * np.arcsin(chord.clip(max=1)) / np.where(lag_s > 0, lag_s, np.nan)


def thin(fixes: pd.DataFrame, most_kept: int) -> Mask:
    """Choose every removed fix, its neighbours, and up to about `most_kept` others."""
    removed = fixes["removed"].to_numpy()
    kept = np.flatnonzero(~removed)
    if len(kept) <= most_kept:
        return np.ones(len(fixes), dtype=bool)
    sizes = np.unique(fixes["track"].cat.codes.to_numpy()[kept], return_counts=True)[1]
    quota, starts = _fair_share(sizes, most_kept), sizes.cumsum() - sizes
    lengths = np.where(sizes > quota, np.ceil(sizes / max(quota / len(EXTREMES), 1)), 1).astype(int)
    stretches = np.concatenate([*map(np.arange, starts, starts + sizes, lengths)])
    chosen = [starts, starts + sizes - 1]
    for name, sign in EXTREMES:
        values = np.fmax(sign * fixes[name].to_numpy()[kept], -np.inf)
        tops = np.maximum.reduceat(values, stretches).repeat(np.diff(stretches, append=len(kept)))
        at_top = np.flatnonzero(values == tops)
        chosen.append(at_top[at_top.searchsorted(stretches)])

    gaps = np.unique(kept.searchsorted(np.flatnonzero(removed)))
    reach = np.clip(most_kept // (4 * len(gaps) + 1), 1, NEIGHBOURS)
    chosen.append(np.add.outer(gaps, np.arange(-reach, reach)).ravel())
    shown = removed.copy()
    shown[kept.take(np.concatenate(chosen), mode="clip")] = True
    return shown


def _fair_share(sizes: Ints, total: int) -> float:
    """Return the cap on each of `sizes` under which they add up to `total`. Long ones give way."""
    sizes = np.sort(sizes)
    shares = (total - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)
    return float(shares[sizes > shares][0])
