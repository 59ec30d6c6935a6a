"""Fit the model, so that the chain gives the truth of simulated tracks a high probability."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from movecleaner.learning.case import Random
from movecleaner.learning.descent import Batch, Descent, Tables, averaged
from movecleaner.learning.examples import (
    JUDGE_FIELDS,
    OF_FIXES,
    OF_RUNS,
    Example,
    judge_example,
    radius_example,
    screen_example,
)
from movecleaner.learning.simulator import Labelled, Sources, simulate
from movecleaner.weighing.chain import run_chances
from movecleaner.weighing.evidence.setting import SETTING
from movecleaner.weighing.network import Model, Network, Table
from movecleaner.weighing.radius import OUTSIDE_SHARE, RADIUS_FIELDS
from movecleaner.weighing.screen import SCREEN_TOPICS
from movecleaner.weighing.verdict import CLASSES

N_JUDGES = 2  # One fit alone has quirks where examples are few.
BATCH_TRACKS = 48
SAMPLE_TRACKS = 2000
CHUNK_TRACKS = 2000  # For one worker at a time.
MOST_RUNS_A_TRACK = 20.0  # No track's mistakes count for more, or it would rule its batch.
CAUTION = 0.3  # The log odds by which an account must win for each unit of `Example.harm`.
CLASS_WEIGHT = 0.1  # To name an error rightly matters less than to find it.
# A real track has its own small errors, which the simulator cannot count.
RADIUS_SHARE = 1 - 0.8 * OUTSIDE_SHARE


def fit_model(sources: Sources, n_tracks: int, seed: int = 0, n_jobs: int = 1) -> Model:
    """Simulate tracks, and return the model that they teach. The same seed gives the same model.

    Parameters
    ----------
    sources : Sources
        Real tracks, and real tags' errors. Without any, all are invented.
    n_tracks : int
        How many tracks the final judge learns from. The first look needs a third as many.
    seed : int
        Of all that is random.
    n_jobs : int
        How many cores to use.

    Examples
    --------
    >>> fit_model(Sources([], []), n_tracks=20).name
    'cascade-...'
    """
    draw = partial(examples, sources, n_jobs=n_jobs)
    with threadpool_limits(1):
        screen = fit_screen(draw(screen_example, n_tracks // 3, (seed, 0)), seed)
        tracks = draw(partial(judge_example, screen=screen), n_tracks, (seed, 1))
        fits = (delayed(fit_judge)(tracks, seed + number) for number in range(N_JUDGES))
        judge = averaged(Parallel(n_jobs, max_nbytes=None)(fits))
        radius = fit_radius(draw(radius_example, n_tracks // 10, (seed, 2)), seed)
    return Model.of(screen, judge, radius)


def examples(
    sources: Sources,
    describe: Callable[[Labelled, Random], Any],
    count: int,
    seed: tuple[int, ...],
    n_jobs: int = 1,
) -> list[Any]:
    """Return `describe` of so many simulated tracks."""

    def chunk(numbers: range) -> list[Any]:
        generators = (np.random.default_rng([*seed, number]) for number in numbers)
        return [describe(simulate(sources, rng), rng) for rng in generators]

    chunks = (range(count)[start : start + CHUNK_TRACKS] for start in range(0, count, CHUNK_TRACKS))
    return [one for some in Parallel(n_jobs)(map(delayed(chunk), chunks)) for one in some]


def fit_screen(tracks: Sequence[Example], seed: int, epochs: int = 6) -> Network:
    """Return the network of the first look."""
    fields, rng = {t.name: t.fields for t in SCREEN_TOPICS}, np.random.default_rng(seed)
    descent = Descent(fields, [t.tables for t in tracks[:SAMPLE_TRACKS]], (32, 16, 1), rng)
    descent.biases[-1][0] = -6

    def draw() -> Batch:
        batch = [tracks[k] for k in rng.integers(len(tracks), size=BATCH_TRACKS // 3)]
        return [one.tables for one in batch], partial(_chain_slope, batch, 0.0)

    return descent.run(draw, 1 + 3 * epochs * len(tracks) // BATCH_TRACKS)


def fit_judge(tracks: Sequence[Example], seed: int, epochs: int = 12) -> Network:
    """Return the network that has all the evidence, or any part of it."""
    tracks, rng = [one for one in tracks if len(one.runs)], np.random.default_rng(seed)
    sample = [one.tables for one in tracks[: 5 * SAMPLE_TRACKS]]
    descent = Descent(JUDGE_FIELDS, sample, (64, 32, 1 + len(CLASSES)), rng)
    descent.biases[-1][0] = -3

    def draw() -> Batch:
        batch = [tracks[k] for k in rng.integers(len(tracks), size=BATCH_TRACKS)]
        return [_some_topics(one.tables, rng) for one in batch], partial(
            _chain_slope, batch, CAUTION
        )

    with threadpool_limits(1):  # Also in a worker process.
        return descent.run(draw, 1 + epochs * len(tracks) // BATCH_TRACKS)


def _some_topics(tables: Tables, rng: Random) -> Tables:
    """Leave out what some list of detectors would lack. Most lists are the default."""
    costly = {one.signs_name for one in OF_FIXES if one.is_costly} & tables.keys()
    if (way := rng.random()) < 0.35 and costly:
        wanted = costly if way < 0.25 else {name for name in sorted(costly) if rng.random() < 0.5}
    elif way > 0.85:
        wanted = {topic.name for one in OF_RUNS if rng.random() < 0.4 for topic in one.topics}
        wanted |= {one.signs_name for one in OF_FIXES if rng.random() < 0.5}
    elif way > 0.8:  # As when the topics are ranked for a reason.
        share = rng.choice([0.1, 0.9])
        wanted = {name for name in tables if rng.random() < share}
    else:
        return tables
    return {name: table for name, table in tables.items() if name in wanted or name == SETTING.name}


def _chain_slope(batch: Sequence[Example], caution: float, outputs: Table) -> Table:
    """Return the slope of minus the log probability of the accounts that agree with the truth."""
    slope, start = np.zeros_like(outputs), 0
    for one in batch:
        rows, start = slice(start, start + len(one.runs)), start + len(one.runs)
        log_odds = outputs[rows, 0].astype(float) + one.certain / 2  # Leave it a margin.
        truth = run_chances(one.n_fixes, one.runs, log_odds + one.agreement)
        own = run_chances(one.n_fixes, one.runs, log_odds + caution * one.harm) - truth
        own *= 1 + np.log(one.runs[:, 1] - one.runs[:, 0]) / 2  # A long run is rare, and matters.
        slope[rows, 0] = own / max(1, np.abs(own).sum() / MOST_RUNS_A_TRACK)
        if outputs.shape[1] > 1 and len(
            bad := np.flatnonzero((truth > 0.5) & (one.error_class >= 0))
        ):
            chances = softmax(outputs[rows][bad, 1:], axis=1)
            chances[np.arange(len(bad)), one.error_class[bad]] -= 1
            slope[rows][bad, 1:] = CLASS_WEIGHT * chances / np.sqrt(len(bad))
    return slope / np.float32(len(batch))


def fit_radius(tracks: Sequence[tuple[Tables, np.ndarray]], seed: int, epochs: int = 8) -> Network:
    """Return the network of the error radius, by quantile regression."""
    tracks, rng = [one for one in tracks if len(one[1])], np.random.default_rng(seed)
    descent = Descent(RADIUS_FIELDS, [t for t, _ in tracks[:SAMPLE_TRACKS]], (16, 8, 1), rng)
    descent.biases[-1][0] = 4

    def draw() -> Batch:
        evidence, logs = zip(
            *(tracks[k] for k in rng.integers(len(tracks), size=BATCH_TRACKS)), strict=True
        )
        truth = np.concatenate(logs)[:, None]
        return evidence, lambda outputs: ((truth < outputs) - np.float32(RADIUS_SHARE)) / len(truth)

    return descent.run(draw, 1 + 4 * epochs * len(tracks) // BATCH_TRACKS)
