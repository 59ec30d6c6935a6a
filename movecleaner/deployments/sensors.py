"""What a tag's thermometer and activity sensor say of a stay, where the table has them."""

from contextlib import suppress

import numpy as np

from movecleaner.deployments.route import DAY_S
from movecleaner.errors import InputError
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.track import Track

TEMPERATURE = ("external_temperature", "eobs_temperature", "temperature", "temp_c", "temp")
ACTIVITY = ("activity_count", "activity", "activity_x", "act_x", "eobs_activity", "odba")
COMPARED_S = 3 * DAY_S  # Whole days cancel the daily cycle, and so few hold little of the season.
FEWEST_READINGS = 5
BODY_HEAT_C = 5.0  # A collar on a neck reads at least this much above the air.
LIFELESS_SHARE, LIVING_SHARE = 0.05, 0.5  # Of the activity before the stay.


def signs_of_life(track: Track, start: int, stop: int) -> tuple[bool | None, str]:
    """Say whether the sensors show life during a stay, none, or cannot tell; and how."""
    before, during = _means(track, ACTIVITY, start, stop)
    if before > 0 and during > LIVING_SHARE * before:
        return True, "but its activity went on"
    if before > 0 and during < LIFELESS_SHARE * before:
        return False, "and its activity ceased"
    before, during = _means(track, TEMPERATURE, start, stop)
    if during - before > BODY_HEAT_C:
        return True, f"but it grew {during - before:.0f} degrees warmer, as in a den or a nest"
    if before - during > BODY_HEAT_C:
        return False, f"and it grew {before - during:.0f} degrees colder"
    return None, ""


def _means(track: Track, names: tuple[str, ...], start: int, stop: int) -> tuple[float, float]:
    """Return a sensor's mean just before a stay and early in it, or NaN."""
    first, last = np.searchsorted(
        track.time_s, track.time_s[start] + COMPARED_S * np.array([-1, 1])
    )
    for name in names:
        with suppress(InputError):
            values = track.column(name)
            if values.dtype.kind == "f" and np.isfinite(values).any():
                return _mean(values[first:start]), _mean(values[start + 1 : min(last, stop)])
    return np.nan, np.nan


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) >= FEWEST_READINGS else np.nan
