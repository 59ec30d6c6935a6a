"""The quality of a study: a row for each animal."""

import json
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy

from movecleaner.arrays import Floats, Ints, Mask, median
from movecleaner.cleaning.hearing import DOUBTFUL_P_ERROR
from movecleaner.cleaning.run_record import count_by_track, recorded_tracks
from movecleaner.study.schedule import fix_success
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.quality import quality_arrays
from movecleaner.tables.verdicts import PROVENANCE, STATUSES, Status, require_verdicts, statuses
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.geodesy import WGS84, step_lengths_m, to_xyz
from movecleaner.tracks.splitting import sorted_rows

OFF = (Status.off_animal, Status.outside_deployment)
# A tenth of a track judged wrong deserves a look as much as all of it set aside, or one remark.
SET_ASIDE_WEIGHT, REMARK_WEIGHT = 0.1, 0.1
SENSOR = ("sensor_type", "sensor_type_id", "sensor", "data_type", "record_type")
RANKING = ["concern", "look_at"]
MEASURES = ["days_tracked", "schedule_s", "fix_success", "longest_gap_s", "typical_error_m"]
EXTENTS = ["path_km_before", "path_km_after", "area_km2_before", "area_km2_after"]


def quality(table: gpd.GeoDataFrame, with_extents: bool = True) -> pd.DataFrame:
    """Return the `concerns` and the measures of each track. docs/quality.md defines them."""
    require_verdicts(table, "quality()")
    status, time_s, (lon, lat) = statuses(table), seconds(table), lon_lat(table)
    error_m, tried = errors_m(table), attempts(table)
    measures = {}
    for name, rows in timed_rows(table):
        kept = rows[status[rows] == Status.kept]
        known_m = error_m[kept][np.isfinite(error_m[kept])]
        measures[name] = [
            np.ptp(time_s[kept]) / DAY_S if len(kept) else 0.0,
            *fix_success(*tried(rows)),
            np.diff(time_s[kept]).max() if len(kept) > 1 else np.nan,
            median(known_m) if len(known_m) else np.nan,
        ]
        if with_extents:
            both = rows[status[rows] != Status.no_position], kept
            measures[name] += [step_lengths_m(to_xyz(lon[f], lat[f])).sum() / 1000 for f in both]
            measures[name] += [polygon_km2(lon[fixes], lat[fixes]) for fixes in both]
    names = MEASURES + EXTENTS * with_extents
    measured = pd.DataFrame.from_dict(measures, orient="index", columns=names, dtype=float)
    counted = concerns(table)
    remarks = [" ".join(own) for own in _remarks(table, list(counted.index))]
    ranked = counted[RANKING].assign(remarks=pd.array(remarks, "string"))
    return counted.drop(columns=RANKING).join(measured).join(ranked)


def concerns(table: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return each track's counts and shares, how much it needs a look (0 to 1), and why."""
    track, names = track_codes(columns.track_ids(table))
    status = statuses(table)
    is_repeat = _repeats(table, track, status)
    counts = count_by_track(track[~is_repeat], status[~is_repeat], len(names), len(STATUSES))[:-1]
    fixes = counts.sum(axis=1) - counts[:, Status.no_position]
    kept, outliers = counts[:, Status.kept], counts[:, Status.outlier]
    off = counts[:, OFF].sum(axis=1)
    doubtful = np.full(len(names), np.nan)
    if "p_error" in table:
        is_doubtful = table["p_error"].to_numpy(float, na_value=np.nan) >= DOUBTFUL_P_ERROR
        doubtful = np.bincount(track[is_doubtful & (status == Status.kept)], minlength=len(names))
    has_remarks = np.array([*map(bool, _remarks(table, names))], dtype=bool)
    judged, every = np.maximum(kept + outliers, 1), np.maximum(fixes, 1)
    unusable = fixes - kept - outliers - off
    causes = pd.DataFrame(
        {
            "no fix kept": kept == 0,
            "outliers": outliers / judged,
            "doubtful fixes": np.nan_to_num(doubtful) / judged,
            "remarks": REMARK_WEIGHT * has_remarks,
            "fixes off the animal": SET_ASIDE_WEIGHT * off / every,
            "unusable fixes": SET_ASIDE_WEIGHT * unusable / every,
        },
        dtype=float,
    )
    concern = causes.sum(axis="columns").clip(upper=1.0)
    found = {
        "fixes": fixes,
        "kept": kept,
        "outliers": outliers,
        "outlier_share": outliers / every,
        "off_animal_share": off / every,
        "unusable_share": unusable / every,
        "doubtful": pd.array(doubtful, dtype="Int64"),
        "repeats": np.bincount(track[is_repeat & (track >= 0)], minlength=len(names)),
        "concern": concern,
        "look_at": causes.idxmax(axis="columns").where(concern > 0, ""),
    }
    return pd.DataFrame(found).set_axis(pd.Index(names, name="track_id"))


def track_records(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return what the run recorded of each track."""
    return recorded_tracks(json.loads(table.attrs.get(PROVENANCE, "{}")))


def _remarks(table: pd.DataFrame, names: list[str]) -> list[list[str]]:
    records = track_records(table)
    return [records.get(name, {}).get("remarks", []) for name in names]


def errors_m(table: gpd.GeoDataFrame) -> Floats:
    """Return each row's `error_95_m`, or else the error that its tag states."""
    if "error_95_m" in table:
        return table["error_95_m"].to_numpy(float, na_value=np.nan)
    return quality_arrays(table, lon_lat(table)[1]).get("error_m", np.full(len(table), np.nan))


def _repeats(table: gpd.GeoDataFrame, track: Ints, status: Ints) -> Mask:
    """Return the rows that give a fix once more, as overlapping downloads do."""
    is_repeat = (status > Status.outlier) & (status != Status.no_position)
    if is_repeat.any():
        # Of a fix's copies, the one that counts is the one that got a verdict of its own.
        order = np.lexsort((status, status == Status.duplicate))
        fixes = pd.DataFrame(np.column_stack([track, seconds(table), *lon_lat(table)])[order])
        is_repeat[order] &= (fixes.duplicated() & fixes.notna().all(axis="columns")).to_numpy()
    return is_repeat


def seconds(table: pd.DataFrame) -> Floats:
    """Return each row's seconds since 1970, or NaN."""
    return (columns.utc_array(table) - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def timed_rows(table: pd.DataFrame) -> Iterator[tuple[str, Ints]]:
    """Yield each track's name, and its rows that have a credible time, in that order."""
    track, names = track_codes(columns.track_ids(table))
    time_s, status = seconds(table), statuses(table)
    rows: Ints = np.flatnonzero(np.isfinite(time_s) & (status != Status.bad_time) & (track >= 0))
    rows = sorted_rows(rows, track, time_s, status)
    bounds = np.searchsorted(track[rows], np.arange(len(names) + 1))
    for name, (start, stop) in zip(names, pairwise(bounds), strict=True):
        yield name, rows[start:stop]


def attempts(table: pd.DataFrame) -> Callable[[Ints], tuple[Floats, Floats]]:
    """Return a function of a track's `timed_rows`: the times of its fixes, and of its failures.

    Rows from off the animal are left out, as are those of a sensor that never gives a position.
    """
    status, time_s, sensors = statuses(table), seconds(table), columns.named(table, *SENSOR)
    sensor = pd.factorize(table[sensors[0]])[0] if sensors else np.zeros(len(table), dtype=int)
    is_blank, is_off = status == Status.no_position, np.isin(status, OFF)

    def of_rows(rows: Ints) -> tuple[Floats, Floats]:
        located, blank = rows[~is_blank[rows]], rows[is_blank[rows]]
        if len(blank):
            blank = blank[np.isin(sensor[blank], sensor[located])]
        is_on = np.concatenate([[True], ~is_off[located], [True]])
        after = np.searchsorted(time_s[located], time_s[blank])
        return time_s[located[is_on[1:-1]]], time_s[blank[is_on[after] & is_on[after + 1]]]

    return of_rows


def polygon_km2(lon: Floats, lat: Floats) -> float:
    """Return the area of the convex polygon around some positions."""
    if len(xyz := to_xyz(lon, lat)) < 3:
        return 0.0
    # The corners are found on an azimuthal map about the middle, and measured on the ellipsoid.
    directions = xyz / np.linalg.norm(xyz, axis=1, keepdims=True)
    axes = np.linalg.svd(directions.mean(axis=0, keepdims=True))[2]
    up = directions @ axes[0]
    up *= np.sign(up.mean())
    plane = directions @ axes[1:].T / np.sqrt(1 + up.clip(min=-0.999))[:, None]
    try:
        corners = scipy.spatial.ConvexHull(plane).vertices
    except scipy.spatial.QhullError:  # The fixes lie on one line.
        return 0.0
    return abs(WGS84.polygon_area_perimeter(lon[corners], lat[corners])[0]) / 1e6
