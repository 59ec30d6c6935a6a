"""Run several detectors or cascades on one table, side by side."""

from __future__ import annotations

import time
import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import precision_recall_curve

from movecleaner.arrays import Mask
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.run import judge_table
from movecleaner.detectors.base import Detector, check_detector
from movecleaner.detectors.bridge import Bridge
from movecleaner.detectors.detour import Detour
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.sequential import Sequential
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import InputError
from movecleaner.tables import columns, verdicts
from movecleaner.tables.own_columns import row_values
from movecleaner.tables.positions import check_points
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.splitting import split_tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Method: TypeAlias = Detector | Sequence[Detector]
WARM_UP_FIXES = 100


@dataclass(frozen=True, repr=False)
class Comparison:
    """What several methods make of one table. Unusable rows count for and against none.

    Attributes
    ----------
    table : DataFrame
        A row for each method: the fixes that it ``flagged``, that number ``per_1000`` usable
        fixes, and its ``seconds``. With a truth, also ``precision``, ``recall`` and ``f1``.
    flags, scores : DataFrame
        A column for each method, on the index of the compared table.
    fixes : GeoDataFrame
        The compared table.
    usable : ndarray of bool
        The rows that the methods saw.
    truth : ndarray of bool, or None
        The rows that are known to be errors.
    scored : ndarray of bool
        The usable rows that have a label. A blank one is neither an error nor a good fix.
    """

    table: pd.DataFrame
    flags: pd.DataFrame
    scores: pd.DataFrame
    fixes: gpd.GeoDataFrame
    usable: Mask
    truth: Mask | None
    scored: Mask

    def __repr__(self) -> str:
        return self.table.round(3).to_string()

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
        if self.truth is None:
            raise InputError("A precision-recall curve needs the true errors. Give truth=.")
        curves = []
        for name, scores in self.scores[self.scored].items():
            ranked = scores.fillna(scores.min()).fillna(0.0).clip(upper=np.finfo(float).max)
            precision, recall, threshold = precision_recall_curve(self.truth[self.scored], ranked)
            points = {"threshold": threshold, "precision": precision[:-1], "recall": recall[:-1]}
            curves.append(pd.DataFrame({"method": name, **points}))
        return pd.concat(curves, ignore_index=True)

    def plot(self, track: Hashable | None = None) -> Figure:
        """Draw a small map for each method and, with a truth, the precision-recall curves.

        Parameters
        ----------
        track : optional
            The track to map. By default, all.
        """
        from movecleaner.evaluation.figures import plot_comparison

        return plot_comparison(self, track)


def usual_methods() -> dict[str, Method]:
    """Return the default cascade, and each quick detector that needs positions and times only."""
    alone = SpeedCap(), Bridge(), Detour(), JointProbability(), Sequential()
    return {"default": Cascade(), **{detector.name: detector for detector in alone}}


def compare(
    table: gpd.GeoDataFrame,
    methods: Mapping[str, Method] | None = None,
    truth: Hashable | ArrayLike | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Run each method on `table`. See `gdf.move.compare`."""
    check_points(table)
    detectors = _checked(usual_methods() if methods is None else methods)
    fixes = verdicts.without_verdicts(table).copy()
    study = split_tracks(fixes)
    usable = study.status == Status.kept
    known, scored = (None, usable) if truth is None else _truth(table, truth, usable)
    # No verdict is handed back, so the user's own `is_outlier`, often the truth, is no obstacle.
    bare = fixes.drop(columns=[name for name in fixes.columns if verdicts.is_verdict_name(name)])

    flags, scores, seconds = {}, {}, {}
    for done, (name, detector) in enumerate(detectors.items(), start=1):
        if study.tracks:  # Loading compiled code is no part of a method's time.
            sample = study.tracks[0].take(np.arange(min(len(study.tracks[0]), WARM_UP_FIXES)))
            with suppress(InputError), warnings.catch_warnings(action="ignore"):
                warm = clone(detector)
                warm.fit([sample])
                warm.detect(sample)
        started = time.perf_counter()
        judged = judge_table(bare, detector, n_jobs=n_jobs, quiet=True)
        seconds[name] = time.perf_counter() - started
        flags[name], scores[name] = judged["is_outlier"].array, judged["outlier_score"].array
        if progress:
            progress(done, len(detectors))

    flagged = pd.DataFrame(flags, index=table.index)
    counts = flagged.sum()
    summary = pd.DataFrame({"flagged": counts, "per_1000": 1000 * counts / usable.sum()})
    if known is not None:
        hits, claims = flagged[known].sum(), flagged[scored].sum()
        summary["precision"], summary["recall"] = hits / claims, hits / known.sum()
        summary["f1"] = 2 * hits / (claims + known.sum())
    summary = summary.assign(seconds=seconds).rename_axis("method")
    ranks = pd.DataFrame(scores, table.index)
    return Comparison(summary, flagged, ranks, fixes, usable, known, scored)


def _checked(methods: Mapping[str, Method]) -> dict[str, Detector]:
    if not isinstance(methods, Mapping) or not methods:
        raise InputError(
            f"The methods are {methods!r}. Give each a name, as in "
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


def _truth(table: pd.DataFrame, truth: Hashable | ArrayLike, usable: Mask) -> tuple[Mask, Mask]:
    """Return the usable rows that are known to be errors, and those that have any label."""
    given = pd.DataFrame({"truth": row_values(table, truth, "truth")})
    known, good = (columns.says(given, "truth", answer) for answer in (True, False))
    unclear = given["truth"][~known & ~good].dropna()
    if len(unclear := unclear[unclear.astype(str).str.strip() != ""]):
        raise InputError(
            f"truth holds values such as {unclear.iloc[0]!r}. "
            "Give true for each error, and false for each good fix."
        )
    if not (known & usable).any():
        raise InputError("truth marks none of the usable fixes as an error, so none can be found.")
    if not (good & usable).any():
        raise InputError(
            "truth marks none of the usable fixes as good, and a blank is not scored. "
            "If all the blanks are good fixes, fill them with false."
        )
    return known & usable, (known | good) & usable
