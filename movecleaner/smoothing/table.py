"""Smooth every track of a table, and return the paths as a table of points."""

import logging
import warnings
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.stats import chi2

from movecleaner.errors import ConvergenceWarning, InputError, TrackWarning
from movecleaner.smoothing.model import FIT_FAILURES, fit_track
from movecleaner.statespace.ctcrw.fit import MIN_TIMES, check_errors
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.parallel import Progress, map_tracks
from movecleaner.tracks.regularize import step_microseconds
from movecleaner.tracks.study import split_tracks, track_codes
from movecleaner.tracks.track import Track

ELLIPSE_PROBABILITY = 0.95
ELLIPSE_COLUMNS = ["semi_major_m", "semi_minor_m", "ellipse_deg"]
MAX_STEPS = 5_000_000  # More would take gigabytes, and mean a mistaken step.

logger = logging.getLogger("movecleaner")


class _Path(NamedTuple):
    time_us: Ints
    lon: Floats
    lat: Floats
    ellipses: Floats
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
    times_of = _schedule(times, study.tracks)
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


def _schedule(times: Any, tracks: list[Track]) -> Callable[[Track], Ints]:
    """Return the function that gives the microseconds at which a track's path is wanted."""
    if times is None:
        return _fix_times
    if isinstance(times, str | timedelta | np.timedelta64) or np.ndim(times) == 0:
        step_us = step_microseconds(times)
        if (n_steps := sum(track.time_s[-1] for track in tracks) * 1e6 / step_us) > MAX_STEPS:
            raise InputError(
                f"A step of {times} would make {n_steps:,.0f} positions, and the limit is "
                f"{MAX_STEPS:,}. Give a longer step, and check that no fix has a wrong date."
            )

        def on_grid(track: Track) -> Ints:
            first, last = _fix_times(track)[[0, -1]]
            return np.arange(first + -first % step_us, last + 1, step_us)

        return on_grid

    given = times if isinstance(times, pd.DataFrame) else pd.DataFrame({"time": times})
    utc = columns.utc_times(given)
    if utc.isna().any():
        raise InputError(f"times has {utc.isna().sum():,} missing or unreadable values. Drop them.")
    time_us = utc.dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64)
    codes, names = track_codes(columns.track_ids(given))

    def within(track: Track) -> Ints:
        first, last = _fix_times(track)[[0, -1]]
        wanted = (time_us >= first) & (time_us <= last)
        if names != [columns.ONLY_TRACK]:
            wanted &= track.id in names and codes == names.index(track.id)
        return np.sort(time_us[wanted])

    return within


def _fix_times(track: Track) -> Ints:
    return track.start.astype(np.int64) + np.round(track.time_s * 1e6).astype(np.int64)


def _smooth_track(track: Track, time_us: Ints, errors: str) -> _Path | str:
    """Return the path at these times, or the reason why there is none."""
    if (n_times := len(np.unique(track.time_s))) < MIN_TIMES:
        return f"too short, with fixes at {n_times} of the {MIN_TIMES} times needed"
    if not len(time_us):
        return "none of the times lies between its first fix and its last"
    try:
        plane, fit = fit_track(track, errors)
        points, covariances = fit.predict((time_us - track.start.astype(np.int64)) / 1e6)
    except FIT_FAILURES as error:
        return f"the fit failed ({error})"
    to_ground = np.linalg.inv(plane.frames(points))
    variances, axes = np.linalg.eigh(to_ground @ covariances @ to_ground.mT)
    semi_axes_m = np.sqrt(chi2.ppf(ELLIPSE_PROBABILITY, 2) * variances[:, ::-1])
    bearing_deg = np.degrees(np.arctan2(axes[:, 0, 1], axes[:, 1, 1])) % 180
    ellipses = np.column_stack([semi_axes_m, bearing_deg]).round(1)
    return _Path(time_us, *plane.degrees(points), ellipses, fit.converged)


def _path_table(
    table: gpd.GeoDataFrame, paths: list[_Path], rows: Ints, at_fixes: bool
) -> gpd.GeoDataFrame:
    """Lay out the paths under the table's own names, zone and CRS. `rows` gives their tracks."""
    time_us, lon, lat, ellipses = (np.concatenate(parts) for parts in [*zip(*paths)][:4])  # noqa: B905
    time, ids = columns.time_column(table), columns.track_ids(table)
    given = table.index if time is None else table[time]
    zone = getattr(given.dtype, "tz", None) if given.dtype.kind == "M" else "UTC"
    time = given.name or "timestamp"
    result = gpd.GeoDataFrame(
        {
            ids.name: ids.array.take(rows),
            time: pd.DatetimeIndex(time_us.astype("datetime64[us]"), tz="UTC").tz_convert(zone),
            **dict(zip(ELLIPSE_COLUMNS, ellipses.T, strict=True)),
        },
        geometry=gpd.points_from_xy(lon, lat, crs=4326).to_crs(table.crs),
    )
    if at_fixes:
        result = result.set_axis(table.index[rows]).iloc[np.argsort(rows)]
    return columns.with_roles(result, time=time, track=ids.name)
