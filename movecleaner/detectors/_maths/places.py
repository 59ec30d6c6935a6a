"""Places that an animal visits at other times."""

from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.kernel import kernel

SEARCHED_FIXES = 2000  # On either side, which keeps the time linear: 12 weeks of hourly fixes.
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
