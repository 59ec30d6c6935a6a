"""Small simulated tracks, and the way to the reference data."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
ROOT = Path(__file__).resolve().parents[1]
REFERENCE_DATA = Path(os.environ.get("MOVECLEANER_REFERENCE_DATA", ROOT.parent / "shared"))


def reference_path(relative):
    """Return a file of the reference data. Skip the test only where there are none at all."""
    if not (REFERENCE_DATA.exists() or "MOVECLEANER_REFERENCE_DATA" in os.environ):
        pytest.skip("the reference data are not in ../shared or MOVECLEANER_REFERENCE_DATA")
    if not (path := REFERENCE_DATA / relative).exists():
        pytest.fail(f"{relative} is missing from the reference data in {REFERENCE_DATA}")
    return path


def follow(steps_m, headings_deg, name="ada", start=(8.0, 47.0), lag_s=600):
    """Return the track that takes these steps."""
    lon, lat = [start[0]], [start[1]]
    for step_m, heading in zip(steps_m, headings_deg, strict=True):
        x, y, _ = GEOD.fwd(lon[-1], lat[-1], heading, step_m)
        lon.append(x)
        lat.append(y)
    seconds = pd.to_timedelta(np.arange(len(lon)) * lag_s, unit="s")
    return gpd.GeoDataFrame(
        {"track_id": name, "timestamp": pd.Timestamp("2024-05-01", tz="UTC") + seconds},
        geometry=gpd.points_from_xy(np.round(lon, 6), np.round(lat, 6), crs=4326),
    )


def walk(n=200, seed=0, step_m=200.0, turn_deg=40.0, **options):
    """Return a correlated random walk of `n` fixes."""
    rng = np.random.default_rng(seed)
    headings = rng.normal(0, turn_deg, n - 1).cumsum()
    return follow(rng.gamma(4, step_m / 4, n - 1), headings, **options)


def perch_and_fly(n=600, seed=0, **options):
    """Return a bird that perches for 40 fixes, flies for 10, and so on, with a column `state`."""
    rng = np.random.default_rng(seed)
    flying = np.arange(n) % 50 >= 40
    steps_m = np.where(flying, rng.gamma(20, 300, n), rng.rayleigh(8, n))
    course = np.repeat(rng.uniform(0, 360, n // 50 + 1), 50)[:n] + rng.normal(0, 10, n)
    headings = np.where(flying, course, rng.uniform(0, 360, n))
    track = follow(steps_m[1:], headings[1:], **options)
    return track.assign(state=np.where(flying, "fly", "perch"))


def displace(table, rows, metres, bearing_deg=0.0):
    """Return a copy with the fixes at some positions moved."""
    lon, lat = table.geometry.x.to_numpy(copy=True), table.geometry.y.to_numpy(copy=True)
    rows = np.atleast_1d(np.arange(len(table))[rows])
    offsets = (np.broadcast_to(v, len(rows)).astype(float) for v in (bearing_deg, metres))
    lon[rows], lat[rows], _ = GEOD.fwd(lon[rows], lat[rows], *offsets)
    return table.set_geometry(gpd.points_from_xy(lon.round(6), lat.round(6), crs=4326))


def two_animals():
    """Return 200 fixes each of ada and bo. Row 50, of ada, is a spike."""
    ada = displace(walk(seed=1), 50, 56_000)
    return pd.concat([ada, walk(seed=2, name="bo", start=(8.5, 47.2))], ignore_index=True)


def outliers(judged):
    """Return the positions of the outliers in a table with verdicts."""
    return np.flatnonzero(judged["is_outlier"]).tolist()
