"""Lay a deployment sheet over the fixes: which are outside it, and whose the others are."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Ints, Mask
from movecleaner.deployments.file_names import SOURCE_FILE
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.verdicts import Status

SHEET = "movecleaner.sheet"  # In the `attrs` of a deployment sheet: how it was read, as JSON.
TAG: tuple[str, ...] = ("tag_id", "tag_local_identifier", "tag")
TAG += ("collar_id", "collar", "device_id", "logger_id", "ptt")


class Deployments(NamedTuple):
    """A sheet that has been matched to a study's tracks.

    Attributes
    ----------
    periods : DataFrame
        ``track_id``, ``tag`` (or None), ``start`` and ``end`` (naive UTC), and ``name``: the
        track of the period's fixes, which is its animal's.
    details : DataFrame
        For each period, the columns to carry onto its fixes.
    name_column : str or None
        The column for the new names, if there are any.
    """

    periods: pd.DataFrame
    details: pd.DataFrame
    name_column: str | None

    def ends(self) -> dict[str, str]:
        """Return the end of each track's last period, where the sheet gives one."""
        last = self.periods.sort_values("end").drop_duplicates("name", keep="last")  # Blanks last.
        return {row.name: row.end.isoformat() for row in last.dropna(subset="end").itertuples()}

    def track_names(self, names: list[str]) -> list[str]:
        """Return the names that a study's tracks have under this sheet."""
        return sorted({*names} - {*self.periods["track_id"]} | {*self.periods["name"]})


def apply_deployments(
    table: pd.DataFrame, sheet: Deployments
) -> tuple[pd.DataFrame, NDArray[np.int8]]:
    """Return the table with the sheet's names and columns, and a `Status` for each row.

    A track that has no period is left whole.
    """
    track, names = track_codes(columns.track_ids(table))
    owner = pd.Index(names).get_indexer(sheet.periods["track_id"])
    period = _periods_of_rows(table, sheet.periods, track, owner)
    outside: Mask = np.isin(track, owner[owner >= 0]) & (period < 0)
    # A fix from before or after a track's only period is still that animal's row.
    is_only = (owner >= 0) & ~pd.Index(owner).duplicated(keep=False)
    only_period = np.full(len(names) + 1, -1)
    only_period[owner[is_only]] = np.flatnonzero(is_only)
    period = np.where(outside, only_period[track], period)

    added = {
        name: values.array.take(period, allow_fill=True) for name, values in sheet.details.items()
    }
    if sheet.name_column:  # Between two animals, a tag's fixes keep the tag's name.
        worn = sheet.periods.drop_duplicates(["track_id", "name"])
        only = dict(worn.drop_duplicates("track_id", keep=False)[["track_id", "name"]].to_numpy())
        labels = np.array(
            [*sheet.periods["name"], *map(only.get, names, names), None], dtype=object
        )
        if sheet.name_column in table and SOURCE_FILE not in table:  # It named the files.
            added[SOURCE_FILE] = table[sheet.name_column].array
        own = np.where(track < 0, -1, len(sheet.periods) + track)
        added[sheet.name_column] = pd.array(labels[np.where(period < 0, own, period)], "string")
    if added:
        table = table.copy(deep=False)
        for name, values in added.items():
            table[name] = values
        table = columns.with_roles(table, track=sheet.name_column)
    return table, np.where(outside, Status.outside_deployment, Status.kept).astype(np.int8)


def _periods_of_rows(table: pd.DataFrame, periods: pd.DataFrame, track: Ints, owner: Ints) -> Ints:
    """Return each row's period, or -1. A fix at the instant of a handover is the later one's."""
    tag_columns = columns.named(table, *TAG)
    tag, tags = track_codes(table[tag_columns[0]] if tag_columns else pd.Series(None, table.index))
    tag_names = np.array([*tags, ""], dtype=object)[tag]
    has_no_period = ~pd.Series(tag_names).isin(periods["tag"].dropna()).to_numpy()
    times = columns.utc_array(table)
    rows_of = pd.Series(track).groupby(track).indices
    found = np.full(len(table), -1)
    for period in periods[owner >= 0].sort_values("start", na_position="first").itertuples():
        rows = rows_of[owner[period.Index]]
        # A blank time compares as false, which leaves that end open.
        during = ~(times[rows] < period.start.to_numpy()) & ~(times[rows] > period.end.to_numpy())
        if pd.notna(period.tag):
            during &= (tag_names[rows] == period.tag) | has_no_period[rows]
        found[rows[during]] = period.Index
    return found
