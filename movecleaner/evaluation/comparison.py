"""Run several detectors or cascades on one table, side by side."""

from __future__ import annotations

import time
import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.checks import check_within
from movecleaner.citations import counted, with_references
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.run import judge_table
from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.deployments.setting_aside import set_aside_off_animal
from movecleaner.detectors.base import Detector, check_detector, fit_copy
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.protocols import DopLimit, SpikeRule
from movecleaner.detectors.roams import Roams
from movecleaner.detectors.sequential import Sequential
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import InputError
from movecleaner.evaluation import effects, figures, wording
from movecleaner.evaluation.accuracy import SIZES_M, as_ranges, flags_at_loss, recall_by, shares
from movecleaner.evaluation.truth import OFF, Truth, find_truth, within
from movecleaner.tables import columns, verdicts
from movecleaner.tables.positions import check_points
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.screening import MOVEBANK_MARKS
from movecleaner.tracks.splitting import Study, split_tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Method: TypeAlias = Detector | Sequence[Detector]
WARM_UP_FIXES = 100


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What several methods make of one table. Unusable rows count for and against none.

    Attributes
    ----------
    flags, scores : DataFrame
        A column for each method, on the index of the compared table.
    fixes : GeoDataFrame
        The compared table.
    usable : ndarray of bool
        The rows that the methods saw.
    """

    flags: pd.DataFrame
    scores: pd.DataFrame
    fixes: gpd.GeoDataFrame
    usable: Mask
    _seconds: Mapping[str, float]
    _detectors: Mapping[str, Detector]
    _study: Study
    _truth: Truth | None
    _notes: Sequence[str]
    _loss: float | None = None

    def __repr__(self) -> str:
        base = "raw" if self._truth is None else "true"
        changes = (
            f"Percent change from the {base} value:\n{self.effects_summary.round(1).to_string()}"
        )
        return "\n\n".join([self.table.round(3).to_string(), changes, "\n".join(self.notes)])

    @property
    def _known(self) -> Truth:
        if self._truth is None:
            raise InputError("That needs the true errors. Give truth=, or plant some.")
        return self._truth

    @property
    def truth(self) -> Mask | None:
        """The rows that are known to be errors."""
        return None if self._truth is None else self._truth.is_bad

    @property
    def scored(self) -> Mask:
        """The usable rows that are known to be errors, or to be good."""
        return self.usable if self._truth is None else self._truth.is_bad | self._truth.is_good

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a method: the fixes ``flagged``, that number ``per_1000``, and its ``seconds``.

        With a truth, also ``precision``, ``recall`` and ``f1``.
        """
        counts = self.flags.sum()
        table = pd.DataFrame({"flagged": counts, "per_1000": 1000 * counts / self.usable.sum()})
        if (is_bad := self.truth) is not None:
            hits, claims = self.flags[is_bad].sum(), self.flags[self.scored].sum()
            table["precision"], table["recall"] = hits / claims, hits / is_bad.sum()
            table["f1"] = 2 * hits / (claims + is_bad.sum())
        return table.assign(seconds=self._seconds).rename_axis("method")

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A row a method: its ``recall`` of errors, and the good fixes ``lost_per_1000``.

        Each has a 95% interval, from ``_low`` to ``_high``, if there are three animals or more.
        """
        found = shares(self.flags, self._known.is_bad, self._study.track, "recall")
        lost = shares(self.flags, self._known.is_good, self._study.track, "lost_per_1000")
        return found.join(1000 * lost).rename_axis("method")

    @property
    def by_size(self) -> pd.DataFrame:
        """A row for each ``size`` of error and ``method``: the ``errors``, and their ``recall``."""
        off_m = pd.Series(self._known.off_m, name="size").where(self._known.is_bad).fillna(-1)
        sizes = pd.cut(off_m, [*SIZES_M.values(), np.inf], right=False, labels=list(SIZES_M))
        return recall_by(sizes, self.flags, self._study.track)

    @property
    def by_class(self) -> pd.DataFrame:
        """The same for each ``error_class``."""
        classes = pd.Series(self._known.classes, name="error_class").where(self._known.is_bad)
        classes = classes.astype("category").cat.add_categories("")  # There may be no other.
        return recall_by(classes, self.flags, self._study.track)

    def summary(self, per_1000: float = 1.0) -> pd.DataFrame:
        """Return `accuracy` as text for a paper, with the errors found `at_loss`."""
        found, equal = (
            100 * one.accuracy.filter(like="recall") for one in (self, self.at_loss(per_1000))
        )
        texts = {
            "found, %": as_ranges(found, "{:.0f}"),
            "lost in 1,000": as_ranges(self.accuracy.filter(like="lost"), "{:.1f}"),
            f"found at a loss of {per_1000:g}, %": as_ranges(equal, "{:.0f}"),
        }
        return pd.DataFrame(texts)

    def at_loss(self, per_1000: float = 1.0) -> Comparison:
        """Return the comparison with each method's limit moved, so that all pay the same price.

        Parameters
        ----------
        per_1000 : float
            The most good fixes in 1,000 that a method may lose.
        """
        loss, is_good = check_within("The loss in 1,000", per_1000, 0, 1000), self._known.is_good
        flags = {
            name: flags_at_loss(flag.to_numpy(), self.scores[name].to_numpy(), is_good, loss)
            for name, flag in self.flags.items()
        }
        return replace(self, flags=pd.DataFrame(flags, self.flags.index), _loss=loss)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each ``method`` and ``track_id``, beginning with the method ``"raw"``.

        It holds the ``fixes`` kept, ``path_km``, ``mean_step_m``, ``farthest_km`` from the mean
        position, and ``mcp95_km2``. With a truth, each has its ``true_`` value beside it.
        """
        return effects.effects(self._study, self.flags, self._truth)

    @property
    def effects_summary(self) -> pd.DataFrame:
        """Percent change from the true values, or else the raw, in the median and worst animal."""
        return effects.summary(self.effects)

    @property
    def agreement(self) -> pd.DataFrame:
        """For each pair of methods, the fixes that both flag over those that either flags."""
        flags = self.flags[self.flags.any(axis="columns")].astype(int)
        both = flags.T @ flags
        either = np.add.outer(np.diag(both), np.diag(both)) - both
        return (both / either).fillna(1.0)

    @property
    def disputed(self) -> gpd.GeoDataFrame:
        """The rows that some methods flag and others keep, with ``flagged_by_<method>`` columns."""
        rows = (self.flags.any(axis="columns") & ~self.flags.all(axis="columns")).to_numpy()
        flags = {f"{verdicts.FLAG_PREFIX}{n}": f.to_numpy()[rows] for n, f in self.flags.items()}
        return self.fixes[rows].assign(**flags)

    @property
    def curves(self) -> pd.DataFrame:
        """Each ``method``'s ``precision`` and ``recall`` at every ``threshold`` on its scores."""
        from sklearn.metrics import precision_recall_curve

        curves, is_bad = [], self._known.is_bad[self.scored]
        for name, scores in self.scores[self.scored].items():
            ranked = scores.fillna(scores.min()).fillna(0.0).clip(upper=np.finfo(float).max)
            precision, recall, threshold = precision_recall_curve(is_bad, ranked)
            points = {"threshold": threshold, "precision": precision[:-1], "recall": recall[:-1]}
            curves.append(pd.DataFrame({"method": name, **points}))
        return pd.concat(curves, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What you must know to believe the figures."""
        return [*self._notes, *wording.cautions(self._study, self._truth)]

    @property
    def methods(self) -> str:
        """A paragraph for the methods of a paper, with its references."""
        said = wording.sentences(self._detectors, self._study, self._truth, self._loss)
        return with_references(said)

    def plot(self, track: Hashable | None = None) -> Figure:
        """Map the disputed fixes for each method. With a truth, add the precision-recall curves.

        Parameters
        ----------
        track : optional
            The track to map. By default all, or the most disputed one if they lie far apart.
        """
        curves = (self.curves, self.table) if self.truth is not None and self.truth.any() else None
        return figures.plot_maps(self._study, self.flags, self._truth, track, curves)

    def plot_accuracy(self) -> Figure:
        """Draw `accuracy` and `by_size`."""
        return figures.plot_accuracy(self.accuracy, self.by_size)

    def plot_effects(self) -> Figure:
        """Draw `effects`, as multiples of the true values, or else of the raw ones."""
        return figures.plot_effects(self.effects)


def usual_methods(has_dop: bool = True) -> dict[str, Method]:
    """Return the default cascade, its three named detectors, and the rules in common use."""
    alone = [JointProbability(), Sequential(), Roams(), SpeedCap(), SpikeRule()]
    return {"default": Cascade(), **{one.name: one for one in alone + [DopLimit()] * has_dop}}


def compare(
    table: gpd.GeoDataFrame,
    methods: Mapping[str, Method] | None = None,
    truth: Any = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Run each method on `table`. See `gdf.move.compare`."""
    check_points(table)
    fixes, notes = verdicts.without_verdicts(table).copy(), []
    # No verdict is handed back, so the user's own `is_outlier`, often the truth, is no obstacle.
    bare = fixes.drop(columns=[name for name in fixes.columns if verdicts.is_verdict_name(name)])
    earlier = verdicts.statuses(table) if verdicts.has_verdicts(table) else np.zeros(len(table))
    n_removed = (record_of_rows(table) or {}).get("counts", {}).get("outlier", 0)
    if n_removed > np.sum(earlier == Status.outlier):
        notes.append("This table was cleaned, so its raw tracks lack the errors that were removed.")
    is_off = np.isin(earlier, [Status.off_animal, Status.outside_deployment])
    set_aside = np.where(is_off, Status.off_animal, Status.kept).astype(np.int8)
    study, known = split_tracks(bare, set_aside=set_aside), None
    if truth is not None:
        known = find_truth(table, study, truth)
        is_told = known.is_bad | (known.is_good & study.protected)
        for mark in columns.named(bare, "visible", "manually_marked_valid", *MOVEBANK_MARKS):
            bare[mark] = bare[mark].astype(object).mask(is_told)  # It would give the answer away.
        set_aside[known.classes == OFF] = Status.off_animal
        known = within(known, study := split_tracks(bare, set_aside=set_aside))
    elif not verdicts.has_verdicts(table):  # As `clean_track` does.
        study = set_aside_off_animal(study, set(), remove=True).study
    if not (usable := study.status == Status.kept).any():
        raise InputError("The table has no usable fix. Check the times and the positions.")
    if not usable.all():
        notes.append(
            f"{np.sum(~usable):,} rows are unusable, marked or off the animal. No method saw them."
        )
    n_dop = sum("dop" in track.quality for track in study.tracks)
    detectors = _checked(usual_methods(n_dop > 0) if methods is None else methods)
    if methods is None:
        notes.append("The spike rule has its authors' limits, for moose. Set your own species'.")
        if blank := len(study.tracks) - n_dop:
            notes.append(f"No DOP limit applies to {counted(blank, 'animal')} without a DOP.")

    flags = np.zeros((len(table), len(detectors)), dtype=bool)
    scores, seconds, bare = np.full(flags.shape, np.nan), {}, bare[usable]
    sample = study.tracks[0].take(np.arange(min(len(study.tracks[0]), WARM_UP_FIXES)))
    for place, (name, detector) in enumerate(detectors.items()):
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            fit_copy(detector, [sample]).detect(sample)  # Loading compiled code is not timed.
        started = time.perf_counter()
        judged = judge_table(bare, detector, n_jobs=n_jobs, quiet=True)
        seconds[name] = time.perf_counter() - started
        flags[usable, place], scores[usable, place] = judged["is_outlier"], judged["outlier_score"]
        if progress:
            progress(place + 1, len(detectors))
    flagged, scored = (pd.DataFrame(one, table.index, list(detectors)) for one in (flags, scores))
    return Comparison(flagged, scored, fixes, usable, seconds, detectors, study, known, notes)


def _checked(methods: Mapping[str, Method]) -> dict[str, Detector]:
    if not isinstance(methods, Mapping) or not methods or effects.RAW in methods:
        raise InputError(
            f"The methods are {methods!r}. Give each a name, other than {effects.RAW!r}, as in "
            "{'default': mc.Cascade(), 'bridge': mc.Bridge()}."
        )
    detectors = {
        name: Cascade(method) if isinstance(method, Sequence) else method
        for name, method in methods.items()
    }
    for detector in detectors.values():
        check_detector(detector)
        detector.check_parameters()
    return detectors
