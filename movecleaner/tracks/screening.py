"""Set aside the rows that no detector should see."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.tables.columns import named, plain_name, says
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.clock import TimeFault, time_faults

OUR_MARK = "import_marked_outlier"  # Movebank's column for software other than its own.
MOVEBANK_MARKS = ("manually_marked_outlier", OUR_MARK, "algorithm_marked_outlier")
# The columns that say yes or no to a fix, and those that may say so in a word.
VALIDITY = ["valid", "is_valid", "validity", "gps_valid", "fix_valid", "valid_fix"]
STATUS = ["status", "fix_status", "gps_status", "gnss_status", "nmea_status", "rmc_status", "fix"]
STATUS += ["fix_type", "gps_fix_type", "gps_fix", "fix_quality", "gps_fix_attempt"]
VOID_WORDS = ["void", "invalid", "not_valid", "no_fix", "nofix", "invalid_fix", "failed"]


def is_void(table: pd.DataFrame, track: Ints) -> Mask:
    """Return the rows that the tag calls void, or that are flagged in UvA-BiTS."""
    void = np.zeros(len(table), dtype=bool)
    for name in named(table, *VALIDITY, *STATUS):
        codes, labels = pd.factorize(table[name])
        said = np.array([*map(plain_name, labels), ""])
        void |= np.isin(said, VOID_WORDS)[codes]
        if set(said) == {"a", "v", ""}:  # NMEA's letters. Without an A, V may stand for "valid".
            void |= (said == "v")[codes] & np.isin(track, track[(said == "a")[codes]])
    for alias in VALIDITY:
        if (is_false := says(table, alias, False)).any():  # If all are, nobody has filled it in.
            void |= is_false & np.isin(track, track[says(table, alias, True)])
    for name in named(table, "userflag"):
        void |= pd.to_numeric(table[name], errors="coerce").fillna(0).to_numpy(float) != 0
    return void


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
    marked = says(table, "visible", False) | is_void(table, track)
    for mark in MOVEBANK_MARKS:
        marked |= says(table, mark, True)
    vouched = marked_valid(table)
    faults = {  # The first that applies names the status.
        Status.no_position: np.isnan(lon),
        Status.no_time: times.isna().to_numpy(),
        Status.bad_time: (time_faults(table, track, times) != TimeFault.none) & ~vouched,
        Status.marked: marked & ~vouched,
        # Movebank leaves the animal blank on fixes from before and after a deployment.
        Status.outside_deployment: track < 0,
    }
    return np.select(list(faults.values()), list(faults), Status.kept).astype(np.int8)
