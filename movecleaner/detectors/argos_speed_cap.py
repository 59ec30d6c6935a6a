"""Argos fixes that the animal cannot have reached, however large their ordinary errors."""

from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.track import Track

ARGOS_NOISE_M = 15_000.0  # Two ordinary Argos fixes can be this far apart with no movement at all.


class ArgosSpeedCap(SpeedCap):
    """The `SpeedCap` for displaced runs of Argos fixes, which `Ctcrw` can take for movement."""

    def _reaches(self, track: Track) -> tuple[Floats, Floats | None]:
        reach_m, hard_reach_m = super()._reaches(track)
        return (
            reach_m + ARGOS_NOISE_M,
            None if hard_reach_m is None else hard_reach_m + ARGOS_NOISE_M,
        )
