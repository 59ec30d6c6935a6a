"""Find the blocks in a table that has not been cleaned, so that a model need not follow them."""

import warnings

import geopandas as gpd
import numpy as np

from movecleaner.cleaning.cascade import Cascade
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import TrackWarning
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.study import split_tracks
from movecleaner.tracks.verdicts import PROVENANCE, has_verdicts


def rows_in_blocks(table: gpd.GeoDataFrame) -> Mask:
    """Return the GPS fixes in blocks, with a warning. What a cleaning has kept is left alone."""
    in_block, names = np.zeros(len(table), dtype=bool), []
    if has_verdicts(table) or PROVENANCE in table.attrs:
        return in_block
    study, cascade = split_tracks(table), Cascade([SpeedCap(sensor="gps")])
    for track, rows in zip(study.tracks, study.rows, strict=True):
        in_block[rows] = cascade.fit([track]).judge(track, explain=False).block_id > 0
        if in_block[rows].any():
            names.append(repr(track.id))
    if names:
        warnings.warn(
            f"{in_block.sum():,} fixes of {', '.join(names[:5])}{' and more' * (len(names) > 5)} "
            "were left out, as blocks beyond the animal's reach. To see them, or to keep them, "
            "clean and review the table first.",
            TrackWarning,
            stacklevel=3,
        )
    return in_block
