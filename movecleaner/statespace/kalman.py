"""The Kalman filter and smoother of a linear Gaussian system, with gaps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError
from movecleaner.kernel import kernel

# `Robustness.inflation` multiplies up across a gap. More than this factor would overflow.
MAX_GAP_INFLATION = 2.0**30


class System(NamedTuple):
    """A linear Gaussian system with k states and p observed values a row.

    ``state = transition @ previous state + noise``, and ``row = observation @ state + error``.

    Attributes
    ----------
    transition, state_noise : ndarray of shape (k, k)
        The transition matrix, and the covariance of the noise.
    observation : ndarray of shape (p, k)
    observation_noise : ndarray of shape (p, p)
        The covariance of the error.
    initial_mean, initial_covariance : ndarray of shapes (k,) and (k, k)
        The state one step before the first row.
    """

    transition: Floats
    state_noise: Floats
    observation: Floats
    observation_noise: Floats
    initial_mean: Floats
    initial_covariance: Floats


class Robustness(NamedTuple):
    """How a filter treats a surprising row. The defaults give the plain Kalman filter.

    Attributes
    ----------
    threshold : float
        A row at a greater Mahalanobis distance from its prediction is flagged, and not used.
    inflation : float
        Multiplies the state's covariance at each row that is not used.
    huber : float
        A value that misses by more than this many standard errors counts as noisier.
    """

    threshold: float = np.inf
    inflation: float = 1.0
    huber: float = np.inf


PLAIN = Robustness()


@dataclass(frozen=True, eq=False)
class Filtered:
    """What a filter expected of each row, from the rows before it.

    Attributes
    ----------
    predictions, innovations : ndarray of shape (n, p)
        The expected values, and the rows less these (NaN in gaps).
    distances : ndarray
        The Mahalanobis length of each innovation (NaN in gaps).
    log_determinants : ndarray
        Of each innovation's covariance (NaN in gaps).
    flagged : ndarray of bool
        The observed rows that were not used.
    """

    predictions: Floats
    innovations: Floats
    distances: Floats
    log_determinants: Floats
    flagged: Mask

    @property
    def used(self) -> Mask:
        """The rows that are neither gaps nor flagged."""
        return ~(np.isnan(self.innovations[:, 0]) | self.flagged)

    @property
    def scores(self) -> Floats:
        """Twice each row's negative log-likelihood, without the term in 2π."""
        return self.distances**2 + self.log_determinants

    def msfe(self, without: ArrayLike | None = None) -> float:
        """Return the mean squared forecast error, less the rows of the mask `without`."""
        errors = (self.innovations**2).sum(axis=1)
        return float(np.nanmean(errors[~as_mask("without", without, len(errors))]))


class Smoothed(NamedTuple):
    """The state at each row, given all the rows.

    Attributes
    ----------
    path, path_sd : ndarray of shape (n, p)
        What would have been observed without error, and its standard deviation.
    states, covariances : ndarray of shapes (n, k) and (n, k, k)
    """

    path: Floats
    path_sd: Floats
    states: Floats
    covariances: Floats


def kalman_filter(
    y: ArrayLike, system: System, skip: ArrayLike | None = None, robustness: Robustness = PLAIN
) -> Filtered:
    """Predict each row of a series from the rows before it.

    Parameters
    ----------
    y : array-like of shape (n, p)
        A row a time step. A row with any NaN is a gap.
    system : System
    skip : array-like of bool, optional
        Rows to score but not to use.
    robustness : Robustness, optional

    Examples
    --------
    >>> one = np.eye(1)
    >>> random_walk = System(one, one, one, one, np.zeros(1), 0 * one)
    >>> kalman_filter([2.0, np.nan, 1.0], random_walk).predictions.ravel()
    array([0., 1., 1.])
    """
    y = as_series(y)
    return run_filter(y, as_system(system, y), as_mask("skip", skip, len(y)), robustness)


def kalman_smoother(
    y: ArrayLike, system: System, skip: ArrayLike | None = None, robustness: Robustness = PLAIN
) -> Smoothed:
    """Estimate the state at each row of a series, gaps included, from all its rows.

    The parameters are those of `kalman_filter`.

    Examples
    --------
    >>> one = np.eye(1)
    >>> random_walk = System(one, one, one, 1e-12 * one, np.zeros(1), 0 * one)
    >>> kalman_smoother([2.0, np.nan, 1.0], random_walk).path.ravel()
    array([2. , 1.5, 1. ])
    """
    y = as_series(y)
    system = as_system(system, y)
    k, seen = len(system.transition), system.observation
    means, covariances = np.empty((len(y), k)), np.empty((len(y), k, k))
    skip = as_mask("skip", skip, len(y))
    filtered = run_filter(y, system, skip, robustness, states=(means, covariances))

    errors = system.observation_noise
    if np.isfinite(robustness.huber):
        misses = np.abs(filtered.innovations) / (robustness.huber * np.sqrt(errors.diagonal()))
        widening = np.sqrt(np.fmax(misses, 1.0))
        errors = errors * widening[:, :, None] * widening[:, None, :]

    # This form of the Rauch-Tung-Striebel smoother inverts no covariance of the state, which
    # may be singular (Durbin and Koopman 2012, section 4.4).
    weights = seen.T @ np.linalg.inv(seen @ covariances @ seen.T + errors)
    weights[~filtered.used] = 0.0
    pull = np.einsum("tij,tj->ti", weights, np.nan_to_num(filtered.innovations))
    information = weights @ seen
    carried = system.transition @ (np.eye(k) - covariances @ information)
    _gather_from_later_rows(carried, pull, information)
    means += np.einsum("tij,tj->ti", covariances, pull)
    covariances -= covariances @ information @ covariances
    variances = np.einsum("ij,tjk,ik->ti", seen, covariances, seen)
    return Smoothed(means @ seen.T, np.sqrt(variances.clip(0.0)), means, covariances)


def as_series(y: ArrayLike) -> Floats:
    """Return a copy of `y` as rows of floats, in which a gap is NaN throughout."""
    try:
        series = np.array(y, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold numbers only, with NaN in gaps: {error}.") from error
    if series.ndim not in (1, 2) or not series.size:
        raise InputError(f"y has shape {series.shape}. Give a row for each time step.")
    if np.isinf(series).any():
        raise InputError("y holds an infinite value. Mark gaps with NaN.")
    series = series.reshape(len(series), -1)
    series[np.isnan(series).any(axis=1)] = np.nan
    return series


def as_mask(name: str, rows: ArrayLike | None, n: int) -> Mask:
    """Return one boolean for each of `n` rows, all false if none are given."""
    mask = np.zeros(n, dtype=bool) if rows is None else np.array(rows)
    if mask.shape != (n,) or mask.dtype != bool:
        raise InputError(f"{name} must hold True or False for each of the {n} rows.")
    return mask


def as_system(system: System, y: Floats) -> System:
    """Return the system as arrays of floats, or raise if it cannot describe `y`."""
    k, p = np.size(system.initial_mean), y.shape[1]
    system = System(*(np.array(part, dtype=float, order="C") for part in system))
    shapes = (k, k), (k, k), (p, k), (p, p), (k,), (k, k)
    for name, part, shape in zip(System._fields, system, shapes, strict=True):
        if part.shape != shape or not np.isfinite(part).all():
            raise InputError(
                f"With {k} states and {p} columns in y, the system's {name} must be finite and "
                f"of shape {shape}, but it is {part.tolist()}."
            )
    return system


def run_filter(
    y: Floats,
    system: System,
    skip: Mask,
    robustness: Robustness = PLAIN,
    states: tuple[Floats, Floats] | None = None,
) -> Filtered:
    """Run `kalman_filter` on arguments that have been checked.

    Here the transition and the two noises may also be stacks, with a matrix for each row.
    `states` receives the predicted means and covariances.
    """
    transition, noise, seen, error, *initial = (np.ascontiguousarray(m, float) for m in system)
    p, k = seen.shape
    stacks = transition.reshape(-1, k, k), noise.reshape(-1, k, k), error.reshape(-1, p, p)
    states = states or (np.empty((0, k)), np.empty((0, k, k)))
    predictions, distances, log_determinants, flagged = _filter(
        (0,) * k, (0,) * p, y, skip, seen, stacks, (*initial,), (*map(float, robustness),), states
    )
    return Filtered(predictions, y - predictions, distances, log_determinants, flagged)


@kernel
def dot(first: Floats, second: Floats, size: int) -> float:
    """Return the dot product of two short rows. `numpy.dot` takes far longer to call."""
    total = 0.0
    for m in range(size):
        total += first[m] * second[m]
    return total


@kernel
def _filter(
    state_size: tuple[int, ...],
    row_size: tuple[int, ...],
    y: Floats,
    skip: Mask,
    seen: Floats,
    stacks: tuple[Floats, Floats, Floats],
    initial: tuple[Floats, ...],
    robustness: tuple[float, ...],
    states: tuple[Floats, Floats],
) -> tuple[Floats, Floats, Floats, Mask]:
    # A tuple's length is known to the compiler, which then unrolls every small loop.
    n, k, p = len(y), len(state_size), len(row_size)
    predictions, flagged = np.empty((n, p)), np.empty(n, np.bool_)
    distances, log_determinants = np.empty(n), np.empty(n)
    (transitions, noises, errors), (threshold, inflation, huber) = stacks, robustness
    mean, covariance, (means, covariances) = initial[0].copy(), initial[1].copy(), states
    moved, half = np.empty(k), np.empty((k, k))
    gain, root, whitened, widening = np.empty((p, k)), np.empty((p, p)), np.empty(p), np.empty(p)
    inflated = 1.0
    for t in range(n):
        step, own = min(t, len(transitions) - 1), min(t, len(errors) - 1)
        for i in range(k):
            moved[i] = dot(transitions[step, i], mean, k)
            for j in range(k):
                half[i, j] = dot(transitions[step, i], covariance[j], k)
        for i in range(k):
            mean[i] = moved[i]
            for j in range(i + 1):
                carried = dot(half[i], transitions[step, j], k)
                covariance[i, j] = covariance[j, i] = carried + noises[step, i, j]
        if len(means):
            for i in range(k):
                means[t, i] = mean[i]
                for j in range(k):
                    covariances[t, i, j] = covariance[i, j]

        # Dividing by the Cholesky root of its covariance makes the innovation standard normal.
        squared, product = 0.0, 1.0
        for i in range(p):
            predictions[t, i] = dot(seen[i], mean, k)
            whitened[i], widening[i] = y[t, i] - predictions[t, i], 1.0
            if whitened[i] ** 2 > huber**2 * errors[own, i, i]:
                widening[i] = math.sqrt(abs(whitened[i]) / (huber * math.sqrt(errors[own, i, i])))
            for j in range(k):
                gain[i, j] = dot(seen[i], covariance[j], k)
            for j in range(i + 1):
                total = errors[own, i, j] * widening[i] * widening[j] + dot(gain[i], seen[j], k)
                total -= dot(root[i], root[j], j)
                root[i, j] = total / root[j, j] if j < i else math.sqrt(total)
            for j in range(i):
                whitened[i] -= root[i, j] * whitened[j]
                for m in range(k):
                    gain[i, m] -= root[i, j] * gain[j, m]
            inverse = 1 / root[i, i]
            whitened[i] *= inverse
            for m in range(k):
                gain[i, m] *= inverse
            squared, product = squared + whitened[i] ** 2, product * root[i, i]

        is_gap = math.isnan(y[t, 0])
        distances[t] = math.sqrt(squared)
        log_determinants[t] = np.nan if is_gap else 2 * math.log(product)
        flagged[t] = not is_gap and (skip[t] or distances[t] > threshold)
        if not (is_gap or flagged[t]):
            inflated = 1.0
            for m in range(p):
                for i in range(k):
                    mean[i] += gain[m, i] * whitened[m]
                    for j in range(k):
                        covariance[i, j] -= gain[m, i] * gain[m, j]
        elif flagged[t] or inflated < MAX_GAP_INFLATION:
            inflated *= inflation
            for i in range(k):
                for j in range(k):
                    covariance[i, j] *= inflation
    return predictions, distances, log_determinants, flagged


@kernel
def _gather_from_later_rows(carried: Floats, pull: Floats, information: Floats) -> None:
    """Add to what each row says of its state what all the later rows say, in place."""
    n, k = pull.shape
    for t in range(n - 2, -1, -1):
        for i in range(k):
            pull[t, i] += dot(carried[t, :, i], pull[t + 1], k)
            for m in range(k):
                half = dot(carried[t, :, i], information[t + 1, :, m], k)
                for j in range(k):
                    information[t, i, j] += half * carried[t, m, j]
