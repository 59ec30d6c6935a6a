"""Maximise a smooth function whose gradient is known."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from movecleaner.arrays import Floats

Objective: TypeAlias = Callable[[Floats], tuple[float, Floats]]  # A value, and its gradient.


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
