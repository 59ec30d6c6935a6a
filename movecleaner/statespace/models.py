"""State-space models: a `System` as a function of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from movecleaner.arrays import Floats, Mask, median
from movecleaner.errors import InputError
from movecleaner.kernel import kernel
from movecleaner.statespace.kalman import System

SMALLEST_VARIANCE = 1e-12
MAD_TO_SD = 1.4826
WRAP_DEG = 330.0  # Only a step across the antimeridian changes a longitude by more.


class Parameter(NamedTuple):
    """Where the search for a parameter starts, and its bounds. The start also sets its scale."""

    start: float
    low: float = -np.inf
    high: float = np.inf


class Model:
    """Base class of linear Gaussian models: write `parameters` and `system`.

    Examples
    --------
    >>> class NoisyWalk(Model):
    ...     def parameters(self, y):
    ...         return {"q": Parameter(1.0, low=1e-9), "r": Parameter(1.0, low=1e-9)}
    ...
    ...     def system(self, params, y):
    ...         q, r = params
    ...         one = np.eye(1)
    ...         return System(one, q * one, one, r * one, y[0], 0 * one)
    >>> from movecleaner.statespace import fit_classical
    >>> rng = np.random.default_rng(0)
    >>> y = rng.normal(0, 2, 5000).cumsum() + rng.normal(0, 3, 5000)
    >>> fit_classical(y, NoisyWalk()).params.round()
    array([4., 9.])
    """

    def parameters(self, y: Floats) -> Mapping[str, Parameter]:
        """Return the parameters by name, for a series `y` of shape (n, p) with NaN in gaps."""
        raise NotImplementedError(f"{type(self).__name__} must define parameters(y).")

    def system(self, params: Floats, y: Floats) -> System:
        """Return the system at `params`, which come in the order of `parameters`."""
        raise NotImplementedError(f"{type(self).__name__} must define system(params, y).")

    def check_series(self, y: Floats) -> None:
        """Raise `InputError` if the model cannot describe `y`."""

    def for_huber_filter(self) -> Self:
        """Return the model as the Huber and trimmed fits use it."""
        return self


@dataclass(frozen=True)
class Dcrw(Model):
    """The first-difference correlated random walk in two dimensions (Jonsen et al. 2005).

    On each axis, a step is ``phi`` times the step before, plus noise of variance ``q``, and a
    position is seen with an error of variance ``r``. The parameters are ``phi``, ``q_x``,
    ``q_y``, ``r_x`` and ``r_y``. The walk starts, at rest, on the first observed row.

    Parameters
    ----------
    phi_bounds : pair of float
        The range of ``phi``.
    nudge : float
        Start in motion instead, by this share of the first observed step.

    Examples
    --------
    >>> list(Dcrw().parameters(np.array([[0.0, 0.0], [1.0, 2.0], [3.0, 3.0]])))
    ['phi', 'q_x', 'q_y', 'r_x', 'r_y']
    """

    phi_bounds: tuple[float, float] = (0.0, 1.0)
    nudge: float = 0.0

    def check_series(self, y: Floats) -> None:
        if y.shape[1] != 2:
            raise InputError(f"y has {y.shape[1]} columns, and Dcrw needs two: x and y.")
        seen = y[~np.isnan(y[:, 0])]
        if (np.abs(seen) <= (180, 90)).all() and (np.abs(np.diff(seen[:, 0])) > WRAP_DEG).any():
            raise InputError(
                "x jumps between about 180 and -180, as longitudes do at the antimeridian, and "
                "the model would take that for movement. Give the longitudes as x % 360."
            )

    def parameters(self, y: Floats) -> dict[str, Parameter]:
        x_start, y_start = (Parameter(_step_variance(axis), SMALLEST_VARIANCE) for axis in y.T)
        phi = Parameter(sum(self.phi_bounds) / 2, *self.phi_bounds)
        return {"phi": phi, "q_x": x_start, "q_y": y_start, "r_x": x_start, "r_y": y_start}

    def system(self, params: Floats, y: Floats) -> System:
        # The state is a position, then the one before.
        phi, noise = params[0], np.diag([*params[1:3], 0, 0])
        transition = np.kron([[1 + phi, -phi], [1, 0]], np.eye(2))
        start = self._start(y), np.zeros((4, 4))
        return System(transition, noise, np.eye(2, 4), np.diag(params[3:]), *start)

    def loss(self, params: Floats, y: Floats, skip: Mask) -> tuple[float, Floats]:
        """Return the negative log-likelihood and its gradient, far sooner than a filter would."""
        return _loss(y, skip, params, self._start(y))

    def _start(self, y: Floats) -> Floats:
        first = y[:2] if not np.isnan(y[:2]).any() else y[~np.isnan(y[:, 0])][:2]
        return np.append(first[0], first[0] + self.nudge * np.abs(first[-1] - first[0]).sum())

    def for_huber_filter(self) -> Self:
        # The published Huber and trimmed fits start so, and their results depend on it.
        low, high = np.clip(self.phi_bounds, 0.001, 0.999).tolist()
        return replace(self, phi_bounds=(low, high), nudge=self.nudge or 0.1)


@kernel
def _loss(y: Floats, skip: Mask, params: Floats, start: Floats) -> tuple[float, Floats]:
    """Filter each axis alone. The rows of `d` hold the derivatives by phi, q and r."""
    total, weights, gradient = 0.0, 1.0, np.zeros(5)
    for axis in range(2):
        phi, q, r, d = params[0], params[1 + axis], params[3 + axis], np.zeros((3, 6))
        # The position, the step that led to it, and their covariance.
        x, v, xx, xv, vv = start[axis], start[axis] - start[2 + axis], 0.0, 0.0, 0.0
        for t in range(len(y)):
            was_v, was_xv, was_vv = v, xv, vv
            x, v, vv = x + phi * v, phi * v, phi * phi * vv + q
            xx, xv = xx + 2 * phi * xv + vv, phi * xv + vv
            # A row that is not used gets no weight, so it changes neither state nor covariance.
            used = not (skip[t] or np.isnan(y[t, axis]))
            weight, miss = (1 / (xx + r), y[t, axis] - x) if used else (0.0, 0.0)
            pull, left = miss * weight, r * weight if used else 1.0
            for k in range(3):
                dv, dxv = phi * d[k, 1] + (k == 0) * was_v, phi * d[k, 3] + (k == 0) * was_xv
                dvv = phi * (phi * d[k, 4] + (k == 0) * 2 * was_vv) + (k == 1)
                dx, dxx, dxv = d[k, 0] + dv, d[k, 2] + 2 * dxv + dvv, dxv + dvv
                ds = dxx + (k == 2)  # Of the miss's variance.
                dpull, dleft = -(dx + pull * ds) * weight, ((k == 2) - left * ds) * weight
                d[k, 0], d[k, 1] = dx + dxx * pull + xx * dpull, dv + dxv * pull + xv * dpull
                d[k, 2], d[k, 3] = dxx * left + xx * dleft, dxv * left + xv * dleft
                d[k, 4] = dvv - xv * weight * (2 * dxv - xv * weight * ds)
                d[k, 5] += (weight - pull * pull) * ds / 2 - dx * pull  # Of the loss.
            x, v, vv = x + xx * pull, v + xv * pull, vv - xv * xv * weight
            xx, xv = xx * left, xv * left
            total, weights = total + miss * pull, weights * weight if used else weights
            if not 1e-100 < weights < 1e100:  # A logarithm for each row would take far longer.
                total, weights = total - np.log(weights), 1.0
        gradient[0] += d[0, 5]
        gradient[1 + axis], gradient[3 + axis] = d[1, 5], d[2, 5]
    return (total - np.log(weights)) / 2, gradient


def _step_variance(values: Floats) -> float:
    """Estimate the variance of one step: robustly, unless most steps are alike or unseen."""
    steps = np.diff(values)
    steps = steps[~np.isnan(steps)]
    variance = (MAD_TO_SD * median(np.abs(steps - median(steps)))) ** 2 if len(steps) else 0
    if variance <= SMALLEST_VARIANCE:
        variance = np.diff(values[~np.isnan(values)]).var()
    return max(float(variance), SMALLEST_VARIANCE)
