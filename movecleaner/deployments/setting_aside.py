"""Take the fixes that were plainly made off the animal out of a study's tracks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from movecleaner.deployments.search import Bound, find_life, may_be_plain
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.study import Study
from movecleaner.tracks.tag_remarks import say_date
from movecleaner.tracks.track import Track
from movecleaner.tracks.verdicts import Status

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
        remarks: list[tuple[Ints, str]] = []
        if may_be_plain(track):
            is_dated = track.id in dated
            advice = CHECK_DATES if is_dated else FIND_DATES
            is_on = _on_animal(track, rows, remove and not is_dated, advice, found, remarks)
            if not is_on.all():
                found.study.status[rows[~is_on]] = Status.off_animal
                track, rows = _from_zero(track.take(is_on)), rows[is_on]
        found.study.tracks.append(track)
        found.study.rows.append(rows)
        found.remarks.append(remarks)
    return found


def _on_animal(
    track: Track,
    rows: Ints,
    remove: bool,
    advice: str,
    found: OffAnimal,
    remarks: list[tuple[Ints, str]],
) -> Mask:
    is_on = np.ones(len(track), dtype=bool)
    for side, bounds in zip(("before", "after"), find_life(track), strict=True):
        # From the inside outwards: what lies beyond a plain bound goes, however doubtful itself.
        is_off = False
        for bound in reversed(bounds):
            beyond = slice(bound.fix) if side == "before" else slice(bound.fix + 1, None)
            if is_off or (bound.is_plain and remove):
                is_on[beyond] = found.study.protected[rows[beyond]]
                found.reasons.append((rows[beyond], bound.reason))
            if not is_off:
                is_off = bound.is_plain and remove
                remark = _remark(track, bound, side, int((~is_on[beyond]).sum()), advice)
                remarks.append((rows[beyond], remark))
    return is_on


def _remark(track: Track, bound: Bound, side: str, n_off: int, advice: str) -> str:
    when = f"{side} {say_date(track, bound.fix)}"
    if n_off:
        return (
            f"{n_off:,} fixes {when} were set aside as off_animal ({bound.reason}). "
            "To keep them, give off_animal=False, or --keep-off-animal."
        )
    return f"The tag may have been off the animal {when} ({bound.reason}). {advice}"


def _from_zero(track: Track) -> Track:
    """Count time from the first fix, so that the track is what its rows alone would give."""
    time_us = track.time_us
    start = np.datetime64(int(time_us[0]), "us")
    return replace(track, time_s=(time_us - time_us[0]) / 1e6, start=start)
