"""When the light passed each of a few levels, at dawn and at dusk.

These times do not depend on the sensor's units or on the shape of its response, and a floor or a
ceiling only limits which levels can be used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.light.record import Record
from movecleaner.light.sky import sun_direction
from movecleaner.tracks.terms import GAP_LAGS

HOUR = 1 / 24
N_LEVELS = 5
NIGHT_MARGIN = 1.5  # The lowest level lies this many times above the night's readings.
TWILIGHT = 1.0 * HOUR  # How long after first light is used. Later, cloud and shade prevail.
CEILING_MARGIN = 0.75  # Sensors flatten out before they saturate.
# Shade by day is common and light by night is rare: one lit reading outweighs this many dark ones.
LIT_WEIGHT = 5
ABRUPT = 0.25  # Of the usual length of a twilight. Latitude alone does not shorten one so much.
HABIT_DAYS = 7  # Abrupt dawns, or dusks, are a habit if half of those in a week are.
MIN_GRADUAL = 6  # With fewer twilights that last over an interval, the logger is too slow to tell.
LEAST_CONTRAST = 10.0  # Of day over night, on the dullest linear sensor.
DAYLIGHT_DECADES = 5.0  # From a logger's darkest to its brightest. It only spaces the levels.


@dataclass(frozen=True)
class Twilights:
    """The passing of `levels`. `time` has axes day, (dawn, dusk) and level, and NaN for none."""

    levels: Floats
    time: Floats
    noon: Floats
    lit_all_day: Ints  # How many of the levels the light stayed above, all day and night.
    in_cavity: Mask  # The days on which the light came or went at once, as at a burrow's mouth.

    @cached_property
    def seen(self) -> Mask:
        """Which levels were passed."""
        return np.isfinite(self.time)

    @property
    def count(self) -> Ints:
        """How many twilights each day has."""
        return self.seen[..., -1].sum(axis=1)

    def with_dusks_earlier(self, days: float) -> "Twilights":
        """Allow for a logger that stores peaks: at dusk, the peak is at the interval's start."""
        return replace(self, time=self.time - np.array([[0], [days]]))

    @cached_property
    def sun(self) -> Floats:
        """The direction of the sun at each passing."""
        return sun_direction(self.time)


def linear_scale(light: Floats) -> Callable[[Floats], Floats] | None:
    """Return what undoes a logarithmic scale, if the readings are on one.

    Days that are not many times brighter than nights show it, as do nights far below zero.
    """
    night, day = np.quantile(light, [0.01, 0.99])
    if day == night or day > LEAST_CONTRAST * abs(night):
        return None
    return lambda values: 10 ** (DAYLIGHT_DECADES * ((values - night) / (day - night)).clip(-1, 2))


def dark_level(record: Record) -> float:
    """Return the lowest level that stands clear of the logger's readings at night."""
    night = np.abs(record.time - record.noon[record.day]) > 11 * HOUR
    peaks, brightest = np.full((2, len(record.noon)), -np.inf)
    np.maximum.at(peaks, record.day[night], record.light[night])
    np.maximum.at(brightest, record.day, record.light)
    # A flat battery's zeros are no night, so only days that saw daylight count.
    peaks = peaks[np.isfinite(peaks) & (brightest > np.quantile(record.light, 0.95) / 10)]
    # Of the nights, a low quantile: many may be lit by lamps, the moon or the midnight sun.
    floor = np.quantile(peaks, 0.25, method="lower") if len(peaks) else record.light.min()
    floor = max(floor, 0.0)
    above = record.light[record.light > floor]
    return float(max(NIGHT_MARGIN * floor, (floor + above.min()) / 2 if len(above) else 1.0))


def _rise(time: Floats, light: Floats, levels: Floats, max_gap: float) -> Floats:
    """Return the time that best parts darkness from light, for each level."""
    if len(time) < 2:
        return np.full(len(levels), np.nan)
    cost = np.cumsum(np.where(light >= levels[:, None], LIT_WEIGHT, -1), axis=1)
    last_dark = cost.argmin(axis=1)
    found = (cost.min(axis=1) < 0) & (last_dark < len(time) - 1)
    i = np.minimum(last_dark, len(time) - 2)
    found &= np.abs(time[i + 1] - time[i]) <= max_gap
    # Twilight grows exponentially. The floor keeps a reading of zero from pulling the time late.
    below, above = np.log(np.maximum(light[[i, i + 1]], levels[0] / 2))
    share = (np.log(levels) - below) / np.where(found, above - below, 1.0)
    return np.where(found, time[i] + share * (time[i + 1] - time[i]), np.nan)


def _crossings(record: Record, levels: Floats) -> Floats:
    times = np.empty((len(record.noon), 2, len(levels)))
    max_gap = GAP_LAGS * record.interval
    for day, rows in enumerate(record.days()):
        time, light = record.time[rows], record.light[rows]
        morning = time < record.noon[day]
        times[day, 0] = _rise(time[morning], light[morning], levels, max_gap)
        times[day, 1] = _rise(time[~morning][::-1], light[~morning][::-1], levels, max_gap)
    return times


def _choose_levels(record: Record, lux_range: tuple[float, float] | None) -> Floats:
    lowest = max(dark_level(record), lux_range[0] if lux_range else 0.0)
    first_light = _crossings(record, np.array([lowest]))[..., 0]
    later = (first_light + np.array([TWILIGHT, -TWILIGHT]))[np.isfinite(first_light)]
    if not len(later):
        raise InputError(
            f"The light, from {record.light.min():g} to {record.light.max():g}, never shows a dawn "
            f"or a dusk that passes {lowest:g}. Check the readings with light.plot_profile."
        )
    highest = CEILING_MARGIN * np.median(np.interp(later, record.time, record.light))
    highest = max(min(highest, lux_range[1] if lux_range else np.inf), lowest)
    # Levels closer than a factor of two would repeat each other.
    return np.geomspace(lowest, highest, min(N_LEVELS, 1 + int(np.log2(highest / lowest))))


def _plausible(times: Floats) -> Mask:
    """Return which twilights may be the sun's doing.

    A logger in a box or a burrow misses the top level. Under the midnight sun, passing shade
    crosses the top levels only. A bird that leaves its nest passes them all at once.
    """
    to_top = np.abs(times - times[..., -1:])
    usual = np.ma.median(np.ma.masked_invalid(np.concatenate(to_top)), axis=0).filled(np.nan)
    gradual = to_top >= ABRUPT * usual
    return gradual[..., : (times.shape[2] + 1) // 2].any(axis=2)


def _abrupt(times: Floats, interval: float) -> Mask:
    """Return the twilights whose lower levels were passed far faster than the sun passes them.

    The sun's pace is taken from the twilights that lasted over an interval, as those of a nesting
    bird may be few. Only abrupt twilights that recur within a week are returned: a single one does
    no harm, but a series would pass for a move to another place.
    """
    length = np.abs(times[..., times.shape[2] // 2] - times[..., 0])
    gradual = length[length > interval]
    if len(gradual) < MIN_GRADUAL:
        return np.zeros(length.shape, dtype=bool)
    abrupt = pd.DataFrame(length < min(ABRUPT * np.median(gradual), interval))
    usual = abrupt.where(np.isfinite(length)).astype(float).rolling(HABIT_DAYS, 1, center=True)
    return (abrupt & (usual.mean() >= 0.5)).to_numpy()


def find_twilights(
    record: Record, lux_range: tuple[float, float] | None = None, levels: Floats | None = None
) -> Twilights:
    """Time each dawn and dusk, at `levels` or else at some within `lux_range` that suit the logger.

    The readings are taken for instants.
    """
    levels = _choose_levels(record, lux_range) if levels is None else levels
    times = _crossings(record, levels)
    abrupt = _abrupt(times, record.interval)
    times[abrupt | ~_plausible(times)] = np.nan
    lit_all_day = np.zeros(len(times), dtype=int)
    for day, rows in enumerate(record.days()):
        light = record.light[rows]
        if len(light) * record.interval > 0.9 and light.min() < light.max():  # Whole, not stuck.
            lit_all_day[day] = np.sum(levels < light.min())
    return Twilights(levels, times, record.noon, lit_all_day, abrupt[:, 0] | abrupt[:, 1])
