"""Export a track to the format that a file's name asks for."""

import json
from pathlib import Path

import geopandas as gpd
from pyogrio.errors import DataLayerError, DataSourceError

from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.errors import InputError
from movecleaner.io.files import PARQUET, PathLike, record_path, removed_path
from movecleaner.io.read.exports import is_export
from movecleaner.io.write import gis, xml
from movecleaner.io.write.csv import write_csv_files
from movecleaner.io.write.layouts import write_layout
from movecleaner.io.write.replacing import check_output, locked, writing
from movecleaner.tables.positions import check_points
from movecleaner.tables.verdicts import PROVENANCE, has_verdicts, is_kept

# These hold the kept and the removed rows apart, in one file.
LAYERED = {".gpkg": gis.write_geopackage, ".kml": xml.write_kml, ".gpx": xml.write_gpx}
# These hold one table, so the removed rows get a file of their own.
SINGLE = {
    **dict.fromkeys(PARQUET, gis.write_parquet),
    **dict.fromkeys((".geojson", ".fgb"), gis.write_geojson_or_fgb),
    ".shp": gis.write_shapefile,
    ".csv": write_csv_files,
}
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def export(
    table: gpd.GeoDataFrame, path: PathLike, overwrite: bool = False, layout: str | None = None
) -> Path:
    """Write every row of a table, the kept ones apart from the others, and return the path."""
    check_points(table)
    if layout is not None:
        return write_layout(table, path, layout, overwrite)
    path = check_output(export_paths(path)[0], overwrite)
    suffix = path.suffix.lower()
    if record := record_of_rows(table):
        table = table.copy(deep=False)
        table.attrs[PROVENANCE] = json.dumps(record, ensure_ascii=False)
    removed = removed_path(path)
    with locked(path):
        # An earlier run's removed rows must not be left beside this run's kept ones.
        has_earlier = suffix in SINGLE and is_export(removed)
        earlier = [part for part in export_paths(path) if has_earlier and part.stem == removed.stem]
        with writing(path, overwrite, earlier, (DataSourceError, DataLayerError)) as draft:
            if suffix in LAYERED:
                LAYERED[suffix](table, draft)
            elif not has_verdicts(table) or (kept := is_kept(table)).all():
                SINGLE[suffix](table, {draft: slice(None)})
            else:
                SINGLE[suffix](table, {draft: kept, removed_path(draft): ~kept})
    if suffix == ".shp":  # An old index would hide the new points.
        for shapefile in [path, removed] if has_verdicts(table) or earlier else [path]:
            for index in SHAPEFILE_INDEXES:
                shapefile.with_suffix(index).unlink(missing_ok=True)
    return path


def export_paths(path: PathLike) -> list[Path]:
    """Return every file that an export to `path` may write, the main one first."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in LAYERED:
        return [path]
    if suffix not in SINGLE:
        raise InputError(
            f"The name {path.name!r} does not say which format to write. "
            f"End it in one of {', '.join([*LAYERED, *SINGLE])}."
        )
    if suffix == ".shp":
        path = path.with_suffix(suffix)  # GDAL writes no other letter case.
    paths = [path, removed_path(path)]
    if suffix == ".shp":
        paths += [main.with_suffix(part) for main in paths for part in SHAPEFILE_PARTS]
    return [*paths, record_path(path)] if suffix in (".shp", ".csv") else paths
