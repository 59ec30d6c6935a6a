"""Speed limits for each behavioural state."""

from collections.abc import Sequence

import numpy as np

from movecleaner.detectors._maths.reach import NOISE_M
from movecleaner.detectors._maths.thresholds import Limits, ratio_limit
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.track import Track

GAP_LAGS = 2.5  # One missed fix is no gap.


def learn_state_limits(tracks: Sequence[Track]) -> Limits | None:
    """Return each state's limit on log speed, or None if the tracks have no states."""
    if any(track.state is None for track in tracks):
        return None
    return Limits.learn(ratio_limit, tracks, [_log_speeds(track) for track in tracks])


def too_fast_for_state(track: Track, limits: Limits | None) -> Mask:
    """Return the fixes that are reached and left too fast for their state, and turn back.

    At a change of state, or beside a gap, the label says little of how the animal moved.
    """
    if limits is None or track.state is None or len(track) < 3:
        return np.zeros(len(track), dtype=bool)
    steady = (track.state[1:] == track.state[:-1]) & (track.lags_s < GAP_LAGS * track.typical_lag_s)
    direct_m = np.linalg.norm(track.xyz[2:] - track.xyz[:-2], axis=1)
    turns_back = direct_m < np.minimum(track.steps_m[1:], track.steps_m[:-1]) / 2
    return np.pad(steady[1:] & steady[:-1] & turns_back, 1) & (
        _log_speeds(track) > limits.of(track)
    )


def _log_speeds(track: Track) -> Floats:
    """Return the log speed of each fix's slower step: the faster may belong to another state."""
    speeds = np.log((track.steps_m + NOISE_M) / track.lags_s)
    return np.minimum(np.append(np.nan, speeds), np.append(speeds, np.nan))
