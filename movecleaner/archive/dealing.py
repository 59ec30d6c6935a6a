"""Bring whole tracks, and whole groups of `pool_by`, together in batches that fit in memory."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.reading import Piece
from movecleaner.archive.scratch import fetch, store_each
from movecleaner.arrays import Ints
from movecleaner.errors import InputError
from movecleaner.io.read.schema import Schema

BATCH_ROWS = 500_000  # Larger batches are no faster.
# A worker needs memory for its libraries, for each fix's point and arrays, and for copies of the
# table. Dask stops one that uses 95%. `benchmarks/archive.py` checks these figures.
IDLE_BYTES, FIX_BYTES, TABLE_COPIES, USABLE_SHARE = 500e6, 600, 2.5, 0.85


class Part(NamedTuple):
    """Where a batch's `Rows` from one piece are stored, and how they were read."""

    path: Path
    offset: int
    schema: Schema | None


def longest_track(task_bytes: float, row_bytes: float) -> int:
    """Return the most rows that one task can clean, to two digits.

    >>> longest_track(2e9, row_bytes=60)
    1600000
    """
    free_bytes = max(USABLE_SHARE * task_bytes - IDLE_BYTES, 0)
    rows = int(free_bytes / (FIX_BYTES + TABLE_COPIES * row_bytes))
    return rows - rows % 10 ** max(len(str(rows)) - 2, 0)


def deal(
    pieces: Sequence[Piece],
    groups: Sequence[tuple[str, str]],
    like: gpd.GeoDataFrame,
    cluster: Cluster,
    folder: Path,
) -> list[list[Part]]:
    """Sort the rows into batches, in the archive's order. `groups` pair a track and its group."""
    sizes = pd.concat([piece.track_rows.iloc[:-1] for piece in pieces]).groupby(level=0).sum()
    lot = _lots(sizes.index, groups)
    lot_rows = sizes.groupby(lot).sum()
    task_bytes = cluster.task_bytes()
    limit = longest_track(task_bytes, max(piece.row_bytes for piece in pieces))
    if len(sizes) and lot_rows.max() > limit:
        raise _too_large(sizes[lot == lot_rows.idxmax()], groups, task_bytes, limit)
    # Rows without a track are judged one by one, so they need not meet.
    strays = [piece.track_rows.iloc[-1] for piece in pieces]
    numbers = _fill_batches([*lot_rows, *strays], min(BATCH_ROWS, limit))
    batch_of, tasks, first_row = pd.Series(numbers[lot], sizes.index), [], 0
    for piece, last in zip(pieces, numbers[len(lot_rows) :], strict=True):
        own = np.append(batch_of[piece.track_rows.index[:-1]], last)
        tasks.append(partial(_deal_piece, piece.path, first_row, own, like, folder))
        first_row += piece.track_rows.sum()
    batches = defaultdict(list)
    for piece, (path, offsets) in zip(pieces, cluster.run(tasks), strict=True):
        for number, offset in offsets.items():
            batches[number].append(Part(path, offset, piece.schema))
    return [batches[number] for number in sorted(batches)]


def _lots(tracks: Sequence[str], groups: Sequence[tuple[str, str]]) -> Ints:
    """Number the tracks that must be cleaned together. A tag on two animals may tie two groups.

    >>> _lots(["ada", "bo", "cy", "dee"], [("ada", "elk"), ("cy", "elk"), ("dee", "fox")])
    array([0, 1, 0, 2])
    """
    lots, first_of = DisjointSet(tracks), dict[str, str]()
    for track, group in groups:
        lots.merge(first_of.setdefault(group, track), track)
    return pd.factorize(np.array([lots[track] for track in tracks], dtype=object))[0]


def _too_large(
    sizes: pd.Series, groups: Sequence[tuple[str, str]], task_bytes: float, limit: int
) -> InputError:
    if sizes.max() > limit:
        what = f"The track {sizes.idxmax()!r} has {sizes.max():,} rows. A track"
        remedy = "split the track: name a column such as the deployment with track= (--track)"
    else:
        group = next(group for track, group in groups if track in sizes.index)
        what = f"The group {group!r} has {sizes.sum():,} rows. A group (pool_by=) or an animal"
        remedy = "pool smaller groups, or give some good tracks as the reference"
    return InputError(
        f"{what} is cleaned whole, and a worker with {task_bytes / 1e9:.1f} GB holds {limit:,} "
        "rows of this table. Give each worker more memory (on one machine, start fewer with "
        f"--jobs), or {remedy}."
    )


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
    path: Path, first_row: int, batch_of_track: Ints, like: gpd.GeoDataFrame, folder: Path
) -> tuple[Path, dict[int, int]]:
    rows, track = fetch(path)
    rows = rows._replace(numbers=first_row + rows.numbers)
    by_batch = pd.Series(track).groupby(batch_of_track[track]).indices
    dealt, offsets = store_each(map(rows.like(like).take, by_batch.values()), folder)
    return dealt, dict(zip(by_batch, offsets, strict=True))
