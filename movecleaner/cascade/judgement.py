"""The verdicts on one track, built up pass by pass."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from movecleaner.cascade.consensus import Evidence, error_classes
from movecleaner.detectors.base import Detection, Detector
from movecleaner.tracks.arrays import Floats, Ints, Mask, run_numbers, runs
from movecleaner.tracks.track import Track
from movecleaner.tracks.verdicts import ERROR_CLASSES

NO_CLASS = -1
MIN_JUDGED_FIXES = 3  # A fix and its two neighbours.


def too_short(track: Track) -> str:
    """Return the remark on a track that no detector could judge."""
    return f"Too short to judge ({len(track)} usable), so every usable fix was kept."


@dataclass
class Judgement:
    """What became of each fix of a track, and why.

    Attributes
    ----------
    error_class : ndarray of int
        Each outlier's place in `ERROR_CLASSES`, and `NO_CLASS` for a kept fix.
    score : ndarray
        Higher is more suspicious.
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

    error_class: Ints
    score: Floats
    flags: dict[str, Mask] = field(default_factory=dict)
    columns: Mapping[str, Floats] = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)
    learned: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def blank(cls, n_fixes: int) -> "Judgement":
        """Return a judgement that keeps every fix, and has scored none."""
        return cls(np.full(n_fixes, NO_CLASS, dtype=np.int8), np.full(n_fixes, np.nan))

    @property
    def is_outlier(self) -> Mask:
        """The convicted fixes."""
        return self.error_class != NO_CLASS

    @property
    def block_id(self) -> Ints:
        """The number of each fix's block, counted from 1 along the track, or else 0."""
        return run_numbers(self.error_class == ERROR_CLASSES.index("block"))

    def weigh(self, fixes: Ints, evidence: Evidence, convicted: Mask) -> None:
        """Note the flags and scores of a pass, which saw the fixes at the positions `fixes`."""
        for name, flag in evidence.items():
            self.flags.setdefault(name, np.zeros(len(self.score), dtype=bool))[fixes] = flag
        # The mean suspicion lies between 0 and 1, so every outlier outranks every kept fix.
        total, judges = np.zeros(len(fixes)), np.zeros(len(fixes), dtype=np.int16)
        for score in evidence.scaled_scores():
            total += np.fmax(1 - 1 / (1 + score), 0.0)
            judges += ~np.isnan(score)
        self.score[fixes] = total / np.maximum(judges, 1) + convicted

    def convict(self, fixes: Ints, evidence: Evidence, convicted: Mask) -> None:
        """Give each fix that a pass has convicted its class."""
        if convicted.any():
            classes = error_classes(evidence)
            self.error_class[fixes[convicted]] = np.select(
                [meets[convicted] for meets in classes.values()],
                [ERROR_CLASSES.index(name) for name in classes],
                ERROR_CLASSES.index("consensus"),
            )

    def conclude(
        self, detectors: Mapping[str, Detector], kept: Track, detections: Iterable[Detection]
    ) -> None:
        """Note that these detectors took part, with their limits and remarks on the kept fixes."""
        for (name, detector), found in zip(detectors.items(), detections, strict=True):
            self.learned[name] = {**found.learned, **self.learned.get(name, {})}
            self.remarks += found.remarks
            if len(kept) >= MIN_JUDGED_FIXES:
                # In a mixed track the limits of the GPS fixes, which come first, are the ones told.
                self.learned[name] = detector.learned(kept) | self.learned[name]
                self.remarks += detector.remarks(kept)

    def explain(
        self,
        fixes: Ints,
        track: Track,
        detectors: Mapping[str, Detector],
        detections: Mapping[str, Detection],
    ) -> None:
        """Give a reason for each fix that the latest pass has convicted."""
        error_class = self.error_class[fixes]
        in_block = error_class == ERROR_CLASSES.index("block")
        groups = [range(start, stop) for start, stop in zip(*runs(in_block), strict=True)]
        ends = error_class == ERROR_CLASSES.index("physiological")
        groups += [range(start, stop) for start, stop in zip(*runs(ends), strict=True)]
        singles = np.flatnonzero((error_class != NO_CLASS) & ~in_block & ~ends)
        for group in groups + [range(fix, fix + 1) for fix in singles]:
            objectors = [name for name, found in detections.items() if found.flag[group.start]]
            # A limit on speed needs no second witness; of the others, one of each kind speaks.
            speakers = {detectors[name].kind: name for name in reversed(objectors)}
            chosen = [speakers["speed"]] if "speed" in speakers else [*speakers.values()][::-1]
            reason = "; ".join(detectors[n].explain(track, detections[n], group) for n in chosen)
            reason = reason or "convicted by the consensus rule, though no detector flagged it"
            self.reasons.update(dict.fromkeys(fixes[group].tolist(), reason))
