"""How the tag errs: bivariate Student-t errors, of which Gaussian ones are the limit.

A Student-t error is a Gaussian one whose variance has a random factor. So it can be treated as a
Gaussian with a weight, or as a mixture of Gaussians over that factor.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel

GAUSSIAN_TAIL = 1e-30  # A tail is 1 / df. The formulas divide by it, and are exact down here.
EXACT, CONVEX, WEIGHTED = -1.0, 0.2, 1.0  # Values of `least_bend`: see `quadratic`.
ERROR_FACTORS = 4.0 ** np.arange(-1, 13)  # On the variance of an error.
# A class with few bad fixes gets a thin tail, but any tag is wildly wrong at least this often.
WILD_SHARE = 1e-6
# Real steps have long tails too, so the variance of the animal's expected place also has a factor.
PLACE_FACTORS, PLACE_DF = 4.0 ** np.arange(0, 5), 10.0
NEGLIGIBLE_LOG_WEIGHT = -20.0  # Of a part of the mixture, beside the largest so far.


class Errors(NamedTuple):
    """The fixes `y`, the (n, 2, 2) matrices that bring their errors to unit scale, and 1 / df."""

    y: Floats
    whiten: Floats
    tail: Floats

    def squared_scales(self) -> Floats:
        """Return the sum of each error's two squared scales."""
        a, b, c, d = self.whiten.reshape(-1, 4).T
        return (a * a + b * b + c * c + d * d) / (a * d - b * c) ** 2

    def decorrelated(self, expected: Floats, covariance: Floats) -> tuple[Floats, Floats, Floats]:
        """Choose axes on which each error is round, and an expected place has no correlation.

        Return each fix's miss on those axes, the place's two variances, and the (n, 2, 2) matrices
        that turn a move on them back into one on the map.
        """
        (a, b), (_, c) = (self.whiten @ covariance @ self.whiten.mT).transpose(1, 2, 0)
        angle, half_gap = np.arctan2(2 * b, a - c) / 2, np.hypot((a - c) / 2, b)
        cos, sin = np.cos(angle), np.sin(angle)
        to_axes = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1) @ self.whiten
        variances = np.maximum((a + c)[:, None] / 2 + half_gap[:, None] * [1, -1], 0)
        return np.einsum("nab,nb->na", to_axes, self.y - expected), variances, inverse(to_axes)


def inverse(matrices: Floats) -> Floats:
    """Invert (n, 2, 2) matrices, several times sooner than `numpy.linalg.inv` does."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return (np.array([d, -b, -c, a]) / (a * d - b * c)).T.copy().reshape(-1, 2, 2)


@kernel
def whitened(errors: Errors, positions: Floats, i: int) -> tuple[float, float]:
    """Return how far fix `i` lies from its position, in the scales of its own error."""
    first, second = errors.y[i, 0] - positions[i, 0], errors.y[i, 1] - positions[i, 1]
    u = errors.whiten[i, 0, 0] * first + errors.whiten[i, 0, 1] * second
    return u, errors.whiten[i, 1, 0] * first + errors.whiten[i, 1, 1] * second


@kernel
def quadratic(errors: Errors, positions: Floats, least_bend: float) -> tuple[Floats, Floats]:
    """Return the curvature and the pull of a quadratic that has the errors' slope here.

    Along a large error the true curvature is negative. It is held to at least `least_bend`
    times the curvature across the error: -1 changes nothing, and 1 gives a weighted Gaussian.
    """
    _, whiten, tail = errors
    curvature, pull = np.empty((len(tail), 2, 2)), np.empty((len(tail), 2))
    for i in range(len(tail)):
        u, v = whitened(errors, positions, i)
        squared = u * u + v * v
        damping = 1 / (1 + tail[i] * squared)
        weight = (1 + 2 * tail[i]) * damping
        relief = min(2 * tail[i] * damping, (1 - least_bend) / (squared + 1e-300))
        for a in range(2):
            slope = whiten[i, 0, a] * u + whiten[i, 1, a] * v
            pull[i, a] = weight * slope
            for b in range(2):
                precision = whiten[i, 0, a] * whiten[i, 0, b] + whiten[i, 1, a] * whiten[i, 1, b]
                other_slope = whiten[i, 0, b] * u + whiten[i, 1, b] * v
                curvature[i, a, b] = weight * (precision - relief * (slope * other_slope))
                pull[i, a] += curvature[i, a, b] * positions[i, b]
    return curvature, pull


def log_prior(factors: NDArray[np.floating], df: Floats | float) -> Floats:
    """Return the inverse-gamma density of a variance's log factor, but for a constant."""
    return -df / 2 * (np.log(factors) + 1 / factors)


def chance_of_missing(errors: Errors, expected: Floats, covariance: Floats, by: Floats) -> Floats:
    """Return the probability that each fix lies over `by` from the animal.

    `expected` and `covariance` say where the other fixes put the animal. For each pair of factors
    the error's posterior is Gaussian, and its length is taken to be Gaussian too.
    """
    of_errors = log_prior(ERROR_FACTORS, 1 / errors.tail[:, None])
    of_errors = np.maximum(of_errors - of_errors.max(axis=1, keepdims=True), math.log(WILD_SHARE))
    of_errors -= np.log(ERROR_FACTORS)  # A wider error has a lower density.
    of_places = log_prior(PLACE_FACTORS, PLACE_DF)
    return _mix(*errors.decorrelated(expected, covariance), of_errors, of_places, by)


@kernel
def _mix(
    apart: Floats, spread: Floats, axes: Floats, of_errors: Floats, of_places: Floats, by: Floats
) -> Floats:
    chances = np.empty(len(by))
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
                log_weight -= (u * u * on_u + v * v * on_v) / (2 * factor)
                if log_weight > top:
                    fading, top = math.exp(top - log_weight), log_weight
                    weights, missing = weights * fading, missing * fading
                elif log_weight < top + NEGLIGIBLE_LOG_WEIGHT:
                    continue
                weight = math.exp(log_weight - top) * math.sqrt(on_u * on_v)
                east, north = a * u * on_u + b * v * on_v, c * u * on_u + d * v * on_v
                variance = (a * a + c * c) * (1 - on_u) + (b * b + d * d) * (1 - on_v)
                variance *= factor / 2
                length = math.sqrt(east * east + north * north + variance)
                weights += weight
                score = (by[i] - length) / math.sqrt(variance + 1e-12)
                missing += weight * math.erfc(score / math.sqrt(2)) / 2
        chances[i] = missing / weights
    return chances
