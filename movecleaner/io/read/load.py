"""Load tracking files as one GeoDataFrame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from movecleaner.errors import InputError
from movecleaner.io.field_names import free_name
from movecleaner.io.files import PathLike, find_files, protect, removed_path
from movecleaner.io.read import overlaps, sources
from movecleaner.io.read.deciding import decide, is_ready
from movecleaner.io.read.frames import as_frame, plain_frame
from movecleaner.io.read.options import Options
from movecleaner.io.read.schema import JOINED_TIME, Schema, conclude, parse
from movecleaner.io.read.swapped import refuse_swapped
from movecleaner.io.record import merge_provenance, restore_verdicts
from movecleaner.io.text import ENCODING
from movecleaner.tables.columns import CHOSEN, CLASS_COLUMN, names_animals
from movecleaner.tables.verdicts import PROVENANCE


def read(
    path: PathLike | Iterable[PathLike] | pd.DataFrame | Any,
    time: str | Sequence[str] | None = None,
    track: str | None = None,
    lon: str | None = None,
    lat: str | None = None,
    crs: Any = None,
    dayfirst: bool | None = None,
    tz: str = "UTC",
    *,
    yearfirst: bool | None = None,
    names: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> gpd.GeoDataFrame:
    """Load tracking data, as a tag, a portal or a spreadsheet wrote them.

    The options are needed only where a file leaves doubt, and the error then names the one to
    give. A row whose time or position cannot be read is kept, without it.

    Parameters
    ----------
    path : path, list of paths, or table
        Text, a workbook, NMEA, JSON, GPX, a GIS file or one of R's, plain or packed; a folder, or
        a pattern such as ``"tags/*.csv"``; or a DataFrame, a GeoDataFrame, or a MovingPandas
        trajectory or collection. A file that names no animal gives its own name to its track.
    time : str, optional
        The column of times, or the columns of dates and of times, as ``"Date+Time"``.
    track : str, optional
        The column that tells the animals apart, or ``"file"`` if each file is one animal.
    lon, lat : str, optional
        The columns of longitude and latitude, or of x and y.
    crs : str or int, optional
        The system of the file's coordinates, such as ``"EPSG:32632"``, if they are not degrees.
    dayfirst : bool, optional
        Whether 03/04/2024 is in April. By default the whole column decides.
    tz : str
        The zone of times that state none, such as ``"Europe/Berlin"``.
    yearfirst : bool, optional
        Whether 24/03/04 is in 2024. By default the whole column decides.
    names : list of str, optional
        A name for each column, for text or a workbook without a header.
    columns : mapping of str to str, optional
        Quality columns that are not recognised, such as ``{"hdop": "Dil", "satellites": "SV"}``.
    encoding : str, optional
        That of text or a Shapefile, such as ``"cp1251"``, if names come out garbled.

    Returns
    -------
    GeoDataFrame
        Every row and column of the files, with the times in UTC.

    Raises
    ------
    InputError
        If a file cannot be read, or could be read in more than one way.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("ada.csv").write_text("Date;Time;Lat;Long\\n31.03.2024;14:05;47,75;9,05")
    >>> fixes = mc.read("ada.csv")
    >>> fixes.move.track_id[0], fixes.move.time[0], fixes.geometry[0]
    ('ada', Timestamp('2024-03-31 14:05:00+0000', tz='UTC'), <POINT (9.05 47.75)>)
    """
    options = Options(time, track, lon, lat, crs, dayfirst, tz, yearfirst, names, columns, encoding)
    makes = _load(path, options)
    tables = [read_make(make, options) for make in makes]
    if overlaps.may_overlap(makes):
        tables = _without_overlaps(makes, tables)
    fixes = restore_verdicts(join_makes(tables))
    if isinstance(path, pd.DataFrame) and not any(path.index.names):  # Else it became a column.
        fixes.index = fixes.index if isinstance(path.index, pd.DatetimeIndex) else path.index
    fixes.attrs |= {ENCODING: encoding} if encoding else {}
    return fixes


def read_schema(
    path: PathLike | Iterable[PathLike] | pd.DataFrame | Any, **options: Any
) -> list[Schema]:
    """Say how `read`, with the same arguments, would read some files.

    Returns
    -------
    list of Schema
        One for each make of file. Print it to see the separator, the header's line, the columns'
        roles and types, and the order of day and month.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("ada.csv").write_text("Date;Time;Lat;Long\\n31.03.2024;14:05;47,75;9,05")
    >>> [schema] = mc.read_schema("ada.csv")
    >>> schema.layout["separator"], schema.dayfirst, schema.types["Lat"]
    (';', True, 'float')
    """
    given = Options(**options)
    return [decide(make, partial(_whole, make.rows()), given) for make in _load(path, given)]


def read_whole(paths: Sequence[PathLike], **options: Any) -> gpd.GeoDataFrame:
    """Read files with their removed rows, which some formats of export keep in a file beside."""
    given = [Path(path).expanduser() for path in paths]
    removed = [removed_path(path) for path in given if path.is_file()]
    return read([*dict.fromkeys([*given, *filter(Path.exists, removed)])], **options)


def _load(path: Any, options: Options) -> list[sources.Make]:
    if (frame := as_frame(path)) is not None:
        if frame.empty:
            raise InputError("The table has no rows. Check the file, or the filter that made it.")
        return sources.makes_of_table([sources.Piece.of(plain_frame(frame), options)], options)
    files = find_files(path, tell=True)
    protect(*files)
    return sources.makes_of_files(files, (sources.load_file(f, f, options) for f in files), options)


def _whole(table: pd.DataFrame, survey: Callable[[pd.DataFrame], Any]) -> list[Any]:
    """In memory, a make is one piece."""
    return [survey(table)]


def read_make(make: sources.Make, options: Options) -> gpd.GeoDataFrame:
    """Return the fixes of a make that is in memory, and say how they were read."""
    if is_ready(table := make.rows(), options):
        return table
    schema = decide(make, partial(_whole, table), options)
    is_same_track = schema.track == table.attrs[CHOSEN["track"]]
    fixes, unread = parse(table if is_same_track else make.rows(), schema)
    refuse_swapped(fixes, schema)
    is_guessed = options.track is None and names_animals(fixes)
    conclude(schema, len(fixes), unread, fixes if is_guessed else None)
    return fixes


def _without_overlaps(makes: list[sources.Make], tables: list[Any]) -> list[gpd.GeoDataFrame]:
    """Leave out the files that are copies, and make one track of each tag's downloads."""
    shown = [
        pd.Categorical([str(s.shown) for s, _ in m.pieces]).repeat([p.size for _, p in m.pieces])
        for m in makes
    ]
    pieces: list[Any] = [[bare.copy] for bare in map(overlaps.bare_fixes, tables, shown)]
    copies, tags = overlaps.find_overlaps(makes, tables, pieces, lambda tasks: [t() for t in tasks])
    if copies:
        tables = [table[~own.isin(copies)] for table, own in zip(tables, shown, strict=True)]
    return [overlaps.with_tags(t.reset_index(drop=True), tags) for t in tables if len(t)]


def join_makes(tables: list[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Stack files of different makes, with one column for the time and one for the track."""
    if len(tables) == 1:
        return tables[0]
    attrs = {k: v for k, v in tables[0].attrs.items() if all(t.attrs.get(k) == v for t in tables)}
    for key, usual in (CHOSEN["time"], JOINED_TIME), (CHOSEN["track"], sources.ADDED_TRACK):
        if key not in attrs:
            others = [name for table in tables for name in table if name != table.attrs[key]]
            attrs[key] = free_name(usual, others)
            for table in tables:
                table[attrs[key]] = table[table.attrs[key]]
    if len(classes := {table.attrs.get(CLASS_COLUMN) for table in tables} - {None}) == 1:
        attrs[CLASS_COLUMN] = classes.pop()  # Argos tags among others.
    crs = tables[0].crs if all(table.crs == tables[0].crs for table in tables) else CRS(4326)
    tables = [table.to_crs(crs) for table in tables]
    tables = [t if t.geometry.name == "geometry" else t.rename_geometry("geometry") for t in tables]
    names = list(dict.fromkeys(name for table in tables for name in table))
    # A column that one file leaves blank must not decide the type of the others' values.
    filled = [t.loc[:, t.notna().any() | (t.columns == "geometry")] for t in tables]
    joined = pd.concat(filled, ignore_index=True).reindex(columns=names)
    for name in joined.columns[joined.dtypes == "object"]:  # True, false, and other makes' blanks.
        if pd.api.types.infer_dtype(joined[name]) == "boolean":
            joined[name] = joined[name].astype("boolean")
    # The kept and the removed rows of one run carry the same record, which counts once.
    if merged := merge_provenance(dict.fromkeys(table.attrs.get(PROVENANCE) for table in tables)):
        attrs[PROVENANCE] = merged
    joined.attrs = attrs
    return joined
