"""What a user should know about a tag, apart from its outliers: its clock, and its end."""

import numpy as np
import pandas as pd

from movecleaner.tracks import clock, columns
from movecleaner.tracks.arrays import Floats, runs
from movecleaner.tracks.clock import TimeFault
from movecleaner.tracks.study import Study, track_codes
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance, say_duration
from movecleaner.tracks.verdicts import Status

DAY_S = 86_400.0
CAUSES = {
    TimeFault.future: "in the future",
    TimeFault.unset: "from a clock that was not yet set",
    TimeFault.rollover: "1,024 weeks from the rest, as after a GPS week rollover",
}
MAX_STRAYS = 10  # More fixes than this after a long silence are a tag that woke up.
CROWDED_SHARE = 0.5  # Of the fixes that remain. Two animals under one name lose as many again.

# Nine in ten fixes of a tag on the ground fall this close to it.
STILL_GPS_M, STILL_ARGOS_M, STILL_SHARE = 50.0, 3000.0, 0.9
MIN_STILL_FIXES, MIN_STILL_S = 10, DAY_S
ALWAYS_TOLD_S = 14 * DAY_S
HABIT_SHARE = 0.1  # A shorter stay is no news from an animal that often stayed as long.
AWAY_FIXES = 3  # Fewer in a row are errors.


def tag_remarks(table: pd.DataFrame, study: Study) -> list[list[str]]:
    """Return the remarks on each of a study's tracks."""
    mistimed = _bad_time_remarks(table, study)
    crowded = _duplicate_remarks(table, study)
    return [
        [*mistimed.get(t.id, []), *crowded.get(t.id, []), *_doubts_on_times(t), *_still_end(t)]
        for t in study.tracks
    ]


def crowded_tracks(table: pd.DataFrame, study: Study) -> dict[str, int]:
    """Return the tracks that lose many positions of their own as duplicates, and how many."""
    lost = np.flatnonzero(study.status == Status.duplicate)
    if not len(lost):
        return {}
    track, names = track_codes(columns.track_ids(table))
    rows = np.concatenate([*study.rows, lost])
    places = pd.DataFrame({"track": track[rows], "lon": study.lon[rows], "lat": study.lat[rows]})
    is_new = ~places.duplicated().to_numpy()[-len(lost) :]
    counts = dict(zip(names, np.bincount(track[lost[is_new]], minlength=len(names)), strict=True))
    return {
        t.id: int(counts[t.id])
        for t in study.tracks
        if counts[t.id] > max(CROWDED_SHARE * len(t), MAX_STRAYS)
    }


def _duplicate_remarks(table: pd.DataFrame, study: Study) -> dict[str, list[str]]:
    return {
        name: [
            f"{count:,} fixes have the time of a fix elsewhere, and were set aside as duplicates. "
            "Check that the times are exact enough, and that the track holds one animal."
        ]
        for name, count in crowded_tracks(table, study).items()
    }


def _bad_time_remarks(table: pd.DataFrame, study: Study) -> dict[str, list[str]]:
    rows = np.flatnonzero(study.status == Status.bad_time)
    if not len(rows):
        return {}
    times = columns.utc_times(table)
    track, names = track_codes(columns.track_ids(table))
    faults = clock.time_faults(track, times)
    remarks: dict[str, list[str]] = {}
    for (number, fault), own in times.iloc[rows].groupby([track[rows], faults[rows]]):
        remarks.setdefault(names[number], []).append(
            f"{_fixes(len(own))} dated {CAUSES[fault]} (from {own.min().date()}), "
            "and set aside as bad_time."
        )
    return remarks


def _fixes(count: int) -> str:
    return "1 fix is" if count == 1 else f"{count:,} fixes are"


def _doubts_on_times(track: Track) -> list[str]:
    """Tell of times that look wrong, but that the rest of the track does not disprove."""
    first_day = clock.days([track.start])
    latest_s = (clock.latest_possible_day() - first_day[0]) * DAY_S
    if n_future := len(track) - int(np.searchsorted(track.time_s, latest_s)):
        return [f"{_fixes(n_future)} dated in the future, until {_date(track, -1)}."]
    if clock.is_clock_start(first_day, clock.OLD_STARTS_DAYS)[0]:
        return [f"It starts on {_date(track, 0)}, like a clock that was never set."]
    if track.time_s[-1] - track.time_s[0] > clock.SILENCE_DAYS * DAY_S:
        cut = int(track.lags_s.argmax())
        few = min(cut + 1, len(track) - cut - 1)
        if track.lags_s[cut] > clock.SILENCE_DAYS * DAY_S and few <= min(
            MAX_STRAYS, clock.STRAY_SHARE * len(track)
        ):
            return [
                f"{_fixes(few)} cut off from the rest by a gap from {_date(track, cut)} to "
                f"{_date(track, cut + 1)}. Check the dates."
            ]
    return []


def _date(track: Track, fix: int) -> str:
    return str((track.start + np.timedelta64(int(track.time_s[fix]), "s")).astype("datetime64[D]"))


def _still_end(track: Track) -> list[str]:
    """Tell of a tag that stays in one place to its last fix, for unusually long."""
    time_s, xyz = track.time_s, track.xyz
    classes = track.quality.get("argos_class", np.array([""]))[-MIN_STILL_FIXES:]
    radius_m = STILL_GPS_M if np.isin(classes, ["", "G"]).all() else STILL_ARGOS_M
    last_day = min(
        int(np.searchsorted(time_s, time_s[-1] - MIN_STILL_S)), len(xyz) - MIN_STILL_FIXES
    )
    if last_day < 0 or not _is_still(xyz[last_day:], radius_m):
        return []
    away = np.linalg.norm(xyz - np.median(xyz[last_day:], axis=0), axis=1) > radius_m
    left, back = runs(away[:last_day])
    start = int(back[back - left >= AWAY_FIXES].max(initial=0))
    start += int(away[start:].argmin())
    stay_s = time_s[-1] - time_s[start]
    if stay_s < MIN_STILL_S or not _is_still(xyz[start:], radius_m):
        return []
    if stay_s < ALWAYS_TOLD_S:
        periods = np.split(xyz[:start], np.flatnonzero(np.diff(time_s[:start] // stay_s)) + 1)
        stays = [_is_still(period, radius_m) for period in periods if len(period) >= AWAY_FIXES]
        if not stays or np.mean(stays) > HABIT_SHARE:
            return []
    return [
        f"The tag lies within {say_distance(radius_m)} of one place from {_date(track, start)} to "
        f"its last fix ({say_duration(stay_s)}, {len(xyz) - start:,} fixes). It may have dropped "
        "off, or the animal may be dead or in a den or nest. Nothing was removed for this."
    ]


def _is_still(xyz: Floats, radius_m: float) -> bool:
    distances_m = np.linalg.norm(xyz - np.median(xyz, axis=0), axis=1)
    return bool((distances_m <= radius_m).mean() >= STILL_SHARE)
