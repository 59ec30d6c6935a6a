"""Load the files that the settings of a cleaning name."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import pandas as pd

from movecleaner.io.read.deployments import match_deployments
from movecleaner.io.read.load import read
from movecleaner.io.read.overrides import read_overrides
from movecleaner.tracks.positions import check_points


def load_inputs(
    table: gpd.GeoDataFrame,
    reference: Any = None,
    overrides: Any = None,
    deployments: Any = None,
    all_tracks: Sequence[str] = (),
) -> dict[str, Any]:
    """Return these arguments of ``clean_track`` as the tables that `judge_table` takes."""
    check_points(table)
    if not isinstance(reference, pd.DataFrame | None):
        reference = read(reference)
    if not isinstance(overrides, pd.DataFrame | None):
        paths = overrides if isinstance(overrides, list | tuple) else [overrides]
        choices = [read_overrides(path, table, all_tracks) for path in paths]
        overrides = pd.concat(choices) if choices else None
    periods = None if deployments is None else match_deployments(deployments, table)
    return {"reference": reference, "overrides": overrides, "deployments": periods}
