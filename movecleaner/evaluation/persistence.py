"""Whether an outlier still stands out when the track is sampled more coarsely."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.checks import check_count
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.errors import InputError
from movecleaner.tables import verdicts
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track


def persistence(table: gpd.GeoDataFrame, scales: Sequence[int]) -> pd.Series:
    """Return, for each outlier, 1 plus the number of `scales` at which it is improbable."""
    verdicts.require_verdicts(table, "persistence()")
    if np.ndim(scales) != 1:
        raise InputError(f"scales is {scales!r}. Give a list, such as [2, 4, 8].")
    for scale in scales:
        check_count("Each of scales", scale, least=2)
    is_outlier = table["is_outlier"].to_numpy(dtype=bool)
    study = split_tracks(table, vouched=is_outlier)
    counts = is_outlier.astype(np.int64)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        if is_outlier[rows].any():
            counts[rows] += sum(_is_rare(track, is_outlier[rows], scale) for scale in scales)
    return pd.Series(pd.arrays.IntegerArray(counts, ~is_outlier), table.index, name="persistence")


def _is_rare(track: Track, is_outlier: Mask, scale: int) -> Mask:
    """Judge each fix from the fixes `scale` before and after, by what the kept ones show."""
    thinnings = [np.arange(first, len(track), scale) for first in range(min(scale, len(track)))]
    kept = [track.take(fixes[~is_outlier[fixes]]) for fixes in thinnings]
    detector = JointProbability().fit(kept)
    rare = np.zeros(len(track), dtype=bool)
    for fixes in thinnings:
        rare[fixes] = detector.detect(track.take(fixes)).flag
    return rare
