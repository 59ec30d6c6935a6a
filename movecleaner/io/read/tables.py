"""A file of text, or a workbook, as tables of text."""

import csv
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from movecleaner.errors import InputError
from movecleaner.io.files import (
    JSON,
    WORKBOOKS,
    NoFixesError,
    PathLike,
    about,
    list_files,
    protect,
    unpacked,
)
from movecleaner.io.read.delimited import Cutting, delimited_pieces
from movecleaner.io.read.header import (
    TITLE_ROWS,
    find_header,
    first_data_row,
    wrong_width,
    zone_in_title,
)
from movecleaner.io.read.json_records import json_tables
from movecleaner.io.read.nmea import is_nmea, nmea_table
from movecleaner.io.read.tidy import columns_of, tidy, without_notes
from movecleaner.io.read.workbooks import sheet_rows
from movecleaner.io.text import ENCODING_OPTION
from movecleaner.tables.columns import ALIASES, named


def read_text_table(path: PathLike, encoding: str | None = None) -> pd.DataFrame:
    """Return a delimited file or a workbook with every cell as text, and "" for a blank.

    Title rows and blank rows are left out, so the rows are those that `read` gives.
    """
    tables: list[pd.DataFrame] = []
    for file in list_files(path):
        protect(file)
        with unpacked(file) as members:
            for shown, member in members.items():
                with about(shown):
                    tables += (table for _, table in text_tables(member, encoding=encoding))
    if not tables:
        raise NoFixesError(f"{path} is empty.")
    # As in `read`, notes beside the fixes are passed over.
    located = [table for table in tables if named(table, *ALIASES["lat"], *ALIASES["y"])]
    cells = pd.concat(located or [max(tables, key=lambda t: t.size)], ignore_index=True)
    cells.attrs = {}
    return cells.fillna("")


def text_tables(
    file: Path,
    expected: Sequence[Hashable] = (),
    cutting: Cutting | None = None,
    names: Sequence[str] | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a file's tables, or their pieces, each with the name of its sheet."""
    try:
        if file.suffix.lower() in WORKBOOKS:
            yield from _sheets(file, expected, names)
        elif file.suffix.lower() in JSON:
            yield from json_tables(file, encoding)
        elif is_nmea(file):
            yield "", nmea_table(file)
        else:
            pieces = delimited_pieces(file, expected, cutting, names, encoding)
            yield from (("", piece) for piece in pieces)
    except UnicodeError as error:
        raise InputError(
            f"It cannot be read as text ({error}). Give its own {ENCODING_OPTION}."
        ) from error
    except (OSError, csv.Error, pa.ArrowInvalid, CalamineError, BadZipFile) as error:
        raise InputError(f"It cannot be read as a table ({error}). Save it again.") from error


def _sheets(
    file: Path, expected: Sequence[Hashable], names: Sequence[str] | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    for sheet, rows in sheet_rows(file):
        if rows:
            top = first_data_row(rows) if names else find_header(rows[:TITLE_ROWS], expected)
            if len(header := names or rows[top]) != len(rows[top]):
                raise wrong_width(len(header), rows[top])
            columns = columns_of(rows[top + (not names) :], len(header))
            [table] = without_notes([tidy(header, [_dates_alone(cells) for cells in columns])])
            table.attrs = zone_in_title(rows[:top])
            yield sheet, table


def _dates_alone(cells: pa.Array) -> pa.Array:
    """Take off the midnights that a workbook's dates are given, if no cell has another time."""
    dates = pc.replace_substring_regex(cells, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
    return cells if pc.any(pc.match_substring(dates, ":")).as_py() else dates
