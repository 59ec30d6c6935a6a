"""Checks on the parameters that users give."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from numbers import Integral, Real

import numpy as np
import pandas as pd

from movecleaner.errors import InputError


def check_number(
    name: str, value: object, above: float = 0.0, below: float = np.inf, unit: str = ""
) -> None:
    """Raise unless `value` is a number strictly between two bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not above < float(value) < below:
        bounds = f"above {above:g}" + (f" and below {below:g}" if below < np.inf else "")
        raise InputError(f"{name} is {value!r}. Give a number {bounds}{unit and f', in {unit}'}.")


def check_within(name: str, value: object, low: float, high: float) -> float:
    """Return `value`, or raise unless it is a number from `low` to `high`."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} is {value!r}. Give a number from {low:g} to {high:g}.")
    return float(value)


def check_count(name: str, value: object, least: int = 1, most: float = np.inf) -> None:
    """Raise unless `value` is a whole number within two bounds."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        bounds = f"from {least} to {most}" if most < np.inf else f"of {least} or more"
        raise InputError(f"{name} is {value!r}. Give a whole number {bounds}.")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Raise unless `value` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(map(repr, choices))}.")


def step_microseconds(step: object, name: str = "step") -> int:
    """Return the length of a step that the user gave, such as ``"6h"``."""
    if isinstance(step, str | timedelta | np.timedelta64):
        with suppress(ValueError):
            # pandas reads a bare "60" as nanoseconds.
            if (length := pd.Timedelta(step)) >= pd.Timedelta(milliseconds=1):
                return length // pd.Timedelta(microseconds=1)
    raise InputError(
        f"{name} is {step!r}. Give a time with its unit, such as '10min', '6h' or '1D'."
    )
