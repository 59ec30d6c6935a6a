"""Let the animal's pace vary: a factor, at least 1, on the noise of each step.

With one pace for the whole track, an animal that mostly rests is fitted as one that always rests,
and its flights become errors.
"""

import numpy as np
from scipy.ndimage import correlate1d
from scipy.special import softmax

from movecleaner.arrays import Floats, Mask
from movecleaner.statespace.ctcrw.banded import factorise, invert, solve
from movecleaner.statespace.ctcrw.laplace import Mode, find_mode
from movecleaner.statespace.ctcrw.likelihood import Likelihood, running_median
from movecleaner.statespace.ctcrw.movement import Steps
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


def first_path(steps: Steps, errors: Errors, precise: Mask) -> tuple[Floats, Floats]:
    """Return a path through the believable moves, and a pace at which these steps can follow it.

    A move is believed if two fixes agree on it, or if one `precise` fix shows it and it is no
    faster than those that two agree on.
    """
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
    return path, pace_of(path)


def learn_pace(model: Likelihood, theta: Floats, positions: Floats) -> Floats:
    """Improve the model's pace at fixed parameters, and return the positions that go with it.

    Each update weighs the fixes afresh. A step's pace is then the size of the shocks that the path
    took there, over the number of shocks that the fixes can show (MacKay 1992).
    """
    errors, zeros = model.errors(theta), np.zeros((len(positions), 4))
    for _ in range(PACE_UPDATES):
        steps, (curvature, pull) = model.steps(theta), quadratic(errors, positions, WEIGHTED)
        hessian = factorise(steps, curvature)
        positions, _, shocks, _ = solve(steps, hessian, pull, zeros)
        taken = model.pace * np.einsum("nk,nk->n", shocks, shocks)[1:]
        shown = 4 - np.einsum("nk->n", invert(steps, hessian)[1])[1:]
        taken, shown = USUAL_PACE_WEIGHT + correlate1d([taken, shown], WINDOW)
        model.pace = (taken / shown).clip(1, MAX_PACE)
    return positions


def hold_path(model: Likelihood, theta: Floats, mode: Mode, within: Floats) -> Mode:
    """Raise the model's pace beside each fix that the path misses by more than `within`."""
    y = model.fixes.y
    for _ in range(HOLD_ROUNDS):
        misses = np.linalg.norm(y - mode.path.positions, axis=1)
        if not (loose := misses > within).any():
            break
        to_cover = np.maximum((misses * loose)[1:], (misses * loose)[:-1])
        usual = mode.steps.noise[1:, :, 0].sum(axis=1)
        speeding = (to_cover**2 / np.where(usual > 0, usual, np.inf)).clip(LEAST_SPEEDING)
        model.pace = model.pace * np.where(to_cover > 0, speeding, 1.0)
        start = np.where(loose[:, None], y, mode.path.positions)
        mode = find_mode(model.steps(theta), mode.errors, start, exact=False)
    return mode
