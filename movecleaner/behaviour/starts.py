"""Starting values: fit the model without covariates from several, and keep the best."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from movecleaner.arrays import Floats, Mask
from movecleaner.behaviour.laplace import maximise
from movecleaner.behaviour.likelihood import Likelihood, Structure, linear_values
from movecleaner.behaviour.sequences import KNOWN, Sequences
from movecleaner.checks import check_choice

STAY = 0.9  # The starting probability of staying in a state.
TRIAL_ROWS = 10_000  # Starts are tried on about this many rows, which tell good ones from bad.
TRIAL_RUN = 200  # Those rows come in runs of this many, to show how states persist.
TRIAL_ITERATIONS = 150
SPLITS = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)  # Quantiles at which a state may end.
MAX_STARTS = 22  # All the splits for three states, and a selection for more.


def find_start(
    structure: Structure, sequences: Sequences, given: Mapping[str, ArrayLike] | None
) -> Floats:
    """Return coefficients for `structure`, with its states in order and every effect at zero."""
    held = structure.fixed, structure.forbidden
    plain = Structure(structure.n_states, structure.families, {}, sequences.table, *held)
    leading = sequences.table[next(iter(plain.families))].to_numpy()
    run = np.cumsum(~np.isnan(leading)) // TRIAL_RUN
    trial = sequences.take(run % (run[-1] * TRIAL_RUN // TRIAL_ROWS + 1) == 0)
    likelihood = Likelihood(plain, trial)

    groupings = _groupings(leading, plain.n_states)
    if KNOWN in sequences.table:  # The known rows also say which group is which state.
        known = [sequences.table[KNOWN].to_numpy() == state + 1 for state in range(plain.n_states)]
        groupings = [known, *(_matched(groups, known) for groups in groupings)]
    starts = [_from_groups(plain, sequences, groups) for groups in groupings]
    if given is not None:
        starts = [_with_given(plain, starts[0], given)]
    precision = np.eye(plain.size) * len(trial.table) / plain.n_states
    fits = [maximise(likelihood, start, precision, TRIAL_ITERATIONS, 1e-3) for start in starts]
    # Drop fits that still climb steeply: a state on one repeated value has no finite maximum.
    with np.errstate(all="ignore"):
        sound = [fit for fit in fits if abs(likelihood(fit[0])[1]).max() < len(trial.table) ** 0.5]
    sound = [fit for fit in sound if not likelihood.collapsed(fit[0])] or fits
    if not likelihood.may_relabel and KNOWN not in sequences.table:
        # What the user fixed or forbade is meant for states in order of their steps.
        sound = [fit for fit in sound if (np.diff(likelihood.order(fit[0])) > 0).all()] or sound
    best = max(sound, key=lambda fit: fit[1])[0]
    if likelihood.may_relabel:
        best = plain.relabelled(best, likelihood.order(best))

    start = np.zeros(structure.size)
    for name, matrix in structure.matrices(sequences.table).items():
        n_fixed = len((predictor := structure.predictors[name]).design.names)
        constant = matrix.mean(axis=0)[:n_fixed]  # Orthonormal columns project by their means.
        start[predictor.places[:, :n_fixed]] = best[plain.predictors[name].places] * constant
    return start


def _groupings(leading: Floats, n_states: int) -> list[list[Mask]]:
    """Return ways to sort the rows into states by the leading variable, equal shares first."""
    seen = np.flatnonzero(~np.isnan(leading))
    share = np.full(len(leading), np.nan)
    share[seen[np.argsort(leading[seen], kind="stable")]] = np.arange(len(seen)) / len(seen)
    even = np.arange(1, n_states) / n_states
    splits = list(combinations(SPLITS, n_states - 1))
    splits = [tuple(even), *splits[:: len(splits) // MAX_STARTS + 1], tuple(even**0.5)]
    return [
        [(share >= low) & (share < high) for low, high in zip((0, *cuts), (*cuts, 1), strict=True)]
        for cuts in dict.fromkeys(splits)
    ]


def _matched(groups: list[Mask], known: list[Mask]) -> list[Mask]:
    overlap = [[np.sum(group & rows) for group in groups] for rows in known]
    return [groups[i] for i in linear_sum_assignment(overlap, maximize=True)[1]]


def _from_groups(plain: Structure, sequences: Sequences, groups: list[Mask]) -> Floats:
    start = np.full(plain.size, np.log((1 - STAY) / STAY / max(plain.n_states - 1, 1)))
    for variable, family in plain.families.items():
        x = sequences.table[variable].to_numpy()
        samples = [x[group & ~np.isnan(x)] for group in groups]
        rough = [family.start(own if len(own) > 1 else x[~np.isnan(x)]) for own in samples]
        for name, values in zip(plain.names_of(variable), np.transpose(rough), strict=True):
            predictor = plain.predictors[name]
            start[predictor.places[:, 0]] = predictor.link.forward(values) / predictor.unit
    return start


def _with_given(plain: Structure, start: Floats, given: Mapping[str, ArrayLike]) -> Floats:
    for name, values in given.items():
        check_choice("A name in start", name, plain.parameters)
        predictor = plain.predictors[name]
        linear = linear_values(f"start[{name!r}]", values, predictor.link, plain.n_states)
        start[predictor.places[~np.isnan(linear), 0]] = linear[~np.isnan(linear)] / predictor.unit
    return start
