"""The verdicts on one track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask, run_numbers
from movecleaner.cleaning.answers import Answer
from movecleaner.detectors.base import Detector
from movecleaner.tables.verdicts import ERROR_CLASSES
from movecleaner.tracks.track import Track
from movecleaner.weighing.screen import MIN_JUDGED_FIXES

NO_CLASS = -1


def too_short(track: Track) -> str:
    """Return the remark on a track that no detector could judge."""
    return f"Too short to judge ({len(track)} usable), so every usable fix was kept."


@dataclass
class Judgement:
    """What became of each fix of a track, and why.

    Attributes
    ----------
    is_outlier : ndarray of bool
        The fixes to remove.
    error_class : ndarray of int
        Each outlier's place in `classes`, and `NO_CLASS` for a kept fix.
    score : ndarray
        Higher is more suspicious.
    p_error, error_95_m : ndarray
        The probability of a gross error, and the radius that holds the animal 95% of the time.
    flags : dict of str to ndarray
        Each detector's flags.
    columns : dict of str to ndarray
        More numbers for each fix, from a detector that ran alone.
    reasons : dict of int to str
        A sentence for each outlier, if they were asked for.
    doubts : dict of int to str
        The same for each kept fix that is doubtful.
    learned : dict
        The limits of each detector that took part.
    remarks : list of str
        What the user should know of the track.
    """

    is_outlier: Mask
    error_class: Ints
    score: Floats
    p_error: Floats
    error_95_m: Floats
    classes: list[str] = field(default_factory=lambda: list(ERROR_CLASSES))
    flags: dict[str, Mask] = field(default_factory=dict)
    columns: Mapping[str, Floats] = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)
    doubts: dict[int, str] = field(default_factory=dict)
    learned: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    fault: str = ""  # Why the detector could not run.

    @classmethod
    def blank(cls, n_fixes: int) -> "Judgement":
        """Return a judgement that keeps every fix, and has scored none."""
        classes, numbers = np.empty(n_fixes, dtype=np.int16), np.empty((3, n_fixes))
        classes.fill(NO_CLASS)
        numbers.fill(np.nan)
        return cls(np.zeros(n_fixes, dtype=bool), classes, numbers[0], numbers[1], numbers[2])

    @property
    def block_id(self) -> Ints:
        """The number of each fix's block, counted from 1 along the track, or else 0."""
        return run_numbers(self.error_class == ERROR_CLASSES.index("block"))

    def remove(self, fixes: Ints, classes: Sequence[str]) -> None:
        """Make some fixes outliers, each of its class."""
        self.classes += sorted(set(classes) - set(self.classes))
        self.is_outlier[fixes] = True
        self.error_class[fixes] = list(map(self.classes.index, classes))

    def obey(self, name: str, answer: Answer, error_class: str, explain: bool) -> None:
        """Remove what a detector flags, unless an earlier one has."""
        detection, self.flags[name] = answer.detection, answer.flag
        new = np.flatnonzero(self.flags[name] & ~self.is_outlier)
        self.remove(new, [answer.error_class(fix, error_class) for fix in new.tolist()])
        if detection.p_error is not None or answer.detector.kind == "decisive":
            p_error = (
                detection.flag.astype(float) if detection.p_error is None else detection.p_error
            )
            self.p_error = np.fmax(self.p_error, answer.spread(p_error))
        if detection.error_95_m is not None:
            self.error_95_m = np.fmax(self.error_95_m, answer.spread(detection.error_95_m))
        if explain:
            self.reasons |= {fix: answer.say(fix) for fix in new.tolist()}
            if (doubts := detection.details.get("doubt_reason")) is not None:
                has_one = np.flatnonzero(doubts.astype(bool))
                self.doubts |= dict(
                    zip(answer.fixes[has_one].tolist(), doubts[has_one], strict=True)
                )

    def conclude(self, name: str, detector: Detector, kept: Track, answer: Answer | None) -> None:
        """Note that a detector took part, with its limits and its remarks on the kept fixes."""
        self.learned[name] = dict(answer.detection.learned) if answer else {}
        self.remarks += answer.detection.remarks if answer else []
        if len(kept) >= MIN_JUDGED_FIXES and (answer or not detector.is_costly):
            self.learned[name] |= detector.learned(kept)
            self.remarks += detector.remarks(kept)
