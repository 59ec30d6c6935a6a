import json

import numpy as np
import pandas as pd
import pytest
from samples import reference_path
from scipy.linalg import expm
from scipy.optimize import minimize
from scipy.stats import multivariate_normal, multivariate_t

from movecleaner import InputError
from movecleaner.statespace.ctcrw import fit_ctcrw, simulate_ctcrw
from movecleaner.statespace.ctcrw.banded import invert
from movecleaner.statespace.ctcrw.laplace import FINE, find_mode
from movecleaner.statespace.ctcrw.model import make_steps
from movecleaner.statespace.ctcrw.student import PLACE_DF, Errors, chance_of_missing


def simulated(n=400, seed=0, drift=0.0, df=4):
    rng = np.random.default_rng(seed)
    t, classes = np.sort(rng.uniform(0, n, n)), rng.choice(["2", "B"], n)
    truth = simulate_ctcrw(t, 0.3, (1.0, 2.0), drift=drift, random_state=rng)
    errors = rng.standard_normal((n, 2)) * np.sqrt(df / rng.chisquare(df, (n, 1)))
    return t, truth + np.where(classes == "2", 2.0, 6.0)[:, None] * errors, classes, truth


@pytest.mark.parametrize("lag", [1e-4, 0.039, 0.041, 1.0, 10.0])
def test_a_step_equals_the_matrix_exponential(lag):
    beta, sigma, drift = 0.5, 2.0, 3.0
    steps = make_steps(np.array([0, lag]), beta, (sigma, sigma), (drift, drift), True, np.ones(1))
    # Van Loan's method, with a constant third state that carries the drift.
    rates = np.array([[0, 1, 0], [0, -beta, beta * drift], [0, 0, 0]])
    blocks = expm(np.block([[-rates, np.diag([0, sigma**2, 0])], [0 * rates, rates.T]]) * lag)
    transition = blocks[3:, 3:].T
    noise = transition @ blocks[:3, 3:]
    np.testing.assert_allclose(steps.carry[1], transition[:2, 1])
    np.testing.assert_allclose(drift * steps.shift[1], transition[:2, 2], rtol=1e-6)
    np.testing.assert_allclose(steps.noise[1, 0], noise[(0, 0, 1), (0, 1, 1)], rtol=1e-6)


def test_the_likelihood_equals_a_dense_laplace_approximation():
    t, y, _, _ = simulated(8)
    steps = make_steps(t, 0.3, (1.0, 2.0), (0.5, -0.2), False, np.ones(7))
    whiten = np.array([[1.0, 0.3], [-0.2, 0.6]])
    mode = find_mode(steps, Errors(y, np.tile(whiten, (8, 1, 1)), np.full(8, 0.25)), y, True, FINE)
    error = multivariate_t(shape=np.linalg.inv(whiten.T @ whiten), df=4)
    shocks = {
        (i, axis): multivariate_normal(
            steps.shift[i] * steps.drift[axis], steps.noise[i, axis][[[0, 1], [1, 2]]]
        )
        for i in range(1, 8)
        for axis in (0, 1)
    }

    def cost(states):  # Of shape (..., fix, axis, position or velocity).
        total = error.logpdf(y - states[..., 0]).sum(axis=-1)
        for (i, axis), shock in shocks.items():
            earlier = states[..., i - 1, axis, :]
            carried = earlier[..., :1] * [1, 0] + earlier[..., 1:] * steps.carry[i]
            total += shock.logpdf(states[..., i, axis, :] - carried)
        return -total

    best, h = mode.path.states.reshape(8, 2, 2), 1e-3 * np.eye(32).reshape(32, 8, 2, 2)
    corners = [a * b * cost(best + a * h + b * h[:, None]) for a in (1, -1) for b in (1, -1)]
    hessian = sum(corners) / 4e-6
    np.testing.assert_allclose(cost(best + h), cost(best - h), atol=1e-7)
    laplace = cost(best) + np.linalg.slogdet(hessian / (2 * np.pi))[1] / 2
    assert mode.nll == pytest.approx(laplace, abs=1e-3)
    variances = np.einsum("naa->na", invert(steps, mode.hessian)[0]).ravel()
    np.testing.assert_allclose(variances, np.linalg.inv(hessian).diagonal(), rtol=1e-3)


@pytest.mark.parametrize("robust", [False, True])
def test_the_gradient_equals_finite_differences(robust):
    t, y, classes, truth = simulated(100)
    model = fit_ctcrw(t, y, classes, drift=True, robust=robust)._search
    unit = model.prior.curvature.diagonal() ** -0.5
    theta = model.prior.usual - 0.3 * unit

    def at(theta):
        return model.evaluate(theta, truth, exact=not robust)

    slopes = [at(theta + h).value - at(theta - h).value for h in np.diag(unit / 1000)]
    np.testing.assert_allclose(at(theta).gradient * unit, 500 * np.array(slopes), atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_scipy_cannot_better_the_search(seed):
    t, y, classes, _ = simulated(200, seed, drift=(300.0, -0.5))
    fit = fit_ctcrw(t, y, classes, drift=True)
    model, unit = fit._search, fit._search.prior.curvature.diagonal() ** -0.5
    best = model.evaluate(model.theta, model.mode.path.positions, exact=True)

    def objective(scaled):
        point = model.evaluate(scaled * unit, best.positions, exact=True)
        return point.value, point.gradient * unit

    bounds = np.column_stack([model.prior.lower, model.prior.upper]) / unit[:, None]
    further = minimize(objective, best.theta / unit, jac=True, bounds=bounds)
    assert fit.converged
    assert best.value - further.fun < 0.01


@pytest.mark.parametrize("apart", [0.0, 2.0, 6.0, 15.0, 3000.0])
def test_the_chance_of_missing_is_near_that_of_random_places(apart):
    rng, df, by = np.random.default_rng(0), 4.0, 4.0
    axes, covariance = np.array([[2.0, 0.5], [-0.3, 1.2]]), np.array([[1.5, 0.4], [0.4, 1.0]])
    places = multivariate_t(shape=covariance, df=PLACE_DF).rvs(100_000, rng)
    y = np.array([[0.6, 0.8]]) * apart
    weights = multivariate_t(shape=axes @ axes.T, df=df).pdf(y - places)
    expected = np.average(np.linalg.norm(y - places, axis=1) > by, weights=weights)
    errors = Errors(y, np.linalg.inv(axes)[None], np.array([1 / df]))
    chance = chance_of_missing(errors, np.zeros((1, 2)), covariance[None], np.array([by]))
    assert chance[0] == pytest.approx(expected, abs=0.1)  # The length is not quite Gaussian.


def test_planted_parameters_are_found_within_their_standard_errors():
    t, y, classes, _ = simulated(3000, drift=(1.0, -0.5), df=1e9)
    params = fit_ctcrw(t, y, classes, "gaussian", drift=True).params.dropna()
    planted = [*np.log([0.3, 1, 2]), 1, -0.5, *np.log([2, 2, 6, 6])]
    misses = (params["estimate"] - planted) / params["se"]
    assert (misses.abs() < 3.5).all()
    assert misses.abs().mean() > 0.3  # Nor are the standard errors far too wide.


def test_t_errors_resist_wild_fixes_better_than_gaussian_ones():
    t, y, classes, truth = simulated(df=2)
    t_fit, gaussian = (fit_ctcrw(t, y, classes, errors) for errors in ("t", "gaussian"))
    assert np.std(t_fit.positions - truth) < 0.9 * np.std(gaussian.positions - truth)
    assert np.isinf(gaussian.classes["df"]).all()
    assert (t_fit.classes["df"] < 4).all()


def test_leaving_one_out_equals_a_fix_that_weighs_nothing():
    t, y, classes, _ = simulated(60)
    fit = fit_ctcrw(t, y, classes, "gaussian")
    steps, errors, *_ = fit._mode
    expected, covariance = fit.leave_one_out()
    for fix in (1, 30):
        muted = errors._replace(whiten=errors.whiten * (np.arange(60) != fix)[:, None, None])
        mode = find_mode(steps, muted, y, True, FINE)
        np.testing.assert_allclose(expected[fix], mode.path.positions[fix], rtol=1e-6)
        without = invert(steps, mode.hessian)[0][fix, ::2, ::2]
        np.testing.assert_allclose(covariance[fix], without, rtol=1e-6, atol=1e-9)


def test_the_order_of_the_rows_and_the_units_do_not_matter():
    t, y, classes, _ = simulated(150)
    t, order = t.round(), np.random.default_rng(1).permutation(150)
    fit = fit_ctcrw(t, y, classes)
    assert (fit_ctcrw(t[order], y[order], classes[order]).positions == fit.positions[order]).all()
    other = fit_ctcrw(3600 * t, 1000 * y + 5e6, classes)
    np.testing.assert_allclose((other.positions - 5e6) / 1000, fit.positions, atol=0.02)


@pytest.mark.parametrize("robust", [False, True])
def test_repeats_and_extreme_lags_collapse_no_scale(robust):
    t, y, classes, _ = simulated(100)
    t[50:] += 2000
    t[11] = t[10] + 1e-7
    rows = np.r_[0:100, np.repeat(np.flatnonzero(classes == "2"), 3)]
    fit = fit_ctcrw(t[rows], y[rows], classes[rows], robust=robust)
    assert np.isfinite(fit.nll)
    assert (fit.classes[["scale_0", "scale_1"]] > 1e-3).all(axis=None)
    assert (fit.sd > 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"t": [0, 1, 2, 2, 2]}, "Too short"),
        ({"t": [0, 1, 2, 3, np.nan]}, "missing"),
        ({"t": np.arange(5).astype("datetime64[h]")}, "Give numbers"),
        ({"y": np.zeros((2, 5))}, "shapes"),
        ({"axes": np.zeros((5, 2, 2))}, "error of zero"),
        ({"errors": "normal"}, "'t', 'gaussian'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        fit_ctcrw(**{"t": np.arange(5), "y": np.ones((5, 2))} | arguments)


@pytest.mark.parametrize("name", ["subadult_t", "subadult_gaussian", "adult_t", "adult_gaussian"])
def test_the_ringed_seals_match_argostrack(name):
    folder = reference_path("reference/argos")
    reference = json.loads((folder / "reference.json").read_text())["fits"][name]
    seal = pd.read_csv(folder / reference["data"], parse_dates=["time"])
    hours = (seal["time"] - seal["time"][0]) / pd.Timedelta("1h")
    fit = fit_ctcrw(hours, seal[["lat", "lon"]], seal["lc"], errors=name.split("_")[1])
    expected = [reference[key] for key in ("log_beta", "log_sigma_lat", "log_sigma_lon")]
    np.testing.assert_allclose([fit.log_beta, *fit.log_sigma], expected, atol=0.02)
    assert fit.converged
    assert fit.nll == pytest.approx(reference["nll"], abs=0.05)
    fitted = pd.read_csv(folder / reference["fitted"])
    assert np.quantile(np.abs(fit.positions - fitted[["lat", "lon"]]), 0.99) < 1e-3
    assert np.quantile(np.abs(fit.sd / fitted[["sd_lat", "sd_lon"]] - 1), 0.9) < 0.02


def test_a_prediction_takes_one_time_and_refuses_a_missing_one():
    t = np.arange(20.0)
    fit = fit_ctcrw(t, simulate_ctcrw(t, beta=1, sigma=1), priors={})
    np.testing.assert_allclose(fit.predict(5)[0], fit.positions[5:6], atol=1e-3)
    with pytest.raises(InputError, match="missing"):
        fit.predict([5, np.nan])
    with pytest.raises(InputError, match="y holds"):
        fit_ctcrw(t, np.full((20, 2), "north"))


def test_draws_have_the_posterior_covariance():
    t, y, classes, _ = simulated(30)
    posterior = fit_ctcrw(t, y, classes).posterior([t[0], 7.5, 20.0])
    rng = np.random.default_rng(0)
    moves = np.array([posterior.departure(rng)[:, ::2] for _ in range(5000)])
    whitened = np.linalg.solve(np.linalg.cholesky(posterior.covariances()), moves[..., None])
    np.testing.assert_allclose((whitened @ whitened.mT).mean(axis=0) - np.eye(2), 0, atol=0.07)


def test_a_gaussian_residual_is_the_miss_of_a_fit_to_the_earlier_fixes():
    t, y, classes, _ = simulated(40)
    fit = fit_ctcrw(t, y, classes, "gaussian", robust=True)
    steps, errors, *_ = fit._mode
    earlier = errors._replace(whiten=errors.whiten * (np.arange(40) < 25)[:, None, None])
    mode = find_mode(steps, earlier, y, True, FINE)
    variance = (
        invert(steps, mode.hessian)[0][25].diagonal()[::2] + errors.whiten[25].diagonal() ** -2
    )
    expected = (y[25] - mode.path.positions[25]) / np.sqrt(variance)
    np.testing.assert_allclose(fit.residuals()[25], expected, rtol=1e-5)
