"""Tracks as MovingPandas' trajectories."""

import warnings
from typing import Any

import geopandas as gpd
import numpy as np

from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.extras import optional
from movecleaner.tables import columns
from movecleaner.tracks.splitting import split_tracks


def to_movingpandas(table: gpd.GeoDataFrame) -> Any:
    """Return a TrajectoryCollection of the usable, kept fixes, with their times in UTC."""
    movingpandas = optional("movingpandas", "movingpandas", "to_movingpandas")
    study = split_tracks(table)
    if lone := [track.id for track in study.tracks if len(track) == 1]:
        message = f"A trajectory needs two fixes, so {', '.join(map(repr, lone))} is left out."
        warnings.warn(message, TrackWarning, stacklevel=3)
    if len(lone) == len(study.tracks):
        raise InputError("No track has the two usable fixes that a trajectory needs.")
    fixes = table.iloc[np.concatenate(study.rows)]
    time, track = columns.time_layout(table)[0], columns.track_ids(fixes)
    # An animal that is spelled both 7 and 7.0 gets its first label throughout.
    sizes = [len(rows) for rows in study.rows]
    labels = track.array.take(np.cumsum(sizes) - sizes)
    # It would drop the zone and keep the clock's time, so it is given UTC.
    times = columns.utc_times(fixes).dt.tz_localize(None)
    fixes = fixes.reset_index(drop=True)
    fixes[track.name], fixes[time] = labels.repeat(sizes), times.array
    return movingpandas.TrajectoryCollection(fixes.set_index(time), track.name)
