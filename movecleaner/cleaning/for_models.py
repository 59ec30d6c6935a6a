"""The verdicts that a model takes: the table's own, or else those of the default cascade."""

import json
import warnings

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.citations import METHODS
from movecleaner.cleaning.cascade import MAX_P_ERROR, Cascade
from movecleaner.cleaning.run import judge_table
from movecleaner.errors import TrackWarning
from movecleaner.statespace.judged import RADIUS, Judged
from movecleaner.statespace.smoothing.table import NEAREST_FIX
from movecleaner.tables.columns import track_ids
from movecleaner.tables.labels import track_codes
from movecleaner.tables.verdicts import PROVENANCE, has_verdicts, is_kept, is_verdict_name
from movecleaner.tracks.regularize import CLEANED
from movecleaner.tracks.sensors import COARSE_M, is_argos, stated
from movecleaner.tracks.splitting import split_tracks
from movecleaner.wording import say_names


def judged_for_model(table: gpd.GeoDataFrame, n_jobs: int | None = None) -> Judged:
    """Take a cleaned table or a model's track at its word. Clean any other, with a warning."""
    nothing = np.zeros(len(table), dtype=bool)
    if NEAREST_FIX in table.columns or (METHODS in table.attrs and PROVENANCE not in table.attrs):
        return Judged(table, nothing, nothing)
    if has_verdicts(table):
        restored = _is_overruled(table)
        return Judged(_with_radii(table, table, restored), nothing, restored)
    tracks = split_tracks(table).tracks
    # Positions from light, with their own standard deviations, are a model's too.
    if all(np.all(stated(track, "sd_east_m") > COARSE_M) for track in tracks):
        return Judged(table, nothing, nothing)
    if PROVENANCE in table.attrs or CLEANED in table.attrs:
        # These kept rows have lost their verdict columns. A second look gives back the radii and
        # shows which were restored, but removes nothing. Argos fixes need no radii.
        record = json.loads(table.attrs.get(PROVENANCE, "{}"))
        any_restored = bool(record.get("overrides", {}).get("keep"))
        if not any_restored and all(is_argos(track).all() for track in tracks):
            return Judged(table, nothing, nothing)
        judged = _judge(table, n_jobs)
        suspect = judged["is_outlier"].to_numpy() | _is_overruled(judged)
        return Judged(_with_radii(table, judged, suspect), nothing, suspect & any_restored)

    judged = _judge(table, n_jobs)
    if (is_outlier := judged["is_outlier"].to_numpy()).any():
        whose = say_names(track_codes(track_ids(table)[is_outlier])[1])
        warnings.warn(
            "The table has not been cleaned. Fixes that clean_track() removes were left out: "
            f"{is_outlier.sum():,} of {whose}. To see or keep them, clean and review it first.",
            TrackWarning,
            stacklevel=3,
        )
    restored = _is_overruled(judged)
    return Judged(_with_radii(table, judged, restored), is_outlier, restored)


def _judge(table: gpd.GeoDataFrame, n_jobs: int | None) -> gpd.GeoDataFrame:
    # Some tags write a `fix_status` of their own. In capitals it is still read, and is not ours.
    clashes = {name: str(name).upper() for name in table.columns if is_verdict_name(name)}
    return judge_table(table.rename(columns=clashes), Cascade(), n_jobs=n_jobs, quiet=True)


def _is_overruled(judged: pd.DataFrame) -> Mask:
    """Return the fixes above the default cut that are still there, by someone's choice."""
    p_error = judged.reindex(columns=["p_error"]).to_numpy(float, na_value=0)[:, 0]
    return is_kept(judged) & (p_error > MAX_P_ERROR)


def _with_radii(table: gpd.GeoDataFrame, judged: pd.DataFrame, restored: Mask) -> gpd.GeoDataFrame:
    """Add `error_95_m`. A restored fix is known to be right, so it gets its track's median."""
    source = table if RADIUS in table.columns else judged
    if RADIUS not in source.columns:
        return table
    radii_m = pd.to_numeric(source[RADIUS], errors="coerce").astype(float).reset_index(drop=True)
    if restored.any():
        tracks = track_codes(track_ids(table))[0]
        usual_m = radii_m.where(is_kept(judged) & ~restored).groupby(tracks).transform("median")
        radii_m = radii_m.mask(restored, usual_m)
    return table.assign(**{RADIUS: radii_m.to_numpy()})
