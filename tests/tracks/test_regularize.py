import numpy as np
import pandas as pd
import pytest
from samples import two_animals, walk

from movecleaner import InputError
from movecleaner.tracks.regularize import regularize

START = pd.Timestamp("2024-05-01", tz="UTC")


def at_minutes(*minutes):
    times = START + pd.to_timedelta(minutes, unit="min")
    return walk(len(minutes)).assign(timestamp=times, event=2**60 + np.arange(len(minutes)))


@pytest.mark.parametrize(("keep", "winner"), [("first", 1), ("nearest", 2), ("last", 3)])
def test_one_fix_holds_each_slot_and_the_rest_are_gaps(keep, winner):
    table = at_minutes(2, 45, 58, 75, 235)
    grid = regularize(table, "1h", keep)
    assert grid["timestamp"].tolist() == list(pd.date_range(START, periods=5, freq="1h"))
    assert grid["is_gap"].tolist() == grid.geometry.isna().tolist() == [0, 0, 1, 1, 0]
    assert grid["track_id"].tolist() == ["ada"] * 5
    for ours, theirs in [("event",) * 2, ("geometry",) * 2, ("original_time", "timestamp")]:
        assert grid[ours].dropna().tolist() == table[theirs][[0, winner, 4]].tolist()


def test_a_schedule_midway_between_multiples_loses_nothing():
    minutes = 60 + 120 * np.arange(50) + np.random.default_rng(0).normal(0, 1, 50)
    grid = regularize(at_minutes(*minutes), "2h")
    assert grid["timestamp"].tolist() == list(
        pd.date_range("2024-05-01 01Z", periods=50, freq="2h")
    )
    assert not grid["is_gap"].any()


def test_row_order_does_not_matter_and_zone_and_crs_are_kept():
    table = two_animals().to_crs(3035)
    table["timestamp"] = table["timestamp"].dt.tz_convert("Asia/Tokyo")
    before = table.copy()
    grid = regularize(table, "1h")
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(regularize(table.sample(frac=1, random_state=0), "1h"), grid)
    assert grid.crs == table.crs and str(grid["timestamp"].dt.tz) == "Asia/Tokyo"
    assert grid["track_id"].value_counts().to_dict() == {"ada": 34, "bo": 34}


def test_outliers_become_gaps():
    judged = two_animals().move.clean_track(remove=False)
    grid = regularize(judged, "10min")
    assert np.flatnonzero(grid["is_gap"]).tolist() == [50]
    assert "fix_status" not in grid


def test_a_grid_can_be_regularized_again():
    grid = regularize(at_minutes(2, 45, 235), "1h")
    pd.testing.assert_frame_equal(regularize(grid, "1h"), grid)


def test_the_time_may_be_a_naive_index():
    table = at_minutes(0, 125).drop(columns="track_id").set_index("timestamp").tz_localize(None)
    grid = regularize(table, pd.Timedelta(hours=1))
    assert grid["timestamp"].tolist() == list(pd.date_range("2024-05-01", periods=3, freq="1h"))


@pytest.mark.parametrize("step", [60, "60", "-1h", "0s", "daily", "", None])
def test_a_step_needs_a_length_and_a_unit(step):
    with pytest.raises(InputError, match="step is"):
        regularize(walk(5), step)


def test_other_refusals():
    with pytest.raises(InputError, match="keep is"):
        regularize(walk(5), "1h", keep="mean")
    with pytest.raises(InputError, match="empty rows"):
        regularize(at_minutes(0, 1e7), "1s")
    with pytest.raises(InputError, match="'is_gap'"):
        regularize(walk(5).assign(is_gap="mine"), "1h")
    with pytest.raises(InputError, match="no usable fix"):
        regularize(walk(5).assign(visible=False), "1h")
