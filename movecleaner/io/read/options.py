"""What a user can tell the reader."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from movecleaner.errors import InputError
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.times import time_zone
from movecleaner.io.text import ENCODING_OPTION
from movecleaner.tables.columns import QUALITY_ROLES, describe_columns, named, quality_role

BY_FILE = "file"  # As `track`: each file is one animal, whatever its columns suggest.
EXAMPLE = "columns={'hdop': 'Dil'} (--column hdop=Dil)"


class Cutting(NamedTuple):
    """How a file that may not fit in memory is cut into pieces, and where those are stored."""

    piece_bytes: int
    folder: Path
    store: Callable[[pd.DataFrame, Path], Path]


@dataclass
class Options:
    """What the user told `read`, checked, and with the CRS and the zone looked up."""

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
    cutting: Cutting | None = None  # For an archive.
    trim: bool = True  # The hand-back keeps the spaces around a cell: "Ada " is another animal.

    def __post_init__(self) -> None:
        for name in "dayfirst", "yearfirst":
            if getattr(self, name) not in (None, True, False):
                raise InputError(f"{name} is {getattr(self, name)!r}. Give True or False.")
        if self.yearfirst and self.dayfirst is not None:
            raise InputError(
                "yearfirst means year, month, day. Leave out dayfirst (or --monthfirst)."
            )
        if not isinstance(self.time, str | Sequence | None):
            raise InputError(f"time is {self.time!r}. Give the name of a column.")
        if not isinstance(given := self.columns, Mapping | None):
            raise InputError(f"columns is {given!r}. Give each role its column, as in {EXAMPLE}.")
        for role, name in (self.columns or {}).items():
            if quality_role(role) is None or not isinstance(name, str):
                raise InputError(
                    f"columns has {role!r}: {name!r}. Give a role, then its column, as in "
                    f"{EXAMPLE}. The roles are hdop, {', '.join(QUALITY_ROLES)}."
                )
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
            self.crs = None if self.crs is None else CRS.from_user_input(self.crs)
        except CRSError as error:
            fault = f"crs is {self.crs!r}, which is unknown. Give a code such as 'EPSG:32632'."
            raise InputError(fault) from error
        except (LookupError, TypeError) as error:
            fault = f"The encoding {self.encoding!r} is unknown. Give {ENCODING_OPTION}."
            raise InputError(fault) from error
        self.tz = time_zone(self.tz).key
        self.names = None if self.names is None else _names(self.names)

    @property
    def time_names(self) -> list[str]:
        return self.time.split("+") if isinstance(self.time, str) else list(self.time or ())

    @property
    def named_columns(self) -> tuple[str, ...]:
        """The columns that the user named."""
        track = None if self.track == BY_FILE else self.track
        return (*self.time_names, *filter(None, [track, self.lon, self.lat]))


def _names(given: Any) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    if not pd.api.types.is_list_like(names) or not all(isinstance(name, str) for name in names):
        raise InputError(f"names is {given!r}. Give a list, as in names=['time', 'lat', 'lon'].")
    return [name.strip() for name in names]


def column(table: pd.DataFrame, option: str, name: str | None, flag: str = "") -> Hashable:
    """Return the column that an option names, in whatever case and spacing."""
    if name is None or name in table.columns:
        return name
    if found := named(table, name):
        return found[0]
    raise NoFixesError(
        f"{option}= (--{flag or option}) names the column {name!r}, but there are only "
        f"{describe_columns(table)}."
    )
