"""Positions that the tag gives again: held while the animal moves on, or written for "no fix"."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.jumps import say_step
from movecleaner.weighing.evidence.topic import Look, Topic, put
from movecleaner.weighing.network import Table


class Repeats(NamedTuple):
    """A copy is the same position to the last digit. Counts are logs."""

    is_known: float
    step_in: float  # On a finer scale than other distances have, as are the next two.
    step_out: float
    step_before: float
    held_share: float
    fewest_copies: float
    fewest_other_spells: float
    is_first_report: float
    anchor_copies: float
    anchor_spells: float
    track_held_share: float  # Outside the run, as is the next.
    track_revisit_share: float


def is_copied(track: Track) -> Mask:
    """Return the fixes whose position the track has more than once."""
    return _copies(track)[0] > 1


@once_per_track
def _copies(track: Track) -> tuple[Ints, Ints, Ints]:
    """Return each fix's number of copies, of spells at its position, and the first fix there."""
    keys = track.lon * math.pi + track.lat  # Equal only for equal positions.
    return _count_copies(keys, keys.argsort())


@kernel
def _count_copies(keys: Floats, order: Ints) -> tuple[Ints, Ints, Ints]:
    counts, start = np.empty((3, len(keys)), dtype=np.int64), 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or keys[order[stop]] != keys[order[start]]:
            spells, earliest = 0, order[start]
            for fix in order[start:stop]:
                spells += fix == 0 or keys[fix - 1] != keys[fix]
                earliest = min(earliest, fix)
            for fix in order[start:stop]:
                counts[0, fix], counts[1, fix], counts[2, fix] = stop - start, spells, earliest
            start = stop
    return counts[0], counts[1], counts[2]


@kernel
def _measure(
    table: Table, runs: Ints, steps_m: Floats, copies: Ints, spells: Ints, earliest: Ints
) -> None:
    n, n_held, n_revisits = len(copies), 0, 0
    for fix in range(1, n):
        n_held += steps_m[fix - 1] == 0
        n_revisits += earliest[fix] == fix and spells[fix] > 1
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after, held = max(first - 1, 0), min(stop, n - 1), 0
        fewest, fewest_spells = copies[first], spells[first]
        for fix in range(first, stop):
            held += fix > 0 and steps_m[fix - 1] == 0
            fewest, fewest_spells = min(fewest, copies[fix]), min(fewest_spells, spells[fix])
        repeats = Repeats(
            is_known=1.0,
            step_in=math.log(0.1 + min(steps_m[before], 100)),
            step_out=math.log(0.1 + min(steps_m[after - 1], 100)),
            step_before=math.log(0.1 + min(steps_m[max(before - 1, 0)], 100)),
            held_share=held / (stop - first),
            fewest_copies=math.log(fewest),
            fewest_other_spells=math.log(fewest_spells),
            is_first_report=1.0 * (earliest[first] == first),
            anchor_copies=math.log(min(copies[before], copies[after])),
            anchor_spells=math.log(min(spells[before], spells[after])),
            track_held_share=math.log((n_held - held + 1) / (n - stop + first + 1)),
            track_revisit_share=math.log((n_revisits + 1) / n),
        )
        put(table, run, 0, repeats)


def _repeats(look: Look) -> Table:
    table = look.table(Repeats._fields)
    _measure(table, look.runs, look.track.steps_m, *_copies(look.track))
    return table


def _say(look: Look, run: int, fix: int) -> str:
    track, (first, stop) = look.track, look.runs[run]
    if first and stop < len(track) and not track.steps_m[first - 1 : fix].any():
        return f"the tag repeated its last position, and then leapt {say_step(track, stop - 1)}"
    copies = _copies(track)[0][fix]
    return f"the tag gives this position {copies:,} times, to the last digit" * bool(copies > 1)


REPEATS = Topic("repeats", Repeats._fields, _repeats, _say)
