"""Twilights that were timed elsewhere, as TwGeos and GeoLight write them."""

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError
from movecleaner.light.record import LIGHT_NAMES, Record, check_span, only_logger
from movecleaner.light.sky import epoch_days
from movecleaner.light.twilights import Twilights
from movecleaner.tables import columns

ANSWERS = {
    **dict.fromkeys(["true", "t", "1", "1.0", "yes", "rise", "sunrise", "dawn"], True),
    **dict.fromkeys(["false", "f", "0", "0.0", "no", "set", "sunset", "dusk"], False),
}
NOON_TWILIGHTS = 4  # A running mean of two dawns and two dusks gives noon.


def is_twilight_table(table: object) -> bool:
    """Tell a table of twilights from one of readings."""
    if not isinstance(table, pd.DataFrame) or columns.named(table, *LIGHT_NAMES):
        return False
    return bool(columns.named(table, "rise", "tfirst"))


def read_twilights(table: pd.DataFrame, lon: float) -> tuple[Record, Twilights]:
    """Sort the twilights into solar days. The record has their days, and no readings."""
    name, (time, rises) = only_logger(table), _events(table)
    time, first = np.unique(time[timed := np.isfinite(time)], return_index=True)
    rises = rises[timed][first]
    if rises.all() or not rises.any():
        raise InputError("The table of twilights needs both dawns and dusks.")
    check_span(time)
    near_noon = time + np.where(rises, 0.25, -0.25)
    # As for readings, the offset never wraps, so crossing the antimeridian skips no day.
    turns = pd.DataFrame(np.c_[np.sin(2 * np.pi * near_noon), np.cos(2 * np.pi * near_noon)])
    sin, cos = turns.rolling(NOON_TWILIGHTS, 1, center=True).mean().to_numpy().T
    offset = np.unwrap(np.arctan2(sin, cos)) / (2 * np.pi)
    offset -= np.round(offset[0] + lon / 360)
    day = np.round(near_noon - offset).astype(int)
    days = np.arange(day.min(), day.max() + 1)
    noon = days + np.interp(days, day, offset)

    # Of several on one day, the first dawn and the last dusk: shade comes by day.
    times = np.full((len(days), 2, 1), np.nan)
    np.fmin.at(times[:, 0, 0], day[rises] - days[0], time[rises])
    np.fmax.at(times[:, 1, 0], day[~rises] - days[0], time[~rises])
    nothing = np.empty(0)
    record = Record(name, nothing, nothing, nothing.astype(int), int(days[0]), noon, 0.0)
    none = np.zeros(len(days), dtype=int)
    return record, Twilights(np.ones(1), times, noon, none, none > 0)


def _events(table: pd.DataFrame) -> tuple[Floats, Mask]:
    """Return the time of each twilight, and whether it is a dawn."""
    if deleted := columns.named(table, "deleted"):
        table = table[~_answers(table[deleted[0]].fillna(False))]
    if rise := columns.named(table, "rise"):
        times = columns.named(table, "twilight")
        table = table.dropna(subset=rise[0])
        return _days(table, times[0] if times else None), _answers(table[rise[0]])
    found = [columns.named(table, name) for name in ("tfirst", "tsecond", "type")]
    if not all(found) or not table[found[2][0]].isin([1, 2]).all():
        raise InputError(
            "Beside tFirst, give tSecond, and a type of 1 (from dawn) or 2 (from dusk)."
        )
    rises = (table[found[2][0]] == 1).to_numpy()
    return np.r_[_days(table, found[0][0]), _days(table, found[1][0])], np.r_[rises, ~rises]


def _days(table: pd.DataFrame, name: object) -> Floats:
    return epoch_days(columns.utc_array(columns.with_roles(table, time=name)))


def _answers(values: pd.Series) -> Mask:
    answers = values.astype(str).str.strip().str.lower().map(ANSWERS)
    if answers.isna().any():
        odd = values[answers.isna()].iloc[0]
        raise InputError(f"The column {values.name!r} holds {odd!r}. Give TRUE or FALSE.")
    return answers.to_numpy(bool)
