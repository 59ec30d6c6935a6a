"""Keep the grossest errors of a table that nobody has cleaned out of a model."""

import warnings

import geopandas as gpd
import numpy as np

from movecleaner.cleaning.cascade import Cascade
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import TrackWarning
from movecleaner.statespace.smoothing.table import NEAREST_FIX
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.study import split_tracks
from movecleaner.tracks.units import say_names
from movecleaner.tracks.verdicts import PROVENANCE, has_verdicts


def rows_in_blocks(table: gpd.GeoDataFrame) -> Mask:
    """Return the blocks of GPS fixes, with a warning. A smoother copes with the other errors."""
    return _beyond_reach(table, Cascade([SpeedCap(sensor="gps")]), only_blocks=True)


def without_far_positions(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return every row, but no position for those beyond reach, with a warning."""
    cascade = Cascade([SpeedCap(sensor="gps"), SpeedCap(sensor="argos")])
    if not (is_far := _beyond_reach(table, cascade, only_blocks=False)).any():
        return table
    table = table.copy()
    table.loc[is_far, table.active_geometry_name] = None
    return table


def _beyond_reach(table: gpd.GeoDataFrame, cascade: Cascade, only_blocks: bool) -> Mask:
    """What a cleaning has kept, a reviewer may have chosen: such tables and paths are trusted."""
    is_far, names = np.zeros(len(table), dtype=bool), []
    if has_verdicts(table) or PROVENANCE in table.attrs or NEAREST_FIX in table.columns:
        return is_far
    study = split_tracks(table)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        judgement = cascade.judge_alone(track, explain=False)
        found = judgement.block_id > 0 if only_blocks else judgement.is_outlier
        is_far[rows] = found & ~study.protected[rows]
        if is_far[rows].any():
            names.append(track.id)
    if names:
        whose = say_names(names)
        warnings.warn(
            "The table has not been cleaned. Fixes beyond the animal's reach were left out: "
            f"{is_far.sum():,} of {whose}. To see or keep them, clean and review the table first.",
            TrackWarning,
            stacklevel=4,
        )
    return is_far
