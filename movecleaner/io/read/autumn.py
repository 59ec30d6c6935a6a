"""When clocks go back in autumn, one hour comes twice: its first and its second *round*.

The order of the rows shows which round a fix belongs to. *Wall* times are local clock times.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints, Mask

FIRST, SECOND, UNCLEAR = range(3)
# From each row's time on the clock, and whether that comes twice, the round of those that do.
FindRounds: TypeAlias = Callable[[pd.Series, Mask], Ints]


class RowOrder(NamedTuple):
    """What `find_rounds` must know of a table, or of a piece of one."""

    repeated: pd.DataFrame  # The ``track`` and the ``wall`` time of the rows in such an hour.
    ends: pd.DataFrame  # By track: ``first`` and ``last`` time; ``onward`` steps less backward.

    @classmethod
    def of(cls, wall: pd.Series, is_repeated: Mask, track: pd.Series | None) -> "RowOrder":
        rows = pd.DataFrame({"wall": wall.array, "track": 0 if track is None else track.array})
        timed = rows.dropna(subset="wall")
        times = timed.groupby("track", dropna=False, observed=True)["wall"]
        onward = _signs(times.diff()).groupby(timed["track"], dropna=False, observed=True).sum()
        return cls(rows[is_repeated], times.agg(["first", "last"]).assign(onward=onward.array))


def by_row_order(track: pd.Series | None) -> FindRounds:
    """Return the way to find the rounds in a whole table, whose rows are of these animals."""

    def find(wall: pd.Series, is_repeated: Mask) -> Ints:
        if not is_repeated.any():
            return np.zeros(0, dtype=int)
        return find_rounds([RowOrder.of(wall, is_repeated, track)])

    return find


def find_rounds(pieces: Sequence[RowOrder]) -> Ints:
    """Return the round of each row in a repeated hour, through all the pieces of a table."""
    rows = pd.concat([piece.repeated for piece in pieces], ignore_index=True)
    ends = pd.concat([piece.ends for piece in pieces]).reset_index()
    track, _ = pd.factorize(pd.concat([ends["track"], rows["track"]]), use_na_sentinel=False)
    ends["track"], rows["track"] = np.split(track, [len(ends)])
    between = _signs(ends["first"] - ends.groupby("track")["last"].shift())
    onward = (ends["onward"] + between).groupby(ends["track"]).sum()
    rounds = np.full(len(rows), UNCLEAR)
    for (animal, _), hour in rows["wall"].groupby([rows["track"], rows["wall"].dt.normalize()]):
        hour = hour[::-1] if onward[animal] < 0 else hour  # The newest row is first.
        if (goes_back := hour.diff() <= pd.Timedelta(0)).sum() == 1:
            rounds[hour.index] = np.where(goes_back.cummax(), SECOND, FIRST)
    return rounds


def _signs(lags: pd.Series) -> pd.Series:
    return np.sign(lags.dt.total_seconds()).fillna(0)
