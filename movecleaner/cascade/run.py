"""Judge every track of a table, and turn the judgements into columns."""

import json
from collections.abc import Hashable
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from movecleaner.cascade.cascade import Cascade
from movecleaner.cascade.consensus import Evidence
from movecleaner.cascade.judgement import Judgement, too_short
from movecleaner.cascade.messages import tell
from movecleaner.cascade.overrides import match_overrides, overrides_json
from movecleaner.cascade.provenance import provenance_json
from movecleaner.cascade.result import verdict_table
from movecleaner.detectors.base import Detector, check_detector, run_detector
from movecleaner.errors import InputError
from movecleaner.tracks.columns import has_dates_alone, time_column, track_ids
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.positions import check_points
from movecleaner.tracks.study import row_values, split_tracks, track_codes, track_name
from movecleaner.tracks.tag_remarks import crowded_tracks, tag_remarks
from movecleaner.tracks.track import Track
from movecleaner.tracks.verdicts import OVERRIDES, PROVENANCE, Status, without_verdicts

ALARMING_SHARE = 1 / 3  # Tags seldom err this often, so the settings are the likelier fault.
MAX_STATES = 100  # More are a measurement, not a behaviour.


def judge_table(
    table: gpd.GeoDataFrame,
    detector: Detector,
    *,
    state: Hashable | ArrayLike | None = None,
    reference: gpd.GeoDataFrame | None = None,
    overrides: pd.DataFrame | None = None,
    set_aside: NDArray[np.int8] | None = None,
    remove: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    quiet: bool = False,
) -> gpd.GeoDataFrame:
    """Run a cascade, or one detector alone, over a table.

    Returns the kept rows if `remove` is true, and otherwise every row with the verdict columns.
    `set_aside` gives a `Status` to rows that are ruled out beforehand. Unless `quiet`, the counts
    are logged, and the remarks on the tracks become one warning.
    """
    check_points(table)
    check_detector(detector)
    detector.check_parameters()
    names = list(detector.seats()) if isinstance(detector, Cascade) else [detector.name]
    table = without_verdicts(table, names)
    keep = manual = np.zeros(len(table), dtype=bool)
    if overrides is not None:
        keep, manual = match_overrides(table, overrides)
    study = split_tracks(table, state=_states(table, state), set_aside=set_aside, vouched=keep)
    if study.tracks:
        detector.check_tracks(track_codes(track_ids(table))[1])
    if has_dates_alone(table) and (crowded := crowded_tracks(table, study)):
        raise InputError(
            f"The time, {time_column(table) or 'the index'!r}, holds dates without a time of day, "
            f"so {sum(crowded.values()):,} fixes would be lost as duplicates. Join the date and "
            "the time in one column, and name it with gdf.move.set_columns(time=...) or --time."
        )
    study = study.without(manual, Status.outlier)

    fitted = None if reference is None else _fit_to_reference(detector, reference, state)
    judge = partial(_judge_track, detector=detector, fitted=fitted, explain=not remove)
    judgements = map_tracks(judge, study.tracks, n_jobs, progress)
    on_tags = tag_remarks(table, study)
    for rows, judgement, on_tag in zip(study.rows, judgements, on_tags, strict=True):
        judgement.remarks += on_tag
        judgement.acquit(study.protected[rows])
        study.status[rows[judgement.is_outlier]] = Status.outlier
        if judgement.is_outlier.mean() > ALARMING_SHARE:
            judgement.remarks.insert(
                0,
                f"{judgement.is_outlier.sum():,} of {len(rows):,} fixes were judged outliers. "
                "Check the settings, and that the track holds one animal.",
            )

    if remove:  # Under pandas 2, a mask would give a table that warns when it is edited.
        result = table.take(np.flatnonzero(study.status == Status.kept))
    else:
        result = verdict_table(table, study, judgements, names, manual)
    settings: dict[str, Any] = {
        "state": state if isinstance(state, str | None) else "given",
        "reference_fixes": None if reference is None else len(reference),
        "overrides": {"keep": int(keep.sum()), "remove": int(manual.sum())},
    }
    result.attrs[PROVENANCE] = provenance_json(detector, settings, study, judgements)
    result.attrs.pop(OVERRIDES, None)
    if overrides is not None and not remove:  # For the next review page.
        result.attrs[OVERRIDES] = overrides_json(overrides)
    if not quiet:
        where = "on the review page, and in gdf.move.provenance"
        tell(json.loads(result.attrs[PROVENANCE]), where, stacklevel=4)
    return result


def _judge_track(
    track: Track, detector: Detector, fitted: Detector | None, explain: bool
) -> Judgement:
    judgement = Judgement.blank(len(track))
    if fitted is None:
        if len(track) < detector.min_fixes:
            judgement.remarks.append(too_short(track))
            return judgement
        fitted = clone(detector)
        fitted.fit([track])
    if isinstance(fitted, Cascade):
        return fitted.judge(track, explain)
    detectors, detections = {fitted.name: fitted}, {fitted.name: run_detector(fitted, track)}
    score, flag = detections[fitted.name]
    judgement.convict(np.arange(len(track)), Evidence(detections, detectors, track), flag)
    judgement.explain(np.arange(len(track)), track, detectors, detections)
    judgement.score, judgement.flags = score, {fitted.name: flag}
    judgement.columns = detections[fitted.name].columns
    judgement.conclude(detectors, track.take(~flag))
    return judgement


def _fit_to_reference(detector: Detector, reference: gpd.GeoDataFrame, state: Any) -> Detector:
    try:
        check_points(reference)
        if np.ndim(state):
            raise InputError("It needs states too, so give state as a column of both tables.")
        tracks = split_tracks(reference, state=_states(reference, state)).tracks
    except InputError as error:
        raise InputError(f"The reference cannot be used. {error}") from error
    if (n_fixes := sum(map(len, tracks))) < Detector.min_fixes:
        raise InputError(
            f"The reference has {n_fixes} usable fixes. Give at least {Detector.min_fixes}."
        )
    fitted = clone(detector)
    fitted.fit(tracks)
    return fitted


def _states(table: pd.DataFrame, state: Any) -> NDArray[np.str_] | None:
    """Return each row's state as text, empty where it is missing."""
    if state is None:
        return None
    codes, labels = pd.factorize(row_values(table, state, "state"))
    if len(labels) > MAX_STATES:
        raise InputError(
            f"state has {len(labels):,} different values, such as {labels[0]}. "
            "Give a few labels, such as 'rest' and 'flight'."
        )
    return np.array([*map(track_name, labels), ""])[codes]  # State 1 is also state 1.0.
