"""A piece of the archive, once it has been read, and the way to a few rows of many pieces."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.rows import Rows, stack
from movecleaner.archive.scratch import fetch
from movecleaner.arrays import Ints
from movecleaner.io.read.autumn import RowOrder
from movecleaner.io.read.downloads import Fetch
from movecleaner.io.read.parsing import Unread
from movecleaner.io.read.repeats import Sketch
from movecleaner.io.read.schema import Schema


class Piece(NamedTuple):
    """A scratch file of `Rows`, and what the rest of the run must know of them."""

    path: Path
    schema: Schema | None  # A cleaned export needs none.
    track_rows: pd.Series  # By name, in order. The last, "", counts the rows without a track.
    row_bytes: float
    types: gpd.GeoDataFrame  # One row, with a value from each column that has any.
    animals: pd.DataFrame  # Each track and tag, once.
    groups: list[tuple[str, str]]  # Each track, with its values of `pool_by`.
    marks: pd.Series  # Some of the earliest times.
    unread: Sequence[Unread] = ()
    row_order: RowOrder | None = None  # For times on a local clock.
    sketch: Sketch | None = None  # If another file may repeat it.
    fingerprints: Fetch | None = None  # If its track is named for its file, one among several.


def gather(
    pieces: Sequence[Piece],
    choose: Callable[[Rows], Ints],
    like: gpd.GeoDataFrame,
    cluster: Cluster,
) -> gpd.GeoDataFrame:
    """Return the rows that a function chooses in each piece, as a table with the form of `like`."""
    tasks = [partial(_chosen, piece.path, choose, like) for piece in pieces]
    return stack(cluster.run(tasks, is_step=False), like)


def _chosen(path: Path, choose: Callable[[Rows], Ints], like: gpd.GeoDataFrame) -> Rows:
    rows = fetch(path)[0].like(like)
    return rows.take(choose(rows))
