"""Simulate example.csv: a small study in Movebank's format, with every kind of error.

    python data/make_example.py

The animals are invented. The column `comments` names the error planted in a row.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
START = pd.Timestamp("2024-08-12")
LAG_S = 900
FIXES_A_DAY = 86_400 // LAG_S
GPS_NOISE_M = 6.0
rng = np.random.default_rng(2024)


def stork(nest, days_at_nest, days):
    """Roost by night, forage near the nest by day, and then migrate south-west."""
    place, target, path = nest, nest, []
    for fix in range(days * FIXES_A_DAY):
        day, hour = divmod(fix * LAG_S / 3600, 24)
        if day >= days_at_nest and 9 <= hour < 15:
            heading = 228 + 18 * np.sin(fix / 30) + rng.normal(0, 14)
            place = target = GEOD.fwd(*place, heading, rng.gamma(14, 0.7) * LAG_S)[:2]
        elif 5 <= hour < 19:
            if day < days_at_nest and rng.random() < 0.1:
                target = GEOD.fwd(*nest, rng.uniform(0, 360), rng.gamma(3, 1500))[:2]
            place = _towards(place, target)
            place = target = GEOD.fwd(*place, rng.uniform(0, 360), rng.gamma(2, 35))[:2]
        elif day < days_at_nest:
            place = target = _towards(place, nest)
        path.append(place)
    return np.array(path)


def _towards(place, target):
    heading, _, distance_m = GEOD.inv(*place, *target)
    return GEOD.fwd(*place, heading, min(distance_m, rng.uniform(8, 11) * LAG_S))[:2]


def fox(den, days):
    """Lie up by day, and roam by night, drawn back towards the den."""
    place, heading, path = den, 0.0, []
    for fix in range(days * FIXES_A_DAY):
        hour = fix * LAG_S / 3600 % 24
        home, _, distance_m = GEOD.inv(*place, *den)
        if hour >= 19 or hour < 5:
            pull = np.sin(np.radians(home - heading)) * min(distance_m / 40, 90)
            heading += pull + rng.normal(0, 35)
            place = GEOD.fwd(*place, heading, rng.gamma(3, 90))[:2]
        path.append(place)
    return np.array(path)


def record(name, tag, species, path):
    """Return what a tag on this path would send."""
    n = len(path)
    lon, lat, _ = GEOD.fwd(*path.T, rng.uniform(0, 360, n), rng.rayleigh(GPS_NOISE_M, n))
    seconds = np.arange(n) * LAG_S + rng.integers(0, 20, n)
    return pd.DataFrame(
        {
            "visible": "true",
            "timestamp": START + pd.to_timedelta(seconds, unit="s"),
            "location-long": lon,
            "location-lat": lat,
            "comments": "",
            "gps:hdop": (0.7 + rng.gamma(2, 0.35, n)).round(1),
            "gps:satellite-count": rng.integers(6, 13, n),
            "manually-marked-outlier": "",
            "sensor-type": "gps",
            "individual-taxon-canonical-name": species,
            "tag-local-identifier": tag,
            "individual-local-identifier": name,
            "study-name": "Simulated storks and a fox",
        }
    )


def move(fixes, rows, metres, comment, bearing=None):
    """Displace some fixes, each its own way unless `bearing` is given."""
    position, n = ["location-long", "location-lat"], len(rows)
    bearings = rng.uniform(0, 360, n) if bearing is None else np.full(n, bearing)
    lon, lat, _ = GEOD.fwd(*fixes.loc[rows, position].to_numpy().T, bearings, np.ones(n) * metres)
    fixes.loc[rows, position] = np.column_stack([lon, lat])
    fixes.loc[rows, "comments"] = comment


def make_study():
    ada = record("Ada", "4101", "Ciconia ciconia", stork((9.05, 47.75), 8, 11))
    move(ada, [130, 415, 655, 925], np.array([90e3, 140e3, 70e3, 110e3]), "spike")
    move(ada, range(812, 824), 120e3, "shifted block", bearing=320)
    ada.loc[300, ["location-long", "location-lat", "comments"]] = 0, 0, "null island"
    ada.loc[[510, 511], ["location-long", "location-lat", "comments"]] = np.nan, np.nan, "no fix"

    bo = record("Bo", "4102", "Ciconia ciconia", stork((8.40, 48.95), 6, 10))
    move(bo, range(4), 260e3, "before release", bearing=40)
    move(bo, range(240, 247), rng.uniform(60e3, 200e3, 7), "burst")
    spoofed = range(700, 740)
    bo.loc[spoofed, ["location-long", "location-lat"]] = 11.79, 48.35
    move(bo, spoofed, rng.rayleigh(15, len(spoofed)), "spoofed block")
    bo.loc[450, ["location-lat", "comments"]] = -bo.loc[450, "location-lat"], "lost sign"
    bo = bo.drop(range(330, 400))  # A flat battery.

    cleo = record("Cleo", "0077", "Vulpes vulpes", fox((8.95, 47.85), 10))
    move(cleo, [75, 520], np.array([9e3, 25e3]), "spike")
    move(cleo, [228, 810], np.array([450, 700]), "poor fix")
    cleo.loc[[228, 810], ["gps:hdop", "gps:satellite-count"]] = 14.5, 3
    move(cleo, [640], 3e3, "marked in Movebank")
    cleo.loc[640, ["visible", "manually-marked-outlier"]] = "false", "true"
    repeated = cleo.loc[[100, 101]].assign(comments="duplicate", **{"gps:hdop": 6.0})
    cleo = pd.concat([cleo.drop(range(400, 430)), repeated]).sort_values("timestamp", kind="stable")

    study = pd.concat([ada, bo, cleo], ignore_index=True)
    study.insert(0, "event-id", 1_000_001 + study.index)
    return study.round({"location-long": 6, "location-lat": 6})


if __name__ == "__main__":
    path = Path(__file__).with_name("example.csv")
    make_study().to_csv(path, index=False, date_format="%Y-%m-%d %H:%M:%S.000")
