"""A fitted model in words and tables."""

from collections.abc import Mapping

import pandas as pd

from movecleaner.behaviour.constraints import KNOWN
from movecleaner.behaviour.estimates import coefficient_table, smooth_table
from movecleaner.behaviour.fitting import Estimate
from movecleaner.behaviour.likelihood import TRANSITION, Structure
from movecleaner.behaviour.sequences import Sequences
from movecleaner.citations import PACKAGE, counted, with_references


class Summary(str):
    """Text that shows its line breaks at a prompt too."""

    __repr__ = str.__str__


class Account:
    """What was fitted, and what was found: as tables, a summary and a methods paragraph."""

    def __init__(self, structure: Structure, sequences: Sequences, fit: Estimate) -> None:
        self.structure, self.fit, self.filled = structure, fit, sequences.filled
        self.table, self.n_draws = (draws := sequences.draws())[0].table, len(draws)
        self.n_animals = self.table.iloc[:, 0].nunique()
        self.n_observed = self.table[list(structure.families)].notna().any(axis=1).sum()
        self.n_parameters = structure.n_ordinary + len(fit.log_weights)
        self.aic = 2 * (self.n_parameters - fit.log_likelihood)
        self.coefficients = coefficient_table(structure, fit)
        self.smooths = smooth_table(structure, fit)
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
        text = [f"{_short(r.estimate)} ({_interval(r.low, r.high)})" for r in found.itertuples()]
        by_name = pd.Series(text).groupby(found["parameter"], sort=False)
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


def _interval(low: float, high: float) -> str:
    return "no interval" if pd.isna(low) else f"{_short(low)} to {_short(high)}"


def _table(table: pd.DataFrame, missing: str) -> str:
    return table.to_string(float_format=_short, na_rep=missing)


def _short(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
