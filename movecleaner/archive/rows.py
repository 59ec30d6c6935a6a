"""Fixes on their way between tasks: points travel as numbers, which is many times faster."""

from collections.abc import Sequence
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from movecleaner.io.coordinates import without_garbage_collection
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.positions import check_points


class Rows(NamedTuple):
    """A table without its points, their coordinates, and each row's place in the archive."""

    table: pd.DataFrame
    xyz: Floats
    numbers: Ints

    @classmethod
    def of(cls, fixes: gpd.GeoDataFrame, first_row: int) -> "Rows":
        check_points(fixes)
        xyz = np.full((len(fixes), 3), np.nan)
        found, rows = shapely.get_coordinates(fixes.geometry.to_numpy(), True, return_index=True)
        xyz[rows] = found
        table = pd.DataFrame(fixes.drop(columns=fixes.geometry.name))
        return cls(table, xyz, first_row + np.arange(len(fixes)))

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.table.take(rows), self.xyz[rows], self.numbers[rows])


def stack(parts: Sequence[Rows], like: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the rows as one table, with the geometry and the `attrs` of `like`."""
    xyz = np.concatenate([part.xyz for part in parts])
    has_z = np.isfinite(xyz[:, 2])
    with without_garbage_collection():  # Not `make_points`, which shifts longitudes over 180.
        points = shapely.points(xyz[:, :2])
        points[has_z] = shapely.points(xyz[has_z])
    points[np.isnan(xyz[:, :2]).any(axis=1)] = None
    table = pd.concat([part.table for part in parts], ignore_index=True)
    name = like.geometry.name
    table.insert(like.columns.get_loc(name), name, gpd.array.GeometryArray(points, like.crs))
    fixes = gpd.GeoDataFrame(table, geometry=name, copy=False)
    fixes.attrs = like.attrs
    return fixes
