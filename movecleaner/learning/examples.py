"""Simulated tracks as the model meets them: the evidence on each run, and the truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints
from movecleaner.cleaning.answers import ask
from movecleaner.cleaning.hearing import signs_topic
from movecleaner.detectors.catalogue import default_detectors
from movecleaner.detectors.run_detector import RunDetector
from movecleaner.learning.case import Random, log_uniform
from movecleaner.learning.descent import Fields, Packed, packed
from movecleaner.learning.simulator import Labelled
from movecleaner.weighing.evidence import scores
from movecleaner.weighing.evidence.setting import SETTING, Setting
from movecleaner.weighing.evidence.topic import COARSE, Look
from movecleaner.weighing.impossible import certain_log_odds
from movecleaner.weighing.network import Network, Table
from movecleaner.weighing.radius import RADIUS_FIELDS, radius_tables
from movecleaner.weighing.runs import runs_of, sum_over
from movecleaner.weighing.screen import (
    SCREEN_TOPICS,
    all_runs,
    first_look,
    screen_tables,
    trusted_habits,
)
from movecleaner.weighing.verdict import CLASSES, with_runs

OF_RUNS = [one for one in default_detectors() if isinstance(one, RunDetector)]
OF_FIXES = [one for one in default_detectors() if one.signs_name]
RUN_TOPICS = {topic.name: topic for one in OF_RUNS for topic in (SETTING, *one.topics)}
SCREEN_FIELDS = {topic.name: topic.fields for topic in SCREEN_TOPICS}
JUDGE_FIELDS = {name: topic.fields for name, topic in RUN_TOPICS.items()}
JUDGE_FIELDS |= {one.signs_name: scores.FIELDS for one in OF_FIXES}

# In log odds: what an account gains for each bad fix that it removes, and loses for each good one.
FOR_BAD, FOR_GOOD, FOR_FAIR = 12.0, -18.0, -1.0
FAIR_M = 100.0  # A fix this near is no longer good, but is better kept.
COSTLY_SHARE, POOLED_SHARE = 0.2, 0.07  # Of the tracks.
RADIUS_FIXES = 20

TRUTH = np.dtype(
    [
        ("family", "i1"),
        ("error_class", "i1"),  # The commonest among the run's bad fixes, or -1.
        ("weight", "f4"),  # A long run is rare, and matters.
        ("agreement", "f4"),  # How well its removal would agree with the truth.
        ("harm", "f4"),  # What real movement that would cost: many good fixes, or a far trip.
        ("certain", "f4"),  # The log odds that impossible steps add.
    ],
    align=True,
)


class Example(NamedTuple):
    """The runs of one track.

    Attributes
    ----------
    links : ndarray of shape (n, 2)
        The runs, on a track that has only the fixes at which some run starts.
    topics : frozenset of str
        Those that have a part in the `table` of evidence.
    truth : structured ndarray
        See `TRUTH`.
    """

    links: Ints
    table: Packed
    topics: frozenset[str]
    truth: NDArray[np.void]
    receiver: int | None


def screen_example(case: Labelled, rng: Random) -> Example:
    """Return every run that might be wrong, with the evidence of the first look."""
    look = all_runs(case.track)
    return _example(case, look, screen_tables(look), SCREEN_FIELDS)


def judge_example(case: Labelled, rng: Random, screen: Network) -> Example:
    """Return the runs that pass the first look, with the default detectors' evidence."""
    look = first_look(case.track, screen)
    if rng.random() < POOLED_SHARE:  # A short track, judged by what a longer one shows.
        length = int(log_uniform(rng, 3, min(len(case.track), 200)))
        rows = rng.integers(len(case.track) - length + 1) + np.arange(length)
        habits, case = trusted_habits([look.track]), case.take(rows)
        look = replace(first_look(case.track, screen), habits=habits)
    track, asks_costly = look.track, rng.random() < COSTLY_SHARE and len(look.runs)
    asked = [one for one in OF_FIXES if asks_costly or not one.is_costly]
    answers = [ask(one, None, track, one.applies_to(track)) for one in asked]
    signed = [one for one in answers if one and "signs" in one.detection.details]
    look = with_runs(look, [runs_of(one.flag) for one in signed if not one.detector.is_costly])
    topics = [*RUN_TOPICS.values(), *map(signs_topic, signed)]
    tables = {t.name: table for t in topics if (table := t.measure(look)) is not None}
    return _example(case, look, tables, JUDGE_FIELDS)


def radius_example(case: Labelled, rng: Random) -> tuple[Packed, Floats]:
    """Return the evidence on some fixes that are no gross errors, and the logs of their errors."""
    fixes = np.flatnonzero(~case.is_bad & (case.receiver is not None))
    fixes = rng.permutation(fixes)[: RADIUS_FIXES + len(fixes) // 50]
    return packed(radius_tables(case.track, fixes), RADIUS_FIELDS), np.log(case.off_m[fixes] + 1)


def _example(case: Labelled, look: Look, tables: Mapping[str, Table], fields: Fields) -> Example:
    runs, truth = look.runs, np.empty(len(look.runs), dtype=TRUTH)
    gains = np.select(
        [case.is_bad, case.is_good, case.off_m < FAIR_M], [FOR_BAD, FOR_GOOD, FOR_FAIR]
    )
    n_good = sum_over(case.is_good, runs)
    setting = dict(zip(Setting._fields, tables[SETTING.name].T, strict=True))
    far = setting["off_the_way"] - np.log(np.where(setting["coarse_share"] > 0, 20_000, 1500))
    # The fewer and sparser the GPS fixes, the more is lost with each, above all without a report.
    sparse = ((setting["usual_lag"] - np.log(600)) / 1.5).clip(0, 1) * (look.families != COARSE)
    sparse *= 1 if look.track.quality else 2
    worth = far.clip(0, 3) + sparse * (np.log(400) - setting["track_fixes"]).clip(0, 2)
    counts = np.zeros((1 + len(CLASSES), len(runs)))
    for code in np.unique(case.error_class[case.is_bad]):
        counts[1 + code] = sum_over(case.is_bad & (case.error_class == code), runs)
    truth["family"], truth["error_class"] = look.families, counts.argmax(axis=0) - 1
    truth["weight"] = 1 + setting["fixes"] / 2
    truth["agreement"] = sum_over(gains, runs)
    truth["harm"] = np.log(np.maximum(n_good, 1)) / 2 + (n_good > 0) * worth
    truth["certain"] = certain_log_odds(look.track, runs)
    links = np.unique(runs[:, 0]).searchsorted(runs + np.array([0, 1])) - np.array([0, 1])
    return Example(links, packed(tables, fields), frozenset(tables), truth, case.receiver)
