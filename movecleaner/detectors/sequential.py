"""Fixes that cannot follow from the last good one."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_choice, check_count, check_number, check_within
from movecleaner.detectors.base import Detection, Detector
from movecleaner.detectors.scan import median_scans, scan
from movecleaner.detectors.surfaces import fit_surfaces, fix_surprises, speed_surprises
from movecleaner.errors import TrackWarning
from movecleaner.tracks.track import Track
from movecleaner.weighing.screen import gross_errors, without_gross_errors

SCANS = ("forward-backward", "greedy", "random")
RARE_SHARE = 0.005  # Of the reference's steps; it sets both thresholds.
SCORE_NATS = 5.0  # A fix this much less surprising than the limit scores 1/e.


class Sequential(Detector):
    """Flag the fixes that are improbable as the next step from the last accepted fix.

    A scan walks from a good anchor, and scores each candidate step on the densities of
    `JointProbability`. A rejected fix does not become the anchor, so the inside of a displaced
    block is judged from outside it. The first step from an anchor has no changes to score, so it
    has a threshold of its own. Each threshold is the 0.5th percentile of its reference
    distribution: that of the reference tracks, or else of the track less its gross errors.

    Parameters
    ----------
    scan : {"forward-backward", "greedy", "random"}
        Scan from both ends, and count the higher probability; outward from the most probable fix;
        or from random anchors, and count the median.
    n_random : int
        The number of random anchors.
    autodiff_alpha : float
        The weight of the changes in speed and turning, from 0 to 1.
    threshold : float, optional
        A probability density that replaces both thresholds.
    max_skip : int
        After this many rejections in a row, the scan starts afresh at the next fix.
    time_normalize : bool
        Use speeds. If false, use step lengths.
    anchor_corruption_threshold : float or None
        Warn when a larger share of a track is flagged. None turns the warning off.
    random_state : int
        Seeds the random anchors.

    Attributes
    ----------
    threshold_, first_step_threshold_ : float
        The least probable step that is accepted, with and without a step before it.

    Examples
    --------
    >>> lon, lat = np.random.default_rng(0).normal(0, 0.001, (2, 300)).cumsum(axis=1)
    >>> lat[100:120] += 2
    >>> track = Track.from_degrees(np.arange(300) * 600, 8 + lon, 47 + lat)
    >>> bool(Sequential().fit([track]).detect(track).flag[100:120].all())
    True
    """

    kind = "kinematic"
    is_costly, signs_name = True, "sequential"

    def __init__(
        self,
        scan: Literal["forward-backward", "greedy", "random"] = "forward-backward",
        n_random: int = 10,
        autodiff_alpha: float = 0.5,
        threshold: float | None = None,
        max_skip: int = 100,
        time_normalize: bool = True,
        anchor_corruption_threshold: float | None = 0.3,
        random_state: int = 0,
    ) -> None:
        self.scan = scan
        self.n_random = n_random
        self.autodiff_alpha = autodiff_alpha
        self.threshold = threshold
        self.max_skip = max_skip
        self.time_normalize = time_normalize
        self.anchor_corruption_threshold = anchor_corruption_threshold
        self.random_state = random_state

    def check_parameters(self) -> None:
        check_choice("scan", self.scan, SCANS)
        check_count("n_random", self.n_random)
        check_count("max_skip", self.max_skip)
        check_count("random_state", self.random_state, least=0)
        check_within("autodiff_alpha", self.autodiff_alpha, 0, 1)
        if self.anchor_corruption_threshold is not None:
            check_within("anchor_corruption_threshold", self.anchor_corruption_threshold, 0, 1)
        if self.threshold is not None:
            check_number("threshold", self.threshold)

    def fit(self, tracks: Sequence[Track]) -> Self:
        tracks = [without_gross_errors(track) for track in tracks]
        self.surfaces_ = fit_surfaces(tracks, self.autodiff_alpha, self.time_normalize)
        if self.threshold is not None:
            self.threshold_ = self.first_step_threshold_ = float(self.threshold)
            return self
        # A scan without limits accepts every step, and so gives the reference distribution.
        steps = [scan(self.surfaces_, t.xyz, t.time_s, 0, np.inf, np.inf, 0)[0][2:] for t in tracks]
        self.threshold_ = _rare_density(steps)
        self.first_step_threshold_ = _rare_density(
            [speed_surprises(self.surfaces_, track.steps_m, track.lags_s) for track in tracks]
        )
        return self

    def detect(self, track: Track) -> Detection:
        limits = -math.log(self.first_step_threshold_), -math.log(self.threshold_)
        anchors, max_skip = self._anchors(track).tolist(), int(self.max_skip)
        surprises, excesses = np.empty((2, len(anchors), len(track)))
        for row, start in enumerate(anchors):
            scanned = scan(self.surfaces_, track.xyz, track.time_s, start, *limits, max_skip)
            surprises[row], excesses[row] = scanned
        counted = median_scans(excesses), np.arange(len(track))
        surprise, excess = surprises[counted], excesses[counted]
        flag = excess > 0
        most = self.anchor_corruption_threshold
        if most is not None and flag.mean() > most:
            warnings.warn(
                f"Track {track.id!r}: the {self.scan} scan flagged {flag.mean():.0%} of the fixes, "
                "so it may have taken a bad fix for its anchor. Try another scan, a smaller "
                "max_skip or a lower threshold, or give clean tracks as the reference.",
                TrackWarning,
                stacklevel=2,
            )
        score = np.where(flag, 1 + excess / SCORE_NATS, np.exp(np.minimum(excess, 0) / SCORE_NATS))
        signs = np.arcsinh(np.column_stack([excess, excesses[0], excesses[-1]]) / SCORE_NATS)
        columns = {"seq_joint_prob": np.exp(-surprise)}
        return Detection(score, flag, columns, {"signs": np.nan_to_num(signs)})

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        decades = (detection.score[fixes.start] - 1) * SCORE_NATS / math.log(10)
        rarer = f"{10**decades:.1f}" if decades < 2 else f"10^{decades:.0f}"
        return f"the step from the last accepted fix is {rarer} times rarer than the limit"

    def learned(self, track: Track) -> dict[str, Any]:
        return {"threshold": self.threshold_, "first_step_threshold": self.first_step_threshold_}

    def _anchors(self, track: Track) -> Ints:
        """Return the fixes to scan from. None is a gross error, first or last as it may be."""
        is_gross = gross_errors(track)
        good = np.flatnonzero(~is_gross | is_gross.all())
        if self.scan == "forward-backward":
            return good[[0, -1]]
        if self.scan == "random":
            return np.random.default_rng(self.random_state).choice(good, self.n_random)
        surprises = fix_surprises(self.surfaces_, track.xyz, track.time_s, track.turns_rad)
        return good[[np.argmin(surprises[good])]]


def _rare_density(surprises: Sequence[Floats]) -> float:
    pooled = np.concatenate(surprises)
    if not len(pooled):
        return np.finfo(float).tiny
    return math.exp(-np.quantile(pooled, 1 - RARE_SHARE, method="higher"))
