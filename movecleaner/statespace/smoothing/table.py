"""Smooth every track of a table, and return the paths as a table of points."""

import logging
import warnings
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.stats import chi2

from movecleaner.errors import ConvergenceWarning, InputError, TrackWarning
from movecleaner.statespace.ctcrw.fit import MIN_TIMES, CtcrwFit, check_errors
from movecleaner.statespace.smoothing.model import FIT_FAILURES, fit_track
from movecleaner.statespace.smoothing.plane import Plane
from movecleaner.statespace.smoothing.schedule import schedule
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.quality import ELLIPSE_COLUMNS
from movecleaner.tracks.study import split_tracks
from movecleaner.tracks.track import Track

ELLIPSE_PROBABILITY = 0.95
# The model's own ellipses hold 70% to 80% of the GPS positions of double-tagged animals: it takes
# errors to be independent and steps Gaussian, and neither is. Twice as wide, they hold 95%.
ELLIPSE_WIDENING = 2.0
BATCH_TIMES = 100_000  # A prediction needs about a kilobyte for each of its times.

logger = logging.getLogger("movecleaner")


class _Path(NamedTuple):
    time_us: Ints
    places: Floats  # The longitude, the latitude, and the ellipse's columns.
    converged: bool


def smooth(
    table: gpd.GeoDataFrame,
    times: Any = None,
    errors: str = "t",
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> gpd.GeoDataFrame:
    """Return each track's most likely path, with its ellipses. See ``gdf.move.smooth``."""
    check_errors(errors)
    study = split_tracks(table, keep_simultaneous=True)
    if not study.tracks:
        raise InputError("The table has no usable fix, so there is nothing to smooth.")
    times_of = schedule(times, table, study.tracks)
    outcomes = map_tracks(
        lambda track: _smooth_track(track, times_of(track), errors), study.tracks, n_jobs, progress
    )
    paths, rows, failures = [], [], []
    for track, own, outcome in zip(study.tracks, study.rows, outcomes, strict=True):
        if isinstance(outcome, str):
            failures.append(f"Track {track.id!r} was not smoothed: {outcome}.")
            continue
        if not outcome.converged:
            message = f"Track {track.id!r}: the fit had not settled, so look at its path."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        paths.append(outcome)
        rows.append(own if times is None else np.full(len(outcome.time_us), own[0]))
    if not paths:
        raise InputError("\n".join(failures))
    if failures:
        warnings.warn("\n".join(failures), TrackWarning, stacklevel=3)
    result = _path_table(table, paths, np.concatenate(rows), at_fixes=times is None)
    logger.info(f"{len(paths):,} of {len(outcomes):,} tracks smoothed: {len(result):,} positions.")
    return result


def _smooth_track(track: Track, time_us: Ints, errors: str) -> _Path | str:
    """Return the path at these times, or the reason why there is none."""
    if (n_times := len(np.unique(track.time_s))) < MIN_TIMES:
        return f"too short, with fixes at {n_times} of the {MIN_TIMES} times needed"
    if not len(time_us):
        return "none of the times lies between its first fix and its last"
    try:
        plane, fit = fit_track(track, errors)
        time_s = (time_us - track.start.astype(np.int64)) / 1e6
        batches = np.array_split(time_s, -(-len(time_s) // max(BATCH_TIMES, len(track))))
        places = np.concatenate([_places(plane, fit, batch) for batch in batches])
    except FIT_FAILURES as error:
        return f"the fit failed ({error})"
    return _Path(time_us, places, fit.converged)


def _places(plane: Plane, fit: CtcrwFit, time_s: Floats) -> Floats:
    points, covariances = fit.predict(time_s)
    to_ground = np.linalg.inv(plane.frames(points))
    variances, axes = np.linalg.eigh(to_ground @ covariances @ to_ground.mT)
    semi_axes_m = ELLIPSE_WIDENING * np.sqrt(chi2.ppf(ELLIPSE_PROBABILITY, 2) * variances[:, ::-1])
    bearing_deg = np.degrees(np.arctan2(axes[:, 0, 1], axes[:, 1, 1])) % 180
    return np.column_stack([*plane.degrees(points), semi_axes_m.round(1), bearing_deg.round(1)])


def _path_table(
    table: gpd.GeoDataFrame, paths: list[_Path], rows: Ints, at_fixes: bool
) -> gpd.GeoDataFrame:
    """Lay out the paths under the table's own names, zone and CRS. `rows` gives their tracks."""
    time_us = np.concatenate([path.time_us for path in paths])
    lon, lat, *ellipses = np.concatenate([path.places for path in paths]).T
    ids, (time, zone) = columns.track_ids(table), columns.time_layout(table)
    result = gpd.GeoDataFrame(
        {
            ids.name: ids.array.take(rows),
            time: pd.DatetimeIndex(time_us.astype("datetime64[us]"), tz="UTC").tz_convert(zone),
            **dict(zip(ELLIPSE_COLUMNS, ellipses, strict=True)),
        },
        geometry=gpd.points_from_xy(lon, lat, crs=4326).to_crs(table.crs),
    )
    if at_fixes:
        result = result.set_axis(table.index[rows]).iloc[np.argsort(rows)]
    return columns.with_roles(result, time=time, track=ids.name)
