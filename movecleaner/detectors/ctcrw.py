"""Fixes that lie far from the path that the other fixes trace."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from movecleaner.detectors.base import Detection, Detector, check_number
from movecleaner.smoothing.model import FIT_FAILURES, fit_track
from movecleaner.smoothing.stated import is_argos
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance

# No fix is wrong for an error that its kind of tag is sold with: Argos's class 1, or GPS in cover.
ARGOS_TOLERANCE_M = 1500.0
GPS_TOLERANCE_M = 100.0


class _Residuals(NamedTuple):
    """For each fix, what the fitted model makes of it."""

    left_out_m: Floats  # From where the other fixes put the animal, (n, 2).
    left_out_covariance: Floats  # Of that place, (n, 2, 2).
    off_path_m: Floats  # From the most likely path.
    median_error_m: Floats  # Of fixes of its quality.


# `fit`, `detect` and `explain` each ask the same of the same track.
_RESIDUALS: WeakKeyDictionary[Track, _Residuals | None] = WeakKeyDictionary()


class Ctcrw(Detector):
    """Flag the fixes that are much further from the animal than the track's typical fix.

    A continuous-time correlated random walk with Student-t errors (Albertsen et al. 2015) is
    fitted to the track, and each fix is compared with where the other fixes put the animal. A fix
    is flagged if the uncertainty of that place and a typical error cannot explain the difference,
    and the most likely path, which knows the fix's class or ellipse, does not go there either.
    So a class B fix 20 km out is flagged, though that is no surprise for class B.

    Parameters
    ----------
    level : float
        The limit is the distance that this share of typical fixes would keep within, were their
        errors Gaussian. It is at least 1.5 km for an Argos fix, and 100 m for any other.

    Attributes
    ----------
    typical_error_m_ : float
        The median error that the model gives the fixes: the Argos ones, if there are any.

    Examples
    --------
    >>> lat = np.where(np.arange(30) == 9, 55.2, 55.0)
    >>> quality = {"argos_class": np.array(["1", "A", "B"] * 10)}
    >>> track = Track.from_degrees(np.arange(30) * 3600, np.arange(30) / 50, lat, quality=quality)
    >>> np.flatnonzero(Ctcrw().fit([track]).detect(track).flag)
    array([9])
    """

    kind = "kinematic"

    def __init__(self, level: float = 0.95) -> None:
        self.level = level

    def check_parameters(self) -> None:
        check_number("level", self.level, below=1.0)

    def fit(self, tracks: Sequence[Track]) -> Self:
        has_argos = any(is_argos(track).any() for track in tracks)
        errors_m = [
            residuals.median_error_m[is_argos(track) == has_argos]
            for track in tracks
            if (residuals := _residuals(track))
        ]
        self.typical_error_m_ = float(np.median(np.concatenate(errors_m or [[np.nan]])))
        return self

    def detect(self, track: Track) -> Detection:
        score = np.full(len(track), np.nan)
        if residuals := _residuals(track):
            miss_m, covariance, off_path_m, _ = residuals
            # Each fix's limit, as an ellipse, widened by the uncertainty of the animal's place.
            limit_m = self._limits_m(track)
            allowed = limit_m[:, None, None] ** 2 * np.eye(2) + self._radius() ** 2 * covariance
            scaled = np.linalg.solve(allowed, miss_m[..., None])[..., 0]
            score = np.minimum(np.sqrt((miss_m * scaled).sum(axis=1)), off_path_m / limit_m)
        return Detection(score, score > 1)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        residuals = _residuals(track)
        off_path_m = residuals.off_path_m[fixes.start] if residuals else np.nan
        return (
            f"{say_distance(off_path_m)} from the most likely path; "
            f"this track's typical error is {say_distance(self.typical_error_m_)}"
        )

    def learned(self, track: Track) -> dict[str, Any]:
        return {
            "typical_error_m": np.round(self.typical_error_m_),
            "limit_m": np.round(self._limits_m(track).max()),
        }

    def remarks(self, track: Track) -> list[str]:
        if np.isnan(self.typical_error_m_):
            return ["The movement model could not be fitted, so it judged no fix."]
        return []

    def _radius(self) -> float:
        """Return the limit in standard deviations of a round Gaussian error."""
        return _rayleigh_quantile(self.level)

    def _limits_m(self, track: Track) -> Floats:
        limit_m = self.typical_error_m_ * self._radius() / _rayleigh_quantile(0.5)
        return np.fmax(limit_m, np.where(is_argos(track), ARGOS_TOLERANCE_M, GPS_TOLERANCE_M))


def _rayleigh_quantile(share: float) -> float:
    return float(np.sqrt(-2 * np.log1p(-share)))


def _residuals(track: Track) -> _Residuals | None:
    """Return the residuals, or None if the model cannot be fitted."""
    if track not in _RESIDUALS:
        try:
            _RESIDUALS[track] = _fit_residuals(track)
        except FIT_FAILURES:
            _RESIDUALS[track] = None
    return _RESIDUALS[track]


def _fit_residuals(track: Track) -> _Residuals:
    plane, fit = fit_track(track)
    points = plane.project(track.lon, track.lat)
    stretch = np.linalg.norm(plane.frames(fit.positions)[:, 0], axis=1)  # Of the map, at each fix.
    expected, covariance = fit.leave_one_out()
    return _Residuals(
        left_out_m=(points - expected) / stretch[:, None],
        left_out_covariance=covariance / stretch[:, None, None] ** 2,
        off_path_m=np.linalg.norm(points - fit.positions, axis=1) / stretch,
        median_error_m=fit.median_errors() / stretch,
    )
