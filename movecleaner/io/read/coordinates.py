"""Choose the columns that hold the position, read their numbers, and make points of them."""

import gc
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from geopandas.array import GeometryArray
from pyproj import CRS

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.io.cells import as_text, sample, to_coordinates
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.grid import NUMERIC, roles_of
from movecleaner.io.read.options import Options, column
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, describe_columns, matching, named

Pair: TypeAlias = tuple[Hashable, Hashable]  # The columns of x and y.
NAMES_OPTION = "a name for each column with names= (--names), as in names=['time', 'lat', 'lon']"
DECIMAL = re.compile(r"[+-]?\d+[.,]\d")
COMPASS = frozenset(["n", "s", "e", "w", "ns", "ew", "north", "south", "east", "west"])
PLAIN_WORDS = words.LAT | words.OF_THE_FIX | COMPASS | {"1", "dd", "deg", "wgs", "84"}
RUN_TOGETHER_SHARE = 0.9  # The rest may be a tag's marks for failed fixes.
# The names of columns that hold a coordinate's hemisphere.
SIDES = ("dir", "direction", "hem", "hemi", "hemisphere", "ref")
NORTH_SOUTH = ("n_s", *(f"{lat}_{side}" for lat in ALIASES["lat"] for side in (*SIDES, "ns")))
EAST_WEST = ("e_w", *(f"{lon}_{side}" for lon in ALIASES["lon"] for side in (*SIDES, "ew")))


def position_columns(table: pd.DataFrame, options: Options) -> Pair | None:
    """Return the columns of x and y, or None if the table's own geometry will do."""
    if isinstance(table, gpd.GeoDataFrame) and not (options.lon or options.lat):
        return None
    lon, lat = column(table, "lon", options.lon), column(table, "lat", options.lat)
    has_no_header = sum(bool(NUMERIC.match(str(name))) for name in table) > table.shape[1] / 2
    if lon is not None and lat is not None:
        if not (has_no_header and DECIMAL.match(str(lat))):  # Or the first fix would be lost.
            return lon, lat
    elif found := _find_pair(table, lon, lat, options.crs):
        return found
    listed = describe_columns(table)[:500]
    if has_no_header:
        raise NoFixesError(f"It has no header: its first row is {listed}. Give {NAMES_OPTION}.")
    raise NoFixesError(
        f"No longitude and latitude were recognised among {listed}. Name the columns with lon= "
        f"and lat= (--lon and --lat). If those are not the columns' names, give {NAMES_OPTION}."
    )


def _find_pair(table: pd.DataFrame, lon: Hashable, lat: Hashable, crs: CRS | None) -> Pair | None:
    """Find the columns that the user did not name. Prefer degrees, unless `crs` is projected."""
    lons, xs = (named(table, *ALIASES[role]) if lon is None else [lon] for role in ("lon", "x"))
    lats, ys = (named(table, *ALIASES[role]) if lat is None else [lat] for role in ("lat", "y"))
    on_grid = None
    if xs and ys:  # Beside x and y, X is what R calls the rows' numbers.
        on_grid = min(xs, key=lambda x: str(x)[0].islower() != str(ys[0])[0].islower()), ys[0]
    if on_grid and crs and crs.is_projected:
        return on_grid
    if lons and lats:
        return lons[0], lats[0]
    worded = _by_words(table, lon, lat)
    # "GPS Lat (deg)" beats X and Y, which may be an accelerometer's. "lat_smooth" does not.
    is_plain = worded and set(words.words(worded[1])) <= PLAIN_WORDS
    return worded if is_plain else on_grid or worded


def _by_words(table: pd.DataFrame, lon: Hashable, lat: Hashable) -> Pair | None:
    """Return the two columns that are named alike but for their axis, and hold the fixes."""

    def rest(name: Hashable) -> list[str]:
        return [w for w in words.words(name) if w not in words.LAT | words.LON | COMPASS]

    def moves(name: Hashable) -> int:
        """Return 0 for a column without numbers, 1 if it is constant, and else 2."""
        numbers = to_coordinates(sample(table[name]))
        return min(len(np.unique(numbers[np.isfinite(numbers)])), 2)

    xs = [n for n in table if words.suggests(n, words.LON)] if lon is None else [lon]
    ys = [n for n in table if words.suggests(n, words.LAT)] if lat is None else [lat]
    pairs = [(x, y) for x in xs for y in ys if x != y and rest(x) == rest(y)]
    # Argos numbers its two solutions, and puts the likelier first.
    merits = {
        (x, y): (max(moves(x), moves(y)), "2" not in rest(y), bool(words.OF_THE_FIX & {*rest(y)}))
        for x, y in pairs
    }
    pairs = [pair for pair in pairs if merits[pair][0] or table.empty]
    best = [pair for pair in pairs if merits[pair] == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            f"The position may be in {best[0]} or in {best[1]}. Name the columns, as in "
            f"lon={best[0][0]!r}, lat={best[0][1]!r} (--lon and --lat)."
        )
    return best[0] if best else None


def are_run_together(table: pd.DataFrame, xy: Pair) -> bool:
    """Say whether two columns spell 48° 16.19' as 4816.19, as NMEA does."""
    if "lat" not in roles_of(xy[1]) or matching(xy[1:], *ALIASES["y"]):
        return False
    x, y = map(np.abs, read_xy(table, xy, False))
    located = np.isfinite(x + y) & (x + y > 0)
    x, y = x[located], y[located]
    # Near the equator and Greenwich, only the leading zeros tell them from degrees.
    is_long = as_text(table[xy[1]])[located].str.match(r"[NS+-]?\s*\d{4}[.,]").to_numpy(bool)
    fits = (x <= 18_000) & (y <= 9000) & (x % 100 < 60) & (y % 100 < 60)
    return bool(len(x) and (fits & (is_long | (x >= 1000))).mean() > RUN_TOGETHER_SHARE)


def read_xy(
    table: pd.DataFrame, xy: Pair, run_together: bool, strict: bool = False
) -> tuple[Floats, Floats]:
    """Return the numbers in two columns. If `strict`, raise where one has none, but is filled."""
    x, y = _read(table, xy[0], EAST_WEST, strict), _read(table, xy[1], NORTH_SOUTH, strict)
    return (from_minutes(x), from_minutes(y)) if run_together else (x, y)


def from_minutes(numbers: Floats) -> Floats:
    """Return the degrees of numbers such as 4816.19, which is 48° 16.19'."""
    degrees, minutes = np.divmod(np.abs(numbers), 100)
    return np.where(minutes < 60, np.copysign(degrees + minutes / 60, numbers).round(9), np.nan)


def _read(table: pd.DataFrame, name: Hashable, sides: tuple[str, ...], strict: bool) -> Floats:
    """Return a column's numbers, signed by any column that has a name in `sides`."""
    numbers = to_coordinates(table[name])
    is_blank = strict and not np.nan_to_num(numbers).any()  # Tags write 0 for a failed fix.
    if is_blank and len(given := sample(table[name][np.isnan(numbers)])):
        raise InputError(
            f"No coordinate can be read in {name!r}, which holds {given.iloc[0]!r}. Write them "
            "as in -47.25, or name other columns with lon= and lat= (--lon and --lat)."
        )
    letters = {word[0] for word in COMPASS.intersection(words.words(name)) if len(word) != 2}
    if letters in ({"s"}, {"w"}):  # "Longitude (W)" may or may not spell out the minus.
        if strict and (numbers > 0).any() and (numbers < 0).any():
            raise InputError(
                f"{name!r} has both signs. Rename it, and make west and south negative."
            )
        numbers = -np.abs(numbers)
    stem = "_".join(words.words(name))
    for side in named(table, *sides, *(f"{stem}_{side}" for side in SIDES)):
        negative = as_text(table[side]).str.upper().isin(["S", "W", "SOUTH", "WEST"])
        numbers = np.where(negative, -np.abs(numbers), numbers)
    return numbers


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause Python's garbage collector, which would more than double the time to make points."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def points_at(xyz: Floats, crs: Any) -> GeometryArray:
    """Return a point or None for each row of x, y and perhaps z."""
    has_z = np.isfinite(xyz[:, 2:]).any(axis=1)
    with without_garbage_collection():
        points = shapely.points(xyz[:, :2])
        if has_z.any():
            points[has_z] = shapely.points(xyz[has_z])
    points[~(np.isfinite(xyz[:, 0]) & np.isfinite(xyz[:, 1]))] = None
    return GeometryArray(points, crs)
