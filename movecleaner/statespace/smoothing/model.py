"""Fit the movement model to a track, in metres and seconds."""

from movecleaner.arrays import Floats
from movecleaner.statespace.ctcrw.fit import CtcrwFit, fit_ctcrw
from movecleaner.statespace.ctcrw.parameters import running_median
from movecleaner.statespace.ctcrw.search import USUAL_TOLERANCE
from movecleaner.statespace.smoothing.plane import Plane
from movecleaner.statespace.smoothing.stated import stated_errors
from movecleaner.tracks.track import Track

FIT_FAILURES = (FloatingPointError, ValueError)  # The second includes InputError and LinAlgError.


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
    fit = fit_ctcrw(
        track.time_s,
        points,
        classes,
        errors,
        axes=axes,
        priors=priors,
        robust=True,
        tolerance=tolerance,
    )
    return plane, fit
