"""Simulated tracks as the model meets them: the evidence on each run, and the truth."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.cleaning.answers import ask
from movecleaner.cleaning.hearing import signs_topic
from movecleaner.detectors.catalogue import default_detectors
from movecleaner.detectors.run_detector import RunDetector
from movecleaner.learning.case import Random, log_uniform
from movecleaner.learning.descent import Tables, packed
from movecleaner.learning.simulator import Labelled
from movecleaner.weighing.evidence import scores
from movecleaner.weighing.evidence.setting import SETTING, Setting
from movecleaner.weighing.evidence.topic import Look
from movecleaner.weighing.impossible import certain_log_odds
from movecleaner.weighing.network import Network, Table
from movecleaner.weighing.radius import radius_tables
from movecleaner.weighing.runs import runs_of, sum_over
from movecleaner.weighing.screen import all_runs, first_look, screen_tables, trusted_habits
from movecleaner.weighing.verdict import CLASSES, with_runs

OF_RUNS = [one for one in default_detectors() if isinstance(one, RunDetector)]
OF_FIXES = [one for one in default_detectors() if one.signs_name]
RUN_TOPICS = {topic.name: topic for one in OF_RUNS for topic in (SETTING, *one.topics)}
JUDGE_FIELDS = {name: topic.fields for name, topic in RUN_TOPICS.items()}
JUDGE_FIELDS |= {one.signs_name: scores.FIELDS for one in OF_FIXES}

# In log odds: what an account gains for each bad fix that it removes, and loses for each good one.
FOR_BAD, FOR_GOOD, FOR_FAIR = 12.0, -18.0, -1.0
FAIR_M = 120.0  # A fix this near is no longer good, but is better kept.
COSTLY_SHARE, POOLED_SHARE = 0.2, 0.07  # Of the tracks.
RADIUS_FIXES = 20


class Example(NamedTuple):
    """The runs of one track.

    Attributes
    ----------
    agreement : ndarray
        How well each run's removal would agree with the truth.
    harm : ndarray
        What real movement it would cost: more for many good fixes, and for a far trip.
    error_class : ndarray of int
        The commonest class among its bad fixes, or -1.
    """

    n_fixes: int
    runs: Ints
    tables: Tables
    agreement: Floats
    harm: Floats
    error_class: Ints
    certain: Floats | float
    receiver: int | None


def screen_example(case: Labelled, rng: Random) -> Example:
    """Return every run that might be wrong, with the evidence of the first look."""
    look = all_runs(case.track)
    return _example(case, look, screen_tables(look))


def judge_example(case: Labelled, rng: Random, screen: Network) -> Example:
    """Return the runs that pass the first look, with the default detectors' evidence."""
    look = first_look(case.track, screen)
    if rng.random() < POOLED_SHARE:  # A short track, judged by what a longer one shows.
        length = int(log_uniform(rng, 3, min(len(case.track), 200)))
        rows = rng.integers(len(case.track) - length + 1) + np.arange(length)
        habits, track = trusted_habits([look.track]), case.track.take(rows)
        case = case._replace(track=track, **{n: getattr(case, n)[rows] for n in case._fields[1:-1]})
        look = replace(first_look(track, screen), habits=habits)
    track, asks_costly = look.track, rng.random() < COSTLY_SHARE and len(look.runs)
    asked = [one for one in OF_FIXES if asks_costly or not one.is_costly]
    answers = [ask(one, None, track, one.applies_to(track)) for one in asked]
    signed = [one for one in answers if one and "signs" in one.detection.details]
    look = with_runs(look, [runs_of(one.flag) for one in signed if not one.detector.is_costly])
    topics = [*RUN_TOPICS.values(), *map(signs_topic, signed)]
    tables = {t.name: table for t in topics if (table := t.measure(look)) is not None}
    return _example(case, look, tables)


def radius_example(case: Labelled, rng: Random) -> tuple[Tables, Floats]:
    """Return the evidence on some fixes that are no gross errors, and the logs of their errors."""
    fixes = np.flatnonzero(~case.is_bad & (case.receiver is not None))
    fixes = rng.permutation(fixes)[: RADIUS_FIXES + len(fixes) // 50]
    return packed(radius_tables(case.track, fixes)), np.log(case.off_m[fixes] + 1)


def _example(case: Labelled, look: Look, tables: Mapping[str, Table]) -> Example:
    runs = look.runs
    gains = np.select(
        [case.is_bad, case.is_good, case.off_m < FAIR_M], [FOR_BAD, FOR_GOOD, FOR_FAIR]
    )
    n_good = sum_over(case.is_good, runs)
    setting = dict(zip(Setting._fields, tables[SETTING.name].T, strict=True))
    far = setting["off_the_way"] - np.log(np.where(setting["coarse_share"] > 0, 20_000, 500))
    harm = np.log(np.maximum(n_good, 1)) + (n_good > 0) * far.clip(0, 3)
    present = np.unique(case.error_class[case.is_bad])
    counts = np.zeros((1 + len(CLASSES), len(runs)))
    for code in present:
        counts[1 + code] = sum_over(case.is_bad & (case.error_class == code), runs)
    truth = sum_over(gains, runs), harm, counts.argmax(0) - 1
    certain = certain_log_odds(look.track, runs)
    return Example(len(look.track), runs, packed(tables), *truth, certain, case.receiver)
