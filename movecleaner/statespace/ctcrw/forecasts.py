"""Where the fixes put the animal: at any time, at a fix without that fix, and a step ahead.

Each fix counts as a Gaussian one, with the weight that the fit gave it.
"""

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from movecleaner.arrays import Floats
from movecleaner.statespace.ctcrw.banded import factorise, invert, solve
from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.model import Fixes, Steps, steps_at
from movecleaner.statespace.ctcrw.student import WEIGHTED, inverse, quadratic
from movecleaner.statespace.kalman import Filtered, System, run_filter

N_FACTORS = 200  # Quantiles of the factor on a Gaussian error's variance that makes it a t.
VAGUE_START = 1e6  # An unknown first velocity has this many times the variance that a step adds.
LEAST_SHARE = 1e-15  # Keeps the normal score of a wild fix finite.


class Posterior:
    """The path at the times `t`. Its `states` are the position and velocity on each axis."""

    def __init__(self, t: Floats, fixes: Fixes, theta: Floats, mode: Mode) -> None:
        times = np.append(fixes.t, t)
        order = np.argsort(times, kind="stable")
        curvature, self._pull = (
            np.concatenate([terms, np.zeros((len(t), *terms.shape[1:]))])[order]
            for terms in quadratic(mode.errors, mode.path.positions, WEIGHTED)
        )
        pace = fixes.pace.take(fixes.t.searchsorted(times[order][1:]) - 1, mode="clip")
        self._steps = steps_at(fixes._replace(t=times[order], pace=pace), theta)
        self._hessian = factorise(self._steps, curvature)
        self._asked = np.argsort(order)[len(fixes.t) :]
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
    hessian = factorise(mode.steps, curvature) if mode.exact else mode.hessian
    with_it = invert(mode.steps, hessian)[0][:, ::2, ::2]
    covariance, positions = inverse(inverse(with_it) - curvature), mode.path.positions[..., None]
    return (positions - covariance @ (pull[..., None] - curvature @ positions))[..., 0], covariance


def one_step_residuals(mode: Mode, to_axes: Floats) -> Floats:
    """Return each fix's normal score on two axes, into which `to_axes` turns a move."""
    (y, whiten, tail), n = mode.errors, len(to_axes)
    errors = inverse(quadratic(mode.errors, mode.path.positions, WEIGHTED)[0])
    states = np.empty((n - 1, 4)), np.empty((n - 1, 4, 4))
    misses, spread = np.full((n, 2), np.nan), np.full((n, 2, 2), np.nan)
    misses[1:] = forecast(mode.steps, y, errors, states).innovations
    spread[1:] = states[1][:, ::2, ::2]
    apart = np.einsum("nab,nb->na", to_axes, misses)
    of_place = np.einsum("nab,nbc,nac->na", to_axes, spread, to_axes)
    of_error = ((to_axes @ inverse(whiten)) ** 2).sum(axis=2)
    tails, kind = np.unique(tail, return_inverse=True)
    beyond = np.zeros_like(y)
    for share in (np.arange(N_FACTORS) + 0.5) / N_FACTORS:
        factor = 1 / (tails * chdtri(1 / tails, share))
        beyond += ndtr(-abs(apart) / np.sqrt(of_place + factor[kind, None] * of_error))
    return -np.sign(apart) * ndtri((beyond / N_FACTORS).clip(LEAST_SHARE))


def forecast(
    steps: Steps, y: Floats, errors: Floats, states: tuple[Floats, Floats] | None = None
) -> Filtered:
    """Run the Kalman filter from the first fix on. `errors` are the (n, 2, 2) covariances."""
    carry, shift, drift, noise, _ = steps
    transitions, noises = np.zeros((2, len(y), 4, 4))
    for axis, own in enumerate([slice(0, 2), slice(2, 4)]):
        transitions[:, own, own][..., 1], transitions[:, 2 * axis, 2 * axis] = carry, 1
        noises[:, own, own] = noise[:, axis, [[0, 1], [1, 2]]]
    first = noises[0].clip(max=VAGUE_START * noise[1:, :, 2].max(initial=1e-300))
    first[::2, ::2], seen = errors[0], np.eye(4)[::2]
    system = System(transitions[1:], noises[1:], seen, errors[1:], y[0] @ seen, first)
    without_drift = y - (carry[:, :1] + shift[:, :1]).cumsum(axis=0) * drift
    return run_filter(without_drift[1:], system, np.zeros(len(y) - 1, dtype=bool), states=states)
