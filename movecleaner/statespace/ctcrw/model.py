"""The movement: on each axis, a velocity that reverts to a drift, and its integral.

A vector `theta` holds all the parameters: log beta; log(sigma / beta) on each axis, which is better
determined than sigma; the drift on each axis; two log scales for each class of fix; and 1 / df for
each class.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.kernel import kernel, kernel_part
from movecleaner.statespace.ctcrw.student import Errors

Pair: TypeAlias = tuple[float, float]  # A value for each axis.

SERIES_BELOW = 0.02  # Under this beta * lag, the closed form of the position's variance cancels.
FLAT_VARIANCE = 1e30  # Stands for a flat prior, in any units.

LOG_BETA, LOG_DIFFUSION, DRIFT, N_MOVEMENT = 0, slice(1, 3), slice(3, 5), 5
ROUGH_FIXES = 5  # Of the running median that gives a first guess at the path.


class Steps(NamedTuple):
    """The Gaussian step into each state. The first leads from zero, and so is the prior."""

    carry: Floats  # (n, 2): what a unit of the earlier velocity adds to the position and velocity.
    shift: Floats  # (n, 2): what a unit of the drift adds to them.
    drift: Pair
    noise: Floats  # (n, axis, 3): the position's variance, the covariance, the velocity's variance.
    roots: Floats  # The Cholesky factor of those.


@kernel
def make_steps(
    t: Floats, beta: float, sigma: Pair, drift: Pair, stationary: bool, pace: Floats
) -> Steps:
    """Integrate the model exactly between sorted times, which may repeat.

    The first position has a flat prior. So has the first velocity, unless it is `stationary`.
    `pace` multiplies the noise between each time and the next.
    """
    n, memory = len(t), 1 / beta
    carry, shift = np.empty((n, 2)), np.empty((n, 2))
    noise, roots = np.empty((n, 2, 3)), np.empty((n, 2, 3))
    for i in range(n):
        h = beta * (t[i] - t[i - 1]) if i else 0.0
        lost = -math.expm1(-h) if i else 1.0  # The share of the velocity that the step forgets.
        series = h * h * h * (1 / 3 + h * (-1 / 4 + h * (7 / 60 - h / 24)))
        spread = series if h < SERIES_BELOW else h - lost - lost * lost / 2
        carry[i, 0], carry[i, 1] = lost * memory if i else 0.0, 1 - lost
        shift[i, 0], shift[i, 1] = h * memory - carry[i, 0], lost
        for axis in range(2):
            variance = pace[i - 1 if i else 0] * sigma[axis] * sigma[axis] * memory
            pp = variance * spread * memory * memory if i else FLAT_VARIANCE
            pv = variance * lost * lost * memory / 2 if i else 0.0
            vv = variance * lost * (2 - lost) / 2 if i or stationary else FLAT_VARIANCE
            noise[i, axis, 0], noise[i, axis, 1], noise[i, axis, 2] = pp, pv, vv
            roots[i, axis, 0] = position = math.sqrt(pp)
            roots[i, axis, 1] = shared = pv / position if position > 0 else 0.0
            roots[i, axis, 2] = math.sqrt(vv - shared * shared)
    return Steps(carry, shift, drift, noise, roots)


class Fixes(NamedTuple):
    """A track in time order, and what the model takes as given."""

    t: Floats
    y: Floats
    to_axes: Floats  # (n, 2, 2): the inverse of the axes of each fix's stated error.
    group: Ints  # The number of each fix's class.
    precise: Mask  # Whether that class has a ceiling on its error.
    pace: Floats  # The factor on the noise between each fix and the next.
    robust: bool


@kernel_part
def of_classes(theta: Floats) -> tuple[slice, slice]:
    """Return where the classes' log scales stand in `theta`, and where their tails do."""
    first_tail = len(theta) - (len(theta) - N_MOVEMENT) // 3
    return slice(N_MOVEMENT, first_tail), slice(first_tail, len(theta))


@kernel_part
def steps_at(fixes: Fixes, theta: Floats) -> Steps:
    """Return the movement between the fixes."""
    beta = math.exp(theta[LOG_BETA])
    sigma = beta * math.exp(theta[1]), beta * math.exp(theta[2])
    return make_steps(fixes.t, beta, sigma, (theta[3], theta[4]), fixes.robust, fixes.pace)


def errors_at(fixes: Fixes, theta: Floats) -> Errors:
    """Return the fixes with their errors."""
    scales, tails = of_classes(theta)
    sizes = np.exp(theta[scales]).repeat(2).reshape(-1, 2, 2).take(fixes.group, axis=0)
    return Errors(fixes.y, fixes.to_axes / sizes, theta[tails][fixes.group])


def running_median(values: Floats, size: int = ROUGH_FIXES) -> Floats:
    """Return medians of `size` rows. The ends are mirrored, so as to get no special trust."""
    last = len(values) - 1
    rows = abs(np.arange(last + 1)[:, None] + np.arange(size) - size // 2)
    return np.sort(values[last - abs(last - rows % max(2 * last, 1))], axis=1)[:, size // 2].copy()


def simulate_ctcrw(
    t: ArrayLike,
    beta: float,
    sigma: ArrayLike,
    *,
    drift: ArrayLike = 0.0,
    start: ArrayLike = 0.0,
    random_state: int | np.random.Generator = 0,
) -> Floats:
    """Simulate the true positions of a continuous-time correlated random walk.

    Parameters
    ----------
    t : array of shape (n,)
        Sorted times, in any unit.
    beta : float
        The rate at which the velocity is forgotten.
    sigma, drift, start : float or pair of floats
        On each axis, the intensity of the velocity's noise, the mean velocity, and the first
        position. The first velocity is drawn from its long-run distribution.
    random_state : int or Generator
        The seed.

    Returns
    -------
    ndarray of shape (n, 2)

    Examples
    --------
    >>> simulate_ctcrw([0, 1, 3], beta=1, sigma=1e-6, drift=(2, 1), start=(10, 20)).round(3)
    array([[10., 20.], [12., 21.], [16., 23.]])
    """
    t = np.asarray(t, dtype=float)
    sigmas, drifts = (tuple(np.full(2, value, dtype=float)) for value in (sigma, drift))
    if not (len(t) and (np.diff(t) >= 0).all() and beta > 0):
        raise InputError("Give times in increasing order, and a beta above zero.")
    carry, shift, _, _, roots = make_steps(t, float(beta), sigmas, drifts, True, np.ones(len(t)))
    first, second = np.random.default_rng(random_state).standard_normal((2, len(t), 2))
    velocity = shift[:, 1:] * drifts + roots[..., 1] * first + roots[..., 2] * second
    for i in range(1, len(t)):
        velocity[i] += carry[i, 1] * velocity[i - 1]
    moves = shift[:, :1] * drifts + roots[..., 0] * first
    moves[1:] += carry[1:, :1] * velocity[:-1]
    moves[0] = start
    return moves.cumsum(axis=0)
