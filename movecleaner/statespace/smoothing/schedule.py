"""The times at which a path is wanted, as microseconds since 1970."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.checks import step_microseconds
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tracks.track import Track

Schedule: TypeAlias = Callable[[Track], Ints]

MAX_STEPS = 5_000_000  # More would take gigabytes, and mean a mistaken step.


def is_step(times: Any) -> bool:
    """Say whether the times are given as a regular step."""
    return isinstance(times, str | timedelta | np.timedelta64)


def schedule(times: Any, table: pd.DataFrame, tracks: list[Track]) -> Schedule:
    """Return the function that gives the wanted times of each of the table's tracks."""
    if times is None:
        return lambda track: track.time_us
    if is_step(times):
        return _on_grid(times, tracks)
    if isinstance(times, pd.DataFrame):
        # The user may have had to name the fixes' columns, and those names hold here too.
        roles = {"time": columns.time_column(table), "track": columns.track_column(table)}
        shared = {role: name for role, name in roles.items() if name in times.columns}
        return _as_given(columns.with_roles(times, **shared), tracks)
    if np.ndim(times) == 1:
        return _as_given(pd.DataFrame({"time": times}), tracks)
    raise InputError(
        f"times is of type {type(times).__name__}. Give a step with its unit, such as '6h', "
        "a list of times, or a table of tracks and times."
    )


def _on_grid(step: object, tracks: list[Track]) -> Schedule:
    step_us = step_microseconds(step)
    if (n_steps := sum(track.time_s[-1] for track in tracks) * 1e6 / step_us) > MAX_STEPS:
        raise InputError(
            f"A step of {step} would make {n_steps:,.0f} positions, and the limit is "
            f"{MAX_STEPS:,}. Give a longer step, and check that no fix has a wrong date."
        )

    def on_grid(track: Track) -> Ints:
        first, last = track.time_us[[0, -1]]
        return np.arange(first + -first % step_us, last + 1, step_us)

    return on_grid


def _as_given(given: pd.DataFrame, tracks: list[Track]) -> Schedule:
    if n_missing := np.isnat(utc := columns.utc_array(given)).sum():
        raise InputError(f"times has {n_missing:,} missing or unreadable values. Drop them.")
    time_us = utc.view(np.int64)
    codes, names = track_codes(columns.track_ids(given))
    for_all = names in ([], [columns.ONLY_TRACK])
    if not for_all and {track.id for track in tracks}.isdisjoint(names):
        raise InputError(
            f"times is for tracks such as {names[0]!r}, and the fixes are of others, such as "
            f"{tracks[0].id!r}. Give both the same names, or give the times alone."
        )

    def within(track: Track) -> Ints:
        first, last = track.time_us[[0, -1]]
        wanted = (time_us >= first) & (time_us <= last)
        if not for_all:
            wanted &= track.id in names and codes == names.index(track.id)
        return np.sort(time_us[wanted])

    return within
