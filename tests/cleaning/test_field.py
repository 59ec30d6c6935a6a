"""What real studies need beyond gross errors: groups, reasons, and cases from the field."""

import json

import numpy as np
import pandas as pd
import pytest
from life_samples import life, roam
from samples import displace, outliers, reference_path, walk

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

KNOWN_LIMIT = pytest.mark.xfail(reason="See 'Where it fails' in docs/model.md")


@pytest.fixture
def herd():
    """Three long tracks, and one that is too short to learn from, with a spike."""
    tracks = [walk(seed=seed, name=name) for seed, name in enumerate(["ada", "bo", "cy"])]
    tracks.append(displace(walk(7, seed=9, name="dee"), 3, 30_000))
    return pd.concat(tracks, ignore_index=True).assign(species="deer")


def test_a_group_lends_its_limits_to_a_short_track(herd):
    assert outliers(herd.move.clean_track(remove=False)) == []
    pooled = herd.move.clean_track(remove=False, pool_by="species")
    assert outliers(pooled) == [603]
    assert "all the animals of each group" in pooled.move.methods


def test_other_groups_change_nothing(herd):
    birds = walk(name="eve", step_m=40_000).assign(species="goose")
    both = pd.concat([herd, birds], ignore_index=True)
    alone, together = (t.move.clean_track(remove=False, pool_by="species") for t in (herd, both))
    assert together["p_error"][: len(herd)].equals(alone["p_error"])


def test_an_animal_in_two_groups_is_refused(herd):
    herd.loc[5, "species"] = "elk"
    with pytest.raises(mc.InputError, match="'ada' has"):
        herd.move.clean_track(pool_by="species")


def test_every_row_that_is_not_kept_has_a_reason():
    track = displace(walk(), 50, 56_000)
    track.loc[10, "geometry"] = None
    track.loc[20, "timestamp"] = pd.NaT
    track.loc[30, "timestamp"] = pd.Timestamp("1970-01-01", tz="UTC")
    judged = pd.concat([track, track.loc[[40]]], ignore_index=True).move.clean_track(remove=False)
    reasons = judged.dropna(subset="outlier_reason").set_index("fix_status")["outlier_reason"]
    assert len(reasons) == (judged["fix_status"] != "kept").sum() == 5
    words = {"no_position": "position", "no_time": "time", "bad_time": "dated"}
    for status, word in (words | {"duplicate": "same time", "outlier": "56 km"}).items():
        assert word in reasons[status]


@pytest.mark.parametrize(
    "name",
    [
        "dove_breeding_site.csv",
        "seabird_trips.csv",
        "oystercatcher_second_site.csv",
        "goose_96km_spike.csv",
        pytest.param("cat_repeated_error.csv", marks=KNOWN_LIMIT),
        "gps_and_cell_towers.csv",
        "seal_argos_and_fastloc.csv.gz",
    ],
)
def test_cases_from_real_studies(name):
    case = json.loads(reference_path("cases/expected.json").read_text())[name]
    fixes = mc.read(reference_path(f"cases/{name}"), **case.get("options", {}))
    is_outlier = fixes.move.clean_track(remove=False)["is_outlier"].to_numpy()
    for verdict, ranges in ((False, case.get("keep", [])), (True, case.get("remove", []))):
        assert all((is_outlier[start:stop] == verdict).all() for start, stop in ranges)
    assert is_outlier.sum() <= case.get("most_removed", np.inf)


@pytest.mark.parametrize("after_hours", [0, 100, pytest.param(300, marks=KNOWN_LIMIT), 720])
def test_a_first_outing_at_walking_pace_is_kept(after_hours):
    home = roam(30)

    def judged(metres):
        outing = roam(0.5, (metres, 0), seed=3)
        return life(home[:after_hours], outing, home[after_hours:]).move.clean_track(remove=False)

    assert (judged(4000)["fix_status"] == "kept").all()
    assert judged(40_000)["is_outlier"][after_hours : after_hours + 12].all()


@pytest.mark.parametrize("rows", [[30], [10, 20, 30, 40], [30, 31], [0], [59]])
def test_a_top_speed_rules_out_far_fixes_that_a_bird_could_have_flown(rows):
    tortoise = displace(life(roam(2.5, range_m=50), lag_s=4 * 3600), rows, 100_000)
    assert outliers(tortoise.move.clean_track(v_max=0.5, remove=False)) == rows


def test_a_tortoise_does_not_walk_many_times_its_reach():
    tortoise = displace(walk(1500, step_m=30, lag_s=12 * 3600), slice(700, 720), 50_000)
    assert outliers(tortoise.move.clean_track(remove=False)) == list(range(700, 720))
