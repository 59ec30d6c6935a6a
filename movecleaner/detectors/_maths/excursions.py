"""The evidence on each brief excursion from a track: is it an error, or did the animal go there?

Each run of fixes that leaves the way between its two neighbours gets the terms in `WEIGHTS`, and
their weighted sum is its log odds of being wrong.
"""

import math

import numpy as np

from movecleaner.detectors._maths.habits import Habits, Moves, off_the_way_m, ratio_size, size_of
from movecleaner.detectors._maths.movement import PASSING_STEPS
from movecleaner.detectors._maths.places import other_visits
from movecleaner.detectors._maths.precision import TAIL_DF, satellites_short
from movecleaner.detectors._maths.reach import NOISE_M, TRIP_M_S
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

# Terms that speak of a fix are summed over the run. benchmarks/fit_weights.py fits the weights, but
# for two of which its tracks hold too few examples: the repeat, and the top speed.
WEIGHTS = {
    # Runs: bad reception lasts, and its errors scatter.
    "run": -0.10,
    "each further fix": 0.97,
    "at an end": -3.28,
    "scattered": 2.78,
    "repeats to the last digit": 1.00,
    # The tag's own report.
    "the tag errs so far": 1.33,
    "too few satellites for so far": 0.26,
    "too small to be gross": -1.92,
    "poor reception around": 0.25,
    # What this animal does.
    "far beside the way": 1.02,
    "it makes such steps": -0.68,
    "it makes such detours": -0.68,
    "it was passing by": 4.72,
    # What animals can do.
    "time enough": -0.36,
    "top speed both ways": 1.50,
    # Places.
    "visited at other times": -1.32,
}
WEIGHT_VALUES = np.array(list(WEIGHTS.values()))
RUN, FURTHER, END, SCATTERED, REPEATS, ERRS, SATELLITES, SMALL, RECEPTION = range(9)
BESIDE, STEPS, DETOURS, PASSING, TIME, SPEED, VISITED = range(9, len(WEIGHTS))

LONGEST_RUN = 6
GROSS_M = 200.0  # And twice the animal's own steps.
FAR_M = 3000.0  # Few of a receiver's own errors are larger.
RECEPTION_FIXES = 20  # On either side.
WILD_SHARE = 3e-4  # Of the best of fixes, for each e-fold of distance.
UNSEEN_MOVES, UNSEEN_FIXES = 0.3, 30  # What is expected before the track is seen.
PASSING_STRAIGHTNESS, PASSING_RATIO = 0.62, 8.0
SAME_PERCH = 0.02  # Of the excursion. To return more exactly than this says no more.
SPRINT_S = 300.0  # For so long an animal can hold its top speed, there and back.


def weigh_runs(
    track: Track, scales_m: Floats, own: Moves, habits: Habits, least_log_odds: float
) -> tuple[Ints, Ints, Floats]:
    """Return the first fix, the length and the terms of each run whose odds are worth keeping.

    `own` is the track's `moves`. `habits` has counted them, but none is evidence for itself.
    """
    fixes = track.xyz, track.time_s, track.steps_m, scales_m, satellites_short(track)
    room = len(track) // 4 + 8 * LONGEST_RUN
    while True:
        runs, terms = np.empty((2, room), np.int64), np.empty((room, len(WEIGHTS)))
        found = _weigh_runs(*fixes, own, habits, WEIGHT_VALUES, least_log_odds, runs, terms)
        if found < room:
            return runs[0, :found], runs[1, :found], terms[:found]
        room *= 5


@kernel
def _weigh_runs(
    xyz: Floats,
    time_s: Floats,
    steps_m: Floats,
    scales_m: Floats,
    satellites_short: Floats,
    own: Moves,
    habits: Habits,
    weights: Floats,
    least_log_odds: float,
    runs: Ints,
    terms: Floats,
) -> int:
    """Fill in `runs` and `terms` until they are full, and return how many were found."""
    n_fixes, found, repeats = len(xyz), 0, 0
    off_m, row = np.empty(LONGEST_RUN), np.empty(len(weights))
    for step_m in steps_m:
        repeats += step_m == 0
    for first in range(n_fixes):
        if first and steps_m[first - 1] < GROSS_M / 3:
            continue
        for stop in range(first + 1, min(first + LONGEST_RUN, n_fixes - (first == 0)) + 1):
            before, after = first - 1 if first else stop, stop if stop < n_fixes else first - 1
            way_m, tip = distance_m(xyz, before, after), first
            step_m, is_excursion = way_m / (stop - first + 1), True
            for fix in range(first, stop):
                off_m[fix - first] = off_the_way_m(xyz, before, fix, after)
                if off_m[fix - first] < max(GROSS_M / 3, step_m):
                    is_excursion = False
                    break
                tip = fix if off_m[fix - first] > off_m[tip - first] else tip
            if not is_excursion or off_m[tip - first] < GROSS_M / 2:
                continue
            tip_m = off_m[tip - first]
            for term in range(len(row)):
                row[term] = 0.0
            row[RUN], row[END] = 1.0, before == after
            for fix in range(first, stop):
                if fix > first and steps_m[fix - 1] == 0:  # It is the same report, said again.
                    row[REPEATS] = -math.log(
                        (repeats - 1 + UNSEEN_MOVES) / (n_fixes + UNSEEN_FIXES)
                    )
                    continue
                _add_fix(row, off_m[fix - first], way_m, scales_m[fix], satellites_short[fix])
                row[STEPS] += _share_of_steps(own, habits, first, stop, off_m[fix - first])
                if fix > first:
                    nearer_m = min(off_m[fix - first], off_m[fix - first - 1])
                    row[FURTHER] += 1
                    row[SCATTERED] += math.log(
                        min((steps_m[fix - 1] + NOISE_M / 5) / nearer_m, 1.0)
                    )
            row[RECEPTION] = _reception(scales_m, first, stop)
            row[DETOURS] = _share_of_detours(own, habits, first, stop, tip_m, way_m)
            row[PASSING] = _passing(xyz, steps_m, first, stop, tip_m, way_m)
            lag_s = min(abs(time_s[tip] - time_s[before]), abs(time_s[after] - time_s[tip]))
            row[TIME] = math.log(max(lag_s, SPRINT_S) / 3600)
            from_perch = lag_s / (lag_s + SPRINT_S) / (1 + 10 * way_m / tip_m)
            row[SPEED] = from_perch * math.log1p((tip_m / lag_s / TRIP_M_S) ** 4)
            log_odds = 0.0
            for term in range(len(row)):
                log_odds += row[term] * weights[term]
            if log_odds > least_log_odds:
                row[VISITED] = math.log1p(other_visits(xyz, tip, tip_m, first, stop))
                runs[0, found], runs[1, found] = first, stop - first
                for term in range(len(row)):
                    terms[found, term] = row[term]
                found += 1
                if found == len(terms):
                    return found
    return found


@kernel
def log_error_density(off_m: float, scale_m: float) -> float:
    """Return the log of how often a fix is about so far off, for each e-fold of distance."""
    squared = (off_m / scale_m) ** 2
    wild = WILD_SHARE / (1 + off_m / FAR_M)
    return math.log(squared * (1 + squared / TAIL_DF) ** (-1 - TAIL_DF / 2) + wild)


@kernel
def _add_fix(row: Floats, off_m: float, way_m: float, scale_m: float, short: float) -> None:
    density = log_error_density(off_m, scale_m)
    row[ERRS] += density
    row[SATELLITES] -= short * density  # With few satellites, the tail is longer.
    row[SMALL] += math.log1p((0.85 * GROSS_M / off_m) ** 4)
    row[BESIDE] -= math.log((way_m + NOISE_M) / off_m + SAME_PERCH)


@kernel
def _reception(scales_m: Floats, first: int, stop: int) -> float:
    """Return the log of how much the mean scale of the fixes around a run exceeds their best."""
    total_m, best_m, count = 0.0, np.inf, 0
    for fix in range(max(first - RECEPTION_FIXES, 0), min(stop + RECEPTION_FIXES, len(scales_m))):
        if not first <= fix < stop:
            total_m, best_m, count = total_m + scales_m[fix], min(best_m, scales_m[fix]), count + 1
    return math.log(total_m / count / best_m)


@kernel
def _share_of_steps(own: Moves, habits: Habits, first: int, stop: int, off_m: float) -> float:
    """Return the log share of the other steps that are nearly long enough to get so far."""
    (weights, sizes), size = own, size_of(off_m / 1.5)
    count = habits.steps[size]
    for step in range(max(first - 1, 0), stop):
        count -= weights[step, 0] * (sizes[step, 0] >= size)
    return math.log((max(count, 0.0) + UNSEEN_MOVES) / (habits.ways[-1] + UNSEEN_FIXES))


@kernel
def _share_of_detours(
    own: Moves,
    habits: Habits,
    first: int,
    stop: int,
    off_m: float,
    way_m: float,
) -> float:
    """Return the log share of the other ways, about as short as this, that have such a detour."""
    (weights, sizes), size, ratio = own, size_of(off_m / 3), ratio_size(off_m / 2, way_m)
    count = habits.detours[size, ratio]
    for fix in range(max(first - 1, 0), min(stop + 1, len(sizes))):
        count -= weights[fix, 1] * (sizes[fix, 1] >= size and sizes[fix, 2] >= ratio)
    chances = habits.ways[size_of(2 * (way_m + NOISE_M))]
    return math.log((max(count, 0.0) + UNSEEN_MOVES) / (chances + UNSEEN_FIXES / 3))


@kernel
def _passing(
    xyz: Floats, steps_m: Floats, first: int, stop: int, off_m: float, way_m: float
) -> float:
    """Return by how much, in logs, an excursion exceeds the steps of one-way travel around it."""
    start, end = first - 1 - PASSING_STEPS, stop + PASSING_STEPS
    if start < 0 or end >= len(xyz):
        return 0.0
    path_m, longest_m = way_m, way_m / (stop - first + 1)
    for k in range(PASSING_STEPS):
        for step_m in (steps_m[start + k], steps_m[stop + k]):
            path_m, longest_m = path_m + step_m, max(longest_m, step_m)
    straightness = distance_m(xyz, start, end) / (path_m + NOISE_M / 2)
    is_passing = 1 / (1 + math.exp(20 * (PASSING_STRAIGHTNESS - straightness)))
    # Beside a far longer excursion, the steps are more likely a rest's that line up by chance.
    ratio = off_m / (3 * longest_m + NOISE_M / 5)
    return is_passing * math.log1p(ratio**4) / 4 / (1 + ratio / PASSING_RATIO)
