"""Geometry on earth-centred coordinates, which have no antimeridian and no poles."""

import math

import numpy as np
from pyproj import Geod

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel, kernel_part

WGS84 = Geod(ellps="WGS84")
EQUATORIAL_RADIUS_M = WGS84.a
ECCENTRICITY_SQUARED = WGS84.es
MEAN_RADIUS_M = 6_371_008.8
FLAT_BELOW_M = 50_000.0  # Here the arc is longer than its chord by three parts in a million.


def to_xyz(lon: Floats, lat: Floats) -> Floats:
    """Return earth-centred coordinates in metres, one row a fix.

    >>> to_xyz(np.array([0.0]), np.array([0.0]))
    array([[6378137.,       0.,       0.]])
    """
    lon, lat = np.radians(lon), np.radians(lat)
    sin_lat = np.sin(lat)
    radius_m = EQUATORIAL_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sin_lat**2)
    from_axis_m = radius_m * np.cos(lat)
    height_m = radius_m * (1 - ECCENTRICITY_SQUARED) * sin_lat
    return np.column_stack([from_axis_m * np.cos(lon), from_axis_m * np.sin(lon), height_m])


@kernel_part
def arc_m(x: float, y: float, z: float) -> float:
    """Return the distance over the ground that a straight displacement spans."""
    chord_m = math.sqrt(x * x + y * y + z * z)
    if chord_m < FLAT_BELOW_M:
        return chord_m
    return 2 * MEAN_RADIUS_M * math.asin(min(chord_m / (2 * MEAN_RADIUS_M), 1.0))


@kernel_part
def distance_m(xyz: Floats, i: int, j: int) -> float:
    """Return the distance over the ground between fixes `i` and `j`."""
    return arc_m(xyz[j, 0] - xyz[i, 0], xyz[j, 1] - xyz[i, 1], xyz[j, 2] - xyz[i, 2])


@kernel
def turn_rad(xyz: Floats, i: int, j: int, k: int) -> float:
    """Return the turn at `j` on the way from `i` to `k`: positive to the right, 0 if still."""
    x, y, z = xyz[j, 0], xyz[j, 1], xyz[j, 2]
    ax, ay, az = x - xyz[i, 0], y - xyz[i, 1], z - xyz[i, 2]
    bx, by, bz = xyz[k, 0] - x, xyz[k, 1] - y, xyz[k, 2] - z
    z /= 1 - ECCENTRICITY_SQUARED  # (x, y, z) now points straight up.
    up = math.sqrt(x * x + y * y + z * z)
    right = (x * (az * by - ay * bz) + y * (ax * bz - az * bx) + z * (ay * bx - ax * by)) / up
    vertical = (ax * x + ay * y + az * z) * (bx * x + by * y + bz * z) / (up * up)
    ahead = ax * bx + ay * by + az * bz - vertical
    return math.atan2(right, ahead) if right != 0 or ahead != 0 else 0.0


@kernel
def step_lengths_m(xyz: Floats) -> Floats:
    """Return the distance from each fix to the next."""
    lengths = np.empty(max(len(xyz) - 1, 0))
    for i in range(len(lengths)):
        lengths[i] = distance_m(xyz, i, i + 1)
    return lengths


@kernel
def turns_rad(xyz: Floats) -> Floats:
    """Return the turn at each fix, and NaN at the two ends."""
    turns = np.empty(len(xyz))
    for i in range(len(xyz)):
        turns[i] = turn_rad(xyz, i - 1, i, i + 1) if 0 < i < len(xyz) - 1 else np.nan
    return turns
