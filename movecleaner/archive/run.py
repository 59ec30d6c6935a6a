"""`clean_archive`: the steps in their order, and what is said at the end."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from movecleaner.archive import batches, reading
from movecleaner.archive.cluster import Cluster, connect, require_dask
from movecleaner.archive.folder import PROVENANCE_FILE, check_folder, publish, scratch_folder
from movecleaner.cleaning.messages import tell
from movecleaner.cleaning.run import check_tracks
from movecleaner.errors import InputError
from movecleaner.io.files import PathLike, find_files, protect
from movecleaner.io.read.inputs import load_deployments
from movecleaner.io.read.load import read
from movecleaner.io.read.options import Options, checked
from movecleaner.io.record import merge_provenance
from movecleaner.io.settings import KEYS, Settings
from movecleaner.tracks.columns import track_ids
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.study import track_codes
from movecleaner.tracks.verdicts import class_dtype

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
    **settings
        The arguments of `read`, and those of ``clean_track`` but for ``remove``. Give ``state`` as
        a column's name.

    Returns
    -------
    DataFrame
        For each track, its rows, the kept ones, the outliers by class, and the unusable rows.

    Raises
    ------
    InputError
        As `read` and ``clean_track`` do, and if one track is too long for a worker's memory.

    Examples
    --------
    >>> gdf.to_parquet("tags.parquet")
    >>> mc.clean_archive("tags.parquet", "cleaned", n_jobs=1)["outliers"].to_dict()
    {'ada': 1, 'bo': 0}
    >>> len(mc.read("cleaned")), len(mc.read("cleaned/_removed"))
    (399, 1)
    """
    return run_archive(source, output, scheduler, n_jobs, overwrite, progress, settings)[0]


def run_archive(
    source: Any,
    output: PathLike,
    scheduler: str | Client | None,
    n_jobs: int | None,
    overwrite: bool,
    progress: Progress | None,
    settings: dict[str, Any],
) -> tuple[pd.DataFrame, pd.Series]:
    """Do as `clean_archive` does, and also return how much each track needs a look."""
    require_dask()
    options, run = _sort_settings(settings)
    is_frame = hasattr(source, "to_delayed")
    if isinstance(source, pd.DataFrame):
        raise InputError("This table is in memory already. Use gdf.move.clean_track().")
    files = {} if is_frame else find_files(source)
    inputs = [*files, *(file for path in run.files() for file in find_files(path))]
    output = check_folder(output, overwrite, inputs)
    for file in inputs:
        protect(file)

    with scratch_folder(output) as scratch, connect(scheduler, n_jobs) as client:
        cluster = Cluster(client, progress)
        cluster.check(scratch)
        cut, as_read, dealt = folders = [scratch / name for name in ("cut", "read", "dealt")]
        for folder in folders:
            folder.mkdir()
        if is_frame:
            sources = reading.cut_frame(source, cluster, cut)
        else:
            sources = reading.cut_files(files, options, cluster, cut)
        pieces, like, animals = reading.read_sources(sources, options, cluster, as_read)
        shutil.rmtree(cut, ignore_errors=True)
        arguments = _arguments(run, animals)
        to_clean = batches.deal(pieces, like, cluster, dealt)
        shutil.rmtree(as_read, ignore_errors=True)
        cleaned = cluster.run(
            [partial(batches.clean_batch, b, like, arguments, dealt) for b in to_clean]
        )
        provenance = merge_provenance([batch.provenance for batch in cleaned])
        assert provenance, "Batches share their settings, and no track."
        check_folder(output, overwrite, inputs)  # Hours may have passed.
        publish([(batch.kept, batch.removed) for batch in cleaned], provenance, scratch, output)
    record = json.loads(provenance)
    tell(record, f"in {PROVENANCE_FILE}", stacklevel=3)
    found = list(map(any, zip(*(batch.overrides_found for batch in cleaned), strict=True)))
    if unmatched := found.count(False):
        logger.warning(f"{unmatched:,} of the {len(found):,} overrides match no fix.")
    concern = pd.concat([batch.concern for batch in cleaned])
    return _all_counts([batch.counts for batch in cleaned]), concern


def _sort_settings(given: dict[str, Any]) -> tuple[Options, Settings]:
    """Return the settings of reading, and those of cleaning."""
    if unknown := [name for name in given if name not in KEYS["read"] | KEYS["clean"]]:
        raise InputError(
            f"clean_archive has no setting {unknown[0]!r}. "
            f"It has {', '.join(KEYS['read'] | KEYS['clean'])}."
        )
    if not isinstance(given.get("state"), str | None):
        raise InputError("For an archive, give state as the name of a column.")
    if given.get("pool_by") is not None:
        raise InputError(
            "An archive is cleaned a few animals at a time, so it cannot use pool_by. Clean each "
            "group by itself, with some of its good tracks as the reference."
        )
    run = Settings(*({key: given[key] for key in given if key in KEYS[part]} for part in KEYS))
    run.check()
    # Workers may have started in another folder.
    return checked(Options(**run.read)), run.with_files(lambda path: path.expanduser().absolute())


def _arguments(run: Settings, animals: pd.DataFrame) -> dict[str, Any]:
    """Return the arguments of `judge_table`, with all that depends on the whole study settled."""
    reference, deployments = run.clean.get("reference"), run.clean.get("deployments")
    deployments = load_deployments(animals, deployments, run.clean.get("deployment_options"))
    names = track_codes(track_ids(animals))[1]
    check_tracks(run.cascade(), names := deployments.track_names(names) if deployments else names)
    return {
        "detector": run.cascade(),
        "state": run.clean.get("state"),
        "reference": read(reference) if isinstance(reference, Path) else reference,
        "overrides": run.clean.get("overrides"),
        "deployments": deployments,
        "off_animal": run.clean.get("off_animal", True),
        "all_tracks": names,
    }


def _all_counts(tables: list[pd.DataFrame]) -> pd.DataFrame:
    counts = pd.concat(tables).groupby(level=0, sort=False).sum().astype(int)
    classes = class_dtype(set(counts) - {*TOTALS, *SET_ASIDE}).categories
    return counts.filter([*TOTALS, *classes, *SET_ASIDE])
