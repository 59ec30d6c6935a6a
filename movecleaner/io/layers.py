"""The layers of points in a GPX or GIS file."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow
import pyarrow.parquet
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from movecleaner.errors import InputError
from movecleaner.io.files import PARQUET
from movecleaner.io.tables import NoFixesError
from movecleaner.tracks.columns import track_column

# GDAL gives these formats every field that they allow, used or not.
PADDED = (".gpx", ".kml", ".kmz")
GPX_NUMBERING = ["track_fid", "track_seg_id", "track_seg_point_id"]
KML_DRAWING = ["tessellate", "extrude", "visibility"]
DATED_NAME = r"\d{4}-?\d\d-?\d\d|\d\d?[./ ]\w+[./ ]\d{2,4}"


def point_layers(file: Path) -> dict[str, pd.DataFrame]:
    """Return a file's layers of points by name. Plain Parquet gives a table without geometry."""
    suffix = file.suffix.lower()
    try:
        if suffix in PARQUET:
            has_geometry = b"geo" in (pyarrow.parquet.read_schema(file).metadata or {})
            table = gpd.read_parquet(file) if has_geometry else pd.read_parquet(file)
            has_names = any(table.index.names)  # MovingPandas keeps the time in the index.
            layers = {"": table.reset_index(drop=not has_names or table.index.name in table)}
        elif suffix == ".gpx":
            layers = {"": _read_gpx(file)}
        else:
            names = [name for name, shape in pyogrio.list_layers(file) if shape]
            layers = {name: pyogrio.read_dataframe(file, layer=name) for name in names}
    except (DataSourceError, DataLayerError, pyarrow.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as a {suffix} file ({error}).") from error
    if suffix in PADDED:
        layers = {
            name: layer.dropna(axis="columns", how="all").drop(columns=KML_DRAWING, errors="ignore")
            for name, layer in layers.items()
            if len(layer)
        }
    if points := {name: layer for name, layer in layers.items() if _holds_points(layer)}:
        return points
    raise NoFixesError("It holds no layer of points. Lines have no times: export the fixes.")


def _holds_points(layer: pd.DataFrame) -> bool:
    if not isinstance(layer, gpd.GeoDataFrame):
        return "geometry" not in layer and len(layer) > 0
    shapes = set(layer.geom_type.dropna())
    return len(layer) > 0 and ("Point" in shapes or not shapes)


def _read_gpx(file: Path) -> gpd.GeoDataFrame:
    fixes = pyogrio.read_dataframe(file, layer="track_points")
    if fixes.empty:
        return pyogrio.read_dataframe(file, layer="waypoints")
    names = pyogrio.read_dataframe(file, layer="tracks", read_geometry=False)["name"]
    names = names.astype("string").fillna(pd.Series(names.index + 1, dtype="string"))
    which = fixes["track_fid"]
    fixes = fixes.drop(columns=GPX_NUMBERING)
    spans = fixes.groupby(which)["time"].agg(["min", "max"]).sort_values("min")
    overlap = (spans["min"] < spans["max"].shift()).any()
    # A logger starts a track at each outing, and names it after the date.
    outings = names.str.contains(rf"{DATED_NAME}|^\d\d?$").all() and not overlap
    if names.nunique() > 1 and not outings and track_column(fixes) is None:
        fixes["track_id"] = names.array.take(which)
    return fixes
