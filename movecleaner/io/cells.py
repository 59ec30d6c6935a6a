"""From cells of text to numbers and typed columns, without changing what they say."""

from collections.abc import Iterable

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
# What may stand between thousands, by the decimal mark.
THOUSANDS = {".": "[, '\u2019\xa0\u202f]", ",": "[. '\u2019\xa0\u202f]"}
LARGEST_EXACT_FLOAT = 2**53
DEGREES = (
    r"^(?P<before>[NSEW]?)\s*(?P<minus>-?)(?P<degrees>\d+(?:\.\d+)?)"
    r"(?:[°º\s]+(?P<minutes>[0-5]?\d(?:\.\d+)?)(?:['\u2032\s]+(?P<seconds>[0-5]?\d(?:\.\d+)?))?)?"
    r"[°º'\"\u2032\u2033\s]*(?P<after>[NSEW]?)$"
)
SAMPLE_CELLS = 200


def as_text(values: pd.Series) -> pd.Series:
    """Return any column as trimmed text, with "" for a blank."""
    cells = trimmed(pa.array(values.astype(TEXT).fillna("")))
    return pd.Series(cells, values.index, dtype=TEXT)


def trimmed(cells: pa.Array) -> pa.Array:
    """Return text without the blanks around it."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return pc.utf8_trim(cells, BLANKS) if any(map(_may_have_blanks, chunks)) else cells


def _may_have_blanks(cells: pa.LargeStringArray) -> bool:
    """Look at each cell's first and last byte, which takes a fraction of the time of a trim."""
    _, offsets, content = cells.buffers()
    bounds = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    if not len(cells) or bounds[0] == bounds[-1]:
        return False
    signed = np.frombuffer(content, np.int8)[: bounds[-1]]  # All but ASCII is negative.
    return any(signed.take(edge, mode="clip").min() <= ord(" ") for edge in (bounds, bounds - 1))


def is_missing(text: pd.Series) -> pd.Series:
    """Return which cells are blank, or say that they are."""
    return text.isin(MISSING)


def sample(values: pd.Series) -> pd.Series:
    """Return some of the filled cells, from all over a column."""
    for cells in (values.iloc[:: len(values) // SAMPLE_CELLS + 1], values):
        text = as_text(cells)
        if len(text := text[~is_missing(text)]):
            break
    return text.iloc[:SAMPLE_CELLS]


def to_numbers(values: pd.Series) -> Floats:
    """Return each cell's number, or NaN. A comma is a decimal comma.

    >>> to_numbers(pd.Series(["47,5", "-8.25", "no fix"]))
    array([47.5 , -8.25,   nan])
    """
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan)
    cells = _without_missing(pa.array(as_text(values)))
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
    if pd.api.types.is_numeric_dtype(values) or not (left := np.isnan(numbers)).any():
        return numbers
    text = as_text(values[left]).str.replace(",", ".")
    left[left] = spelled = text.str.contains("[NSEW°º]").to_numpy(bool) & ~is_missing(text)
    if left.any():
        parts = text[spelled].astype(object).str.extract(DEGREES)
        degrees, minutes, seconds = (
            to_numbers(parts[n]) for n in ("degrees", "minutes", "seconds")
        )
        negative = (parts["before"] + parts["minus"] + parts["after"]).str.contains(
            "[-SW]", na=False
        )
        size = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
        numbers[left] = np.where(negative, -size, size)
    return numbers


def marks_thousands(values: pd.Series, decimal: str) -> bool:
    """Say whether a column has marks between thousands, and none that could be a decimal mark.

    >>> marks_thousands(pd.Series(["987", "1.012"]), ","), marks_thousands(pd.Series(["1.5"]), ",")
    (True, False)
    """
    marked = values[values.str.contains(rf"\d{THOUSANDS[decimal]}\d", na=False)]
    return len(marked) > 0 and bool(marked.str.fullmatch(_grouped(decimal)).all())


def without_thousands(values: pd.Series, decimal: str) -> pd.Series:
    """Take the marks between thousands out of a column's numbers."""
    plain = values.str.replace(THOUSANDS[decimal], "", regex=True)
    return values.mask(values.str.fullmatch(_grouped(decimal), na=False), plain)


def _grouped(decimal: str) -> str:
    return rf"-?[1-9]\d?\d?(?:{THOUSANDS[decimal]}\d{{3}})+(?:[{decimal}]\d+)?"


def narrowest(values: pd.Series, decimal: str) -> tuple[str, pd.Series | None]:
    """Return the narrowest type that holds a column of text without loss, and any numbers so cast.

    The type is "blank", "bool", "int", "long" (too long for a float), "float" or "text".
    """
    cells = _without_missing(pa.array(values))
    if cells.null_count == len(cells):
        return "blank", None
    if cells[pc.index(cells.is_valid(), True).as_py()].as_py() in TRUE + FALSE:
        is_logical = pc.is_in(cells, pa.array([*TRUE, *FALSE, None], cells.type))
        return "bool" if pc.all(is_logical).as_py() else "text", None
    if decimal == ",":
        if _any_match(cells, r"\."):  # The point may separate thousands.
            return "text", None
        cells = pc.replace_substring(cells, ",", ".")
    whole = try_cast(cells, pa.int64())
    if (numbers := try_cast(cells, pa.float64()) if whole is None else whole) is None:
        return "text", None
    if _any_match(cells.filter(pc.less(cells, "1")), CODE):  # Codes sort before "1".
        return "text", None
    if any(abs(end) > LARGEST_EXACT_FLOAT for end in pc.min_max(numbers).as_py().values()):
        return ("text", None) if whole is None else ("long", _to_pandas(whole))
    return "float" if whole is None else "int", _to_pandas(numbers)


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
        cells = pa.array(unescape_formulas(values))
        return _without(cells, pc.equal(cells, "")).to_pandas()
    cells = _without_missing(pa.array(values))
    if kind == "bool":
        typed = pc.if_else(cells.is_null(), None, pc.is_in(cells, pa.array(TRUE, cells.type)))
    else:
        cells = pc.replace_substring(cells, ",", ".") if decimal == "," else cells
        typed = cells.cast(pa.float64() if kind == "float" else pa.int64())
    return _to_pandas(typed)


def _to_pandas(typed: pa.Array) -> pd.Series:
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return typed.to_pandas(types_mapper=nullable.get if typed.null_count else None)


def _without_missing(cells: pa.Array) -> pa.Array:
    if (pc.min(pc.binary_length(cells)).as_py() or 0) > max(map(len, MISSING)):
        return cells
    return _without(cells, pc.is_in(cells, pa.array(MISSING, cells.type)))


def _without(cells: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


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
