"""What a user can tell the reader, and the columns that those options name."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from movecleaner.errors import InputError
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.coordinates import find_coordinates
from movecleaner.io.read.time_columns import HOUR, TimeSource, find_time, require_zone
from movecleaner.io.read.times import time_zone
from movecleaner.tracks.columns import CHOSEN, describe_columns, matching, named


@dataclass(frozen=True)
class Options:
    """What the user told `read`."""

    time: str | Sequence[str] | None = None
    track: str | None = None
    lon: str | None = None
    lat: str | None = None
    crs: Any = None
    dayfirst: bool | None = None
    tz: str = "UTC"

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


def checked(options: Options) -> Options:
    """Return what the user gave, with the CRS and the zone looked up."""
    if options.dayfirst not in (None, True, False):
        raise InputError(f"dayfirst is {options.dayfirst!r}. Give True or False.")
    if not isinstance(options.time, str | Sequence | None):
        raise InputError(f"time is {options.time!r}. Give the name of a column.")
    return replace(options, crs=_crs(options.crs), tz=time_zone(options.tz).key)


def _crs(crs: Any) -> CRS | None:
    try:
        return None if crs is None else CRS.from_user_input(crs)
    except CRSError as error:
        raise InputError(
            f"crs is {crs!r}, which is unknown. Give a code such as 'EPSG:32632'."
        ) from error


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
