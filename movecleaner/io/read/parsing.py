"""The second step of reading: any piece of a table becomes fixes, under its schema."""

import logging

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, as_text, as_type, is_missing
from movecleaner.io.field_names import free_name
from movecleaner.io.read.coordinates import make_points, read_xy
from movecleaner.io.read.header import LAYOUT, ZONE_IN_TITLE
from movecleaner.io.read.schema import Schema
from movecleaner.io.read.swapped import refuse_swapped
from movecleaner.io.read.tidy import UNREAD_ROW
from movecleaner.io.read.times import read_times
from movecleaner.io.read.utm import from_zones
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.columns import CHOSEN, CLASS_COLUMN

JOINED_TIME = "timestamp_utc"  # The first of the aliases, so that it is found again.
UNREAD_TIME = "unread_time"
STATED_ORDER = {
    "day": "dayfirst=True (--dayfirst)",
    "month": "dayfirst=False (--monthfirst)",
    **dict.fromkeys(["year", None], "yearfirst=True (--yearfirst)"),
}

logger = logging.getLogger("movecleaner")


def parse(piece: pd.DataFrame, schema: Schema) -> gpd.GeoDataFrame:
    """Return the rows with their points, their times in UTC, and their columns' types."""
    shown, source = schema.shown, schema.time
    if UNREAD_ROW in piece:
        unread = as_text(piece[UNREAD_ROW])
        _tell_unread(
            shown,
            "too many cells or a fault, and the text is in 'unread_row'",
            unread,
            unread != "",
        )
    points = _points(piece, schema)
    times = read_times(*source.cells(piece), schema.order, schema.zone, piece[schema.track])
    if not schema.is_order_given:
        wall = times.dt.tz_convert(schema.zone).dt.tz_localize(None)
        refuse_swapped(wall, piece[schema.track], points, STATED_ORDER[schema.order])
    unread = as_text(piece.loc[times.isna(), source.names[-1]])
    _tell_unread(shown, f"no readable time in {source}", unread, ~is_missing(unread))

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
    return table


def _points(piece: pd.DataFrame, schema: Schema) -> gpd.array.GeometryArray:
    if schema.position is None:
        return piece.geometry.set_crs(schema.crs, allow_override=True).array
    x, y = read_xy(piece, schema.position, run_together=schema.run_together)
    for name, numbers in zip(schema.position, (x, y), strict=True):
        if piece[name].dtype.kind in "iuf":  # Every cell is a number or a blank.
            continue
        unread = as_text(piece.loc[np.isnan(numbers), name])
        if len(header := unread[unread.isin([str(other) for other in piece if other != name])]):
            raise InputError(
                f"Row {header.index[0] + 1} is a second header, with {header.iloc[0]!r} under "
                f"{name!r}. Keep tables with different columns in separate files."
            )
        _tell_unread(schema.shown, f"no readable number in {name!r}", unread, ~is_missing(unread))
    if schema.utm_zone is not None:
        x, y = from_zones(x, y, piece[schema.utm_zone], schema.crs)
    return make_points(x, y, schema.crs)


def _tell_unread(shown: str, fault: str, cells: pd.Series, unread: Mask) -> None:
    if len(cells := cells[unread]):
        rows = "1 row has" if len(cells) == 1 else f"{len(cells):,} rows have"
        logger.warning(f"{shown}: {rows} {fault}: {cells.iloc[0]!r} in row {cells.index[0] + 1}.")
