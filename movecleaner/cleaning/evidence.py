"""What a consensus rule is given: each detector's scores and flags."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask, runs
from movecleaner.detectors.base import Detection, Detector
from movecleaner.tracks.track import Track


@dataclass(frozen=True, eq=False)
class Evidence(Mapping[str, Mask]):
    """What the detectors say of a track: a mapping from each detector's name to its flags.

    Attributes
    ----------
    detections : mapping of str to Detection
        Each detector's scores and flags.
    detectors : mapping of str to Detector
        The detectors themselves. One that abstains has no detection, and flags nothing.
    track : Track
        The fixes that the detectors saw.
    given : mapping of str to ndarray
        The fixes that each detector applies to.
    """

    detections: Mapping[str, Detection]
    detectors: Mapping[str, Detector]
    track: Track
    given: Mapping[str, Mask]

    def __getitem__(self, name: str) -> Mask:
        if name in self.detections:
            return self.detections[name].flag
        if name not in self.detectors:
            raise KeyError(name)
        return np.zeros(len(self.track), dtype=bool)

    def __iter__(self) -> Iterator[str]:
        return iter(self.detections)

    def __len__(self) -> int:
        return len(self.detections)

    def voters(self) -> Ints:
        """Count the detectors that apply to each fix."""
        return np.sum([self.given[name] for name in self], axis=0, dtype=np.int16)

    def votes(self, *kinds: str) -> Ints:
        """Count the flags on each fix, from detectors of these kinds, or from all."""
        votes = np.zeros(len(self.track), dtype=np.int16)
        for name, flag in self.items():
            if not kinds or self.detectors[name].kind in kinds:
                votes += flag
        return votes

    def scores(self, kind: str) -> list[Floats]:
        """Return the scores of the detectors of one kind."""
        return [d.score for name, d in self.detections.items() if self.detectors[name].kind == kind]

    def scaled_scores(self) -> Iterator[Floats]:
        """Yield each detector's scores on one scale, where just the flagged fixes exceed 1."""
        for score, flag in self.detections.values():
            scaled = score.clip(0.0, 1.0)
            scaled[flag] = np.fmax(score[flag], np.nextafter(1.0, 2.0))
            yield scaled


def in_blocks(flag: Mask) -> Mask:
    """Return the flagged runs of several fixes that have an unflagged fix at each end."""
    starts, stops = runs(flag)
    in_block = flag.copy()
    in_block[flag] = np.repeat(
        (stops - starts > 1) & (starts > 0) & (stops < len(flag)), stops - starts
    )
    return in_block
