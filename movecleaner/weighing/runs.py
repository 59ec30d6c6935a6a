"""The runs of fixes that leave a track, and so might be wrong. A run is a row of (first, stop)."""

import math

import numpy as np

from movecleaner import arrays
from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel, kernel_part
from movecleaner.tracks.geodesy import arc_m, distance_m
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.tracks.track import Track

LEAST_M, LEAST_ARGOS_M = 60.0, 1500.0  # A third of a gross error: anything smaller is noise.
SHORT_FIXES = 8  # A longer run is sought only between two jumps.
# A jump's other half is one of so many steps, before or after it, of this share of its length.
PARTNERS, PARTNER_SHARE = 4, 0.3
BURST_FIXES = 24


def find_runs(track: Track, is_jump: Mask) -> Ints:
    """Return short detours, stretches cut off by jumps, repeats, and another sensor's spells.

    >>> track = Track.from_degrees(np.arange(9) * 60, [8] * 9, [47, 47, 47, 47, 48, 47, 47, 47, 47])
    >>> [4, 5] in find_runs(track, track.steps_m > 1000).tolist()
    True
    """
    least_m = np.where(is_argos(track), LEAST_ARGOS_M, LEAST_M)
    runs = _unpack(_find(track.xyz, track.time_s, track.steps_m, least_m, is_jump), len(track))
    if not np.count_nonzero(coarse := is_coarse(track)):
        return runs
    runs = join_runs(len(track), runs, runs_of(coarse))
    # A cell tower's error has nothing to do with the receiver, so no run holds fixes of both.
    n_towers = sum_over(coarse & ~is_argos(track), runs)
    return runs[(n_towers == 0) | (n_towers == runs[:, 1] - runs[:, 0])]


def runs_of(mask: Mask) -> Ints:
    """Return the runs of true values."""
    return np.column_stack(arrays.runs(mask))


def join_runs(n_fixes: int, *runs: Ints) -> Ints:
    """Return the runs of several lists, sorted and once each, but for the whole track."""
    return _unpack(run_keys(n_fixes, np.concatenate(runs)), n_fixes)


def run_keys(n_fixes: int, runs: Ints) -> Ints:
    """Return a number for each run, which sorts as the runs do."""
    return runs[:, 0] * (n_fixes + 1) + runs[:, 1]


def _unpack(keys: Ints, n_fixes: int) -> Ints:
    keys.sort()
    is_new = keys != n_fixes
    is_new[1:] &= keys[1:] != keys[:-1]
    runs = np.empty((np.count_nonzero(is_new), 2), dtype=np.int64)
    np.divmod(keys[is_new], n_fixes + 1, runs[:, 0], runs[:, 1])
    return runs


def sum_over(values: Floats | Mask, runs: Ints) -> Floats:
    """Return the sum of some values of the fixes over each run."""
    totals = np.concatenate([[0.0], values.cumsum()])
    return totals[runs[:, 1]] - totals[runs[:, 0]]


@kernel_part
def anchors(first: int, stop: int, n_fixes: int) -> tuple[int, int]:
    """Return the fixes before and after a run. At an end of the track, both are the same."""
    return first - 1 if first else stop, stop if stop < n_fixes else first - 1


@kernel_part
def off_the_way_m(xyz: Floats, time_s: Floats, before: int, after: int, fix: int) -> float:
    """Return how far a fix is from where a steady way between two others would put the animal."""
    span_s = time_s[after] - time_s[before]
    share, squared = (time_s[fix] - time_s[before]) / span_s if span_s else 0.0, 0.0
    for axis in range(3):
        way_m = xyz[after, axis] - xyz[before, axis]
        squared += (xyz[fix, axis] - xyz[before, axis] - share * way_m) ** 2
    return arc_m(math.sqrt(squared), 0.0, 0.0)


@kernel
def _is_detour(
    xyz: Floats, time_s: Floats, steps_m: Floats, first: int, stop: int, least_m: float
) -> bool:
    leg_m = min(steps_m[first - 1], steps_m[stop - 1])
    if leg_m < least_m:
        return False
    calm_m = min(steps_m[max(first - 2, 0)], steps_m[min(stop, len(steps_m) - 1)])
    if stop - first > 2 and leg_m < calm_m:
        return False
    least_m, fix = max(least_m, distance_m(xyz, first - 1, stop) / 2), first
    while fix < stop and off_the_way_m(xyz, time_s, first - 1, stop, fix) > least_m:
        fix += 1
    return fix == stop


@kernel
def _find(xyz: Floats, time_s: Floats, steps_m: Floats, least_m: Floats, is_jump: Mask) -> Ints:
    n, key, repeated = len(xyz), len(xyz) + 1, 0
    found, cluster, last_jump = [n], 0, -n
    for step in range(n - 1):
        first, step_m = step + 1, steps_m[step]
        if step_m > LEAST_M:
            if repeated < step:  # A position that was held, with its first report and without.
                found.append(repeated * key + first)
                found.append((repeated + 1) * key + first)
            for stop in range(first + 1, min(first + SHORT_FIXES + 1, n)):
                if _is_detour(xyz, time_s, steps_m, first, stop, least_m[first]):
                    found.append(first * key + stop)
            if is_jump[step] or first <= 2:
                found.append(first)
            if is_jump[step] or first >= n - 2:
                found.append(first * key + n)
        if step_m > 0:
            repeated = first
        if not is_jump[step] or step_m < max(least_m[step], least_m[first]):
            continue
        if step - last_jump > SHORT_FIXES:
            cluster = first
        elif step - cluster >= BURST_FIXES and not is_jump[first : first + SHORT_FIXES].any():
            found.append(cluster * key + first)  # A long stretch that is full of jumps.
        last_jump = step
        found.append(step * key + first)  # Either fix may be out of date, or early.
        found.append(first * key + first + 1)
        for direction in (-1, 1):
            other, partners = step + direction, 0
            # Past the first few partners, a run can only be a burst, which is nearly all jumps.
            while 0 <= other < n - 1 and (partners < PARTNERS or abs(other - step) < 3 * partners):
                if steps_m[other] > PARTNER_SHARE * step_m:
                    before, last, partners = min(step, other), max(step, other), partners + 1
                    past_m = distance_m(xyz, before, last + 1)
                    if past_m < max(step_m, steps_m[other]) or partners == 1:
                        found.append((before + 1) * key + last + 1)
                other += direction if partners < BURST_FIXES else n
    if 0 < repeated < n - 1 and steps_m[repeated - 1] > LEAST_M:
        found.append(repeated * key + n)
    return np.array(found)
