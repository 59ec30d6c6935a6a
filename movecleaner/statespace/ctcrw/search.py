"""Search for the most likely parameters."""

import numpy as np
from scipy.optimize import minimize

from movecleaner.statespace.ctcrw.laplace import find_mode
from movecleaner.statespace.ctcrw.likelihood import LOG_BETA, Likelihood, Point, rough_path
from movecleaner.statespace.ctcrw.pace import first_path, next_pace
from movecleaner.tracks.arrays import Floats

MAX_EVALUATIONS = 200
MAX_RESTARTS = 8
SETTLED = 0.05  # A fresh search that gains less log-likelihood than this has arrived.
PACE_ROUNDS, PACE_UPDATES = 2, 4
NIMBLE_START = 2.0  # Added to log beta. A sluggish start never finds the animal's short trips.


def search_plain(model: Likelihood) -> tuple[Point, bool]:
    """Return the best point of the paper's likelihood, and whether the search settled there."""
    # The exact Hessian can trap a search that starts far away (see `Mode`), so it comes second.
    near, _ = _climb(model, model.evaluate(model.usual, rough_path(model.fixes.y)))
    return _climb(model, model.evaluate(near.theta, near.mode.path.positions, exact=True))


def search_robust(model: Likelihood) -> tuple[Point, bool]:
    """Like `search_plain`, but fit the model's pace and its parameters by turns."""
    theta = model.usual.copy()
    theta[LOG_BETA] += NIMBLE_START
    positions, model.pace = first_path(model.steps(theta), model.errors(theta), model.precise)
    for _ in range(PACE_ROUNDS):
        positions = learn_pace(model, theta, positions)
        best, settled = _climb(model, model.evaluate(theta, positions))
        theta, positions = best.theta, best.mode.path.positions
    return best, settled


def learn_pace(model: Likelihood, theta: Floats, positions: Floats) -> Floats:
    """Improve the model's pace at fixed parameters, and return the positions that go with it."""
    for _ in range(PACE_UPDATES):
        mode = find_mode(model.steps(theta), model.errors(theta), positions, exact=False)
        model.pace, positions = next_pace(model.pace, mode), mode.path.positions
    return positions


def _climb(model: Likelihood, best: Point) -> tuple[Point, bool]:
    """Run quasi-Newton searches until one gains nothing.

    With t errors the path can jump to another mode, and the value with it, which ends a search.
    """

    def objective(scaled: Floats, origin: float) -> tuple[float, Floats]:
        nonlocal best
        point = model.evaluate(scaled * model.unit, best.mode.path.positions, best.mode.exact)
        if point.value < best.value:
            best = point
        return point.value - origin, point.gradient * model.unit

    for _ in range(MAX_RESTARTS):
        before = best.value
        minimize(
            objective,
            best.theta / model.unit,
            args=(before,),
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([model.lower, model.upper]) / model.unit[:, None],
            options={"maxfun": MAX_EVALUATIONS, "maxcor": 30, "maxls": 8, "gtol": 0.01},
        )
        if before - best.value < SETTLED:
            return best, True
    return best, False
