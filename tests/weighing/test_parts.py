"""The chain, the candidates, the habits and the networks, against known answers."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from samples import displace, walk

from movecleaner.weighing.chain import fix_chances, run_chances
from movecleaner.weighing.evidence.jumps import reach_m
from movecleaner.weighing.evidence.places import PLACES
from movecleaner.weighing.habits import ANY, USUAL_LAG, learn_habits, size_bin
from movecleaner.weighing.model import open_model, shipped_model
from movecleaner.weighing.screen import all_runs


def track_of(table):
    return table.move.tracks()[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_chain_agrees_with_a_sum_over_every_account(seed):
    rng, n_fixes = np.random.default_rng(seed), 7
    runs = [(a, b) for a in range(n_fixes) for b in range(a + 1, min(a + 4, n_fixes + 1))]
    runs = [run for run in runs if rng.random() < 0.6]
    log_odds = rng.normal(0, 2, len(runs))
    total, by_fix = 0.0, np.zeros(n_fixes)
    for size in range(5):
        for account in itertools.combinations(range(len(runs)), size):
            if all(runs[a][1] < runs[b][0] for a, b in itertools.pairwise(account)):
                total += (odds := np.exp(log_odds[list(account)].sum()))
                for run in account:
                    by_fix[slice(*runs[run])] += odds
    chances = run_chances(n_fixes, np.array(runs), log_odds)
    assert fix_chances(n_fixes, np.array(runs), chances)[0] == pytest.approx(by_fix / total)


@pytest.mark.parametrize("run", [(0, 1), (0, 40), (70, 71), (70, 74), (100, 1500), (2990, 3000)])
def test_a_displaced_run_of_any_length_is_a_candidate(run):
    runs = all_runs(track_of(displace(walk(3000), slice(*run), 50_000))).runs.tolist()
    assert list(run) in runs
    assert runs == sorted(runs) and len({*map(tuple, runs)}) == len(runs)


def test_habits_count_the_steps_and_extend_them_to_other_lags():
    track = track_of(walk(500, turn_deg=5))
    habits = learn_habits([track])
    for metres in (100, 200, 400):
        exact = sum(size_bin(step_m) >= size_bin(metres) for step_m in track.steps_m)
        assert habits.as_long[ANY, USUAL_LAG, size_bin(metres)] == pytest.approx(exact)
    brief_m, usual_m, long_m = reach_m(habits, np.array([300.0, 600, 2400])) - 10
    assert np.sort(track.steps_m)[-3] == pytest.approx(usual_m, rel=0.1)
    assert [brief_m, long_m] == pytest.approx([usual_m / 2, usual_m * 2], rel=0.02)


def test_visits_to_a_place_are_counted_by_spells():
    at_site = np.isin(np.arange(200), [20, 21, 22, 60, 100, 150, 151])
    look = all_runs(track_of(displace(walk(step_m=2), at_site, 5000)))
    row = dict(zip(PLACES.fields, PLACES.measure(look.at(np.array([[100, 101]])))[0], strict=True))
    assert np.expm1([row["trusted_visits"], row["trusted_fixes_there"]]) == pytest.approx([3, 6])


def test_a_network_is_the_product_of_the_matrices_of_each_rows_family():
    network, rng, families = shipped_model().judge, np.random.default_rng(0), np.arange(9) % 3
    tables = {t: rng.normal(size=(9, w.shape[1])).astype("f4") for t, w in network.first.items()}
    for row, own in enumerate(families):
        first = sum(tables[topic][row] @ network.first[topic][own] for topic in tables)
        second = np.maximum(first + network.first_bias[own], 0) @ network.second[own]
        last = np.maximum(second + network.second_bias[own], 0) @ network.last[own]
        found = network(tables, families)[row]
        np.testing.assert_allclose(found, last + network.last_bias[own], rtol=1e-3, atol=1e-3)
    with pytest.raises(ValueError, match="other evidence"):
        network({"shape": tables["jumps"]}, families)


def test_a_model_keeps_its_name_in_a_file_and_the_provenance_gives_it(tmp_path, gdf):
    (model := shipped_model()).write(tmp_path / "model.npz")
    name = open_model(tmp_path / "model.npz").name
    assert gdf.move.clean_track().move.provenance["model"] == name
    other = model.judge._replace(last_bias=model.judge.last_bias + 1)
    assert replace(model, judge=other).name != name
