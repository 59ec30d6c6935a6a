"""Fit the model to one track, and read the path off it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_choice, check_number
from movecleaner.errors import InputError
from movecleaner.statespace.ctcrw.banded import invert
from movecleaner.statespace.ctcrw.forecasts import Posterior, leave_one_out, one_step_residuals
from movecleaner.statespace.ctcrw.model import DRIFT, LOG_BETA, LOG_DIFFUSION, Fixes, of_classes
from movecleaner.statespace.ctcrw.pace import hold_path
from movecleaner.statespace.ctcrw.persistence import move_persistence
from movecleaner.statespace.ctcrw.prior import MAX_DF, ErrorPrior, make_prior, unit_free_priors
from movecleaner.statespace.ctcrw.search import USUAL_TOLERANCE, Search
from movecleaner.statespace.ctcrw.student import chance_of_missing, inverse
from movecleaner.statespace.ctcrw.widening import Widening, learn_widening

MIN_TIMES = 4
ERRORS = ("t", "gaussian")


class CtcrwFit:
    """A fitted track. Arrays follow the rows, columns and units that were given.

    Attributes
    ----------
    converged : bool
        Whether the search had stopped gaining.
    """

    def __init__(self, search: Search, labels: list[str], order: Ints) -> None:
        self.converged, self._search, self._labels = search.converged, search, labels
        self._fixes, self._theta, self._mode = search.fixes, search.theta, search.mode
        # The rows in time order, and each row's place in that order.
        self._order, self._rank = order, order.argsort()

    def __repr__(self) -> str:
        return f"<CtcrwFit: {len(self._rank):,} fixes, nll {self.nll:.2f}>"

    @property
    def nll(self) -> float:
        """The negative log-likelihood, with all its constants and without the prior."""
        return self._mode.nll

    @property
    def log_beta(self) -> float:
        """The log of the rate at which the velocity is forgotten."""
        return float(self._theta[LOG_BETA])

    @property
    def log_sigma(self) -> Floats:
        """The log of the intensity of the velocity's noise, on each axis."""
        return self._theta[LOG_DIFFUSION] + self.log_beta

    @property
    def drift(self) -> Floats:
        """The mean velocity on each axis."""
        return self._theta[DRIFT].copy()

    @property
    def classes(self) -> pd.DataFrame:
        """For each class, its number of fixes, its two scales and its degrees of freedom."""
        scales, tails = (self._theta[places] for places in of_classes(self._theta))
        table = pd.DataFrame(index=pd.Index(self._labels, name="class"))
        table["fixes"] = np.bincount(self._fixes.group)
        table[["scale_0", "scale_1"]] = np.exp(scales).reshape(-1, 2)
        return table.assign(df=np.where(tails < 1 / (2 * MAX_DF), np.inf, 1 / tails))

    @cached_property
    def params(self) -> pd.DataFrame:
        """Each parameter's ``estimate`` and standard error ``se``: NaN if fixed or at a bound."""
        labels, tails = self._labels, of_classes(self._theta)[1]
        covariance = self._search.covariance()
        variance = covariance.diagonal().copy()
        variance[LOG_DIFFUSION] += variance[LOG_BETA] + 2 * covariance[LOG_BETA, LOG_DIFFUSION]
        estimate, df = self._theta.copy(), self.classes["df"].to_numpy()
        estimate[LOG_DIFFUSION], estimate[tails] = self.log_sigma, df
        variance[tails] *= df**4
        names = ["log_beta", "log_sigma_0", "log_sigma_1", "drift_0", "drift_1"]
        names += [f"log_scale_{axis}[{label}]" for label in labels for axis in (0, 1)]
        names += [f"df[{label}]" for label in labels]
        se = np.sqrt(np.where(variance > 0, variance, np.nan))
        return pd.DataFrame({"estimate": estimate, "se": se}, index=names)

    @property
    def positions(self) -> Floats:
        """The most likely position at each fix, of shape (n, 2)."""
        return self._mode.path.positions[self._rank]

    @property
    def sd(self) -> Floats:
        """The standard deviations of `positions`, given the parameters."""
        covariances = invert(self._mode.steps, self._mode.hessian)[0]
        return np.sqrt(covariances[:, (0, 2), (0, 2)])[self._rank]

    def predict(self, t: ArrayLike) -> tuple[Floats, Floats]:
        """Return the most likely positions at any times, and their (n, 2, 2) covariances."""
        posterior = self.posterior(t)
        return posterior.states[:, ::2], posterior.covariances()

    def posterior(self, t: ArrayLike) -> Posterior:
        """Return the positions and velocities at any times, from which paths can be drawn."""
        return Posterior(_numbers("t", t).ravel(), self._fixes, self._theta, self._mode)

    def residuals(self, to_axes: Floats | None = None) -> Floats:
        """Return each fix's normal scores, forecast from the fixes before it. The first has none.

        They are on the axes of `y`, unless the (n, 2, 2) matrices `to_axes` turn those to others.
        """
        to_axes = np.tile(np.eye(2), (len(self._rank), 1, 1)) if to_axes is None else to_axes
        return one_step_residuals(self._mode, to_axes[self._order])[self._rank]

    def hold(self, within: Floats) -> None:
        """Bring the path no farther than this from each fix. NaN sets no limit."""
        held = hold_path(self._fixes, self._theta, self._mode, within[self._order])
        self._fixes, self._mode = self._search.fixes, self._search.mode = held

    def move_persistence(self, t: Floats, step: float) -> Floats:
        """Return the share of the velocity that outlasts a `step`, and its interval, at `t`."""
        return move_persistence(self._fixes.t, self._mode, step, t)

    def widening(self) -> Widening:
        """Return how much farther the path misses fixes that it was not shown than it expects."""
        return learn_widening(self._fixes, self._theta)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Return where the other fixes put the animal at each fix, with (n, 2, 2) covariances."""
        expected, covariance = leave_one_out(self._mode)
        return expected[self._rank], covariance[self._rank]

    def chance_of_missing(self, by: Floats) -> Floats:
        """Return the probability that each fix lies over `by` from the animal."""
        mode, by = self._mode, by[self._order]
        return chance_of_missing(mode.errors, *leave_one_out(mode), by)[self._rank]

    def median_errors(self) -> Floats:
        """Return the median length of each fix's error, were it round with the same variance."""
        errors = self._mode.errors
        squared = errors.squared_scales() / 2 * np.expm1(np.log(4) * errors.tail) / errors.tail
        return np.sqrt(squared)[self._rank]


def fit_ctcrw(
    t: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike | None = None,
    errors: str = "t",
    *,
    axes: ArrayLike | None = None,
    drift: bool = False,
    priors: Mapping[str, ErrorPrior] | None = None,
    robust: bool = False,
    tolerance: float = USUAL_TOLERANCE,
) -> CtcrwFit:
    """Fit a continuous-time correlated random walk to one track (Albertsen et al. 2015).

    The fit is in the units given, and uses every row. The two axes share beta and each has its
    sigma. Each class has two error scales and its degrees of freedom. A weak prior, which a few
    dozen fixes outweigh, keeps those of rare classes sensible.

    Parameters
    ----------
    t : array of shape (n,)
        Times as numbers, in any order. They may repeat.
    y : array of shape (n, 2)
        Positions on a plane.
    classes : array of shape (n,), optional
        The class of each fix: Argos's 3, 2, 1, 0, A, B and Z, G for GPS, or labels of your own.
    errors : {"t", "gaussian"}
        The distribution of the errors.
    axes : array of shape (n, 2, 2), optional
        The two axes of each fix's stated error, as columns one standard deviation long.
        The class's two scales then stretch these.
    drift : bool
        Fit a mean velocity too.
    priors : mapping of class to ErrorPrior, optional
        The usual errors, in the units of `y`. Those not given are guessed from the track.
    robust : bool
        Depart from the paper as ``gdf.move.smooth`` does: the pace varies along the track, the
        first velocity is like any other, the two sigmas are alike, no class is Gaussian, and the
        Hessian's determinant is that of weighted Gaussian fixes. Both axes need the same unit.
    tolerance : float
        The last search of a robust fit ends with the first step that promises less
        log-likelihood than this.

    Returns
    -------
    CtcrwFit

    Raises
    ------
    InputError
        If the arrays do not match, hold missing values, or have fewer than four distinct times.

    Examples
    --------
    >>> from movecleaner.statespace.ctcrw import simulate_ctcrw
    >>> rng = np.random.default_rng(0)
    >>> hours = np.sort(rng.uniform(0, 1000, 2000))
    >>> km = simulate_ctcrw(hours, beta=0.5, sigma=2) + 0.3 * rng.standard_normal((2000, 2))
    >>> fit = fit_ctcrw(hours, km)
    >>> np.exp([fit.log_beta, *fit.log_sigma]).round(1)
    array([0.4, 1.9, 1.9])
    """
    check_choice("errors", errors, ERRORS)
    check_number("tolerance", tolerance)
    t, y, classes, axes = _checked(t, y, classes, axes)
    names, group = np.unique(classes, return_inverse=True)
    order = np.lexsort([*axes.reshape(-1, 4).T, group, *y.T, t])  # The rows' order cannot matter.
    y = np.ascontiguousarray(y[order])  # The kernels are compiled for one layout.
    to_axes, group = inverse(axes[order]), group[order]
    labels, priors = names.tolist(), priors or {}
    if not priors.keys() >= set(labels):
        priors = {**unit_free_priors(y, to_axes, group, labels), **priors}
    usual = [priors[label] for label in labels]
    precise = np.isfinite([each.ceiling for each in usual])[group]
    fixes = Fixes(t[order], y, to_axes, group, precise, np.ones(len(t) - 1), bool(robust))
    prior = make_prior(fixes, usual, errors == "gaussian", drift)
    return CtcrwFit(Search(fixes, prior, tolerance), labels, order)


def _numbers(name: str, given: ArrayLike) -> Floats:
    values = np.asarray(given)
    try:
        # NumPy would turn dates into numbers of an unstated unit.
        values = (values.astype(str) if values.dtype.kind in "mM" else values).astype(float)
    except (TypeError, ValueError):
        example = "hours since the first fix" if name == "t" else "metres or degrees"
        raise InputError(f"{name} holds {values.dtype}. Give numbers, such as {example}.") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} has missing or infinite values. Drop those rows.")
    return values


def _checked(
    t: ArrayLike, y: ArrayLike, classes: ArrayLike | None, axes: ArrayLike | None
) -> tuple[Floats, Floats, NDArray[np.str_], Floats]:
    t, y = _numbers("t", t), _numbers("y", y)
    n = t.size
    classes = np.full(n, "") if classes is None else np.asarray(classes).astype(str)
    axes = np.tile(np.eye(2), (n, 1, 1)) if axes is None else _numbers("axes", axes)
    if (t.shape, y.shape, classes.shape, axes.shape) != ((n,), (n, 2), (n,), (n, 2, 2)):
        raise InputError(
            f"t, y, classes and axes have shapes {t.shape}, {y.shape}, {classes.shape} and "
            f"{axes.shape}. Give (n,), (n, 2), (n,) and (n, 2, 2)."
        )
    if (axes[:, 0, 0] * axes[:, 1, 1] == axes[:, 0, 1] * axes[:, 1, 0]).any():
        raise InputError("axes gives some fix an error of zero. Give each two distinct axes.")
    if (n_times := len(np.unique(t))) < MIN_TIMES:
        raise InputError(f"Too short to fit: fixes at {n_times} times, and {MIN_TIMES} are needed.")
    return t, y, classes, axes
