"""Figures of light loggers: the light profile, and the track with its uncertainty."""

from importlib.util import find_spec
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib import dates, pyplot
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from movecleaner.arrays import Floats, runs
from movecleaner.errors import InputError
from movecleaner.light.masks import PIXEL_LON, land_and_sea
from movecleaner.light.record import Record, to_record
from movecleaner.light.sky import EPOCH
from movecleaner.plotting import style
from movecleaner.tables import columns

PROFILE_COLOURS = "cividis"
FLAG_STYLES = {"roosting": (style.VERMILION, 24.4), "false_twilight": (style.GREEN, 25.0)}
MAX_SLOTS = 720  # Two minutes each: finer than a screen shows.
INTERVALS = ["lon_q05", "lon_q95", "lat_q05", "lat_q95"]


class Profile(NamedTuple):
    """Light by day and time slot, NaN in gaps. Days begin at the hour that is usually darkest."""

    light: Floats
    start: pd.Timestamp
    low: float  # The ends of a logarithmic scale.
    high: float


def profile(record: Record) -> Profile:
    """Lay a record out by day and time of day."""
    n_slots = int(np.clip(round(1 / record.interval), 1, MAX_SLOTS))
    midnight = np.round(
        24 * np.median(record.noon - record.first_day - np.arange(len(record.noon)))
    )
    origin = record.first_day + midnight / 24 - 0.5
    origin += np.floor(min(record.time[0] - origin, 0))
    slot = np.floor((record.time - origin) * n_slots + 1e-6).astype(int)
    light = np.full((slot[-1] // n_slots + 1) * n_slots, np.nan)
    np.fmax.at(light, slot, record.light)
    light = pd.Series(light).ffill(limit=1).to_numpy()  # A drifting clock skips a slot at times.
    lit = record.light[record.light > 0]
    low = float(lit.min()) / 2 if len(lit) else 1.0
    start = (EPOCH + pd.Timedelta(days=origin)).round("h")
    return Profile(light.reshape(-1, n_slots), start, low, float(lit.max(initial=10 * low)))


def plot_profile(readings: pd.DataFrame) -> Figure:
    """See `light.plot_profile`."""
    record = to_record(readings)
    light, start, low, high = profile(record)
    fig, ax = style.figure(size=(9, 4.5))
    first = dates.date2num((start + pd.Timedelta(hours=12)).normalize())
    image = ax.imshow(
        np.maximum(light.T, low),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(first - 0.5, first + len(light) - 0.5, start.hour, start.hour + 24),
        cmap=PROFILE_COLOURS,
        norm=LogNorm(low, high),
    )
    for flag, (colour, height) in FLAG_STYLES.items():
        if {flag, "date"} <= set(readings.columns) and readings[flag].any():
            days = readings.loc[readings[flag], "date"].unique()
            heights = np.full(len(days), start.hour + height)
            ax.plot(days, heights, "|", color=colour, label=flag.replace("_", " "))
            ax.set_ylim(start.hour, start.hour + 25.5)
            ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    fig.colorbar(image, label="Light")
    style.set_up_time_axis(ax)
    ax.yaxis.set_major_locator(MultipleLocator(3))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda hour, _: f"{hour % 24:02.0f}:00"))
    ax.set(xlabel="", ylabel="Time of day (UTC)")
    ax.grid(False)
    style.set_title(ax, record.name)
    return fig


def _draw_land(ax: Axes) -> None:
    west = np.mean(ax.get_xlim()) - 180
    land = np.roll(land_and_sea()[0], -int(np.searchsorted(PIXEL_LON, style.around(west, 0))), 1)
    ax.imshow(
        land,
        origin="lower",
        extent=(west, west + 360, -90, 90),
        aspect=ax.get_aspect(),
        cmap=ListedColormap(["white", style.FAINT]),
        interpolation="nearest",
        zorder=0,
    )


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


def plot_track(track: gpd.GeoDataFrame, land: bool, area: gpd.GeoDataFrame | None) -> Figure:
    """See `light.plot_track`."""
    if track.empty or not {*INTERVALS, "lon_q50", "lat_q50", "no_twilight", "equinox"} <= set(
        track.columns
    ):
        raise InputError(
            "This table has no days with intervals. Give what light.geolocate returns."
        )
    if columns.track_ids(track).nunique() > 1:
        raise InputError("The table holds several loggers. Plot one at a time.")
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
    centre = style.set_up_map(ax, *frame, coast=False)
    if land and find_spec("global_land_mask"):
        _draw_land(ax)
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
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    fig.colorbar(
        points,
        location="bottom",
        shrink=0.8,
        ticks=locator,
        format=dates.ConciseDateFormatter(locator),
    )
    style.set_title(ax, columns.track_ids(track).iloc[0])
    return fig
