"""Fixes become steps and turns at one interval, with a way back to the user's rows."""

from collections.abc import Sequence
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.behaviour.sequences import LAG_TOLERANCE
from movecleaner.errors import InputError
from movecleaner.statespace.judged import RADIUS
from movecleaner.statespace.smoothing.table import DRAW, NEAREST_FIX
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tracks.regularize import regularize
from movecleaner.tracks.splitting import Study
from movecleaner.tracks.steps import steps
from movecleaner.wording import say_duration

LONG_GAP_SLOTS = 100  # By then a state is forgotten, so the chain starts afresh.
GAP_QUANTILE = 0.95  # Longer lags are gaps, and say nothing of the tag's schedule.
BURST_SHARE = 0.1  # Lags that fill less of the time are bursts within the schedule.
ROUND_UNITS_S = (86_400, 3600, 300, 60, 5, 1, 0.1)
ROUNDING = 0.05  # How far an interval may be moved to make it round.
EARLY = 0.1  # The share of an interval by which a row may come before its step.
# A smoothed position with no fix within this share of an interval only bridges a gap.
SUPPORT = 1 - LAG_TOLERANCE
DAY = pd.Timedelta(days=1)


class RegularSteps(NamedTuple):
    """A row for each animal and slot. `bounds`, `rows` and `own` are those of `Sequences`."""

    table: pd.DataFrame  # animal, time, lon, lat, step, angle, and the step's error
    sources: Ints  # For each slot, the user's row that holds its covariates, or -1.
    bounds: Ints
    rows: Ints
    own: Mask


def usual_interval(study: Study) -> pd.Timedelta:
    """Return the time between fixes that the tags were set to, as a round number."""
    lags_s = np.sort(np.concatenate([[], *(track.lags_s for track in study.tracks)]))
    if not len(lags_s):
        raise InputError("No track has two usable fixes, so there are no steps to model.")
    elapsed_s = lags_s[: int(GAP_QUANTILE * len(lags_s)) + 1].cumsum()
    lag_s = max(np.median(lags_s), lags_s[elapsed_s.searchsorted(BURST_SHARE * elapsed_s[-1])])
    rounded = [round(lag_s / unit) * unit for unit in ROUND_UNITS_S]
    lag_s = next((each for each in rounded if abs(each - lag_s) <= ROUNDING * lag_s), lag_s)
    return pd.Timedelta(seconds=lag_s).round("ms")


def rows_of_draws(table: pd.DataFrame) -> list[Ints]:
    """Return the rows of each draw from ``smooth``, or all the rows as one."""
    if DRAW in table.columns and table[DRAW].notna().all():
        moments = pd.DataFrame(
            {0: columns.track_ids(table).array, 1: columns.utc_times(table).array}
        )
        if moments.duplicated(keep=False).mean() > 0.5:  # Or the column is the user's own.
            return list(table.groupby(DRAW, observed=True).indices.values())
    return [np.arange(len(table))]


def is_supported(table: pd.DataFrame, interval: pd.Timedelta) -> Mask:
    """Return the rows that are fixes, or smoothed positions close to one in time."""
    if NEAREST_FIX not in table.columns:
        return np.ones(len(table), dtype=bool)
    nearest_s = pd.to_numeric(table[NEAREST_FIX], errors="coerce").to_numpy(float, na_value=0)
    return nearest_s <= SUPPORT * interval.total_seconds()


def known_of_slots(known: Floats, regular: RegularSteps) -> Floats:
    """Return the known state of each step: that of the rows during it, if they agree."""
    states = pd.Series(known).groupby(regular.rows)
    return states.min().where(states.nunique() == 1).reindex(regular.table.index).to_numpy()


def regular_steps(table: gpd.GeoDataFrame, study: Study, interval: pd.Timedelta) -> RegularSteps:
    """Take the fix nearest to each multiple of `interval`, and measure the steps between them."""
    codes, names = track_codes(columns.track_ids(table))
    times = columns.utc_times(table).array
    usable = np.concatenate([np.empty(0, dtype=int), *study.rows])
    usable = usable[is_supported(table, interval)[usable]]
    if not len(usable):
        raise InputError(f"No position has a fix within {interval}. Give a longer interval=.")
    ids = pd.Categorical.from_codes(codes[usable], names)
    fixes = gpd.GeoDataFrame(
        {"track_id": ids, "timestamp": times[usable], "row": usable},
        geometry=gpd.points_from_xy(study.lon[usable], study.lat[usable], crs=4326),
    )
    grid = regularize(fixes, interval, keep="nearest")
    gap = grid["is_gap"].to_numpy()
    run = np.cumsum(~gap)
    grid = grid[~gap | (np.bincount(run)[run] <= LONG_GAP_SLOTS)]
    animal = grid["track_id"].cat.codes.to_numpy(int)
    sources = grid["row"].fillna(-1).to_numpy(int, copy=True)
    filled = sources >= 0

    measured = steps(fixes.set_index("row").loc[sources[filled]]).reindex(sources)
    on_time = abs(measured["time_lag"].to_numpy() / interval.total_seconds() - 1) <= LAG_TOLERANCE
    on_time &= np.append(filled[1:], False)
    radii_m = table.reindex(columns=[RADIUS]).to_numpy(float, na_value=np.nan)[sources, 0]
    slots = pd.DataFrame(
        {
            "animal": pd.Categorical.from_codes(animal, names),
            "time": grid["timestamp"].array,
            "lon": np.where(filled, study.lon[sources], np.nan),
            "lat": np.where(filled, study.lat[sources], np.nan),
            "step": np.where(on_time, measured["distance"], np.nan),
            "angle": np.where(on_time & np.roll(on_time, 1), measured["turn_angle"], np.nan),
            "error": np.hypot(radii_m, np.roll(radii_m, -1)),
        }
    )
    starts = (np.diff(animal, prepend=-1) != 0) | (slots["time"].diff() != interval).to_numpy()
    # A stretch without one step has nothing to decode.
    stretch = np.cumsum(starts)
    keep = np.bincount(stretch, on_time)[stretch] > 0
    if not keep.any():
        apart = say_duration(interval.total_seconds())
        raise InputError(f"No two fixes are {apart} apart. Give another interval=.")
    began = grid["original_time"].fillna(grid["timestamp"]).array[keep]
    slots, sources = slots[keep].reset_index(drop=True), sources[keep]

    rows = _slot_of_rows(codes, _seconds(times), animal[keep], _seconds(began), interval)
    own = np.isin(np.arange(len(table)), sources)
    rows[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
    # A row without a position can still say what the covariates were.
    spare = np.flatnonzero(rows >= 0)
    spare = spare[np.argsort(_seconds(times)[spare], kind="stable")]
    places, first = np.unique(rows[spare], return_index=True)
    sources[places] = np.where(sources[places] < 0, spare[first], sources[places])
    bounds = np.append(np.flatnonzero(starts[keep]), len(slots))
    return RegularSteps(slots, sources, bounds, rows, own)


def fill_daily(values: pd.Series, slots: pd.DataFrame, interval: pd.Timedelta) -> pd.Series:
    """Fill the gaps of a covariate that follows the clock, such as the hour, from other days.

    Its previous value would stop the clock at the start of each gap.
    """
    if interval >= DAY or DAY % interval or not values.hasnans:
        return values
    numbers = is_float_dtype(values) or is_integer_dtype(values)

    def change(lag: pd.Timedelta) -> float:
        then = pd.MultiIndex.from_arrays([slots["animal"], slots["time"] - lag])
        timed = values.set_axis(pd.MultiIndex.from_frame(slots[["animal", "time"]]))
        pairs = pd.DataFrame({"now": values, "then": timed.reindex(then).array}).dropna()
        changes = abs(pairs["now"] - pairs["then"]) if numbers else pairs["now"] != pairs["then"]
        return changes.astype(float).mean()

    if not change(DAY) < change(interval):
        return values
    clock = [slots["animal"], slots["time"].dt.time]
    filled = values.groupby(clock, observed=True).ffill()
    return filled.groupby(clock, observed=True).bfill()


def with_columns(
    regular: RegularSteps,
    table: pd.DataFrame,
    observed: Sequence[str],
    covariates: Sequence[str],
    interval: pd.Timedelta,
) -> pd.DataFrame:
    """Return the steps and turns, with some of the user's columns."""
    found = regular.table[["step", "angle"]].copy()
    for name in [*observed, *covariates]:
        values = table[name].reset_index(drop=True).reindex(regular.sources).reset_index(drop=True)
        found[name] = fill_daily(values, regular.table, interval) if name in covariates else values
    return found


def _seconds(times: pd.arrays.DatetimeArray) -> Floats:
    return (times - pd.Timestamp(0, tz="UTC")).total_seconds()


def _slot_of_rows(
    codes: Ints, times_s: Floats, animal: Ints, began_s: Floats, interval: pd.Timedelta
) -> Ints:
    """Return the step that was under way at each row's time, or -1."""
    rows, interval_s = np.full(len(codes), -1), interval.total_seconds()
    for code, own in pd.Series(codes).groupby(codes).indices.items():
        first, stop = animal.searchsorted([code, code + 1])
        if first < stop:
            after = began_s[first:stop].searchsorted(times_s[own] + EARLY * interval_s, "right")
            latest = first + np.maximum(after - 1, 0)
            near = abs(times_s[own] - began_s[latest] - interval_s / 2) <= 1.5 * interval_s
            rows[own] = np.where(near, latest, -1)
    return rows
