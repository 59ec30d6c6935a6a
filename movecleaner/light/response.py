"""The sensor's response: how high the sun stands when the light passes each level.

Shade delays the high levels more than the low ones, so the gaps between the levels tell how shaded
a twilight was. One weighted mean of the elevations, the *lateness*, cancels most of that. What is
left, the twilight's *shape*, tells how far the lateness can be trusted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from movecleaner.arrays import Floats, Mask

TAILS = 4.0  # Degrees of freedom of every t distribution here.
# What is assumed of a sensor, in degrees of elevation, and how many twilights that is worth.
PRIOR_COMMON_SD, PRIOR_LEVEL_SD, PRIOR_GAP_CV, PRIOR_TWILIGHTS = 0.6, 0.3, 0.35, 8.0
REWEIGHTINGS = 20


@dataclass(frozen=True)
class Response:
    """The sun's usual `elevation` at each level, and how twilights scatter around it."""

    elevation: Floats
    covariance: Floats
    early_sd: float = PRIOR_COMMON_SD  # Scales of the lateness. Shade only ever delays a dawn,
    late_sd: float = PRIOR_COMMON_SD  # so the two sides differ.

    def split(self, elevation: Floats, seen: Mask) -> tuple[Floats, Floats]:
        """Return the lateness, and the misfit of the shape, of elevations at the levels `seen`."""
        precision = np.linalg.inv(self.covariance[np.ix_(seen, seen)])
        weights = precision.sum(axis=0) / precision.sum()
        residual = elevation - self.elevation[seen]
        lateness = residual @ weights
        shape = residual - lateness[..., None]
        return lateness, np.sum(shape @ precision * shape, axis=-1)

    def widening(self, misfit: Floats | float, seen: Mask) -> Floats:
        """Return how much less certain a lateness is, for its shape and its missing levels."""
        lost = np.linalg.inv(self.covariance).sum()
        lost /= np.linalg.inv(self.covariance[np.ix_(seen, seen)]).sum()
        return np.sqrt(lost * (TAILS + misfit) / (TAILS + seen.sum() - 1))


def lateness_density(lateness: Floats, early_sd: float, late_sd: float) -> Floats:
    """Return the density of a t distribution whose two sides have their own scales."""
    spread = 1 + (lateness / np.where(lateness < 0, early_sd, late_sd)) ** 2 / TAILS
    return 0.75 / (early_sd + late_sd) * spread ** (-(TAILS + 1) / 2)


def _centre_and_scatter(elevation: Floats) -> tuple[Floats, Floats]:
    """Fit a multivariate t distribution, leaning on the prior where twilights are few."""
    n, n_levels = elevation.shape
    centre = np.median(elevation, axis=0)
    gaps = np.cumsum((PRIOR_GAP_CV * np.diff(centre, prepend=centre[0])) ** 2)
    prior = PRIOR_COMMON_SD**2 + np.minimum.outer(gaps, gaps) + PRIOR_LEVEL_SD**2 * np.eye(n_levels)
    scatter = prior
    for _ in range(REWEIGHTINGS):
        residual = elevation - centre
        distance = np.sum(residual @ np.linalg.inv(scatter) * residual, axis=1)
        weight = (TAILS + n_levels) / (TAILS + distance)
        centre = np.average(elevation, axis=0, weights=weight)
        scatter = (weight * residual.T @ residual + PRIOR_TWILIGHTS * prior) / (n + PRIOR_TWILIGHTS)
    return centre, scatter


def learn_response(elevation: Floats, position_sd: float = 0.0) -> Response:
    """Learn from the sun's elevations at whole twilights, one a row.

    Positions that were fitted to these twilights hide some of their scatter. `position_sd`, their
    uncertainty in degrees, puts it back.
    """
    rough = Response(*_centre_and_scatter(elevation))
    seen = np.ones(elevation.shape[1], dtype=bool)
    lateness, misfit = rough.split(elevation, seen)
    widening = rough.widening(misfit, seen)

    def cost(guess: Floats) -> float:
        mode, log_sds = guess[0], guess[1:]
        density = lateness_density((lateness - mode) / widening, *np.exp(log_sds))
        prior = PRIOR_TWILIGHTS / 4 * np.sum((log_sds - np.log(PRIOR_COMMON_SD)) ** 2)
        return float(prior - np.log(density).sum())

    best = minimize(cost, np.array([0.0, *np.log([PRIOR_COMMON_SD] * 2)]), method="Nelder-Mead").x
    # A t distribution places things as well as a normal one that is this much wider.
    wider = np.sqrt((TAILS + 3) / (TAILS + 1))
    early_sd, late_sd = np.hypot(np.exp(best[1:]), position_sd / wider)
    return Response(rough.elevation + best[0], rough.covariance, early_sd, late_sd)
