import numpy as np
import pandas as pd
import pytest
from samples import displace, outliers, perch_and_fly, walk

import movecleaner as mc
from movecleaner.detectors.roams import INFLATION, Roams, _follow
from movecleaner.statespace.kalman import Robustness, System, run_filter

SPIKES = [40, 41, 120]


def flags(table, **options):
    return outliers(table.move.flag_outliers(Roams(**options)))


def spiked(step_m=200.0, **options):
    return displace(walk(step_m=step_m, **options), SPIKES, 25 * step_m, [0, 180, 90])


def test_a_cat_and_a_whale_get_the_same_scores():
    cat = spiked(step_m=10.0, lag_s=60).move.flag_outliers(Roams())
    whale = spiked(step_m=10_000.0, lag_s=86_400).move.flag_outliers(Roams())
    assert outliers(cat) == outliers(whale) == SPIKES
    np.testing.assert_allclose(cat["outlier_score"], whale["outlier_score"], rtol=0.1, atol=0.02)
    assert "standard deviations" in cat["outlier_reason"][120]


@pytest.mark.parametrize("start", [(179.99, -20.0), (0.0, 89.9)])
def test_the_antimeridian_and_the_pole(start):
    assert flags(spiked(start=start)) == SPIKES


def test_row_order_and_crs_do_not_matter():
    table = spiked()
    judged = table.move.flag_outliers(Roams())
    other = table.sample(frac=1, random_state=0).to_crs(3035).move.flag_outliers(Roams())
    np.testing.assert_allclose(other["outlier_score"].sort_index(), judged["outlier_score"], 1e-3)


@pytest.mark.parametrize("row", [0, 1, 198, 199])
def test_the_ends_are_judged_and_their_neighbours_spared(row):
    assert flags(displace(walk(), row, 20_000)) == [row]


def test_flights_and_a_relocation_are_real():
    assert flags(perch_and_fly()) == []
    assert flags(displace(walk(), slice(100, None), 50_000)) == []
    assert flags(displace(walk(), slice(197, None), 50_000)) == []


def test_many_errors_do_not_hide_one_another():
    rows = np.arange(3, 200, 7)
    assert flags(displace(walk(), rows, 10_000, rows * 100)) == rows.tolist()


def test_errors_too_small_to_flag_do_not_hide_a_lone_spike():
    assert flags(displace(walk(), SPIKES, 2_000, [0, 180, 90])) == [120]


def test_a_fix_that_shares_a_slot_is_judged():
    table = displace(walk(), 50, 5_000)
    for row in (50, 80):
        table.loc[row, "timestamp"] = table["timestamp"][row - 1] + pd.Timedelta("5s")
    assert flags(table) == flags(table, step="30min") == [50]


def test_a_gap_widens_the_prediction():
    table = walk(400, turn_deg=10.0).drop(index=[*range(100, 150), *range(151, 200)])
    assert flags(table) == []


def test_a_gap_of_decades_on_a_grid_of_seconds():
    table = spiked(step_m=10.0, lag_s=1)
    table.loc[160:, "timestamp"] += pd.Timedelta(days=20_000)
    track = mc.Track.from_degrees(
        (table["timestamp"] - table["timestamp"][0]).dt.total_seconds(),
        *table.get_coordinates().T.values,
    )
    score, flag = Roams().fit([track]).detect(track)
    assert np.flatnonzero(flag).tolist() == SPIKES and np.isfinite(score).all()


@pytest.mark.parametrize("n", [1, 2, 3, 4, 30, 501])
def test_a_tag_that_never_moves_for_any_length(n):
    track = mc.Track.from_degrees(np.arange(n), np.full(n, 8), np.full(n, 47))
    score, flag = Roams().fit([track]).detect(track)
    assert score.shape == (n,) and not flag.any()


def test_it_learns_from_a_reference():
    short = displace(walk(6, seed=3), 2, 5_000)
    reference = pd.concat([walk(seed=1), walk(seed=2, name="bo"), walk(2, name="cy")])
    judged = short.move.flag_outliers(Roams(), reference=reference)
    assert outliers(judged) == [2]


def test_it_gives_evidence_in_a_cascade():
    judged = displace(walk(), 70, 5_000).move.clean_track([Roams(), mc.Detour()], remove=False)
    assert outliers(judged) == [70] and "standard deviations" in judged["outlier_reason"][70]


@pytest.mark.parametrize("options", [{"penalty": 0}, {"penalty": "8"}, {"step": 600}])
def test_bad_parameters_are_named(options):
    with pytest.raises(mc.InputError, match=f"{next(iter(options))} is"):
        flags(walk(), **options)


@pytest.mark.parametrize(("phi", "ratio"), [(0.1, 3.0), (0.95, 0.01)])
def test_the_closed_form_agrees_with_the_general_kalman_filter(phi, ratio):
    track = spiked().drop(index=[7, *range(60, 90)]).move.tracks()[0]
    lags, q, r = np.rint(track.lags_s / 600).astype(int), 2e4, 2e4 * ratio
    powers = np.array([np.linalg.matrix_power([[1 + phi, -phi], [1, 0]], n) for n in range(40)])
    noises = (powers @ np.diag([q, 0]) @ powers.mT).cumsum(axis=0)
    one_axis = powers[lags], noises[lags - 1], [[1, 0]], [[r]], r + np.diag([0, q / (1 - phi**2)])
    *parts, first = (np.kron(part, np.eye(3)) for part in one_axis)
    system, skip = System(*parts, np.tile(track.xyz[0], 2), first), np.zeros(len(lags), bool)
    general = run_filter(track.xyz[1:].copy(), system, skip, Robustness(8, INFLATION))
    misses = _follow(track.xyz, track.time_s, 1, 600.0, phi, ratio, 2e4, 8.0)[0]
    np.testing.assert_allclose(misses[1:], general.distances, rtol=1e-5)
