"""Which tracks a detector learns from, if not each track itself: a reference, or its group."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.detectors.base import Detector, fit_copy
from movecleaner.errors import InputError
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.tables.own_columns import row_values
from movecleaner.tables.positions import check_points
from movecleaner.tracks.splitting import Study, split_tracks

MAX_STATES = 100  # More are a measurement, not a behaviour.


def fit_to_groups(
    detector: Detector, table: pd.DataFrame, study: Study, pool_by: Hashable
) -> dict[str, Detector]:
    """Return the fitted detector of each track that is in a group. A blank is no group."""
    group, names = track_codes(row_values(table, pool_by, "pool_by"))
    members = defaultdict(list)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        if len(own := [names[n] for n in np.unique(group[rows]) if n >= 0]) > 1:
            raise InputError(
                f"pool_by needs one value for each animal, but {track.id!r} has {own[0]!r} and "
                f"{own[1]!r}. For what changes along a track, use state=."
            )
        members[own[0] if own else None].append(track)
    fitted: dict[str, Detector] = {}
    for name, tracks in members.items():
        if name is not None and sum(map(len, tracks)) >= Detector.min_fixes:
            fitted |= dict.fromkeys((track.id for track in tracks), fit_copy(detector, tracks))
    return fitted


def fit_to_reference(detector: Detector, reference: gpd.GeoDataFrame, state: Any) -> Detector:
    """Return the detector, fitted to all the tracks of a table."""
    try:
        check_points(reference)
        if np.ndim(state):
            raise InputError("It needs states too, so give state as a column of both tables.")
        tracks = split_tracks(reference, state=states_of(reference, state)).tracks
    except InputError as error:
        raise InputError(f"The reference cannot be used. {error}") from error
    if (n_fixes := sum(map(len, tracks))) < Detector.min_fixes:
        raise InputError(
            f"The reference has {n_fixes} usable fixes. Give at least {Detector.min_fixes}."
        )
    return fit_copy(detector, tracks)


def states_of(table: pd.DataFrame, state: Any) -> NDArray[np.str_] | None:
    """Return each row's state as text, empty where it is missing."""
    if state is None:
        return None
    codes, labels = pd.factorize(row_values(table, state, "state"))
    if len(labels) > MAX_STATES:
        raise InputError(
            f"state has {len(labels):,} different values, such as {labels[0]}. "
            "Give a few labels, such as 'rest' and 'flight'."
        )
    return np.array([*map(track_name, labels), ""])[codes]  # State 1 is also state 1.0.
