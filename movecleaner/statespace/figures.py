"""Figures of state-space fits, and of ROAMS along its penalties."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Mask
from movecleaner.plotting import style
from movecleaner.statespace.kalman import Filtered

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Paths = Mapping[str, Floats]  # By their labels.

LEGEND: Any = {"loc": "outside upper right", "ncols": 4, "frameon": False}


def plot_path(table: pd.DataFrame, sizes: Floats, flagged: Mask, penalty: float) -> "Figure":
    """Draw the BIC, the flagged share and the `sizes` of some rows' shifts against the penalty."""
    fig, (bic, share, shifts) = style.figure(3, size=(8.0, 7.5), sharex=True)
    unsettled = table[~table["converged"]]
    for ax, column in ((bic, "bic"), (share, "share_flagged")):
        ax.plot(table["penalty"], table[column], "o-", markersize=4)
        if len(unsettled):
            hollow = {"markersize": 4, "color": style.BLUE, "markerfacecolor": "white"}
            ax.plot(unsettled["penalty"], unsettled[column], "o", label="not converged", **hollow)

    for which, colour, label in (
        (~flagged, style.MUTED, "other rows"),
        (flagged, style.VERMILION, "rows of the chosen fit"),
    ):
        if lines := shifts.plot(table["penalty"], sizes[:, which], color=colour, linewidth=0.8):
            lines[0].set_label(label)

    for ax, label in ((bic, "BIC"), (share, "Flagged"), (shifts, r"Shift $|\gamma|$")):
        chosen = "chosen" if ax is bic else None
        ax.axvline(penalty, color=style.INK, linestyle="--", linewidth=1, label=chosen)
        ax.set_ylabel(label)
    share.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    shifts.set_xlabel(r"Penalty $\lambda$")
    for ax in (bic, shifts) if len(flagged) else (bic,):
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=9)
    style.set_title(bic, f"ROAMS flags {flagged.sum():,} at a penalty of {penalty:.2f}")
    return fig


def plot_fit(y: Floats, paths: Paths, flagged: Mask, degrees: bool | None) -> "Figure":
    """Draw a series and paths through it: on a map, or each column against the row number."""
    if y.shape[1] != 2:
        return _plot_columns(y, paths, flagged)
    fig, ax = style.figure(size=(8.0, 6.0))
    lines = {"observed": y.copy(), **paths}
    if (np.nanmax(np.abs(y), axis=0) <= (360, 90)).all() if degrees is None else degrees:
        centre_lon = style.set_up_map(ax, *y.T)
        for points in lines.values():
            points[:, 0] = style.around(points[:, 0], centre_lon)
    else:
        ax.set_aspect("equal", adjustable="datalim")
        ax.set(xlabel="x", ylabel="y")
    _draw(ax, {label: points.T for label, points in lines.items()}, flagged)
    fig.legend(**LEGEND)
    return fig


def plot_forecast(forecast: Filtered, scale: float = 1.0, **axes: Any) -> "Figure":
    """Draw each column of new rows, and its one-step forecast. See `_plot_columns` for `axes`."""
    seen, expected = forecast.predictions + forecast.innovations, forecast.predictions
    return _plot_columns(scale * seen, {"forecast": scale * expected}, forecast.flagged, **axes)


def _plot_columns(
    y: Floats, paths: Paths, flagged: Mask, labels: Sequence[str] = (), times: Any = None
) -> "Figure":
    """Draw a panel for each column, against the row number or else the `times`."""
    fig, axes = style.figure(y.shape[1], sharex=True, squeeze=False)
    x, lines = np.arange(len(y)) if times is None else times, {"observed": y, **paths}
    for column, ax in enumerate(axes[:, 0]):
        _draw(ax, {label: (x, values[:, column]) for label, values in lines.items()}, flagged)
        ax.set_ylabel(labels[column] if labels else f"Column {column}")
    ax.set_xlabel("Row")
    if times is not None:
        style.set_up_time_axis(ax)
    fig.legend(*ax.get_legend_handles_labels(), **LEGEND)
    return fig


def _draw(ax: Any, lines: dict[str, Any], flagged: Mask) -> None:
    """Draw the x and y of each label, and mark the flagged ones of those that were observed."""
    x, y = lines.pop("observed")
    seen = ~np.isnan(y)
    ax.plot(x[seen], y[seen], ".-", color=style.MUTED, lw=0.5, markersize=4, label="observed")
    for label, path in lines.items():
        colour = style.ORANGE if label == "classical" else style.BLUE
        ax.plot(*path, color=colour, linewidth=1.3, label=label)
    if n_flagged := flagged.sum():
        ax.plot(
            x[flagged], y[flagged], "X", color=style.VERMILION, label=f"flagged ({n_flagged:,})"
        )
