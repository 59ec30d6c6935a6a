"""What the user already knows: fixed parameters, forbidden transitions, and known states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.behaviour.distributions import Link
from movecleaner.errors import InputError

KNOWN = "known_state"  # The column of the arranged table.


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


def held_moves(forbidden: Sequence[Any], labels: list[str]) -> Floats:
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
