"""Set aside the rows that no detector should see."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.clock import TimeFault, time_faults
from movecleaner.tracks.columns import named, says
from movecleaner.tracks.verdicts import Status

OUR_MARK = "import_marked_outlier"  # Movebank's column for software other than its own.
MOVEBANK_MARKS = ("manually_marked_outlier", OUR_MARK, "algorithm_marked_outlier")


def marked_valid(table: pd.DataFrame) -> Mask:
    """Return the rows that someone has vouched for in Movebank."""
    return says(table, "manually_marked_valid", True)


def before_hand_back(table: pd.DataFrame) -> pd.DataFrame | None:
    """Return the table without the marks that a hand-back makes, or None if it has none."""
    if not (is_ours := says(table, OUR_MARK, True)).any():
        return None
    table = table.drop(columns=named(table, OUR_MARK))
    for name in named(table, "visible"):
        table[name] = table[name].astype(object).mask(is_ours)
    return table


def screen(table: pd.DataFrame, track: Ints, times: pd.Series, lon: Floats) -> NDArray[np.int8]:
    """Return each row's `Status`, as far as the row and its track's times show it."""
    marked = says(table, "visible", False)
    for mark in MOVEBANK_MARKS:
        marked |= says(table, mark, True)
    vouched = marked_valid(table)
    faults = {  # The first that applies names the status.
        Status.no_position: np.isnan(lon),
        Status.no_time: times.isna().to_numpy(),
        Status.bad_time: (time_faults(track, times) != TimeFault.none) & ~vouched,
        Status.marked: marked & ~vouched,
        # Movebank leaves the animal blank on fixes from before and after a deployment.
        Status.outside_deployment: track < 0,
    }
    return np.select(list(faults.values()), list(faults), Status.kept).astype(np.int8)
