"""The choices that a run was given, and the verdicts as they were before those choices."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.cleaning.overrides.applying import OVERRULED, SAID_OF_A_FIX
from movecleaner.cleaning.overrides.choices import (
    AFTER_DATE,
    BEFORE_DATE,
    EVERY_COLUMN,
    OPEN_ENDS_MS,
    UNTIL,
    milliseconds,
)
from movecleaner.cleaning.overrides.matching import find_choices
from movecleaner.plotting.fixes import verdicts_of
from movecleaner.tables import columns
from movecleaner.tables.verdicts import OVERRIDES, PROVENANCE, Status
from movecleaner.tracks.splitting import Study


class Earlier(NamedTuple):
    """A judged table with its overrides taken back, so that the page can apply or withdraw them.

    Attributes
    ----------
    table, study
        With what the detectors said of each fix, or would say if it were on the animal.
    is_off : ndarray of bool
        The rows that seemed to be off the animal.
    choices : list
        As `overrides_json` gives them, for the table's own animals.
    is_complete : bool
        Whether those are all that the run was given.
    singled_out : ndarray of bool
        The rows that a choice names by their position.
    """

    table: gpd.GeoDataFrame
    study: Study
    is_off: Mask
    choices: list[list[Any]]
    is_complete: bool
    singled_out: Mask


def take_back(table: gpd.GeoDataFrame, study: Study) -> Earlier:
    """Part the reviewer's verdicts from the detectors'."""
    every_row = np.arange(len(table))
    said = {
        name: np.array(verdicts_of(table, name, every_row, float if name == "p_error" else object))
        for name in SAID_OF_A_FIX
    }
    is_manual = pd.Series(said["error_class"]).isin(["manual"]).to_numpy()
    is_before, is_after = (
        pd.Series(said["outlier_reason"]).isin([text]).to_numpy()
        for text in (BEFORE_DATE, AFTER_DATE)
    )
    fixes = pd.DataFrame({"time": milliseconds(columns.utc_times(table))})
    fixes.insert(0, "track", np.array([*study.names, None])[study.track])
    if OVERRIDES in table.attrs:
        every_choice = json.loads(table.attrs[OVERRIDES])
    else:  # The table has lost its record, and knows only what was taken out.
        removals = fixes.assign(lon=study.lon, lat=study.lat)[is_manual].itertuples(index=False)
        every_choice = [[*fix, "remove", None, None] for fix in removals]
        for name, last in fixes[is_before].groupby("track")["time"].max().items():
            every_choice += [[name, last + 1, None, None, "deploy-on", OPEN_ENDS_MS["end"], None]]
        for name, first in fixes[is_after].groupby("track")["time"].min().items():
            start = OPEN_ENDS_MS["start"]
            every_choice += [[name, start, None, None, "deploy-off", first - 1, None]]
    # A page of some animals must not give away where the others were.
    known = set(study.names)
    choices = [choice for choice in every_choice if choice[0] in known]
    is_complete = PROVENANCE in table.attrs and len(choices) == len(every_choice)

    is_off, status = study.status == Status.off_animal, study.status.copy()
    singled_out, is_named = np.zeros_like(is_off), is_manual | is_before | is_after
    said["error_class"][is_named] = said["outlier_reason"][is_named] = None
    if choices:
        overrides = pd.DataFrame(choices, columns=EVERY_COLUMN)
        for name in ("timestamp", UNTIL):
            overrides[name] = pd.to_datetime(overrides[name].astype("Int64"), unit="ms")
        singles = find_choices(table, overrides[overrides[UNTIL].isna()], status)
        singled_out = singles.keep | singles.remove
        is_named |= find_choices(table, overrides, status).keep
    status[is_named | is_off] = Status.kept

    names = [*SAID_OF_A_FIX, "track", "time", "status", "is_off"]
    if lost := json.loads(table.attrs.get(OVERRULED, "[]")):
        found = fixes.assign(row=every_row)[status <= Status.outlier]
        found = found.merge(pd.DataFrame(lost, columns=names))
        # Of a duplicate and its twin, only the one that the choice names had this verdict.
        found = found[is_named[found["row"]] | found["is_off"]]
        for name, values in (*said.items(), ("status", status), ("is_off", is_off)):
            values[found["row"]] = found[name]
    table = table.assign(**said)
    return Earlier(table, replace(study, status=status), is_off, choices, is_complete, singled_out)
