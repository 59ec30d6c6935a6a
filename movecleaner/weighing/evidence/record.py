"""The tag's record: what the first look made of this run, and how many others it doubted."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.weighing.evidence.places import SEARCHED_FIXES
from movecleaner.weighing.evidence.topic import (
    NEAR_FIXES,
    TRUSTED_DOUBT,
    Look,
    Topic,
    off_trusted_way_m,
    put,
)
from movecleaner.weighing.habits import STILL_M, log_m
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors, off_the_way_m


class Record(NamedTuple):
    """The other errors are the log of how many the first look expects, outside this run."""

    is_known: float
    first_log_odds: float
    least_doubt: float
    mean_doubt: float
    doubt_of_anchors: float
    other_errors_near: float
    other_errors: float
    other_errors_as_large: float
    other_errors_smaller: float
    other_errors_larger: float


@kernel
def _measure(
    table: Table,
    runs: Ints,
    log_odds: Floats,
    xyz: Floats,
    time_s: Floats,
    doubt: Floats,
    suspects: Ints,
    sizes: Floats,
) -> None:
    low = 0
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after = anchors(first, stop, len(xyz))
        size = log_m(off_the_way_m(xyz, time_s, before, after, (first + stop) // 2))
        least, total = 1.0, 0.0
        for fix in range(first, stop):
            least, total = min(least, doubt[fix]), total + doubt[fix]
        while low < len(suspects) and suspects[low] < first - SEARCHED_FIXES:
            low += 1
        near = smaller = as_large = larger = 0.1
        for place in range(low, len(suspects)):
            fix = suspects[place]
            if fix >= stop + SEARCHED_FIXES:
                break
            if fix < first - 1 or fix > stop:
                onset = max(doubt[fix] - (doubt[fix - 1] if fix else 0.0), 0.0)  # A run is one.
                near += onset * (first - 4 * NEAR_FIXES < fix < stop + 4 * NEAR_FIXES)
                smaller += onset * (sizes[place] < size - 1)
                as_large += onset * (abs(sizes[place] - size) <= 1)
                larger += onset * (sizes[place] > size + 1)
        record = Record(
            is_known=1.0,
            first_log_odds=min(max(log_odds[run], -10.0), 10.0) / 3,
            least_doubt=least,
            mean_doubt=total / (stop - first),
            doubt_of_anchors=doubt[before] + doubt[after],
            other_errors_near=math.log(near),
            other_errors=math.log(smaller + as_large + larger),
            other_errors_as_large=math.log(as_large),
            other_errors_smaller=math.log(smaller),
            other_errors_larger=math.log(larger),
        )
        put(table, run, 0, record)


def _record(look: Look) -> Table:
    track, table, doubt = look.track, look.table(Record._fields), look.doubt
    is_suspect = doubt > TRUSTED_DOUBT / 20  # The rest add nothing that shows.
    sizes = np.log(STILL_M + off_trusted_way_m(track, doubt, is_suspect)[is_suspect])
    suspects = np.flatnonzero(is_suspect), sizes
    _measure(table, look.runs, look.first_log_odds, track.xyz, track.time_s, doubt, *suspects)
    return table


RECORD = Topic("record", Record._fields, _record)
