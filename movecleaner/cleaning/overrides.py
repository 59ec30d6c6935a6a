"""A reviewer's choices, matched to rows by track, time and position."""

import logging

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.geodesy import to_xyz
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.study import track_codes, track_name
from movecleaner.tracks.verdicts import Status

OVERRIDE_COLUMNS = ("track_id", "timestamp", "lon", "lat", "action")
ACTIONS = ("keep", "remove")
SAME_PLACE_M = 2.0  # Allows for coordinates saved to five decimals.

logger = logging.getLogger("movecleaner")


def match_overrides(
    table: gpd.GeoDataFrame, overrides: pd.DataFrame, status: Ints
) -> tuple[Mask, Mask]:
    """Return the rows to keep and to remove. Of two choices for one fix, the later counts."""
    choices = _checked(overrides)
    track, names = track_codes(columns.track_ids(table))
    rows = pd.DataFrame({"track": track, "time": _milliseconds(columns.utc_times(table))})
    choices["track"] = pd.Index(names).get_indexer(choices["track_id"].map(track_name))
    pairs = choices[choices["track"] >= 0].merge(rows.reset_index(names="row"))
    lon, lat = (degrees[pairs["row"]] for degrees in lon_lat(table))
    offsets = to_xyz(lon, lat) - to_xyz(pairs["lon"].to_numpy(), pairs["lat"].to_numpy())
    pairs["apart_m"] = np.linalg.norm(offsets, axis=1)
    pairs = pairs[pairs["apart_m"] <= SAME_PLACE_M]
    pairs = pairs[pairs["apart_m"] == pairs.groupby("choice")["apart_m"].transform("min")]
    # Of a fix and its exact copies, the reviewer saw the one that was judged.
    pairs["is_unusable"] = status[pairs["row"]] > Status.outlier
    pairs = pairs[pairs["is_unusable"] == pairs.groupby("choice")["is_unusable"].transform("min")]
    if unmatched := len(choices) - pairs["choice"].nunique():
        logger.warning(
            f"{unmatched:,} of the {len(choices):,} overrides match no fix in the table."
        )
    latest = pairs.sort_values("choice").drop_duplicates("row", keep="last")
    keep, remove = np.zeros((2, len(table)), dtype=bool)
    keep[latest.loc[latest["action"] == "keep", "row"]] = True
    remove[latest.loc[latest["action"] == "remove", "row"]] = True
    return keep, remove


def apply_overrides(table: pd.DataFrame, status: Ints, keep: Mask, remove: Mask) -> None:
    """Change the status of the chosen rows. One that returns takes its instant from any rival."""
    returns = keep & (status > Status.outlier)
    status[keep], status[remove] = Status.kept, Status.outlier
    if returns.any():
        rows = np.flatnonzero(status == Status.kept)
        rows = rows[np.argsort(~returns[rows], kind="stable")]
        status[rows[instants(table)[rows].duplicated()]] = Status.duplicate


def instants(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's track and time."""
    return pd.MultiIndex.from_arrays([columns.track_ids(table), columns.utc_times(table)])


def overrides_json(overrides: pd.DataFrame) -> str:
    """Return every choice as ``[track, milliseconds since 1970, lon, lat, action]``."""
    choices = _checked(overrides)
    choices["track_id"] = choices["track_id"].map(track_name)
    return choices[["track_id", "time", "lon", "lat", "action"]].to_json(orient="values")


def _milliseconds(times: pd.Series) -> np.ndarray:
    """Return times as finely as GIS formats keep them."""
    return times.dt.tz_localize(None).to_numpy("datetime64[ms]").view(np.int64)


def _checked(overrides: pd.DataFrame) -> pd.DataFrame:
    if not set(OVERRIDE_COLUMNS) <= set(overrides.columns):
        raise InputError(
            f"Overrides need the columns {', '.join(OVERRIDE_COLUMNS)}, "
            f"but these have {columns.describe_columns(overrides)}."
        )
    overrides = overrides.reset_index(drop=True)
    times = pd.to_datetime(overrides["timestamp"], utc=True, format="ISO8601", errors="coerce")
    choices = pd.DataFrame(
        {
            "choice": overrides.index,
            "track_id": overrides["track_id"],
            "time": _milliseconds(times),
            "lon": pd.to_numeric(overrides["lon"], errors="coerce").astype(float),
            "lat": pd.to_numeric(overrides["lat"], errors="coerce").astype(float),
            "action": overrides["action"].astype(str).str.strip().str.lower(),
        }
    )
    faulty = times.isna() | choices.isna().any(axis="columns") | ~choices["action"].isin(ACTIONS)
    if faulty.any():
        row = overrides.loc[faulty.idxmax(), list(OVERRIDE_COLUMNS)]
        raise InputError(
            f"The override {', '.join(map(str, row))} cannot be read. Each needs a track, a time "
            "such as 2024-03-31T14:05:00Z, a longitude, a latitude, and 'keep' or 'remove'."
        )
    return choices
