"""Why a row was set aside before any detector saw it, in plain words."""

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.verdicts import Status
from movecleaner.tracks import clock
from movecleaner.tracks.clock import TimeFault
from movecleaner.tracks.screening import is_void

CAUSES = {
    TimeFault.future: "in the future",
    TimeFault.unset: "from a clock that was not yet set",
    TimeFault.rollover: "1,024 weeks from the rest, as after a GPS week rollover",
    TimeFault.before_gps: "before GPS existed",
}
REASONS = {
    Status.no_position: "it has no position, or one at 0, 0 or off the globe",
    Status.no_time: "it has no readable time",
    Status.duplicate: "another fix of this animal has the same time, and is as good or better",
    Status.outside_deployment: "it is outside the animal's deployment",
    Status.marked: "it is already marked as an outlier, or as not visible",
}


def screening_reasons(table: pd.DataFrame, status: Ints) -> np.ndarray:
    """Return a sentence for each unusable row, and None for the others."""
    reasons = np.array([REASONS.get(one) for one in Status], dtype=object)[status]
    if np.isin(status, [Status.bad_time, Status.outside_deployment]).any():
        track = track_codes(columns.track_ids(table))[0]
        reasons[(status == Status.outside_deployment) & (track < 0)] = "it names no animal"
        faults = clock.time_faults(table, track, columns.utc_times(table))
        for fault, cause in CAUSES.items():
            reasons[(status == Status.bad_time) & (faults == fault)] = f"it is dated {cause}"
    if (is_marked := status == Status.marked).any():
        track = track_codes(columns.track_ids(table))[0]
        reasons[is_marked & is_void(table, track)] = "the tag, or its portal, calls it void"
    return reasons
