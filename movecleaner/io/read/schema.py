"""How a make of file is read, and the reading of any piece of it under that schema."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, as_text, as_type, filled, without_thousands
from movecleaner.io.field_names import free_name
from movecleaner.io.files import about
from movecleaner.io.read.coordinates import points_at, read_xy
from movecleaner.io.read.dates import Order
from movecleaner.io.read.grid import LAYOUT, UNREAD_ROW, ZONE_IN_TITLE
from movecleaner.io.read.systems import from_zones
from movecleaner.io.read.time_source import TimeSource
from movecleaner.io.read.times import Written, with_zeros, written_times
from movecleaner.tables.columns import CHOSEN, CLASS_COLUMN
from movecleaner.tracks.animals import check_animals

JOINED_TIME = "timestamp_utc"  # The first of the aliases, so that it is found again.
UNREAD_TIME = "unread_time"

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True, repr=False)
class Schema:
    """How files of one make are read. Print it to see what `read` has decided.

    Attributes
    ----------
    shown : str
        The files.
    layout : mapping
        For delimited text, its ``encoding``, its ``separator``, and the ``line`` of its header.
    track, time, position
        The columns of the animal; of the date and the clock; and of x and y, or None.
    zone, crs
        The zone of times that state none, and the system of the points.
    utm_zone, argos_class : str or None
        The column of each row's UTM zone; that of Argos classes, if its name does not tell.
    decimal : str
        The decimal mark.
    thousands : tuple of str
        The heights and errors that have a mark between thousands, as in 1,234.
    run_together : bool
        Whether the coordinates are degrees and minutes, as 4816.19 for 48° 16.19'.
    six_digit_clock : bool
        Whether times of day are spelled as in 143000, so that 500 is five minutes past midnight.
    order : {"day", "month", "year", None}
        What comes first in a date such as 03/04/05. None if no date is spelled so.
    is_order_given : bool
        Whether the user said so. If not, dates that seem to have been swapped are refused.
    types : mapping of str to str
        What each column of text becomes: "text", "bool", "int", "long" or "float".
    quality : tuple of str
        The columns in which the tag reports how good each fix is.
    """

    shown: str
    layout: Mapping[str, Any]
    track: Hashable
    time: TimeSource
    zone: str
    position: tuple[Hashable, Hashable] | None
    crs: CRS
    utm_zone: Hashable | None
    argos_class: Hashable | None
    decimal: str
    thousands: tuple[Hashable, ...] = ()
    run_together: bool = False
    six_digit_clock: bool = False
    order: Order = None
    is_order_given: bool = False
    types: Mapping[Hashable, str] = field(default_factory=dict)
    quality: tuple[Hashable, ...] = ()

    @property
    def dayfirst(self) -> bool | None:
        """Whether 03/04/2024 is in April. None if no date ends with its year."""
        return self.order == "day" if self.order in ("day", "month") else None

    def __repr__(self) -> str:
        order = f"{self.order} first" if self.order else "not in doubt"
        lines = {
            **{name.replace("line", "header line"): repr(v) for name, v in self.layout.items()},
            "decimal mark": repr(self.decimal),
            "roles": self.roles,
            "date order": order,
            "types": ", ".join(f"{name}: {kind}" for name, kind in self.types.items()),
        }
        return "\n  ".join([self.shown, *(f"{name:<14}{text}" for name, text in lines.items())])

    @property
    def roles(self) -> str:
        """A line on the columns of the time, the track, the position and its quality."""
        place = " and ".join(map(repr, self.position)) if self.position else "its points"
        place += " as degrees and minutes" * self.run_together
        place += f" in the zones of {self.utm_zone!r}" * bool(self.utm_zone)
        quality = "No DOP, satellite count or stated error was found."
        if filled := [repr(name) for name in self.quality if self.types.get(name) != "blank"]:
            quality = f"Quality from {', '.join(filled)}."
        encoding = self.layout.get("encoding", "utf")
        quality += f" Text read as {encoding}." * (not encoding.startswith("utf"))
        return (
            f"Time from {self.time} ({self.zone} unless stated), track from {self.track!r}, "
            f"position from {place} ({self.crs.name}). {quality}"
        )


class Unread(NamedTuple):
    """The cells of a piece that have one fault: how many, and the first of them."""

    fault: str
    n_rows: int
    example: str


def parse(
    piece: pd.DataFrame, schema: Schema, is_first: pd.Series | None = None
) -> tuple[gpd.GeoDataFrame, list[Unread]]:
    """Return the rows with their points, times in UTC and types, and what could not be read.

    The index numbers the rows of the whole make, and `is_first` is the whole's `first_rounds`.
    """
    fixes, source, faulty = dict(plain_numbers(piece, schema).items()), schema.time, {}
    if UNREAD_ROW in piece:
        unread = as_text(piece[UNREAD_ROW])
        faulty["too many cells or a fault, and the text is in 'unread_row'"] = unread[unread != ""]
    with about(schema.shown):
        points = _points(piece, schema, faulty)
    times = piece_times(piece, schema).in_utc(schema.zone, piece[schema.track], is_first)
    unread = faulty[f"no readable time in {source}"] = filled(piece[source.names[-1]][times.isna()])
    time = source.names[0]
    if len(source.names) > 1 or source.is_local():  # UTC must not stand under a local name.
        time = free_name(JOINED_TIME, piece)
    elif len(unread):
        fixes[free_name(UNREAD_TIME, piece)] = unread.reindex(piece.index, fill_value="")
    fixes[time] = times
    for name, values in fixes.items():
        if values.dtype == TEXT:
            fixes[name] = as_type(values, schema.types.get(name, "text"), schema.decimal)
    if not (geometry := getattr(piece, "active_geometry_name", None)):
        geometry, aside = "geometry", free_name("geometry_text", piece)
        fixes = {aside if name == geometry else name: values for name, values in fixes.items()}
    table = gpd.GeoDataFrame(fixes | {geometry: points}, geometry=geometry, copy=False)
    table.attrs = {key: v for key, v in piece.attrs.items() if key not in (LAYOUT, ZONE_IN_TITLE)}
    table.attrs |= {CHOSEN["time"]: time, CHOSEN["track"]: schema.track}
    table.attrs |= {CLASS_COLUMN: schema.argos_class} if schema.argos_class else {}
    return table, [
        Unread(fault, len(cells), f"{cells.iloc[0]!r} in row {cells.index[0] + 1}")
        for fault, cells in faulty.items()
        if len(cells)
    ]


def plain_numbers(piece: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return a piece without the marks between its thousands."""
    marked = (piece[name] for name in schema.thousands if piece[name].dtype == TEXT)
    return piece.assign(**{c.name: without_thousands(c, schema.decimal) for c in marked})


def piece_times(piece: pd.DataFrame, schema: Schema) -> Written:
    """Return a piece's times, before they are given their zone."""
    date, clock = schema.time.cells(piece)
    return written_times(date, with_zeros(clock) if schema.six_digit_clock else clock, schema.order)


def _points(piece: pd.DataFrame, schema: Schema, faulty: dict[str, pd.Series]) -> Any:
    """Return the points. The cells that are no numbers are put into `faulty`."""
    if schema.position is None:
        return piece.geometry.set_crs(schema.crs, allow_override=True).array
    x, y = read_xy(piece, schema.position, schema.run_together)
    for name, numbers in zip(schema.position, (x, y), strict=True):
        unread = faulty[f"no readable number in {name!r}"] = filled(piece[name][np.isnan(numbers)])
        if len(header := unread[unread.isin([str(other) for other in piece if other != name])]):
            raise InputError(
                f"Row {header.index[0] + 1} is a second header, with {header.iloc[0]!r} under "
                f"{name!r}. Keep tables with different columns in separate files."
            )
    if schema.utm_zone is not None:
        x, y = from_zones(x, y, piece[schema.utm_zone], schema.crs)
    if schema.crs.is_geographic:
        x = np.where((x > 180) & (x <= 360), (x - 360).round(12), x)
    return points_at(np.column_stack([x, y]), schema.crs)


def conclude(
    schema: Schema, n_rows: int, faults: Sequence[Unread], to_check: gpd.GeoDataFrame | None
) -> None:
    """Say how a make was read. Raise if, in `to_check`, a guessed track holds several animals."""
    for fault in dict.fromkeys(one.fault for one in faults):
        found = [one for one in faults if one.fault == fault]
        count = sum(one.n_rows for one in found)
        rows = "1 row has" if count == 1 else f"{count:,} rows have"
        logger.warning(f"{schema.shown}: {rows} {fault}: {found[0].example}.")
    if to_check is not None:
        with about(schema.shown):
            check_animals(to_check, schema.track)
    logger.info(f"{schema.shown}: {n_rows:,} rows. {schema.roles}")
