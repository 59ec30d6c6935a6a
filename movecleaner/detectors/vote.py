"""Three readings of the same probabilities, put to a vote."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from movecleaner.checks import check_count
from movecleaner.detectors.base import Detection, Detector
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.sequential import Sequential
from movecleaner.tracks.track import Track


class Vote(Detector):
    """Flag the fixes on which the gap rule, the valley rule and a sequential scan agree.

    Parameters
    ----------
    min_votes : {1, 2, 3}
        How many of the three must flag a fix.

    Attributes
    ----------
    voters_ : list of Detector
        `JointProbability` with each of the two thresholds, and `Sequential`, fitted.

    Examples
    --------
    >>> judged = gdf.move.flag_outliers(Vote())
    >>> judged.loc[judged["is_outlier"], "outlier_reason"].to_dict()
    {50: '3 of the gap rule, the valley rule and the sequential scan flag it'}
    """

    kind = "kinematic"

    def __init__(self, min_votes: int = 2) -> None:
        self.min_votes = min_votes

    def check_parameters(self) -> None:
        check_count("min_votes", self.min_votes, most=3)

    def fit(self, tracks: Sequence[Track]) -> Self:
        voters = JointProbability(), JointProbability(threshold="valley"), Sequential()
        self.voters_ = [voter.fit(tracks) for voter in voters]
        return self

    def detect(self, track: Track) -> Detection:
        detections = [voter.detect(track) for voter in self.voters_]
        votes = np.sum([detection.flag for detection in detections], axis=0)
        # Each voter's limit is 1, so the deciding voter's score is the vote's.
        score = -np.sort([-detection.score for detection in detections], axis=0)[self.min_votes - 1]
        return Detection(score, votes >= self.min_votes, {"outlier_votes": votes.astype(float)})

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        votes = detection.columns["outlier_votes"][fixes.start]
        return f"{votes:.0f} of the gap rule, the valley rule and the sequential scan flag it"
