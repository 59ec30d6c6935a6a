"""A table of equally spaced observations, checked and sorted into one sequence an animal."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.behaviour.distributions import Circular, Family, Positive, WithZeros
from movecleaner.errors import InputError, MovecleanerWarning, TrackWarning
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes

ANIMAL = "ID"  # Formulas may call the animal so, as they do in R, whatever its column is called.
KNOWN = "known_state"  # The column of the states that the user knows.
LAG_TOLERANCE = 1 / 3  # A step that lasted this much more or less than the interval is unequal.
REGULAR_SHARE = 0.9  # With fewer of its rows starting an equal step, a table is irregular.
OFTEN_MISSING, MOSTLY_MISSING = 0.05, 0.5  # Shares of a covariate: worth a warning, and refused.


@dataclass(frozen=True)
class Sequences:
    """The rows that a model sees, and the way back to the user's."""

    table: pd.DataFrame  # The animal, covariates without gaps, and observations, in order.
    seen: Mask  # The rows of `table` that have an observation.
    bounds: Ints  # Where each sequence starts, and where the last one stops.
    index: pd.Index  # The user's.
    rows: Ints  # For each of the user's rows, the row of `table` that speaks for it, or -1.
    own: Mask  # The user's rows whose own observations are in `table`.
    filled: Mapping[str, int]  # For each covariate, how many observed rows had no value of it.

    def draws(self) -> list["Sequences"]:
        """Return the rows of each draw of the tracks. Plain tracks are one draw."""
        return [self]

    def on_rows(self, values: Mapping[Any, Floats | Ints]) -> pd.DataFrame:
        """Carry columns with a value for each row of `table` to the user's rows."""
        return pd.DataFrame(values).reindex(self.rows).set_axis(self.index)

    def take(self, keep: Mask) -> "Sequences":
        """Return some rows. A sequence is cut where rows are left out."""
        kept = np.flatnonzero(keep)
        starts = np.flatnonzero(np.isin(kept, self.bounds) | (np.diff(kept, prepend=-2) > 1))
        table, bounds = self.table.iloc[kept], np.append(starts, n := len(kept))
        return Sequences(table, self.seen[kept], bounds, table.index, np.arange(n), keep[kept], {})


def arrange(
    table: pd.DataFrame,
    track: Hashable | None,
    families: Mapping[str, Family],
    covariates: Sequence[str],
    in_order: bool = False,
    known: Floats | None = None,
) -> Sequences:
    """Group the rows by animal, and fill the covariates' gaps.

    A time column, if there is one, orders each animal's rows, unless they are `in_order` already.
    `known` gives each row's state, or NaN.
    """
    require_columns(table, [*families, *([] if track is None else [track])])
    ids = columns.track_ids(table) if track is None else table[track]
    codes, names = track_codes(ids)
    keys: list[Any] = [codes]
    with suppress(InputError):
        if not in_order and not np.isnat(times := columns.utc_array(table)).any():
            keys.insert(0, times)
    order = np.lexsort(keys)[np.sum(codes < 0) :]
    if not len(order):
        raise InputError("The table has no row that belongs to an animal.")

    animal = codes[order]
    if families and len(keys) > 1:
        _warn_if_irregular(np.diff(keys[0][order])[np.diff(animal) == 0] / np.timedelta64(1, "s"))
    arranged = pd.DataFrame({ids.name: pd.Categorical.from_codes(animal, names)})
    for name in covariates:
        if name == ANIMAL and name not in table.columns:
            arranged[name] = arranged[ids.name]
        elif name != ids.name:
            values = table[name].iloc[order].reset_index(drop=True)
            arranged[name] = values.groupby(animal).ffill().groupby(animal).bfill()
            if (empty := arranged[name].isna().to_numpy()).any():
                raise InputError(
                    f"The covariate {name!r} has no value for {names[animal[empty][0]]!r}. "
                    "Fill it in, or leave that animal out."
                )
    for name, family in families.items():
        if name in covariates:
            raise InputError(f"{name!r} is observed, so it cannot be a covariate too.")
        arranged[name] = _observations(name, table[name], family)[order]
    if known is not None:
        arranged[KNOWN] = known[order]
    rows = np.full(len(table), -1)
    rows[order] = np.arange(len(order))
    bounds = np.flatnonzero(np.diff(animal, prepend=-1, append=-1))
    seen = arranged[list(families)].notna().any(axis=1).to_numpy()
    filled = {n: int(table[n].iloc[order[seen]].isna().sum()) for n in covariates if n in table}
    return Sequences(arranged, seen, bounds, table.index, rows, rows >= 0, filled)


def _warn_if_irregular(lags_s: Floats) -> None:
    usual_s = np.median(lags_s) if len(lags_s) else 0  # Dates alone tell nothing.
    if usual_s and (share := np.mean(abs(lags_s / usual_s - 1) <= LAG_TOLERANCE)) < REGULAR_SHARE:
        warnings.warn(
            f"The model takes rows to be equally spaced in time, but {1 - share:.0%} are not. Add "
            "a row of NaN for each missed fix, or let gdf.move.fit_hmm() regularise the track.",
            TrackWarning,
            stacklevel=5,
        )


def check_covariates(sequences: Sequences) -> None:
    """Warn of a covariate that is often missing, and refuse one that mostly is."""
    n_observed = sequences.seen.sum()
    for name, count in sequences.filled.items():
        lack = f"The covariate {name!r} is missing for {count:,} of {n_observed:,} steps"
        if count > MOSTLY_MISSING * n_observed:
            raise InputError(
                f"{lack} ({count / n_observed:.0%}), so its effect would be that of made-up "
                "values. Fill it in yourself, fit only the rows that have it, or take it out."
            )
        if count > OFTEN_MISSING * n_observed:
            warnings.warn(f"{lack}. They take its previous value.", MovecleanerWarning, 3)


def known_states(values: pd.Series, n_states: int) -> Floats:
    """Return a column's states as numbers from 1, and NaN where they are unknown."""
    states = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = values.notna().to_numpy() & ~np.isin(states, np.arange(1, n_states + 1))
    if wrong.any():
        raise InputError(
            f"The known states in {values.name!r} include {values[wrong].iloc[0]!r}. "
            f"Number them from 1 to {n_states}, and leave the unknown ones empty."
        )
    return states


def beside(given: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Join results to covariates. A covariate with a result's name gains the prefix ``given_``."""
    return given.rename(columns={name: f"given_{name}" for name in results.columns}).join(results)


def require_columns(table: pd.DataFrame, names: Sequence[Hashable]) -> None:
    """Raise unless the table has these columns."""
    if missing := [name for name in names if name not in table.columns]:
        raise InputError(
            f"The model needs the column {missing[0]!r}, but the table has "
            f"{columns.describe_columns(table)}. Rename one, or change distributions= or track=."
        )


def _observations(name: str, values: pd.Series, family: Family) -> Floats:
    if not is_numeric_dtype(values.infer_objects()) and values.notna().any():
        raise InputError(f"The column {name!r} must hold numbers. Convert it with pd.to_numeric.")
    x = pd.to_numeric(values).to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(x).any():
        raise InputError(f"The column {name!r} holds an infinite value. Make it NaN.")
    if isinstance(family, Positive | WithZeros) and (x < 0).any():
        raise InputError(f"{name!r} is as low as {np.nanmin(x):g}, but {family.name} is positive.")
    if isinstance(family, Circular) and (abs(x) > 2 * np.pi + 0.01).any():
        raise InputError(f"{name!r} reaches {np.nanmax(abs(x)):g}. Give radians, not degrees.")
    return x
