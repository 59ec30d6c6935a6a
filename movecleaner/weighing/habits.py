"""How far an animal goes in a given time: its steps, counted by kind, time lag and length."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, median
from movecleaner.kernel import kernel, kernel_part
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.track import Track

STILL_M = 10.0  # Added to a distance before its log is taken: less is a receiver's jitter.
SIZES_AN_OCTAVE = 4
N_SIZES = 25 * SIZES_AN_OCTAVE  # From a metre to beyond the far side of the earth.
USUAL_LAG = 10  # Lags are counted by octaves, so many to either side of the usual one.
N_LAGS = 2 * USUAL_LAG + 1
BORROWED_STEPS = 40  # Every lag borrows so many steps from all the others.
STRAIGHT = 0.7  # Three steps are travel if they get this share of their length away.

# Any step; one that its neighbours do not undo; steady travel; and the leg of an out-and-back.
# The last kind is the second again, with all lags counting alike.
ANY, LASTING, TRAVEL, DETOUR, ANY_LASTING = KINDS = tuple(range(5))


# The log lengths that sum up a lag: the kind of step, and the share of all steps that are longer.
LENGTHS = {
    "half": (ANY, 1 / 2),
    "tenth": (ANY, 1 / 10),
    "hundredth": (ANY, 1 / 100),
    "longest": (ANY, 0.0),
    "lasting_tenth": (LASTING, 1 / 10),
    "lasting_hundredth": (LASTING, 1 / 100),
    "lasting_third": (ANY_LASTING, 0.0),  # The third longest, since one error can make two.
    "travel_fiftieth": (TRAVEL, 1 / 50),
    "travel_longest": (TRAVEL, 0.0),
}
SUMMED_KINDS, SUMMED_SHARES = zip(*LENGTHS.values(), strict=True)
N_LENGTHS = len(LENGTHS)
LASTING_TENTH, LASTING_THIRD, TRAVEL_FIFTIETH, TRAVEL_LONGEST = map(
    list(LENGTHS).index, ("lasting_tenth", "lasting_third", "travel_fiftieth", "travel_longest")
)


class Habits(NamedTuple):
    """What some tracks show of their animals' movement.

    `as_long` counts the steps of each kind and lag that are of each size or longer, and `lengths`
    has a row of `LENGTHS` for each lag. Steps of other lags count too, at what they prove: a speed
    that was held for long can be held for less, and with more time an animal gets at least as far
    as a random walk does.
    """

    usual_lag_s: float
    n_fixes: int
    as_long: Floats
    lengths: Floats

    def longer_of_m(self, first: int, second: int, lags_s: Floats) -> Floats:
        """Return the longer of two of the `LENGTHS`, in metres, at each of some lags."""
        logs = np.maximum(self.lengths[:, first], self.lengths[:, second])
        return _at_lags(np.exp(logs), self.usual_lag_s, lags_s)


def learn_habits(tracks: Sequence[Track]) -> Habits:
    """Return the habits that all the fixes of some tracks show."""
    lags_s = [track.typical_lag_s for track in tracks if len(track) > 1]
    usual_lag_s = median(np.array(lags_s or [1.0]))
    counts = np.zeros((len(KINDS), N_LAGS, N_SIZES))
    for track in tracks:
        _count(counts, track.xyz, track.steps_m, track.lags_s, usual_lag_s)
    return Habits(usual_lag_s, sum(map(len, tracks)), *_sum_up(counts))


@kernel
def log_m(metres: float) -> float:
    """Return a distance on the scale that the evidence uses."""
    return math.log(STILL_M + metres)


@kernel_part
def lag_place(lag_s: float, usual_lag_s: float) -> tuple[int, float]:
    """Return the row of `Habits.lengths` below a lag, and how far the lag is towards the next."""
    place = min(max(math.log2(lag_s / usual_lag_s + 1e-9) + USUAL_LAG, 0.0), N_LAGS - 1.001)
    return int(place), place - int(place)


@kernel_part
def size_bin(metres: float) -> int:
    """Return the column of `Habits.as_long` for a distance."""
    return min(int(SIZES_AN_OCTAVE * math.log2(1 + metres)), N_SIZES - 1)


@kernel
def _at_lags(metres: Floats, usual_lag_s: float, lags_s: Floats) -> Floats:
    found_m = np.empty(len(lags_s))
    for step in range(len(lags_s)):
        lag, share = lag_place(lags_s[step], usual_lag_s)
        found_m[step] = (1 - share) * metres[lag] + share * metres[lag + 1]
    return found_m


@kernel
def _count(counts: Floats, xyz: Floats, steps_m: Floats, lags_s: Floats, usual_s: float) -> None:
    """Add each step to the counts. One that is not of a kind counts there as no distance."""
    two_before_m = 0.0
    for i in range(len(steps_m)):
        lag, share = lag_place(lags_s[i], usual_s)
        lag, step_m, is_last = lag + (share > 0.5), steps_m[i], i == len(steps_m) - 1
        stretch = usual_s * 2.0 ** (lag - USUAL_LAG) / lags_s[i]
        stretch = min(stretch, math.sqrt(stretch))
        two_after_m = 0.0 if is_last else distance_m(xyz, i, i + 2)
        lasting_m, travel_m, detour_m = min(step_m, two_before_m, two_after_m), 0.0, 0.0
        if not is_last and 2 * two_after_m < min(step_m, steps_m[i + 1]):
            detour_m = min(step_m, steps_m[i + 1])
        if lasting_m > 0:
            three_m = distance_m(xyz, i - 1, i + 2)
            lasting_m = min(lasting_m, three_m)
            if three_m > STRAIGHT * (steps_m[i - 1] + step_m + steps_m[i + 1]):
                slower_m_s = min(steps_m[i - 1] / lags_s[i - 1], steps_m[i + 1] / lags_s[i + 1])
                travel_m = min(step_m, slower_m_s * lags_s[i])
        for kind, metres in enumerate((step_m, lasting_m, travel_m, detour_m, lasting_m)):
            counts[kind, lag, size_bin(metres * stretch) if metres else 0] += 1
        two_before_m = two_after_m


@kernel
def _sum_up(counts: Floats) -> tuple[Floats, Floats]:
    totals, as_long = np.zeros(N_LAGS), np.zeros(counts.shape)
    for lag in range(N_LAGS):
        for size in range(N_SIZES):
            totals[lag] += counts[ANY, lag, size]
        for kind in range(len(KINDS) if totals[lag] else 0):
            for size in range(N_SIZES - 1, 0, -1):
                counts[kind, lag, size - 1] += counts[kind, lag, size]
    lengths, n_steps = np.empty((N_LAGS, N_LENGTHS)), 1e-9
    for lag in range(N_LAGS):
        n_steps += totals[lag]
    for lag in range(N_LAGS):
        weights = 1e-18
        for seen in range(N_LAGS):
            weights += totals[seen] * _nearness(lag, seen, n_steps)
        for seen in range(N_LAGS):
            if totals[seen]:
                share = n_steps / weights * _nearness(lag, seen, n_steps)
                shift = (lag - seen) * SIZES_AN_OCTAVE // (2 if lag > seen else 1)
                for kind in range(len(KINDS)):
                    weight = 1.0 if kind == ANY_LASTING else share
                    for size in range(min(N_SIZES, N_SIZES + shift)):
                        as_long[kind, lag, size] += (
                            weight * counts[kind, seen, max(size - shift, 1)]
                        )
        for column in range(N_LENGTHS):
            kind, share = SUMMED_KINDS[column], SUMMED_SHARES[column]
            count, size = 2.5 if kind == ANY_LASTING else share * n_steps, 0
            while size < N_SIZES - 1 and as_long[kind, lag, size + 1] > count:
                size += 1
            lengths[lag, column] = log_m(2.0 ** ((size + 0.5) / SIZES_AN_OCTAVE) - 1)
    return as_long, lengths


@kernel
def _nearness(lag: int, seen: int, n_steps: float) -> float:
    """The nearer its lag, the more a step says. But a lone step must not vouch for itself."""
    return 1 / (1 << abs(lag - seen)) + BORROWED_STEPS / n_steps
