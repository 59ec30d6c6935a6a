"""Learn an animal's reach: how far it can get, as a function of the time that it has.

A reach is a table of metres over `LAGS_S`. It starts from movement that errors do not imitate:
steady one-way travel, and lasting steps that recur throughout the track. It then takes in
every step that continues the range of those already admitted, and leaves a margin.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from movecleaner.detectors._maths import movement
from movecleaner.tracks.arrays import Floats, Mask, median
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

BINS_PER_OCTAVE = 4
SHORTEST_LAG_S = 0.125
N_BINS = 32 * BINS_PER_OCTAVE  # Up to 14 years.
LAGS_S = SHORTEST_LAG_S * 2 ** (np.arange(N_BINS) / BINS_PER_OCTAVE)
ROOT_LAGS = np.sqrt(LAGS_S)

MARGIN = 1.8  # The animal can do better than the best that it has shown.
NOISE_M = 50.0  # Two ordinary GPS fixes can be this far apart with no movement at all.
FASTEST_M_S = 60.0  # No animal holds a higher ground speed from one fix to the next.
VEHICLE_RATIO = 3.0  # Unless the median step says that this is no animal.
# A short track may have missed the animal's faster gait. Speeds up to this, divided by the number
# of fixes, pass unseen: 6 km/h for 40 fixes, and 160 m/h for 1,500.
UNSEEN_M_S = 67.0
# Between sparse fixes a bird can make a whole trip, and a few hundred such fixes may show none.
TRIP_M_S, TRIP_LAGS_S, TRIP_FIXES = 12.0, (900.0, 3600.0), 200
TRIP_M = np.interp(LAGS_S, TRIP_LAGS_S, (0, TRIP_M_S)) * LAGS_S

# A lasting step counts if this share of the track's stretches match it. Errors cluster in fewer.
RECURRING_SHARE = 0.15
STRETCH_FIXES = (6, 30)  # Long enough to hold a move; short enough that most hold no error.
MAX_STRETCHES = 200  # A sample of these is enough for a quantile.
COMMON_SHARE = 1 / 3  # Errors in a third of the fixes still leave this share of steps true.
CLIMB_RATIO = 1.7  # A step continues the range if it exceeds it by no more than this.
CLIMB_ROUNDS = 2  # Errors of every size would otherwise be a ladder to any reach.


def learn_reach(tracks: Sequence[Track]) -> Floats:
    """Return the metres that these animals can cover in each of `LAGS_S`."""
    unseen_m_s, fastest_m_s, shown_m = unseen_speed_m_s(tracks), FASTEST_M_S, np.zeros(N_BINS)
    for track in tracks:
        if len(speeds := track.steps_m / track.lags_s):
            # Whatever its shape, a step that most steps exceed is no error.
            common = speeds.argpartition(rank := int(COMMON_SHARE * len(speeds)))[rank]
            _show(shown_m, track.xyz, track.time_s, track.steps_m, track.lags_s, common, unseen_m_s)
            fastest_m_s = max(fastest_m_s, VEHICLE_RATIO * median(speeds))
    return _with_margin(shown_m, sum(map(len, tracks)), fastest_m_s)


@lru_cache(maxsize=TRIP_FIXES)
def least_reach(n_fixes: int) -> Floats:
    """Return the reach of a track of so many fixes that shows no movement at all."""
    return _with_margin(np.zeros(N_BINS), n_fixes, FASTEST_M_S)


def unseen_speed_m_s(tracks: Sequence[Track]) -> float:
    """Return a speed that the animal may well have, although so few fixes have not shown it."""
    return UNSEEN_M_S / max(sum(map(len, tracks)), 1)


@kernel
def reach_at(reach_m: Floats, lag_s: float) -> float:
    """Interpolate a reach at one lag."""
    place = min(max(BINS_PER_OCTAVE * math.log2(lag_s / SHORTEST_LAG_S), 0.0), N_BINS - 1.001)
    below = int(place)
    return reach_m[below] + (place - below) * (reach_m[below + 1] - reach_m[below])


@kernel
def _with_margin(shown_m: Floats, n_fixes: int, fastest_m_s: float) -> Floats:
    reach_m, trip_share = np.empty(N_BINS), (TRIP_FIXES / max(n_fixes, TRIP_FIXES)) ** 3
    for lag in range(N_BINS):
        unseen_m = max(UNSEEN_M_S / max(n_fixes, 1) * LAGS_S[lag], trip_share * TRIP_M[lag])
        reach_m[lag] = (
            min(max(MARGIN * shown_m[lag], unseen_m), fastest_m_s * LAGS_S[lag]) + NOISE_M
        )
    return reach_m


@kernel
def _show(
    most_m: Floats,
    xyz: Floats,
    time_s: Floats,
    steps_m: Floats,
    lags_s: Floats,
    common: int,
    unseen_m_s: float,
) -> None:
    """Raise `most_m` to the reach that one track shows."""
    trunk, trunk_steps_m, trunk_lags_s = movement.without_excursions(xyz, time_s)
    shown_m = _recurring_reach(trunk, trunk_steps_m, trunk_lags_s)
    travel = movement.is_travel(trunk, trunk_steps_m, trunk_lags_s)
    _take_in(shown_m, trunk_steps_m, trunk_lags_s, travel)
    _take_in_spans(shown_m, xyz, time_s, _climb(shown_m, steps_m, lags_s, common, unseen_m_s))
    for lag in range(N_BINS):
        most_m[lag] = max(most_m[lag], shown_m[lag])


@kernel
def _recurring_reach(xyz: Floats, steps_m: Floats, lags_s: Floats) -> Floats:
    """Return the reach that lasting steps show in several stretches of the track."""
    n_stretches = min(max(len(steps_m) // STRETCH_FIXES[0], 1), MAX_STRETCHES)
    spacing = max(len(steps_m) / n_stretches, 1.0)
    rank = min(max(2, round(RECURRING_SHARE * n_stretches)), n_stretches)
    best_m = np.zeros((rank, N_BINS))  # At each lag, the farthest stretches in falling order.
    for stretch in range(n_stretches):
        farthest_m, first = np.zeros(N_BINS), int(stretch * spacing)
        for step in range(first, min(first + STRETCH_FIXES[1] + 2, len(steps_m))):
            is_sampled = step // spacing == stretch and step % spacing < STRETCH_FIXES[1]
            if is_sampled and movement.is_lasting(xyz, step):
                lag = _bin(lags_s[step])
                farthest_m[lag] = max(farthest_m[lag], steps_m[step])
        _extend(farthest_m)
        for place in range(rank):
            for lag in range(N_BINS):
                held_m, new_m = best_m[place, lag], farthest_m[lag]
                best_m[place, lag], farthest_m[lag] = max(held_m, new_m), min(held_m, new_m)
    return best_m[rank - 1]


@kernel
def _take_in(shown_m: Floats, steps_m: Floats, lags_s: Floats, chosen: Mask) -> None:
    """Raise a reach to the chosen steps."""
    for step in range(len(chosen)):
        if chosen[step]:
            lag = _bin(lags_s[step])
            shown_m[lag] = max(shown_m[lag], steps_m[step])
    _extend(shown_m)


@kernel
def _climb(shown_m: Floats, steps_m: Floats, lags_s: Floats, seed: int, unseen_m_s: float) -> Mask:
    """Raise a reach to one step, and to all that continue its range. Return those within it."""
    admitted, near = np.zeros(len(steps_m), np.bool_), np.zeros(len(steps_m), np.bool_)
    near[seed] = True
    _take_in(shown_m, steps_m, lags_s, near)
    for _ in range(CLIMB_ROUNDS):
        for step in range(len(steps_m)):
            near[step] = False
            if not admitted[step]:
                lag = _bin(lags_s[step])
                admitted[step] = steps_m[step] <= max(
                    CLIMB_RATIO * shown_m[lag], unseen_m_s * LAGS_S[lag]
                )
                near[step] = admitted[step] and steps_m[step] > shown_m[lag]
        _take_in(shown_m, steps_m, lags_s, near)
    return admitted


@kernel
def _extend(farthest_m: Floats) -> None:
    """Extend what was seen at some lags to all.

    A speed that was held for long can be held for less. With more time, an animal gets at least
    as far as a random walk does, which is as the square root.
    """
    speed = spread = 0.0
    for lag in range(N_BINS - 1, -1, -1):
        speed = max(speed, farthest_m[lag] / LAGS_S[lag])
        farthest_m[lag] = speed * LAGS_S[lag]
    for lag in range(N_BINS):
        spread = max(spread, farthest_m[lag] / ROOT_LAGS[lag])
        farthest_m[lag] = spread * ROOT_LAGS[lag]


@kernel
def _bin(lag_s: float) -> int:
    return int(min(max(BINS_PER_OCTAVE * math.log2(lag_s / SHORTEST_LAG_S) + 0.5, 0), N_BINS - 1))


@kernel
def _take_in_spans(shown_m: Floats, xyz: Floats, time_s: Floats, admitted: Mask) -> None:
    """Raise a reach to where 2, 4, 8... steps lead, when only the admitted ones count."""
    path = np.zeros((len(xyz), 3))
    for i in range(len(admitted)):
        for axis in range(3):
            path[i + 1, axis] = path[i, axis] + admitted[i] * (xyz[i + 1, axis] - xyz[i, axis])
    span = 2
    while span < len(xyz):
        for i in range(0, len(xyz) - span, span // 2):
            lag = _bin(time_s[i + span] - time_s[i])
            shown_m[lag] = max(shown_m[lag], distance_m(path, i, i + span))
        span *= 2
    _extend(shown_m)
