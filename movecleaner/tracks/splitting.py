"""Turn a GeoDataFrame into tracks, and a status for every row."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.own_columns import OwnColumns
from movecleaner.tables.positions import check_points, lon_lat
from movecleaner.tables.quality import quality_arrays
from movecleaner.tables.verdicts import Status, has_verdicts, statuses
from movecleaner.tracks import geodesy
from movecleaner.tracks.animals import check_animals, find_animals, several_animals
from movecleaner.tracks.duplicates import find_duplicates
from movecleaner.tracks.screening import marked_valid, screen
from movecleaner.tracks.track import Track

ONE_ANIMAL = "If it is one animal, name it with gdf.assign(track_id='Ada')."


@dataclass(frozen=True)
class Study:
    """A table's tracks, and the way back to its rows.

    Attributes
    ----------
    tracks : list of Track
        The usable fixes of each animal that has any, sorted by name.
    rows : list of ndarray
        For each track, the position in the table of each of its fixes.
    status : ndarray
        The `Status` of every row.
    lon, lat : ndarray
        The degrees of every row, NaN where it has no position.
    protected : ndarray of bool
        The rows that someone has vouched for.
    track, names : ndarray, list of str
        The `track_codes` of the table.
    """

    tracks: list[Track]
    rows: list[Ints]
    status: NDArray[np.int8]
    lon: Floats
    lat: Floats
    protected: Mask
    track: Ints
    names: list[str]


def split_tracks(
    table: gpd.GeoDataFrame,
    *,
    state: NDArray[np.str_] | None = None,
    set_aside: NDArray[np.int8] | None = None,
    vouched: Mask | None = None,
    keep_simultaneous: bool = False,
) -> Study:
    """Screen a table and sort it into tracks.

    Parameters
    ----------
    table : GeoDataFrame
        One point a row. If it holds verdicts, only its kept rows join the tracks.
    state : ndarray of str, optional
        The behavioural state of each row.
    set_aside : ndarray, optional
        A `Status` for each row; rows with any but ``kept`` join no track.
    vouched : ndarray of bool, optional
        Rows that join their track if they have a position and a time, and win as duplicates.
    keep_simultaneous : bool
        Keep fixes that share a time but not a position. Lags can then be zero.
    """
    check_points(table)
    times = columns.utc_times(table)
    time_us = times.dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64)
    # Guessing reads every label, so it is done once.
    with_track = columns.with_roles(table, track=(name := columns.track_column(table)))
    track, names = track_codes(columns.track_ids(with_track))
    lon, lat = lon_lat(table)
    xyz = geodesy.to_xyz(lon, lat)
    quality, protected = quality_arrays(table, lat), marked_valid(table)

    if has_verdicts(table):
        is_blank = np.isnan(lon) | times.isna()
        status = np.where(is_blank, screen(table, track, times, lon), statuses(table))
    else:
        status = screen(table, track, times, lon)
    if set_aside is not None:
        status = np.where(status == Status.kept, set_aside, status)
    if vouched is not None:
        status[vouched] = Status.kept
        protected |= vouched

    rows = sorted_rows(np.flatnonzero(status == Status.kept), track, time_us)
    if name is not None and columns.is_guessed(table, "track"):
        check_animals(table, name)
    elif name is None and len(names) == 1 and (hidden := find_animals(table)[0]) is not None:
        raise several_animals(hidden, if_not=ONE_ANIMAL)
    loses = find_duplicates(table, rows, track, time_us, xyz, quality, protected, keep_simultaneous)
    status[rows[loses]] = Status.duplicate
    rows = rows[~loses]

    bounds = np.flatnonzero(np.diff(track[rows], prepend=-1, append=-1))
    rows_by_track = [rows[start:stop] for start, stop in pairwise(bounds.tolist())]
    found: dict[Any, Any] = {}
    tracks = [
        Track(
            id=names[track[own[0]]],
            time_s=(time_us[own] - time_us[own[0]]) / 1e6,
            lon=lon[own],
            lat=lat[own],
            xyz=xyz.take(own, axis=0),
            quality=_reported(quality, own),
            state=None if state is None else state[own],
            start=np.datetime64(int(time_us[own[0]]), "us"),
            own_columns=OwnColumns(table, own, found),
        )
        for own in rows_by_track
    ]
    return Study(tracks, rows_by_track, status, lon, lat, protected, track, names)


def _reported(quality: dict[str, NDArray[Any]], rows: Ints) -> dict[str, NDArray[Any]]:
    """Return what one tag reports. A column that only other animals fill is none of its own."""
    own = {name: values[rows] for name, values in quality.items()}
    return {
        n: v for n, v in own.items() if np.count_nonzero(v != "" if n == "argos_class" else v == v)
    }


def sorted_rows(rows: Ints, track: Ints, time: Ints | Floats, *ties: Ints) -> Ints:
    """Return rows in order of track and time. Most tables are in time order, which is quick."""
    rows = rows[np.argsort(track[rows], kind="stable")]
    if ((np.diff(time[rows]) <= 0) & (np.diff(track[rows]) == 0)).any():
        rows = rows[np.lexsort([key[rows] for key in (*ties, time, track)])]
    return rows
