"""Hand fixes from one task to the next, through files in the run's private folder."""

import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.io.read.coordinates import points_at
from movecleaner.tables.columns import CHOSEN
from movecleaner.tables.positions import check_points


class Rows(NamedTuple):
    """Fixes and their numbers in the input. Coordinates are stored far faster than points are."""

    table: pd.DataFrame
    xyz: Floats
    numbers: Ints
    crs: CRS

    @classmethod
    def of(cls, fixes: gpd.GeoDataFrame) -> "Rows":
        check_points(fixes)
        xyz = np.full((len(fixes), 3), np.nan)
        found, rows = shapely.get_coordinates(fixes.geometry.array, True, return_index=True)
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


def stack_rows(parts: Sequence[Rows], like: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return the rows as one table, with the geometry and the `attrs` of `like`."""
    points = points_at(np.concatenate([part.xyz for part in parts]), like.crs)
    table = pd.concat([part.table for part in parts], ignore_index=True)
    name = like.geometry.name
    table.insert(like.columns.get_loc(name), name, points)
    fixes = gpd.GeoDataFrame(table, geometry=name, copy=False)
    fixes.attrs = like.attrs
    return fixes


def new_file(folder: Path) -> Path:
    """Return an unused name, so that a task that is run twice never spoils its first result."""
    return folder / uuid4().hex


def store(item: object, folder: Path) -> Path:
    """Write one item to a new file."""
    return store_each([item], folder)[0]


def store_each(items: Iterable[object], folder: Path) -> tuple[Path, list[int]]:
    """Write items to one new file, and return where each starts."""
    path, offsets = new_file(folder), []
    with path.open("wb") as file:
        for item in items:
            offsets.append(file.tell())
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
    return path, offsets


def fetch(path: Path, offset: int = 0) -> Any:
    """Return a stored item."""
    with path.open("rb") as file:
        file.seek(offset)
        return pickle.load(file)
