"""Argos fixes that the animal cannot have reached, however large their ordinary errors."""

from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.track import Track

# Two sound Argos fixes a minute apart can lie this far from each other. Nearer errors are left to
# the movement model, which knows which of the two to believe.
ARGOS_NOISE_M = 20_000.0


class ArgosSpeedCap(SpeedCap):
    """The `SpeedCap` that the default cascade seats for Argos fixes: it allows for their noise."""

    def _reaches(self, track: Track) -> tuple[Floats, Floats | None]:
        reach_m, hard_reach_m = super()._reaches(track)
        return (
            reach_m + ARGOS_NOISE_M,
            None if hard_reach_m is None else hard_reach_m + ARGOS_NOISE_M,
        )
