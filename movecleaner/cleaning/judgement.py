"""The verdicts on one track, built up pass by pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from movecleaner.cleaning.evidence import Evidence
from movecleaner.cleaning.findings import Finding, Findings
from movecleaner.detectors.base import Detection
from movecleaner.tracks.arrays import Floats, Ints, Mask, run_numbers, runs
from movecleaner.tracks.track import Track
from movecleaner.tracks.verdicts import ERROR_CLASSES

NO_CLASS = -1
NO_FLAG = "removed by the consensus rule, though no detector flagged it"
MIN_JUDGED_FIXES = 3  # A fix and its two neighbours.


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
        Each detector's flags, from the last pass that saw the fix.
    columns : dict of str to ndarray
        More numbers for each fix, from a detector that ran alone.
    reasons : dict of int to str
        A sentence for each outlier, if they were asked for.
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

    def note(self, fixes: Ints, evidence: Evidence, p_error: Floats, removed: Mask) -> None:
        """Keep the flags and numbers of a pass, which saw the fixes at the positions `fixes`."""
        for name, found in reversed(list(evidence.detections.items())):
            self.flags.setdefault(name, np.zeros(len(self.score), dtype=bool))[fixes] = found.flag
            self._note_radius(fixes, found)
        self.p_error[fixes], self.score[fixes] = p_error, p_error + removed

    def _note_radius(self, fixes: Ints, found: Detection) -> None:
        if found.error_95_m is not None:
            known = ~np.isnan(found.error_95_m)
            self.error_95_m[fixes[known]] = found.error_95_m[known]

    def remove(self, fixes: Ints, removed: Mask, classes: Mapping[str, Mask]) -> None:
        """Give some of `fixes` the first class whose rule each meets."""
        self.is_outlier[fixes[removed]] = True
        self.error_class[fixes[removed]] = self._code("consensus")
        for name, meets in reversed(list(classes.items())):
            self.error_class[fixes[removed & meets]] = self._code(name)

    def obey(self, found: Finding, explain: bool) -> None:
        """Remove what a decisive detector flags, unless an earlier one has."""
        flag = found.detection.flag
        new = flag & ~self.is_outlier[found.fixes]
        if np.count_nonzero(new):
            usual = np.broadcast_to(found.detector.error_class or found.name, len(flag))
            classes = found.detection.details.get("error_class", usual)[new]
            self.remove(
                found.fixes[new], new[new], {str(name): classes == name for name in set(classes)}
            )
        if explain:
            self.flags.setdefault(found.name, np.zeros(len(self.score), bool))[found.fixes] = flag
            p_error = 1.0 * flag if found.detection.p_error is None else found.detection.p_error
            self.p_error[found.fixes] = np.fmax(self.p_error[found.fixes], p_error)
            self.score[found.fixes] = (self.p_error + self.is_outlier)[found.fixes]
            self._note_radius(found.fixes, found.detection)
            self.explain(found.fixes[new], [found])

    def _code(self, name: str) -> int:
        if name not in self.classes:
            self.classes.append(name)
        return self.classes.index(name)

    def conclude(self, findings: Sequence[Finding], parts: Findings) -> None:
        """Note that these detectors took part, with their limits and remarks on the kept fixes."""
        for found in findings:
            name, detector, detection = found.name, found.detector, found.detection
            self.learned[name] = dict(detection.learned)
            self.remarks += detection.remarks
            if len(kept := parts.kept_of(found, self.is_outlier)) >= MIN_JUDGED_FIXES:
                self.learned[name] |= detector.learned(kept)
                self.remarks += detector.remarks(kept)

    def explain(self, removed: Ints, findings: Sequence[Finding]) -> None:
        """Give a reason for each of the fixes that have just been removed."""
        if not len(removed):
            return
        phrases: dict[int, dict[str, str]] = {fix: {} for fix in removed.tolist()}
        unexplained = np.zeros(len(self.score), dtype=bool)
        unexplained[removed] = True
        # A limit on speed needs no second reason. Of the others, one of each kind is given.
        for found in sorted(findings, key=lambda found: found.detector.kind != "speed"):
            flag, kind, p_error = found.detection.flag, found.detector.kind, found.detection.p_error
            flagged = (
                flag if p_error is None or kind == "decisive" else p_error > 0
            ) & unexplained[found.fixes]
            singles = np.flatnonzero(flagged)
            for start, stop in zip(
                *runs(flagged) if kind == "speed" else (singles, singles + 1), strict=True
            ):
                phrase = found.detector.explain(found.track, found.detection, range(start, stop))
                for fix in found.fixes[start:stop].tolist():
                    phrases[fix].setdefault(kind, phrase)
            unexplained[found.fixes[flagged]] = kind != "speed"
        for fix, by_kind in phrases.items():
            self.reasons[fix] = "; ".join(by_kind.values()) or NO_FLAG
