"""Fit a model from a start: order its states, hold runaway effects, and pool over draws."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.behaviour.distributions import DIRECTION, wrap
from movecleaner.behaviour.laplace import NO_INFORMATION, Fit, Prior, fit_marginal
from movecleaner.behaviour.likelihood import TRANSITION, Likelihood, Structure
from movecleaner.errors import ConvergenceWarning, InputError, MovecleanerWarning
from movecleaner.tracks.parallel import Progress

# An effect has run away if it changes the log odds by this much (the odds 60,000-fold), and has a
# standard error over this.
RUNAWAY_LOG_ODDS, RUNAWAY_ERROR = 11.0, 2.0
# The prior that then steadies a switch, on the log odds: the standard deviation of the effect of
# one standard deviation of a covariate, and of the intercept (after Gelman et al. 2008).
EFFECT_SD, INTERCEPT_SD = 2.5, 10.0
MIN_STATE_ROWS = 5  # Fewer observations cannot show a state's mean, spread and persistence.


class Estimate(NamedTuple):
    """Coefficients and their uncertainty. `Fit` explains the last four fields."""

    coefficients: Floats
    covariance: Floats
    unbounded: Floats  # Directions that the data do not bound, as columns.
    steadied: list[str]  # The switches that needed the prior.
    log_likelihood: float
    converged: bool
    log_weights: Floats
    degrees_of_freedom: Floats


@np.errstate(all="ignore")  # A state that collapses is reported at the end.
def estimate(
    likelihood: Likelihood, start: Floats, max_iter: int, progress: Progress | None
) -> Estimate:
    """Fit the model. A switch whose effects run away gets a weak prior, and the fit is redone."""
    structure, moves = likelihood.structure, likelihood.structure.predictors[TRANSITION]
    penalties = [(at, each.matrices) for *_, each, at in structure.penalties()]
    prior = Prior(likelihood.animal_of_coefficients(), penalties)
    precision = np.zeros(structure.size)

    def steadied(coefficients: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(coefficients)
        return value - float(precision @ coefficients**2) / 2, gradient - precision * coefficients

    ordinary = moves.places[:, : len(moves.design.names)]
    sds = np.where(np.equal(moves.design.names, "Intercept"), INTERCEPT_SD, EFFECT_SD)
    # A runaway effect distorts the other switches too, so each new attempt begins at the start.
    while True:
        fit = fit_marginal(steadied, prior, start, max_iter, progress)
        runs_away = _runs_away(likelihood, fit, ordinary)
        if not (runs_away & (precision[ordinary[:, 0]] == 0)).any():
            break
        precision[ordinary[runs_away]] = sds**-2
    order = likelihood.order(fit.coefficients)
    if likelihood.may_relabel and (np.diff(order) < 0).any():
        start, precision = (structure.relabelled(v, order) for v in (fit.coefficients, precision))
        fit = fit_marginal(steadied, prior, start, max_iter, progress)
    if collapsed := likelihood.collapsed(fit.coefficients):
        raise InputError(
            f"A state closed in on one repeated value of {collapsed!r}, so it is no behaviour. "
            "Positions that were interpolated or coarsely rounded do this. Leave them out, or "
            "use a longer interval or fewer states."
        )
    return Estimate(
        fit.coefficients,
        *fit.covariance(),
        [move for move, at in zip(moves.labels, ordinary, strict=True) if precision[at[0]]],
        float(fit.log_likelihood + precision @ fit.coefficients**2 / 2),
        fit.converged,
        fit.log_weights,
        fit.degrees_of_freedom(),
    )


def _runs_away(likelihood: Likelihood, fit: Fit, ordinary: Ints) -> Mask:
    """Return the switches whose ordinary terms have a vast effect, which the data do not bound."""
    effects = likelihood.matrices[TRANSITION][:, : ordinary.shape[1]] @ fit.coefficients[ordinary].T
    is_vast = np.ptp(np.quantile(effects, [0.01, 0.99], axis=0), axis=0) > RUNAWAY_LOG_ODDS
    if not is_vast.any():
        return is_vast
    covariance, unbounded = fit.covariance()
    variances = covariance.diagonal() + (unbounded**2).sum(axis=1) / NO_INFORMATION
    return is_vast & (variances[ordinary].max(axis=1) > RUNAWAY_ERROR**2)


def pool(estimates: Sequence[Estimate], structure: Structure) -> Estimate:
    """Combine the fits to several draws of the same tracks by Rubin's (1987) rules."""
    if (n_draws := len(estimates)) == 1:
        return estimates[0]
    vectors = np.array([each.coefficients for each in estimates])
    for predictor in structure.predictors.values():
        if predictor.link == DIRECTION and predictor.design.names[0] == "Intercept":
            at = predictor.places[:, 0]
            mean = np.angle(np.exp(1j * vectors[:, at]).mean(axis=0))
            vectors[:, at] = mean + wrap(vectors[:, at] - mean)

    _, covariances, unbounded, steadied, values, converged, *rest = zip(*estimates, strict=True)
    return Estimate(
        vectors.mean(axis=0),
        np.mean(covariances, axis=0) + (1 + 1 / n_draws) * np.cov(vectors.T),
        np.hstack(unbounded),
        sorted(set().union(*steadied)),
        float(np.mean(values)),
        all(converged),
        *(np.mean(each, axis=0) for each in rest),
    )


def warn_of_faults(fit: Estimate, likelihood: Likelihood) -> None:
    """Warn of steadied switches, a search that did not converge, and empty states."""
    if fit.steadied:
        warnings.warn(
            f"The switches {', '.join(fit.steadied)} never or always happen at some values of "
            "the covariates (separation), so the data do not bound their effects. A weak prior "
            "holds those: trust their direction, but not their size.",
            MovecleanerWarning,
            stacklevel=3,
        )
    if not fit.converged:
        warnings.warn(
            "The fit did not converge, so its estimates cannot be trusted. Try fewer states or "
            "terms, your own start=, or a higher max_iter.",
            ConvergenceWarning,
            stacklevel=3,
        )
    states = likelihood.viterbi(fit.coefficients)[likelihood.sequences.seen]
    counts = np.bincount(states, minlength=likelihood.structure.n_states)
    for state in np.flatnonzero(counts < MIN_STATE_ROWS):
        warnings.warn(
            f"State {state + 1} is all but empty, with {counts[state]} of {len(states):,} "
            "observations. Clean the track first, or use fewer states.",
            MovecleanerWarning,
            stacklevel=3,
        )
