"""A workbook's sheets, as tables of text."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum

from movecleaner.io.read import grid
from movecleaner.io.read.options import Options

LAST_CELL = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d+)"')
HEAD_BYTES = 4096  # A sheet states its size before its cells.


def workbook_tables(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each sheet that is not blank, under its name."""
    for sheet, rows in _sheets(file):
        if rows:
            top = grid.first_row(rows[: grid.TITLE_ROWS], options)
            if len(header := options.names or rows[top]) != len(rows[top]):
                raise grid.wrong_width(len(header), rows[top])
            columns = grid.columns_of(rows[top + (not options.names) :], len(header))
            [table] = grid.to_tables(rows[:top], header, [[*map(_dates_alone, columns)]], trim=True)
            yield sheet, table


def _dates_alone(cells: pa.Array) -> pa.Array:
    """Take off the midnights that a workbook's dates are given, if no cell has another time."""
    dates = pc.replace_substring_regex(cells, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
    return cells if pc.any(pc.match_substring(dates, ":")).as_py() else dates


def _sheets(file: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each sheet's name, and its rows that are not blank, all of one length."""
    if file.suffix.lower() in (".xlsx", ".xlsm") and _is_mostly_blank(file):
        import openpyxl

        # calamine is ten times faster, but takes memory for every cell up to a stray one.
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            yield sheet.title, _as_text(sheet.values)
        book.close()
        return
    with CalamineWorkbook.from_path(file) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name)
                yield about.name, _as_text(sheet.iter_rows() if sheet.start else [])


def _is_mostly_blank(file: Path) -> bool:
    """Say whether a sheet of an xlsx file spans more cells than it has bytes."""
    from openpyxl.utils import column_index_from_string  # Slow to import, and only for workbooks.

    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as part:
                last = LAST_CELL.search(part.read(HEAD_BYTES))
            n_cells = column_index_from_string(last[1].decode()) * int(last[2]) if last else 0
            if n_cells > member.file_size:
                return True
    return False


def _as_text(rows: Iterable[Iterable[Any]]) -> list[list[str]]:
    filled = [
        {place: text for place, cell in enumerate(row) if (text := _text(cell))}
        for row in rows
        if any(row) or 0 in row
    ]
    places = sorted(set().union(*filled))
    return [[row.get(place, "") for place in places] for row in filled if row]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if type(cell) is date:
        return str(datetime.combine(cell, time()))
    return "" if cell is None else str(cell).strip()
