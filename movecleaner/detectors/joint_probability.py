"""Fixes at which the movement is unlike anything else in the track."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from movecleaner.arrays import Floats, widened
from movecleaner.checks import check_choice, check_number
from movecleaner.detectors import thresholds
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.detectors.neighbours import without_fixes_between
from movecleaner.detectors.surfaces import fit_surfaces, fix_surprises, speed_surprises
from movecleaner.errors import InputError
from movecleaner.tracks.track import Track
from movecleaner.weighing.screen import without_gross_errors
from movecleaner.wording import say_distance, say_duration

RULES: dict[str, Callable[..., float]] = {
    "gap": thresholds.gap_limit,
    "valley": thresholds.valley_limit,
    "significance": thresholds.significance_limit,
    "percentile": thresholds.percentile_limit,
}
ECHO_ROUNDS = 3  # What still stands out after these is part of a burst.
ECHO_FIXES = 8  # Wide enough to hold the neighbours that a fix is scored by.


class JointProbability(Detector):
    """Flag the fixes whose speed, turn and changes in both are improbable for this animal.

    The probability of a fix is ``step_turn * (delta_step * delta_turn) ** alpha``: the kernel
    densities of speed and turning together, of the change in speed, and of the change in turning.
    Changes are scaled by what is typical for their time gap. A fix is judged by its slower step
    and its gentler changes, so the neighbours of a spike stay probable. The densities are learned
    from the track less its gross errors.

    Parameters
    ----------
    alpha : float, optional
        The weight of the changes, from 0 to 1. By default, the geometric mean of the lag-one
        autocorrelations of speed and of turning.
    time_normalize : bool
        Use speeds. If false, use step lengths, which suits regular tracks only.
    threshold : {"gap", "valley", "significance", "percentile"}
        Cut at a wide gap in the log probabilities; at a deep valley in their density; where an
        exponential tail would seldom reach; or at a fixed share of the fixes.
    level : float, optional
        The chance of a false cut in a track (gap, 0.01; significance, 0.05), or the share of fixes
        to flag (percentile, 0.001).
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Attributes
    ----------
    alpha_ : float
        The weight in use.
    surfaces_ : Surfaces
        The three densities.
    limits_ : Limits
        The limit on minus the log probability.

    Examples
    --------
    >>> lon, lat = np.random.default_rng(0).normal(0, 0.001, (2, 300)).cumsum(axis=1)
    >>> lat[150] += 0.5
    >>> track = Track.from_degrees(np.arange(300) * 600, 8 + lon, 47 + lat)
    >>> np.flatnonzero(JointProbability().fit([track]).detect(track).flag)
    array([150])
    """

    kind = "kinematic"
    is_costly, signs_name = True, "joint_probability"

    def __init__(
        self,
        alpha: float | None = None,
        time_normalize: bool = True,
        threshold: Literal["gap", "valley", "significance", "percentile"] = "gap",
        level: float | None = None,
        sensor: Sensor = None,
    ) -> None:
        self.alpha = alpha
        self.time_normalize = time_normalize
        self.threshold = threshold
        self.level = level
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_choice("threshold", self.threshold, list(RULES))
        if self.alpha not in (None, 0, 1):
            check_number("alpha", self.alpha, below=1)
        if self.level is not None:
            check_number("level", self.level, below=1)
            if self.threshold == "valley":
                raise InputError("The valley rule has no level. Leave level out.")

    def fit(self, tracks: Sequence[Track]) -> Self:
        trimmed = [without_gross_errors(track) for track in tracks]
        self.surfaces_ = fit_surfaces(trimmed, self.alpha, self.time_normalize)
        self.alpha_ = self.surfaces_.alpha
        # A valley has two sides, and a share is of all fixes; the other rules describe good ones.
        sample = tracks if self.threshold in ("valley", "percentile") else trimmed
        surprises = [self.surprise(track) for track in sample]
        rule = RULES[self.threshold]
        rule = rule if self.level is None else partial(rule, level=self.level)
        self.limits_ = thresholds.Limits.learn(rule, sample, surprises)
        self.least_surprise_ = min(np.fmin.reduce(s, initial=np.inf) for s in surprises)
        return self

    def surprise(self, track: Track) -> Floats:
        """Return minus the log probability of each fix."""
        return fix_surprises(self.surfaces_, track.xyz, track.time_s, track.turns_rad)

    def detect(self, track: Track) -> Detection:
        limits = self.limits_.of(track)
        surprise = self._without_echoes(track, self.surprise(track), limits)
        with np.errstate(invalid="ignore"):  # Nothing was learned from a track of two fixes.
            span = np.maximum(limits - self.least_surprise_, 1.0)
            score = np.maximum(1 + (surprise - limits) / span, 0.0)
        steps = speed_surprises(self.surfaces_, track.steps_m, track.lags_s)
        steps = np.concatenate([[0.0], np.arcsinh(steps), [0.0]])
        signs = np.column_stack([np.log(0.1 + score), steps[:-1], steps[1:]])
        return Detection(score, surprise > limits, details={"signs": np.nan_to_num(signs)})

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        step, turn = max(fixes.start - 1, 0), abs(math.degrees(track.turns_rad[fixes.start]))
        return (
            f"{say_distance(track.steps_m[step])} in {say_duration(track.lags_s[step])}"
            f"{'' if math.isnan(turn) else f' and a turn of {turn:.0f} degrees'}, "
            "unlike the rest of the track"
        )

    def learned(self, track: Track) -> dict[str, Any]:
        return {"alpha": round(self.alpha_, 3), "log_p_limit": round(-self.limits_.overall, 2)}

    def _without_echoes(self, track: Track, surprise: Floats, limits: Floats) -> Floats:
        """Score again the fixes that are flagged beside a worse one, with that one left out."""
        left_out = np.zeros(len(track), dtype=bool)
        for _ in range(ECHO_ROUNDS):
            flag = surprise > limits
            worst = np.where(without_fixes_between(track.xyz, flag) & ~left_out, surprise, -np.inf)
            beside = np.pad(worst, 1, mode="edge")
            left_out |= np.isfinite(worst) & (worst >= np.maximum(beside[:-2], beside[2:]))
            if not (echoes := flag & ~left_out).any():
                break
            near = np.flatnonzero(widened(echoes, ECHO_FIXES) & ~left_out)
            again = self.surprise(track.take(near))[echoes[near]]
            surprise[echoes] = np.fmin(surprise[echoes], again)
        return surprise
