import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, outliers, perch_and_fly, walk

import movecleaner as mc
from movecleaner.detectors.speed_cap import top_speed_m_s

FAR_M = 60_000


def flagged(table, **parameters):
    return outliers(table.move.flag_outliers(mc.SpeedCap(**parameters)))


@pytest.mark.parametrize(
    ("mass", "mode", "published"),
    [(5, "flying", 30.89), (6, "running", 11.28), (250, "swimming", 13.34)],
)
def test_top_speeds_follow_hirt_et_al(mass, mode, published):
    assert top_speed_m_s(mass, mode) == pytest.approx(published, abs=0.005)


@pytest.mark.parametrize(
    "rows",
    [[100], [0], [399], [1], [0, 1, 2], [100, 102], [100, 101], range(100, 160), range(390, 400)],
    ids=str,
)
def test_just_the_displaced_fixes_are_blamed(rows):
    assert flagged(displace(walk(400), list(rows), FAR_M)) == list(rows)


def test_a_scattered_burst_is_blamed_whole():
    rng = np.random.default_rng(0)
    table = displace(walk(400), slice(50, 62), rng.uniform(2e4, 2e5, 12), rng.uniform(0, 360, 12))
    assert flagged(table) == list(range(50, 62))


def test_many_errors_do_not_inflate_the_reach():
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(np.arange(1, 999), 150, replace=False))
    table = displace(walk(1000), rows, 10 ** rng.uniform(3.6, 5.5, 150), rng.uniform(0, 360, 150))
    assert set(flagged(table)) <= set(rows)
    assert len(flagged(table)) >= 147  # A few land where the animal goes at other times.


@pytest.mark.xfail(reason="It passes for a translocation: see docs/model.md")
def test_a_block_is_found_when_one_jump_hides_in_a_gap():
    table = displace(walk(400), slice(100, 130), 20_000)
    table.loc[130:, "timestamp"] += pd.Timedelta(days=20)
    assert flagged(table) == list(range(100, 130))


def test_a_spike_with_one_step_within_reach_takes_no_good_fixes_with_it():
    table = displace(walk(400), [100, 109], [8000, 400_000], [0, 170])
    table.loc[101:, "timestamp"] += pd.Timedelta(days=1)
    assert flagged(table) == [100, 109]


def test_a_relocation_is_reported_and_kept():
    with pytest.warns(mc.TrackWarning, match="A jump was kept.*2024-05-02 09:10 UTC: 60 km"):
        assert flagged(displace(walk(400), slice(200, None), FAR_M)) == []


def test_rare_flights_are_not_errors():
    assert flagged(perch_and_fly()) == []


def test_a_track_faster_than_any_animal_loses_only_its_spike():
    assert flagged(displace(walk(300, step_m=12_000, lag_s=60), 100, 600_000)) == [100]


def test_recurring_outings_of_a_sparse_track_are_kept():
    day = [10] * 9 + [12_000, 7000, 6000, 15_000]
    headings = [0] * 9 + [0, 60, 140, 211.5]
    assert flagged(follow(day * 8, headings * 8, lag_s=3600)) == []


def test_a_given_speed_is_the_only_limit():
    table = displace(walk(), 100, 5000)
    assert flagged(table) == flagged(table, v_max=5) == [100]
    assert flagged(table, v_max=20) == []
    assert flagged(table, v_max=20, learn=True) == [100]
    assert flagged(table, mass=5, mode="flying") == []


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_one_step_just_past_a_given_speed_costs_at_most_the_last_fix():
    assert flagged(displace(walk(400), slice(0, 12), 4000), v_max=5) == []
    assert flagged(displace(walk(400), 399, 4000), v_max=5) == [399]


def test_a_block_far_past_a_given_speed_goes():
    assert flagged(displace(walk(400), slice(100, 160), 12_000), v_max=5) == list(range(100, 160))


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_speeds_can_differ_by_track(container):
    animals = [displace(walk(name=name), 100, 5000) for name in (1, 2, 3)]
    table = pd.concat(animals, ignore_index=True)
    assert flagged(table, v_max=container({1: 5, 2: 20})) == [100, 500]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"v_max": 0}, "metres a second"),
        ({"v_max": "fast"}, "'fast'"),
        ({"v_max": {"ada": np.nan}}, "for none of the tracks"),
        ({"v_max": {"Ada": 5}}, "for none of the tracks, which are 'ada'"),
        ({"mass": 5}, "go together"),
        ({"mass": 5, "mode": "hopping"}, "'flying'"),
        ({"mass": 5, "mode": "flying", "v_max": 3}, "Give one"),
    ],
)
def test_bad_parameters_are_explained(gdf, parameters, message):
    with pytest.raises(mc.InputError, match=message):
        flagged(gdf, **parameters)
