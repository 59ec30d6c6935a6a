"""The data frames, sf and move2 objects in R's .rds and .rda files."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.extras import optional
from movecleaner.io.files import Allowance, NoFixesError
from movecleaner.io.read.coordinates import points_at
from movecleaner.io.read.frames import plain_frame
from movecleaner.tables.columns import ALIASES, CHOSEN, named

Attributes = Mapping[str, Any]
MAX_LIST_DEPTH = 3
SEQUENCES = (b"compact_intseq", b"compact_realseq")  # R stores 1:n in a few bytes.
NA_INTEGER64 = np.iinfo(np.int64).min


def r_tables(file: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each table of an unpacked file under its name, and those in its lists too."""
    rdata = optional("rdata", "r", "Reading R's files", NoFixesError)
    compact = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    allowance = Allowance(file)
    compact |= {kind: partial(_expand, compact[kind], allowance) for kind in SEQUENCES}
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of every class that it passes.
            parsed = rdata.parser.parse_data(file.read_bytes(), altrep_constructor_dict=compact)
            classes = {**rdata.conversion.DEFAULT_CLASS_MAP, **CLASSES}
            encoding = parsed.extra.encoding or "utf-8"  # Before version 3, a file does not say.
            stored = rdata.conversion.convert(parsed, classes, default_encoding=encoding)
    except InputError:
        raise
    except Exception as error:  # The library raises whatever a damaged file leads it into.
        raise InputError(
            f"It cannot be read as a file of R's ({type(error).__name__}). "
            "Save the table from R with write.csv or sf::st_write."
        ) from error
    if not (tables := list(_tables(stored, "", 0))):
        raise NoFixesError(
            "It holds no data frame, sf or move2 object. In R, save as.data.frame() of the tracks."
        )
    yield from tables


def _expand(expand: Callable[[Any], Any], allowance: Allowance, state: Any) -> Any:
    allowance.spend(8 * int(state.value[0]))
    return expand(state)


def _tables(stored: Any, name: str, depth: int) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(stored, pd.DataFrame):
        yield name, plain_frame(stored)
    elif isinstance(stored, dict | list) and depth < MAX_LIST_DEPTH:
        items = stored.items() if isinstance(stored, dict) else enumerate(stored, start=1)
        for key, item in items:
            yield from _tables(item, f"{name} {key}".strip(), depth + 1)


def _frame(columns: Mapping[str, Any], attributes: Attributes) -> pd.DataFrame:
    """Return any kind of data frame, with what sf, move2 and amt say of its columns."""
    table = pd.DataFrame({str(name): _column(values) for name, values in dict(columns).items()})
    if "sf_column" in attributes:
        table = gpd.GeoDataFrame(table, geometry=str(attributes["sf_column"][0]))
    elif isinstance(crs := attributes.get("crs_"), CRS) and {"x_", "y_"} <= set(table):
        points = points_at(table[["x_", "y_"]].to_numpy(float), crs)
        table = gpd.GeoDataFrame(table, geometry=points)
    for role, key in ("time", "time_column"), ("track", "track_id_column"):
        if key in attributes and str(attributes[key][0]) in table:
            table.attrs[CHOSEN[role]] = str(attributes[key][0])
    track, about = table.attrs.get(CHOSEN["track"]), attributes.get("track_data")
    if isinstance(about, pd.DataFrame) and track in about:  # move2 keeps the names apart.
        about = about.drop_duplicates(track).set_index(track)
        for name in named(about, *ALIASES["track"]):
            if name not in table:
                table[name] = about[name].reindex(table[track]).array
    return table


def _column(values: Any) -> Any:
    if isinstance(values, np.ma.MaskedArray):
        kind = {"i": "Int64", "b": "boolean"}.get(values.dtype.kind, "float64")
        return pd.Series(values.data).astype(kind).mask(np.ma.getmaskarray(values))
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        values = _floats(values)
    if isinstance(values, np.ndarray):
        return list(values) if values.ndim > 1 else values.astype(values.dtype.newbyteorder("="))
    return values.to_dict("records") if isinstance(values, pd.DataFrame) else values


def _floats(values: Any) -> np.ndarray:
    numbers = np.ma.filled(np.ma.asarray(values).astype(float), np.nan)
    return np.where(np.isnan(numbers), np.nan, numbers)  # NumPy warns of the NaN that is R's NA.


def _instants(seconds: Any, _: Attributes) -> pd.DatetimeIndex:
    """R counts from 1970 in UTC, whichever zone it prints."""
    microseconds = np.round(_floats(seconds) * 1e6)
    return pd.DatetimeIndex(microseconds.astype("datetime64[us]"), tz="UTC")


def _long_integers(bits: Any, _: Attributes) -> pd.Series:
    whole = pd.Series(np.asarray(bits, dtype=float).view(np.int64), dtype="Int64")
    return whole.mask(whole == NA_INTEGER64)


def _crs(parts: Mapping[str, Any], _: Attributes) -> CRS | None:
    stated = [parts[key][0] for key in ("wkt", "proj4string", "input") if key in parts]
    return next((CRS(str(text)) for text in stated if isinstance(text, str)), None)


def _points(shapes: Any, attributes: Attributes) -> gpd.array.GeometryArray:
    """Return an sf column. Lines and polygons are no fixes, and become blanks."""
    shapes = shapes.values() if isinstance(shapes, dict) else shapes
    is_points = "sfc_POINT" in attributes["class"]
    xy = np.reshape([_floats(s)[:2] if is_points else [np.nan] * 2 for s in shapes], (-1, 2))
    return points_at(xy, attributes.get("crs"))


# What each of R's classes becomes, given its values and its attributes.
CLASSES = {
    "data.frame": _frame,
    "POSIXct": _instants,
    "Date": lambda days, _: _floats(days).astype("datetime64[D]").astype("datetime64[us]"),
    "hms": lambda seconds, _: _instants(seconds, {}).strftime("%H:%M:%S.%f"),
    "integer64": _long_integers,
    "crs": _crs,
    "sfc": _points,
    **dict.fromkeys(("XY", "XYZ", "XYM", "XYZM"), lambda shape, _: shape),  # Spares a warning each.
}
