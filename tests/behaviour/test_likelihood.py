"""The recursions against a sum over every path, and the gradients against differences."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from movecleaner.behaviour.distributions import FAMILIES, WithZeros
from movecleaner.behaviour.laplace import Prior, fit_marginal
from movecleaner.behaviour.likelihood import Likelihood, Structure
from movecleaner.behaviour.sequences import arrange


def build(table, n_states, families, formulas):
    sequences = arrange(table, "ID", families, ["x"])
    likelihood = Likelihood(Structure(n_states, families, formulas, sequences.table), sequences)
    return likelihood, np.random.default_rng(1).normal(0, 0.5, likelihood.structure.size)


def random_table(n, animals):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "ID": np.sort(rng.integers(animals, size=n)),
            "x": rng.normal(size=n),
            "step": np.where(np.arange(n) % 5 == 2, np.nan, rng.gamma(2, 1, n)),
            "angle": rng.uniform(-3, 3, n),
        }
    )


@pytest.mark.parametrize("third_step", [np.nan, 1e7])
def test_likelihood_probabilities_and_viterbi_match_every_path_counted(third_step):
    table = random_table(6, animals=1)
    table.loc[2, "step"] = third_step
    likelihood, c = build(table, 3, {"step": FAMILIES["gamma"]}, {"transition": "~ x"})
    mean, sd = likelihood.parameters(c, "step")
    emitted = np.nan_to_num(stats.gamma.logpdf(table["step"], (mean / sd) ** 2, scale=sd**2 / mean))
    moves = likelihood.chain(c)[0]
    initial = np.linalg.matrix_power(moves[:, :, 0], 500)[0]
    paths, t = np.array(list(product(range(3), repeat=6))), np.arange(6)
    logs = np.log(initial[paths[:, 0]]) + emitted[paths, t].sum(axis=1)
    logs += np.log(moves[paths[:, :-1], paths[:, 1:], t[:-1]]).sum(axis=1)

    assert likelihood(c)[0] == pytest.approx(logsumexp(logs), rel=1e-12)
    assert likelihood.viterbi(c).tolist() == paths[logs.argmax()].tolist()
    shares = [np.exp(logs - logsumexp(logs)) @ (paths == state) for state in range(3)]
    assert np.allclose(likelihood.posterior(c).smoothed, shares)


@pytest.mark.parametrize("transition", ["~ 1", '~ s(x, k=4) + s(ID, bs="re")'])
@pytest.mark.parametrize(
    ("step", "angle"), [("gamma", "von_mises"), ("weibull", "wrapped_cauchy"), ("zeros", "normal")]
)
def test_the_gradient_is_exact(step, angle, transition):
    table = random_table(40, animals=3)
    families = {"step": FAMILIES.get(step, WithZeros(FAMILIES["gamma"])), "angle": FAMILIES[angle]}
    if step == "zeros":
        table.loc[::7, "step"] = 0
    likelihood, c = build(table, 3, families, {"transition": transition, "angle.mean": "~ x"})
    differences = approx_fprime(c, lambda at: likelihood(at)[0], 1e-7)
    assert np.allclose(likelihood(c)[1], differences, atol=1e-4)


@pytest.mark.parametrize("family", [*FAMILIES.values(), WithZeros(FAMILIES["weibull"])])
def test_density_cdf_and_draws_describe_one_distribution(family):
    parameters = [np.full(5000, value) for value in (2.5, 0.6, 0.2)[: len(family.links)]]
    x = family.draw(np.random.default_rng(0), *parameters)
    shares = family.cdf(x, *parameters)
    slope = (family.cdf(x + 1e-7, *parameters) - shares) / 1e-7
    density = np.exp(family.log_density(x, *parameters)[0])
    assert np.allclose(slope[x != 0], density[x != 0], rtol=1e-3)
    assert np.mean(shares < 0.7) == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("animal", [[-1] * 14, [-1, -1, *range(12)]], ids=["alone", "together"])
def test_the_marginal_fit_is_the_exact_one_for_a_normal_random_effect(animal):
    rng = np.random.default_rng(0)
    y = 3 + rng.normal(0, 2, (12, 1)) + rng.normal(size=(12, 5))

    def likelihood(c):  # A log deviation, a mean, and an effect for each of 12 groups.
        z = (y - c[1] - c[2:, None]) / np.exp(c[0])
        by_group = z.sum(axis=1) / np.exp(c[0])
        value = stats.norm.logpdf(z).sum() - y.size * c[0]
        return value, np.array([np.sum(z**2 - 1), by_group.sum(), *by_group])

    prior = Prior(np.array(animal), [(np.arange(2, 14), [np.eye(12)])])
    fit = fit_marginal(likelihood, prior, np.zeros(14), 200, None)
    within = y.var(axis=1, ddof=1).mean()
    between = y.mean(axis=1).var() - within / 5
    exact = stats.multivariate_normal(np.full(5, y.mean()), within * np.eye(5) + between)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(exact.logpdf(y).sum(), abs=0.002)
    assert np.exp(-fit.log_weights[0]) == pytest.approx(between, rel=0.02)
