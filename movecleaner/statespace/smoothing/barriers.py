"""Places where an animal cannot be, and the way of a path around them."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import shapely
from pyogrio.errors import DataSourceError
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError

Barrier: TypeAlias = Callable[[Floats, Floats], Mask]  # From longitudes and latitudes.

Blocked: TypeAlias = Callable[[Floats], Mask]  # From points of shape (n, 2).

SEARCH_RADII_M = np.geomspace(5, 2_000_000, 90)  # Each is 15% beyond the last.
SEARCH_BEARINGS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
LOOK_M, LOOKS = 250.0, (8, 400)  # The spacing of tests along a line; the least and most tests.
CELL_M, CELLS = 500.0, (48, 200)  # The cell of a route's grid; the least and most cells a side.
# The sides of the squares searched, per distance between a route's ends. A longer way round more
# likely means that one end is on the wrong side of the barrier.
WINDOWS = (2.0, 5.0, 15.0)
BEND_HALVINGS = 6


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


def keep_off(points: Floats, at_fix: Mask, sizes_m: Floats, blocked: Blocked) -> Floats:
    """Return a path's points, with none on the barrier.

    A point `at_fix` moves to the nearest open place, if that is within its uncertainty `sizes_m`.
    Between such anchors, a stretch that meets the barrier follows the shortest way round.
    """
    moved = _nearest_open(points, blocked)
    is_anchor = at_fix & (np.linalg.norm(moved - points, axis=1) <= sizes_m)
    is_anchor[[0, -1]] = True
    anchors = np.flatnonzero(is_anchor)
    points = np.where(is_anchor[:, None], moved, points)
    meets = np.logical_or.reduceat(_crosses(points[:-1], points[1:], blocked), anchors[:-1])
    for leg in np.flatnonzero(meets & (np.diff(anchors) > 1)):
        first, last = anchors[leg : leg + 2]
        if (route := _shortest_route(points[first], points[last], blocked)) is not None:
            moved[first + 1 : last] = _along(route, points[first : last + 1], blocked)[1:-1]
    return _nearest_open(moved, blocked)


def _nearest_open(points: Floats, blocked: Blocked) -> Floats:
    points, left = points.copy(), np.flatnonzero(blocked(points))
    ring = np.column_stack([np.sin(SEARCH_BEARINGS), np.cos(SEARCH_BEARINGS)])
    for radius_m in SEARCH_RADII_M:
        if not len(left):
            break
        around = points[left, None] + radius_m * ring
        is_open = ~blocked(around.reshape(-1, 2)).reshape(len(left), -1)
        found = is_open.any(axis=1)
        straightest = np.where(is_open, is_open @ ring @ ring.T, -np.inf).argmax(axis=1)
        points[left[found]] = around[found, straightest[found]]
        left = left[~found]
    if len(left):
        raise InputError("the path lies deep inside what it is to avoid")
    return points


def _crosses(starts: Floats, ends: Floats, blocked: Blocked) -> Mask:
    """Return the straight lines that touch the barrier."""
    looks = (np.linalg.norm(ends - starts, axis=1) / LOOK_M).clip(*LOOKS).astype(int)
    line = np.repeat(np.arange(len(starts)), looks)
    share = (np.arange(len(line)) - (looks.cumsum() - looks)[line]) / looks[line]
    hit = blocked(starts[line] + share[:, None] * (ends - starts)[line])
    return np.bincount(line, hit, len(starts)) > 0


def _shortest_route(start: Floats, end: Floats, blocked: Blocked) -> Floats | None:
    """Return the corners of the shortest open way, or None if there is none nearby."""
    if not _crosses(start[None], end[None], blocked)[0]:
        return np.array([start, end])
    for window in WINDOWS:
        side_m = window * np.linalg.norm(end - start)
        n = int(np.clip(side_m / CELL_M, *CELLS))
        offsets = np.linspace(-side_m / 2, side_m / 2, n)
        cells = (start + end) / 2 + np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
        is_open = ~blocked(cells)
        first, last = (
            np.where(is_open, np.linalg.norm(cells - point, axis=1), np.inf).argmin()
            for point in (start, end)
        )
        graph = _neighbours(is_open.reshape(n, n))
        lengths, before = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
        if np.isfinite(lengths[first]):
            way = [first]
            while way[-1] != last:
                way.append(before[way[-1]])
            # Straightening from one end leaves slack beyond each corner, so do it from both.
            route = _pulled_tight(np.vstack([start, cells[way], end]), blocked)
            shares = np.union1d(np.linspace(0, 1, n), _shares_of_length(route))
            return _pulled_tight(_at_shares(route, shares[::-1]), blocked)[::-1]
    return None


def _neighbours(is_open: Mask) -> coo_array:
    """Join the open cells of a square to those beside them."""
    cell = np.arange(is_open.size).reshape(is_open.shape)
    whole = is_open[1:, 1:] & is_open[1:, :-1] & is_open[:-1, 1:] & is_open[:-1, :-1]
    joins = [
        (cell[1:], cell[:-1], is_open[1:] & is_open[:-1], 1.0),
        (cell[:, 1:], cell[:, :-1], is_open[:, 1:] & is_open[:, :-1], 1.0),
        (cell[1:, 1:], cell[:-1, :-1], whole, 2**0.5),
        (cell[1:, :-1], cell[:-1, 1:], whole, 2**0.5),
    ]
    ends = np.hstack([(one[can], other[can]) for one, other, can, _ in joins])
    lengths = np.concatenate([np.full(can.sum(), length) for *_, can, length in joins])
    return coo_array((lengths, tuple(np.asarray(ends, np.int32))), shape=(is_open.size,) * 2)


def _pulled_tight(way: Floats, blocked: Blocked) -> Floats:
    """Go from each corner straight to the last point that can be seen from it."""
    corners = [0]
    while (here := corners[-1]) < len(way) - 1:
        ahead = way[here + 1 :]
        seen = np.flatnonzero(~_crosses(np.broadcast_to(way[here], ahead.shape), ahead, blocked))
        corners.append(here + 1 + int(seen.max(initial=0)))
    return way[corners]


def _along(route: Floats, stretch: Floats, blocked: Blocked) -> Floats:
    """Spread a stretch's points along a route. Where there is room, they keep their own bends."""
    share = _shares_of_length(stretch)
    on_route = _at_shares(route, share)
    bends = stretch - (stretch[0] + share[:, None] * (stretch[-1] - stretch[0]))
    for _ in range(BEND_HALVINGS):
        bent = on_route + bends
        meets = np.pad(_crosses(bent[:-1], bent[1:], blocked), 1)
        if not (tight := meets[:-1] | meets[1:]).any():
            return bent
        bends[tight] /= 2
    return on_route + bends * ~tight[:, None]


def _at_shares(route: Floats, shares: Floats) -> Floats:
    return np.column_stack([np.interp(shares, _shares_of_length(route), axis) for axis in route.T])


def _shares_of_length(points: Floats) -> Floats:
    lengths = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
    return lengths / (lengths[-1] or 1.0)
