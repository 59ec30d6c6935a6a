"""Load tracking files as one GeoDataFrame."""

import os
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from movecleaner.cascade.overrides import ACTIONS, OVERRIDE_COLUMNS
from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.io.cells import TEXT
from movecleaner.io.field_names import free_name
from movecleaner.io.files import GIS, PathLike, find_files, stem, unpacked
from movecleaner.io.fixes import JOINED_TIME, Options, column, position_columns, to_fixes
from movecleaner.io.layers import point_layers
from movecleaner.io.read_export import read_export
from movecleaner.io.record import merge_provenance, restore_verdicts
from movecleaner.io.tables import NoFixesError, text_tables
from movecleaner.io.times import time_zone
from movecleaner.io.writing import protect
from movecleaner.tracks.animals import check_animals
from movecleaner.tracks.columns import CHOSEN, FILE_TRACK, names_animals, track_column
from movecleaner.tracks.verdicts import PROVENANCE, has_verdicts

ADDED_TRACK = "track_id"


class Part(NamedTuple):
    """A file, a sheet or a layer, as it was loaded."""

    path: Path
    table: pd.DataFrame


def read(
    path: PathLike | Iterable[PathLike],
    time: str | Sequence[str] | None = None,
    track: str | None = None,
    lon: str | None = None,
    lat: str | None = None,
    crs: Any = None,
    dayfirst: bool | None = None,
    tz: str = "UTC",
) -> gpd.GeoDataFrame:
    """Load tracking data, as a tag, a portal or a spreadsheet wrote them.

    The options are needed only where a file leaves doubt, and the error then names the one to
    give. A row whose time or position cannot be read is kept, without it.

    Parameters
    ----------
    path : path, or list of paths
        Delimited text, a workbook, GPX or a GIS file, plain or packed; or a folder, or a pattern
        such as ``"tags/*.csv"``. A file that names no animal gives its own name to its track.
    time : str, optional
        The column of times, or the columns of dates and of times, as ``"Date+Time"``.
    track : str, optional
        The column that tells the animals apart.
    lon, lat : str, optional
        The columns of longitude and latitude, or of x and y.
    crs : str or int, optional
        The system of the file's coordinates, such as ``"EPSG:32632"``, if they are not degrees.
    dayfirst : bool, optional
        Whether 03/04/2024 is in April. By default the whole column decides.
    tz : str
        The zone of times that state none, such as ``"Europe/Berlin"``.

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
    options = checked(Options(time, track, lon, lat, crs, dayfirst, tz))
    parts = _load(path, options)
    refuse_partly_cleaned(parts)
    # Files of one make are read as one, so that any of them can show the order of day and month.
    makes: dict[Hashable, list[Part]] = defaultdict(list)
    for part, name in zip(parts, file_tracks([part.path for part in parts]), strict=True):
        with about(part.path):
            table = with_track(part.table, name, options)
        makes[make_of(table)].append(Part(part.path, table))
    return restore_verdicts(join_makes([_interpret(alike, options) for alike in makes.values()]))


def checked(options: Options) -> Options:
    """Return what the user gave, with the CRS and the zone looked up."""
    if options.dayfirst not in (None, True, False):
        raise InputError(f"dayfirst is {options.dayfirst!r}. Give True or False.")
    if not isinstance(options.time, str | Sequence | None):
        raise InputError(f"time is {options.time!r}. Give the name of a column.")
    return replace(options, crs=_crs(options.crs), tz=time_zone(options.tz).key)


def make_of(table: pd.DataFrame) -> str:
    """Return a key that the files of one make share."""
    return repr((*table.dtypes.items(), *table.attrs.items(), getattr(table, "crs", None)))


def _crs(crs: Any) -> CRS | None:
    try:
        return None if crs is None else CRS.from_user_input(crs)
    except CRSError as error:
        raise InputError(
            f"crs is {crs!r}, which is unknown. Give a code such as 'EPSG:32632'."
        ) from error


@contextmanager
def about(shown: object) -> Iterator[None]:
    """Start any complaint with the name of its file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{shown}: {error}") from error.__cause__


def _load(path: PathLike | Iterable[PathLike], options: Options) -> list[Part]:
    """Return the tables of fixes. A folder, an archive or a workbook may hold others too."""
    parts: list[Part] = []
    passed_over = []
    for file, by_name in find_files(path).items():
        protect(file)
        n_before = len(parts)
        with unpacked(file) as members:
            for shown, member in members.items():
                try:
                    with about(shown):
                        parts += file_parts(shown, member, options)
                except NoFixesError as error:
                    passed_over.append(error)
        if by_name and len(parts) == n_before:
            raise InputError(*passed_over[-1].args)
    if not parts:
        raise InputError(*passed_over[0].args)
    for reason in passed_over:
        warnings.warn(f"Left out {reason}", MovecleanerWarning, stacklevel=3)
    return [part for part in parts if len(part.table)] or parts[:1]


def refuse_partly_cleaned(parts: list[Part]) -> None:
    """Raise if exports lie among raw files, whose fixes they most likely repeat."""
    paths = {has_verdicts(part.table): part.path for part in parts}
    if len(paths) > 1:
        raise InputError(
            f"{paths[True]} has been cleaned, and {paths[False]} has not. Name the raw files "
            "alone, or keep the cleaned ones in another folder."
        )


def file_parts(shown: Path, file: Path, options: Options) -> list[Part]:
    """Return the tables of fixes in one unpacked file."""
    if (export := read_export(file)) is not None:
        return [Part(shown, export)]
    is_gis = file.suffix.lower() in GIS
    tables = point_layers(file) if is_gis else text_tables(file, options.names)
    usable, faults = {}, {}
    for name, table in tables.items():
        try:
            position_columns(table, options)
            if table.empty:
                raise NoFixesError("It has a header, but no rows.")
            if tuple(table.columns) == OVERRIDE_COLUMNS and table["action"].isin(ACTIONS).all():
                raise NoFixesError("It holds a review's choices, for overrides= (--overrides).")
            usable[name] = table
        except NoFixesError as error:
            faults[table.size] = error
    if not usable:
        raise faults[max(faults)]
    return [Part(shown / name if len(usable) > 1 else shown, t) for name, t in usable.items()]


def file_tracks(paths: list[Path]) -> list[str]:
    """Name each file's track, with its folders if the files' own names repeat."""
    repeats = Counter(map(stem, paths))
    whole = [path.absolute().with_name(stem(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in whole])
    return [p.relative_to(root).as_posix() if repeats[p.name] > 1 else p.name for p in whole]


def with_track(table: pd.DataFrame, file_name: str, options: Options) -> pd.DataFrame:
    """Return the table with a track column, which its `attrs` name."""
    track = column(table, "track", options.track) or track_column(table)
    if track is None:
        track = free_name(ADDED_TRACK, list(table))
        table[track] = pd.Series(file_name, table.index, dtype=TEXT)
        table.attrs[FILE_TRACK] = track
    if table[track].dtype == TEXT:  # macOS spells é as two characters.
        spellings = {
            name: unicodedata.normalize("NFC", name) for name in table[track].dropna().unique()
        }
        if respelled := {old: new for old, new in spellings.items() if old != new}:
            table[track] = table[track].replace(respelled)
    table.attrs[CHOSEN["track"]] = track
    return table


def _interpret(alike: list[Part], options: Options) -> gpd.GeoDataFrame:
    shown = str(alike[0].path) + (f" and {len(alike) - 1} like it" if len(alike) > 1 else "")
    table = pd.concat([part.table for part in alike], ignore_index=True)
    if _is_cleaned(table) and not options.names and options.crs is None:
        return table  # There is nothing to guess, and removed rows may all lack a time or a place.
    with about(shown):
        fixes = to_fixes(table, track := table.attrs[CHOSEN["track"]], options, shown)
        if options.track is None and names_animals(fixes):
            check_animals(fixes, track)
    return fixes


def _is_cleaned(table: pd.DataFrame) -> bool:
    times = table.get(table.attrs.get(CHOSEN["time"]))
    in_utc = times is not None and times.dtype == "datetime64[us, UTC]"
    return in_utc and PROVENANCE in table.attrs and isinstance(table, gpd.GeoDataFrame)


def join_makes(tables: list[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Stack files of different makes, with one column for the time and one for the track."""
    if len(tables) == 1:
        return tables[0]
    attrs = {k: v for k, v in tables[0].attrs.items() if all(t.attrs.get(k) == v for t in tables)}
    for key, usual in (CHOSEN["time"], JOINED_TIME), (CHOSEN["track"], ADDED_TRACK):
        if key not in attrs:
            others = [name for table in tables for name in table if name != table.attrs[key]]
            attrs[key] = free_name(usual, others)
            for table in tables:
                table[attrs[key]] = table[table.attrs[key]]
    crs = tables[0].crs if all(table.crs == tables[0].crs for table in tables) else CRS(4326)
    tables = [table.to_crs(crs) for table in tables]
    tables = [t if t.geometry.name == "geometry" else t.rename_geometry("geometry") for t in tables]
    names = list(dict.fromkeys(name for table in tables for name in table))
    # A column that one file leaves blank must not decide the type of the others' values.
    filled = [t.loc[:, t.notna().any() | (t.columns == "geometry")] for t in tables]
    joined = pd.concat(filled, ignore_index=True).reindex(columns=names)
    if merged := merge_provenance([table.attrs.get(PROVENANCE) for table in tables]):
        attrs[PROVENANCE] = merged
    joined.attrs = attrs
    return joined
