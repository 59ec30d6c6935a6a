"""Spare the good fix that sits between two bad ones."""

import numpy as np

from movecleaner.arrays import Floats, Mask
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m

NEAR_SHARE = 1 / 3  # "Much nearer", as a share of the fix's shorter step.


@kernel
def without_fixes_between(xyz: Floats, flag: Mask) -> Mask:
    """Unflag the fixes of a flagged run that lie much nearer to its ends than to their neighbours.

    Seen from its two neighbours alone, a good fix between two spikes is itself a spike.
    """
    flagged = flag.copy()
    start = 0
    for stop in range(len(flag) + 1):
        if stop < len(flag) and flag[stop]:
            continue
        for i in range(start + 1, stop - 1):
            home_m = np.inf
            if start > 0:
                home_m = distance_m(xyz, start - 1, i)
            if stop < len(flag):
                home_m = min(home_m, distance_m(xyz, i, stop))
            step_m = min(distance_m(xyz, i - 1, i), distance_m(xyz, i, i + 1))
            flagged[i] = home_m > NEAR_SHARE * step_m
        start = stop + 1
    return flagged
