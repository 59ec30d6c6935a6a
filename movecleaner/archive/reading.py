"""Read an archive piece by piece, and settle all that `read` would settle from the whole."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.scratch import Rows, fetch, stack_rows, store
from movecleaner.arrays import Ints
from movecleaner.deployments.file_names import SOURCE_FILE
from movecleaner.deployments.sheet import TAG
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.read import autumn, overlaps, sources
from movecleaner.io.read.deciding import decide, is_ready, unnamed_classes
from movecleaner.io.read.frames import plain_frame
from movecleaner.io.read.load import join_makes
from movecleaner.io.read.options import Cutting, Options
from movecleaner.io.read.schema import Schema, Unread, conclude, parse, piece_times
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.quality import class_columns
from movecleaner.tracks.animals import SAMPLE_FIXES

Choose = Callable[[Rows], Ints]  # Picks some rows of a piece.
PIECE_BYTES = 32_000_000  # Reading takes about ten times as much memory.
MARK_ROWS = 100  # A piece reports the time of every so many of its earliest rows.
MAX_GROUPS = 100  # Of one track in one piece. With more, `pool_by` will be refused in any case.


class Piece(NamedTuple):
    """A scratch file of `Rows`, and what the rest of the run must know of them."""

    path: Path
    schema: Schema | None  # A cleaned export needs none.
    track_rows: pd.Series  # By name, in order. The last, "", counts the rows without a track.
    row_bytes: float
    types: gpd.GeoDataFrame  # One row, with a value from each column that has any.
    animals: pd.DataFrame  # Each track and tag, once.
    groups: list[tuple[str, str]]  # Each track, with its values of `pool_by`.
    marks: pd.Series  # Every hundredth of its earliest times, to find the archive's earliest.
    unread: Sequence[Unread] = ()
    source: str = ""
    bare: Path | None = None  # Of its `bare_fixes`, if files may overlap.


class Raw(NamedTuple):
    """A stored piece of a make, and what it needs to be like the rows of the whole."""

    path: Path
    source: str
    first_row: int
    track: Any
    file_name: str
    names: pd.Index

    def then(self, work: Callable[[pd.DataFrame], Any]) -> Any:
        """Return `work` of the piece's rows, with their tracks and their numbers in the make."""
        rows = sources.with_track(fetch(self.path), self.track, self.file_name)
        # A column without a name is dropped from a piece in which it is blank.
        if len(lacking := self.names.difference(rows.columns)):
            blank = pd.Series("", rows.index, TEXT)
            rows = rows.assign(**dict.fromkeys(lacking, blank))[self.names]
        return work(rows.set_axis(rows.index + self.first_row))


class Reader(NamedTuple):
    """How pieces are parsed and stored."""

    pool_by: str | None
    may_overlap: bool
    folder: Path

    def read(self, source: str, schema: Schema | None, is_first: Any, rows: pd.DataFrame) -> Piece:
        """Parse a piece."""
        fixes, unread = parse(rows, schema, is_first) if schema else (rows, [])
        bare = store(overlaps.bare_fixes(fixes, source), self.folder) if self.may_overlap else None
        return self._keep(fixes, schema)._replace(unread=unread, source=source, bare=bare)

    def rename(self, piece: Piece, tags: dict[str, str]) -> Piece:
        """Return a piece with its track named for its tag."""
        fixes = stack_rows([fetch(piece.path)[0]], piece.types)
        return self._keep(overlaps.with_tags(fixes, tags), piece.schema)

    def _keep(self, fixes: gpd.GeoDataFrame, schema: Schema | None) -> Piece:
        track, names = track_codes(ids := columns.track_ids(fixes))
        track[track < 0] = len(names)
        rows, types = Rows.of(fixes), fixes.iloc[:1].copy()
        for name, values in rows.table.items():
            types[name] = values.array[[values.notna().argmax()]]
        animals = rows.table[list({ids.name, *columns.named(fixes, *TAG, SOURCE_FILE)})]
        earliest = columns.utc_times(fixes)[rows.is_located()].dropna().nsmallest(SAMPLE_FIXES)
        return Piece(
            path=store((rows, track), self.folder),
            schema=schema,
            track_rows=pd.Series(np.bincount(track, minlength=len(names) + 1), [*names, ""]),
            row_bytes=rows.table.memory_usage(index=False, deep=True).sum() / len(fixes),
            types=types,
            animals=animals.drop_duplicates().set_index(ids.name, drop=False),
            groups=_groups(track, names, fixes[self.pool_by]) if self.pool_by in fixes else [],
            marks=earliest.iloc[MARK_ROWS - 1 :: MARK_ROWS],
        )


def cut(source: Any, options: Options, cluster: Cluster, folder: Path) -> list[sources.Make]:
    """Return the makes of some `find_files`, or of a Dask DataFrame, in pieces in `folder`."""
    options.cutting = Cutting(PIECE_BYTES, folder, store)
    if isinstance(source, dict):
        tasks = [partial(sources.load_file, file.absolute(), file, options) for file in source]
        return sources.makes_of_files(source, cluster.run(tasks), options)
    partitions = source.to_delayed()
    pieces = cluster.run([partial(_cut_partition, options)] * len(partitions), partitions)
    if not (pieces := [piece for piece in pieces if piece.size]):
        raise InputError("The DataFrame has no rows. Check the filter that made it.")
    return sources.makes_of_table(pieces, options)


def _cut_partition(options: Options, table: pd.DataFrame) -> sources.Piece:
    return sources.Piece.of(plain_frame(table), options)


def read_makes(
    makes: list[sources.Make], options: Options, pool_by: str | None, cluster: Cluster, folder: Path
) -> tuple[list[Piece], gpd.GeoDataFrame]:
    """Return the fixes, and an empty table with the columns of all."""
    run, plans = partial(cluster.run, is_step=False), [_plan(m, options, cluster) for m in makes]
    reader = Reader(pool_by, overlaps.may_overlap(makes), folder)
    tasks = [
        partial(raw.then, partial(reader.read, raw.source, *plan))
        for make, plan in zip(makes, plans, strict=True)
        for raw in _raw_pieces(make)
    ]
    done = iter(cluster.run(tasks))
    by_make = [list(islice(done, len(make.pieces))) for make in makes]
    for pieces in by_make:
        _conclude(pieces, options, cluster)
    bare: list[Any] = [[partial(fetch, piece.bare) for piece in pieces] for pieces in by_make]
    copies, tags = overlaps.find_overlaps(makes, list(map(_head, by_make)), bare, run)
    heads = []
    for make, pieces in zip(makes, by_make, strict=True):
        pieces[:] = [piece for piece in pieces if piece.source not in copies]
        if tags and columns.FILE_TRACK in make.sample.attrs:
            pieces[:] = run([partial(reader.rename, piece, tags) for piece in pieces])
        heads += [_head(pieces)] if pieces else []
        # Argos classes are known by their variety, which one batch alone may lack.
        if pieces and (classes := unnamed_classes([*class_columns(make.sample)])):
            heads[-1].attrs[columns.CLASS_COLUMN] = classes
    like = join_makes(heads)
    loose = like.columns[(like.dtypes == "object") | (like.dtypes == "category")]
    like[loose] = like[loose].astype(object).convert_dtypes()  # Or the parts' types would differ.
    return [piece for pieces in by_make for piece in pieces], like.iloc[:0]


def _raw_pieces(make: sources.Make) -> list[Raw]:
    starts = accumulate((piece.size for _, piece in make.pieces), initial=0)
    return [
        Raw(piece.rows, str(source.shown), start, make.column, source.track, make.sample.columns)
        for (source, piece), start in zip(make.pieces, starts, strict=False)
    ]


def _plan(make: sources.Make, options: Options, cluster: Cluster) -> tuple[Schema | None, Any]:
    """Return a make's schema, and its `first_rounds`, as a repeated hour may span two pieces."""

    def each_piece(work: Callable[[pd.DataFrame], Any]) -> list[Any]:
        return cluster.run([partial(raw.then, work) for raw in _raw_pieces(make)], is_step=False)

    schema = None if is_ready(make.sample, options) else decide(make, each_piece, options)
    if schema is None or schema.zone == "UTC":
        return schema, None
    return schema, autumn.first_rounds(pd.concat(each_piece(partial(_repeated_rows, schema))))


def _repeated_rows(schema: Schema, rows: pd.DataFrame) -> pd.DataFrame:
    return autumn.repeated_rows(piece_times(rows, schema).wall, schema.zone, rows[schema.track])


def _conclude(pieces: list[Piece], options: Options, cluster: Cluster) -> None:
    """Check a make's animals by its earliest fixes, as `read` does, and say how it was read."""
    if (schema := pieces[0].schema) is None:
        return
    earliest = None
    if options.track is None and columns.names_animals(head := _head(pieces)):
        marks = pd.concat([piece.marks for piece in pieces]).sort_values(ignore_index=True)
        until = marks.get(SAMPLE_FIXES // MARK_ROWS - 1)
        choose = partial(_earliest, time=columns.time_column(head), until=until)
        earliest = gather(pieces, choose, head, cluster)
    n_rows = sum(piece.track_rows.sum() for piece in pieces)
    conclude(schema, n_rows, [fault for piece in pieces for fault in piece.unread], earliest)


def _earliest(rows: Rows, time: Any, until: pd.Timestamp | None) -> Ints:
    """Return those of a piece's rows that may be among the fixes that `check_animals` looks at."""
    times = rows.table[time].reset_index(drop=True)[rows.is_located()].dropna()
    times = times if until is None else times[times <= until]
    return np.sort(times.nsmallest(SAMPLE_FIXES).index)


def _head(pieces: Sequence[Piece]) -> gpd.GeoDataFrame:
    """Return a row of each piece. That with the most columns comes first, and gives their order."""
    return sources.stack(
        sorted((piece.types for piece in pieces), key=lambda types: -types.shape[1])
    )


def _groups(track: Ints, names: list[str], values: pd.Series) -> list[tuple[str, str]]:
    group, labels = track_codes(values)
    pairs = pd.DataFrame({"track": track, "group": group})[(group >= 0) & (track < len(names))]
    pairs = pairs.drop_duplicates().groupby("track").head(MAX_GROUPS)
    return [(names[one], labels[other]) for one, other in pairs.to_numpy()]


def gather(
    pieces: Sequence[Piece], choose: Choose, like: gpd.GeoDataFrame, cluster: Cluster
) -> gpd.GeoDataFrame:
    """Return the rows that a function chooses in each piece, as a table with the form of `like`."""
    tasks = [partial(_chosen, piece.path, choose, like) for piece in pieces]
    return stack_rows(cluster.run(tasks, is_step=False), like)


def _chosen(path: Path, choose: Choose, like: gpd.GeoDataFrame) -> Rows:
    rows = fetch(path)[0].like(like)
    return rows.take(choose(rows))
