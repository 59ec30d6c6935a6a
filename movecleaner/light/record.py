"""From a table of readings to sorted arrays, divided into the animal's own solar days."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from movecleaner.arrays import Floats, Ints
from movecleaner.errors import InputError
from movecleaner.light.sky import EPOCH, epoch_days
from movecleaner.tables import columns
from movecleaner.tracks.clock import DAY_S

# For how long before its time stamp a reading holds the peak. A column, so that it outlives a CSV.
PEAK_WINDOW = "peak_window_s"
SAMPLING_S = 60.0  # Loggers that store the peak of an interval look at the light once a minute.
LIGHT_NAMES = ("light", "lux", "light_lux")
MAX_DAYS = 3660  # No logger lasts ten years: a longer record has a wrong date in it.
NOON_SMOOTHING_DAYS = 1.5  # Evens out a shaded morning, yet follows a migration.
SLIVER = 2 / 24  # Less than this beyond midnight, at an end of the record, joins the next day.


@dataclass(frozen=True)
class Record:
    """One logger's readings, in order of time. Times are days since `sky.EPOCH`, a UTC noon."""

    name: Hashable
    time: Floats
    light: Floats
    day: Ints  # The solar day of each reading, counted from the record's first.
    first_day: int
    noon: Floats  # Roughly, the middle of each day's light.
    peak_window: float

    @property
    def interval(self) -> float:
        """The usual time between readings."""
        return float(np.median(np.diff(self.time)))

    @property
    def dates(self) -> pd.DatetimeIndex:
        """The local date of each solar day."""
        first = EPOCH.tz_localize(None).normalize() + pd.Timedelta(days=self.first_day)
        return pd.date_range(first, periods=len(self.noon))

    def days(self) -> list[slice]:
        """Return the readings of each solar day. A day in a gap has none."""
        edges = np.searchsorted(self.day, np.arange(len(self.noon) + 1))
        return [slice(*pair) for pair in pairwise(edges)]


def _noon_offsets(time: Floats, light: Floats, lon: float) -> tuple[Floats, Floats]:
    """Return UTC days, and how long after 12:00 the light of each is centred, in days.

    The offset never wraps, so an animal that crosses the antimeridian skips no day.
    """
    day = np.round(time).astype(int)
    first, day = day[0], day - day[0]
    brightness = pd.Series(light).groupby(day).rank(pct=True).to_numpy() - 0.5
    counts = np.bincount(day)
    hands = brightness * np.exp(2j * np.pi * time)  # As of a 24-hour clock.
    pull = np.bincount(day, hands.real) + 1j * np.bincount(day, hands.imag)
    # Part of a day, or a day of unchanging light, says little about noon.
    clear = (counts >= 0.8 * np.median(counts[counts > 0])) & (np.abs(pull) > 0.05 * counts)
    days = first + np.arange(len(counts), dtype=float)
    if not clear.any():
        return days, np.full(len(days), -lon / 360)
    smooth = gaussian_filter1d(np.where(clear, pull, 0), NOON_SMOOTHING_DAYS)
    offset = np.unwrap(np.angle(smooth[clear])) / (2 * np.pi)
    return days, np.interp(days, days[clear], offset - np.round(offset[0] + lon / 360))


def _numbers(values: pd.Series) -> Floats:
    """Return a column as floats. Words are missing values, but "0,08" is a mistake."""
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    unread = values[np.isnan(numbers)].dropna().astype(str)
    if len(unread := unread[unread.str.contains(r"\d")]):
        raise InputError(
            f"The column {values.name!r} holds values such as {unread.iloc[0]!r}, which are not "
            'numbers. If the file has decimal commas, give pandas.read_csv decimal=",".'
        )
    return numbers


def only_logger(table: pd.DataFrame) -> Hashable:
    """Return the name of the table's logger, which must be its only one."""
    loggers = columns.track_ids(table).unique()
    if len(loggers) > 1:
        raise InputError(f"The table holds {len(loggers)} loggers. Give one at a time.")
    return loggers[0] if len(loggers) else columns.ONLY_TRACK


def check_span(time: Floats) -> None:
    """Raise if sorted times span more than a logger lasts."""
    if time[-1] - time[0] > MAX_DAYS:
        first, last = (EPOCH + pd.Timedelta(days=days) for days in time[[0, -1]])
        raise InputError(
            f"The readings run from {first:%Y-%m-%d} to {last:%Y-%m-%d}, more than ten years. "
            "Remove those with a wrong date."
        )


def to_record(readings: pd.DataFrame, lon: float = 0.0) -> Record:
    """Check and sort a table of readings. Near the antimeridian, `lon` decides the first date."""
    if not isinstance(readings, pd.DataFrame):
        raise InputError("Give a table of readings, such as light.read(path) returns.")
    named = columns.named(readings, *LIGHT_NAMES)
    if not named:
        raise InputError(f"No column 'light' or 'lux' among {columns.describe_columns(readings)}.")
    logger = only_logger(readings)
    light = _numbers(readings[named[0]])
    time = epoch_days(columns.utc_array(readings))
    row = np.flatnonzero(np.isfinite(time) & np.isfinite(light))
    row = row[np.lexsort((light[row], time[row]))]
    row = row[np.diff(time[row], append=np.inf) > 0]  # Of readings at one time, the brightest.
    time, light = time[row], light[row]
    if len(time) < 2:
        raise InputError("The table holds fewer than two readings with a time and a light level.")
    check_span(time)
    utc_days, offsets = _noon_offsets(time, light, lon)
    solar = time - np.interp(time, utc_days, offsets)
    first_day = round(solar[0] + SLIVER)
    day = np.round(solar).astype(int).clip(first_day, max(round(solar[-1] - SLIVER), first_day))
    days = np.arange(day[0], day[-1] + 1)
    noon = days + np.interp(days, utc_days - offsets, offsets)
    windows_s = _numbers(readings[PEAK_WINDOW])[row] if PEAK_WINDOW in readings else 0.0
    peak_window = float(np.median(np.nan_to_num(windows_s))) / DAY_S
    return Record(logger, time, light, day - day[0], int(day[0]), noon, peak_window)
