"""Simulate deer/: the raw collar files and the field sheet of a small study, and its truth.

    python data/make_deer.py

The red deer, the two makes of collar and the places are invented. `truth.csv` names each fix that
is not an ordinary good one, by collar and time (UTC), and says how far off a bad one is.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import Geod

GEOD = Geod(ellps="WGS84")
FOLDER = Path(__file__).with_name("deer")
ZONE = "Europe/Berlin"  # Its clocks go back on 27 October, in the middle of the study.
FOREST, OFFICE = (13.35, 48.98), (12.95, 48.83)
LAST_DOWNLOAD = "2024-11-10 12:00"
METRES_PER_DOP = 4.0
FAILED_SHARE = 0.03
rng = np.random.default_rng(18)

FIELD_SHEET = """\
Animal ID;Collar;Sex;Release date;Release time;Date retrieved;Notes
F01;81201;F;16.09.2024;07:40;;with calf
M02 ;81202;M;17.9.2024;8:15;;
F03;4471;F;18.09.24;18:30;06.11.2024;collar found in brambles
M04;4472;M;18.09.2024;06:50;09.10.2024;shot, collar handed in
F05;4472;f;15.10.2024;17:20;;collar from M04
;;;;;;
"""
# As the review page saves them, after the two steps that vignettes/whole_study.py describes.
CHOICES = """\
track_id,timestamp,lon,lat,action,until
"4471",2024-10-24T05:00:00.000Z,,,remove,end
"M04",2024-10-09T05:00:00.000Z,,,remove,end
"""


def utc(local_time):
    return pd.Timestamp(local_time, tz=ZONE).tz_convert("UTC")


def deer(home_m, times):
    """Lie up by day, feed at dusk and dawn, and keep near home. Places are east + i north."""
    lag_h = (times[1] - times[0]) / pd.Timedelta("1h")
    place, path = home_m, []
    for hour in times.hour:
        active = rng.random() < (0.9 if 16 <= hour < 21 or 3 <= hour < 7 else 0.25)
        if active:
            step_m = rng.gamma(2, 130) * np.sqrt(lag_h) * np.exp(2j * np.pi * rng.random())
            place += step_m + 0.1 * lag_h * (home_m - place)
        path.append(place)
    return np.array(path)


def collar(number, switched_on, interval):
    """Return a collar that lies in the office from first to last."""
    times = pd.date_range(utc(switched_on), utc(LAST_DOWNLOAD), freq=interval)
    bearing, _, distance_m = GEOD.inv(*FOREST, *OFFICE)
    office_m = distance_m * np.exp(1j * np.radians(90 - bearing))
    dop = (1 + rng.gamma(1.5, 0.9, len(times))).round(1)
    satellites = np.clip(np.round(10.5 - 1.2 * dop + rng.normal(0, 1, len(times))), 4, 12)
    columns = {"place_m": office_m, "error_m": 0j, "dop": dop, "satellites": satellites}
    return pd.DataFrame({"collar": number, "animal": "", "truth": "office", **columns}, times)


def deploy(fixes, animal, home_m, release, end=LAST_DOWNLOAD):
    """Drive the collar to the forest, wait there, and put it on an animal."""
    release, end = utc(release), utc(end)
    car = fixes[release - pd.Timedelta("4h") : release].index
    share = np.minimum((car - car[0]) / pd.Timedelta("2h") + 0.3, 1)
    fixes.loc[car, "place_m"] += share * (home_m + 400 - fixes.loc[car, "place_m"])
    fixes.loc[car, "truth"] = "car"
    worn = fixes[release:end].index
    fixes.loc[worn, "place_m"] = deer(home_m, worn)
    fixes.loc[worn, ["animal", "truth"]] = animal, "good"


def spoil(fixes, start, sizes_m, truth, poor_reception):
    """Displace successive fixes, each its own way."""
    rows, n = fixes[utc(start) :].index[: len(sizes_m)], len(sizes_m)
    fixes.loc[rows, "error_m"] = np.array(sizes_m) * np.exp(2j * np.pi * rng.random(n))
    fixes.loc[rows, "truth"] = truth
    if poor_reception:
        fixes.loc[rows, "dop"] = rng.uniform(6, 18, n).round(1)
        fixes.loc[rows, "satellites"] = rng.integers(3, 5, n)


def receive(fixes):
    """Add the receiver's noise, its seconds of searching, and its failed attempts."""
    n = len(fixes)
    noise_m = METRES_PER_DOP * fixes["dop"] * (rng.normal(size=n) + 1j * rng.normal(size=n))
    seen = (fixes["place_m"] + fixes["error_m"] + noise_m).to_numpy()
    lon, lat, _ = GEOD.fwd(*np.tile(FOREST, (n, 1)).T, 90 - np.angle(seen, deg=True), abs(seen))
    fixes = fixes.assign(lon=lon.round(5), lat=lat.round(5))
    failed = (rng.random(n) < FAILED_SHARE) & (fixes["error_m"] == 0)
    fixes.loc[failed, ["lon", "lat", "dop", "satellites", "truth"]] = *[np.nan] * 3, 0, "no fix"
    return fixes.set_axis(fixes.index + pd.to_timedelta(rng.integers(8, 90, n), unit="s"))


def write_first_make(fixes, name):
    """Commas, UTC, and a failed attempt at 0, 0."""
    table = {
        "Device ID": fixes["collar"],
        "Date & Time [GMT]": fixes.index.strftime("%Y-%m-%d %H:%M:%S"),
        "Latitude": fixes["lat"].fillna(0),
        "Longitude": fixes["lon"].fillna(0),
        "HDOP": fixes["dop"].fillna(0),
        "Satellites": fixes["satellites"].astype(int),
    }
    pd.DataFrame(table).to_csv(FOLDER / "collars" / name, index=False)


def write_second_make(fixes, name):
    """Semicolons, decimal commas, Windows text, and local time with the day first."""
    local = fixes.index.tz_convert(ZONE)
    table = {
        "CollarID": fixes["collar"],
        "LMT_Date": local.strftime("%d.%m.%Y"),
        "LMT_Time": local.strftime("%H:%M:%S"),
        "Latitude [°]": fixes["lat"],
        "Longitude [°]": fixes["lon"],
        "DOP": fixes["dop"],
        "Sats Used": fixes["satellites"].astype(int),
    }
    form = {"sep": ";", "decimal": ",", "na_rep": "N/A", "encoding": "cp1252"}
    pd.DataFrame(table).to_csv(FOLDER / "collars" / name, index=False, **form)


def make_collars():
    hind = collar("81201", "2024-09-13 10:00", "1h")
    deploy(hind, "F01", 0j, "2024-09-16 07:40")
    spoil(hind, "2024-09-25 03:00", [14_000], "spike", poor_reception=False)
    spoil(hind, "2024-10-08 10:00", [900, 1600, 450, 2300, 700], "canopy", poor_reception=True)
    spoil(hind, "2024-10-30 13:00", [3200], "spike", poor_reception=True)

    stag = collar("81202", "2024-09-13 10:00", "1h")
    deploy(stag, "M02", 2500 + 1500j, "2024-09-17 08:15")
    trip = stag[utc("2024-10-02 20:00") :].index[:14]  # One night at a rutting ground.
    away = np.interp(range(14), [-1, 2, 10, 14], [0, 1, 1, 0])
    stag.loc[trip, "place_m"] += away * (6000 + 4500j)
    stag.loc[trip, "truth"] = "trip"
    spoil(stag, "2024-10-19 12:00", [6500], "spike", poor_reception=True)
    spoil(stag, "2024-11-03 18:00", [800], "spike", poor_reception=False)

    dropped = collar("4471", "2024-09-13 14:00", "2h")
    deploy(dropped, "F03", -3000 + 2000j, "2024-09-18 18:30", "2024-11-06 11:00")
    lying = dropped[utc("2024-10-24 05:00") : utc("2024-11-06 11:00")].index
    dropped.loc[lying, ["place_m", "truth"]] = dropped.loc[lying[0], "place_m"], "dropped"
    spoil(dropped, "2024-10-01 12:00", [41_000], "spike", poor_reception=True)

    reused = collar("4472", "2024-09-13 14:00", "2h")
    deploy(reused, "M04", 1000 - 3500j, "2024-09-18 06:50", "2024-10-09 07:00")
    deploy(reused, "F05", -4000 - 1500j, "2024-10-15 17:20")
    spoil(reused, "2024-11-01 10:00", [2100], "spike", poor_reception=True)
    return [receive(fixes) for fixes in (hind, stag, dropped, reused)]


if __name__ == "__main__":
    (FOLDER / "collars").mkdir(parents=True, exist_ok=True)
    hind, stag, dropped, reused = collars = make_collars()
    write_first_make(hind[: utc("2024-10-14 12:00")], "81201_october.csv")
    write_first_make(hind[utc("2024-10-10 00:00") :], "81201_november.csv")
    write_first_make(stag, "81202_november.csv")
    write_second_make(dropped, "Collar4471.csv")
    write_second_make(reused, "Collar4472.csv")
    (FOLDER / "field_sheet.csv").write_text(FIELD_SHEET, encoding="utf-8")
    (FOLDER / "review-overrides.csv").write_text(CHOICES, encoding="utf-8")

    truth = pd.concat(collars).query("truth != 'good'").rename_axis("time")
    truth["error_m"] = truth["error_m"].abs().round().astype(int)
    truth[["collar", "truth", "error_m"]].to_csv(FOLDER / "truth.csv")
