"""Longitudes and latitudes from a GeoDataFrame in any CRS."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from movecleaner.arrays import Floats
from movecleaner.errors import InputError

# About a centimetre: below any tag's precision, and above the noise of a change of CRS.
DECIMALS = 7
MISSING_GEOMETRY = -1
LEAST_EASTING_M = 100_000.0  # No UTM zone reaches farther west. Simulations may, and start at 0, 0.


def check_frame(table: pd.DataFrame) -> None:
    """Raise unless `table` is a GeoDataFrame with a CRS, and has rows."""
    if not isinstance(table, gpd.GeoDataFrame) or table.active_geometry_name not in table.columns:
        raise InputError(
            "This table has no geometry. Load the file with movecleaner.read, or make points with "
            "geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(lon, lat), crs=4326)."
        )
    if not len(table):
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"Two columns are named {repeated!r}. Rename or drop one of them.")
    if table.crs is None:
        raise InputError(
            "The table has no CRS, so its distances are unknown. "
            "For longitudes and latitudes, use gdf.set_crs(4326)."
        )
    if table.crs.geodetic_crs is None:
        raise InputError(
            f"The CRS {table.crs.name!r} is not tied to the Earth. "
            "Give the right one with gdf.set_crs(..., allow_override=True)."
        )
    if table.crs.is_geocentric:
        raise InputError(f"The CRS {table.crs.name!r} is earth-centred. Use gdf.to_crs(4326).")


def check_points(table: gpd.GeoDataFrame) -> None:
    """Raise unless `table` passes `check_frame`, and every row is a point or empty."""
    check_frame(table)
    geometry = table.geometry.to_numpy()
    kinds = shapely.get_type_id(geometry)
    others = geometry[(kinds != shapely.GeometryType.POINT) & (kinds != MISSING_GEOMETRY)]
    if len(others := others[~shapely.is_empty(others)]):
        raise InputError(
            f"A track is one point a row, but {len(others):,} rows hold other shapes, such as a "
            f"{others[0].geom_type}. Use the layer of fixes, or keep the rows where "
            "gdf.geom_type == 'Point'."
        )


def lon_lat(table: gpd.GeoDataFrame) -> tuple[Floats, Floats]:
    """Return degrees on WGS 84, and NaN for rows that are empty, at 0,0 or off the globe."""
    x, y = np.full((2, len(table)), np.nan)
    coordinates, rows = shapely.get_coordinates(table.geometry.to_numpy(), return_index=True)
    x[rows], y[rows] = coordinates.T
    if table.crs.utm_zone and (x > LEAST_EASTING_M).any():
        x[(x == 0) & (y == 0)] = np.nan
    if not table.crs.equals(4326, ignore_axis_order=True):
        x, y = Transformer.from_crs(table.crs, 4326, always_xy=True).transform(x, y)
    lon, lat = x.round(DECIMALS), y.round(DECIMALS)
    usable = (lon >= -180) & (lon <= 360) & (np.abs(lat) <= 90) & ((lon != 0) | (lat != 0))
    # A tag may write one impossible position, such as 999, 999, for every failed fix.
    if table.crs.is_geographic and not usable.any() and len(set(y[np.abs(y) > 90])) > 1:
        raise InputError(
            f"The CRS is in degrees, but the coordinates look like {x[np.abs(y) > 90][0]:g}, "
            f"{y[np.abs(y) > 90][0]:g}. Check that longitude comes first, or give the right CRS "
            "with gdf.set_crs(..., allow_override=True)."
        )
    lon[~usable] = lat[~usable] = np.nan
    east = lon >= 180
    lon[east] = (lon[east] - 360).round(DECIMALS)
    return lon, lat
