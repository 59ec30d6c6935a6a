"""Where the fixes put the animal: at any time, at a fix without that fix, and a step ahead.

Each fix counts as a Gaussian one, with the weight that the fit gave it.
"""

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.banded import carry_spread, factorise, invert, solve
from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.likelihood import Likelihood
from movecleaner.statespace.ctcrw.movement import Steps
from movecleaner.statespace.ctcrw.student import WEIGHTED, inverse, quadratic

N_FACTORS = 200  # Quantiles of the factor on a Gaussian error's variance that makes it a t.
LEAST_SHARE = 1e-15  # Keeps the normal score of a wild fix finite.


class Posterior:
    """The path at the times `t`, in their order.

    Attributes
    ----------
    states : ndarray of shape (n, 4)
        The most likely position and velocity on one axis, then on the other.
    """

    def __init__(self, t: Floats, model: Likelihood, theta: Floats, mode: Mode) -> None:
        times = np.append(model.fixes.t, t)
        order = np.argsort(times, kind="stable")
        curvature, self._pull = (
            np.concatenate([terms, np.zeros((len(t), *terms.shape[1:]))])[order]
            for terms in quadratic(mode.errors, mode.path.positions, WEIGHTED)
        )
        self._steps = model.steps(theta, times[order])
        self._hessian = factorise(self._steps, curvature)
        self._asked = np.argsort(order)[len(model.fixes.t) :]
        self.states = self._solve(np.zeros((len(times), 4)))

    def covariances(self) -> Floats:
        """Return the (n, 2, 2) covariances of the positions."""
        return invert(self._steps, self._hessian)[0][self._asked, ::2, ::2]

    def departure(self, rng: np.random.Generator) -> Floats:
        """Return what one random path adds to `states`."""
        pivots = self._hessian.pivots
        return self._solve(rng.standard_normal(pivots.shape) / np.sqrt(pivots)) - self.states

    def _solve(self, scatter: Floats) -> Floats:
        return solve(self._steps, self._hessian, self._pull, scatter).states[self._asked]


def leave_one_out(mode: Mode) -> tuple[Floats, Floats]:
    """Return where the other fixes put the animal at each fix, with (n, 2, 2) covariances."""
    curvature, pull = quadratic(mode.errors, mode.path.positions, WEIGHTED)
    with_it = invert(mode.steps, factorise(mode.steps, curvature))[0][:, ::2, ::2]
    covariance, positions = inverse(inverse(with_it) - curvature), mode.path.positions[..., None]
    return (positions - covariance @ (pull[..., None] - curvature @ positions))[..., 0], covariance


def one_step_residuals(mode: Mode, to_axes: Floats) -> Floats:
    """Return each fix's normal score on two axes, into which `to_axes` turns a move."""
    y, whiten, tail = mode.errors
    curvature, _ = quadratic(mode.errors, mode.path.positions, WEIGHTED)
    expected, spread = forecast(mode.steps, y, curvature)
    apart = (to_axes @ (y - expected)[..., None])[..., 0]
    of_place = np.einsum("nab,nbc,nac->na", to_axes, spread, to_axes)
    of_error = ((to_axes @ inverse(whiten)) ** 2).sum(axis=2)
    tails, kind = np.unique(tail, return_inverse=True)
    beyond = np.zeros_like(y)
    for share in (np.arange(N_FACTORS) + 0.5) / N_FACTORS:
        factor = 1 / (tails * chdtri(1 / tails, share))
        beyond += ndtr(-abs(apart) / np.sqrt(of_place + factor[kind, None] * of_error))
    return -np.sign(apart) * ndtri((beyond / N_FACTORS).clip(LEAST_SHARE))


@kernel
def forecast(steps: Steps, y: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    """Return where the earlier fixes put the animal at each, with covariances: NaN at the first.

    It is a Kalman filter, which takes in each fix as two measurements with unit errors.
    """
    carry, shift, drift, noise, _ = steps
    expected, spreads = np.full((len(y), 2), np.nan), np.full((len(y), 2, 2), np.nan)
    state, spread, gain = np.zeros(4), np.zeros((4, 4)), np.zeros(4)
    determinant = curvature[0, 0, 0] * curvature[0, 1, 1] - curvature[0, 0, 1] ** 2
    spread[0, 2] = spread[2, 0] = -curvature[0, 0, 1] / determinant
    for a in range(2):
        state[2 * a], state[2 * a + 1] = y[0, a], drift[a]
        spread[2 * a, 2 * a] = curvature[0, 1 - a, 1 - a] / determinant
        spread[2 * a + 1, 2 * a + 1] = noise[0, a, 2]
    for i in range(1, len(y)):
        for p in (0, 2):
            state[p] += carry[i, 0] * state[p + 1] + shift[i, 0] * drift[p // 2]
            state[p + 1] = carry[i, 1] * state[p + 1] + shift[i, 1] * drift[p // 2]
            carry_spread(spread, p, carry[i, 0], carry[i, 1])
            for a in range(2):
                for b in range(2):
                    spread[p + a, p + b] += noise[i, p // 2, a + b]
        for a in range(2):
            expected[i, a] = state[2 * a]
            for b in range(2):
                spreads[i, a, b] = spread[2 * a, 2 * b]
        root = np.sqrt(curvature[i, 0, 0])  # The rows of the curvature's Cholesky factor.
        shared = curvature[i, 0, 1] / root
        for u, v in ((root, shared), (0.0, np.sqrt(curvature[i, 1, 1] - shared * shared))):
            for a in range(4):
                gain[a] = spread[a, 0] * u + spread[a, 2] * v
            variance = 1 + gain[0] * u + gain[2] * v
            miss = u * (y[i, 0] - state[0]) + v * (y[i, 1] - state[2])
            for a in range(4):
                state[a] += gain[a] * miss / variance
                for b in range(4):
                    spread[a, b] -= gain[a] * gain[b] / variance
    return expected, spreads
