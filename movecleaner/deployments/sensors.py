"""What a tag's thermometer and activity sensor say of a stay, where the table has them."""

from contextlib import suppress

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.track import Track

TEMPERATURE = ("external_temperature", "eobs_temperature", "temperature", "temp_c", "temp")
ACTIVITY = ("activity_count", "activity", "activity_x", "act_x", "eobs_activity", "odba")
COMPARED_S = 3 * DAY_S  # Whole days cancel the daily cycle. More would bring in the season.
FEWEST_READINGS = 12
# Of the activity before. A hibernating animal still stirs, so nearly all readings must be flat.
LIFELESS_SHARE, LIVING_SHARE, NEARLY_ALL = 0.02, 0.5, 0.99
SHELTER_C = 5.0  # A tag that warms by so much has gone under cover.
# A tag has lost a body's heat if it cools by more than weather would, and its warmest tenth of
# readings is colder than the coldest tenth before.
BODY_HEAT_C, NIGHTS = 12.0, 0.1


def signs_of_life(track: Track, start: int, stop: int) -> tuple[bool | None, str]:
    """Say whether the sensors show life during a stay, none, or cannot tell; and how."""
    first, early = track.time_s.searchsorted(track.time_s[start] + COMPARED_S * np.array([-1, 1]))
    before, during = map(np.abs, _readings(track, ACTIVITY, first, start, stop))
    if len(before) and (usual := before.mean()) > 0:
        if during.mean() > LIVING_SHARE * usual:
            return True, "its activity went on"
        if np.quantile(during, NEARLY_ALL, method="lower") <= LIFELESS_SHARE * usual:
            return False, "its activity ceased"
    before, during = _readings(track, TEMPERATURE, first, start, min(early, stop))
    change_c = during.mean() - before.mean() if len(before) else 0.0
    if change_c > SHELTER_C:
        return None, f"it grew {change_c:.0f} degrees warmer"
    if -change_c > BODY_HEAT_C and np.quantile(during, 1 - NIGHTS) < np.quantile(before, NIGHTS):
        return False, f"it grew {-change_c:.0f} degrees colder"
    return None, ""


def _readings(track: Track, names: tuple[str, ...], *bounds: int) -> list[Floats]:
    """Return a sensor's readings before a stay and in it, or none if either are too few."""
    first, start, stop = bounds
    for name in names:
        with suppress(InputError):
            if (values := track.column(name)).dtype.kind == "f":
                both = [v[np.isfinite(v)] for v in (values[first:start], values[start + 1 : stop])]
                if min(map(len, both)) >= FEWEST_READINGS:
                    return both
    return [np.empty(0), np.empty(0)]
