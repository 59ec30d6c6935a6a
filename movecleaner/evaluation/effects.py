"""What each method does to the figures that a paper would report."""

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.evaluation.truth import Truth
from movecleaner.study.quality import polygon_km2
from movecleaner.tracks.geodesy import MEAN_RADIUS_M, step_lengths_m, to_xyz
from movecleaner.tracks.splitting import Study

RAW = "raw"
# Each measure's short name, and its name in a figure or a sentence.
MEASURES = {
    "path_km": ("path", "Path length"),
    "mean_step_m": ("step", "Mean step"),
    "farthest_km": ("farthest", "Farthest from the centre"),
    "mcp95_km2": ("mcp95", "95% convex polygon"),
}
MCP_SHARE = 0.95


def measure(degrees: Floats) -> list[float]:
    """Return the `MEASURES` of a path. Its centre is the mean position."""
    if len(degrees) < 2:
        return [np.nan] * len(MEASURES)
    steps_m = step_lengths_m(xyz := to_xyz(*degrees.T))
    centre = xyz.mean(axis=0)
    away_m = MEAN_RADIUS_M * np.arctan2(np.linalg.norm(np.cross(xyz, centre), axis=1), xyz @ centre)
    area_km2 = polygon_km2(*degrees[away_m <= np.quantile(away_m, MCP_SHARE)].T)
    return [steps_m.sum() / 1000, steps_m.mean(), away_m.max() / 1000, area_km2]


def effects(study: Study, flags: pd.DataFrame, truth: Truth | None) -> pd.DataFrame:
    """Return a row for each method and animal, after those of the raw tracks."""
    degrees, is_gone = np.column_stack([study.lon, study.lat]), flags.to_numpy()
    names, records = ["method", "track_id", "fixes", *MEASURES], []
    if truth is not None:
        names += [f"true_{name}" for name in MEASURES]
        true_degrees, is_known = truth.degrees, ~np.isnan(truth.degrees[:, 0])
        if not (has_positions := is_known.any()):
            true_degrees, is_known = degrees, ~truth.is_bad
    for track, rows in zip(study.tracks, study.rows, strict=True):
        true = [] if truth is None else measure(true_degrees[rows[is_known[rows]]])
        if truth is not None and has_positions:  # Or the paths would cover different times.
            rows = rows[is_known[rows]]
        records.append([RAW, track.id, len(rows), *(raw := measure(degrees[rows])), *true])
        for name, gone in zip(flags, is_gone[rows].T, strict=True):
            own = measure(degrees[rows[~gone]]) if gone.any() else raw
            records.append([name, track.id, int((~gone).sum()), *own, *true])
    by_method = np.arange(len(records)).reshape(-1, 1 + flags.shape[1]).T.ravel()
    return pd.DataFrame(records, columns=names).take(by_method).reset_index(drop=True)


def ratios(effects: pd.DataFrame) -> pd.DataFrame:
    """Return each measure over its true value, or else its raw one, by method and animal."""
    table = effects.set_index(["method", "track_id"])
    base = table.filter(like="true_").rename(columns=lambda name: name.removeprefix("true_"))
    if base.columns.empty:
        table, raw = table.drop(RAW, level="method"), table.xs(RAW)[list(MEASURES)]
        base = raw.loc[table.index.get_level_values("track_id")].set_axis(table.index)
    return table[list(MEASURES)] / base.where(base > 0)


def summary(effects: pd.DataFrame) -> pd.DataFrame:
    """Return the `ratios` of the median animal and the worst one, as percentages of change."""
    found = {}
    for name, own in ratios(effects).items():
        by_method = own.groupby("method", sort=False)
        low, high, short = by_method.min(), by_method.max(), MEASURES[name][0]
        found[short, "median"] = by_method.median()
        found[short, "worst"] = high.where(high * low >= 1, low)
    return 100 * (pd.DataFrame(found) - 1)
