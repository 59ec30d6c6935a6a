"""Ask one detector about the fixes that it applies to."""

from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.detectors.base import Detection, Detector, fit_copy, run_detector
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.track import Track


class Answer(NamedTuple):
    """What a fitted detector made of the part of a track that stands at `fixes` in the whole."""

    detector: Detector
    part: Track
    fixes: Ints
    n_fixes: int
    detection: Detection

    @property
    def flag(self) -> Mask:
        """Its flags, along the whole track."""
        flag = np.zeros(self.n_fixes, dtype=bool)
        flag[self.fixes] = self.detection.flag
        return flag

    def spread(self, values: Floats) -> Floats:
        """Return some values of the part along the whole track, with NaN between."""
        whole = np.full((self.n_fixes, *values.shape[1:]), np.nan)
        whole[self.fixes] = values
        return whole

    def error_class(self, fix: int, otherwise: str) -> str:
        """Return the class that it gives a fix of the whole track."""
        if (classes := self.detection.details.get("error_class")) is not None:
            return str(classes[self.fixes.searchsorted(fix)])
        return self.detector.error_class or otherwise

    def say(self, fix: int) -> str:
        """Return its reason against a fix of the whole track."""
        place = int(self.fixes.searchsorted(fix))
        return self.detector.explain(self.part, self.detection, range(place, place + 1))


def fit_to_part(detector: Detector, track: Track, own: Mask) -> Detector | None:
    """Return a copy that has learned from some fixes, unless they are too few."""
    is_enough = np.count_nonzero(own) >= max(detector.min_fixes, 1)
    return fit_copy(detector, [track.take(own)]) if is_enough else None


def ask(detector: Detector, fitted: Detector | None, track: Track, own: Mask) -> Answer | None:
    """Return a detector's answer on some fixes, from which it learns if it is not yet `fitted`.

    One that lacks its columns abstains, unless it is decisive: a rule must be applied.
    """
    if not np.count_nonzero(own):
        return None
    part, fixes = track.take(own), np.flatnonzero(own)
    try:
        fitted = fitted or fit_to_part(detector, part, own[fixes])
        if fitted is None:
            return None
        return Answer(fitted, part, fixes, len(track), run_detector(fitted, part))
    except MissingColumnError:
        if detector.kind == "decisive":
            raise
        return None
