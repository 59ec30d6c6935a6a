"""Fixes that lie far from the line between their neighbours."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_choice, check_number
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.detectors.neighbours import without_fixes_between
from movecleaner.detectors.thresholds import Limits, ratio_limit
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import arc_m, distance_m
from movecleaner.tracks.sensors import NOISE_M
from movecleaner.tracks.track import Track
from movecleaner.weighing.screen import without_gross_errors
from movecleaner.wording import say_distance

COMPONENTS = {"isotropic": (0,), "directional": (1,), "combined": (0, 1)}
ERROR_SIGMAS = 3.0  # A residual within this many stated errors is no surprise.
# A short track may have missed the animal's faster gait. Speeds up to this, divided by the number
# of fixes, pass unseen: 6 km/h for 40 fixes, and 160 m/h for 1,500.
UNSEEN_M_S = 67.0
PASSING_STEPS = 2  # On either side of a fix, beyond its own two.
PASSING_STRAIGHTNESS = 0.7  # Net displacement over path length, with the fix left out.


class Bridge(Detector):
    """Flag the fixes that lie far from where their neighbours place them.

    With lags *a* before and *b* after a fix, its residual is its distance from the point that
    divides its neighbours' chord as *a* to *b*. The residual is held to two limits. Divided by
    the width of a Brownian bridge, ``sqrt(ab / (a + b))``, it must not stand apart from the
    track's other residuals. And during one-way travel, where an out-and-back cannot be a real
    trip, it must not be far larger than the steps around it. The stated errors of the fix and its
    neighbours, where the tag gives them, widen both limits.

    Parameters
    ----------
    method : {"combined", "isotropic", "directional"}
        Use the whole residual, only its part across the chord, or each against its own limit.
    local_ratio : float
        How many times the longest nearby step a residual may be, during travel.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Attributes
    ----------
    limits_ : list of Limits
        For each part of the residual, the log of its limit in metres per root second.

    Examples
    --------
    >>> lat = np.where(np.arange(20) == 9, 47.1, 47.0)
    >>> track = Track.from_degrees(np.arange(20) * 600, 8 + np.arange(20) / 100, lat)
    >>> np.flatnonzero(Bridge().fit([track]).detect(track).flag)
    array([9])
    """

    kind = "geometric"

    def __init__(
        self,
        method: Literal["combined", "isotropic", "directional"] = "combined",
        local_ratio: float = 4.0,
        sensor: Sensor = None,
    ) -> None:
        self.method = method
        self.local_ratio = local_ratio
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_choice("method", self.method, list(COMPONENTS))
        check_number("local_ratio", self.local_ratio)

    def fit(self, tracks: Sequence[Track]) -> Self:
        tracks = [without_gross_errors(track) for track in tracks]
        self.unseen_m_s_ = UNSEEN_M_S / max(sum(map(len, tracks)), 1)
        bridges = [_bridges(track) for track in tracks]
        self.limits_ = [
            Limits.learn(
                ratio_limit,
                tracks,
                [np.log(residuals[part].clip(NOISE_M) / width) for residuals, width, _ in bridges],
            )
            for part in COMPONENTS[self.method]
        ]
        return self

    def detect(self, track: Track) -> Detection:
        residuals_m, width, noise_m = _bridges(track)
        local_m = np.full(len(track), np.inf)
        fixes = np.flatnonzero(residuals_m[0] > NOISE_M)
        local_m[fixes] = self.local_ratio * _passing_step_m(
            track.xyz, track.steps_m, track.lags_s, fixes
        )
        unseen_m = self.unseen_m_s_ * 2 * width**2
        score = np.zeros(len(track))
        for part, limits in zip(COMPONENTS[self.method], self.limits_, strict=True):
            limit_m = np.minimum(np.maximum(np.exp(limits.of(track)) * width, unseen_m), local_m)
            score = np.maximum(score, residuals_m[part] / np.maximum(limit_m, noise_m))
        return Detection(score, without_fixes_between(track.xyz, score > 1))

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        residual_m = arc_m(
            _residual(track.xyz, track.time_s, fix - 1, fix, fix + 1)[0] ** 0.5, 0.0, 0.0
        )
        return (
            f"{say_distance(residual_m)} from the line between its neighbours, "
            f"{detection.score[fix]:.1f} times the limit here"
        )

    def learned(self, track: Track) -> dict[str, Any]:
        return {"limit_m_per_root_s": [float(f"{math.exp(x.overall):.3g}") for x in self.limits_]}


def _bridges(track: Track) -> tuple[Floats, Floats, Floats | float]:
    """Return each fix's residuals, its bridge's width in root seconds, and its noise floor."""
    before_s, after_s = np.append(np.nan, track.lags_s), np.append(track.lags_s, np.nan)
    share = before_s / (before_s + after_s)
    noise_m: Floats | float = NOISE_M
    if (error_m := track.quality.get("error_m")) is not None:
        variance = np.nan_to_num(error_m) ** 2
        variance += (1 - share) ** 2 * np.roll(variance, 1) + share**2 * np.roll(variance, -1)
        noise_m = np.maximum(NOISE_M, ERROR_SIGMAS * np.sqrt(variance))
    return _residuals(track.xyz, track.time_s), np.sqrt(share * after_s), noise_m


@kernel
def _residual(xyz: Floats, time_s: Floats, before: int, i: int, after: int) -> tuple[float, float]:
    """Return the square of a fix's residual from one chord, and of its part across the chord."""
    share = (time_s[i] - time_s[before]) / (time_s[after] - time_s[before])
    whole = along = chord = 0.0
    for axis in range(3):
        span = xyz[after, axis] - xyz[before, axis]
        off = xyz[i, axis] - xyz[before, axis] - share * span
        whole, along, chord = whole + off * off, along + off * span, chord + span * span
    return whole, max(whole - along * along / chord, 0.0) if chord > 0 else whole / 2


@kernel
def _residuals(xyz: Floats, time_s: Floats) -> Floats:
    """Return each fix's whole residual, and the part across its neighbours' chord."""
    n = len(xyz)
    residuals_m = np.full((2, n), np.nan)
    for i in range(1, n - 1):
        whole, across = _residual(xyz, time_s, i - 1, i, i + 1)
        if whole < NOISE_M**2:
            residuals_m[0, i], residuals_m[1, i] = math.sqrt(whole), math.sqrt(across)
            continue
        # A spike's neighbour is off the line too, but not off the line that skips the spike.
        for before, after in ((max(i - 2, 0), i + 1), (i - 1, min(i + 2, n - 1))):
            other_whole, other_across = _residual(xyz, time_s, before, i, after)
            whole, across = min(whole, other_whole), min(across, other_across)
        # And the fix at the edge of a jump stays close to its other neighbour.
        nearest_m = min(distance_m(xyz, i - 1, i), distance_m(xyz, i, i + 1))
        residuals_m[0, i] = min(arc_m(math.sqrt(whole), 0.0, 0.0), nearest_m)
        residuals_m[1, i] = min(arc_m(math.sqrt(across), 0.0, 0.0), nearest_m)
    return residuals_m


@kernel
def _passing_step_m(xyz: Floats, steps_m: Floats, lags_s: Floats, fixes: Ints) -> Floats:
    """Return the longest step around each of `fixes`, or infinity unless the path runs one way."""
    longest_m = np.full(len(fixes), np.inf)
    for k, i in enumerate(fixes):
        first, last = i - PASSING_STEPS - 1, i + PASSING_STEPS + 1
        if first < 0 or last >= len(xyz):
            continue
        path_m = distance_m(xyz, i - 1, i + 1)
        longest, lag_s = path_m / 2, min(lags_s[i - 1], lags_s[i])
        for step in range(first, last):
            if step != i - 1 and step != i:
                path_m += steps_m[step]
                longest = max(longest, steps_m[step] * max(1.0, lag_s / lags_s[step]))
        if distance_m(xyz, first, last) > max(PASSING_STRAIGHTNESS * path_m, NOISE_M):
            longest_m[k] = longest
    return longest_m
