"""Write CSV that is safe to open in a spreadsheet, and undo what one does to names."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
from pandas.arrays import ArrowStringArray

from movecleaner.arrays import Mask

ARROW_TEXT = pa.large_string()
# Python's `\s`, spelled out: Arrow's knows only ASCII, so pandas would match cell by cell.
SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
# Text that already starts with apostrophes gets one more, so that the escape can be undone.
FORMULA = rf"'*{SPACE}*[=+\-@]"
PLAIN_NUMBER = r"[+-]?[0-9]*\.?[0-9]+"
NEEDS_QUOTES = ',"\r\n'
ARROW_EXPONENT_FROM = 1e10  # From here on Arrow writes 1.8e+10, which hides a serial number.
ROWS_AT_ONCE = 20_000  # Bounds the memory that the text of a file takes.


def escape_formulas(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would run.

    >>> escape_formulas(pd.Series(["=1+1", "-7.5", "ada"])).tolist()
    ["'=1+1", '-7.5', 'ada']
    """
    if not (risky := text.str.match(FORMULA, na=False)).any():
        return text
    return text.mask(risky & ~text.str.fullmatch(PLAIN_NUMBER, na=False), "'" + text)


def escape_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with `escape_formulas` of its header and its text."""
    headers = escape_formulas(table.columns.to_series())
    cells = {
        header: values if values.dtype.kind in "biufM" else escape_formulas(to_cells(values))
        for header, (_, values) in zip(headers, table.items(), strict=True)
    }
    return pd.DataFrame(cells, copy=False)


def unescape_formulas(text: pd.Series) -> pd.Series:
    """Undo `escape_formulas`."""
    if not text.str.startswith("'", na=False).any():
        return text
    return text.str.replace(f"^'({FORMULA})", r"\1", regex=True)


def match_names(typed: pd.Series, names: Sequence[str]) -> pd.Series:
    """Respell each text as the one name that it can mean, and leave the others as they are.

    >>> match_names(pd.Series(["7", " Ada", "Bo"]), ["007", "Ada"]).tolist()
    ['007', 'Ada', 'Bo']
    """
    known = pd.Series(list(names), dtype=str)
    known = known.set_axis(_loosely(known))
    meant = _loosely(typed).map(known[~known.index.duplicated(keep=False)])
    return typed.where(typed.isin(names) | meant.isna(), meant)


def _loosely(text: pd.Series) -> pd.Series:
    return (
        text.str.normalize("NFC").str.strip().str.replace(r"^0*(\d+)(?:\.0)?$", r"\1", regex=True)
    )


def to_cells(values: pd.Series) -> pd.Series:
    """Return a column as text, missing where it is blank. Times with a zone are given in UTC.

    >>> to_cells(pd.Series([7, 0.1, 18347727173])).tolist()
    ['7.0', '0.1', '18347727173.0']
    """
    values = as_dense(values)
    if types.is_datetime64_any_dtype(values) and values.dtype.type is not date:
        cells = _time_cells(values)
    elif _arrow_spells(values):
        array = pa.array(values)
        cells = _as_text(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
    else:
        text = values.astype("string")
        return text.str.lower() if types.is_bool_dtype(values) else text
    return pd.Series(ArrowStringArray(cells), values.index, name=values.name)


def as_dense(values: pd.Series) -> pd.Series:
    """Return a column in a form that Arrow takes."""
    if isinstance(values.dtype, pd.SparseDtype):
        return values.sparse.to_dense()
    is_swapped = isinstance(values.dtype, np.dtype) and not values.dtype.isnative
    return values.astype(values.dtype.newbyteorder()) if is_swapped else values


def movebank_times(times: pd.Series) -> pd.Series:
    """Return times as Movebank writes them: in UTC, to the millisecond, and with no zone."""
    cells = _spelled(pa.array(times).to_numpy(zero_copy_only=False).astype("M8[ms]"))
    return pd.Series(ArrowStringArray(cells), times.index)


def _time_cells(values: pd.Series) -> pa.Array:
    zoned = values.dt.tz is not None
    times = (values.dt.tz_convert(None) if zoned else values).to_numpy()
    known = times[~np.isnat(times)]
    unit = next(u for u in ("s", "ms", "us", "ns") if (known.astype(f"M8[{u}]") == known).all())
    cells = _spelled(times.astype(f"M8[{unit}]"))
    return joined(pc.replace_substring(cells, " ", "T"), "Z" * zoned)


def _spelled(times: np.ndarray) -> pa.Array:
    cells = pa.array(times).cast(ARROW_TEXT)
    if b"<" not in _content(cells):  # Arrow writes "<value out of range>" after the year 32767.
        return cells
    text = np.strings.replace(times.astype(str), "T", " ")
    return pa.array(text, mask=np.isnat(times)).cast(ARROW_TEXT)


def _arrow_spells(values: pd.Series) -> bool:
    return values.dtype.kind in "biu" or values.dtype in ("float64", "Float64")


def _as_text(values: pa.Array) -> pa.Array:
    """Give floats the fewest digits that read back exactly, and whole ones their ".0"."""
    cells = values.cast(ARROW_TEXT)
    if values.type != pa.float64():
        return cells
    numbers = values.to_numpy(zero_copy_only=False)
    if (is_whole := numbers == np.trunc(numbers)).any():
        cells = pc.if_else(is_whole, joined(cells, ".0"), cells)
    if (is_large := np.abs(numbers) >= ARROW_EXPONENT_FROM).any():
        large = pa.array(map(repr, numbers[is_large].tolist()), ARROW_TEXT)
        cells = pc.replace_with_mask(cells, is_large, large)
    return cells


def write_csv(table: pd.DataFrame, path: Path, rows: Mask | slice = slice(None)) -> None:
    """Write rows of a table in UTF-8. Excel shows accents only after a byte order mark."""
    for mark in b"", BOM_UTF8:
        with path.open("wb") as file:
            file.write(mark)
            for block in csv_blocks(table, rows):
                if not (mark or block.isascii()):
                    break
                file.write(block)
            else:
                return


def csv_blocks(
    table: pd.DataFrame, rows: Mask | slice = slice(None), line_end: str = "\r\n"
) -> Iterator[bytes]:
    """Yield the bytes of a CSV file, with the cells that `to_cells` gives.

    Arrow's own writer would put such cells in quotes, the numbers too, or drop each ".0".
    """
    yield table.iloc[:0].to_csv(index=False, lineterminator=line_end).encode()
    columns = [pa.array(as_dense(v) if _arrow_spells(v) else to_cells(v)) for _, v in table.items()]
    chosen = np.zeros(len(table), dtype=bool)
    chosen[rows] = True
    for batch in pa.table([chosen, *columns], [""] * (len(columns) + 1)).to_batches(ROWS_AT_ONCE):
        *cells, last = (_quoted(_as_text(c)) for c in batch.filter(batch[0]).columns[1:])
        ended = joined(last.fill_null(""), line_end)
        comma = pa.scalar(",", ARROW_TEXT)
        yield _content(pc.binary_join_element_wise(*cells, ended, comma, null_handling="replace"))


def _quoted(cells: pa.Array) -> pa.Array:
    """Put quotes round the cells that need them. Most columns have none, as their bytes show."""
    if not any(map(_content(cells).__contains__, NEEDS_QUOTES.encode())):
        return cells
    quoted = joined('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(cells, f"[{NEEDS_QUOTES}]"), quoted, cells)


def joined(*parts: pa.Array | str) -> pa.Array:
    """Join text row by row. A row is missing if any of its parts is."""
    typed = (pa.scalar(p, ARROW_TEXT) if isinstance(p, str) else p for p in (*parts, ""))
    return pc.binary_join_element_wise(*typed)


def _content(cells: pa.LargeStringArray) -> bytes:
    """Return the bytes of all the cells, end to end."""
    if not len(cells):
        return b""
    _, offsets, content = cells.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[cells.offset, cells.offset + len(cells)]]
    return content[start:end].to_pybytes()
