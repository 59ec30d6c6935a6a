"""Fit every track of a table, and report the fits: their parameters, residuals and methods."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.checks import check_choice
from movecleaner.citations import PACKAGE, left_out, with_references
from movecleaner.errors import ConvergenceWarning, InputError, TrackWarning
from movecleaner.statespace.ctcrw.fit import ERRORS, MIN_TIMES
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.smoothing.model import FIT_FAILURES
from movecleaner.statespace.smoothing.path import ELLIPSE_PROBABILITY, TrackPath
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.splitting import Study, split_tracks
from movecleaner.tracks.track import Track

GAUSSIAN_RADIUS = np.sqrt(-2 * np.log(1 - ELLIPSE_PROBABILITY))

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class MovementFit:
    """What ``gdf.move.fit_movement()`` returns: the model behind ``smooth``.

    Attributes
    ----------
    tracks : DataFrame
        A row a track: ``fixes``, ``gross_errors`` (the outliers of a table that was not cleaned),
        ``persistence_s`` (how long a velocity lasts, 1 / beta), ``mean_speed_m_s`` (of the most
        likely path, at the fixes), ``widening`` (of the ellipses, over the model's own) and
        ``converged``.
    parameters : DataFrame
        Each track's ``estimate`` and ``se`` of each parameter, in metres and seconds. Axes 0
        and 1 are east and north, or an ellipse's long and short axis.
    residuals : DataFrame
        On the table's index: ``east`` and ``north``, the normal scores of each fix as forecast
        from those before it, and ``is_gross_error``.
    methods : str
        A paragraph for a paper, with its references.
    """

    tracks: pd.DataFrame
    parameters: pd.DataFrame
    residuals: pd.DataFrame
    methods: str = ""


def fit_movement(judged: Judged, errors: str, n_jobs: int | None) -> MovementFit:
    """Fit each track. See ``gdf.move.fit_movement``."""
    fits = fit_each(tracks_to_smooth(table := judged.table), judged, errors, _describe, n_jobs)
    residuals = pd.concat(fit.residuals for fit in fits).reindex(range(len(table)))
    residuals["is_gross_error"] = residuals["is_gross_error"].eq(True)
    return MovementFit(
        pd.concat(fit.tracks for fit in fits),
        pd.concat(fit.parameters for fit in fits),
        residuals.set_axis(table.index),
        methods(len(fits), judged, errors),
    )


def _describe(track: Track, rows: Ints, path: TrackPath) -> MovementFit:
    fit = path.fit
    summary = {
        "fixes": len(track),
        "gross_errors": len(track) - len(path.track),
        "persistence_s": np.exp(-fit.log_beta),
        "mean_speed_m_s": path.speeds_m_s(fit.posterior(path.track.time_s).states).mean(),
        "widening": path.radius / GAUSSIAN_RADIUS,
        "converged": fit.converged,
    }
    parameters = fit.params.drop(["drift_0", "drift_1"])
    scores = fit.residuals(np.linalg.inv(path.plane.frames(fit.positions)).astype(float))
    residuals = pd.DataFrame(scores, rows[path.believed], ["east", "north"]).reindex(rows)
    return MovementFit(
        pd.DataFrame(summary, pd.Index([track.id], name="track_id")),
        pd.concat({track.id: parameters}, names=["track_id", "parameter"]),
        residuals.assign(is_gross_error=~path.believed),
    )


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
    progress: Progress | None = None,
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
    outcomes = map_tracks(attempt, study.tracks, n_jobs, progress)
    for name, outcome in zip(rows, outcomes, strict=True):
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


def methods(n_tracks: int, judged: Judged, errors: str, *more: object) -> str:
    """Describe the movement model for a paper, and then what `more` was done with it."""
    kind = "Student-t errors (Albertsen et al. 2015)" if errors == "t" else "Gaussian errors"
    model = (
        f"With {PACKAGE}, we fitted to each track (n = {n_tracks:,}) a continuous-time correlated "
        f"random walk (Johnson et al. 2008) whose pace could vary, with {kind} that were scaled "
        "by the class, ellipse or error radius of each fix. The path was held to within the 95% "
        "error radius of any GPS fix."
    )
    return with_references([model, left_out(int(judged.left_out.sum())), *more])
