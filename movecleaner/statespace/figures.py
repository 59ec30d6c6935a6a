"""Figures of state-space fits, and of ROAMS along its penalties."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from movecleaner.plotting import style
from movecleaner.statespace.fits import Fit
from movecleaner.statespace.roams import RoamsPath
from movecleaner.tracks.arrays import Floats, Mask


def plot_path(path: RoamsPath) -> Figure:
    """Draw the BIC, the flagged share and the size of each row's shift against the penalty."""
    fig, (bic, share, shifts) = style.figure(3, size=(8.0, 7.5), sharex=True)
    table, best = path.table, path.best
    unsettled = table[~table["converged"]]
    for ax, column in ((bic, "bic"), (share, "share_flagged")):
        ax.plot(table["penalty"], table[column], "o-", markersize=4)
        if len(unsettled):
            hollow = {"markersize": 4, "color": style.BLUE, "markerfacecolor": "white"}
            ax.plot(unsettled["penalty"], unsettled[column], "o", label="not converged", **hollow)

    rows = np.logical_or.reduce([fit.flagged for fit in path.fits])
    sizes = np.array([np.linalg.norm(fit.gamma[rows], axis=1) for fit in path.fits])
    for which, colour, label in (
        (~best.flagged[rows], style.MUTED, "other rows"),
        (best.flagged[rows], style.VERMILION, "rows of the chosen fit"),
    ):
        if lines := shifts.plot(table["penalty"], sizes[:, which], color=colour, linewidth=0.8):
            lines[0].set_label(label)

    for ax, label in ((bic, "BIC"), (share, "Flagged"), (shifts, r"Shift $|\gamma|$")):
        chosen = "chosen" if ax is bic else None
        ax.axvline(best.penalty, color=style.INK, linestyle="--", linewidth=1, label=chosen)
        ax.set_ylabel(label)
    share.yaxis.set_major_formatter(PercentFormatter(1.0))
    shifts.set_xlabel(r"Penalty $\lambda$")
    for ax in (bic, shifts) if rows.any() else (bic,):
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=9)
    style.set_title(bic, f"ROAMS flags {best.flagged.sum():,} at a penalty of {best.penalty:.2f}")
    return fig


def plot_fit(fit: Fit, degrees: bool | None = None) -> Figure:
    """Draw a fit's rows and smoothed path: on a map, or each column against the row number."""
    y, path = fit.y.copy(), fit.smooth().path
    if y.shape[1] != 2:
        fig, axes = style.figure(y.shape[1], sharex=True, squeeze=False)
        rows = np.arange(len(y))
        for column, ax in enumerate(axes[:, 0]):
            seen, smoothed = (np.column_stack([rows, values[:, column]]) for values in (y, path))
            _draw(ax, seen, smoothed, fit.flagged)
            ax.set_ylabel(f"Column {column}")
        ax.set_xlabel("Row")
    else:
        fig, ax = style.figure(size=(8.0, 6.0))
        if (np.nanmax(np.abs(y), axis=0) <= (360, 90)).all() if degrees is None else degrees:
            centre_lon = style.set_up_map(ax, *y.T)
            y[:, 0], path[:, 0] = (style.around(v[:, 0], centre_lon) for v in (y, path))
        else:
            ax.set_aspect("equal", adjustable="datalim")
            ax.set(xlabel="x", ylabel="y")
        _draw(ax, y, path, fit.flagged)
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=3, frameon=False)
    return fig


def _draw(ax: Axes, seen: Floats, smoothed: Floats, flagged: Mask) -> None:
    observed = seen[~np.isnan(seen[:, 1])]
    ax.plot(*observed.T, ".-", color=style.MUTED, linewidth=0.5, markersize=4, label="observed")
    ax.plot(*smoothed.T, color=style.BLUE, linewidth=1.3, label="smoothed")
    if flagged.any():
        ax.plot(*seen[flagged].T, "X", color=style.VERMILION, label=f"flagged ({flagged.sum():,})")
