"""What detectors find in the parts of one track."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from movecleaner.detectors.base import Detection, Detector, run_detector
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.track import Track


class Finding(NamedTuple):
    """What one detector made of some fixes, which stand at `fixes` in the whole track."""

    name: str
    detector: Detector
    track: Track
    fixes: Ints
    detection: Detection

    def saw(self, fixes: Ints) -> Mask:
        """Return which of some fixes of the whole track the detector was given."""
        return np.isin(fixes, self.fixes, kind="table")

    def at(self, fixes: Ints) -> Detection:
        """Return the scores and flags of some fixes of the whole track."""
        if self.saw_just(fixes):
            return self.detection
        saw, places = self.saw(fixes), np.searchsorted(self.fixes[:-1], fixes)
        found = self.detection
        score, p_error, error_95_m = (
            None if values is None else np.where(saw, values[places], np.nan)
            for values in (found.score, found.p_error, found.error_95_m)
        )
        details = {name: values[places] for name, values in found.details.items()}
        return Detection(
            np.asarray(score),
            saw & found.flag[places],
            {},
            details,
            p_error=p_error,
            error_95_m=error_95_m,
        )

    def saw_just(self, fixes: Ints) -> bool:
        """Say whether the detector was given these fixes and no others."""
        return fixes is self.fixes or np.array_equal(fixes, self.fixes)


class Findings:
    """Runs detectors on the parts of a track, and does nothing twice.

    To judge a track is largely to ask again what was asked while learning from it.
    """

    def __init__(self, track: Track) -> None:
        self.track = track
        self._parts: dict[bytes, tuple[Track, Ints]] = {}
        self._found: dict[tuple[str, Track], Finding | None] = {}

    def without(self, gone: Mask) -> tuple[Track, Ints]:
        """Return the track less some fixes, and where those that remain stand in the whole."""
        if (key := gone.tobytes()) not in self._parts:
            fixes = (~gone).nonzero()[0]
            self._parts[key] = self.track.take(fixes), fixes
        return self._parts[key]

    def find(self, detectors: Mapping[str, Detector], gone: Mask) -> list[Finding]:
        """Run each detector on those of the remaining fixes that it applies to."""
        left, fixes = self.without(gone)
        findings = []
        for name, detector in detectors.items():
            if (name, left) not in self._found:
                self._found[name, left] = _find(name, detector, left, fixes)
            if found := self._found[name, left]:
                findings.append(found)
        return findings

    def kept_of(self, found: Finding, gone: Mask) -> Track:
        """Return the fixes that a detector saw, less some."""
        left, fixes = self.without(gone)
        return left if found.track is left else left.take(found.saw(fixes))


def _find(name: str, detector: Detector, track: Track, fixes: Ints) -> Finding | None:
    if not (n_own := np.count_nonzero(own := detector.applies_to(track))):
        return None
    if n_own < len(fixes):
        track, fixes = track.take(own), fixes[own]
    try:
        return Finding(name, detector, track, fixes, run_detector(detector, track))
    except MissingColumnError:
        if may_abstain(detector):
            return None
        raise


def may_abstain(detector: Detector) -> bool:
    """Say whether a detector that lacks its columns is passed over: a rule must be applied."""
    return detector.kind != "decisive"
