"""Fixes that a robustly fitted movement model expects neither from before nor from after."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import optimize

from movecleaner.detectors.base import Detection, Detector
from movecleaner.statespace.kalman import PLAIN, Filtered, Robustness, run_filter
from movecleaner.statespace.models import dcrw_system
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.checks import check_number, step_microseconds
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance

INFLATION = 4.0  # Each flag doubles the tolerance, so the filter soon follows a real departure.
# A suspect is this many times farther from two fixes, at most so many away, than they are apart.
EXCURSION_RATIO, EXCURSION_FIXES = 3.0, 3
SUSPECT_SCORE = 0.5  # Above this a suspect stays out of the fit, or near misses would add up.
MAX_PASSES = 6  # The flags have settled by then, or they cycle.
FIRST_SHAPE = (0.5, 0.3)  # Phi, and the error's variance as a multiple of the movement's.
SHAPE_BOUNDS = ((0.0, 0.99), (0.0, 10.0))
SHAPE_TOLERANCE = 0.05  # The flags depend on the scale, and little on the shape.
PIECE_FIXES, MAX_PIECES = 500, 10  # Enough to show the shape. The scale uses every fix.
SMALLEST_VARIANCE_M2 = 0.25  # Less is the rounding of the coordinates.
MAX_GAP_STEPS = 2**24  # Longer gaps would cost the filter its precision.
MIN_FILTERED_FIXES = 3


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
        walk = Walk(step_s, *FIRST_SHAPE)
        for passes in range(MAX_PASSES):
            kept = _long_enough([t.take(~out) for t, out in zip(tracks, left_out, strict=True)])
            if passes == 1:
                walk = _fit_shape(kept or tracks, step_s)
            self.walk_ = walk._replace(variance_m2=_profile(kept or tracks, walk)[0])
            earlier = left_out
            left_out = [self.detect(t).score > top for t, top in zip(tracks, limits, strict=True)]
            if passes > 0 and all(map(np.array_equal, left_out, earlier)):
                break
        return self

    def detect(self, track: Track) -> Detection:
        if self.walk_ is None or len(track) < MIN_FILTERED_FIXES:
            return Detection(np.full(len(track), np.nan), np.zeros(len(track), dtype=bool))
        walk, robustness = self.walk_, Robustness(self.penalty, INFLATION)
        forward = _follow(track.xyz, track.lags_s, walk, robustness).distances
        backward = _follow(track.xyz[::-1], track.lags_s[::-1], walk, robustness).distances[::-1]
        # An end is predicted from one side only, so it must also disagree with its neighbour.
        distances = np.fmin(np.append(forward[0], forward), np.append(backward, backward[-1]))
        return Detection(distances / self.penalty, distances > self.penalty)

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
    return [track for track in tracks if len(track) >= MIN_FILTERED_FIXES]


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


def _follow(xyz: Floats, lags_s: Floats, walk: Walk, robustness: Robustness = PLAIN) -> Filtered:
    """Predict every fix but the first. Earth-centred axes need no map projection."""
    q, r = np.full(3, walk.variance_m2), np.full(3, walk.variance_m2 * walk.error_ratio)
    # The walk starts on the first fix, give or take its error, at any of its usual velocities.
    system = dcrw_system(walk.phi, q, r, xyz[0], xyz[0])
    system.initial_covariance[:] = np.tile(np.diag(r), (2, 2))
    system.initial_covariance[3:, 3:] += np.diag(q / (1 - walk.phi**2))
    skip = np.zeros(len(lags_s), dtype=bool)
    steps = np.rint(lags_s / walk.step_s).clip(1, MAX_GAP_STEPS).astype(np.int64)
    return run_filter(np.ascontiguousarray(xyz[1:]), system, skip, robustness, steps)


def _profile(tracks: Sequence[Track], walk: Walk) -> tuple[float, float]:
    """Return the most likely variance at the walk's shape, and the loss at that variance."""
    unit = walk._replace(variance_m2=1.0)
    followed = [_follow(track.xyz, track.lags_s, unit) for track in tracks]
    squares = np.concatenate([filtered.distances for filtered in followed]) ** 2
    spreads = np.concatenate([filtered.log_determinants for filtered in followed])
    # There are three axes, but the animal moves in two.
    variance_m2 = max(float(squares.mean()) / 2, SMALLEST_VARIANCE_M2)
    return variance_m2, float(np.log(variance_m2) + spreads.mean() / 3)


def _fit_shape(tracks: Sequence[Track], step_s: float) -> Walk:
    """Return the walk with its most likely phi and error ratio."""
    starts = [(track, i) for track in tracks for i in range(0, len(track) - 1, PIECE_FIXES)]
    pieces = [
        track.take(np.arange(start, min(start + PIECE_FIXES, len(track))))
        for track, start in starts[:: -(-len(starts) // MAX_PIECES)]
    ]
    found = optimize.minimize(
        lambda shape: _profile(pieces, Walk(step_s, *shape))[1],
        FIRST_SHAPE,
        method="Nelder-Mead",
        bounds=SHAPE_BOUNDS,
        options={"xatol": SHAPE_TOLERANCE, "fatol": SHAPE_TOLERANCE**2},
    )
    return Walk(step_s, *found.x.tolist())
