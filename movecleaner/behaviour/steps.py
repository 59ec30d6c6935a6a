"""Fixes become steps and turns at one interval, with a way back to the user's rows."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from movecleaner.arrays import Ints
from movecleaner.behaviour.sequences import LAG_TOLERANCE, Sequences
from movecleaner.checks import step_microseconds
from movecleaner.errors import InputError
from movecleaner.statespace.judged import RADIUS
from movecleaner.statespace.smoothing.table import DRAW, NEAREST_FIX
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tracks.regularize import regularize
from movecleaner.tracks.splitting import Study
from movecleaner.tracks.steps import steps
from movecleaner.wording import say_duration

MEASURED = ["step", "angle"]
LONG_GAP_SLOTS = 100  # By then a state is forgotten, so the chain starts afresh.
GAP_QUANTILE = 0.95  # Longer lags are gaps, and say nothing of the tag's schedule.
BURST_SHARE = 0.1  # Lags that fill less of the time are bursts within the schedule.
ROUND_UNITS_S = (86_400, 3600, 300, 60, 5, 1, 0.1)
ROUNDING = 0.05  # How far an interval may be moved to make it round.
EARLY = 0.1  # The share of an interval by which a row may come before its step.
# A smoothed position with no fix within this share of an interval only bridges a gap.
SUPPORT = 1 - LAG_TOLERANCE
DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class TrackSequences(Sequences):
    """Sequences, and the animal, time and position of each of their rows."""

    slots: pd.DataFrame  # Also the step, angle and error, and the user's row with the covariates.

    def draws(self) -> list[Sequences]:
        if DRAW not in self.slots:
            return [self]
        return [self.take((self.slots[DRAW] == n).to_numpy()) for n in self.slots[DRAW].unique()]


def choose_interval(given: object, study: Study) -> pd.Timedelta:
    """Return the user's interval, or else the one that the tags were set to, as a round number."""
    if given is not None:
        return pd.Timedelta(step_microseconds(given, "interval"), "us")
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
        moments = pd.DataFrame({0: columns.track_ids(table).array, 1: columns.utc_array(table)})
        if moments.duplicated(keep=False).mean() > 0.5:  # Or the column is the user's own.
            return list(table.groupby(DRAW, observed=True).indices.values())
    return [np.arange(len(table))]


def joined(parts: list[TrackSequences], rows: list[Ints], index: pd.Index) -> TrackSequences:
    """Lay the draws end to end. `rows` are each one's places in the user's table."""
    firsts, back = np.cumsum([0, *(len(part.table) for part in parts)]), np.argsort(np.hstack(rows))
    shifted = list(zip(parts, firsts, strict=False))
    return TrackSequences(
        pd.concat([part.table for part in parts], ignore_index=True),
        np.hstack([part.seen for part in parts]),
        np.unique(np.hstack([part.bounds + first for part, first in shifted])),
        index,
        np.hstack([part.rows + first * (part.rows >= 0) for part, first in shifted])[back],
        np.hstack([part.own for part in parts])[back],
        {name: sum(part.filled[name] for part in parts) for name in parts[0].filled},
        pd.concat([p.slots.assign(**{DRAW: n}) for n, p in enumerate(parts, 1)], ignore_index=True),
    )


def regular_steps(table: gpd.GeoDataFrame, study: Study, interval: pd.Timedelta) -> TrackSequences:
    """Take the fix nearest to each multiple of `interval`, and measure the steps between them."""
    (codes, names), times = track_codes(columns.track_ids(table)), columns.utc_array(table)
    usable = np.concatenate([np.empty(0, dtype=int), *study.rows])
    if NEAREST_FIX in table.columns:
        nearest_s = pd.to_numeric(table[NEAREST_FIX], errors="coerce").to_numpy(float, na_value=0)
        usable = usable[nearest_s[usable] <= SUPPORT * interval.total_seconds()]
    if not len(usable):
        raise InputError(f"No position has a fix within {interval}. Give a longer interval=.")
    ids = pd.Categorical.from_codes(codes[usable], names)
    fixes = gpd.GeoDataFrame(
        {"track_id": ids, "timestamp": pd.DatetimeIndex(times[usable], tz="UTC"), "row": usable},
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
    began = grid["original_time"].fillna(grid["timestamp"]).to_numpy(times.dtype)[keep]
    slots, sources = slots[keep].reset_index(drop=True), sources[keep]

    rows = _slot_of_rows(codes, times, animal[keep], began, np.timedelta64(interval, "us"))
    own = np.isin(np.arange(len(table)), sources)
    rows[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
    # A row without a position can still say what the covariates were.
    spare = np.flatnonzero(rows >= 0)
    spare = spare[np.argsort(times[spare], kind="stable")]
    places, first = np.unique(rows[spare], return_index=True)
    sources[places] = np.where(sources[places] < 0, spare[first], sources[places])
    bounds = np.append(np.flatnonzero(starts[keep]), len(slots))
    measures, seen, slots["source"] = slots[MEASURED], on_time[keep], sources
    return TrackSequences(measures, seen, bounds, table.index, rows, own, {}, slots)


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


def _slot_of_rows(codes: Ints, times: Any, animal: Ints, began: Any, interval: Any) -> Ints:
    """Return the step that was under way at each row's time, or -1."""
    rows = np.full(len(codes), -1)
    for code, own in pd.Series(codes).groupby(codes).indices.items():
        first, stop = animal.searchsorted([code, code + 1])
        if first < stop:
            after = began[first:stop].searchsorted(times[own] + EARLY * interval, "right")
            latest = first + np.maximum(after - 1, 0)
            near = abs(times[own] - began[latest] - interval / 2) <= 1.5 * interval
            rows[own] = np.where(near, latest, -1)
    return rows
