"""The way out: judgements become the verdict columns."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cascade.judgement import NO_CLASS, Judgement
from movecleaner.errors import InputError
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.study import Study
from movecleaner.tracks.verdicts import ERROR_CLASSES, FLAG_PREFIX, STATUSES, Status

MANUAL_SCORE = 2.0  # The top of a cascade's scale.


def verdict_table(
    table: gpd.GeoDataFrame,
    study: Study,
    judgements: Sequence[Judgement],
    detector_names: Sequence[str],
    manual: Mask,
) -> gpd.GeoDataFrame:
    """Return a copy of `table` with the verdict columns."""
    error_class = np.full(len(table), NO_CLASS)
    score = np.full(len(table), np.nan)
    reason = np.full(len(table), None, dtype=object)
    block_id = np.zeros(len(table), dtype=np.int64)
    flags = {name: np.zeros(len(table), dtype=bool) for name in detector_names}
    more = {
        name: np.full(len(table), np.nan) for name in {n: 0 for j in judgements for n in j.columns}
    }
    for rows, judgement in zip(study.rows, judgements, strict=True):
        error_class[rows], score[rows] = judgement.error_class, judgement.score
        block_id[rows] = judgement.block_id
        reason[rows[list(judgement.reasons)]] = list(judgement.reasons.values())
        for name, flag in judgement.flags.items():
            flags[name][rows] = flag
        for name, values in judgement.columns.items():
            more[name][rows] = values
    overruled = manual | (study.status != Status.outlier)  # Their flags and scores stand.
    error_class[overruled], reason[overruled], block_id[overruled] = NO_CLASS, None, 0
    error_class[manual], score[manual] = ERROR_CLASSES.index("manual"), MANUAL_SCORE
    reason[manual] = "removed by the reviewer"

    verdicts = {
        "fix_status": pd.Categorical.from_codes(study.status, STATUSES),
        "is_outlier": study.status == Status.outlier,
        "error_class": pd.Categorical.from_codes(error_class, ERROR_CLASSES),
        "outlier_score": score,
        **{FLAG_PREFIX + name: flag for name, flag in flags.items()},
        **more,
        "block_id": pd.arrays.IntegerArray(block_id, block_id == 0),
        "outlier_reason": pd.array(reason, dtype="string"),
    }
    if clashes := [name for name in verdicts if name in table.columns]:
        raise InputError(
            f"The table has its own column {clashes[0]!r}, which the verdicts would overwrite. "
            f"Rename it first: gdf.rename(columns={{{clashes[0]!r}: 'my_{clashes[0]}'}})."
        )
    return table.assign(**verdicts)
