"""Text whose cells are parted by a separator or by spaces, in one piece or in several."""

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median_low
from tempfile import NamedTemporaryFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from movecleaner.errors import InputError
from movecleaner.io.cells import byte_range
from movecleaner.io.files import NoFixesError, head
from movecleaner.io.read import grid
from movecleaner.io.read.options import Cutting, Options
from movecleaner.io.text import UTF_8, open_text

SEPARATORS = "\t;|,"  # A comma comes last, as it may be a decimal comma.
LEAST_COLUMNS = 3  # A time and a position.
BLOCK_BYTES = 1 << 24
WIDTH_ROWS = 25  # So many rows show how many cells a row usually has.
ZEROS = str.maketrans("123456789", "0" * 9)  # With it, most lines of a file come out alike.
RULE = re.compile(r"[\s=_*+|-]*")
PATHTRACK = """
    day month year hour minute second second_of_the_day satellites latitude longitude altitude
    clock_offset accuracy_indicator battery
""".split()  # noqa: SIM905


def delimited_tables(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a file's rows as text. Its one table has no name."""
    with open_text(file, options.encoding) as text, ExitStack() as cleanup:
        top = list(islice(text, grid.TITLE_ROWS))
        lines = {number: line.rstrip("\r\n") for number, line in enumerate(top) if line.strip()}
        if not any(line.strip(f'{SEPARATORS} "') for line in lines.values()):
            raise NoFixesError("It is empty.")
        if (names := options.names or _pathtrack_names([*lines.values()])) != options.names:
            options = replace(options, names=names)
        separator = _separator([*lines.values()], options)
        # Of lines that differ only in their digits, only the first can be the header.
        shapes = "\n".join(lines.values()).translate(ZEROS).split("\n")
        numbers = sorted(dict(zip(reversed(shapes), reversed(lines), strict=True)).values())
        first = numbers[grid.first_row([_split(lines[n], separator) for n in numbers], options)]
        start, header = first + (not names), list(names or _split(lines[first], separator))
        rest = iter(lambda: text.read(BLOCK_BYTES) + text.readline(), "")
        blocks: Iterator[str] = chain(["".join(top[start:])], rest)
        is_padded = f"{separator} " in lines[first]
        if separator == " ":
            with open_text(file, text.encoding) as again:
                body = _data_lines(islice(again, start, None))
                header, cut = _spaced_layout(header, "" if names else lines[first], body)
            blocks = blocks if options.cutting else iter(["".join(blocks)])
            cells = ([*map(cut, _data_lines(re.split("[\r\n]", block)))] for block in blocks)
            pieces: Iterator[list[pa.Array]] = (
                grid.columns_of(rows, len(header)) for rows in cells
            )
        else:
            below = [ln for n, ln in lines.items() if n >= start and ln.strip(f"{separator} ")]
            some = (_split(line, separator) for line in below[:: len(below) // WIDTH_ROWS + 1])
            header = _widen(header, list(filter(any, some)))
            if is_padded:  # A quote must start its cell.
                blocks = (re.sub(rf'(?<=[{separator}]) +(?="[^"])', "", b) for b in blocks)
            if text.encoding == UTF_8 and not is_padded and len(below) > 1:  # It needs no copy.
                stream = cleanup.enter_context(pa.OSFile(str(file)))
                stream.seek(3 * (head(file, 3) == BOM_UTF8) + len("".join(top[:start]).encode()))
            else:
                stream = _in_utf_8(blocks, options.cutting, cleanup)
            pieces = _pieces(stream, separator, len(header), options.cutting)
        title = [_split(line, separator) for number, line in lines.items() if number < first]
        line = None if names else start
        layout = {"encoding": text.encoding, "separator": separator, "line": line}
        trim = options.trim or is_padded
        yield from (("", table) for table in grid.to_tables(title, header, pieces, trim, **layout))


def _pathtrack_names(lines: Sequence[str]) -> list[str] | None:
    """Return the columns of a Pathtrack file, which has a title but no header."""
    if not any(line.lower().startswith("pathtrack") for line in lines[:3]):
        return None
    first = next((row for line in lines if len(row := _split(line, ",")) >= len(PATHTRACK)), [""])
    return PATHTRACK + [""] * (len(first) - len(PATHTRACK)) if first[0].isdigit() else None


def _split(line: str, separator: str) -> list[str]:
    if separator != " " and '"' not in line:  # Several times quicker, and the same.
        return [cell.strip() for cell in line.split(separator)]
    line = line.strip() if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _filled_width(row: Sequence[str]) -> int:
    """Return the number of cells up to the last that is filled."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def _separator(lines: Sequence[str], options: Options) -> str:
    """Return the separator that shows the most known names, and then the most regular rows.

    If the user gave the names, it is the one that parts the most lines into that many cells.
    """
    if width := len(options.names or ()):
        rows = {sep: [_split(line, sep) for line in lines] for sep in f"{SEPARATORS} "}
        fits = {sep: sum(_filled_width(r) <= width <= len(r) for r in rows[sep]) for sep in rows}
        if width < LEAST_COLUMNS or not any(fits.values()):
            raise grid.wrong_width(width, max((own[-1] for own in rows.values()), key=len))
        return max(fits, key=fits.__getitem__)

    def merit(separator: str, lines: Sequence[str] = lines) -> tuple[int, int]:
        rows = [_split(line, separator) for line in lines if separator in line]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        known = max((grid.known_names(row, options.named_columns) for row in rows), default=0)
        return known, max(widths.values(), default=0)

    present = list(filter("".join(lines).__contains__, SEPARATORS))
    if len(present) == 1 and merit(present[0], lines[:1])[0]:  # The usual case, and quick.
        return present[0]
    best = max(SEPARATORS, key=merit)
    return " " if not merit(best)[0] and merit(" ")[0] else best


def _widen(header: list[str], rows: grid.Rows) -> list[str]:
    """Return the header, with blank names for any further cells that the rows have."""
    extra = median_low([*map(_filled_width, rows)] or [0]) - _filled_width(header)
    if extra == 1 and len({row[0] for row in rows if row[0].isdigit()}) == len(rows):
        header = ["", *header]  # R's write.table numbers the rows, and gives that column no name.
    if extra > 1 and not any(re.fullmatch(r"-?\d+[.,]\d+", cell) for row in rows for cell in row):
        raise InputError(
            f"Its rows have {extra} more cells than its header, as if commas both separate the "
            "cells and mark decimals. Save it with decimal points, or with semicolons."
        )
    return header + [""] * (median_low([*map(len, rows)] or [0]) - len(header))


def _in_utf_8(blocks: Iterator[str], cutting: Cutting | None, cleanup: ExitStack) -> pa.NativeFile:
    """Return the text as Arrow reads it, in memory or on disk. Arrow wants at least a line end."""
    parts = chain(map(str.encode, blocks), [b"\n"])
    if cutting is None:
        return pa.BufferReader(b"".join(parts))
    with NamedTemporaryFile(dir=cutting.folder, delete=False) as copy:
        cleanup.callback(Path(copy.name).unlink)
        copy.writelines(parts)
    return cleanup.enter_context(pa.OSFile(copy.name))


def _pieces(
    body: pa.NativeFile, separator: str, width: int, cutting: Cutting | None
) -> Iterator[list[pa.Array]]:
    """Yield `width` columns, and one more for the text of rows that have too many cells."""
    odd: dict[int, str] = {}  # The rows of another width, by their numbers.

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names, piece_bytes = list(map(str, range(width))), cutting.piece_bytes if cutting else np.inf
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=int(min(piece_bytes, 1 << 20)))
    reading.use_threads = False  # They would hide the rows' numbers.
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    parsing.invalid_row_handler = set_aside
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    reader = pyarrow.csv.open_csv(body, reading, parsing, as_text)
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
            for cells in *table.columns, pa.array(own.values(), pa.string()):
                _refuse_open_quote(cells, separator)
            yield (_with_odd_rows(table, own, separator) if own else table).columns
            batches, n_bytes, first = [], 0, first + len(table) + len(own)


def _with_odd_rows(table: pa.Table, odd: dict[int, str], separator: str) -> pa.Table:
    """Put rows of another width back in their places: short ones padded, long ones as text."""
    width, names = table.num_columns, table.column_names
    rows = [_split(text, separator) for text in odd.values()]
    fits = [_filled_width(row) <= width for row in rows]  # Else nobody can tell which cells moved.
    unread = ["" if fit else text for fit, text in zip(fits, odd.values(), strict=True)]
    added = grid.columns_of(
        [row if fit else [] for fit, row in zip(fits, rows, strict=True)], width
    )
    is_odd = np.zeros(len(table) + len(odd), dtype=bool)
    is_odd[list(odd)] = True
    order = np.argsort(np.argsort(is_odd, kind="stable"))
    table = pa.concat_tables([table, pa.table(added, names)])
    last = pa.array([""] * (len(table) - len(odd)) + unread, pa.large_string())
    return table.append_column("unread", last).take(order)


def _refuse_open_quote(cells: pa.Array, separator: str) -> None:
    """Raise if a cell has swallowed a line end and coordinates: a fix would vanish in it."""
    coordinates = rf"[{separator}] *-?\d+[.,]\d+ *[{separator}] *-?\d"
    swallowed = rf"(?s)[\r\n].*{coordinates}|{coordinates}.*[\r\n]"
    may_have_ends = byte_range(cells)[0] <= ord("\r")
    if may_have_ends and len(found := cells.filter(pc.match_substring_regex(cells, swallowed))):
        start = found[0].as_py().splitlines()[0]
        raise InputError(f'A quotation mark (") is never closed, at {start!r}. Remove it.')


def _data_lines(lines: Iterable[str]) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in lines if not RULE.fullmatch(line))


def _spaced_layout(
    names: list[str], heading: str, body: Iterable[str]
) -> tuple[list[str], Callable[[str], list[str]]]:
    """Return the names, and what cuts a line into cells: at its spaces, or at fixed widths."""
    filled: set[int] = set()  # The places at which any row has a character.
    odd = None
    for line in body:
        filled |= _filled(line.translate(ZEROS))
        odd = odd or (line if len(_split(line, " ")) != len(names) else None)
    cuts = _cuts(filled, heading)

    def cut(line: str) -> list[str]:
        return [line[start:stop].strip() for start, stop in pairwise(cuts)]

    fixed = cut(heading) if heading else names
    is_aligned = LEAST_COLUMNS <= len(fixed) == len(cuts) - 1
    is_aligned &= all("  " not in name and len(grid.roles_of(name)) < 2 for name in fixed)
    # Names and cells that hold spaces can add up to the right count by chance.
    if is_aligned and (odd or fixed == re.split(r"\s{2,}", heading.strip())):
        return fixed, cut
    if odd:
        raise InputError(
            f"Spaces separate the {len(names)} names of its columns, but the row {odd.strip()!r} "
            f"has {len(_split(odd, ' '))} parts, and the columns do not line up. "
            "Export it as CSV, or save it so from a spreadsheet."
        )
    return names, lambda line: _split(line, " ")


@lru_cache(maxsize=1024)
def _filled(line: str) -> set[int]:
    return {place for place, letter in enumerate(line) if letter != " "}


def _cuts(body: set[int], heading: str) -> list[int]:
    """Return where each column starts, and the end.

    One space parts two columns only if each has a name and cells. Otherwise it lies within a name
    such as "Fix Status", or between a date and its time.
    """
    filled = sorted(body | _filled(heading))
    runs = np.split(filled, np.flatnonzero(np.diff(filled) > 1) + 1)

    def is_whole(start: int, stop: int) -> bool:
        return bool(body & {*range(start, stop)} and (heading[start:stop].strip() or not heading))

    starts = [0]
    for (_, end), (start, stop) in pairwise((run[0], run[-1] + 1) for run in runs):
        if start - end > 1 or (is_whole(starts[-1], end) and is_whole(start, stop)):
            starts.append(start)
    return [*starts, filled[-1] + 1]
