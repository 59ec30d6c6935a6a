"""What a user can tell the reader, and the columns that those options name."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from movecleaner.errors import InputError
from movecleaner.io.cells import to_numbers
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.coordinates import find_coordinates
from movecleaner.io.read.time_columns import find_time, require_zone
from movecleaner.io.read.time_source import DATE_PARTS, DAY_OF_YEAR, HOUR, TimeSource, parts_named
from movecleaner.io.read.times import time_zone
from movecleaner.io.text import ENCODING_OPTION
from movecleaner.tables.columns import CHOSEN, QUALITY_ROLES, describe_columns, named, quality_role

BY_FILE = "file"  # As `track`: each file is one animal, whatever its columns suggest.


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
    yearfirst: bool | None = None
    names: Sequence[str] | None = None
    columns: Mapping[str, str] | None = None
    encoding: str | None = None

    @property
    def time_names(self) -> list[str]:
        return self.time.split("+") if isinstance(self.time, str) else list(self.time or ())

    @property
    def named_columns(self) -> list[str]:
        """The columns that the user named."""
        track = None if self.track == BY_FILE else self.track
        return [*self.time_names, *filter(None, [track, self.lon, self.lat])]


def column(table: pd.DataFrame, option: str, name: str | None) -> Hashable | None:
    """Return the column that an option names, in whatever case and spacing."""
    if name is None or name in table.columns:
        return name
    if found := named(table, name):
        return found[0]
    raise NoFixesError(
        f"{option}= (--{option.removesuffix('s')}) names the column {name!r}, but there are only "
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
    for name in "dayfirst", "yearfirst":
        if getattr(options, name) not in (None, True, False):
            raise InputError(f"{name} is {getattr(options, name)!r}. Give True or False.")
    if options.yearfirst and options.dayfirst is not None:
        raise InputError("yearfirst means year, month, day. Leave out dayfirst (or --monthfirst).")
    if not isinstance(options.time, str | Sequence | None):
        raise InputError(f"time is {options.time!r}. Give the name of a column.")
    _check_columns(options.columns)
    try:
        "".encode("utf-8" if options.encoding is None else options.encoding)
    except (LookupError, TypeError) as error:
        raise InputError(
            f"The encoding {options.encoding!r} is unknown. Give {ENCODING_OPTION}."
        ) from error
    return replace(
        options, crs=_crs(options.crs), tz=time_zone(options.tz).key, names=_names(options.names)
    )


def _names(given: Any) -> list[str] | None:
    if given is None:
        return None
    names = given.split(",") if isinstance(given, str) else given
    if not pd.api.types.is_list_like(names) or not all(isinstance(name, str) for name in names):
        raise InputError(f"names is {given!r}. Give a list, as in names=['time', 'lat', 'lon'].")
    return [name.strip() for name in names]


def _check_columns(given: Any) -> None:
    example = "columns={'hdop': 'Dil'} (--column hdop=Dil)"
    if not isinstance(given, Mapping | None):
        raise InputError(f"columns is {given!r}. Give each role its column, as in {example}.")
    for role, name in (given or {}).items():
        if quality_role(role) is None or not isinstance(name, str):
            raise InputError(
                f"columns has {role!r}: {name!r}. Give a role, then its column, as in {example}. "
                f"The roles are hdop, {', '.join(QUALITY_ROLES)}."
            )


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
        n_date = _date_columns(table, names)
        source = TimeSource(names[:n_date], names[n_date:])
    else:
        source = find_time(table)
    require_zone(table, source, options.tz)
    return source


def _date_columns(table: pd.DataFrame, names: list[Hashable]) -> int:
    """Count the date's columns: itself; the year and its day; or year, month and day."""
    if len(names) > 1 and parts_named(names[:1], DATE_PARTS[0]):
        is_month = parts_named(names[1:2], DATE_PARTS[1])
        is_day = parts_named(names[1:2], DAY_OF_YEAR + DATE_PARTS[2])
        if is_day or (not is_month and (to_numbers(table[names[1]]) > 12).any()):
            return 2
    return 1 if len(names) < 3 or parts_named(names[1:2], HOUR) else 3
