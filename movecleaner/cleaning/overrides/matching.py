"""A reviewer's choices, matched to rows: a fix by track, time and position, a period by time."""

import logging
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints, Mask
from movecleaner.cleaning.overrides.choices import (
    DATES,
    ON_FIXES,
    UNTIL,
    checked_choices,
    milliseconds,
)
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.geodesy import to_xyz

SAME_PLACE_M = 2.0  # Allows for coordinates saved to five decimals.
IN_PERIODS = (Status.kept, Status.outlier, Status.off_animal)  # A duplicate, say, stays one.


logger = logging.getLogger("movecleaner")


class Matches(NamedTuple):
    """The rows that the choices name.

    Attributes
    ----------
    keep, remove
        To keep and to remove, whatever the detectors say.
    regained, returned
        Put back on the animal, where the detectors decide; and those that a period put back.
    before, after
        Beyond the reviewer's dates of the deployment. No other choice applies there.
    dated
        One row for each such date: the track's first, or its last.
    found
        For each choice, whether it names anything.
    """

    keep: Mask
    remove: Mask
    regained: Mask
    returned: Mask
    before: Mask
    after: Mask
    dated: Mask
    found: Mask

    @property
    def named(self) -> Mask:
        """The rows of which the reviewer has decided anything."""
        return self.keep | self.remove | self.regained | self.before | self.after


def match_overrides(
    table: gpd.GeoDataFrame, overrides: pd.DataFrame | None, status: Ints
) -> Matches:
    """Return `find_choices`, and warn of the choices that name no row."""
    if overrides is None:
        return Matches(*[np.zeros(len(table), dtype=bool)] * len(Matches._fields))
    matches = find_choices(table, overrides, status)
    if not (found := matches.found).all():
        logger.warning(
            f"{np.sum(~found):,} of the {len(found):,} overrides match no fix in the table."
        )
    return matches


def find_choices(table: gpd.GeoDataFrame, overrides: pd.DataFrame, status: Ints) -> Matches:
    """Find the rows of each choice. Of two choices for one fix, or one date, the later counts."""
    choices = checked_choices(overrides)
    track, names = track_codes(columns.track_ids(table))
    rows = pd.DataFrame({"track": track, "time": milliseconds(columns.utc_times(table))})
    choices["track"] = pd.Index(names).get_indexer(choices["track_id"].map(track_name))
    is_period, is_known = choices[UNTIL].notna(), choices["track"] >= 0
    is_on_fixes, is_date = choices["action"].isin(ON_FIXES), choices["action"].isin(DATES)
    latest = np.full(len(table), -1)
    found = np.array(~is_on_fixes & (is_known | ~is_date))

    periods = choices[is_period & is_known & is_on_fixes]
    for number, own in rows[np.isin(track, periods["track"])].sort_values("time").groupby("track"):
        times, places = own["time"].to_numpy(), own.index.to_numpy()
        for period in periods[periods["track"] == number].itertuples():
            first, stop = np.searchsorted(times, [period.time, int(period.until) + 1])
            latest[places[first:stop]], found[period.choice] = period.choice, stop > first
    latest[~np.isin(status, IN_PERIODS)] = -1

    pairs = _single_fixes(table, choices[~is_period & is_known], rows, status)
    np.maximum.at(latest, pairs["row"].to_numpy(), pairs["choice"].to_numpy())
    found[pairs["choice"]] = True

    before, after, regained, dated = _by_dates(choices[is_date & is_known], rows, status)
    latest[before | after] = -1
    keep, remove = (np.append(choices["action"] == name, False)[latest] for name in ON_FIXES)
    # The reviewer saw no verdict on fixes off the animal. So a period that keeps them only puts
    # them back on the animal, where the detectors decide.
    is_off = np.append(is_period, False)[latest] & (status == Status.off_animal) & ~regained
    returned = keep & is_off
    keep, remove = keep & ~is_off, remove & ~is_off
    return Matches(keep, remove, regained | returned, returned, before, after, dated, found)


def _by_dates(dates: pd.DataFrame, rows: pd.DataFrame, status: Ints) -> Mask:
    """Return the rows before the start, after the end, regained by either, and `Matches.dated`."""
    masks = before, after, regained, dated = np.zeros((4, len(rows)), dtype=bool)
    rows = rows[rows["track"].isin(dates["track"])]
    rows_of = rows.groupby("track").groups
    for one in dates.drop_duplicates(["track", "action"], keep="last").itertuples():
        times = rows["time"][rows_of[one.track]]
        is_start = one.action == DATES[0]
        (before if is_start else after)[times.index[~times.between(one.time, one.until)]] = True
        if len(times := times[np.isin(status[times.index], IN_PERIODS)]):
            dated[times.idxmin() if is_start else times.idxmax()] = True
            is_off = status[times.index] == Status.off_animal
            is_near = (times < middle_ms(times[~is_off].to_numpy())) == is_start
            regained[times.index[is_off & is_near]] = True
    regained &= ~before & ~after
    return masks


def middle_ms(on_animal_ms: Ints) -> float:
    """Return the time that parts the fixes before a tag was put on from those after it came off."""
    return float(np.median(on_animal_ms)) if len(on_animal_ms) else 0.0


def _single_fixes(
    table: gpd.GeoDataFrame, choices: pd.DataFrame, rows: pd.DataFrame, status: Ints
) -> pd.DataFrame:
    pairs = choices.merge(rows.reset_index(names="row"))
    lon, lat = (degrees[pairs["row"]] for degrees in lon_lat(table))
    offsets = to_xyz(lon, lat) - to_xyz(pairs["lon"].to_numpy(), pairs["lat"].to_numpy())
    pairs["apart_m"] = np.linalg.norm(offsets, axis=1)
    pairs = pairs[pairs["apart_m"] <= SAME_PLACE_M]
    pairs = pairs[pairs["apart_m"] == pairs.groupby("choice")["apart_m"].transform("min")]
    # Of a fix and its exact copies, the reviewer saw the one that was judged.
    pairs["is_unusable"] = status[pairs["row"]] > Status.outlier
    return pairs[pairs["is_unusable"] == pairs.groupby("choice")["is_unusable"].transform("min")]


def instants(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's track and time."""
    return pd.MultiIndex.from_arrays([columns.track_ids(table), columns.utc_times(table)])
