"""What the detectors say of a track's fixes, and the classes of error that their flags show."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from movecleaner.cleaning.states import too_fast_for_state
from movecleaner.detectors._maths.movement import is_trip_from_rest
from movecleaner.detectors._maths.reach import MARGIN
from movecleaner.detectors._maths.thresholds import Limits
from movecleaner.detectors.base import Detection, Detector, run_detector
from movecleaner.detectors.catalogue import DETECTORS
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.arrays import Floats, Ints, Mask, runs
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track

BLOCK_MIN_FIXES = 2
QUORUM = 3
UNLISTED = {kind().name: kind for kind in DETECTORS.values() if kind.kind != "decisive"}
TRIP_REACH_SHARE = 1 / MARGIN  # No farther than the animal has been seen to go in that time.
# The two scores multiplied. Most doubted fixes are good: a slight doubt needs a plain spike.
POOR_FIX_SCORE = 2.25


@dataclass(frozen=True, eq=False)
class Evidence(Mapping[str, Mask]):
    """What the detectors say of a track: a mapping from each detector's name to its flags.

    A rule may also ask for a built-in detector that is not listed, such as ``"bridge"``. It is then
    run, at its defaults.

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
        if name in self.detections:
            return self.detections[name].flag
        if name not in self.detectors:
            detector = UNLISTED[name]()
            with suppress(MissingColumnError):
                return run_detector(detector.fit([self.track]), self.track).flag
        return np.zeros(len(self.track), dtype=bool)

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

    def of_flags(self) -> "Evidence":
        """Return the evidence of the detectors that give no probability. The others still count."""
        silent = Detection(np.full(len(self.track), np.nan), np.zeros(len(self.track), dtype=bool))
        flags = {name: d if d.p_error is None else silent for name, d in self.detections.items()}
        return replace(self, detections=flags)

    def suspicion(self) -> Floats:
        """Return the mean of the scores, each brought between 0 and 1."""
        total, judges = np.zeros(len(self.track)), np.zeros(len(self.track), dtype=np.int16)
        for score in self.scaled_scores():
            total += np.fmax(1 - 1 / (1 + score), 0.0)
            judges += ~np.isnan(score)
        return total / np.maximum(judges, 1)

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


def flag_classes(evidence: Evidence) -> dict[str, Mask]:
    """Return the fixes whose flags meet each class's rule. The first that a fix meets names it."""
    classes = {
        "block": blocks(evidence),
        "physiological": evidence.votes("speed") > 0,
        "state_anomaly": too_fast_for_state(evidence.track, evidence.state_limits),
    }
    if not evidence.votes("geometric", "kinematic", "quality").any():
        return classes
    geometric, no_trip = evidence.votes("geometric"), ~likely_trips(evidence)
    shape, doubt = (
        np.fmax.reduce([*evidence.scores(kind), 0.0 * geometric])
        for kind in ("geometric", "quality")
    )
    return classes | {
        "geometric_spike": (geometric >= 2) & no_trip,
        "kinematic_confluence": (geometric > 0) & (evidence.votes("kinematic") > 0) & no_trip,
        "poor_fix": (geometric > 0)
        & (evidence.votes("quality") > 0)
        & (shape * doubt >= POOR_FIX_SCORE),
        "consensus": (evidence.votes() >= evidence.voters().clip(1, QUORUM)) & no_trip,
    }
