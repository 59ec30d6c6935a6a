"""The tables of fixes in a user's files: which there are, and which of them are of one make."""

import json
import os
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides.choices import ACTIONS, OVERRIDE_COLUMNS
from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.io.cells import MISSING, SAMPLE_CELLS, TEXT
from movecleaner.io.field_names import free_name
from movecleaner.io.files import STREAMS, NoFixesError, about, name_ignored, unpacked
from movecleaner.io.read.coordinates import position_columns
from movecleaner.io.read.formats import tables_in
from movecleaner.io.read.grid import LAYOUT
from movecleaner.io.read.options import BY_FILE, Options, column
from movecleaner.io.read.time_columns import require_times
from movecleaner.tables import columns
from movecleaner.tables.columns import CHOSEN
from movecleaner.tables.verdicts import has_verdicts

ADDED_TRACK = "track_id"
SAMPLE_ROWS = 2000  # Of each piece.
MAX_LABELS = 100_000  # A column with more different values numbers the rows, and names no animals.


class Piece(NamedTuple):
    """Some rows of a source, and what a first look at them has shown."""

    rows: Any  # A table, or where it is stored.
    size: int
    sample: pd.DataFrame
    labels: columns.Labels

    @classmethod
    def of(cls, table: pd.DataFrame, options: Options) -> Self:
        if options.columns:
            table.attrs[columns.QUALITY] = json.dumps(dict(options.columns))
        labels = {name: n.iloc[:MAX_LABELS] for name, n in columns.count_labels(table).items()}
        rows = cutting.store(table, cutting.folder) if (cutting := options.cutting) else table
        return cls(rows, len(table), _sample(table), labels)


@dataclass
class Source:
    """A file, a sheet or a layer."""

    shown: Path
    track: str  # The name of its track, if no column names the animals.
    pieces: list[Piece] = field(default_factory=list)
    by_name: bool = False  # Whether the user asked for just this table.


@dataclass
class Make:
    """Sources with the same columns. They are read as one, so any can show the order of dates."""

    shown: str
    sources: list[Source]
    column: Hashable | None  # That of the animals, if there is one.

    @property
    def pieces(self) -> list[tuple[Source, Piece]]:
        return [(source, piece) for source in self.sources for piece in source.pieces]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Rows from all over the sources, with their tracks."""
        return _sample(self._join([piece.sample for _, piece in self.pieces]))

    def rows(self) -> pd.DataFrame:
        """Return all the rows, with their tracks, if they are in memory."""
        return self._join([piece.rows for _, piece in self.pieces])

    def _join(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        names = pd.array([source.track for source, _ in self.pieces], TEXT)
        return with_track(stack(tables), self.column, names.repeat(list(map(len, tables))))


def with_track(table: pd.DataFrame, track: Hashable | None, file_names: Any) -> pd.DataFrame:
    """Note the column of tracks in a table's `attrs`. If it has none, add `file_names` as one."""
    if track is None:
        track = table.attrs[columns.FILE_TRACK] = free_name(ADDED_TRACK, table)
        table[track] = pd.Series(file_names, table.index, dtype=TEXT)
    if table[track].dtype == TEXT:  # macOS spells é as two characters.
        names = {n: unicodedata.normalize("NFC", n) for n in table[track].dropna().unique()}
        if respelled := {old: new for old, new in names.items() if old != new}:
            table[track] = table[track].replace(respelled)
    table.attrs[CHOSEN["track"]] = track
    return table


def load_file(file: Path, shown: Path, options: Options) -> tuple[list[Source], list[NoFixesError]]:
    """Return the tables of fixes in a file or an archive, and why any others were passed over."""
    sources, passed_over = [], []
    with unpacked(file) as (members, ignored):
        for name, member in members.items():
            try:
                with about(shown / name):
                    sources += _sources(member, shown / name, options)
            except NoFixesError as error:
                passed_over.append(error)
    if sources and ignored:
        passed_over.append(NoFixesError(name_ignored([shown / name for name in ignored])))
    return sources, passed_over


def _sources(file: Path, shown: Path, options: Options) -> list[Source]:
    """Return a file's tables of fixes. If it has none, raise what is wrong with its largest."""
    found, faults = defaultdict(list), {-1: NoFixesError("It is empty.")}
    for name, table in tables_in(file, options):
        name = name.replace("/", "_")
        try:
            if name not in found and CHOSEN["time"] not in table.attrs:  # An export may be empty.
                _require_fixes(table, options)
            found[name].append(Piece.of(table, options))
        except NoFixesError as error:
            faults[table.size] = error
    if not found:
        raise faults[max(faults)]
    if len(found) > 1:
        return [Source(shown / name, (shown / name).name, own) for name, own in found.items()]
    stem = Path(shown.stem).stem if shown.suffix.lower() in STREAMS else shown.stem
    return [Source(shown, stem, pieces) for pieces in found.values()]


def _require_fixes(table: pd.DataFrame, options: Options) -> None:
    position_columns(table, options)
    if table.empty:
        raise NoFixesError("It has a header, but no rows.")
    if not options.time:
        require_times(table)
    is_review = "action" in table and tuple(table)[:5] == OVERRIDE_COLUMNS and table.shape[1] <= 7
    if is_review and table["action"].isin(ACTIONS).all():
        raise NoFixesError("It holds a review's choices, for overrides= (--overrides).")


def makes_of_files(
    files: Mapping[Path, bool],
    loaded: Iterable[tuple[list[Source], list[NoFixesError]]],
    options: Options,
) -> list[Make]:
    """Group what `load_file` found. A file that was given by its name must hold fixes."""
    sources, passed_over = [], []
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
    sources = [s for s in sources if any(piece.size for piece in s.pieces)] or sources[:1]
    paths = {has_verdicts(source.pieces[0].sample): source.shown for source in sources}
    if len(paths) > 1:  # Exports among raw files most likely repeat their fixes.
        raise InputError(
            f"{paths[True]} has been cleaned, and {paths[False]} has not. Name the raw files "
            "alone, or keep the cleaned ones in another folder."
        )
    # A track is named with its folders if the files' own names repeat.
    folders, uses = [s.shown.absolute().parent for s in sources], Counter(s.track for s in sources)
    root = os.path.commonpath(folders)
    for source, folder in zip(sources, folders, strict=True):
        if uses[source.track] > 1:
            source.track = (folder.relative_to(root) / source.track).as_posix()
    return _makes(sources, options)


def makes_of_table(pieces: list[Piece], options: Options) -> list[Make]:
    """Return the one make of a table that is no file."""
    if options.names:
        raise InputError("names= is for a file without a header. Leave it out.")
    return _makes([Source(Path("The table"), columns.ONLY_TRACK, pieces)], options)


def _makes(sources: list[Source], options: Options) -> list[Make]:
    """Choose each source's track column, and group the sources that are alike."""
    for name in (options.columns or {}).values():  # Each make of tag has columns of its own.
        if not any(columns.named(source.pieces[0].sample, name) for source in sources):
            with about(sources[0].shown):
                column(sources[0].pieces[0].sample, "columns", name, "column")
    alike = defaultdict(list)
    for source in sources:
        samples, track = [piece.sample for piece in source.pieces], None
        rows = stack(samples) if len(samples) > 1 else samples[0]
        if options.track != BY_FILE or columns.named(rows, BY_FILE):
            with about(source.shown):
                track = column(rows, "track", options.track)
            track = track or columns.track_column(rows, _all_labels(source))
        attrs = [item for item in rows.attrs.items() if item[0] not in (LAYOUT, CHOSEN["track"])]
        types = [(name, kind == TEXT or repr(kind)) for name, kind in rows.dtypes.items()]
        alike[track, repr((types, attrs, getattr(rows, "crs", None)))].append(source)
    return [
        Make(f"{own[0].shown}" + f" and {len(own) - 1} like it" * (len(own) > 1), own, track)
        for (track, _), own in alike.items()
    ]


def _all_labels(source: Source) -> columns.Labels:
    return {
        name: pd.concat(p.labels[name] for p in source.pieces).groupby(level=0, observed=True).sum()
        for name in source.pieces[0].labels
    }


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join pieces of one make, whose `attrs` may differ in the layout of their files."""
    table = pd.concat(tables, ignore_index=True)
    table.attrs = tables[0].attrs
    return table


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
    return values.isin(MISSING) if values.dtype == TEXT else values.isna()
