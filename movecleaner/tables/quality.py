"""What the tag said of each fix, from whichever columns hold it."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Mask
from movecleaner.tables import columns, words
from movecleaner.tables.columns import matching, named, track_ids
from movecleaner.tables.verdicts import is_verdict_name

ELLIPSE_COLUMNS = ["semi_major_m", "semi_minor_m", "ellipse_deg"]
NUMERIC_QUALITY = [role for role in columns.QUALITY_ROLES if role != "argos_class"]
# For "unknown", tags fill a field with nines, or write the largest number that its bytes hold.
NINES = [round(10**digits - last, 3) for digits in range(2, 10) for last in (1, 0.1, 0.01, 0.001)]
UNKNOWN_CODES = np.array([*NINES, 32767, 32768, 65535, 6553.5, 655.35, 2**32 - 1, 4294967.295])
# Below this, such a number is likelier to have been measured. Argos's ellipses can be huge.
SMALLEST_CODE = {"dop": 99, "height_m": 9999, **dict.fromkeys(ELLIPSE_COLUMNS, 99_999)}
USUAL_SMALLEST_CODE = 655
MOST_SATELLITES = 64
LONGEST_SEARCH_S = 600  # No tag's battery allows more as a rule.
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
            _in_metres(_numbers(table[name], role), name, word, role, lat, classes == LIGHT_CLASS)
            for name, word in quality_columns(table, role).items()
        ]
        for values in [*found, satellites] if role == "satellites" else found:
            if not np.isfinite(values).any():
                continue
            if role in quality:  # Each make of tag in a study fills its own column.
                is_given = ~np.isnan(quality[role])
                if role == "height_m":  # The sea and the ellipsoid are up to 100 m apart.
                    track = pd.factorize(track_ids(table))[0]
                    is_given = np.isin(track, track[is_given])
                values = np.where(is_given, quality[role], values)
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


def is_by_gps(table: pd.DataFrame) -> Mask:
    """Return the rows that have a DOP or a count of satellites."""
    quality = quality_arrays(table)
    given = [~np.isnan(quality[role]) for role in ("dop", "satellites") if role in quality]
    return np.any([np.zeros(len(table), dtype=bool), *given], axis=0)


def quality_columns(table: pd.DataFrame, role: str) -> dict[Hashable, Hashable]:
    """Return the columns of a role, best first, each with the name that tells its unit."""
    by_name = columns.quality_names(table.columns, role)
    if role == "time_to_fix_s":
        by_name += [n for n in named(table, "fix_time", "duration") if _is_search(table, n)]
    chosen = columns.chosen_quality(table, role)
    return {**chosen, **{name: name for name in by_name if name not in chosen}}


def _is_search(table: pd.DataFrame, name: Hashable) -> bool:
    """Tell a GPS receiver's seconds of search from a time of day, or from an Argos pass."""
    if not (quality_columns(table, "dop") or quality_columns(table, "satellites")):
        return False
    seconds = pd.Series(_numbers(table[name].dropna()[:SAMPLE_ROWS], "time_to_fix_s")).dropna()
    return bool(len(seconds) and seconds.median() <= LONGEST_SEARCH_S)


def _numbers(column: pd.Series, role: str) -> Floats:
    if column.isna().all():  # Movebank's files are full of such columns.
        return np.full(len(column), np.nan)
    if role == "fix_type":  # "val. GPS-3D", "2D", or a plain 3.
        codes, labels = pd.factorize(column)
        found = [re.search(r"(?i)([23])-?D|^([23])(?:\.0)?$", str(label)) for label in labels]
        return np.array([*(float(m[1] or m[2]) if m else np.nan for m in found), np.nan])[codes]
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(column):
        column = _plain_digits(column.astype("string"))
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(_is_unknown(values, role), np.nan, values)


def _is_unknown(values: Floats, role: str) -> Mask:
    """Return where a tag wrote a code for "not measured"."""
    if role == "satellites":
        return (values <= 0) | (values > MOST_SATELLITES)
    if role == "ellipse_deg":
        return np.abs(values) > 360
    is_unknown = (values <= -999) if role == "height_m" else (values <= 0)
    large = np.flatnonzero(values >= SMALLEST_CODE.get(role, USUAL_SMALLEST_CODE))
    # In single precision, so that a code is known in a file that stores no more.
    is_unknown[large] = np.isin(values[large].astype("f4"), UNKNOWN_CODES.astype("f4"))
    return is_unknown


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
    values: Floats, header: Hashable, name: Hashable, role: str, lat: Floats | float, is_light: Mask
) -> Floats:
    """Return a length in metres, from the unit that its header states or its name is known for."""
    if role.endswith("_m") and (
        unit_m := words.metres_in_unit(header) or words.metres_in_unit(name)
    ):
        return values * unit_m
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
    if (chosen := table.attrs.get(columns.CLASS_COLUMN)) and chosen in table.columns:
        yield chosen
        return
    sample = table.iloc[:: len(table) // SAMPLE_ROWS + 1]
    labels = {*by_name, *named(table, *columns.ALIASES["track"]), *filter(is_verdict_name, table)}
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
