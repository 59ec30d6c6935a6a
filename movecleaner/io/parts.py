"""The files and layers that make up an export."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.tables.verdicts import has_verdicts, is_kept

Files: TypeAlias = Mapping[Path, Mask | slice]  # The rows of each file, the main one first.
FIXES, REMOVED, TRACKS = "fixes", "removed", "tracks"
# The namespaces of KML, of GPX, and of our own elements in GPX.
KML = "http://www.opengis.net/kml/2.2"
GPX = "http://www.topografix.com/GPX/1/1"
OURS = "urn:movecleaner:export"


def rows_by_layer(table: pd.DataFrame) -> dict[str, Mask]:
    """Return the rows of each layer of points. A table without verdicts has no removed rows."""
    if not has_verdicts(table):
        return {FIXES: np.ones(len(table), dtype=bool)}
    return {FIXES: is_kept(table), REMOVED: ~is_kept(table)}


def removed_path(path: Path) -> Path:
    """Return the file of the removed rows, for a format that holds one table."""
    return path.with_stem(f"{path.stem}_{REMOVED}")


def record_path(path: Path) -> Path:
    """Return the file of the record, for a format that holds no metadata."""
    return path.with_name(f"{path.name}.json")
