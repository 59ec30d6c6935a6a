"""A delimited file as columns of text, in one piece or in several."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from tempfile import NamedTemporaryFile
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from movecleaner.errors import InputError
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.header import (
    LAYOUT,
    SEPARATORS,
    TITLE_ROWS,
    ZEROS,
    Rows,
    filled_width,
    find_header,
    find_separator,
    first_data_row,
    pathtrack_names,
    separator_for,
    split_line,
    zone_in_title,
)
from movecleaner.io.read.spaced import lines_of, spaced_layout
from movecleaner.io.read.tidy import UNREAD_ROW, columns_of, tidy, without_notes
from movecleaner.io.text import UTF_8, open_text

BLOCK_BYTES = 1 << 24
WIDTH_ROWS = 25  # So many rows show how many cells a row usually has.


class Cutting(NamedTuple):
    """How a file that may not fit in memory is cut into pieces, and where those are stored."""

    piece_bytes: int
    folder: Path
    store: Callable[[pd.DataFrame, Path], Path]


def delimited_pieces(
    file: Path,
    expected: Sequence[Hashable],
    cutting: Cutting | None = None,
    names: Sequence[str] | None = None,
    encoding: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows as text. `expected` helps to find the header; `names` stands for one."""
    with open_text(file, encoding) as text, ExitStack() as cleanup:
        top = list(islice(text, TITLE_ROWS))
        lines = {number: line.rstrip("\r\n") for number, line in enumerate(top) if line.strip()}
        if not any(line.strip(f'{SEPARATORS} "') for line in lines.values()):
            raise NoFixesError("It is empty.")
        names = names or pathtrack_names([*lines.values()])
        separator, first, title = _layout(lines, expected, names)
        start, header = first + (not names), list(names or split_line(lines[first], separator))
        blocks = _blocks("".join(top[start:]), text)
        if separator == " ":
            with open_text(file, text.encoding) as again:
                header, cut = spaced_layout(names or lines[first], islice(again, start, None))
            cells = (columns_of([*map(cut, lines_of(block))], len(header)) for block in blocks)
            pieces: Iterator[pa.Table] = (pa.table(own, header) for own in cells)
            pieces = pieces if cutting else iter([pa.concat_tables(pieces)])
        else:
            if is_spaced := f"{separator} " in lines[first]:  # A quote must start its cell.
                blocks = (re.sub(rf'(?<=[{separator}]) +(?="[^"])', "", b) for b in blocks)
            body = [line for n, line in lines.items() if n >= start and line.strip(f"{separator} ")]
            some = body[:: len(body) // WIDTH_ROWS + 1]
            header = _widen(header, [row for ln in some if any(row := split_line(ln, separator))])
            if text.encoding == UTF_8 and not is_spaced and len(body) > 1:
                stream = _from_line(file, top[:start], cleanup)
            else:
                stream = _as_file(blocks, cutting, cleanup)
            piece_bytes = cutting.piece_bytes if cutting else np.inf
            pieces = _split(stream, separator, len(header), piece_bytes)
        line = None if names else start
        layout = {"encoding": text.encoding, "separator": separator, "line": line}
        for table in without_notes(tidy(header, piece.columns, UNREAD_ROW) for piece in pieces):
            table.attrs = {LAYOUT: layout, **zone_in_title(title)}
            yield table


def _layout(
    lines: dict[int, str], expected: Sequence[Hashable], names: Sequence[str] | None
) -> tuple[str, int, Rows]:
    """Return the separator, the number of the table's first line, and the rows above that."""
    text = list(lines.values())
    separator = separator_for(text, len(names)) if names else find_separator(text, expected)
    # Of lines that differ only in their digits, only the first can be the header.
    numbers = sorted({lines[n].translate(ZEROS): n for n in reversed(lines)}.values())
    rows = [split_line(lines[number], separator) for number in numbers]
    first = numbers[first_data_row(rows) if names else find_header(rows, expected)]
    return separator, first, [split_line(lines[n], separator) for n in lines if n < first]


def _blocks(start: str, text: TextIO) -> Iterator[str]:
    """Yield `start`, and then the rest of a file in whole lines."""
    return chain([start], iter(lambda: text.read(BLOCK_BYTES) + text.readline(), ""))


def _from_line(file: Path, skipped: list[str], cleanup: ExitStack) -> pa.NativeFile:
    """Return the rest of a file in UTF-8, which Arrow reads without a copy."""
    raw = cleanup.enter_context(pa.OSFile(str(file)))
    raw.seek(len(BOM_UTF8) * (raw.read(len(BOM_UTF8)) == BOM_UTF8) + len("".join(skipped).encode()))
    return raw


def _as_file(blocks: Iterator[str], cutting: Cutting | None, cleanup: ExitStack) -> pa.NativeFile:
    """Return the text in UTF-8, in memory or on disk. Arrow wants at least a line end."""
    parts = chain(map(str.encode, blocks), [b"\n"])
    if cutting is None:
        return pa.BufferReader(b"".join(parts))
    with NamedTemporaryFile(dir=cutting.folder, delete=False) as copy:
        cleanup.callback(Path(copy.name).unlink)
        copy.writelines(parts)
    return cleanup.enter_context(pa.OSFile(copy.name))


def _widen(header: list[str], rows: Rows) -> list[str]:
    """Return the header, with blank names for any further cells that the rows have."""
    extra = median_low([*map(filled_width, rows)] or [0]) - filled_width(header)
    if extra == 1 and len({row[0] for row in rows if row[0].isdigit()}) == len(rows):
        header = ["", *header]  # R's write.table numbers the rows, and gives that column no name.
    if extra > 1 and not any(re.fullmatch(r"-?\d+[.,]\d+", cell) for row in rows for cell in row):
        raise InputError(
            f"Its rows have {extra} more cells than its header, as if commas both separate the "
            "cells and mark decimals. Save it with decimal points, or with semicolons."
        )
    return header + [""] * (median_low([*map(len, rows)] or [0]) - len(header))


def _split(
    body: pa.NativeFile, separator: str, width: int, piece_bytes: float
) -> Iterator[pa.Table]:
    """Yield `width` columns, and one more for the text of rows that have too many cells."""
    odd: dict[int, str] = {}  # The rows of another width, by their numbers.

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    reader = pyarrow.csv.open_csv(
        body,
        # Threads would hide the rows' numbers.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=int(min(piece_bytes, 1 << 20))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    batches, n_bytes, first = [], 0, 0
    for batch in chain(reader, [None]):
        if batch is not None:
            batches.append(batch)
            n_bytes += batch.nbytes
        if batch is None or n_bytes >= piece_bytes:
            table = pa.Table.from_batches(batches, reader.schema)
            own: dict[int, str] = {}
            for number in sorted(odd):  # The reader may have run ahead of this piece.
                if number - first <= len(table) + len(own):
                    own[number - first] = odd.pop(number)
            _refuse_open_quote(
                [*table.columns, pa.chunked_array([own.values()], pa.string())], separator
            )
            yield _with_odd_rows(table, own, separator) if own else table
            batches, n_bytes, first = [], 0, first + len(table) + len(own)


def _with_odd_rows(table: pa.Table, odd: dict[int, str], separator: str) -> pa.Table:
    """Put rows of another width back in their places: short ones padded, long ones as text."""
    width, names = table.num_columns, table.column_names
    rows = [split_line(text, separator) for text in odd.values()]
    fits = [filled_width(row) <= width for row in rows]  # Else nobody can tell which cells moved.
    unread = ["" if fit else text for fit, text in zip(fits, odd.values(), strict=True)]
    added = columns_of([row if fit else [] for fit, row in zip(fits, rows, strict=True)], width)
    is_odd = np.zeros(len(table) + len(odd), dtype=bool)
    is_odd[list(odd)] = True
    order = np.argsort(np.argsort(is_odd, kind="stable"))
    table = pa.concat_tables([table, pa.table(added, names)])
    last = pa.array([""] * (len(table) - len(odd)) + unread, pa.large_string())
    return table.append_column(UNREAD_ROW, last).take(order)


def _refuse_open_quote(columns: list[pa.ChunkedArray], separator: str) -> None:
    """Raise if a cell has swallowed a line end and coordinates: a fix would vanish in it."""
    coordinates = rf"[{separator}] *-?\d+[.,]\d+ *[{separator}] *-?\d"
    swallowed = rf"(?s)[\r\n].*{coordinates}|{coordinates}.*[\r\n]"
    for cells in columns:
        contents = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
        if not any(len(content) and content.min() <= ord("\r") for content in contents):
            continue  # Its bytes hold no line end, which spares the slow search.
        if len(found := cells.filter(pc.match_substring_regex(cells, swallowed))):
            start = found[0].as_py().splitlines()[0]
            raise InputError(f'A quotation mark (") is never closed, at {start!r}. Remove it.')
