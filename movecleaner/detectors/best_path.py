"""Blame by the best path: drop the fixes whose loss explains a track's jumps most cheaply.

The track is cut at its long steps. A dynamic programme over the pieces pays 1 for each fix that it
drops, and more for each jump beyond reach that it keeps.
"""

import numpy as np

from movecleaner.detectors.reach import learn_reach, reach_at
from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import arc_m, distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

JUMP_POWER = 4
JUMP_MAX_SHARE = 0.25
CUT_SHARE = 0.5
CLOSURE = 0.7
LOOSE_CLOSURE = 0.33
END_COST = 3.0
END_FIX_COST = 1.5
END_MAX_FIXES = 30
MAX_PIECES_SKIPPED = 300


def blame(track: Track, reach_m: Floats, hard_reach_m: Floats) -> tuple[Floats, Mask]:
    """Return each step as a multiple of the reach, and the fixes that the best path drops.

    A step beyond `hard_reach_m` is impossible, not merely unlikely, and costs the most at once.
    """
    excess = excess_of_steps(track.steps_m, track.lags_s, reach_m)
    if not (excess > 1).any():
        return excess, np.zeros(len(track), dtype=bool)
    is_cut = (excess > 1) | (track.steps_m > CUT_SHARE * reach_at(reach_m, track.typical_lag_s))
    starts = np.flatnonzero(np.concatenate([[True], is_cut, [True]]))
    kept = _best_pieces(track.xyz, track.time_s, starts, excess, reach_m, hard_reach_m)
    return excess, np.repeat(~kept, np.diff(starts))


def without_gross_errors(track: Track) -> Track:
    """Return the track less the fixes beyond its own reach, for a detector to learn from."""
    reach_m = learn_reach([track])
    return track.take(~blame(track, reach_m, np.full_like(reach_m, np.inf))[1])


@kernel
def excess_of_steps(steps_m: Floats, lags_s: Floats, reach_m: Floats) -> Floats:
    """Return each step as a multiple of the reach at its lag."""
    excess = np.empty(len(steps_m))
    for i in range(len(excess)):
        excess[i] = steps_m[i] / reach_at(reach_m, lags_s[i])
    return excess


@kernel
def _jump_cost(
    metres: float, lag_s: float, reach_m: Floats, hard_reach_m: Floats, ceiling: float
) -> float:
    excess = metres / reach_at(reach_m, lag_s)
    if excess <= 1:
        return 0.0
    return ceiling if metres > reach_at(hard_reach_m, lag_s) else min(excess**JUMP_POWER, ceiling)


@kernel
def _end_cost(fixes: int) -> float:
    if fixes == 0:
        return 0.0
    return END_COST + END_FIX_COST * fixes if fixes <= END_MAX_FIXES else np.inf


@kernel
def _best_pieces(
    xyz: Floats, time_s: Floats, starts: Ints, excess: Floats, reach_m: Floats, hard_reach_m: Floats
) -> Mask:
    n_fixes, n_pieces = len(xyz), len(starts) - 1
    ceiling = max(JUMP_MAX_SHARE * n_fixes, 2 * END_COST)
    cost = np.empty(n_pieces)
    previous = np.empty(n_pieces, np.int64)
    bound = np.empty(n_pieces)
    for piece in range(n_pieces):
        first = starts[piece]
        cost[piece], previous[piece] = np.inf, -1
        if piece == 0 or excess[first - 1] > 1:
            cost[piece] = _end_cost(first)
        jumped_m = x = y = z = 0.0
        for before in range(piece - 1, max(piece - 2 - MAX_PIECES_SKIPPED, -1), -1):
            if bound[before] + first >= cost[piece]:
                break
            last = starts[before + 1] - 1
            step_m = distance_m(xyz, last, last + 1)
            dx = xyz[last + 1, 0] - xyz[last, 0]
            dy = xyz[last + 1, 1] - xyz[last, 1]
            dz = xyz[last + 1, 2] - xyz[last, 2]
            link_m = distance_m(xyz, last, first)
            closes = before == piece - 1
            if not closes and max(excess[last], excess[first - 1]) > 1:
                left_m = min(link_m, arc_m(x + dx, y + dy, z + dz))
                both_jump = min(excess[last], excess[first - 1]) > 1
                closes = left_m < (CLOSURE if both_jump else LOOSE_CLOSURE) * (jumped_m + step_m)
            if closes:
                lag_s = time_s[first] - time_s[last]
                total = cost[before] + (first - last - 1)
                total += _jump_cost(link_m, lag_s, reach_m, hard_reach_m, ceiling)
                if total < cost[piece]:
                    cost[piece], previous[piece] = total, before
            if before == piece - 1 or excess[last] > 1:
                jumped_m, x, y, z = jumped_m + step_m, x + dx, y + dy, z + dz
        bound[piece] = min(cost[piece] - starts[piece + 1], bound[piece - 1] if piece else np.inf)

    final, least = n_pieces - 1, cost[n_pieces - 1]
    for piece in range(n_pieces - 1):
        total = cost[piece] + _end_cost(n_fixes - starts[piece + 1])
        if total < least and excess[starts[piece + 1] - 1] > 1:
            final, least = piece, total
    kept = np.zeros(n_pieces, np.bool_)
    while final >= 0:
        kept[final] = True
        final = previous[final]
    return kept
