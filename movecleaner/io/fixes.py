"""Give one loaded table its times, its points and its columns' types."""

import logging
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.cells import as_text, is_missing, sample, with_types
from movecleaner.io.coordinates import (
    CRS_OPTION,
    EAST_WEST,
    NORTH_SOUTH,
    find_coordinates,
    make_points,
    read_coordinate,
    settle_crs,
)
from movecleaner.io.field_names import free_name
from movecleaner.io.header import ZONE_IN_TITLE
from movecleaner.io.tables import UNREAD_ROW, NoFixesError
from movecleaner.io.time_columns import HOUR, TimeSource, find_time, no_times, require_zone
from movecleaner.io.utm import from_zones, zone_column
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.columns import (
    ALIASES,
    CHOSEN,
    describe_columns,
    matching,
    named,
    plain_name,
)

JOINED_TIME = "timestamp_utc"  # The first of the aliases, so that it is found again.
UNREAD_TIME = "unread_time"

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True)
class Options:
    """What the user told `read`."""

    time: str | Sequence[str] | None
    track: str | None
    lon: str | None
    lat: str | None
    crs: CRS | None
    dayfirst: bool | None
    tz: str
    settled_time: TimeSource | None = None  # For the pieces of an archive, which must agree.

    @property
    def time_names(self) -> list[str]:
        return self.time.split("+") if isinstance(self.time, str) else list(self.time or ())

    @property
    def names(self) -> list[str]:
        """The columns that the user named."""
        return [*self.time_names, *filter(None, [self.track, self.lon, self.lat])]


def column(table: pd.DataFrame, option: str, name: str | None) -> Hashable | None:
    """Return the column that an option names, in whatever case and spacing."""
    if name is None or name in table.columns:
        return name
    if found := named(table, name):
        return found[0]
    raise NoFixesError(
        f"{option}= (--{option}) names the column {name!r}, but there are only "
        f"{describe_columns(table)}."
    )


def position_columns(table: pd.DataFrame, options: Options) -> tuple[Hashable, Hashable] | None:
    """Return the columns of x and y, or None if the table's own geometry will do."""
    if isinstance(table, gpd.GeoDataFrame) and not (options.lon or options.lat):
        return None
    lon, lat = column(table, "lon", options.lon), column(table, "lat", options.lat)
    return find_coordinates(table, lon, lat, options.crs)


def to_fixes(
    table: pd.DataFrame, track: Hashable, options: Options, shown: str
) -> gpd.GeoDataFrame:
    """Return the table as points with times, and log the columns that were chosen."""
    if UNREAD_ROW in table:
        unread = as_text(table[UNREAD_ROW])
        _tell_unread(shown, "too many cells, which are kept in 'unread_row'", unread, unread != "")
    xy = position_columns(table, options)
    points = _own_points(table, options.crs) if xy is None else _points(table, xy, options, shown)
    source = options.settled_time or time_source(table, options)
    times = source.read(table, options.dayfirst, options.tz)
    unread = as_text(table.loc[times.isna(), source.names[-1]])
    if len(times) and times.isna().all():
        raise no_times(table, source)
    _tell_unread(shown, f"no readable time in {source}", unread, ~is_missing(unread))

    attrs, fixes = table.attrs, pd.DataFrame(table)
    geometry = table.geometry.name if isinstance(table, gpd.GeoDataFrame) else None
    if geometry is None:
        geometry = "geometry"
        fixes = fixes.rename(columns={geometry: free_name("geometry_text", list(fixes))})
    if len(source.names) > 1 or source.is_local():  # UTC must not stand under a local name.
        time: Hashable = free_name(JOINED_TIME, list(fixes))
    else:
        time = source.names[0]
        if not is_missing(unread).all():
            fixes[free_name(UNREAD_TIME, list(fixes))] = unread.reindex(fixes.index, fill_value="")
    fixes[time] = times
    labels = [track, *source.names, UNREAD_TIME, *named(fixes, *ALIASES["track"])]
    fixes = with_types(fixes, labels, _decimal_mark(table, xy))
    fixes[geometry] = points
    fixes = gpd.GeoDataFrame(fixes, geometry=geometry, copy=False)
    fixes.attrs = {**attrs, CHOSEN["time"]: time, CHOSEN["track"]: track}
    fixes.attrs.pop(ZONE_IN_TITLE, None)
    place = "its points" if xy is None else f"{xy[0]!r} and {xy[1]!r}"
    logger.info(
        f"{shown}: {len(fixes):,} rows. Time from {source} ({source.zone(options.tz)} unless "
        f"stated), track from {track!r}, position from {place} ({fixes.crs.name})."
    )
    return fixes


def time_source(table: pd.DataFrame, options: Options) -> TimeSource:
    """Return the columns of the time: those that were named, or else the best."""
    if not options.time and (chosen := table.attrs.get(CHOSEN["time"])) in table.columns:
        return TimeSource([chosen])
    if isinstance(options.time, str) and options.time in table.columns:
        source = TimeSource([options.time])
    elif options.time:
        names = [column(table, "time", name) for name in options.time_names]
        n_date = 1 if len(names) < 3 or matching(names[1:2], *HOUR) else 3  # Year, month and day.
        source = TimeSource(names[:n_date], names[n_date:])
    else:
        source = find_time(table)
    require_zone(table, source, options.tz)
    return source


def _points(
    table: pd.DataFrame, xy: tuple[Hashable, Hashable], options: Options, shown: str
) -> gpd.array.GeometryArray:
    x, y = read_coordinate(table, xy[0], EAST_WEST), read_coordinate(table, xy[1], NORTH_SOUTH)
    for name, numbers in zip(xy, (x, y), strict=True):
        unread = as_text(table.loc[np.isnan(numbers), name])
        if len(header := unread[unread.isin([str(other) for other in table if other != name])]):
            raise InputError(
                f"Row {header.index[0] + 1} is a second header, with {header.iloc[0]!r} under "
                f"{name!r}. Keep tables with different columns in separate files."
            )
        _tell_unread(shown, f"no readable number in {name!r}", unread, ~is_missing(unread))
    if (zone := zone_column(table, x)) is not None:
        return make_points(*from_zones(x, y, table[zone], options.crs))
    crs = settle_crs(x, y, options.crs)
    if options.crs is None and re.search("easting|utm", plain_name(xy[0])):
        raise InputError(f"{xy[0]!r} and {xy[1]!r} name a grid. Give its system with {CRS_OPTION}.")
    in_degrees = xy[0] in named(table, *ALIASES["lon"]) and not (np.abs(x) > 360).any()
    if in_degrees and not crs.is_geographic:
        raise InputError(
            f"crs= (--crs) is {crs.name}, but {xy[0]!r} and {xy[1]!r} hold degrees. It says "
            "what the file's coordinates are: leave it out, and use to_crs afterwards."
        )
    return make_points(x, y, crs)


def _own_points(table: gpd.GeoDataFrame, crs: CRS | None) -> gpd.array.GeometryArray:
    points = table.geometry.array
    x, y = points.bounds[:, :2].T
    # GeoJSON claims degrees whatever it holds.
    if table.crs is None or (table.crs.is_geographic and (np.abs(y) > 90).any()):
        return table.geometry.set_crs(settle_crs(x, y, crs or table.crs), allow_override=True).array
    if crs and not crs.equals(table.crs, ignore_axis_order=True):
        raise InputError(
            f"crs= (--crs) is {crs.name}, but the file says {table.crs.name}. Leave it out. "
            "Then use to_crs to change the system, or set_crs if the file is wrong."
        )
    return points


def _decimal_mark(table: pd.DataFrame, xy: tuple[Hashable, Hashable] | None) -> str:
    has_commas = xy and any("," in cell for cell in sample(table[xy[1]]))
    return "," if has_commas else "."


def _tell_unread(shown: str, fault: str, cells: pd.Series, unread: Mask) -> None:
    if len(cells := cells[unread]):
        rows = "1 row has" if len(cells) == 1 else f"{len(cells):,} rows have"
        logger.warning(f"{shown}: {rows} {fault}: {cells.iloc[0]!r} in row {cells.index[0] + 1}.")
