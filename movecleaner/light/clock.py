"""Whether a logger's clock is wrong, from the time of noon at a known place.

A wrong clock makes dawn and dusk late alike. Shade delays dawn and brings dusk forward, so it moves
noon only by what one side has more than the other, and least at the dim levels. Errors are in
degrees east, as noon shows them: one degree is a clock that is four minutes slow.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from movecleaner.arrays import Floats, Ints

SITE_SD, DAY_SD = 0.4, 1.0  # A site's shadier dusks or dawns, and the least noise of one day.
MAX_LONGITUDE_OFF = 10.0  # Forty minutes: more than shade or a first flight explains.
STAY_DEG = 3.0  # A stay has ended when noon has moved this far: more than lag and shade do.
CLEAR_SDS = 2.5  # Shade and noise pass this for about one sound logger in a hundred.
FEWEST_DAYS = 3  # So that one false twilight sets no clock.
DRIFT_DAYS = 60  # Stays that are closer than this show their noise, and not the drift.


class Offset(NamedTuple):
    """How far `east` noon puts the logger during a stay, around its middle `day`."""

    day: float
    east: float
    is_clear: bool  # Beyond shade and noise.


def offset(days: Ints, east: Floats) -> Offset | None:
    """Return a stay's offset, or None if the days are too few or the animal was not there."""
    if len(days) < FEWEST_DAYS:
        return None
    middle, n_end = float(np.median(east)), max(FEWEST_DAYS, len(days) // 4)
    moved = abs(np.median(east[:n_end]) - np.median(east[-n_end:])) > STAY_DEG
    if moved or abs(middle) > MAX_LONGITUDE_OFF:
        return None
    day_sd = max(stats.median_abs_deviation(east, scale="normal"), DAY_SD)
    sd = np.hypot(SITE_SD, day_sd / len(days) ** 0.5)
    return Offset(float(np.median(days)), middle, bool(abs(middle) > CLEAR_SDS * sd))


def clock_error(days: Ints, east: Floats, n_days: int) -> Floats | None:
    """Return the error on each day of the record, or None if no stay clearly shows one.

    One stay gives a constant error. Two that are far apart give a steady drift.
    """
    gaps = np.diff(days, prepend=days[0])
    cuts = [gaps.argmax()] if gaps.max() >= DRIFT_DAYS else []
    found = map(offset, np.split(days, cuts), np.split(east, cuts))
    stays = [stay for stay in found if stay is not None]
    if not any(stay.is_clear for stay in stays):
        return None
    line = np.polyfit([stay.day for stay in stays], [stay.east for stay in stays], len(stays) - 1)
    return np.polyval(line, np.arange(n_days)).astype(float)
