"""The flags of users' detectors and the named rules, on detectors whose flags are scripted."""

import numpy as np
import pandas as pd
import pytest
from samples import displace, outliers, perch_and_fly, walk
from scipy.special import logit

import movecleaner as mc


class Scripted(mc.Detector):
    def __init__(self, rows=(20,), score=2.0):
        self.rows = rows
        self.score = score

    def detect(self, track):
        flag = np.isin(track.time_s / 600, self.rows)
        return np.where(flag, self.score, 0.0), flag


Speed, Shape, Motion, Doubt = (
    type(kind.title(), (Scripted,), {"kind": kind})
    for kind in ("speed", "geometric", "kinematic", "quality")
)
QUIET = [Speed(()), Shape(()), Motion(())]


def judge(detectors, consensus="class_aware"):
    return walk().move.clean_track(detectors, consensus, remove=False)


@pytest.mark.parametrize(
    ("flaggers", "error_class"),
    [
        ([Speed()], "physiological"),
        ([Speed((20, 21))], "block"),
        ([Shape(), Motion()], "consensus"),
        ([Shape(), Doubt()], "consensus"),
        ([Shape()], "kept"),
        ([Doubt()], "kept"),
    ],
)
def test_one_flag_of_speed_or_two_others_remove_a_fix(flaggers, error_class):
    row = judge(flaggers + QUIET).loc[20]
    assert row["error_class" if row["is_outlier"] else "fix_status"] == error_class


def test_a_flag_adds_its_log_odds_to_what_the_model_gives():
    table = displace(walk(), 20, 900)
    usual, flagged = (
        table.move.clean_track([mc.SpeedCap(), mc.Excursion(), *more], remove=False)["p_error"][20]
        for more in ([], [Shape()])
    )
    assert logit(flagged) - logit(usual) == pytest.approx(2, abs=0.2)


def test_a_detectors_own_probability_counts_where_it_is_higher():
    class Sure(Shape):
        def detect(self, track):
            return mc.Detection.from_probability(0.8 * super().detect(track)[1])

    judged = displace(walk(), 50, 56_000).move.clean_track([mc.SpeedCap(), Sure()], remove=False)
    assert judged["error_class"].dropna().to_dict() == {20: "sure", 50: "physiological"}
    assert judged["p_error"][20] == 0.8


def test_all_of_a_shorter_list_remove():
    assert outliers(judge([Motion((20, 30)), Motion((30, 40))])) == [30]


@pytest.mark.parametrize(
    ("consensus", "removed"),
    [("strict", [30, 40]), ("majority", [20, 30, 40]), ("any", [10, 20, 30, 40, 50])],
)
def test_named_rules(consensus, removed):
    detectors = [Shape((10, 20, 30, 40)), Shape((20,)), Motion((30,)), Speed((40, 50))]
    assert outliers(judge(detectors, consensus)) == removed


def test_weighted_evidence_lets_strength_outvote_numbers():
    detectors = [Shape((10,), score=1.5), Shape((20,), score=50), Motion(())]
    assert outliers(judge(detectors, "weighted_evidence")) == [20]


def test_a_users_rule_has_the_last_word_and_blocks_expand():
    detectors = [Speed((20, 21, 22, 60, 61)), Shape((20, 90))]
    judged = judge(detectors, lambda flags: flags["speed"] & flags["geometric"])
    assert outliers(judged) == [20, 21, 22]
    assert judged["block_id"].dropna().to_dict() == {20: 1, 21: 1, 22: 1}


def test_a_gross_error_hides_no_smaller_one_near_it():
    table = displace(walk(400, turn_deg=5), [100, 102], [500_000, 1500])
    judged = table.move.clean_track([mc.Bridge(), mc.Detour()], remove=False)
    assert outliers(judged) == [100, 102]


def test_states_expose_an_error_that_is_small_only_for_flight():
    bird, by_speed = displace(perch_and_fly(), 120, 2500), [mc.SpeedCap(v_max=30)]
    assert outliers(bird.move.clean_track(by_speed, remove=False)) == []
    for state in ("state", bird["state"][::-1], bird["state"].to_numpy()):
        judged = bird.move.clean_track(by_speed, state=state, remove=False)
        assert judged["error_class"].dropna().to_dict() == {120: "state_anomaly"}


def test_a_trip_at_a_change_of_state_is_no_anomaly():
    bird = displace(perch_and_fly(), 120, 2500)
    bird.loc[119, "state"] = "fly"
    assert outliers(bird.move.clean_track([mc.SpeedCap(30)], state="state", remove=False)) == []


def test_a_reference_judges_a_track_too_short_to_learn_from():
    brief = displace(walk(6), 3, 4000)
    assert outliers(brief.move.clean_track(reference=walk(500, seed=3), remove=False)) == [3]


def test_a_given_speed_tightens_the_default_and_never_loosens_it(gdf):
    assert outliers(gdf.move.clean_track(v_max=500, remove=False)) == [50]
    spiked = displace(walk(step_m=1000, turn_deg=120), 120, 4200)
    assert outliers(spiked.move.clean_track(remove=False)) == []
    assert outliers(spiked.move.clean_track(v_max=5, remove=False)) == [120]


def test_a_one_fix_trip_at_the_pace_of_a_flight_is_mostly_kept():
    birds = [displace(perch_and_fly(seed=seed), 20, 7000) for seed in range(5)]
    assert sum(len(outliers(bird.move.clean_track(remove=False))) for bird in birds) <= 1


def test_removing_much_of_a_track_is_announced():
    with pytest.warns(mc.TrackWarning, match="'ada': 150 of 200 fixes were judged outliers"):
        judge([Shape(tuple(range(150)))])


def test_overrides_outrank_the_detectors(gdf):
    chosen = gdf.loc[[50, 300]]
    overrides = pd.DataFrame(chosen[["track_id", "timestamp"]]).assign(
        lon=chosen.geometry.x, lat=chosen.geometry.y, action=["keep", "remove"]
    )
    judged = gdf.to_crs(3857).move.clean_track(overrides=overrides, remove=False)
    assert judged["error_class"].dropna().to_dict() == {300: "manual"}
    elsewhere = overrides.assign(lat=overrides["lat"] + 0.001)
    assert outliers(gdf.move.clean_track(overrides=elsewhere, remove=False)) == [50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detectors": []}, "empty"),
        ({"detectors": [mc.Bridge]}, "with brackets"),
        ({"detectors": mc.Bridge()}, "Give a list"),
        ({"detectors": [Scripted()]}, "Scripted.kind"),
        ({"detectors": [mc.GpsQuality()]}, "lacks the columns"),
        ({"detectors": [mc.Bridge(), mc.Detour()], "consensus": "strict"}, "never remove"),
        ({"detectors": [mc.SpeedCap(5)], "v_max": 6}, "twice"),
        ({"detectors": [mc.Detour(k=0)]}, "k is 0"),
        ({"consensus": "unanimous"}, "'class_aware'"),
        ({"consensus": lambda flags: True}, "one boolean for each fix"),
        ({"consensus": lambda flags: flags["bridge"]}, "asks for 'bridge'"),
        ({"state": "mood"}, "'mood'"),
        ({"state": [1, 2]}, "one value for each row"),
        ({"reference": walk(3)}, "3 usable fixes"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_settings_are_explained(gdf, options, message):
    with pytest.raises(mc.InputError, match=message):
        gdf.move.clean_track(**options)
