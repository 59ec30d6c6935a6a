"""The step from each fix to the next, as columns."""

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.splitting import split_tracks

STEP_COLUMNS = ["distance", "time_lag", "speed", "azimuth", "turn_angle"]


def steps(table: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return the geodesic step from each usable fix to the next, row for row."""
    study = split_tracks(table)
    values = np.full((len(table), len(STEP_COLUMNS)), np.nan)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        lon, lat = track.lon, track.lat
        leaving, back, distance_m = np.array(WGS84.inv(lon[:-1], lat[:-1], lon[1:], lat[1:]))
        leaving[distance_m == 0] = back[distance_m == 0] = np.nan
        values[rows[:-1], :4] = np.column_stack(
            [distance_m, track.lags_s, distance_m / track.lags_s, np.radians(leaving)]
        )
        values[rows[1:-1], 4] = np.radians((leaving[1:] - back[:-1]) % 360 - 180)
    return pd.DataFrame(values, index=table.index, columns=STEP_COLUMNS)
