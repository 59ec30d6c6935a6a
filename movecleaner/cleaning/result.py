"""Turn the judgements on the tracks into the verdict columns of the table."""

import json
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask, median
from movecleaner.cleaning.judgement import NO_CLASS, Judgement
from movecleaner.cleaning.reasons import screening_reasons
from movecleaner.errors import InputError
from movecleaner.tables.verdicts import ADDED_COLUMNS, FLAG_PREFIX, STATUSES, Status, class_dtype
from movecleaner.tracks.splitting import Study

MANUAL_SCORE = 2.0  # The top of a cascade's scale.


def outlier_classes(study: Study, judgements: Sequence[Judgement], manual: Mask) -> pd.Categorical:
    """Return the class of each row that is an outlier in the end."""
    dtype = class_dtype({name for judgement in judgements for name in judgement.classes})
    code = {name: place for place, name in enumerate(dtype.categories)}
    codes = np.full(len(manual), NO_CLASS, dtype=np.int16)
    for rows, judgement in zip(study.rows, judgements, strict=True):
        if np.count_nonzero(judgement.is_outlier):
            codes[rows] = np.array([*map(code.get, judgement.classes), NO_CLASS])[
                judgement.error_class
            ]
    codes[study.status != Status.outlier], codes[manual] = NO_CLASS, code["manual"]
    return pd.Categorical.from_codes(codes, dtype=dtype)


def verdict_table(
    table: gpd.GeoDataFrame,
    study: Study,
    judgements: Sequence[Judgement],
    detector_names: Sequence[str],
    error_class: pd.Categorical,
) -> gpd.GeoDataFrame:
    """Return a copy of `table` with the verdict columns."""
    score, p_error, error_95_m = np.full((3, len(table)), np.nan)
    reason, doubt = np.full((2, len(table)), None, dtype=object)
    block_id = np.zeros(len(table), dtype=np.int64)
    flags = {name: np.zeros(len(table), dtype=bool) for name in detector_names}
    more = {
        name: np.full(len(table), np.nan) for name in {n: 0 for j in judgements for n in j.columns}
    }
    for rows, judgement in zip(study.rows, judgements, strict=True):
        score[rows], p_error[rows] = judgement.score, judgement.p_error
        error_95_m[rows] = judgement.error_95_m
        if judgement.doubts:
            doubt[rows[list(judgement.doubts)]] = list(judgement.doubts.values())
        if judgement.reasons:
            block_id[rows] = judgement.block_id
            reason[rows[list(judgement.reasons)]] = list(judgement.reasons.values())
            _fill_radii(error_95_m, rows, judgement.is_outlier, study.status[rows] == Status.kept)
        for name, flag in judgement.flags.items():
            if name in flags:  # The limits of behavioural states are no listed detector.
                flags[name][rows] = flag
        for name, values in judgement.columns.items():
            more[name][rows] = values
    manual, is_kept = error_class == "manual", study.status == Status.kept
    # A fix that a reviewer restored keeps the reason for its removal, as a doubt.
    restored = is_kept & (score > 1)
    doubt[restored] = reason[restored]
    doubt[~is_kept] = None
    overruled = manual | error_class.isna()  # Their flags and scores stand.
    reason[overruled], block_id[overruled] = screening_reasons(table, study.status)[overruled], 0
    reason[manual], score[manual] = "removed by the reviewer", MANUAL_SCORE

    verdicts = {
        "fix_status": pd.Categorical.from_codes(study.status, STATUSES),
        "is_outlier": study.status == Status.outlier,
        "error_class": error_class,
        "outlier_score": score,
        "p_error": p_error.round(6),
        "error_95_m": error_95_m.round(1),
        **{FLAG_PREFIX + name: flag for name, flag in flags.items()},
        **more,
        "block_id": pd.arrays.IntegerArray(block_id, block_id == 0),
        "outlier_reason": pd.array(reason, dtype="string"),
        "doubt_reason": pd.array(doubt, dtype="string"),
    }
    if more:  # So that the next run knows them for ours.
        table = table.copy(deep=False)
        table.attrs[ADDED_COLUMNS] = json.dumps(list(more))
    if clashes := [name for name in verdicts if name in table.columns]:
        raise InputError(
            f"The table has its own column {clashes[0]!r}, which the verdicts would overwrite. "
            f"Rename it first: gdf.rename(columns={{{clashes[0]!r}: 'my_{clashes[0]}'}})."
        )
    return table.assign(**verdicts)


def _fill_radii(error_95_m: Floats, rows: Ints, was_removed: Mask, is_kept: Mask) -> None:
    """Give the track's usual error to restored fixes: a reviewer has said that they are right."""
    if not (is_restored := was_removed & is_kept).any():
        return
    if len(usual_m := (radii_m := error_95_m[rows])[np.isfinite(radii_m) & ~was_removed]):
        error_95_m[rows[is_restored]] = median(usual_m)
