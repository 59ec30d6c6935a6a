"""A hidden Markov model that takes fixes, where the plain one takes steps."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from movecleaner.arrays import Ints
from movecleaner.behaviour.distributions import Family
from movecleaner.behaviour.likelihood import Likelihood
from movecleaner.behaviour.model import HiddenMarkovModel
from movecleaner.behaviour.sequences import (
    REGULAR_SHARE,
    Sequences,
    arrange,
    beside,
    require_columns,
)
from movecleaner.behaviour.steps import (
    known_of_slots,
    regular_steps,
    rows_of_draws,
    usual_interval,
    with_columns,
)
from movecleaner.behaviour.summary import Summary
from movecleaner.checks import step_microseconds
from movecleaner.citations import left_out
from movecleaner.errors import MovecleanerWarning, TrackWarning
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.smoothing.table import DRAW, NEAREST_FIX
from movecleaner.tables import columns
from movecleaner.tables.positions import check_points
from movecleaner.tracks.splitting import Study, split_tracks
from movecleaner.wording import say_duration, say_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURED = ("step", "angle")
SPARSE_SHARE = 0.25  # With fewer of its chosen fixes starting a step, a track's states are guesses.
SMOOTHED_SHARE = 0.5  # A smoothed path with fewer steps outside its gaps is finer than its fixes.
NOISE_SHARE = 0.8  # A tag that lies still has 95% of its steps within their error.
# Location error counts if its 95% ellipse passes this share of a short step, one at this quantile.
ERROR_SHARE, SHORT_QUANTILE = 0.05, 0.25

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True)
class TrackSequences(Sequences):
    """Sequences, and the animal, time and position of each of their rows."""

    slots: pd.DataFrame

    def draws(self) -> list[Sequences]:
        if DRAW not in self.slots:
            return [self]
        return [self.take((self.slots[DRAW] == n).to_numpy()) for n in self.slots[DRAW].unique()]


def _joined(parts: list[TrackSequences], rows: list[Ints], index: pd.Index) -> TrackSequences:
    """Lay the draws end to end. `rows` are each one's places in the user's table."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(len(part.table) for part in parts)])
    slot, own, bounds = np.full(len(index), -1), np.zeros(len(index), dtype=bool), []
    for part, places, first in zip(parts, rows, firsts, strict=False):
        slot[places], own[places] = np.where(part.rows < 0, -1, part.rows + first), part.own
        bounds.append(part.bounds[:-1] + first)
    return TrackSequences(
        pd.concat([part.table for part in parts], ignore_index=True),
        np.concatenate([*bounds, firsts[-1:]]),
        index,
        slot,
        own,
        {name: sum(part.filled[name] for part in parts) for name in parts[0].filled},
        pd.concat([p.slots.assign(**{DRAW: n}) for n, p in enumerate(parts, 1)], ignore_index=True),
    )


def _check_single_path(table: pd.DataFrame, steps_m: pd.Series) -> None:
    """Warn of a smoothed path without draws, unless its errors are small beside its steps."""
    if NEAREST_FIX not in table.columns or DRAW in table.columns:
        return
    error_m = table.filter(["semi_major_m"]).max(axis=1).median()
    if not error_m < ERROR_SHARE * steps_m.quantile(SHORT_QUANTILE):
        warnings.warn(
            "One smoothed path is straighter than the animal's, and hides the location error, so "
            "the estimates are biased and their intervals too narrow. Use smooth(..., draws=20).",
            MovecleanerWarning,
            stacklevel=4,
        )


@dataclass(eq=False, repr=False, kw_only=True)
class TrackHmm(HiddenMarkovModel):
    """What ``gdf.move.fit_hmm()`` returns: a `HiddenMarkovModel` whose tables are of fixes.

    Steps are in metres, and turns in radians to the right. A row's state is that of the step
    that leaves it, or that was under way at its time. Given draws from ``smooth``, it is fitted to
    each, and the fits are pooled by Rubin's rules. The other parameters are those of
    `HiddenMarkovModel`. Its own ``fit`` trusts every fix, cleaned or not.

    Parameters
    ----------
    interval : str or timedelta, optional
        The time that one step lasts. By default, the usual time between fixes.

    Attributes
    ----------
    interval_ : Timedelta
    n_draws_ : int
    noise_ : Series
        The share of each state's steps that are no longer than the ``error_95_m`` of their fixes.
    steps_ : DataFrame
        What was fitted: a row for each animal and time, with its step, turn, covariates and state.

    Examples
    --------
    >>> TrackHmm(n_states=1).fit(gdf.move.clean_track()).interval_
    Timedelta('0 days 00:10:00')
    """

    interval: str | timedelta | None = None
    sequences_: TrackSequences = field(init=False)
    _n_left_out = 0

    def fit_judged(self, judged: Judged) -> Self:
        """Fit the fixes that a cleaning kept, and warn if a state is only their noise."""
        self.fit(judged.without_left_out())
        self._n_left_out = int(judged.left_out.sum())
        # The slower of two states is plainly rest. Any other might be taken for a behaviour.
        if (n_noisy := (self.noise_ > NOISE_SHARE).sum()) and (n_noisy > 1 or self.n_states > 2):
            advice = "Report it as rest at most, or use fewer states or a longer interval=."
            warnings.warn(f"{self._on_noise()} {advice}", MovecleanerWarning, stacklevel=3)
        return self

    @property
    def noise_(self) -> pd.Series:
        slots = self.sequences_.slots.assign(state=self.steps_["state"]).dropna(subset="step")
        return (slots["step"] <= slots["error"]).groupby(slots["state"]).mean()

    @property
    def methods(self) -> str:
        lasting = say_duration(self.interval_.total_seconds())
        on_steps = f"Steps lasted {lasting}; those beside a missing position were left missing."
        return self._account.methods(left_out(self._n_left_out), on_steps, self._on_noise())

    def _on_noise(self) -> str:
        return " ".join(
            f"State {state} cannot be told from position noise: {share:.0%} of its steps are "
            "no longer than their error, so its steps and turns may be those of the tag."
            for state, share in self.noise_.items()
            if share > NOISE_SHARE
        )

    @property
    def steps_(self) -> pd.DataFrame:
        sequences, likelihood = self._likelihood(None)
        places = self.sequences_.slots.filter([DRAW, "time", "lon", "lat"])
        return beside(sequences.table, places.assign(state=likelihood.viterbi(self.vector_) + 1))

    def summary(self) -> Summary:
        lasting = say_duration(self.interval_.total_seconds())
        lines = f"Steps are in metres, and last {lasting}.", super().summary(), self._on_noise()
        return Summary("\n".join(filter(None, lines)))

    def plot(self, tracks: str | Sequence[str] | None = None) -> Figure:
        """Map some tracks, by default the first six, with each step in its state's colour.

        Of several draws, the first is shown.
        """
        from movecleaner.behaviour.figures import plot_states

        check_is_fitted(self)
        first = self.sequences_.draws()[0]
        states = Likelihood(self.structure_, first).viterbi(self.vector_) + 1
        slots = self.sequences_.slots[: len(states)].assign(state=states)
        return plot_states(slots, self.n_states, tracks)

    def _arrange(
        self, table: gpd.GeoDataFrame, families: Mapping[str, Family], fitting: bool
    ) -> TrackSequences:
        check_points(table)
        draws = rows_of_draws(table)
        parts = [
            self._one_draw(table.iloc[rows], families, fitting, rows is draws[0]) for rows in draws
        ]
        return _joined(parts, draws, table.index)

    def _one_draw(
        self, table: gpd.GeoDataFrame, families: Mapping[str, Family], fitting: bool, first: bool
    ) -> TrackSequences:
        study = split_tracks(table)
        if fitting and first:
            given_us = self.interval is not None and step_microseconds(self.interval, "interval")
            self.interval_ = pd.Timedelta(given_us, "us") if given_us else usual_interval(study)
        regular = regular_steps(table, study, self.interval_)
        if fitting and first:
            self._report(regular.table, study, smoothed=NEAREST_FIX in table.columns)
            _check_single_path(table, regular.table["step"])

        track = str(columns.track_ids(table).name)
        covariates = self._covariates(table.iloc[:0].assign(**{track: ""}))
        observed = [name for name in families if name not in MEASURED]
        require_columns(table, observed)
        given = [name for name in covariates if name != track and name in table.columns]
        steps = with_columns(regular, table, observed, given, self.interval_)
        steps[track] = regular.table["animal"]
        known = self._known(table, fitting)
        if known is not None:
            known = known_of_slots(known, regular)
        arranged = arrange(steps, track, families, covariates, in_order=True, known=known)
        seen = regular.sources[steps[list(families)].notna().any(axis=1)]
        filled = {name: int(table[name].iloc[seen].isna().sum()) for name in given}
        way_back = table.index, regular.rows, regular.own
        return TrackSequences(arranged.table, regular.bounds, *way_back, filled, regular.table)

    def _report(self, slots: pd.DataFrame, study: Study, smoothed: bool) -> None:
        n_fixes, n_steps = sum(map(len, study.tracks)), slots["step"].count()
        lasting = say_duration(self.interval_.total_seconds())
        lines = [f"{n_fixes:,} fixes were regularised to {n_steps:,} steps of {lasting}."]
        if smoothed:
            lines.append("Steps inside the gaps between fixes were left out.")
        logger.info(" ".join(lines))
        counts = slots.groupby("animal", observed=True).count()
        shares = counts["step"] / counts["lon"]
        if sparse := [t.id for t in study.tracks if shares.get(t.id, 0) < SPARSE_SHARE]:
            named = say_names(sparse)
            lines.append(f"Few or none are of {named}, whose states are guesses or missing.")
        irregular = n_steps < (SMOOTHED_SHARE if smoothed else REGULAR_SHARE) * (
            n_fixes - len(study.tracks)
        )
        if sparse or (irregular and self.interval is None):
            lines.append("Give interval= to choose another length of step.")
            warnings.warn(" ".join(lines), TrackWarning, stacklevel=4)
