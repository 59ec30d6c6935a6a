"""Places that an animal visits at other times."""

import numpy as np

from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.kernel import kernel

SEARCHED_FIXES = 2000  # On either side, which keeps the time linear: 12 weeks of hourly fixes.
TRUSTED_P_ERROR = 0.3
SAME_PLACE = 0.15  # Of the way there.


@kernel
def other_visits(xyz: Floats, fix: int, away_m: float, first: int, stop: int) -> int:
    """Count the visits to the place of `fix`, which is `away_m` off, outside fixes first:stop.

    A position that recurs to the last digit is one report, and no second visit.
    """
    visits, is_there = 0, False
    for other in range(max(first - SEARCHED_FIXES, 0), min(stop + SEARCHED_FIXES, len(xyz))):
        squared = 0.0
        for axis in range(3):
            squared += (xyz[other, axis] - xyz[fix, axis]) ** 2
        if squared > (away_m / 2) ** 2:
            is_there = False
        elif 0 < squared < (SAME_PLACE * away_m) ** 2 and not is_there:
            is_there = True
            visits += not first <= other < stop
    return visits


def weigh_visits(xyz: Floats, p_error: Floats, off_m: Floats) -> Floats:
    """Divide the odds on each doubtful fix by one more than the trusted visits to its place."""
    doubtful, trusted = np.flatnonzero(p_error > TRUSTED_P_ERROR), xyz.copy()
    trusted[doubtful] = np.nan
    visits = np.zeros(len(xyz))
    _count_visits(xyz, trusted, doubtful, off_m, visits)
    return p_error / (1 + visits * (1 - p_error))


@kernel
def _count_visits(
    xyz: Floats, trusted: Floats, doubtful: Ints, off_m: Floats, visits: Floats
) -> None:
    for fix in doubtful:
        for axis in range(3):
            trusted[fix, axis] = xyz[fix, axis]
        visits[fix] = other_visits(trusted, fix, off_m[fix], fix, fix + 1)
        trusted[fix, 0] = np.nan
