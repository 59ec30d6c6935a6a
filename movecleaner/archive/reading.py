"""Read an archive piece by piece, under the schemas that `read` would have for the whole."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.rows import Rows
from movecleaner.archive.scratch import fetch, store
from movecleaner.cleaning.deployments import TAG
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.files import about
from movecleaner.io.read.delimited import Cutting
from movecleaner.io.read.load import join_makes
from movecleaner.io.read.options import Options
from movecleaner.io.read.parsing import parse
from movecleaner.io.read.schema import Schema, decide
from movecleaner.io.read.sources import (
    Make,
    Naming,
    Source,
    load_file,
    makes,
    stack,
    usable_sources,
)
from movecleaner.tracks.animals import check_animals
from movecleaner.tracks.columns import (
    CHOSEN,
    FILE_TRACK,
    ONLY_TRACK,
    named,
    names_animals,
    track_ids,
)
from movecleaner.tracks.study import track_codes

PIECE_BYTES = 32_000_000  # Reading takes about ten times as much memory.

logger = logging.getLogger("movecleaner")


class ReadPiece(NamedTuple):
    """A scratch file of `Rows`, and what the rest of the run must know of them."""

    path: Path
    track_rows: pd.Series  # By name, in order. The last, "", counts the rows without a track.
    row_bytes: float
    types: gpd.GeoDataFrame  # One row, with a value from each column that has any.
    animals: pd.DataFrame  # Each track and tag, once.


def cut_files(
    files: dict[Path, bool], options: Options, cluster: Cluster, folder: Path
) -> list[Source]:
    """Return the tables of fixes, with their pieces in `folder`."""
    keep, cutting = partial(store, folder=folder), Cutting(PIECE_BYTES, folder)
    tasks = [partial(load_file, file.absolute(), options, keep, cutting) for file in files]
    return usable_sources(files, cluster.run(tasks))


def cut_frame(frame: Any, cluster: Cluster, folder: Path) -> list[Source]:
    """Return a Dask DataFrame as `cut_files` returns a file."""
    partitions, whole = frame.to_delayed(), Source(Path(ONLY_TRACK))
    for part in cluster.run([partial(_cut_partition, folder=folder)] * len(partitions), partitions):
        for name in ("pieces", "sizes", "samples", "labels"):
            getattr(whole, name).extend(getattr(part, name))
    if not whole.pieces:
        raise InputError("The DataFrame has no rows. Check the filter that made it.")
    return [whole]


def _cut_partition(table: pd.DataFrame, folder: Path) -> Source:
    table = table.reset_index(drop=not any(table.index.names) or table.index.name in table)
    # The reader would turn this kind of text into numbers, but these columns have their types.
    text = [name for name, dtype in table.dtypes.items() if dtype == TEXT]
    source = Source(Path())
    if len(table):
        source.add(
            table.astype(dict.fromkeys(text, pd.StringDtype("python"))),
            partial(store, folder=folder),
        )
    return source


def read_sources(
    sources: list[Source], options: Options, cluster: Cluster, folder: Path
) -> tuple[list[ReadPiece], gpd.GeoDataFrame, pd.DataFrame]:
    """Return the fixes; an empty table with the columns of all; and each track and tag."""
    by_make, first_row = [], 0
    for make in makes(sources, options):
        with about(make.shown):
            schema = decide(make.shown, make.sample, partial(_each_piece, make, cluster), options)
        tasks, make_row = [], first_row
        for source, naming in make.members:
            for path, size in zip(source.pieces, source.sizes, strict=True):
                tasks.append(partial(_read_piece, path, naming, schema, first_row, options, folder))
                first_row += size
        by_make.append(tasks)
        logger.info(f"{make.shown}: {first_row - make_row:,} rows. {schema.roles}")
    pieces: list[ReadPiece] = cluster.run([task for tasks in by_make for task in tasks])
    types = iter(piece.types for piece in pieces)
    # The piece with the most columns comes first, and gives their order.
    heads = [sorted(islice(types, len(tasks)), key=lambda t: -t.shape[1]) for tasks in by_make]
    like = join_makes(list(map(stack, heads)))
    loose = like.columns[(like.dtypes == "object") | (like.dtypes == "category")]
    like[loose] = like[loose].astype(object).convert_dtypes()  # Or the parts' types would differ.
    animals = pd.concat([piece.animals for piece in pieces])
    animals[like.attrs[CHOSEN["track"]]] = animals.index
    # A sheet's own columns must not replace any of the archive's.
    animals = animals.reindex(columns=like.columns)
    animals.attrs = {
        key: like.attrs[key] for key in (CHOSEN["track"], FILE_TRACK) if key in like.attrs
    }
    return pieces, like.iloc[:0], animals.reset_index(drop=True)


def _each_piece(make: Make, cluster: Cluster, survey: Callable[..., Any]) -> Sequence[Any]:
    places = [(path, naming) for source, naming in make.members for path in source.pieces]
    return cluster.run([partial(_survey, survey, *place) for place in places], is_step=False)


def _survey(survey: Callable[[pd.DataFrame], Any], path: Path, naming: Naming) -> Any:
    return survey(naming.apply(fetch(path)))


def _read_piece(
    path: Path, naming: Naming, schema: Schema, first_row: int, options: Options, folder: Path
) -> ReadPiece:
    with about(schema.shown):
        fixes = parse(naming.apply(fetch(path)), schema)
        if options.track is None and names_animals(fixes):
            check_animals(fixes, schema.track)
    track, names = track_codes(track_ids(fixes))
    track[track < 0] = len(names)
    rows = Rows.of(fixes, first_row)
    types = fixes.iloc[:1].copy()
    for name, values in rows.table.items():
        types[name] = values.array[[values.notna().argmax()]]
    return ReadPiece(
        store((rows, track), folder),
        pd.Series(np.bincount(track, minlength=len(names) + 1), [*names, ""]),
        rows.table.memory_usage(index=False, deep=True).sum() / len(fixes),
        types,
        rows.table[list({schema.track, *named(fixes, *TAG)})]
        .drop_duplicates()
        .set_index(schema.track),
    )
