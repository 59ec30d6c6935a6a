"""Find the times that a tag's clock got wrong.

A time is set aside only by its own row, or the rest of its own track. A track that lies wholly in
1970, or runs on into the future, has sound intervals, and may be a simulation or radio tracking.
"""

from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.tables.quality import is_by_gps

HOUR_S, DAY_S = 3600.0, 86_400.0


class TimeFault(IntEnum):
    """Why a time cannot be right."""

    none = 0
    future = 1
    unset = 2
    rollover = 3
    before_gps = 4


def days(times: object) -> Floats:
    """Return days since 1970, and NaN for NaT."""
    return (np.asarray(times, "datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


# The dates that an unset clock shows: those of Unix, FAT, GPS and the usual clock chips.
OLD_STARTS_DAYS = days(["1970-01-01", "1980-01-01", "1980-01-06"])
CLOCK_STARTS_DAYS = np.append(OLD_STARTS_DAYS, days(["2000-01-01", "2001-01-01"]))
BEFORE_ANY_TAG_DAYS = float(days("1905-01-01"))  # A blank date in a spreadsheet is earlier.
ZONE_DAYS = 1.0  # Local time read as UTC is off by less than this.
DORMANT_DAYS = 365.0  # A tag that is silent for longer seldom speaks again.
LEAP_DAYS, LEAP_LAGS = 2.0, 20  # A leap is longer than this, and than so many usual lags.
ROLLOVER_DAYS = 1024 * 7.0
ROLLOVER_SLACK_DAYS = 30.0
STRAY_SHARE = 0.1  # Of a track. Fewer fixes that lie apart in time are strays.
GPS_START_DAYS = OLD_STARTS_DAYS[-1] - ZONE_DAYS
DECADE_DAYS = 3653.0
AUTOMATIC_LAG_DAYS = 0.9  # Nobody finds an animal by radio more often than daily, for long.


def latest_possible_day() -> float:
    """Return the day after which a time lies in the future."""
    return float(days(np.datetime64("now"))) + ZONE_DAYS


def time_faults(table: pd.DataFrame, track: Ints, times: pd.Series) -> NDArray[np.int8]:
    """Return each row's `TimeFault`, from its track's number (-1 for none) and its time in UTC."""
    day = days(times.dt.tz_localize(None))
    faults = _faults_by_track(track, day)
    if (is_early := (day < GPS_START_DAYS) & (faults == TimeFault.none) & (track >= 0)).any():
        first = pd.Series(day).groupby(track).transform("min").to_numpy()
        was_never_set = is_clock_start(first, OLD_STARTS_DAYS)  # It only gets a remark.
        faults[is_early & is_by_gps(table) & ~was_never_set] = TimeFault.before_gps
    return faults


def _faults_by_track(track: Ints, day: Floats) -> NDArray[np.int8]:
    faults = np.zeros(len(day), dtype=np.int8)
    latest = latest_possible_day()
    # Every fault leaves a time in the future, or one from over a decade ago.
    if not ((day > latest) | (day < latest - ROLLOVER_DAYS / 2)).any():
        return faults
    rows = np.flatnonzero(np.isfinite(day) & (track >= 0))
    spans = pd.Series(day[rows]).groupby(track[rows]).agg(["min", "max"])
    suspects = spans.index[(spans["max"] > latest) | (spans["max"] - spans["min"] > DORMANT_DAYS)]
    rows = rows[np.isin(track[rows], suspects)]
    rows = rows[np.argsort(track[rows], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(track[rows])) + 1) if len(rows) else ():
        own = own[np.argsort(day[own], kind="stable")]
        faults[own] = _faults_of_track(day[own], latest)
    return faults


def _faults_of_track(day: Floats, latest: float) -> NDArray[np.int8]:
    faults = np.zeros(len(day), dtype=np.int8)
    faults[_future(day, latest)] = TimeFault.future
    finders = {TimeFault.unset: _unset, TimeFault.rollover: _rolled_over}
    for fault, find in (finders | {TimeFault.before_gps: _before_gps}).items():
        left = np.flatnonzero(faults == TimeFault.none)
        faults[left[find(day[left])]] = fault
    return faults


def _unset(day: Floats) -> Mask:
    """Return the spells that begin where clocks begin, a long silence before the real ones."""
    starts = np.flatnonzero(np.diff(day, prepend=-np.inf) > DORMANT_DAYS)
    unset = is_clock_start(day[starts], CLOCK_STARTS_DAYS)
    unset[-1] = False
    return np.repeat(unset, np.diff(starts, append=len(day)))


def _before_gps(day: Floats) -> Mask:
    """Return the times from before GPS, if a tag that fixes by itself follows a decade later."""
    is_early = day < GPS_START_DAYS
    later = np.unique(day[~is_early])
    if not is_early.any() or len(later) < 2 or later[0] - day[is_early][-1] < DECADE_DAYS:
        return np.zeros(len(day), dtype=bool)
    return is_early & (np.median(np.diff(later)) < AUTOMATIC_LAG_DAYS)


def is_clock_start(day: Floats, starts: Floats) -> Mask:
    """Return which days are one of `starts`, or earlier than any tag."""
    return (np.abs(day[:, None] - starts) <= ZONE_DAYS).any(axis=1) | (day < BEFORE_ANY_TAG_DAYS)


def _future(day: Floats, latest: float) -> Mask:
    """Return the times after a leap into the future, in a track that began in the past."""
    if day[-1] <= latest or day[0] > latest:
        return np.zeros(len(day), dtype=bool)
    lags = np.diff(day)
    usual = np.quantile(lags[lags > 0], 0.5, method="lower")
    leaps = (lags > max(LEAP_DAYS, LEAP_LAGS * usual)) & (day[1:] > latest)
    return np.append(False, np.logical_or.accumulate(leaps))


def _rolled_over(day: Floats) -> Mask:
    """Return the part of a track that would join the rest if it were moved by 1,024 weeks."""
    early = np.zeros(len(day), dtype=bool)
    lags = np.diff(day, append=day[-1])
    cut = int(lags.argmax())
    gap_days = max(day[0] + ROLLOVER_DAYS - day[-1], lags[cut] - ROLLOVER_DAYS)
    if lags[cut] < ROLLOVER_DAYS / 2 or gap_days > ROLLOVER_SLACK_DAYS:
        return early
    early[: cut + 1] = True
    # A rollover sets the date back, so the early part is wrong, unless the late is a few strays.
    return ~early if (~early).mean() < STRAY_SHARE else early
