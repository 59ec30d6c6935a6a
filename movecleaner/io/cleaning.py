"""Clean a table, with settings that may name files."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import geopandas as gpd
import pandas as pd
from numpy.typing import ArrayLike

from movecleaner.cascade.cascade import Cascade
from movecleaner.cascade.run import judge_table
from movecleaner.io.deployments import outside_deployments
from movecleaner.io.files import PathLike
from movecleaner.io.overrides import read_overrides
from movecleaner.io.read import read
from movecleaner.tracks import columns
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.positions import check_points
from movecleaner.tracks.study import track_codes, track_name

logger = logging.getLogger("movecleaner")


def clean_table(
    table: gpd.GeoDataFrame,
    *,
    state: Hashable | ArrayLike | None = None,
    reference: gpd.GeoDataFrame | PathLike | None = None,
    overrides: pd.DataFrame | PathLike | Sequence[PathLike] | None = None,
    deployments: pd.DataFrame | PathLike | None = None,
    remove: bool = True,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **cascade: Any,
) -> gpd.GeoDataFrame:
    """Load the files that the settings name, and run ``Cascade(**cascade)`` over the table."""
    check_points(table)
    _report_unknown_tracks(table, cascade)
    if not isinstance(reference, pd.DataFrame | None):
        reference = read(reference)
    if not isinstance(overrides, pd.DataFrame | None):
        paths: Any = overrides if isinstance(overrides, list | tuple) else [overrides]
        choices = [read_overrides(path, table) for path in paths]
        overrides = pd.concat(choices) if choices else None
    return judge_table(
        table,
        Cascade(**cascade),
        state=state,
        reference=reference,
        overrides=overrides,
        set_aside=None if deployments is None else outside_deployments(table, deployments),
        remove=remove,
        n_jobs=n_jobs,
        progress=progress,
    )


def _report_unknown_tracks(table: pd.DataFrame, cascade: dict[str, Any]) -> None:
    """Say so if a value for each animal names one that is absent, or misspelt."""
    for setting, values in cascade.items():
        if isinstance(values, Mapping):
            names = track_codes(columns.track_ids(table))[1]
            if unknown := sorted(set(map(track_name, values)) - set(names)):
                logger.warning(f"{setting} is given for tracks that the table lacks: {unknown}.")
