"""Read an earlier cleaning, whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd

from movecleaner.io.files import PathLike
from movecleaner.io.parts import removed_path
from movecleaner.io.read.load import read


def read_whole(paths: Sequence[PathLike], **options: Any) -> gpd.GeoDataFrame:
    """Read files with their removed rows, which some formats of export keep in a file beside."""
    given = [Path(path).expanduser() for path in paths]
    removed = [removed_path(path) for path in given if path.is_file()]
    return read([*dict.fromkeys([*given, *filter(Path.exists, removed)])], **options)
