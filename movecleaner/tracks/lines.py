"""Tracks as lines that a GIS can draw."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from movecleaner.tracks.study import split_tracks
from movecleaner.tracks.track import Track


def to_lines(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a line for each track of two or more usable fixes, in the table's CRS."""
    tracks = [track for track in split_tracks(table).tracks if len(track) > 1]
    start = pd.to_datetime([track.start for track in tracks], utc=True)
    lines = gpd.GeoDataFrame(
        {
            "track_id": pd.array([track.id for track in tracks], dtype="string"),
            "start": start,
            "end": start + pd.to_timedelta([round(t.time_s[-1] * 1e6) for t in tracks], unit="us"),
            "fixes": np.array([len(track) for track in tracks], dtype=int),
            "distance_km": np.array([track.steps_m.sum() / 1000 for track in tracks]),
        },
        geometry=[_split_at_antimeridian(track) for track in tracks],
        crs=4326,
    )
    return lines.to_crs(table.crs)


def _split_at_antimeridian(track: Track) -> shapely.MultiLineString:
    points = np.column_stack([track.lon, track.lat])
    before = np.flatnonzero(np.abs(np.diff(track.lon)) > 180)
    edge = np.copysign(180, track.lon[before])
    span = track.lon[before + 1] + 2 * edge - track.lon[before]
    share = (edge - track.lon[before]) / span
    lat = track.lat[before] + share * (track.lat[before + 1] - track.lat[before])
    # Each crossing adds two points: the end of one part, and the start of the next.
    crossings = np.column_stack([edge, lat, -edge, lat]).reshape(-1, 2)
    points = np.insert(points, np.repeat(before + 1, 2), crossings, axis=0)
    parts = np.split(points, before + 2 * np.arange(len(before)) + 2)
    return shapely.MultiLineString([shapely.LineString(part) for part in parts])
