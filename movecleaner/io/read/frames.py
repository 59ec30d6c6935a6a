"""Tables that come with their types: from pandas, GeoPandas and MovingPandas."""

from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.field_names import free_name
from movecleaner.tables.columns import CHOSEN


def as_frame(given: Any) -> pd.DataFrame | None:
    """Return a table, or the fixes of a MovingPandas trajectory or collection. Else None."""
    if isinstance(given, pd.DataFrame):
        return given
    if not hasattr(given, "to_point_gdf"):
        return None
    if not (trajectories := getattr(given, "trajectories", [given])):
        raise InputError("The collection holds no trajectory.")
    table = pd.concat(map(_trajectory_fixes, trajectories), ignore_index=True)
    table.attrs = _trajectory_fixes(trajectories[0]).attrs
    return table


def _trajectory_fixes(trajectory: Any) -> gpd.GeoDataFrame:
    """MovingPandas keeps the clock's times in the index, and their zone apart."""
    times = trajectory.df.index
    if (zone := getattr(trajectory, "df_orig_tz", None)) is not None and times.tz is None:
        times = times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").tz_convert("UTC")
    time, track = times.name or "timestamp", trajectory.get_traj_id_col()
    table = trajectory.df.reset_index(drop=True)
    table[time], table[track] = times, trajectory.id
    table.attrs = {**table.attrs, CHOSEN["time"]: time, CHOSEN["track"]: track}
    return table


def plain_frame(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table as the reader takes it: its rows numbered, and its index among the columns."""
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns are named {repeated!r}. Rename or drop one of them.")
    index, attrs, table = table.index, table.attrs, table.reset_index(drop=True)
    for level, name in reversed(list(enumerate(index.names))):
        values = index.get_level_values(level)
        if name is None and isinstance(values, pd.DatetimeIndex):
            name = free_name("timestamp", table)
        if name is not None and name not in table:
            table.insert(0, name, values)
    if isinstance(table, gpd.GeoDataFrame) and table.active_geometry_name not in table:
        table = pd.DataFrame(table)
    shapes = table.get("geometry", pd.Series()).dropna()
    if not isinstance(table, gpd.GeoDataFrame) and len(shapes):
        table = gpd.GeoDataFrame(table) if shapely.is_geometry(shapes.iloc[0]) else table
    # The reader would turn this kind of text into numbers, but these columns have their types.
    text = [name for name, dtype in table.dtypes.items() if dtype == TEXT]
    table = table.astype(dict.fromkeys(text, pd.StringDtype("python"))) if text else table
    table.attrs = attrs
    return table
