"""The layers of points in a GPX, GIS, Parquet or Feather file."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow
import pyarrow.ipc
import pyarrow.parquet
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from movecleaner.errors import InputError
from movecleaner.io.files import FEATHER, PARQUET, NoFixesError
from movecleaner.io.read.exports import parquet_record
from movecleaner.io.read.options import Cutting, Options
from movecleaner.io.record import restore
from movecleaner.tables.columns import track_column

# GDAL gives these formats every field that they allow, used or not.
PADDED = (".gpx", ".kml", ".kmz")
GPX_NUMBERING = ["track_fid", "track_seg_id", "track_seg_point_id"]
NO_POINTS = "It holds no layer of points. Lines have no times: export the fixes."
KML_DRAWING = ["tessellate", "extrude", "visibility"]
CELL_BYTES = 16  # For Parquet, whose size on disk says little.
DATED_NAME = r"\d{4}-?\d\d-?\d\d|\d\d?[./ ]\w+[./ ]\d{2,4}"


def point_layers(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a file's layers of points by name. Parquet may come in pieces, and lack a geometry."""
    suffix = file.suffix.lower()
    try:
        if suffix in PARQUET + FEATHER:
            for table in _parquet(file, options.cutting) if suffix in PARQUET else [_feather(file)]:
                if not _holds_points(table):
                    raise NoFixesError(NO_POINTS)
                has_names = any(table.index.names)  # MovingPandas keeps the time in the index.
                yield "", table.reset_index(drop=not has_names or table.index.name in table)
            return
        if suffix == ".gpx":
            layers = {"": _read_gpx(file)}
        else:
            names = [name for name, shape in pyogrio.list_layers(file) if shape]
            encoding = options.encoding if suffix == ".shp" else None  # Others state their own.
            layers = {name: pyogrio.read_dataframe(file, name, encoding) for name in names}
    except (DataSourceError, DataLayerError, pyarrow.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as a {suffix} file ({error}).") from error
    if suffix in PADDED:
        layers = {
            name: layer.dropna(axis="columns", how="all").drop(columns=KML_DRAWING, errors="ignore")
            for name, layer in layers.items()
            if len(layer)
        }
    if not (points := {name: layer for name, layer in layers.items() if _holds_points(layer)}):
        raise NoFixesError(NO_POINTS)
    yield from points.items()


def _feather(file: Path) -> pd.DataFrame:
    with pyarrow.ipc.open_file(file) as arrow:
        is_geo = b"geo" in (arrow.schema.metadata or {})
        return gpd.read_feather(file) if is_geo else arrow.read_pandas()


def _parquet(file: Path, cutting: Cutting | None) -> Iterator[pd.DataFrame]:
    with pyarrow.parquet.ParquetFile(file, buffer_size=1 << 18, pre_buffer=False) as parquet:
        schema = parquet.schema_arrow
        load = gpd.read_parquet if b"geo" in (schema.metadata or {}) else pd.read_parquet
        if cutting is None:
            yield load(file)
            return
        n_rows, record = cutting.piece_bytes // (CELL_BYTES * len(schema)), parquet_record(schema)
        for rows in parquet.iter_batches(n_rows, use_threads=False):
            piece = BytesIO()  # As a file of its own, it is read exactly as the whole would be.
            table = pyarrow.Table.from_batches([rows], schema)
            pyarrow.parquet.write_table(table, piece, compression="none", use_dictionary=False)
            yield restore(load(piece), record) if record else load(piece)


def _holds_points(layer: pd.DataFrame) -> bool:
    if not isinstance(layer, gpd.GeoDataFrame):
        return "geometry" not in layer and len(layer) > 0
    kinds = shapely.get_type_id(layer.geometry.to_numpy())  # A missing shape is -1.
    return len(layer) > 0 and bool((kinds == shapely.GeometryType.POINT).any() or kinds.max() < 0)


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
