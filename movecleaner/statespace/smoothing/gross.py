"""Fixes that the animal cannot have reached, which must not enter the fit.

Heavy-tailed errors deal with a lone wild fix. Two that agree look like a trip, and the pace of the
model would rise to follow them.
"""

import math

import numpy as np
from scipy.ndimage import median_filter

from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

ERROR_SCALES = (
    10.0  # A move counts by what it has beyond this many scales of its two fixes' errors.
)
MOST_SLACK_M = 10_000.0  # Or one vague fix would carry the path to a far run for nothing.
# A short track has not shown the animal's reach, and any bird may make one trip at 10 m/s. The
# least reach falls as the fixes grow in number, to a brisk swim.
TRACK_FIXES, LEAST_REACH_M_S = (300, 1200), (10.0, 3.0)
FASTEST_M_S = 100.0  # Jumps above this are errors however often they come, unless they are kept up.
KEPT_UP_STEPS, KEPT_UP_SHARE = 3, 0.005  # A speed is real if it lasts this long, this often,
FREQUENT_SHARE, FREQUENT_STEPS = 0.02, 5  # or if single steps reach it this often.
HEADROOM = 2.5  # The reach, as a multiple of the speeds that the track shows.
FIXES_PER_E_FOLD = 5.0  # A step at e times the reach is as hard to believe as this many bad fixes.
LONGEST_RUN = 60


def gross_errors(track: Track, scales_m: Floats) -> Mask:
    """Return the fixes that lie off the best path within the animal's reach.

    `scales_m` is the usual size of each fix's error.
    """
    slack_m = ERROR_SCALES * scales_m
    kept = _best_path(
        track.xyz, track.time_s, slack_m.clip(max=MOST_SLACK_M), _reach_m_s(track, slack_m)
    )
    # The path also skips fixes to ease a real, one-way leap. Those lie at one of its two ends.
    index, places = np.flatnonzero(kept), track.xyz
    after = index.searchsorted(np.arange(len(track)))
    ends = places[index[(after - 1).clip(0)]], places[index[after.clip(max=len(index) - 1)]]
    away_m = np.minimum(*(np.linalg.norm(places - end, axis=1) for end in ends))
    return ~kept & (away_m > np.linalg.norm(ends[1] - ends[0], axis=1) / 2 + slack_m)


def _reach_m_s(track: Track, slack_m: Floats) -> float:
    def speeds(places: Floats, span: int) -> Floats:
        moves_m = np.linalg.norm(places[span:] - places[:-span], axis=1)
        lags_s = track.time_s[span:] - track.time_s[:-span]
        return (moves_m - slack_m[span:] - slack_m[:-span]) / np.maximum(lags_s, 1.0)

    def ranked(values: Floats, rank: float) -> float:
        return float(np.sort(values)[-int(rank)]) if len(values) >= rank else 0.0

    if len(track) <= KEPT_UP_STEPS:
        return FASTEST_M_S
    single = speeds(median_filter(track.xyz, size=(3, 1), mode="mirror"), 1)
    slowest = np.lib.stride_tricks.sliding_window_view(single, KEPT_UP_STEPS).min(axis=1)
    kept_up = np.minimum(slowest, speeds(track.xyz, KEPT_UP_STEPS))
    frequent = ranked(single, max(FREQUENT_STEPS, FREQUENT_SHARE * len(single)))
    return max(
        float(np.interp(len(track), TRACK_FIXES, LEAST_REACH_M_S)),
        min(HEADROOM * frequent, FASTEST_M_S),
        HEADROOM * ranked(kept_up, max(2, KEPT_UP_SHARE * len(kept_up))),
    )


@kernel
def _best_path(xyz: Floats, time_s: Floats, slack_m: Floats, reach_m_s: float) -> Mask:
    """Return the fixes of the cheapest path. A skipped fix costs 1, at an end as elsewhere."""
    n = len(xyz)
    cost, origin, last = np.arange(n) * 1.0, np.full(n, -1), 0
    for j in range(n):
        for i in range(j - 1, max(j - LONGEST_RUN - 2, -1), -1):
            total = cost[i] + j - i - 1
            if total < cost[j]:
                allowed_m = reach_m_s * (time_s[j] - time_s[i]) + slack_m[i] + slack_m[j]
                total += FIXES_PER_E_FOLD * math.log(max(distance_m(xyz, i, j) / allowed_m, 1.0))
                if total < cost[j]:
                    cost[j], origin[j] = total, i
        if cost[j] - j <= cost[last] - last:
            last = j
    kept = np.zeros(n, np.bool_)
    while last >= 0:
        kept[last] = True
        last = origin[last]
    return kept
