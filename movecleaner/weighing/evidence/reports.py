"""What the tag said of a run's fixes, against what it usually says.

Every number is a ratio or a rank, so a column's unit does not matter. A column that never varies
is absent, and one that says nothing of this tag's errors shows that in `tells_of_strays`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.tables.quality import ARGOS_CLASSES
from movecleaner.tracks.sensors import classes_of
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.noise import SAMPLE_FIXES, strays_m
from movecleaner.weighing.evidence.topic import NEAR_FIXES, Look, Topic, put
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors
from movecleaner.wording import say_distance, say_duration

WIDEST_RATIO = 1000.0  # Tags write absurd values, which say no more than this.


class Column(NamedTuple):
    """One of `Track.quality`: 1 if higher is worse and else -1, and how to say a value."""

    sign: int
    phrase: str
    value: Callable[[float], str] = "{:.3g}".format


COLUMNS = {
    "dop": Column(1, "a DOP of {}"),
    "satellites": Column(-1, "{} satellites"),
    "error_m": Column(1, "a stated error of {}", say_distance),
    "fix_type": Column(-1, "a {} fix", "{:.0f}D".format),
    "time_to_fix_s": Column(1, "{} to get the fix", say_duration),
    "residual": Column(1, "a residual of {}"),
    "semi_major_m": Column(1, "an error ellipse that reaches {}", say_distance),
    "argos_class": Column(1, "Argos class {}", lambda rank: ARGOS_CLASSES[round(rank) - 1]),
}


class Graded(NamedTuple):
    """A column's poorness: the log of each value over the usual one, or NaN. Higher is worse."""

    poorness: Floats
    ordered: Floats  # A sample of it.
    usual: float
    tells_of_strays: float


class Report(NamedTuple):
    """Rarity is minus the log of the share of the tag's fixes that are as poor."""

    is_known: float
    blank_share: float
    track_blank_share: float
    mean_poorness: float
    least_poorness: float
    mean_rarity: float
    least_rarity: float
    poorer_anchor: float
    better_anchor: float
    near_poorness: float
    spread: float
    tells_of_strays: float  # Its correlation with how far the fixes stray.
    poorness_of_other_suspects: float


def _values(track: Track, name: str) -> Floats:
    if name != "argos_class":
        return np.asarray(track.quality[name], dtype=float)
    is_class = [classes_of(track) == label for label in ARGOS_CLASSES]
    return np.select(is_class, range(1, len(is_class) + 1), np.nan)


@once_per_track
def graded_columns(track: Track) -> dict[str, Graded]:
    """Return the columns that vary along a track."""
    graded, stride = {}, 1 + len(track) // SAMPLE_FIXES
    for name in filter(track.quality.__contains__, COLUMNS):
        values, sign = _values(track, name), COLUMNS[name].sign
        known = values[(values > 0) & (values < np.inf)]
        if not len(known) or (len(known) == len(values) and known.min() == known.max()):
            continue
        (known := known[:: 1 + len(known) // SAMPLE_FIXES]).sort()
        usual = known[len(known) // 2]
        poorness, ordered = (
            _poorness(some, usual, sign) for some in (values, known[::sign].copy())
        )
        graded[name] = Graded(poorness, ordered, usual, telling(poorness, strays_m(track), stride))
    return graded


@kernel
def _poorness(values: Floats, usual: float, sign: int) -> Floats:
    poorness = np.full(len(values), np.nan)
    for fix in range(len(values)):
        if values[fix] > 0:
            ratio = min(max(values[fix] / usual, 1 / WIDEST_RATIO), WIDEST_RATIO)
            poorness[fix] = round(sign * math.log(ratio), 4)  # The same in any unit.
    return poorness


@kernel
def telling(poorness: Floats, strays: Floats, stride: int) -> float:
    """Return the correlation of a sign of error with the log strays, drawn to 0 if they are few."""
    count, xs, ys, xx, yy, xy = 1e-9, 0.0, 0.0, 0.0, 0.0, 0.0
    for fix in range(1, len(strays) - 1, stride):
        if not math.isnan(poorness[fix]):
            x, y, count = poorness[fix], math.log(1 + strays[fix]), count + 1
            xs, ys, xx, yy, xy = xs + x, ys + y, xx + x * x, yy + y * y, xy + x * y
    spread = math.sqrt(max((xx - xs * xs / count) * (yy - ys * ys / count), 0.0) + 1e-9)
    return (xy - xs * ys / count) / spread * count / (count + 10 * NEAR_FIXES)


@kernel
def _rarity(ordered: Floats, poorness: float) -> float:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < poorness else (low, middle)
    return math.log((len(ordered) + 1) / (len(ordered) - low + 1))


@kernel
def _or_usual(poorness: float) -> float:
    return 0.0 if math.isnan(poorness) else poorness


@kernel
def _measure(
    table: Table, runs: Ints, poorness: Floats, ordered: Floats, tells: float, doubt: Floats
) -> None:
    n, n_blank, suspects, suspects_poorness = len(poorness), 0, 0.0, 0.0
    for fix in range(n):
        n_blank, suspects = n_blank + math.isnan(poorness[fix]), suspects + doubt[fix]
        suspects_poorness += doubt[fix] * _or_usual(poorness[fix])
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        (before, after), length = anchors(first, stop, n), stop - first
        blank, total, least, rarity, near = 0, 0.0, np.inf, 0.0, 0.0
        others, others_poorness = suspects, suspects_poorness
        for fix in range(first, stop):
            own, blank = _or_usual(poorness[fix]), blank + math.isnan(poorness[fix])
            total, least, rarity = total + own, min(least, own), rarity + _rarity(ordered, own)
            others, others_poorness = others - doubt[fix], others_poorness - doubt[fix] * own
        for away in range(NEAR_FIXES):
            near += _or_usual(poorness[max(before - away, 0)])
            near += _or_usual(poorness[min(after + away, n - 1)])
        report = Report(
            is_known=1.0,
            blank_share=blank / length,
            track_blank_share=n_blank / n,
            mean_poorness=total / length,
            least_poorness=least,
            mean_rarity=rarity / length,
            least_rarity=_rarity(ordered, least),
            poorer_anchor=max(_or_usual(poorness[before]), _or_usual(poorness[after])),
            better_anchor=min(_or_usual(poorness[before]), _or_usual(poorness[after])),
            near_poorness=near / (2 * NEAR_FIXES),
            spread=ordered[len(ordered) * 9 // 10] - ordered[len(ordered) // 10],
            tells_of_strays=tells,
            poorness_of_other_suspects=others_poorness / (others + 1),
        )
        put(table, run, 0, report)


def _report(name: str, look: Look) -> Table | None:
    if (column := graded_columns(look.track).get(name)) is None:
        return None
    table = look.table(Report._fields)
    _measure(table, look.runs, column.poorness, column.ordered, column.tells_of_strays, look.doubt)
    return table


def _say(name: str, look: Look, run: int, fix: int) -> str:
    (sign, phrase, say), graded = COLUMNS[name], graded_columns(look.track)[name]
    if name == "argos_class":  # A class means the same on every tag.
        value = graded.usual * math.exp(sign * graded.poorness[fix])
        return "" if math.isnan(value) else phrase.format(say(value))
    if not graded.poorness[fix] > 0:
        return ""
    value = look.track.quality[name][fix]
    return f"{phrase.format(say(value))}, where {say(graded.usual)} is usual"


REPORTS = tuple(
    Topic(name, Report._fields, partial(_report, name), partial(_say, name)) for name in COLUMNS
)
