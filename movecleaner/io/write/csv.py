"""CSV files: fixes, with their positions as columns of degrees, and proposed deployments."""

import zlib
from pathlib import Path

import geopandas as gpd
import pandas as pd
from pandas.api.types import is_numeric_dtype

from movecleaner.errors import InputError
from movecleaner.io.field_names import free_name
from movecleaner.io.files import CHUNK_BYTES, record_path
from movecleaner.io.record import Files, Record, dump_record, flatten
from movecleaner.io.spreadsheet import escape_table, write_csv
from movecleaner.io.write.replacing import writing
from movecleaner.tables import columns

SAME_DEG = 1e-7  # About a centimetre, which is more than a change of CRS moves a point.


def write_csv_files(table: gpd.GeoDataFrame, files: Files) -> None:
    """Write CSV files, and the record beside them."""
    cells, record = plain_cells(table)
    cells = escape_table(cells)
    for path, rows in files.items():
        write_csv(cells, path, rows)
    record["checksums"] = [_checksum(path) for path in files]
    record_path(next(iter(files))).write_text(dump_record(record))


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def plain_cells(table: gpd.GeoDataFrame) -> tuple[pd.DataFrame, Record]:
    """Return `flatten` of the table, with columns of degrees in place of the geometry."""
    flat, record = flatten(table)
    points = flat.geometry.to_crs(4326)
    cells = pd.DataFrame(flat, copy=False).drop(columns="geometry")
    axes = {"lon": points.x, "lat": points.y}
    record["coordinates"] = [_add_degrees(cells, record, *axis) for axis in axes.items()]
    if points.has_z.any():
        record["coordinates"].append(free_name("z", cells.columns))
        cells[record["coordinates"][-1]] = points.z
    return cells, record


def _add_degrees(cells: pd.DataFrame, record: Record, axis: str, degrees: pd.Series) -> str:
    """Return the column that holds `degrees`, and add it if the table has none."""
    known = degrees.notna()
    for name in columns.named(cells, *columns.ALIASES[axis]):
        own = cells[name][known]
        if is_numeric_dtype(own) and (abs(own.astype(float) - degrees[known]) < SAME_DEG).all():
            return str(name)
        if columns.matching([name, axis], *columns.ALIASES[axis])[0] == name:
            # Such as a position from before smoothing, which a reader would take for the fix's.
            aside = free_name(f"original_{name}", cells.columns)
            cells.columns = [aside if field == name else field for field in cells.columns]
            next(c for c in record["columns"] if c["field"] == name)["field"] = aside
    name = free_name(axis, cells.columns)
    cells[name] = degrees
    return name


def check_sheet_path(path: Path) -> Path:
    """Return the path, if it is that of a CSV file."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The proposed deployments are a CSV file. Name it {path.stem}.csv.")
    return path


def write_deployments(proposed: pd.DataFrame, path: Path, overwrite: bool) -> None:
    """Write the table of ``find_deployments``, with times that a spreadsheet leaves as they are."""
    with writing(path, overwrite) as draft:
        write_csv(escape_table(proposed), draft)
