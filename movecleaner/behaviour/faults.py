"""Tell the user what is doubtful in a model's data, or in its fit."""

import warnings

import numpy as np

from movecleaner.behaviour.fitting import Estimate
from movecleaner.behaviour.likelihood import Likelihood, Structure
from movecleaner.behaviour.sequences import Sequences
from movecleaner.errors import ConvergenceWarning, InputError, MovecleanerWarning

MIN_STATE_ROWS = 5  # Fewer observations cannot show a state's mean, spread and persistence.
OFTEN_MISSING, MOSTLY_MISSING = 0.05, 0.5  # Shares of a covariate: worth a warning, and refused.


def check_covariates(sequences: Sequences, variables: list[str]) -> None:
    """Warn of a covariate that is often missing, and refuse one that mostly is."""
    n_observed = sequences.table[variables].notna().any(axis=1).sum()
    for name, count in sequences.filled.items():
        lack = f"The covariate {name!r} is missing for {count:,} of {n_observed:,} steps"
        if count > MOSTLY_MISSING * n_observed:
            raise InputError(
                f"{lack} ({count / n_observed:.0%}), so its effect would be that of made-up "
                "values. Fill it in yourself, fit only the rows that have it, or take it out."
            )
        if count > OFTEN_MISSING * n_observed:
            warnings.warn(f"{lack}. They take its previous value.", MovecleanerWarning, 3)


def warn_of_faults(fit: Estimate, structure: Structure, sequences: Sequences) -> None:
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
    seen = sequences.table[list(structure.families)].notna().any(axis=1)
    states = Likelihood(structure, sequences).viterbi(fit.coefficients)
    counts = np.bincount(states[seen], minlength=structure.n_states)
    for state in np.flatnonzero(counts < MIN_STATE_ROWS):
        warnings.warn(
            f"State {state + 1} is all but empty, with {counts[state]} of {seen.sum():,} "
            "observations. Clean the track first, or use fewer states.",
            MovecleanerWarning,
            stacklevel=3,
        )
