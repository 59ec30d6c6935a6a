"""Go on fitting the shipped model to one study, and score the result on a part held back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from movecleaner.arrays import Mask
from movecleaner.cleaning.cascade import MAX_P_ERROR, Cascade
from movecleaner.cleaning.hearing import DOUBTFUL_P_ERROR
from movecleaner.errors import InputError
from movecleaner.learning import tags
from movecleaner.learning.case import Case, Random, log_uniform
from movecleaner.learning.descent import RATE, descend
from movecleaner.learning.examples import judge_example
from movecleaner.learning.fitting import BATCH_TRACKS, examples, judge_batches
from movecleaner.learning.simulator import SHORTEST_FIXES, Labelled, Sources, label, simulate
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.topic import DETOURS
from movecleaner.weighing.model import Model

N_TRACKS = 4000  # Half are like the study. The rest are of every kind, lest those be forgotten.
EPOCHS, GENTLER = 6, 8  # The steps are this many times shorter than those of a first fit.
# Every third animal, and every third stretch of the tests, is held back.
HELD_EVERY, TEST_STRETCHES = 3, 12
STRETCH_FIXES = (50, 1000)


class Reviewed(NamedTuple):
    """A track with the fixes that a reviewer chose to remove and to keep."""

    track: Track
    remove: Mask
    keep: Mask


class Lessons(NamedTuple):
    """What a study can teach: movement without errors, a tag's errors, and a reviewer's choices."""

    tracks: Sequence[Track]
    errors: tags.TagErrors | None
    reviewed: Sequence[Reviewed]


def teach(
    shipped: Model, lessons: Lessons, n_tracks: int = N_TRACKS, seed: int = 0, n_jobs: int = 1
) -> tuple[Model, pd.DataFrame]:
    """Return the taught model, and its scores beside those of the shipped one.

    Only the weights for short runs of GPS fixes change: one study has too few of any other.
    """
    (taught, held), rng = _split(lessons), np.random.default_rng(seed)
    if not (taught.tracks and held.tracks):
        raise InputError(
            f"The tracks have too few good GPS fixes. Give {HELD_EVERY * SHORTEST_FIXES} or more."
        )
    draw = partial(examples, describe=partial(judge_example, screen=shipped.screen), n_jobs=n_jobs)
    sources = Sources([taught.tracks], [*filter(None, [taught.errors])])
    with threadpool_limits(1):
        tracks = draw(partial(simulate, sources), count=n_tracks // 2, seed=(seed, 0))
        tracks += draw(partial(_like_the_study, taught), count=n_tracks // 2, seed=(seed, 1))
        if chosen := [_as_reviewed(one, shipped) for one in taught.reviewed]:
            tracks += draw(partial(_around_a_choice, chosen), count=n_tracks // 8, seed=(seed, 2))
        n_steps, batches = 1 + EPOCHS * len(tracks) // BATCH_TRACKS, judge_batches(tracks, rng)
        judge = descend(shipped.judge, batches, n_steps, rng, RATE / GENTLER, only=DETOURS)
    model = replace(shipped, judge=judge, taught_from=shipped.name)
    cases = [_like_the_study(held, rng, share_kept=1) for _ in range(n_tracks // 10)]
    scores = {
        name: _scores(one, cases, held.reviewed)
        for name, one in {"shipped": shipped, "taught": model}.items()
    }
    return model, pd.DataFrame(scores).T.rename_axis("model")


def _split(lessons: Lessons) -> tuple[Lessons, Lessons]:
    """Return what is taught, and what is held back. Of one or two animals, that is their end."""
    taught_errors = held_errors = None
    if errors := lessons.errors:
        stretch = np.arange(n := len(errors.offsets_m)) * TEST_STRETCHES // n
        is_held = stretch % HELD_EVERY == 1
        taught_errors, held_errors = errors.take(~is_held), errors.take(is_held)
    names = [one.id for one in lessons.tracks]
    held_names = set(names[1::HELD_EVERY])

    def part(is_held: bool, errors: tags.TagErrors | None) -> Lessons:
        def rows(track: Track) -> Mask:
            if len(names) < HELD_EVERY:
                return (np.linspace(HELD_EVERY, 0, len(track)) < 1) == is_held
            return np.full(len(track), (track.id in held_names) == is_held)

        tracks = [one.take(rows(one)) for one in lessons.tracks]
        reviewed = [
            Reviewed(track.take(own := rows(track)), remove[own], keep[own])
            for track, remove, keep in lessons.reviewed
        ]
        return Lessons(
            [one for one in tracks if len(one) >= SHORTEST_FIXES],
            errors,
            [r for r in reviewed if len(r.track) >= SHORTEST_FIXES and (r.remove | r.keep).any()],
        )

    return part(False, taught_errors), part(True, held_errors)


def _like_the_study(lessons: Lessons, rng: Random, share_kept: float | None = None) -> Labelled:
    """Return a stretch of one of its animals, on its own schedule, with its tag's errors."""
    n_fixes = int(log_uniform(rng, *STRETCH_FIXES))
    track = lessons.tracks[int(rng.integers(len(lessons.tracks)))]
    first = rng.integers(max(len(track) - n_fixes, 0) + 1)
    case = Case.of(track.time_s, np.column_stack([track.lon, track.lat]))
    case = case.take(slice(first, first + n_fixes))
    errors = lessons.errors.stretch(len(case), rng) if lessons.errors else None
    return label(tags.by_gps(case, errors or tags.invented_gps(case, rng), rng, share_kept), 6)


def _as_reviewed(one: Reviewed, model: Model) -> tuple[Labelled, Mask]:
    """Return a track's truth, and the choices. Sure verdicts that stood count as true."""
    p_error = Cascade(model=model).judge_alone(one.track, False).p_error
    is_chosen = one.remove | one.keep
    is_bad = np.where(is_chosen, one.remove, p_error > MAX_P_ERROR)
    is_good = np.where(is_chosen, one.keep, p_error < DOUBTFUL_P_ERROR)
    unknown = np.full(len(is_bad), np.inf), np.full(len(is_bad), -1)
    return Labelled(one.track, unknown[0], is_bad, is_good, unknown[1], None), is_chosen


def _around_a_choice(cases: Sequence[tuple[Labelled, Mask]], rng: Random) -> Labelled:
    case, is_chosen = cases[int(rng.integers(len(cases)))]
    n_fixes = min(int(log_uniform(rng, *STRETCH_FIXES)), len(is_chosen))
    first = rng.choice(np.flatnonzero(is_chosen)) - rng.integers(n_fixes)
    return case.take(np.clip(first, 0, len(is_chosen) - n_fixes) + np.arange(n_fixes))


def _scores(model: Model, cases: Sequence[Labelled], reviewed: Sequence[Reviewed]) -> pd.Series:
    from sklearn.metrics import average_precision_score  # It is slow to import.

    judge: Callable = partial(Cascade(model=model).judge_alone, explain=False)
    p_error = np.concatenate([judge(case.track).p_error for case in cases])
    is_bad = np.concatenate([case.is_bad for case in cases])
    is_good = np.concatenate([case.is_good for case in cases])
    scores = {"errors_removed": np.nan, "average_precision": np.nan}
    if is_bad.any():
        scored = is_bad | is_good
        scores["errors_removed"] = float(np.mean(p_error[is_bad] > MAX_P_ERROR))
        scores["average_precision"] = average_precision_score(is_bad[scored], p_error[scored])
    scores["good_lost_per_1000"] = 1000 * float(np.mean(p_error[is_good] > MAX_P_ERROR))
    if reviewed:
        agrees = [(judge(r.track).is_outlier == r.remove)[r.remove | r.keep] for r in reviewed]
        scores["choices_agreed"] = np.concatenate(agrees).mean()
    return pd.Series(scores)
