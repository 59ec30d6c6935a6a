"""Positions that a receiver repeats while the animal is elsewhere."""

from movecleaner.arrays import Mask
from movecleaner.detectors.base import Sensor
from movecleaner.detectors.run_detector import RunDetector
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.jumps import JUMPS
from movecleaner.weighing.evidence.repeats import REPEATS, is_copied


class Frozen(RunDetector):
    """Flag positions that repeat to the last digit, and that the animal would have to leap from.

    A tag may hold its last position while the animal moves on, go back to an old one, or write a
    placeholder when it has no fix. A tag that repeats itself while the animal rests is left alone,
    since no leap follows.

    Parameters
    ----------
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> import numpy as np
    >>> lon = 8 + np.array([*range(20), *[19] * 6, *range(26, 40)]) / 100
    >>> track = Track.from_degrees(np.arange(40) * 60, lon, [47] * 40)
    >>> np.flatnonzero(Frozen().fit([track]).detect(track).flag)
    array([20, 21, 22, 23, 24, 25])
    """

    kind = "speed"
    topics = (REPEATS, JUMPS)

    def __init__(self, sensor: Sensor = None) -> None:
        self.sensor = sensor

    def suspects(self, track: Track) -> Mask:
        return is_copied(track)
