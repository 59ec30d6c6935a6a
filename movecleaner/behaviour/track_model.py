"""A hidden Markov model that takes fixes, where the plain one takes steps."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Self

import geopandas as gpd
import pandas as pd

from movecleaner.behaviour import figures, steps
from movecleaner.behaviour.distributions import Family
from movecleaner.behaviour.model import HiddenMarkovModel
from movecleaner.behaviour.sequences import REGULAR_SHARE, arrange, beside, require_columns
from movecleaner.behaviour.summary import Summary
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

SPARSE_SHARE = 0.25  # With fewer of its chosen fixes starting a step, a track's states are guesses.
SMOOTHED_SHARE = 0.5  # A smoothed path with fewer steps outside its gaps is finer than its fixes.
NOISE_SHARE = 0.8  # A tag that lies still has 95% of its steps within their error.
# Location error counts if its 95% ellipse passes this share of a short step, one at this quantile.
ERROR_SHARE, SHORT_QUANTILE = 0.05, 0.25

logger = logging.getLogger("movecleaner")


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
    sequences_: steps.TrackSequences = field(init=False)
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
        states = self._likelihood(None).viterbi(self.vector_) + 1
        places = self.sequences_.slots.filter([DRAW, "time", "lon", "lat"])
        return beside(self.sequences_.table, places.assign(state=states))

    def summary(self) -> Summary:
        lasting = say_duration(self.interval_.total_seconds())
        lines = f"Steps are in metres, and last {lasting}.", super().summary(), self._on_noise()
        return Summary("\n".join(filter(None, lines)))

    def plot(self, tracks: str | Sequence[str] | None = None) -> "Figure":
        """Map some tracks, by default the first six, with each step in its state's colour.

        Of several draws, the first is shown.
        """
        states = self._first_draw().viterbi(self.vector_) + 1
        slots = self.sequences_.slots[: len(states)].assign(state=states)
        return figures.plot_states(slots, self.n_states, tracks)

    def _arrange(
        self, table: gpd.GeoDataFrame, families: Mapping[str, Family], fitting: bool
    ) -> steps.TrackSequences:
        check_points(table)
        draws = steps.rows_of_draws(table)
        parts = [self._one_draw(table.iloc[at], families, fitting, at is draws[0]) for at in draws]
        return steps.joined(parts, draws, table.index) if len(parts) > 1 else parts[0]

    def _one_draw(
        self, table: gpd.GeoDataFrame, families: Mapping[str, Family], fitting: bool, first: bool
    ) -> steps.TrackSequences:
        study = split_tracks(table)
        if fitting and first:
            self.interval_ = steps.choose_interval(self.interval, study)
        regular = steps.regular_steps(table, study, self.interval_)
        if fitting and first:
            self._report(table, study, regular.slots)

        track, slots = str(columns.track_ids(table).name), regular.slots
        covariates = self._covariates(table.iloc[:0].assign(**{track: ""}))
        observed = [name for name in families if name not in steps.MEASURED]
        require_columns(table, observed)
        given = [name for name in covariates if name != track and name in table.columns]
        own = pd.DataFrame({name: table[name].array for name in [*observed, *given]})
        own = own.reindex(slots["source"]).reset_index(drop=True)
        daily = {name: steps.fill_daily(own[name], slots, self.interval_) for name in given}
        found = pd.DataFrame({**regular.table, **own, **daily, track: slots["animal"]})
        if (known := self._known(table, fitting)) is not None:  # A step's rows must agree on it.
            states = pd.Series(known).groupby(regular.rows)
            known = states.min().where(states.nunique() == 1).reindex(slots.index).to_numpy()
        arranged = arrange(found, track, families, covariates, in_order=True, known=known)
        filled = {name: int(own[name][arranged.seen].isna().sum()) for name in given}
        return replace(regular, table=arranged.table, seen=arranged.seen, filled=filled)

    def _report(self, table: pd.DataFrame, study: Study, slots: pd.DataFrame) -> None:
        """Say how the steps were made. Warn if few were, or if they hide the location error."""
        n_fixes, n_steps = sum(map(len, study.tracks)), slots["step"].count()
        lasting = say_duration(self.interval_.total_seconds())
        lines = [f"{n_fixes:,} fixes were regularised to {n_steps:,} steps of {lasting}."]
        if smoothed := NEAREST_FIX in table.columns:
            lines.append("Steps inside the gaps between fixes were left out.")
        logger.info(" ".join(lines))
        counts = slots.groupby("animal", observed=True).count()
        shares = counts["step"] / counts["lon"]
        if sparse := [t.id for t in study.tracks if shares.get(t.id, 0) < SPARSE_SHARE]:
            named = say_names(sparse)
            lines.append(f"Few or none are of {named}, whose states are guesses or missing.")
        fewest = (SMOOTHED_SHARE if smoothed else REGULAR_SHARE) * (n_fixes - len(study.tracks))
        if sparse or (n_steps < fewest and self.interval is None):
            lines.append("Give interval= to choose another length of step.")
            warnings.warn(" ".join(lines), TrackWarning, stacklevel=4)
        error_m = table.filter(["semi_major_m"]).max(axis=1).median()
        is_exact = error_m < ERROR_SHARE * slots["step"].quantile(SHORT_QUANTILE)
        if smoothed and DRAW not in table.columns and not is_exact:
            warnings.warn(
                "One smoothed path is straighter than the animal's, and hides the location error, "
                "so the estimates are biased and their intervals too narrow. Use "
                "smooth(..., draws=20).",
                MovecleanerWarning,
                stacklevel=4,
            )
