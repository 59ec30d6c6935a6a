"""Move persistence (Jonsen et al. 2019): the share of its velocity that is left after one step.

Each step adds new velocity of one variance throughout, so persistent movement is also fast. The
movement model forecasts every fix at each of a range of persistences. A hidden Markov chain on
that range, a random walk of the logit, then says which forecasts were the best at each time.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.forecasts import forecast
from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.model import make_steps
from movecleaner.statespace.ctcrw.student import WEIGHTED, inverse, quadratic

LOGITS = np.linspace(-4.0, 4.0, 25)
WANDERS = 0.2 * 1.6 ** np.arange(5)  # Standard deviations of the logit's change in a step, to try.
LEAP_CHANCE = 1e-3  # In a step, to any other persistence.
# A step's first fixes are used until they place the animal to within this share of a usual change
# of velocity. More would make the index describe turns within the step.
ENOUGH = 0.25
MAX_STEPS = 500_000  # They take a minute, and a gigabyte.
QUANTILES = (0.5, 0.025, 0.975)


def move_persistence(t: Floats, mode: Mode, step: float, at: Floats) -> Floats:
    """Return the median and the 95% interval, as columns, of the persistence at the times `at`."""
    slot, y, positions = ((t - t[0]) // step).astype(int), mode.errors.y, mode.path.positions
    if slot[-1] > MAX_STEPS:
        raise InputError(f"move persistence takes at most {MAX_STEPS:,} steps, so give longer ones")
    grid = t[0] + step * (np.arange(slot[-1] + 1) - 0.5)  # A fix shows the step that led to it.
    # The typical change from one step to the next, on one axis.
    places = [np.interp(t + side * step, t, axis) for side in (-1, 1) for axis in positions.T]
    changes = np.column_stack(places).reshape(-1, 2, 2).sum(axis=1) - 2 * positions
    curvature = quadratic(mode.errors, positions, WEIGHTED)[0]
    precision = np.sqrt(np.linalg.det(curvature))
    change = max(np.sqrt(np.mean(changes**2)), 1e-3 / np.sqrt(precision.max()))
    before = precision.cumsum() - precision
    used = before - before[slot.searchsorted(slot)] < (ENOUGH * change) ** -2
    t, y, slot, errors = t[used], y[used], slot[used], inverse(curvature[used])

    def fit(log_change: float) -> tuple[float, Floats]:
        scores = np.empty((len(grid), len(LOGITS)))
        for k, kept in enumerate(expit(LOGITS)):
            beta = -np.log(kept) / step
            sigma = np.exp(log_change) / step * np.sqrt(2 * beta / (1 - kept**2))
            steps = make_steps(t, beta, (sigma, sigma), (0.0, 0.0), True, np.ones(len(t)))
            scores[:, k] = np.bincount(slot[1:], -forecast(steps, y, errors).scores / 2, len(grid))
        top = scores.max(axis=1, keepdims=True)
        value, shares = max(
            (_forward_backward(np.exp(scores - top), _switches(wander)) for wander in WANDERS),
            key=lambda found: found[0],
        )
        return value + top.sum(), shares

    bounds = np.log(change) + np.array([-2.0, 2.0])
    best = minimize_scalar(lambda x: -fit(x)[0], bounds=bounds, options={"xatol": 0.05})
    shares = fit(best.x)[1]
    # Interpolate the quantiles, with each logit's probability spread evenly over its cell.
    before, cell = shares.cumsum(axis=1) - shares, LOGITS[1] - LOGITS[0]
    logits = [((q - before) / shares.clip(1e-300)).clip(0, 1).sum(axis=1) for q in QUANTILES]
    return expit(LOGITS[0] + cell * (np.array([np.interp(at, grid, x) for x in logits]).T - 0.5))


def _switches(wander: float) -> Floats:
    """Return the chance of going from each logit to each other in one step."""
    moves = np.exp(-(((LOGITS[:, None] - LOGITS) / wander) ** 2) / 2)
    return (1 - LEAP_CHANCE) * moves / moves.sum(axis=1, keepdims=True) + LEAP_CHANCE / len(LOGITS)


@kernel
def _forward_backward(likelihoods: Floats, switches: Floats) -> tuple[float, Floats]:
    """Return the log-likelihood of all the steps, and each one's chance of each logit."""
    shares, total = likelihoods.copy(), 0.0
    for i in range(len(shares)):
        if i:
            shares[i] *= shares[i - 1] @ switches
        total += np.log(shares[i].sum())
        shares[i] /= shares[i].sum()
    for i in range(len(shares) - 2, -1, -1):
        shares[i] *= switches @ (shares[i + 1] / (shares[i] @ switches))
    return total, shares
