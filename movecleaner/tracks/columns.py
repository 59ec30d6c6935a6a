"""Which column plays which role, in one table of aliases."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.errors import InputError
from movecleaner.tracks.arrays import Mask

# Spelled as `plain_name` gives them, best first.
ALIASES: dict[str, tuple[str, ...]] = {
    "time": ("timestamp", "time", "datetime", "date_time", "t", "date"),
    "track": (
        "individual_local_identifier",
        "track_id",
        "individual_id",
        "animal_id",
        "traj_id",
        "trajectory_id",
        "deployment_id",
        "tag_local_identifier",
        "tag_id",
        "id",
    ),
    "satellites": ("gps_satellite_count", "satellites", "nsat"),
    "dop": ("gps_hdop", "hdop", "gps_dop", "dop", "gps_pdop", "pdop"),
    "error_m": ("eobs_horizontal_accuracy_estimate", "location_error_numerical", "error_m"),
    "argos_class": ("argos_lc", "lc", "argos_class"),
    "semi_major_m": ("argos_semi_major", "smaj"),
    "semi_minor_m": ("argos_semi_minor", "smin"),
    "ellipse_deg": ("argos_orientation", "eor"),
}
NUMERIC_QUALITY = ("satellites", "dop", "error_m", "semi_major_m", "semi_minor_m", "ellipse_deg")

# Keys of `attrs` under which `set_columns` remembers its choices.
CHOSEN = {"time": "movecleaner.time", "track": "movecleaner.track"}
ONLY_TRACK = "track"  # The name of the track in a table that names none.


def plain_name(name: Hashable) -> str:
    """Return a column's name without its case and punctuation.

    >>> plain_name("eobs:Horizontal-accuracy.estimate")
    'eobs_horizontal_accuracy_estimate'
    """
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


def named(table: pd.DataFrame, *aliases: str) -> list[Hashable]:
    """Return the columns that go by any of `aliases`, in the aliases' order."""
    plain = [(plain_name(column), column) for column in table.columns]
    return [column for alias in aliases for name, column in plain if name == alias]


def describe_columns(table: pd.DataFrame) -> str:
    """List a table's columns, for an error message."""
    return ", ".join(repr(str(column)) for column in table.columns)


def with_roles(table: pd.DataFrame, **roles: Hashable | None) -> pd.DataFrame:
    """Return the table, remembering which columns hold its ``time`` and its ``track``."""
    table = table.copy(deep=False)
    for role, name in roles.items():
        if name is None:
            continue
        if name not in table.columns:
            raise InputError(
                f"{role} names the column {name!r}, but the table has {describe_columns(table)}."
            )
        table.attrs[CHOSEN[role]] = name
    return table


def time_column(table: pd.DataFrame) -> Hashable | None:
    """Return the name of the time column, or None if the time is the index."""
    if (chosen := table.attrs.get(CHOSEN["time"])) in table.columns:
        return chosen
    candidates = named(table, *ALIASES["time"])
    parsed = [name for name in candidates if pd.api.types.is_datetime64_any_dtype(table[name])]
    if isinstance(table.index, pd.DatetimeIndex) and not set(parsed) & set(candidates[:1]):
        return None
    if not candidates:
        raise InputError(
            f"No time column was recognised among {describe_columns(table)}. "
            "Name it with gdf.move.set_columns(time=...)."
        )
    return candidates[0]


def track_column(table: pd.DataFrame) -> Hashable | None:
    """Return the name of the column that tells the animals apart, if there is one."""
    if (chosen := table.attrs.get(CHOSEN["track"])) in table.columns:
        return chosen
    for name in named(table, *ALIASES["track"]):
        values = table[name]
        numbers_the_rows = plain_name(name) == "id" and len(values) > 1 and values.is_unique
        if values.notna().any() and not numbers_the_rows:
            return name
    return None


def utc_times(table: pd.DataFrame) -> pd.Series:
    """Return each row's time in UTC. A time without a zone is taken to be in UTC."""
    name = time_column(table)
    times = table.index.to_series() if name is None else table[name]
    if pd.api.types.is_datetime64_any_dtype(times):
        return times.dt.tz_convert("UTC") if times.dt.tz else times.dt.tz_localize("UTC")
    text = times.astype("string")
    parsed = pd.to_datetime(text, utc=True, format="ISO8601", errors="coerce")
    given = text.dropna()
    if len(given) and (pd.api.types.is_numeric_dtype(times) or parsed.count() < len(given) / 2):
        raise InputError(
            f"The time column {name!r} holds values such as {given.iloc[0]!r}, which are not "
            "times in the form 2024-03-31 14:05:00. Convert it with pandas.to_datetime, "
            "or load the file with movecleaner.read."
        )
    return parsed


def track_ids(table: pd.DataFrame) -> pd.Series:
    """Return each row's track."""
    name = track_column(table)
    if name is not None:
        return table[name]
    levels = {plain_name(level): level for level in table.index.names}
    for alias in ALIASES["track"]:
        if alias in levels and not table.index.get_level_values(levels[alias]).is_unique:
            return pd.Series(table.index.get_level_values(levels[alias]), index=table.index)
    return pd.Series(ONLY_TRACK, index=table.index, name="track_id")


def quality_arrays(table: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Return what the tag said of each row, under the names that `Track.quality` uses."""
    quality: dict[str, NDArray[Any]] = {}
    for role in NUMERIC_QUALITY:
        for name in named(table, *ALIASES[role]):
            values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
            if role != "ellipse_deg":  # Tags write zero or less for "not measured".
                values = np.where(values > 0, values, np.nan)
            if np.isfinite(values).any():
                quality[role] = values
                break
    for name in named(table, *ALIASES["argos_class"]):
        codes, labels = pd.factorize(table[name])
        if len(labels):
            classes = [str(label).strip().upper().removesuffix(".0") for label in labels]
            quality["argos_class"] = np.array([*classes, ""])[codes]
            break
    return quality


def says(table: pd.DataFrame, alias: str, answer: bool) -> Mask:
    """Return where a true-or-false column gives `answer`. A blank gives neither."""
    words = {"true", "t", "1", "1.0", "yes"} if answer else {"false", "f", "0", "0.0", "no"}
    found = np.zeros(len(table), dtype=bool)
    for name in named(table, alias):
        codes, labels = pd.factorize(table[name])
        found |= np.array([*(str(v).strip().lower() in words for v in labels), False])[codes]
    return found
