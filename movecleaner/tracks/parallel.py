"""Run a function over tracks."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import TypeAlias, TypeVar

from movecleaner.errors import InputError
from movecleaner.tracks.track import Track

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[int, int], None]  # Called with the work done, and its total.


def map_tracks(
    function: Callable[[Track], Result],
    tracks: Sequence[Track],
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """Return `function` of each track, in order. Threads suffice, as kernels hold no lock."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of workers, or -1 for every core.")
    answers: Iterable[Result] = map(function, tracks)
    if n_jobs not in (None, 1):
        from joblib import Parallel, delayed

        workers = Parallel(n_jobs=n_jobs, require="sharedmem", return_as="generator")
        answers = workers(map(delayed(function), tracks))
    results, done, total = [], 0, sum(map(len, tracks))
    for track, result in zip(tracks, answers, strict=True):
        results.append(result)
        done += len(track)
        if progress:
            progress(done, total)
    return results
