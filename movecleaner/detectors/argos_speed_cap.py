"""Argos fixes that the animal cannot have reached, however large their ordinary errors."""

import numpy as np

from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.track import Track

# `Ctcrw` leaves fixes some two typical errors off, and so four apart. The margin above that
# matters: two sound steps taken for jumps would condemn every fix between them as a block.
TYPICAL_ERRORS_ALLOWED = 8.0
LEAST_ALLOWED_M = 15_000.0  # Eight typical errors of a tag in good working order.


class ArgosSpeedCap(SpeedCap):
    """The `SpeedCap` for displaced runs of Argos fixes, which `Ctcrw` can take for movement."""

    noise_m = LEAST_ALLOWED_M

    def allow_for(self, typical_error_m: float) -> None:
        """Widen the reach for the errors of one tag, if they are known."""
        self.noise_m = float(np.fmax(TYPICAL_ERRORS_ALLOWED * typical_error_m, LEAST_ALLOWED_M))

    def _reaches(self, track: Track) -> tuple[Floats, Floats | None]:
        reach_m, hard_reach_m = super()._reaches(track)
        return reach_m + self.noise_m, None if hard_reach_m is None else hard_reach_m + self.noise_m
