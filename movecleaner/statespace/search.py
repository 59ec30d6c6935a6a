"""Searches for the least of a loss, within bounds, over parameters scaled to about 1."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import optimize

from movecleaner.tracks.arrays import Floats

Objective: TypeAlias = Callable[[Floats], float]

FINE_STEP, COARSE_STEP = 1e-8, 1e-3  # Of finite differences.
TOLERANCE = 1e-11  # The likelihood has flat ridges, along which the usual one stops early.
MAX_ITERATIONS = 500
NEWTON_ITERATIONS = 8  # A search that needs more did not start near its end.
NEWTON_GAIN = 1e-7  # In log-likelihood: the parameters are then within 0.001 standard errors.


class Found(NamedTuple):
    """Where a search ended, and the loss's second derivatives there if it knows them."""

    point: Floats
    loss: float
    converged: bool
    hessian: Floats | None = None


def smooth_search(loss: Objective, start: Floats, bounds: optimize.Bounds) -> Found:
    """Minimise a smooth loss."""
    found = optimize.minimize(
        lambda point: _with_gradient(loss, point, bounds),
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": TOLERANCE, "maxiter": MAX_ITERATIONS},
    )
    # At this tolerance a search often ends in a failed line search, at the optimum.
    return Found(found.x, float(found.fun), found.nit < MAX_ITERATIONS)


def rough_search(loss: Objective, start: Floats, bounds: optimize.Bounds) -> Found:
    """Minimise a loss with kinks and jumps: step over them, and finish without a gradient."""
    options = {"finite_diff_rel_step": COARSE_STEP}
    near = optimize.minimize(
        loss, start, jac="3-point", method="L-BFGS-B", bounds=bounds, options=options
    )
    options = {"maxiter": MAX_ITERATIONS * len(start)}
    found = optimize.minimize(loss, near.x, method="Nelder-Mead", bounds=bounds, options=options)
    return Found(found.x, float(found.fun), bool(found.success))


def nearby_search(loss: Objective, near: Found, bounds: optimize.Bounds) -> Found | None:
    """Take quasi-Newton steps from the optimum of a like loss. Return None if they falter."""
    point, hessian = near.point, near.hessian
    value, gradient = _with_gradient(loss, point, bounds)
    if hessian is None:
        steps = _steps_within(point, bounds, COARSE_STEP / 10)
        slopes = np.array([_with_gradient(loss, point + s, bounds)[1] for s in np.diag(steps)])
        hessian = (slopes - gradient) / steps[:, None]
        hessian = (hessian + hessian.T) / 2
    for _ in range(NEWTON_ITERATIONS):
        free = np.where(gradient > 0, point > bounds.lb, point < bounds.ub)
        curvature, move = hessian[np.ix_(free, free)], np.zeros(len(point))
        if not (np.linalg.eigvalsh(curvature) > 0).all():
            break
        move[free] = -np.linalg.solve(curvature, gradient[free])
        if -gradient @ move / 2 < NEWTON_GAIN:
            return Found(point, value, True, hessian)
        moved = np.clip(point + move, bounds.lb, bounds.ub)
        new_value, new_gradient = _with_gradient(loss, moved, bounds)
        move, change = moved - point, new_gradient - gradient
        if new_value >= value or move @ change <= 0:
            break
        expected = hessian @ move  # The BFGS update.
        hessian = hessian + np.outer(change, change) / (move @ change)
        hessian -= np.outer(expected, expected) / (move @ expected)
        point, value, gradient = moved, new_value, new_gradient
    return None


def _with_gradient(loss: Objective, point: Floats, bounds: optimize.Bounds) -> tuple[float, Floats]:
    # SciPy's own differences take longer than a short series' filter does.
    value, steps = loss(point), _steps_within(point, bounds, FINE_STEP)
    return value, (np.array([loss(point + step) for step in np.diag(steps)]) - value) / steps


def _steps_within(point: Floats, bounds: optimize.Bounds, size: float) -> Floats:
    steps = size * np.maximum(np.abs(point), 1.0)
    return np.where(point + steps > bounds.ub, -steps, steps)
