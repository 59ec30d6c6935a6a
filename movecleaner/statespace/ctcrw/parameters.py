"""The fixes of a track, and the movement and errors that one vector of parameters gives them.

The vector `theta` holds log beta; log(sigma / beta) on each axis, which is better determined than
sigma; the drift on each axis; two log scales for each class; and 1 / df for each class.
"""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel_part
from movecleaner.statespace.ctcrw.movement import Steps, make_steps
from movecleaner.statespace.ctcrw.student import Errors

LOG_BETA, LOG_DIFFUSION, DRIFT, N_MOVEMENT = 0, slice(1, 3), slice(3, 5), 5
ROUGH_FIXES = 5  # Of the running median that gives a first guess at the path.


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
def first_tail(theta: Floats) -> int:
    """Return where the classes' scales end in `theta`, and their tails begin."""
    return len(theta) - (len(theta) - N_MOVEMENT) // 3


@kernel_part
def steps_at(fixes: Fixes, theta: Floats) -> Steps:
    """Return the movement between the fixes."""
    beta = math.exp(theta[LOG_BETA])
    sigma = beta * math.exp(theta[1]), beta * math.exp(theta[2])
    return make_steps(fixes.t, beta, sigma, (theta[3], theta[4]), fixes.robust, fixes.pace)


def errors_at(fixes: Fixes, theta: Floats) -> Errors:
    """Return the fixes with their errors."""
    scales, tails = np.exp(theta[N_MOVEMENT : first_tail(theta)]), theta[first_tail(theta) :]
    scales = scales.repeat(2).reshape(-1, 2, 2).take(fixes.group, axis=0)
    return Errors(fixes.y, fixes.to_axes / scales, tails[fixes.group])


def running_median(values: Floats, size: int = ROUGH_FIXES) -> Floats:
    """Return medians of `size` rows. The ends are mirrored, so as to get no special trust."""
    last = len(values) - 1
    rows = abs(np.arange(last + 1)[:, None] + np.arange(size) - size // 2)
    return np.sort(values[last - abs(last - rows % max(2 * last, 1))], axis=1)[:, size // 2].copy()
