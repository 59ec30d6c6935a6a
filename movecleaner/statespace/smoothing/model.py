"""Fit the movement model to a track: on a flat map, with the errors that the tag states."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyproj import Transformer

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import MissingColumnError
from movecleaner.statespace.ctcrw.fit import CtcrwFit, fit_ctcrw
from movecleaner.statespace.ctcrw.model import running_median
from movecleaner.statespace.ctcrw.prior import CLASS_PRIORS, UNKNOWN_CLASS, ErrorPrior
from movecleaner.statespace.ctcrw.search import USUAL_TOLERANCE
from movecleaner.statespace.judged import RADIUS
from movecleaner.tracks import sensors
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.sensors import classes_of, has_ellipse, is_argos, stated
from movecleaner.tracks.track import Track

PROBE_M = 100.0  # A move north by this much shows how the map is turned and stretched.

ELLIPSE, STATED_SD, STATED_ERROR, UNSTATED = "ellipse", "sd", "error_m", ""
LEARNED_DF = 4
SCALES_PER_RADIUS = (LEARNED_DF * (0.05 ** (-2 / LEARNED_DF) - 1)) ** 0.5  # Of a bivariate t.

# Where a fix states its own error, the scales are factors on that.
PRIORS = CLASS_PRIORS | {
    ELLIPSE: ErrorPrior((1.0, 2.0), 0.5, 3, floor=0.8, ceiling=4),
    STATED_SD: ErrorPrior((0.8, 0.8), 0.2, 5),
    STATED_ERROR: ErrorPrior((1.0, 1.0), 0.7, 4, ceiling=4),
    RADIUS: ErrorPrior((1.0, 1.0), 0.2, LEARNED_DF, floor=0.8, ceiling=1.5),
}
UNSTATED_M, FINEST_GPS_M = 200.0, 4.0  # The usual and the least scale of an error of unknown kind.
# Errors alone make all but this share of the steps longer than about half their scale.
SHORT_STEP_SHARE, SCALE_PER_SHORT_STEP = 0.05, 2.2
BRIEF_LAG_SHARE, FEWEST_BRIEF_STEPS = 0.25, 10  # Steps so brief show error more than travel.
NARROWEST_M = 10.0  # A thinner stated error is rounding, and would pin the path to a line.

FIT_FAILURES = (FloatingPointError, ValueError)  # The second includes InputError and LinAlgError.


class Plane:
    """A stereographic map centred on a track: it keeps shapes, and has no seam or pole nearby."""

    def __init__(self, track: Track) -> None:
        x, y, z = np.median(track.xyz, axis=0)
        lon, lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        # A pipeline is made in a fifth of the time of a `Proj`, which first builds a CRS.
        self._map = Transformer.from_pipeline(f"+proj=stere +lon_0={lon} +lat_0={lat} +ellps=WGS84")

    def project(self, lon: Floats, lat: Floats) -> Floats:
        """Return points on the map, of shape (n, 2)."""
        return np.column_stack(self._map.transform(lon, lat))

    def degrees(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the longitudes and latitudes of points on the map."""
        return self._map.transform(points[:, 0], points[:, 1], direction="INVERSE")

    def frames(self, points: Floats) -> Floats:
        """Return the (n, 2, 2) matrices that turn metres east and north into moves on the map."""
        zeros = np.zeros(len(points))
        lon, lat, _ = WGS84.fwd(*self.degrees(points), zeros, zeros + PROBE_M)
        x, y = (self.project(lon, lat) - points).T / PROBE_M
        return np.moveaxis(np.array([[y, x], [-x, y]]), 2, 0)

    def stretch(self, points: Floats) -> Floats:
        """Return the length on the map of a metre on the ground, to a few parts in a thousand."""
        return 1 + (points**2).sum(axis=1) / (2 * WGS84.a) ** 2


class StatedErrors(NamedTuple):
    """Each fix's kind of error, its axes in metres east and north (columns), and their priors."""

    classes: NDArray[np.str_]
    axes_m: Floats
    priors: dict[str, ErrorPrior]

    @property
    def scales_m(self) -> Floats:
        """The usual size of each fix's error, along its longer axis."""
        labels, kind = np.unique(self.classes, return_inverse=True)
        scales = np.array([self.priors[label].scales for label in labels])[kind]
        return (np.linalg.norm(self.axes_m, axis=1) * scales).max(axis=1)


def learned_radii_m(track: Track) -> Floats:
    """Return the radius that a cleaning found for each fix, or NaN."""
    with suppress(MissingColumnError):
        if not _is_unlabelled_argos(track):
            return track.column(RADIUS)
    return np.full(len(track), np.nan)


def _is_unlabelled_argos(track: Track) -> bool:
    """Tell Argos fixes without classes, whose radii are wrong: they differ even minutes apart."""
    brief_m = track.steps_m[track.lags_s < BRIEF_LAG_SHARE * track.typical_lag_s]
    if track.quality or len(brief_m) < FEWEST_BRIEF_STEPS:
        return False
    short_m, usual_m = np.quantile(track.steps_m, [SHORT_STEP_SHARE, 0.5])
    is_coarse = np.median(brief_m) > max(sensors.COARSE_M, usual_m / 2)
    return bool(is_coarse and short_m > sensors.FINEST_ARGOS_STEP_M)


def stated_errors(track: Track, radii_m: Floats | None = None) -> StatedErrors:
    """Return the most exact account of each fix: the tag's, or its learned 95% radius."""
    argos, classes = is_argos(track), classes_of(track)
    classes = np.where(argos | (classes == "G"), classes, UNSTATED).astype(object)
    lengths_m, bearing = np.ones((len(track), 2)), np.full(len(track), np.pi / 2)

    def restate(name: str, fixes: Mask, first: str, second: str, factor: float = 1.0) -> Mask:
        stated_m = np.column_stack([stated(track, first), stated(track, second)]) * factor
        fixes = fixes & np.isfinite(stated_m).all(axis=1)
        classes[fixes], lengths_m[fixes] = name, stated_m[fixes].clip(min=NARROWEST_M)
        return fixes

    restate(STATED_ERROR, ~argos, "error_m", "error_m")
    if radii_m is not None:
        learned = ~argos & (radii_m > 0) & np.isfinite(radii_m)
        classes[learned], lengths_m[learned] = RADIUS, radii_m[learned, None] / SCALES_PER_RADIUS
    restate(STATED_SD, ~argos, "sd_east_m", "sd_north_m")
    # Argos's semi-axes are the square root of two standard deviations long.
    ellipses = restate(ELLIPSE, has_ellipse(track), "semi_major_m", "semi_minor_m", 0.5**0.5)
    bearing[ellipses] = np.radians(stated(track, "ellipse_deg")[ellipses])
    east, north = np.sin(bearing), np.cos(bearing)
    axes_m = np.moveaxis(np.array([[east, -north], [north, east]]), 2, 0) * lengths_m[:, None]
    priors = {name: PRIORS.get(name, UNKNOWN_CLASS) for name in set(classes)}
    if UNSTATED in priors:
        priors[UNSTATED] = _unstated_prior(track.take(classes == UNSTATED))
    return StatedErrors(classes.astype(str), axes_m, priors)


def _unstated_prior(track: Track) -> ErrorPrior:
    """Bound an unknown error by the shortest steps: at rest, those are the error alone."""
    steps_m = track.steps_m[track.steps_m > 0]
    short_m = np.quantile(steps_m, SHORT_STEP_SHARE) if len(steps_m) else np.inf
    most_m = max(SCALE_PER_SHORT_STEP * short_m, *CLASS_PRIORS["G"].scales)
    usual_m = min(UNSTATED_M, most_m)
    return ErrorPrior((usual_m, usual_m), 1.5, 3, FINEST_GPS_M / usual_m, most_m / usual_m)


def fit_track(
    track: Track,
    errors: str = "t",
    radii_m: Floats | None = None,
    tolerance: float = USUAL_TOLERANCE,
) -> tuple[Plane, CtcrwFit]:
    """Return the track's map, and the model fitted on it. See `stated_errors` for `radii_m`."""
    plane = Plane(track)
    points = plane.project(track.lon, track.lat)
    classes, axes_m, priors = stated_errors(track, radii_m)
    # North varies across the map. Take it along a rough path, as a wild fix may lie far from that.
    axes = plane.frames(running_median(points)) @ axes_m
    options: Any = {"axes": axes, "priors": priors, "robust": True, "tolerance": tolerance}
    return plane, fit_ctcrw(track.time_s, points, classes, errors, **options)
