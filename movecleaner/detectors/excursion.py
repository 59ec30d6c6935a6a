"""Brief excursions that are likelier to be errors than trips."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from movecleaner.detectors._maths import excursions
from movecleaner.detectors._maths.chain import run_probabilities, sum_by_fix
from movecleaner.detectors._maths.habits import Habits, count_habits, moves, off_the_way_m
from movecleaner.detectors._maths.precision import calibrate, radius_95, satellites_short
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.detectors.gps_quality import PHRASES
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance

WEIGHTS = np.array(list(excursions.WEIGHTS.values()))
LEAST_LOG_ODDS = -6.0  # Runs with lower odds add nothing that shows.
POOR_SCALE = 2.0  # A fix is poorly received if its error should be this many times the usual one.


class Excursion(Detector):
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
        counted = (count_habits(*self._moves(track)[1]) for track in tracks)
        self.habits_ = reduce(lambda a, b: Habits(*map(np.add, a, b)), counted)
        self.tracks_ = {track.id for track in tracks}
        return self

    def runs(
        self, track: Track, least_log_odds: float = LEAST_LOG_ODDS
    ) -> tuple[Ints, Ints, Floats]:
        """Return the first fix, the length and the terms of each run that may be wrong."""
        scales_m, own = self._moves(track)
        habits = self.habits_
        if track.id not in self.tracks_:  # The habits are a reference's.
            habits = Habits(*map(np.add, habits, count_habits(*own)))
        return excursions.weigh_runs(
            track.xyz,
            track.time_s,
            track.steps_m,
            scales_m,
            satellites_short(track),
            own,
            habits,
            WEIGHTS,
            least_log_odds,
        )

    def detect(self, track: Track) -> Detection:
        first, length, terms = self.runs(track)
        chances = run_probabilities(len(track), first, length, terms @ WEIGHTS)[0]
        p_error = sum_by_fix(len(track), first, length, chances).clip(0, 1)
        scales_m = self.calibration_.scales_m(track)
        off_m = _off_the_path_m(
            track.xyz,
            np.flatnonzero(p_error > 0.05),
            np.flatnonzero(p_error <= max(0.5, p_error.min())),
        )
        is_poor = (scales_m > POOR_SCALE * self.calibration_.typical_m) | (
            satellites_short(track) >= 2
        )
        details = {
            "off_m": off_m,
            "is_poor": is_poor,
            "error_class": np.array(["geometric_spike", "poor_fix"], object)[is_poor.view(np.int8)],
        }
        return Detection.from_probability(
            p_error, error_95_m=np.hypot(radius_95(scales_m), 1.2 * off_m), details=details
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        off_m = detection.details["off_m"][fix]
        reason = f"{say_distance(off_m)} off the way between the good fixes beside it"
        if not detection.details["is_poor"][fix]:
            return f"{reason}, which is unlike this animal"
        report = {name: track.quality[name][fix] for name in PHRASES if name in track.quality}
        said = " and ".join(PHRASES[name].format(n) for name, n in report.items() if n == n)
        return f"{reason}, and the tag reports {said or 'a poor fix'}"

    def learned(self, track: Track) -> dict[str, Any]:
        typical_m, _, power = self.calibration_
        return {
            "typical_error_95_m": round(float(radius_95(np.array(typical_m)))),
            "report_power": round(power, 2),
        }

    def _moves(self, track: Track) -> tuple[Floats, tuple[Floats, np.ndarray]]:
        scales_m = self.calibration_.scales_m(track)
        return scales_m, moves(track.xyz, track.steps_m, scales_m)


@kernel
def _off_the_path_m(xyz: Floats, fixes: Ints, good: Ints) -> Floats:
    """Return how far some fixes lie from the way between the nearest `good` ones, or 0."""
    off_m = np.zeros(len(xyz))
    for fix in fixes:
        left, right = np.searchsorted(good, fix) - 1, np.searchsorted(good, fix, side="right")
        before, after = (
            good[left if left >= 0 else min(right, len(good) - 1)],
            good[right if right < len(good) else max(left, 0)],
        )
        off_m[fix] = off_the_way_m(xyz, before, fix, after)
    return off_m
