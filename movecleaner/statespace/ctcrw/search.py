"""Search for the most likely parameters."""

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.laplace import FINE, ROUGH
from movecleaner.statespace.ctcrw.likelihood import (
    LOG_BETA,
    LOG_DIFFUSION,
    Likelihood,
    Point,
    running_median,
)
from movecleaner.statespace.ctcrw.pace import first_path, learn_pace, near_top

MAX_STEPS, MAX_SWEEPS = 200, 500
# A search ends when its next step promises less log-likelihood than this. That is a fifth of a
# standard error from the maximum, or a hundredth where the Hessian is exact.
ROUGH_GAIN, EXACT_GAIN = 0.02, 5e-5
LONG_TRACK = 500  # Fixes. Beyond this the path's tolerance grows with them, so time stays linear.
LONGEST_STEP = 1.0  # In the log of a parameter. After a longer one, the path may lose its fixes.
SHRINKING = 3.0  # Divides the longest step, after a step that made the fit worse.
LEAST_BEND = 0.2  # One step lowers the curvature to no less than this share (Powell 1978).
NIMBLE_START = 2.0  # Added to the first log beta: from a slow turner, short trips are not found.
LIVELY_START = 1.0  # Added to the log diffusion, once the first pace is learned.
# The first path goes through each precise fix within this many of its long steps. It would never
# leave a farther one, even if that is an error.
FOLLOWED_MOVES = 2.0


def search_plain(model: Likelihood) -> tuple[Point, bool]:
    """Return the best point of the paper's likelihood, and whether the search settled there."""
    # The exact Hessian can trap a search that starts far away (see `Mode`), so it comes second.
    search = _Search(model)
    near, _ = search.climb(model.usual, running_median(model.fixes.y), exact=False)
    return search.climb(near.theta, near.mode.path.positions, exact=True)


def search_robust(model: Likelihood) -> tuple[Point, bool]:
    """Like `search_plain`, but fit the model's pace and its parameters by turns."""
    search, theta = _Search(model), model.usual.copy()
    theta[LOG_BETA] += NIMBLE_START
    positions, model.pace = first_path(model.steps(theta), model.errors(theta), model.precise)
    positions = learn_pace(model, theta, positions)
    # A fix that is once taken for an error seldom regains its weight, so begin by trusting more.
    theta[LOG_DIFFUSION] += LIVELY_START
    long_move = near_top(np.linalg.norm(np.diff(positions, axis=0), axis=1))
    is_near = np.linalg.norm(model.fixes.y - positions, axis=1) < FOLLOWED_MOVES * long_move
    positions = np.where((model.precise & is_near)[:, None], model.fixes.y, positions)
    near, _ = search.climb(theta, positions, exact=False)
    positions = learn_pace(model, near.theta, near.mode.path.positions)
    return search.climb(near.theta, positions, exact=False)


class _Search:
    """Quasi-Newton (BFGS) steps within the bounds and a trust region.

    SciPy's L-BFGS-B needs twice as many evaluations on Argos tracks. It cannot start from the
    prior's precision, nor keep the curvature that it learned for the next climb.
    """

    def __init__(self, model: Likelihood) -> None:
        self.model, self.curvature = model, model.rough_curvature.copy()

    def climb(self, theta: Floats, positions: Floats, exact: bool) -> tuple[Point, bool]:
        """Return the best point, and whether the search settled there."""
        model, longest = self.model, LONGEST_STEP
        rough = ROUGH * max(1, len(positions) / LONG_TRACK)
        least_gain, settled = (EXACT_GAIN, FINE) if exact else (ROUGH_GAIN, rough)
        best = model.evaluate(theta, positions, exact, settled)
        for _ in range(MAX_STEPS):
            step, reach = np.zeros(len(theta)), longest * model.span
            low = np.maximum(model.lower - best.theta, -reach)
            high = np.minimum(model.upper - best.theta, reach)
            if _best_step(self.curvature, best.gradient, low, high, step) < least_gain:
                return best, True
            trial = model.evaluate(best.theta + step, best.mode.path.positions, exact, settled)
            self._learn(step, trial.gradient - best.gradient)
            if trial.value < best.value:
                best, longest = trial, min(2 * longest, LONGEST_STEP)
            else:
                longest = np.abs(step / model.span).max() / SHRINKING
        return best, False

    def _learn(self, step: Floats, change: Floats) -> None:
        """Update the curvature, so that it predicts this change of the gradient."""
        predicted = self.curvature @ step
        bend, found = step @ predicted, step @ change
        if found < LEAST_BEND * bend:
            change = predicted + (change - predicted) * (1 - LEAST_BEND) * bend / (bend - found)
        self.curvature += change[:, None] * (change / (step @ change))
        self.curvature -= predicted[:, None] * (predicted / bend)


@kernel
def _best_step(
    curvature: Floats, gradient: Floats, low: Floats, high: Floats, step: Floats
) -> float:
    """Minimise a quadratic within bounds, one coordinate at a time, and return the gain."""
    gain = 0.0
    for _ in range(MAX_SWEEPS):
        before = gain
        for a in range(len(step)):
            slope = gradient[a]
            for b in range(len(step)):
                slope += curvature[a, b] * step[b]
            move = min(max(-slope / curvature[a, a], low[a] - step[a]), high[a] - step[a])
            step[a] += move
            gain -= move * (slope + curvature[a, a] * move / 2)
        if gain - before <= 1e-6 * gain:
            break
    return gain
