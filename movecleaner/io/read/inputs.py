"""Load the files that the settings of a cleaning or a comparison name."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from movecleaner.cleaning.overrides.renaming import follow_choices, renamed
from movecleaner.deployments.file_names import tracks_of_files
from movecleaner.deployments.sheet import Deployments, apply_deployments
from movecleaner.io.read.formats import read_text_table
from movecleaner.io.read.load import read
from movecleaner.io.read.matching import load_deployments
from movecleaner.io.read.overrides import read_overrides
from movecleaner.io.spreadsheet import match_names, unescape_formulas
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.tables.positions import check_points

SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def load_inputs(
    table: gpd.GeoDataFrame,
    reference: Any = None,
    overrides: Any = None,
    deployments: Any = None,
    deployment_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Return these arguments of ``clean_track`` as the tables that `judge_table` takes."""
    check_points(table)
    if not isinstance(reference, pd.DataFrame | None):
        reference = read(reference)
    deployments = load_deployments(table, deployments, deployment_options)
    overrides = load_overrides(overrides, table, deployments, table)
    return {"reference": reference, "overrides": overrides, "deployments": deployments}


def load_overrides(
    overrides: Any, table: gpd.GeoDataFrame, sheet: Deployments | None, animals: pd.DataFrame
) -> pd.DataFrame | None:
    """Return the choices, under the names that the sheet gives.

    `table` may be only a study's `telling_rows`. `animals` has each of its tracks and files.
    """
    if overrides is None:
        return None
    named = apply_deployments(table, sheet)[0] if sheet and sheet.name_column else table
    names = track_codes(columns.track_ids(animals))[1]
    names = sheet.track_names(names) if sheet else names
    found = []
    for given in overrides if isinstance(overrides, list | tuple) else [overrides]:
        choices = given if isinstance(overrides, pd.DataFrame) else read_text_table(given)
        labels = [choices[name].map(track_name) for name in columns.named(choices, "track_id")]
        typed = unescape_formulas(pd.Series([*labels, []][0], dtype=str).drop_duplicates())
        moved = renamed(match_names(typed, [*{*names, *tracks_of_files(animals)}]), animals, sheet)
        if choices is not given:
            seen = _under_all_names(table, named, moved)
            choices = read_overrides(given, seen, [*{*names, *moved["old"]}])
        is_moved = len(moved) and {"track_id", "timestamp"} <= {*choices}
        found.append(follow_choices(choices, moved, named) if is_moved else choices)
    return pd.concat(found) if found else None


def _under_all_names(
    table: gpd.GeoDataFrame, named: gpd.GeoDataFrame, moved: pd.DataFrame
) -> gpd.GeoDataFrame:
    """Return the fixes under their present names, and again under those that a reviewer saw."""
    if named is table and moved.empty:
        return table
    old, new = (columns.track_ids(own).map(track_name, "ignore").array for own in (table, named))
    fixes = {"timestamp": columns.utc_times(table).array, "geometry": table.geometry.array}
    fixes = gpd.GeoDataFrame(fixes | {"track_id": new})
    pairs = moved[["old", "track_id"]].drop_duplicates().to_numpy()
    fixes = pd.concat(
        [fixes, *(fixes[old == track].assign(track_id=name) for name, track in pairs)]
    )
    fixes.attrs = {} if columns.names_animals(table) else {columns.FILE_TRACK: "track_id"}
    return fixes.reset_index(drop=True)


def is_file(given: Any) -> bool:
    """Tell a file's name from the name of a column, or of a kind of tag."""
    return isinstance(given, PathLike) or (
        isinstance(given, str) and (bool(Path(given).suffix) or Path(given).is_dir())
    )


def load_truth(given: Any, table: gpd.GeoDataFrame, **reading: Any) -> Any:
    """Return the review's choices or the second tag's fixes in a file, and all else as it is."""
    if not is_file(given) or given in table.columns:
        return given
    if Path(given).suffix.lower() in SHEETS and columns.named(read_text_table(given), "action"):
        return load_overrides(given, table, None, table)
    return read(given, **reading)
