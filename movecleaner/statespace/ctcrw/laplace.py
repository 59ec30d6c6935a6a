"""The Laplace approximation: the most likely path, and the likelihood."""

from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.statespace.ctcrw.banded import Hessian, Path
from movecleaner.statespace.ctcrw.movement import FLAT_VARIANCE, Steps
from movecleaner.statespace.ctcrw.student import Errors

EXACT, CONVEX, WEIGHTED = -1.0, 0.2, 1.0  # Values of `least_bend`: see `Errors.quadratic`.
MAX_NEWTON_STEPS = 100
MAX_HALVINGS = 20
# A Newton step that gains less log-density than this is the last. The next would gain far less.
FINE, ROUGH = 1e-7, 0.1


class Mode(NamedTuple):
    """The most likely path, the true Hessian `newton`, and the `hessian` that gives its width.

    The two are one if `exact`. If not, the width is that of Gaussian fixes with the t's weights.
    The true Hessian turns singular wherever the path is torn between following a fix and leaving
    it, which on sparse tracks digs bottomless pits into the likelihood.
    """

    steps: Steps
    errors: Errors
    path: Path
    cost: float  # Of the path's shocks and errors.
    newton: Hessian
    hessian: Hessian
    exact: bool

    def nll(self) -> float:
        """Return the negative log-likelihood, with all its constants."""
        whiten = self.errors.whiten
        areas = np.abs(whiten[:, 0, 0] * whiten[:, 1, 1] - whiten[:, 0, 1] * whiten[:, 1, 0])
        n_flat = np.count_nonzero(self.steps.noise[0] == FLAT_VARIANCE)
        return float(
            self.cost
            + np.log(2 * np.pi / areas).sum()
            + np.log(self.hessian.pivots).sum() / 2
            - n_flat * np.log(2 * np.pi * FLAT_VARIANCE) / 2
        )


def find_mode(
    steps: Steps, errors: Errors, start: Floats, exact: bool, settled: float = FINE
) -> Mode:
    """Climb from the positions `start` to a most likely path, by damped Newton steps."""
    roots = steps.roots()

    def newton(positions: Floats, *bends: float) -> tuple[Hessian, Floats]:
        for bend in bends:
            curvature, pull = errors.quadratic(positions, bend)
            if (hessian := Hessian(steps, roots, curvature)).is_positive:
                return hessian, pull
        raise FloatingPointError("The path's Hessian is not positive definite.")

    hessian, pull = newton(start, WEIGHTED)
    path = hessian.solve(pull)
    cost = _joint_cost(errors, path)
    for _ in range(MAX_NEWTON_STEPS):
        hessian, pull = newton(path.positions, EXACT, CONVEX, WEIGHTED)
        trial = hessian.solve(pull)
        for _ in range(MAX_HALVINGS):
            if (gain := cost - _joint_cost(errors, trial)) > -FINE:
                path, cost = trial, cost - gain
                break
            trial = Path(*((old + new) / 2 for old, new in zip(path, trial, strict=True)))
        if gain < settled:
            break
    if exact:
        hessian = newton(path.positions, EXACT, CONVEX, WEIGHTED)[0]
    measured = hessian if exact else newton(path.positions, WEIGHTED)[0]
    return Mode(steps, errors, path, cost, hessian, measured, exact)


def _joint_cost(errors: Errors, path: Path) -> float:
    return errors.cost(path.positions) + float(np.vdot(path.shocks, path.shocks)) / 2
