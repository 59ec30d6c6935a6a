"""A row for each track: its counts, its extent and its pace."""

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.verdicts import Status, class_dtype, has_verdicts
from movecleaner.tracks.splitting import split_tracks

MEASURES = ["start", "end", "median_lag_s", "distance_km", "median_speed_m_s", "max_speed_m_s"]
NO_TRACK = "(no track)"


def counts(table: pd.DataFrame, status: np.ndarray) -> pd.DataFrame:
    """Count each track's rows: kept, outliers (by class too), and unusable (off the animal too)."""
    track, names = track_codes(columns.track_ids(table))
    if (track < 0).any():
        track, names = np.where(track < 0, len(names), track), [*names, NO_TRACK]
    wanted = {"rows": np.ones(len(table), dtype=bool), "kept": status == Status.kept}
    if has_verdicts(table):
        wanted["outliers"] = status == Status.outlier
        if "error_class" in table:
            found = set(table["error_class"].dropna())
            for name in filter(found.__contains__, class_dtype(found).categories):
                wanted.setdefault(name, table["error_class"].isin([name]).to_numpy())
    wanted["unusable"] = status > Status.outlier
    if (status == Status.off_animal).any():
        wanted["off_animal"] = status == Status.off_animal
    return pd.DataFrame(
        {name: np.bincount(track[rows], minlength=len(names)) for name, rows in wanted.items()},
        index=pd.Index(names, name="track_id"),
    )


def summary(table: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return a row for each track: its counts, then the extent and pace of its usable fixes."""
    study = split_tracks(table)
    measures = {}
    for track in study.tracks:
        start = pd.Timestamp(track.start, tz="UTC")
        speeds = track.steps_m / track.lags_s if len(track) > 1 else np.array([np.nan])
        end = start + pd.Timedelta(microseconds=round(track.time_s[-1] * 1e6))
        pace = track.typical_lag_s, track.steps_m.sum() / 1000, np.median(speeds), speeds.max()
        measures[track.id] = [start, end, *pace]
    measured = pd.DataFrame.from_dict(measures, orient="index", columns=MEASURES)
    return counts(table, study.status).join(measured)
