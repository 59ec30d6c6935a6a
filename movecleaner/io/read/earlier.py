"""Read an earlier cleaning, whole."""

from pathlib import Path

import geopandas as gpd

from movecleaner.io.files import PathLike
from movecleaner.io.parts import removed_path
from movecleaner.io.read.load import read


def read_earlier(path: PathLike) -> gpd.GeoDataFrame:
    """Read an export with its removed rows, which some formats keep in a file beside it."""
    removed = removed_path(Path(path).expanduser())
    return read([path, removed] if removed.exists() else path)
