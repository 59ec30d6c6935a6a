"""Choose among the fixes that a track has for one instant."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints, Mask

ARGOS_BEST_FIRST = ("G", "3", "2", "1", "0", "A", "B", "Z")


def find_duplicates(
    table: pd.DataFrame,
    rows: Ints,
    track: Ints,
    time_us: Ints,
    xyz: Floats,
    quality: Mapping[str, NDArray[Any]],
    protected: Mask,
    exact_only: bool = False,
) -> Mask:
    """Return which of `rows`, sorted by track and time, lose to a simultaneous fix.

    The better fix wins: one marked valid, then the better Argos class, the smaller stated error,
    the lower DOP, more satellites, the position nearer to the fixes before and after, and the
    fuller row. The rows' contents settle any tie, so their order never matters. With
    `exact_only`, fixes compete only if they share their position too.
    """
    track, time_us = track[rows], time_us[rows]
    repeats = (np.diff(track) == 0) & (np.diff(time_us) == 0)
    loses = np.zeros(len(rows), dtype=bool)
    if not repeats.any():
        return loses
    instant = np.cumsum(np.append(True, ~repeats)) - 1
    rivals = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    points = xyz[rows]
    contents = table.iloc[rows[rivals]].select_dtypes(exclude="geometry")
    keys = [
        ~protected[rows[rivals]],
        *_quality_keys({name: values[rows[rivals]] for name, values in quality.items()}),
        _distance_to_neighbours_m(points, instant, track, rivals),
        *points[rivals].T,
        contents.isna().sum(axis="columns").to_numpy(),
        _fingerprints(contents),
    ]
    contest = np.column_stack([instant[rivals], *(points[rivals].T if exact_only else [])])
    order = np.lexsort([*contest.T, *keys][::-1])
    loses[rivals[order[1:]]] = (contest[order[1:]] == contest[order[:-1]]).all(axis=1)
    return loses


def _quality_keys(quality: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
    """Return sort keys on which lower is better. NumPy sorts NaN, the unknown, last."""
    keys = []
    if "argos_class" in quality:
        ranks = {name: rank for rank, name in enumerate(ARGOS_BEST_FIRST)}
        keys.append(pd.Series(quality["argos_class"]).map(ranks).to_numpy(float))
    keys += [quality[name] for name in ("error_m", "semi_major_m", "dop") if name in quality]
    if "satellites" in quality:
        keys.append(-quality["satellites"])
    return keys


def _distance_to_neighbours_m(points: Floats, instant: Ints, track: Ints, rivals: Ints) -> Floats:
    """Sum each rival's distances to the track's instants before and after its own."""
    first = np.flatnonzero(np.diff(instant, prepend=-1))
    # The corners of the box around an instant's fixes do not depend on their order.
    corners = np.minimum.reduceat(points, first), np.maximum.reduceat(points, first)
    total_m = np.zeros(len(rivals))
    for side in (-1, 1):
        other = np.clip(instant[rivals] + side, 0, len(first) - 1)
        nearest = np.clip(points[rivals], corners[0][other], corners[1][other])
        same_track = track[first[other]] == track[rivals]
        total_m += same_track * np.linalg.norm(points[rivals] - nearest, axis=1)
    return total_m


def _fingerprints(contents: pd.DataFrame) -> NDArray[np.uint64]:
    if contents.columns.empty:
        return np.zeros(len(contents), dtype=np.uint64)
    # These may hold lists, which have no hash.
    loose = [n for n, t in contents.dtypes.items() if t == "object" or t.type in (list, dict)]
    hashable = contents.astype(dict.fromkeys(loose, object)).astype(dict.fromkeys(loose, str))
    return pd.util.hash_pandas_object(hashable, index=False).to_numpy()
