"""Put tracks on a regular grid of times, with gaps."""

import logging
from datetime import timedelta

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.checks import step_microseconds
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.verdicts import PROVENANCE, has_verdicts, without_verdicts
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track

KEEP = ("first", "last", "nearest")
ADDED_COLUMNS = ("is_gap", "original_time")
MAX_GAPS = 10_000_000  # More would fill the memory with empty rows, and mean a mistaken step.
# The mean cosine of the fixes' phase is -1 if they all fall midway between two multiples.
MIDWAY_COSINE = -0.9

logger = logging.getLogger("movecleaner")
CLEANED = "movecleaner.cleaned"  # In `attrs`: a grid has no record of its fixes' cleaning but this.


def regularize(
    table: gpd.GeoDataFrame, step: str | timedelta, keep: str = "first"
) -> gpd.GeoDataFrame:
    """Return a row for each track and step, from its first usable fix to its last.

    Rows are sorted by track and time, on a new index. The time column holds the slot's time, and
    ``original_time`` the fix's own. Where ``is_gap``, all but the track and the time is missing.
    """
    if keep not in KEEP:
        raise InputError(f"keep is {keep!r}. Give one of {', '.join(map(repr, KEEP))}.")
    step_us = step_microseconds(step)
    study = split_tracks(table)
    if not study.tracks:
        raise InputError("The table has no usable fix, so there is nothing to put on a grid.")
    chosen = [_choose(track, step_us, keep) for track in study.tracks]
    sizes = [(slots_us[-1] - slots_us[0]) // step_us + 1 for _, slots_us in chosen]
    n_kept = sum(len(fixes) for fixes, _ in chosen)
    if (n_gaps := sum(sizes) - n_kept) > MAX_GAPS:
        raise InputError(
            f"A step of {step} would make {n_gaps:,} empty rows, and the limit is {MAX_GAPS:,}. "
            "Give a longer step, and check that no fix has a wrong date."
        )

    rows, times_us = [], []
    for own, size, (fixes, slots_us) in zip(study.rows, sizes, chosen, strict=True):
        rows.append(np.full(size, -1))
        rows[-1][(slots_us - slots_us[0]) // step_us] = own[fixes]
        times_us.append(slots_us[0] + step_us * np.arange(size))
    logger.info(
        f"{n_kept:,} fixes and {n_gaps:,} gaps at a step of {step}; "
        f"{sum(map(len, study.tracks)) - n_kept:,} fixes shared a slot and were left out."
    )
    track_rows = np.repeat([own[0] for own in study.rows], sizes)
    return _grid_table(table, np.concatenate(rows), track_rows, np.concatenate(times_us))


def _choose(track: Track, step_us: int, keep: str) -> tuple[Ints, Ints]:
    """Return the fix that holds each filled slot, and that slot's time."""
    time_us = track.time_us
    # Fixes at odd hours, rounded to even hours, would go up or down by their few seconds' delay.
    midway = np.cos(2 * np.pi * (time_us % step_us) / step_us).mean() < MIDWAY_COSINE
    origin_us = step_us // 2 if midway else 0
    slots_us = (time_us - origin_us + step_us // 2) // step_us * step_us + origin_us
    rank = {"first": time_us, "last": -time_us, "nearest": np.abs(time_us - slots_us)}[keep]
    order = np.lexsort([rank, slots_us])
    fixes = order[np.unique(slots_us[order], return_index=True)[1]]
    return fixes, slots_us[fixes]


def _grid_table(
    table: gpd.GeoDataFrame, rows: Ints, track_rows: Ints, times_us: Ints
) -> gpd.GeoDataFrame:
    """Lay out `rows` of the table, where -1 is a gap."""
    taken = [name for name in ADDED_COLUMNS if name in table.columns]
    if len(taken) == 1:  # With both, the table is an earlier grid.
        raise InputError(f"regularize adds the column {taken[0]!r}. Rename yours first.")
    ids, (time, zone) = columns.track_ids(table), columns.time_layout(table)
    fixes = without_verdicts(table).reset_index(drop=True)
    if not taken:
        fixes["original_time"] = columns.utc_times(table).dt.tz_convert(zone).array
    # As floats, which gaps would make them, long identifiers lose digits.
    whole = [name for name, dtype in fixes.dtypes.items() if dtype.kind in "iub"]
    fixes[whole] = fixes[whole].convert_dtypes()
    grid = fixes.reindex(rows).reset_index(drop=True)
    grid["is_gap"] = rows < 0
    grid[ids.name] = ids.array.take(track_rows)
    grid[time] = pd.DatetimeIndex(times_us.astype("datetime64[us]"), tz="UTC").tz_convert(zone)
    if grid.attrs.pop(PROVENANCE, None) or has_verdicts(table):
        grid.attrs[CLEANED] = "true"
    return columns.with_roles(grid, time=time, track=ids.name)
