"""Tracks as lines that a GIS can draw."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from movecleaner.tables import columns
from movecleaner.tables.verdicts import Status, has_verdicts, is_kept
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track


def to_lines(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a line for each track of two or more usable fixes, in the table's CRS."""
    tracks = [track for track in _tracks(table) if len(track) > 1]
    start = pd.to_datetime([track.start for track in tracks], utc=True)
    lines = gpd.GeoDataFrame(
        {
            "track_id": pd.array([track.id for track in tracks], dtype="string"),
            "start": start,
            "end": start + pd.to_timedelta([round(t.time_s[-1] * 1e6) for t in tracks], unit="us"),
            "fixes": np.array([len(track) for track in tracks], dtype=int),
            "distance_km": np.array([track.steps_m.sum() / 1000 for track in tracks]),
        },
        geometry=_split_at_antimeridian(tracks) if tracks else [],
        crs=4326,
    )
    return lines.to_crs(table.crs)


def _tracks(table: gpd.GeoDataFrame) -> list[Track]:
    """Return the tracks. Where verdicts have settled them, the other columns need no reading."""
    if has_verdicts(table):
        time, track = columns.time_column(table), columns.track_column(table)
        needed = table.columns.isin([time, track, table.geometry.name, "fix_status", "is_outlier"])
        study = split_tracks(columns.with_roles(table.loc[:, needed], time=time, track=track))
        # Two kept fixes at one time, as in a joined table, are told apart by their quality.
        if not (is_kept(table) & (study.status == Status.duplicate)).any():
            return study.tracks
    return split_tracks(table).tracks


def _split_at_antimeridian(tracks: list[Track]) -> np.ndarray:
    """Return a MultiLineString for each track."""
    lon, lat = np.concatenate([t.lon for t in tracks]), np.concatenate([t.lat for t in tracks])
    track = np.repeat(np.arange(len(tracks)), [len(t) for t in tracks])
    before = np.flatnonzero((np.abs(np.diff(lon)) > 180) & (np.diff(track) == 0))
    edge = np.copysign(180, lon[before])
    share = (edge - lon[before]) / (lon[before + 1] + 2 * edge - lon[before])
    at_lat = lat[before] + share * (lat[before + 1] - lat[before])
    # Each crossing adds two points: the end of one part, and the start of the next.
    crossings = np.column_stack([edge, at_lat, -edge, at_lat]).reshape(-1, 2)
    places = np.repeat(before + 1, 2)
    points = np.insert(np.column_stack([lon, lat]), places, crossings, axis=0)
    track = np.insert(track, places, track[places])
    is_start = np.diff(track, prepend=-1) > 0
    is_start[before + 2 * np.arange(len(before)) + 2] = True
    parts = shapely.linestrings(points, indices=np.cumsum(is_start) - 1)
    return shapely.multilinestrings(parts, indices=track[is_start])
