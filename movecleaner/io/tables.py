"""A delimited file or a workbook as a table of text."""

import csv
import re
from collections.abc import Hashable, Sequence
from functools import reduce
from itertools import islice
from pathlib import Path
from statistics import median_low
from zipfile import BadZipFile

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError

from movecleaner.errors import InputError
from movecleaner.io.cells import MISSING, TEXT, trimmed
from movecleaner.io.files import WORKBOOKS, PathLike, list_files, unpacked
from movecleaner.io.header import (
    TITLE_ROWS,
    Rows,
    column_names,
    find_header,
    find_separator,
    reach,
    split_line,
    zone_in_title,
)
from movecleaner.io.workbooks import sheet_rows
from movecleaner.io.writing import protect
from movecleaner.tracks.columns import ALIASES, named

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # In order of trust: nearly any bytes pass for the last.
LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)")
FOOTER = re.compile(r"(grand )?(total|sum|mean|average)s?\b|\W+$", re.IGNORECASE)
UNREAD_ROW = "unread_row"


class NoFixesError(InputError):
    """A file or a sheet is empty, or holds something else than fixes."""


def read_text_table(path: PathLike) -> pd.DataFrame:
    """Return a delimited file or a workbook with every cell as text, and "" for a blank.

    Title rows and blank rows are left out, so the rows are those that `read` gives.
    """
    tables: list[pd.DataFrame] = []
    for file in list_files(path):
        protect(file)
        with unpacked(file) as members:
            for shown, member in members.items():
                try:
                    tables += text_tables(member).values()
                except InputError as error:
                    raise type(error)(f"{shown}: {error}") from error
    # As in `read`, notes beside the fixes are passed over.
    located = [table for table in tables if named(table, *ALIASES["lat"], *ALIASES["y"])]
    return pd.concat(located or [max(tables, key=lambda t: t.size)], ignore_index=True).fillna("")


def text_tables(file: Path, expected: Sequence[Hashable] = ()) -> dict[str, pd.DataFrame]:
    """Return a file's tables by sheet. The `expected` names help to find their headers."""
    try:
        if file.suffix.lower() in WORKBOOKS:
            return _read_workbook(file, expected)
        return {"": _read_delimited(file.read_bytes(), expected)}
    except (OSError, csv.Error, pa.ArrowInvalid, CalamineError, BadZipFile) as error:
        raise InputError(f"It cannot be read as a table ({error}). Save it again.") from error


def _read_workbook(file: Path, expected: Sequence[Hashable]) -> dict[str, pd.DataFrame]:
    tables = {}
    for sheet, rows in sheet_rows(file):
        if rows:
            top = find_header(rows[:TITLE_ROWS], expected)
            columns = _columns(rows[top + 1 :], len(rows[top]))
            tables[sheet] = _tidy(rows[top], [_dates_alone(cells) for cells in columns])
            tables[sheet].attrs = zone_in_title(rows[:top])
    if not tables:
        raise NoFixesError("It is empty.")
    return tables


def _dates_alone(cells: pa.Array) -> pa.Array:
    """Take off the midnights that a workbook's dates are given, if no cell has another time."""
    dates = pc.replace_substring_regex(cells, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
    return cells if pc.any(pc.match_substring(dates, ":")).as_py() else dates


def _read_delimited(raw: bytes, expected: Sequence[Hashable]) -> pd.DataFrame:
    # No threshold: a column of repeated names looks like noise to the library's test for prose.
    readings = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=np.inf)
    if not readings:
        raise InputError("It is not text, a workbook or a GIS file. Save it as CSV in UTF-8.")
    data = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)).output()
    top = [line for line in islice(LINE.finditer(data), TITLE_ROWS) if line[1].strip()]
    lines = [line[1].decode() for line in top]
    separator = find_separator(lines, expected)
    rows = [split_line(line, separator) for line in lines]
    if not any(map(any, rows)):
        raise NoFixesError("It is empty.")
    place = find_header(rows, expected)
    table = _read_body(data, top[place].end(), separator, lines[place], rows[place + 1 :])
    table.attrs = zone_in_title(rows[:place])
    return table


def _read_body(data: bytes, start: int, separator: str, heading: str, below: Rows) -> pd.DataFrame:
    header = split_line(heading, separator)
    if separator == " ":
        return _tidy(header, _split_at_spaces(data[start:], len(header)))
    if f"{separator} " in heading:  # A quote counts only at the very start of a cell.
        data = data[:start] + re.sub(rf'(?<=[{separator}]) +(?="[^"])'.encode(), b"", data[start:])
    width = max(len(header), median_low([len(row) for row in below if any(row)] or [0]))
    if width > reach(header):
        header = _widen(header, [row for row in below if any(row)])
    header += [""] * (width - len(header))
    return _tidy(header, _split(data, start, separator, width), UNREAD_ROW)


def _widen(header: list[str], rows: Rows) -> list[str]:
    """Return the header for rows that have more cells than it has names."""
    extra = median_low([reach(row) for row in rows] or [0]) - reach(header)
    is_numbered = len({row[0] for row in rows if row[0].isdigit()}) == len(rows)
    if extra == 1 and is_numbered:
        return ["", *header]  # R's write.table numbers the rows, and gives that column no name.
    if extra > 1 and not any(re.fullmatch(r"-?\d+[.,]\d+", cell) for row in rows for cell in row):
        raise InputError(
            f"Its rows have {extra} more cells than its header, as if commas both separate the "
            "cells and mark decimals. Save it with decimal points, or with semicolons."
        )
    return header


def _split(data: bytes, start: int, separator: str, width: int) -> list[pa.Array]:
    """Return `width` columns, and one more for the text of rows that have too many cells."""
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data)[start:] or pa.py_buffer(b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),  # For the rows' numbers.
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    line_end = b"\n" if b"\n" in data else b"\r"
    if b'"' in data and data.count(line_end, start, -1) >= len(table) + len(odd):
        _refuse_open_quote([*table.columns, pa.array(odd.values(), pa.string())], separator)
    if not odd:
        return table.columns
    rows = [split_line(text, separator) for text in odd.values()]
    # Nobody can tell which cells of a row that is too long have moved.
    unread = [
        text if reach(row) > width else "" for row, text in zip(rows, odd.values(), strict=True)
    ]
    added = _columns([[] if text else row for row, text in zip(rows, unread, strict=True)], width)
    is_odd = np.zeros(len(table) + len(odd), dtype=bool)
    is_odd[list(odd)] = True
    order = np.argsort(np.argsort(is_odd, kind="stable"))
    table = pa.concat_tables([table, pa.table(added, names)])
    last = pa.array([""] * (len(table) - len(odd)) + unread, pa.large_string())
    return table.append_column(UNREAD_ROW, last).take(order).columns


def _refuse_open_quote(columns: list[pa.Array], separator: str) -> None:
    """Raise if a cell has swallowed a line end and coordinates: a fix would vanish in it."""
    coordinates = rf"[{separator}] *-?\d+[.,]\d+ *[{separator}] *-?\d"
    swallowed = rf"(?s)[\r\n].*{coordinates}|{coordinates}.*[\r\n]"
    for cells in columns:
        if len(found := cells.filter(pc.match_substring_regex(cells, swallowed))):
            start = found[0].as_py().splitlines()[0]
            raise InputError(f'A quotation mark (") is never closed, at {start!r}. Remove it.')


def _split_at_spaces(body: bytes, width: int) -> list[pa.Array]:
    lines = [line.decode() for line in body.splitlines() if line.strip()]
    rows = [split_line(line, " ") for line in lines]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            raise InputError(
                f"Spaces separate the {width} names of its header, but the row {line.strip()!r} "
                f"has {len(row)} parts. Export it as CSV, or save it so from a spreadsheet."
            )
    return _columns(rows, width)


def _columns(rows: Rows, width: int) -> list[pa.Array]:
    return [
        pa.array([row[place] if place < len(row) else "" for row in rows], pa.large_string())
        for place in range(width)
    ]


def _tidy(header: Sequence[str], columns: list[pa.Array], *more: str) -> pd.DataFrame:
    """Name and trim the columns, and drop blank rows, repeated headers and unnamed blanks."""
    columns = [trimmed(cells) for cells in columns]
    filled = [pc.not_equal(cells, "") for cells in columns]
    is_header = reduce(pc.and_, (pc.equal(c, n) for c, n in zip(columns, header, strict=False)))
    keep = pc.and_not(reduce(pc.or_, filled), is_header)
    names = column_names([*header, *more])[: len(columns)]
    table = pa.table(
        {
            name: cells
            for name, cells, given in zip(names, columns, filled, strict=True)
            if name in header or pc.any(given).as_py()
        }
    )
    if not pc.all(keep).as_py():
        table = table.filter(keep)
    return _without_notes(table.to_pandas(types_mapper=lambda _: TEXT))


def _without_notes(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a row of units above the fixes, and a total or a rule below them."""
    lats = named(table, *ALIASES["lat"], *ALIASES["y"])
    if not lats or len(table) < 2:
        return table
    first, last = table.iloc[0], " ".join(table.iloc[-1]).strip()
    units = first[lats[0]] not in MISSING and not any(re.match(r"-?\d", cell) for cell in first)
    is_name = table.iloc[-1, 0] != "" and table.iloc[-1, 0] == table.iloc[-2, 0]
    footer = bool(FOOTER.match(last)) and not (is_name or re.search(r"\d[:/-]\d", last))
    return table.iloc[int(units) : len(table) - footer].reset_index(drop=True)
