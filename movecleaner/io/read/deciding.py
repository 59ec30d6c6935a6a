"""Look at a make, whole or in pieces, and decide on its schema."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd

from movecleaner.io.cells import TEXT, as_text, common_type, marks_thousands, narrowest, sample
from movecleaner.io.files import about
from movecleaner.io.read.coordinates import are_run_together, position_columns
from movecleaner.io.read.dates import date_order
from movecleaner.io.read.grid import LAYOUT
from movecleaner.io.read.options import BY_FILE, Options
from movecleaner.io.read.schema import Schema, parse, plain_numbers
from movecleaner.io.read.sources import Make
from movecleaner.io.read.systems import find_system
from movecleaner.io.read.time_columns import time_source
from movecleaner.io.read.times import SIX_DIGITS, count_dates
from movecleaner.tables import columns
from movecleaner.tables.quality import class_columns, quality_columns
from movecleaner.tables.verdicts import PROVENANCE
from movecleaner.tracks.animals import Verdict, find_animals, label_columns, several_animals

LENGTHS = ("height_m", "error_m", "semi_major_m", "semi_minor_m")
STATED = [role for role in columns.QUALITY_ROLES if role not in columns.CIRCUMSTANCES]
# Calls a function on each piece of a table, here or on a cluster, and returns the results.
EachPiece: TypeAlias = Callable[[Callable[[pd.DataFrame], Any]], Iterable[Any]]


def is_ready(table: pd.DataFrame, options: Options) -> bool:
    """Say whether a table is a cleaned export, which needs no schema."""
    times = table.get(table.attrs.get(columns.CHOSEN["time"]))
    in_utc = times is not None and times.dtype == "datetime64[us, UTC]"
    is_export = in_utc and PROVENANCE in table.attrs and isinstance(table, gpd.GeoDataFrame)
    return is_export and not options.named_columns and options.crs is None


def decide(make: Make, each_piece: EachPiece, options: Options) -> Schema:
    """Return the schema: the roles from a sample, and the types and date order from all rows.

    If a column of an unknown name proves to tell the animals apart, the make is given it too.
    """
    with about(make.shown):
        schema = _roles(make.shown, rows := make.sample, options)
        dates, types = zip(*each_piece(partial(_survey, schema=schema)), strict=True)
        counts = pd.concat(dates).groupby(level=0, sort=False).sum()
        order = date_order(counts, options.dayfirst, options.yearfirst)
    names = [name for name in rows if any(name in piece for piece in types)]
    kinds = {name: common_type(piece.get(name, "blank") for piece in types) for name in names}
    schema = replace(schema, order=order, types=kinds)
    is_by_file = not options.track and columns.FILE_TRACK in rows.attrs
    if not is_by_file or (track := _hidden_track(rows, schema)) is None:
        return schema
    make.column = track
    del make.sample
    return replace(schema, track=track, types=kinds | {track: "text"})  # There, 7 is a name.


def _roles(shown: str, rows: pd.DataFrame, options: Options) -> Schema:
    position = position_columns(rows, options)
    in_degrees = options.crs is None or options.crs.is_geographic
    run_together = bool(position and in_degrees and are_run_together(rows, position))
    crs, utm_zone = find_system(rows, position, run_together, options.crs)
    time = time_source(rows, options)
    clock = time.cells(rows)[1]
    decimal = "," if position and sample(rows[position[1]]).str.contains(",").any() else "."
    # Beside decimal commas, 1.234 is surely 1234 only in a length. It could be a battery's volts.
    lengths = [n for role in LENGTHS for n in quality_columns(rows, role) if rows[n].dtype == TEXT]
    quality, classes = [n for r in STATED for n in quality_columns(rows, r)], [*class_columns(rows)]
    return Schema(
        shown=shown,
        layout=rows.attrs.get(LAYOUT, {}),
        track=rows.attrs[columns.CHOSEN["track"]],
        time=time,
        zone=time.zone(options.tz),
        position=position,
        crs=crs,
        utm_zone=utm_zone,
        argos_class=unnamed_classes(classes),
        decimal=decimal,
        thousands=tuple(name for name in lengths if marks_thousands(rows[name], decimal)),
        run_together=run_together,
        six_digit_clock=clock is not None and bool(as_text(clock).str.fullmatch(SIX_DIGITS).any()),
        quality=tuple(dict.fromkeys([*quality, *classes])),
        is_order_given=options.dayfirst is not None or options.yearfirst is not None,
    )


def unnamed_classes(classes: list[Hashable]) -> Hashable | None:
    """Return that of the `class_columns` whose name does not tell what it is."""
    listed = columns.matching(classes, *columns.ALIASES["argos_class"])
    return min(set(classes) - set(listed), key=str, default=None)


def _survey(piece: pd.DataFrame, schema: Schema) -> tuple[pd.Series, dict[Hashable, str]]:
    """Return a piece's dates and types. Its numbers stay cast, since once is enough."""
    dates, types = count_dates(schema.time.cells(piece)[0]), dict[Hashable, str]()
    labels = [schema.track, *schema.time.names, *columns.track_names(piece.columns)]
    for name, values in plain_numbers(piece, schema).items():
        if values.dtype == TEXT and name in labels:
            types[name] = "text"
        elif values.dtype == TEXT:
            types[name], piece[name] = narrowest(values, schema.decimal)
    return dates, types


def _hidden_track(rows: pd.DataFrame, schema: Schema) -> Hashable | None:
    """Return an unrecognised column that tells animals apart. Raise if in doubt."""
    taken = {schema.track, *schema.time.names, *(schema.position or ()), *schema.quality}
    if not label_columns(rows.drop(columns=taken)):
        return None
    fixes = parse(rows, schema)[0]
    others = fixes.drop(columns=taken - {fixes.attrs[columns.CHOSEN["time"]]}, errors="ignore")
    name, verdict = find_animals(others, pd.factorize(fixes[schema.track])[0])
    if verdict == Verdict.perhaps:
        with about(schema.shown):
            advice = f"If each file is one animal, give track={BY_FILE!r}."
            raise several_animals(name, if_not=advice)
    return name if verdict == Verdict.yes else None
