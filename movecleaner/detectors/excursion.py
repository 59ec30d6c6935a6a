"""Brief excursions that are likelier to be errors than trips."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np

from movecleaner.detectors._maths.chain import run_probabilities, sum_by_fix
from movecleaner.detectors._maths.excursions import WEIGHT_VALUES, weigh_runs
from movecleaner.detectors._maths.habits import Habits, Moves, count_habits, moves, off_the_way_m
from movecleaner.detectors._maths.precision import (
    SCALES_95,
    Calibration,
    calibrate,
    satellites_short,
)
from movecleaner.detectors.base import Detection, Sensor, SharesParameters
from movecleaner.detectors.gps_quality import PHRASES
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.tracks.units import say_distance

LEAST_LOG_ODDS = -6.0  # Runs with lower odds add nothing that shows.
POOR_SCALE = 2.0  # A fix is poorly received if its error should be this many times the usual one.
CLASSES = np.array(["geometric_spike", "poor_fix"], dtype=object)


class Excursion(SharesParameters):
    """Weigh each excursion of one to six fixes: is it a GPS error, or did the animal go there?

    An error is the likelier the poorer the tag's own report of the fix, which is calibrated on the
    track's scatter at rest. A trip is the likelier the more often the well-received fixes show
    such moves, the more time there was, and if the place is visited at other times; and the less
    likely in the middle of one-way travel. All runs of bad fixes are weighed together, so that a
    bad fix never vouches for its neighbour. It flags the fixes that are probably gross errors:
    over 200 m off, and over twice the animal's own steps.

    Parameters
    ----------
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Attributes
    ----------
    calibration_ : Calibration
        The scale of the typical fix's error, and how it grows with the tag's report.

    Examples
    --------
    >>> lat = np.where(np.arange(40) == 9, 47.005, 47.0)
    >>> quality = {"dop": np.where(np.arange(40) == 9, 25.0, 1.5)}
    >>> track = Track.from_degrees(np.arange(40) * 3600, [8] * 40, lat, quality=quality)
    >>> np.flatnonzero(Excursion().fit([track]).detect(track).p_error > 0.9)
    array([9])
    """

    kind = "geometric"
    runs_once = True

    def __init__(self, sensor: Sensor = None) -> None:
        self.sensor = sensor

    def fit(self, tracks: Sequence[Track]) -> Self:
        self.calibration_ = calibrate(tracks)
        self.habits_ = Habits.none()
        for track in tracks:
            count_habits(*_moves(track, self.calibration_)[1], self.habits_)
        self.tracks_ = {track.id for track in tracks}
        return self

    def runs(
        self, track: Track, least_log_odds: float = LEAST_LOG_ODDS
    ) -> tuple[Ints, Ints, Floats]:
        """Return the first fix, the length and the terms of each run that may be wrong."""
        scales_m, own = _moves(track, self.calibration_)
        habits = self.habits_
        if track.id not in self.tracks_:  # The habits are a reference's.
            count_habits(*own, habits := deepcopy(habits))
        return weigh_runs(track, scales_m, own, habits, least_log_odds)

    def detect(self, track: Track) -> Detection:
        first, length, terms = self.runs(track)
        chances = run_probabilities(len(track), first, length, terms.dot(WEIGHT_VALUES))[0]
        p_error = np.minimum(sum_by_fix(len(track), first, length, chances), 1.0)
        scales_m = _moves(track, self.calibration_)[0]
        off_m, error_95_m = _errors_m(track.xyz, p_error, scales_m)
        is_poor = scales_m > POOR_SCALE * self.calibration_.typical_m
        is_poor |= satellites_short(track) >= 2
        details = {"off_m": off_m, "is_poor": is_poor, "error_class": CLASSES.take(is_poor)}
        return Detection.from_probability(p_error, error_95_m=error_95_m, details=details)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        off_m = detection.details["off_m"][fix]
        reason = f"{say_distance(off_m)} from the line between the good fixes before and after"
        if not detection.details["is_poor"][fix]:
            return f"{reason}, which is unlike this animal"
        report = {name: track.quality[name][fix] for name in PHRASES if name in track.quality}
        said = " and ".join(PHRASES[name].format(n) for name, n in report.items() if n == n)
        return f"{reason}, and the tag reports {said or 'a poor fix'}"

    def learned(self, track: Track) -> dict[str, Any]:
        typical_m, _, power = self.calibration_
        return {
            "typical_error_95_m": round(SCALES_95 * typical_m),
            "report_power": round(power, 2),
        }


@once_per_track
def _moves(track: Track, calibration: Calibration) -> tuple[Floats, Moves]:
    """Return the scale of each fix's error, and the track's `moves` in that light."""
    scales_m = calibration.scales_m(track)
    return scales_m, moves(track.xyz, track.steps_m, scales_m)


@kernel
def _errors_m(xyz: Floats, p_error: Floats, scales_m: Floats) -> tuple[Floats, Floats]:
    """Return how far doubtful fixes lie from the way between good ones, and each error radius."""
    off_m, error_95_m, most = np.zeros(len(xyz)), np.empty(len(xyz)), 1.0
    for p in p_error:
        most = min(most, max(p, 0.5))
    left = right = -1
    for fix in range(len(xyz)):
        if p_error[fix] > 0.05:
            right = max(right, fix + 1)
            while right < len(xyz) and p_error[right] > most:
                right += 1
            # Beyond the last good fix of a track, the way is that one fix.
            after = right if right < len(xyz) else left if left >= 0 else fix
            off_m[fix] = off_the_way_m(xyz, left if left >= 0 else after, fix, after)
        error_95_m[fix] = math.sqrt((SCALES_95 * scales_m[fix]) ** 2 + (1.2 * off_m[fix]) ** 2)
        if p_error[fix] <= most:
            left = fix
    return off_m, error_95_m
