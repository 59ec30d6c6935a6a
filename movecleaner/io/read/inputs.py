"""Load the files that the settings of a cleaning name."""

from collections.abc import Mapping, Sequence
from typing import Any

import geopandas as gpd
import pandas as pd

from movecleaner.deployments.sheet import Deployments, apply_deployments
from movecleaner.errors import InputError
from movecleaner.io.read.load import read
from movecleaner.io.read.matching import match_deployments
from movecleaner.io.read.overrides import read_overrides
from movecleaner.tracks.positions import check_points


def load_inputs(
    table: gpd.GeoDataFrame,
    reference: Any = None,
    overrides: Any = None,
    deployments: Any = None,
    all_tracks: Sequence[str] = (),
    deployment_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Return these arguments of ``clean_track`` as the tables that `judge_table` takes."""
    check_points(table)
    if not isinstance(reference, pd.DataFrame | None):
        reference = read(reference)
    deployments = load_deployments(table, deployments, deployment_options)
    if not isinstance(overrides, pd.DataFrame | None):
        if deployments is not None and deployments.name_column:  # The reviewer saw these names.
            table = apply_deployments(table, deployments)[0]
        paths = overrides if isinstance(overrides, list | tuple) else [overrides]
        choices = [read_overrides(path, table, all_tracks) for path in paths]
        overrides = pd.concat(choices) if choices else None
    return {"reference": reference, "overrides": overrides, "deployments": deployments}


def load_deployments(
    table: pd.DataFrame, deployments: Any, options: Mapping[str, Any] | None
) -> Deployments | None:
    """Return the sheet, matched to the table's tracks, if there is one."""
    if deployments is None and options:
        raise InputError(
            f"{', '.join(options)} can only apply to a deployment sheet. "
            "Give one with deployments= (--deployments)."
        )
    if isinstance(deployments, Deployments | None):
        return deployments
    return match_deployments(deployments, table, options)
