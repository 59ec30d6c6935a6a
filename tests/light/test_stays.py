"""Stationary periods, burrows, loggers' lags, known sites, and tables of twilights."""

import numpy as np
import pandas as pd
import pytest
import shapely
from light_samples import judge, route
from matplotlib import pyplot
from samples import GEOD, reference_path

from movecleaner import InputError, TrackWarning, light

HOME, AWAY = (170.0, 50.0), (186.0, 35.0)
TRIP = route("2023-06-01 12:00", (0, *HOME), (9, *HOME), (12, *AWAY), (24, *AWAY))
AREA = {"bbox": (150, 10, -150, 70), "resolution": 1}


@pytest.fixture(scope="module")
def readings():
    return light.simulate(TRIP)


@pytest.fixture(scope="module")
def track(readings):
    return light.geolocate(readings, HOME, **AREA)


def test_stays_have_their_sites_and_dates(track):
    both = pd.concat([track, track.assign(track_id="twin")]).sample(frac=1, random_state=0)
    found = light.stays(both)
    assert found["stay"].tolist() == [1, 2, 1, 2]
    for stay, (lon, lat) in zip(found.itertuples(), [HOME, (-174, 35)], strict=False):
        assert stay.lon_q05 < lon < stay.lon_q95
        assert stay.lat_q05 < lat < stay.lat_q95
    assert abs(found["departure"][0] - pd.Timestamp("2023-06-10")).days <= 1
    assert abs(found["arrival"][1] - pd.Timestamp("2023-06-14")).days <= 1
    assert light.stays(track, min_days=20).empty
    assert len(light.stays(track, radius_km=5000)) == 1
    with pytest.raises(InputError, match="geolocate"):
        light.stays(TRIP)


def test_a_day_astray_ends_no_stay_and_a_slow_journey_is_none(track):
    astray = track.assign(lat_q50=track["lat_q50"].mask(track.index == 18, 10.0))
    assert light.stays(astray)["days"].equals(light.stays(track)["days"])
    assert light.stays(track.assign(lon_q50=0.0, lat_q50=0.6 * track.index)).empty


def test_the_mode_is_near_the_median_of_a_resting_bird(track):
    rest = track[15:]
    assert GEOD.inv(rest.lon_mode, rest.lat_mode, rest.lon_q50, rest.lat_q50)[2].max() < 150_000


def test_a_known_end_holds_the_last_day_and_a_wrong_one_is_noticed(readings):
    last = light.geolocate(readings, HOME, end=AWAY, **AREA).iloc[-1]
    assert (last.geometry.x, last.geometry.y, last.at_end) == (-174, 35, True)
    with pytest.warns(TrackWarning, match="does not fit the end"):
        light.geolocate(readings, HOME, end=HOME, **AREA | {"resolution": 2})
    with pytest.raises(InputError, match="The end"):
        light.geolocate(readings, HOME, end=(35, 6), **AREA)


def test_a_burrow_is_no_evidence():
    home = route("2023-06-01", (0, 10, 50), (30, 10, 50))
    readings, rng = light.simulate(home), np.random.default_rng(0)
    day, hour = readings.timestamp.dt.day.to_numpy() - 1, readings.timestamp.dt.hour
    inside = (hour < rng.integers(5, 8, 30)[day]) | (hour > rng.integers(15, 18, 30)[day])
    readings.loc[inside & (day > 3) & (day < 27), "light"] = 0.3
    track = light.geolocate(readings, (10, 50), (-20, 0, 40, 70), resolution=1)
    assert track.no_twilight[4:27].all()
    assert judge(track, home).km.max() < 300


@pytest.mark.parametrize("peaks", [False, True])
def test_the_stay_at_the_start_shows_whether_the_logger_stores_peaks(peaks):
    home = route("2023-06-01", (0, 10, 40), (16, 10, 40))
    readings = (
        light.simulate(home, interval_min=15)
        if peaks
        else light.simulate(home, interval_min=1)[::15]
    )
    wrong, options = 840.0 * (not peaks), {"bbox": (0, 20, 20, 60), "resolution": 1}
    found = light.geolocate(readings.assign(peak_window_s=wrong), (10, 40), **options)
    told = light.geolocate(readings, (10, 40), peak_window_s=wrong, **options)
    assert abs(found.lon_q50.median() - 10) < 0.5 < 1.2 < abs(told.lon_q50.median() - 10)


def test_twilights_in_either_layout_give_the_track():
    minutes = light.simulate(TRIP, interval_min=1, cover=0.3)
    lit = minutes["light"] > 3
    changes = lit.diff().fillna(False).astype(bool)
    twgeos = pd.DataFrame({"Twilight": minutes.timestamp[changes], "Rise": lit[changes]})
    twgeos = twgeos[twgeos["Twilight"].diff(-1).abs().fillna(pd.Timedelta("1D")) > "2h"]
    false = pd.DataFrame(
        {"Twilight": ["2023-06-20 13:00:00+00:00"], "Rise": "TRUE", "Deleted": True}
    )
    typed = pd.concat([twgeos.astype(str), false]).sample(frac=1, random_state=0)
    track = light.geolocate(typed, HOME, **AREA)
    assert judge(track, TRIP).km.median() < 150
    assert track["sky_q50"].isna().all()
    times, kind = twgeos["Twilight"].array, np.where(twgeos["Rise"], 1, 2)
    geolight = pd.DataFrame({"tFirst": times[:-1], "tSecond": times[1:], "type": kind[:-1]})
    assert light.geolocate(geolight, HOME, **AREA).geometry.equals(track.geometry)
    with pytest.raises(InputError, match="TRUE or FALSE"):
        light.geolocate(twgeos.assign(Rise="perhaps"), HOME)
    with pytest.raises(InputError, match="both dawns and dusks"):
        light.geolocate(twgeos[twgeos["Rise"]], HOME)


def test_the_mask_is_an_area_that_can_be_drawn(track):
    area = light.allowed_area(HOME, AREA["bbox"], mask=shapely.box(160, 0, 200, 55), resolution=1)
    assert area.geometry[0].area == pytest.approx(41 * 46)
    assert area.geometry[0].contains(shapely.MultiPoint([(179.9, 30), (-170, 30)]))
    plain, masked = (light.plot_track(track, False, each).axes[0] for each in (None, area))
    assert len(masked.lines) > len(plain.lines)
    pyplot.close("all")


@pytest.mark.parametrize(
    ("name", "start", "share", "km"),
    [("bee_eater_burrow", (11.96, 51.32), 0.9, 500), ("bunting_home", (-96.8, 33.9), 0.5, 60)],
)
def test_real_birds_at_home_are_placed_there(name, start, share, km):
    readings = pd.read_csv(reference_path(f"cases/{name}.csv.gz"))
    track = light.geolocate(readings, start, resolution=1)
    off_m = GEOD.inv(track.geometry.x, track.geometry.y, *np.tile(start, (len(track), 1)).T)[2]
    assert np.quantile(off_m, share) < 1000 * km
