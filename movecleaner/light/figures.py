"""The figure of a geolocated track, with its uncertainty."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib import dates, pyplot
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from movecleaner.arrays import Floats, runs
from movecleaner.errors import InputError
from movecleaner.light.table import check_days
from movecleaner.plotting import style
from movecleaner.tables import columns

INTERVALS = ["lon_q05", "lon_q95", "lat_q05", "lat_q95"]


def _draw_series(ax: Axes, track: pd.DataFrame, best: Floats, low: Floats, high: Floats) -> None:
    time = dates.date2num(columns.utc_times(track))
    ax.fill_between(time, low, high, color=style.SKY, alpha=0.5, lw=0, label="90% interval")
    ax.plot(time, np.where(track["no_twilight"], np.nan, best), color=style.BLUE, lw=1.2)
    for flag, colour in (("equinox", style.ORANGE), ("no_twilight", style.MUTED)):
        for i, (first, stop) in enumerate(zip(*runs(track[flag].to_numpy(bool)), strict=True)):
            label = None if i else flag.replace("_", " ")
            span = time[first] - 0.5, time[stop - 1] + 0.5
            ax.axvspan(*span, color=colour, alpha=0.18, lw=0, label=label)
    style.set_up_time_axis(ax)
    ax.set_xlabel("")


def plot_track(
    track: gpd.GeoDataFrame, land: bool = True, area: gpd.GeoDataFrame | None = None
) -> Figure:
    """Map a geolocated track with its 90% intervals, beside latitude and longitude over time.

    Parameters
    ----------
    track : GeoDataFrame
        From `geolocate`.
    land : bool, default True
        Draw the land.
    area : GeoDataFrame, optional
        A mask to outline, such as `allowed_area` returns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from movecleaner import light
    >>> track = light.geolocate(light.simulate(gdf.head(1), days=5), start=(8.0, 47.0))
    >>> figure = light.plot_track(track, land=False)
    """
    check_days(track, [*INTERVALS, "lon_q50", "lat_q50", "no_twilight", "equinox"])
    if columns.track_ids(track).nunique() != 1:
        raise InputError("The table holds several loggers, or none. Plot one at a time.")
    track = track.iloc[np.argsort(columns.utc_times(track).to_numpy())]
    lon, lat = np.unwrap(track["lon_q50"], period=360), track["lat_q50"].to_numpy()
    west, east, south, north = track[INTERVALS].to_numpy().T
    turns = lon - track["lon_q50"].to_numpy()
    west, east = west + turns, east + turns

    fig = pyplot.figure(figsize=(10, 5.5), layout="constrained")
    axes = fig.subplot_mosaic([["map", "lat"], ["map", "lon"]])
    for ax in axes.values():
        style.style_axes(ax)
    _draw_series(axes["lat"], track, lat, south, north)
    _draw_series(axes["lon"], track, lon, west, east)
    axes["lat"].set_ylabel("Latitude (°)")
    axes["lon"].set_ylabel("Longitude (°)")
    axes["lon"].yaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{style.around(x, 0):g}"))
    axes["lat"].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9)

    # Days without a twilight have no position of their own, and their intervals would fill the map.
    ax, lit = axes["map"], ~track["no_twilight"].to_numpy(bool)
    lit |= not lit.any()
    frame = np.r_[west[lit], east[lit]], np.r_[south[lit], north[lit]]
    centre = style.set_up_map(ax, *frame, coast=land)
    if area is not None:
        for ring in shapely.get_parts(area.to_crs(4326).boundary.to_numpy()):
            edge_x, edge_y = shapely.get_coordinates(ring).T
            for turn in (-360, 0, 360):
                ax.plot(edge_x + turn, edge_y, color=style.GREEN, linewidth=0.8)
    middles = np.column_stack([style.around((west + east) / 2, centre), (south + north) / 2])
    ellipses = EllipseCollection(
        (east - west)[lit],
        (north - south)[lit],
        0,
        units="xy",
        offsets=middles[lit],
        offset_transform=ax.transData,
        facecolor=style.SKY,
        alpha=0.12,
    )
    ax.add_collection(ellipses, autolim=False)
    x, y, time = style.around(lon, centre)[lit], lat[lit], columns.utc_times(track)[lit]
    ax.plot(np.where(np.abs(np.diff(x, prepend=x[0])) > 180, np.nan, x), y, color=style.INK, lw=0.6)
    points = ax.scatter(x, y, c=dates.date2num(time), s=12, cmap="viridis", zorder=3)
    ticks = dates.AutoDateLocator(minticks=3, maxticks=7)
    labels = dates.ConciseDateFormatter(ticks)
    fig.colorbar(points, location="bottom", shrink=0.8, ticks=ticks, format=labels)
    style.set_title(ax, columns.track_ids(track).iloc[0])
    return fig
