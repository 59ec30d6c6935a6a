"""The rules that remove fixes by their flags, for those who do not want the chain."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from movecleaner.arrays import Mask, run_numbers
from movecleaner.cleaning.evidence import Evidence, in_blocks
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.tracks.sensors import is_coarse

# In the weighted rule one detector can outvote two that find a fix ordinary, but not three.
EVIDENCE_RANGE = (-1.0, 2.5)

Rule: TypeAlias = Callable[[Evidence], Mask]


def blocks(evidence: Evidence) -> Mask:
    """Return the runs that a speed detector has cut off with a jump at each end."""
    return in_blocks(evidence.votes("speed") > 0)


def expand_blocks(removed: Mask, evidence: Evidence) -> Mask:
    """Remove the whole of each block that holds a removed fix."""
    in_block = blocks(evidence)
    block = run_numbers(in_block)
    return removed | (in_block & np.isin(block, block[removed]))


def argos_errors(evidence: Evidence) -> Mask:
    """Return the Argos fixes that a movement model rejects: the others see little of them."""
    flags = [flag for name, flag in evidence.items() if isinstance(evidence.detectors[name], Ctcrw)]
    return is_coarse(evidence.track) & np.any(flags, axis=0)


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


CLASS_AWARE = "class_aware"  # It goes by each fix's probability.
RULES: dict[str, Rule] = {
    "strict": strict,
    "majority": majority,
    "any": any_flag,
    "weighted_evidence": weighted_evidence,
}
