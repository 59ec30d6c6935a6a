"""ROAMS: fit a state-space model and find its outliers together."""

import warnings
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats, Mask
from movecleaner.checks import check_count
from movecleaner.errors import ConvergenceWarning, InputError
from movecleaner.statespace import figures
from movecleaner.statespace.fits import Fit, check_problem, check_share, likelihood_loss, minimise
from movecleaner.statespace.kalman import Filtered, run_filter
from movecleaner.statespace.models import Model
from movecleaner.tracks.parallel import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALLEST_PENALTY = 2.0
MAX_PASSES = 50  # As published. Where the flags cycle, the result depends on this number.
# A fit starts from an earlier one's parameters if their flags differ in under this share of rows.
NEAR_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class RoamsFit(Fit):
    """ROAMS at one penalty. It has all that a `Fit` has.

    Attributes
    ----------
    penalty : float
        Lambda. A row is flagged if its score passes the square of this.
    bic : float
        Lower is better.
    converged : bool
        False if the flags kept changing, or took half of the rows. The fit can still be the best.
    """

    penalty: float
    bic: float

    @property
    def share_flagged(self) -> float:
        """The flagged share of the observed rows."""
        return float(self.flagged.sum() / np.count_nonzero(~np.isnan(self.y[:, 0])))

    @property
    def gamma(self) -> Floats:
        """The shift of each row: a flagged row less its prediction, and zero elsewhere."""
        return np.where(self.flagged[:, None], _filtered(self, self.flagged).innovations, 0.0)


@dataclass(frozen=True, eq=False)
class RoamsPath:
    """ROAMS along a range of penalties.

    Attributes
    ----------
    best : RoamsFit
        The chosen fit.
    fits : list of RoamsFit
        A fit for each penalty, from the smallest up.
    classical : Fit
        The fit that trusts every row.
    """

    best: RoamsFit
    fits: list[RoamsFit] = field(repr=False)
    classical: Fit = field(repr=False)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each penalty: the BIC, the flags, and the parameters."""
        return pd.DataFrame(
            {
                "penalty": fit.penalty,
                "bic": fit.bic,
                "n_flagged": int(fit.flagged.sum()),
                "share_flagged": fit.share_flagged,
                "converged": fit.converged,
                **fit.named_params,
            }
            for fit in self.fits
        )

    def plot(self) -> "Figure":
        """Draw the BIC, the flagged share and each row's shift against the penalty."""
        rows = np.logical_or.reduce([fit.flagged for fit in self.fits])
        shifts = np.array([np.linalg.norm(fit.gamma[rows], axis=1) for fit in self.fits])
        return figures.plot_path(self.table, shifts, self.best.flagged[rows], self.best.penalty)

    def plot_paths(self, degrees: bool | None = None) -> "Figure":
        """Draw the classical and the robust path together. See `Fit.plot`."""
        paths = {"classical": self.classical.smooth().path, "robust": self.best.smooth().path}
        return figures.plot_fit(self.best.y, paths, self.best.flagged, degrees)


def fit_roams(
    y: ArrayLike,
    model: Model | None = None,
    n_lambdas: int = 20,
    *,
    lambdas: ArrayLike | None = None,
    target_share: float | None = None,
    progress: Progress | None = None,
) -> RoamsPath:
    """Fit a state-space model with ROAMS, as published.

    At each penalty lambda, it fits the model without the flagged rows, flags the rows for which
    ``d² + log|S| > lambda²``, and repeats. ``d`` is a row's Mahalanobis distance from its
    prediction, and ``S`` the covariance of that. The result therefore depends on the unit of
    `y`. The rule was made for large animals, in degrees; ``gdf.move.fit_roams()`` has no unit.

    Parameters
    ----------
    y : array-like of shape (n, p)
        A row a time step, with NaN in gaps. Every row is used.
    model : Model, optional
        By default `Dcrw`.
    n_lambdas : int
        How many penalties to try, from 2 to the largest ``d`` of the classical fit.
    lambdas : array-like, optional
        The penalties to try, in place of those.
    target_share : float, optional
        Choose the fit whose flagged share is nearest to this, not the one with the lowest BIC.
    progress : callable, optional
        Called with the number of penalties done, and their total.

    Examples
    --------
    >>> y = np.random.default_rng(0).normal(0, 0.2, (100, 2)).cumsum(axis=0)
    >>> y[[30, 70]] += 5
    >>> np.flatnonzero(fit_roams(y).best.flagged)
    array([30, 70])
    """
    series, model = check_problem(y, model)
    if target_share is not None:
        check_share("target_share", target_share)

    classical = minimise(series, model, np.zeros(len(series), dtype=bool))
    known, scores = {0: classical}, _filtered(classical, classical.flagged).scores
    penalties = _spread_penalties(classical, n_lambdas) if lambdas is None else _given(lambdas)
    fits = []
    for penalty in penalties:
        fits.append(_fit_at(penalty, known, scores))
        if progress:
            progress(len(fits), len(penalties))
    warn_if_unsettled(best := _choose(fits, target_share))
    return RoamsPath(best, fits, classical)


def warn_if_unsettled(best: RoamsFit) -> None:
    """Warn if the chosen fit has not converged."""
    if not best.converged:
        warnings.warn(
            f"The chosen fit, at a penalty of {best.penalty:.2f}, has not converged: its flags or "
            "its parameters were still changing. Compare it with those at the penalties beside it.",
            ConvergenceWarning,
            stacklevel=3,
        )


def _fit_without(flagged: Mask, known: dict[int, Fit]) -> Fit:
    """Fit the series without some rows. The `known` fits are kept under their flags, as bits."""
    bits = int.from_bytes(np.packbits(flagged).tobytes())
    if bits not in known:
        n_differing, other = min(((bits ^ other).bit_count(), other) for other in known)
        near = known[other].params if n_differing <= NEAR_SHARE * len(flagged) else None
        known[bits] = minimise(known[0].y, known[0].model, flagged, near=near)
    return known[bits]


def _spread_penalties(classical: Fit, n_lambdas: int) -> list[float]:
    check_count("n_lambdas", n_lambdas, least=2)
    largest = np.nanmax(_filtered(classical, classical.flagged).distances)
    if not largest > SMALLEST_PENALTY:
        raise InputError(
            f"No row is more than {SMALLEST_PENALTY:g} standard deviations from its prediction, "
            "so ROAMS has nothing to flag. Use fit_classical."
        )
    return np.linspace(SMALLEST_PENALTY, largest, n_lambdas).tolist()


def _given(lambdas: ArrayLike) -> list[float]:
    penalties = np.unique(lambdas)
    if penalties.dtype.kind not in "iuf" or not len(penalties) or not (penalties > 0).all():
        raise InputError(f"lambdas is {lambdas!r}. Give one or more numbers above 0.")
    return penalties.astype(float).tolist()


def _fit_at(penalty: float, known: dict[int, Fit], scores: Floats) -> RoamsFit:
    """Flag rows and fit without them, by turns, from the classical fit and its `scores`."""
    fit = known[0]
    n_observed = np.count_nonzero(~np.isnan(fit.y[:, 0]))
    half = (n_observed + 1) // 2
    for passes in range(1, MAX_PASSES + 1):
        flagged = scores > penalty**2
        if flagged.sum() > half:
            flagged[np.argsort(-scores, kind="stable")[half:]] = False
        settled, swamped = np.array_equal(flagged, fit.flagged), fit.flagged.sum() >= half
        if settled or swamped or passes == MAX_PASSES:
            break
        fit = _fit_without(flagged, known)
        scores = _filtered(fit, flagged).scores
    loss = fit.objective if settled else likelihood_loss(_filtered(fit, flagged))
    bic = fit.flagged.sum() * np.log(n_observed) + 2 * loss
    converged = bool(fit.converged and settled and not swamped)
    fit = replace(fit, converged=converged, filter="fut")
    return RoamsFit(**vars(fit), penalty=penalty, bic=float(bic))


def _choose(fits: list[RoamsFit], target_share: float | None) -> RoamsFit:
    usable = [fit for fit in fits if fit.share_flagged < 0.5]
    if not usable:
        raise InputError(
            "Every penalty flags half of the rows. The published rule depends on the unit, and "
            "suits steps well below 1, as in degrees. Divide y by a constant, give larger "
            "lambdas, or use movecleaner.Roams, which works in any unit."
        )
    if target_share is None:
        return min(usable, key=lambda fit: fit.bic)
    return min(usable, key=lambda fit: (abs(fit.share_flagged - target_share), fit.bic))


def _filtered(fit: Fit, skip: Mask) -> Filtered:
    return run_filter(fit.y, fit.model.system(fit.params, fit.y), skip)
