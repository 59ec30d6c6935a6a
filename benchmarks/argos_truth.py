"""Measure `smooth` and `clean_track` against GPS truth.

    python benchmarks/argos_truth.py

First, animals that carried Argos and GPS at once. Then GPS tracks of animals that rest and dash,
thinned and given simulated Argos errors. Needs ../shared or MOVECLEANER_REFERENCE_DATA.
"""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import Geod
from reference_data import SHARED

import movecleaner as mc

GEOD = Geod(ellps="WGS84")
THINNED = [
    "masked_booby",
    "waved_albatross",
    "white_stork_migration",
    "barnacle_goose",
    "turkey_vulture",
    "lesser_kestrel",
    "wood_stork",
    "wildebeest",
    "walrus",
]
# The share of each class, and the scale of its errors in metres. They have 3 degrees of freedom.
CLASSES = {"3": (0.1, 220), "2": (0.1, 380), "1": (0.15, 750), "A": (0.25, 1300), "B": (0.4, 2300)}
GOOD_M, BAD_M = 1500, 8000
N_DRAWS = 200


def load(path):
    table = pd.read_csv(SHARED / path, dtype={"lc": str})
    table["time"] = pd.to_datetime(table["time"], format="ISO8601")
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)


def errors(name, lon, lat, truth):
    km = GEOD.inv(lon, lat, truth["lon"], truth["lat"])[2] / 1000
    return {f"{name}_median_km": np.median(km), f"{name}_rms_km": np.sqrt(np.mean(km**2))}


def share_inside(path, truth):
    """Return the share of the true positions that lie in the path's ellipses."""
    bearing, _, metres = GEOD.inv(path.geometry.x, path.geometry.y, truth["lon"], truth["lat"])
    turn = np.radians(bearing - path["ellipse_deg"])
    along, across = np.cos(turn) / path["semi_major_m"], np.sin(turn) / path["semi_minor_m"]
    return np.mean(metres * np.hypot(along, across) <= 1)


def share_among_draws(argos, truth):
    """Return the share of true longitudes and latitudes within the middle 90% of the draws."""
    draws = argos.move.smooth(truth["time"], draws=N_DRAWS).get_coordinates().to_numpy()
    low, high = np.quantile(draws.reshape(N_DRAWS, -1, 2), [0.05, 0.95], axis=0)
    true = truth[["lon", "lat"]].to_numpy()
    return np.mean((low <= true) & (true <= high))


def score(argos, truth):
    """Compare, at the true times, the smoothed path and straight lines between the raw fixes."""
    truth = truth[truth["time"].between(argos["time"].min(), argos["time"].max())]
    path = argos.move.smooth(truth["time"])
    placed = ~path.is_empty.to_numpy()
    path, truth = path[placed], truth[placed]
    at, known = ((t["time"] - argos["time"].min()).dt.total_seconds() for t in (truth, argos))
    raw = (np.interp(at, known, argos.geometry.x), np.interp(at, known, argos.geometry.y))
    return {
        **errors("raw", *raw, truth),
        **errors("smooth", path.geometry.x, path.geometry.y, truth),
        "in_ellipse": share_inside(path, truth),
        "in_draws": share_among_draws(argos, truth),
        "placed": placed.mean(),
    }


def as_argos(gps, rng):
    """Return up to 800 fixes of a GPS track, about one an hour, with Argos errors."""
    hours = (gps["time"].max() - gps["time"].min()) / pd.Timedelta("1h")
    wanted = gps["time"].min() + pd.to_timedelta(rng.uniform(0, hours, int(hours)), unit="h")
    return with_errors(gps.iloc[np.unique(gps["time"].searchsorted(wanted.floor("s")))[:800]], rng)


def with_errors(fixes, rng):
    """Return GPS fixes with Argos classes and errors."""
    shares, scales_m = np.transpose(list(CLASSES.values()))
    drawn = rng.choice(len(CLASSES), len(fixes), p=shares)
    error_m = scales_m[drawn] * np.sqrt(2 * rng.f(2, 3, len(fixes)))
    lon, lat, _ = GEOD.fwd(fixes["lon"], fixes["lat"], rng.uniform(0, 360, len(fixes)), error_m)
    fixes = fixes.assign(lc=np.array(list(CLASSES))[drawn], off_m=error_m)
    return fixes.set_geometry(gpd.points_from_xy(lon, lat, crs=4326))


def fruit_bats():
    """Keep every other fix of bats that roost and commute, and look for the others."""
    rng, rows = np.random.default_rng(0), {}
    bats = load("tracks/fruit_bat_crc.csv.gz").query("marked_outlier == 0").sort_values("time")
    for name, gps in bats.groupby("id"):
        rows[name] = {
            "as GPS": score(gps[::2], gps[1::2])["in_ellipse"],
            "as Argos": score(with_errors(gps[::2], rng), gps)["in_ellipse"],
        }
    print(pd.DataFrame(rows).T.describe().round(3).to_string(), end="\n\n")


def main():
    warnings.simplefilter("ignore", mc.TrackWarning)
    rows = {}
    for name in ("narwhal_argos", "harbour_seal_argos"):
        truth = load(f"tracks/{name}.truth.csv.gz")
        for animal, argos in load(f"tracks/{name}.csv.gz").groupby("id"):
            rows[animal] = score(argos, truth[truth["id"] == animal])
    classes_only = argos.drop(columns=["smaj", "smin", "eor"])
    rows["seal, classes only"] = score(classes_only, truth)
    rows["seal, every third fix"] = score(argos[::3], truth)
    rows["seal, every third fix, classes only"] = score(classes_only[::3], truth)
    poor = (load(f"failing/seal_poor_classes{part}.csv.gz") for part in ("", ".truth"))
    rows["seal, poor classes"] = score(*poor)
    print(pd.DataFrame(rows).T.round(3).to_string(), end="\n\n")
    fruit_bats()

    rng, rows = np.random.default_rng(0), {}
    for name in THINNED:
        study = load(f"scoreboard/tracks/{name}.csv.gz").sort_values("time")
        longest = study.groupby("id")["time"].agg(np.ptp).idxmax()
        argos = as_argos(study[study["id"] == longest], rng)
        removed = argos.move.clean_track(remove=False)["is_outlier"]
        rows[name] = score(argos, argos) | {
            "good_removed": removed[argos["off_m"] < GOOD_M].mean(),
            "bad_removed": removed[argos["off_m"] > BAD_M].mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
