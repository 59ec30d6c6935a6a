"""Places where an animal cannot be: the land, or any polygons."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import shapely
from pyogrio.errors import DataSourceError

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError

Barrier: TypeAlias = Callable[[Floats, Floats], Mask]  # From longitudes and latitudes.


def is_land(lon: Floats, lat: Floats) -> Mask:
    """Return which places are on land, by a map with cells of about a kilometre."""
    try:
        from global_land_mask import globe
    except ImportError:
        raise InputError(
            "The map of land and sea needs global-land-mask. Install movecleaner with its extra "
            "'light', or run: pip install global-land-mask"
        ) from None
    return globe.is_land(lat, lon)


def in_polygons(polygons: Any, advice: str) -> Barrier:
    """Return the test of lying in polygons, or in a file's. If there are none, raise `advice`."""
    if isinstance(polygons, str | PathLike) and Path(polygons).expanduser().is_file():
        try:
            polygons = gpd.read_file(Path(polygons).expanduser())
        except DataSourceError:
            raise InputError(advice) from None
    if isinstance(polygons, gpd.GeoDataFrame | gpd.GeoSeries):
        polygons = (polygons.to_crs(4326) if polygons.crs else polygons).geometry.dropna()
    parts = np.ravel(np.asarray(polygons, dtype=object))
    if not (shapely.is_geometry(parts).all() and shapely.area(parts).sum() > 0):
        raise InputError(advice)
    if (np.abs(shapely.total_bounds(parts)) > (540, 91, 540, 91)).any():
        raise InputError("The polygons are not in degrees. Give them as a GeoDataFrame with a CRS.")
    area = shapely.union_all(shapely.make_valid(parts))
    shapely.prepare(area)

    def inside(lon: Floats, lat: Floats) -> Mask:
        # A polygon across the antimeridian may be drawn beyond 180 on either side.
        return np.any([shapely.intersects_xy(area, lon + t, lat) for t in (-360, 0, 360)], axis=0)

    return inside


def barrier_of(avoid: Any) -> Barrier:
    """Return the barrier that the user named."""
    if isinstance(avoid, str) and avoid.lower() == "land":
        is_land(np.zeros(1), np.zeros(1))  # Without the map, fail before any fit.
        return is_land
    return in_polygons(
        avoid,
        f"avoid is {str(avoid)[:60]!r}. Give 'land', or polygons as a GeoDataFrame, shapely "
        "geometry or a GIS file.",
    )
