"""The names of tracks, from whatever labels a table gives them."""

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints


def track_name(label: object) -> str:
    """Return a track's label as text. A column of numbers with blanks holds, and saves, 7 as 7.0.

    >>> [track_name(label) for label in (7, 7.0, "7.0", "7.10", "v7.0")]
    ['7', '7', '7', '7.10', 'v7.0']
    """
    name = str(int(label) if isinstance(label, float) and label.is_integer() else label)
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def track_codes(ids: pd.Series) -> tuple[Ints, list[str]]:
    """Return the tracks' sorted names, and each row's place among them (-1 if it has none)."""
    codes, labels = pd.factorize(ids)
    given = [track_name(label) for label in labels]
    names = sorted({name for name in given if name.strip()})
    place = {name: number for number, name in enumerate(names)}
    return np.array([*(place.get(name, -1) for name in given), -1])[codes], names
