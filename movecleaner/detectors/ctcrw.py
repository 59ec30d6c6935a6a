"""Fixes that lie far from the path that the other fixes trace."""

import numpy as np
import scipy

from movecleaner.arrays import Floats
from movecleaner.checks import check_number
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.topic import off_trusted_way_m
from movecleaner.weighing.screen import doubts
from movecleaner.wording import say_distance

# What makes an error gross must not be learned from the errors, or each cleaning would lower it
# for the next. It is a fixed distance, or this many of the animal's own mean steps.
GROSS_M, GROSS_COARSE_M, GROSS_STEPS = 200.0, 4500.0, 2.0
LONG_STEP = 6.0  # In those fixed distances. A longer step counts as no more.
NEAR_STEPS = 15  # What would be lost in a flight is plain at a stopover.
FAR_DOUBT = 0.9  # The path may have followed a far run in more doubt, so cannot vouch for it.
SURE_DOUBT = 0.99  # Only a far run in more doubt is left out of the fit: the rest may be trips.
PATH_SDS = 2.5  # An error within the path's own uncertainty is no cause to lose the fix.
TOLERANCE = 1.0  # Of the fit's log-likelihood. A finer fit changes hardly any verdict.
MEDIANS_TO_95 = 3.3  # For Student-t errors with three degrees of freedom.


class Ctcrw(Detector):
    """Flag the fixes that are probably far from the animal.

    A continuous-time correlated random walk with Student-t errors (Albertsen et al. 2015) is
    fitted to the track. Where the other fixes put the animal, and the fix's own class or ellipse,
    then give the probability that its error is gross: over 4.5 km for Argos or 200 m for GPS, and
    over twice the animal's mean step there. So a class B fix 20 km out is flagged, though that is
    no surprise for class B.

    Parameters
    ----------
    level : float
        A fix is flagged if that probability is higher than this. The default rule of a cascade
        weighs the probability itself, and goes by its own cut.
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
    signs_name = "ctcrw"

    def __init__(self, level: float = 0.5, sensor: Sensor = None) -> None:
        self.level = level
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_number("level", self.level, below=1.0)

    def detect(self, track: Track) -> Detection:
        # The models are slow to import, and tracks by GPS do not need them.
        from movecleaner.statespace.smoothing.model import FIT_FAILURES

        coarse, p_error = is_coarse(track), doubts(track).copy()
        least_m = GROSS_COARSE_M if coarse.any() else GROSS_M
        # A far run would draw the path after it, so it keeps the probability of the first look.
        off_m = off_trusted_way_m(track, p_error, p_error > FAR_DOUBT)
        is_far = off_m > LONG_STEP * least_m
        fitted = ~is_far | (p_error <= SURE_DOUBT)
        gross_m, usual_m = np.full((2, len(track)), least_m)
        try:
            gross_m[fitted], p_error[fitted], off_m[fitted], usual_m[fitted] = _fit(
                track.take(fitted), least_m
            )
        except FIT_FAILURES:
            remarks = ["The movement model could not be fitted, so it judged no fix."]
            return Detection(np.nan * p_error, np.zeros(len(track), dtype=bool), remarks=remarks)
        classes = np.where(coarse, "poor_fix", "geometric_spike")
        classes[is_argos(track)] = "argos_error"
        odds = (p_error + 1e-4) / (1 - p_error + 1e-4)
        signs = np.log(np.column_stack([odds, 0.01 + off_m / gross_m, usual_m / gross_m]))
        radii_m = np.hypot(MEDIANS_TO_95 * usual_m, off_m * (p_error > 0.05))
        details = {"off_m": off_m, "gross_m": gross_m, "error_class": classes, "signs": signs}
        in_far_run = is_far & (np.convolve(is_far, [1, 0, 1])[1:-1] > 0)
        opinion = np.where(fitted & in_far_run, 0.5, p_error)
        details["opinion"] = np.where(is_argos(track), opinion, np.nan)
        return Detection.from_probability(
            p_error,
            self.level,
            error_95_m=np.where(coarse | (self.sensor is None), radii_m, np.nan),
            details=details,
            learned={"limit_m": round(float(np.median(gross_m)))},
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        off_m, gross_m = (detection.details[name][fixes.start] for name in ("off_m", "gross_m"))
        return (
            f"{say_distance(off_m)} from the most likely path, where "
            f"errors over {say_distance(gross_m)} count as gross"
        )


def _fit(track: Track, least_m: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each fix's gross distance, its chance of that, its miss, and its usual error."""
    from movecleaner.statespace.smoothing.model import fit_track

    plane, fit = fit_track(track, tolerance=TOLERANCE)
    stretch = plane.stretch(fit.positions)
    steps_m = np.linalg.norm(np.diff(fit.positions, axis=0), axis=1) / stretch[1:]
    steps_m = np.append(steps_m, steps_m[-1]).clip(max=LONG_STEP * least_m)
    usual_m = scipy.ndimage.uniform_filter1d(steps_m, NEAR_STEPS).clip(max=steps_m.mean())
    gross_m = np.maximum(least_m, GROSS_STEPS * usual_m)
    gross_m = np.maximum(gross_m, PATH_SDS * np.sqrt((fit.sd**2).mean(axis=1)) / stretch)
    off_m = np.linalg.norm(plane.project(track.lon, track.lat) - fit.positions, axis=1)
    return (
        gross_m,
        fit.chance_of_missing(gross_m * stretch),
        off_m / stretch,
        fit.median_errors() / stretch,
    )
