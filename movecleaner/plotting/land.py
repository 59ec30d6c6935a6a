"""The land of the world, from Natural Earth (public domain), cut to the frame of a map."""

from functools import cache
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from movecleaner.arrays import Floats

LAND_FILE = Path(__file__).with_name("land.npz")  # Made by data/make_land.py.
STEP_DEG = 0.002
CREDIT = "Coastlines: Natural Earth"
LAND, SEA, COAST = "#f6f4ee", "#e9f2f8", "#a9b7c2"
# The coast is good to a kilometre or two. A closer map would put a shorebird out at sea.
NARROWEST_COAST_M = 10_000.0

Frame = tuple[float, float, float, float]  # West, south, east and north, in degrees.


def land_rings(frame: Frame, tolerance_deg: float) -> list[Floats]:
    """Return the outlines of the land within a frame, which may reach across the antimeridian.

    Land lies to the left of each, so a lake runs clockwise.

    >>> len(land_rings((-25, 63, -13, 67), tolerance_deg=0.3))  # Iceland.
    1
    """
    west, south, east, north = frame
    rings = []
    for shift in range(360 * round(west / 360), 360 * round(east / 360) + 1, 360):
        if west - shift >= 180 or east - shift <= -180:
            continue
        cut = shapely.clip_by_rect(_polygons(), west - shift, south, east - shift, north)
        parts = shapely.get_parts(cut)
        parts = shapely.simplify(parts[shapely.length(parts) > 4 * tolerance_deg], tolerance_deg)
        outlines = shapely.get_rings(shapely.orient_polygons(parts[shapely.area(parts) > 0]))
        rings += [shapely.get_coordinates(ring) + np.array([shift, 0]) for ring in outlines]
    return rings


@cache
def _polygons() -> NDArray[np.object_]:
    with np.load(LAND_FILE) as packed:
        points = np.ascontiguousarray(packed["steps"].cumsum(axis=1).T * STEP_DEG)
        offsets = packed["rings"], packed["polygons"]
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)
