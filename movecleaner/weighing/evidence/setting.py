"""Where a run stands in its track, and which sensor made it: what any list of detectors knows."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.weighing.evidence.topic import Look, Topic, put
from movecleaner.weighing.habits import log_m
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import anchors, off_the_way_m

LONG_TRACK_FIXES = 3000  # The longest that the model was fitted to. A longer one shows no more.


class Setting(NamedTuple):
    """Counts, times and distances are logs. Times are relative to the usual lag."""

    is_known: float
    fixes: float
    is_single: float
    share_of_track: float
    is_start: float
    is_end: float
    duration: float
    shorter_lag: float
    longer_lag: float
    off_the_way: float
    usual_lag: float
    track_fixes: float
    fixes_learned_from: float
    argos_share: float
    coarse_share: float
    coarse_anchors: float
    coarse_share_of_track: float


@kernel
def _measure(
    table: Table,
    runs: Ints,
    xyz: Floats,
    time_s: Floats,
    argos: Mask,
    coarse: Mask,
    coarse_share: float,
    usual_s: float,
    n_learned: int,
) -> None:
    n = len(xyz)
    usual_lag, track_fixes = math.log(usual_s), math.log(min(n, LONG_TRACK_FIXES))
    learned = math.log(min(n_learned + 1, LONG_TRACK_FIXES))
    for run in range(len(runs)):
        first, stop = runs[run, 0], runs[run, 1]
        before, after = anchors(first, stop, n)
        lag_in_s = time_s[first] - time_s[before] if first else time_s[stop] - time_s[stop - 1]
        lag_out_s = time_s[after] - time_s[stop - 1] if stop < n else lag_in_s
        n_argos = n_coarse = 0
        for fix in range(first, stop if coarse_share else first):
            n_argos, n_coarse = n_argos + argos[fix], n_coarse + coarse[fix]
        setting = Setting(
            is_known=1.0,
            fixes=math.log(stop - first),
            is_single=1.0 * (stop - first == 1),
            share_of_track=(stop - first) / n,
            is_start=1.0 * (first == 0),
            is_end=1.0 * (stop == n),
            duration=math.log(1 + (time_s[stop - 1] - time_s[first]) / usual_s),
            shorter_lag=math.log(min(lag_in_s, lag_out_s) / usual_s),
            longer_lag=math.log(max(lag_in_s, lag_out_s) / usual_s),
            off_the_way=log_m(off_the_way_m(xyz, time_s, before, after, (first + stop) // 2)),
            usual_lag=usual_lag,
            track_fixes=track_fixes,
            fixes_learned_from=learned,
            argos_share=n_argos / (stop - first),
            coarse_share=n_coarse / (stop - first),
            coarse_anchors=1.0 * coarse[before] + coarse[after],
            coarse_share_of_track=coarse_share,
        )
        put(table, run, 0, setting)


def _setting(look: Look) -> Table:
    track, table, coarse = look.track, look.table(Setting._fields), is_coarse(look.track)
    sensors = is_argos(track), coarse, np.count_nonzero(coarse) / len(track)
    _measure(table, look.runs, track.xyz, track.time_s, *sensors, *look.habits[:2])
    return table


SETTING = Topic("setting", Setting._fields, _setting)
