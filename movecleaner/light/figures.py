"""Figures of a geolocated track, and of the light by day and hour. That is also a page."""

import base64
from html import escape
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib import colormaps, dates, pyplot
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from movecleaner.arrays import Floats, runs
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import writing
from movecleaner.light.record import Record, to_record
from movecleaner.light.sky import EPOCH
from movecleaner.light.table import check_days
from movecleaner.plotting import style
from movecleaner.plotting.pages import check_page_name, fill_page
from movecleaner.tables import columns

INTERVALS = ["lon_q05", "lon_q95", "lat_q05", "lat_q95"]

PROFILE_COLOURS = "cividis"
FLAG_STYLES = {"roosting": (style.VERMILION, 24.4), "false_twilight": (style.GREEN, 25.0)}
MAX_SLOTS = 720  # Two minutes each: finer than a screen shows.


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


class Profile(NamedTuple):
    """Light by day and time slot, NaN in gaps. Days begin at the hour that is usually darkest."""

    light: Floats
    start: pd.Timestamp
    low: float  # The ends of a logarithmic scale.
    high: float


def _profile(record: Record) -> Profile:
    """Lay a record out by day and time of day."""
    n_slots = int(np.clip(round(1 / record.interval), 1, MAX_SLOTS))
    noon_offset = np.median(record.noon - record.first_day - np.arange(len(record.noon)))
    origin = record.first_day + np.round(24 * noon_offset) / 24 - 0.5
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
    """Draw the light by day and hour. Migrations, nesting and a flat battery all show in it.

    Parameters
    ----------
    readings : DataFrame
        From `read`. If it comes from `screen`, the flagged days are marked.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from movecleaner import light
    >>> figure = light.plot_profile(light.simulate(gdf.head(1), days=20))
    """
    record = to_record(readings)
    light, start, low, high = _profile(record)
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


def profile_page(
    readings: pd.DataFrame, path: str | PathLike[str], overwrite: bool = False
) -> Path:
    """Write the light profile as a page on which to zoom, and to read each day's curve.

    The page is one file, and makes no network requests.

    Parameters
    ----------
    readings : DataFrame
        From `read`.
    path : str or path
        Ends in ``.html``.
    overwrite : bool, default False
        Replace an existing file.

    Returns
    -------
    Path

    Examples
    --------
    >>> from movecleaner import light
    >>> light.profile_page(light.simulate(gdf.head(1), days=20), "profile.html").name
    'profile.html'
    """
    path, record = check_page_name(Path(path).expanduser()), to_record(readings)
    light, start, low, high = _profile(record)
    unit = readings.attrs.get("light_unit", "the logger's units")
    data = {
        "light": base64.b64encode(light.astype("<f4").tobytes()).decode(),
        "slots": light.shape[1],
        "startMs": start.timestamp() * 1000,
        "unit": unit,
        "low": low,
        "high": high,
        "colours": colormaps[PROFILE_COLOURS](np.arange(256), bytes=True).tolist(),
    }
    names = {"title": escape(str(record.name)), "unit": escape(unit)}
    with writing(path, overwrite) as draft:
        draft.write_text(fill_page("movecleaner.light", ["profile"], data, (), **names), "utf-8")
    return path
