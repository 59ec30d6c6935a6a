"""What differs between two cleanings of a running study."""

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy

from movecleaner.arrays import Floats, Ints
from movecleaner.cleaning.overrides.matching import SAME_PLACE_M
from movecleaner.study.quality import seconds
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.verdicts import STATUSES, Status, require_verdicts, statuses
from movecleaner.tracks.geodesy import to_xyz

CHANGES = ("now_removed", "now_kept", "gone", "new")  # The surprises come first.
NO_FIXES = (Status.no_position, Status.no_time, Status.duplicate)
KEY = ["track_id", "time_ms"]


def changes(table: gpd.GeoDataFrame, earlier: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a row for each fix that is new or gone, or that one run kept and the other did not."""
    require_verdicts(table, "changes()")
    require_verdicts(earlier, "The earlier table of changes()")
    now, then = _fixes(table), _fixes(earlier)
    before = pd.MultiIndex.from_frame(then[KEY]).get_indexer(pd.MultiIndex.from_frame(now[KEY]))
    # A new row in the sheet renames a track. Its fixes are still where and when they were.
    lost, unmatched = _others(before, len(then)), np.flatnonzero(before < 0)
    before[unmatched] = np.append(lost, -1)[
        scipy.spatial.KDTree(_events(then.iloc[lost])).query(
            _events(now.iloc[unmatched]), distance_upper_bound=SAME_PLACE_M
        )[1]
    ]
    gone = then.iloc[_others(before, len(then))]
    found = pd.concat(
        [
            now.assign(was=np.append(then["verdict"], -1)[before]),
            gone.assign(was=gone["verdict"], verdict=-1),
        ],
        ignore_index=True,
    )
    was, verdict = found["was"], found["verdict"]
    is_kept, was_kept = verdict == Status.kept, was == Status.kept
    # In the order of `CHANGES`, backwards.
    kinds = [was < 0, verdict < 0, is_kept & ~was_kept, was_kept & ~is_kept]
    change = np.select(kinds, range(len(CHANGES))[::-1], -1)
    result = gpd.GeoDataFrame(
        {
            "track_id": found["track_id"],
            "timestamp": found["timestamp"],
            "change": pd.Categorical.from_codes(change, CHANGES),
            "fix_status": pd.Categorical.from_codes(verdict, STATUSES),
            "earlier_status": pd.Categorical.from_codes(was, STATUSES),
            "outlier_reason": found["reason"].mask(verdict < 0),
        },
        geometry=gpd.points_from_xy(found["lon"], found["lat"], crs=4326),
    )
    result = result[change >= 0].sort_values(["change", "track_id", "timestamp"])
    return result.reset_index(drop=True).to_crs(table.crs or 4326)


def count_changes(found: pd.DataFrame) -> pd.DataFrame:
    """Count each track's changes, and the outliers among its new fixes."""
    is_new_outlier = (found["change"] == "new") & (found["fix_status"] == "outlier")
    counts = pd.get_dummies(found["change"]).assign(new_outliers=is_new_outlier)
    return counts.groupby(found["track_id"]).sum()[["new", "new_outliers", *CHANGES[:-1]]]


def _fixes(table: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return one row for each track and millisecond, which is all that GIS formats keep."""
    track, names = track_codes(columns.track_ids(table))
    lon, lat = lon_lat(table)
    reasons = table["outlier_reason"].array if "outlier_reason" in table else None
    fixes = pd.DataFrame(
        {
            "track_id": pd.array([*names, ""], "string")[track],
            "timestamp": columns.utc_times(table).array,
            "time_ms": (seconds(table) * 1e6).round() // 1000,
            "verdict": statuses(table),
            "lon": lon,
            "lat": lat,
            "reason": pd.Series(reasons, range(len(table)), "string"),
        }
    )
    fixes = fixes[~fixes["verdict"].isin(NO_FIXES) & fixes[["time_ms", "lon"]].notna().all(axis=1)]
    return fixes.sort_values("verdict", kind="stable").drop_duplicates(KEY)


def _others(taken: Ints, count: int) -> Ints:
    return np.flatnonzero(~np.isin(np.arange(count), taken))


def _events(fixes: pd.DataFrame) -> Floats:
    """Return points in space and time, so that one search finds a fix by both."""
    xyz = to_xyz(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())
    return np.column_stack([xyz, fixes["time_ms"]])
