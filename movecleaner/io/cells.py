"""From cells of text to numbers and typed columns, without changing what they say."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.arrays import Floats
from movecleaner.io.spreadsheet import unescape_formulas

TEXT = pd.StringDtype("pyarrow")
BLANKS = " \t\r\n\0\xa0\ufeff"
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
# A spreadsheet saves these in its user's language.
TRUE_ABROAD = ("WAHR", "VRAI", "VERDADERO", "VERDADEIRO", "VERO", "WAAR", "SANT", "SANN")
FALSE_ABROAD = ("FALSCH", "FAUX", "FALSO", "ONWAAR", "FALSKT", "USANN")
TRUE, FALSE = ("true", "True", "TRUE", *TRUE_ABROAD), ("false", "False", "FALSE", *FALSE_ABROAD)
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Codes such as 007 and +4917 stay text: as numbers, they would lose their first characters.
CODE = r"^-?0[\dxX]|^\+\d+$"
# What may stand between thousands, and a number with such marks, by the decimal mark.
THOUSANDS = {".": "[, '\u2019\xa0\u202f]", ",": "[. '\u2019\xa0\u202f]"}
GROUPED = {d: rf"-?[1-9]\d?\d?(?:{mark}\d{{3}})+(?:[{d}]\d+)?" for d, mark in THOUSANDS.items()}
# A number or a time with full-width digits, as East Asian keyboards type them.
FULL_WIDTH = "^[\\PLT]*[\uff10-\uff19][\\PLTZ]*$"
LARGEST_EXACT_FLOAT = 2**53
DEGREES = (
    r"^(?P<before>[NSEW]?)\s*(?P<minus>-?)(?P<whole>\d+(?:\.\d+)?)"
    r"(?:[°º\s]+(?P<min>[0-5]?\d(?:\.\d+)?)(?:['\u2032\s]+(?P<sec>[0-5]?\d(?:\.\d+)?))?)?"
    r"[°º'\"\u2032\u2033\s]*(?P<after>[NSEW]?)$"
)
SAMPLE_CELLS = 200


def as_text(values: pd.Series) -> pd.Series:
    """Return any column as trimmed text, with "" for a blank."""
    return pd.Series(trimmed(pa.array(values.astype(TEXT).fillna(""))), values.index, dtype=TEXT)


def trimmed(cells: pa.Array) -> pa.Array:
    """Return text without the blanks around it, and with plain digits."""
    low, high = byte_range(cells)
    if high >= "\uff10".encode()[0]:
        is_wide = pc.match_substring_regex(cells, FULL_WIDTH)
        cells = pc.if_else(is_wide, pc.utf8_normalize(cells, "NFKC"), cells)
    return pc.utf8_trim(cells, BLANKS) if low <= ord(" ") or high > ord("~") else cells


def byte_range(cells: pa.Array | pa.ChunkedArray) -> tuple[int, int]:
    """Return the lowest and the highest byte of some text. They spare most slow searches."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    parts = [np.frombuffer(chunk.buffers()[2] or b"0", np.uint8) for chunk in chunks]
    return min(map(np.ndarray.min, parts), default=0), max(map(np.ndarray.max, parts), default=0)


def sample(values: pd.Series) -> pd.Series:
    """Return some of the filled cells, from all over a column."""
    some = filled(values.iloc[:: len(values) // SAMPLE_CELLS + 1])
    return some if len(some) else filled(values).iloc[:SAMPLE_CELLS]


def filled(values: pd.Series) -> pd.Series:
    """Return the cells that are not blank, and do not say that they are, as text."""
    text = as_text(values)
    return text[~text.isin(MISSING)]


def to_numbers(values: pd.Series) -> Floats:
    """Return each cell's number, or NaN. A comma is a decimal comma.

    >>> to_numbers(pd.Series(["47,5", "-8.25", "no fix"]))
    array([47.5 , -8.25,   nan])
    """
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan)
    cells = _without(pa.array(as_text(values)), MISSING)
    if (numbers := try_cast(cells, pa.float64())) is None:
        cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "\u2212", "-")
        numbers = pc.if_else(pc.match_substring_regex(cells, NUMBER), cells, None).cast("float64")
    return np.array(numbers, dtype=float)


def to_coordinates(values: pd.Series) -> Floats:
    """Return numbers as `to_numbers` does, and degrees with a hemisphere or with minutes too.

    >>> to_coordinates(pd.Series(["8.5", "8.5W", "47°30'36'' S"]))
    array([  8.5 ,  -8.5 , -47.51])
    """
    numbers = to_numbers(values)
    if pd.api.types.is_numeric_dtype(values) or not np.isnan(numbers).any():
        return numbers
    text = as_text(values).str.replace(",", ".")
    if (is_spelled := text.str.contains("[NSEW°º]").to_numpy(bool) & np.isnan(numbers)).any():
        parts = text[is_spelled].astype(object).str.extract(DEGREES)
        degrees, minutes, seconds = (parts[n].astype(float) for n in ("whole", "min", "sec"))
        size = degrees + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
        signs = parts["before"] + parts["minus"] + parts["after"]
        numbers[is_spelled] = size.mask(signs.str.contains("[-SW]", na=False), -size)
    return numbers


def marks_thousands(values: pd.Series, decimal: str) -> bool:
    """Say whether a column has marks between thousands, and none that could be a decimal mark.

    >>> marks_thousands(pd.Series(["987", "1.012"]), ","), marks_thousands(pd.Series(["1.5"]), ",")
    (True, False)
    """
    marked = values[values.str.contains(rf"\d{THOUSANDS[decimal]}\d", na=False)]
    return len(marked) > 0 and bool(marked.str.fullmatch(GROUPED[decimal]).all())


def without_thousands(values: pd.Series, decimal: str) -> pd.Series:
    """Take the marks between thousands out of a column's numbers."""
    plain = values.str.replace(THOUSANDS[decimal], "", regex=True)
    return values.mask(values.str.fullmatch(GROUPED[decimal], na=False), plain)


def narrowest(values: pd.Series, decimal: str) -> tuple[str, pd.Series]:
    """Return the narrowest type that holds a column of text without loss, and the column.

    The type is "blank", "bool", "int", "long" (too long for a float), "float" or "text".
    Numbers come back cast, and all else as it was.
    """
    cells = _without(pa.array(values), MISSING)
    if cells.null_count == len(cells):
        return "blank", values
    if cells[pc.index(cells.is_valid(), True).as_py()].as_py() in TRUE + FALSE:
        return "bool" if values.dropna().isin(TRUE + FALSE + MISSING).all() else "text", values
    if decimal == ",":
        if _any_match(cells, r"\."):  # The point may separate thousands.
            return "text", values
        cells = pc.replace_substring(cells, ",", ".")
    whole = try_cast(cells, pa.int64())
    numbers = try_cast(cells, pa.float64()) if whole is None else whole
    # Codes sort before "1", and only those cells need the slow search.
    if numbers is None or _any_match(cells.filter(pc.less(cells, "1")), CODE):
        return "text", values
    if any(abs(end) > LARGEST_EXACT_FLOAT for end in pc.min_max(numbers).as_py().values()):
        return ("text", values) if whole is None else ("long", _to_pandas(whole, values.index))
    return "float" if whole is None else "int", _to_pandas(numbers, values.index)


def common_type(types: Iterable[str]) -> str:
    """Return the type that holds the cells of several pieces of a column.

    >>> common_type(["int", "blank", "float"]), common_type(["long", "float"])
    ('float', 'text')
    """
    found = set(types) - {"blank"}
    found -= {"int"} if found & {"long", "float"} else set()
    return found.pop() if len(found) == 1 else "text"


def as_type(values: pd.Series, kind: str, decimal: str) -> pd.Series:
    """Convert a column of text. Text loses the apostrophes that disarm formulas."""
    if kind == "text":
        text = _without(pa.array(unescape_formulas(values)), [""])
        return text.to_pandas().set_axis(values.index)
    cells = _without(pa.array(values), MISSING)
    if kind == "bool":
        typed = pc.if_else(cells.is_null(), None, pc.is_in(cells, pa.array(TRUE, cells.type)))
    else:
        cells = pc.replace_substring(cells, ",", ".") if decimal == "," else cells
        typed = cells.cast(pa.float64() if kind == "float" else pa.int64())
    return _to_pandas(typed, values.index)


def typed_cells(cells: pd.Series) -> pd.Series:
    """Return a column of a sheet as numbers, if it holds them with either decimal mark."""
    cells = cells.astype(TEXT)
    may_be_thousands = not cells.str.contains(r",(?:\d\d?|\d{4,})$|^-?0,", na=False).any()
    for decimal in "." if may_be_thousands else ".,":
        if (kind := narrowest(cells, decimal)[0]) not in ("text", "blank"):
            return as_type(cells, kind, decimal)
    return as_type(cells, "text", ".")


def _to_pandas(typed: pa.Array, index: pd.Index) -> pd.Series:
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return typed.to_pandas(types_mapper=nullable.get if typed.null_count else None).set_axis(index)


def _without(cells: pa.Array, blanks: Sequence[str]) -> pa.Array:
    """Return the cells, with nulls in place of `blanks`."""
    if (pc.min(pc.binary_length(cells)).as_py() or 0) > max(map(len, blanks)):
        return cells
    is_blank = pc.is_in(cells, pa.array(blanks, cells.type))
    return pc.if_else(is_blank, None, cells) if pc.any(is_blank).as_py() else cells


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def try_cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    """Return the cells as another type, if every one of them fits it."""
    try:
        # A cast that fails is slow, so a few cells are tried first.
        cells[: SAMPLE_CELLS * 50].drop_null()[:SAMPLE_CELLS].cast(to)
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None
