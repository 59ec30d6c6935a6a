"""The second step of reading: any piece of a table becomes fixes, under its schema."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, as_text, as_type, is_missing
from movecleaner.io.field_names import free_name
from movecleaner.io.files import about
from movecleaner.io.read.autumn import FindRounds, by_row_order
from movecleaner.io.read.coordinates import make_points, read_xy
from movecleaner.io.read.header import LAYOUT, ZONE_IN_TITLE
from movecleaner.io.read.options import BY_FILE, Options
from movecleaner.io.read.schema import Schema
from movecleaner.io.read.sources import Make
from movecleaner.io.read.swapped import refuse_swapped
from movecleaner.io.read.tidy import UNREAD_ROW
from movecleaner.io.read.times import read_times, with_zeros
from movecleaner.io.read.utm import from_zones
from movecleaner.tables.columns import CHOSEN, CLASS_COLUMN, FILE_TRACK, track_ids, utc_times
from movecleaner.tracks.animals import (
    Verdict,
    check_animals,
    find_animals,
    label_columns,
    several_animals,
)

JOINED_TIME = "timestamp_utc"  # The first of the aliases, so that it is found again.
UNREAD_TIME = "unread_time"
STATED_ORDER = {
    "day": "dayfirst=True (--dayfirst)",
    "month": "dayfirst=False (--monthfirst)",
    **dict.fromkeys(["year", None], "yearfirst=True (--yearfirst)"),
}

logger = logging.getLogger("movecleaner")


class Unread(NamedTuple):
    """The cells of a piece that have one fault: how many, and the first of them."""

    fault: str
    n_rows: int
    cell: str
    row: int

    @classmethod
    def of(cls, fault: str, cells: pd.Series, first_row: int) -> "Unread":
        if cells.empty:
            return cls(fault, 0, "", 0)
        return cls(fault, len(cells), cells.iloc[0], first_row + cells.index[0] + 1)


def parse(
    piece: pd.DataFrame, schema: Schema, first_row: int = 0, find_rounds: FindRounds | None = None
) -> tuple[gpd.GeoDataFrame, list[Unread]]:
    """Return the rows with their points, times in UTC and types, and what could not be read."""
    piece, source, faulty = schema.plain_numbers(piece), schema.time, {}
    if UNREAD_ROW in piece:
        unread = as_text(piece[UNREAD_ROW])
        faulty["too many cells or a fault, and the text is in 'unread_row'"] = unread[unread != ""]
    points = _points(piece, schema, first_row, faulty)
    find_rounds = find_rounds or by_row_order(piece[schema.track])
    date, clock = source.cells(piece)
    clock = with_zeros(clock) if schema.six_digit_clock else clock
    times = read_times(date, clock, schema.order, schema.zone, find_rounds)
    unread = as_text(piece.loc[times.isna(), source.names[-1]])
    faulty[f"no readable time in {source}"] = unread[~is_missing(unread)]

    geometry = piece.geometry.name if isinstance(piece, gpd.GeoDataFrame) else None
    names = list(map(str, piece.columns))
    renamed = {} if geometry else {"geometry": free_name("geometry_text", names)}
    fixes = {renamed.get(name, name): values for name, values in piece.items()}
    time = source.names[0]
    if len(source.names) > 1 or source.is_local():  # UTC must not stand under a local name.
        time = free_name(JOINED_TIME, names)
    elif not is_missing(unread).all():
        fixes[free_name(UNREAD_TIME, names)] = unread.reindex(piece.index, fill_value="")
    fixes[time] = times
    for name, values in fixes.items():
        if values.dtype == TEXT:
            fixes[name] = as_type(values, schema.types.get(name, "text"), schema.decimal)
    fixes[geometry or "geometry"] = points
    table = gpd.GeoDataFrame(fixes, geometry=geometry or "geometry", copy=False)
    table.attrs = {key: v for key, v in piece.attrs.items() if key not in (LAYOUT, ZONE_IN_TITLE)}
    table.attrs |= {CHOSEN["time"]: time, CHOSEN["track"]: schema.track}
    table.attrs |= {CLASS_COLUMN: schema.argos_class} if schema.argos_class else {}
    return table, [Unread.of(fault, cells, first_row) for fault, cells in faulty.items()]


def with_hidden_track(make: Make, schema: Schema, options: Options) -> tuple[Make, Schema]:
    """Take an unrecognised column as the track if it tells animals apart. Raise if in doubt."""
    if options.track or FILE_TRACK not in make.sample.attrs:
        return make, schema
    taken = {schema.track, *schema.time.names, *(schema.position or ()), *schema.quality}
    if not label_columns(make.sample.drop(columns=taken)):
        return make, schema
    fixes = parse(make.sample, schema)[0]
    others = fixes.drop(columns=taken - {fixes.attrs[CHOSEN["time"]]}, errors="ignore")
    name, verdict = find_animals(others, pd.factorize(fixes[schema.track])[0])
    if verdict == Verdict.perhaps:
        raise several_animals(name, if_not=f"If each file is one animal, give track={BY_FILE!r}.")
    if verdict == Verdict.no:
        return make, schema
    types = {**schema.types, name: "text"}  # As in any track column, 7 is a name.
    return make.by_column(name), replace(schema, track=name, types=types)


def conclude(
    schema: Schema, n_rows: int, faults: Sequence[Unread], to_check: gpd.GeoDataFrame | None
) -> None:
    """Say how a make was read. Raise if, in `to_check`, a guessed track holds several animals."""
    for fault in dict.fromkeys(one.fault for one in faults):
        if found := [one for one in faults if one.fault == fault and one.n_rows]:
            count, first = sum(one.n_rows for one in found), found[0]
            rows = "1 row has" if count == 1 else f"{count:,} rows have"
            logger.warning(f"{schema.shown}: {rows} {fault}: {first.cell!r} in row {first.row}.")
    if to_check is not None:
        with about(schema.shown):
            check_animals(to_check, schema.track)
    logger.info(f"{schema.shown}: {n_rows:,} rows. {schema.roles}")


def check_dates(fixes: gpd.GeoDataFrame, schema: Schema) -> None:
    """Raise if day and month seem to be swapped. Only whole tracks can show that."""
    if not schema.is_order_given:
        wall = utc_times(fixes).dt.tz_convert(schema.zone).dt.tz_localize(None)
        refuse_swapped(wall, track_ids(fixes), fixes.geometry.array, STATED_ORDER[schema.order])


def _points(
    piece: pd.DataFrame, schema: Schema, first_row: int, faulty: dict[str, pd.Series]
) -> gpd.array.GeometryArray:
    """Return the points. The cells that are no numbers are put into `faulty`."""
    if schema.position is None:
        return piece.geometry.set_crs(schema.crs, allow_override=True).array
    x, y = read_xy(piece, schema.position, run_together=schema.run_together)
    for name, numbers in zip(schema.position, (x, y), strict=True):
        if piece[name].dtype.kind in "iuf":  # Every cell is a number or a blank.
            continue
        unread = as_text(piece.loc[np.isnan(numbers), name])
        if len(header := unread[unread.isin([str(other) for other in piece if other != name])]):
            raise InputError(
                f"Row {first_row + header.index[0] + 1} is a second header, with "
                f"{header.iloc[0]!r} under {name!r}. Keep tables with different columns in "
                "separate files."
            )
        faulty[f"no readable number in {name!r}"] = unread[~is_missing(unread)]
    if schema.utm_zone is not None:
        x, y = from_zones(x, y, piece[schema.utm_zone], schema.crs)
    return make_points(x, y, schema.crs)
