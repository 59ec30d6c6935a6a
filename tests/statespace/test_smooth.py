import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from argos_samples import argos_track, metres_off, seal
from samples import GEOD, displace, reference_path
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.statespace.smoothing import table as smoothing


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def ellipse_radius(ellipses, centres, lon, lat):
    """Return how far out in its ellipse each point lies: 1 is on the edge."""
    bearing, _, off_m = GEOD.inv(centres.x, centres.y, lon, lat)
    turn = np.radians(bearing - ellipses["ellipse_deg"])
    along, across = np.cos(turn) / ellipses.semi_major_m, np.sin(turn) / ellipses.semi_minor_m
    return off_m * np.hypot(along, across)


@pytest.mark.parametrize("centre", [(-20, 60), (180, -50), (0, 90)])
def test_the_path_beats_the_fixes_and_its_ellipses_hold_the_truth(centre):
    fixes = seal(600, centre=centre)
    path = fixes.move.smooth()
    assert rms(metres_off(path, fixes)) < 0.4 * rms(fixes["off_m"])
    radius = ellipse_radius(path, path.geometry, fixes.true_lon, fixes.true_lat)
    # These errors are as the model expects, so they need none of the allowance for real ones.
    assert 0.88 < (radius <= 1 / smoothing.ELLIPSE_WIDENING).mean() < 0.99


def test_index_order_names_zone_and_crs_come_back():
    fixes = pd.concat([seal(60), seal(60, seed=1, name="siku")], ignore_index=True)
    given = fixes.rename(columns={"track_id": "seal", "timestamp": "when"}).to_crs(3413)
    given["when"] = given["when"].dt.tz_convert("America/Nuuk")
    given = given.sample(frac=1, random_state=0).move.set_columns(time="when", track="seal")
    before, path = given.copy(), given.move.smooth()
    pd.testing.assert_frame_equal(given, before)
    assert path.crs == given.crs
    assert path["seal"].equals(given["seal"])
    assert (path["when"] == given["when"]).all()
    assert path["when"].dt.tz == given["when"].dt.tz
    alone = fixes[:60].move.smooth()
    assert path.loc[alone.index].distance(alone.to_crs(3413)).max() < 0.01


def test_steps_and_given_times_lie_on_one_path():
    fixes = pd.concat([seal(60), seal(30, seed=1, name="siku")], ignore_index=True)
    grid = fixes.move.smooth("6h")
    assert (grid["timestamp"].dt.hour % 6 == 0).all()
    assert grid.groupby("track_id").size().tolist() == [9, 4]
    wanted = pd.date_range("2024-06-30", "2024-07-09", freq="6h")  # Beyond both ends.
    pd.testing.assert_frame_equal(fixes.move.smooth(wanted[::-1]), grid)
    pd.testing.assert_frame_equal(fixes.move.smooth(grid), grid)
    with pytest.warns(mc.TrackWarning, match="'nuka' was not smoothed: none of the times"):
        assert len(fixes.move.smooth(grid[grid["track_id"] == "siku"])) == 4


def test_a_table_of_times_shares_the_fixes_column_names():
    fixes = pd.concat([seal(30), seal(30, seed=1, name="siku")], ignore_index=True)
    fixes = fixes.rename(columns={"track_id": "beast", "timestamp": "when"})
    dives = pd.DataFrame({"beast": fixes["beast"], "when": fixes["when"]})[10::10]
    path = fixes.move.set_columns(time="when", track="beast").move.smooth(dives)
    assert path["beast"].tolist() == dives["beast"].tolist()
    assert not dives.attrs


def test_batches_of_times_make_one_path(monkeypatch):
    whole = seal(30).move.smooth("10min")
    monkeypatch.setattr(smoothing, "BATCH_TIMES", 50)
    path = seal(30).move.smooth("10min")
    assert path.to_crs(3413).distance(whole.to_crs(3413)).max() < 0.01
    np.testing.assert_allclose(path["semi_major_m"], whole["semi_major_m"], atol=0.11)


def test_the_ellipse_swells_in_a_month_long_gap():
    fixes = seal(100)
    fixes.loc[50:, "timestamp"] += pd.Timedelta("30D")
    size_m = fixes.move.smooth("1D")["semi_major_m"]
    assert size_m[16] > 20 * size_m[0]


def test_only_exact_repeats_are_dropped():
    fixes = seal(50)
    extra = pd.concat([fixes, fixes[10:11], displace(fixes, 20, 900)[20:21]], ignore_index=True)
    path = extra.move.smooth()
    assert len(path) == 51
    assert path.geometry[20] == path.geometry[51]


@pytest.mark.parametrize("centre", [(-20, 60), (0, 89.5)])
def test_an_argos_ellipse_is_long_along_its_bearing(centre):
    fixes = seal(200, centre=centre).drop(columns="lc")
    fixes = fixes.set_geometry(gpd.points_from_xy(fixes.true_lon, fixes.true_lat, crs=4326))
    rng = np.random.default_rng(0)
    fixes = displace(fixes, slice(None), rng.normal(0, 5000, 200), 60)
    fixes = displace(fixes, slice(None), rng.normal(0, 100, 200), 150)
    stated = fixes.assign(smaj=5000 * 2**0.5, smin=100 * 2**0.5, eor=60)
    path = stated.move.smooth()
    assert path["ellipse_deg"].median() == pytest.approx(60, abs=3)
    mirrored = stated.assign(eor=120).move.smooth()
    assert rms(metres_off(path, fixes)) < rms(metres_off(mirrored, fixes))


def test_a_light_loggers_standard_deviations_weigh_its_days():
    rng, days = np.random.default_rng(0), np.arange(120)
    fixes = argos_track(np.outer(days, [5000, -20_000]), 24.0 * days).drop(columns="lc")
    north_m = np.where(np.abs(days - 60) < 15, 600_000.0, 80_000.0)  # An equinox.
    fixes = displace(fixes, slice(None), rng.normal(0, north_m))
    fixes = displace(fixes, slice(None), rng.normal(0, 40_000, 120), 90)
    path = fixes.assign(sd_east_m=40_000, sd_north_m=north_m).move.smooth()
    assert metres_off(path, fixes).max() < 120_000
    assert path["semi_major_m"][60] > 1.3 * path["semi_major_m"][20]


@pytest.mark.parametrize("label", ["G", None])
def test_gps_fixes_among_argos_ones_pin_the_path(label):
    fixes = seal(200)
    gps = fixes[::2].assign(lc=label)
    gps = gps.set_geometry(gpd.points_from_xy(gps.true_lon, gps.true_lat, crs=4326))
    path = pd.concat([gps, fixes[1::2]]).move.smooth()
    assert np.median(metres_off(path[:100], fixes)) < 50


@pytest.mark.parametrize("label", ["G", None])
def test_a_commuters_gps_fixes_are_not_taken_for_noise(label):
    rng = np.random.default_rng(0)
    place_m = rng.normal(0, 3000, (300, 2)) * (rng.random((300, 1)) < 0.6)  # Out, or at the nest.
    fixes = argos_track(place_m + rng.normal(0, 10, (300, 2)), np.arange(300.0)).assign(lc=label)
    fixes = fixes.set_geometry(gpd.points_from_xy(fixes.true_lon, fixes.true_lat, crs=4326))
    assert np.quantile(metres_off(fixes.move.smooth(), fixes), 0.95) < 50


def test_argos_fixes_without_classes_are_still_smoothed():
    fixes = seal().drop(columns="lc")
    assert rms(metres_off(fixes.move.smooth(), fixes)) < 0.5 * rms(fixes["off_m"])


def test_a_resting_bird_keeps_its_short_trips():
    hours = np.arange(200.0)
    out_m = np.interp(hours % 50, [20, 22, 23, 25], [0, 50_000, 60_000, 0])
    fixes = argos_track(np.outer(out_m, [0.6, 0.8]), hours)
    assert metres_off(fixes.move.smooth(), fixes).max() < 15_000


@pytest.mark.parametrize(
    "columns",
    [
        {"lc": ["Z", "B", "Z", "3", "Z"]},
        {"lc": ["X", "B", "?", "1", "A"]},
        {"lc": [-1, -2, 0, 3, -9]},
        {"smaj": [0, 900, 0, 50, 900], "smin": [0, 0, 0, 1e-3, 90], "eor": 0},
        {"geometry": gpd.points_from_xy([5] * 5, [55] * 5, crs=4326)},
    ],
)
def test_five_odd_fixes_give_a_path_that_claims_no_certainty(columns):
    fixes = seal(5).assign(**columns)
    path = fixes.move.smooth()
    assert (path["semi_minor_m"] > 5).all()
    assert path.to_crs(3413).distance(fixes.to_crs(3413)).max() < 20_000


def test_short_tracks_and_failed_fits_are_named_and_the_others_go_on(monkeypatch):
    def fit_track(track, errors, fit=smoothing.fit_track):
        if track.id == "odd":
            raise FloatingPointError("overflow")
        return fit(track, errors)

    monkeypatch.setattr(smoothing, "fit_track", fit_track)
    fixes = pd.concat([seal(30), seal(3, name="brief"), seal(30, name="odd")])
    with pytest.warns(mc.TrackWarning, match="'brief'.*too short.*\n.*'odd'.*fit failed"):
        assert set(fixes.move.smooth()["track_id"]) == {"nuka"}
    with pytest.raises(mc.InputError, match="too short"):
        seal(3).move.smooth()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": 6}, "with its unit"),
        ({"times": np.zeros((2, 2))}, "a list of times"),
        ({"times": seal(5, name="other")}, "for tracks such as 'other'"),
        ({"times": "1ms"}, "limit is"),
        ({"times": [1.0, 2.0]}, "not times"),
        ({"times": ["2024-07-01 05:00", None]}, "missing"),
        ({"errors": "cauchy"}, "'t' or 'gaussian'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mc.InputError, match=message):
        seal(30).move.smooth(**options)


def test_the_command_writes_what_the_method_returns(tmp_path):
    fixes, source, target = seal(60), tmp_path / "seal.gpkg", tmp_path / "path.parquet"
    fixes.to_file(source)
    arguments = ["smooth", str(source), "-o", str(target), "--step", "6h"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    expected = fixes.move.smooth("6h")["semi_major_m"]
    np.testing.assert_allclose(gpd.read_parquet(target)["semi_major_m"], expected)
    assert CliRunner().invoke(app, arguments).exit_code == 1  # The file exists now.


def test_the_command_passes_over_reference_data_in_a_folder(tmp_path):
    (folder := tmp_path / "download").mkdir()
    seal(60).to_file(folder / "seal.gpkg")
    (folder / "reference.csv").write_text("animal-id,deploy-on-date\n007,2024-05-01")
    target = tmp_path / "path.parquet"
    assert CliRunner().invoke(app, ["smooth", str(folder), "-o", str(target)]).exit_code == 0
    assert len(gpd.read_parquet(target)) == len(seal(60).move.smooth())


@pytest.mark.parametrize(
    ("study", "animal", "median_m", "rms_m"),
    [("narwhal", "T172062", 1350, 2700), ("harbour_seal", "PV2016_3019_16A0222", 1320, 5470)],
)
def test_real_paths_are_close_to_gps(study, animal, median_m, rms_m):
    argos, gps = (
        mc.read(reference_path(f"tracks/{study}_argos{part}.csv.gz")).query(f"id == '{animal}'")
        for part in ("", ".truth")
    )
    pairs = argos.move.smooth(gps).merge(gps, on="time")
    path, truth = pairs["geometry_x"], pairs["geometry_y"]
    off_m = GEOD.inv(path.x, path.y, truth.x, truth.y)[2]
    assert np.median(off_m) < median_m
    assert rms(off_m) < rms_m
    assert 0.92 < (ellipse_radius(pairs, path, truth.x, truth.y) <= 1).mean() < 0.98
