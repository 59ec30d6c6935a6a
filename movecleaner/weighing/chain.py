"""Weigh all the runs of a track together, so that one bad fix cannot vouch for the next.

An *account* of a track is a set of runs that are wrong, with a good fix between any two. Its odds
are the product of theirs. The forward-backward algorithm sums over all accounts.
"""

import math

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel


@kernel
def _log_add(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b))) if min(a, b) > -np.inf else max(a, b)


@kernel
def run_chances(n_fixes: int, runs: Ints, log_odds: Floats) -> Floats:
    """Return the probability that each run is wrong. `runs` holds sorted rows of (first, stop).

    >>> run_chances(3, np.array([[1, 2], [2, 3]]), np.zeros(2))
    array([0.333..., 0.333...])
    """
    # The log of the summed odds of what may come before, and after, a run that starts at each fix.
    before, after = np.full(n_fixes + 2, -np.inf), np.zeros(n_fixes + 2)
    before[0], run = 0.0, 0
    for fix in range(n_fixes):
        while run < len(runs) and runs[run, 0] == fix:
            free = runs[run, 1] + 1
            before[free], run = _log_add(before[free], before[fix] + log_odds[run]), run + 1
        before[fix + 1] = _log_add(before[fix + 1], before[fix])
    for fix in range(n_fixes - 1, -1, -1):
        after[fix] = after[fix + 1]
        while run > 0 and runs[run - 1, 0] == fix:
            run -= 1
            after[fix] = _log_add(after[fix], log_odds[run] + after[runs[run, 1] + 1])
    chances = np.empty(len(runs))
    for run in range(len(runs)):
        total = before[runs[run, 0]] + log_odds[run] + after[runs[run, 1] + 1]
        chances[run] = math.exp(min(total - after[0], 0.0))
    return chances


@kernel
def fix_chances(n_fixes: int, runs: Ints, chances: Floats) -> tuple[Floats, Ints]:
    """Return each fix's probability of being wrong, and its likeliest run, or -1 if it has none."""
    p_error, likeliest = np.zeros(n_fixes), np.full(n_fixes, -1)
    for run in range(len(runs)):
        for fix in range(runs[run, 0], runs[run, 1]):
            p_error[fix] = min(p_error[fix] + chances[run], 1.0)
            if likeliest[fix] < 0 or chances[run] > chances[likeliest[fix]]:
                likeliest[fix] = run
    return p_error, likeliest
