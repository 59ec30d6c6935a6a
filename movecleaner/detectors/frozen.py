"""Positions that a receiver repeats while the animal moves on."""

import numpy as np

from movecleaner.detectors._maths.best_path import blame, excess_of_steps
from movecleaner.detectors._maths.excursions import GROSS_M
from movecleaner.detectors._maths.reach import (
    FASTEST_M_S,
    NOISE_M,
    learn_reach,
    least_reach,
    reach_at,
)
from movecleaner.detectors.base import Detection, Detector, Sensor, SharesParameters
from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance, say_duration

BESIDE_FIXES = 3
HABIT_SHARE = 0.01  # Of the fixes. Tags that hold their position at rest repeat far more.
TRAVEL_SHARE = 0.25  # Of the speed that the leap implies.


class Frozen(SharesParameters):
    """Remove a position that repeats to the last digit, and is followed by a leap.

    The leap is beyond the animal's reach, unless it had been on its way since the position was
    first given. That first fix is kept. A tag that repeats itself while the animal rests is left
    alone, since no leap follows.

    Parameters
    ----------
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> lon = 8 + np.array([*range(20), *[19] * 6, *range(26, 40)]) / 100
    >>> track = Track.from_degrees(np.arange(40) * 60, lon, [47] * 40)
    >>> np.flatnonzero(Frozen().detect(track).flag)
    array([20, 21, 22, 23, 24, 25])
    """

    kind = "decisive"
    min_fixes = Detector.min_fixes

    def __init__(self, sensor: Sensor = None) -> None:
        self.sensor = sensor

    def detect(self, track: Track) -> Detection:
        flag, leap = np.zeros(len(track), dtype=bool), np.zeros(len(track), dtype=np.int32)
        given, last = _repeats(track.steps_m, track.lags_s, least_reach(len(track)))
        if len(last) and len(track) > BESIDE_FIXES:
            is_frozen = _is_frozen(track, given, last)
            for first, step in zip(given[is_frozen], last[is_frozen], strict=True):
                flag[first + 1 : step + 1], leap[first + 1 : step + 1] = True, step
        return Detection(2.0 * flag, flag, details={"leap": leap})

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        step = detection.details["leap"][fixes.start]
        return (
            "the tag repeated its last position, and then leapt "
            f"{say_distance(track.steps_m[step])} in {say_duration(track.lags_s[step])}"
        )


@kernel
def _repeats(steps_m: Floats, lags_s: Floats, least_reach_m: Floats) -> tuple[Ints, Ints]:
    """Return the first and last fix of each repeat that a long step ends, if any may be a leap."""
    given, last = np.empty(len(steps_m), np.int64), np.empty(len(steps_m), np.int64)
    count, first, may_leap = 0, 0, False
    for step in range(len(steps_m)):
        if steps_m[step] > GROSS_M and step > first:
            given[count], last[count], count = first, step, count + 1
            may_leap |= steps_m[step] > reach_at(least_reach_m, lags_s[step])
        if steps_m[step] > 0:
            first = step + 1
    return given[: count * may_leap], last[: count * may_leap]


def _is_frozen(track: Track, given: Ints, last: Ints) -> Mask:
    """Judge the repeats that run from each of `given` to `last`, and end in a long step."""
    is_new = np.ones(len(track), dtype=bool)
    is_new[1:] = track.steps_m > 0
    reach_m = learn_reach([moving := track.take(is_new)])
    leaps_m, since_s = track.steps_m[last], track.time_s[last + 1] - track.time_s[given]
    is_frozen = excess_of_steps(leaps_m, track.lags_s[last], reach_m) > 1
    if not is_frozen.any():
        return is_frozen
    was_possible = excess_of_steps(leaps_m, since_s, reach_m) <= 1
    goes_on = np.append(excess_of_steps(track.steps_m, track.lags_s, reach_m), 0.0)[last + 1] <= 1
    is_frozen &= was_possible & goes_on
    if is_frozen.any():
        # A leap to a spike or into a block says nothing of the repeats.
        is_frozen &= ~blame(moving, reach_m)[1][is_new.cumsum()[last]]
        # Where the tag holds its position by habit, something else must say that it moved.
        if (~is_new).sum() - (last - given).sum() > HABIT_SHARE * len(track):
            is_frozen &= _is_under_way(track, given, last, leaps_m / since_s) | (
                _is_impossible(track, last) & ~blame(track, reach_m)[1][last + 1]
            )
    return is_frozen


def _is_under_way(track: Track, given: Ints, last: Ints, speeds_m_s: Floats) -> Mask:
    """Return the repeats beside which the animal travels, at about these speeds."""
    first = np.clip([given - BESIDE_FIXES, last + 1], 0, len(track) - 1 - BESIDE_FIXES)
    moved_m = np.linalg.norm(track.xyz[first + BESIDE_FIXES] - track.xyz[first], axis=2)
    beside_s = track.time_s[first + BESIDE_FIXES] - track.time_s[first]
    share = (moved_m - NOISE_M / 5) / beside_s / speeds_m_s
    return ((share > TRAVEL_SHARE) & (share < 1 / TRAVEL_SHARE)).any(axis=0)


def _is_impossible(track: Track, last: Ints) -> Mask:
    """Return the leaps that no animal could make, and after which the rest does not go on."""
    rests_on = track.steps_m[np.minimum(last + 1, len(track) - 2)] == 0
    return (track.steps_m[last] > FASTEST_M_S * track.lags_s[last]) & ~rests_on
