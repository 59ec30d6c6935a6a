"""Read an archive piece by piece, into the rows that `read` would give for the whole."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive import dates, pieces
from movecleaner.archive.cluster import Cluster, logging_from
from movecleaner.archive.pieces import Source
from movecleaner.archive.rows import Rows
from movecleaner.archive.scratch import fetch, store
from movecleaner.archive.witnesses import column_witnesses, track_witnesses
from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.io.cells import TEXT
from movecleaner.io.fixes import Options, time_source, to_fixes
from movecleaner.io.read import (
    Part,
    about,
    file_tracks,
    join_makes,
    make_of,
    refuse_partly_cleaned,
    with_track,
)
from movecleaner.io.record import restore_verdicts
from movecleaner.io.time_columns import TimeSource
from movecleaner.tracks.columns import CHOSEN, FILE_TRACK, ONLY_TRACK, time_column, track_ids
from movecleaner.tracks.study import track_codes

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True)
class Origin:
    """Where some rows come from, and how they get their track."""

    shown: Path
    file_track: str
    attrs: dict[Hashable, Any]

    def with_track(self, table: pd.DataFrame, options: Options) -> pd.DataFrame:
        table.attrs = self.attrs
        if (added := self.attrs.get(FILE_TRACK)) and added not in table.columns:
            table[added] = pd.Series(self.file_track, table.index, dtype=TEXT)
        return with_track(table, self.file_track, options)


@dataclass
class Make:
    """Sources with the same columns, which are read as one."""

    shown: str
    members: list[tuple[Origin, pieces.Piece]]
    witnesses: pd.DataFrame
    time: TimeSource


class ReadPiece(NamedTuple):
    """A scratch file of `Rows`."""

    path: Path
    track_rows: pd.Series  # By name, in order. The last, "", counts the rows without a track.
    row_bytes: float


def cut_files(
    files: dict[Path, bool], options: Options, cluster: Cluster, folder: Path
) -> list[tuple[str, Source]]:
    """Return the tables of fixes, each with the name that its track gets if it names none."""
    cut = partial(pieces.cut_file, options=options, piece_bytes=pieces.PIECE_BYTES, folder=folder)
    results = cluster.run([partial(cut, file.absolute()) for file in files])
    sources = [source for found, _ in results for source in found]
    for by_name, (found, passed_over) in zip(files.values(), results, strict=True):
        if passed_over and not found and (by_name or not sources):
            raise InputError(*passed_over[-1].args)
        for reason in passed_over:
            warnings.warn(f"Left out {reason}", MovecleanerWarning, stacklevel=4)
    if not sources:
        raise InputError("The files have no rows.")
    refuse_partly_cleaned([Part(source.shown, source.samples[0]) for source in sources])
    return list(zip(file_tracks([source.shown for source in sources]), sources, strict=True))


def cut_frame(
    frame: Any, options: Options, cluster: Cluster, folder: Path
) -> list[tuple[str, Source]]:
    """Return a Dask DataFrame as `cut_files` returns a file."""
    source, partitions = Source(Path("The DataFrame")), frame.to_delayed()
    cut = partial(pieces.cut_partition, shown=source.shown, folder=folder)
    for partition in cluster.run([cut] * len(partitions), partitions):
        source.extend(partition)
    if not source.pieces:
        raise InputError("The DataFrame has no rows. Check the filter that made it.")
    source.close(options)
    return [(ONLY_TRACK, source)]


def read_sources(
    sources: Sequence[tuple[str, Source]], options: Options, cluster: Cluster, folder: Path
) -> tuple[list[ReadPiece], gpd.GeoDataFrame]:
    """Return the fixes, and witnesses to all columns and tags. These get no times."""
    makes = _makes(sources, options)
    surveys = iter(
        cluster.run(
            [
                partial(_survey_dates, piece.path, origin, make.time, options)
                for make in makes
                for origin, piece in make.members
            ]
        )
    )
    settled = [_settle(make, [next(surveys) for _ in make.members], options) for make in makes]
    plan = store(settled, folder)
    tasks, first_row = [], 0
    for number, make in enumerate(makes):
        for origin, piece in make.members:
            tasks.append(partial(_read_piece, piece.path, origin, plan, number, first_row, folder))
            first_row += piece.n_rows
    read, by_track = zip(*cluster.run(tasks), strict=True)
    by_column = restore_verdicts(join_makes([one.fixes for one in settled]))
    everyone = track_witnesses(pd.concat(by_track, ignore_index=True))
    witnesses = pd.concat([by_column, everyone], ignore_index=True)
    witnesses.loc[:, time_column(witnesses)] = pd.NaT
    return list(read), witnesses


def _makes(sources: Sequence[tuple[str, Source]], options: Options) -> list[Make]:
    members: dict[str, list[tuple[Origin, pieces.Piece]]] = defaultdict(list)
    samples = defaultdict(list)
    for file_track, source in sources:
        origin = Origin(source.shown, file_track, source.attrs)
        sample = origin.with_track(source.samples[0], options)
        members[key := make_of(sample)] += [(origin, piece) for piece in source.pieces]
        samples[key].append(sample)
    makes = []
    for key, alike in samples.items():
        shown = str(members[key][0][0].shown) + f" and {len(alike) - 1} like it" * (len(alike) > 1)
        witnesses = column_witnesses(pd.concat(alike, ignore_index=True))
        with about(shown):
            makes.append(Make(shown, members[key], witnesses, time_source(witnesses, options)))
    return makes


def _survey_dates(path: Path, origin: Origin, time: TimeSource, options: Options) -> dates.Survey:
    return dates.survey(origin.with_track(fetch(path), options), time, options.tz)


class Settled(NamedTuple):
    """How one make is read: its witnesses as they were, as they were read, and the options."""

    witnesses: pd.DataFrame
    fixes: gpd.GeoDataFrame
    options: Options


def _settle(make: Make, surveys: list[dates.Survey], options: Options) -> Settled:
    """Let the reader decide, once for all the pieces of a make."""
    examples, votes = dates.tally(surveys)
    n_rows = sum(piece.n_rows for _, piece in make.members)
    witnesses = pd.concat([make.witnesses, examples], ignore_index=True)
    with about(make.shown), logging_from(logging.ERROR):
        dayfirst = dates.is_day_first(votes, make.time, options)
        options = replace(options, dayfirst=dayfirst, settled_time=make.time)
        track = witnesses.attrs[CHOSEN["track"]]
        fixes = to_fixes(witnesses.copy(), track, options, make.shown)
    logger.info(
        f"{make.shown}: {n_rows:,} rows. Time from {make.time} ({make.time.zone(options.tz)} "
        f"unless stated), track from {track!r}, positions in {fixes.crs.name}."
    )
    return Settled(witnesses, fixes, options)


def _read_piece(
    path: Path, origin: Origin, plan: Path, number: int, first_row: int, folder: Path
) -> tuple[ReadPiece, gpd.GeoDataFrame]:
    """Read a piece behind its make's witnesses, and beside those of the other makes."""
    makes: list[Settled] = fetch(plan)
    witnesses, expected, options = makes[number]
    own = origin.with_track(fetch(path), options)
    table = pd.concat([witnesses, own], ignore_index=True)
    tables = [make.fixes for make in makes]
    with about(origin.shown):
        tables[number] = to_fixes(table, table.attrs[CHOSEN["track"]], options, str(origin.shown))
        if make_of(tables[number]) != make_of(expected):
            raise InputError(
                "Some of its rows write numbers in another way than the rest of the archive. "
                "Save all files with the same decimal mark and in the same coordinates."
            )
    start = sum(map(len, tables[:number])) + len(witnesses)
    fixes = restore_verdicts(join_makes(tables)).iloc[start : start + len(own)]
    track, names = track_codes(track_ids(fixes))
    track[track < 0] = len(names)
    rows = Rows.of(fixes, first_row)
    track_rows = pd.Series(np.bincount(track, minlength=len(names) + 1), [*names, ""])
    row_bytes = rows.table.memory_usage(index=False, deep=True).sum() / len(fixes)
    return ReadPiece(store((rows, track), folder), track_rows, row_bytes), track_witnesses(fixes)
