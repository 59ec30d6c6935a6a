"""Fixes that the tag itself doubts."""

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.checks import check_number
from movecleaner.detectors.base import Detection, Detector, Sensor
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.track import Track

PHRASES = {
    "satellites": "{:.0f} satellites",
    "dop": "a DOP of {:g}",
    "error_m": "an error of {:g} m",
}


class GpsQuality(Detector):
    """Flag the fixes made from few satellites, with a high DOP, or with a large stated error.

    Most such fixes are still close to the truth, so the default cascade removes one only if a
    geometric detector objects to it too. A missing value passes.

    Parameters
    ----------
    min_satellites : int
        The fewest satellites that pass.
    max_dop : float
        The highest dilution of precision that passes.
    max_error_m : float
        The largest stated horizontal error that passes, in metres.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> quality = {"satellites": np.array([9.0, 3.0, np.nan])}
    >>> track = Track.from_degrees([0, 60, 120], [8, 8, 8], [47, 47, 47], quality=quality)
    >>> GpsQuality().detect(track).flag
    array([False,  True, False])
    """

    kind = "quality"
    min_fixes = 1

    def __init__(
        self,
        min_satellites: int = 5,
        max_dop: float = 10.0,
        max_error_m: float = 100.0,
        sensor: Sensor = None,
    ) -> None:
        self.min_satellites = min_satellites
        self.max_dop = max_dop
        self.max_error_m = max_error_m
        self.sensor = sensor

    def check_parameters(self) -> None:
        check_number("min_satellites", self.min_satellites)
        check_number("max_dop", self.max_dop)
        check_number("max_error_m", self.max_error_m, unit="metres")

    def detect(self, track: Track) -> Detection:
        if not (ratios := self._ratios(track, slice(None))):
            raise MissingColumnError(
                "GpsQuality needs a column of satellites, DOP or stated error, such as "
                "'gps:satellite-count', 'hdop' or 'eobs:horizontal-accuracy-estimate', "
                "and the table has none. Rename yours, or choose another detector."
            )
        score = np.fmax.reduce(list(ratios.values()))
        return Detection(score, score > 1)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        poor = [name for name, ratio in self._ratios(track, fix).items() if ratio > 1]
        return "the tag reports " + " and ".join(
            PHRASES[name].format(track.quality[name][fix]) for name in poor
        )

    def _ratios(self, track: Track, fixes: slice | int) -> dict[str, Floats]:
        """Return each stated quantity as a multiple of its limit."""
        stated = {name: track.quality[name][fixes] for name in PHRASES if name in track.quality}
        limits = {"dop": self.max_dop, "error_m": self.max_error_m}
        return {
            name: self.min_satellites / values if name == "satellites" else values / limits[name]
            for name, values in stated.items()
        }
