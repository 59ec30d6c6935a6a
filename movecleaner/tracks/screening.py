"""Set aside the rows that no detector should see."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.clock import TimeFault, time_faults
from movecleaner.tracks.columns import says
from movecleaner.tracks.verdicts import Status

MOVEBANK_MARKS = ("manually_marked_outlier", "import_marked_outlier", "algorithm_marked_outlier")


def marked_valid(table: pd.DataFrame) -> Mask:
    """Return the rows that someone has vouched for in Movebank."""
    return says(table, "manually_marked_valid", True)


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
