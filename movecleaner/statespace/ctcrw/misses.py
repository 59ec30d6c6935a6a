"""How far each fix is likely to lie from the animal, given all the fixes."""

import math

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.student import Errors

# A Student-t error is a Gaussian one whose variance has a random factor. These span that factor.
ERROR_FACTORS = 4.0 ** np.arange(-1, 13)
# A class with few bad fixes gets a thin tail, but any tag is wildly wrong at least this often.
WILD_SHARE = 1e-6
# So it is with where the other fixes put the animal, since real steps have long tails too.
PLACE_FACTORS, PLACE_DF = 4.0 ** np.arange(0, 5), 10.0


def chance_of_missing(errors: Errors, expected: Floats, covariance: Floats, by: Floats) -> Floats:
    """Return the probability that each fix lies over `by` from the animal.

    `expected` and `covariance` say where the other fixes put the animal. For each pair of factors
    the error's posterior is Gaussian, and its length is taken to be Gaussian too.
    """
    axes, apart = np.linalg.inv(errors.whiten), (errors.y - expected)[..., None]
    # In these coordinates the error is round, and the place's uncertainty has no correlation.
    spread, turn = np.linalg.eigh(errors.whiten @ covariance @ errors.whiten.mT)
    apart, axes = (turn.mT @ errors.whiten @ apart)[..., 0], axes @ turn
    of_errors = log_prior(ERROR_FACTORS, 1 / errors.tail[:, None])
    of_errors = np.maximum(of_errors - of_errors.max(axis=1, keepdims=True), math.log(WILD_SHARE))
    of_places, chances = log_prior(PLACE_FACTORS, PLACE_DF), np.empty(len(by))
    _mix(apart, spread.clip(min=0), axes, of_errors, of_places, by, chances)
    return chances


def log_prior(factors: NDArray[np.floating], df: Floats | float) -> Floats:
    """Return the inverse-gamma density of a variance's log factor, but for a constant."""
    return -df / 2 * (np.log(factors) + 1 / factors)


@kernel
def _mix(
    apart: Floats,
    spread: Floats,
    axes: Floats,
    of_errors: Floats,
    of_places: Floats,
    by: Floats,
    chances: Floats,
) -> None:
    for i in range(len(by)):
        u, v = apart[i, 0], apart[i, 1]
        a, b, c, d = axes[i, 0, 0], axes[i, 0, 1], axes[i, 1, 0], axes[i, 1, 1]
        top, weights, missing = -1e300, 0.0, 0.0  # The sums are in units of exp(top).
        for j in range(len(PLACE_FACTORS)):
            for k in range(len(ERROR_FACTORS)):
                # The error's share of the variance, on each axis.
                factor = ERROR_FACTORS[k]
                on_u = factor / (factor + PLACE_FACTORS[j] * spread[i, 0])
                on_v = factor / (factor + PLACE_FACTORS[j] * spread[i, 1])
                log_weight = of_errors[i, k] + of_places[j]
                log_weight += math.log(on_u * on_v / (factor * factor)) / 2
                log_weight -= (u * u * on_u + v * v * on_v) / (2 * factor)
                if log_weight > top:
                    fading, top = math.exp(top - log_weight), log_weight
                    weights, missing = weights * fading, missing * fading
                weight = math.exp(log_weight - top)
                east, north = a * u * on_u + b * v * on_v, c * u * on_u + d * v * on_v
                variance = (a * a + c * c) * (1 - on_u) + (b * b + d * d) * (1 - on_v)
                variance *= factor / 2
                length = math.sqrt(east * east + north * north + variance)
                weights += weight
                score = (by[i] - length) / math.sqrt(variance + 1e-12)
                missing += weight * math.erfc(score / math.sqrt(2)) / 2
        chances[i] = missing / weights
