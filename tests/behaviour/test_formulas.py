"""Formulas give the columns and penalties that mgcv's do, and bad ones say what is wrong."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import reference_path
from scipy import sparse
from scipy.optimize import minimize

from movecleaner import InputError
from movecleaner.behaviour.bases import Cubic, Cyclic
from movecleaner.behaviour.formulas import Design
from movecleaner.behaviour.laplace import LOG_WEIGHT_RANGE, Prior
from movecleaner.errors import MovecleanerWarning

MGCV_MODELS = """linear interaction square poly trig ts tp cs cr additive cc cc_knots_0_24
by_numeric by_factor isotropic isotropic_k20 te re random_slope random_slope_with_fixed"""


def dense(design, table):
    matrix = design.matrix(table)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def gaussian_reml(design, table, y):
    """Return the coefficients of a penalised regression, with weights chosen by REML."""
    x, first, penalties = dense(design, table), len(design.names), []
    for penalty in design.penalties:
        penalties.append((first + np.arange(penalty.size), penalty.matrices))
        first += penalty.size
    prior = Prior(np.full(design.size, -1), penalties)

    def solve(log_weights):
        return np.linalg.solve(x.T @ x + prior.precision(log_weights), x.T @ y)

    def score(log_weights):
        q, c = prior.precision(log_weights), solve(log_weights)
        deviance = np.sum((y - x @ c) ** 2) + c @ q @ c
        volume = np.linalg.slogdet(x.T @ x + q)[1] - np.linalg.slogdet(q[prior.block])[1]
        return (len(y) - len(design.names)) * np.log(deviance) + volume

    if not penalties:
        return solve(np.zeros(0))
    bounds = [LOG_WEIGHT_RANGE] * len(prior.parts)
    options = {"jac": "3-point", "bounds": bounds, "tol": 1e-13}
    return solve(minimize(score, np.zeros(len(prior.parts)), **options).x)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    n = 300
    return pd.DataFrame(
        {
            "x": rng.random(n),
            "z": rng.random(n),
            "hour": rng.integers(0, 24, n),
            "ID": rng.choice(list("abc"), n),
            "year": rng.integers(2020, 2023, n),
        }
    )


@pytest.mark.filterwarnings("ignore:.*has no period")
@pytest.mark.parametrize("name", MGCV_MODELS.split())
def test_reml_on_our_bases_gives_mgcvs_fit(name):
    folder = reference_path("reference/hmm")
    data = pd.read_csv(folder / "mgcv_data.csv")
    reference = json.loads((folder / "mgcv_reference.json").read_text())
    model = reference["models"][name]
    formula = model["formula"]
    if model["knots_argument"]:
        formula = formula.replace(")", ", period = 24)")
    design = Design(formula, data)
    coefficients = gaussian_reml(design, data, data["y"].to_numpy())

    tolerance = 0.01 if '"cs"' in formula else 1e-4
    fitted = pd.read_csv(folder / "mgcv_fitted.csv")[name]
    assert abs(dense(design, data) @ coefficients - fitted).max() < tolerance
    predicted = dense(design, pd.DataFrame(reference["newdata"])) @ coefficients
    assert abs(predicted - model["predicted_at_newdata"]).max() < 3 * tolerance


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        *[(f's(x, bs="{bs}")', "sin(6 * x)") for bs in ("tp", "ts", "cr", "cs")],
        ("s(hour, bs='cc', period=24)", "cos(hour * 0.261799)"),
        ("x + s(x) + s(z)", "sin(6 * x) + z ** 2"),
        ("s(x, by=z)", "z * sin(6 * x)"),
        ("ID + s(x, by=ID)", "(ID == 'a') * sin(6 * x)"),
        ("s(x, z)", "sin(3 * x * z)"),
        ("te(x, z)", "sin(3 * x * z)"),
        ('te(x, hour, k=c(4, 7), bs=c("tp", "cc"), period=24)', "x * cos(hour * 0.261799)"),
        ('s(year, bs="re") + s(ID, by=x, bs="re")', "(year == 2021) + x * (ID == 'b')"),
        ("I(x^2) + poly(z, 3) + factor(year)", "x ** 2 + z ** 3 + (year == 2021)"),
    ],
)
def test_a_planted_curve_is_predicted_on_new_rows(table, formula, truth):
    y = table.eval(truth, engine="python").to_numpy(dtype=float)
    design = Design(formula, table[:250])
    noise = np.random.default_rng(1).normal(0, 0.02, 250)
    coefficients = gaussian_reml(design, table[:250], y[:250] + noise)
    assert np.std(dense(design, table[250:]) @ coefficients - y[250:]) < 0.03


def test_penalties_are_the_integral_of_squared_curvature():
    x = np.linspace(0, 2 * np.pi, 40)[:, None]
    sine = np.sin(x[:, 0])
    assert sine @ Cubic(x, 40, shrink=False).penalties[0] @ sine == pytest.approx(np.pi, 1e-3)
    assert sine[:-1] @ Cyclic(x, 40, None).penalties[0] @ sine[:-1] == pytest.approx(np.pi, 1e-3)


def test_a_period_joins_midnight_to_midnight_and_its_absence_is_pointed_out(table):
    design = Design('s(hour, bs="cc", period=24)', table)
    rows = dense(design, pd.DataFrame({"hour": [0, 24, 23, -1]}))
    assert np.allclose(rows[0], rows[1])
    assert np.allclose(rows[2], rows[3])
    assert not np.allclose(rows[0], rows[2])
    with pytest.warns(MovecleanerWarning, match="0 and 23 are taken to be the same"):
        Design('s(hour, bs="cc")', table)


def test_awkward_column_names_work(table):
    renamed = table.rename(columns={"x": "dist.water", "z": "eobs:wind speed"})
    design = Design("~ sqrt(dist.water) + s(`eobs:wind speed`, by = dist.water)", renamed)
    assert np.allclose(dense(design, renamed), dense(Design("sqrt(x) + s(z, by=x)", table), table))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~ x + depth", "names 'depth'"),
        ("~ s(depth)", "names 'depth'"),
        ('~ s(x, bs="ps")', r"s\(x, bs='ps'\) asks for the basis 'ps'"),
        ("~ s(year, k=5)", r"s\(year, k=5\) has k = 5, but only 3 distinct"),
        ("~ s(x, k=2)", "k is a whole number from 3"),
        ("~ s(x, m=1)", "option 'm'"),
        ("~ s(x, period=24)", "period"),
        ("~ s(ID)", "'ID' holds labels"),
        ("~ s(log(x))", "a column of its own"),
        ("~ s(x):ID", "Use by="),
        ("~ ti(x, z)", r"calls ti\(\)"),
        ("~ x + I(2 * x)", r"I\(2 \* x\) is constant or repeats"),
        ("~ log(hour)", r"log\(hour\) is not always finite"),
        ("x ~ z", "one-sided"),
        ("~ x + (1 | ID)", "cannot be read"),
        ("~ s(x", "cannot be read"),
        ("~ factor(x)", "'x' has 300 levels"),
        ("~ 0", "needs an intercept"),
    ],
)
def test_a_bad_formula_names_its_fault(table, formula, message):
    with pytest.raises(InputError, match=message):
        Design(formula, table)


@pytest.mark.parametrize("formula", ["~ ID", "~ s(x, by=ID)", "~ factor(year)"])
def test_a_new_level_is_refused(table, formula):
    with pytest.raises(InputError, match=r"'new' of 'ID'|1999"):
        Design(formula, table).matrix(table.assign(ID="new", year=1999))


def test_a_new_level_of_a_random_effect_is_the_average_animal(table):
    design = Design('~ s(ID, bs="re")', table)
    with pytest.warns(MovecleanerWarning, match=r"s\(ID, bs='re'\).*'new'"):
        assert dense(design, pd.DataFrame({"ID": ["new"]})).round(9).tolist() == [[1, 0, 0, 0]]
