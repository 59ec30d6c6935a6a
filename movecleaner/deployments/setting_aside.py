"""Take the fixes that are proven to have been made off the animal out of a study's tracks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Ints
from movecleaner.deployments.route import Route
from movecleaner.deployments.search import KNOWN_FIXES, Bound, find_life
from movecleaner.deployments.transport import KNOWN_S
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.splitting import Study
from movecleaner.tracks.track import Track

FIND_DATES = "Nothing was removed for this. See find_deployments(), or --propose-deployments."
CHECK_DATES = "That is within your deployment dates, so nothing was removed. Check them."


class OffAnimal(NamedTuple):
    """A study without those fixes, their rows by reason, and the remarks on each track."""

    study: Study
    reasons: list[tuple[Ints, str]]
    remarks: list[list[tuple[Ints, str]]]  # With the rows that each is about.


def set_aside_off_animal(study: Study, dated: set[str], remove: bool) -> OffAnimal:
    """Search every track. In the `dated` ones, or unless `remove`, a find is only remarked on."""
    found = OffAnimal(replace(study, tracks=[], rows=[], status=study.status.copy()), [], [])
    for track, rows in zip(study.tracks, study.rows, strict=True):
        is_on, remarks = np.ones(len(track), dtype=bool), []
        is_long = len(track) > KNOWN_FIXES and track.time_s[-1] - track.time_s[0] > KNOWN_S
        life = find_life(track, Route.of(track)) if is_long else ([], [])
        for side, bounds in zip(("before", "after"), life, strict=True):
            # From the inside outwards: what lies beyond a proven bound goes, however doubtful.
            is_off = False
            for bound in reversed(bounds):
                beyond = slice(bound.fix) if side == "before" else slice(bound.fix + 1, None)
                was_off = is_off
                if is_off := is_off or (bound.is_proven and remove and track.id not in dated):
                    is_on[beyond] = study.protected[rows[beyond]]
                    found.reasons.append((rows[beyond], bound.reason))
                if not was_off:
                    n_off = int((~is_on[beyond]).sum())
                    say = _remark(track, bound, side, n_off, track.id in dated)
                    remarks.append((rows[beyond], say))
        found.study.status[rows[~is_on]] = Status.off_animal
        found.study.tracks.append(track if is_on.all() else _from_zero(track.take(is_on)))
        found.study.rows.append(rows[is_on])
        found.remarks.append(remarks)
    return found


def _remark(track: Track, bound: Bound, side: str, n_off: int, is_dated: bool) -> str:
    when = f"{side} {track.date_of(bound.fix)}"
    if n_off:
        return (
            f"{n_off:,} fixes {when} were set aside as off_animal ({bound.reason}). "
            "To keep them, give off_animal=False, or --keep-off-animal."
        )
    advice = CHECK_DATES if is_dated else FIND_DATES
    return f"The tag may have been off the animal {when} ({bound.reason}). {advice}"


def _from_zero(track: Track) -> Track:
    """Count time from the first fix, so that the track is what its rows alone would give."""
    time_us = track.time_us
    start = np.datetime64(int(time_us[0]), "us")
    return replace(track, time_s=(time_us - time_us[0]) / 1e6, start=start)
