"""Read our own exports back, as the tables that they were."""

import json
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow
import pyarrow.parquet
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from movecleaner.io.export_csv import read_csv_export
from movecleaner.io.export_xml import read_xml_export
from movecleaner.io.files import PathLike
from movecleaner.io.parts import FIXES, REMOVED, record_path
from movecleaner.io.record import RECORD_KEY, Record, parse_record, restore


def read_export(path: PathLike) -> gpd.GeoDataFrame | None:
    """Return the table that was exported to `path`, or None if the file is anything else."""
    path = Path(path)
    reader = READERS.get(path.suffix.lower())
    try:
        return reader(path) if reader else None
    except (OSError, DataSourceError, DataLayerError, pyarrow.ArrowInvalid):
        return None  # The ordinary reader says what is wrong with it.


def is_export(path: Path) -> bool:
    """Say whether a file was written as part of an export, even if it has been edited since."""
    return path.is_file() and bool(_record_beside(path) or read_export(path) is not None)


def _read_geopackage(path: Path) -> gpd.GeoDataFrame | None:
    layers = [name for name, _ in pyogrio.list_layers(path) if name in (FIXES, REMOVED)]
    if not layers or not (record := _layer_record(path, layers[0])):
        return None
    parts = [pyogrio.read_dataframe(path, layer=name, fid_as_index=True) for name in layers]
    flat = pd.concat([part for part in parts if len(part)] or parts)
    return restore(flat.sort_index(kind="stable").reset_index(drop=True), record)


def _read_parquet(path: Path) -> gpd.GeoDataFrame | None:
    attrs = (pyarrow.parquet.read_schema(path).metadata or {}).get(b"PANDAS_ATTRS", "{}")
    record = parse_record(json.loads(attrs).get(RECORD_KEY))
    return restore(gpd.read_parquet(path).reset_index(drop=True), record) if record else None


def _read_flatgeobuf(path: Path) -> gpd.GeoDataFrame | None:
    record = _layer_record(path)
    return restore(pyogrio.read_dataframe(path), record) if record else None


def _read_geojson(path: Path) -> gpd.GeoDataFrame | None:
    if not (record := _layer_record(path, key="DESCRIPTION")):
        return None
    flat = pyogrio.read_dataframe(path, DATE_AS_STRING="YES")
    fields = [column["field"] for column in record["columns"]]
    # Only its features name a GeoJSON file's fields, and there may be none.
    names = dict.fromkeys([*fields, *flat.columns])
    return restore(flat.reindex(columns=list(names)), record)


def _read_shapefile(path: Path) -> gpd.GeoDataFrame | None:
    if not (record := _record_beside(path)):
        return None
    flat = pyogrio.read_dataframe(path)
    is_ours = all(column["field"] in flat for column in record["columns"])
    return restore(flat, record) if is_ours else None


def _read_csv(path: Path) -> gpd.GeoDataFrame | None:
    record = _record_beside(path)
    return read_csv_export(path, record) if record else None


def _layer_record(path: Path, layer: str | None = None, key: str = RECORD_KEY) -> Record | None:
    return parse_record((pyogrio.read_info(path, layer=layer)["layer_metadata"] or {}).get(key))


def _record_beside(path: Path) -> Record | None:
    for main in path, path.with_name(path.stem.removesuffix(f"_{REMOVED}") + path.suffix):
        if record_path(main).is_file():
            return parse_record(record_path(main).read_text(encoding="utf-8", errors="replace"))
    return None


READERS = {
    ".gpkg": _read_geopackage,
    ".parquet": _read_parquet,
    ".geoparquet": _read_parquet,
    ".fgb": _read_flatgeobuf,
    ".geojson": _read_geojson,
    ".shp": _read_shapefile,
    ".csv": _read_csv,
    ".kml": read_xml_export,
    ".gpx": read_xml_export,
}
