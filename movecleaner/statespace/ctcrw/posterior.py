"""The path at any times, as a Gaussian whose fixes have the weights that the fit gave them."""

from dataclasses import dataclass

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.statespace.ctcrw.banded import Hessian
from movecleaner.statespace.ctcrw.laplace import WEIGHTED, Mode
from movecleaner.statespace.ctcrw.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Posterior:
    """The most likely `states`: a position and a velocity on one axis, then on the other."""

    states: Floats
    _hessian: Hessian
    _asked: Ints

    def covariances(self) -> Floats:
        """Return the (n, 2, 2) covariances of the positions."""
        return self._hessian.invert()[0][self._asked, ::2, ::2]

    def departure(self, rng: np.random.Generator) -> Floats:
        """Return what one random path adds to `states`."""
        return self._hessian.draw(rng)[self._asked]


def posterior_at(t: Floats, model: Likelihood, theta: Floats, mode: Mode) -> Posterior:
    """Return the posterior at the times `t`, in their order."""
    times = np.append(model.fixes.t, t)
    order = np.argsort(times, kind="stable")
    curvature, pull = (
        np.concatenate([terms, np.zeros((len(t), *terms.shape[1:]))])[order]
        for terms in mode.errors.quadratic(mode.path.positions, WEIGHTED)
    )
    steps = model.steps(theta, times[order])
    hessian = Hessian(steps, steps.roots(), curvature)
    asked = np.argsort(order)[len(model.fixes.t) :]
    return Posterior(hessian.solve(pull).states[asked], hessian, asked)
