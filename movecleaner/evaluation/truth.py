"""What is known of each fix: from planting, labels, a review, or a second tag."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Mask, run_numbers
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.overrides.choices import SEEN, UNTIL, milliseconds
from movecleaner.cleaning.overrides.matching import match_overrides
from movecleaner.cleaning.run import judge_table
from movecleaner.detectors.ctcrw import GROSS_COARSE_M, GROSS_M
from movecleaner.errors import InputError
from movecleaner.learning.calibration import TRUE_LAT, TRUE_LON, true_positions
from movecleaner.learning.case import Case, apart_m
from movecleaner.learning.simulator import label
from movecleaner.tables import columns, verdicts
from movecleaner.tables.labels import track_name
from movecleaner.tables.own_columns import row_values
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.splitting import Study, split_tracks
from movecleaner.tracks.track import Track
from movecleaner.weighing.verdict import CLASSES
from movecleaner.wording import say_names

Classes = NDArray[np.object_]
PLANTED, PLANTING = "is_planted", "movecleaner.planting"  # A column, and its record in `attrs`.
GOOD, UNCLEAR, OFF = "good", "unclear", "off the animal"  # Any other class is one of error.
ERROR = "error"  # Of a class that is not known.
MANUAL_MARK = "manually_marked_outlier"
SHORT_RUN_FIXES = 5
# A second tag places the animal if, nine times in ten, it is within half of a gross error.
SURE_QUANTILE, SURE_SHARE = 0.9, 0.5
ADVICE = {
    "planted": "The tracks may be too short: one needs ten fixes to be given errors.",
    "labels": "If all the blanks are good fixes, fill them with false: a blank is not scored.",
    "review": "Tick the animals that you have looked at as Reviewed, and save the choices again.",
}


@dataclass(frozen=True)
class Truth:
    """What is known of each row, and from what `kind` of source."""

    kind: str
    classes: Classes  # None where nothing is known.
    degrees: Floats  # Where the animal was, or NaN.
    planting: dict[str, Any] | None = None
    off_m: Floats | None = None  # The size of its error.

    @property
    def is_good(self) -> Mask:
        return self.classes == GOOD

    @property
    def is_bad(self) -> Mask:
        return is_error(self.classes)


def is_error(classes: Classes) -> Mask:
    """Say which classes are those of an error."""
    return pd.notna(classes) & ~np.isin(classes, [GOOD, UNCLEAR, OFF])


def classes_of(case: Case) -> Classes:
    """Return each fix's class of gross error, `GOOD` or `UNCLEAR`, as the simulator has it."""
    labelled = label(case, decimals=7)
    others = np.where(labelled.is_good, GOOD, UNCLEAR)
    return np.where(labelled.is_bad, np.array(CLASSES)[labelled.error_class], others).astype(object)


def find_truth(table: gpd.GeoDataFrame, study: Study, given: Any) -> Truth:
    """Return the truth that a user gave in any form."""
    if isinstance(given, gpd.GeoDataFrame):
        return _from_positions("second tag", study, _second_tag(study, given))
    name = given if isinstance(given, Hashable) else getattr(given, "name", None)
    nowhere = np.full((len(table), 2), np.nan)
    if isinstance(given, pd.DataFrame):
        return Truth("review", _review(table, study, given), nowhere)
    if name in columns.named(table, *TRUE_LON, *TRUE_LAT):
        return _from_positions("positions", study, true_positions(table))
    if isinstance(name, str) and columns.matching([name], MANUAL_MARK):
        # Movebank leaves a good fix blank. So it does every fix of an animal that nobody looked at.
        is_marked = _labels(table, (columns.named(table, name) or [given])[0]) == ERROR
        is_valid = columns.says(table, "manually_marked_valid", True)
        is_seen = np.isin(study.track, study.track[is_marked | is_valid])
        return Truth("movebank", _classes(is_marked & ~is_valid, is_seen), nowhere)
    labels = _labels(table, given)
    if name != PLANTED or "planted_class" not in table.columns:
        return Truth("labels", labels, nowhere)
    classes = table["planted_class"].to_numpy(object, na_value=None)
    classes = np.where(is_error(labels) == is_error(classes), classes, labels)  # It may be edited.
    planting = json.loads(table.attrs.get(PLANTING, "{}"))
    return Truth("planted", classes, true_positions(table), planting)


def _classes(is_bad: Mask, is_good: Mask) -> Classes:
    return np.where(is_bad, ERROR, np.where(is_good, GOOD, np.array(None)))


def within(truth: Truth, study: Study) -> Truth:
    """Return the truth of the usable rows alone, with the size of each error.

    Where it has labels only, an error is sized by the path of the other fixes, and classed by the
    length of its run.
    """
    classes, off_m = np.full(len(study.lon), None), np.full(len(study.lon), np.nan)
    every_bad = truth.is_bad
    for track, rows in zip(study.tracks, study.rows, strict=True):
        classes[rows], degrees, is_bad = truth.classes[rows], truth.degrees[rows], every_bad[rows]
        if ERROR in classes[rows]:
            length = np.bincount(run := run_numbers(is_bad))[run[is_bad]]
            names = np.array(["single fix", "short run", "long run"])
            classes[rows[is_bad]] = names[np.digitize(length, [2, SHORT_RUN_FIXES + 1])]
            degrees = degrees if is_bad.all() else _between(track.take(~is_bad), track.time_s)
        off_m[rows] = apart_m(degrees, np.column_stack([track.lon, track.lat]))
    truth = replace(truth, classes=classes, off_m=off_m)
    # True positions may well show no gross error, and still show the losses and the effects.
    if not truth.is_bad.any() and np.isnan(truth.degrees).all():
        raise InputError(
            "The truth marks none of the usable fixes as an error, so none can be found. "
            "Without a truth, you can still see the methods' effects."
        )
    if not truth.is_good.any():
        advice = ADVICE.get(truth.kind, "Check the true positions, and the time zones.")
        raise InputError(f"The truth marks none of the usable fixes as good. {advice}")
    return truth


def _labels(table: pd.DataFrame, truth: Any) -> Classes:
    given = pd.DataFrame({"truth": row_values(table, truth, "truth")})
    is_bad, is_good = (columns.says(given, "truth", answer) for answer in (True, False))
    unclear = given["truth"][~is_bad & ~is_good].dropna()
    if len(unclear := unclear[unclear.astype(str).str.strip() != ""]):
        raise InputError(
            f"truth holds values such as {str(unclear.iloc[0])!r}. "
            "Give true for each error, and false for each good fix."
        )
    return _classes(is_bad, is_good)


def _review(table: gpd.GeoDataFrame, study: Study, choices: pd.DataFrame) -> Classes:
    """Return what a reviewer chose, and the verdicts that they saw and let stand."""
    time_ms, seen = milliseconds(columns.utc_times(table)), np.full(len(table), None)
    for _, tick in choices[choices[SEEN].notna()].iterrows() if SEEN in choices else ():
        runs = re.findall(r"([\da-z]+)([KRO])\d+", str(tick[SEEN]))  # See review/page/news.js.
        if runs and (name := track_name(tick["track_id"])) in study.names:
            first, last = (pd.Timestamp(tick[end]).value // 10**6 for end in ("timestamp", UNTIL))
            starts = first + np.cumsum([int(step, 36) for step, _ in runs])
            rows = (study.track == study.names.index(name)) & (time_ms >= first) & (time_ms <= last)
            said = np.array([{"K": GOOD, "R": ERROR, "O": OFF}[letter] for _, letter in runs])
            seen[rows] = said[starts.searchsorted(time_ms[rows], "right") - 1]
    was_off = (seen == OFF) & (study.status == verdicts.Status.kept)
    status = np.where(was_off, verdicts.Status.off_animal, study.status)
    chosen = match_overrides(table, choices, status)
    seen[chosen.regained & was_off] = None  # The reviewer saw no verdict on these.
    seen[chosen.keep], seen[chosen.remove], seen[chosen.before | chosen.after] = GOOD, ERROR, OFF
    return seen


def _from_positions(kind: str, study: Study, degrees: Floats) -> Truth:
    classes = np.full(len(degrees), None)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        if (is_known := ~np.isnan(degrees[rows, 0])).any() and len(track) > 1:
            # The animal's own steps, which say what is gross, are those between all the fixes.
            known = Track.from_degrees(track.time_s[is_known], *degrees[rows[is_known]].T)
            case = Case.of(track.time_s, _between(known, track.time_s))
            case.fixes, case.quality = np.column_stack([track.lon, track.lat]), dict(track.quality)
            classes[rows[is_known]] = classes_of(case)[is_known]
    return Truth(kind, classes, degrees)


def _second_tag(study: Study, other: gpd.GeoDataFrame) -> Floats:
    """Return where a better tag puts the animal at each fix, if it is sure enough."""
    if not verdicts.has_verdicts(other):
        other = judge_table(other, Cascade(), remove=True, quiet=True)
    better = {track.id: track for track in split_tracks(other).tracks}
    if len(better) == len(study.tracks) == 1:
        better = {study.tracks[0].id: next(iter(better.values()))}
    degrees = np.full((len(study.lon), 2), np.nan)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        if (tag := better.get(track.id)) is None or len(tag) < 3:
            continue
        time_s = (track.time_us - tag.time_us[0]) / 1e6
        # How far the animal strays from a straight line shows when every other fix is left out.
        even, odd = tag.take(np.arange(0, len(tag), 2)), tag.take(np.arange(1, len(tag) - 1, 2))
        missed_m = apart_m(_between(even, odd.time_s), np.column_stack([odd.lon, odd.lat]))
        pace = np.quantile(missed_m / _slack(even, odd.time_s), SURE_QUANTILE)
        gross_m = np.where(is_argos(track), GROSS_COARSE_M, GROSS_M)
        is_sure = pace * _slack(tag, time_s) <= SURE_SHARE * gross_m
        degrees[rows[is_sure]] = _between(tag, time_s[is_sure])
    if np.isnan(degrees).all():
        raise InputError(
            "The second tag has no fix close in time to one of the table's. Check the time zones, "
            f"and that its animals ({say_names(list(better))}) are named as in the table "
            f"({say_names(study.names)})."
        )
    return degrees


def _between(track: Track, time_s: Floats) -> Floats:
    lon = np.interp(time_s, track.time_s, np.unwrap(track.lon, period=360))
    return np.column_stack([(lon + 180) % 360 - 180, np.interp(time_s, track.time_s, track.lat)])


def _slack(track: Track, time_s: Floats) -> Floats:
    """Return the width of a Brownian bridge between the fixes around each time, or else NaN."""
    after = track.time_s.searchsorted(time_s).clip(1, len(track) - 1)
    since_s, until_s = time_s - track.time_s[after - 1], track.time_s[after] - time_s
    variance = since_s * until_s / (since_s + until_s)
    return np.sqrt(np.where(variance >= 0, variance, np.nan))
