"""The light by day and hour: as a figure, and as a page from the parts in `page/`."""

import base64
from html import escape
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from movecleaner.arrays import Floats
from movecleaner.io.write.replacing import writing
from movecleaner.light.record import Record, to_record
from movecleaner.light.sky import EPOCH
from movecleaner.plotting import style
from movecleaner.plotting.pages import check_page_name, fill_page

PROFILE_COLOURS = "cividis"
FLAG_STYLES = {"roosting": (style.VERMILION, 24.4), "false_twilight": (style.GREEN, 25.0)}
MAX_SLOTS = 720  # Two minutes each: finer than a screen shows.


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
    light, start, low, high = profile(record)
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
