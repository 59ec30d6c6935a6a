"""Names for the kinds of array that the package passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]


def runs(mask: Mask) -> tuple[Ints, Ints]:
    """Return where each run of true values starts, and where it stops (exclusive).

    >>> runs(np.array([True, True, False, True]))
    (array([0, 3]), array([2, 4]))
    """
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def run_numbers(mask: Mask) -> Ints:
    """Return the number of the run that each true value is in, counted from 1, or else 0.

    >>> run_numbers(np.array([True, True, False, True]))
    array([1, 1, 0, 2])
    """
    return np.where(mask, np.cumsum(np.diff(mask, prepend=False) & mask), 0)
