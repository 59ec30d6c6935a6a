"""An export's layers of plain fields, and the record that makes them a table again.

Every export stores the record, as JSON. Its keys are a stored format: see docs/export.md.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pandas.api import types

from movecleaner.arrays import Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import LARGEST_EXACT_FLOAT
from movecleaner.io.field_names import field_names, free_name
from movecleaner.io.spreadsheet import as_dense
from movecleaner.tables import columns, verdicts
from movecleaner.tables.verdicts import PROVENANCE

Record: TypeAlias = dict[str, Any]
Files: TypeAlias = Mapping[Path, Mask | slice]  # The rows of each file, the main one first.
FORMAT_VERSION = 1
RECORD_KEY = "movecleaner"
FIXES, REMOVED, TRACKS = "fixes", "removed", "tracks"
VERDICT_TYPES = {
    "fix_status": pd.CategoricalDtype(verdicts.STATUSES),
    "is_outlier": "bool",
    **dict.fromkeys(("outlier_score", "p_error", "error_95_m"), "float64"),
    "block_id": "Int64",
    **dict.fromkeys(("outlier_reason", "doubt_reason"), "string"),
    **dict.fromkeys(verdicts.DETECTOR_COLUMNS, "float64"),
}


def layers(table: pd.DataFrame) -> dict[str, Mask]:
    """Return the rows of each layer of points. A table without verdicts has no removed rows."""
    if not verdicts.has_verdicts(table):
        return {FIXES: np.ones(len(table), dtype=bool)}
    return {FIXES: verdicts.is_kept(table), REMOVED: ~verdicts.is_kept(table)}


def flatten(
    table: gpd.GeoDataFrame, spell: Callable[[str], str] = str, width: int | None = None
) -> tuple[gpd.GeoDataFrame, Record]:
    """Return the table as numbers, booleans, text and times in UTC, and its record.

    `spell` and `width` say what the format allows of a field's name.
    """
    own = _own_columns(table)
    fields = field_names(list(own), spell, width)
    plain, described = {}, []
    for (name, values), field in zip(own.items(), fields, strict=True):
        plain[field], dtypes = _plain_column(values)
        described.append({"name": name, "field": field, "types": dtypes})
    points = table.geometry.reset_index(drop=True)
    points = points.where(np.isfinite(shapely.bounds(points.to_numpy())).all(axis=1), None)
    time, track = columns.time_column(table), columns.track_column(table)
    from_index = len(own) - (len(table.columns) - 1)
    record = {
        "format": FORMAT_VERSION,
        "provenance": json.loads(table.attrs.get(PROVENANCE, "null")),
        "time": next(iter(own)) if time is None else str(time),
        "track": None if track is None else str(track),
        "crs": table.crs.to_string(),
        "geometry": {"name": str(points.name), "place": from_index + [*table].index(points.name)},
        "columns": described,
    }
    if columns.QUALITY in table.attrs:
        record["quality"] = json.loads(table.attrs[columns.QUALITY])
    flat = gpd.GeoDataFrame(plain | {"geometry": points}, copy=False)
    flat.attrs = {}
    return flat, record


def parse_record(text: str | None) -> Record | None:
    """Return the record in a file's metadata, or None if that is something else."""
    try:
        record = json.loads(text or "")[RECORD_KEY]
        version = int(record["format"])
    except (ValueError, KeyError, TypeError):
        return None
    if version > FORMAT_VERSION:
        raise InputError(
            f"It was exported in format {version}, by a newer movecleaner. Upgrade to read it."
        )
    return record


def dump_record(record: Record) -> str:
    """Return the record as `parse_record` reads it."""
    return json.dumps({RECORD_KEY: record})


def merge_provenance(texts: Iterable[str | None]) -> str | None:
    """Return one provenance for several sets of tracks, if they were cleaned alike and apart."""
    runs = [json.loads(text or "{}") for text in texts]
    summed = ("counts", "overrides")
    settings = [{k: v for k, v in run.items() if k not in (*summed, "tracks")} for run in runs]
    if not all(runs) or any(other != settings[0] for other in settings):
        return None
    tracks = {name: track for run in runs for name, track in run["tracks"].items()}
    if len(tracks) < sum(len(run["tracks"]) for run in runs):
        return None
    names = {key: {name: None for run in runs for name in run[key]} for key in summed}
    sums = {key: {n: sum(run[key].get(n, 0) for run in runs) for n in names[key]} for key in summed}
    return json.dumps(runs[0] | sums | {"tracks": dict(sorted(tracks.items()))}, ensure_ascii=False)


def restore(flat: gpd.GeoDataFrame, record: Record) -> gpd.GeoDataFrame:
    """Undo `flatten`, on fields that may have become text, or been edited in a GIS."""
    described = {column["field"]: column for column in record["columns"]}
    own = {}
    for field, values in flat.drop(columns=flat.geometry.name).items():
        column = described.get(field, {"name": field, "types": []})
        own[column["name"]] = _cast(values, *column["types"])
    table = pd.DataFrame(own)
    name, place = record["geometry"]["name"], min(record["geometry"]["place"], len(own))
    table.insert(place, name, flat.geometry.to_crs(record["crs"]))
    table = gpd.GeoDataFrame(table.reset_index(drop=True), geometry=name)
    table.attrs = {key: record[role] for role, key in columns.CHOSEN.items() if record[role] in own}
    if record.get("quality"):
        table.attrs[columns.QUALITY] = json.dumps(record["quality"])
    if record["provenance"]:
        table.attrs[PROVENANCE] = json.dumps(record["provenance"], ensure_ascii=False)
    return restore_verdicts(table)


def restore_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Give the verdict columns their types, which most formats forget."""
    names = list(map(str, verdicts.verdict_columns(table)))
    usual = VERDICT_TYPES | {n: "bool" for n in names if n.startswith(verdicts.FLAG_PREFIX)}
    if "error_class" in names:
        usual["error_class"] = verdicts.class_dtype(table["error_class"].unique())
    return table.assign(**{name: _cast(table[name], usual.get(name)) for name in names})


def _own_columns(table: gpd.GeoDataFrame) -> dict[str, pd.Series]:
    """Return the columns but the geometry, after any index that does more than number the rows."""
    own: dict[str, pd.Series] = {}
    for level, name in enumerate(table.index.names):
        values = pd.Series(table.index.get_level_values(level))
        repeats = name in table.columns and values.equals(table[name].reset_index(drop=True))
        if name is None and types.is_integer_dtype(values):
            continue
        if not repeats or columns.time_column(table) is None:
            default = "timestamp" if types.is_datetime64_any_dtype(values) else "index"
            own[free_name(str(name or default), [*table, *own])] = values
    for name in table.columns.drop(table.geometry.name):
        own[str(name)] = table[name].reset_index(drop=True)
    return own


def _plain_column(values: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return a column in a type that every format holds, and the casts that lead back."""
    dtypes, values = [str(values.dtype)], as_dense(values)
    if dtypes[0] == "category":  # Each label is converted once.
        codes, labels = pd.factorize(values, use_na_sentinel=False)
        plain, casts = _plain_column(pd.Series(labels).astype(object))
        return pd.Series(plain.array.take(codes)), [*casts[:-1], *dtypes]
    if dtypes[0] == "object":
        values = values.astype(object).convert_dtypes()
        dtypes.insert(0, str(values.dtype))
    if isinstance(values, gpd.GeoSeries):
        return values.to_wkt(rounding_precision=-1).astype("string"), []
    if types.is_timedelta64_dtype(values):
        return values.dt.total_seconds(), dtypes
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return values.dt.tz_convert("UTC"), dtypes
    # Whole numbers beside blanks are read back as floats, which lose the digits of long ones.
    if types.is_integer_dtype(values) and values.hasnans:
        too_long = (values.abs() > LARGEST_EXACT_FLOAT).any()
        return values.astype("string") if too_long else values, dtypes
    if values.dtype.kind in "biufM":
        return values, dtypes
    return values.astype("string"), dtypes


def _cast(values: pd.Series, *dtypes: Any) -> pd.Series:
    """Cast a column to each type in turn, as far as its values allow."""
    with suppress(ValueError, TypeError):
        for dtype in dtypes:
            values = _cast_once(values, dtype)
    return values


def _cast_once(values: pd.Series, dtype: Any) -> pd.Series:
    if dtype in ("str", "object"):
        return values.astype(dtype).where(values.notna(), np.nan)
    dtype = types.pandas_dtype(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        cast = _cast_once(values, "object").infer_objects().astype(dtype)
        return cast if cast.count() == values.count() else values
    if dtype.kind == "M":
        times = pd.to_datetime(values, utc=True, format="ISO8601")
        return times.dt.tz_convert(getattr(dtype, "tz", None)).astype(dtype)
    if dtype.kind == "m":
        return pd.to_timedelta(values.astype(float), unit="s").astype(dtype)
    if dtype.kind == "b":
        if not types.is_numeric_dtype(values):
            text = values.astype("string").str.lower()
            values = (text == "true").where(text.isin(["true", "false"]))
        return values.astype("boolean").astype(dtype)
    return values.astype(dtype)
