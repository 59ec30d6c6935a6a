"""Fixes on their way between tasks: points travel as numbers, which is many times faster."""

from collections.abc import Sequence
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.io.read.coordinates import without_garbage_collection
from movecleaner.tables.columns import CHOSEN
from movecleaner.tables.positions import check_points


class Rows(NamedTuple):
    """A table without its points, their coordinates, and each row's number."""

    table: pd.DataFrame
    xyz: Floats
    numbers: Ints
    crs: CRS

    @classmethod
    def of(cls, fixes: gpd.GeoDataFrame) -> "Rows":
        check_points(fixes)
        xyz = np.full((len(fixes), 3), np.nan)
        found, rows = shapely.get_coordinates(
            fixes.geometry.to_numpy(), include_z=True, return_index=True
        )
        xyz[rows] = found
        table = pd.DataFrame(fixes.drop(columns=fixes.geometry.name))
        table.attrs = fixes.attrs
        return cls(table, xyz, np.arange(len(fixes)), fixes.crs)

    def is_located(self) -> Mask:
        return ~np.isnan(self.xyz[:, 0])

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.table.take(rows), self.xyz[rows], self.numbers[rows], self.crs)

    def like(self, whole: gpd.GeoDataFrame) -> "Rows":
        """Return the rows with the columns, types and CRS that the whole archive has."""
        table, xyz = self.table, self.xyz
        roles = {whole.attrs[key]: table[table.attrs[key]] for key in CHOSEN.values()}
        types = whole.dtypes.drop(whole.geometry.name)
        table = table.assign(**roles).reindex(columns=types.index).astype(types.to_dict())
        if self.crs != whole.crs:
            to_whole = Transformer.from_crs(self.crs, whole.crs, always_xy=True)
            xyz[:, 0], xyz[:, 1] = to_whole.transform(xyz[:, 0], xyz[:, 1])
        return Rows(table, xyz, self.numbers, whole.crs)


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
