"""Set aside the fixes from before a tag was put on, and after it came off."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.tracks import columns
from movecleaner.tracks.study import track_codes
from movecleaner.tracks.verdicts import Status

TAG = ("tag_id", "tag_local_identifier", "tag")


def outside_deployments(table: pd.DataFrame, periods: pd.DataFrame) -> NDArray[np.int8]:
    """Return a `Status` for each row. A track that has no period is left whole.

    `periods` has the columns ``track_id``, ``tag`` (or None), ``start`` and ``end`` (naive UTC).
    """
    track, names = track_codes(columns.track_ids(table))
    tag_columns = columns.named(table, *TAG)
    tag, tags = track_codes(table[tag_columns[0]] if tag_columns else pd.Series(None, table.index))
    tag_names = np.array([*tags, ""], dtype=object)[tag]
    has_no_period = ~pd.Series(tag_names).isin(periods["tag"].dropna()).to_numpy()
    times = columns.utc_times(table).dt.tz_localize(None).to_numpy("datetime64[us]")
    rows_of = pd.Series(track).groupby(track).indices
    owner = pd.Index(names).get_indexer(periods["track_id"])
    outside = np.isin(track, owner[owner >= 0])
    for place, period in zip(owner[owner >= 0], periods[owner >= 0].itertuples(), strict=True):
        rows = rows_of[place]
        # A blank time compares as false, which leaves that end open.
        during = ~(times[rows] < period.start.to_numpy()) & ~(times[rows] > period.end.to_numpy())
        if pd.notna(period.tag):
            during &= (tag_names[rows] == period.tag) | has_no_period[rows]
        outside[rows[during]] = False
    return np.where(outside, Status.outside_deployment, Status.kept).astype(np.int8)
