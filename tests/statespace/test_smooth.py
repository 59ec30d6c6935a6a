import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from argos_samples import argos_track, metres_off, seal
from samples import GEOD, displace, reference_path, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.statespace.smoothing import path as smoothing

pytestmark = pytest.mark.filterwarnings("ignore:The table has not been cleaned")


def taken_as_clean(fixes):
    return fixes.assign(fix_status="kept", is_outlier=False)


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
    # These errors are independent, so they need none of the allowance for shared ones.
    assert 0.5 < np.quantile(radius, 0.95) * smoothing.SHARED_ARGOS_ERROR < 1.1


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


def test_the_ellipse_swells_in_a_gap_until_the_row_has_no_position():
    fixes = seal(100).move.clean_track()
    fixes.loc[50:, "timestamp"] += pd.Timedelta("60D")
    path = fixes.to_crs(3413).move.smooth("6h")
    lags_s = np.abs(path["timestamp"].array[:, None].astype(object) - fixes["timestamp"].to_numpy())
    np.testing.assert_allclose(path["nearest_fix_s"], [t.total_seconds() for t in lags_s.min(1)])
    assert path.is_empty[path["nearest_fix_s"] > 20 * 86_400].all()
    assert not path.is_empty[path["nearest_fix_s"] < 6 * 3600].any()
    assert path["semi_major_m"].isna().equals(path.is_empty)
    assert path["semi_major_m"].max() > 5 * path["semi_major_m"][2]


@pytest.mark.parametrize("rows", [[0], [100, 101], [299]])
def test_a_table_that_was_not_cleaned_is_smoothed_as_if_it_had_been(rows):
    fixes = displace(seal(), rows, 900_000).assign(fix_status="3D")
    clean = fixes.move.clean_track()
    with pytest.warns(mc.TrackWarning, match="has not been cleaned"):
        path, fit = fixes.move.smooth(), fixes.move.fit_movement()
    assert metres_off(path, fixes).max() < 10_000
    assert path.loc[clean.index].to_crs(3413).distance(clean.move.smooth().to_crs(3413)).max() < 1
    assert fit.residuals.index[~fit.residuals["is_gross_error"]].equals(clean.index)
    assert fit.tracks["gross_errors"].item() == len(fixes) - len(clean)


@pytest.mark.parametrize("remove", [True, False])
@pytest.mark.parametrize("row", [0, 100])
@pytest.mark.parametrize(("track", "km", "within_m"), [(walk, 60, 500), (seal, 300, 15_000)])
def test_the_path_goes_to_a_far_fix_that_a_reviewer_restored(track, km, within_m, row, remove):
    fixes = displace(track(200), row, 1000 * km)
    far = fixes.loc[[row]]
    assert row not in fixes.move.clean_track().index
    choice = far[["track_id", "timestamp"]].assign(
        lon=far.geometry.x, lat=far.geometry.y, action="keep"
    )
    path = fixes.move.clean_track(overrides=choice, remove=remove).move.smooth()
    assert GEOD.inv(*path.geometry[row].coords[0], *far.geometry[row].coords[0])[2] < within_m


def test_a_kites_brief_trips_hold_the_path_to_within_their_error():
    judged = mc.read(reference_path("failing/kite_trip.csv.gz")).move.clean_track(remove=False)
    path = judged.move.smooth()
    kept = judged.loc[path.index]
    off_m = GEOD.inv(path.geometry.x, path.geometry.y, kept.geometry.x, kept.geometry.y)[2]
    assert not (off_m > kept["error_95_m"]).any()
    trip = kept["time"].between("2020-05-16 13:00Z", "2020-05-16 15:30Z")
    assert trip.sum() == 3
    assert off_m[trip].max() < 500


def test_learned_radii_weigh_gps_fixes_and_leave_argos_ones_alone():
    rng, fixes = np.random.default_rng(0), walk(300, step_m=50)
    radius_m = np.where(rng.random(300) < 0.3, 400.0, 10.0)
    noisy = displace(fixes, slice(None), rng.rayleigh(radius_m / 2.45), rng.uniform(0, 360, 300))
    radius_m[:5] = np.nan

    def miss_m(table):
        return rms(table.move.smooth().to_crs(3035).distance(fixes.to_crs(3035))[5:])

    assert miss_m(noisy.assign(error_95_m=radius_m)) < 0.8 * miss_m(noisy)
    assert seal(40).assign(error_95_m=1.0).move.smooth().equals(seal(40).move.smooth())


def test_draws_scatter_as_the_ellipses_say_and_belong_to_their_animal():
    fixes = seal(100)
    path, draws = fixes.move.smooth("3h"), fixes.move.smooth("3h", draws=200)
    assert draws["draw"].tolist() == np.repeat(np.arange(1, 201), len(path)).tolist()
    centres = pd.concat([path] * 200, ignore_index=True)
    radius = ellipse_radius(centres, centres.geometry, draws.geometry.x, draws.geometry.y)
    assert (radius <= 1).mean() == pytest.approx(0.95, abs=0.02)
    both = pd.concat([seal(30, name="ada"), fixes]).move.smooth("3h", draws=2)
    assert (
        both.geometry[both["track_id"] == "nuka"].tolist()
        == draws.geometry[: 2 * len(path)].tolist()
    )
    assert fixes.move.smooth("3h", draws=1, random_state=1).geometry[0] != draws.geometry[0]


@pytest.mark.parametrize("draws", [None, 3])
def test_the_path_goes_around_a_wall_in_a_gap(draws):
    hours = np.r_[0:30.0, 70:100.0]
    fixes = argos_track(np.outer(hours - 50, [2000, 0]), hours, centre=(180, 0))
    wall = shapely.box(179.95, -0.2, 180.05, 0.8)

    def line(**options):
        path = fixes.move.smooth("10min", draws=draws, **options).tail(590)
        return shapely.LineString(np.c_[path.geometry.x % 360, path.geometry.y])

    around = line(avoid=wall)
    assert line().intersects(wall)
    assert not around.intersects(wall.buffer(-0.01))
    assert -0.4 < around.bounds[1] < -0.2  # By the nearer end.


def test_columns_are_carried_from_the_nearest_fix():
    fixes = taken_as_clean(seal(60)).assign(dive=np.arange(60), sex=pd.Categorical(["f"] * 60))
    path = fixes.sample(frac=1, random_state=0).move.smooth("6h", carry=["dive", "sex"])
    assert path["dive"].tolist() == [abs(fixes.timestamp - t).idxmin() for t in path.timestamp]
    assert path["sex"].dtype == fixes["sex"].dtype


def test_the_fit_reports_its_parameters_speeds_and_residuals():
    fixes = seal(800).sample(frac=1, random_state=0)
    fit = taken_as_clean(fixes).move.fit_movement()
    assert fit.tracks.loc["nuka", "persistence_s"] == pytest.approx(5 * 3600, rel=0.35)
    assert fit.tracks.loc["nuka", "mean_speed_m_s"] == pytest.approx(0.25, rel=0.25)
    assert fit.parameters.loc[("nuka", "log_beta"), "se"] < 0.3
    residuals = fit.residuals.sort_index()
    assert residuals.index[residuals["east"].isna()].tolist() == [0]
    for axis in ("east", "north"):
        assert residuals[axis].std() == pytest.approx(1, abs=0.1)
        assert abs(residuals[axis].autocorr()) < 0.12


def test_a_steady_swimmer_has_its_speed():
    hours = np.arange(100.0)
    path = argos_track(np.outer(hours, [3000, 4000]), hours).move.smooth("6h")
    assert path["speed_m_s"].median() == pytest.approx(5000 / 3600, rel=0.05)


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
    assert metres_off(taken_as_clean(fixes).move.smooth(), fixes).max() < 15_000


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
    def fit_track(track, *options, fit=smoothing.fit_track):
        if track.id == "odd":
            raise FloatingPointError("overflow")
        return fit(track, *options)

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
        ({"avoid": "forest"}, "'land', or polygons"),
        ({"avoid": shapely.box(0, 0, 5e5, 5e6)}, "not in degrees"),
        ({"avoid": shapely.box(-90, 0, 90, 89)}, "deep inside"),
        ({"draws": 0}, "draws"),
        ({"draws": 1000, "times": "1s"}, "fewer draws"),
        ({"carry": ["depth"]}, "'depth'.*'lc'"),
        ({"errors": "cauchy"}, "'t', 'gaussian'"),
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
    [("narwhal", "T172062", 1500, 2700), ("harbour_seal", "PV2016_3019_16A0222", 1320, 5470)],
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
    assert 0.88 < (ellipse_radius(pairs, path, truth.x, truth.y) <= 1).mean() < 0.98


def test_the_ellipses_of_a_seal_with_only_poor_classes_hold_its_gps_fixes():
    argos, gps = (
        mc.read(reference_path(f"failing/seal_poor_classes{part}.csv.gz"))
        for part in ("", ".truth")
    )
    pairs = argos.move.smooth(gps).merge(gps, on="time")
    path, truth = pairs["geometry_x"], pairs["geometry_y"]
    assert np.median(GEOD.inv(path.x, path.y, truth.x, truth.y)[2]) < 1600
    assert 0.88 < (ellipse_radius(pairs, path, truth.x, truth.y) <= 1).mean() < 0.98


def test_the_command_routes_draws_and_carries(tmp_path):
    source, island, target = (tmp_path / n for n in ("seal.gpkg", "island.gpkg", "path.parquet"))
    seal(60).to_file(source)
    gpd.GeoSeries.from_xy([-20], [60], crs=4326).to_crs(3413).buffer(3000).to_file(island)
    options = ["--avoid", str(island), "--draws", "2", "--carry", "lc"]
    assert (
        CliRunner().invoke(app, ["smooth", str(source), "-o", str(target), *options]).exit_code == 0
    )
    path = gpd.read_parquet(target).to_crs(3413)
    assert path["lc"].tolist() == 2 * seal(60)["lc"].tolist()
    assert not path.intersects(gpd.read_file(island).buffer(-10)[0]).any()


def test_bad_fastloc_fixes_leave_a_real_seal_in_its_sea():
    path = mc.read(reference_path("cases/seal_argos_and_fastloc.csv.gz")).move.smooth("6h")
    assert path.move.steps()["distance"].max() < 60_000


def test_a_flipper_tag_has_no_position_in_its_long_gap_and_none_on_land():
    globe = pytest.importorskip("global_land_mask.globe")
    path = mc.read(reference_path("cases/seal_flipper_tag.csv.gz")).move.smooth("6h", avoid="land")
    placed = path[~path.is_empty]
    assert len(placed) > 200
    assert placed["nearest_fix_s"].max() < 10 * 86_400
    assert not globe.is_land(placed.geometry.y, placed.geometry.x).any()


def test_the_ellipses_widen_for_bats_that_roost_and_commute():
    bats = mc.read(reference_path("tracks/fruit_bat_crc.csv.gz")).query("marked_outlier == 0")
    pairs = (
        bats[::2]
        .move.smooth(bats[1::2])
        .merge(bats, on=["id", "time"])
        .dropna(subset="ellipse_deg")
    )
    truth = pairs["geometry_y"]
    assert 0.88 < (ellipse_radius(pairs, pairs["geometry_x"], truth.x, truth.y) <= 1).mean() < 0.99


def test_several_draws_are_not_taken_for_one_path():
    draws = seal(60).move.smooth("6h", draws=2)
    with pytest.raises(mc.InputError, match="several draws"):
        draws.move.steps()
    assert len(draws[draws["draw"] == 1].move.steps()) == len(draws) // 2


def test_a_long_block_is_not_followed_unless_a_reviewer_kept_it():
    true = walk(400)
    spoofed = displace(true, slice(200, 280), 300_000)

    def farthest_m(table):
        path = table.move.smooth().geometry
        return GEOD.inv(path.x, path.y, true.geometry.x, true.geometry.y)[2].max()

    with pytest.warns(mc.TrackWarning, match="were left out: 8. of 'ada'"):
        assert farthest_m(spoofed) < 20_000
    everything = {"timestamp": "start", "until": "end", "action": "keep", "lon": None, "lat": None}
    choice = pd.DataFrame([{"track_id": "ada", **everything}])
    assert farthest_m(spoofed.move.clean_track(overrides=choice)) > 290_000
