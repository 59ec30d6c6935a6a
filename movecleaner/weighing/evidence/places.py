"""Whether the animal was at a run's place at other times, and what else the track holds like it."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.topic import NEAR_FIXES, TRUSTED_DOUBT, Look, Topic, put
from movecleaner.weighing.habits import log_m
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors, off_the_way_m
from movecleaner.wording import say_distance

SEARCHED_FIXES = 1000  # On either side, which keeps the time linear: six weeks of hourly fixes.
SAME_PLACE = 1 / 4  # Of the way there. The same spot is as much nearer again.
DAY_PARTS = 12


class Places(NamedTuple):
    """Counts are logs. Distances are logs too, relative to how far the run is off the way."""

    is_known: float
    nearest_trusted: float
    nearest_other: float  # In doubt or not, though no copy.
    trusted_visits: float
    trusted_fixes_there: float
    visits_to_the_spot: float
    trusted_fixes_farther: float
    share_at_the_anchor: float
    activity_at_that_hour: float
    off_one_axis: float  # Next to nothing where only longitude or latitude is wrong.


@once_per_track
def _activity(track: Track) -> Floats:
    """Return by how much the steps at each fix's time of day are longer than usual, as a log."""
    part = (track.time_s % DAY_S * (DAY_PARTS / DAY_S)).astype(np.int64)
    sizes = np.log1p(track.steps_m)
    sums = np.bincount(part[1:], sizes - sizes.sum() / len(sizes), DAY_PARTS)
    return (sums / (np.bincount(part[1:], minlength=DAY_PARTS) + 2 * NEAR_FIXES))[part]


@kernel
def _squared_m2(axes: Table, start: int, end: int, fix: int) -> Table:
    """Return the squared distances from one fix to some. The loops here compile to SIMD."""
    x, y, z = axes[0, start:end], axes[1, start:end], axes[2, start:end]
    here_x, here_y, here_z = axes[0, fix], axes[1, fix], axes[2, fix]
    squared_m2 = np.empty(len(x), np.float32)
    for k in range(len(x)):
        a, b, c = x[k] - here_x, y[k] - here_y, z[k] - here_z
        squared_m2[k] = a * a + b * b + c * c
    return squared_m2


@kernel
def _visits(apart_m2: Table, place_m2: np.float32) -> tuple[np.float32, int, int]:
    """Return the least of some squared distances, and the fixes and the visits within a place."""
    bits, later_m2 = apart_m2.view(np.int32), apart_m2[1:]  # The bits sort as the numbers do.
    least, there = bits[0], int(apart_m2[0] < place_m2)
    visits = there
    for k in range(len(later_m2)):
        is_there = later_m2[k] < place_m2
        there, visits = there + is_there, visits + (is_there & (apart_m2[k] >= place_m2))
    for k in range(len(bits)):
        least = min(least, bits[k])
    return np.int32(least).view(np.float32), there, visits


@kernel
def _measure(
    table: Table,
    runs: Ints,
    xyz: Floats,
    axes: Table,
    time_s: Floats,
    lon: Floats,
    lat: Floats,
    is_trusted: Mask,
    activity: Floats,
) -> None:
    n, far_m2 = len(xyz), np.float32(1e14)
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        (before, after), fix = anchors(first, stop, n), (first + stop) // 2
        off_m = off_the_way_m(xyz, time_s, before, after, fix)
        anchor = before if distance_m(xyz, before, fix) < distance_m(xyz, after, fix) else after
        way_m2 = np.float32(distance_m(xyz, anchor, fix) ** 2)
        place_m2, spot_m2 = np.float32(SAME_PLACE**2 * way_m2), np.float32(SAME_PLACE**4 * way_m2)
        start, end = max(first - SEARCHED_FIXES, 0), min(stop + SEARCHED_FIXES, n)
        apart_m2, away_m2 = (
            _squared_m2(axes, start, end, fix),
            _squared_m2(axes, start, end, anchor),
        )
        for own in range(max(first - 1 - start, 0), min(stop + 1, end) - start):
            apart_m2[own] = far_m2
        trusted, seen_m2, farther, home = is_trusted[start:end], np.empty_like(apart_m2), 0, 0
        for k in range(len(apart_m2)):
            seen_m2[k] = apart_m2[k] if trusted[k] else far_m2
            farther += (away_m2[k] > way_m2) & (seen_m2[k] < far_m2)
            home += (away_m2[k] < place_m2) & (seen_m2[k] < far_m2)
            apart_m2[k] = apart_m2[k] if apart_m2[k] > 0 else far_m2  # A copy is no visit.
        nearest_m2, there, visits = _visits(seen_m2, place_m2)
        other_m2, _, spots = _visits(apart_m2, spot_m2)
        east = abs(lon[fix] - lon[anchor]) * math.cos(math.radians(lat[anchor]))
        north, size = abs(lat[fix] - lat[anchor]), log_m(off_m)
        places = Places(
            is_known=1.0,
            nearest_trusted=log_m(math.sqrt(nearest_m2)) - size,
            nearest_other=log_m(math.sqrt(other_m2)) - size,
            trusted_visits=math.log(1 + visits),
            trusted_fixes_there=math.log(1 + there),
            visits_to_the_spot=math.log(1 + spots),
            trusted_fixes_farther=math.log(1 + farther),
            share_at_the_anchor=home / (end - start),
            activity_at_that_hour=(activity[first] + activity[min(stop, n - 1)]) / 2,
            off_one_axis=log_m(off_m * min(east, north) / (east + north + 1e-12)) - size,
        )
        put(table, run, 0, places)


def _places(look: Look) -> Table:
    track, table = look.track, look.table(Places._fields)
    axes = np.ascontiguousarray((track.xyz - track.xyz[len(track) // 2]).T, dtype=np.float32)
    place = track.xyz, axes, track.time_s, track.lon, track.lat
    _measure(table, look.runs, *place, look.doubt < TRUSTED_DOUBT, _activity(track))
    return table


def _say(look: Look, run: int, fix: int) -> str:
    track, (first, stop) = look.track, look.runs[run]
    start, end = max(first - SEARCHED_FIXES, 0), stop + SEARCHED_FIXES
    others = look.doubt[start:end] < TRUSTED_DOUBT
    others[first - start : stop - start] = False
    apart_m = track.xyz[start:end][others] - track.xyz[fix]
    nearest_m = math.sqrt(np.einsum("ij,ij->i", apart_m, apart_m).min(initial=np.inf))
    off_m = off_the_way_m(track.xyz, track.time_s, *anchors(first, stop, len(track)), fix)
    is_new = SAME_PLACE * off_m < nearest_m < np.inf
    return f"{say_distance(nearest_m)} from any place where it was seen" if is_new else ""


PLACES = Topic("places", Places._fields, _places, _say)
