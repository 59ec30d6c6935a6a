"""How the animal moves: on each axis, a velocity that reverts to a drift, and its integral."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.kernel import kernel

SERIES_BELOW = 0.02  # Under this beta * lag, the closed form of the position's variance cancels.
FLAT_VARIANCE = 1e30  # Stands for a flat prior, in any units.


class Steps(NamedTuple):
    """The Gaussian step into each state. The first leads from zero, and so is the prior.

    Attributes
    ----------
    carry : ndarray of shape (n, 2)
        What one unit of the earlier velocity adds to the position, and to the velocity.
    shift : ndarray of shape (n, 2, 2)
        What the drift adds to each axis's position and velocity.
    noise : ndarray of shape (n, 2, 3)
        On each axis, the position's variance, the covariance, and the velocity's variance.
    """

    carry: Floats
    shift: Floats
    noise: Floats

    def roots(self) -> Floats:
        """Return the Cholesky factors of `noise`, in the same layout."""
        roots = np.empty_like(self.noise)
        _roots(self.noise, roots)
        return roots


@kernel
def _roots(noise: Floats, roots: Floats) -> None:
    for i in range(len(noise)):
        for axis in range(2):
            roots[i, axis, 0] = position = math.sqrt(noise[i, axis, 0])
            roots[i, axis, 1] = shared = noise[i, axis, 1] / position if position > 0 else 0.0
            roots[i, axis, 2] = math.sqrt(noise[i, axis, 2] - shared * shared)


def make_steps(
    t: Floats,
    beta: float,
    sigma: Floats,
    drift: Floats,
    stationary: bool,
    pace: Floats | None = None,
) -> Steps:
    """Integrate the model exactly between sorted times, which may repeat.

    The first position has a flat prior. So has the first velocity, unless it is `stationary`.
    `pace` multiplies the noise between each time and the next.
    """
    n, pace = len(t), np.ones(len(t)) if pace is None else pace
    steps = Steps(np.zeros((n, 2)), np.zeros((n, 2, 2)), np.zeros((n, 2, 3)))
    _integrate(t, beta, sigma, drift, pace, *steps)
    steps.noise[0, :, 0] = FLAT_VARIANCE
    steps.noise[0, :, 2] = sigma**2 * (pace[0] / (2 * beta)) if stationary else FLAT_VARIANCE
    steps.shift[0, :, 1] = drift
    return steps


@kernel
def _integrate(
    t: Floats,
    beta: float,
    sigma: Floats,
    drift: Floats,
    pace: Floats,
    carry: Floats,
    shift: Floats,
    noise: Floats,
) -> None:
    memory = 1 / beta
    for i in range(1, len(t)):
        h = beta * (t[i] - t[i - 1])
        lost = -math.expm1(-h)
        series = h * h * h * (1 / 3 + h * (-1 / 4 + h * (7 / 60 - h / 24)))
        spread = series if h < SERIES_BELOW else h - lost - lost * lost / 2
        carry[i, 0], carry[i, 1] = lost * memory, 1 - lost
        for axis in range(2):
            shift[i, axis, 0] = drift[axis] * (h - lost) * memory
            shift[i, axis, 1] = drift[axis] * lost
            variance = pace[i - 1] * sigma[axis] * sigma[axis] * memory
            noise[i, axis, 0] = variance * spread * memory * memory
            noise[i, axis, 1] = variance * lost * lost * memory / 2
            noise[i, axis, 2] = variance * lost * (2 - lost) / 2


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
    sigma, drift = (np.full(2, value, dtype=float) for value in (sigma, drift))
    if not (len(t) and (np.diff(t) >= 0).all() and beta > 0):
        raise InputError("Give times in increasing order, and a beta above zero.")
    steps = make_steps(t, beta, sigma, drift, stationary=True)
    roots = steps.roots()
    first, second = np.random.default_rng(random_state).standard_normal((2, len(t), 2))
    velocity = steps.shift[..., 1] + roots[..., 1] * first + roots[..., 2] * second
    for i in range(1, len(t)):
        velocity[i] += steps.carry[i, 1] * velocity[i - 1]
    moves = steps.shift[..., 0] + roots[..., 0] * first
    moves[1:] += steps.carry[1:, :1] * velocity[:-1]
    moves[0] = start
    return moves.cumsum(axis=0)
