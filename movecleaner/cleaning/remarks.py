"""What a user should know about a tag: its clock, its duplicates, and periods that it lost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from movecleaner.arrays import Mask, runs
from movecleaner.cleaning.judgement import Judgement
from movecleaner.cleaning.overrides.matching import Matches
from movecleaner.cleaning.reasons import CAUSES
from movecleaner.deployments.setting_aside import OffAnimal
from movecleaner.tables import columns
from movecleaner.tables.verdicts import Status
from movecleaner.tracks import clock
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.splitting import Study
from movecleaner.tracks.track import Track
from movecleaner.wording import say_duration

MAX_STRAYS = 10  # More fixes than this after a long silence are a tag that woke up.
# Outliers make up a period if they are many in a row, or a few that last for days.
PERIOD_FIXES, SPARSE_FIXES, PERIOD_S = 20, 5, 2 * DAY_S
CROWDED_SHARE = 0.5  # Duplicates for each usable fix. Two animals under one name give about 1.
ALARMING_SHARE = 1 / 3  # Tags seldom err this often, so the settings are the likelier fault.


def add_remarks(
    table: pd.DataFrame, found: OffAnimal, judgements: Sequence[Judgement], choices: Matches
) -> None:
    """Add to each track's judgement the remarks on its clock, its deployment and its losses."""
    study, is_reviewed = found.study, choices.named
    is_outlier = study.status == Status.outlier
    is_open = ~is_outlier & ~is_reviewed  # A doubt about any other fix asks nothing of the user.
    for track, rows, judgement, on_tag, on_life in zip(
        study.tracks, study.rows, judgements, _tag_remarks(table, study), found.remarks, strict=True
    ):
        judgement.remarks += on_tag
        judgement.remarks += [
            say for about, say in on_life if is_open[about].any() and not choices.dated[about].any()
        ]
        if (n_outliers := np.count_nonzero(judgement.is_outlier)) > ALARMING_SHARE * len(rows):
            judgement.remarks.insert(
                0,
                f"{n_outliers:,} of {len(rows):,} fixes were judged outliers. "
                "Check the settings, and that the track holds one animal.",
            )
        elif n_outliers:
            judgement.remarks += _long_removals(track, is_outlier[rows] & ~is_reviewed[rows])


def _tag_remarks(table: pd.DataFrame, study: Study) -> list[list[str]]:
    """Return the remarks on each of a study's tracks."""
    mistimed = _bad_time_remarks(table, study)
    crowded = _duplicate_remarks(study)
    first_days = clock.days([track.start for track in study.tracks])
    latest_s = (clock.latest_possible_day() - first_days) * DAY_S
    is_unset = clock.is_clock_start(first_days, clock.OLD_STARTS_DAYS)
    return [
        [*mistimed.get(t.id, []), *crowded.get(t.id, []), *_doubts_on_times(t, now_s, unset)]
        for t, now_s, unset in zip(study.tracks, latest_s.tolist(), is_unset.tolist(), strict=True)
    ]


def _long_removals(track: Track, is_removed: Mask) -> list[str]:
    """Tell of outliers that make up whole periods, as one wrong verdict there costs many fixes."""
    starts, stops = runs(is_removed)
    counts, spans_s = stops - starts, track.time_s[stops - 1] - track.time_s[starts]
    is_long = (counts >= PERIOD_FIXES) | ((counts >= SPARSE_FIXES) & (spans_s >= PERIOD_S))
    if not is_long.any():
        return []
    most = int((counts * is_long).argmax())
    others = f", and {counts[is_long].sum() - counts[most]:,} more in other periods"
    return [
        f"{counts[most]:,} fixes in a row, over {say_duration(spans_s[most])} from "
        f"{track.date_of(starts[most])}, were removed as outliers"
        f"{others * int(is_long.sum() > 1)}. Check them on the review page."
    ]


def crowded_tracks(study: Study) -> dict[str, int]:
    """Return the tracks that lose many positions of their own as duplicates, and how many."""
    lost = np.flatnonzero(study.status == Status.duplicate)
    if not len(lost):
        return {}
    track, names = study.track, study.names
    rows = np.concatenate([*study.rows, lost])
    places = pd.DataFrame({"track": track[rows], "lon": study.lon[rows], "lat": study.lat[rows]})
    is_new = ~places.duplicated().to_numpy()[-len(lost) :]
    counts = dict(zip(names, np.bincount(track[lost[is_new]], minlength=len(names)), strict=True))
    return {
        t.id: int(counts[t.id])
        for t in study.tracks
        if counts[t.id] > max(CROWDED_SHARE * len(t), MAX_STRAYS)
    }


def _duplicate_remarks(study: Study) -> dict[str, list[str]]:
    return {
        name: [
            f"{count:,} fixes have the time of a fix elsewhere, and were set aside as duplicates. "
            "Check that the times are exact enough, and that the track holds one animal."
        ]
        for name, count in crowded_tracks(study).items()
    }


def _bad_time_remarks(table: pd.DataFrame, study: Study) -> dict[str, list[str]]:
    rows = np.flatnonzero(study.status == Status.bad_time)
    if not len(rows):
        return {}
    times = columns.utc_times(table)
    track, names = study.track, study.names
    faults = clock.time_faults(table, track, times)
    remarks: dict[str, list[str]] = {}
    for (number, fault), own in times.iloc[rows].groupby([track[rows], faults[rows]]):
        remarks.setdefault(names[number], []).append(
            f"{_fixes(len(own))} dated {CAUSES[fault]} (from {own.min().date()}), "
            "and set aside as bad_time."
        )
    return remarks


def _fixes(count: int) -> str:
    return "1 fix is" if count == 1 else f"{count:,} fixes are"


def _doubts_on_times(track: Track, latest_s: float, starts_unset: bool) -> list[str]:
    """Tell of times that look wrong, but that the rest of the track does not disprove."""
    if n_future := len(track) - int(track.time_s.searchsorted(latest_s)):
        return [f"{_fixes(n_future)} dated in the future, until {track.date_of(-1)}."]
    if starts_unset:
        return [f"It starts on {track.date_of(0)}, like a clock that was never set."]
    if track.time_s[-1] - track.time_s[0] > clock.DORMANT_DAYS * DAY_S:
        cut = int(track.lags_s.argmax())
        few = min(cut + 1, len(track) - cut - 1)
        if track.lags_s[cut] > clock.DORMANT_DAYS * DAY_S and few <= min(
            MAX_STRAYS, clock.STRAY_SHARE * len(track)
        ):
            return [
                f"{_fixes(few)} cut off from the rest by a gap from {track.date_of(cut)} to "
                f"{track.date_of(cut + 1)}. Check the dates."
            ]
    return []
