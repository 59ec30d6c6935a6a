"""Let the animal's pace vary: a factor, at least 1, on the noise of each step.

With one pace for the whole track, an animal that mostly rests is fitted as one that always rests,
and its flights become errors.
"""

import numpy as np
from scipy.special import softmax

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.banded import factorise, invert, solve
from movecleaner.statespace.ctcrw.laplace import Mode, mode_at
from movecleaner.statespace.ctcrw.model import Fixes, errors_at, running_median, steps_at
from movecleaner.statespace.ctcrw.student import WEIGHTED, Errors, quadratic

MEDIAN_FIXES = 3  # A median of this many keeps an excursion that two fixes show, and drops a spike.
ERROR_ALLOWANCE = 3.0  # A move counts by what it has beyond this many squared error scales.
FAST_QUANTILE = 0.99  # Of the pace. The very fastest steps may be two errors that agree.
MAX_PACE = 1e6  # A thousand times the usual speed.
POOLED_STEPS = 1.5  # The standard deviation of the window over which steps share their evidence.
WINDOW = softmax(-((np.arange(-6, 7) / POOLED_STEPS) ** 2) / 2)
PACE_UPDATES = 5
USUAL_PACE_WEIGHT = 2.5  # The prior: a pace of 1, worth this many of a step's 4 shocks.
HOLD_ROUNDS, LEAST_SPEEDING = 30, 3.0  # Of `hold_path`: rounds, and a round's least factor.


def near_top(values: Floats) -> float:
    """Return the `FAST_QUANTILE`. `numpy.quantile` takes ten times as long on a short track."""
    return np.interp(FAST_QUANTILE * (len(values) - 1), np.arange(len(values)), np.sort(values))


def first_pace(fixes: Fixes, theta: Floats) -> tuple[Fixes, Floats]:
    """Return the fixes with a pace that is learned from the believable moves, and their path.

    A move is believed if two fixes agree on it, or if one `precise` fix shows it and it is no
    faster than those that two agree on.
    """
    steps, errors, precise = steps_at(fixes, theta), errors_at(fixes, theta), fixes.precise
    allowance = ERROR_ALLOWANCE * running_median(errors.squared_scales(), MEDIAN_FIXES)
    usual = (steps.noise[1:, :, 0] + steps.carry[1:, :1] ** 2 * steps.noise[0, :, 2]).sum(axis=1)

    def pace_of(path: Floats) -> Floats:
        moves = (np.diff(path, axis=0) ** 2).sum(axis=1) - allowance[1:] - allowance[:-1]
        return (moves / np.where(usual > 0, usual, np.inf)).clip(1, MAX_PACE)

    path = running_median(errors.y, MEDIAN_FIXES)
    fastest = near_top(pace_of(path))
    needed = np.concatenate([[0], pace_of(np.where(precise[:, None], errors.y, path)), [0]])
    believed = precise & (np.maximum(needed[:-1], needed[1:]) <= fastest)
    path[believed] = errors.y[believed]
    fixes = fixes._replace(pace=pace_of(path))
    return fixes, learn_pace(fixes, theta, errors, path)


@kernel
def learn_pace(fixes: Fixes, theta: Floats, errors: Errors, positions: Floats) -> Floats:
    """Improve the fixes' pace in place, and return the positions that go with it.

    Each update weighs the fixes afresh. A step's pace is then the size of the shocks that the path
    took there, over the number of shocks that the fixes can show (MacKay 1992).
    """
    pace, zeros = fixes.pace, np.zeros((len(positions), 4))
    for _ in range(PACE_UPDATES):
        steps, (curvature, pull) = steps_at(fixes, theta), quadratic(errors, positions, WEIGHTED)
        hessian = factorise(steps, curvature)
        positions, _, shocks, _ = solve(steps, hessian, pull, zeros)
        variances = invert(steps, hessian)[1]
        taken, shown = np.zeros(len(pace)), np.zeros(len(pace))
        for i in range(len(pace)):
            for k in range(4):
                taken[i] += pace[i] * shocks[i + 1, k] * shocks[i + 1, k]
                shown[i] += 1 - variances[i + 1, k]
        for i in range(len(pace)):
            pace[i] = min(max(_pooled(taken, i) / _pooled(shown, i), 1.0), MAX_PACE)
    return positions


@kernel
def _pooled(values: Floats, i: int) -> float:
    """Return the prior's weight plus the mean of the values near `i`, mirrored at the ends."""
    total = USUAL_PACE_WEIGHT
    for k in range(len(WINDOW)):
        j = i + k - len(WINDOW) // 2
        while not 0 <= j < len(values):
            j = -1 - j if j < 0 else 2 * len(values) - 1 - j
        total += WINDOW[k] * values[j]
    return total


def hold_path(fixes: Fixes, theta: Floats, mode: Mode, within: Floats) -> tuple[Fixes, Mode]:
    """Raise the pace beside each fix that the path misses by more than `within`."""
    y = fixes.y
    for _ in range(HOLD_ROUNDS):
        misses = np.linalg.norm(y - mode.path.positions, axis=1)
        if not (loose := misses > within).any():
            break
        to_cover = np.maximum((misses * loose)[1:], (misses * loose)[:-1])
        usual = mode.steps.noise[1:, :, 0].sum(axis=1)
        speeding = (to_cover**2 / np.where(usual > 0, usual, np.inf)).clip(LEAST_SPEEDING)
        fixes = fixes._replace(pace=fixes.pace * np.where(to_cover > 0, speeding, 1.0))
        start = np.where(loose[:, None], y, mode.path.positions)
        mode = mode_at(fixes, theta, start)
    return fixes, mode
