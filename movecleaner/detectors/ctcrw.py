"""Fixes that lie far from the path that the other fixes trace."""

import numpy as np

from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.statespace.smoothing.model import FIT_FAILURES, fit_track
from movecleaner.tracks.checks import check_number
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance

# What makes an error gross must not be learned from the errors: each cleaning would then lower it
# for the next. It is three times the bound of Argos's class 1, or what GPS does under cover...
GROSS_ARGOS_M, GROSS_GPS_M = 4500.0, 200.0
GROSS_STEPS = 2.0  # ...and more than this many of the animal's own mean steps.
SUREST = 1 - 1e-12


class Ctcrw(Detector):
    """Flag the fixes that are probably far from the animal.

    A continuous-time correlated random walk with Student-t errors (Albertsen et al. 2015) is
    fitted to the track. Where the other fixes put the animal, and the fix's own class or ellipse,
    then give the probability that its error is gross: over 4.5 km for Argos or 200 m for GPS, and
    over twice the animal's mean step. So a class B fix 20 km out is flagged, though that is no
    surprise for class B.

    Parameters
    ----------
    level : float
        A fix is flagged if that probability is higher than this.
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
        try:
            plane, fit = fit_track(track)
        except FIT_FAILURES:
            remark = "The movement model could not be fitted, so it judged no fix."
            nothing = np.full(len(track), np.nan)
            return Detection(nothing, nothing > 1, remarks=[remark])
        stretch = np.linalg.norm(plane.frames(fit.positions)[:, 0], axis=1)  # Of the map.
        steps_m = np.linalg.norm(np.diff(fit.positions, axis=0), axis=1) / stretch[1:]
        least_m = np.where(is_argos(track), GROSS_ARGOS_M, GROSS_GPS_M)
        gross_m = np.maximum(least_m, GROSS_STEPS * steps_m.mean())
        chance = fit.chance_of_missing(gross_m * stretch).clip(max=SUREST)
        off_m = np.linalg.norm(plane.project(track.lon, track.lat) - fit.positions, axis=1)
        return Detection(
            np.log1p(-chance) / np.log1p(-self.level),
            chance > self.level,
            details={"off_path_m": off_m / stretch, "gross_m": gross_m},
            learned={"limit_m": round(gross_m.max())},
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        off_m, gross_m = (detection.details[n][fixes.start] for n in ("off_path_m", "gross_m"))
        return (
            f"{say_distance(off_m)} from the most likely path; "
            f"errors over {say_distance(gross_m)} count as gross in this track"
        )
