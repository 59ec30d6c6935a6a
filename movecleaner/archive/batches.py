"""Bring whole tracks together in batches that fit in memory, and clean each batch."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.reading import ReadPiece
from movecleaner.archive.rows import stack
from movecleaner.archive.scratch import fetch, new_file, store_each
from movecleaner.cleaning.overrides import find_choices
from movecleaner.cleaning.run import judge_table
from movecleaner.cleaning.study_quality import concerns
from movecleaner.errors import InputError
from movecleaner.io.field_names import free_name
from movecleaner.io.read.inputs import load_inputs
from movecleaner.io.write.gis import write_parquet
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.describe import counts
from movecleaner.tracks.verdicts import PROVENANCE, is_kept

ROW_NUMBER = "input_row"
BATCH_ROWS = 500_000  # Larger batches are no faster.
# A worker's memory, as `benchmarks/archive.py` checks it: the libraries, the points and arrays of
# a fix, and copies of its columns. Dask stops a worker that uses 95%.
IDLE_BYTES, FIX_BYTES, TABLE_COPIES, USABLE_SHARE = 500e6, 600, 2.5, 0.85

Batch = list[tuple[Path, int]]  # Where its `Rows` are stored, in the archive's order.


class Cleaned(NamedTuple):
    """A batch's two files, and what is to be said of it."""

    kept: Path
    removed: Path
    counts: pd.DataFrame
    concern: pd.Series
    provenance: str
    overrides_found: Mask


def longest_track(task_bytes: float, row_bytes: float) -> int:
    """Return the most rows that one task can clean, to two digits.

    >>> longest_track(2e9, row_bytes=60)
    1600000
    """
    rows = int(
        max(USABLE_SHARE * task_bytes - IDLE_BYTES, 0) / (FIX_BYTES + TABLE_COPIES * row_bytes)
    )
    return rows - rows % 10 ** max(len(str(rows)) - 2, 0)


def deal(
    pieces: Sequence[ReadPiece], like: gpd.GeoDataFrame, cluster: Cluster, folder: Path
) -> list[Batch]:
    """Sort every piece's rows into batches."""
    sizes = pd.concat([piece.track_rows.iloc[:-1] for piece in pieces]).groupby(level=0).sum()
    task_bytes = cluster.task_bytes()
    limit = longest_track(task_bytes, max(piece.row_bytes for piece in pieces))
    if len(sizes) and sizes.max() > limit:
        raise InputError(
            f"The track {sizes.idxmax()!r} has {sizes.max():,} rows. A track is cleaned whole, and "
            f"a worker with {task_bytes / 1e9:.1f} GB holds {limit:,} rows of this table. Give "
            "each worker more memory (on one machine, start fewer with --jobs), or split the "
            "track: name a column such as the deployment with track= (--track)."
        )
    # Rows without a track are judged one by one, so they need not meet.
    strays = [piece.track_rows.iloc[-1] for piece in pieces]
    numbers = _fill_batches([*sizes, *strays], min(BATCH_ROWS, limit))
    batch_of = pd.Series(numbers[: len(sizes)], sizes.index)
    tasks = [
        partial(
            _deal_piece,
            piece.path,
            np.append(batch_of[piece.track_rows.index[:-1]], last),
            like,
            folder,
        )
        for piece, last in zip(pieces, numbers[len(sizes) :], strict=True)
    ]
    batches = defaultdict(list)
    for path, offsets in cluster.run(tasks):
        for number, offset in offsets.items():
            batches[number].append((path, offset))
    return [batches[number] for number in sorted(batches)]


def _fill_batches(sizes: Sequence[int], batch_rows: int) -> Ints:
    """Return each item's batch. One that is larger than a batch gets its own.

    >>> _fill_batches([3, 3, 3, 9, 1], batch_rows=6)
    array([0, 0, 1, 2, 3])
    """
    numbers, number, filled = [], 0, 0
    for size in sizes:
        if filled and filled + size > batch_rows:
            number, filled = number + 1, 0
        filled += size
        numbers.append(number)
    return np.array(numbers)


def _deal_piece(
    path: Path, batch_of_track: Ints, like: gpd.GeoDataFrame, folder: Path
) -> tuple[Path, dict[int, int]]:
    rows, track = fetch(path)
    by_batch = pd.Series(track).groupby(batch_of_track[track]).indices
    dealt, offsets = store_each(map(rows.like(like).take, by_batch.values()), folder)
    return dealt, dict(zip(by_batch, offsets, strict=True))


def clean_batch(
    batch: Batch, like: gpd.GeoDataFrame, arguments: dict[str, Any], folder: Path
) -> Cleaned:
    """Clean a batch with these arguments of `judge_table`, and write it."""
    parts = [fetch(*place) for place in batch]
    numbers, table = np.concatenate([part.numbers for part in parts]), stack(parts, like)
    del parts
    inputs = load_inputs(
        table, None, arguments["overrides"], arguments["deployments"], arguments["all_tracks"]
    )
    judged = judge_table(table, **arguments | {"overrides": inputs["overrides"]})
    judged[free_name(ROW_NUMBER, list(map(str, judged.columns)))] = numbers
    files = {new_file(folder): is_kept(judged), new_file(folder): ~is_kept(judged)}
    write_parquet(judged, files)
    status, found = judged["fix_status"].cat.codes.to_numpy(), np.zeros(0, dtype=bool)
    if inputs["overrides"] is not None:
        found = find_choices(judged, inputs["overrides"], status).found
    return Cleaned(
        kept=next(iter(files)),
        removed=next(reversed(files)),
        counts=counts(judged, status),
        concern=concerns(judged)["concern"],
        provenance=judged.attrs[PROVENANCE],
        overrides_found=found,
    )
