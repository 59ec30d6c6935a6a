"""Fit a state-space model by maximum likelihood, or by its Huber or trimmed version."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from movecleaner.arrays import Floats, Mask
from movecleaner.checks import check_choice
from movecleaner.errors import ConvergenceWarning, InputError
from movecleaner.statespace import figures, kalman
from movecleaner.statespace.kalman import PLAIN, Filtered, Robustness, Smoothed, as_series
from movecleaner.statespace.models import Dcrw, Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Loss: TypeAlias = Callable[[Filtered], float]
FilterName: TypeAlias = Literal["kalman", "fut", "huber"]

HUBER = Robustness(huber=2.0)
HUBER_TAIL = 0.05  # The share of good rows on the linear part of Huber's loss.
FUT_TAIL = 0.01  # The share of good rows that the fast-updating threshold flags.
FUT_INFLATION = 2.0
COARSE_STEP = 1e-3  # Of finite differences.
TOLERANCE = 1e-11  # At SciPy's default, searches stop early on the likelihood's flat ridges.
NEAR_TOLERANCE = 5e-5  # Of a fit that starts from a similar one, as a share of each parameter.
MAX_ITERATIONS = 500
IMPOSSIBLE_LOSS = 1e30  # Finite, so that a line search can back away from it.


@dataclass(frozen=True, eq=False)
class Fit:
    """A model fitted to a series.

    Attributes
    ----------
    params : ndarray
        The estimates, in the model's order. `named_params` has their names too.
    objective : float
        The value that the fit minimised.
    converged : bool
    flagged : ndarray of bool
        The rows that the fit left out as outliers. Only ROAMS flags any.
    filter : {"kalman", "fut", "huber"}
        The filter with which this fit forecasts.
    """

    model: Model
    y: Floats = field(repr=False)
    params: Floats
    objective: float
    converged: bool
    flagged: Mask = field(repr=False)
    filter: FilterName

    @property
    def named_params(self) -> dict[str, float]:
        """The estimates by name."""
        return dict(zip(self.model.parameters(self.y), self.params.tolist(), strict=True))

    def smooth(self) -> Smoothed:
        """Return the most likely path, through the gaps and past the flagged rows."""
        robustness = HUBER if self.filter == "huber" else PLAIN
        system = self.model.system(self.params, self.y)
        return kalman.kalman_smoother(self.y, system, self.flagged, robustness)

    def forecast(self, y: ArrayLike, filter: FilterName | Robustness | None = None) -> Filtered:
        """Predict each row of new data from the new rows before it, at the fitted parameters.

        Parameters
        ----------
        y : array-like of shape (n, p)
        filter : {"kalman", "fut", "huber"} or Robustness, optional
            By default the fit's own. ``"fut"``, the fast-updating threshold, flags and skips a
            row that is far from its prediction, and doubles its own uncertainty each time.

        Examples
        --------
        >>> y = np.random.default_rng(0).normal(size=(120, 2)).cumsum(axis=0)
        >>> y[110] += 30
        >>> forecast = fit_classical(y[:100]).forecast(y[100:], "fut")
        >>> bool(forecast.flagged[10])
        True
        >>> forecast.msfe(without=forecast.flagged) < 5 < 50 < forecast.msfe()
        True
        """
        y, p = as_series(y), self.y.shape[1]
        if y.shape[1] != p or np.isnan(y).all():
            raise InputError(f"The new data need {p} columns, and at least one observed row.")
        self.model.check_series(y)
        filter = self.filter if filter is None else filter
        if not isinstance(filter, Robustness):
            fut = Robustness(np.sqrt(special.chdtri(p, FUT_TAIL)), FUT_INFLATION)
            filters = {"kalman": PLAIN, "fut": fut, "huber": HUBER}
            check_choice("filter", filter, list(filters))
            filter = filters[filter]
        return kalman.kalman_filter(y, self.model.system(self.params, y), robustness=filter)

    def plot(self, degrees: bool | None = None) -> "Figure":
        """Draw the rows, the flagged ones and the smoothed path: on a map, if y has two columns.

        `degrees` says whether those are longitude and latitude. By default they are, if in range.
        """
        return figures.plot_fit(self.y, {"smoothed": self.smooth().path}, self.flagged, degrees)

    def plot_forecast(
        self, y: ArrayLike, filter: FilterName | Robustness | None = None
    ) -> "Figure":
        """Draw new rows, what `forecast` expected of each, and those that it flagged."""
        return figures.plot_forecast(self.forecast(y, filter))


def fit_classical(y: ArrayLike, model: Model | None = None) -> Fit:
    """Fit a model by maximum likelihood, trusting every row.

    The objective is the negative log-likelihood, without its term in 2π.

    Parameters
    ----------
    y : array-like of shape (n, p)
        A row a time step, with NaN in gaps.
    model : Model, optional
        By default `Dcrw`.

    Examples
    --------
    >>> y = np.random.default_rng(0).normal(0, 3, (2000, 2)).cumsum(axis=0)
    >>> round(fit_classical(y).named_params["q_x"])
    9
    """
    return _fit(*check_problem(y, model), likelihood_loss)


def fit_huber(y: ArrayLike, model: Model | None = None) -> Fit:
    """Fit a model by a likelihood in which far rows count for less (Crevits and Croux 2019).

    The parameters are those of `fit_classical`.

    Examples
    --------
    >>> y = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0)
    >>> y[50] += 100
    >>> [bool(fit(y).params[1:].sum() < 10) for fit in (fit_classical, fit_huber)]
    [False, True]
    """
    y, model = check_problem(y, model)
    return _fit(y, model.for_huber_filter(), huber_loss)


def fit_trimmed(y: ArrayLike, model: Model | None = None, trim: float = 0.05) -> Fit:
    """Fit a model by the likelihood of all but the farthest rows (Crevits and Croux 2019).

    `trim` is the share of rows to leave out. The other parameters are those of `fit_classical`.

    Examples
    --------
    >>> y = np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0)
    >>> y[50] += 100
    >>> bool(fit_trimmed(y).params[1:].sum() < 10)
    True
    """
    check_share("trim", trim)
    y, model = check_problem(y, model)
    return _fit(y, model.for_huber_filter(), partial(trimmed_loss, trim=trim))


def likelihood_loss(filtered: Filtered) -> float:
    """Return the negative log-likelihood of the rows used, without its term in 2π."""
    return float(filtered.scores[filtered.used].sum() / 2)


def huber_loss(filtered: Filtered) -> float:
    """Return a row's mean loss, which grows only linearly with a large distance."""
    (n, p), used = filtered.innovations.shape, filtered.used
    knee = np.sqrt(special.chdtri(p, HUBER_TAIL))
    # Dividing by the loss of a good row keeps the variances unbiased.
    mean_distance = np.sqrt(2) * special.poch(p / 2, 0.5)
    expected = (
        p / 2 * special.chdtr(p + 2, knee**2)
        + knee * mean_distance * special.chdtrc(p + 1, knee**2)
        - knee**2 / 2 * HUBER_TAIL
    )
    losses = special.huber(knee, filtered.distances[used]) * p / (2 * expected)
    return float((filtered.log_determinants[used] / 2 + losses).sum() / n)


def trimmed_loss(filtered: Filtered, trim: float) -> float:
    """Return a row's mean loss, without the share `trim` that is farthest from its prediction."""
    (n, p), rows = filtered.innovations.shape, np.flatnonzero(filtered.used)
    n_kept = int(np.ceil((1 - trim) * len(rows))) - 1
    rows = rows[np.argpartition(filtered.distances[rows], n_kept)[:n_kept]]
    squares = filtered.distances[rows] ** 2 / special.chdtr(p + 2, special.chdtri(p, trim))
    return float((filtered.log_determinants[rows] + squares).sum() / (2 * n * (1 - trim)))


def minimise(
    y: Floats, model: Model, skip: Mask, loss: Loss = likelihood_loss, near: Floats | None = None
) -> Fit:
    """Find the parameters with the least loss, from those `near` them or the model's own start."""
    start, low, high = np.array(list(model.parameters(y).values()), dtype=float).T
    scale, is_plain = np.where(start == 0, 1.0, np.abs(start)), loss is likelihood_loss
    if near is not None:  # In units of about a standard error, the first steps are the right size.
        scale = np.maximum(np.abs(near), scale / 10) / np.sqrt(len(y))
    bounds = optimize.Bounds(low / scale, high / scale)

    def loss_at(point: Floats) -> float:
        system = model.system(point * scale, y)
        value = loss(kalman.run_filter(y, system, skip, PLAIN if is_plain else HUBER))
        return value if np.isfinite(value) else IMPOSSIBLE_LOSS

    def with_gradient(point: Floats) -> tuple[float, Floats]:
        value, gradient = cast(Dcrw, model).loss(point * scale, y, skip)
        return (value, gradient * scale) if np.isfinite(value) else (IMPOSSIBLE_LOSS, 0 * point)

    search = partial(optimize.minimize, method="L-BFGS-B", bounds=bounds)
    first = (start if near is None else near) / scale
    if is_plain:
        options = {"ftol": TOLERANCE, "maxiter": MAX_ITERATIONS}
        options |= {} if near is None else {"gtol": NEAR_TOLERANCE * np.sqrt(len(y))}
        exact = type(model) is Dcrw  # A subclass may have a system of its own.
        found = search(with_gradient if exact else loss_at, first, jac=exact, options=options)
        # At this tolerance a search often ends in a failed line search, at the optimum.
        converged = found.nit < MAX_ITERATIONS
    else:  # The loss has kinks and jumps: step over them, and finish without a gradient.
        found = search(loss_at, first, jac="3-point", options={"finite_diff_rel_step": COARSE_STEP})
        options = {"maxiter": MAX_ITERATIONS * len(start)}
        found = search(loss_at, found.x, method="Nelder-Mead", options=options)
        converged = bool(found.success)
    if found.fun >= IMPOSSIBLE_LOSS:
        raise InputError(
            "The likelihood cannot be computed at the model's starting values. "
            "Check that its noise covariances are positive there."
        )
    filter: FilterName = "kalman" if is_plain else "huber"
    return Fit(model, y, found.x * scale, float(found.fun), converged, skip, filter)


def check_problem(y: ArrayLike, model: Model | None) -> tuple[Floats, Model]:
    """Return the series and its model, or raise if they cannot be fitted."""
    y, model = as_series(y), Dcrw() if model is None else model
    if not isinstance(model, Model):
        raise InputError(f"{model!r} is not a model. Give an instance, such as Dcrw().")
    model.check_series(y)
    n_observed = np.count_nonzero(~np.isnan(y[:, 0]))
    if n_observed < 2 or n_observed <= len(parameters := model.parameters(y)):
        raise InputError(f"y has {n_observed} observed rows. Give more than there are parameters.")
    for name, (start, low, high) in parameters.items():
        if not (low <= start <= high and np.isfinite(start)):
            raise InputError(f"The parameter {name} starts at {start}, outside {low} to {high}.")
    starts = np.array([start for start, _, _ in parameters.values()], float)
    kalman.as_system(model.system(starts, y), y)
    return y, model


def check_share(name: str, share: object) -> None:
    """Raise unless `share` could be the share of outliers."""
    if not isinstance(share, float | int) or not 0 <= share < 0.5:
        raise InputError(f"{name} is {share!r}. Give a share of the rows, from 0 to below 0.5.")


def _fit(y: Floats, model: Model, loss: Loss) -> Fit:
    fit = minimise(y, model, np.zeros(len(y), dtype=bool), loss)
    if not fit.converged:
        message = "The search for the parameters stopped early. Try other starting values."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return fit
