"""The tag's reports in brief, so that the first look drops no run that they would condemn."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.height import heights
from movecleaner.weighing.evidence.reports import graded_columns
from movecleaner.weighing.evidence.topic import Look, Topic, put
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors


class Alarm(NamedTuple):
    """Of a run's first and last fix. Each column counts by how well it tells of strays."""

    is_known: float
    has_height: float
    least_poorness: float
    most_poorness: float
    least_climb: float


@once_per_track
def _poorness(track: Track) -> Floats:
    total = np.zeros(len(track))
    for column in graded_columns(track).values():
        weight = (0.1 + max(column.tells_of_strays, 0)) / (0.1 + column.ordered.std())
        total += weight * np.nan_to_num(column.poorness)
    return total


@kernel
def _measure(table: Table, runs: Ints, poorness: Floats, units: Floats) -> None:
    for run in range(len(runs)):
        first, last = runs[run, 0], runs[run, 1] - 1
        before, after = anchors(first, last + 1, len(poorness))
        climb = (
            min(abs(units[first] - units[before]), abs(units[last] - units[after]))
            if len(units)
            else np.nan
        )
        has_height = not math.isnan(climb)
        climb = math.log(1 + climb) if has_height else 0.0
        least, most = min(poorness[first], poorness[last]), max(poorness[first], poorness[last])
        put(table, run, 0, Alarm(1.0, 1.0 * has_height, math.asinh(least), math.asinh(most), climb))


def _alarm(look: Look) -> Table | None:
    if not (graded_columns(track := look.track) or heights(track)):
        return None
    table, units = look.table(Alarm._fields), next((h.units for h in heights(track)), np.empty(0))
    _measure(table, look.runs, _poorness(track), units)
    return table


ALARM = Topic("alarm", Alarm._fields, _alarm)
