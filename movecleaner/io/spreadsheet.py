"""Text that passes through a spreadsheet: nothing runs as a formula, and names survive."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

# Text that already starts with apostrophes gets one more, so that the escape can be undone.
FORMULA = r"'*\s*[=+\-@]"
PLAIN_NUMBER = r"[+-]?\d*\.?\d+"


def escape_formulas(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would run.

    >>> escape_formulas(pd.Series(["=1+1", "-7.5", "ada"])).tolist()
    ["'=1+1", '-7.5', 'ada']
    """
    risky = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(PLAIN_NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text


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
    return text.str.normalize("NFC").str.strip().str.replace(r"^0+(\d+)$", r"\1", regex=True)


def to_cells(values: pd.Series) -> pd.Series:
    """Return a column as text, missing where it is blank. Times with a zone are given in UTC."""
    if types.is_bool_dtype(values):
        return values.astype("string").str.lower()
    if not types.is_datetime64_any_dtype(values):
        return values.astype("string")
    zoned = values.dt.tz is not None
    times = (values.dt.tz_convert(None) if zoned else values).to_numpy()
    known = times[~np.isnat(times)]
    unit = next(u for u in ("s", "ms", "us", "ns") if (known.astype(f"M8[{u}]") == known).all())
    text = pd.Series(times.astype(f"M8[{unit}]").astype(str), values.index, dtype="string")
    return (text + "Z" * zoned).where(values.notna())


def write_csv(text: pd.DataFrame, path: Path) -> None:
    """Write a table of text, in UTF-8. Excel shows accents only after a byte order mark."""
    content = text.to_csv(index=False, lineterminator="\r\n")
    path.write_bytes(content.encode("ascii" if content.isascii() else "utf-8-sig"))
