"""The tables of fixes in a user's files: which there are, and which of them are of one make."""

import json
import os
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides.choices import ACTIONS, OVERRIDE_COLUMNS
from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.io.cells import SAMPLE_CELLS, TEXT, is_missing
from movecleaner.io.field_names import free_name
from movecleaner.io.files import (
    GIS,
    JSON,
    PARQUET,
    R_FILES,
    NoFixesError,
    about,
    name_ignored,
    stem,
    unpacked,
)
from movecleaner.io.read.delimited import Cutting
from movecleaner.io.read.exports import read_export
from movecleaner.io.read.header import LAYOUT
from movecleaner.io.read.json_records import is_geojson
from movecleaner.io.read.layers import point_layers
from movecleaner.io.read.options import BY_FILE, Options, column, position_columns
from movecleaner.io.read.r_files import r_tables
from movecleaner.io.read.tables import text_tables
from movecleaner.io.read.time_columns import has_times, no_time_column
from movecleaner.tables.columns import (
    CHOSEN,
    FILE_TRACK,
    QUALITY,
    Labels,
    count_labels,
    named,
    track_column,
)
from movecleaner.tables.verdicts import has_verdicts

ADDED_TRACK = "track_id"
SAMPLE_ROWS = 2000  # Of each piece.
MAX_LABELS = 100_000  # A column with more different values numbers the rows, and names no animals.


@dataclass
class Source:
    """A file, a sheet or a layer: its pieces, and what a first look at each has shown."""

    shown: Path
    pieces: list[Any] = field(default_factory=list)  # Tables, or where they are stored.
    sizes: list[int] = field(default_factory=list)
    samples: list[pd.DataFrame] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    is_part: bool = False  # One of several sheets, layers or lists, whose name has no ending.
    by_name: bool = False  # Whether the user asked for just this table.

    def add(self, table: pd.DataFrame, cutting: Cutting | None = None) -> "Source":
        """Take in the next rows."""
        self.pieces.append(cutting.store(table, cutting.folder) if cutting else table)
        self.sizes.append(len(table))
        self.samples.append(_sample(table))
        self.labels.append({name: n.iloc[:MAX_LABELS] for name, n in count_labels(table).items()})
        return self


class Naming(NamedTuple):
    """How the rows of a source get their track: its column, and a file's name to fill it with."""

    track: Hashable
    file_name: str | None
    quality: Mapping[str, str] | None = None  # What `columns=` said.

    def apply(self, table: pd.DataFrame, file_names: Any = None) -> pd.DataFrame:
        """Return the table with a track column, which its `attrs` name.

        For the rows of several files, `file_names` has each row's.
        """
        table, track = table.copy(deep=False), self.track
        if self.file_name is not None:
            names = self.file_name if file_names is None else file_names
            table[track] = pd.Series(names, table.index, dtype=TEXT)
            table.attrs[FILE_TRACK] = track
        if table[track].dtype == TEXT:  # macOS spells é as two characters.
            names = {n: unicodedata.normalize("NFC", n) for n in table[track].dropna().unique()}
            if respelled := {old: new for old, new in names.items() if old != new}:
                table[track] = table[track].replace(respelled)
        table.attrs[CHOSEN["track"]] = track
        if self.quality:
            table.attrs[QUALITY] = json.dumps(dict(self.quality))
        return table


class Make(NamedTuple):
    """Sources with the same columns. They are read as one, so any can show the order of dates."""

    shown: str
    members: Sequence[tuple[Source, Naming]]
    sample: pd.DataFrame

    def by_column(self, track: Hashable) -> "Make":
        """Return the make with its tracks named by a column, in place of its files."""
        added = self.members[0][1].track
        members = [(s, naming._replace(track=track, file_name=None)) for s, naming in self.members]
        sample = members[0][1].apply(self.sample.drop(columns=added))
        del sample.attrs[FILE_TRACK]
        return Make(self.shown, members, sample)


def load_file(
    file: Path, options: Options, cutting: Cutting | None = None, as_typed: Path | None = None
) -> tuple[list[Source], list[NoFixesError]]:
    """Return the tables of fixes in a file or an archive, and why any others were passed over."""
    sources: list[Source] = []
    passed_over, ignored = [], list[Path]()
    with unpacked(file, ignored) as members:
        for inner, member in members.items():
            shown = (as_typed or file) / inner.relative_to(file)
            try:
                with about(shown):
                    sources += _sources(shown, member, options, cutting)
            except NoFixesError as error:
                passed_over.append(error)
    if sources and ignored:
        others = [(as_typed or file) / inner.relative_to(file) for inner in ignored]
        passed_over.append(NoFixesError(name_ignored(others)))
    return sources, passed_over


def _tables(
    file: Path, options: Options, cutting: Cutting | None
) -> Iterable[tuple[str, pd.DataFrame]]:
    suffix = file.suffix.lower()
    is_cut = cutting and suffix in (".csv", *PARQUET) and file.stat().st_size >= cutting.piece_bytes
    if not is_cut and (export := read_export(file)) is not None:
        return [("", export)]
    if suffix in R_FILES:
        return r_tables(file)
    if suffix in GIS or (suffix in JSON and is_geojson(file)):
        return point_layers(file, cutting.piece_bytes if cutting else None, options.encoding)
    return text_tables(file, options.named_columns, cutting, options.names, options.encoding)


def _sources(shown: Path, file: Path, options: Options, cutting: Cutting | None) -> list[Source]:
    """Return a file's tables of fixes. If it has none, raise what is wrong with its largest."""
    found: dict[str, Source] = {}
    faults = {-1: NoFixesError("It is empty.")}
    for name, table in _tables(file, options, cutting):
        try:
            if name not in found and CHOSEN["time"] not in table.attrs:  # An export may be empty.
                position_columns(table, options)
                if table.empty:
                    raise NoFixesError("It has a header, but no rows.")
                if not (options.time or has_times(table)):
                    raise no_time_column(table)
                is_review = tuple(table.columns[:5]) == OVERRIDE_COLUMNS and table.shape[1] <= 7
                if is_review and table["action"].isin(ACTIONS).all():
                    raise NoFixesError("It holds a review's choices, for overrides= (--overrides).")
            found.setdefault(name, Source(shown)).add(table, cutting)
        except NoFixesError as error:
            faults[table.size] = error
    if not found:
        raise faults[max(faults)]
    for name, source in found.items() if len(found) > 1 else ():
        source.shown, source.is_part = shown / name.replace("/", "_"), True
    return list(found.values())


def usable_sources(
    files: Mapping[Path, bool], loaded: Iterable[tuple[list[Source], list[NoFixesError]]]
) -> list[Source]:
    """Return what `load_file` found. A file that was given by its name must hold fixes."""
    sources: list[Source] = []
    passed_over: list[NoFixesError] = []
    for by_name, (found, faults) in zip(files.values(), loaded, strict=True):
        if by_name and not found:
            raise InputError(*faults[-1].args)
        for source in found:
            source.by_name = by_name and len(found) == 1
        sources += found
        passed_over += faults
    if not sources:
        raise InputError(*passed_over[0].args)
    for reason in passed_over:
        warnings.warn(f"Left out {reason}", MovecleanerWarning, stacklevel=4)
    sources = [source for source in sources if sum(source.sizes)] or sources[:1]
    paths = {has_verdicts(source.samples[0]): source.shown for source in sources}
    if len(paths) > 1:  # Exports among raw files most likely repeat their fixes.
        raise InputError(
            f"{paths[True]} has been cleaned, and {paths[False]} has not. Name the raw files "
            "alone, or keep the cleaned ones in another folder."
        )
    return sources


def makes(sources: list[Source], options: Options, shown: str | None = None) -> Iterator[Make]:
    """Choose each source's track column, and group the sources that are alike."""
    for name in (options.columns or {}).values():  # Each make of tag has columns of its own.
        if not any(named(source.samples[0], name) for source in sources):
            with about(sources[0].shown):
                column(sources[0].samples[0], "columns", name)
    alike = defaultdict(list)
    for source, file_name in zip(sources, _file_tracks(sources), strict=True):
        rows = stack(source.samples) if len(source.samples) > 1 else source.samples[0]
        track = None
        if options.track != BY_FILE or named(rows, BY_FILE):
            with about(source.shown):
                track = column(rows, "track", options.track)
            track = track or track_column(rows, _sum(source.labels))
        added = Naming(free_name(ADDED_TRACK, list(map(str, rows))), file_name)
        naming = added if track is None else Naming(track, None)
        naming = naming._replace(quality=options.columns)
        attrs = [item for item in rows.attrs.items() if item[0] not in (LAYOUT, CHOSEN["track"])]
        types = [(name, kind == TEXT or repr(kind)) for name, kind in rows.dtypes.items()]
        key = repr((naming.track, track, types, attrs, getattr(rows, "crs", None)))
        alike[key].append(((source, naming), rows))
    for group in alike.values():
        members, samples = zip(*group, strict=True)
        files = str(members[0][0].shown) + f" and {len(group) - 1} like it" * (len(group) > 1)
        yield Make(
            shown or files,
            members,
            _sample(stack_named(samples, [naming for _, naming in members])),
        )


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join pieces of one make, whose `attrs` may differ in the layout of their files."""
    table = pd.concat(tables, ignore_index=True)
    table.attrs = tables[0].attrs
    return table


def stack_named(tables: Sequence[pd.DataFrame], namings: Sequence[Naming]) -> pd.DataFrame:
    """Join a table of each member of a make, with its track."""
    files = pd.array([naming.file_name for naming in namings], TEXT)
    return namings[0].apply(stack(tables), files.repeat(list(map(len, tables))))


def _sample(table: pd.DataFrame) -> pd.DataFrame:
    """Return rows from all over a table, with some filled cells of every column."""
    if len(table) <= SAMPLE_ROWS:
        return table
    # An even stride could fall in step with the time of day.
    rows = np.random.default_rng(0).choice(len(table), SAMPLE_ROWS, replace=False)
    some = table.take(np.sort(rows))
    blank = [name for name in table if _blank(some[name]).all()]
    if len(more := [r for n in blank for r in np.flatnonzero(~_blank(table[n]))[:SAMPLE_CELLS]]):
        some = table.take(np.union1d(rows, more))
    return some.reset_index(drop=True)


def _blank(values: pd.Series) -> pd.Series:
    return is_missing(values) if values.dtype == TEXT else values.isna()


def _sum(counted: list[Labels]) -> Labels:
    return {
        name: pd.concat([piece[name] for piece in counted]).groupby(level=0, observed=True).sum()
        for name in counted[0]
    }


def _file_tracks(sources: list[Source]) -> list[str]:
    """Name each file's track, with its folders if the files' own names repeat."""
    whole = [(s.shown if s.is_part else s.shown.parent / stem(s.shown)).absolute() for s in sources]
    repeats = Counter(path.name for path in whole)
    root = os.path.commonpath([path.parent for path in whole])
    return [p.relative_to(root).as_posix() if repeats[p.name] > 1 else p.name for p in whole]
