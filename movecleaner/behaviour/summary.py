"""A fitted model in tables and in words, with its uncertainty."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.behaviour.distributions import DIRECTION, wrap
from movecleaner.behaviour.fitting import Estimate
from movecleaner.behaviour.likelihood import TRANSITION, Structure, stationary, transition_matrices
from movecleaner.behaviour.sequences import KNOWN, Sequences, beside
from movecleaner.citations import PACKAGE, counted, with_references

STATIONARY = "stationary"
N_DRAWS = 2000  # The ends of a 95% interval are then good to 0.06 standard errors.
CHUNK_ROWS = 200  # Bounds the memory that the draws take.
UNBOUNDED_SHARE = 0.1  # A coefficient that lies this much along unbounded directions has no error.
UNBOUNDED_STEP = 3.0  # The data allow far more along such a direction: an interval must hold this.


class Summary(str):
    """Text that shows its line breaks at a prompt too."""

    __repr__ = str.__str__


class Account:
    """What was fitted, and what was found: as tables, a summary and a methods paragraph."""

    def __init__(self, structure: Structure, sequences: Sequences, fit: Estimate) -> None:
        self.structure, self.fit, self.filled = structure, fit, sequences.filled
        self.table, self.n_draws = (draws := sequences.draws())[0].table, len(draws)
        self.n_animals, self.n_observed = self.table.iloc[:, 0].nunique(), draws[0].seen.sum()
        self.coefficients = _coefficient_table(structure, fit)
        self.smooths = _smooth_table(structure, fit)
        self.n_parameters = len(self.coefficients) + len(fit.log_weights)
        self.aic = 2 * (self.n_parameters - fit.log_likelihood)
        designs = {name: predictor.design for name, predictor in structure.predictors.items()}
        self.formulas = {n: f"{n} {each.formula}" for n, each in designs.items() if each.covariates}
        self.families = "; ".join(f"{n}: {each.name}" for n, each in structure.families.items())

    def methods(self, *about_steps: object) -> str:
        """Describe the fit for a paper, with any sentences on how its steps were made."""
        structure, steadied = self.structure, ", ".join(self.fit.steadied)
        sentences = [
            f"With {PACKAGE}, we fitted a hidden Markov model (Zucchini et al. 2016) with "
            f"{counted(structure.n_states, 'state')} to {counted(self.n_observed, 'step')} of "
            f"{counted(self.n_animals, 'animal')} ({self.families}), by maximum likelihood, and "
            "decoded the states by the Viterbi algorithm.".replace("von_mises", "von Mises"),
            *about_steps,
            self.formulas and f"Covariates entered as {'; '.join(self.formulas.values())}.",
            len(self.smooths)
            and "Smooths and random effects were penalised, with weights chosen by the Laplace "
            "marginal likelihood (Wood 2017; Michelot 2025).",
            structure.fixed and f"We held these parameters fixed: {dict(structure.fixed)}.",
            len(structure.forbidden) and f"We forbade the switches {list(structure.forbidden)}.",
            KNOWN in self.table and "The states of some steps were given as known.",
            steadied and f"A weak prior held the switches {steadied} (Gelman et al. 2008).",
            self.n_draws > 1
            and f"Fits to {self.n_draws} random paths were pooled (Rubin 1987; McClintock 2017).",
            not self.fit.converged and "The fit did not converge.",
        ]
        return with_references(sentences)

    def summary(self, found: pd.DataFrame, shares: pd.Series, at: Mapping[str, object]) -> Summary:
        """Describe the data, the fit, and the parameters that were `found` `at` some covariates."""
        fit, n_states, steadied = self.fit, self.structure.n_states, ", ".join(self.fit.steadied)
        estimate, low, high = (found[name].map(_short) for name in ("estimate", "low", "high"))
        intervals = (low + " to " + high).where(found["low"].notna(), "no interval")
        by_name = (estimate + " (" + intervals + ")").groupby(found["parameter"], sort=False)
        states = {name: own.to_numpy() for name, own in by_name}
        moves = states.pop(TRANSITION).reshape(n_states, -1)
        states["share of rows"] = shares.map("{:.0%}".format).to_numpy()
        labels = [f"state {state + 1}" for state in range(n_states)]
        held = ", ".join(f"{name} = {_short(value)}" for name, value in at.items())
        terms = self.coefficients[self.coefficients.index.isin(self.formulas, level="parameter")]
        smooths = self.smooths.dropna(axis=1, how="all").round({"edf": 2})
        lines = [
            f"Hidden Markov model. States: {n_states}; animals: {self.n_animals:,}; "
            f"rows: {len(self.table):,}, of which {self.n_observed:,} observed",
            self.families,
            *self.formulas.values(),
            f"{'Marginal log' if len(smooths) else 'Log'}-likelihood {fit.log_likelihood:.2f}; "
            f"AIC {self.aic:.2f}; {'converged' if fit.converged else 'DID NOT CONVERGE'}",
            self.n_draws > 1
            and f"Pooled over {self.n_draws} draws by Rubin's rules; the likelihood is their mean",
            steadied and f"Held by a weak prior, as the data do not bound them: {steadied}",
            *(
                count and f"{name} was missing for {count // self.n_draws:,} steps, and filled in"
                for name, count in self.filled.items()
            ),
            f"\nStates, with 95% intervals{f', at {held}' if held else ''}",
            pd.DataFrame(states, labels).T.to_string(),
            "\nProbability of going from (row) to (column) in one step",
            pd.DataFrame(moves, labels, labels).to_string(),
            len(terms)
            and f"\nCoefficients, on the scale of the link\n{_table(terms, 'unbounded')}",
            len(smooths) and f"\nSmooths and random effects\n{_table(smooths, '')}",
        ]
        return Summary("\n".join(map(str, filter(None, lines))))


def _table(table: pd.DataFrame, missing: str) -> str:
    return table.to_string(float_format=_short, na_rep=missing)


def _short(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def parameter_table(
    account: Account, covariates: pd.DataFrame, level: float, seed: int
) -> pd.DataFrame:
    """Return every parameter at each row of `covariates`, with an interval from normal draws.

    The draws do not vary in the unbounded directions, so what depends on those has no interval.
    """
    structure, (coefficients, covariance, unbounded) = account.structure, account.fit[:3]
    draws = np.random.default_rng(seed).multivariate_normal(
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
                numbers = np.broadcast_to(_with_interval(own, level), (len(rows), 3))
                table = pd.DataFrame(numbers, rows, ["estimate", "low", "high"])
                tables.append(pd.DataFrame({"parameter": name, "state": label, **table}))
    found = pd.concat(tables).sort_index(kind="stable")
    return beside(covariates.iloc[found.index].reset_index(drop=True), found.reset_index(drop=True))


def _with_interval(sample: Floats, level: float) -> Floats:
    """Return each row's estimate and interval, which is NaN if its probes spread wider than it."""
    probed, drawn = sample[:, :-N_DRAWS], sample[:, -N_DRAWS:]
    low, high, *ends = np.quantile(drawn, [0.025, 0.975, (1 - level) / 2, (1 + level) / 2], axis=1)
    return np.c_[sample[:, 0], np.where(np.ptp(probed, axis=1) > high - low, np.nan, ends).T]


def _coefficient_table(structure: Structure, fit: Estimate) -> pd.DataFrame:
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


def _smooth_table(structure: Structure, fit: Estimate) -> pd.DataFrame:
    """Return each penalised term's degrees of freedom, and each random effect's deviation."""
    rows, freedom, first = [], fit.degrees_of_freedom, 0
    for name, label, penalty, places in structure.penalties():
        sd = np.exp(-fit.log_weights[first] / 2) * structure.predictors[name].unit
        edf = freedom[places].sum() + penalty.n_free
        rows.append((name, label, penalty.name, edf, sd * (penalty.unit or np.nan)))
        first += len(penalty.matrices)
    table = pd.DataFrame(rows, columns=["parameter", "state", "term", "edf", "sd"])
    return table.set_index(["parameter", "state", "term"])
