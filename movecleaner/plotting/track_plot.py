"""The map of a table's tracks, and their speed against time."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from movecleaner.arrays import Floats, Mask, widened
from movecleaner.plotting import style
from movecleaner.plotting.fixes import chosen_tracks, drawable_fixes, numbers_of, thin
from movecleaner.tables.quality import ELLIPSE_COLUMNS
from movecleaner.tables.verdicts import has_verdicts
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.splitting import split_tracks
from movecleaner.wording import say_distance

MOST_ROWS = 6  # More tracks than fit on a page share one map.
MOST_KEPT = 60_000  # In a panel. More add nothing that the eye can see.
MOST_ELLIPSES = 400
MARKER_SIZE = 5.5
STRAY_SHARE, MOST_STRAYS = 0.01, 20  # More fixes than this, far out on one side, are a journey.
# How far beyond the body of the tracks the map stretches for a fix, in widths of that body.
KEPT_STRETCH, REMOVED_STRETCH = 4.0, 0.5
POINTER_LENGTH = 0.07  # In widths of the map.


def plot_tracks(table: gpd.GeoDataFrame, tracks: object = None) -> Figure:
    """Draw the map and speed against time of some or all tracks. See ``gdf.move.plot``."""
    fixes = drawable_fixes(table, split_tracks(table))
    if tracks is not None:
        names = list(fixes["track"].cat.categories)
        fixes = fixes[fixes["track"].isin(chosen_tracks(tracks, names))]
    if fixes["track"].nunique() <= MOST_ROWS:
        panels = dict(iter(fixes.groupby("track", observed=True)))
    else:
        panels = {f"{fixes['track'].nunique():,} tracks": fixes}

    size = (11.0, max(4.6, 3.0 * len(panels)))
    fig, axes = style.figure(len(panels), 2, size, squeeze=False, width_ratios=[4, 5])
    for (map_ax, speed_ax), (title, own) in zip(axes, panels.items(), strict=True):
        shown = own[thin(own, MOST_KEPT)]
        centre_lon = _draw_map(map_ax, shown, _in_frame(own)[own.index.get_indexer(shown.index)])
        if set(ELLIPSE_COLUMNS) <= set(table.columns):
            _draw_ellipses(map_ax, table, shown[~shown["removed"]], centre_lon)
        _draw_speeds(speed_ax, shown)
        style.set_title(map_ax, title)
        n_removed = own["removed"].sum()
        counts = f"{len(own) - n_removed:,} kept, {n_removed:,} removed"
        style.set_title(speed_ax, counts if has_verdicts(table) else f"{len(own):,} fixes")
    _add_legend(fig, fixes)
    return fig


def _in_frame(fixes: pd.DataFrame) -> Mask:
    """Choose the fixes that the map must hold: all but far strays, judged or not."""
    trusted = ~fixes["removed"].to_numpy() | fixes["removed"].all()
    x = style.around(fixes["lon"], style.central_longitude(fixes["lon"][trusted]))
    points = np.column_stack([x * np.cos(np.radians(fixes["lat"].median())), fixes["lat"]])
    ranked = np.sort(points[trusted], axis=0)
    strays = min(int(np.ceil(STRAY_SHARE * len(ranked))), MOST_STRAYS, len(ranked) // 5)
    kept = trusted & _near(points, ranked[strays], ranked[-1 - strays], KEPT_STRETCH)
    return _near(points, points[kept].min(axis=0), points[kept].max(axis=0), REMOVED_STRETCH)


def _near(points: Floats, low: Floats, high: Floats, stretch: float) -> Mask:
    margin = stretch * max(*(high - low), style.SMALLEST_MAP_DEG)
    return np.maximum(low - points, points - high).max(axis=1) <= margin


def _draw_map(ax: Axes, fixes: pd.DataFrame, in_frame: Mask) -> float:
    centre_lon = style.set_up_map(ax, fixes["lon"][in_frame], fixes["lat"][in_frame])
    fixes = fixes.assign(x=style.around(fixes["lon"], centre_lon))
    for own, colour in _coloured_tracks(fixes):
        kept = own[~own["removed"]]
        if len(kept) < len(own):  # The way out to each removed fix, and back.
            way = _unbroken(own["x"].where(widened(own["removed"].to_numpy(), 1)), own["lat"])
            ax.plot(*way, color=style.MUTED, linewidth=0.5, linestyle=":", zorder=1.5)
        line = _unbroken(kept["x"], kept["lat"])
        ax.plot(*line, color=colour, linewidth=0.7, marker=".", markersize=2, label="kept")
    _mark_removed(ax, fixes, "x", "lat")
    _point_to_far_fixes(ax, fixes)
    return centre_lon


def _coloured_tracks(fixes: pd.DataFrame) -> Iterable[tuple[pd.DataFrame, str]]:
    return zip(
        (own for _, own in fixes.groupby("track", observed=True)), cycle(style.TRACK_COLOURS)
    )


def _unbroken(x: pd.Series, y: pd.Series) -> tuple[Floats, Floats]:
    """Lift the pen where a line leaves one side of the world and enters the other."""
    seams = np.flatnonzero(np.abs(np.diff(x)) > 180) + 1
    return np.insert(x.to_numpy(), seams, np.nan), np.insert(y.to_numpy(), seams, np.nan)


def _mark_removed(ax: Axes, fixes: pd.DataFrame, x: str, y: str) -> None:
    size = np.clip(80 / np.sqrt(fixes["removed"].sum() + 1), 2.0, MARKER_SIZE)
    for name, own in fixes.groupby("error_class", observed=True):
        ax.plot(own[x], own[y], **_marker(name, size), label=name, zorder=3)


def _marker(error_class: str, size: float = MARKER_SIZE) -> dict[str, Any]:
    return {
        "marker": style.class_marker(error_class),
        "color": style.class_colour(error_class),
        "markeredgecolor": style.INK,
        "markeredgewidth": 0.08 * (size - 2),
        "markersize": size,
        "linestyle": "none",
    }


def _point_to_far_fixes(ax: Axes, fixes: pd.DataFrame) -> None:
    """Mark each fix beyond the frame where its line leaves, and say how far the farthest lies."""
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    centre = limits.mean(axis=1)
    place = (fixes[["x", "lat"]] - centre) / np.ptp(limits, axis=1)  # The frame is at +-0.5.
    outside = place.abs().max(axis="columns") > 0.5
    if not outside.any():
        return
    start = place.mask(outside | fixes["removed"]).ffill().bfill().fillna(0.0)[outside].to_numpy()
    way = place[outside].to_numpy() - start
    way /= np.linalg.norm(way, axis=1, keepdims=True)
    to_frame = (0.5 - start * np.sign(way)) / np.maximum(np.abs(way), 1e-9)
    tips = 0.5 + start + way * to_frame.min(axis=1, keepdims=True)
    far = fixes[outside]
    for i in np.unique(tips.round(2), axis=0, return_index=True)[1]:
        tail, fix = tips[i] - POINTER_LENGTH * way[i], far.iloc[i]
        arrow = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 0.7, "mutation_scale": 8}
        ax.annotate("", tips[i], tail, "axes fraction", arrowprops=arrow)
        if fix["removed"]:
            ax.plot(*tail, **_marker(fix["error_class"]), transform=ax.transAxes, zorder=4)
    centre_lon, centre_lat = np.tile(centre, (len(far), 1)).T
    away_m = WGS84.inv(centre_lon, centre_lat, *far[["lon", "lat"]].to_numpy().T)[2]
    ax.set_xlabel(f"{len(far):,} off the map, up to {say_distance(away_m.max())} away", fontsize=9)


def _draw_ellipses(
    ax: Axes, table: gpd.GeoDataFrame, fixes: pd.DataFrame, centre_lon: float
) -> None:
    ellipses = [numbers_of(table, name, fixes.index.to_numpy()) for name in ELLIPSE_COLUMNS]
    values = np.column_stack([fixes[["lon", "lat"]], *ellipses])
    values = values[np.isfinite(values).all(axis=1)]
    values = values[:: len(values) // MOST_ELLIPSES + 1]
    angle = np.linspace(0, 2 * np.pi, 49)
    lon, lat, major_m, minor_m, bearing, angle = np.broadcast_arrays(*values.T[..., None], angle)
    along_m, across_m = major_m * np.cos(angle), minor_m * np.sin(angle)
    azimuth = bearing + np.degrees(np.arctan2(across_m, along_m))
    rim_lon, rim_lat, _ = WGS84.fwd(lon, lat, azimuth, np.hypot(along_m, across_m))
    x = style.around(lon, centre_lon) + style.around(rim_lon - lon, 0.0)
    rims = list(np.stack([x, rim_lat], axis=-1))
    fill, edge = (style.SKY, 0.12), (style.BLUE, 0.3)
    ax.add_collection(PolyCollection(rims, facecolor=fill, edgecolor=edge, linewidth=0.4))


def _draw_speeds(ax: Axes, fixes: pd.DataFrame) -> None:
    fixes = fixes.assign(speed_m_s=fixes["speed_m_s"].clip(lower=style.SLOWEST_M_S))
    size = np.clip(150 / np.sqrt(len(fixes)), 1.0, 5.0)
    for own, colour in _coloured_tracks(fixes):
        kept = own[~own["removed"]]
        ax.plot(kept["time"], kept["speed_m_s"], ".", color=colour, markersize=size, mew=0)
    _mark_removed(ax, fixes, "time", "speed_m_s")
    speeds = fixes["speed_m_s"].fillna(1.0)
    ax.set_ylim(speeds.min() / 3, speeds.max() * 3)
    ax.set_yscale("log")
    if speeds.max() < 30 * speeds.min():  # Too few powers of ten to read a value by.
        ax.yaxis.set_major_locator(LogLocator(subs=[1, 2, 5]))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylabel("Speed (m/s)")
    style.set_up_time_axis(ax)


def _add_legend(fig: Figure, fixes: pd.DataFrame) -> None:
    counts = fixes["error_class"].value_counts()
    handles = [
        Line2D([], [], **_marker(name), label=style.plain(f"{name.replace('_', ' ')} ({count:,})"))
        for name, count in counts[counts > 0].items()
    ]
    if handles:
        fig.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
