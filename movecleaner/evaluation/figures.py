"""The figures of a comparison: maps, accuracy and effects."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Mask
from movecleaner.evaluation.effects import MEASURES, RAW, ratios
from movecleaner.evaluation.truth import Truth
from movecleaner.plotting import style
from movecleaner.plotting.fixes import chosen_tracks
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.splitting import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANEL_INCHES = (3.3, 3.1)
FRAME_MARGIN = 0.3  # Around the trusted fixes, as a share of their extent.
MAX_LINE_FIXES = 20_000
APART = 4  # Animals that span this many times the most disputed one's range would be mere dots.
MARKERS = "osD^vPX*"
CAPTION = "The line joins the kept fixes. A mark beyond the frame is drawn on its edge."
DOTS: dict[str, Any] = {"linestyle": "", "clip_on": False, "in_layout": False}


def plot_maps(
    study: Study, flags: pd.DataFrame, truth: Truth | None, track: Hashable | None, curves: Any
) -> Figure:
    """Draw a map for each method, and any `curves`: the arguments of `_draw_curves`."""
    votes = flags.mean(axis="columns").to_numpy()
    disputed, trusted = (votes > 0) & (votes < 1), votes < 0.5
    if truth is not None:
        disputed = (truth.is_bad & (votes < 1)) | (truth.is_good & (votes > 0))
        trusted = ~truth.is_bad
    centre_lon = style.central_longitude(study.lon[trusted & (study.status == Status.kept)])
    points = np.column_stack([style.around(study.lon, centre_lon), study.lat])
    paths, title = _choose(study, points, trusted, disputed, track)
    shown = np.isin(np.arange(len(points)), np.concatenate(paths))
    frame = _frame(
        points[shown & trusted if (shown & trusted).any() else shown], points[shown & disputed]
    )

    is_sampled = np.arange(len(shown)) % (1 + shown.sum() // MAX_LINE_FIXES) == 0
    n_panels = flags.shape[1] + bool(curves)
    down = math.ceil(n_panels / 4)
    across = math.ceil(n_panels / down)
    size = (max(across, 2) * PANEL_INCHES[0], down * PANEL_INCHES[1] + 0.7)
    figure, axes = style.figure(down, across, size, squeeze=False)
    for ax, (name, flag) in zip(axes.flat, flags.items(), strict=False):
        lon = style.around(study.lon, style.set_up_map(ax, *frame))
        (x, y), counts = _in_frame(ax, np.column_stack([lon, study.lat])).T, []
        is_drawn = ~flag.to_numpy() & (disputed | is_sampled)
        for rows in (rows[is_drawn[rows]] for rows in paths):
            ax.plot(lon[rows], study.lat[rows], color=style.MUTED, linewidth=0.5, alpha=0.6)
        for word, label, group, look in _groups(flag.to_numpy(), disputed, truth):
            ax.plot(x[group & shown], y[group & shown], label=label, **look, **DOTS)
            counts.append(f"{np.sum(group & shown):,} {word}")
        ax.set_title(style.plain(f"{name}\n{', '.join(counts)}"), loc="left", size=10)
        ax.locator_params(axis="x", nbins=3)
    figure.suptitle(style.plain(f"{title}{CAPTION}"), size=10)
    _legend(figure, axes.flat[0])
    if curves:
        _draw_curves(axes.flat[n_panels - 1], *curves)
    for ax in axes.flat[n_panels:]:
        ax.remove()
    return figure


def _choose(study: Study, points: Floats, trusted: Mask, disputed: Mask, track: Any) -> Any:
    """Return the rows of each track to map, and words on the choice."""
    by_name = {one.id: rows for one, rows in zip(study.tracks, study.rows, strict=True)}
    if track is not None:
        (name,) = chosen_tracks([track], list(by_name))
        return [by_name[name]], f"{name}. "
    name = max(by_name, key=lambda name: disputed[by_name[name]].sum())
    own, every = (
        np.ptp(points[rows[trusted[rows]] if trusted[rows].any() else rows], axis=0).max()
        for rows in (by_name[name], np.concatenate(study.rows))
    )
    if every > APART * own:
        return [by_name[name]], f"{name}, the most disputed of {len(by_name):,} animals. "
    return study.rows, ""


def _frame(trusted: Floats, disputed: Floats) -> tuple[Floats, Floats]:
    """Return the box of the disputed points that are near the track, or else of the track."""
    low, high = trusted.min(axis=0), trusted.max(axis=0)
    margin = min(FRAME_MARGIN * (high - low).max(), 5.0)
    near = disputed[((disputed > low - margin) & (disputed < high + margin)).all(axis=1)]
    if len(near) > 1:
        low, high, margin = near.min(axis=0), near.max(axis=0), margin / 5
    corners = np.linspace(low - margin, high + margin, 5)
    return corners[:, 0], corners[:, 1].clip(-90, 90)


def _in_frame(ax: Axes, points: Floats) -> Floats:
    """Draw far points in to the edge, toward the middle, so that each keeps its direction."""
    low, high = ax.viewLim.get_points()
    away = points - (low + high) / 2
    return points - away * (1 - 1 / np.abs(2 * away / (high - low)).max(axis=1).clip(1))[:, None]


def _groups(flag: Mask, disputed: Mask, truth: Truth | None) -> list[tuple[str, str, Mask, Any]]:
    """Return what to draw, from the bottom up. What a method let pass is hollow."""
    right = {"marker": "o", "color": style.GREEN, "markersize": 3.5}
    taken = {"marker": "^", "color": style.VERMILION, "markersize": 3.5}
    left = {"marker": "s", "color": style.BLUE, "markersize": 5, "fillstyle": "none"}
    if truth is None:
        spared = "kept here, but removed by another method"
        return [("spared", spared, ~flag & disputed, left), ("removed", "removed", flag, taken)]
    return [
        ("lost", "good fix lost", flag & truth.is_good, taken),
        ("found", "error found", flag & truth.is_bad, right),
        ("missed", "error missed", ~flag & truth.is_bad, left),
    ]


def _look(number: int) -> dict[str, Any]:
    colours = (style.BLACK, *style.PALETTE)
    return {"color": colours[number % len(colours)], "marker": MARKERS[number % len(MARKERS)]}


def _legend(figure: Figure, ax: Axes) -> None:
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False, fontsize=9)


def _draw_curves(ax: Axes, curves: pd.DataFrame, table: pd.DataFrame) -> None:
    """Draw each method's precision against its recall."""
    for number, (name, curve) in enumerate(curves.groupby("method", sort=False)):
        look = _look(number)
        ax.step(curve["recall"], curve["precision"], where="post", linewidth=1, color=look["color"])
        ax.plot(*table.loc[name, ["recall", "precision"]], label=style.plain(name), **look)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.03), ylim=(0, 1.03))
    style.set_title(ax, "Scores (lines) and flags (dots)")
    ax.legend(fontsize=7, loc="best", handlelength=1)


def plot_accuracy(accuracy: pd.DataFrame, by_size: pd.DataFrame) -> Figure:
    """Draw the errors found against the good fixes lost, and against their own size."""
    figure, (left, right) = style.figure(1, 2, (9, 4.2), sharey=True)
    sizes = by_size.drop_duplicates("size")
    for number, (name, own) in enumerate(accuracy.iterrows()):
        look = _look(number) | {"elinewidth": 0.8, "markersize": 5, "clip_on": False}
        bars = {"xerr": _bars(own, "lost_per_1000"), "yerr": 100 * _bars(own, "recall")}
        label = style.plain(name)
        left.errorbar(own["lost_per_1000"], 100 * own["recall"], **bars, **look, label=label)
        parts = by_size[by_size["method"] == name]
        x = np.arange(len(parts)) + 0.5 * ((number + 0.5) / len(accuracy) - 0.5)
        right.errorbar(x, 100 * parts["recall"], 100 * _bars(parts, "recall"), linestyle="", **look)
    left.set_xscale("symlog", linthresh=1, linscale=0.5)
    left.xaxis.set_major_formatter("{x:g}")
    left.set(xlabel="Good fixes lost in 1,000", ylabel="Errors found (%)", ylim=(0, 100))
    left.set_xlim(0, 1.5 * accuracy.filter(like="lost").max(axis=None) + 1)
    labels = [f"{size}\nn = {count:,}" for size, count in sizes[["size", "errors"]].to_numpy()]
    right.set_xticks(range(len(sizes)), labels)
    right.set(xlabel="Size of the error", xlim=(-0.5, max(len(sizes), 1) - 0.5))
    style.set_title(left, "a. What each method finds, and its cost")
    style.set_title(right, "b. By the size of the error")
    _legend(figure, left)
    return figure


def _bars(table: Any, name: str) -> Floats:
    ends = [table[name] - table[f"{name}_low"], table[f"{name}_high"] - table[name]]
    return np.abs(ends).reshape(2, -1)


def plot_effects(effects: pd.DataFrame) -> Figure:
    """Draw each animal's measures as multiples of their true values, or else their raw ones."""
    from matplotlib import ticker

    by_method = ratios(effects).groupby("method", sort=False)
    names = [name for name, _ in by_method]
    figure, axes = style.figure(1, len(MEASURES), (10, 1.4 + 0.36 * len(names)), sharey=True)
    for ax, (measure, (_, title)) in zip(axes, MEASURES.items(), strict=True):
        for place, (name, own) in enumerate(by_method[measure]):
            y = place + np.linspace(-0.3, 0.3, len(own) + 2)[1:-1]
            ax.plot(own, y, "o", color=style.MUTED if name == RAW else style.BLUE, ms=4, alpha=0.6)
            ax.plot(own.dropna().median(), place, "|", color=style.BLACK, markersize=14)
        ax.axvline(1, color=style.MUTED, linewidth=1, zorder=1)
        low, high = ax.dataLim.intervalx
        if high > 4 * low > 0:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(
                ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,), numticks=6)
            )
            ax.xaxis.set_minor_locator(ticker.NullLocator())
        else:  # A change of a thousandth should not fill the panel.
            ax.set_xlim(min(low - 0.03, 0.95), max(high + 0.03, 1.05))
            ax.locator_params(axis="x", nbins=4)
        ax.xaxis.set_major_formatter("{x:g}")
        style.set_title(ax, title)
    axes[0].set_yticks(range(len(names)), list(map(style.plain, names)))
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    base = "true" if RAW in names else "raw"
    figure.supxlabel(f"Times the {base} value. A dot is an animal, and a bar the median.", size=10)
    return figure
