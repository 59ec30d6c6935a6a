"""Search for the most likely parameters."""

from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw import model
from movecleaner.statespace.ctcrw.laplace import FINE, mode_at, slopes
from movecleaner.statespace.ctcrw.model import LOG_BETA, LOG_DIFFUSION, Fixes, running_median
from movecleaner.statespace.ctcrw.pace import first_pace, learn_pace, near_top
from movecleaner.statespace.ctcrw.prior import Prior

MAX_STEPS, MAX_SWEEPS = 200, 500
# A climb ends with the first step that promises less log-likelihood than its tolerance: a fifth of
# a standard error from the maximum, or a hundredth if the Hessian is exact.
USUAL_TOLERANCE, EXACT_TOLERANCE = 0.02, 5e-5
# Unless the Hessian is exact, the path is found to within the largest of three log-densities: one
# for each fix, so that time stays linear; a least one; and a share of what the step promises.
PATH_TOLERANCE_A_FIX, LEAST_PATH_TOLERANCE, PROMISE_SHARE = 2e-4, 0.1, 0.3
LONGEST_STEP = 1.0  # In the log of a parameter. After a longer one, the path may lose its fixes.
SHRINKING = 3.0  # Divides the longest step, after a step that made the fit worse.
LEAST_BEND = 0.2  # One step lowers the curvature to no less than this share (Powell 1978).
NIMBLE_START = 2.0  # Added to the first log beta: from a slow turner, short trips are not found.
LIVELY_START = 1.0  # Added to the log diffusion, once the first pace is learned.
# The first path goes through each precise fix within this many of its long steps. It would never
# leave a farther one, even if that is an error.
FOLLOWED_MOVES = 2.0


class Point(NamedTuple):
    """Parameters, the negative log-posterior and its gradient there, and the path's positions."""

    theta: Floats
    value: float
    gradient: Floats
    positions: Floats


class Search:
    """Quasi-Newton (BFGS) steps within the bounds and a trust region.

    SciPy's L-BFGS-B needs twice as many evaluations on Argos tracks. It cannot start from the
    prior's precision, nor keep the curvature that it learned for the next climb.
    The result is `theta`, the `mode` there, and the `fixes` with their pace.
    """

    def __init__(self, fixes: Fixes, prior: Prior, tolerance: float) -> None:
        self.fixes, self.prior, self._curvature = fixes, prior, prior.curvature.copy()
        self.theta, self._free = prior.usual.copy(), prior.lower < prior.upper
        self._rough = max(LEAST_PATH_TOLERANCE, PATH_TOLERANCE_A_FIX * len(fixes.t))
        if fixes.robust:  # Fit the pace and the parameters by turns.
            positions = self._climb(self._robust_start(), False, USUAL_TOLERANCE)
            errors = model.errors_at(fixes, self.theta)
            positions = learn_pace(self.fixes, self.theta, errors, positions)
            positions = self._climb(positions, False, tolerance)
        else:  # The exact Hessian can trap a search that starts far away (see `Mode`).
            positions = self._climb(running_median(fixes.y), False, USUAL_TOLERANCE)
            positions = self._climb(positions, True, EXACT_TOLERANCE)
        settled = self._rough if fixes.robust else FINE
        self.mode = mode_at(self.fixes, self.theta, positions, not fixes.robust, settled)

    def evaluate(self, theta: Floats, start: Floats, exact: bool, settled: float = FINE) -> Point:
        """Return the point at `theta`, with the path that is reached from `start`."""
        mode = mode_at(self.fixes, theta, start, exact, settled)
        off_prior = theta - self.prior.usual
        pull = self.prior.precision @ off_prior
        gradient = (slopes(self.fixes, theta, mode) + pull) * self._free
        return Point(theta, mode.nll + float(pull @ off_prior) / 2, gradient, mode.path.positions)

    def covariance(self) -> Floats:
        """Return the parameters' covariance: NaN for those that are fixed or at a bound."""
        theta, prior, start = self.theta, self.prior, self.mode.path.positions
        nudges, exact = prior.curvature.diagonal() ** -0.5 / 100, self.mode.exact
        free, rows = (theta - nudges > prior.lower) & (theta + nudges < prior.upper), []
        for nudge in np.diag(nudges)[free]:
            high, low = (self.evaluate(theta + by, start, exact) for by in (nudge, -nudge))
            rows.append((high.gradient - low.gradient)[free] / (2 * nudge.sum()))
        covariance = np.full((len(free), len(free)), np.nan)
        covariance[np.ix_(free, free)] = np.linalg.inv((np.array(rows) + np.transpose(rows)) / 2)
        return covariance

    def _robust_start(self) -> Floats:
        """Set a first pace and first parameters, and return a first path."""
        self.theta[LOG_BETA] += NIMBLE_START
        self.fixes, positions = first_pace(self.fixes, self.theta)
        # A fix that is once taken for an error seldom regains its weight, so trust more at first.
        self.theta[LOG_DIFFUSION] += LIVELY_START
        long_move = near_top(np.hypot(*(positions[1:] - positions[:-1]).T))
        is_near = np.hypot(*(self.fixes.y - positions).T) < FOLLOWED_MOVES * long_move
        return np.where((self.fixes.precise & is_near)[:, None], self.fixes.y, positions)

    def _climb(self, positions: Floats, exact: bool, tolerance: float) -> Floats:
        """Improve `theta`, note whether it has `converged`, and return the path's positions."""
        prior, longest = self.prior, LONGEST_STEP
        best = self.evaluate(self.theta, positions, exact, FINE if exact else self._rough)
        for _ in range(MAX_STEPS):
            reach = longest * prior.span
            low = np.maximum(prior.lower - best.theta, -reach)
            high = np.minimum(prior.upper - best.theta, reach)
            step, promise = _best_step(self._curvature, best.gradient, low, high)
            if promise < tolerance:  # So small a step is taken on trust.
                self.theta, self.converged = best.theta + step, True
                return best.positions
            settled = FINE if exact else max(self._rough, PROMISE_SHARE * promise)
            trial = self.evaluate(best.theta + step, best.positions, exact, settled)
            _learn(self._curvature, step, trial.gradient - best.gradient)
            if trial.value < best.value:
                best, longest = trial, min(2 * longest, LONGEST_STEP)
            else:
                longest = np.abs(step / prior.span).max() / SHRINKING
        self.theta, self.converged = best.theta, False
        return best.positions


def _learn(curvature: Floats, step: Floats, change: Floats) -> None:
    """Update the curvature in place, so that it predicts this change of the gradient."""
    predicted = curvature @ step
    bend, found = step @ predicted, step @ change
    if found < LEAST_BEND * bend:
        change = predicted + (change - predicted) * (1 - LEAST_BEND) * bend / (bend - found)
    curvature += change[:, None] * (change / (step @ change))
    curvature -= predicted[:, None] * (predicted / bend)


@kernel
def _best_step(
    curvature: Floats, gradient: Floats, low: Floats, high: Floats
) -> tuple[Floats, float]:
    """Minimise a quadratic within bounds, a coordinate at a time. Return the step and its gain."""
    step, gain = np.zeros(len(gradient)), 0.0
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
    return step, gain
