"""Read a reviewer's choices, as the review page saved them or as Excel saved them again."""

from collections.abc import Sequence
from contextlib import suppress

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy

from movecleaner.arrays import Ints
from movecleaner.cleaning.overrides import choices as rules
from movecleaner.cleaning.overrides.choices import OVERRIDE_COLUMNS, SEEN, UNTIL, open_end
from movecleaner.cleaning.overrides.matching import SAME_PLACE_M
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, to_numbers
from movecleaner.io.files import PathLike
from movecleaner.io.read.formats import read_text_table
from movecleaner.io.read.times import parse_times
from movecleaner.io.spreadsheet import match_names, unescape_formulas
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.positions import lon_lat
from movecleaner.tracks.geodesy import to_xyz

SAME_FIX_M = 0.1  # Above the rounding of six decimals, and below the noise between two tags.


def read_overrides(
    path: PathLike, table: gpd.GeoDataFrame, all_tracks: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the choices in a file.

    Excel turns ``007`` into ``7``, drops the seconds of a time, and may put day or month first.
    The fixes of `table` tell what was meant. It may be only a study's `telling_rows`, if
    `all_tracks` names the study's tracks.
    """
    cells = rules.dates_as_periods(typed := _cells(path))
    track, known = track_codes(columns.track_ids(table))
    times = cells["timestamp"]
    choices = _places(cells).assign(action=cells["action"].str.strip().str.lower())
    choices[SEEN] = cells[SEEN].mask(cells[SEEN] == "")
    names = match_names(unescape_formulas(cells["track_id"]), all_tracks or known)
    choices.insert(0, "track_id", names)
    if choices.empty:
        return choices.assign(timestamp=times)

    fixes = pd.DataFrame(dict(zip(("lon", "lat"), lon_lat(table), strict=True)))
    fixes["track_id"] = np.array([*known, None])[track]
    fixes["timestamp"] = columns.utc_times(table).array
    readings = [choices.assign(**_times(cells, dayfirst)) for dayfirst in (True, False)]
    if not columns.names_animals(table):
        readings = [_follow_renamed_files(one, fixes, all_tracks or known) for one in readings]
    fits = [_fit(reading, fixes) for reading in readings]
    choices = readings[fits.index(max(fits))]
    if (faulty := rules.is_faulty(choices, cells)).any():
        line = ", ".join(filter(None, typed.loc[faulty.idxmax()].dropna()))
        raise InputError(f"The override {line} in {path} cannot be read. {rules.WHAT_IS_NEEDED}")
    holds = [_holds_fixes(reading, fixes) for reading in readings]
    one, other = (r.loc[own.index[own]] for r, own in zip(readings, holds, strict=True))
    if fits[0] == fits[1] and not one.equals(other):
        raise InputError(
            f"The periods in {path} fit the tracks whether the day or the month comes first. "
            "Write their dates year first, as in 2024-03-31 14:05."
        )
    meant = _times_meant(choices, fixes)
    no_seconds = ~times.str.contains(r"\d:\d\d:\d", na=False)
    choices.update(meant[no_seconds[meant.index]].dt.as_unit("us").to_frame("timestamp"))
    return choices


def possible_fixes(path: PathLike) -> pd.DataFrame:
    """Return the position and the time of each fix that a file names, in both orders of dates."""
    cells = _cells(path)
    if cells.empty:
        return pd.DataFrame()
    places = _places(cells).where(np.isfinite)
    times = (_times(cells, dayfirst)["timestamp"] for dayfirst in (True, False))
    return pd.concat(places.assign(timestamp=own) for own in times).dropna()


def telling_rows(table: gpd.GeoDataFrame, possible: pd.DataFrame) -> Ints:
    """Return all the rows that `read_overrides` needs: tracks' ends, and the `possible_fixes`."""
    times = columns.utc_times(table).reset_index(drop=True)
    track, _ = track_codes(columns.track_ids(table))
    by_track = times.dropna().groupby(track[times.notna()])
    rows = [by_track.idxmin(), by_track.idxmax()]
    if len(possible):
        xyz = to_xyz(*lon_lat(table))
        is_timely = times.dt.floor("min").isin(possible["timestamp"].dt.floor("min"))
        timely = np.flatnonzero(is_timely & np.isfinite(xyz[:, 0]))
        places = scipy.spatial.KDTree(to_xyz(*possible[["lon", "lat"]].to_numpy().T))
        rows.append(timely[places.query(xyz[timely])[0] <= SAME_PLACE_M])
    return np.unique(np.concatenate(rows)).astype(int)


def _cells(path: PathLike) -> pd.DataFrame:
    cells = read_text_table(path)
    if not all(columns.named(cells, name) for name in OVERRIDE_COLUMNS):
        raise InputError(
            f"Overrides need the columns {', '.join(OVERRIDE_COLUMNS)}, "
            f"but {path} has {columns.describe_columns(cells)}."
        )
    found = {name: columns.named(cells, name) for name in rules.EVERY_COLUMN}
    return pd.DataFrame({name: cells[own[0]] if own else "" for name, own in found.items()})


def _places(cells: pd.DataFrame) -> pd.DataFrame:
    degrees = {name: to_numbers(unescape_formulas(cells[name])) for name in ("lon", "lat")}
    return pd.DataFrame(degrees, cells.index)


def _times(cells: pd.DataFrame, dayfirst: bool) -> dict[str, pd.Series]:
    """Return the times in one order of day and month, or none if the dates rule that out."""
    starts, ends = cells["timestamp"], cells[UNTIL]
    text = pd.concat([starts, ends], keys=["timestamp", UNTIL]).astype(TEXT)
    text = text.mask(open_end(text, "start") | open_end(text, "end") | (text == ""))
    times = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
    # Dates alone are read apart: among times, they would pass for cells that were cut short.
    for _, alike in text.dropna().groupby(text.dropna().str.contains(":")):
        with suppress(InputError):
            times.loc[alike.index] = parse_times(alike, dayfirst=dayfirst).array
    # Excel's count of days, as a sheet shows it, is good to a second at best.
    times = times.mask(text.str.fullmatch(r"\d{5}[.,]\d+", na=False), times.dt.round("s"))
    until = rules.last_instants(ends, times[UNTIL])
    is_open = open_end(starts, "start") & until.notna()
    return {"timestamp": times["timestamp"].mask(is_open, rules.OPEN_ENDS["start"]), UNTIL: until}


def _fit(choices: pd.DataFrame, fixes: pd.DataFrame) -> tuple[int, ...]:
    """Say how well one reading of the dates suits the fixes, weightiest evidence first."""
    readable = choices["timestamp"].count() + (choices[UNTIL] >= choices["timestamp"]).sum()
    return len(_times_meant(choices, fixes)), readable, _holds_fixes(choices, fixes).all()


def _holds_fixes(choices: pd.DataFrame, fixes: pd.DataFrame) -> pd.Series:
    """Say, for each period of a track that is among the fixes, whether the two overlap."""
    spans = fixes.groupby("track_id")["timestamp"].agg(["min", "max"])
    spans = spans.reindex(choices["track_id"]).set_axis(choices.index)
    misses = (choices["timestamp"] > spans["max"]) | (choices[UNTIL] < spans["min"])
    return ~misses[choices[UNTIL].notna() & spans["min"].notna()]


def _follow_renamed_files(
    choices: pd.DataFrame, fixes: pd.DataFrame, tracks: Sequence[str]
) -> pd.DataFrame:
    """Give choices for a file that is gone to the one track that holds the very same fixes.

    A tag's next download seldom has the name of the last.
    """
    pairs = _nearest(choices[~choices["track_id"].isin(tracks)], fixes, ["minute"])
    pairs = pairs[pairs["apart_m"] <= SAME_FIX_M].drop_duplicates(["track_id", "track_id_fix"])
    now = pairs.drop_duplicates("track_id", keep=False).set_index("track_id")["track_id_fix"]
    return choices.replace({"track_id": now.to_dict()})


def _times_meant(choices: pd.DataFrame, fixes: pd.DataFrame) -> pd.Series:
    """Return the time of the fix at each choice's place and in its minute, if there is but one."""
    pairs = _nearest(choices, fixes, ["track_id", "minute"])
    pairs = pairs[pairs["apart_m"] <= SAME_PLACE_M].drop_duplicates(["choice", "timestamp_fix"])
    return pairs.drop_duplicates("choice", keep=False).set_index("choice")["timestamp_fix"]


def _nearest(choices: pd.DataFrame, fixes: pd.DataFrame, shared: list[str]) -> pd.DataFrame:
    """Pair each choice with the nearest of the fixes that have the same values of `shared`."""
    choices, fixes = (
        rows[["track_id", "timestamp", "lon", "lat"]]
        .dropna()
        .assign(minute=lambda r: r["timestamp"].dt.floor("min").dt.as_unit("s"))
        for rows in (choices, fixes)
    )
    pairs = choices.reset_index(names="choice").merge(fixes, on=shared, suffixes=("", "_fix"))
    given, found = pairs[["lon", "lat"]], pairs[["lon_fix", "lat_fix"]]
    offsets = to_xyz(*given.to_numpy().T) - to_xyz(*found.to_numpy().T)
    pairs["apart_m"] = np.linalg.norm(offsets, axis=1)
    return pairs[pairs["apart_m"] == pairs.groupby("choice")["apart_m"].transform("min")]
