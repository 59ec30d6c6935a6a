"""The evidence on a track's fixes, and the rules that remove fixes by it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from scipy.ndimage import convolve1d, maximum_filter1d

from movecleaner.cleaning.states import too_fast_for_state
from movecleaner.detectors._maths.movement import is_trip_from_rest
from movecleaner.detectors._maths.reach import MARGIN
from movecleaner.detectors._maths.thresholds import Limits
from movecleaner.detectors.base import Detection, Detector
from movecleaner.tracks.arrays import Floats, Ints, Mask, run_numbers, runs
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track

BLOCK_MIN_FIXES = 2
QUORUM = 3
TRIP_REACH_SHARE = 1 / MARGIN  # No farther than the animal has been seen to go in that time.
# The two scores multiplied. Most doubted fixes are good: a slight doubt needs a plain spike.
POOR_FIX_SCORE = 2.25
RECEPTION_FIXES = 20  # How many fixes on each side are taken to share a fix's view of the sky.
POOR_RECEPTION_DOUBTS = 4  # One in ten of those fixes.
LIKE_ERROR_RATIO = 5.0  # Errors are heavy-tailed: the next can well be this much larger.
# In the weighted rule one detector can outvote two that find a fix ordinary, but not three.
EVIDENCE_RANGE = (-1.0, 2.5)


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
    state_limits : Limits or None
        The limit on speed in each behavioural state, where states were given.
    given : mapping of str to ndarray
        The fixes that each detector applies to, if not all.
    """

    detections: Mapping[str, Detection]
    detectors: Mapping[str, Detector]
    track: Track
    state_limits: Limits | None = None
    given: Mapping[str, Mask] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Mask:
        if name in self.detectors and name not in self.detections:
            return np.zeros(len(self.track), dtype=bool)
        return self.detections[name].flag

    def __iter__(self) -> Iterator[str]:
        return iter(self.detections)

    def __len__(self) -> int:
        return len(self.detections)

    @property
    def is_argos(self) -> bool:
        """Whether the track has Argos fixes."""
        return bool(is_argos(self.track).any())

    @property
    def n_voters(self) -> int:
        """How many detectors took part."""
        return len(self)

    def voters(self) -> Ints:
        """Count the detectors that apply to each fix."""
        every = np.ones(len(self.track), dtype=bool)
        return np.sum([self.given.get(name, every) for name in self], axis=0, dtype=np.int16)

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


Rule: TypeAlias = Callable[[Evidence], Mask]


def blocks(evidence: Evidence) -> Mask:
    """Return the runs that a speed detector has cut off with a jump at each end."""
    in_block = np.zeros(len(evidence.track), dtype=bool)
    for name, flag in evidence.items():
        if evidence.detectors[name].kind == "speed" and flag.any():
            own = np.flatnonzero(evidence.given.get(name, flag | True))
            starts, stops = runs(flag[own])
            is_block = (stops - starts >= BLOCK_MIN_FIXES) & (starts > 0) & (stops < len(own))
            in_block[flag] |= np.repeat(is_block, stops - starts)
    return in_block


def expand_blocks(removed: Mask, evidence: Evidence) -> Mask:
    """Remove the whole of each block that holds a removed fix."""
    in_block = blocks(evidence)
    block = run_numbers(in_block)
    return removed | (in_block & np.isin(block, block[removed]))


def argos_errors(evidence: Evidence) -> Mask:
    """Return the Argos fixes that a movement model rejects: they can have no other evidence."""
    once = [flag for name, flag in evidence.items() if evidence.detectors[name].runs_once]
    return is_argos(evidence.track) & np.any(once, axis=0)


def likely_trips(evidence: Evidence) -> Mask:
    """Return the flagged out-and-backs from a resting place that are well within reach.

    Shape cannot tell these from a real trip that lasted one fix, and the trip is worth more.
    """
    scores = evidence.scores("speed")
    trips = np.zeros(len(evidence.track), dtype=bool)
    if scores:
        fixes = np.flatnonzero((evidence.votes() > 0) & (np.max(scores, axis=0) < TRIP_REACH_SHARE))
        trips[fixes] = is_trip_from_rest(evidence.track, fixes)
    return trips


def poor_fixes(evidence: Evidence) -> Mask:
    """Return the spikes that the tag doubts, and those like them while its reception is poor.

    Under a canopy a tag errs often, and owns up to only some of its errors. Near one that it has
    owned up to, a spike that is not far larger is more likely another than a trip.
    """
    spikes, doubted = evidence.votes("geometric") > 0, evidence.votes("quality") > 0
    if not (spikes & doubted).any():
        return spikes & doubted
    shape, doubt = (np.fmax.reduce(evidence.scores(kind)) for kind in ("geometric", "quality"))
    spikes &= shape * np.fmax(doubt, 1.0) >= POOR_FIX_SCORE
    poor = spikes & doubted
    steps_m, window = evidence.track.steps_m, 2 * RECEPTION_FIXES + 1
    leg_m = np.minimum(np.append(np.inf, steps_m), np.append(steps_m, np.inf))
    shown_m = maximum_filter1d(leg_m * poor, window, mode="constant")
    doubts = convolve1d(doubted.astype(int), np.ones(window), mode="constant")
    return poor | (
        spikes & (doubts >= POOR_RECEPTION_DOUBTS) & (leg_m < LIKE_ERROR_RATIO * shown_m)
    )


def error_classes(evidence: Evidence) -> dict[str, Mask]:
    """Return the fixes that meet each class's rule. The first that a fix meets names it."""
    geometric, no_trip = evidence.votes("geometric"), ~likely_trips(evidence)
    return {
        "block": blocks(evidence),
        "physiological": evidence.votes("speed") > 0,
        "state_anomaly": (geometric > 0)
        & too_fast_for_state(evidence.track, evidence.state_limits),
        "geometric_spike": (geometric >= 2) & no_trip,
        "kinematic_confluence": (geometric > 0) & (evidence.votes("kinematic") > 0) & no_trip,
        "poor_fix": poor_fixes(evidence),
        "argos_error": argos_errors(evidence),
        "consensus": (evidence.votes() >= evidence.voters().clip(1, QUORUM)) & no_trip,
    }


def class_aware(evidence: Evidence) -> Mask:
    """Remove the fixes that meet the rule of any class."""
    return np.logical_or.reduce(list(error_classes(evidence).values()))


def strict(evidence: Evidence) -> Mask:
    """Remove where geometric evidence meets kinematic or speed evidence, and in blocks."""
    agreed = (evidence.votes("geometric") > 0) & (evidence.votes("kinematic", "speed") > 0)
    return agreed | blocks(evidence) | argos_errors(evidence)


def majority(evidence: Evidence) -> Mask:
    """Remove where at least half of the detectors, and at least two, agree, and in blocks."""
    needed = np.minimum(np.maximum(evidence.voters() / 2, 2), evidence.voters().clip(1))
    return (evidence.votes() >= needed) | blocks(evidence) | argos_errors(evidence)


def any_flag(evidence: Evidence) -> Mask:
    """Remove every flagged fix."""
    return evidence.votes() > 0


def weighted_evidence(evidence: Evidence) -> Mask:
    """Remove where the logs of the scores add up to more than zero, and in blocks."""
    total = np.zeros(len(evidence.track))
    for score in evidence.scaled_scores():
        total += np.nan_to_num(np.log2(score.clip(*np.exp2(EVIDENCE_RANGE))))
    return (total > 0) | blocks(evidence)


RULES: dict[str, Rule] = {
    "class_aware": class_aware,
    "strict": strict,
    "majority": majority,
    "any": any_flag,
    "weighted_evidence": weighted_evidence,
}
