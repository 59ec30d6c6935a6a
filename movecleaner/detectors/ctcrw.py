"""Fixes that lie far from the path that the other fixes trace."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from movecleaner.detectors._maths.excursions import GROSS_M
from movecleaner.detectors._maths.mixed import GROSS_COARSE_M, is_confirmed, least_errors_m
from movecleaner.detectors._maths.places import weigh_visits
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.statespace.smoothing.model import FIT_FAILURES, fit_track
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.checks import check_number
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance

# What makes an error gross must not be learned from the errors, or each cleaning would lower it
# for the next. It is a fixed distance, or this many of the animal's own mean steps.
GROSS_STEPS = 2.0
LONG_STEP = 6.0  # In those fixed distances. A longer step counts as no more.
NEAR_STEPS = 15  # What would be lost in a flight is plain at a stopover.
PATH_SDS = 2.5  # An error within the path's own uncertainty is no cause to lose the fix.
MEDIANS_TO_95 = 3.3  # For Student-t errors with three degrees of freedom.


class Ctcrw(Detector):
    """Flag the fixes that are probably far from the animal.

    A continuous-time correlated random walk with Student-t errors (Albertsen et al. 2015) is
    fitted to the track. Where the other fixes put the animal, and the fix's own class or ellipse,
    then give the probability that its error is gross: over 4.5 km for Argos or 200 m for GPS, and
    over twice the animal's mean step there. So a class B fix 20 km out is flagged, though that is
    no surprise for class B. Other visits to its place lower the odds.

    Parameters
    ----------
    level : float
        A fix is flagged if that probability is higher than this. The default rule of a cascade
        goes by the higher of this and its own cut.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> lat = np.where(np.arange(30) == 9, 55.2, 55.0)
    >>> quality = {"argos_class": np.array(["1", "A", "B"] * 10)}
    >>> track = Track.from_degrees(np.arange(30) * 3600, np.arange(30) / 50, lat, quality=quality)
    >>> np.flatnonzero(Ctcrw().fit([track]).detect(track).flag)
    array([9])
    """

    kind = "kinematic"
    runs_once = True

    def __init__(self, level: float = 0.5, sensor: Sensor = None) -> None:
        self.level = level
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_number("level", self.level, below=1.0)

    def detect(self, track: Track) -> Detection:
        coarse = is_coarse(track)
        has_coarse = coarse.any()
        least_m = GROSS_COARSE_M if has_coarse else GROSS_M
        confirmed = is_confirmed(track) & has_coarse
        off_m, usual_m = least_errors_m(track, confirmed), np.full(len(track), np.nan)
        p_error, remarks = np.where(off_m > least_m, 1.0, np.nan), []
        gross_m = np.full(len(track), least_m)
        fitted = np.isnan(p_error)
        try:
            gross_m[fitted], p_error[fitted], off_m[fitted], usual_m[fitted] = _fit(
                track.take(fitted), least_m
            )
        except FIT_FAILURES:
            remarks = ["The movement model could not be fitted, so it judged no fix."]
        p_error[confirmed] = 0.0
        p_error = weigh_visits(track.xyz, p_error, off_m)
        classes = np.where(coarse, "poor_fix", "geometric_spike")
        classes[is_argos(track)] = "argos_error"
        return Detection.from_probability(
            p_error,
            self.level,
            error_95_m=np.hypot(MEDIANS_TO_95 * usual_m, off_m * (p_error > 0.05)),
            details={"off_path_m": off_m, "gross_m": gross_m, "error_class": classes},
            learned={"limit_m": round(float(np.median(gross_m)))},
            remarks=remarks,
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        off_m, gross_m = (
            detection.details[name][fixes.start] for name in ("off_path_m", "gross_m")
        )
        return (
            f"{say_distance(off_m)} from the most likely path; "
            f"errors over {say_distance(gross_m)} count as gross here"
        )


def _fit(track: Track, least_m: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each fix's gross distance, its chance of that, its miss, and its usual error."""
    plane, fit = fit_track(track)
    stretch = plane.stretch(fit.positions)
    steps_m = np.linalg.norm(np.diff(fit.positions, axis=0), axis=1) / stretch[1:]
    steps_m = np.append(steps_m, steps_m[-1]).clip(max=LONG_STEP * least_m)
    usual_m = uniform_filter1d(steps_m, NEAR_STEPS).clip(max=steps_m.mean())
    gross_m = np.maximum(least_m, GROSS_STEPS * usual_m)
    gross_m = np.maximum(gross_m, PATH_SDS * np.sqrt((fit.sd**2).mean(axis=1)) / stretch)
    off_m = np.linalg.norm(plane.project(track.lon, track.lat) - fit.positions, axis=1)
    return (
        gross_m,
        fit.chance_of_missing(gross_m * stretch),
        off_m / stretch,
        fit.median_errors() / stretch,
    )
