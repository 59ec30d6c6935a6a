"""The first step of reading: look at a table, whole or in pieces, and decide how to read it."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.cells import (
    TEXT,
    common_type,
    marks_thousands,
    narrowest,
    sample,
    without_thousands,
)
from movecleaner.io.read.coordinates import (
    CRS_OPTION,
    are_run_together,
    own_crs,
    read_xy,
    settle_crs,
)
from movecleaner.io.read.dates import Order, date_order
from movecleaner.io.read.header import LAYOUT
from movecleaner.io.read.options import Options, position_columns, time_source
from movecleaner.io.read.time_columns import no_times
from movecleaner.io.read.time_source import TimeSource
from movecleaner.io.read.times import count_dates, is_six_digits, read_times
from movecleaner.io.read.utm import zone_column
from movecleaner.tables.columns import (
    ALIASES,
    CHOSEN,
    CIRCUMSTANCES,
    QUALITY_ROLES,
    named,
    plain_name,
    track_names,
)
from movecleaner.tables.quality import class_columns, quality_columns

LENGTHS = ("height_m", "error_m", "semi_major_m", "semi_minor_m")
# Calls a function on each piece of a table, here or on a cluster, and returns the results.
EachPiece: TypeAlias = Callable[[Callable[..., Any]], Iterable[Any]]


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

    def plain_numbers(self, piece: pd.DataFrame) -> pd.DataFrame:
        """Return a piece without the marks between its thousands."""
        marked = (piece[name] for name in self.thousands if piece[name].dtype == TEXT)
        plain = {cells.name: without_thousands(cells, self.decimal) for cells in marked}
        return piece.assign(**plain) if plain else piece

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


def decide(shown: str, rows: pd.DataFrame, each_piece: EachPiece, options: Options) -> Schema:
    """Return the schema: the roles from some `rows`, and the types and date order from all."""
    position = position_columns(rows, options)
    in_degrees = options.crs is None or options.crs.is_geographic
    run_together = bool(position and in_degrees and are_run_together(rows, position))
    crs, utm_zone = _system(rows, position, run_together, options)
    time = time_source(rows, options)
    date, clock = time.cells(rows)
    if len(rows) and read_times(date, clock).isna().all():
        raise no_times(rows, time)
    decimal = "," if position and sample(rows[position[1]]).str.contains(",").any() else "."
    # Beside decimal commas, 1.234 is surely 1234 only in a length. It could be a battery's volts.
    lengths = [n for role in LENGTHS for n in quality_columns(rows, role) if rows[n].dtype == TEXT]
    roles, classes = [r for r in QUALITY_ROLES if r not in CIRCUMSTANCES], [*class_columns(rows)]
    quality = [name for role in roles for name in quality_columns(rows, role)]
    schema = Schema(
        shown=shown,
        layout=rows.attrs.get(LAYOUT, {}),
        track=rows.attrs[CHOSEN["track"]],
        time=time,
        zone=time.zone(options.tz),
        position=position,
        crs=crs,
        utm_zone=utm_zone,
        argos_class=unnamed_classes(rows, classes),
        decimal=decimal,
        thousands=tuple(name for name in lengths if marks_thousands(rows[name], decimal)),
        run_together=run_together,
        six_digit_clock=clock is not None and is_six_digits(clock),
        quality=tuple(dict.fromkeys([*quality, *classes])),
        is_order_given=options.dayfirst is not None or options.yearfirst is not None,
    )
    dates, types = zip(*each_piece(partial(_survey, schema=schema)), strict=True)
    counts = pd.concat(dates).groupby(level=0, sort=False).sum()
    names = [name for name in rows if any(name in piece for piece in types)]
    return replace(
        schema,
        order=date_order(counts, options.dayfirst, options.yearfirst),
        types={name: common_type(piece.get(name, "blank") for piece in types) for name in names},
    )


def unnamed_classes(rows: pd.DataFrame, classes: Iterable[Hashable]) -> Hashable | None:
    """Return that of the `class_columns` whose name does not tell what it is."""
    return min(set(classes) - set(named(rows, *ALIASES["argos_class"])), key=str, default=None)


def _survey(
    piece: pd.DataFrame, schema: Schema, numbers: dict[Hashable, Any] | None = None
) -> tuple[pd.Series, dict[Hashable, str]]:
    """Return a piece's dates and types. The columns cast on the way are put into `numbers`."""
    labels = [schema.track, *schema.time.names, *track_names(piece.columns)]
    types = {}
    for name, values in schema.plain_numbers(piece).items():
        if values.dtype == TEXT:
            types[name], cast = (
                ("text", None) if name in labels else narrowest(values, schema.decimal)
            )
            if numbers is not None and cast is not None:
                numbers[name] = cast
    return count_dates(schema.time.cells(piece)[0]), types


def _system(
    rows: pd.DataFrame, xy: tuple[Hashable, Hashable] | None, run_together: bool, options: Options
) -> tuple[CRS, Hashable | None]:
    """Return the system of the coordinates, and the column of their UTM zones if it matters."""
    if xy is None:
        return own_crs(rows, options.crs), None
    x, y = read_xy(rows, xy, strict=True, run_together=run_together)
    if (zone := zone_column(rows, x, y, options.crs)) is not None:
        return options.crs or CRS(4326), zone
    crs = settle_crs(x, y, options.crs, xy)
    if options.crs is None and re.search("easting|utm", plain_name(xy[0])):
        raise InputError(f"{xy[0]!r} and {xy[1]!r} name a grid. Give its system with {CRS_OPTION}.")
    in_degrees = xy[0] in named(rows, *ALIASES["lon"]) and not (np.abs(x) > 360).any()
    if in_degrees and not crs.is_geographic:
        raise InputError(
            f"crs= (--crs) is {crs.name}, but {xy[0]!r} and {xy[1]!r} hold degrees. It says "
            "what the file's coordinates are: leave it out, and use to_crs afterwards."
        )
    return crs, None
