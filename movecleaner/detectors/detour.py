"""Fixes that the path goes far out of its way to visit."""

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.checks import check_count, check_number
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.detectors.neighbours import without_fixes_between
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.sensors import NOISE_M
from movecleaner.tracks.track import Track
from movecleaner.wording import say_distance


class Detour(Detector):
    """Flag the tips of out-and-back paths.

    The detour ratio is the way from the `k`-th fix before, through the fix, to the `k`-th after,
    divided by the direct way. The direct way counts as no shorter than the steps nearby, so
    jitter at a resting place is no detour. Time plays no part, so a real trip that lasts one fix
    looks the same as an error: alone, this detector flags both.

    Parameters
    ----------
    threshold : float
        The largest ratio that passes.
    k : int
        How many fixes to look back and ahead. Above 1, short runs of bad fixes are found too.
    min_leg_m : float
        Out-and-backs shorter than this, in metres, are never flagged.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> lat = np.where(np.arange(20) == 9, 47.1, 47.0)
    >>> track = Track.from_degrees(np.arange(20) * 600, 8 + np.arange(20) / 100, lat)
    >>> np.flatnonzero(Detour().detect(track).flag)
    array([9])
    """

    kind = "geometric"

    def __init__(
        self, threshold: float = 3.0, k: int = 1, min_leg_m: float = NOISE_M, sensor: Sensor = None
    ) -> None:
        self.threshold = threshold
        self.k = k
        self.min_leg_m = min_leg_m
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_number("threshold", self.threshold, above=1)
        check_number("min_leg_m", self.min_leg_m, unit="metres")
        check_count("k", self.k)

    def detect(self, track: Track) -> Detection:
        shortest_m = 2 * self.min_leg_m / self.threshold
        score = _ratios(track.xyz, track.steps_m, int(self.k), shortest_m) / self.threshold
        return Detection(score, without_fixes_between(track.xyz, score > 1))

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        return (
            f"{say_distance(distance_m(track.xyz, fix - self.k, fix))} out and "
            f"{say_distance(distance_m(track.xyz, fix, fix + self.k))} back, "
            f"{detection.score[fix] * self.threshold:,.0f} times the direct way"
        )


@kernel
def _ratios(xyz: Floats, steps_m: Floats, k: int, shortest_m: float) -> Floats:
    ratios = np.full(len(xyz), np.nan)
    for i in range(k, len(xyz) - k):
        # The calmer side sets the scale, since the other may hold the next error.
        before_m = steps_m[i - k - 1] if i - k > 0 else np.inf
        after_m = steps_m[i + k] if i + k < len(steps_m) else np.inf
        nearby_m = 2 * k * min(before_m, after_m) if len(xyz) > 2 * k + 1 else 0.0
        direct_m = max(distance_m(xyz, i - k, i + k), nearby_m, shortest_m)
        ratios[i] = (distance_m(xyz, i - k, i) + distance_m(xyz, i, i + k)) / direct_m
    return ratios
