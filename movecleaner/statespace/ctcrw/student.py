"""How the tag errs: bivariate Student-t errors, of which Gaussian ones are the limit."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel

GAUSSIAN_TAIL = 1e-30  # A tail is 1 / df. The formulas divide by it, and are exact down here.


class Errors(NamedTuple):
    """The fixes `y`, the (n, 2, 2) matrices that bring their errors to unit scale, and 1 / df."""

    y: Floats
    whiten: Floats
    tail: Floats

    def cost(self, positions: Floats) -> float:
        """Return the negative log-density of the errors, without its normalising constants."""
        return _cost(self.whiten, self.tail, self.y - positions)

    def quadratic(self, positions: Floats, least_bend: float) -> tuple[Floats, Floats]:
        """Return the curvature and the pull of a quadratic that has the cost's slope here.

        Along a large error the true curvature is negative. It is held to at least `least_bend`
        times the curvature across the error: -1 changes nothing, and 1 gives a weighted Gaussian.
        """
        curvature, pull = np.empty((len(self.y), 2, 2)), np.empty((len(self.y), 2))
        _quadratic(self.y, self.whiten, self.tail, positions.copy(), least_bend, curvature, pull)
        return curvature, pull


@kernel
def _cost(whiten: Floats, tail: Floats, residuals: Floats) -> float:
    total = 0.0
    for i in range(len(tail)):
        u = whiten[i, 0, 0] * residuals[i, 0] + whiten[i, 0, 1] * residuals[i, 1]
        v = whiten[i, 1, 0] * residuals[i, 0] + whiten[i, 1, 1] * residuals[i, 1]
        total += (0.5 / tail[i] + 1) * math.log1p(tail[i] * (u * u + v * v))
    return total


@kernel
def _quadratic(
    y: Floats,
    whiten: Floats,
    tail: Floats,
    positions: Floats,
    least_bend: float,
    curvature: Floats,
    pull: Floats,
) -> None:
    for i in range(len(y)):
        first, second = y[i, 0] - positions[i, 0], y[i, 1] - positions[i, 1]
        u = whiten[i, 0, 0] * first + whiten[i, 0, 1] * second
        v = whiten[i, 1, 0] * first + whiten[i, 1, 1] * second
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
