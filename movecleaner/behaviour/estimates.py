"""A fit's parameters, coefficients and smooths as tables, with their uncertainty."""

from itertools import product

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.behaviour.distributions import DIRECTION, wrap
from movecleaner.behaviour.fitting import Estimate
from movecleaner.behaviour.likelihood import TRANSITION, Structure, stationary, transition_matrices
from movecleaner.behaviour.sequences import beside

STATIONARY = "stationary"
N_DRAWS = 2000  # The ends of a 95% interval are then good to 0.06 standard errors.
CHUNK_ROWS = 200  # Bounds the memory that the draws take.
UNBOUNDED_SHARE = 0.1  # A coefficient that lies this much along unbounded directions has no error.
UNBOUNDED_STEP = 3.0  # The data allow far more along such a direction: an interval must hold this.


def parameter_table(
    structure: Structure, fit: Estimate, covariates: pd.DataFrame, level: float, seed: int
) -> pd.DataFrame:
    """Return every parameter at each row of `covariates`, with an interval from normal draws.

    The draws do not vary in the unbounded directions, so what depends on those has no interval.
    """
    rng, (coefficients, covariance, unbounded) = np.random.default_rng(seed), fit[:3]
    draws = rng.multivariate_normal(
        coefficients, covariance, N_DRAWS, method="eigh", check_valid="ignore"
    )
    probes = coefficients + UNBOUNDED_STEP * np.vstack([unbounded.T, -unbounded.T])
    sample = np.vstack([coefficients, probes, draws]).T  # The estimate comes first.
    matrices, n_states = structure.matrices(covariates), structure.n_states
    states = [str(state + 1) for state in range(n_states)]
    tables = []
    for first in range(0, len(covariates), CHUNK_ROWS):
        rows = np.arange(first, min(first + CHUNK_ROWS, len(covariates)))
        values = {}
        for name, predictor in structure.predictors.items():
            matrix = matrices[name][rows] if predictor.design.covariates else matrices[name]
            values[name] = drawn = predictor.values(sample, matrix)
            if predictor.link == DIRECTION:
                drawn += wrap(drawn[..., :1]) - drawn[..., :1]
        shape = values[TRANSITION].shape[1:]
        moves = transition_matrices(values[TRANSITION].reshape(-1, np.prod(shape)), n_states)
        values[TRANSITION] = moves.reshape(-1, *shape).round(30)  # A forbidden move is 0.
        values[STATIONARY] = stationary(moves)[0].T.reshape(-1, *shape)
        for name, drawn in values.items():
            labels = map(" > ".join, product(states, states)) if name == TRANSITION else states
            for label, own in zip(labels, drawn, strict=True):
                low, high = _interval(own[:, -N_DRAWS:], own[:, :-N_DRAWS], level)
                numbers = {"estimate": own[:, 0], "low": low, "high": high}
                numbers = {key: np.broadcast_to(each, len(rows)) for key, each in numbers.items()}
                tables.append(pd.DataFrame({"parameter": name, "state": label, **numbers}, rows))
    found = pd.concat(tables).sort_index(kind="stable")
    return beside(covariates.iloc[found.index].reset_index(drop=True), found.reset_index(drop=True))


def _interval(drawn: Floats, probed: Floats, level: float) -> Floats:
    """Return the ends of each row's interval, or NaN if the probes spread wider than the draws."""
    ends = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=1)
    usual_width = np.ptp(np.quantile(drawn, [0.025, 0.975], axis=1), axis=0)
    return np.where(np.ptp(probed, axis=1) > usual_width, np.nan, ends)


def coefficient_table(structure: Structure, fit: Estimate) -> pd.DataFrame:
    """Return the ordinary terms' coefficients, on the scale of the link."""
    rows, (coefficients, covariance, unbounded) = [], fit[:3]
    for name, predictor in structure.predictors.items():
        design = predictor.design
        for label, places in predictor.estimated():
            own = places[: len(design.names)]
            for term, weights in zip(design.names, design.to_named * predictor.unit, strict=True):
                error = np.sqrt(max(weights @ covariance[np.ix_(own, own)] @ weights, 0))
                if np.sum((weights @ unbounded[own]) ** 2) > UNBOUNDED_SHARE * weights @ weights:
                    error = np.nan
                estimate = weights @ coefficients[own]
                if predictor.link == DIRECTION and term == "Intercept":
                    estimate = wrap(estimate)
                rows.append((name, label, term, estimate, error))
    table = pd.DataFrame(rows, columns=["parameter", "state", "term", "estimate", "error"])
    return table.set_index(["parameter", "state", "term"])


def smooth_table(structure: Structure, fit: Estimate) -> pd.DataFrame:
    """Return each penalised term's degrees of freedom, and each random effect's deviation."""
    rows, freedom, first = [], fit.degrees_of_freedom, 0
    for name, label, penalty, places in structure.penalties():
        sd = np.exp(-fit.log_weights[first] / 2) * structure.predictors[name].unit
        edf = freedom[places].sum() + penalty.n_free
        rows.append((name, label, penalty.name, edf, sd * (penalty.unit or np.nan)))
        first += len(penalty.matrices)
    table = pd.DataFrame(rows, columns=["parameter", "state", "term", "edf", "sd"])
    return table.set_index(["parameter", "state", "term"])
