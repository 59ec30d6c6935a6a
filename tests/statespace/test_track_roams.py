import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from samples import ROOT, displace, reference_path, walk

import movecleaner as mc
from movecleaner.errors import ConvergenceWarning
from movecleaner.statespace import fit_roams, roams
from movecleaner.tables.verdicts import PROVENANCE


def spiked(step_m=200.0, **options):
    return displace(walk(120, step_m=step_m, **options), [0, 40, 80], 100 * step_m, 90)


@pytest.fixture(scope="module")
def fit():
    return spiked().move.fit_roams(n_lambdas=6)


def test_a_small_and_a_large_animal_lose_the_same_fixes(fit):
    tiny = spiked(step_m=20.0, start=(180, -20))[1:].to_crs(3460).sample(frac=1, random_state=0)
    small = tiny.move.fit_roams(n_lambdas=6)
    assert np.flatnonzero(fit.flagged).tolist() == [0, 40, 80]
    assert sorted(small.flagged.index[small.flagged]) == [40, 80]
    ratios = fit.parameters["roams"] / small.parameters["roams"]
    np.testing.assert_allclose(ratios[["phi", "q_x", "q_y"]], [1, 100, 100], rtol=0.1)
    assert small.path.crs == tiny.crs


def test_the_robust_path_passes_the_outliers_by(fit):
    truth = walk(120)[1:].reset_index(drop=True)
    assert fit.path["timestamp"].tolist() == truth["timestamp"].tolist()
    assert fit.path.to_crs(3035).distance(truth.to_crs(3035)).max() < 400


def test_the_figures_show_both_paths_and_the_forecast(fit):
    lines = {line.get_label(): line.get_xydata() for line in fit.plot().axes[0].lines}
    np.testing.assert_allclose(lines["robust"], fit.path.get_coordinates())
    assert np.abs(lines["classical"] - lines["robust"]).max() > 0.005
    later = displace(walk(30, seed=1), 20, 9000)
    seen, forecast, flagged = (line.get_ydata() for line in fit.plot_forecast(later).axes[1].lines)
    assert seen[20] in flagged
    assert seen[20] - forecast[20] == pytest.approx(9, abs=0.6)
    assert len(fit.fits.plot_paths().axes[0].lines) == 4
    assert len(fit.fits.best.plot_forecast(fit.fits.best.y[50:]).axes) == 2
    pyplot.close("all")


def test_a_bird_that_perches_and_flies_keeps_its_flights():
    study = mc.read(ROOT / "data" / "example.csv")
    ada = displace(study[study.move.track_id == "Ada"].move.clean_track()[:300], 150, 200_000)
    ada.attrs.pop(PROVENANCE)
    with pytest.warns(match="not been cleaned"), pytest.warns(match="both rests and travels"):
        fit = ada.move.fit_roams(n_lambdas=8)
    assert np.flatnonzero(fit.flagged).tolist() == [150]
    assert fit.parameters["roams"]["q_x"] > 300**2  # At rest, the steps are metres.


def test_spikes_that_hide_one_another_are_found():
    rows = np.arange(5, 195, 7)
    with pytest.warns(mc.TrackWarning, match="has not been cleaned"):
        fit = displace(walk(200), rows, 9000).move.fit_roams(n_lambdas=6)
    assert np.flatnonzero(fit.flagged).tolist() == rows.tolist()


@pytest.mark.filterwarnings("error::movecleaner.TrackWarning")
def test_a_block_is_not_taken_for_travel():
    block = displace(walk(200).move.clean_track(), np.arange(100, 112), 9000)
    assert block.move.fit_roams(n_lambdas=8).flagged[100:112].all()


def test_a_migration_is_no_error_though_the_published_rule_flags_it():
    elk = mc.read(reference_path("failing/elk_migration.csv.gz"))
    with pytest.warns(mc.TrackWarning, match="fixes of travel"):
        fit = elk.move.fit_roams()
    assert fit.fits.best.flagged.sum() > 15
    assert fit.flagged.sum() <= 2


def test_a_one_way_leap_is_no_error():
    leap = displace(walk(150), slice(80, None), 9000).assign(fix_status="kept", is_outlier=False)
    assert not leap.move.fit_roams(n_lambdas=6).flagged.any()


def test_fixes_that_a_reviewer_restored_are_not_flagged():
    fixes = spiked()
    choice = fixes.assign(lon=fixes.geometry.x, lat=fixes.geometry.y, action="keep").loc[[0, 40]]
    reviewed = fixes.move.clean_track(overrides=pd.DataFrame(choice.drop(columns="geometry")))
    fit = reviewed.move.fit_roams(n_lambdas=4)
    assert not fit.flagged[[0, 40]].any()
    assert len(fit.path) == 120


def test_flags_that_have_not_settled_warn(monkeypatch):
    monkeypatch.setattr(roams, "MAX_PASSES", 1)
    y = np.random.default_rng(0).normal(0, 0.2, (60, 2)).cumsum(axis=0)
    y[30] += 5
    with pytest.warns(ConvergenceWarning, match="has not converged"):
        fit_roams(y, lambdas=[2.5])


@pytest.mark.parametrize(
    ("table", "step", "message"),
    [
        (pd.concat([walk(20), walk(20, name="bo")]), None, "one animal"),
        (walk(20)[:1], None, "one fix"),
        (walk(20), "1min", "longer step"),
        (walk(20), "1ms", "limit is"),
    ],
)
def test_bad_input_is_named(table, step, message):
    with pytest.raises(mc.InputError, match=message):
        table.move.fit_roams(step)
