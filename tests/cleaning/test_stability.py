"""A result stands: a second run, a reviewer's choice or a low limit does not wear it away."""

import numpy as np
import pandas as pd
import pytest
from argos_samples import seal
from samples import displace, follow, outliers, reference_path, walk

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


def judge(table, **options):
    return table.move.clean_track(remove=False, **options)


def choosing(table, rows, action):
    chosen = table.loc[rows]
    place = {"lon": chosen.geometry.x, "lat": chosen.geometry.y}
    return pd.DataFrame(chosen[["track_id", "timestamp"]]).assign(**place, action=action)


@pytest.mark.parametrize(
    "options", [{"v_max": 5}, {"detectors": [mc.SpeedCap(5)]}, {"mass": 0.27, "mode": "running"}]
)
def test_a_winter_between_two_steps_just_over_the_limit_stays(options):
    table = displace(walk(400, step_m=900, turn_deg=120), slice(100, 160), 4500)
    assert (table.move.steps()["speed"][[99, 159]] > 5).all()
    assert outliers(judge(table, **options)) == []


def test_a_limit_below_steady_travel_is_called_too_low():
    flight = follow([200] * 50 + [4000] * 6 + [200] * 50, [90] * 106)
    with pytest.warns(mc.TrackWarning, match="5 m/s looks too low.* 6 of the steps.* 6.67 m/s"):
        assert outliers(judge(flight, v_max=5)) == []


def test_a_vulture_keeps_its_months_under_a_limit_that_it_beats_ten_times():
    vulture = mc.read(reference_path("scoreboard/tracks/turkey_vulture.csv.gz"))
    assert len(outliers(judge(vulture, v_max=21.6))) <= 20


@pytest.mark.parametrize(
    "animal",
    [
        "simulated",
        "polar bear",
    ],
)
def test_a_second_cleaning_of_argos_fixes_finds_next_to_nothing(animal, tmp_path):
    if animal == "simulated":
        fixes = pd.concat([seal(600), seal(600)], ignore_index=True)  # With every row twice.
    else:
        fixes = mc.read(reference_path("tracks/polar_bear_argos.csv.gz"))
    judged = judge(fixes)
    assert judged["is_outlier"].sum() > 30
    assert judge(judged.move.kept())["is_outlier"].mean() <= 0.01
    again = judge(mc.read(judged.move.to_movebank(tmp_path / "marked.csv")))
    assert outliers(again) == []
    assert (again["fix_status"] == "marked").sum() == judged["is_outlier"].sum()


def test_marks_of_other_software_hide_no_new_error():
    table = displace(walk(), [50, 120], 56_000).assign(import_marked_outlier=np.arange(200) == 50)
    assert judge(table)["fix_status"][[50, 120]].tolist() == ["marked", "outlier"]


@pytest.mark.parametrize("make", [seal, lambda n: displace(walk(n), slice(320, 340), 60_000)])
def test_exactly_the_chosen_fixes_change(make):
    table = make(400)
    before = judge(table)
    kept, removed = before.index[~before["is_outlier"]], before.index[before["is_outlier"]]
    choices = [choosing(table, kept[-200:], "remove"), choosing(table, removed[[2, 9]], "keep")]
    after = judge(table, overrides=pd.concat(choices))
    chosen = kept[-200:].union(removed[[2, 9]])
    assert (after["is_outlier"] != before["is_outlier"])[chosen].all()
    pd.testing.assert_frame_equal(after.drop(chosen), before.drop(chosen))


def test_a_choice_leaves_the_copy_of_its_fix_a_duplicate(gdf):
    table = pd.concat([gdf, gdf.loc[[7, 50]]], ignore_index=True)
    choices = pd.concat([choosing(gdf, [7], "remove"), choosing(gdf, [50], "keep")])
    status = judge(table, overrides=choices)["fix_status"]
    assert sorted(status[[7, 400]]) == ["duplicate", "outlier"]
    assert sorted(status[[50, 401]]) == ["duplicate", "kept"]


def test_a_restored_duplicate_takes_the_place_of_its_rival(gdf):
    table = pd.concat([gdf, displace(gdf.loc[[7]], 0, 5000)], ignore_index=True)
    status = judge(table, overrides=choosing(table, [400], "keep"))["fix_status"]
    assert status[[7, 400]].tolist() == ["duplicate", "kept"]


def test_a_restored_block_has_the_usual_error_of_its_track():
    table = displace(walk(400), slice(320, 340), 60_000)
    judged = judge(table, overrides=choosing(table, range(320, 330), "keep"))
    radii_m = judged["error_95_m"]
    np.testing.assert_allclose(radii_m[320:330], radii_m.drop(range(320, 340)).median(), atol=0.1)
    assert (radii_m[330:340] > 50_000).all()
