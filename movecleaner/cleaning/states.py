"""Speed limits for each behavioural state."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.detectors.base import Detection, Detector
from movecleaner.detectors.thresholds import Limits, ratio_limit
from movecleaner.tracks.sensors import NOISE_M
from movecleaner.tracks.terms import gap_s
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.jumps import say_step
from movecleaner.weighing.screen import gross_errors, without_gross_errors


class StateSpeed(Detector):
    """Flag the fixes that are reached and left too fast for their state, and turn back.

    At a change of state, or beside a gap, the label says little of how the animal moved.
    """

    kind = "speed"
    error_class = "state_anomaly"

    def fit(self, tracks: Sequence[Track]) -> Self:
        tracks = list(map(without_gross_errors, tracks))
        self.limits_ = Limits.learn(ratio_limit, tracks, list(map(_log_speeds, tracks)))
        return self

    def detect(self, track: Track) -> Detection:
        states = np.asarray(track.state)
        steady = (states[1:] == states[:-1]) & (track.lags_s < gap_s(track.typical_lag_s))
        direct_m = np.linalg.norm(track.xyz[2:] - track.xyz[:-2], axis=1)
        turns_back = direct_m < np.minimum(track.steps_m[1:], track.steps_m[:-1]) / 2
        score = np.exp(_log_speeds(track) - self.limits_.of(track))
        # A good fix between two gross errors looks just the same.
        beside_gross = np.convolve(gross_errors(track), [1, 0, 1], "valid") > 0
        is_spike = np.pad(steady[1:] & steady[:-1] & turns_back & ~beside_gross, 1)
        return Detection(score, is_spike & (score > 1))

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        state = np.asarray(track.state)[fixes.start]
        return f"{say_step(track, fixes.start)} and back, too fast for the state {str(state)!r}"


def _log_speeds(track: Track) -> Floats:
    """Return the log speed of each fix's slower step: the faster may belong to another state."""
    speeds = np.log((track.steps_m + NOISE_M) / track.lags_s)
    return np.minimum(np.append(np.nan, speeds), np.append(speeds, np.nan))
