"""`clean_archive`: the steps in their order, and what is said at the end."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from movecleaner.archive.batches import clean_batch
from movecleaner.archive.cluster import Cluster, connect
from movecleaner.archive.dealing import deal
from movecleaner.archive.folder import PROVENANCE_FILE, check_folder, publish, scratch_folder
from movecleaner.archive.inputs import judging_arguments, pooled_groups
from movecleaner.archive.reading import cut, read_makes
from movecleaner.cleaning.messages import tell
from movecleaner.errors import InputError
from movecleaner.io.extras import optional
from movecleaner.io.files import PathLike, find_files, protect
from movecleaner.io.read.options import Options
from movecleaner.io.record import merge_provenance
from movecleaner.io.settings import KEYS, Settings
from movecleaner.io.write.csv import check_sheet_path, write_deployments
from movecleaner.io.write.replacing import check_output, locked
from movecleaner.study.summary import NO_TRACK
from movecleaner.tables.verdicts import class_dtype
from movecleaner.tracks.parallel import Progress

if TYPE_CHECKING:
    from dask.dataframe import DataFrame
    from distributed import Client

TOTALS, SET_ASIDE = ("rows", "kept", "outliers"), ("unusable", "off_animal")

logger = logging.getLogger("movecleaner")


def clean_archive(
    source: PathLike | Iterable[PathLike] | DataFrame,
    output: PathLike,
    *,
    scheduler: str | Client | None = None,
    n_jobs: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    propose_deployments: PathLike | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Clean more fixes than fit in memory, and write them as partitioned GeoParquet.

    The verdicts are those of ``read(source).move.clean_track(remove=False)``. It needs the extra
    ``movecleaner[dask]``. In a script, call it under ``if __name__ == "__main__":``.

    Parameters
    ----------
    source : path, list of paths, or Dask DataFrame
        A folder or a pattern of Parquet or CSV files, as for `read`. A DataFrame needs columns of
        coordinates, or a geometry.
    output : path
        A new folder, for the kept rows. The others go into its folder ``_removed``. All have the
        verdict columns, and their number in the input as ``input_row``.
    scheduler : str or distributed.Client, optional
        A Dask cluster whose workers share your disk. By default a local one is started.
    n_jobs : int, optional
        How many local workers share the memory. By default one a core, with 2 GB or more each.
    overwrite : bool
        Replace an archive that was cleaned earlier. No other folder is ever replaced.
    progress : callable, optional
        Called with the work done, and its total.
    propose_deployments : path, optional
        A CSV file for the table of ``find_deployments``.
    **settings
        The arguments of `read`, and those of ``clean_track`` but for ``remove``. Give ``state`` and
        ``pool_by`` as columns' names.

    Returns
    -------
    DataFrame
        For each track, its rows, the kept ones, the outliers by class, and the unusable rows.

    Raises
    ------
    InputError
        As `read` and ``clean_track`` do, and if one track, or one group of ``pool_by``, is too
        large for a worker's memory.

    Examples
    --------
    >>> gdf.to_parquet("tags.parquet")
    >>> mc.clean_archive("tags.parquet", "cleaned", n_jobs=1)["outliers"].to_dict()
    {'ada': 1, 'bo': 0}
    >>> len(mc.read("cleaned")), len(mc.read("cleaned/_removed"))
    (399, 1)
    """
    how = scheduler, n_jobs, overwrite, progress, propose_deployments
    return run_archive(source, output, *how, settings)[0]


def run_archive(
    source: Any,
    output: PathLike,
    scheduler: str | Client | None,
    n_jobs: int | None,
    overwrite: bool,
    progress: Progress | None,
    proposals: PathLike | None,
    settings: dict[str, Any],
) -> tuple[pd.DataFrame, pd.Series]:
    """Do as `clean_archive` does, and also return how much each track needs a look."""
    for module in "dask", "distributed", "cryptography":
        optional(module, "dask", "Cleaning an archive")
    options, run = _sort_settings(settings)
    if isinstance(source, pd.DataFrame):
        raise InputError("This table is in memory already. Use gdf.move.clean_track().")
    files = {} if hasattr(source, "to_delayed") else find_files(source, tell=True)
    inputs = [*files, *(file for path in run.files() for file in find_files(path))]
    output = check_folder(output, overwrite, inputs)
    sheet = check_sheet_path(check_output(proposals, overwrite, inputs)) if proposals else None
    if sheet and sheet.resolve().is_relative_to(output):
        raise InputError(f"{output} holds the cleaned rows alone. Put {sheet.name} beside it.")
    protect(*inputs)

    with scratch_folder(output) as scratch, connect(scheduler, n_jobs) as client:
        cluster = Cluster(client, progress)
        cluster.check(scratch)
        as_cut, as_read, dealt = folders = [scratch / name for name in ("cut", "read", "dealt")]
        for folder in folders:
            folder.mkdir()
        makes = cut(files or source, options, cluster, as_cut)
        pieces, like = read_makes(makes, options, run.clean.get("pool_by"), cluster, as_read)
        shutil.rmtree(as_cut, ignore_errors=True)
        arguments = judging_arguments(run, pieces, like, cluster)
        groups = pooled_groups(pieces, arguments["deployments"], arguments["pool_by"])
        batches = deal(pieces, groups, like, cluster, dealt)
        shutil.rmtree(as_read, ignore_errors=True)
        cleaned = cluster.run(
            [partial(clean_batch, batch, like, arguments, bool(sheet), dealt) for batch in batches]
        )
        provenance = merge_provenance(batch.provenance for batch in cleaned)
        assert provenance, "Batches share their settings, and no track."
        with locked(output, *filter(None, [sheet])):
            check_folder(output, overwrite, inputs)  # Hours may have passed.
            publish([batch.files for batch in cleaned], provenance, scratch, output)
            if sheet:
                proposed = pd.concat([batch.proposed for batch in cleaned]).sort_values("track_id")
                write_deployments(proposed.reset_index(drop=True), sheet, overwrite)
    found = list(map(any, zip(*(batch.overrides_found for batch in cleaned), strict=True)))
    if unmatched := found.count(False):
        logger.warning(f"{unmatched:,} of the {len(found):,} overrides match no fix in the table.")
    tell(json.loads(provenance), f"in {PROVENANCE_FILE}", stacklevel=3)
    concern = pd.concat([batch.concern for batch in cleaned])
    return _all_counts([batch.counts for batch in cleaned]), concern


def _sort_settings(given: dict[str, Any]) -> tuple[Options, Settings]:
    """Return the settings of reading, and those of cleaning."""
    known = KEYS["read"] | KEYS["clean"]
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"clean_archive has no setting {unknown[0]!r}. It has {', '.join(known)}.")
    for name in "state", "pool_by":
        if not isinstance(given.get(name), str | None):
            raise InputError(f"For an archive, give {name} as the name of a column.")
    run = Settings(*({key: given[key] for key in given if key in KEYS[part]} for part in KEYS))
    run.check()
    return Options(**run.read), run


def _all_counts(tables: list[pd.DataFrame]) -> pd.DataFrame:
    counts = pd.concat(tables).groupby(level=0).sum().astype(int)
    counts = counts.iloc[(counts.index == NO_TRACK).argsort(kind="stable")]
    classes = class_dtype(set(counts) - {*TOTALS, *SET_ASIDE}).categories
    return counts.filter([*TOTALS, *classes, *SET_ASIDE])
