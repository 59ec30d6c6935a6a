"""How the animal moves: on each axis, a velocity that reverts to a drift, and its integral."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from movecleaner.errors import InputError
from movecleaner.tracks.arrays import Floats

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

    def paced(self, pace: Floats) -> "Steps":
        """Return the steps with the noise of each, after the first, multiplied by `pace`."""
        noise = self.noise.copy()
        noise[1:] *= pace[:, None, None]
        noise[0, :, 2] *= pace[0]
        return self._replace(noise=noise)

    def roots(self) -> Floats:
        """Return the Cholesky factors of `noise`, in the same layout."""
        position = np.sqrt(self.noise[..., 0])
        shared = self.noise[..., 1] / np.where(position > 0, position, 1.0)
        return np.stack([position, shared, np.sqrt(self.noise[..., 2] - shared**2)], axis=-1)


def make_steps(t: Floats, beta: float, sigma: Floats, drift: Floats, stationary: bool) -> Steps:
    """Integrate the model exactly between sorted times, which may repeat.

    The first position has a flat prior. So has the first velocity, unless it is `stationary`.
    """
    h = beta * np.diff(t, prepend=t[0])
    lost = -np.expm1(-h)
    series = h**3 * (1 / 3 + h * (-1 / 4 + h * (7 / 60 - h / 24)))
    spread = np.where(h < SERIES_BELOW, series, h - lost - lost**2 / 2)
    unit_noise = np.column_stack(
        [spread / beta**3, lost**2 / (2 * beta**2), lost * (2 - lost) / (2 * beta)]
    )
    noise = unit_noise[:, None] * sigma[:, None] ** 2
    shift = np.column_stack([(h - lost) / beta, lost])[:, None] * drift[:, None]
    noise[0, :, 0] = FLAT_VARIANCE
    noise[0, :, 2] = sigma**2 / (2 * beta) if stationary else FLAT_VARIANCE
    shift[0, :, 1] = drift
    return Steps(np.column_stack([lost / beta, 1 - lost]), shift, noise)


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
