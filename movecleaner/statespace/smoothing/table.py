"""Smooth every track of a table, and return the paths as a table of points."""

import logging
import zlib
from collections.abc import Hashable, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.random import Generator
from shapely import Point

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_count, step_microseconds
from movecleaner.citations import METHODS, counted
from movecleaner.errors import InputError
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.smoothing.barriers import Barrier, barrier_of
from movecleaner.statespace.smoothing.path import TrackPath
from movecleaner.statespace.smoothing.report import fit_each, methods, tracks_to_smooth
from movecleaner.statespace.smoothing.schedule import MAX_STEPS, is_step, schedule
from movecleaner.tables import columns
from movecleaner.tables.quality import ELLIPSE_COLUMNS
from movecleaner.tracks.parallel import Progress
from movecleaner.tracks.track import Track
from movecleaner.wording import say_duration

DRAW, NEAREST_FIX, SPEED = "draw", "nearest_fix_s", "speed_m_s"
PERSISTENCE = ["move_persistence", "move_persistence_low", "move_persistence_high"]
LEAST_DRAWS_COUNTED = 5  # Fewer draws need as much memory as this many, so they count as that.

logger = logging.getLogger("movecleaner")


def smooth(
    judged: Judged,
    times: Any = None,
    errors: str = "t",
    n_jobs: int | None = None,
    progress: Progress | None = None,
    *,
    avoid: Any = None,
    draws: int | None = None,
    carry: Hashable | Sequence[Hashable] = (),
    random_state: int = 0,
    move_persistence: bool = False,
) -> gpd.GeoDataFrame:
    """Return each track's most likely path, or draws of it. See ``gdf.move.smooth``."""
    study = tracks_to_smooth(table := judged.table)
    times_of = schedule(times, table, study.tracks)
    step_s = step_microseconds(times) / 1e6 if is_step(times) else None
    carried = _carried_names(table, carry)
    if draws is not None:
        _check_draws(draws, random_state, sum(len(times_of(track)) for track in study.tracks))
    barrier = None if avoid is None else barrier_of(avoid)

    def rows_of(track: Track, rows: Ints, path: TrackPath) -> pd.DataFrame:
        if not len(time_us := times_of(track)):
            raise InputError("none of the times lies between its first fix and its last")
        time_s = (time_us - track.start.astype(np.int64)) / 1e6
        # Seeded by its name, an animal's draws do not depend on the others in the table.
        rng = np.random.default_rng([random_state, zlib.crc32(track.id.encode())])
        fix, nearest_s = path.nearest_fix(time_s)
        row = rows if times is None else rows[path.believed][fix]
        shared = {NEAREST_FIX: nearest_s, "time_us": time_us, "row": row}
        places = pd.concat(o.assign(**shared) for o in _places(path, time_s, barrier, draws, rng))
        if move_persistence:
            index = path.fit.move_persistence(time_s, step_s or path.track.lags_s.mean())
            index = np.tile(index.round(4), (draws or 1, 1))
            places[PERSISTENCE] = np.where(places[["lon"]].notna(), index, np.nan)
        return places

    paths = fit_each(study, judged, errors, rows_of, n_jobs, progress)
    result = _path_table(table, pd.concat(paths, ignore_index=True), carried, times is None)
    when = f"every {say_duration(step_s)}" if step_s else "at the times of the fixes"
    when = when if step_s or times is None else "at given times"
    more = [
        f"Positions were estimated {when}. Their uncertainty was widened to fit the misses in a "
        "five-fold cross-validation, and for the errors that Argos fixes share, if there were any.",
        barrier and "Paths were led around places where the animal could not be.",
        draws and f"We drew {counted(draws, 'random path')} for each track from the model.",
        move_persistence
        and "Move persistence, the share of the velocity that outlasts one step, was estimated "
        "with its 95% interval as a random walk on the logit scale (after Jonsen et al. 2019).",
    ]
    result.attrs[METHODS] = methods(len(paths), judged, errors, *more)
    n_empty = result.geometry.is_empty.sum()
    logger.info(
        f"{len(paths):,} of {len(study.tracks):,} tracks smoothed: {len(result) - n_empty:,} "
        f"positions, and {n_empty:,} rows without one in long gaps."
    )
    return result


def _check_draws(draws: int, random_state: int, n_times: int) -> None:
    check_count("draws", draws)
    check_count("random_state", random_state, least=0)
    if n_times > (most := MAX_STEPS // max(draws, LEAST_DRAWS_COUNTED)):
        raise InputError(
            f"With draws={draws}, the limit is {most:,} times, and there are {n_times:,}. "
            "Give a longer step, or fewer draws or animals."
        )


def _carried_names(table: pd.DataFrame, carry: Any) -> list[Hashable]:
    there = (columns.track_ids(table).name, columns.time_layout(table)[0], table.geometry.name)
    names = list(carry) if np.ndim(carry) else [carry]
    for name in names:
        if name not in table.columns:
            raise InputError(
                f"carry names {name!r}, but the table has {columns.describe_columns(table)}."
            )
        if name in (*ELLIPSE_COLUMNS, *PERSISTENCE, DRAW, NEAREST_FIX, SPEED):
            raise InputError(f"smooth makes its own column {name!r}. Rename yours to carry it.")
    return [name for name in names if name not in there]


def _places(
    path: TrackPath, time_s: Floats, barrier: Barrier | None, draws: int | None, rng: Generator
) -> list[pd.DataFrame]:
    """Return the most likely path at these times, or each draw."""
    knots_s = time_s if barrier is None else np.union1d(time_s, path.track.time_s)
    asked = knots_s.searchsorted(time_s)
    likeliest, ellipses = path.likeliest(knots_s)
    vague, places = path.is_vague(knots_s, ellipses[:, 0]), []
    for draw, states in enumerate(path.drawn(knots_s, draws, rng) if draws else [likeliest], 1):
        points = states[:, ::2]
        if barrier is not None:
            shown = ~vague
            points[shown] = path.routed(knots_s[shown], points[shown], ellipses[shown, 0], barrier)
        own = pd.DataFrame(np.column_stack(path.plane.degrees(points)), columns=["lon", "lat"])
        if not draws:
            own[ELLIPSE_COLUMNS] = ellipses.round(1)
        own[SPEED] = path.speeds_m_s(states).round(4)
        own.loc[vague] = np.nan
        places.append(own.iloc[asked].assign(**({DRAW: draw} if draws else {})))
    return places


def _path_table(
    table: gpd.GeoDataFrame, paths: pd.DataFrame, carried: list[Hashable], at_fixes: bool
) -> gpd.GeoDataFrame:
    """Lay out the paths under the table's own names, zone and CRS."""
    if order := [name for name in (DRAW, "row" if at_fixes else None) if name in paths]:
        paths = paths.sort_values(order, kind="stable", ignore_index=True)
    lon, lat, rows, time_us = (paths.pop(n).to_numpy() for n in ("lon", "lat", "row", "time_us"))
    ids, (time, zone) = columns.track_ids(table), columns.time_layout(table)
    points, known = gpd.points_from_xy(lon, lat, crs=4326), np.isfinite(lon)
    points[~known] = Point()
    result = gpd.GeoDataFrame(
        {
            ids.name: ids.array.take(rows),
            time: pd.DatetimeIndex(time_us.astype("datetime64[us]"), tz="UTC").tz_convert(zone),
            **paths,
            **{n: table[n].iloc[rows].reset_index(drop=True).where(known) for n in carried},
        },
        geometry=points.to_crs(table.crs),
    )
    if at_fixes:
        result = result.set_axis(table.index[rows])
    return columns.with_roles(result, time=time, track=ids.name)
