"""Blame by the best path: drop the fixes whose loss explains a track's jumps most cheaply.

The track is cut at its long steps. A dynamic programme over the pieces pays 1 for each fix that it
drops, and more for each jump beyond reach that it keeps. It may drop a run only if the way there
and the way back cancel, so a lone jump costs the fixes beside it nothing.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

from movecleaner.detectors._maths.movement import is_flight
from movecleaner.detectors._maths.places import other_visits
from movecleaner.detectors._maths.reach import FASTEST_M_S, TRIP_M_S, learn_reach, reach_at
from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import arc_m, distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

# A jump of r reaches outweighs r**4 fixes: a spike needs little, a long block about three reaches.
JUMP_POWER = 4
JUMP_MAX_SHARE = 0.25  # No jump outweighs more of the track, so no block is most of it.
CUT_SHARE = 0.5  # Of the usual reach. A block's other jump may hide in a long time gap.

# What remains when the ways out and back are added, as a share of both. Two jumps must only
# oppose each other; a jump and an ordinary step must all but cancel.
LOOSE_CLOSURE = 0.7
STAY_CLOSURE = 0.3  # More is asked where a whole stay is at stake.
TIGHT_CLOSURE = 0.05
SPIKE_CLOSURE = 0.4  # Less is asked where only one fix is at stake.
STAY_COST = 30.0  # Animals stay where they fly to, so a run that stays needs jumps of two reaches.

# An end has one jump against it, where a spike has two.
END_MIN_EXCESS = 3.0
END_COST = 3.0
END_MAX_FIXES = 30  # More fixes before a jump are a stay in their own right.
# An animal that otherwise stays at home may migrate while its tag is silent. So a silence this
# long, crossed at a migrant's speed or less, says nothing against the stay beyond it.
SILENCE_LAGS = 10
SILENCE_RANGE_S = (6 * 3600.0, 20 * 3600.0)  # At one fix a day, every step is one.
MIGRATION_M_S = 25.0
# Nor does a walk: a homebody's first outing is beyond its reach, though not by more than this.
WALK_M_S, WALK_REACHES = 1.5, 10.0
TIME_ENOUGH, FLIGHT = 1, 2  # Why a jump may be real.

KNOWN_VISITS = 2  # Among many scattered errors, two may coincide.
MAX_PIECES_SKIPPED = 300  # Keeps the time linear.


def blame(track: Track, reach_m: Floats, hard_reach_m: Floats | None = None) -> tuple[Floats, Mask]:
    """Return each step as a multiple of the reach, and the fixes that the best path drops.

    A step beyond `hard_reach_m`, which a user gave, is no migration, and is enough to remove a
    first or last fix. It costs no more than any other jump of its size: the limit may be too low.
    """
    excess = excess_of_steps(track.steps_m, track.lags_s, reach_m)
    if not np.count_nonzero(excess > 1):
        return excess, np.zeros(len(track), dtype=bool)
    is_impossible = np.zeros(len(excess), dtype=bool)
    if hard_reach_m is not None:
        is_impossible = excess_of_steps(track.steps_m, track.lags_s, hard_reach_m) > 1
    is_cut = maximum_filter1d(excess > 1, 3)  # A spike's other step may be within reach.
    is_cut |= track.steps_m > CUT_SHARE * reach_at(reach_m, track.typical_lag_s)
    starts = np.flatnonzero(np.concatenate([[True], is_cut, [True]]))
    explained = _explanations(track, excess, is_impossible, reach_m)
    kept = _best_pieces(track.xyz, track.time_s, starts, excess, explained, reach_m)
    dropped = np.repeat(~kept, np.diff(starts))
    _spare_known_places(track.xyz, track.time_s, dropped, is_impossible)
    if len(track) > 2:
        for end, neighbour in (0, 1), (-1, -2):
            dropped[end] |= is_impossible[end] and not (
                explained[end] == FLIGHT or dropped[neighbour]
            )
    return excess, dropped


def _explanations(track: Track, excess: Floats, is_impossible: Mask, reach_m: Floats) -> Ints:
    """Return why each step may have led to a real stay, or 0 if nothing says so."""
    is_silence = track.lags_s > np.clip(SILENCE_LAGS * track.typical_lag_s, *SILENCE_RANGE_S)
    is_possible = is_silence & (track.steps_m < MIGRATION_M_S * track.lags_s)
    is_possible |= (track.steps_m < WALK_M_S * track.lags_s) & (excess < WALK_REACHES)
    explained = TIME_ENOUGH * (is_possible & ~is_impossible)
    jumps = np.flatnonzero(excess > 1)
    explained[jumps[_one_fix_explains(track.xyz, track.time_s, jumps, reach_m)]] = TIME_ENOUGH
    jumps = jumps[track.steps_m[jumps] < FASTEST_M_S * track.lags_s[jumps]]
    explained[jumps[is_flight(track.xyz, jumps)]] = FLIGHT
    return explained


def gross_errors(track: Track) -> Mask:
    """Return the fixes beyond the track's own reach."""
    return blame(track, learn_reach([track]))[1]


def without_gross_errors(track: Track) -> Track:
    """Return the track less its gross errors, for a detector to learn from."""
    return track.take(~gross_errors(track))


@kernel
def excess_of_steps(steps_m: Floats, lags_s: Floats, reach_m: Floats) -> Floats:
    """Return each step as a multiple of the reach at its lag."""
    excess = np.empty(len(steps_m))
    for i in range(len(excess)):
        excess[i] = steps_m[i] / reach_at(reach_m, lags_s[i])
    return excess


@kernel
def _one_fix_explains(xyz: Floats, time_s: Floats, jumps: Ints, reach_m: Floats) -> Mask:
    """Return the jumps that would be within reach but for a stale or early fix at one end."""
    explains = np.zeros(len(jumps), np.bool_)
    for k, step in enumerate(jumps):
        for first in range(max(step - 1, 0), min(step + 1, len(xyz) - 2)):
            way_m = distance_m(xyz, first, first + 2)
            is_lasting = way_m > distance_m(xyz, step, step + 1) / 2
            explains[k] |= is_lasting and way_m < reach_at(
                reach_m, time_s[first + 2] - time_s[first]
            )
    return explains


@kernel
def _spare_known_places(xyz: Floats, time_s: Floats, dropped: Mask, is_impossible: Mask) -> None:
    """Keep the runs at a place that is visited at other times, and reached at an animal's pace."""
    first = 0
    for stop in range(len(xyz) + 1):
        if stop < len(xyz) and dropped[stop]:
            continue
        is_known = first < stop
        for step in (first - 1, stop - 1):
            if is_known and 0 <= step < len(xyz) - 1:
                way_m, fix = distance_m(xyz, step, step + 1), max(step, first)
                is_known = (
                    way_m < TRIP_M_S * (time_s[step + 1] - time_s[step])
                    and not is_impossible[step]
                    and other_visits(xyz, fix, way_m, first, stop) >= KNOWN_VISITS
                )
        if is_known:
            dropped[first:stop] = False
        first = stop + 1


@kernel
def _end_cost(xyz: Floats, kept: int, end: int, excess: float, explanation: int) -> float:
    """Return the cost of dropping the fixes beyond `kept` as far as `end`, after a jump."""
    fixes, side = abs(end - kept), 1 if end > kept else -1
    if explanation == FLIGHT or (explanation == TIME_ENOUGH and fixes > 1) or fixes > END_MAX_FIXES:
        return np.inf
    # A jump to a spike says nothing against the fixes that come back from it.
    jump_m = nearest_m = distance_m(xyz, kept, kept + side)
    for fix in range(kept + side, end + side, side):
        nearest_m = min(nearest_m, distance_m(xyz, kept, fix))
    cost, excess = END_COST + fixes, excess * nearest_m / jump_m
    return cost if excess >= END_MIN_EXCESS and cost <= excess**JUMP_POWER else np.inf


@kernel
def _may_drop(
    link: float, remainder: float, excess_out: float, excess_back: float, fixes: int, stays: bool
) -> bool:
    """Say whether the ways into and out of a run are evidence enough against it.

    `link` is the direct way past the run, and `remainder` what is left when its jumps are added,
    each as a share of the ways out and back. They differ by what the run itself travels.
    """
    one_suffices = remainder < (SPIKE_CLOSURE if fixes == 1 else TIGHT_CLOSURE)
    jump = max(excess_out, excess_back) if one_suffices else min(excess_out, excess_back)
    outweighs = jump > 1 and 2 * jump**JUMP_POWER > fixes + STAY_COST * stays
    return outweighs and min(link, remainder) < (STAY_CLOSURE if stays else LOOSE_CLOSURE)


@kernel
def _best_pieces(
    xyz: Floats, time_s: Floats, starts: Ints, excess: Floats, explained: Ints, reach_m: Floats
) -> Mask:
    """Return which pieces the cheapest path keeps. Piece k is the fixes starts[k]:starts[k + 1]."""
    n_fixes, n_pieces = len(xyz), len(starts) - 1
    ceiling = JUMP_MAX_SHARE * n_fixes
    cost = np.empty(n_pieces)  # Of the cheapest path that ends with each piece.
    previous = np.empty(n_pieces, np.int64)
    bound = np.empty(n_pieces)  # The least cost so far, less the fixes passed: it ends the search.
    for piece in range(n_pieces):
        first = starts[piece]
        cost[piece] = 0.0
        if piece:
            cost[piece] = _end_cost(xyz, first, starts[0], excess[first - 1], explained[first - 1])
        previous[piece] = -1
        # The sum of the jumps passed so far, and of those after the run's longest piece, its core.
        x = y = z = back_x = back_y = back_z = 0.0
        core_fixes = 0
        for before in range(piece - 1, max(piece - 2 - MAX_PIECES_SKIPPED, -1), -1):
            if bound[before] + first >= cost[piece]:
                break
            last = starts[before + 1] - 1
            dropped = first - last - 1
            sum_x = x + xyz[last + 1, 0] - xyz[last, 0]
            sum_y = y + xyz[last + 1, 1] - xyz[last, 1]
            sum_z = z + xyz[last + 1, 2] - xyz[last, 2]
            link_excess, is_allowed = excess[last], True
            if dropped:
                link_m = distance_m(xyz, last, first)
                out_m = arc_m(sum_x - back_x, sum_y - back_y, sum_z - back_z)
                back_m = arc_m(back_x, back_y, back_z)
                link, remainder = (
                    link_m / (out_m + back_m),
                    arc_m(sum_x, sum_y, sum_z) / (out_m + back_m),
                )
                excess_out, excess_back = excess[last], excess[first - 1]
                if core_fixes > 1:  # A spike at the edge says nothing against the core.
                    excess_out *= min(out_m / distance_m(xyz, last, last + 1), 1.0)
                    excess_back *= min(back_m / distance_m(xyz, first - 1, first), 1.0)
                    excess_out *= not explained[last]
                    excess_back *= not explained[first - 1]
                is_allowed = _may_drop(
                    link, remainder, excess_out, excess_back, dropped, core_fixes > 1
                )
                link_excess = link_m / reach_at(reach_m, time_s[first] - time_s[last])
            total = (
                cost[before] + dropped + (link_excess > 1) * min(link_excess**JUMP_POWER, ceiling)
            )
            if is_allowed and total < cost[piece]:
                cost[piece], previous[piece] = total, before
            if not dropped or excess[last] > 1:
                x, y, z = sum_x, sum_y, sum_z
            if last + 1 - starts[before] > core_fixes:
                core_fixes, back_x, back_y, back_z = last + 1 - starts[before], x, y, z
        bound[piece] = min(cost[piece] - starts[piece + 1], bound[piece - 1] if piece else np.inf)

    final, least = n_pieces - 1, cost[n_pieces - 1]
    for piece in range(n_pieces - 1):
        last = starts[piece + 1] - 1
        total = cost[piece] + _end_cost(xyz, last, n_fixes - 1, excess[last], explained[last])
        if total < least:
            final, least = piece, total
    kept = np.zeros(n_pieces, np.bool_)
    while final >= 0:
        kept[final] = True
        final = previous[final]
    return kept
