"""The published case studies, as the R package roams computes them."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from samples import reference_path

from movecleaner.statespace import Dcrw, fit_huber, fit_roams, fit_trimmed

# Flat or discontinuous, so that equally good fits differ by more than 1%.
OBJECTIVE_ONLY = {("seal", "huber"), ("seal", "trimmed"), ("whale_full", "trimmed")}


@pytest.fixture(scope="module", params=["polar_bear", "seal", "whale", "whale_full"])
def case(request):
    folder = reference_path("reference/roams")
    expected = json.loads((folder / "reference.json").read_text())["datasets"][request.param]
    y = pd.read_csv(folder / expected["file"])[["x", "y"]].to_numpy()
    train, test = np.split(y, [expected["n_train"]])
    path = fit_roams(train, Dcrw(), n_lambdas=50)
    fits = {"classical": path.classical, "huber": fit_huber(train), "trimmed": fit_trimmed(train)}
    return SimpleNamespace(name=request.param, expected=expected, path=path, fits=fits, test=test)


def test_the_chosen_fit(case):
    best, expected = case.path.best, case.expected["roams"]
    assert best.penalty == pytest.approx(expected["lambda"], abs=0.001)
    assert best.bic == pytest.approx(expected["bic"], abs=0.01)
    assert np.flatnonzero(best.flagged).tolist() == expected["flagged_rows"]
    np.testing.assert_allclose(best.params, expected["params"], rtol=0.01)
    assert best.converged == (case.name != "whale")


def test_every_penalty(case):
    for fit, expected in zip(case.path.fits, case.expected["roams"]["grid"], strict=True):
        assert np.flatnonzero(fit.flagged).tolist() == expected["flagged_rows"]
        assert fit.bic == pytest.approx(expected["bic"], abs=0.01)


@pytest.mark.parametrize("method", ["classical", "huber", "trimmed"])
def test_the_other_fits(case, method):
    fit, expected = case.fits[method], case.expected[method]
    assert expected["objective"] - 0.005 < fit.objective < expected["objective"] + 1e-5
    if (case.name, method) not in OBJECTIVE_ONLY:
        np.testing.assert_allclose(fit.params, expected["params"], rtol=0.01)


def test_forecasts(case):
    if not len(case.test):
        pytest.skip("every row was used for training")
    expected = case.expected["out_of_sample"]
    forecasts = {name: fit.forecast(case.test) for name, fit in case.fits.items()}
    forecasts["roams_kalman"] = case.path.best.forecast(case.test, "kalman")
    forecasts["roams_fut"] = fut = case.path.best.forecast(case.test)
    rows = case.expected["n_train"] + np.flatnonzero(fut.flagged)
    assert rows.tolist() == expected["fut_flagged_rows"]
    np.testing.assert_allclose(fut.predictions, expected["fut_predictions"], atol=0.001)
    for figure, without in (("msfe_relative", None), ("msfe_clean_relative", fut.flagged)):
        classical = forecasts["classical"].msfe(without)
        relative = {name: one.msfe(without) / classical for name, one in forecasts.items()}
        assert relative == pytest.approx(expected[figure], abs=0.01)
