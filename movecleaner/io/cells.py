"""From cells of text to numbers and typed columns, without changing what they say."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.tracks.arrays import Floats

TEXT = pd.StringDtype("pyarrow")
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
TRUE, FALSE = ("true", "True", "TRUE"), ("false", "False", "FALSE")
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# As numbers, 007 and +4917 would lose their start, and long serial numbers their end.
CODE = r"^-?0[\dxX]|^\+\d+$"
LONG_CODE = r"^-?\d{16,}$"
DEGREES = (
    r"^(?P<before>[NSEW]?)\s*(?P<minus>-?)(?P<degrees>\d+(?:\.\d+)?)"
    r"(?:[°º\s]+(?P<minutes>[0-5]?\d(?:\.\d+)?)(?:['\u2032\s]+(?P<seconds>[0-5]?\d(?:\.\d+)?))?)?"
    r"[°º'\"\u2032\u2033\s]*(?P<after>[NSEW]?)$"
)
TRIAL_CELLS = 100  # Most columns of words give themselves away at once, and failed casts are slow.


def as_text(values: pd.Series) -> pd.Series:
    """Return any column as trimmed text, with "" for a blank."""
    return values.astype(TEXT).fillna("").str.strip()


def is_missing(text: pd.Series) -> pd.Series:
    """Return which cells are blank, or say that they are."""
    return text.isin(MISSING)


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
    left = np.isnan(numbers)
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
        numbers = numbers.copy()
        numbers[left] = np.where(negative, -size, size)
    return numbers


def with_types(table: pd.DataFrame, labels: Collection[Hashable], decimal: str) -> pd.DataFrame:
    """Turn the columns of text that hold only numbers, or only true and false, into those.

    The columns in `labels` stay text, whatever they hold.
    """
    columns = {}
    for name, values in table.items():
        if values.dtype == TEXT:
            cells = pa.array(values)
            typed = None if name in labels else _typed(_without_missing(cells), decimal)
            if typed is None:
                values = pc.if_else(pc.equal(cells, ""), None, cells).to_pandas()
            else:
                nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
                values = typed.to_pandas(types_mapper=nullable.get if typed.null_count else None)
        columns[name] = values
    return pd.DataFrame(columns, copy=False)


def _without_missing(cells: pa.Array) -> pa.Array:
    missing = pc.is_in(cells, pa.array(MISSING, cells.type))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _typed(cells: pa.Array, decimal: str) -> pa.Array | None:
    given = cells.drop_null()
    if not len(given):
        return None
    if given[0].as_py() in TRUE + FALSE:
        is_logical = pc.all(pc.is_in(given, pa.array(TRUE + FALSE, cells.type))).as_py()
        return cells.cast(pa.bool_()) if is_logical else None
    if decimal == ",":
        if _any_match(given, r"\."):  # The point may separate thousands.
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if (numbers := try_cast(cells, pa.int64())) is not None:
        return None if _any_match(given, CODE) else numbers
    if (numbers := try_cast(cells, pa.float64())) is not None:
        return None if _any_match(given, f"{CODE}|{LONG_CODE}") else numbers
    return None


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def try_cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    """Return the cells as another type, if every one of them fits it."""
    try:
        cells[:TRIAL_CELLS].cast(to)
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None
