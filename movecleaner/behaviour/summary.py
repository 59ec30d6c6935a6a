"""A fitted model in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from movecleaner.behaviour.likelihood import TRANSITION

if TYPE_CHECKING:
    from movecleaner.behaviour.model import HiddenMarkovModel


class Summary(str):
    """Text that shows its line breaks at a prompt too."""

    __repr__ = str.__str__


def summarise(model: HiddenMarkovModel) -> Summary:
    """Describe the data, the fit, the states and the covariates' effects."""
    structure, table = model.structure_, model.sequences_.draws()[0].table
    kind = "Marginal log-likelihood" if len(model.smooths_) else "Log-likelihood"
    formulas = {n: p.design.formula for n, p in structure.predictors.items() if p.design.covariates}
    n_observed = table[list(structure.families)].notna().any(axis=1).sum()
    lines = [
        f"Hidden Markov model. States: {model.n_states}; animals: {table.iloc[:, 0].nunique():,}; "
        f"rows: {len(table):,}, of which {n_observed:,} observed",
        "; ".join(f"{variable}: {family.name}" for variable, family in structure.families.items()),
        *(f"{name} {formula}" for name, formula in formulas.items()),
        f"{kind} {model.log_likelihood_:.2f}; AIC {model.aic_:.2f}; "
        + ("converged" if model.converged_ else "DID NOT CONVERGE"),
    ]
    if model.n_draws_ > 1:
        lines.append(
            f"Pooled over {model.n_draws_} draws by Rubin's rules; the likelihood is their mean"
        )
    if model.steadied_:
        lines.append(
            f"Held by a weak prior, as the data do not bound them: {', '.join(model.steadied_)}"
        )
    lines += [
        f"{name} was missing for {count // model.n_draws_:,} steps, and filled in"
        for name, count in model.filled_.items()
        if count
    ]

    found = model.predict_parameters()
    found["text"] = [
        f"{_short(row.estimate)} ({_interval(row.low, row.high)})" for row in found.itertuples()
    ]
    is_move = found["parameter"] == TRANSITION
    labels = [f"state {state + 1}" for state in range(model.n_states)]
    states = {
        name: list(own) for name, own in found[~is_move].groupby("parameter", sort=False).text
    }
    states["share of rows"] = [f"{share:.0%}" for share in model.predict_proba().mean()]
    moves = found["text"][is_move].to_numpy().reshape(model.n_states, -1)
    held = ", ".join(f"{name} = {_short(at)}" for name, at in model.typical_covariates().items())
    lines += [
        "",
        f"States, with 95% intervals{f', at {held}' if held else ''}",
        pd.DataFrame(states, labels).T.to_string(),
        "",
        "Probability of going from (row) to (column) in one step",
        pd.DataFrame(moves, labels, labels).to_string(),
    ]
    if formulas:
        terms = model.coefficients_
        terms = terms[terms.index.get_level_values("parameter").isin(formulas)]
        lines += ["", "Coefficients, on the scale of the link", _table(terms, "unbounded")]
    if len(model.smooths_):
        smooths = model.smooths_.dropna(axis=1, how="all").round({"edf": 2})
        lines += ["", "Smooths and random effects", _table(smooths, "")]
    return Summary("\n".join(lines))


def _interval(low: float, high: float) -> str:
    return "no interval" if pd.isna(low) else f"{_short(low)} to {_short(high)}"


def _table(table: pd.DataFrame, missing: str) -> str:
    return table.to_string(float_format=_short, na_rep=missing)


def _short(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
