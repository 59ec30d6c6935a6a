"""Simulated Argos tracks whose true positions are known."""

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import Proj
from samples import GEOD

from movecleaner.statespace.ctcrw import simulate_ctcrw

SCALES_M = {"3": 200, "2": 400, "1": 800, "A": 1400, "B": 2500}


def argos_track(path_m, hours, seed=0, name="nuka", centre=(-20.0, 60.0)):
    """Return fixes with t errors by class, around a path in metres from `centre`."""
    rng, n = np.random.default_rng(seed), len(hours)
    plane = Proj(proj="stere", lon_0=centre[0], lat_0=centre[1])
    true_lon, true_lat = plane(*np.transpose(path_m), inverse=True)
    classes = rng.choice(list(SCALES_M), n)
    off_m = np.array([SCALES_M[c] for c in classes]) * np.sqrt(2 * rng.f(2, 4, n))
    lon, lat, _ = GEOD.fwd(true_lon, true_lat, rng.uniform(0, 360, n), off_m)
    times = pd.Timestamp("2024-07-01", tz="UTC") + pd.to_timedelta(hours, unit="h").round("s")
    truth = {"true_lon": true_lon, "true_lat": true_lat, "off_m": off_m}
    return gpd.GeoDataFrame(
        {"track_id": name, "timestamp": times, "lc": classes, **truth},
        geometry=gpd.points_from_xy(lon.round(6), lat.round(6), crs=4326),
    )


def seal(n=300, seed=0, **options):
    """Return a seal that swims at about 1 km/h, with about a fix an hour."""
    hours = np.sort(np.random.default_rng(seed + 100).uniform(0, n, n))
    path_m = simulate_ctcrw(hours, beta=0.2, sigma=500, random_state=seed + 200)
    return argos_track(path_m - path_m[n // 2], hours, seed, **options)


def metres_off(path, fixes):
    """Return the distance from each point of `path` to the truth of the fix with its index."""
    truth, points = fixes.loc[path.index], path.geometry.to_crs(4326)
    return GEOD.inv(points.x, points.y, truth["true_lon"], truth["true_lat"])[2]


def persistent_seal(persistence, change_m=4000, fixes_per_step=5, seed=0):
    """Return the Argos fixes of a seal whose 6-hour steps keep these shares of the one before."""
    rng, n = np.random.default_rng(seed), len(persistence)
    steps_m = rng.normal(0, change_m, (n, 2))
    for i in range(1, n):
        steps_m[i] += persistence[i] * steps_m[i - 1]
    hours = np.sort(rng.uniform(0, 6 * n, fixes_per_step * n))
    ends_m = np.vstack([[0, 0], steps_m.cumsum(axis=0)])
    path_m = np.column_stack([np.interp(hours, 6 * np.arange(n + 1), axis) for axis in ends_m.T])
    return argos_track(path_m, hours, seed)


def persistence_at(path, persistence):
    """Return the true persistence at each time of a path of `persistent_seal`."""
    steps = (path["timestamp"] - pd.Timestamp("2024-07-01", tz="UTC")) / pd.Timedelta("6h")
    return np.interp(steps, np.arange(len(persistence)) + 0.5, persistence)
