"""Cut files, or a Dask DataFrame, into pieces that a worker can read."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.scratch import store
from movecleaner.errors import InputError
from movecleaner.io.read.delimited import Cutting
from movecleaner.io.read.frames import NO_NAMES, SHOWN, plain_frame
from movecleaner.io.read.options import Options
from movecleaner.io.read.sources import Make, Source, load_file, makes, usable_sources
from movecleaner.tables.columns import ONLY_TRACK

PIECE_BYTES = 32_000_000  # Reading takes about ten times as much memory.


def cut(source: Any, options: Options, cluster: Cluster, folder: Path) -> list[Make]:
    """Return the fixes of some `find_files`, or of a DataFrame, with their pieces in `folder`."""
    cutting = Cutting(PIECE_BYTES, folder, store)
    if isinstance(source, dict):
        tasks = [partial(load_file, file.absolute(), options, cutting, file) for file in source]
        return list(makes(usable_sources(source, cluster.run(tasks)), options))
    if options.names:
        raise InputError(NO_NAMES)
    partitions, whole = source.to_delayed(), Source(Path(ONLY_TRACK))
    for part in cluster.run([partial(_cut_partition, cutting)] * len(partitions), partitions):
        for name in ("pieces", "sizes", "samples", "labels"):
            getattr(whole, name).extend(getattr(part, name))
    if not whole.pieces:
        raise InputError("The DataFrame has no rows. Check the filter that made it.")
    return list(makes([whole], options, SHOWN))


def _cut_partition(cutting: Cutting, table: pd.DataFrame) -> Source:
    return Source(Path()).add(plain_frame(table), cutting) if len(table) else Source(Path())
