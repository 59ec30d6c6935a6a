import runpy

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from argos_samples import argos_track, seal
from samples import displace, outliers, reference_path, walk

import movecleaner as mc
from movecleaner.statespace.smoothing import model

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


def judge(table, **options):
    return table.move.clean_track(remove=False, **options)


@pytest.mark.parametrize("consensus", ["class_aware", "strict", "majority", lambda e: e["ctcrw"]])
def test_the_default_removes_far_fixes_and_keeps_near_ones(consensus):
    judged = judge(seal(600), consensus=consensus)
    assert judged["is_outlier"][judged["off_m"] > 8000].mean() > 0.95
    assert judged["is_outlier"][judged["off_m"] < 1500].mean() < 0.01
    removed = judged[judged["is_outlier"]]
    assert (removed["error_class"] == "argos_error").all()
    assert removed["outlier_reason"].str.contains("km from the most likely path").mean() > 0.5


def test_the_detector_alone_agrees_and_a_higher_level_flags_fewer():
    fixes = seal()
    flagged = outliers(fixes.move.flag_outliers(mc.Ctcrw(level=0.6)))
    assert len(set(flagged) ^ set(outliers(judge(fixes)))) <= len(flagged) / 2
    assert set(outliers(fixes.move.flag_outliers(mc.Ctcrw(level=0.9999)))) < set(flagged)


@pytest.mark.parametrize(
    "rows", [[0], [299], [0, 1, 2], [150], [150, 151], range(150, 154), range(150, 175)]
)
def test_displaced_fixes_are_blamed_and_their_neighbours_are_not(rows):
    rows, fixes = list(rows), seal()
    judged = judge(displace(fixes, rows, 900_000))
    assert judged["is_outlier"][rows].all()
    beside = judged.loc[rows[0] - 5 : rows[-1] + 5].drop(rows)
    assert not beside["is_outlier"][beside["off_m"] < 1500].any()


def test_a_resting_bird_keeps_its_short_trips():
    hours = np.arange(200.0)
    out_m = np.interp(hours % 50, [20, 22, 23, 25], [0, 50_000, 60_000, 0])
    judged = judge(argos_track(np.outer(out_m, [0.6, 0.8]), hours))
    assert not judged["is_outlier"][(out_m > 0) & (judged["off_m"] < 3000)].any()


def test_one_precise_fix_shows_a_trip_at_a_pace_that_the_bird_has_shown():
    hours = np.arange(200.0)
    out_m = np.interp(hours % 50, [20, 22, 23, 25], [0, 100_000, 120_000, 0])
    out_m[[40, 90, 140]] = 30_000, 30_000, 900_000
    fixes = argos_track(np.outer(out_m, [0.6, 0.8]), hours)
    fixes.loc[[40, 90, 140], "lc"] = "2", "B", "2"
    assert judge(fixes)["is_outlier"][[40, 90, 140]].tolist() == [False, True, True]


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_a_whale_keeps_a_migration_that_only_poor_fixes_show():
    whales = mc.read(reference_path("tracks/blue_whales_argos.csv.gz"))
    kept = whales[whales.move.track_id == "1999CA-Bmu-02082"].move.clean_track()
    assert (kept.geometry.y < 33).sum() >= 3


def test_a_top_speed_holds_for_argos_fixes_and_allows_for_their_noise():
    hours = np.arange(200.0)
    out_m = np.interp(hours, [99, 100, 102, 103], [0, 60_000, 60_000, 0])
    fixes = argos_track(np.outer(hours * 500 + out_m, [1, 0]), hours)
    capped = judge(fixes, v_max=1)
    assert (capped["error_class"][100:103] == "block").all()
    assert not capped["is_outlier"][(out_m == 0) & (fixes["off_m"] < 1500)].any()


def test_argos_and_gps_animals_in_one_table_get_their_own_answers():
    argos, gps = seal(), displace(walk(), 50, 3000)
    both = judge(pd.concat([argos, gps], ignore_index=True))
    assert outliers(both[:300]) == outliers(judge(argos))
    assert outliers(both[300:]) == outliers(judge(gps))


def test_gps_fixes_in_an_argos_track_are_judged_as_gps():
    fixes = seal(400)
    gps = fixes[::2].assign(lc="G", off_m=0.0)
    gps = gps.set_geometry(gpd.points_from_xy(gps.true_lon, gps.true_lat, crs=4326))
    judged = judge(pd.concat([displace(gps, 100, 300_000), fixes[1::2]]))
    assert judged["error_class"][200] == "physiological"
    assert judged["is_outlier"][judged["off_m"] > 8000].all()
    assert judged["is_outlier"][judged["off_m"] < 1000].sum() <= 3


@pytest.mark.parametrize("lc", [None, "G", "forest"])
def test_a_gps_track_never_fits_the_model(lc, monkeypatch):
    monkeypatch.setattr(model, "fit_track", lambda _, **__: pytest.fail("fitted"))
    assert outliers(judge(displace(walk(), 50, 56_000).assign(lc=lc))) == [50]


def test_a_gps_tags_own_numbered_quality_is_no_argos_class():
    fixes = displace(walk(step_m=30), 50, 1000).assign(quality=np.arange(200) % 2 + 2)
    assert outliers(judge(fixes)) == [50]


def test_a_short_track_and_a_failed_fit_are_named(monkeypatch):
    with pytest.warns(mc.TrackWarning, match="'nuka': Too short"):
        assert not outliers(judge(seal(5)))
    monkeypatch.setattr(model, "fit_track", lambda _, **__: np.linalg.inv(np.zeros((2, 2))))
    with pytest.warns(mc.TrackWarning, match="'nuka': The movement model could not be fitted"):
        assert 9 in outliers(judge(displace(seal(30), 9, 900_000)))


def test_a_reference_of_another_sensor_is_passed_over_and_named():
    with pytest.warns(mc.TrackWarning, match="reference holds no fixes of this sensor"):
        assert outliers(judge(displace(walk(), 50, 56_000), reference=seal(30))) == [50]


def test_errors_that_real_tags_made():
    script = runpy.run_path(reference_path("scoreboard/real_errors.py"))
    fixes = pd.read_csv(reference_path("scoreboard/real_errors.csv.gz"), dtype={"lc": str})
    removed = fixes.assign(flag=script["flag_with_movecleaner"](fixes))
    shares = removed.pivot_table("flag", index="data", columns="label")
    assert shares[1].mean() >= 0.65
    assert shares[1].min() >= 0.4
    assert shares[0].max() <= 0.01


def test_a_blue_whales_errors_far_out_at_sea():
    whale = mc.read(reference_path("tracks/blue_whale_10839.csv.gz"))
    assert {10, 53, 66, 69, 130} <= set(outliers(judge(whale)))
