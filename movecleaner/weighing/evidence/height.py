"""A run's height against the fixes around it. A receiver that errs sideways errs upwards too."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.noise import SAMPLE_FIXES, strays_m
from movecleaner.weighing.evidence.reports import telling
from movecleaner.weighing.evidence.topic import NEAR_FIXES, Look, Topic, put
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors, off_the_way_m
from movecleaner.wording import say_distance

HIGHEST_M = 1e6  # Tags write absurd heights, which say no more than this.


class Heights(NamedTuple):
    """A track's heights, in its usual change from one fix to the next, so in no unit."""

    units: Floats
    unit_m: float
    bumps: Floats  # The log of how far each is above or below both of its neighbours.
    quantiles: Floats  # The 90th and 99th percentile of the changes; the 2nd and 98th of heights.
    tells_of_strays: float


class Height(NamedTuple):
    """The rise is above or below the median of the surroundings. Sizes are logs."""

    is_known: float
    blank_share: float
    track_blank_share: float
    least_rise: float
    mean_rise: float
    signed_rise: float
    least_rise_from_anchors: float
    near_spread: float
    inner_climb: float
    tenth_climb: float
    hundredth_climb: float
    below_the_track: float
    above_the_track: float
    held_share: float  # A 2D fix repeats the last height.
    slope: float
    tells_of_strays: float
    bump_of_other_suspects: float


@once_per_track
def heights(track: Track) -> tuple[Heights, ...]:
    """Return the track's heights if it has any that vary, and otherwise nothing."""
    if (heights_m := track.quality.get("height_m")) is None:
        return ()
    heights_m = np.asarray(heights_m, dtype=float).clip(-HIGHEST_M, HIGHEST_M)
    known_m, stride = heights_m[~np.isnan(heights_m)], 1 + len(track) // SAMPLE_FIXES
    climbs_m = np.abs(known_m[1:] - known_m[:-1])
    if not len(climbs_m := np.sort(climbs_m[climbs_m > 0][::stride])):
        return ()
    unit_m, known_m = climbs_m[len(climbs_m) // 2], np.sort(known_m[::stride])
    quantiles = [climbs_m[int(share * len(climbs_m))] for share in (0.9, 0.99)]
    quantiles += [known_m[int(share * len(known_m))] for share in (0.02, 0.98)]
    bumps = _bumps(units := heights_m / unit_m)
    tells = telling(bumps, strays_m(track), stride)
    return (Heights(units, unit_m, bumps, np.array(quantiles) / unit_m, tells),)


@kernel
def _bumps(units: Floats) -> Floats:
    bumps = np.zeros(len(units))
    for fix in range(1, len(units) - 1):
        up, down = units[fix] - units[fix - 1], units[fix] - units[fix + 1]
        if up * down > 0:
            bumps[fix] = math.log(1 + min(abs(up), abs(down)))
    return bumps


@kernel
def _surroundings(units: Floats, beside: Ints, first: int, stop: int) -> tuple[float, float]:
    """Return the median height of the trusted fixes around a run, and their spread."""
    ordered, count = np.empty(2 * NEAR_FIXES), 0
    for side, fix in enumerate((first - 1, stop)):
        for _ in range(NEAR_FIXES // 2 + 1 if 0 <= fix < len(units) else 0):
            if not math.isnan(units[fix]):
                place = count
                while place and ordered[place - 1] > units[fix]:
                    ordered[place], place = ordered[place - 1], place - 1
                ordered[place], count = units[fix], count + 1
            fix = beside[fix, side]
    if not count:
        return math.nan, 0.0
    spread = ordered[count - 1 - count // 4] - ordered[count // 4]
    return (ordered[count // 2] + ordered[(count - 1) // 2]) / 2, spread


@kernel
def _measure(
    table: Table,
    runs: Ints,
    xyz: Floats,
    time_s: Floats,
    beside: Ints,
    doubt: Floats,
    units: Floats,
    unit_m: float,
    bumps: Floats,
    quantiles: Floats,
    tells: float,
) -> None:
    n, n_blank, suspects, suspects_bump = len(units), 0, 0.0, 0.0
    for fix in range(n):
        n_blank, suspects = n_blank + math.isnan(units[fix]), suspects + doubt[fix]
        suspects_bump += doubt[fix] * bumps[fix]
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after = anchors(first, stop, n)
        around, spread = _surroundings(units, beside, first, stop)
        count, held, least, nearest = 0, 0, np.inf, np.inf
        total = signed = climb = below = above = 0.0
        others, others_bump = suspects, suspects_bump
        for fix in range(first, stop):
            others, others_bump = others - doubt[fix], others_bump - doubt[fix] * bumps[fix]
            rise = units[fix] - around
            if not math.isnan(rise):
                count, least, signed = count + 1, min(least, abs(rise)), signed + rise
                total, held = total + abs(rise), held + (fix > 0 and units[fix] == units[fix - 1])
                below += max(quantiles[2] - units[fix], 0.0)
                above += max(units[fix] - quantiles[3], 0.0)
                for other in (before, after):
                    if abs(units[fix] - units[other]) < nearest:
                        nearest = abs(units[fix] - units[other])
                if fix > first and abs(units[fix] - units[fix - 1]) > climb:
                    climb = abs(units[fix] - units[fix - 1])
        least, seen = least if count else 0.0, max(count, 1)
        nearest = nearest if nearest < np.inf else least
        off_m = off_the_way_m(xyz, time_s, before, after, (first + stop) // 2)
        height = Height(
            is_known=1.0,
            blank_share=1 - count / (stop - first),
            track_blank_share=n_blank / n,
            least_rise=math.log(1 + least),
            mean_rise=math.log(1 + total / seen),
            signed_rise=math.asinh(signed / seen / 10),
            least_rise_from_anchors=math.log(1 + nearest),
            near_spread=math.log(1 + spread),
            inner_climb=math.log(1 + climb),
            tenth_climb=math.log(quantiles[0]),
            hundredth_climb=math.log(quantiles[1]),
            below_the_track=math.log(1 + below / seen),
            above_the_track=math.log(1 + above / seen),
            held_share=held / seen,
            slope=math.log(unit_m * (1 + total / seen) / (1 + off_m) + 1e-3),
            tells_of_strays=tells,
            bump_of_other_suspects=others_bump / (others + 1),
        )
        put(table, run, 0, height)


def _height(look: Look) -> Table | None:
    track, table = look.track, None
    for known in heights(track):
        table = look.table(Height._fields)
        _measure(table, look.runs, track.xyz, track.time_s, look.beside, look.doubt, *known)
    return table


def _say(look: Look, run: int, fix: int) -> str:
    (known,) = heights(look.track)
    rise = known.units[fix] - _surroundings(known.units, look.beside, *look.runs[run])[0]
    if not abs(rise) > known.quantiles[0]:
        return ""
    way = "higher" if rise > 0 else "lower"
    return f"{say_distance(abs(rise) * known.unit_m)} {way} than the fixes around it"


HEIGHT = Topic("height", Height._fields, _height, _say)
