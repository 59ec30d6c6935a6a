"""The likelihood as a function of one vector of parameters."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.statespace.ctcrw.laplace import FINE, Mode, find_mode
from movecleaner.statespace.ctcrw.movement import Steps, make_steps
from movecleaner.statespace.ctcrw.prior import ErrorPrior, typical
from movecleaner.statespace.ctcrw.slopes import NUDGE, slopes
from movecleaner.statespace.ctcrw.student import GAUSSIAN_TAIL, Errors

# The vector: log beta; log(sigma / beta) on each axis, which is better determined than sigma;
# the drift on each axis; two log scales for each class; and 1 / df for each class.
LOG_BETA, LOG_DIFFUSION, DRIFT, N_MOVEMENT = 0, slice(1, 3), slice(3, 5), 5

MIN_DF, MAX_DF = 3.0, 1e6
MAX_ROBUST_DF = 10.0  # With thinner tails, one wild fix of a good class would drag the path.
MIN_FIXES_FOR_DF = 20  # A smaller class keeps its usual df.

# Prior standard deviations of logs.
MOVEMENT_SPREAD = 2.0  # Of beta and the diffusion, around guesses from the track.
ROBUST_AXIS_SPREAD = 0.2  # Of each axis's diffusion, around the two's.
TAG_SPREAD = 0.4  # Of a factor on all the classes' scales: some tags are better than others.
MAX_SPREADS = 4.0  # No parameter strays further than this from its prior.

ROUGH_FIXES = 5  # Of the running median that gives a first guess at the path.


class Fixes(NamedTuple):
    """Sorted times, positions, the inverses of the errors' axes, and places in `labels`."""

    t: Floats
    y: Floats
    to_axes: Floats
    group: Ints
    labels: list[str]


class Point(NamedTuple):
    """Parameters, their penalised negative log-likelihood, its gradient, and their best path."""

    theta: Floats
    value: float
    gradient: Floats
    mode: Mode


def running_median(values: Floats, size: int = ROUGH_FIXES) -> Floats:
    """Return medians of `size` rows. The ends are mirrored, so as to get no special trust."""
    last = len(values) - 1
    rows = abs(np.arange(last + 1)[:, None] + np.arange(size) - size // 2)
    return np.sort(values[last - abs(last - rows % max(2 * last, 1))], axis=1)[:, size // 2].copy()


class Likelihood:
    """The Laplace likelihood of a track, times the prior.

    Attributes
    ----------
    usual, lower, upper : ndarray
        The parameters' prior means and bounds. Equal bounds hold a parameter fixed.
    rough_curvature, unit : ndarray
        A guess at the value's Hessian, and the standard errors that go with it.
    span : ndarray
        A large change in each: 1 for the logs and the tails, and a usual speed for the drift.
    pace : ndarray
        The factor on the noise between each fix and the next.
    precise : ndarray of bool
        The fixes whose class has a ceiling on its error.
    """

    def __init__(
        self,
        fixes: Fixes,
        priors: Mapping[str, ErrorPrior],
        *,
        gaussian: bool,
        drift: bool,
        robust: bool,
    ) -> None:
        self.fixes, self.robust = fixes, bool(robust)
        self.pace = np.ones(len(fixes.t) - 1)
        classes, counts = [priors[label] for label in fixes.labels], np.bincount(fixes.group)
        self.precise = np.isfinite([prior.ceiling for prior in classes])[fixes.group]
        self.scales = slice(N_MOVEMENT, N_MOVEMENT + 2 * len(classes))
        self.tails = slice(self.scales.stop, None)
        # Where each fix's two scales and its tail stand, after the movement's parameters.
        self._of_fixes = (fixes.group[:, None] * [2, 2, 1] + [0, 1, 2 * len(classes)]).ravel()

        beta, diffusion = _guess_movement(fixes)
        tails = np.array([GAUSSIAN_TAIL if gaussian else 1 / prior.df for prior in classes])
        log_scales = np.log([prior.scales for prior in classes]).ravel()
        self.usual = np.concatenate(
            [np.log([beta, diffusion, diffusion]), [0, 0], log_scales, tails]
        )

        covariance = np.eye(len(self.usual))
        covariance[LOG_BETA, LOG_BETA] = MOVEMENT_SPREAD**2
        covariance[LOG_DIFFUSION, LOG_DIFFUSION] *= (ROBUST_AXIS_SPREAD if robust else 1.0) ** 2
        covariance[LOG_DIFFUSION, LOG_DIFFUSION] += MOVEMENT_SPREAD**2
        # A class's two scales tend to vary together.
        pairs = np.diag([prior.spread**2 / 2 for prior in classes]).repeat(2, 0).repeat(2, 1)
        covariance[self.scales, self.scales] = pairs + np.diag(pairs.diagonal()) + TAG_SPREAD**2
        self.precision = np.linalg.inv(covariance)
        self.precision[DRIFT] = self.precision[self.tails] = 0

        room = MAX_SPREADS * np.sqrt(covariance.diagonal())
        room[DRIFT] = np.inf if drift else 0
        self.lower, self.upper = self.usual - room, self.usual + room
        floors, ceilings = np.log([(p.floor, p.ceiling) for p in classes]).repeat(2, axis=0).T
        self.lower[self.scales] = log_scales + floors
        self.upper[self.scales] = log_scales + np.minimum(ceilings, room[self.scales])
        learns = (counts >= MIN_FIXES_FOR_DF) & (not gaussian)
        self.lower[self.tails] = np.where(learns, 1 / (MAX_ROBUST_DF if robust else MAX_DF), tails)
        self.upper[self.tails] = np.where(learns, 1 / MIN_DF, tails)

        n, of_drift = len(fixes.t), np.ptp(fixes.t) / diffusion**2
        of_movement = [n / 20, n / 6, n / 6, of_drift, of_drift]
        information = np.concatenate([of_movement, counts.repeat(2) / 2, counts / 1.5])
        self.rough_curvature = self.precision + np.diag(information)
        self.unit = self.rough_curvature.diagonal() ** -0.5
        self.span = np.ones(len(self.usual))
        self.span[DRIFT] = diffusion * np.sqrt(beta)

    def steps(self, theta: Floats, t: Floats | None = None) -> Steps:
        """Return the movement between the fixes, or between sorted times that include theirs."""
        pace = self.pace
        if t is not None:
            pace = pace[(np.searchsorted(self.fixes.t, t[1:]) - 1).clip(0, len(pace) - 1)]
        beta = math.exp(theta[LOG_BETA])
        sigma = beta * np.exp(theta[LOG_DIFFUSION])
        times = self.fixes.t if t is None else t
        return make_steps(times, beta, sigma, theta[DRIFT], self.robust, pace)

    def errors(self, theta: Floats) -> Errors:
        """Return the fixes with their errors."""
        _, y, to_axes, group, _ = self.fixes
        scales = np.exp(theta[self.scales]).repeat(2).reshape(-1, 2, 2)
        return Errors(y, to_axes / scales.take(group, axis=0), theta[self.tails][group])

    def evaluate(
        self, theta: Floats, start: Floats, exact: bool = False, settled: float = FINE
    ) -> Point:
        """Return the value and its gradient, at the path that is reached from `start`."""
        mode = find_mode(self.steps(theta), self.errors(theta), start, exact, settled)
        nudged, off_prior = theta.copy(), theta - self.usual
        nudged[LOG_BETA] += NUDGE
        in_movement, in_errors = slopes(mode, self.steps(nudged))
        gradient = self.precision @ off_prior
        value = mode.nll + gradient @ off_prior / 2
        gradient[:N_MOVEMENT] += in_movement
        gradient[N_MOVEMENT:] += np.bincount(self._of_fixes, in_errors.ravel())
        return Point(theta, value, gradient * (self.lower < self.upper), mode)

    def covariance(self, best: Point) -> Floats:
        """Return the parameters' covariance: NaN for those that are fixed or at a bound."""
        nudges = self.unit / 100
        free = (best.theta - nudges > self.lower) & (best.theta + nudges < self.upper)
        start, exact = best.mode.path.positions, best.mode.exact
        rows = []
        for nudge in np.diag(nudges)[free]:
            high, low = (self.evaluate(best.theta + step, start, exact) for step in (nudge, -nudge))
            rows.append((high.gradient - low.gradient)[free] / (2 * nudge.sum()))
        covariance = np.full((len(free), len(free)), np.nan)
        covariance[np.ix_(free, free)] = np.linalg.inv((np.array(rows) + np.transpose(rows)) / 2)
        return covariance


def _guess_movement(fixes: Fixes) -> tuple[float, float]:
    """Return a beta that suits the sampling, and the diffusion of a rough path."""
    span = min(ROUGH_FIXES, len(fixes.t) - 1)
    path, lags = running_median(fixes.y), fixes.t[span:] - fixes.t[:-span]
    moves = (path[span:] - path[:-span])[lags > 0] / np.sqrt(lags[lags > 0, None])
    return 1 / typical(lags), 2 * typical(moves)
