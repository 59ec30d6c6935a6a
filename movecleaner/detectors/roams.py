"""Fixes that a robustly fitted movement model expects neither from before nor from after."""

import math
from collections.abc import Sequence
from datetime import timedelta
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from movecleaner.arrays import Floats, Mask
from movecleaner.checks import check_number, step_microseconds
from movecleaner.detectors.base import Detection, Detector
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.track import Track
from movecleaner.weighing.screen import MIN_JUDGED_FIXES
from movecleaner.wording import say_distance

INFLATION = 4.0  # Each flag doubles the tolerance, so the filter soon follows a real departure.
# A suspect is this many times farther from two fixes, at most so many away, than they are apart.
EXCURSION_RATIO, EXCURSION_FIXES = 3.0, 3
SUSPECT_SCORE = 0.5  # Above this a suspect stays out of the fit, or near misses would add up.
MAX_PASSES = 6  # The flags have settled by then, or they cycle.
# Phi, and the error's variance as a multiple of the movement's. The first is the starting point.
# A few will do: the flags depend on the scale, and little on the shape.
SHAPES = tuple(product((0.5, 0.1, 0.8, 0.95), (0.3, 0.01, 3.0)))
PIECE_FIXES, MAX_PIECES = 250, 4  # Enough to show the shape. The scale uses every fix.
SMALLEST_VARIANCE_M2 = 0.25  # Less is the rounding of the coordinates.


class Walk(NamedTuple):
    """A DCRW that is alike in all directions, on a grid of `step_s` seconds."""

    step_s: float
    phi: float
    error_ratio: float
    variance_m2: float = 1.0


class Roams(Detector):
    """Flag the fixes that a correlated random walk, fitted without them, cannot explain.

    As in ROAMS, the detector fits a DCRW without the flagged fixes, flags those that are far from
    its predictions, and repeats. Unlike `fit_roams`, it measures "far" in the model's own standard
    deviations, so the animal's size and the map's unit do not matter. And a fix must be far from
    the predictions of both the fixes before it and the fixes after it, so a take-off or a
    relocation is not flagged, and the first fix is not trusted.

    Each time lag is rounded to whole steps. A fix that would share a slot with the one before it
    gets the next slot, so it is judged like any other, as if a full step had passed.

    Parameters
    ----------
    penalty : float
        How many standard deviations a fix may lie from its prediction. Real steps have far longer
        tails than the model's, hence the high default.
    step : str or timedelta, optional
        The grid's step, such as ``"1h"``. By default, the median time lag.

    Attributes
    ----------
    walk_ : Walk or None
        The step in seconds, phi, the ratio r / q, and q. None if there was too little to fit.

    Examples
    --------
    >>> lat = np.where(np.arange(20) == 9, 47.1, 47.0)
    >>> track = Track.from_degrees(np.arange(20) * 600, 8 + np.arange(20) / 100, lat)
    >>> np.flatnonzero(Roams().fit([track]).detect(track).flag)
    array([9])
    """

    kind = "kinematic"
    is_costly, signs_name = True, "roams"

    def __init__(self, penalty: float = 8.0, step: str | timedelta | None = None) -> None:
        self.penalty = penalty
        self.step = step

    def check_parameters(self) -> None:
        check_number("penalty", self.penalty, above=2, unit="standard deviations")
        if self.step is not None:
            step_microseconds(self.step)

    def fit(self, tracks: Sequence[Track]) -> Self:
        self.walk_: Walk | None = None
        if not (tracks := _long_enough(tracks)):
            return self
        if self.step is None:
            step_s = float(np.median(np.concatenate([track.lags_s for track in tracks])))
        else:
            step_s = step_microseconds(self.step) / 1e6
        # Large errors hide one another in a plain fit, so the first leaves out every suspect.
        # The shape is fitted in the second, when those that prove ordinary have come back.
        left_out = [_suspects(track.xyz) for track in tracks]
        limits = [np.where(suspects, SUSPECT_SCORE, 1.0) for suspects in left_out]
        walk = Walk(step_s, *SHAPES[0])
        for passes in range(MAX_PASSES):
            kept = _long_enough([t.take(~out) for t, out in zip(tracks, left_out, strict=True)])
            if passes == 1:
                walk = _fit_shape(kept or tracks, step_s)
            self.walk_ = walk._replace(variance_m2=_profile(kept or tracks, walk)[0])
            earlier = left_out
            left_out = [
                np.fmin(*self._scores(t)) > top for t, top in zip(tracks, limits, strict=True)
            ]
            if passes > 0 and all(map(np.array_equal, left_out, earlier)):
                break
        return self

    def detect(self, track: Track) -> Detection:
        if self.walk_ is None or len(track) < MIN_JUDGED_FIXES:
            return Detection(np.full(len(track), np.nan), np.zeros(len(track), dtype=bool))
        forward, backward = self._scores(track)
        score = np.fmin(forward, backward)
        signs = np.log(0.1 + np.column_stack([score, forward, backward]))
        return Detection(score, score > 1, details={"signs": signs})

    def _scores(self, track: Track) -> tuple[Floats, Floats]:
        """Return each fix's miss over the penalty, as seen from before and from after."""
        assert self.walk_ is not None
        rule = *self.walk_, float(self.penalty)
        forward = _follow(track.xyz, track.time_s, 1, *rule)[0] / self.penalty
        backward = _follow(track.xyz, track.time_s, -1, *rule)[0] / self.penalty
        # An end is predicted from one side only, so it must also disagree with its neighbour.
        forward[0], backward[-1] = forward[1], backward[-2]
        return forward, backward

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        return (
            f"{say_distance(track.steps_m[max(fix - 1, 0) : fix + 1].max())} in one step, "
            f"{detection.score[fix] * self.penalty:,.0f} standard deviations from the movement "
            f"model's prediction; the limit is {self.penalty:g}"
        )

    def learned(self, track: Track) -> dict[str, Any]:
        values = {} if self.walk_ is None else self.walk_._asdict()
        return {name: float(f"{value:.4g}") for name, value in values.items()}


def _long_enough(tracks: Sequence[Track]) -> list[Track]:
    return [track for track in tracks if len(track) >= MIN_JUDGED_FIXES]


@kernel
def _suspects(xyz: Floats) -> Mask:
    """Return the two ends, and the fixes of every brief out-and-back, large or small."""
    n = len(xyz)
    suspects = np.ones(n, np.bool_)
    for i in range(1, n - 1):
        suspects[i] = False
        for before in range(max(i - EXCURSION_FIXES, 0), i):
            for after in range(i + 1, min(i + EXCURSION_FIXES + 1, n)):
                away_m = min(distance_m(xyz, before, i), distance_m(xyz, i, after))
                suspects[i] |= away_m > EXCURSION_RATIO * distance_m(xyz, before, after)
    return suspects


@kernel
def _follow(
    xyz: Floats,
    time_s: Floats,
    direction: int,
    step_s: float,
    phi: float,
    error_ratio: float,
    variance_m2: float,
    penalty: float,
) -> tuple[Floats, float]:
    """Return each fix's miss in standard deviations, and the summed log variances of the misses.

    This is a Kalman filter on earth-centred axes, which need no map projection. They all share one
    covariance of position x and velocity v, and that of a gap has a closed form.
    """
    first, misses, log_variances = 0 if direction > 0 else len(xyz) - 1, np.zeros(len(xyz)), 0.0
    position, velocity = xyz[first].copy(), np.zeros(3)
    # The walk starts on the first fix, give or take its error, at any of its usual velocities.
    xx, xv, vv = error_ratio, 0.0, 1 / (1 - phi**2)
    for fix in range(first + direction, len(xyz) if direction > 0 else -1, direction):
        steps = max(round(abs(time_s[fix] - time_s[fix - direction]) / step_s), 1)
        left = phi if steps == 1 else phi ** float(steps)
        once, twice = (1 - left) / (1 - phi), (1 - left**2) / (1 - phi**2)
        carry = phi * once
        xx += 2 * carry * xv + carry**2 * vv + (steps - 2 * carry + phi**2 * twice) / (1 - phi) ** 2
        xv = left * (xv + carry * vv) + (once - phi * twice) / (1 - phi)
        vv, squared = left**2 * vv + twice, 0.0
        for axis in range(3):
            position[axis] += carry * velocity[axis]
            velocity[axis] *= left
            squared += (xyz[fix, axis] - position[axis]) ** 2
        spread = xx + error_ratio
        misses[fix] = math.sqrt(squared / (spread * variance_m2))
        log_variances += math.log(spread) if penalty == np.inf else 0.0
        if misses[fix] > penalty:
            xx, xv, vv = INFLATION * xx, INFLATION * xv, INFLATION * vv
            continue
        for axis in range(3):
            miss_m = xyz[fix, axis] - position[axis]
            position[axis] += xx / spread * miss_m
            velocity[axis] += xv / spread * miss_m
        xx, xv, vv = xx * error_ratio / spread, xv * error_ratio / spread, vv - xv**2 / spread
    return misses, log_variances


def _profile(tracks: Sequence[Track], walk: Walk) -> tuple[float, float]:
    """Return the most likely variance at the walk's shape, and the loss at that variance."""
    followed = [_follow(track.xyz, track.time_s, 1, *walk[:3], 1.0, np.inf) for track in tracks]
    count = sum(len(track) - 1 for track in tracks)
    squares = sum(float(np.square(misses).sum()) for misses, _ in followed)
    # There are three axes, but the animal moves in two.
    variance_m2 = max(squares / count / 2, SMALLEST_VARIANCE_M2)
    return variance_m2, math.log(variance_m2) + sum(logs for _, logs in followed) / count


def _fit_shape(tracks: Sequence[Track], step_s: float) -> Walk:
    """Return the walk with the likeliest of the `SHAPES`."""
    starts = [(track, i) for track in tracks for i in range(0, len(track) - 1, PIECE_FIXES)]
    pieces = [
        track.take(np.arange(start, min(start + PIECE_FIXES, len(track))))
        for track, start in starts[:: -(-len(starts) // MAX_PIECES)]
    ]
    return min((Walk(step_s, *shape) for shape in SHAPES), key=lambda w: _profile(pieces, w)[1])
