"""Fit the model, so that the chain gives the truth of simulated tracks a high probability."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from movecleaner.arrays import Floats
from movecleaner.learning.case import Random
from movecleaner.learning.descent import Batch, Packed, averaged, blank, descend
from movecleaner.learning.examples import (
    JUDGE_FIELDS,
    OF_FIXES,
    OF_RUNS,
    SCREEN_FIELDS,
    TRUTH,
    Example,
    judge_example,
    radius_example,
    screen_example,
)
from movecleaner.learning.simulator import Labelled, Sources, simulate
from movecleaner.weighing.chain import run_chances
from movecleaner.weighing.evidence.setting import SETTING
from movecleaner.weighing.evidence.topic import FAMILIES
from movecleaner.weighing.model import Model
from movecleaner.weighing.network import Network, Table
from movecleaner.weighing.radius import OUTSIDE_SHARE, RADIUS_FIELDS
from movecleaner.weighing.verdict import CLASSES

N_JUDGES = 3  # One fit alone has quirks where examples are few.
BATCH_TRACKS = 48
MANY_RUNS = 40  # In one track, after the first look.
CHUNK_TRACKS = 1000  # For one worker at a time.
MOST_RUNS_A_TRACK = 20.0  # No track's mistakes count for more, or it would rule its batch.
CAUTION = 0.25  # The log odds by which an account must win for each unit of `Example.harm`.
CLASS_WEIGHT = 0.1  # To name an error rightly matters less than to find it.

COSTLY = {one.signs_name for one in OF_FIXES if one.is_costly}
JUDGE_WIDTHS = np.array(list(map(len, JUDGE_FIELDS.values())))


def fit_model(sources: Sources, n_tracks: int, seed: int = 0, n_jobs: int = 1) -> Model:
    """Simulate tracks, and return the model that they teach. The same seed gives the same model.

    Parameters
    ----------
    sources : Sources
        Real tracks, and real tags' errors. Without any, all are invented.
    n_tracks : int
        How many tracks the final judge learns from. The first look needs a quarter as many.
    seed : int
        Of all that is random.
    n_jobs : int
        How many cores to use.

    Examples
    --------
    >>> fit_model(Sources([], []), n_tracks=20).name
    'cascade-...'
    """
    draw = partial(examples, partial(simulate, sources), n_jobs=n_jobs)
    with threadpool_limits(1):
        screen = fit_screen(draw(screen_example, n_tracks // 4, (seed, 0)), seed)
        tracks = draw(partial(judge_example, screen=screen), n_tracks, (seed, 1))
        fits = (delayed(fit_judge)(tracks, seed + number) for number in range(N_JUDGES))
        # All at once, or the last would keep one core busy and leave the others idle.
        judge = averaged(Parallel(1 if n_jobs == 1 else N_JUDGES, prefer="threads")(fits))
        radius = fit_radius(draw(radius_example, n_tracks // 10, (seed, 2)), seed)
    return Model(screen, judge, radius)


def examples(
    make: Callable[[Random], Labelled],
    describe: Callable[[Labelled, Random], Any],
    count: int,
    seed: tuple[int, ...],
    n_jobs: int = 1,
) -> list[Any]:
    """Return `describe` of so many tracks that `make` simulates."""

    def chunk(numbers: range) -> list[Any]:
        generators = (np.random.default_rng([*seed, number]) for number in numbers)
        return [describe(make(rng), rng) for rng in generators]

    chunks = (range(count)[start : start + CHUNK_TRACKS] for start in range(0, count, CHUNK_TRACKS))
    return [one for some in Parallel(n_jobs)(map(delayed(chunk), chunks)) for one in some]


def fit_screen(tracks: Sequence[Example], seed: int, epochs: int = 8) -> Network:
    """Return the network of the first look."""
    start, rng = blank(SCREEN_FIELDS, len(FAMILIES), (32, 16), [-6]), np.random.default_rng(seed)
    pick = _picker(tracks, 5 * MANY_RUNS, BATCH_TRACKS // 2, rng)

    def draw() -> Batch:
        batch = pick()
        return _batch(batch, [one.table for one in batch], caution=0.0)

    return descend(start, draw, 1 + 2 * epochs * len(tracks) // BATCH_TRACKS, rng)


def fit_judge(tracks: Sequence[Example], seed: int, epochs: int = 16) -> Network:
    """Return the network that has all the evidence, or any part of it."""
    start = blank(JUDGE_FIELDS, len(FAMILIES), (64, 32), [-3] + [0] * len(CLASSES))
    rng = np.random.default_rng(seed)
    return descend(start, judge_batches(tracks, rng), 1 + epochs * len(tracks) // BATCH_TRACKS, rng)


def judge_batches(tracks: Sequence[Example], rng: Random) -> Callable[[], Batch]:
    """Return a function that draws a batch of these tracks."""
    pick = _picker(tracks, MANY_RUNS, BATCH_TRACKS, rng)

    def draw() -> Batch:
        batch = pick()
        return _batch(batch, [_some_topics(one, rng) for one in batch], CAUTION)

    return draw


def _picker(
    tracks: Sequence[Example], many_runs: int, count: int, rng: Random
) -> Callable[[], list[Example]]:
    """Return a function that picks tracks. One with many runs is picked less, as they are alike."""
    n_runs = np.array([len(one.links) for one in tracks])
    totals = np.cumsum((n_runs > 0) * np.sqrt(many_runs / n_runs.clip(many_runs)))
    return lambda: [tracks[k] for k in totals.searchsorted(totals[-1] * rng.random(count))]


def _some_topics(one: Example, rng: Random) -> Packed:
    """Leave out what some list of detectors would lack. Most lists are the default."""
    if (way := rng.random()) < 0.35 and (costly := COSTLY & one.topics):
        wanted = costly if way < 0.25 else {name for name in sorted(costly) if rng.random() < 0.5}
    elif way > 0.93:
        wanted = {topic.name for own in OF_RUNS if rng.random() < 0.4 for topic in own.topics}
        wanted |= {own.signs_name for own in OF_FIXES if rng.random() < 0.5}
    elif way > 0.85:  # One detector alone.
        wanted = {topic.name for topic in OF_RUNS[rng.integers(len(OF_RUNS))].topics}
    elif way > 0.82:  # As when the topics are ranked for a reason.
        share = rng.choice([0.1, 0.9])
        wanted = {name for name in JUDGE_FIELDS if rng.random() < share}
    else:
        return one.table
    is_heard = np.array([name in wanted or name == SETTING.name for name in JUDGE_FIELDS])
    return one.table * is_heard.repeat(JUDGE_WIDTHS)


def _batch(tracks: Sequence[Example], tables: Sequence[Packed], caution: float) -> Batch:
    """The loss is minus the log probability of the accounts that agree with the truth."""
    # The tracks go through the chain end to end, as one.
    track = np.repeat(range(len(tracks)), [len(one.links) for one in tracks])
    starts = np.cumsum([0, *(len(one.links) for one in tracks)])
    links = np.concatenate([one.links for one in tracks]) + starts[track, None]
    truth = np.concatenate([one.truth for one in tracks], dtype=TRUTH, casting="no")

    def slope_at(outputs: Table) -> Table:
        slope = np.zeros_like(outputs)
        log_odds = outputs[:, 0].astype(float) + truth["certain"] / 2  # Leave it a margin.
        wanted = run_chances(len(links), links, log_odds + truth["agreement"])
        own = run_chances(len(links), links, log_odds + caution * truth["harm"]) - wanted
        own *= truth["weight"]
        slope[:, 0] = own / (np.bincount(track, np.abs(own)) / MOST_RUNS_A_TRACK).clip(1)[track]
        if outputs.shape[1] > 1:
            bad = np.flatnonzero((wanted > 0.5) & (truth["error_class"] >= 0))
            chances = softmax(outputs[bad, 1:], axis=1)
            chances[np.arange(len(bad)), truth["error_class"][bad]] -= 1
            n_bad = np.bincount(track[bad])[track[bad], None]
            slope[bad, 1:] = CLASS_WEIGHT * chances / np.sqrt(n_bad)
        return slope / np.float32(len(tracks))

    return Batch(np.concatenate(tables), truth["family"].astype(np.int64), slope_at)


def fit_radius(tracks: Sequence[tuple[Packed, Floats]], seed: int, epochs: int = 32) -> Network:
    """Return the network of the error radius, by quantile regression."""
    tracks, rng = [one for one in tracks if len(one[1])], np.random.default_rng(seed)

    def draw() -> Batch:
        batch = [tracks[k] for k in rng.integers(len(tracks), size=BATCH_TRACKS)]
        table, logs = map(np.concatenate, zip(*batch, strict=True))

        def slope_at(outputs: Table) -> Table:
            return ((OUTSIDE_SHARE - (logs[:, None] > outputs)) / len(logs)).astype(np.float32)

        return Batch(table, np.zeros(len(logs), dtype=np.int64), slope_at)

    start = blank(RADIUS_FIELDS, 1, (16, 8), [4])
    return descend(start, draw, 1 + epochs * len(tracks) // BATCH_TRACKS, rng)
