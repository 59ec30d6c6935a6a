import numpy as np
from samples import displace, follow, walk

from movecleaner.weighing.impossible import IMPOSSIBLE_LOG_ODDS, certain_log_odds

RUNS = np.array([[0, 50], [50, 60], [50, 61], [60, 100], [100, 200]])


def test_only_a_run_with_two_impossible_ways_and_a_possible_way_past_counts():
    table = displace(displace(walk(), slice(50, 60), 50_000), slice(100, None), 3_000_000, 90)
    log_odds = certain_log_odds(table.move.tracks()[0], RUNS)
    assert log_odds.tolist() == [0, 2 * IMPOSSIBLE_LOG_ODDS, 0, 0, 0]


def test_a_vehicles_own_speed_is_not_impossible():
    assert certain_log_odds(follow([60_000] * 199, [90] * 199).move.tracks()[0], RUNS) == 0
