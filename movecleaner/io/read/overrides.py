"""Read a reviewer's choices, as the review page saved them or as Excel saved them again."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides import ACTIONS, OVERRIDE_COLUMNS, SAME_PLACE_M
from movecleaner.errors import InputError
from movecleaner.io.cells import to_numbers
from movecleaner.io.files import PathLike
from movecleaner.io.read.tables import read_text_table
from movecleaner.io.read.times import parse_times
from movecleaner.io.spreadsheet import match_names, unescape_formulas
from movecleaner.tracks import columns
from movecleaner.tracks.geodesy import to_xyz
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.study import track_codes

SAME_FIX_M = 0.1  # Above the rounding of six decimals, and below the noise between two tags.


def read_overrides(
    path: PathLike, table: gpd.GeoDataFrame, all_tracks: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the choices in a file.

    Excel turns ``007`` into ``7``, drops the seconds of a time, and may put day or month first.
    The fixes of `table` tell what was meant. If it is part of a study, `all_tracks` names the rest.
    """
    cells = read_text_table(path)
    if not all(columns.named(cells, name) for name in OVERRIDE_COLUMNS):
        raise InputError(
            f"Overrides need the columns {', '.join(OVERRIDE_COLUMNS)}, "
            f"but {path} has {columns.describe_columns(cells)}."
        )
    names, times, lon, lat, action = (cells[columns.named(cells, n)[0]] for n in OVERRIDE_COLUMNS)
    track, known = track_codes(columns.track_ids(table))
    choices = pd.DataFrame(
        {
            "track_id": match_names(unescape_formulas(names), all_tracks or known),
            "lon": to_numbers(unescape_formulas(lon)),
            "lat": to_numbers(unescape_formulas(lat)),
            "action": action.str.strip().str.lower(),
        }
    )
    if choices.empty:
        return choices.assign(timestamp=times)

    fixes = pd.DataFrame(dict(zip(("lon", "lat"), lon_lat(table), strict=True)))
    fixes["track_id"] = np.array([*known, None])[track]
    fixes["timestamp"] = columns.utc_times(table).array
    readings = [choices.assign(timestamp=_times(times, dayfirst)) for dayfirst in (True, False)]
    if not columns.names_animals(table):
        readings = [
            _follow_renamed_files(reading, fixes, all_tracks or known) for reading in readings
        ]
    choices, meant = max(
        ((reading, _times_meant(reading, fixes)) for reading in readings),
        key=lambda pair: (len(pair[1]), pair[0]["timestamp"].count()),
    )
    faulty = choices.isna().any(axis="columns") | ~choices["action"].isin(ACTIONS)
    if faulty.any():
        raise InputError(
            f"The override {', '.join(cells.loc[faulty.idxmax()])} in {path} cannot be read. Each "
            "needs a track, a time such as 2024-03-31T14:05:00Z, a longitude, a latitude, and "
            "'keep' or 'remove'."
        )
    no_seconds = ~times.str.contains(r"\d:\d\d:\d")
    choices.update(meant[no_seconds[meant.index]].dt.as_unit("us").to_frame("timestamp"))
    return choices


def _times(text: pd.Series, dayfirst: bool) -> pd.Series:
    """Return the times in one order of day and month, or none if the dates rule that out."""
    try:
        return parse_times(text, dayfirst=dayfirst)
    except InputError:
        return pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")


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
        rows.dropna().assign(minute=lambda r: r["timestamp"].dt.floor("min").dt.as_unit("s"))
        for rows in (choices, fixes)
    )
    pairs = choices.reset_index(names="choice").merge(fixes, on=shared, suffixes=("", "_fix"))
    given, found = pairs[["lon", "lat"]], pairs[["lon_fix", "lat_fix"]]
    offsets = to_xyz(*given.to_numpy().T) - to_xyz(*found.to_numpy().T)
    pairs["apart_m"] = np.linalg.norm(offsets, axis=1)
    return pairs[pairs["apart_m"] == pairs.groupby("choice")["apart_m"].transform("min")]
