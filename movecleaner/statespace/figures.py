"""Figures of state-space fits, and of ROAMS along its penalties."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from movecleaner.arrays import Floats, Mask
from movecleaner.plotting import style
from movecleaner.statespace.kalman import Filtered


def plot_path(table: pd.DataFrame, sizes: Floats, flagged: Mask, penalty: float) -> Figure:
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
    share.yaxis.set_major_formatter(PercentFormatter(1.0))
    shifts.set_xlabel(r"Penalty $\lambda$")
    for ax in (bic, shifts) if len(flagged) else (bic,):
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=9)
    style.set_title(bic, f"ROAMS flags {flagged.sum():,} at a penalty of {penalty:.2f}")
    return fig


def plot_fit(y: Floats, paths: Mapping[str, Floats], flagged: Mask, degrees: bool | None) -> Figure:
    """Draw a series and paths through it: on a map, or each column against the row number."""
    y = y.copy()
    if y.shape[1] != 2:
        fig, axes = style.figure(y.shape[1], sharex=True, squeeze=False)
        rows = np.arange(len(y))
        for column, ax in enumerate(axes[:, 0]):
            series = {name: np.c_[rows, path[:, column]] for name, path in paths.items()}
            _draw(ax, np.c_[rows, y[:, column]], series, flagged)
            ax.set_ylabel(f"Column {column}")
        ax.set_xlabel("Row")
    else:
        fig, ax = style.figure(size=(8.0, 6.0))
        if (np.nanmax(np.abs(y), axis=0) <= (360, 90)).all() if degrees is None else degrees:
            centre_lon = style.set_up_map(ax, *y.T)
            for points in (y, *paths.values()):
                points[:, 0] = style.around(points[:, 0], centre_lon)
        else:
            ax.set_aspect("equal", adjustable="datalim")
            ax.set(xlabel="x", ylabel="y")
        _draw(ax, y, paths, flagged)
    _legend(fig, ax)
    return fig


def plot_forecast(
    forecast: Filtered, labels: Sequence[str], times: pd.Series | None = None, scale: float = 1.0
) -> Figure:
    """Draw each column of new rows, and its one-step forecast, against the row or the time."""
    fig, axes = style.figure(len(labels), sharex=True, squeeze=False)
    expected, seen = (
        scale * forecast.predictions,
        scale * (forecast.predictions + forecast.innovations),
    )
    x = np.arange(len(seen)) if times is None else dates.date2num(times)
    for column, (ax, label) in enumerate(zip(axes[:, 0], labels, strict=True)):
        path = {"forecast": np.c_[x, expected[:, column]]}
        _draw(ax, np.c_[x, seen[:, column]], path, forecast.flagged)
        ax.set_ylabel(label)
    ax.set_xlabel("Row")
    if times is not None:
        style.set_up_time_axis(ax)
    _legend(fig, ax)
    return fig


def _draw(ax: Axes, seen: Floats, paths: Mapping[str, Floats], flagged: Mask) -> None:
    observed = seen[~np.isnan(seen[:, 1])]
    ax.plot(*observed.T, ".-", color=style.MUTED, linewidth=0.5, markersize=4, label="observed")
    for label, path in paths.items():
        colour = style.ORANGE if label == "classical" else style.BLUE
        ax.plot(*path.T, color=colour, linewidth=1.3, label=label)
    if flagged.any():
        ax.plot(*seen[flagged].T, "X", color=style.VERMILION, label=f"flagged ({flagged.sum():,})")


def _legend(fig: Figure, ax: Axes) -> None:
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False)
