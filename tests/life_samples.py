"""Simulated stretches of a tag's life, to be joined into one track."""

import geopandas as gpd
import numpy as np
import pandas as pd
from samples import GEOD

START = pd.Timestamp("2024-03-01", tz="UTC")


def roam(days, at=(0, 0), seed=0, range_m=500.0):
    """Return hourly metres east and north of an animal that keeps to a range about `at`."""
    kicks = np.random.default_rng(seed).normal(0, range_m / 3, (round(24 * days), 2))
    places = np.zeros_like(kicks)
    for hour in range(1, len(kicks)):
        places[hour] = 0.95 * places[hour - 1] + kicks[hour]
    return places + at


def lie(days, at, seed=1, noise_m=10.0):
    """Return the hourly fixes of a tag that lies still. Its errors have heavy tails."""
    return at + noise_m * np.random.default_rng(seed).standard_t(3, (round(24 * days), 2))


def travel(hours, start, end):
    """Return the hourly fixes between two places."""
    return np.linspace(start, end, hours + 2)[1:-1]


def life(*stretches, name="ada", lag_s=3600):
    """Join stretches into a track. A number among them is so many days of silence."""
    times, hour = [], 0
    for stretch in stretches:
        if np.ndim(stretch):
            times.append(hour + np.arange(len(stretch)))
        hour += len(stretch) if np.ndim(stretch) else 24 * stretch
    east, north = np.concatenate([one for one in stretches if np.ndim(one)]).T
    origin = np.full(len(east), 11.0), np.full(len(east), 46.0)
    lon, lat, _ = GEOD.fwd(*origin, np.degrees(np.arctan2(east, north)), np.hypot(east, north))
    when = START + pd.to_timedelta(np.concatenate(times) * lag_s, unit="s")
    points = gpd.points_from_xy(lon.round(6), lat.round(6), crs=4326)
    return gpd.GeoDataFrame({"track_id": name, "timestamp": when}, geometry=points)


def whole_life(**options):
    """Return 72 fixes at a station, 480 on a deer, 240 in the grass, and 48 at the station."""
    station, deer = (30_000, 0), roam(20)
    grass = deer[-1] + 200
    return life(lie(3, station), deer, lie(10, grass), lie(2, station, seed=2), **options)
