"""A delimited file or a workbook as a table of text."""

import io
import os
from pathlib import Path

import charset_normalizer
import pandas as pd


def read_text_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Return a delimited file or a workbook with every cell as text, and "" for a blank."""
    if Path(path).suffix.lower() == ".xlsx":
        return pd.read_excel(path, engine="calamine", dtype=str, keep_default_na=False)
    if Path(path).suffix.lower() in (".gz", ".zip"):
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return pd.read_csv(
        io.StringIO(str(text)), sep=None, engine="python", dtype=str, keep_default_na=False
    )
