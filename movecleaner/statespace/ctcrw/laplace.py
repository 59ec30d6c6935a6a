"""The Laplace approximation: the most likely path, and the likelihood."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.banded import Hessian, Path, factorise, solve
from movecleaner.statespace.ctcrw.movement import FLAT_VARIANCE, Steps
from movecleaner.statespace.ctcrw.student import (
    CONVEX,
    EXACT,
    WEIGHTED,
    Errors,
    quadratic,
    whitened,
)

MAX_NEWTON_STEPS = 100
MAX_HALVINGS = 20
FINE = 1e-7  # A gain of log-density that is lost in rounding.


class Mode(NamedTuple):
    """The most likely path, the true Hessian `newton`, and the `hessian` that gives its width.

    The two are one if `exact`. If not, the width is that of Gaussian fixes with the t's weights.
    The true Hessian turns singular wherever the path could as well follow a fix as leave it, and
    on sparse tracks that gives the likelihood false, infinite peaks.
    """

    steps: Steps
    errors: Errors
    exact: bool
    path: Path
    newton: Hessian
    hessian: Hessian
    nll: float  # The negative log-likelihood, with all its constants.


@kernel
def find_mode(steps: Steps, errors: Errors, start: Floats, exact: bool, settled: float) -> Mode:
    """Climb from the positions `start` to a most likely path, by damped Newton steps.

    They end with the first that gains less log-density than `settled`.
    """

    def expand(positions: Floats, bend: float) -> tuple[Hessian, Floats]:
        """Return the Hessian and the pull, with `bend` raised until the Hessian is positive."""
        while True:
            curvature, pull = quadratic(errors, positions, bend)
            hessian = factorise(steps, curvature)
            if hessian.is_positive:
                return hessian, pull
            if bend == WEIGHTED:
                raise FloatingPointError("The path's Hessian is not positive definite.")
            bend = CONVEX if bend == EXACT else WEIGHTED

    zeros = np.zeros((len(start), 4))
    path, cost = Path(start, zeros, zeros, zeros), math.inf
    for done in range(MAX_NEWTON_STEPS):
        newton, pull = expand(path.positions, EXACT if done else WEIGHTED)
        trial = solve(steps, newton, pull, zeros)
        for _ in range(MAX_HALVINGS):
            trial_cost = _cost(errors, trial)
            gain = cost - trial_cost
            if gain > -FINE:
                path, cost = trial, trial_cost
                break
            for old, new in zip(path, trial):  # noqa: B905 (numba has no `strict`)
                for i in range(len(new)):
                    for k in range(new.shape[1]):
                        new[i, k] = (old[i, k] + new[i, k]) / 2
        if not gain >= settled:
            break
    hessian = expand(path.positions, EXACT if exact else WEIGHTED)[0]
    nll = cost + _log_volume(steps, errors.whiten, hessian.pivots)
    return Mode(steps, errors, exact, path, hessian if exact else newton, hessian, nll)


@kernel
def _cost(errors: Errors, path: Path) -> float:
    """Return the negative log-density of the errors and the shocks, without its constants."""
    total, tail, shocks = 0.0, errors.tail, path.shocks
    for i in range(len(tail)):
        u, v = whitened(errors, path.positions, i)
        total += (0.5 / tail[i] + 1) * math.log1p(tail[i] * (u * u + v * v))
        for k in range(4):
            total += shocks[i, k] * shocks[i, k] / 2
    return total


@kernel
def _log_volume(steps: Steps, whiten: Floats, pivots: Floats) -> float:
    """Return the rest of the negative log-likelihood: the constants, and the determinant."""
    n_flat = 4 if steps.noise[0, 0, 2] == FLAT_VARIANCE else 2
    total = -n_flat * math.log(2 * math.pi * FLAT_VARIANCE) / 2
    for i in range(len(pivots)):
        area = abs(whiten[i, 0, 0] * whiten[i, 1, 1] - whiten[i, 0, 1] * whiten[i, 1, 0])
        determinant = pivots[i, 0] * pivots[i, 1] * pivots[i, 2] * pivots[i, 3]
        total += math.log(2 * math.pi * math.sqrt(determinant) / area)
    return total
