"""Rules that turn scores, on a logarithmic scale where higher is rarer, into a limit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from movecleaner.arrays import Floats
from movecleaner.tracks.track import Track

TAIL_SHARE = 1 / 7  # The upper part of the scores, which falls off roughly exponentially.
MIN_TAIL_SCORES = 5
MIN_GAP = 1.0  # For scores that are nearly all equal.
APART_SHARE = 0.01  # What more of the fixes do is behaviour.
APART_RATIO = 3.0
VALLEY_BINS = 512
VALLEY_DEPTH = 0.3  # A valley is lower than this share of the peak, and of the rise beyond it.
MIN_STATE_FIXES = 30  # A rarer state uses the whole track's limit.


def _tail(scores: Floats) -> tuple[Floats, float]:
    """Return the sorted upper tail, and its exponential scale, which outliers do not inflate."""
    count = min(max(round(TAIL_SHARE * len(scores)), MIN_TAIL_SCORES), len(scores))
    tail = np.sort(np.partition(scores, -count)[-count:])
    return tail, float(tail[count // 2] - tail[0]) / math.log(2)


def gap_limit(scores: Floats, level: float = 0.01) -> float:
    """Return the limit at the first wide gap in the upper tail, or one gap above the top.

    In an exponential tail the widest spacing is the last one. A gap is wide if even that
    spacing would exceed it with probability `level`, so clean scores are seldom cut.

    >>> scores = np.append(np.random.default_rng(0).normal(size=500), [12.0, 30.0])
    >>> int((scores > gap_limit(scores)).sum())
    2
    """
    tail, scale = _tail(scores)
    return _first_gap(tail, max(-scale * math.log(level), MIN_GAP))


def ratio_limit(scores: Floats) -> float:
    """Return the limit for the logs of sizes: a few that stand apart from all the rest are cut.

    The sizes of a track that mixes rest and flight have no exponential tail to measure a gap by.
    """
    count = min(math.ceil(APART_SHARE * len(scores)) + 1, len(scores))
    return _first_gap(np.sort(np.partition(scores, -count)[-count:]), math.log(APART_RATIO))


def _first_gap(tail: Floats, gap: float) -> float:
    return float(tail[np.argmax(np.diff(tail, append=np.inf) > gap)] + gap)


def valley_limit(scores: Floats) -> float:
    """Return the first deep valley in the scores' density above its peak, else the top score."""
    low, high = np.quantile(scores, [0.25, 0.75])
    # The normal range of the bulk: a narrower kernel finds valleys between any two tail scores.
    bandwidth = (high - low) / 2
    if bandwidth <= 0:
        return gap_limit(scores)
    top = min(scores.max(), high + VALLEY_BINS / 4 * bandwidth)
    counts, edges = np.histogram(scores.clip(low, top), VALLEY_BINS, (low, top + bandwidth))
    density = scipy.ndimage.gaussian_filter1d(
        counts.astype(float), bandwidth / (edges[1] - edges[0])
    )
    beyond = np.maximum.accumulate(density[::-1])[::-1]
    before = np.maximum.accumulate(density)
    valleys = (density < VALLEY_DEPTH * np.minimum(before, beyond)) & (edges[:-1] > high)
    return float(edges[valleys.argmax()] if valleys.any() else scores.max())


def significance_limit(scores: Floats, level: float = 0.05) -> float:
    """Return the score that an exponential tail passes in a share `level` of such tracks."""
    tail, scale = _tail(scores)
    return float(tail[0] + scale * math.log(len(tail) / level))


def percentile_limit(scores: Floats, level: float = 0.001) -> float:
    """Return the score that a share `level` of the scores pass, whether wrong or not."""
    return float(np.quantile(scores, 1 - level))


@dataclass(frozen=True)
class Limits:
    """A limit for a whole track, and one for each behavioural state that is common enough."""

    overall: float
    by_state: dict[str, float]

    @classmethod
    def learn(
        cls, rule: Callable[[Floats], float], tracks: Sequence[Track], scores: Sequence[Floats]
    ) -> "Limits":
        """Apply `rule` to the scores of all the fixes of `tracks`, and to those of each state."""
        pooled = np.concatenate(scores)
        known = np.isfinite(pooled)
        by_state = {}
        if all(track.state is not None for track in tracks):
            states = np.concatenate([np.asarray(track.state) for track in tracks])
            for state in np.unique(states):
                own = pooled[known & (states == state)]
                if state and len(own) >= MIN_STATE_FIXES:
                    by_state[str(state)] = rule(own)
        return cls(rule(pooled[known]) if known.any() else np.inf, by_state)

    def of(self, track: Track) -> Floats:
        """Return the limit of each fix."""
        limits = np.full(len(track), self.overall)
        for state, limit in self.by_state.items():
            limits[track.state == state] = limit
        return limits
