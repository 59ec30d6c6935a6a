"""The choices that a run was given, and the verdicts as they were before those choices."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides import (
    OVERRIDE_COLUMNS,
    OVERRULED,
    UNTIL,
    find_choices,
    milliseconds,
)
from movecleaner.plotting.fixes import verdicts_of
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.study import Study, track_codes
from movecleaner.tracks.verdicts import OVERRIDES, PROVENANCE, Status


class Earlier(NamedTuple):
    """A judged table with its overrides taken back, so that the page can apply or withdraw them.

    Attributes
    ----------
    table, study
        With the classes, reasons and statuses that the detectors gave.
    choices : list
        As `overrides_json` gives them, for the table's own animals.
    is_complete : bool
        Whether those are all that the run was given.
    singled_out : ndarray of bool
        The rows that a choice names by their position.
    """

    table: gpd.GeoDataFrame
    study: Study
    choices: list[list[Any]]
    is_complete: bool
    singled_out: Mask


def take_back(table: gpd.GeoDataFrame, study: Study) -> Earlier:
    """Part the reviewer's verdicts from the detectors'."""
    every_row = np.arange(len(table))
    error_class, reason = (
        verdicts_of(table, name, every_row).to_numpy(copy=True)
        for name in ("error_class", "outlier_reason")
    )
    is_manual = pd.Series(error_class).isin(["manual"]).to_numpy()
    track, names = track_codes(columns.track_ids(table))
    owner, time_ms = np.array([*names, None])[track], milliseconds(columns.utc_times(table))
    if OVERRIDES in table.attrs:
        every_choice = [[*one, None][:6] for one in json.loads(table.attrs[OVERRIDES])]
    else:  # The table has lost its record, and knows only the removals.
        removals = zip(
            *(v[is_manual].tolist() for v in (owner, time_ms, study.lon, study.lat)), strict=True
        )
        every_choice = [[*fix, "remove", None] for fix in removals]
    # A page of some animals must not give away where the others were.
    known = set(names)
    choices = [choice for choice in every_choice if choice[0] in known]
    is_complete = PROVENANCE in table.attrs and len(choices) == len(every_choice)
    if not choices:
        return Earlier(table, study, [], is_complete, np.zeros(len(table), dtype=bool))

    overrides = pd.DataFrame(choices, columns=[*OVERRIDE_COLUMNS, UNTIL])
    for name in ("timestamp", UNTIL):
        overrides[name] = pd.to_datetime(overrides[name].astype("Int64"), unit="ms")
    singles = find_choices(table, overrides[overrides[UNTIL].isna()], study.status)
    rows = np.flatnonzero(find_choices(table, overrides, study.status).keep | is_manual)
    status = study.status.copy()
    status[rows], error_class[rows], reason[rows[is_manual[rows]]] = Status.kept, None, None
    lost = {(name, ms): rest for name, ms, *rest in json.loads(table.attrs.get(OVERRULED, "[]"))}
    for row, instant in zip(
        rows, zip(owner[rows], time_ms[rows].tolist(), strict=True), strict=True
    ):
        if instant in lost:
            was, error_class[row], reason[row] = lost[instant]
            status[row] = Status[was]
    return Earlier(
        table.assign(error_class=error_class, outlier_reason=reason),
        replace(study, status=status),
        choices,
        is_complete,
        singles.keep | singles.remove,
    )
