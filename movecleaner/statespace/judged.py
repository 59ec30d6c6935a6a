"""A table as the models take it: with a cleaning's verdicts, which they do not question."""

from typing import NamedTuple

import geopandas as gpd

from movecleaner.arrays import Mask

RADIUS = "error_95_m"


class Judged(NamedTuple):
    """A table, with each fix's `RADIUS` if that is known, and two masks of its rows."""

    table: gpd.GeoDataFrame
    left_out: Mask  # The outliers of a table that the user had not cleaned.
    restored: Mask  # Kept by someone's choice, though they look like errors.

    def without_left_out(self) -> gpd.GeoDataFrame:
        """Return every row, but no position for those left out."""
        table = self.table.copy()
        table.loc[self.left_out, table.active_geometry_name] = None
        return table
