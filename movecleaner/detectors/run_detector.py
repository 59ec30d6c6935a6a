"""Detectors that measure whole runs of fixes, and leave the weighing to the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from movecleaner.arrays import Mask
from movecleaner.detectors.base import Detection, Detector, SharesParameters
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.topic import Topic
from movecleaner.weighing.model import shipped_model
from movecleaner.weighing.radius import error_radii_m
from movecleaner.weighing.screen import MIN_JUDGED_FIXES, own_look, trusted_habits
from movecleaner.weighing.verdict import Claim, Weighing

FLAG_P_ERROR = 0.5


class RunDetector(SharesParameters):
    """Alone, it flags the fixes that its own evidence makes probable errors."""

    topics: ClassVar[tuple[Topic, ...]]

    def fit(self, tracks: Sequence[Track]) -> Self:
        self.habits_ = trusted_habits(tracks)
        self.has_learned_ = sum(map(len, tracks)) >= Detector.min_fixes
        return self

    def topics_for(self, track: Track) -> tuple[Topic, ...]:
        """Return the evidence that it gives on a track."""
        return self.topics if self.has_learned_ else ()

    def suspects(self, track: Track) -> Mask | None:
        """Return the fixes that its evidence may condemn unaided, if not all."""
        return None

    def claims(self, track: Track) -> list[Claim]:
        """Return what it knows for certain."""
        return []

    def detect(self, track: Track) -> Detection:
        if len(track) < MIN_JUDGED_FIXES:
            return Detection(np.full(len(track), np.nan), np.zeros(len(track), dtype=bool))
        look, model = replace(own_look(track), habits=self.habits_), shipped_model()
        weighing = Weighing(look, model, claims=self.claims(track))
        for topic in self.topics_for(track):
            weighing.hear(topic)
            weighing.open(self.suspects(track))
        p_error = weighing.weigh()
        flagged = np.flatnonzero(p_error > FLAG_P_ERROR)
        classes, reasons = np.full((2, len(track)), None)
        classes[flagged], reasons[flagged] = weighing.classes(flagged), weighing.reasons(flagged)
        return Detection.from_probability(
            p_error,
            FLAG_P_ERROR,
            details={"error_class": classes, "reason": reasons},
            error_95_m=error_radii_m(track, p_error, model.radius),
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        return str(detection.details["reason"][fixes.start])
