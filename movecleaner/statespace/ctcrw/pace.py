"""Let the animal's pace vary: a factor, at least 1, on the noise of each step.

With one pace for the whole track, an animal that mostly rests is fitted as one that always rests,
and its flights become errors.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.movement import Steps
from movecleaner.statespace.ctcrw.student import Errors
from movecleaner.tracks.arrays import Floats

WITNESSES = 3  # A median of this many keeps an excursion that two fixes show, and drops a spike.
ERROR_ALLOWANCE = 3.0  # A move counts by what it has beyond this many squared error scales.
MAX_PACE = 1e6  # A thousand times the usual speed.
POOLED_STEPS = 1.5  # The standard deviation of the window over which steps share their evidence.
USUAL_PACE_WEIGHT = 2.5  # A step has 4 shocks; the usual pace counts as this many in each.


def witnessed_path(y: Floats) -> Floats:
    """Return the path through the moves that two fixes agree on."""
    return median_filter(y, size=(WITNESSES, 1), mode="mirror")


def first_pace(steps: Steps, errors: Errors) -> Floats:
    """Return a pace at which these steps can follow the witnessed path."""
    squared_errors = (np.linalg.inv(errors.whiten) ** 2).sum(axis=(1, 2))
    allowance = ERROR_ALLOWANCE * median_filter(squared_errors, WITNESSES, mode="mirror")
    moves = (np.diff(witnessed_path(errors.y), axis=0) ** 2).sum(axis=1)
    usual = (steps.noise[1:, :, 0] + steps.carry[1:, :1] ** 2 * steps.noise[0, :, 2]).sum(axis=1)
    pace = (moves - allowance[1:] - allowance[:-1]) / np.where(usual > 0, usual, np.inf)
    return pace.clip(1, MAX_PACE)


def next_pace(pace: Floats, mode: Mode) -> Floats:
    """Weigh the shocks that the path took against those that the fixes can show (MacKay 1992)."""
    taken = pace * (mode.path.shocks[1:] ** 2).sum(axis=1)
    shown = (1 - mode.hessian.invert()[1][1:]).sum(axis=1)
    taken, shown = USUAL_PACE_WEIGHT + gaussian_filter1d([taken, shown], POOLED_STEPS)
    return (taken / shown).clip(1, MAX_PACE)
