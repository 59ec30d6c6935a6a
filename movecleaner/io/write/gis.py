"""GeoPackage, GeoParquet, GeoJSON, FlatGeobuf and Shapefile."""

import struct
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely

from movecleaner.arrays import Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import try_cast
from movecleaner.io.field_names import SHAPEFILE_WIDTH, free_name, short_name
from movecleaner.io.files import record_path
from movecleaner.io.record import RECORD_KEY, TRACKS, Files, dump_record, flatten, layers
from movecleaner.io.spreadsheet import to_cells
from movecleaner.io.write.styles import STYLES_TABLE, layer_styles
from movecleaner.study.lines import to_lines

GEOPACKAGE_VERSION = "1.2"  # GDAL before 3.7, as in older QGIS, warns of the default 1.4.
WKB_POINT = np.dtype([("little_endian", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
AFTER_GDAL_DATES = np.datetime64("10000")
SHAPEFILE_TEXT_BYTES = 254
SHAPEFILE_FIELDS = 255
SHAPEFILE_DIGITS = 18  # GDAL reads a longer whole number as a float, so it is written as text.


def write_geopackage(table: gpd.GeoDataFrame, path: Path) -> None:
    """Write points, lines and their styles. A point's key is the number of its row."""
    flat, record = flatten(table, _gdal_name)
    key, geometry = free_name("fid", flat.columns), free_name("geom", flat.columns)
    flat[key] = np.arange(1, len(flat) + 1)
    options = {
        "layer_metadata": {RECORD_KEY: dump_record(record)},
        "dataset_options": {"VERSION": GEOPACKAGE_VERSION},
        "layer_options": {"FID": key, "GEOMETRY_NAME": geometry},
    }
    for layer, rows in layers(table).items():
        _write(flat, rows, path, layer, **options)
    _write(to_lines(table), slice(None), path, TRACKS)
    styles = layer_styles(flat, record, geometry)
    pyogrio.write_dataframe(styles, path, layer=STYLES_TABLE, layer_options={"FID": "id"})
    if pyogrio.read_info(path, STYLES_TABLE)["features"] != len(styles):
        raise OSError("Its end is missing")


def write_parquet(table: gpd.GeoDataFrame, files: Files) -> None:
    """Write GeoParquet, which stores `attrs`."""
    flat, record = flatten(table)
    flat.attrs = {RECORD_KEY: dump_record(record)}
    for path, rows in files.items():
        flat[rows].to_parquet(path, index=False)


def write_geojson_or_fgb(table: gpd.GeoDataFrame, files: Files) -> None:
    """Write GeoJSON or FlatGeobuf, by way of memory: GDAL can fail to report a full disk."""
    flat, record = flatten(table, _gdal_name)
    if next(iter(files)).suffix.lower() == ".fgb":  # Its index reorders rows, and forbids blanks.
        options = {"SPATIAL_INDEX": "NO"}
        how = {"driver": "FlatGeobuf", "layer_metadata": {RECORD_KEY: dump_record(record)}}
    else:
        flat, how = flat.to_crs(4326), {"driver": "GeoJSON"}  # Its standard allows no other.
        # Without keys of its own, readers take a column `id`, often the animal's, for the key.
        options = {"ID_GENERATE": "YES", "AUTODETECT_JSON_STRINGS": "NO"}
        options["DESCRIPTION"] = dump_record(record)
    for path, rows in files.items():
        _write(flat, rows, target := BytesIO(), path.stem, layer_options=options, **how)
        path.write_bytes(target.getbuffer())


def write_shapefile(table: gpd.GeoDataFrame, files: Files) -> None:
    """Write Shapefiles with short names and times as text, and the record beside them."""
    flat, record = flatten(table, lambda name: _gdal_name(short_name(name)), SHAPEFILE_WIDTH)
    if len(record["columns"]) > SHAPEFILE_FIELDS:
        raise InputError(
            f"A Shapefile holds {SHAPEFILE_FIELDS} columns, and the table has "
            f"{len(record['columns'])}. Export to .gpkg instead."
        )
    for column in record["columns"]:
        values = flat[column["field"]]
        if values.dtype.kind == "M":
            flat[column["field"]] = to_cells(values)
        elif values.dtype == "string" and _width(pa.array(values)) > SHAPEFILE_TEXT_BYTES:
            raise InputError(
                f"A Shapefile would cut the text in {column['name']!r} to "
                f"{SHAPEFILE_TEXT_BYTES} letters. Export to .gpkg instead."
            )
    for path, rows in files.items():
        _write(flat, rows, path, path.stem)
    record_path(next(iter(files))).write_text(dump_record(record))


def _write(flat: gpd.GeoDataFrame, rows: Mask | slice, target: Any, layer: str, **how: Any) -> None:
    """Write one layer through Arrow, which is several times quicker than row by row."""
    suffix, shapes = getattr(target, "suffix", "").lower(), flat.geometry.to_numpy()[rows]
    shape = "MultiLineString" if (suffix, layer) == (".gpkg", TRACKS) else "Point"
    chosen = None if isinstance(rows, slice) or rows.all() else pa.array(rows)
    fields = pa.table({"geometry": _to_wkb(shapes, shape)})
    for name in flat.columns.drop("geometry"):
        array, hints = _arrow_column(flat[name])
        array = array if chosen is None else array.filter(chosen)
        # Fields as wide as their values. GDAL's own RESIZE takes six times as long.
        if suffix == ".shp" and flat[name].dtype.kind in "iuO":
            hints = {"GDAL:OGR:width": str(width := _width(array))}
            array = array.cast(pa.large_string()) if width > SHAPEFILE_DIGITS else array
        fields = fields.append_column(pa.field(name, array.type, metadata=hints), array)
    how["geometry_type"] = shape + " Z" * bool(shapely.has_z(shapes).any())
    how["crs"] = f"EPSG:{code}" if (code := flat.crs.to_epsg()) else flat.crs.to_wkt("WKT1_GDAL")
    pyogrio.write_arrow(fields, target, layer, geometry_name="geometry", **how)
    if suffix and not _is_whole(target, layer, len(shapes)):
        raise OSError("Its end is missing")


def _to_wkb(shapes: np.ndarray, shape: str) -> pa.Array:
    """Return the shapes as GDAL takes them. Plain points need no Python object each."""
    if shape != "Point" or (shapely.get_coordinate_dimension(shapes) > 2).any():
        return pa.array(shapely.to_wkb(shapes), pa.large_binary())
    is_missing = shapely.is_missing(shapes)
    points = np.ones(len(shapes), WKB_POINT)  # 1 means little-endian, and a point.
    points["xy"][~is_missing] = shapely.get_coordinates(shapes)
    size = WKB_POINT.itemsize
    return pa.array(points.view(f"S{size}"), pa.binary(size), is_missing).cast(pa.large_binary())


def _arrow_column(values: pd.Series) -> tuple[pa.Array, dict[str, str]]:
    """Return a column in a type that GDAL does not change, and what GDAL must be told of it."""
    array = pa.array(values)
    if array.type == pa.uint64():  # GDAL would make floats of these.
        whole = try_cast(array, pa.int64())
        return array.cast(pa.string()) if whole is None else whole, {}
    if pa.types.is_date(array.type):  # GDAL 3.11 leaves these blank in a GeoPackage.
        return array.cast(pa.string()), {}
    if not pa.types.is_timestamp(array.type):
        return array, {}
    times = array.to_numpy(zero_copy_only=False).astype("M8[ms]")
    array = pa.array(times, pa.timestamp("ms", array.type.tz and "UTC"))
    if (times >= AFTER_GDAL_DATES).any():
        return pa.array(to_cells(array.to_pandas())), {}
    if (times < np.datetime64("1970")).any():
        # Given as a number, a time before 1970 can come out half a second late.
        return pa.array(to_cells(array.to_pandas())), {"GDAL:OGR:type": "DateTime"}
    return array, {}


def _gdal_name(name: str) -> str:
    """GDAL takes a column of just this name for its key, and writes over the values in memory."""
    return name.lower() if name == "OGC_FID" else name


def _width(values: pa.Array) -> int:
    """Return the bytes of the longest text or whole number."""
    return pc.max(pc.binary_length(values.cast(pa.large_string()))).as_py() or 1


def _is_whole(path: Path, layer: str, n_rows: int) -> bool:
    """Check the formats that GDAL cannot write to memory, by what it writes last."""
    info = pyogrio.read_info(path, layer)
    if path.suffix.lower() == ".gpkg":
        return bool(info["features"] == n_rows and info["capabilities"]["fast_spatial_filter"])
    # The headers of a Shapefile's parts state their lengths: in 16-bit words, or in records.
    for ending in ".shp", ".shx", ".dbf":
        with path.with_suffix(ending).open("rb") as part:
            head, n_bytes = part.read(32).ljust(32), part.seek(0, SEEK_END)
        header_bytes, row_bytes = struct.unpack_from("<HH", head, 8)
        table_bytes, words = header_bytes + n_rows * row_bytes + 1, int.from_bytes(head[24:28])
        if n_bytes != (table_bytes if ending == ".dbf" else 2 * words):
            return False
    return bool(info["features"] == n_rows and info["crs"])
