"""From the odds on overlapping runs of fixes to a probability for each fix."""

import math

import numpy as np

from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.kernel import kernel


@kernel
def run_probabilities(
    n_fixes: int, first: Ints, length: Ints, log_odds: Floats
) -> tuple[Floats, float]:
    """Return the probability that each run is wrong, and the log of the sum over all accounts.

    An account of a track calls some runs wrong, with a good fix between any two, and its odds are
    the product of theirs. This is the forward-backward algorithm. Runs are sorted by `first`.
    """
    forward, backward = np.full(n_fixes + 2, -np.inf), np.zeros(n_fixes + 2)
    forward[0], run = 0.0, 0
    for fix in range(n_fixes + 1):
        forward[fix + 1] = _add_logs(forward[fix + 1], forward[fix])
        while run < len(first) and first[run] == fix:
            free = fix + length[run] + 1  # The first fix that can start another run.
            forward[free] = _add_logs(forward[free], forward[fix] + log_odds[run])
            run += 1
    total, chances = forward[-1], np.empty(len(first))
    for fix in range(n_fixes - 1, -1, -1):
        backward[fix] = backward[fix + 1]
        while run and first[run - 1] == fix:
            run -= 1
            onward = log_odds[run] + backward[fix + length[run] + 1]
            backward[fix] = _add_logs(backward[fix], onward)
            chances[run] = math.exp(forward[fix] + onward - total)
    return chances, total


@kernel
def sum_by_fix(n_fixes: int, first: Ints, length: Ints, values: Floats) -> Floats:
    """Return, for each fix, the sum of the values of the runs that hold it."""
    sums = np.zeros(n_fixes)
    for run in range(len(first)):
        for fix in range(first[run], first[run] + length[run]):
            sums[fix] += values[run]
    return sums


@kernel
def _add_logs(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low < high - 30 else high + math.log1p(math.exp(low - high))
