"""`clean_archive`: the steps in their order, and what is said at the end."""

from __future__ import annotations

import json
import logging
import shutil
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from movecleaner.archive import batches, reading
from movecleaner.archive.cluster import Cluster, connect, logging_from, require_dask
from movecleaner.archive.folder import PROVENANCE_FILE, check_folder, publish, scratch_folder
from movecleaner.archive.scratch import store
from movecleaner.cascade.messages import tell
from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.cleaning import clean_table
from movecleaner.io.files import PathLike, find_files
from movecleaner.io.fixes import Options
from movecleaner.io.read import checked, read
from movecleaner.io.record import merge_provenance
from movecleaner.io.settings import KEYS, Settings
from movecleaner.io.writing import protect
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.verdicts import ERROR_CLASSES

if TYPE_CHECKING:
    from dask.dataframe import DataFrame
    from distributed import Client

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
    require_dask()
    options, cleaning, named_files = _sort_settings(settings)
    is_frame = hasattr(source, "to_delayed")
    if isinstance(source, pd.DataFrame):
        raise InputError("This table is in memory already. Use gdf.move.clean_track().")
    files = {} if is_frame else find_files(source)
    inputs = [*files, *named_files]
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
            sources = reading.cut_frame(source, options, cluster, cut)
        else:
            sources = reading.cut_files(files, options, cluster, cut)
        pieces, witnesses = reading.read_sources(sources, options, cluster, as_read)
        shutil.rmtree(cut, ignore_errors=True)
        _rehearse(witnesses, cleaning)
        to_clean = batches.deal(pieces, cluster, dealt)
        shutil.rmtree(as_read, ignore_errors=True)
        clean = partial(
            batches.clean_batch, witnesses=store(witnesses, dealt), settings=cleaning, folder=dealt
        )
        cleaned = cluster.run([partial(clean, batch) for batch in to_clean])
        provenance = merge_provenance([batch.provenance for batch in cleaned])
        assert provenance, "Batches share their settings, and no track."
        check_folder(output, overwrite, inputs)  # Hours may have passed.
        publish([(batch.kept, batch.removed) for batch in cleaned], provenance, scratch, output)
    record, n_overrides = json.loads(provenance), cleaned[0].n_overrides
    tell(record, f"in {PROVENANCE_FILE}", stacklevel=2)
    if (unmatched := n_overrides - sum(record["overrides"].values())) > 0:
        logger.warning(f"{unmatched:,} of the {n_overrides:,} overrides match no fix.")
    return _all_counts([batch.counts for batch in cleaned])


def _sort_settings(given: dict[str, Any]) -> tuple[Options, dict[str, Any], list[Path]]:
    """Return the settings of reading and of cleaning, and the files that they name."""
    if unknown := [name for name in given if name not in KEYS["read"] | KEYS["clean"]]:
        raise InputError(
            f"clean_archive has no setting {unknown[0]!r}. "
            f"It has {', '.join(KEYS['read'] | KEYS['clean'])}."
        )
    to_read: dict[str, Any] = {name: given.get(name) for name in KEYS["read"]}
    to_read["tz"] = given.get("tz", "UTC")
    cleaning = {name: value for name, value in given.items() if name in KEYS["clean"]}
    if not isinstance(cleaning.get("state"), str | None):
        raise InputError("For an archive, give state as the name of a column.")
    settings = Settings(clean=cleaning)
    settings.check()
    files = [file for path in settings.files() for file in find_files(path)]
    # Workers may have started in another folder.
    for name in ("overrides", "deployments"):
        if isinstance(paths := cleaning.get(name), str | Path):
            cleaning[name] = Path(paths).expanduser().absolute()
        elif isinstance(paths, Sequence):
            cleaning[name] = [Path(path).expanduser().absolute() for path in paths]
    if isinstance(cleaning.get("reference"), str | Path):
        cleaning["reference"] = read(cleaning["reference"])
    return checked(Options(**to_read)), cleaning, files


def _rehearse(witnesses: gpd.GeoDataFrame, cleaning: dict[str, Any]) -> None:
    """Clean the witnesses alone, for the warnings on animals that the settings miss."""
    with logging_from(logging.WARNING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Most of the", TrackWarning)  # Witnesses are no fixes.
        clean_table(witnesses, **{k: v for k, v in cleaning.items() if k != "overrides"})


def _all_counts(tables: list[pd.DataFrame]) -> pd.DataFrame:
    counts = pd.concat(tables).groupby(level=0, sort=False).sum().astype(int)
    return counts.filter(["rows", "kept", "outliers", *ERROR_CLASSES, "unusable"])
