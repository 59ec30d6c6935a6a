"""How noisy this tag is, in all and near a run. A tag that often errs a little also errs a lot."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.evidence.topic import NEAR_FIXES, Look, Topic, put
from movecleaner.weighing.habits import log_m
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import LEAST_M

SAMPLE_FIXES = 2000  # So many fixes stand for a long track.


class Jitter(NamedTuple):
    """Of a whole tag. A fix is at rest if its two neighbours agree. Distances are logs."""

    is_known: float
    repeat_share: float
    rest_share: float
    short_step: float  # The tenth percentile of the steps that are no repeats.
    rest_stray_quartile: float
    rest_stray_median: float
    rest_stray_tenth: float
    rest_stray_fiftieth: float
    spike_share: float
    lasting_per_spike: float  # Of the steps that are just too long for jitter.


class NearNoise(NamedTuple):
    """Of the fixes around a run."""

    mean_stray: float
    spike_share: float
    spiked_anchors: float


FIELDS = (*Jitter._fields, *(f"near_{name}" for name in NearNoise._fields))
N_JITTER = len(Jitter._fields)


@once_per_track
def strays_m(track: Track) -> Floats:
    """Return how much nearer each fix's neighbours are to one another than to it, or 0."""
    return _strays_m(track.xyz, track.steps_m)


@once_per_track
def jitter(track: Track) -> Table:
    """Return the track's `Jitter`, as a row."""
    row, stride = np.empty((1, N_JITTER), dtype=np.float32), 1 + len(track) // SAMPLE_FIXES
    steps_m, rests_m, *counts = _sample(track.xyz, track.steps_m, strays_m(track), stride)
    steps_m.sort()
    rests_m.sort()
    _sum_up(row, steps_m, rests_m, *counts)
    return row


@kernel
def _strays_m(xyz: Floats, steps_m: Floats) -> Floats:
    strays = np.zeros(len(xyz))
    for fix in range(1, len(xyz) - 1):
        leg_m = min(steps_m[fix - 1], steps_m[fix])
        strays[fix] = max(leg_m - distance_m(xyz, fix - 1, fix + 1), 0.0)
    return strays


@kernel
def _is_spike(stray_m: float, leg_m: float) -> bool:
    return stray_m > max(LEAST_M, leg_m / 2)


@kernel
def _sample(
    xyz: Floats, steps_m: Floats, strays: Floats, stride: int
) -> tuple[Floats, Floats, int, int, int]:
    moves_m, rests_m = np.empty(SAMPLE_FIXES), np.empty(SAMPLE_FIXES)
    n_fixes = n_moves = n_rests = n_spikes = n_lasting = 0
    for fix in range(1, len(xyz) - 1, stride):
        leg_m, n_fixes = min(steps_m[fix - 1], steps_m[fix]), n_fixes + 1
        if steps_m[fix] > 0:
            moves_m[n_moves], n_moves = steps_m[fix], n_moves + 1
        if leg_m > 0 and distance_m(xyz, fix - 1, fix + 1) < LEAST_M:
            rests_m[n_rests], n_rests = leg_m, n_rests + 1
        n_spikes += _is_spike(strays[fix], leg_m)
        n_lasting += steps_m[fix] > LEAST_M and strays[fix] + strays[fix + 1] == 0
    return moves_m[:n_moves], rests_m[:n_rests], n_fixes, n_spikes, n_lasting


@kernel
def _quantile(ordered_m: Floats, share: float) -> float:
    return math.log(1 + ordered_m[int(share * len(ordered_m))]) if len(ordered_m) else 0.0


@kernel
def _sum_up(
    row: Table, moves_m: Floats, rests_m: Floats, n_fixes: int, n_spikes: int, n_lasting: int
) -> None:
    whole = Jitter(
        is_known=1.0,
        repeat_share=math.sqrt((n_fixes - len(moves_m)) / (n_fixes + 1)),
        rest_share=math.sqrt(len(rests_m) / (n_fixes + 1)),
        short_step=_quantile(moves_m, 0.1),
        rest_stray_quartile=_quantile(rests_m, 0.25),
        rest_stray_median=_quantile(rests_m, 0.5),
        rest_stray_tenth=_quantile(rests_m, 0.9),
        rest_stray_fiftieth=_quantile(rests_m, 0.98),
        spike_share=math.sqrt(n_spikes / (n_fixes + 1)),
        lasting_per_spike=math.log((n_lasting + 1) / (n_spikes + 1)),
    )
    put(row, 0, 0, whole)


@kernel
def _measure(table: Table, runs: Ints, steps_m: Floats, strays: Floats) -> None:
    for run in range(len(runs)):
        total_m, spikes, anchors, count = 0.0, 0.0, 0.0, 1e-9
        for away in range(2 * NEAR_FIXES):
            for fix in (runs[run, 0] - 1 - away, runs[run, 1] + away):
                if 0 < fix < len(steps_m):
                    is_spike = _is_spike(strays[fix], min(steps_m[fix - 1], steps_m[fix]))
                    total_m, count = total_m + min(strays[fix], 2 * LEAST_M), count + 1
                    spikes, anchors = spikes + is_spike, anchors + is_spike * (away == 0)
        put(table, run, N_JITTER, NearNoise(log_m(total_m / count), spikes / count, anchors))


def _noise(look: Look) -> Table:
    table = look.table(FIELDS)
    table[:, :N_JITTER] = jitter(look.track)
    _measure(table, look.runs, look.track.steps_m, strays_m(look.track))
    return table


NOISE = Topic("noise", FIELDS, _noise)
