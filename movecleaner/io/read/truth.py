"""Load a comparison's truth, and the tests of tags that errors are planted like."""

from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd

from movecleaner.io.read.inputs import load_overrides
from movecleaner.io.read.load import read
from movecleaner.io.read.tables import read_text_table
from movecleaner.tables.columns import named

SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def is_file(given: Any) -> bool:
    """Tell a file's name from the name of a column, or of a kind of tag."""
    return isinstance(given, PathLike) or (
        isinstance(given, str) and (bool(Path(given).suffix) or Path(given).is_dir())
    )


def load_truth(given: Any, table: gpd.GeoDataFrame, **reading: Any) -> Any:
    """Return the review's choices or the second tag's fixes in a file, and all else as it is."""
    if not is_file(given) or given in table.columns:
        return given
    if Path(given).suffix.lower() in SHEETS and named(read_text_table(given), "action"):
        return load_overrides(given, table, None, table)
    return read(given, **reading)
