"""Small maps of what each method flags, and their precision-recall curves."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError
from movecleaner.plotting import style
from movecleaner.tables.labels import track_name
from movecleaner.tracks.splitting import split_tracks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from movecleaner.evaluation.comparison import Comparison

PANELS_ACROSS = 3
PANEL_INCHES = (3.8, 3.4)
FRAME_MARGIN = 0.5  # Around the fixes that no method flags, as a share of their extent.
MAX_LINE_FIXES = 20_000


def plot_comparison(comparison: Comparison, track: Hashable | None = None) -> Figure:
    """Draw a map for each method. Flagged fixes beyond the frame are drawn on its edge."""
    study = split_tracks(comparison.fixes)
    by_name = {t.id: rows for t, rows in zip(study.tracks, study.rows, strict=True)}
    paths = [rows for name, rows in by_name.items() if track is None or name == track_name(track)]
    if not paths:
        raise InputError(
            f"There is no track {track!r} to draw. The table has {list(by_name)[:10]}."
        )
    shown = np.zeros(len(study.lon), dtype=bool)
    shown[np.concatenate(paths)] = True
    trusted = shown & ~comparison.flags.any(axis="columns").to_numpy()
    if comparison.truth is not None:
        trusted &= ~comparison.truth
    frame = _frame(study.lon, study.lat, trusted if trusted.any() else shown)

    n_panels = len(comparison.table) + (comparison.truth is not None)
    across = min(n_panels, PANELS_ACROSS + (n_panels % PANELS_ACROSS == 1 and n_panels > 4))
    down = math.ceil(n_panels / across)
    size = (across * PANEL_INCHES[0], down * PANEL_INCHES[1] + 0.3)
    figure, axes = style.figure(down, across, size, squeeze=False)
    for ax, (name, flags) in zip(axes.flat, comparison.flags.items(), strict=False):
        lon = style.around(study.lon, style.set_up_map(ax, *frame))
        for rows in paths:
            rows = rows[trusted[rows]][:: 1 + int(shown.sum()) // MAX_LINE_FIXES]
            ax.plot(lon[rows], study.lat[rows], color=style.MUTED, linewidth=0.6)
        x, y = lon.clip(*ax.get_xlim()), study.lat.clip(*ax.get_ylim())
        flagged = flags.to_numpy()
        for label, (group, colour, marker) in _groups(flagged, comparison).items():
            options = {"color": colour, "markersize": 4, "clip_on": False, "label": label}
            ax.plot(x[group & shown], y[group & shown], marker, in_layout=False, **options)
        style.set_title(ax, f"{name}: {np.sum(flagged & shown):,} flagged")
    figure.legend(
        *axes.flat[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
        frameon=False,
    )
    if comparison.truth is not None:
        _draw_curves(axes.flat[n_panels - 1], comparison)
    for ax in axes.flat[n_panels:]:
        ax.remove()
    return figure


def _frame(lon: Floats, lat: Floats, rows: Mask) -> tuple[Floats, Floats]:
    points = np.column_stack(
        [style.around(lon[rows], style.central_longitude(lon[rows])), lat[rows]]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.minimum(FRAME_MARGIN * (high - low), 5.0)
    corners = np.linspace(low - margin, high + margin, 5)
    return corners[:, 0], corners[:, 1].clip(-90, 90)


def _groups(flagged: Mask, comparison: Comparison) -> dict[str, tuple[Mask, str, str]]:
    if (truth := comparison.truth) is None:
        return {"flagged (on the edge if beyond it)": (flagged, style.VERMILION, "o")}
    return {
        "error found (on the edge if beyond it)": (flagged & truth, style.GREEN, "o"),
        "error missed": (~flagged & truth, style.BLUE, "s"),
        "good fix flagged": (flagged & ~truth & comparison.scored, style.VERMILION, "^"),
    }


def _draw_curves(ax: Axes, comparison: Comparison) -> None:
    for name, curve in comparison.curves.groupby("method", sort=False):
        recall, precision, label = curve["recall"], curve["precision"], style.plain(name)
        (line,) = ax.step(recall, precision, where="post", linewidth=1.2, label=label)
        ax.plot(*comparison.table.loc[name, ["recall", "precision"]], "o", color=line.get_color())
    ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.03), ylim=(0, 1.03))
    style.set_title(ax, "Scores (lines) and flags (dots)")
    ax.legend(fontsize=8, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
