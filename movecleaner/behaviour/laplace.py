"""Fit coefficients and penalty weights by the Laplace marginal likelihood.

With penalised coefficients b of prior precision Q, and H the information on them, it is

    l(c) - b'Qb / 2 + log|Q| / 2 - log|H + Q| / 2,  at the b that maximises the first two terms.

Each round expands l to second order, and the last term to first order, around the coefficients c.
Choosing Q in that expansion takes no pass over the data. The last term also pulls on the fixed
coefficients; it does so as a linear *tilt* of the penalised likelihood, so one search finds all of
c. The expansion has the true gradient, so the rounds stop at the true maximum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import approx_fprime, minimize

from movecleaner.arrays import Floats, Ints
from movecleaner.tracks.parallel import Progress

MAX_ROUNDS = 40
LOG_WEIGHT_RANGE = (-14.0, 18.0)  # From no penalty to speak of, to a term that has vanished.
MAX_LOG_WEIGHT_STEP = 4.0  # About as far as one expansion can be trusted.
# Ever more careful steps: the share of the way to the new weights, and the spring's stiffness.
ATTEMPTS = ((1.0, 0.01), (0.3, 0.3), (0.1, 10.0), (0.01, 300.0))
NEGLIGIBLE_GAIN = 1e-3  # In log-likelihood: a twentieth of a standard error away.
TOLERABLE_GAIN = 0.05  # A fit has converged if the expansion promises no more gain than this.
NO_INFORMATION = 0.01  # A standard error over 10, on a log scale: the data do not bound it.
SECOND_DIFFERENCE, THIRD_DIFFERENCE = 1e-6, 1e-3  # Steps for numerical derivatives.

Objective: TypeAlias = Callable[[Floats], tuple[float, Floats]]  # A value, and its gradient.


class Prior:
    """The penalties: for each, the positions of its coefficients and the matrices to weigh.

    `animal` says which one animal each coefficient acts on, or is -1. Those of different animals
    do not interact, so derivatives are found by nudging a `group` that has one of each.
    """

    def __init__(self, animal: Ints, penalties: Sequence[tuple[Ints, list[Floats]]]) -> None:
        self.size, same, shared = len(animal), animal[:, None] == animal, animal < 0
        self.group = np.tril(same, -1).sum(axis=1) + ~shared * shared.sum()
        # How much the nudge of each row's group counts for its interaction with each column.
        self.shares = same + 2 * np.outer(shared, ~shared)
        self.nudges = np.eye(self.group.max() + 1)[:, self.group]
        self.parts = [(places, matrix) for places, matrices in penalties for matrix in matrices]
        self.random = np.array([place for places, _ in penalties for place in places], dtype=int)
        self.block = np.ix_(self.random, self.random)

    def precision(self, log_weights: Floats) -> Floats:
        """Return Q, padded with zeros for the fixed coefficients."""
        total = np.zeros((self.size, self.size))
        for (places, matrix), weight in zip(self.parts, np.exp(log_weights), strict=True):
            total[np.ix_(places, places)] += weight * matrix
        return total

    def pulls(self, log_weights: Floats, coefficients: Floats) -> Floats:
        """Return the derivative of Qc by each log weight, one a row."""
        rows = np.zeros((len(self.parts), self.size))
        for row, (places, matrix) in zip(rows, self.parts, strict=True):
            row[places] = matrix @ coefficients[places]
        return rows * np.exp(log_weights)[:, None]

    def log_volume(self, log_weights: Floats, curvature: Floats) -> tuple[float, Floats]:
        """Return (log|Q| - log|H + Q|) / 2, and its gradient."""
        prior = self.precision(log_weights)[self.block]
        value = np.linalg.slogdet(prior)[1] - np.linalg.slogdet(prior + curvature)[1]
        narrowing = np.zeros((self.size, self.size))
        narrowing[self.block] = np.linalg.inv(prior) - np.linalg.inv(prior + curvature)
        traces = [np.sum(narrowing[np.ix_(own, own)] * matrix) for own, matrix in self.parts]
        return float(value) / 2, np.exp(log_weights) * traces / 2


@dataclass
class Fit:
    """The penalised maximum for given weights, and the expansion around it."""

    likelihood: Objective
    prior: Prior
    log_weights: Floats
    coefficients: Floats
    converged: bool = False

    def __post_init__(self) -> None:
        self.precision = self.prior.precision(self.log_weights)
        unpenalised, self.gradient = self.likelihood(self.coefficients)
        nudged = self._gradients(SECOND_DIFFERENCE * self.prior.nudges)
        slopes = np.nan_to_num((self.gradient - nudged) / SECOND_DIFFERENCE, posinf=0, neginf=0)
        slopes = slopes[self.prior.group] * self.prior.shares
        self.information = (slopes + slopes.T) / 2  # Minus the Hessian.
        # A mixture's likelihood can curve upwards, where the approximation would be infinite.
        self.curvature = at_least(self.information[self.prior.block], 0)
        self.concave = at_least(self.information, NO_INFORMATION)
        roughness = self.coefficients @ self.precision @ self.coefficients
        volume = self.prior.log_volume(self.log_weights, self.curvature)[0]
        self.log_likelihood = float(unpenalised - roughness / 2 + volume)

    def _gradients(self, steps: Floats) -> Floats:
        return np.array([self.likelihood(self.coefficients + step)[1] for step in steps])

    def moved(self, log_weights: Floats, tilt: Floats, stiffness: float, max_iter: int) -> "Fit":
        """Return the fit for other weights and another tilt.

        A spring holds the fixed coefficients, which would slide down the tilt for ever where the
        likelihood is flat.
        """
        precision = self.prior.precision(log_weights)
        spring = np.full(self.prior.size, stiffness if self.prior.parts else 0.0)
        spring[self.prior.random] = 0

        def penalised(coefficients: Floats) -> tuple[float, Floats]:
            value, gradient = self.likelihood(coefficients)
            pull, step = precision @ coefficients, coefficients - self.coefficients
            cost = coefficients @ pull / 2 + step @ (tilt + spring * step / 2)
            return value - cost, gradient - pull - tilt - spring * step

        guess = at_least(self.information, 1) + precision + np.diag(spring)
        found, _ = maximise(penalised, self.coefficients, guess, max_iter)
        return Fit(self.likelihood, self.prior, log_weights, found)

    @cached_property
    def volume_slope(self) -> Floats:
        """The gradient of log|H + Q| / 2 by the coefficients.

        It is a sum of third derivatives of l, weighted by (H + Q)^-1.
        """
        values, vectors = np.linalg.eigh(self.information[self.prior.block])
        spread = np.linalg.inv(self.curvature + self.precision[self.prior.block])
        # What passes through the clipping of H's eigenvalues: their divided differences.
        clipped, sizes = values.clip(0), abs(values) + np.finfo(float).tiny
        passes = np.add.outer(clipped, clipped) / np.add.outer(sizes, sizes)
        weights, slope = np.zeros_like(self.information), np.zeros(self.prior.size)
        weights[self.prior.block] = vectors @ (passes * (vectors.T @ spread @ vectors)) @ vectors.T
        for nudge in self.prior.nudges:
            if size := abs(along := nudge @ (weights * self.prior.shares)).max():
                corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]) @ [nudge, along / size]
                bend = [1, 1, -1, -1] @ self._gradients(THIRD_DIFFERENCE * corners)
                slope -= size * bend / (8 * THIRD_DIFFERENCE**2)
        return slope

    @cached_property
    def next_tilt(self) -> Floats:
        """That gradient by the fixed coefficients alone, with the penalised ones following."""
        random = self.prior.random
        following = np.linalg.solve(
            (self.concave + self.precision)[self.prior.block], self.volume_slope[random]
        )
        tilt = self.volume_slope - self.concave[:, random] @ following
        tilt[random] = 0
        return tilt

    def expansion(self, log_weights: Floats) -> tuple[float, Floats]:
        """Return the gain in marginal likelihood expected at other weights, and its gradient."""
        precision = self.prior.precision(log_weights)
        factor = cho_factor(self.concave + precision)
        step = cho_solve(factor, self.gradient - precision @ self.coefficients - self.next_tilt)
        new = self.coefficients + step
        volume, by_volume = self.prior.log_volume(log_weights, self.curvature)
        gain = (
            step @ (self.gradient - self.volume_slope - self.concave @ step / 2)
            - (new @ precision @ new - self.coefficients @ self.precision @ self.coefficients) / 2
            + (volume - self.prior.log_volume(self.log_weights, self.curvature)[0])
        )
        drift = cho_solve(factor, self.volume_slope - self.next_tilt)
        return float(gain), by_volume + self.prior.pulls(log_weights, new) @ (drift - new / 2)

    def next_weights(self) -> tuple[Floats, float]:
        """Return the best weights within reach of the expansion, and the gain expected there."""
        if not self.prior.parts:
            return self.log_weights, self.expansion(self.log_weights)[0]

        def loss(log_weights: Floats) -> tuple[float, Floats]:
            gain, gradient = self.expansion(log_weights)
            return -gain, -gradient

        reach = self.log_weights[:, None] + [-MAX_LOG_WEIGHT_STEP, MAX_LOG_WEIGHT_STEP]
        bounds, options = reach.clip(*LOG_WEIGHT_RANGE), {"ftol": 1e-6}
        found = minimize(loss, self.log_weights, jac=True, bounds=bounds, options=options)
        return found.x, -float(found.fun)

    def covariance(self) -> tuple[Floats, Floats]:
        """Return the coefficients' covariance, and the directions that the data do not bound.

        Such directions, as where a move never happens, are held at their estimates.
        """
        fixed = np.setdiff1d(np.arange(self.prior.size), self.prior.random)
        values, axes = np.full(self.prior.size, np.inf), np.eye(self.prior.size)
        block = np.ix_(fixed, fixed)
        values[fixed], axes[block] = np.linalg.eigh(self.information[block])
        free, unbounded = axes[:, values > NO_INFORMATION], axes[:, values <= NO_INFORMATION]
        precision = at_least(free.T @ (self.information + self.precision) @ free, 1e-6)
        covariance = free @ np.linalg.solve(precision, free.T)
        if self.prior.parts:  # Add what comes of not knowing the weights.
            slopes = approx_fprime(self.log_weights, lambda at: self.expansion(at)[1], 1e-4)
            values, axes = np.linalg.eigh(-np.atleast_2d(slopes + slopes.T) / 2)
            shifts = axes.T @ self.prior.pulls(self.log_weights, self.coefficients) @ covariance
            covariance += shifts.T / values.clip(NO_INFORMATION) @ shifts
        return covariance, unbounded

    def degrees_of_freedom(self) -> Floats:
        """Return how much of a free parameter each coefficient is worth."""
        return np.diag(np.linalg.solve(self.concave + self.precision, self.concave))


def fit_marginal(
    likelihood: Objective, prior: Prior, start: Floats, max_iter: int, progress: Progress | None
) -> Fit:
    """Maximise the marginal likelihood, which without penalties is the plain one."""
    log_weights, tilt = np.zeros(len(prior.parts)), np.zeros(prior.size)
    fit = Fit(likelihood, prior, log_weights, start).moved(log_weights, tilt, 0, max_iter)
    for done in range(min(MAX_ROUNDS, max_iter)):
        if progress:
            progress(done, MAX_ROUNDS)
        log_weights, gain = fit.next_weights()
        if gain < NEGLIGIBLE_GAIN:
            break
        for share, stiffness in ATTEMPTS:
            towards = fit.log_weights + share * (log_weights - fit.log_weights)
            trial = fit.moved(towards, fit.next_tilt, stiffness, max_iter)
            if trial.log_likelihood > fit.log_likelihood + NEGLIGIBLE_GAIN / 10:
                fit = trial
                break
        else:
            break
    if progress:
        progress(MAX_ROUNDS, MAX_ROUNDS)
    is_peak = np.linalg.eigvalsh(fit.information + fit.precision)[0] > -10 * NO_INFORMATION
    fit.converged = bool(is_peak and fit.next_weights()[1] < TOLERABLE_GAIN)
    return fit


def maximise(
    objective: Objective, start: Floats, precision: Floats, max_iter: int, tolerance: float = 1e-4
) -> tuple[Floats, float]:
    """Return a local maximum and its value.

    `precision` is a guess at minus the Hessian. The search runs in the standard errors that it
    implies, and stops when the gradient in those units is under `tolerance`.
    """
    to_coefficients = solve_triangular(cholesky(precision), np.eye(len(start)))
    worst = -np.inf

    def loss(point: Floats) -> tuple[float, Floats]:
        nonlocal worst
        with np.errstate(all="ignore"):
            value, gradient = objective(start + to_coefficients @ point)
        if not (np.isfinite(value) and np.isfinite(gradient).all()):
            # The line search backs away from a high loss, but gives up at an infinite one.
            return worst + 1e3 if np.isfinite(worst) else np.inf, np.zeros(len(point))
        worst = max(worst, -value)
        return -value, -gradient @ to_coefficients

    options = {"maxiter": max_iter, "gtol": tolerance, "ftol": 1e-14, "maxcor": 30}
    found = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    return start + to_coefficients @ found.x, -float(found.fun)


def at_least(matrix: Floats, floor: float) -> Floats:
    """Return the nearest symmetric matrix with no eigenvalue under `floor`."""
    values, vectors = np.linalg.eigh(matrix)
    # Rounding would undo a floor that is too small beside the largest eigenvalue.
    return vectors * values.clip(max(floor, 1e-13 * values.max(initial=0))) @ vectors.T
