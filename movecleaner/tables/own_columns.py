"""Any column of the table that a user, or a user's detector, asks for by name."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Ints
from movecleaner.errors import InputError, MissingColumnError
from movecleaner.tables import columns
from movecleaner.tables.columns import ALIASES, describe_columns, matching, named, plain_name


class OwnColumns(NamedTuple):
    """A table, a track's rows in it, and the columns that any of its tracks has asked for."""

    table: pd.DataFrame
    rows: Ints
    found: dict[Hashable, tuple[Hashable, NDArray[Any]]]

    def find(self, name: Hashable) -> tuple[Hashable, NDArray[Any]]:
        """Return `find_column` of the whole table."""
        if name not in self.found:
            self.found[name] = find_column(self.table, name)
        return self.found[name]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the track's own rows."""
        return OwnColumns, (self.table.take(self.rows), np.arange(len(self.rows)), {})


def find_column(table: pd.DataFrame, name: Hashable) -> tuple[Hashable, NDArray[Any]]:
    """Return the column that a name means, and its values: floats if numbers, else objects.

    >>> find_column(pd.DataFrame({"gps:hdop": [1, None]}), "HDOP")
    ('gps:hdop', array([ 1., nan]))
    """
    found = [name] if name in table.columns else named(table, str(name))
    found = found or [n for n in table.columns if plain_name(n).endswith(f"_{plain_name(name)}")]
    for role in ("dop", "satellites", "fix_type"):
        if not found and matching([name], *ALIASES[role]):
            if found := list(columns.chosen_quality(table, role)):
                break
            found = named(table, *ALIASES[role])
            if role == "dop" and plain_name(name) != "dop":  # An HDOP is no PDOP.
                found = matching(found, "gps_dop", "gnss_dop", "dop")
    if len(found) != 1:
        fault = f"could mean any of {describe_columns(table[found])}" if found else "is no column"
        raise MissingColumnError(
            f"{name!r} {fault}. The table has {describe_columns(table)}.", name
        )
    values = table[found[0]]
    if pd.api.types.is_numeric_dtype(values):
        return found[0], values.to_numpy(float, na_value=np.nan)
    return found[0], values.to_numpy(object, na_value=None)


def row_values(table: pd.DataFrame, given: Any, parameter: str) -> pd.Series:
    """Return a value for each row, from a column's name, a Series or an array."""
    if np.ndim(given) == 0:
        if given not in table.columns:
            raise InputError(
                f"{parameter} names the column {given!r}, but the table has "
                f"{describe_columns(table)}."
            )
        given = table[given]
    elif isinstance(given, pd.Series) and not given.index.equals(table.index):
        if not (given.index.is_unique and table.index.isin(given.index).any()):
            raise InputError(f"{parameter} has another index than the table. Give a column's name.")
        given = given.reindex(table.index)
    if np.shape(given) != (len(table),):
        raise InputError(f"{parameter} has shape {np.shape(given)}. Give one value for each row.")
    return pd.Series(given).reset_index(drop=True)
