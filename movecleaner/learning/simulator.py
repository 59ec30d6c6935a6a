"""Whole tracks with known errors. This is the cascade's specification.

It holds every kind of error, and every kind of real movement that looks like one. Where the cascade
fails, add that kind here and fit the model again. The numbers in this folder are ranges to draw
from, and are meant to be wider than any one study.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.detectors.ctcrw import GROSS_COARSE_M, GROSS_M, GROSS_STEPS
from movecleaner.learning import animals, tags
from movecleaner.learning.case import Case, Random, apart_m, log_uniform
from movecleaner.learning.faults import FAULTS, STAYS
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.sensors import NOISE_M, is_argos
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.reports import graded_columns
from movecleaner.weighing.evidence.setting import LONG_TRACK_FIXES
from movecleaner.weighing.verdict import CLASSES

SHORTEST_FIXES = 10
INVENTED = -1
FAULT_SHARES = np.array(list(FAULTS.values())) / sum(FAULTS.values())
# Real movement that looks like an error, and the share of tracks that are given each.
REAL_ODDITIES = {
    animals.with_trip: 0.17,
    animals.with_dash: 0.08,
    animals.with_outing: 0.12,  # Few tracks are long and slow enough.
    animals.commuting: 0.09,
    animals.wintering: 0.5,  # Few tracks are long and sparse enough.
    animals.carried: 0.1,
    animals.migrated_unseen: 0.05,
}


class Sources(NamedTuple):
    """Real tracks without gross errors, by data set, and the errors of real tags at known sites."""

    tracks: Sequence[Sequence[Track]]
    errors: Sequence[tags.TagErrors]


class Labelled(NamedTuple):
    """A track and its truth.

    Attributes
    ----------
    off_m : ndarray
        Each fix's error.
    is_bad, is_good : ndarray of bool
        A fix that is neither is too far off to be called good, and too near to be called gross.
    error_class : ndarray of int
        Each bad fix's place in `CLASSES`.
    receiver : int or None
        Whose ordinary GPS errors were laid on it: a place in `Sources.errors`, or `INVENTED`.
    """

    track: Track
    off_m: Floats
    is_bad: Mask
    is_good: Mask
    error_class: Ints
    receiver: int | None

    def take(self, rows: Ints) -> "Labelled":
        """Return some of the fixes."""
        truth = {name: getattr(self, name)[rows] for name in self._fields[1:-1]}
        return self._replace(track=self.track.take(rows), **truth)


def simulate(sources: Sources, rng: Random) -> Labelled:
    """Return one track: an animal, a schedule, a tag, and maybe some faults."""
    # On a short track of sparse fixes, real trips look most like errors, and far outnumber them.
    sensor = rng.choice(["gps", "sparse", "towers", "argos"], p=[0.53, 0.36, 0.045, 0.065])
    case, is_real = _movement(sources, sensor, rng)
    share = {"gps": 0.52, "sparse": 0.1, "towers": 1}.get(sensor, 0)
    has_gps_errors = rng.random() < share or (sensor != "argos" and not is_real)
    receiver = None
    if sensor == "argos":
        case = tags.by_argos(case, rng)
    elif has_gps_errors and sources.errors and rng.random() < 0.6:
        receiver = int(rng.integers(len(sources.errors)))
        case = tags.by_gps(case, sources.errors[receiver].stretch(len(case), rng), rng)
    elif has_gps_errors:
        case, receiver = tags.by_gps(case, tags.invented_gps(case, rng), rng), INVENTED
    if sensor == "towers":
        case = tags.among_towers(case, rng)
    if rng.random() < 0.1:
        _hold_at_rest(case, rng)
    # A longer track has had more chances of a fault.
    chance = np.interp(len(case), [10, 60, 400], [0.27, 0.4, 0.6])
    chance *= (0.5 if has_gps_errors else 1.2) * (0.25 if sensor == "sparse" else 1)
    if rng.random() < chance:
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            case = _with_fault(case, rng, list(FAULTS)[rng.choice(len(FAULTS), p=FAULT_SHARES)])
    if len(case) > 300 and rng.random() < 0.15:  # Only a long track can teach of long blocks.
        case = _with_fault(case, rng, STAYS[rng.integers(2)])
    return label(case, rng.choice([4, 5, 5, 6, 6, 7]), receiver)


def _with_fault(case: Case, rng: Random, fault: Callable[[Case, Random], Case]) -> Case:
    """Plant a fault. Few are of a size and a shape that a real trip would have."""
    faulty = fault(case.take(np.arange(len(case))), rng)
    is_hit, lags_s = faulty.fault != "", np.diff(faulty.time_s)
    edges = is_hit[1:] != is_hit[:-1]
    if not edges.any():
        return faulty
    jumps_m = apart_m(faulty.fixes[:-1], faulty.fixes[1:])[edges]
    speed_m_s, is_stay = np.median(jumps_m / lags_s[edges]), fault in STAYS
    if len(case) <= 200 and np.median(lags_s) > 1500 and speed_m_s < 6:
        return faulty if rng.random() * edges.sum() < 1.5 else case
    is_walk = speed_m_s < animals.WALK_M_S and np.median(jumps_m / faulty.reach_m[1:][edges]) < 12
    is_season = speed_m_s < 15 and lags_s[is_hit[1:]].sum() > 60 * DAY_S
    return case if is_stay and (is_walk or (is_season and rng.random() < 0.8)) else faulty


def _movement(sources: Sources, sensor: str, rng: Random) -> tuple[Case, bool]:
    by_argos, is_sparse = sensor == "argos", sensor == "sparse"
    most_fixes = {"gps": LONG_TRACK_FIXES, "sparse": 200}.get(sensor, 500)
    while True:
        n_fixes = int(
            log_uniform(rng, SHORTEST_FIXES, most_fixes, 2)[: 1 + (rng.random() < 0.5)].max()
        )
        way, is_real = rng.random(), False
        if by_argos and way < 0.35:
            return animals.swimmer(n_fixes, rng), False
        if (is_sparse and way < 0.1) or (by_argos and way < 0.45):
            case = animals.forager(n_fixes, rng)
        elif way < 0.07 + 0.05 * is_sparse:
            case = animals.lying_still(10 + n_fixes // 4, rng)
        elif way > 0.975:
            case = animals.wanderer(n_fixes, rng)
        elif is_real := bool(sources.tracks) and way < 0.85 + 0.06 * is_sparse:
            tracks = sources.tracks[int(rng.integers(len(sources.tracks)))]
            case = animals.borrowed(tracks[int(rng.integers(len(tracks)))], n_fixes, is_sparse, rng)
        else:
            case = animals.invented(n_fixes, is_sparse, rng)
        if by_argos:  # Satellites pass when they will.
            case = case.take(rng.random(len(case)) < rng.uniform(0.3, 1))
        if len(case) >= SHORTEST_FIXES and (not by_argos or np.median(np.diff(case.time_s)) > 300):
            break
    for change, share in REAL_ODDITIES.items():
        if rng.random() < share:
            case = change(case, rng)
    return case, is_real


def _hold_at_rest(case: Case, rng: Random) -> None:
    """Some tags repeat their last position to save power while the animal is still."""
    held, near_m, share = 0, log_uniform(rng, 5, NOISE_M), rng.uniform(0.1, 1.3)
    for fix in np.flatnonzero((case.steps_m < near_m) & (rng.random(len(case) - 1) < share)) + 1:
        held = held if (case.fixes[fix - 1] == case.fixes[held]).all() else int(fix) - 1
        if np.abs(case.truth[fix] - case.truth[held]).sum() < near_m / 111e3:
            case.fixes[fix], case.fault[fix] = case.fixes[held], case.fault[held]


def label(case: Case, decimals: int, receiver: int | None = None) -> Labelled:
    """Return the track as a file would have it, and what is known of each fix."""
    track = Track.from_degrees(
        case.time_s - case.time_s[0], *case.fixes.round(decimals).T, quality=case.quality
    )
    off_m, steps_m, fault = apart_m(case.truth, case.fixes), case.own_steps_m, case.fault
    gross_m = np.where(is_argos(track), GROSS_COARSE_M, GROSS_M)
    # Argos is held to less, as one of its errors can hide in the steps that the others make.
    is_bad = off_m > np.maximum(gross_m, np.where(is_argos(track), 1, GROSS_STEPS) * steps_m)
    is_bad |= (fault == "frozen") | ((fault != "") & (off_m > np.maximum(gross_m / 2, 3 * steps_m)))
    # An old position is wrong by just a step, which shows only if too little time is left for it.
    lags_s = np.append(np.diff(case.time_s), np.inf)
    is_bad |= (
        (fault == "stale")
        & (off_m > gross_m)
        & (off_m > 2 * case.reach_m * lags_s / np.roll(lags_s, 1).clip(max=1e9))
    )
    fine_m = np.where(is_argos(track), 0.6 * GROSS_COARSE_M, NOISE_M)
    is_good = ~is_bad & (off_m <= np.maximum(fine_m, steps_m / 4))

    is_poor = fault == "tower"
    for column in graded_columns(track).values():
        is_poor |= column.poorness > max(column.ordered[len(column.ordered) * 4 // 5] - 1e-3, 0)
    rules = {
        "frozen": fault == "frozen",
        "mistimed": (fault == "mistimed") | (fault == "stale"),
        "placeholder": fault == "placeholder",
        "block": fault == "block",
        "argos_error": is_argos(track),
        "physiological": (off_m > 2 * case.reach_m) & ~(is_poor & (fault != "spike")),
        "poor_fix": is_poor,
    }
    codes = list(map(CLASSES.index, rules))
    error_class = np.select(list(rules.values()), codes, CLASSES.index("geometric_spike"))
    return Labelled(track, off_m, is_bad, is_good, error_class, receiver)
