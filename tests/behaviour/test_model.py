"""Fits against hmmTMB's and against planted effects, and what a user does with one."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from samples import reference_path
from scipy.special import expit

from movecleaner import InputError
from movecleaner.behaviour import HiddenMarkovModel
from movecleaner.errors import ConvergenceWarning, MovecleanerWarning, TrackWarning

CYCLE = '~ s(hour, bs="cc", k=8, period=24)'


def simulate(n=1500, animals=2, leave=lambda t: -2.0, log_step=lambda t: 6.0, seed=0):
    """Return resters that reverse and movers that go on. `leave` is the log odds of setting off."""
    rng = np.random.default_rng(seed)
    rows = np.arange(n)
    table = pd.DataFrame({"ID": rows * animals // n, "hour": rows % 24, "x": rng.random(n)})
    switch = np.array([expit(leave(table) + np.zeros(n)), np.full(n, 0.2)]) > rng.random(n)
    moving = np.zeros(n, dtype=int)
    for t in rows[:-1]:
        moving[t + 1] = moving[t] ^ switch[moving[t], t]
    mean, sd = np.where(moving, np.exp(log_step(table)), 20), np.where(moving, 150, 10)
    return table.assign(
        step=rng.gamma((mean / sd) ** 2, sd**2 / mean),
        angle=rng.vonmises(np.where(moving, 0, np.pi), np.where(moving, 3, 1)),
        truth=moving + 1,
    )


def pick(found, parameter, state):
    return found[(found["parameter"] == parameter) & (found["state"] == state)]


@pytest.fixture(scope="module")
def table():
    return simulate(leave=lambda t: -3 + 2 * t["x"])


@pytest.fixture(scope="module")
def model(table):
    return HiddenMarkovModel(transition="~ x").fit(table)


@pytest.mark.parametrize(
    "name",
    [
        "null",
        "linear",
        "cossin",
        "cyclic",
        "re_id",
        "cyclic_plus_re",
        "obs_smooth",
        "null_wrpcauchy",
    ],
)
def test_fishers_match_hmmtmb(name):
    folder = reference_path("reference/hmm")
    fishers = pd.read_csv(folder / "fishers_hourly.csv")
    reference = json.loads((folder / "reference.json").read_text())["models"][name]
    transition, step_mean = (
        reference[key].replace("k = 5", "k = 5, period = 24")
        for key in ("transition_formula", "step_mean_formula")
    )
    model = HiddenMarkovModel(
        transition=transition,
        formulas={"step.mean": step_mean},
        distributions={"angle": "wrapped_cauchy"} if "wrpcauchy" in name else None,
        track="ID",
    ).fit(fishers)

    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(reference["loglik"], abs=0.005)
    grid = pd.DataFrame(reference["grid"])
    found = model.predict_parameters(grid[["hour", "sun", "ID"]])
    for state, column in (("1 > 2", "p12"), ("2 > 1", "p21")):
        assert np.allclose(pick(found, "transition", state)["estimate"], grid[column], atol=0.002)
    assert (model.predict(fishers) == pd.read_csv(folder / "viterbi.csv")[name]).mean() > 0.999
    if name in ("null", "linear", "cossin", "cyclic", "re_id"):
        errors = model.coefficients_["error"]["transition"]
        assert np.allclose(errors, reference["se"]["coeff_fe_hid"], rtol=0.05)


def test_planted_states_and_coefficients_are_recovered(model, table):
    assert (model.predict(table) == table["truth"]).mean() > 0.99
    leaving = model.coefficients_.xs(("transition", "1 > 2"), level=[0, 1])
    assert (abs(leaving["estimate"] - [-3, 2]) < 2.5 * leaving["error"]).all()
    found = model.predict_parameters()
    assert pick(found, "step.mean", "2")["estimate"].item() == pytest.approx(np.exp(6), rel=0.06)
    turn = pick(found, "angle.mean", "1").iloc[0]
    assert turn["low"] < np.copysign(np.pi, turn["estimate"]) < turn["high"] < turn["low"] + 0.3
    assert model.aic_ == pytest.approx(2 * 12 - 2 * model.log_likelihood_)
    assert model.aic_ < HiddenMarkovModel().fit(table).aic_


def test_planted_smooths_are_recovered_and_an_idle_one_vanishes():
    def leave(t):
        return -2 + 1.5 * np.sin(t["hour"] * np.pi / 12)

    def log_step(t):
        return 6 + 0.5 * np.sin(6 * t["x"])

    model = HiddenMarkovModel(2, CYCLE, formulas={"step.mean": '~ s(x, bs="ts")'})
    model.fit(simulate(6000, leave=leave, log_step=log_step))
    grid = pd.DataFrame({"hour": np.arange(24), "x": np.linspace(0.02, 0.98, 24)})
    found = model.predict_parameters(grid)
    for curve, truth, tolerance in (
        (pick(found, "transition", "1 > 2"), expit(leave(grid)).to_numpy(), 0.04),
        (pick(found, "step.mean", "2"), np.exp(log_step(grid)).to_numpy(), 40),
    ):
        assert np.allclose(curve["estimate"], truth, atol=tolerance)
        assert ((curve["low"] < truth) & (truth < curve["high"])).mean() > 0.8
    edf = model.smooths_["edf"].droplevel("term")
    assert edf["transition", "2 > 1"] < 1.5 < 3 < edf["transition", "1 > 2"]


def test_planted_random_intercepts_and_slopes_are_recovered():
    intercepts, slopes = np.random.default_rng(3).normal(0, [[0.7], [0.3]], (2, 12))
    table = simulate(
        4800, 12, lambda t: -1.5 + intercepts[t["ID"]], lambda t: 6 + slopes[t["ID"]] * t["x"]
    )
    formulas = {"step.mean": '~ x + s(ID, by=x, bs="re")'}
    model = HiddenMarkovModel(2, '~ s(ID, bs="re")', formulas=formulas).fit(table)
    sd = model.smooths_["sd"].droplevel("term")
    assert sd["transition", "1 > 2"] == pytest.approx(intercepts.std(), rel=0.2)
    assert sd["step.mean", "2"] == pytest.approx(slopes.std(), rel=0.2)
    assert sd["transition", "2 > 1"] < 0.15
    found = model.predict_parameters({"ID": range(12), "x": 1})
    estimates = pick(found, "transition", "1 > 2")["estimate"]
    assert np.corrcoef(estimates, expit(intercepts - 1.5))[0, 1] > 0.9


def test_three_states_with_zeros_and_another_variable():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.choice(3, 150, p=[0.6, 0.3, 0.1]), 10)
    step = rng.weibull(2, 1500) * np.array([5, 100, 5000])[truth]
    step[(truth == 0) & (rng.random(1500) < 0.3)] = 0
    table = pd.DataFrame({"step": step, "height": rng.normal(1e6 + 2e4 * truth, 1e4)})
    distributions = {"step": "weibull", "angle": None, "height": "normal"}
    model = HiddenMarkovModel(3, distributions=distributions).fit(table)
    assert (model.predict() == truth + 1).mean() > 0.99
    found = model.predict_parameters()
    assert pick(found, "step.zero", "1")["estimate"].item() == pytest.approx(0.3, abs=0.03)
    height = pick(found, "height.mean", "3").iloc[0]
    assert height["low"] < 1.04e6 < height["high"] < 1.05e6
    assert np.isnan(model.coefficients_["error"]["step.zero", "3", "Intercept"])


def test_units_and_row_order_change_nothing(model, table):
    timed = table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))
    other = timed.assign(step=table["step"] / 1000, x=5e6 + 1e3 * table["x"]).sample(
        frac=1, random_state=0
    )
    refit = HiddenMarkovModel(transition="~ x").fit(other)
    jacobian = len(table) * np.log(1000)
    assert refit.log_likelihood_ == pytest.approx(model.log_likelihood_ + jacobian, abs=1e-3)
    assert refit.predict().index.equals(other.index)
    assert np.allclose(refit.predict_proba().sort_index(), model.predict_proba(), atol=1e-3)


def test_given_starts_in_the_wrong_order_still_give_ordered_states(model, table):
    start = {"step.mean": [400, 20], "step.sd": [200, 10], "angle.mean": [0, 3]}
    refit = HiddenMarkovModel(transition="~ x", start=start).fit(table)
    assert refit.predict().equals(model.predict())


def test_gaps_are_decoded_and_a_missing_covariate_takes_the_previous_value(model, table):
    holed = table.copy()
    holed.loc[10:12, ["step", "angle", "x"]] = np.nan
    filled = holed.assign(x=holed["x"].ffill())
    assert model.predict_proba(holed).equals(model.predict_proba(filled))
    assert np.allclose(model.predict_proba(holed).sum(axis=1), 1)
    assert model.pseudo_residuals(holed).isna().sum().tolist() == [3, 3]


def test_extreme_steps_are_decoded(model, table):
    odd = table.copy()
    odd.loc[[5, 50], "step"] = 1e12, 0
    assert model.predict(odd)[50] == 1
    assert np.isfinite(model.predict_proba(odd)).all(axis=None)
    assert model.pseudo_residuals(odd)["step"][5] > 7


def test_residuals_are_standard_normal_only_if_the_model_is_right(model, table):
    residuals = model.pseudo_residuals()
    assert np.allclose([residuals.mean(), residuals.std() - 1], 0, atol=0.07)
    assert abs(residuals["step"].autocorr()) < 0.07
    assert HiddenMarkovModel(1).fit(table).pseudo_residuals()["step"].autocorr() > 0.3


def test_a_simulation_has_the_models_parameters(model):
    covariates = pd.DataFrame({"x": np.ones(20_000)})
    drawn, found = model.simulate(covariates), model.predict_parameters({"x": 1})
    moving = drawn["state"] == 2
    for value, parameter, state in (
        (moving.mean(), "stationary", "2"),
        (moving[~moving.shift(fill_value=True)].mean(), "transition", "1 > 2"),
        (drawn["step"][moving].mean(), "step.mean", "2"),
    ):
        assert value == pytest.approx(pick(found, parameter, state)["estimate"].item(), rel=0.05)
    assert drawn.equals(model.simulate(covariates))
    assert list(model.simulate()) == ["ID", "x", "state", "step", "angle"]


def test_a_pickled_model_predicts_the_same(table):
    model = HiddenMarkovModel(2, '~ cos(pi * hour / 12) + s(x, k=4) + s(ID, bs="re")').fit(table)
    assert pickle.loads(pickle.dumps(model)).predict_proba().equals(model.predict_proba())
    assert "s(ID)" in model.summary()


def test_an_unfinished_fit_says_so(table):
    with pytest.warns(ConvergenceWarning):
        model = HiddenMarkovModel(2, "~ x + poly(hour, 3)", max_iter=1).fit(table)
    assert "DID NOT CONVERGE" in model.summary()


@pytest.mark.filterwarnings("ignore:The fit did not converge")
def test_an_empty_state_is_named(table):
    start = {"step.mean": [20, 400, 1e7], "step.sd": [10, 200, 1e5]}
    with pytest.warns(MovecleanerWarning, match="State 3 is all but empty"):
        HiddenMarkovModel(3, start=start).fit(table)


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"n_states": 0}, {}, "n_states is 0"),
        ({"track": "ring"}, {}, "column 'ring'"),
        ({"distributions": {"depth": "normal"}}, {}, "column 'depth'"),
        ({"distributions": {"step": "lognormal"}}, {}, "'lognormal'"),
        ({"formulas": {"step.mu": "~ x"}}, {}, "'step.mu'.*'step.mean'"),
        ({"start": {"step.mean": [-1, 2]}}, {}, "possible value"),
        ({"transition": "~ x"}, {"x": np.nan}, "'x' has no value for '0'"),
        ({}, {"step": lambda t: -t["step"]}, "gamma is positive"),
        ({}, {"step": "far"}, "must hold numbers"),
        ({}, {"step": np.nan}, "0 different values"),
        ({}, {"angle": lambda t: np.degrees(t["angle"])}, "radians"),
    ],
)
def test_bad_input_is_named(table, options, change, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModel(**options).fit(table.assign(**change))


def test_id_is_the_animal_whatever_its_column_is_called(table):
    birds = table.rename(columns={"ID": "who"})
    fitted = HiddenMarkovModel(transition="~ ID", track="who").fit(birds)
    same = HiddenMarkovModel(transition="~ ID").fit(table)
    assert fitted.log_likelihood_ == same.log_likelihood_
    assert fitted.simulate(birds)["step"].equals(same.simulate(table)["step"])


def test_a_simulation_keeps_a_covariate_named_state(table):
    fitted = HiddenMarkovModel(transition="~ state").fit(table.rename(columns={"x": "state"}))
    assert fitted.simulate()["given_state"].equals(table["x"])


def test_rows_at_unequal_times_are_noticed(model, table):
    timed = table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))
    with pytest.warns(TrackWarning, match="equally spaced"):
        model.predict(timed.sample(frac=0.7, random_state=0))


def test_covariates_to_predict_for_are_checked(model):
    with pytest.warns(MovecleanerWarning, match="'id' changes nothing"):
        model.predict_parameters({"x": 0, "id": 1})
    for covariates in ([0, 1], {"x": [0, 1], "hour": [1, 2, 3]}):
        with pytest.raises(InputError, match="maps each name"):
            model.predict_parameters(covariates)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [20, 500]}, "start maps"),
        ({"transition": "~ te(hour, x, period=24)"}, "cyclic margin"),
        ({"transition": '~ s(x, bs="re")'}, "1,500 levels in 1,500 rows"),
    ],
)
def test_options_that_cannot_work_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModel(**options).fit(table)
