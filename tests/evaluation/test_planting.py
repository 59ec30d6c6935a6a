import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from samples import GEOD, ROOT, displace, follow, walk

import movecleaner as mc
from movecleaner.arrays import runs


def off_m(planted):
    fixes = planted.geometry.to_crs(4326)
    return GEOD.inv(planted["true_lon"], planted["true_lat"], fixes.x, fixes.y)[2]


@pytest.fixture(scope="module")
def herd():
    return pd.concat(
        [walk(1000, seed, step_m=50, name=f"deer {seed}") for seed in range(10)], ignore_index=True
    )


@pytest.fixture
def collar_test():
    """A tag at one site. Every twentieth fix is 900 m off, and says so with its DOP."""
    is_off = np.arange(200) % 20 == 7
    table = displace(follow(np.zeros(199), np.zeros(199), name="collar"), is_off, 900)
    return table.assign(hdop=np.where(is_off, 9.0, 1.0), true_lon=8.0, true_lat=47.0)


def test_errors_are_of_the_sizes_and_runs_that_tags_make(herd):
    planted = herd.move.plant_errors()
    is_bad, metres = planted["is_planted"].to_numpy(), off_m(planted)
    np.testing.assert_allclose(planted[["true_lon", "true_lat"]], herd.get_coordinates())
    assert 0.003 < is_bad.mean() < 0.05
    assert np.median(metres) < 30 and 200 < np.median(metres[is_bad]) < 1000 < metres.max()
    assert np.subtract(*runs(is_bad)).min() <= -2
    assert planted["dop"][is_bad].median() > planted["dop"][~is_bad].median()
    assert (planted["planted_class"].isin(["good", "unclear"]) == ~is_bad).all()


def test_a_forest_collar_errs_more_than_a_tag_in_the_open(herd):
    forest, open_sky = (herd.move.plant_errors(like=k) for k in ("forest_collar", "open_sky"))
    assert forest["is_planted"].sum() > 3 * open_sky["is_planted"].sum() > 0


def test_faults_leave_the_rows_and_their_times(herd):
    table = herd.sample(frac=1, random_state=0).to_crs(2056).assign(sex="f")
    before = table.copy()
    planted = table.move.plant_errors(like="faulty_gps")
    pd.testing.assert_frame_equal(table, before)
    own = ["track_id", "timestamp", "sex"]
    pd.testing.assert_frame_equal(planted[own], table[own])
    assert planted.crs == table.crs
    assert (planted["planted_class"] == "block").any()


def test_the_real_tags_reports_give_way_to_the_planted_ones():
    table = walk(300).assign(**{"gps:hdop": 99.9, "pdop": 99.9})
    planted = table.move.plant_errors()
    assert (planted.filter(like="dop") < 99).mean().tolist() == [pytest.approx(1, abs=0.02)]
    assert "gps:hdop" in planted


def test_a_protocol_in_the_tags_own_words_still_applies(herd):
    table = herd.assign(FixType=np.where(herd.index % 9, "3D", "2D"))
    assert set(table.move.plant_errors()["FixType"].dropna()) == {"2D", "3D"}


def test_an_error_added_by_hand_counts(gdf):
    planted = gdf.move.plant_errors(spikes=0.1).assign(is_planted=gdf.index == 50)
    result = planted.move.compare({"b": mc.Bridge()}, "is_planted")
    assert np.flatnonzero(result.truth).tolist() == [50]


@pytest.mark.parametrize("seed", range(4))
def test_argos_errors_are_of_the_users_make(seed):
    planted = walk(100, lag_s=3600).assign(lc="B").move.plant_errors(random_state=seed)
    assert "G" not in set(planted["lc"]) and "semi_major_m" not in planted


def test_argos_tracks_get_argos_errors():
    planted = mc.read(ROOT / "data" / "argos.csv").move.clean_track().move.plant_errors()
    assert np.median(off_m(planted)) > 300
    assert (
        "first cleaned and smoothed"
        in planted.move.compare({"b": mc.Bridge()}, "is_planted").methods
    )


@pytest.mark.parametrize("as_file", [False, True])
def test_ones_own_tests_are_laid_on_in_order_with_their_reports(collar_test, as_file, tmp_path):
    like = collar_test
    if as_file:
        sheet = collar_test.assign(lon=like.geometry.x, lat=like.geometry.y)
        sheet.drop(columns="geometry").to_csv(like := tmp_path / "tests.csv", index=False)
    planted = walk(1000, step_m=50).move.plant_errors(like=like)
    np.testing.assert_allclose(off_m(planted), 900 * planted["is_planted"], atol=0.2)
    assert set(np.diff(np.flatnonzero(planted["is_planted"]))) == {20}
    result = planted.move.compare({"dop": mc.DopLimit()}, "is_planted")
    assert result.table.loc["dop", "f1"] == 1
    assert "our own tags at known sites" in result.methods
    assert not any("favours" in note for note in result.notes)


def test_just_the_planted_rows_move_and_by_the_size_asked():
    table = walk(1000).to_crs(2056)
    planted = table.move.plant_errors(size_m=(5000, 6000))
    is_planted = planted["is_planted"].to_numpy()
    assert planted.geometry[~is_planted].equals(table.geometry[~is_planted])
    assert (abs(off_m(planted)[is_planted] - 5500) < 501).all()
    starts, stops = runs(is_planted)
    assert (len(starts), starts[0], stops[-1]) == (14, 0, 1000)
    assert set(planted["planted_class"]) == {"good", "spike", "burst", "block", "end"}


@pytest.mark.parametrize("like", [None, "gross", "faulty_gps"])
def test_an_animal_gets_the_same_errors_in_any_table(gdf, like):
    alone = gdf[gdf["track_id"] == "bo"][::-1].move.plant_errors(like=like)
    together = gdf.move.plant_errors(like=like).loc[alone.index]
    pd.testing.assert_frame_equal(together, alone, check_categorical=False)
    assert not gdf.move.plant_errors(like=like, random_state=1).geometry.equals(together.geometry)


def test_a_height_in_the_points_stays():
    table = walk(100)
    table = table.set_geometry(gpd.points_from_xy(*table.get_coordinates().T.values, 300, 4326))
    assert (table.move.plant_errors(like="gross").geometry.z == 300).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"like": "forest"}, "forest_collar"),
        ({"like": "gps", "size_m": (500, 900)}, "size_m is for like='gross'"),
        ({"size_m": (900, 500)}, "the smallest and the largest"),
        ({"like": walk(200)}, "did not stay at its site"),
    ],
)
def test_bad_requests_are_explained(gdf, options, message):
    with pytest.raises(mc.InputError, match=message):
        gdf.move.plant_errors(**options)
