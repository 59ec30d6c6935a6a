"""The columns that hold a run's verdicts, and how to recognise them."""

import json
from collections.abc import Hashable, Iterable
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Mask
from movecleaner.errors import InputError


class Status(IntEnum):
    """What became of a row. The column `fix_status` holds these names."""

    kept = 0
    outlier = 1
    no_position = 2
    no_time = 3
    bad_time = 4
    duplicate = 5
    outside_deployment = 6
    marked = 7
    off_animal = 8


STATUSES = tuple(status.name for status in Status)
ERROR_CLASSES = (
    "physiological",
    "block",
    "consensus",
    "geometric_spike",
    "state_anomaly",
    "poor_fix",
    "argos_error",
    "manual",
    "frozen",
    "mistimed",
    "placeholder",
)
VERDICT_COLUMNS = (
    "fix_status",
    "is_outlier",
    "error_class",
    "outlier_score",
    "p_error",
    "error_95_m",
    "block_id",
    "outlier_reason",
    "doubt_reason",
)
DETECTOR_COLUMNS = ("seq_joint_prob", "outlier_votes")
FLAG_PREFIX = "flagged_by_"
PROVENANCE = "movecleaner.provenance"  # The key in `attrs`.
ADDED_COLUMNS = "movecleaner.added_columns"  # In `attrs`: the columns of a user's own detector.
OVERRIDES = "movecleaner.overrides"  # In `attrs` too. It holds positions, so it is never exported.


def class_dtype(found: Iterable[object]) -> pd.CategoricalDtype:
    """Return the type of `error_class`: the usual classes, then those of decisive detectors."""
    own = {name for name in found if isinstance(name, str)} - set(ERROR_CLASSES)
    return pd.CategoricalDtype([*ERROR_CLASSES, *sorted(own)])


def has_verdicts(table: pd.DataFrame) -> bool:
    """Say whether `fix_status` is ours: some tags write a column of that name too."""
    return (
        "fix_status" in table.columns
        and "is_outlier" in table.columns
        and bool(table["fix_status"].isin(STATUSES).all())
    )


def verdict_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns that an earlier run added."""
    return _among_verdicts(table) if has_verdicts(table) else []


def without_verdicts(table: pd.DataFrame, detectors: Iterable[str] = ()) -> pd.DataFrame:
    """Return the table less an earlier run's columns, even if rows have been added since.

    The flags of `detectors` go too, wherever they stand.
    """
    if "fix_status" not in table.columns:
        return table
    judged = table["fix_status"].notna()
    if not (judged.any() and has_verdicts(table.filter(VERDICT_COLUMNS[:2])[judged])):
        return table
    added = json.loads(table.attrs.get(ADDED_COLUMNS, "[]"))
    moved = [*DETECTOR_COLUMNS, *added, *(FLAG_PREFIX + name for name in detectors)]
    return table.drop(columns=[*_among_verdicts(table), *moved], errors="ignore")


def _among_verdicts(table: pd.DataFrame) -> list[Hashable]:
    ours = [i for i, name in enumerate(table.columns) if name in VERDICT_COLUMNS]
    # Our flags stand between our other columns; a user's `flagged_by_anna` does not.
    return [name for name in table.columns[ours[0] : ours[-1] + 1] if is_verdict_name(name)]


def is_verdict_name(name: Hashable) -> bool:
    """Say whether a run might add a column of this name."""
    return name in VERDICT_COLUMNS + DETECTOR_COLUMNS or str(name).startswith(FLAG_PREFIX)


def require_verdicts(table: pd.DataFrame, purpose: str) -> None:
    """Raise unless the table holds verdicts."""
    if not has_verdicts(table):
        raise InputError(
            f"{purpose} needs a verdict for each row, and this table has none. "
            "Use the result of gdf.move.clean_track(remove=False)."
        )


def statuses(table: pd.DataFrame) -> NDArray[np.int8]:
    """Return the `Status` of each row of a table with verdicts."""
    return pd.Categorical(table["fix_status"], STATUSES).codes


def is_kept(table: pd.DataFrame) -> Mask:
    """Return which rows of a table with verdicts were kept."""
    return (table["fix_status"] == Status.kept.name).to_numpy(dtype=bool)
