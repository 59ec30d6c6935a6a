"""Choose the columns that hold the position, and make points of them."""

import gc
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import geopandas as gpd
import numpy as np
import pandas as pd
from geopandas.array import GeometryArray
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.cells import as_text, sample, to_coordinates
from movecleaner.io.files import NoFixesError
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.columns import ALIASES, describe_columns, named

CRS_OPTION = "crs= (--crs), as in crs='EPSG:32632' for UTM zone 32 north"
# The names of columns that hold a coordinate's hemisphere.
SIDES = ("dir", "direction", "hem", "hemi", "hemisphere", "ref")
NORTH_SOUTH = ("n_s", *(f"{lat}_{side}" for lat in ALIASES["lat"] for side in (*SIDES, "ns")))
EAST_WEST = ("e_w", *(f"{lon}_{side}" for lon in ALIASES["lon"] for side in (*SIDES, "ew")))


def find_coordinates(
    table: pd.DataFrame, lon: Hashable | None, lat: Hashable | None, crs: CRS | None
) -> tuple[Hashable, Hashable]:
    """Return the columns of x and y. Degrees are preferred, unless `crs` is a projection."""
    pairs = [("lon", "lat"), ("x", "y")]
    for x_role, y_role in reversed(pairs) if crs and crs.is_projected else pairs:
        xs = named(table, *ALIASES[x_role]) if lon is None else [lon]
        ys = named(table, *ALIASES[y_role]) if lat is None else [lat]
        if xs and ys:
            if x_role == "x":  # Beside x and y, X is what R calls the rows' numbers.
                xs.sort(key=lambda name: str(name)[0].islower() != str(ys[0])[0].islower())
            return xs[0], ys[0]
    raise NoFixesError(
        f"No longitude and latitude were recognised among {describe_columns(table)[:500]}. "
        "The file needs a header. Name the columns with lon= and lat= (--lon and --lat)."
    )


def read_xy(
    table: pd.DataFrame, xy: tuple[Hashable, Hashable], strict: bool = False
) -> tuple[Floats, Floats]:
    """Return the numbers in two columns. If `strict`, raise where one has none, but is filled."""
    return _read(table, xy[0], EAST_WEST, strict), _read(table, xy[1], NORTH_SOUTH, strict)


def _read(
    table: pd.DataFrame, name: Hashable, hemispheres: tuple[str, ...], strict: bool
) -> Floats:
    """Return a column's numbers, signed by any column that has a name in `hemispheres`."""
    numbers = to_coordinates(table[name])
    if strict and np.isnan(numbers).all() and len(given := sample(table[name])):
        raise InputError(
            f"No coordinate can be read in {name!r}, which holds {given.iloc[0]!r}. Write them "
            "as in -47.25, or name other columns with lon= and lat= (--lon and --lat)."
        )
    for side in named(table, *hemispheres):
        negative = as_text(table[side]).str.upper().isin(["S", "W", "SOUTH", "WEST"])
        numbers = np.where(negative, -np.abs(numbers), numbers)
    return numbers


def settle_crs(x: Floats, y: Floats, crs: CRS | None) -> CRS:
    """Return `crs`, or WGS 84 if none is given, unless the coordinates speak against it."""
    located = np.isfinite(x) & np.isfinite(y) & ((x != 0) | (y != 0))
    x, y = x[located], y[located]
    fits = (np.abs(x) <= 360) & (np.abs(y) <= 90)
    if crs and not crs.is_geographic:
        return crs
    # Some tags write one impossible position, such as 999, 999, for every failed fix.
    if len(np.unique(y[~fits])) > fits.sum() or (len(x) and not fits.any()):
        found = f"Coordinates such as {x[~fits][0]:.8g}, {y[~fits][0]:.8g}"
        if (np.abs(x) <= 90).all() and (np.abs(y) <= 360).all():
            raise InputError(
                f"{found} seem to have the latitude first. Name the columns with lon= and lat= "
                f"(--lon and --lat), or, if they are not degrees, their system with {CRS_OPTION}."
            )
        raise InputError(f"{found} are not degrees. Give their system with {CRS_OPTION}.")
    return crs or CRS(4326)


def own_crs(table: gpd.GeoDataFrame, crs: CRS | None) -> CRS:
    """Return the system of a GIS file's points, unless `crs` or they themselves contradict it."""
    x, y = table.geometry.array.bounds[:, :2].T
    # GeoJSON claims degrees whatever it holds.
    if table.crs is None or (table.crs.is_geographic and (np.abs(y) > 90).any()):
        return settle_crs(x, y, crs or table.crs)
    if crs and not crs.equals(table.crs, ignore_axis_order=True):
        raise InputError(
            f"crs= (--crs) is {crs.name}, but the file says {table.crs.name}. Leave it out. "
            "Then use to_crs to change the system, or set_crs if the file is wrong."
        )
    return table.crs


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the collector, whose repeated searches of new points outlast making them."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def make_points(x: Floats, y: Floats, crs: CRS) -> GeometryArray:
    """Return points, with longitudes from -180 to 180, and None where there is no position."""
    if crs.is_geographic:
        x = np.where((x > 180) & (x <= 360), (x - 360).round(12), x)
    with without_garbage_collection():
        points = gpd.points_from_xy(x, y, crs=crs)
    points[~(np.isfinite(x) & np.isfinite(y))] = None
    return points
