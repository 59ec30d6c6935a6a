"""Fit every track of a table, and name those that cannot be fitted."""

import warnings
from collections.abc import Callable
from typing import TypeVar

import geopandas as gpd
import numpy as np

from movecleaner.arrays import Ints
from movecleaner.checks import check_choice
from movecleaner.errors import ConvergenceWarning, InputError, TrackWarning
from movecleaner.statespace.ctcrw.fit import ERRORS, MIN_TIMES
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.smoothing.model import FIT_FAILURES
from movecleaner.statespace.smoothing.path import TrackPath
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.splitting import Study, split_tracks
from movecleaner.tracks.track import Track

Result = TypeVar("Result")


def tracks_to_smooth(table: gpd.GeoDataFrame) -> Study:
    """Return the table's tracks. Simultaneous fixes that differ all count."""
    study = split_tracks(table, keep_simultaneous=True)
    if not study.tracks:
        raise InputError("The table has no usable fix, so there is nothing to smooth.")
    return study


def fit_each(
    study: Study,
    judged: Judged,
    errors: str,
    use: Callable[[Track, Ints, TrackPath], Result],
    n_jobs: int | None,
    progress: Progress | None,
) -> list[Result]:
    """Return `use` of each track, its rows and its path. An `InputError` leaves a track out."""
    check_choice("errors", errors, ERRORS)
    rows = {track.id: own for track, own in zip(study.tracks, study.rows, strict=True)}

    def attempt(track: Track) -> tuple[Result, bool] | str:
        own = rows[track.id]
        if (n_times := len(np.unique(track.time_s[~judged.left_out[own]]))) < MIN_TIMES:
            return f"too short, with fixes at {n_times} of the {MIN_TIMES} times needed"
        try:
            path = TrackPath(track, errors, ~judged.left_out[own], judged.restored[own])
            return use(track, own, path), path.fit.converged
        except InputError as error:
            return str(error).rstrip(".")
        except FIT_FAILURES as error:
            return f"the fit failed ({error})"

    results, failures = [], []
    for name, outcome in zip(
        rows, map_tracks(attempt, study.tracks, n_jobs, progress), strict=True
    ):
        if isinstance(outcome, str):
            failures.append(f"Track {name!r} was not smoothed: {outcome}.")
            continue
        results.append(outcome[0])
        if not outcome[1]:
            message = f"Track {name!r}: the fit had not settled, so look at its path."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
    if not results:
        raise InputError("\n".join(failures))
    if failures:
        warnings.warn("\n".join(failures), TrackWarning, stacklevel=4)
    return results
