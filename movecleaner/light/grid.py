"""The cells in which an animal may be: within a bounding box, and land, sea or polygons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion, maximum_filter
from scipy.spatial import KDTree

from movecleaner.arrays import Floats, Ints, Mask, runs
from movecleaner.errors import InputError
from movecleaner.light.sky import zenith
from movecleaner.statespace.smoothing.barriers import in_polygons, is_land
from movecleaner.tracks.geodesy import MEAN_RADIUS_M

RADIUS_KM = MEAN_RADIUS_M / 1000
PIXEL_DEG = 0.1  # Of the map of land and sea.
SAMPLES = 3  # Along a pixel's side, which finds islands of 4 km.
PIXEL_LON = np.arange(-180 + PIXEL_DEG / 2, 180, PIXEL_DEG)
PIXEL_LAT = np.arange(-90 + PIXEL_DEG / 2, 90, PIXEL_DEG)


class Box(NamedTuple):
    """A block of cells. Its columns run on past the grid's ends, as longitude does."""

    rows: Ints
    columns: Ints


def wrap(lon: Any) -> Any:
    """Return longitudes from -180 to 180."""
    return (lon + 180) % 360 - 180


@dataclass(frozen=True)
class Grid:
    """Cells over the whole earth. Column 0 and `start_row` are centred on the start."""

    start: tuple[float, float]
    n_columns: int

    @classmethod
    def of(cls, start: tuple[float, float], resolution: float) -> Self:
        """Return the grid whose cells are nearest to `resolution` degrees."""
        return cls(start, round(360 / resolution))

    @property
    def size(self) -> float:
        """A cell's side in degrees."""
        return 360 / self.n_columns

    @property
    def start_row(self) -> int:
        """The row of the start, counted from the south."""
        return int((self.start[1] + 90 - 1e-6) // self.size)

    @cached_property
    def lat(self) -> Floats:
        """The latitude of each row."""
        return np.arange(self.start[1] - self.start_row * self.size, 90 - 1e-6, self.size)

    @property
    def whole(self) -> Box:
        """Every cell."""
        return Box(np.arange(len(self.lat)), np.arange(self.n_columns))

    def lon(self, columns: Ints) -> Floats:
        """Return the longitudes of columns, unwrapped."""
        return self.start[0] + columns * self.size

    def places(self, box: Box) -> Floats:
        """Return the unit vector of each cell of a box."""
        return zenith(self.lon(box.columns), self.lat[box.rows, None])

    def cut(self, values: NDArray[Any], box: Box) -> NDArray[Any]:
        """Return a box's part of an array over the whole grid."""
        return values[np.ix_(box.rows, box.columns % self.n_columns)]

    def box(self, west: float, south: float, east: float, north: float) -> Box:
        """Return the cells that cover these bounds. `east` may run past 180."""
        first, last = (round((lon - self.start[0]) / self.size) for lon in (west, east))
        low, high = (np.abs(self.lat - lat).argmin() for lat in (south, north))
        return Box(np.arange(low, high + 1), np.arange(first, last + 1)[: self.n_columns])


@cache
def land_and_sea() -> tuple[Mask, Mask]:
    """Return which pixels hold any land, and which hold any sea."""
    offsets = PIXEL_DEG * ((np.arange(SAMPLES) + 0.5) / SAMPLES - 0.5)
    samples = [is_land(PIXEL_LON + x, PIXEL_LAT[:, None] + y) for y in offsets for x in offsets]
    return np.any(samples, axis=0), ~np.all(samples, axis=0)


def _near(pixels: Mask, lon: Floats, lat: Floats, reach_km: float) -> Mask:
    row, column = ((degrees / PIXEL_DEG).astype(int) for degrees in (lat + 90, lon + 180))
    near = pixels[np.ix_(row, column)]
    rows, columns = np.nonzero(pixels & ~binary_erosion(pixels, border_value=1))
    coast = KDTree(zenith(PIXEL_LON[columns], PIXEL_LAT[rows]))
    chord = 2 * np.sin(min(reach_km / RADIUS_KM, np.pi) / 2)
    near[~near] = coast.query(zenith(lon, lat[:, None])[~near], distance_upper_bound=chord)[0] < 3
    return near


def allowed_cells(grid: Grid, bbox: Sequence[float] | None, mask: Any, buffer_km: float) -> Mask:
    """Return the cells whose centres lie in both `bbox` and `mask`. The start must be one."""
    lon, lat = wrap(grid.lon(grid.whole.columns)), grid.lat
    half_cell_km = np.radians(grid.size) * RADIUS_KM / 2
    name = mask.lower() if isinstance(mask, str) else None
    if mask is None or name == "none":
        allowed = np.ones((len(lat), len(lon)), dtype=bool)
    elif name == "land":
        allowed = _near(land_and_sea()[0], lon, lat, max(buffer_km, half_cell_km))
    elif name == "sea":
        allowed = _near(land_and_sea()[1], lon, lat, half_cell_km)  # A colony is on the shore.
    else:
        forms = "'land', 'sea', None, or polygons as a GeoDataFrame, shapely geometry or a GIS file"
        allowed = in_polygons(mask, f"mask is {str(mask)[:60]!r}. Give {forms}.")(lon, lat[:, None])
    advice = "Check that start is (longitude, latitude), with west and south negative."
    if not allowed[grid.start_row, 0]:
        raise InputError(f"The start {grid.start} lies outside the mask. {advice}")
    if bbox is not None:
        west, south, east, north = bbox
        width = east - west if east > west else east - west + 360
        allowed &= (lon - west + 1e-9) % 360 <= width + 2e-9
        allowed &= ((south - 1e-9 <= lat) & (lat <= north + 1e-9))[:, None]
        if not allowed[grid.start_row, 0]:
            raise InputError(
                f"The start {grid.start} lies outside the bbox {bbox}, which is read as "
                f"(west, south, east, north). {advice}"
            )
    return allowed


def outline(grid: Grid, allowed: Mask) -> gpd.GeoDataFrame:
    """Return the allowed cells as one area, from 180 west to 180 east."""
    lon_edges = grid.lon(np.arange(grid.n_columns + 1)) - grid.size / 2
    lat_edges = np.append(grid.lat, grid.lat[-1] + grid.size) - grid.size / 2
    strips = [
        shapely.box(lon_edges[first] + turn, south, lon_edges[stop] + turn, north)
        for (south, north), row in zip(pairwise(lat_edges), allowed, strict=True)
        for first, stop in [runs(row)]
        for turn in (-360, 0, 360)
    ]
    area = shapely.union_all(np.concatenate(strips), grid_size=1e-6)
    return gpd.GeoDataFrame(geometry=[area & shapely.box(-180, -90, 180, 90)], crs=4326)


def coarsen(allowed: Mask, fine: Grid, coarse: Grid) -> Mask:
    """Return the cells of `coarse` that hold an allowed cell of `fine`."""
    width = round(coarse.size / fine.size) // 2 * 2 + 1
    any_near = maximum_filter(allowed, width, mode=("nearest", "wrap"))
    rows = np.abs(coarse.lat[:, None] - fine.lat).argmin(axis=1)
    columns = np.round(coarse.whole.columns * coarse.size / fine.size).astype(int)
    return any_near[np.ix_(rows, columns % fine.n_columns)]
