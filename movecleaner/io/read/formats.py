"""The tables in a file of any format."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from movecleaner.errors import InputError
from movecleaner.io import files
from movecleaner.io.read.delimited import delimited_tables
from movecleaner.io.read.exports import read_export
from movecleaner.io.read.grid import ROLE_NAMES
from movecleaner.io.read.json_records import json_tables
from movecleaner.io.read.layers import point_layers
from movecleaner.io.read.nmea import is_nmea, nmea_table
from movecleaner.io.read.options import Options
from movecleaner.io.read.r_files import r_tables
from movecleaner.io.read.workbooks import workbook_tables
from movecleaner.io.text import ENCODING_OPTION
from movecleaner.tables.columns import named

GEOJSON = re.compile(rb'"type"\s*:\s*"Feature|"features"\s*:\s*\[')


def tables_in(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a file's tables, or their pieces, each with the name of its sheet or layer."""
    suffix, cutting = file.suffix.lower(), options.cutting
    is_large = cutting and file.stat().st_size >= cutting.piece_bytes
    is_cut = is_large and suffix in (".csv", *files.PARQUET)
    if not is_cut and (export := read_export(file)) is not None:
        return iter([("", export)])
    if suffix in files.R_FILES:
        return r_tables(file)
    if suffix in files.GIS or (suffix in files.JSON and GEOJSON.search(files.head(file, 1 << 16))):
        return point_layers(file, options)
    return _text_tables(file, options)


def _text_tables(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    try:
        if file.suffix.lower() in files.WORKBOOKS:
            yield from workbook_tables(file, options)
        elif file.suffix.lower() in files.JSON:
            yield from json_tables(file, options)
        elif is_nmea(file):
            yield "", nmea_table(file)
        else:
            yield from delimited_tables(file, options)
    except UnicodeError as error:
        fault = f"It cannot be read as text ({error}). Give its own {ENCODING_OPTION}."
        raise InputError(fault) from error
    except (OSError, csv.Error, pa.ArrowInvalid, CalamineError, BadZipFile) as error:
        raise InputError(f"It cannot be read as a table ({error}). Save it again.") from error


def read_text_table(path: files.PathLike, **options: Any) -> pd.DataFrame:
    """Return a delimited file or a workbook with every cell as text, and "" for a blank.

    Title rows and blank rows are left out, so the rows are those that `read` gives.
    """
    tables: list[pd.DataFrame] = []
    for file in files.list_files(path):
        files.protect(file)
        with files.unpacked(file) as (members, _):
            for name, member in members.items():
                with files.about(file / name):
                    tables += dict(_text_tables(member, Options(**options))).values()
    if not tables:
        raise files.NoFixesError(f"{path} is empty.")
    # As in `read`, notes beside the fixes are passed over.
    located = [table for table in tables if named(table, *ROLE_NAMES["lat"])]
    cells = pd.concat(located or [max(tables, key=lambda t: t.size)], ignore_index=True)
    cells.attrs = {}
    return cells.fillna("")
