"""The shape of a run, against what the animal was doing just before and after."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel, kernel_part
from movecleaner.tracks.geodesy import distance_m
from movecleaner.weighing.evidence.topic import NEAR_FIXES, Look, Topic, put
from movecleaner.weighing.habits import STILL_M, log_m
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors, off_the_way_m
from movecleaner.wording import say_distance

SAMPLE_FIXES = 24  # So many fixes stand for a long run, and its square in a cheap search.


class Shape(NamedTuple):
    """Lengths are logs, and are relative to the run's least distance from the way past it."""

    is_known: float
    least_off: float  # Itself.
    most_off: float
    way_past: float
    jumps_added: float  # Next to nothing where a block was shifted whole.
    calmer_next_step: float
    brisker_next_step: float
    calmer_mean_step: float
    brisker_mean_step: float
    longest_near_step: float
    near_pace: float  # How far the speed of the surroundings would go in the run's shorter lag.
    near_straightness: float
    longest_inner_step: float
    mean_inner_step: float
    shortest_inner_step: float
    inner_jitter: float  # The mean inner step itself.
    inner_straightness: float
    off_roughness: float  # How much the distance from the way changes from fix to fix.
    # Cosines between headings.
    turn_in: float
    turn_out: float
    course_kept: float
    past_follows_before: float
    after_follows_past: float
    out_follows_in: float
    inside_follows_in: float
    out_follows_inside: float
    inner_turning: float


@kernel
def _cosine(xyz: Floats, start: int, end: int, next_start: int, next_end: int) -> float:
    dot = one = other = 0.0
    for axis in range(3):
        a, b = xyz[end, axis] - xyz[start, axis], xyz[next_end, axis] - xyz[next_start, axis]
        dot, one, other = dot + a * b, one + a * a, other + b * b
    return dot / math.sqrt((one + STILL_M**2) * (other + STILL_M**2))


@kernel_part
def _walk_away(xyz: Floats, beside: Ints, fix: int, side: int) -> tuple[int, float, float, float]:
    """Follow the trusted fixes. Return the last, and the steps' sum, mean and longest."""
    path_m, longest_m, count = 0.0, 0.0, 0
    while count < NEAR_FIXES and beside[fix, side] != fix:
        step_m, fix = distance_m(xyz, fix, beside[fix, side]), beside[fix, side]
        path_m, longest_m, count = path_m + step_m, max(longest_m, step_m), count + 1
    return fix, path_m, path_m / max(count, 1), longest_m


@kernel
def _measure(
    table: Table, runs: Ints, xyz: Floats, time_s: Floats, steps_m: Floats, beside: Ints
) -> None:
    n = len(xyz)
    for run in range(len(runs)):
        first, stop, last = runs[run, 0], runs[run, 1], runs[run, 1] - 1
        before, after = anchors(first, stop, n)
        least_m = most_m = off_the_way_m(xyz, time_s, before, after, last)
        inner_m, longest_m, shortest_m, count = 0.0, 0.0, steps_m[min(first, n - 2)], 0
        roughness, turning, last_off_m = 0.0, 0.0, 0.0
        for fix in range(first, last, 1 + (stop - first) // SAMPLE_FIXES):
            off_m, count = off_the_way_m(xyz, time_s, before, after, fix), count + 1
            least_m, most_m = min(least_m, off_m), max(most_m, off_m)
            inner_m, shortest_m = inner_m + steps_m[fix], min(shortest_m, steps_m[fix])
            if count > 1:
                roughness += abs(log_m(off_m) - log_m(last_off_m))
                turning += _cosine(xyz, fix - 1, fix, fix, fix + 1)
            last_off_m = off_m
        for fix in range(first, last, 1 + (stop - first) // SAMPLE_FIXES**2):
            longest_m = max(longest_m, steps_m[fix])
        inner_m, size = inner_m / max(count, 1), log_m(least_m)
        # An end of the track has surroundings on one side only, which stand for both.
        back, on = 0 if first else 1, 1 if stop < n else 0
        earlier, later = beside[before, back], beside[after, on]
        start, path_m, mean_m, near_m = _walk_away(xyz, beside, before, back)
        end, more_path_m, other_mean_m, other_near_m = _walk_away(xyz, beside, after, on)
        next_m, other_next_m = distance_m(xyz, earlier, before), distance_m(xyz, after, later)
        past_m, added = distance_m(xyz, before, after), 0.0
        for axis in range(3):
            added += (
                xyz[first, axis] - xyz[before, axis] + xyz[after, axis] - xyz[last, axis]
            ) ** 2
        near_s = abs(time_s[before] - time_s[start]) + abs(time_s[end] - time_s[after])
        lag_s = min(abs(time_s[first] - time_s[before]), abs(time_s[after] - time_s[last]))
        path_m += more_path_m
        net_m = distance_m(xyz, start, end) if before < after else 2 * distance_m(xyz, start, after)
        shape = Shape(
            is_known=1.0,
            least_off=size,
            most_off=log_m(most_m) - size,
            way_past=log_m(past_m) - size,
            jumps_added=log_m(math.sqrt(added)) - size,
            calmer_next_step=log_m(min(next_m, other_next_m)) - size,
            brisker_next_step=log_m(max(next_m, other_next_m)) - size,
            calmer_mean_step=log_m(min(mean_m, other_mean_m)) - size,
            brisker_mean_step=log_m(max(mean_m, other_mean_m)) - size,
            longest_near_step=log_m(max(near_m, other_near_m)) - size,
            near_pace=log_m(path_m * lag_s / (near_s + 1)) - size,
            near_straightness=net_m / (path_m + past_m + STILL_M),
            longest_inner_step=(log_m(longest_m) - size) * (count > 0),
            mean_inner_step=(log_m(inner_m) - size) * (count > 0),
            shortest_inner_step=(log_m(shortest_m) - size) * (count > 0),
            inner_jitter=math.log(1 + inner_m),
            inner_straightness=min(
                distance_m(xyz, first, last) / (inner_m * (last - first) + 1), 1.0
            ),
            off_roughness=roughness / max(count - 1, 1),
            turn_in=_cosine(xyz, earlier, before, before, first),
            turn_out=_cosine(xyz, last, after, after, later),
            course_kept=_cosine(xyz, earlier, before, after, later),
            past_follows_before=_cosine(xyz, earlier, before, before, after),
            after_follows_past=_cosine(xyz, before, after, after, later),
            out_follows_in=_cosine(xyz, before, first, last, after),
            inside_follows_in=_cosine(xyz, before, first, first, min(first + 1, last)),
            out_follows_inside=_cosine(xyz, max(last - 1, first), last, last, after),
            inner_turning=turning / max(count - 1, 1),
        )
        put(table, run, 0, shape)


def _shape(look: Look) -> Table:
    track, table = look.track, look.table(Shape._fields)
    _measure(table, look.runs, track.xyz, track.time_s, track.steps_m, look.beside)
    return table


def _say(look: Look, run: int, fix: int) -> str:
    track, (first, stop) = look.track, look.runs[run]
    before, after = anchors(first, stop, len(track))
    off_m = off_the_way_m(track.xyz, track.time_s, before, after, fix)
    sides = (
        _walk_away(track.xyz, look.beside, before, 0),
        _walk_away(track.xyz, look.beside, after, 1),
    )
    near_m = np.mean([mean_m for end, _, mean_m, _ in sides if not before <= end <= after] or [0])
    where = "off the track" if before < after else "from the rest"
    steps = (
        f", where nearby steps are about {say_distance(float(near_m))}"
        if 0 < near_m < off_m
        else ""
    )
    return f"{say_distance(off_m)} {where}{steps}"


SHAPE = Topic("shape", Shape._fields, _shape, _say)
