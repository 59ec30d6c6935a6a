"""Whether day or month comes first: each piece is surveyed, and the reader decides for all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import as_text, is_missing
from movecleaner.io.fixes import Options
from movecleaner.io.time_columns import TimeSource
from movecleaner.io.times import parse_times

N_EXAMPLES = 10  # Of each kind of time, from each piece.
MAX_VOTES = 20_000  # For each kind. More would not sway the reader.
EVERY_ORDER = ("13/01/2000", "01/13/2000", "01/02/2000")


class Survey(NamedTuple):
    """Some rows for each kind of time in a piece, and how many it has. The index is the kind."""

    examples: pd.DataFrame
    counts: pd.Series


def survey(table: pd.DataFrame, time: TimeSource, tz: str) -> Survey:
    """Sort times into those that suit one order, the other, both or neither, and blanks."""
    by_day, by_month = (_read_as(table, time, dayfirst, tz) for dayfirst in (True, False))
    blank = by_day.isna().to_numpy(copy=True)
    blank[blank] = is_missing(as_text(table.loc[blank, time.names[-1]]))
    kind = np.packbits([by_day.isna(), by_month.isna(), by_day == by_month, blank], axis=0)[0]
    counts = pd.Series(kind).value_counts()
    rows = np.concatenate(
        [_spread(np.flatnonzero(kind == one), min(n, N_EXAMPLES)) for one, n in counts.items()]
    )
    return Survey(table.take(rows).set_axis(kind[rows]), counts)


def tally(surveys: Sequence[Survey]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one row of each kind, and rows of each kind as many times as it occurs."""
    examples = pd.concat([one.examples for one in surveys])
    counts = pd.concat([one.counts for one in surveys]).groupby(level=0).sum()
    votes = [
        _spread(np.flatnonzero(examples.index == kind), min(n, MAX_VOTES))
        for kind, n in counts.items()
    ]
    voters = examples.take(np.concatenate(votes)).reset_index(drop=True)
    return examples[~examples.index.duplicated()], voters


def is_day_first(votes: pd.DataFrame, time: TimeSource, options: Options) -> bool:
    """Return the reader's decision, or let it raise its doubts."""
    decided = time.read(votes, options.dayfirst, options.tz)
    return decided.equals(_read_as(votes, time, True, options.tz))


def _spread(rows: np.ndarray, n_rows: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, n_rows).astype(int)]


def _read_as(table: pd.DataFrame, time: TimeSource, dayfirst: bool, tz: str) -> pd.Series:
    """Read times in one order, even if these rows alone speak against it."""
    try:
        return time.read(table, dayfirst, tz).reset_index(drop=True)
    except InputError:
        date, clock = time.cells(table)
        date = pd.concat([as_text(date), as_text(pd.Series(EVERY_ORDER))], ignore_index=True)
        if clock is not None:
            clock = clock.reset_index(drop=True).reindex(date.index)
        return parse_times(date, clock, dayfirst=dayfirst, tz=time.zone(tz)).iloc[: len(table)]
