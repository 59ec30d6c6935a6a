"""Names for the kinds of array that the package passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]


def median(values: Floats) -> float:
    """Return the median of some finite values. `numpy.median` takes ten times as long on a few.

    >>> median(np.array([4.0, 1.0, 2.0, 9.0]))
    3.0
    """
    (ordered := values.copy()).sort()
    return (ordered.item(len(values) // 2) + ordered.item((len(values) - 1) // 2)) / 2


def runs(mask: Mask) -> tuple[Ints, Ints]:
    """Return where each run of true values starts, and where it stops (exclusive).

    >>> runs(np.array([True, True, False, True]))
    (array([0, 3]), array([2, 4]))
    """
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def run_numbers(mask: Mask) -> Ints:
    """Return the number of the run that each true value is in, counted from 1, or else 0.

    >>> run_numbers(np.array([True, True, False, True]))
    array([1, 1, 0, 2])
    """
    return np.where(mask, np.cumsum(np.diff(mask, prepend=False) & mask), 0)


def widened(mask: Mask, reach: int) -> Mask:
    """Return the places that are within `reach` of a true value.

    >>> widened(np.array([False, False, False, True]), 1)
    array([False, False,  True,  True])
    """
    totals = np.pad(mask, (reach + 1, reach)).cumsum()
    return totals[2 * reach + 1 :] > totals[: len(mask)]
