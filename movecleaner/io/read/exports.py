"""Read our own exports back, as the tables that they were."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, iterparse

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from movecleaner.errors import InputError
from movecleaner.io.files import PARQUET, record_path
from movecleaner.io.read.coordinates import points_at, without_garbage_collection
from movecleaner.io.record import FIXES, RECORD_KEY, REMOVED, Record, parse_record, restore
from movecleaner.io.spreadsheet import unescape_formulas

# The namespaces of KML, of GPX, and of our own elements in GPX.
KML = "http://www.opengis.net/kml/2.2"
GPX = "http://www.topografix.com/GPX/1/1"
OURS = "urn:movecleaner:export"
OUR_PREFIX = f"{{{OURS}}}"
PLACEMARK, POINT = f"{{{KML}}}Placemark", f"{{{KML}}}Point/{{{KML}}}coordinates"
DATA, VALUE, HEIGHT = f"{{{KML}}}Data", f"{{{KML}}}value", f"{{{GPX}}}ele"
FIX_TAGS = {PLACEMARK, f"{{{GPX}}}trkpt", OUR_PREFIX + REMOVED}
XML_CHUNK_BYTES = 1 << 16


def read_export(path: Path) -> gpd.GeoDataFrame | None:
    """Return the table that was exported to `path`, or None if the file is anything else."""
    reader = READERS.get(path.suffix.lower())
    try:
        return reader(path) if reader else None
    except (OSError, DataSourceError, DataLayerError, pyarrow.ArrowInvalid):
        return None  # The ordinary reader says what is wrong with it.


def is_export(path: Path) -> bool:
    """Say whether a file was written as part of an export, even if it has been edited since."""
    return path.is_file() and bool(_record_beside(path) or read_export(path) is not None)


def parquet_record(schema: pyarrow.Schema) -> Record | None:
    """Return the record of a Parquet file, if it is an export."""
    attrs = (schema.metadata or {}).get(b"PANDAS_ATTRS", "{}")
    return parse_record(json.loads(attrs).get(RECORD_KEY))


def _read_geopackage(path: Path) -> gpd.GeoDataFrame | None:
    layers = [name for name, _ in pyogrio.list_layers(path) if name in (FIXES, REMOVED)]
    if not layers or not (record := _layer_record(path, layers[0])):
        return None
    parts = [pyogrio.read_dataframe(path, layer=name, fid_as_index=True) for name in layers]
    flat = pd.concat([part for part in parts if len(part)] or parts)
    return restore(flat.sort_index(kind="stable").reset_index(drop=True), record)


def _read_parquet(path: Path) -> gpd.GeoDataFrame | None:
    record = parquet_record(pyarrow.parquet.read_schema(path))
    return restore(gpd.read_parquet(path).reset_index(drop=True), record) if record else None


def _read_layer(path: Path) -> gpd.GeoDataFrame | None:
    """Read a Shapefile, FlatGeobuf or GeoJSON."""
    is_shapefile, is_geojson = (path.suffix.lower() == end for end in (".shp", ".geojson"))
    if not (record := _record_beside(path) if is_shapefile else _layer_record(path)):
        return None
    flat = pyogrio.read_dataframe(path, **({"DATE_AS_STRING": "YES"} if is_geojson else {}))
    fields = [column["field"] for column in record["columns"]]
    if is_geojson:  # Only its features name its fields, and there may be none.
        flat = flat.reindex(columns=list(dict.fromkeys([*fields, *flat.columns])))
    return None if is_shapefile and not set(fields) <= set(flat) else restore(flat, record)


def _read_csv(path: Path) -> gpd.GeoDataFrame | None:
    record = _record_beside(path)
    if not record or zlib.crc32(path.read_bytes()) not in record["checksums"]:
        return None
    cells = pd.read_csv(path, dtype="string", keep_default_na=False, na_values=[""])
    cells.columns = unescape_formulas(cells.columns.to_series())
    coordinates = cells[record["coordinates"]].astype(float)
    own = {c["field"]: unescape_formulas(cells[c["field"]]) for c in record["columns"]}
    return restore(gpd.GeoDataFrame(own, geometry=points_at(coordinates.to_numpy(), 4326)), record)


def _read_xml(path: Path) -> gpd.GeoDataFrame | None:
    if not (record := _xml_record(path)):
        return None
    try:
        with without_garbage_collection():
            fixes = [fix for fix in map(_read_fix, _fix_elements(path)) if fix[0]]
    except ParseError as error:
        raise InputError(f"{path} is damaged: {error}. Export it again.") from error
    rows, points = [own for own, _ in fixes], [(*xyz, None, None, None)[:3] for _, xyz in fixes]
    fields = [*(column["field"] for column in record["columns"]), record["key"]]
    tags = fields if path.suffix.lower() == ".kml" else [OUR_PREFIX + field for field in fields]
    cells = pyarrow.array(rows, pyarrow.struct([(tag, pyarrow.large_string()) for tag in tags]))
    cells = pd.DataFrame(dict(zip(fields, cells.flatten(), strict=True)), dtype="string")
    order = cells.pop(record["key"]).astype(float).argsort(kind="stable")
    geometry = points_at(np.array(points, dtype=float).reshape(-1, 3), 4326)
    return restore(gpd.GeoDataFrame(cells, geometry=geometry).iloc[order], record)


def _xml_record(path: Path) -> Record | None:
    with path.open("rb") as file, suppress(ParseError):
        for _, element in iterparse(file):
            if element.get("name", element.tag.removeprefix(OUR_PREFIX)) == RECORD_KEY:
                return parse_record("".join(element.itertext()))
            if element.tag.endswith(("Placemark", "trkpt", "wpt")):  # Ours would have come first.
                break
    return None


def _fix_elements(path: Path) -> Iterator[Element]:
    """Yield each fix as the file is parsed. `iterparse` would stop at each of its fields too."""
    builder = TreeBuilder()
    root, parser = builder.start("file", {}), XMLParser(target=builder)
    with path.open("rb") as file:
        while chunk := file.read(XML_CHUNK_BYTES):
            parser.feed(chunk)
            parent = root
            while len(parent) and parent.tag not in FIX_TAGS:  # A last child may be unfinished.
                yield from _fixes_among(parent[:-1])
                del parent[:-1]
                parent = parent[0]
    parser.close()
    yield from _fixes_among(root)


def _fixes_among(elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        yield from [element] if element.tag in FIX_TAGS else _fixes_among(element)


def _read_fix(element: Element) -> tuple[dict[str, str | None], list]:
    """Return the fields and the coordinates of an element. A line has no fields."""
    if element.tag == PLACEMARK:
        fields = {item.attrib["name"]: item.findtext(VALUE) for item in element.iter(DATA)}
        return fields, point.split(",") if (point := element.findtext(POINT)) else []
    fields = {item.tag: item.text or "" for part in element for item in part}
    return fields, [element.get("lon"), element.get("lat"), element.findtext(HEIGHT)]


def _layer_record(path: Path, layer: str | None = None) -> Record | None:
    metadata = pyogrio.read_info(path, layer=layer)["layer_metadata"] or {}
    return parse_record(metadata.get(RECORD_KEY) or metadata.get("DESCRIPTION"))  # As in GeoJSON.


def _record_beside(path: Path) -> Record | None:
    for main in path, path.with_name(path.stem.removesuffix(f"_{REMOVED}") + path.suffix):
        if record_path(main).is_file():
            return parse_record(record_path(main).read_text(encoding="utf-8", errors="replace"))
    return None


READERS = {
    ".gpkg": _read_geopackage,
    ".csv": _read_csv,
    **dict.fromkeys(PARQUET, _read_parquet),
    **dict.fromkeys((".fgb", ".geojson", ".shp"), _read_layer),
    **dict.fromkeys((".kml", ".gpx"), _read_xml),
}
