"""What a detector of single fixes says of a run: its signs, inside the run and beside it."""

import math
from typing import NamedTuple

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.weighing.evidence.topic import Look, put
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors

N_SIGNS = 3  # For each fix: the detector's score, and two more numbers of its own choice.


class Sign(NamedTuple):
    """One sign over a run."""

    least: float
    mean: float
    most: float
    first: float
    last: float
    before: float
    after: float


N_FIELDS = len(Sign._fields)
FIELDS = ("is_known", *(f"{name}_{sign}" for sign in range(N_SIGNS) for name in Sign._fields))


def sum_up_signs(look: Look, signs: Floats) -> Table:
    """Return a row for each run, which is zeros where the detector did not see all of its fixes."""
    table = look.table(FIELDS)
    _measure(table, look.runs, signs)
    return table


@kernel
def _measure(table: Table, runs: Ints, signs: Floats) -> None:
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after = anchors(first, stop, len(signs))
        for sign in range(N_SIGNS):
            least, most, total = math.inf, -math.inf, 0.0
            for fix in range(first, stop):
                value = signs[fix, sign]
                least, most, total = min(least, value), max(most, value), total + value
            if math.isnan(total):
                break
            summed = Sign(
                least=least,
                mean=total / (stop - first),
                most=most,
                first=signs[first, sign],
                last=signs[stop - 1, sign],
                before=0.0 if math.isnan(signs[before, sign]) else signs[before, sign],
                after=0.0 if math.isnan(signs[after, sign]) else signs[after, sign],
            )
            table[run, 0] = 1.0
            put(table, run, 1 + sign * N_FIELDS, summed)
