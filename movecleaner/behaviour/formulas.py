"""Formulas in mgcv's syntax become design matrices."""

import re
import warnings
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import sparse

from movecleaner.arrays import Floats
from movecleaner.behaviour.sequences import ANIMAL
from movecleaner.behaviour.smooths import make_smooth
from movecleaner.errors import InputError
from movecleaner.tables.columns import describe_columns

Matrix: TypeAlias = Floats | sparse.csr_array

MATHS = ("cos", "sin", "tan", "sqrt", "abs", "log1p")
R_NAMES: dict[str, Any] = {
    **{name: getattr(np, name) for name in (*MATHS, "pi")},
    "factor": TRANSFORMS["C"],
    "TRUE": True,
    "FALSE": False,
}
FUNCTIONS = ("s", "te", "c", "I", "poly", "scale", "factor", "C", "log", "log10", "exp", *MATHS)
TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|(?P<power>\^)
    |(?:`(?P<quoted>[^`]+)`|(?<![\w.])(?P<name>[^\W\d][\w.]*))(?P<after>\s*(?:\(|=(?!=)))?""",
    re.VERBOSE,
)
REDUNDANT = 1e-9  # A column of which less than this share is new repeats the earlier ones.
MAX_LEVELS = 200  # More usually means a column of numbers that was read as text.


def covariates_of(formula: str, table: pd.DataFrame) -> list[str]:
    """Return the columns that a formula names. `ANIMAL` counts, even without such a column.

    >>> covariates_of('~ cos(pi * hour) + s(ID, bs="re")', pd.DataFrame(columns=["ID", "hour"]))
    ['hour', 'ID']
    """
    if not isinstance(formula, str):
        raise InputError(f"A formula is text, such as '~ hour', not {formula!r}.")
    found = []
    for token in TOKEN.finditer(formula):
        name, after = token["quoted"] or token["name"], token["after"] or ""
        if after.endswith("(") and name not in FUNCTIONS:
            raise InputError(
                f"The formula {formula!r} calls {name}(). It may use {', '.join(FUNCTIONS)}."
            )
        if name and not after:
            if name in table.columns or name == ANIMAL:
                found.append(name)
            elif name not in ("pi", "TRUE", "FALSE", "True", "False"):
                raise InputError(
                    f"The formula {formula!r} names {name!r}, but the table has "
                    f"{describe_columns(table)}. Put a name with spaces or signs in `backticks`."
                )
    return list(dict.fromkeys(found))


class Design:
    """A formula, with the knots, levels and scales that it learned from a table.

    Its matrix holds the fixed columns, made orthonormal so that no fit depends on the covariates'
    units, and then the columns of each penalty.
    """

    covariates: list[str]  # The columns that it reads.
    needed: list[str]  # Those that it cannot predict without: all but random effects' factors.
    factors: set[str]  # Those that it takes as labels, though they may hold numbers.
    names: list[str]  # The fixed columns, as the formula gives them.
    to_named: Floats  # Turns coefficients of the orthonormal columns into coefficients of those.

    def __init__(self, formula: str, table: pd.DataFrame) -> None:
        self.formula, self.covariates = formula, covariates_of(formula, table)
        self.levels = {
            name: _levels(name, table[name])
            for name in self.covariates
            if is_bool_dtype(table[name]) or not is_numeric_dtype(table[name])
        }
        ordinary, smooths = _split_terms(formula)
        groups, self.needed = [], []
        for term in [*map(_term_text, ordinary), *smooths]:
            named = covariates_of(term, table)
            if named and "bs='re'" in term:  # Its factor comes first.
                groups.append(named.pop(0))
            self.needed += named
        coded = re.findall(r"\b(?:factor|C)\(\s*`?([^`,)]+)", formula)
        self.factors = {*self.levels, *groups, *map(str.strip, coded)}
        for name in self.factors.intersection(self.needed):
            _check_levels(formula, name, table[name])

        table = self._typed(table)
        self.smooths = [make_smooth(text, table) for text in smooths]
        self.penalties = [penalty for smooth in self.smooths for penalty in smooth.penalties]
        self._choose_fixed_columns(ordinary, table)
        self.size = len(self.names) + sum(penalty.size for penalty in self.penalties)

    def matrix(self, table: pd.DataFrame) -> Matrix:
        """Return a row for each row of `table`, or one for all if there are no covariates."""
        if not self.covariates:
            return np.ones((1, 1))
        fixed, penalised = self._columns(self._typed(table))
        fixed = fixed[:, self.kept] @ self.to_named
        if not penalised:
            return np.asfortranarray(fixed)
        return sparse.hstack([sparse.csr_array(fixed), *penalised], format="csr")

    def _choose_fixed_columns(self, ordinary: SimpleFormula, table: pd.DataFrame) -> None:
        """Drop the smooths' free columns that other terms cover, and whiten the rest."""
        columns = self._evaluate(ordinary, table)
        self.ordinary = columns.model_spec
        names = [*columns.columns, *(name for s in self.smooths for name in s.free_names)]
        fixed, _ = self._columns(table)
        self.kept = _independent_columns(fixed)
        if repeated := sorted(set(range(columns.shape[1])) - set(self.kept)):
            raise InputError(
                f"In the formula {self.formula!r}, {names[repeated[0]]} is constant or repeats "
                "other terms, so its effect cannot be estimated. Take it out."
            )
        if not self.kept:
            raise InputError(f"The formula {self.formula!r} needs an intercept or ordinary term.")
        self.names = [names[i] for i in self.kept]
        triangle = np.linalg.qr(fixed[:, self.kept], mode="r") / np.sqrt(len(table))
        self.to_named = np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None]).astype(float)

    def _typed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the covariates, as floats or as categories with the fitted levels first."""
        typed = pd.DataFrame(index=pd.RangeIndex(len(table)))
        for name in self.covariates:
            if name not in table.columns:
                if name in self.needed:
                    raise InputError(f"{self.formula!r} needs a column {name!r} to predict from.")
            elif name in self.levels:
                labels = table[name].astype(str).to_numpy()
                new = sorted({str(label) for label in pd.unique(labels)} - {*self.levels[name]})
                if new and name in self.needed:
                    raise InputError(
                        f"{self.formula!r} was fitted without the level {new[0]!r} of {name!r}. "
                        f"Its levels are {', '.join(self.levels[name])}."
                    )
                typed[name] = pd.Categorical(labels, [*self.levels[name], *new])
            else:
                typed[name] = pd.to_numeric(table[name], errors="coerce").to_numpy(dtype=float)
                if not np.isfinite(typed[name]).all():
                    raise InputError(f"{self.formula!r} needs a finite number in each {name!r}.")
        return typed

    def _columns(self, table: pd.DataFrame) -> tuple[Floats, list[sparse.csr_array]]:
        parts = [smooth.columns(table) for smooth in self.smooths]
        ordinary = self._evaluate(self.ordinary, table).to_numpy(dtype=float)
        return np.hstack([ordinary, *(free for free, _ in parts)]), [rest for _, rest in parts]

    def _evaluate(self, terms: Any, table: pd.DataFrame) -> Any:
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", DataMismatchWarning)
                columns = terms.get_model_matrix(table, context=R_NAMES, na_action="ignore")
        except (FormulaicError, DataMismatchWarning) as error:
            raise InputError(f"The formula {self.formula!r} cannot be used. {error}") from error
        if len(bad := columns.columns[~np.isfinite(columns.to_numpy(dtype=float)).all(axis=0)]):
            raise InputError(f"In the formula {self.formula!r}, {bad[0]} is not always finite.")
        return columns


def _levels(name: str, values: pd.Series) -> list[str]:
    if values.dtype.kind in "mM":
        raise InputError(f"The covariate {name!r} holds times. Use a number, such as the hour.")
    return [str(level) for level in pd.Categorical(values).remove_unused_categories().categories]


def _check_levels(formula: str, name: str, values: pd.Series) -> None:
    if (n_levels := values.nunique()) < 2:
        raise InputError(f"In the formula {formula!r}, {name!r} has only one level. Take it out.")
    if n_levels > MAX_LEVELS:
        raise InputError(
            f"In the formula {formula!r}, {name!r} has {n_levels:,} levels, such as "
            f"{str(values.iloc[0])!r}, and the limit is {MAX_LEVELS}. If they are numbers, convert "
            f'them with pd.to_numeric. If they are groups, use s({name}, bs="re").'
        )


def _split_terms(formula: str) -> tuple[SimpleFormula, list[str]]:
    """Return the ordinary terms, and the text of each smooth."""

    def from_r(token: re.Match[str]) -> str:
        if token["name"] and "." in token["name"]:
            return f"`{token['name']}`{token['after'] or ''}"
        return "**" if token["power"] else token[0]

    try:
        terms = Formula(TOKEN.sub(from_r, formula).strip().removeprefix("~"))
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The formula {formula!r} cannot be read. {reason}") from error
    if not isinstance(terms, SimpleFormula):
        raise InputError(f"The formula {formula!r} must be one-sided, such as '~ hour'.")
    ordinary, smooths = [], []
    for term in terms:
        if not any(re.match(r"(s|te)\(", factor.expr) for factor in term.factors):
            ordinary.append(term)
        elif len(term.factors) == 1:
            smooths.append(term.factors[0].expr)
        else:
            raise InputError(f"{term} multiplies a smooth. Use by=, as in s(x, by=ID).")
    return SimpleFormula(ordinary), smooths


def _term_text(term: Any) -> str:
    return " : ".join(
        f"`{factor.expr}`" if factor.eval_method.value == "lookup" else factor.expr
        for factor in term.factors
    )


def _independent_columns(matrix: Floats) -> list[int]:
    """Return the columns that are not combinations of those before them."""
    kept: list[int] = []
    compact = np.array(np.linalg.qr(matrix, mode="r"))  # The same lengths and angles, fewer rows.
    spanned = np.empty((len(compact), 0))
    for i, column in enumerate(compact.T):
        new = column - spanned @ (spanned.T @ column)
        new -= spanned @ (spanned.T @ new)  # Once more, for what rounding left.
        if np.linalg.norm(new) > REDUNDANT * np.linalg.norm(column):
            kept.append(i)
            spanned = np.column_stack([spanned, new / np.linalg.norm(new)])
    return kept
