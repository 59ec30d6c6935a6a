"""A hidden Markov model, as a paragraph for the methods of a paper."""

from typing import Any

from movecleaner.citations import PACKAGE, counted, with_references


def hmm_methods(model: Any, *about_steps: object) -> str:
    """Describe a fitted `HiddenMarkovModel`, with any sentences on how its steps were made."""
    structure, table = model.structure_, model.sequences_.draws()[0].table
    n_steps = table[list(structure.families)].notna().any(axis=1).sum()
    families = [f"{f.name.replace('_', ' ')} for {name}" for name, f in structure.families.items()]
    formulas = [
        f"{n} {p.design.formula}" for n, p in structure.predictors.items() if p.design.covariates
    ]
    sentences = [
        f"With {PACKAGE}, we fitted a hidden Markov model with {counted(model.n_states, 'state')} "
        f"(Zucchini et al. 2016) to {counted(n_steps, 'step')} of "
        f"{counted(table.iloc[:, 0].nunique(), 'animal')}, by maximum likelihood.",
        *about_steps,
        f"The distributions were {' and '.join(families).replace('mises', 'Mises')}.",
        formulas and f"Covariates entered as {'; '.join(formulas)}.",
        len(model.smooths_)
        and "Smooths and random effects were penalised, with weights chosen by the Laplace "
        "marginal likelihood (Wood 2017; Michelot 2025).",
        model.fixed and f"We held these parameters fixed: {dict(model.fixed)}.",
        len(model.forbidden) and f"We forbade the switches {list(model.forbidden)}.",
        model.known_states is not None and "The states of some steps were given as known.",
        model.steadied_
        and f"A weak prior held the switches {', '.join(model.steadied_)} (Gelman et al. 2008).",
        model.n_draws_ > 1
        and f"To allow for location error, fits to {model.n_draws_} random paths were pooled "
        "(Rubin 1987; McClintock 2017).",
        "States were decoded by the Viterbi algorithm.",
        not model.converged_ and "The fit did not converge.",
    ]
    return with_references(sentences)
