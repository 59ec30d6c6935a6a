"""Load tracking files as a GeoDataFrame."""

import os
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from movecleaner.tracks import columns


def read(
    path: str | os.PathLike[str],
    time: str | None = None,
    track: str | None = None,
    lon: str | None = None,
    lat: str | None = None,
    crs: Any = None,
    dayfirst: bool | None = None,
    tz: str = "UTC",
) -> gpd.GeoDataFrame:
    """Load a Movebank CSV or a GIS file."""
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".gz", ".zip"):
        table = pd.read_csv(path, low_memory=False)
        x = table[lon or columns.named(table, "location_long", "lon")[0]]
        y = table[lat or columns.named(table, "location_lat", "lat")[0]]
        table = gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(x, y, crs=crs or 4326))
    else:
        table = gpd.read_parquet(path) if suffix == ".parquet" else gpd.read_file(path)
    table = columns.with_roles(table, time=time, track=track)
    table[columns.time_column(table)] = columns.utc_times(table)
    return table
