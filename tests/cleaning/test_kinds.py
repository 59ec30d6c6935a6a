"""Each kind of error, each kind of report, and the real movement that looks like an error."""

import json

import numpy as np
import pandas as pd
import pytest
from argos_samples import seal
from life_samples import life, roam
from samples import displace, follow, outliers, perch_and_fly, reference_path, walk

import movecleaner as mc
from movecleaner.weighing.screen import all_runs

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
RNG = np.random.default_rng


def judge(table, detectors=None, **options):
    return table.move.clean_track(detectors, remove=False, off_animal=False, **options)


def removed(table):
    return outliers(judge(table))


def classes(judged):
    return set(judged["error_class"].dropna())


def with_jitter(table, metres=8, seed=0):
    rng = RNG(seed)
    return displace(
        table, slice(None), rng.rayleigh(metres, len(table)), rng.uniform(0, 360, len(table))
    )


def collar(n=800):
    """Return a deer whose errors grow with its DOP, some of them to hundreds of metres."""
    rng = RNG(1)
    dop = np.exp(rng.normal(0.6, 0.8, n)).round(1).clip(0.7)
    off_m = 5 * dop * np.sqrt(2 * rng.f(2, 3, n))
    fixes = displace(
        life(roam(n / 24, range_m=300))[:n], slice(None), off_m, rng.uniform(0, 360, n)
    )
    heights = (400 + off_m * rng.normal(size=n)).round()
    return fixes.assign(hdop=dop, altitude=heights, error_m=4 * dop, off_m=off_m)


def test_a_placeholder_goes_though_it_is_most_of_the_track():
    table, is_blank = walk(600), np.repeat(RNG(0).random(200) < 0.55, 3)
    is_blank[-60:] = True
    table.loc[is_blank, "geometry"] = displace(table, 0, 3e6).geometry[0]
    judged = judge(table)
    assert judged["is_outlier"].tolist() == is_blank.tolist()
    assert classes(judged) == {"placeholder"}


def test_a_late_clock_puts_true_positions_among_later_ones():
    table = walk(600, turn_deg=5)
    table.loc[200:229, "timestamp"] += pd.Timedelta("605min")
    judged = judge(table)
    assert outliers(judged) == list(range(200, 230))
    assert judged["error_class"].mode()[0] == "mistimed"


def test_a_jump_back_to_the_place_of_some_days_before():
    table = with_jitter(walk(600, turn_deg=15, lag_s=3600))
    table.loc[400, "geometry"] = table.geometry[300]
    assert outliers(judge(table)) == [400]


def test_a_lone_first_fix_far_off_a_deers_range():
    deer = life(roam(30, range_m=600), lag_s=4 * 3600)
    assert outliers(judge(displace(with_jitter(deer), 0, 55_000))) == [0]


def test_spoofing_between_two_silences():
    table = displace(perch_and_fly(900), slice(400, 490), 400_000)
    judged = judge(table.drop(index=[*range(394, 400), *range(490, 496)]))
    assert judged.index[judged["is_outlier"]].tolist() == list(range(400, 490))
    assert classes(judged) == {"block"}


def test_network_fixes_two_kilometres_off_among_gps():
    table, rows = with_jitter(life(roam(20, range_m=150))), np.arange(15, 480, 13)
    table = displace(table.assign(accuracy=10.0 + np.arange(480) % 7), rows, 2000, rows % 3 * 120)
    table.loc[rows, "accuracy"] = 1500.0
    assert outliers(judge(table.rename(columns={"accuracy": "error_m"}))) == rows.tolist()


def test_a_stay_that_is_most_of_a_track_is_never_a_candidate():
    track = displace(walk(150), slice(20, 145), 300_000).move.tracks()[0]
    track = mc.Track.from_degrees(track.time_s * 100, track.lon, track.lat)
    assert np.diff(all_runs(track).runs).max() <= 75


def test_a_noisy_tag_at_a_fix_a_second_loses_no_stretch_between_two_strays():
    table = with_jitter(walk(600, step_m=15, turn_deg=10, lag_s=1))
    strays = [100, 180, 260, 400]
    assert {*removed(displace(table, strays, 150))} <= {*strays}


def test_height_tells_an_error_from_a_step_of_the_same_size():
    table = displace(with_jitter(walk(600, step_m=120, turn_deg=90, lag_s=1800)), 300, 220)
    heights = 400 + RNG(0).normal(0, 12, 600).round()
    assert outliers(judge(table.assign(altitude=heights))) == []
    heights[300] += 1500
    judged = judge(table.assign(altitude=heights))
    assert outliers(judged) == [300]
    assert "1.5 km higher than the fixes around it" in judged["outlier_reason"][300]


@pytest.mark.parametrize(
    ("column", "factor"), [("hdop", 10), ("hdop", 100), ("error_m", 10), ("error_m", 100)]
)
def test_a_column_in_another_unit_changes_nothing(column, factor):
    table = collar()
    table["hdop"] = table["hdop"].replace(9.9, 9.8)  # Tags write 99 for a blank.
    usual, rescaled = judge(table), judge(table.assign(**{column: table[column] * factor}))
    assert usual["is_outlier"].sum() > 3
    np.testing.assert_allclose(rescaled["p_error"], usual["p_error"], atol=0.02)
    assert np.isclose(rescaled["error_95_m"], usual["error_95_m"], rtol=0.02).mean() > 0.99


def test_a_constant_column_changes_nothing_and_noise_next_to_nothing():
    table = collar()
    usual = judge(table)
    assert judge(table.assign(satellites=3, fix_type="2D"))["p_error"].equals(usual["p_error"])
    noisy = judge(table.assign(satellites=RNG(2).integers(3, 13, len(table))))
    assert (noisy["is_outlier"] != usual["is_outlier"]).sum() <= 3


@pytest.mark.parametrize("make", [collar, seal])
@pytest.mark.parametrize("cut", [0.1, 0.6, 0.9])
def test_the_cut_is_honoured_whatever_harmless_is_listed(make, cut):
    table = make().assign(battery=3.6)
    usual = judge(table)["p_error"]
    for detectors in None, [*mc.default_detectors(), mc.Limit("battery", min=1)]:
        judged = judge(table, detectors, max_p_error=cut)
        assert judged["p_error"].equals(usual)
        assert judged["is_outlier"].tolist() == (usual > cut).tolist()


def test_every_removal_and_every_doubt_has_a_reason_with_numbers():
    judged = judge(collar())
    is_doubtful = judged["p_error"].between(0.1, 0.6)
    assert is_doubtful.any()
    assert judged["doubt_reason"].notna().tolist() == is_doubtful.tolist()
    reasons = pd.concat([judged["outlier_reason"], judged["doubt_reason"]]).dropna()
    assert reasons.str.contains(r"\d").all() and reasons.str.count(";").max() == 2
    for fix in judged[judged["outlier_reason"].str.contains("DOP").fillna(False)].itertuples():
        assert f"a DOP of {fix.hdop:.3g}, where" in fix.outlier_reason
    assert judged["outlier_reason"].str.contains("DOP|stated error|higher|lower").any()


def test_costly_detectors_are_asked_only_near_a_doubt():
    asked = []

    class Counted(mc.Roams):
        def detect(self, track):
            asked.append(len(track))
            return super().detect(track)

    detectors, table = [mc.SpeedCap(), mc.Excursion(), Counted()], walk(3000, turn_deg=10)
    assert outliers(judge(displace(table, 50, 60_000), detectors)) == [50]
    assert asked == []
    judge(collar(3000), detectors)
    assert len(asked) == 1


@pytest.mark.parametrize("rows", [[100], range(100, 112), range(100, 160), [0, 1, 2]], ids=str)
def test_the_three_named_detectors_find_errors_on_their_own(rows):
    three = [mc.JointProbability(), mc.Sequential(), mc.Roams()]
    assert outliers(judge(displace(walk(600), list(rows), 60_000), three)) == list(rows)


@pytest.mark.parametrize(
    "name",
    [
        *("kite_foray", "petrel_trip", "plover_foray", "woodcock_roost", "gps_among_towers"),
        *("migration_among_towers", "placeholder_position", "placeholder_at_the_end"),
        *("cow_wrong_height", "penguin_block_after_gap", "dove_stale_position", "constant_dop"),
        *("dop_unknown_code", "dop_in_tenths", "height_jumps"),
    ],
)
def test_real_tracks_that_rules_got_wrong(name):
    case = json.loads(reference_path("failing/expected.json").read_text())[f"{name}.csv.gz"]
    judged = mc.read(reference_path(f"failing/{name}.csv.gz")).move.clean_track(remove=False)
    is_gone = (judged["fix_status"] != "kept").to_numpy()
    for wanted, is_right in ("keep", ~is_gone), ("remove", is_gone):
        if rows := [row for ends in case.get(wanted, []) for row in range(*ends)]:
            assert is_right[rows].mean() >= case.get("share", 1)
    assert judged["is_outlier"].sum() <= case.get("most_removed", np.inf)


def test_a_two_step_migration_does_not_cost_the_fixes_before_it():
    table = displace(displace(walk(200, lag_s=14_400), slice(0, 12), 4e5), slice(0, 13), 3e5)
    assert set(removed(table)) <= {12}  # That one is reached faster than a bird flies.


@pytest.mark.parametrize("winter", [slice(400, 550), slice(930, 950)], ids=["middle", "end"])
@pytest.mark.parametrize(("days", "metres"), [(2, 3e5), (20, 1.5e6), (120, 4e6)])
def test_a_migration_while_the_tag_is_silent_is_kept(winter, days, metres):
    table = displace(walk(950, lag_s=3600), winter, metres, 190)
    for row in (winter.start, winter.stop):
        table.loc[row:, "timestamp"] += pd.Timedelta(days=days)
    assert removed(table) == []


def test_a_winter_reached_in_one_step_of_a_daily_track_is_kept():
    table = displace(walk(365, lag_s=86_400), slice(150, 280), 900_000, 190)
    assert removed(displace(table, 60, 900_000)) == [60]


@pytest.mark.parametrize("away", [np.arange(1000) % 24 == 12, np.arange(1000) % 168 > 140])
def test_a_route_that_is_taken_again_and_again_is_kept(away):
    resting = walk(1000, step_m=3, turn_deg=180, lag_s=3600)
    assert removed(displace(resting, away, 20_000)) == []
    spoofed = judge(displace(resting, away, 500_000))["is_outlier"]
    assert spoofed[away].mean() > 0.85  # The last spell runs to the end, and has no way back.
    assert not spoofed[~away].any()


def test_a_stay_reached_in_two_steps_each_way_is_kept():
    deer = walk(1000, step_m=60, lag_s=3600)
    assert removed(displace(displace(deer, slice(500, 540), 2000), slice(501, 539), 2000)) == []


@pytest.mark.parametrize("backwards", [False, True])
def test_a_spike_does_not_condemn_the_end_beyond_it(backwards):
    steps_m = np.array([2.0] * 36 + [1200.0, 1400.0, 2000.0])  # A bird on its nest takes off.
    bird = follow(steps_m[:: -1 if backwards else 1], np.zeros(39), lag_s=95)
    spike = 18 if backwards else 21
    assert removed(displace(bird, spike, 300_000, 90)) == [spike]
