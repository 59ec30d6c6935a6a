"""The ways into, out of and past a run, against how far this animal goes in such a time."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel, kernel_part
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.terms import FLIGHT_M_S
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.topic import Look, Topic, put
from movecleaner.weighing.habits import (
    ANY,
    DETOUR,
    LASTING,
    LASTING_THIRD,
    LENGTHS,
    N_LENGTHS,
    TRAVEL_LONGEST,
    Habits,
    lag_place,
    log_m,
    size_bin,
)
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors
from movecleaner.wording import say_distance, say_duration

RARE_SHARE = 0.1  # A reason does not cite a step that more of the animal's steps match.


class Way(NamedTuple):
    """Logs, followed in the table by the way's length over each of the animal's `LENGTHS`."""

    length: float
    speed: float
    beyond_flight: float
    steps_as_long: float
    lasting_steps_as_long: float
    detours_as_long: float


class Jumps(NamedTuple):
    """What is not of one way. The harder of the ways in and out is the rarer for this animal."""

    is_known: float
    harder_is_out: float
    inner_speed: float
    inner_step_speed: float  # Of the slowest of its first, middle and last steps.


WAY_FIELDS = (*Way._fields, *(f"over_{name}" for name in LENGTHS))
N_JUMPS, N_WAY, N_PLAIN = len(Jumps._fields), len(WAY_FIELDS), len(Way._fields)
FIELDS = (
    *Jumps._fields,
    *(f"{way}_{name}" for way in ("harder", "easier", "past") for name in WAY_FIELDS),
)


def reach_m(habits: Habits, lags_s: Floats) -> Floats:
    """Return how far the animal has gone in each time, in moves that errors do not imitate."""
    return habits.longer_of_m(LASTING_THIRD, TRAVEL_LONGEST, lags_s)


def say_step(track: Track, step: int) -> str:
    """Return a step's length and time."""
    return f"{say_distance(track.steps_m[step])} in {say_duration(track.lags_s[step])}"


@kernel
def _log_speed(metres: float, lag_s: float) -> float:
    return math.log(metres / (1 + lag_s) + 0.01)  # Any animal can go a centimetre a second.


@kernel
def _put_way(
    table: Table,
    run: int,
    column: int,
    metres: float,
    lag_s: float,
    usual_s: float,
    as_long: Floats,
    lengths: Floats,
) -> None:
    lag, share = lag_place(lag_s, usual_s)
    nearest, size, speed = lag + (share > 0.5), size_bin(metres), _log_speed(metres, lag_s)
    way = Way(
        length=log_m(metres),
        speed=speed,
        beyond_flight=min(max(speed - math.log(FLIGHT_M_S), 0.0), 2.0),
        steps_as_long=math.log(1 + as_long[ANY, nearest, size]),
        lasting_steps_as_long=math.log(1 + as_long[LASTING, nearest, size]),
        detours_as_long=math.log(1 + as_long[DETOUR, nearest, size]),
    )
    put(table, run, column, way)
    for k in range(N_LENGTHS):
        usual = (1 - share) * lengths[lag, k] + share * lengths[lag + 1, k]
        table[run, column + N_PLAIN + k] = way.length - usual


@kernel_part
def _harder_and_easier(first: int, stop: int, steps_m: Floats, lags_s: Floats) -> tuple[int, int]:
    """Return the steps into and out of a run. An end of the track has the same step twice."""
    into, out = first - 1 if first else stop - 1, stop - 1 if stop <= len(steps_m) else first - 1
    is_out_harder = steps_m[out] ** 2 * lags_s[into] > steps_m[into] ** 2 * lags_s[out]
    return (out, into) if is_out_harder else (into, out)


@kernel
def _measure(
    table: Table,
    runs: Ints,
    xyz: Floats,
    time_s: Floats,
    steps_m: Floats,
    lags_s: Floats,
    usual_s: float,
    as_long: Floats,
    lengths: Floats,
) -> None:
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after = anchors(first, stop, len(xyz))
        harder, easier = _harder_and_easier(first, stop, steps_m, lags_s)
        inner = _log_speed(distance_m(xyz, first, stop - 1), time_s[stop - 1] - time_s[first])
        slowest = inner if stop - first == 1 else np.inf
        for step in first, (first + stop) // 2 - 1, stop - 2:
            if stop - first > 1:
                slowest = min(slowest, _log_speed(steps_m[step], lags_s[step]))
        put(table, run, 0, Jumps(1.0, 1.0 * (harder >= first), inner, slowest))
        for way, (start, end) in enumerate(
            ((harder, harder + 1), (easier, easier + 1), (before, after))
        ):
            metres, lag_s = distance_m(xyz, start, end), time_s[end] - time_s[start]
            _put_way(table, run, N_JUMPS + way * N_WAY, metres, lag_s, usual_s, as_long, lengths)


def _jumps(look: Look) -> Table:
    track, table, (usual_s, _, *shown) = look.track, look.table(FIELDS), look.habits
    _measure(
        table, look.runs, track.xyz, track.time_s, track.steps_m, track.lags_s, usual_s, *shown
    )
    return table


def _say(look: Look, run: int, fix: int) -> str:
    track, habits, (first, stop) = look.track, look.habits, look.runs[run]
    step = _harder_and_easier(first, stop, track.steps_m, track.lags_s)[0]
    step_m, lag_s = track.steps_m[step], track.lags_s[step]
    if step_m > (shown_m := reach_m(habits, np.array([lag_s]))[0]):
        return f"a jump of {say_step(track, step)}, where its reach is {say_distance(shown_m)}"
    lag, share = lag_place(lag_s, habits.usual_lag_s)
    matching = habits.as_long[ANY, lag + (share > 0.5), size_bin(step_m)] / habits.n_fixes
    if matching > RARE_SHARE:
        return ""
    return f"{say_step(track, step)}, farther than {min(1 - matching, 0.99):.0%} of its steps"


JUMPS = Topic("jumps", FIELDS, _jumps, _say)
