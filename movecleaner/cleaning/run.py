"""Judge every track of a table, and turn the judgements into columns."""

import json
import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from movecleaner.cleaning.answers import Answer
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.judgement import Judgement, too_short
from movecleaner.cleaning.messages import tell
from movecleaner.cleaning.overrides.applying import OVERRULED, Review
from movecleaner.cleaning.overrides.choices import AFTER_DATE, BEFORE_DATE, overrides_json
from movecleaner.cleaning.overrides.matching import instants, match_overrides
from movecleaner.cleaning.overrides.renaming import with_new_names
from movecleaner.cleaning.pooling import fit_to_groups, fit_to_reference, states_of
from movecleaner.cleaning.provenance import provenance
from movecleaner.cleaning.remarks import add_remarks, crowded_tracks
from movecleaner.cleaning.result import outlier_classes, verdict_table
from movecleaner.deployments.setting_aside import OffAnimal, set_aside_off_animal
from movecleaner.deployments.sheet import SHEET, Deployments, apply_deployments
from movecleaner.detectors.base import (
    FOR_EACH_ANIMAL,
    Detector,
    check_detector,
    fit_copy,
    run_detector,
)
from movecleaner.errors import InputError, MissingColumnError
from movecleaner.tables import columns
from movecleaner.tables.columns import has_dates_alone, time_column
from movecleaner.tables.labels import track_name
from movecleaner.tables.positions import check_frame
from movecleaner.tables.verdicts import OVERRIDES, PROVENANCE, Status, without_verdicts
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.screening import before_hand_back
from movecleaner.tracks.splitting import Study, split_tracks
from movecleaner.tracks.track import Track
from movecleaner.weighing.verdict import BY_FLAGS

logger = logging.getLogger("movecleaner")


def judge_table(
    table: gpd.GeoDataFrame,
    detector: Detector,
    *,
    state: Hashable | ArrayLike | None = None,
    reference: gpd.GeoDataFrame | None = None,
    pool_by: Hashable | None = None,
    overrides: pd.DataFrame | None = None,
    deployments: Deployments | None = None,
    off_animal: bool | None = None,
    all_tracks: Sequence[str] | None = None,
    remove: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    quiet: bool = False,
) -> gpd.GeoDataFrame:
    """Run a cascade, or one detector alone, over a table.

    Returns the kept rows if `remove` is true, and otherwise every row with the verdict columns.
    `overrides` and `deployments` are as `io.read` gives them. Fixes made off the animal are set
    aside if `off_animal` is true, remarked on if it is false, and not sought if it is None.
    `all_tracks` names those of the whole study, if the table is a part. Unless `quiet`, the counts
    are logged, and the remarks on the tracks become one warning.
    """
    check_frame(table)
    check_detector(detector)
    detector.check_parameters()
    names = list(detector.by_name()) if isinstance(detector, Cascade) else [detector.name]
    table = without_verdicts(table, names)
    if all_tracks is None:
        detector = with_new_names(detector, table, deployments)
    set_aside, dated = None, set()
    if deployments is not None:
        table, set_aside = apply_deployments(table, deployments)
        dated = set(deployments.periods["name"])
    states = states_of(table, state)
    split = partial(split_tracks, state=states, set_aside=set_aside)

    def on_animal(whole: Study) -> OffAnimal:
        if off_animal is None:
            return OffAnimal(whole, [], [[] for _ in whole.tracks])
        return set_aside_off_animal(whole, dated, remove=off_animal)

    found = on_animal(whole := split(table))
    study = found.study
    if study.tracks:
        check_tracks(detector, all_tracks or study.names)
    if has_dates_alone(table) and (crowded := crowded_tracks(study)):
        raise InputError(
            f"The time, {time_column(table) or 'the index'!r}, holds dates without a time of day, "
            f"so {sum(crowded.values()):,} fixes would be lost as duplicates. Join the date and "
            "the time in one column, and name it with gdf.move.set_columns(time=...) or --time."
        )
    choices = match_overrides(table, overrides, study.status)

    if reference is not None and pool_by is not None:
        raise InputError("reference and pool_by both say what to learn from. Give only one.")
    fitted = {} if pool_by is None else fit_to_groups(detector, table, study, pool_by)
    if reference is not None:
        fitted = dict.fromkeys(
            (t.id for t in study.tracks), fit_to_reference(detector, reference, state)
        )
    judge = partial(_judge_track, detector=detector, fitted=fitted, explain=not remove)
    judgements = map_tracks(judge, study.tracks, n_jobs, progress)
    is_whole_study = len(study.names) >= len(all_tracks or ())
    if is_whole_study and judgements and all(judgement.fault for judgement in judgements):
        raise MissingColumnError(judgements[0].fault)
    for rows, judgement in zip(study.rows, judgements, strict=True):
        if np.count_nonzero(judgement.is_outlier):
            study.status[rows[judgement.is_outlier & ~study.protected[rows]]] = Status.outlier
    add_remarks(table, found, judgements, choices)
    if (study.status == Status.outlier).any() and (unmarked := before_hand_back(table)) is not None:
        earlier = on_animal(split(unmarked)).study
        _keep_earlier_verdicts(table, study, earlier, partial(judge, explain=False), n_jobs)
    for_page = not remove and all_tracks is None
    review = Review(
        study, judgements, choices, whole, partial(map_tracks, judge, n_jobs=n_jobs), for_page
    )
    overruled = review.overruled_json(table) if for_page else None
    study, judgements, restored = review.apply(table)

    classes = outlier_classes(study, judgements, choices.remove)
    if remove:  # Under pandas 2, a mask would give a table that warns when it is edited.
        result = table.take(np.flatnonzero(study.status == Status.kept))
    else:
        result = verdict_table(table, study, judgements, names, classes)
        for rows, reason in found.reasons:
            still_off = rows[study.status[rows] == Status.off_animal]
            result.iloc[still_off, result.columns.get_loc("outlier_reason")] = reason
        is_cut = (study.status == Status.outside_deployment) & (study.status != whole.status)
        for beyond, reason in (choices.before, BEFORE_DATE), (choices.after, AFTER_DATE):
            result.iloc[beyond & is_cut, result.columns.get_loc("outlier_reason")] = reason
    settings: dict[str, Any] = {
        "state": state if isinstance(state, str | None) else "given",
        "reference_fixes": None if reference is None else len(reference),
        "pool_by": pool_by if isinstance(pool_by, str | None) else "given",
        "off_animal": bool(off_animal),
    }
    if deployments is not None:
        settings["deployments"] = json.loads(deployments.periods.attrs[SHEET])
    reviewed = {"keep": restored, "remove": choices.remove}
    reviewed |= {"dates": choices.dated} if choices.dated.any() else {}
    record = provenance(detector, settings, study, judgements, classes, reviewed)
    for name, end in deployments.ends().items() if deployments is not None else ():
        record["tracks"].get(name, {})["deployment_end"] = end
    result.attrs[PROVENANCE] = json.dumps(record, ensure_ascii=False)  # `attrs` must hold text.
    result.attrs.pop(OVERRIDES, None)
    result.attrs.pop(OVERRULED, None)
    if overruled:
        result.attrs[OVERRULED] = overruled
    if for_page and overrides is not None:
        result.attrs[OVERRIDES] = overrides_json(overrides)
    if not quiet:
        where = "on the review page, and in gdf.move.quality()"
        tell(record, where, stacklevel=3)
    return result


def check_tracks(detector: Detector, names: Sequence[str]) -> None:
    """Raise or warn if a value for each animal names one that is absent, or misspelt."""
    detector.check_tracks(names)
    for setting in FOR_EACH_ANIMAL:
        values = getattr(detector, setting, None)
        if isinstance(values, Mapping) and (unknown := set(map(track_name, values)) - set(names)):
            logger.warning(
                f"{setting} is given for tracks that the table lacks: {sorted(unknown)}."
            )


def _keep_earlier_verdicts(
    table: pd.DataFrame,
    study: Study,
    earlier: Study,
    judge: Callable[[Track], Judgement],
    n_jobs: int | None,
) -> None:
    """Spare the fixes that look wrong only now that our earlier outliers are marked in Movebank.

    Otherwise each round of cleaning, handing back and downloading would remove a little more.
    """
    is_outlier = study.status == Status.outlier
    handed_back = (study.status == Status.marked) & (earlier.status != Status.marked)
    owners = columns.track_ids(table)
    affected = set(map(track_name, owners[handed_back])) & set(map(track_name, owners[is_outlier]))
    places = [place for place, track in enumerate(earlier.tracks) if track.id in affected]
    judgements = map_tracks(judge, [earlier.tracks[place] for place in places], n_jobs)
    for place, judgement in zip(places, judgements, strict=True):
        spared = earlier.rows[place][~judgement.is_outlier]
        study.status[spared[is_outlier[spared]]] = Status.kept
    when = instants(table)
    study.status[(study.status == Status.outlier) & when.isin(when[handed_back])] = Status.duplicate


def _judge_track(
    track: Track, detector: Detector, fitted: Mapping[str, Detector], explain: bool
) -> Judgement:
    try:
        return _run(track, detector, fitted.get(track.id), explain)
    except MissingColumnError as error:
        if error.column is not None:  # The whole table lacks it.
            raise
        blank = Judgement.blank(len(track))
        return replace(
            blank,
            fault=str(error),
            remarks=["It lacks the columns that the detector reads, so it was not checked."],
        )
    finally:
        track.forget()


def _run(track: Track, detector: Detector, fitted: Detector | None, explain: bool) -> Judgement:
    if fitted is None:
        if len(track) < detector.min_fixes:
            return replace(Judgement.blank(len(track)), remarks=[too_short(track)])
        if type(detector) is Cascade:  # A subclass may have a `fit` of its own.
            return detector.judge_alone(track, explain)
        fitted = fit_copy(detector, [track])
    if isinstance(fitted, Cascade):
        return fitted.judge(track, explain)
    judgement = Judgement.blank(len(track))
    if not (fixes := np.flatnonzero(fitted.applies_to(track))).size:
        return judgement
    own = track.take(fixes)
    answer = Answer(fitted, own, fixes, len(track), run_detector(fitted, own))
    by_name = fitted.kind == "decisive"
    judgement.obey(fitted.name, answer, fitted.name if by_name else BY_FLAGS, explain)
    judgement.score = answer.spread(answer.detection.score)
    judgement.columns = {n: answer.spread(v) for n, v in answer.detection.columns.items()}
    judgement.conclude(fitted.name, fitted, own.take(~answer.detection.flag), answer)
    return judgement
