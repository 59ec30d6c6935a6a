"""The choices that a run was given, and the verdicts as they were before those choices."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints, Mask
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
from movecleaner.plotting.fixes import values_of
from movecleaner.tables import columns
from movecleaner.tables.verdicts import OVERRIDES, PROVENANCE, Status
from movecleaner.tracks.splitting import Study

FIELDS = ("name", "time", "lon", "lat", "action", "until", "seen")  # The page's `EVERY_COLUMN`.


class Earlier(NamedTuple):
    """A judged table with its overrides taken back, so that the page can apply or withdraw them."""

    table: gpd.GeoDataFrame  # With what the detectors said of each fix, were it on the animal.
    study: Study
    is_off: Mask  # The rows that seemed to be off the animal.
    choices: list[dict[str, Any]]  # For the table's own animals.
    is_complete: bool  # Whether those are all that the run was given.
    singled_out: Mask  # The rows that a choice names by their position.


def take_back(table: gpd.GeoDataFrame, study: Study) -> Earlier:
    """Part the reviewer's verdicts from the detectors'."""
    said = pd.DataFrame({n: values_of(table, n, np.arange(len(table))) for n in SAID_OF_A_FIX})
    is_manual = said["error_class"].isin(["manual"]).to_numpy()
    is_named = is_manual | said["outlier_reason"].isin([BEFORE_DATE, AFTER_DATE]).to_numpy()

    def fixes_at(rows: Ints) -> pd.DataFrame:
        track = np.array([*study.names, None])[study.track[rows]]
        time = milliseconds(columns.utc_times(table).iloc[rows])
        return pd.DataFrame({"track": track, "time": time, "row": rows})

    if OVERRIDES in table.attrs:
        every_choice = json.loads(table.attrs[OVERRIDES])
    else:  # The table has lost its record, and knows only what was taken out.
        named = fixes_at(np.flatnonzero(is_named)).join(said, on="row")
        every_choice = _implied_choices(named, study)
    # A page of some animals must not give away where the others were.
    known = set(study.names)
    choices = [choice for choice in every_choice if choice[0] in known]
    is_complete = PROVENANCE in table.attrs and len(choices) == len(every_choice)

    is_off, status = study.status == Status.off_animal, study.status.copy()
    singled_out = np.zeros_like(is_off)
    said.loc[is_named, ["error_class", "outlier_reason"]] = np.nan
    if choices:
        overrides = pd.DataFrame(choices, columns=EVERY_COLUMN)
        for name in ("timestamp", UNTIL):
            overrides[name] = pd.to_datetime(overrides[name].astype("Int64"), unit="ms")
        singles = find_choices(table, overrides[overrides[UNTIL].isna()], status)
        singled_out = singles.keep | singles.remove
        is_named |= find_choices(table, overrides, status).keep
    status[is_named | is_off] = Status.kept

    if lost := json.loads(table.attrs.get(OVERRULED, "[]")):
        names = [*SAID_OF_A_FIX, "track", "time", "status", "is_off"]
        found = fixes_at(np.flatnonzero(status <= Status.outlier))
        found = found.merge(pd.DataFrame(lost, columns=names))
        # Of a duplicate and its twin, only the one that the choice names had this verdict.
        found = found[is_named[found["row"]] | found["is_off"]]
        status[found["row"]], is_off[found["row"]] = found["status"], found["is_off"]
        said = said.astype(object)
        said.iloc[found["row"]] = found[list(SAID_OF_A_FIX)].to_numpy(object)
    table = table.assign(**{name: values.array for name, values in said.items()})
    for_page = [dict(zip(FIELDS, choice, strict=True)) for choice in choices]
    return Earlier(table, replace(study, status=status), is_off, for_page, is_complete, singled_out)


def _implied_choices(fixes: pd.DataFrame, study: Study) -> list[list[Any]]:
    """Return the choices that would take out these fixes, as their reasons say."""
    manual = fixes.loc[fixes["error_class"].isin(["manual"]), ["track", "time", "row"]]
    choices = [
        [track, time, study.lon[row], study.lat[row], "remove", None, None]
        for track, time, row in manual.itertuples(index=False)
    ]
    before, after = (
        fixes[fixes["outlier_reason"].isin([reason])].groupby("track")["time"]
        for reason in (BEFORE_DATE, AFTER_DATE)
    )
    for track, last in before.max().items():
        choices.append([track, last + 1, None, None, "deploy-on", OPEN_ENDS_MS["end"], None])
    for track, first in after.min().items():
        choices.append([track, OPEN_ENDS_MS["start"], None, None, "deploy-off", first - 1, None])
    return choices
