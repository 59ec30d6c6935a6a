"""Lay a reviewer's choices over the detectors' verdicts, and keep those for the review page."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Mask
from movecleaner.cleaning.judgement import Judgement
from movecleaner.cleaning.overrides.choices import milliseconds
from movecleaner.cleaning.overrides.matching import IN_PERIODS, Matches, instants
from movecleaner.cleaning.result import outlier_classes, verdict_table
from movecleaner.tables import columns
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.splitting import Study
from movecleaner.tracks.track import Track

OVERRULED = "movecleaner.overruled"  # In `attrs`, and never exported: see `Review.overruled_json`.
SAID_OF_A_FIX = ("error_class", "outlier_reason", "p_error", "doubt_reason")
CLOSE_P_ERROR = 0.01  # A fix that is less likely than this to be wrong was no close call.


class Review:
    """A judged study, and the choices that are to change it.

    A fix that seemed to be off the animal was not judged with the others. If the reviewer may put
    it back, it gets the verdict that it has in its `whole` track. That does not depend on the date
    which the reviewer sets, so no other fix changes, and the page can show the result at once.
    """

    def __init__(
        self,
        study: Study,
        judgements: Sequence[Judgement],
        choices: Matches,
        whole: Study,
        judge: Callable[[Sequence[Track]], list[Judgement]],
        for_page: bool,
    ) -> None:
        self.study, self.judgements, self.choices = study, judgements, choices
        self.is_off = study.status == Status.off_animal
        wanted = self.is_off & (for_page | choices.keep | choices.remove | choices.regained)
        places = [place for place, rows in enumerate(whole.rows) if wanted[rows].any()]
        self.tracks = [whole.tracks[place] for place in places]
        self.rows = [whole.rows[place] for place in places]
        self.again = judge(self.tracks) if places else []
        self.on_animal = study.status.copy()  # Each row's status, had every fix been on the animal.
        self.on_animal[self.is_off] = Status.kept
        for rows, judgement in zip(self.rows, self.again, strict=True):
            self.on_animal[rows[judgement.is_outlier & self.is_off[rows]]] = Status.outlier

    def overruled_json(self, table: gpd.GeoDataFrame) -> str | None:
        """Return the verdicts that the result will not show, for the page to work with.

        They are those that a choice changes, and those of the suspects off the animal.
        """
        is_named = self.choices.named & np.isin(self.study.status, IN_PERIODS)
        is_named |= self.choices.keep | self.choices.remove  # Only these reach a duplicate, say.
        if not (is_named | self.is_off).any():
            return None
        study, judgements = self._with(self.is_off, self.on_animal)
        classes = outlier_classes(study, judgements, np.zeros_like(is_named))
        said = verdict_table(table, study, judgements, self._flags(), classes)
        is_suspect = (self.on_animal != Status.kept) | (said["p_error"].to_numpy() >= CLOSE_P_ERROR)
        rows = np.flatnonzero((is_named & self.is_off) | ((is_named | self.is_off) & is_suspect))
        lost = said.iloc[rows].reindex(columns=list(SAID_OF_A_FIX)).reset_index(drop=True)
        lost["track"] = np.array([*study.names, None])[study.track[rows]]
        lost["time"] = milliseconds(columns.utc_times(table))[rows]
        lost["status"], lost["is_off"] = self.on_animal[rows], self.is_off[rows]
        return pd.DataFrame(lost).to_json(orient="values")

    def apply(self, table: pd.DataFrame) -> tuple[Study, list[Judgement], Mask]:
        """Return the study and its judgements after the choices, and the restored rows."""
        choices, status = self.choices, self.study.status.copy()
        status[choices.regained] = self.on_animal[choices.regained]
        restored = choices.keep & (status != Status.kept)
        restored |= choices.returned & (status == Status.kept)
        returns = choices.keep & (status > Status.outlier)
        status[choices.keep], status[choices.remove] = Status.kept, Status.outlier
        is_outside = (choices.before | choices.after) & np.isin(status, IN_PERIODS)
        status[is_outside] = Status.outside_deployment
        if returns.any():  # A row that returns takes its instant from any rival.
            rows = np.flatnonzero(status == Status.kept)
            rows = rows[np.argsort(~returns[rows], kind="stable")]
            status[rows[instants(table)[rows].duplicated()]] = Status.duplicate
        return *self._with(self.is_off & (status <= Status.outlier), status), restored

    def _flags(self) -> list[str]:
        return list({name for one in (*self.again, *self.judgements) for name in one.flags})

    def _with(self, wanted: Mask, status: NDArray[np.int8]) -> tuple[Study, list[Judgement]]:
        """Return the study with its `wanted` rows off the animal as parts ahead of its tracks."""
        rows = [own[wanted[own]] for own in self.rows]
        parts = [_part(one, wanted[own]) for one, own in zip(self.again, self.rows, strict=True)]
        study = self.study
        tracks = [*self.tracks, *study.tracks]
        study = replace(study, tracks=tracks, rows=[*rows, *study.rows], status=status)
        return study, [*parts, *self.judgements]


def _part(judgement: Judgement, wanted: Mask) -> Judgement:
    """Return what a judgement says of some fixes, from its arrays and its texts by fix."""
    place = np.cumsum(wanted) - 1

    def cut(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value[wanted]
        if not isinstance(value, dict):
            return value
        if all(isinstance(key, str) for key in value):
            return {name: cut(own) for name, own in value.items()}
        return {int(place[fix]): text for fix, text in value.items() if wanted[fix]}

    of_fixes = (field.name for field in fields(judgement) if field.name != "learned")
    return replace(judgement, **{name: cut(getattr(judgement, name)) for name in of_fixes})
