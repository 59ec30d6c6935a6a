"""Settle once, for the whole archive, what the files among the settings say."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import geopandas as gpd
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.reading import Piece, gather
from movecleaner.archive.scratch import Rows, stack_rows
from movecleaner.arrays import Ints
from movecleaner.cleaning.overrides.renaming import with_new_names
from movecleaner.cleaning.run import check_tracks
from movecleaner.deployments.sheet import Deployments, apply_deployments
from movecleaner.io.read.inputs import load_overrides
from movecleaner.io.read.load import read
from movecleaner.io.read.matching import load_deployments
from movecleaner.io.read.overrides import possible_fixes, telling_rows
from movecleaner.io.settings import Settings
from movecleaner.tables.columns import CHOSEN, FILE_TRACK, track_ids
from movecleaner.tables.labels import track_codes


def judging_arguments(
    run: Settings, pieces: Sequence[Piece], like: gpd.GeoDataFrame, cluster: Cluster
) -> dict[str, Any]:
    """Return the arguments of `judge_table` that every batch is given."""
    given, animals = run.clean.get, _all_animals(pieces, like)
    sheet = load_deployments(animals, given("deployments"), given("deployment_options"))
    names = track_codes(track_ids(animals))[1]
    # Workers may have started in another folder.
    absolute = run.with_files(lambda path: path.expanduser().absolute())
    cascade = with_new_names(absolute.cascade(), animals, sheet)
    check_tracks(cascade, names := sheet.track_names(names) if sheet else names)
    reference, overrides = given("reference"), given("overrides")
    if overrides is not None:
        paths = overrides if isinstance(overrides, list | tuple) else [overrides]
        files = [] if isinstance(overrides, pd.DataFrame) else paths
        possible = pd.concat([pd.DataFrame(), *map(possible_fixes, files)])
        choose = partial(_telling_rows, like=like, sheet=sheet, possible=possible)
        telling = gather(pieces, choose, like, cluster)
        overrides = load_overrides(overrides, telling, sheet, animals)
    return {
        "detector": cascade,
        "state": given("state"),
        "reference": reference if isinstance(reference, pd.DataFrame | None) else read(reference),
        "pool_by": given("pool_by"),
        "overrides": overrides,
        "deployments": sheet,
        "off_animal": bool(given("off_animal", True)),
        "all_tracks": names,
    }


def _all_animals(pieces: Sequence[Piece], like: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return each track and tag, which is all that a deployment sheet is matched to."""
    animals = pd.concat([piece.animals for piece in pieces])
    animals[like.attrs[CHOSEN["track"]]] = animals.index
    # A sheet's own columns must not replace any of the archive's.
    animals = animals.reindex(columns=like.columns)
    animals.attrs = {k: v for k, v in like.attrs.items() if k in (CHOSEN["track"], FILE_TRACK)}
    return animals.reset_index(drop=True)


def pooled_groups(
    pieces: Sequence[Piece], sheet: Deployments | None, pool_by: str | None
) -> list[tuple[str, str]]:
    """Return each track with its animal, and with its group in the fixes or in the sheet."""
    groups = [pair for piece in pieces for pair in piece.groups]
    if sheet is None:
        return groups
    tracks = sheet.periods["track_id"]
    if pool_by in sheet.details:
        group, names = track_codes(sheet.details[pool_by])
        groups = [(track, names[n]) for track, n in zip(tracks, group, strict=True) if n >= 0]
    return [*groups, *zip(tracks, sheet.periods["name"], strict=True)]


def _telling_rows(
    rows: Rows, like: gpd.GeoDataFrame, sheet: Deployments | None, possible: pd.DataFrame
) -> Ints:
    table = stack_rows([rows], like)
    return telling_rows(apply_deployments(table, sheet)[0] if sheet else table, possible)
