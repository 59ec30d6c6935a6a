"""The rows of a workbook's sheets, as text."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

LAST_CELL = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d+)"')
HEAD_BYTES = 4096  # A sheet states its size before its cells.


def sheet_rows(file: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each sheet's name, and its rows that are not blank, all of one length."""
    if _is_mostly_blank(file):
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

    if file.suffix.lower() not in (".xlsx", ".xlsm"):
        return False
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as part:
                last = LAST_CELL.search(part.read(HEAD_BYTES))
            if (
                last
                and column_index_from_string(last[1].decode()) * int(last[2]) > member.file_size
            ):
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
