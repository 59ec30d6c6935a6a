"""Learn an animal's reach: how far it can get, as a function of the time that it has.

A reach is a table of metres over `LAGS_S`. It starts from movement that errors do not imitate:
steady one-way travel, and lasting steps that recur throughout the track. It then takes in
every step that continues the range of those already admitted, and leaves a margin.
"""

import math
from collections.abc import Sequence

import numpy as np

from movecleaner.detectors._maths import movement
from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

BINS_PER_OCTAVE = 4
SHORTEST_LAG_S = 0.125
N_BINS = 32 * BINS_PER_OCTAVE  # Up to 14 years.
LAGS_S = SHORTEST_LAG_S * 2 ** (np.arange(N_BINS) / BINS_PER_OCTAVE)

MARGIN = 1.8  # The animal can do better than the best that it has shown.
NOISE_M = 50.0  # Two ordinary GPS fixes can be this far apart with no movement at all.
FASTEST_M_S = 60.0  # No animal holds a higher ground speed from one fix to the next.
VEHICLE_RATIO = 3.0  # Unless the median step says that this is no animal.
# A short track may have missed the animal's faster gait. Speeds up to this, divided by the number
# of fixes, pass unseen: 6 km/h for 40 fixes, and 160 m/h for 1,500.
UNSEEN_M_S = 67.0
# Between sparse fixes a bird can make a whole trip, and a few hundred such fixes may show none.
TRIP_M_S, TRIP_LAGS_S, TRIP_FIXES = 12.0, (900.0, 3600.0), 200

# A lasting step counts if this share of the track's stretches match it. Errors cluster in fewer.
RECURRING_SHARE = 0.15
STRETCH_FIXES = (6, 30)  # Long enough to hold a move; short enough that most hold no error.
MAX_STRETCHES = 200  # A sample of these is enough for a quantile.
COMMON_SHARE = 1 / 3  # Errors in a third of the fixes still leave this share of steps true.
CLIMB_RATIO = 1.7  # A step continues the range if it exceeds it by no more than this.
CLIMB_ROUNDS = 2  # Errors of every size would otherwise be a ladder to any reach.


def learn_reach(tracks: Sequence[Track]) -> Floats:
    """Return the metres that these animals can cover in each of `LAGS_S`."""
    unseen_m = unseen_speed_m_s(tracks) * LAGS_S
    n_fixes = max(sum(map(len, tracks)), TRIP_FIXES)
    trip_m_s = np.interp(LAGS_S, TRIP_LAGS_S, (0, TRIP_M_S)) * (TRIP_FIXES / n_fixes) ** 3
    reach_m, fastest_m_s = np.maximum(unseen_m, trip_m_s * LAGS_S), FASTEST_M_S
    for track in tracks:
        if len(track) > 1:
            reach_m = np.maximum(reach_m, MARGIN * _shown_reach(track, unseen_m))
            fastest_m_s = max(fastest_m_s, VEHICLE_RATIO * np.median(track.steps_m / track.lags_s))
    return np.minimum(reach_m, fastest_m_s * LAGS_S) + NOISE_M


def unseen_speed_m_s(tracks: Sequence[Track]) -> float:
    """Return a speed that the animal may well have, although so few fixes have not shown it."""
    return UNSEEN_M_S / max(sum(map(len, tracks)), 1)


@kernel
def reach_at(reach_m: Floats, lag_s: float) -> float:
    """Interpolate a reach at one lag."""
    place = min(max(BINS_PER_OCTAVE * math.log2(lag_s / SHORTEST_LAG_S), 0.0), N_BINS - 1.001)
    below = int(place)
    return reach_m[below] + (place - below) * (reach_m[below + 1] - reach_m[below])


def _shown_reach(track: Track, unseen_m: Floats) -> Floats:
    trunk = track.take(movement.without_excursions(track.xyz))
    shown_m = np.maximum(_recurring_reach(trunk), _travel_reach(trunk))

    bins = _bins(track.lags_s)
    # Whatever its shape, a step that most steps exceed is no error.
    common = np.argpartition(track.steps_m / track.lags_s, rank := int(COMMON_SHARE * len(bins)))[
        rank
    ]
    shown_m = np.maximum(
        shown_m, _envelope(track.steps_m[common] * (np.arange(N_BINS) == bins[common]))
    )

    admitted = track.steps_m <= shown_m[bins]
    waiting = np.flatnonzero(~admitted)
    for _ in range(CLIMB_ROUNDS):
        limit_m = np.maximum(CLIMB_RATIO * shown_m, unseen_m)
        near = waiting[track.steps_m[waiting] <= limit_m[bins[waiting]]]
        admitted[near] = True
        np.maximum.at(shown_m, bins[near], track.steps_m[near])
        shown_m = _envelope(shown_m)
    return np.maximum(shown_m, _envelope(_farthest_over_spans(track.xyz, track.time_s, admitted)))


def _recurring_reach(trunk: Track) -> Floats:
    """Return the reach that lasting steps show in several stretches of the track."""
    n_steps = len(trunk) - 1
    n_stretches = int(np.clip(n_steps // STRETCH_FIXES[0], 1, MAX_STRETCHES))
    stretch, place = np.divmod(np.arange(n_steps), max(n_steps / n_stretches, 1))
    steps = np.flatnonzero(place < STRETCH_FIXES[1])
    steps = steps[movement.is_lasting(trunk.xyz, steps)]
    farthest_m = np.zeros((n_stretches, N_BINS))
    cells = stretch[steps].astype(int), _bins(trunk.lags_s[steps])
    np.maximum.at(farthest_m, cells, trunk.steps_m[steps])
    rank = min(max(2, round(RECURRING_SHARE * n_stretches)), n_stretches)
    return np.sort(_envelope(farthest_m), axis=0)[-rank]


def _travel_reach(trunk: Track) -> Floats:
    """Return the reach that steady one-way travel shows, however rare."""
    steps = np.flatnonzero(movement.is_travel(trunk.xyz, trunk.steps_m, trunk.lags_s))
    farthest_m = np.zeros(N_BINS)
    np.maximum.at(farthest_m, _bins(trunk.lags_s[steps]), trunk.steps_m[steps])
    return _envelope(farthest_m)


def _envelope(farthest_m: Floats) -> Floats:
    """Extend what was seen at some lags to all.

    A speed that was held for long can be held for less. With more time, an animal gets at least
    as far as a random walk does, which is as the square root.
    """
    speeds = np.maximum.accumulate((farthest_m / LAGS_S)[..., ::-1], axis=-1)[..., ::-1]
    spreads = np.maximum.accumulate(farthest_m / np.sqrt(LAGS_S), axis=-1)
    return np.maximum(speeds * LAGS_S, spreads * np.sqrt(LAGS_S))


@kernel
def _bin(lag_s: float) -> int:
    return int(min(max(BINS_PER_OCTAVE * math.log2(lag_s / SHORTEST_LAG_S) + 0.5, 0), N_BINS - 1))


@kernel
def _bins(lags_s: Floats) -> Ints:
    bins = np.empty(len(lags_s), np.int64)
    for i in range(len(bins)):
        bins[i] = _bin(lags_s[i])
    return bins


@kernel
def _farthest_over_spans(xyz: Floats, time_s: Floats, admitted: Mask) -> Floats:
    """Return the farthest that 2, 4, 8... steps lead, when only the admitted ones count."""
    path = np.zeros((len(xyz), 3))
    for i in range(len(admitted)):
        for axis in range(3):
            path[i + 1, axis] = path[i, axis] + admitted[i] * (xyz[i + 1, axis] - xyz[i, axis])
    farthest_m = np.zeros(N_BINS)
    span = 2
    while span < len(xyz):
        for i in range(0, len(xyz) - span, span // 2):
            lag = _bin(time_s[i + span] - time_s[i])
            farthest_m[lag] = max(farthest_m[lag], distance_m(path, i, i + span))
        span *= 2
    return farthest_m
