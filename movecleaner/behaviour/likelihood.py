"""A model's coefficients, and the likelihood of some sequences as a function of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.behaviour import recursions
from movecleaner.behaviour.distributions import IDENTITY, LEAST_SPREAD, Family, Link
from movecleaner.behaviour.formulas import Design, Matrix
from movecleaner.behaviour.sequences import KNOWN, Sequences
from movecleaner.behaviour.smooths import Penalty
from movecleaner.checks import check_choice
from movecleaner.errors import InputError

TRANSITION = "transition"
LEAST_ODDS = 1e-9  # No move is quite impossible, so no row's likelihood can round to zero.
FORBIDDEN_ODDS = 1e-100  # Above zero for the same reason, but no observation can outweigh it.


@dataclass(frozen=True)
class Predictor:
    """One formula, with a row of coefficients for each state, or for each move between two."""

    design: Design
    link: Link
    labels: list[str]
    first: int  # Its place among the model's coefficients.
    unit: float  # What a coefficient of 1 stands for, where the link leaves units.
    held: Floats  # Each label's fixed linear predictor, or NaN. Its coefficients then do nothing.

    @property
    def free(self) -> Mask:
        """The labels that are estimated."""
        return np.isnan(self.held)

    @property
    def places(self) -> Ints:
        """The positions of its coefficients, with a row for each label."""
        shape = len(self.labels), self.design.size
        return self.first + np.arange(shape[0] * shape[1]).reshape(shape)

    def estimated(self) -> list[tuple[str, Ints]]:
        """Return each label that is not held, with the positions of its coefficients."""
        return list(compress(zip(self.labels, self.places, strict=True), self.free))

    def values(self, coefficients: Floats, matrix: Matrix) -> Floats:
        """Return the parameter, with a row for each label and a column for each of the matrix's.

        Coefficients with a second axis, of draws, give the result a third.
        """
        linear = np.empty((len(self.labels), matrix.shape[0], *coefficients.shape[1:]))
        for row, own, held in zip(linear, coefficients[self.places], self.held, strict=True):
            row[:] = matrix @ (own * self.unit) if np.isnan(held) else held
        return self.link.inverse(linear)

    def gradient(self, by_linear: Floats, matrix: Matrix) -> Floats:
        """Turn derivatives by the linear predictors into derivatives by the coefficients."""
        if not self.design.covariates:
            return np.where(self.free, by_linear.sum(axis=1), 0) * self.unit
        transposed = matrix.T
        by_label = [transposed @ row for row in by_linear]
        return np.where(self.free[:, None], by_label, 0).ravel() * self.unit


class Structure:
    """The states, distributions and formulas of a model, and the order of its coefficients."""

    def __init__(
        self,
        n_states: int,
        families: Mapping[str, Family],
        formulas: Mapping[str, str],
        table: pd.DataFrame,
        fixed: Mapping[str, ArrayLike] | None = None,
        forbidden: Sequence[Any] = (),
    ) -> None:
        self.n_states, self.families = n_states, families
        self.fixed, self.forbidden = {} if fixed is None else fixed, forbidden
        self.parameters = [name for variable in families for name in self.names_of(variable)]
        for name in self.fixed:
            check_choice("A name in fixed", name, self.parameters)
        self.predictors: dict[str, Predictor] = {}
        self.size = 0
        designs = {text: Design(text, table) for text in {"~ 1", *formulas.values()}}

        def add(name: str, link: Link, labels: list[str], unit: float, held: Floats) -> None:
            design = designs[formulas.get(name, "~ 1")]
            self.predictors[name] = Predictor(design, link, labels, self.size, unit, held)
            self.size += len(labels) * design.size

        states = [str(state + 1) for state in range(n_states)]
        for variable, family in families.items():
            for parameter, link in family.links.items():
                unit = float(table[variable].std()) if link == IDENTITY else 1.0
                name = f"{variable}.{parameter}"
                held = linear_values(f"fixed[{name!r}]", self.fixed.get(name), link, n_states)
                add(name, link, states, unit, held)
        moves = [f"{i} > {j}" for i, j in permutations(states, 2)]
        add(TRANSITION, IDENTITY, moves, 1.0, _held_moves(forbidden, moves))
        allowed = np.eye(n_states, dtype=bool)
        allowed[~allowed] = self.predictors[TRANSITION].free
        # If some state cannot be reached again, animals do not start in the stationary shares.
        self.recurs = connected_components(allowed, connection="strong")[0] == 1

    def names_of(self, variable: str) -> list[str]:
        """Return the names of a variable's parameters."""
        return [f"{variable}.{parameter}" for parameter in self.families[variable].links]

    def matrices(self, table: pd.DataFrame) -> dict[str, Matrix]:
        """Return each predictor's design matrix."""
        designs = {predictor.design for predictor in self.predictors.values()}
        built = {design: design.matrix(table) for design in designs}
        return {name: built[predictor.design] for name, predictor in self.predictors.items()}

    def penalties(self) -> list[tuple[str, str, Penalty, Ints]]:
        """Return each penalty's parameter and label, itself, and its coefficients' positions."""
        found = []
        for name, predictor in self.predictors.items():
            for label, places in predictor.estimated():
                rest = places[len(predictor.design.names) :]
                for penalty in predictor.design.penalties:
                    found.append((name, label, penalty, rest[: penalty.size]))
                    rest = rest[penalty.size :]
        return found

    def relabelled(self, coefficients: Floats, order: Ints) -> Floats:
        """Return the coefficients of the same model, with its states taken in `order`."""
        moves = list(permutations(range(self.n_states), 2))
        move_order = np.array([moves.index((order[i], order[j])) for i, j in moves], dtype=int)
        places = [
            predictor.places[move_order if name == TRANSITION else order].ravel()
            for name, predictor in self.predictors.items()
        ]
        return coefficients[np.concatenate(places)]


def linear_values(name: str, values: Any, link: Link, n_states: int) -> Floats:
    """Return the user's values for each state on the scale of the link, or NaN for None."""
    try:
        given = np.broadcast_to(np.array(values, dtype=float), n_states)
    except (TypeError, ValueError):
        given = np.full(n_states, np.inf)
    with np.errstate(all="ignore"):
        linear = link.forward(given)
    if (np.isfinite(linear) == np.isnan(given)).any():
        raise InputError(
            f"{name} is {values!r}. Give one possible value, or one for each of the "
            f"{n_states} states, with None for those to estimate."
        )
    return linear


def _held_moves(forbidden: Sequence[Any], labels: list[str]) -> Floats:
    """Return log odds of minus infinity for the forbidden moves, and NaN for the others."""
    try:
        pairs = (move.split(">") if isinstance(move, str) else move for move in forbidden)
        moves = [" > ".join(str(state).strip() for state in pair) for pair in pairs]
    except TypeError:
        moves = [""]
    if not set(moves) <= set(labels):
        raise InputError(
            f"forbidden is {forbidden!r}. Give pairs of different states, counted from 1, "
            "such as [(1, 3), (3, 1)]."
        )
    return np.where(np.isin(labels, moves), -np.inf, np.nan)


def transition_matrices(log_odds: Floats, n_states: int) -> Floats:
    """Return the probabilities [from, to, row], given each move's log odds against staying."""
    odds = np.ones((n_states, n_states, log_odds.shape[1]))
    free = np.exp(np.minimum(log_odds, 100))
    least = np.where(np.isneginf(log_odds), FORBIDDEN_ODDS, LEAST_ODDS)
    odds[~np.eye(n_states, dtype=bool)] = (free + least) / (1 + LEAST_ODDS * free)
    return odds / odds.sum(axis=1, keepdims=True)


def stationary(moves: Floats) -> tuple[Floats, Floats]:
    """Return the stationary probabilities [row, state], and the matrices whose sums they are."""
    # If forbidden moves cut some states off, the matrix is singular without this tiny addition.
    leaks = np.eye(len(moves)) * (1 + 1e-14)
    inverse = np.linalg.inv(leaks - moves.transpose(2, 0, 1) + 1).astype(float)
    return inverse.sum(axis=1).clip(np.finfo(float).eps), inverse


class Posterior(NamedTuple):
    """What the forward and backward passes find."""

    log_likelihood: float
    forecast: Floats  # [state, row], given the earlier rows.
    smoothed: Floats  # [state, row], given all rows.
    by_log_odds: Floats  # The derivative by each move's linear predictor.


class Likelihood:
    """Call it with coefficients to get the log-likelihood and its exact gradient."""

    def __init__(self, structure: Structure, sequences: Sequences) -> None:
        self.structure, self.sequences, self.bounds = structure, sequences, sequences.bounds
        self.matrices = structure.matrices(sequences.table)
        self._observed = {}
        for variable in set(structure.families) & set(sequences.table):
            seen = ~np.isnan(x := sequences.table[variable].to_numpy(dtype=float))
            self._observed[variable] = np.where(seen, x, x[seen][0] if seen.any() else 1), seen
        self._possible = None  # For each state and row, where some rows' states are known.
        if KNOWN in sequences.table:
            known = sequences.table[KNOWN].to_numpy()
            self._possible = np.isnan(known) | (known == np.arange(structure.n_states)[:, None] + 1)
        self._last: dict[str, tuple[bytes, tuple[Floats, list[Floats]]]] = {}

    @property
    def may_relabel(self) -> bool:
        """Whether the states' numbers are free, as the user has said nothing of any one state."""
        held = (predictor.held for predictor in self.structure.predictors.values())
        return self._possible is None and all(len(np.unique(each)) <= 1 for each in held)

    def __call__(self, coefficients: Floats) -> tuple[float, Floats]:
        posterior = self.posterior(coefficients)
        by_linear = {TRANSITION: posterior.by_log_odds}
        for variable in self.structure.families:
            scores = self._density(coefficients, variable)[1]
            for name, score in zip(self.structure.names_of(variable), scores, strict=True):
                by_linear[name] = posterior.smoothed * score
        gradient = [
            predictor.gradient(by_linear[name], self.matrices[name])
            for name, predictor in self.structure.predictors.items()
        ]
        return posterior.log_likelihood, np.concatenate(gradient)

    def animal_of_coefficients(self) -> Ints:
        """Return the one animal on which each coefficient acts, as a random effect does, or -1."""
        found = np.full(self.structure.size, -1)
        codes = pd.factorize(self.sequences.table.iloc[:, 0])[0]
        for name, matrix in self.matrices.items():
            if (predictor := self.structure.predictors[name]).design.penalties:
                by_animal = sparse.eye_array(codes.max() + 1).tocsr()[codes].T
                acts = (by_animal @ abs(matrix)).toarray() > 0
                found[predictor.places] = np.where(acts.sum(axis=0) == 1, acts.argmax(axis=0), -1)
        return found

    def values(self, coefficients: Floats, name: str) -> Floats:
        """Return one parameter, for each label and row."""
        return self.structure.predictors[name].values(coefficients, self.matrices[name])

    def parameters(self, coefficients: Floats, variable: str) -> list[Floats]:
        """Return the parameters of a variable's distribution."""
        return [self.values(coefficients, name) for name in self.structure.names_of(variable)]

    def chain(self, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the transition matrices, and `stationary` of those at each sequence's start."""
        n = self.structure.n_states
        moves = transition_matrices(self.values(coefficients, TRANSITION), n)
        first = moves.take(self.bounds[:-1], axis=2, mode="clip")
        if self.structure.recurs:
            return moves, *stationary(first)
        return moves, np.full((first.shape[2], n), 1 / n), np.zeros((first.shape[2], n, n))

    def posterior(self, coefficients: Floats) -> Posterior:
        """Run the forward and backward passes."""
        log_densities = self._log_densities(coefficients)
        peaks = log_densities.max(axis=0)  # Taken out, so that an extreme step cannot underflow.
        moves, initial, inverse = self.chain(coefficients)
        evidence, forecast, smoothed, counts = recursions.forward_backward(
            np.exp(log_densities - peaks), moves, initial, self.bounds
        )
        # The first row's matrix also sets the start: d(initial) = initial d(moves) inverse.
        first = np.minimum(self.bounds[:-1], moves.shape[2] - 1)
        pull = np.einsum("sjk,ks->js", inverse, smoothed[:, self.bounds[:-1]] / initial.T)
        np.add.at(counts.T, first, (initial.T[:, None] * moves[:, :, first] * pull).T)
        odds = moves / np.diagonal(moves).T[:, None]
        by_log_odds = counts - moves * counts.sum(axis=1, keepdims=True)
        by_log_odds *= 1 - LEAST_ODDS * (odds + 1 / odds)  # The odds level off at their limits.
        total = float(peaks.sum() + np.log(evidence).sum())
        return Posterior(total, forecast, smoothed, by_log_odds[~np.eye(len(moves), dtype=bool)])

    def residuals(self, coefficients: Floats) -> dict[str, Floats]:
        """Return each observation's normal score, forecast from the rows before it."""
        forecast, tiny, scores = self.posterior(coefficients).forecast, np.finfo(float).eps, {}
        for variable, family in self.structure.families.items():
            x, seen = self._observed[variable]
            share = (forecast * family.cdf(x, *self.parameters(coefficients, variable))).sum(axis=0)
            scores[variable] = np.where(seen, ndtri(share.clip(tiny, 1 - tiny)), np.nan)
        return scores

    def viterbi(self, coefficients: Floats) -> Ints:
        """Return the likeliest states, counted from 0."""
        moves, initial, _ = self.chain(coefficients)
        log_densities = self._log_densities(coefficients)
        return recursions.viterbi(log_densities, np.log(moves), np.log(initial), self.bounds)

    def order(self, coefficients: Floats) -> Ints:
        """Return the states by increasing mean of the first variable."""
        variable, family = next(iter(self.structure.families.items()))
        means = family.mean(*self.parameters(coefficients, variable))
        return np.argsort(means.mean(axis=1), kind="stable")

    def collapsed(self, coefficients: Floats) -> str | None:
        """Return a variable in which some state has closed in on one value, if there is one."""
        for variable, family in self.structure.families.items():
            x = self._observed[variable][0]
            with np.errstate(all="ignore"):
                spread = family.spread(x, *self.parameters(coefficients, variable))
            if not (np.median(spread, axis=1) > LEAST_SPREAD).all():
                return variable
        return None

    def _log_densities(self, coefficients: Floats) -> Floats:
        total = np.zeros((self.structure.n_states, len(self.sequences.table)))
        for variable in self.structure.families:
            total += self._density(coefficients, variable)[0]
        return total if self._possible is None else np.where(self._possible, total, -np.inf)

    def _density(self, coefficients: Floats, variable: str) -> tuple[Floats, list[Floats]]:
        """Return log densities and scores, kept because most calls vary other coefficients."""
        predictors = [self.structure.predictors[name] for name in self.structure.names_of(variable)]
        key = b"".join(coefficients[predictor.places].tobytes() for predictor in predictors)
        if variable not in self._last or self._last[variable][0] != key:
            x, seen = self._observed[variable]
            family = self.structure.families[variable]
            log_density, scores = family.log_density(x, *self.parameters(coefficients, variable))
            self._last[variable] = key, (log_density * seen, [score * seen for score in scores])
        return self._last[variable][1]
