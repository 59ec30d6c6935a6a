"""Fits that stay sound: constraints, separation, missing covariates, gaps, and draws."""

import numpy as np
import pandas as pd
import pytest
from argos_samples import argos_track
from matplotlib import pyplot
from samples import reference_path, walk

from movecleaner import InputError, read
from movecleaner.behaviour import HiddenMarkovModel
from movecleaner.errors import MovecleanerWarning

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:The table has not been cleaned", "ignore:State 1 cannot be told"
)


def steps_of(states, seed=0):
    rng = np.random.default_rng(seed)
    step = rng.gamma(6, np.array([0, 10, 60, 400])[states] / 6)
    return pd.DataFrame({"step": step, "angle": rng.vonmises(0, states), "truth": states})


@pytest.fixture(scope="module")
def table():
    states = 1 + np.cumsum(np.random.default_rng(1).random(500) < 0.1) % 2
    return steps_of(states).assign(x=np.random.default_rng(2).normal(size=500))


def estimates(model):
    return model.predict_parameters().set_index(["parameter", "state"])


def test_fixed_parameters_are_held_and_not_counted(table):
    model = HiddenMarkovModel(fixed={"angle.mean": 0, "step.mean": [11, None]}).fit(table)
    found = estimates(model)
    np.testing.assert_allclose(found.loc[("step.mean", "1")], 11)
    assert found["estimate"]["step.mean", "2"] == pytest.approx(60, rel=0.1)
    assert (found.loc["angle.mean"] == 0).all(axis=None)
    assert (model.n_parameters_, len(model.coefficients_), model.converged_) == (7, 7, True)


def test_a_forbidden_switch_is_never_decoded():
    table = steps_of(np.tile(np.repeat([1, 2, 3, 2], 10), 8))
    table.loc[5, "step"] = 500.0
    model = HiddenMarkovModel(3, forbidden=[(1, 3), "3 > 1"]).fit(table)
    assert model.predict().diff().abs().max() == 1
    assert (model.predict() == table["truth"]).mean() > 0.97
    assert estimates(model)["high"]["transition", "1 > 3"] == 0


def test_a_one_way_switch_can_start_in_the_state_that_it_leaves():
    table = steps_of(np.repeat([1, 2, 1, 2], 50)).assign(ID=np.repeat(["a", "b"], 100))
    model = HiddenMarkovModel(forbidden=[(2, 1)]).fit(table)
    assert (model.predict() == table["truth"]).all()
    assert estimates(model)["estimate"]["transition", "1 > 2"] == pytest.approx(0.02, rel=0.1)


def test_known_states_are_obeyed_and_name_the_states(table):
    seen = (3 - table["truth"]).where(table.index % 20 == 0)  # The fast state is called 1.
    seen[7] = table["truth"][7]  # And this row is not what it seems.
    model = HiddenMarkovModel(known_states="seen").fit(table.assign(seen=seen))
    assert (model.predict()[seen.notna()] == seen.dropna()).all()
    assert (model.predict(table) == 3 - table["truth"]).mean() > 0.98


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"speed": 1}}, "'step.mean'"),
        ({"fixed": {"step.mean": [-1, 5]}}, "possible value"),
        ({"fixed": {"step.mean": [1, 2, 3]}}, "each of the 2"),
        ({"forbidden": [(1, 1)]}, "different states"),
        ({"forbidden": (1, 2)}, "pairs"),
        ({"known_states": "x"}, "from 1 to 2"),
        ({"known_states": "seen"}, "one of the columns"),
    ],
)
def test_bad_constraints_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModel(**options).fit(table)


def test_a_covariate_that_predicts_a_switch_perfectly_is_named_and_steadied(table):
    leaves = (table["truth"] == 1) & (table["truth"].shift(-1) == 2)
    table = table.assign(x=np.where(leaves, 3 + table["x"].abs(), table["x"].clip(upper=2)))
    with pytest.warns(MovecleanerWarning, match="1 > 2 never or always"):
        model = HiddenMarkovModel(transition="~ x").fit(table)
    effect = model.coefficients_.loc[("transition", "1 > 2", "x")]
    assert 2 * effect["error"] < effect["estimate"] < 10
    assert model.converged_


def test_a_missing_covariate_is_counted_and_refused_if_mostly_missing(table):
    model = HiddenMarkovModel(transition="~ x")
    with pytest.warns(MovecleanerWarning, match="100 of 500"):
        model.fit(table.assign(x=table["x"].mask(table.index % 5 == 0)))
    assert model.filled_ == {"x": 100}
    assert "x was missing for 100 steps" in model.summary()
    with pytest.raises(InputError, match="'x' is missing for 400 of 500"):
        model.fit(table.assign(x=table["x"].where(table.index % 5 == 0)))


def test_a_state_never_closes_in_on_interpolated_turns(table):
    straight = table.index % 100 < 8
    table = table.assign(angle=table["angle"].mask(straight, 1e-6 * table["x"]))
    table.loc[straight, "step"] = 30.0
    assert estimates(HiddenMarkovModel().fit(table))["estimate"]["angle.kappa"].max() < 10
    with pytest.raises(InputError, match="one repeated value of 'angle'"):
        HiddenMarkovModel().fit(table.assign(angle=1e-6 * table["x"]))


def test_the_residual_plot_shows_a_rhythm_that_the_model_lacks(table):
    wave = table.assign(step=table["step"] * np.exp(0.4 * np.cos(table.index * np.pi / 6)))
    model = HiddenMarkovModel().fit(wave)
    qq, acf, *_ = model.plot_residuals().axes
    np.testing.assert_allclose(qq.lines[1].get_ydata(), np.sort(model.pseudo_residuals()["step"]))
    heights = [bar.get_height() for bar in acf.patches]
    assert heights[5] < -0.15 < 0.15 < heights[11]
    pyplot.close("all")


def test_a_switch_that_never_happens_has_no_interval():
    rng, fast = np.random.default_rng(0), np.arange(400) >= 200
    steps = {
        "ID": fast,
        "step": rng.gamma(4, np.where(fast, 500, 5)),
        "angle": rng.vonmises(0, 2, 400),
    }
    model = HiddenMarkovModel().fit(pd.DataFrame(steps))
    found = model.predict_parameters()
    is_move = found["parameter"] == "transition"
    assert found[is_move][["low", "high"]].isna().all(axis=None)
    assert found[~is_move].notna().all(axis=None)
    assert model.summary().count("(no interval)") == 4


def fit_path(path, **options):
    with pytest.warns(MovecleanerWarning, match="draws=20"):
        return path.move.fit_hmm(**options)


@pytest.fixture(scope="module")
def seal():
    rng, hours = np.random.default_rng(0), np.arange(0, 900, 2.0)
    fast = hours % 180 < 90
    turns = rng.vonmises(0, np.where(fast, 20, 1))
    places = np.cumsum(rng.gamma(4, np.where(fast, 2000, 500)) * np.exp(1j * turns.cumsum()))
    fixes = argos_track(np.c_[places.real, places.imag], hours).assign(wind=rng.random(450))
    return fixes[~fixes.index.isin(range(200, 230))]


def test_one_smoothed_path_warns_unless_its_errors_are_small(seal):
    path = seal.move.smooth("6h")
    fit_path(path, n_states=1)
    walk(300, step_m=3000, lag_s=3600).move.clean_track(remove=False).move.smooth(
        "1h"
    ).move.fit_hmm(1)


def test_steps_inside_a_gap_are_missing(seal):
    path = seal.move.smooth("6h", carry="wind")
    model = fit_path(path, transition="~ wind")
    assert model.steps_["step"].isna()[:-1].sum() == 9  # From hour 402 to hour 456.
    assert model.filled_ == {"wind": 0}
    with pytest.raises(InputError, match="'wind' is missing"):
        fit_path(path.assign(wind=path["wind"].where(path.index % 5 == 0)), transition="~ wind")


def test_known_states_follow_the_rows_of_a_track(seal):
    path = seal.move.smooth("6h")
    path = path.assign(seen=pd.Series({3: 2, 5: 2, 7: 1, 20: 1, 22: 1})).sample(
        frac=1, random_state=0
    )
    assert fit_path(path, known_states="seen").predict()[[5, 7, 9]].tolist() == [2, 1, 2]


def test_draws_are_pooled_by_rubins_rules(seal):
    draws = seal.move.smooth("6h", draws=3).sample(frac=1, random_state=0)
    pooled = draws.move.fit_hmm()
    each = [one.move.fit_hmm().coefficients_.loc["step.mean"] for _, one in draws.groupby("draw")]
    values, errors = (np.array([one[name] for one in each]) for name in ("estimate", "error"))
    total = (errors**2).mean(axis=0) + (1 + 1 / 3) * values.var(axis=0, ddof=1)
    found = pooled.coefficients_.loc["step.mean"]
    np.testing.assert_allclose(found, np.c_[values.mean(axis=0), np.sqrt(total)], rtol=0.01)
    assert "Pooled over 3 draws" in pooled.summary()
    second = draws[draws["draw"] == 2]
    assert pooled.predict()[second.index].equals(pooled.predict(second))


def test_a_real_seals_gaps_make_no_state():
    model = fit_path(read(reference_path("cases/seal_gaps.csv.gz")).move.smooth("6h"))
    assert model.converged_
    assert estimates(model)["estimate"]["angle.kappa"].max() < 10


def test_the_buffalos_daily_wave_is_steady():
    buffalo = read(reference_path("cases/buffalo_hourly.csv.gz"))
    with pytest.warns(MovecleanerWarning, match="separation"):
        model = buffalo.move.fit_hmm(3, "~ cos(2 * pi * hour / 24) + sin(2 * pi * hour / 24)")
    assert model.converged_
    assert model.coefficients_.loc["transition"].abs().max(axis=None) < 10
