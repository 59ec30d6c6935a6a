import math

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from light_samples import judge, route
from samples import GEOD, reference_path

from movecleaner import InputError, TrackWarning, light
from movecleaner.light.grid import Grid, allowed_cells

HOME = (10.0, 50.0)
MIGRATION = route("2023-06-20", (0, *HOME), (12, *HOME), (18, -4, 32), (35, -4, 32))


@pytest.fixture(scope="module")
def readings():
    return light.simulate(MIGRATION)


@pytest.fixture(scope="module")
def track(readings):
    return light.geolocate(readings, HOME, resolution=1)


def width(track):
    return track.lat_q95 - track.lat_q05


def test_the_result_is_an_ordinary_track(track):
    assert track.date.tolist() == list(pd.date_range("2023-06-20", periods=35))
    assert track.move.steps().distance.sum() == pytest.approx(2.3e6, rel=0.25)
    assert track.move.time.dt.hour.between(11, 12).all()
    assert (track.sd_north_m * 3.29 / 111e3 / width(track)).median() == pytest.approx(1, abs=0.2)
    assert 1 < track.sky_q50.median() < 10  # The simulated shade divides the light by about 5.
    assert 0.5 < track.misfit.median() < 2
    assert not track.equinox.any()


@pytest.mark.parametrize(
    "logger",
    [
        {"sensor": lambda lux: np.minimum(lux * 3 // 8 * 8, 9984), "cover": 2},
        {"sensor": lambda lux: np.minimum(3 + 6 * lux**0.6 // 1, 64), "interval_min": 10},
        {"sensor": lambda lux: np.round(20 * np.log1p(lux)), "interval_min": 2},
    ],
    ids=["coarse and shaded", "saturating", "logarithmic"],
)
def test_any_sensor_finds_the_route(logger):
    calls = []
    track = light.geolocate(
        light.simulate(MIGRATION, **logger),
        HOME,
        calibration=("2023-06-20", "2023-06-30"),
        resolution=1,
        progress=lambda *call: calls.append(call),
    )
    judged = judge(track, MIGRATION)[~track.at_start]
    assert track.at_start.sum() == 11
    assert judged.km.median() < 200
    assert judged.held.mean() >= 0.8
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def test_row_order_zone_and_repeats_change_nothing(readings, track):
    messy = pd.concat([readings, readings.head(500)]).sample(frac=1, random_state=0)
    messy["timestamp"] = messy.timestamp.dt.tz_convert("Asia/Tokyo")
    pd.testing.assert_frame_equal(light.geolocate(messy, HOME, resolution=1), track)


def test_readings_saved_as_csv_give_the_same_track(readings, track, tmp_path):
    readings.to_csv(tmp_path / "light.csv")
    again = light.geolocate(pd.read_csv(tmp_path / "light.csv"), HOME, mask="none", resolution=1)
    pd.testing.assert_frame_equal(again, track)


def test_a_start_counted_to_360_keeps_the_local_dates():
    readings = light.simulate(route("2023-06-01 07:00", (0, -100, 35)), days=5)
    assert light.geolocate(readings, (260, 35), resolution=2).date[0] == pd.Timestamp("2023-06-01")


def test_a_simulation_passes_over_empty_points_and_needs_a_duration():
    gappy = route("2023-06-01", (0, *HOME), (1, np.nan, np.nan), (2, *HOME))
    assert light.simulate(gappy).equals(light.simulate(gappy.drop(1)))
    with pytest.raises(InputError, match="days="):
        light.simulate(gappy.head(1))
    with pytest.raises(InputError, match="interval_min"):
        light.simulate(gappy, interval_min=2.5)


def test_the_antimeridian_skips_no_day():
    truth = route("2023-12-01", (0, 172, -42), (6, 172, -42), (12, 192, -40), (20, 192, -40))
    track = light.geolocate(light.simulate(truth), (172, -42), (150, -60, -150, -20), resolution=1)
    assert judge(track, truth).km.median() < 150
    assert track.geometry.x.between(-180, 180).all()
    assert track.timestamp.diff().dropna().between("23h", "25h").all()


def test_one_false_day_leads_nothing_astray(readings, track):
    spoiled = readings.copy()
    day = spoiled.timestamp.dt.strftime("%m-%d") == "07-16"
    spoiled.loc[day, "light"] = np.roll(spoiled.light[day], 30)
    again = light.geolocate(spoiled, HOME, resolution=1)
    assert again.geometry.to_crs(3035).distance(track.geometry.to_crs(3035)).max() < 100_000
    assert again.date[again.misfit.idxmax()] == pd.Timestamp("2023-07-16")


def test_a_flat_battery_gives_flagged_days_and_then_no_position():
    readings = light.simulate(route("2023-06-01", (0, *HOME)), days=60)
    readings.loc[readings.timestamp > "2023-06-11 00:00Z", "light"] = 0
    track = light.geolocate(readings, HOME, resolution=1)
    assert track.no_twilight.tolist() == 10 * [False] + 50 * [True]
    assert width(track)[9] < 4 < 15 < width(track)[25]
    assert track.geometry.is_empty[[9, 12, 59]].tolist() == [False, False, True]


def test_the_midnight_sun_gives_wide_intervals_in_the_north():
    truth = route("2023-06-01", (0, 15, 52), (8, 15, 52), (12, 20, 72), (30, 20, 72))
    track = light.geolocate(light.simulate(truth), (15, 52), resolution=1)
    assert track.no_twilight[14:].mean() > 0.9
    assert (width(track)[16:] > 6).all()
    assert judge(track, truth).held[16:].all()


def test_a_bird_can_be_tagged_under_the_midnight_sun():
    truth = route("2023-07-01", (0, 20, 72), (12, 20, 72), (16, 5, 53), (45, 5, 53))
    judged = judge(light.geolocate(light.simulate(truth), (20, 72), resolution=1), truth)
    assert judged.km[18:].median() < 200


def test_days_near_an_equinox_are_flagged():
    track = light.geolocate(
        light.simulate(route("2023-03-05", (0, *HOME)), days=10), HOME, resolution=2
    )
    assert track.date[track.equinox].min() == pd.Timestamp("2023-03-11")


def test_polygons_and_a_step_function_bind_the_track(readings):
    area = gpd.GeoSeries([shapely.box(-8, 40, 15, 55)], crs=4326)
    track = light.geolocate(
        readings.head(20 * 288),
        HOME,
        mask=area.to_crs(3857),
        step=lambda km: math.exp(-km / 300),
        resolution=1,
    )
    assert track.intersects(area.to_crs(3857).to_crs(4326)[0].buffer(0.01)).all()
    assert track.geometry.y.iloc[-1] < 42


def test_no_step_exceeds_the_tolerance(readings, track):
    slow = light.geolocate(readings, HOME, tolerance_km=250, resolution=1)
    assert slow.move.steps().distance.max() < 250e3 + 111e3 < track.move.steps().distance.max()


def test_a_mask_that_bars_the_way_is_noticed(readings):
    with pytest.warns(TrackWarning, match="noon does not fit the track"):
        track = light.geolocate(readings, HOME, mask=shapely.box(5, 20, 30, 60), resolution=2)
    assert track.lon_q05.min() > 4


def test_a_bbox_that_is_too_small_is_noticed(readings):
    with pytest.warns(TrackWarning, match="edge of bbox"):
        light.geolocate(readings, HOME, bbox=(-20, 40, 30, 60), resolution=1)


def test_a_calibration_that_runs_into_migration_is_noticed(readings):
    with pytest.warns(TrackWarning, match="at the start throughout"):
        light.geolocate(readings, HOME, calibration=("2023-06-20", "2023-07-16"), resolution=2)


def test_land_has_a_buffer_and_sea_a_shore():
    pytest.importorskip("global_land_mask")

    def allows(start, mask, buffer_km=0):
        try:
            return allowed_cells(Grid.of(start, 0.5), None, mask, buffer_km).any()
        except InputError:
            return False

    off_portugal, madrid, lisbon = (-10.5, 40.0), (-3.7, 40.4), (-9.3, 38.7)
    assert [allows(off_portugal, "land", km) for km in (50, 150)] == [False, True]
    assert [allows(place, "sea") for place in (off_portugal, lisbon, madrid)] == [True, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": (50, 10)}, "fits longitude 10"),
        ({"start": (10, -50)}, "length of the day"),
        ({"start": (10, 120)}, "latitude"),
        ({"start": "Ghent"}, "longitude, latitude"),
        ({"bbox": (-20, -40, 60, 45)}, "outside the bbox"),
        ({"mask": shapely.box(0, 0, 5, 5)}, "outside the mask"),
        ({"mask": "forest"}, "polygons"),
        ({"calibration": ("2013-06-20", "2013-06-30")}, "holds no day"),
        ({"calibration": ("05/07/2023", "06/07/2023")}, "such as"),
        ({"lux_range": (1e6, 1e7)}, "never shows a dawn"),
        ({"sky_bounds": (100, 200)}, "outside sky_bounds"),
        ({"step": lambda km: -km}, "logarithm"),
        ({"resolution": 0.01}, "0.25"),
    ],
)
def test_bad_settings_are_named(readings, options, message):
    with pytest.raises(InputError, match=message):
        light.geolocate(readings, **{"start": HOME, **options})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.assign(timestamp=r.timestamp + pd.Timedelta(hours=2)), "2.0 h too late"),
        (lambda r: r.assign(light=0.0), "never shows a dawn"),
        (lambda r: r.assign(track_id=r.index % 2), "2 loggers"),
        (lambda r: r.drop(columns="light"), "No column"),
        (lambda r: r.assign(light=r.light.astype(str).replace("0.3", "0,3")), "decimal commas"),
        (lambda r: r[::6], "30 minutes apart"),
        (lambda r: r.head(1), "fewer than two"),
        (lambda r: r.head(100), "whole dawn|never shows"),
    ],
)
def test_bad_readings_are_named(readings, change, message):
    with pytest.raises(InputError, match=message):
        light.geolocate(change(readings), HOME)


def test_the_swift_agrees_with_skytrackr():
    readings = light.read(reference_path("reference/light/swift_cc876.lux"))
    theirs = pd.read_csv(reference_path("reference/light/estimates_v1.0_seed1_30days.csv"))
    east = light.geolocate(readings, (3.73, 51.08)).geometry.x - theirs.longitude
    assert (east.abs() <= 1).sum() >= 27


def test_the_godwit_is_found_without_calibration():
    readings = light.read(reference_path("reference/light/godwit_E391.lux"))
    gps = pd.read_csv(reference_path("reference/light/godwit_gps.csv.gz"))
    truth = gps.groupby(pd.to_datetime(gps.time.str[:10]))[["lon", "lat"]].median()
    track = light.geolocate(
        readings[readings.timestamp < "2013-10-15"], (5.43, 52.93), resolution=1
    )
    days = track.join(truth, on="date", how="inner")
    km = GEOD.inv(days.geometry.x, days.geometry.y, days.lon, days.lat)[2] / 1000
    assert np.median(km) < 150
    assert np.quantile(km, 0.9) < 400
    assert days.lat.between(days.lat_q05, days.lat_q95).mean() > 0.8
    assert width(days).median() < 6
    first, second = light.stays(track).itertuples()
    assert (str(first.departure.date()), str(second.arrival.date())) == ("2013-08-25", "2013-08-27")
    assert second.lat_q05 < truth.lat["2013-10-01"] < second.lat_q95
