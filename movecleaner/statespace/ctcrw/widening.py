"""How much farther the path misses than the model expects, found by leaving fixes out.

A real animal's steps have long tails, so the path's variance is too small by a factor that varies
along the track. The fixes that a path was not shown reveal the distribution of that factor.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, softmax

from movecleaner.arrays import Floats
from movecleaner.statespace.ctcrw.forecasts import Posterior
from movecleaner.statespace.ctcrw.laplace import mode_at
from movecleaner.statespace.ctcrw.model import Fixes, errors_at
from movecleaner.statespace.ctcrw.pace import first_pace
from movecleaner.statespace.ctcrw.student import Errors, log_prior

FOLDS = 5
MAX_JUDGED = 3000  # Fixes. They place a 95% quantile to within half a percent.
PATH_FACTORS, ERROR_FACTORS = 2.0 ** np.arange(-6, 14), 4.0 ** np.arange(-1, 10)  # On variances.
# The prior on the factor, which about doubles the ellipses, and how many fixes it is worth.
USUAL_FACTOR, USUAL_DF, USUAL_FIXES = 1.7, 3.0, 10
EM_ROUNDS = 200
LASTING_FIXES = 5.0  # In a draw, the factor changes over about this many fixes.
WIDEST_SHARE = 0.99  # Draws use no factor above this quantile, as only the prior supports those.


class Widening(NamedTuple):
    """Factors on the path's standard deviations, and the share of the time that each holds."""

    factors: Floats
    shares: Floats

    def radius(self, share: float) -> float:
        """Return the radius, in the model's standard deviations, that holds `share` of the time."""

        def outside(radius: float) -> float:
            return float(self.shares @ np.exp(-((radius / self.factors) ** 2) / 2)) - (1 - share)

        return brentq(outside, 0, 10 * self.factors[-1])

    def draw(self, rng: np.random.Generator, n_fixes: int) -> Floats:
        """Return a random factor for each fix, which changes slowly along the track."""
        margin = int(4 * LASTING_FIXES)
        wander = gaussian_filter1d(rng.standard_normal(n_fixes + 2 * margin), LASTING_FIXES)
        ranks = ndtr(wander[margin:-margin] * np.sqrt(2 * np.sqrt(np.pi) * LASTING_FIXES))
        middles = np.cumsum(self.shares) - self.shares / 2
        return np.interp(ranks.clip(max=WIDEST_SHARE), middles, self.factors)


def learn_widening(fixes: Fixes, theta: Floats) -> Widening:
    """Estimate the shares of the factors, allowing for each left-out fix's own error."""
    judged = slice(None, None, len(fixes.t) // MAX_JUDGED + 1)
    expected, covariance = (values[judged] for values in _left_out(fixes, theta))
    errors = Errors(*(values[judged] for values in errors_at(fixes, theta)))
    apart, spread, _ = (part[:, None, None] for part in errors.decorrelated(expected, covariance))
    total = ERROR_FACTORS[:, None] + PATH_FACTORS[:, None, None] * spread
    log_density = -(apart**2 / total + np.log(total)).sum(axis=3) / 2
    log_density += log_prior(ERROR_FACTORS, 1 / errors.tail[:, None, None])
    density = softmax(logsumexp(log_density, axis=2), axis=1)

    shares = usual = softmax(log_prior(PATH_FACTORS / USUAL_FACTOR, USUAL_DF))
    for _ in range(EM_ROUNDS):
        counts = shares * (1 / (density @ shares) @ density)
        shares = (counts + USUAL_FIXES * usual) / (len(density) + USUAL_FIXES)
    return Widening(np.sqrt(PATH_FACTORS), shares)


def _left_out(fixes: Fixes, theta: Floats) -> tuple[Floats, Floats]:
    """Return where the other folds put the animal at each fix, with covariances.

    The pace is learned afresh: the full fit's has seen each fix, and made room for it.
    """
    fold = np.arange(len(fixes.t)) % FOLDS
    expected, covariance = np.empty_like(fixes.y), np.empty((len(fold), 2, 2))
    for out in (fold == each for each in np.unique(fold)):
        t, y, to_axes, group, precise = (values[~out] for values in fixes[:5])
        rest = Fixes(t, y, to_axes, group, precise, np.ones(len(t) - 1), fixes.robust)
        rest, positions = first_pace(rest, theta)
        posterior = Posterior(fixes.t[out], rest, theta, mode_at(rest, theta, positions))
        expected[out], covariance[out] = posterior.states[:, ::2], posterior.covariances()
    return expected, covariance
