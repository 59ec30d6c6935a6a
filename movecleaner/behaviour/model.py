"""The hidden Markov model, as its users see it."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from movecleaner.arrays import Floats
from movecleaner.behaviour import figures, recursions
from movecleaner.behaviour.distributions import FAMILIES, Family, Positive, WithZeros
from movecleaner.behaviour.fitting import MIN_STATE_ROWS, estimate, pool, warn_of_faults
from movecleaner.behaviour.formulas import covariates_of
from movecleaner.behaviour.likelihood import TRANSITION, Likelihood, Structure
from movecleaner.behaviour.sequences import (
    KNOWN,
    Sequences,
    arrange,
    beside,
    check_covariates,
    known_states,
)
from movecleaner.behaviour.starts import find_start
from movecleaner.behaviour.summary import Account, Summary, parameter_table
from movecleaner.checks import check_choice, check_count, check_number
from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.tables.columns import describe_columns
from movecleaner.tracks.parallel import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_DISTRIBUTIONS = {"step": "gamma", "angle": "von_mises"}
MAPPINGS = {  # The parameters that take one, each with an example.
    "start": {"step.mean": [20, 500]},
    "fixed": {"angle.mean": 0},
    "formulas": {"step.mean": "~ x"},
    "distributions": {"step": "weibull"},
}
MAX_COEFFICIENTS = 2000  # Time grows with the cube; this many take hours.


@dataclass(eq=False, repr=False)
class HiddenMarkovModel(BaseEstimator):
    """Behavioural states, from steps and turns that are equally spaced in time.

    States are numbered from 1, by increasing mean step. Missing observations are skipped, and a
    missing covariate takes the animal's previous value, unless most are missing. Each animal starts
    in the stationary distribution of its first row.

    Parameters
    ----------
    n_states : int
    transition : str
        The formula, in mgcv's syntax, for the log odds of each move against staying.
    formulas : mapping of str to str, optional
        Formulas for observation parameters, such as ``{"step.mean": "~ s(depth)"}``.
    distributions : mapping of str to str or None, optional
        Changes to ``{"step": "gamma", "angle": "von_mises"}``, by column; None leaves one out.
        The choices, with their parameters, are ``gamma`` (mean, sd), ``weibull`` (shape, scale),
        ``von_mises`` (mean, kappa), ``wrapped_cauchy`` (mean, rho) and ``normal`` (mean, sd).
        The first two gain the probability ``zero`` if the column holds zeros.
    track : str, optional
        The column that tells the animals apart, where its name is not a usual one such as ``ID``.
    start : mapping of str to sequence, optional
        Starting values for each state, such as ``{"step.mean": [20, 500]}``, in place of a search.
    max_iter : int
        The most iterations of any one search.
    random_state : int
        Seeds the draws behind intervals. Fitting is not random.
    fixed : mapping of str to value or sequence, optional
        Parameters to hold: ``{"angle.mean": 0}``, or by state ``{"step.mean": [20, None]}``.
    forbidden : sequence of pairs, optional
        Switches that never happen, such as ``[(1, 3), (3, 1)]``.
    known_states : str, optional
        A column with the state of some rows, from 1, and nothing in the others. The states then
        keep those numbers.

    Attributes
    ----------
    log_likelihood_ : float
        With smooths or random effects, the Laplace marginal log-likelihood.
    aic_ : float
        It counts the unpenalised coefficients and the penalties' weights.
    converged_ : bool
    steadied_ : list of str
        The switches that the covariates predict perfectly, and that a weak prior holds.
    filled_ : dict of str to int
        How many steps had no value of each covariate.
    coefficients_ : DataFrame
        The ordinary terms' estimates and standard errors, on the scale of the link.
    smooths_ : DataFrame
        Each smooth's effective degrees of freedom, and each random effect's standard deviation.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> moving = np.arange(600) % 30 >= 20
    >>> table = pd.DataFrame({
    ...     "step": rng.gamma(4, np.where(moving, 500, 5)),
    ...     "angle": rng.vonmises(0, np.where(moving, 5, 0.5)),
    ... })
    >>> model = HiddenMarkovModel(n_states=2).fit(table)
    >>> model.predict(table).value_counts().to_dict()
    {1: 400, 2: 200}
    """

    n_states: int = 2
    transition: str = "~ 1"
    _: KW_ONLY
    formulas: Mapping[str, str] | None = None
    distributions: Mapping[str, str | None] | None = None
    track: Hashable | None = None
    start: Mapping[str, ArrayLike] | None = None
    max_iter: int = 500
    random_state: int = 0
    fixed: Mapping[str, ArrayLike] | None = None
    forbidden: Sequence[tuple[int, int]] = ()
    known_states: Hashable | None = None

    def fit(self, table: pd.DataFrame, progress: Progress | None = None) -> Self:
        """Estimate the model from a table with a row for each animal and time."""
        check_count("n_states", self.n_states)
        check_count("max_iter", self.max_iter)
        for name, example in MAPPINGS.items():
            if not isinstance(getattr(self, name), Mapping | None):
                raise InputError(f"{name} maps names to values, as in {example}.")
        families = self._families()
        sequences = self._arrange(table, families, fitting=True)
        structure = self._structure(families, sequences.table)
        check_covariates(sequences)
        draws = sequences.draws()
        start = find_start(structure, draws[0], self.start)
        fits = [estimate(Likelihood(structure, d), start, self.max_iter, progress) for d in draws]
        self.structure_, self.sequences_, self.n_draws_ = structure, sequences, len(draws)
        self._account = account = Account(structure, sequences, fit := pool(fits, structure))
        self.vector_, self.covariance_ = fit.coefficients, fit.covariance
        self.log_likelihood_, self.converged_ = fit.log_likelihood, fit.converged
        self.steadied_, self.filled_ = fit.steadied, dict(sequences.filled)
        self.n_parameters_, self.aic_ = account.n_parameters, account.aic
        self.coefficients_, self.smooths_ = account.coefficients, account.smooths
        warn_of_faults(fit, self._first_draw())
        return self

    def predict(self, table: pd.DataFrame | None = None) -> pd.Series:
        """Return the likeliest sequence of states (Viterbi), for `table` or the fitted rows."""
        likelihood = self._likelihood(table)
        found = likelihood.sequences.on_rows({"state": likelihood.viterbi(self.vector_) + 1}).state
        return found.astype("Int64" if found.hasnans else "int64")

    def predict_proba(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return each row's probability of each state, given all the animal's rows."""
        likelihood = self._likelihood(table)
        smoothed = likelihood.posterior(self.vector_).smoothed
        return likelihood.sequences.on_rows(dict(enumerate(smoothed, 1)))

    def pseudo_residuals(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return each observation's normal score, forecast from the rows before it.

        If the model is right, each column is standard normal and has no autocorrelation.
        """
        likelihood = self._likelihood(table)
        residuals = likelihood.sequences.on_rows(likelihood.residuals(self.vector_))
        residuals.iloc[~likelihood.sequences.own] = np.nan
        return residuals

    def predict_parameters(
        self, covariates: pd.DataFrame | Mapping[str, ArrayLike] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Predict the parameters, and the transition and stationary probabilities.

        Parameters
        ----------
        covariates : DataFrame or mapping of str to values, optional
            By default, one row of `typical_covariates`. Leave out the factor of a random effect
            to get the average animal.
        level : float
            The coverage of the intervals.

        Returns
        -------
        DataFrame
            The covariates, then ``parameter`` (``"step.mean"``, ..., ``"transition"`` or
            ``"stationary"``), ``state`` (``"1"``, or ``"1 > 2"``), ``estimate``, ``low``, ``high``.
            The last two are NaN where the data do not bound it, as for a switch that never happens.
        """
        check_is_fitted(self)
        check_number("level", level, below=1.0)
        if covariates is None:
            covariates = pd.DataFrame(self.typical_covariates(), index=[0])
        elif not isinstance(covariates, pd.DataFrame):
            covariates = self._as_table(covariates)
        if not len(covariates):
            raise InputError("covariates has no row to predict for.")
        return parameter_table(self._account, covariates, level, self.random_state)

    def typical_covariates(self) -> dict[str, object]:
        """Return each covariate's median or commonest level, except random effects' factors."""
        check_is_fitted(self)
        typical = {}
        for predictor in self.structure_.predictors.values():
            for name in predictor.design.needed:
                values = self.sequences_.table[name]
                is_label = name in predictor.design.factors
                typical[name] = values.mode()[0] if is_label else values.quantile(0.5, "lower")
        return typical

    def simulate(
        self, covariates: pd.DataFrame | int | None = None, random_state: int | None = 0
    ) -> pd.DataFrame:
        """Draw states and observations.

        Parameters
        ----------
        covariates : DataFrame or int, optional
            A row for each animal and time, or a number of rows if the model has no covariates.
            By default, the fitted rows.
        random_state : int or None

        Returns
        -------
        DataFrame
            The animal, the covariates, ``state`` and the observations, in order of animal and time.
        """
        check_is_fitted(self)
        sequences = self.sequences_
        if covariates is not None:
            table = covariates
            if not isinstance(table, pd.DataFrame):
                if names := self._covariates(sequences.table):
                    raise InputError(f"simulate needs a table with the columns {names}.")
                table = pd.DataFrame(index=range(table))
            track = name if (name := sequences.table.columns[0]) in table else None
            sequences = arrange(table, track, {}, self._covariates(table))
        likelihood = Likelihood(self.structure_, sequences)
        rng, n_rows = np.random.default_rng(random_state), len(sequences.table)
        chain = likelihood.chain(self.vector_)[:2]
        states = recursions.draw_states(rng.random(n_rows), *chain, sequences.bounds)
        given = sequences.table.drop(columns=[*self.structure_.families, KNOWN], errors="ignore")
        drawn = beside(given, pd.DataFrame({"state": states + 1}))
        for variable, family in self.structure_.families.items():
            by_state = likelihood.parameters(self.vector_, variable)
            parameters = [each[states, np.arange(n_rows) % each.shape[1]] for each in by_state]
            drawn[variable] = family.draw(rng, *parameters)
        return drawn

    def summary(self) -> Summary:
        """Return an account of the fit, to print."""
        found, shares = self.predict_parameters(), self.predict_proba().mean()
        return self._account.summary(found, shares, self.typical_covariates())

    @property
    def methods(self) -> str:
        """A paragraph on the fit, with its references, for a paper's methods."""
        return self._account.methods()

    def plot_densities(self) -> "Figure":
        """Draw each variable's histogram, under the states' densities."""
        return figures.plot_densities(self._first_draw(), self.vector_)

    def plot_residuals(self) -> "Figure":
        """Draw each variable's pseudo-residuals: a normal QQ plot, and their autocorrelation."""
        return figures.plot_residuals(self._first_draw(), self.vector_)

    def plot_effect(
        self, covariate: str, parameter: str = "stationary", **held: object
    ) -> "Figure":
        """Draw a parameter against a covariate, with 95% intervals.

        `parameter` is one of those of `predict_parameters`. The other covariates are typical,
        unless given as keywords.
        """
        held, predict = self.typical_covariates() | held, self.predict_parameters
        return figures.plot_effect(self._account, predict, covariate, parameter, held)

    def _as_table(self, covariates: Mapping[str, ArrayLike]) -> pd.DataFrame:
        try:
            single = all(np.ndim(values) == 0 for values in covariates.values())
            table = pd.DataFrame(covariates, index=[0] if single else None)
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                "covariates maps each name to one value, or to as many as the others, as in "
                "{'hour': range(24), 'ID': 'F1'}."
            ) from None
        # A misspelt animal would otherwise pass for the average one.
        known = self._covariates(self.sequences_.table)
        if unused := [name for name in covariates if name not in known]:
            warnings.warn(
                f"{unused[0]!r} changes nothing, as the model's covariates are {known}.",
                MovecleanerWarning,
                stacklevel=3,
            )
        return table

    def _families(self) -> dict[str, Family]:
        chosen = {**DEFAULT_DISTRIBUTIONS, **(self.distributions or {})}
        for variable, name in chosen.items():
            if name is not None:
                check_choice(f"The distribution of {variable!r}", name, list(FAMILIES))
        if not any(chosen.values()):
            raise InputError("distributions leaves nothing to observe. Name a column.")
        return {variable: FAMILIES[name] for variable, name in chosen.items() if name}

    def _covariates(self, table: pd.DataFrame) -> list[str]:
        texts = self.transition, *(self.formulas or {}).values()
        return list(dict.fromkeys(name for text in texts for name in covariates_of(text, table)))

    def _arrange(
        self, table: pd.DataFrame, families: Mapping[str, Family], fitting: bool
    ) -> Sequences:
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"The model takes a DataFrame, and this is a {type(table).__name__}.")
        known = self._known(table, fitting)
        return arrange(table, self.track, families, self._covariates(table), known=known)

    def _known(self, table: pd.DataFrame, fitting: bool) -> Floats | None:
        """Return each row's known state. A table to decode need not have any."""
        if self.known_states is None:
            return None
        if isinstance(self.known_states, Hashable) and self.known_states in table.columns:
            return known_states(table[self.known_states], self.n_states)
        if fitting:
            names = describe_columns(table)
            raise InputError(f"known_states must name one of the columns {names}.")
        return None

    def _structure(self, families: dict[str, Family], table: pd.DataFrame) -> Structure:
        for variable, family in families.items():
            if (n_values := table[variable].nunique()) < MIN_STATE_ROWS * self.n_states:
                raise InputError(
                    f"{variable!r} has {n_values} different values, and {self.n_states} states "
                    f"need at least {MIN_STATE_ROWS * self.n_states}. Give more data, or leave it "
                    f"out with distributions={{{variable!r}: None}}."
                )
            if isinstance(family, Positive) and (table[variable] == 0).any():
                families[variable] = WithZeros(family)
        formulas = {TRANSITION: self.transition, **(self.formulas or {})}
        structure = Structure(self.n_states, families, formulas, table, self.fixed, self.forbidden)
        for name in formulas:
            check_choice("A name in formulas", name, list(structure.predictors))
        if structure.size > MAX_COEFFICIENTS:
            raise InputError(
                f"The model has {structure.size:,} coefficients, and the limit is "
                f"{MAX_COEFFICIENTS:,}. Use fewer states, levels or terms, or a smaller k."
            )
        return structure

    def _first_draw(self) -> Likelihood:
        check_is_fitted(self)
        return Likelihood(self.structure_, self.sequences_.draws()[0])

    def _likelihood(self, table: pd.DataFrame | None) -> Likelihood:
        check_is_fitted(self)
        sequences, families = self.sequences_, self.structure_.families
        if table is not None:
            sequences = self._arrange(table, families, fitting=False)
            for variable, family in families.items():
                if isinstance(family, Positive):  # Fitted without zeros: take its shortest step.
                    shortest = self.sequences_.table[variable].min()
                    sequences.table[variable] = sequences.table[variable].replace(0.0, shortest)
        return Likelihood(self.structure_, sequences)
