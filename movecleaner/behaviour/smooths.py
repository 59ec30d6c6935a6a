"""The penalised terms of a formula: ``s(...)`` and ``te(...)``."""

import ast
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse
from scipy.linalg import null_space

from movecleaner.arrays import Floats, Ints
from movecleaner.behaviour.bases import Basis, Cubic, Cyclic, Tensor, ThinPlate
from movecleaner.errors import InputError, MovecleanerWarning

BASES = ("tp", "ts", "cr", "cs", "cc", "re")
OPTIONS = ("k", "bs", "by", "period")
MAX_BASIS_SIZE = 200  # A fit's time grows with its square; a wigglier curve is not behaviour.
NULL_EIGENVALUE = 1e-12  # As a share of the largest: rounding error, so no penalty at all.


@dataclass(frozen=True)
class Penalty:
    """A normal prior on some coefficients. Its precision is a weighted sum of `matrices`."""

    name: str
    matrices: list[Floats]
    unit: float | None = None  # Of a random effect: its deviation where the weight is 1.
    n_free: int = 0  # Of a smooth: the columns that it leaves unpenalised.

    @property
    def size(self) -> int:
        return len(self.matrices[0])


class RandomEffect:
    """An intercept, or a slope on `by`, for each level of a factor."""

    def __init__(self, text: str, factor: str, by: str | None, table: pd.DataFrame) -> None:
        self.text, self.factor, self.by = text, factor, by
        self.levels, self.free_names = pd.Categorical(table[factor]).categories, list[str]()
        if len(self.levels) < 2:
            raise InputError(f"{text} needs two or more levels of {factor!r}, and there is one.")
        if len(self.levels) > len(table) / 2:
            raise InputError(
                f"{text} needs groups, but {factor!r} has {len(self.levels):,} levels in "
                f"{len(table):,} rows. If it numbers the rows, drop or rename that column."
            )
        self.unit = 1.0 if by is None else 1 / _size(text, _numbers(text, table, [by]))
        name = f"s({factor})" if by is None else f"s({factor}):{by}"
        self.penalties = [Penalty(name, [np.eye(len(self.levels))], self.unit)]

    def columns(self, table: pd.DataFrame) -> tuple[Floats, sparse.csr_array]:
        """Return no free columns, and the indicators. Without the factor, these are all zero."""
        codes = np.full(len(table), -1)
        if self.factor in table:
            codes = self.levels.get_indexer(table[self.factor])
            if len(new := table[self.factor][codes < 0]):
                warnings.warn(
                    f"{self.text} was fitted without the level {str(new.iloc[0])!r}, "
                    "which is given the average of the population.",
                    MovecleanerWarning,
                    stacklevel=2,
                )
        values = np.where(codes[:, None] >= 0, self.unit, 0.0)
        if self.by is not None:
            values *= _numbers(self.text, table, [self.by])
        return np.empty((len(table), 0)), _by_level(values, codes.clip(0), len(self.levels))


class Smooth:
    """A spline, split into the part that its penalty leaves free (a line, say) and the rest."""

    def __init__(
        self, text: str, covariates: list[str], by: str | None, basis: Basis, table: pd.DataFrame
    ) -> None:
        self.text, self.covariates, self.by, self.basis = text, covariates, by, basis
        name = f"{text.partition('(')[0]}({', '.join(covariates)})"
        self.levels, names = None, [name if by is None else f"{name}:{by}"]
        if by is not None and not is_numeric_dtype(table[by]):
            self.levels = table[by].cat.categories
            names = [f"{name}:{by}[{level}]" for level in self.levels]

        raw = self._raw(table)
        centred = by is None or self.levels is not None
        allowed = null_space(raw.mean(axis=0)[None]) if centred else np.eye(raw.shape[1])
        matrices = [allowed.T @ each @ allowed / np.linalg.norm(each) for each in basis.penalties]
        roughness, shapes = np.linalg.eigh(sum(matrices))
        rough = roughness > NULL_EIGENVALUE * roughness[-1]
        self.free, self.penalised = allowed @ shapes[:, ~rough], allowed @ shapes[:, rough]
        # In these units a weight near 1 is a moderate penalty, whatever the covariates' units.
        self.penalised /= _size(text, raw @ self.penalised)
        matrices = [shapes[:, rough].T @ each @ shapes[:, rough] for each in matrices]
        matrices = [each / roughness[rough][0] for each in matrices]
        n_free = self.free.shape[1]
        self.penalties = [Penalty(each, matrices, n_free=n_free) for each in names]
        self.free_names = [f"{each} linear {i + 1}" for each in names for i in range(n_free)]

    def columns(self, table: pd.DataFrame) -> tuple[Floats, sparse.csr_array]:
        """Return the free columns and the penalised ones."""
        raw = self._raw(table)
        if self.levels is None:
            return raw @ self.free, sparse.csr_array(raw @ self.penalised)
        by = self.levels.get_indexer(table[self.by]), len(self.levels)
        return _by_level(raw @ self.free, *by).toarray(), _by_level(raw @ self.penalised, *by)

    def _raw(self, table: pd.DataFrame) -> Floats:
        raw = self.basis(_numbers(self.text, table, self.covariates))
        if self.by is not None and self.levels is None:
            return raw * _numbers(self.text, table, [self.by])
        return raw


def make_smooth(text: str, table: pd.DataFrame) -> Smooth | RandomEffect:
    """Build the term that `text`, such as ``s(x, k=5, bs="ts")``, describes."""
    function, covariates, options = _read_call(text, table)
    by = options.get("by")
    if options.get("bs") == "re":
        if function == "te" or len(covariates) != 1:
            raise InputError(f'{text} needs one factor. A random slope is s(ID, by=x, bs="re").')
        return RandomEffect(text, covariates[0], by, table)

    points = _numbers(text, table, covariates)
    if function == "s":
        default_k = 10 if len(covariates) == 1 else 30
        settings = options.get("bs", "tp"), options.get("k", default_k), options.get("period")
        return Smooth(text, covariates, by, _make_basis(text, points, *settings), table)
    kinds, sizes, periods = margin_options = [
        value if isinstance(value, list) else [value] * len(covariates)
        for value in (options.get("bs", "cr"), options.get("k", 5), options.get("period"))
    ]
    if odd := {len(values) for values in margin_options} - {len(covariates)}:
        raise InputError(f"{text} has {len(covariates)} covariates, but an option has {min(odd)}.")
    if "period" in options and "cc" not in kinds:
        raise InputError(f'{text}: period needs a cyclic margin, as in bs=c("cc", "cr").')
    margins = [
        _make_basis(text, x[:, None], kind, k, period if kind == "cc" else None)
        for x, kind, k, period in zip(points.T, kinds, sizes, periods, strict=True)
    ]
    if np.prod(np.array(sizes)) > MAX_BASIS_SIZE:
        raise InputError(f"{text} has over {MAX_BASIS_SIZE} coefficients. Give a smaller k.")
    return Smooth(text, covariates, by, Tensor(points, margins), table)


def _read_call(text: str, table: pd.DataFrame) -> tuple[str, list[str], dict[str, Any]]:
    """Return a term's function, covariates and options, without running any of it."""
    as_python = re.sub(r"`([^`]*)`", lambda quoted: repr(quoted[1]), text)
    call = ast.parse(as_python, mode="eval").body

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return np.pi if name == "pi" and name not in table else name
            case ast.Call(ast.Name("c"), items):
                return [read(item) for item in items]
            case ast.BinOp(ast.Constant(float() | int() as times), ast.Mult(), ast.Name("pi")):
                return times * np.pi
        raise InputError(f"{text} holds {ast.unparse(node)}. Make that a column of its own.")

    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise InputError(f"{text} cannot be read. Join smooths to other terms with +.")
    covariates = [read(argument) for argument in call.args]
    options = {str(keyword.arg): read(keyword.value) for keyword in call.keywords}
    if unknown := [option for option in options if option not in OPTIONS]:
        raise InputError(f"{text} has the option {unknown[0]!r}. Use {', '.join(OPTIONS)}.")
    columns = [*covariates, *([options["by"]] if "by" in options else [])]
    if not covariates or any(name not in list(table.columns) for name in columns):
        raise InputError(f"{text} must name its columns, without quotes, as in s(x, by=ID).")
    return call.func.id, covariates, options


def _make_basis(text: str, points: Floats, kind: Any, k: Any, period: Any) -> Basis:
    if kind not in BASES[:-1]:
        raise InputError(f"{text} asks for the basis {kind!r}. Use one of {', '.join(BASES)}.")
    n_covariates = points.shape[1]
    if n_covariates > (2 if kind in ("tp", "ts") else 1):
        raise InputError(f"{text} has too many covariates for the basis {kind!r}. Use te().")
    if period is not None and not (kind == "cc" and isinstance(period, int | float) and period > 0):
        raise InputError(f'{text}: period is a positive number, and goes with bs="cc".')
    smallest = 4 if kind == "cc" else n_covariates + 2
    if not isinstance(k, int) or not smallest <= k <= MAX_BASIS_SIZE:
        raise InputError(f"{text}: k is a whole number from {smallest} to {MAX_BASIS_SIZE}.")
    if k > (n_distinct := len(np.unique(points, axis=0))):
        raise InputError(
            f"{text} has k = {k}, but only {n_distinct} distinct values. "
            "Give a smaller k, or use an ordinary term."
        )
    if kind in ("tp", "ts"):
        return ThinPlate(points, k, shrink=kind == "ts")
    if kind in ("cr", "cs"):
        return Cubic(points, k, shrink=kind == "cs")
    if period is None:
        warnings.warn(
            f"{text} has no period, so {points.min():g} and {points.max():g} are taken to be "
            "the same point of the cycle. For hours, add period=24.",
            MovecleanerWarning,
            stacklevel=2,
        )
    return Cyclic(points, k, period)


def _numbers(text: str, table: pd.DataFrame, names: list[str]) -> Floats:
    for name in names:
        if not is_numeric_dtype(table[name]):
            raise InputError(f"{text} needs numbers, but the column {name!r} holds labels.")
    return table[names].to_numpy(dtype=float)


def _size(text: str, columns: Floats) -> float:
    """Return the root mean square length of the rows."""
    if not columns.any():
        raise InputError(f"{text} is zero in every row. Take it out of the formula.")
    return float(np.linalg.norm(columns) / np.sqrt(len(columns)))


def _by_level(columns: Floats, codes: Ints, n_levels: int) -> sparse.csr_array:
    """Return a copy of the columns for each level, which is zero in the other levels' rows."""
    n_rows, width = columns.shape
    places = codes[:, None] * width + np.arange(width)
    parts = columns.ravel(), places.ravel(), np.arange(n_rows + 1) * width
    return sparse.csr_array(parts, shape=(n_rows, n_levels * width))
