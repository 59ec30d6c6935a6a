"""Measure `light.geolocate`: speed and memory, and accuracy on real and simulated loggers.

    python benchmarks/light.py

The real loggers need ../shared or MOVECLEANER_REFERENCE_DATA.
"""

import resource
import time

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import Geod
from reference_data import SHARED

from movecleaner import light

DATA = SHARED / "reference" / "light"
GEOD = Geod(ellps="WGS84")
GODWIT_HOME, GODWIT_CALIBRATION = (5.43, 52.93), ("2013-06-05", "2013-08-20")
RESTING_DEG = 0.1  # In a day.
HALFWAY_LAT = 45.0  # A migration is dated by the day on which the godwit passes this.

# The first day, the stops as (day, lon, lat), and the logger.
SIMULATED = {
    "shaded songbird, coarse units": (
        "2021-06-15",
        [(0, 17, 49), (75, 17, 49), (82, 12, 37), (95, 12, 37), (100, 8, 13), (150, 8, 13),
         (155, 20, -5), (280, 20, -5), (310, 17, 49), (365, 17, 49)],
        {"sensor": lambda lux: np.minimum(lux * 3 // 8 * 8, 9984), "cover": 3},
    ),
    "martin, saturating sensor": (
        "2021-06-15",
        [(0, -97, 34), (60, -97, 34), (75, -60, -3), (250, -60, -3), (285, -97, 34),
         (320, -97, 34)],
        {"sensor": lambda lux: np.minimum(3 + 6 * lux**0.6 // 1, 64), "interval_min": 10},
    ),
    "seabird that never rests, log sensor": (
        "2021-01-10",
        [(day, 70 + 1.5 * day, -52 + 6 * np.cos(day / 9)) for day in range(200)],
        {"sensor": lambda lux: np.round(20 * np.log1p(lux)), "cover": 0.5},
    ),
    "wader: midnight sun, equinox flight": (
        "2021-04-20",
        [(0, 175, -37), (10, 175, -37), (18, 124, 39), (30, 124, 39), (38, 200, 71),
         (110, 200, 71), (114, 196, 60), (140, 196, 60), (149, 175, -37), (200, 175, -37)],
        {"cover": 0.5},
    ),
}  # fmt: skip


def score(days: gpd.GeoDataFrame) -> dict[str, float]:
    """Compare a track with its columns `lon` and `lat`, on the days that were not given to it."""
    days = days[~days["at_start"]]
    km = GEOD.inv(days.geometry.x, days.geometry.y, days["lon"], days["lat"])[2] / 1000
    held = (days["lon"] - days["lon_q05"]) % 360 <= days["lon_q95"] - days["lon_q05"]
    return {
        "days": len(days),
        "median_km": np.nanmedian(km),
        "p90_km": np.nanquantile(km, 0.9),
        "held_%": 100 * (held & days["lat"].between(days["lat_q05"], days["lat_q95"])).mean(),
        "width_deg": (days["lat_q95"] - days["lat_q05"]).median(),
    }


def score_stays(track: gpd.GeoDataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """Count the stays, those in which the animal really rested, and those that hold its site."""
    counts = {"stays": 0, "real": 0, "site_held": 0}
    for stay in light.stays(track).itertuples():
        days = truth.loc[stay.arrival : stay.departure]
        lon, lat = days.median()
        counts["stays"] += 1
        if days.diff().abs().sum(axis=1)[1:].median() < RESTING_DEG:
            counts["real"] += 1
            in_lon = (lon - stay.lon_q05) % 360 <= stay.lon_q95 - stay.lon_q05
            counts["site_held"] += in_lon and stay.lat_q05 <= lat <= stay.lat_q95
    return counts


def show(rows: dict[str, dict[str, float]]) -> None:
    print(pd.DataFrame(rows).T.round(1).to_string(), end="\n\n")


def simulate(name: str) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    first_day, stops, logger = SIMULATED[name]
    days, lon, lat = np.array(stops, dtype=float).T
    times = pd.Timestamp(first_day, tz="UTC") + pd.to_timedelta(days, unit="D")
    route = gpd.GeoDataFrame({"timestamp": times}, geometry=gpd.points_from_xy(lon, lat, crs=4326))
    return route, light.simulate(route, **logger)


def speed() -> None:
    _, readings = simulate("shaded songbird, coarse units")
    light.geolocate(readings.head(3000), (17, 49))
    for mask in (None, "land"):
        began = time.process_time()
        light.geolocate(readings, (17, 49), bbox=(-20, -40, 60, 70), mask=mask)
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"A year, mask {mask}: {time.process_time() - began:.1f} CPU s, {peak_gb:.2f} GB")


def simulated() -> None:
    rows = {}
    for name in SIMULATED:
        route, readings = simulate(name)
        track = light.geolocate(readings, (route.geometry.x[0], route.geometry.y[0]))
        now, known = ((t.timestamp - route.timestamp[0]).dt.total_seconds() for t in (track, route))
        lon, lat = (np.interp(now, known, axis) for axis in (route.geometry.x, route.geometry.y))
        rows[name] = score(track.assign(lon=lon, lat=lat)) | score_stays(
            track, pd.DataFrame({"lon": lon, "lat": lat}, track["date"])
        )
    show(rows)


def godwit() -> None:
    readings, gps = light.read(DATA / "godwit_E391.lux"), pd.read_csv(DATA / "godwit_gps.csv.gz")
    truth = gps.groupby(pd.to_datetime(gps["time"].str[:10]))[["lon", "lat"]].median()
    rows = {}
    print("GPS: south from {} to {}".format(*truth.index[truth["lat"] < HALFWAY_LAT].date[[0, -1]]))
    for name, calibration in (("calibrated", GODWIT_CALIBRATION), ("uncalibrated", None)):
        track = light.geolocate(readings, GODWIT_HOME, calibration=calibration)
        south = track.loc[track.geometry.y < HALFWAY_LAT, "date"].dt.date
        print(f"{name}: south from {south.min()} to {south.max()}")
        days = track.join(truth, on="date", how="inner")
        rows[f"godwit, {name}"] = score(days) | score_stays(track, truth)
        print(light.stays(track).drop(columns="geometry").to_string())
        rows[f"  Netherlands, {name}"] = score(days[days["lat"] > 51.5])
        rows[f"  Spain, {name}"] = score(days[days["lat"] < 44])
    show(rows)


def at_home() -> None:
    rows = {}
    for name, (lon, lat) in (("bee_eater_burrow", (11.96, 51.32)), ("bunting_home", (-96.8, 33.9))):
        track = light.geolocate(pd.read_csv(SHARED / "cases" / f"{name}.csv.gz"), (lon, lat))
        rows[name] = score(track.assign(lon=lon, lat=lat))
    show(rows)


def swift() -> None:
    track = light.geolocate(light.read(DATA / "swift_cc876.lux"), (3.73, 51.08))
    for path in sorted(DATA.glob("estimates_*_30days.csv")):
        east = track.geometry.x - pd.read_csv(path)["longitude"]
        print(
            f"Swift, {path.stem}: {(east.abs() <= 1).sum()} of 30 days within a degree; "
            f"{((east - east.median()).abs() <= 1).sum()} less the median, {east.median():.2f} east"
        )


def others() -> None:
    for name, start in (("18LX.glf", (17.05, 48.9)), ("PasCir01.lig", (-96.8, 33.9))):
        track = light.geolocate(light.read(DATA / name), start)
        last, misfit = track.geometry.iloc[-1], track["misfit"].median()
        print(
            f"{name}: {len(track)} days, ending at {last.x:.1f}, {last.y:.1f}; misfit {misfit:.1f}"
        )


if __name__ == "__main__":
    speed()
    simulated()
    if DATA.exists():
        godwit()
        at_home()
        swift()
        others()
