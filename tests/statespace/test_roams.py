import numpy as np
import pandas as pd
import pytest
from scipy import signal
from scipy.optimize import approx_fprime

from movecleaner import InputError
from movecleaner.statespace import (
    Dcrw,
    Model,
    Parameter,
    System,
    fit_classical,
    fit_huber,
    fit_roams,
    fit_trimmed,
    kalman_filter,
)
from movecleaner.statespace.fits import likelihood_loss

TRUE = np.array([0.7, 0.02, 0.01, 0.03, 0.01])
PLANTED = [20, 21, 90, 170]


def simulate(n, seed=0):
    rng = np.random.default_rng(seed)
    steps = signal.lfilter([1], [1, -TRUE[0]], rng.normal(0, TRUE[1:3] ** 0.5, (n, 2)), axis=0)
    y = steps.cumsum(axis=0) + rng.normal(0, TRUE[3:] ** 0.5, (n, 2))
    y[5::13] = np.nan
    return y


def contaminated():
    y = simulate(200)
    y[PLANTED] += [[4, 0], [0, -4], [-3, 3], [5, 2]]
    return y


@pytest.fixture(scope="module")
def path():
    return fit_roams(contaminated())


def test_the_classical_fit_recovers_the_parameters():
    fit = fit_classical(simulate(5000))
    assert fit.converged and not fit.flagged.any()
    np.testing.assert_allclose(fit.params, TRUE, rtol=0.15)


@pytest.mark.parametrize("fit", [fit_huber, fit_trimmed])
def test_robust_fits_resist_outliers(fit):
    assert fit_classical(contaminated()).params[3:].sum() > 5 * TRUE[3:].sum()
    assert fit(contaminated()).params[3:].sum() < 2 * TRUE[3:].sum()


def test_roams_finds_the_planted_rows_and_their_shifts(path):
    best = path.best
    assert best.converged and np.flatnonzero(best.flagged).tolist() == PLANTED
    np.testing.assert_allclose(best.gamma, np.nan_to_num(contaminated() - simulate(200)), atol=1)
    assert np.nanmax(np.abs(best.smooth().path - simulate(200))) < 0.6
    np.testing.assert_allclose(best.params, TRUE, rtol=0.5)
    assert best.bic == path.table["bic"].min() and path.table.columns[-1] == "r_y"


def test_a_target_share_or_given_penalties_choose_instead(path):
    calls = []
    chosen = fit_roams(
        contaminated(),
        lambdas=[5, 1.5],
        target_share=0.3,
        progress=lambda *done: calls.append(done),
    )
    assert chosen.best.penalty == 1.5 and chosen.best.bic > path.best.bic
    assert calls == [(1, 2), (2, 2)]


def test_the_threshold_filter_forecasts_past_an_outlier(path):
    new = simulate(60, seed=1)
    new[30] += 6
    robust, plain = path.best.forecast(new), path.best.forecast(new, "kalman")
    assert robust.flagged[30] and not plain.flagged.any()
    assert robust.msfe(robust.flagged) < plain.msfe(robust.flagged) / 3


class Autoregression(Model):
    def parameters(self, y):
        return {"rho": Parameter(0.0, -1, 1), "q": Parameter(1.0, 1e-9)}

    def system(self, params, y):
        return System([[params[0]]], [[params[1]]], [[1]], [[0]], [0], [[1]])


def test_a_users_own_model_of_one_column():
    y = signal.lfilter([1], [1, -0.6], np.random.default_rng(0).normal(0, 0.2, 500))
    y[100] += 4
    best = fit_roams(pd.Series(y), Autoregression(), n_lambdas=6).best
    assert np.flatnonzero(best.flagged).tolist() == [100]
    assert best.named_params == pytest.approx({"rho": 0.6, "q": 0.04}, rel=0.15)


def test_the_series_may_start_with_a_gap_or_have_no_adjacent_rows():
    y = contaminated()
    y[1::2] = y[0] = np.nan
    assert np.flatnonzero(fit_roams(y, n_lambdas=5).best.flagged).tolist() == [20, 90, 170]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (simulate(5), {}, "5 observed rows"),
        (np.full((20, 2), np.nan), {}, "0 observed rows"),
        (np.ones((20, 3)), {}, "needs two"),
        ([[179.8, 52], [179.9, 52], [-179.9, 52]] * 5, {}, "antimeridian"),
        (np.ones((20, 2)), {}, "nothing to flag"),
        (simulate(40) * 1e5, {"n_lambdas": 2}, "depends on the unit"),
        (simulate(40), {"model": Dcrw}, "not a model"),
        (simulate(40), {"n_lambdas": 0}, "n_lambdas is"),
        (simulate(40), {"lambdas": [np.nan]}, "lambdas is"),
        (simulate(40), {"target_share": 5}, "target_share is"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(InputError, match=message):
        fit_roams(y, **options)


def test_refits_that_start_nearby_end_where_a_fresh_fit_does():
    y = simulate(1000)
    y[25::50] += np.random.default_rng(1).normal(0, 1, (20, 2))
    for fit in fit_roams(y, lambdas=[2.5, 2.7, 2.9]).fits:
        fresh = fit_classical(np.where(fit.flagged[:, None], np.nan, y))
        np.testing.assert_allclose(fit.params, fresh.params, rtol=0.001)


def test_the_walks_own_loss_and_gradient_are_those_of_the_filter():
    rng, model = np.random.default_rng(0), Dcrw(nudge=0.1)
    y, skip = rng.normal(0, 0.3, (200, 2)).cumsum(axis=0), rng.random(200) < 0.1
    y[50:60] = np.nan
    params = np.array([0.4, 0.1, 0.2, 0.03, 0.05])

    def by_filter(params):
        return likelihood_loss(kalman_filter(y, model.system(params, y), skip))

    value, gradient = model.loss(params, y, skip)
    assert value == pytest.approx(by_filter(params))
    np.testing.assert_allclose(gradient, approx_fprime(params, by_filter), rtol=1e-4)
