"""One figure of a study: a line for each animal over time."""

from typing import Any

import geopandas as gpd
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from movecleaner.arrays import Floats, median
from movecleaner.errors import InputError
from movecleaner.plotting import style
from movecleaner.study.quality import concerns, seconds, timed_rows
from movecleaner.tables.verdicts import Status, require_verdicts, statuses
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.terms import gap_s

MOST_ANIMALS = 60  # More names do not fit on a page.
TIME_STEPS = 1000  # Nothing finer than this part of the study can be seen.
BARS = {
    Status.kept: ("kept", style.TRACK_COLOURS[0]),
    Status.off_animal: ("off the animal", style.ORANGE),
    Status.outside_deployment: ("outside the deployment", style.SKY),
}
BAR: dict[str, Any] = {"linewidth": 5.0}
OUTLIERS: dict[str, Any] = {
    "marker": "|",
    "color": style.VERMILION,
    "linestyle": "",
    "markersize": 5.0,
}
DEPLOYMENT: dict[str, Any] = {
    "marker": "|",
    "color": style.BLACK,
    "markersize": 11.0,
    "linewidth": 0.6,
}


def plot_quality(table: gpd.GeoDataFrame) -> Figure:
    """Draw each animal's fixes as bars, with its gaps, its outliers and its deployment."""
    require_verdicts(table, "plot_quality()")
    status, time_s, concern = statuses(table), seconds(table), concerns(table)["concern"]
    shown = set(concern.nlargest(MOST_ANIMALS).index)
    drawn = np.isin(status, [*BARS, Status.outlier])
    tracks = {name: rows[drawn[rows]] for name, rows in timed_rows(table) if name in shown}
    if not any(map(len, tracks.values())):
        raise InputError("The table has no fix with a time and a position to draw.")
    days = time_s / DAY_S  # Matplotlib counts days from 1970 too.
    finest = max(np.ptp(days[np.concatenate([*tracks.values()])]) / TIME_STEPS, 1 / DAY_S)

    figure, ax = style.figure(size=(8.0, 1.6 + 0.24 * len(tracks)))
    for line, rows in enumerate(tracks.values()):
        if len(judged := days[rows[status[rows] <= Status.outlier]]):
            ax.plot(judged[[0, -1]], [line, line], **DEPLOYMENT, zorder=3)
        lags_s = np.diff(time_s[rows])
        gap = max(gap_s(median(lags_s)) / DAY_S, finest) if len(lags_s) else finest
        for kind, (label, colour) in BARS.items():
            if len(own := days[rows[status[rows] == kind]]):
                firsts, lasts = _stretches(own, gap)
                lasts = np.maximum(lasts, firsts + 2 * finest)
                ax.hlines([line] * len(firsts), firsts, lasts, colour, label=label, **BAR)
        outliers = np.unique(np.round(days[rows[status[rows] == Status.outlier]] / finest)) * finest
        ax.plot(outliers, np.full(len(outliers), line - 0.33), **OUTLIERS)
    ax.set_yticks(range(len(tracks)), [style.plain(name) for name in tracks])
    ax.set_ylim(len(tracks) - 0.4, -0.7)
    ax.grid(visible=False, axis="y")
    style.set_up_time_axis(ax)
    if len(concern) > len(tracks):
        style.set_title(ax, f"The {len(tracks)} of {len(concern):,} animals that most need a look")
    keys = [
        Line2D([], [], color=colour, label=label, **BAR)
        for kind, (label, colour) in BARS.items()
        if (status == kind).any()
    ]
    keys.append(Line2D([], [], label="outliers", **OUTLIERS))
    keys.append(Line2D([], [], label="deployment", **DEPLOYMENT))
    figure.legend(handles=keys, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def _stretches(days: Floats, gap: float) -> tuple[Floats, Floats]:
    """Return the first and last days of the stretches between gaps."""
    breaks = np.flatnonzero(np.diff(days) > gap)
    return days[np.append(0, breaks + 1)], days[np.append(breaks, -1)]
