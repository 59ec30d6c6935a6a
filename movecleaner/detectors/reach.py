"""Learn an animal's reach: how far it can get, as a function of the time it has.

A reach is a table of metres over `LAGS_S`. It starts from movement that errors do not imitate,
and then admits every step that continues the range of those already admitted.
"""

import math
from collections.abc import Sequence

import numpy as np

from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import distance_m, step_lengths_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

BINS_PER_OCTAVE = 4
SHORTEST_LAG_S = 0.125
N_BINS = 32 * BINS_PER_OCTAVE  # Up to 14 years.
LAGS_S = SHORTEST_LAG_S * 2 ** (np.arange(N_BINS) / BINS_PER_OCTAVE)

MARGIN = 1.8
NOISE_M = 60.0
FASTEST_M_S = 60.0
PRIOR_M = 120_000.0
PRIOR_POWER = 0.5
SHORTER_POWER = 0.75
LONGER_POWER = 0.5
RETURN_WITHIN_FIXES = 3
RETURN_SHARE = 0.33
COHERENT_SHARE = 0.7
TRAVEL_STEPS = 3
TRAVEL_STRAIGHTNESS = 0.8
TRAVEL_SPEED_RATIO = 4.0
STRETCH_FIXES = 10
MAX_STRETCHES = 50
CLIMB_RATIO = 2.0
CLIMB_ROUNDS = 4


def learn_reach(tracks: Sequence[Track]) -> Floats:
    """Return the metres that these animals can cover in each of `LAGS_S`."""
    shown_m = np.zeros(N_BINS)
    for track in tracks:
        if len(track) > 1:
            shown_m = np.maximum(shown_m, _shown_reach(track))
    unseen_m = PRIOR_M / max(sum(map(len, tracks)), 1) * (LAGS_S / 3600) ** PRIOR_POWER
    return np.minimum(np.maximum(MARGIN * shown_m, unseen_m), FASTEST_M_S * LAGS_S) + NOISE_M


@kernel
def reach_at(reach_m: Floats, lag_s: float) -> float:
    """Interpolate a reach at one lag."""
    place = min(max(BINS_PER_OCTAVE * math.log2(lag_s / SHORTEST_LAG_S), 0.0), N_BINS - 1.001)
    below = int(place)
    return reach_m[below] + (place - below) * (reach_m[below + 1] - reach_m[below])


def _shown_reach(track: Track) -> Floats:
    trunk = _without_excursions(track.xyz)
    xyz, time_s = track.xyz.take(trunk, axis=0), track.time_s[trunk]
    steps_m = step_lengths_m(xyz)
    n_stretches = int(np.clip(len(trunk) // STRETCH_FIXES, 1, MAX_STRETCHES))
    stretches = _envelope(_farthest_by_stretch(xyz, time_s, steps_m, n_stretches))
    usual_m = np.sort(stretches, axis=0)[-min(max(2, round(n_stretches / 10)), n_stretches)]
    shown_m = np.maximum(usual_m, _envelope(_farthest_in_travel(xyz, time_s, steps_m)))

    bins = _bins(track.lags_s)
    admitted = track.steps_m <= shown_m[bins]
    waiting = np.flatnonzero(~admitted)
    for _ in range(CLIMB_ROUNDS):
        near = waiting[track.steps_m[waiting] <= CLIMB_RATIO * shown_m[bins[waiting]]]
        admitted[near] = True
        np.maximum.at(shown_m, bins[near], track.steps_m[near])
        shown_m = _envelope(shown_m)
    return np.maximum(shown_m, _envelope(_farthest_over_spans(track.xyz, track.time_s, admitted)))


def _envelope(farthest_m: Floats) -> Floats:
    """Extend what was seen at some lags to the shorter and the longer ones."""
    shorter, longer = LAGS_S**SHORTER_POWER, LAGS_S**LONGER_POWER
    from_longer = np.maximum.accumulate((farthest_m / shorter)[..., ::-1], axis=-1)[..., ::-1]
    from_shorter = np.maximum.accumulate(farthest_m / longer, axis=-1)
    return np.maximum(from_longer * shorter, from_shorter * longer)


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
def _without_excursions(xyz: Floats) -> Ints:
    """Return the fixes that remain when every brief out-and-back, large or small, is skipped."""
    trunk = np.empty(len(xyz), np.int64)
    count = here = 0
    while here < len(xyz):
        trunk[count] = here
        count += 1
        following = here + 1
        if following < len(xyz):
            out_m = distance_m(xyz, here, following)
            for back in range(here + 2, min(here + 2 + RETURN_WITHIN_FIXES, len(xyz))):
                if distance_m(xyz, here, back) < RETURN_SHARE * out_m:
                    following = back
                    break
        here = following
    return trunk[:count]


@kernel
def _farthest_by_stretch(xyz: Floats, time_s: Floats, steps_m: Floats, n_stretches: int) -> Floats:
    """Return the longest lasting step at each lag, in each stretch of the track."""
    farthest_m = np.zeros((n_stretches, N_BINS))
    for i in range(1, len(steps_m) - 1):
        stretch, lag = i * n_stretches // len(steps_m), _bin(time_s[i + 1] - time_s[i])
        if steps_m[i] > farthest_m[stretch, lag]:
            around_m = min(
                distance_m(xyz, i - 1, i + 1),
                distance_m(xyz, i, i + 2),
                distance_m(xyz, i - 1, i + 2),
            )
            if around_m > COHERENT_SHARE * steps_m[i]:
                farthest_m[stretch, lag] = steps_m[i]
    return farthest_m


@kernel
def _farthest_in_travel(xyz: Floats, time_s: Floats, steps_m: Floats) -> Floats:
    """Return the longest step at each lag that is part of steady, one-way travel."""
    farthest_m = np.zeros(N_BINS)
    for start in range(len(steps_m) - TRAVEL_STEPS + 1):
        stop = start + TRAVEL_STEPS
        path_m, slowest, fastest = 0.0, np.inf, 0.0
        for i in range(start, stop):
            speed = steps_m[i] / (time_s[i + 1] - time_s[i])
            path_m, slowest, fastest = path_m + steps_m[i], min(slowest, speed), max(fastest, speed)
        if (
            fastest < TRAVEL_SPEED_RATIO * slowest
            and distance_m(xyz, start, stop) > TRAVEL_STRAIGHTNESS * path_m
        ):
            for i in range(start, stop):
                lag = _bin(time_s[i + 1] - time_s[i])
                farthest_m[lag] = max(farthest_m[lag], steps_m[i])
    return farthest_m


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
