"""Where the fixes before each fix put the animal, and how surprising the fix then is."""

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import chi2

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.banded import carry_spread
from movecleaner.statespace.ctcrw.laplace import WEIGHTED, Mode
from movecleaner.statespace.ctcrw.movement import Steps

N_FACTORS = 200  # Quantiles of the factor on a Gaussian error's variance that makes it a t.
LEAST_SHARE = 1e-15


def forecast(steps: Steps, y: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    """Return where the earlier fixes put the animal at each, with covariances: NaN at the first."""
    rows = np.ascontiguousarray(np.linalg.cholesky(curvature).mT)
    expected, spread = np.full((len(y), 2), np.nan), np.full((len(y), 2, 2), np.nan)
    _forecast(*steps, y, rows, np.linalg.inv(curvature[0]), expected, spread)
    return expected, spread


def one_step_residuals(mode: Mode, to_axes: Floats) -> Floats:
    """Return each fix's normal score on two axes, into which `to_axes` turns a move."""
    y, whiten, tail = mode.errors
    curvature, _ = mode.errors.quadratic(mode.path.positions, WEIGHTED)
    expected, spread = forecast(mode.steps, y, curvature)
    apart = (to_axes @ (y - expected)[..., None])[..., 0]
    of_place = np.einsum("nab,nbc,nac->na", to_axes, spread, to_axes)
    of_error = ((to_axes @ np.linalg.inv(whiten)) ** 2).sum(axis=2)
    tails, kind = np.unique(tail, return_inverse=True)
    beyond = np.zeros_like(y)
    for share in (np.arange(N_FACTORS) + 0.5) / N_FACTORS:
        factor = 1 / (tails * chi2.ppf(share, 1 / tails))
        beyond += ndtr(-abs(apart) / np.sqrt(of_place + factor[kind, None] * of_error))
    return -np.sign(apart) * ndtri((beyond / N_FACTORS).clip(LEAST_SHARE))


@kernel
def _forecast(
    carry: Floats,
    shift: Floats,
    noise: Floats,
    y: Floats,
    rows: Floats,
    first: Floats,
    expected: Floats,
    spreads: Floats,
) -> None:
    """Run a Kalman filter from the first fix. Each fix is two `rows` with unit errors."""
    state, spread, gain = np.zeros(4), np.zeros((4, 4)), np.zeros(4)
    for a in range(2):
        state[2 * a], state[2 * a + 1] = y[0, a], shift[0, a, 1]
        spread[2 * a + 1, 2 * a + 1] = noise[0, a, 2]
        for b in range(2):
            spread[2 * a, 2 * b] = first[a, b]
    for i in range(1, len(y)):
        for p in (0, 2):
            state[p] += carry[i, 0] * state[p + 1] + shift[i, p // 2, 0]
            state[p + 1] = carry[i, 1] * state[p + 1] + shift[i, p // 2, 1]
            carry_spread(spread, p, carry[i, 0], carry[i, 1])
            for a in range(2):
                for b in range(2):
                    spread[p + a, p + b] += noise[i, p // 2, a + b]
        for a in range(2):
            expected[i, a] = state[2 * a]
            for b in range(2):
                spreads[i, a, b] = spread[2 * a, 2 * b]
        for k in range(2):
            u, v = rows[i, k, 0], rows[i, k, 1]
            for a in range(4):
                gain[a] = spread[a, 0] * u + spread[a, 2] * v
            variance = 1 + gain[0] * u + gain[2] * v
            miss = u * (y[i, 0] - state[0]) + v * (y[i, 1] - state[2])
            for a in range(4):
                state[a] += gain[a] * miss / variance
                for b in range(4):
                    spread[a, b] -= gain[a] * gain[b] / variance
