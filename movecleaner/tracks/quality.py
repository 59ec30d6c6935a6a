"""What the tag said of each fix, from whichever columns hold it."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.tracks import words
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.columns import (
    ALIASES,
    CLASS_COLUMN,
    chosen_quality,
    matching,
    named,
    track_ids,
)

ELLIPSE_COLUMNS = ["semi_major_m", "semi_minor_m", "ellipse_deg"]
NUMERIC_QUALITY = ["satellites", "dop", "fix_type", "residual", "error_m", *ELLIPSE_COLUMNS]
NUMERIC_QUALITY += ["sd_east_m", "sd_north_m"]
ARGOS_CLASSES = ("3", "2", "1", "0", "A", "B", "Z")
GPS_CLASS, LIGHT_CLASS = "G", "GL"
SATELLITE_COUNTS = [str(count) for count in range(4, 33)]  # Fastloc's, among Argos classes.
CLASS_SHARE = 0.9  # Of the filled cells of a column that is known by its values alone.
SAMPLE_ROWS = 200
METRES_A_DEGREE = 111_195.0
# Smaller than any standard deviation in metres of such a fix, and larger than any in degrees.
LIGHT_SD_DIVIDE, OTHER_SD_DIVIDE = 50.0, 1.0


def quality_arrays(table: pd.DataFrame, lat: Floats | float = 0.0) -> dict[str, NDArray[Any]]:
    """Return what the tag said of each row, under the names that `Track.quality` uses."""
    quality: dict[str, NDArray[Any]] = {}
    classes, satellites = _argos_classes(table)
    for role in NUMERIC_QUALITY:
        found = [
            _in_metres(_numbers(table[name], role), known_as, role, lat, classes == LIGHT_CLASS)
            for name, known_as in quality_columns(table, role).items()
        ]
        for values in [*found, satellites] if role == "satellites" else found:
            if role in quality:  # Each make of tag in a study fills its own column.
                values = np.where(np.isnan(quality[role]), values, quality[role])
            if np.isfinite(values).any():
                quality[role] = values
    if classes.ndim:
        quality["argos_class"] = classes
    if "semi_major_m" in quality and (is_gps := classes == GPS_CLASS).any():
        # aniMotum takes a GPS fix's error as a circle, which does not make it an Argos fix.
        is_circle = is_gps & (quality["semi_major_m"] == quality.get("semi_minor_m"))
        radius_m = np.where(is_circle, quality["semi_major_m"], quality.get("error_m", np.nan))
        quality["semi_major_m"] = np.where(is_circle, np.nan, quality["semi_major_m"])
        quality |= {"error_m": radius_m} if is_circle.any() else {}
    return quality


def quality_columns(table: pd.DataFrame, role: str) -> dict[Hashable, Hashable]:
    """Return the columns of a role, best first, each with the name that tells its unit."""
    by_name = named(table, *ALIASES[role]) or [n for n in table if words.names_quality(n, role)]
    chosen = chosen_quality(table, role)
    return {**chosen, **{name: name for name in by_name if name not in chosen}}


def _numbers(column: pd.Series, role: str) -> Floats:
    if column.isna().all():  # Movebank's files are full of such columns.
        return np.full(len(column), np.nan)
    if role == "fix_type":  # "val. GPS-3D", "2D", or a plain 3.
        codes, labels = pd.factorize(column)
        found = [re.search(r"(?i)([23])-?D|^([23])(?:\.0)?$", str(label)) for label in labels]
        return np.array([*(float(m[1] or m[2]) if m else np.nan for m in found), np.nan])[codes]
    if not pd.api.types.is_numeric_dtype(column):
        column = _plain_digits(column.astype("string"))
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    # Tags write zero or less for "not measured".
    return values if role == "ellipse_deg" else np.where(values > 0, values, np.nan)


def _plain_digits(text: pd.Series) -> pd.Series:
    """Drop the marks between thousands, and the satellites in view from "6/8"."""
    is_spaced = text.str.contains(r"\d[ \xa0]\d{3}").any()
    text = text.str.replace(r"\s|\xa0|/\d+$", "", regex=True)
    if is_spaced:
        return text.str.replace(",", ".")
    if text.str.contains(r"\d,\d{3}\.\d").any():
        return text.str.replace(",", "")
    if text.str.contains(r"\d\.\d{3},\d").any():
        return text.str.replace(".", "").str.replace(",", ".")
    return text


def _in_metres(
    values: Floats, name: Hashable, role: str, lat: Floats | float, is_light: Mask
) -> Floats:
    """Return a stated error in metres, from the unit that its column is known to have."""
    if matching([name], "ehpe"):
        return values / 100
    if matching([name], "var_x", "var_y"):
        return np.sqrt(values)
    if not matching([name], "x_sd", "y_sd", "lon_err", "lat_err", "lon_sd", "lat_sd"):
        return values
    in_degrees = values < np.where(is_light, LIGHT_SD_DIVIDE, OTHER_SD_DIVIDE)
    if not matching([name], "x_sd", "y_sd"):
        in_degrees = values < LIGHT_SD_DIVIDE
    elif in_degrees.any():  # One column has one unit.
        in_degrees = in_degrees.sum() > np.isfinite(values).sum() / 10
    degree_m = METRES_A_DEGREE * (np.cos(np.radians(lat)) if role == "sd_east_m" else 1.0)
    return np.where(in_degrees, values * degree_m, values)


def _argos_classes(table: pd.DataFrame) -> tuple[NDArray[np.str_], Floats]:
    """Return each row's class, and the satellites that stand in its place. Both may be scalars."""
    classes, satellites = np.array(""), np.array(np.nan)
    for name in class_columns(table):
        codes, labels = pd.factorize(table[name])
        given = np.array([*map(_class, labels), ""])
        if (given != "").any():
            counts = np.where(np.isin(given, SATELLITE_COUNTS), given, "nan").astype(float)[codes]
            if (is_count := ~np.isnan(counts)).any():  # Among one tag's Argos classes, that is.
                track = pd.factorize(track_ids(table))[0]
                is_count &= np.isin(track, track[np.isin(given, ["A", "B"])[codes]])
                satellites = np.fmax(satellites, np.where(is_count, counts, np.nan))
            classes = np.where(classes != "", classes, np.where(is_count, GPS_CLASS, given[codes]))
    return classes, satellites


def _class(label: object) -> str:
    text = re.sub(r"^LC?[ _-]?(?=[0-3ABZ]$)", "", str(label).strip().upper().removesuffix(".0"))
    return "" if text in ("NA", "N/A", "NAN") else text


def class_columns(table: pd.DataFrame) -> Iterator[Hashable]:
    """Yield the columns of Argos classes: those so named, and those whose values show it."""
    yield from (by_name := quality_columns(table, "argos_class"))
    if (chosen := table.attrs.get(CLASS_COLUMN)) and chosen in table.columns:
        yield chosen
        return
    sample = table.iloc[:: len(table) // SAMPLE_ROWS + 1]
    labels = {*by_name, *named(table, *ALIASES["track"]), "fix_status"}
    for name, dtype in table.dtypes.items():
        # Wildlife Computers calls the class "Quality", but so is many another grade called.
        is_expected = bool(matching([name], "quality") and named(table, "ptt"))
        if name in labels or not (is_expected or (dtype.kind in "OU" and dtype.name != "geometry")):
            continue
        if not all(re.fullmatch(r"[\w /.-]{0,4}", str(cell)) for cell in sample[name].dropna()[:5]):
            continue
        if sample[name].isna().all() and table[name].isna().all():
            continue
        counts = table[name].dropna().astype(str).value_counts().rename(_class)
        counts = counts[counts.index != ""]
        known = counts.index.isin([*ARGOS_CLASSES, GPS_CLASS, LIGHT_CLASS, *SATELLITE_COUNTS])
        if counts.empty or counts[known].sum() < CLASS_SHARE * counts.sum():
            continue
        if is_expected or _looks_like_classes(set(counts.index), table[name], track_ids(table)):
            yield name


def _looks_like_classes(labels: set[str], values: pd.Series, tracks: pd.Series) -> bool:
    """Tell classes from groups called A and B, and from plots that an animal never leaves."""
    mixed = labels & {"A", "B"} and labels & {"0", "1", "2", "3", "Z"}
    if not mixed or len(labels & set(ARGOS_CLASSES)) < 3:
        return False
    return bool(values.groupby(tracks.array, observed=True).nunique().max() > 1)
