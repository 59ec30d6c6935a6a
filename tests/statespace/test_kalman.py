import numpy as np
import pytest
from scipy import linalg, stats

from movecleaner import InputError
from movecleaner.statespace import Dcrw, Robustness, System, kalman_filter, kalman_smoother
from movecleaner.statespace.kalman import run_filter

ONE = np.eye(1)
WALK = System(ONE, ONE, ONE, ONE, np.zeros(1), 0 * ONE)


def random_problem(seed, k=4, p=2, n=12):
    rng = np.random.default_rng(seed)
    q, r, initial = (root @ root.T for root in (rng.normal(size=(m, m)) for m in (k, p, k)))
    system = System(
        rng.normal(0, 0.4, (k, k)), q, rng.normal(size=(p, k)), r, rng.normal(size=k), initial
    )
    y = rng.normal(size=(n, p))
    y[[0, 4, 5, 6, 7, 8]] = np.nan
    return y, system


def by_one_big_gaussian(y, system):
    """Return the log-likelihood, and the states' means and covariance given every row."""
    (n, p), k = y.shape, len(system.transition)
    powers = [np.linalg.matrix_power(system.transition, t) for t in range(n + 1)]
    spread = np.block(
        [
            [powers[t - s] if s <= t else np.zeros((k, k)) for s in range(n + 1)]
            for t in range(n + 1)
        ]
    )[k:]
    mean = spread[:, :k] @ system.initial_mean
    prior = spread @ linalg.block_diag(system.initial_covariance, *[system.state_noise] * n)
    prior = prior @ spread.T
    rows = ~np.isnan(y.ravel())
    seen = np.kron(np.eye(n), system.observation)[rows]
    total = seen @ prior @ seen.T + np.kron(np.eye(rows.sum() // p), system.observation_noise)
    gain, miss = prior @ seen.T @ np.linalg.inv(total), y.ravel()[rows] - seen @ mean
    log_likelihood = stats.multivariate_normal(cov=total).logpdf(miss)
    return log_likelihood, (mean + gain @ miss).reshape(n, k), prior - gain @ seen @ prior


@pytest.mark.parametrize("seed", range(5))
def test_filter_and_smoother_match_plain_conditioning(seed):
    y, system = random_problem(seed)
    if seed == 0:  # Its state's covariance is singular.
        system = Dcrw().system(np.array([0.7, 1.0, 2.0, 0.5, 0.1]), y)
    log_likelihood, means, covariance = by_one_big_gaussian(y, system)
    filtered, smoothed = kalman_filter(y, system), kalman_smoother(y, system)
    assert -np.nansum(filtered.scores + 2 * np.log(2 * np.pi)) / 2 == pytest.approx(log_likelihood)
    blocks = np.array([covariance[i : i + 4, i : i + 4] for i in range(0, len(covariance), 4)])
    np.testing.assert_allclose(smoothed.states, means, atol=1e-8)
    np.testing.assert_allclose(smoothed.covariances, blocks, atol=1e-8)
    seen = system.observation
    np.testing.assert_allclose(smoothed.path_sd[3] ** 2, np.diag(seen @ blocks[3] @ seen.T))


def test_a_skipped_row_is_scored_and_otherwise_a_gap():
    y, system = random_problem(1)
    skip = np.arange(len(y)) == 2
    skipped = kalman_filter(y, system, skip)
    assert skipped.distances[2] == kalman_filter(y, system).distances[2]
    y[2, 1] = np.nan
    np.testing.assert_array_equal(skipped.predictions, kalman_filter(y, system).predictions)


def test_a_transition_for_each_row_is_the_same_as_empty_rows():
    y, system = random_problem(2)
    rows = np.flatnonzero(~np.isnan(y[:, 0]))
    powers = np.array([np.linalg.matrix_power(system.transition, n) for n in range(len(y))])
    noises, lags = (powers @ system.state_noise @ powers.mT).cumsum(0), np.diff(rows, prepend=-1)
    by_row = system._replace(transition=powers[lags], state_noise=noises[lags - 1])
    expected = kalman_filter(y, system).scores[rows]
    np.testing.assert_allclose(run_filter(y[rows], by_row, rows < 0).scores, expected)


def test_the_threshold_filter_doubles_its_variance_at_flags_and_gaps():
    filtered = kalman_filter([100, np.nan, 4.0], WALK, robustness=Robustness(3.0, 2.0))
    assert filtered.flagged.tolist() == [True, False, False]
    assert np.exp(filtered.log_determinants[2]) == pytest.approx((1 * 2 + 1) * 2 + 1 + 1)
    assert filtered.msfe() == (100**2 + 4**2) / 2 and filtered.msfe(filtered.flagged) == 4**2


def test_the_threshold_filter_survives_a_long_gap():
    y = np.concatenate([[0.0], np.full(5000, np.nan), [50, 51, 500]])
    filtered = kalman_filter(y, WALK, robustness=Robustness(3.0, 2.0))
    assert filtered.flagged[-3:].tolist() == [False, False, True]
    assert filtered.predictions[-2, 0] == pytest.approx(50)


def test_the_huber_filter_takes_a_far_row_for_a_noisy_one():
    huber = Robustness(huber=2.0)  # A miss of 18 makes the error's variance 9.
    assert kalman_filter([18.0, 0], WALK, robustness=huber).predictions[1, 0] == pytest.approx(1.8)
    assert kalman_smoother([18.0], WALK, robustness=huber).path[0, 0] == pytest.approx(1.8)


@pytest.mark.parametrize(
    ("y", "skip", "message"),
    [
        ([], None, "shape"),
        (["a"], None, "numbers only"),
        ([1, np.inf], None, "infinite"),
        ([[1, 2]], None, "observation must be"),
        ([1, 2], [0, 1], "True or False"),
    ],
)
def test_bad_input_is_named(y, skip, message):
    with pytest.raises(InputError, match=message):
        kalman_filter(y, WALK, skip)
