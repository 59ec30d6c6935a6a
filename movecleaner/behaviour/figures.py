"""Figures of a behaviour model: its states' densities, its covariates' effects, and the tracks."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from movecleaner.arrays import Floats
from movecleaner.behaviour.distributions import Circular, Positive, WithZeros, wrap
from movecleaner.behaviour.likelihood import TRANSITION, Likelihood
from movecleaner.behaviour.summary import Account
from movecleaner.checks import check_choice
from movecleaner.errors import InputError
from movecleaner.plotting import style
from movecleaner.tables.labels import track_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE_POINTS = 200
BINS = 40
MIXED_ROWS = 500  # A density that varies with covariates is averaged over this many rows.
MAX_MAPS = 6
MAX_LAG = 30  # Shows a daily rhythm in hourly steps.


def plot_densities(likelihood: Likelihood, vector: Floats) -> "Figure":
    """Draw a panel a variable. Lengths go on a log scale, where a resting state can be seen."""
    families, table = likelihood.structure.families, likelihood.sequences.table
    smoothed = likelihood.posterior(vector).smoothed
    fig, axes = style.figure(1, len(families), (4.5 * len(families), 3.6), squeeze=False)
    for ax, (variable, family) in zip(axes[0], families.items(), strict=True):
        is_length, x = isinstance(family, Positive | WithZeros), table[variable].to_numpy()
        seen = np.flatnonzero(~np.isnan(x))
        shown = x[x > 0] if is_length else x[seen]
        ends = shown.min(), shown.max()
        ax.set_xscale("log" if is_length else "linear")
        if isinstance(family, Circular):
            shown, ends = wrap(shown), (-np.pi, np.pi)
            ax.set_xticks(np.pi * np.linspace(-1, 1, 5), ["-180°", "-90°", "0°", "90°", "180°"])
        space = np.geomspace if is_length else np.linspace
        edges, grid = space(*ends, BINS + 1), space(*ends, CURVE_POINTS)
        ax.hist(shown, edges, color=style.FAINT, edgecolor=style.MUTED, linewidth=0.4)

        rows = seen[:: len(seen) // MIXED_ROWS + 1]
        by_state = likelihood.parameters(vector, variable)
        parameters = [values[:, rows % values.shape[1], None] for values in by_state]
        densities = np.exp(family.log_density(grid, *parameters)[0])
        weights = smoothed[:, rows] + np.finfo(float).eps
        weights *= (smoothed[:, seen].sum(axis=1) / weights.sum(axis=1))[:, None]
        width = grid * np.log(edges[1] / edges[0]) if is_length else edges[1] - edges[0]
        curves = np.einsum("sr,srx->sx", weights, densities) * width
        for state, curve in enumerate(curves):
            ax.plot(grid, curve, color=_colour(state), linewidth=2, label=f"State {state + 1}")
        ax.plot(grid, curves.sum(axis=0), "--", color=style.INK, linewidth=1, label="All")
        zeros = f" ({len(seen) - len(shown):,} zeros not shown)" if len(shown) < len(seen) else ""
        ax.set_xlabel(style.plain(variable) + zeros)
    axes[0, 0].set_ylabel("Observations")
    _legend(fig, axes[0, 0].get_lines())
    return fig


def plot_residuals(likelihood: Likelihood, vector: Floats) -> "Figure":
    """Draw a row a variable. Lags count steps, and no pair spans two sequences."""
    scores, bounds = likelihood.residuals(vector), likelihood.bounds
    fig, axes = style.figure(len(scores), 2, (8.0, 3.2 * len(scores)), squeeze=False)
    sequence = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    lags = np.arange(1, MAX_LAG + 1)
    for (qq, acf), (variable, values) in zip(axes, scores.items(), strict=True):
        ranked = np.sort(values[~np.isnan(values)])
        normal = ndtri((np.arange(len(ranked)) + 0.5) / len(ranked))
        qq.axline((0, 0), slope=1, color=style.MUTED, linewidth=1)
        qq.plot(normal, ranked, ".", markersize=3, rasterized=True)
        qq.set(xlabel="Normal quantile", ylabel="Pseudo-residual")
        style.set_title(qq, variable)

        scaled = pd.Series((values - ranked.mean()) / ranked.std())
        products = pd.concat([scaled * scaled.groupby(sequence).shift(k) for k in lags], axis=1)
        chance = ndtri(0.975) / np.sqrt(products.count().clip(lower=1).to_numpy())
        acf.fill_between(lags, -chance, chance, color=style.FAINT, label="95% by chance")
        acf.bar(lags, products.mean(), width=0.5, zorder=2)
        acf.set(xlabel="Lag (steps)", ylabel="Autocorrelation")
    axes[0, 1].legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return fig


def plot_effect(
    account: Account, predict: Callable[..., Any], covariate: str, parameter: str, held: Any
) -> "Figure":
    """Draw a parameter over the range, or at the levels, of one covariate."""
    designs = [predictor.design for predictor in account.structure.predictors.values()]
    known = list(dict.fromkeys(name for design in designs for name in design.covariates))
    if unknown := [name for name in [covariate, *held] if name not in known]:
        has = ", ".join(map(repr, known)) or "none"
        raise InputError(f"{unknown[0]!r} is not among the model's covariates, which are {has}.")
    values = account.table[covariate]
    is_factor = any(covariate in design.factors for design in designs)
    if is_factor:
        grid = values.drop_duplicates().sort_values().to_numpy()
    else:
        grid = np.linspace(values.min(), values.max(), CURVE_POINTS)
    found = predict({**held, covariate: grid})
    check_choice("parameter", parameter, list(found["parameter"].unique()))
    curves = [own for _, own in found[found["parameter"] == parameter].groupby("state", sort=False)]
    if parameter == TRANSITION:
        curves = [own for i, own in enumerate(curves) if i % (account.structure.n_states + 1)]

    fig, ax = style.figure(size=(7.0, 4.0))
    for i, curve in enumerate(curves):
        label, colour = f"State {curve['state'].iloc[0].replace('>', 'to')}", _colour(i)
        if is_factor:
            x = np.arange(len(grid)) + 0.4 * ((i + 0.5) / len(curves) - 0.5)
            ax.vlines(x, curve["low"], curve["high"], color=colour)
            ax.plot(x, curve["estimate"], "o", color=colour, label=label)
            ax.set_xticks(range(len(grid)), [style.plain(track_name(level)) for level in grid])
        else:
            ax.fill_between(grid, curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
            ax.plot(grid, curve["estimate"], color=colour, linewidth=2, label=label)
    ax.set(xlabel=style.plain(covariate), ylabel=style.plain(parameter))
    if parameter in (TRANSITION, "stationary"):
        ax.set(ylabel=f"{parameter.capitalize()} probability", ylim=(0, 1))
    _legend(fig, ax.get_lines())
    return fig


def plot_states(slots: pd.DataFrame, n_states: int, tracks: str | Sequence[str] | None) -> "Figure":
    """Map the steps of some animals, coloured by state."""
    known = list(slots["animal"].unique())
    wanted = known[:MAX_MAPS] if tracks is None else [track_name(t) for t in np.ravel(tracks)]
    if not wanted or not set(wanted) <= set(known):
        raise InputError(f"tracks is {tracks!r}. Choose from {', '.join(map(repr, known))}.")
    n_columns = 2 if len(wanted) == 4 else min(len(wanted), 3)
    n_rows = -(-len(wanted) // n_columns)
    size = max(3.8 * n_columns, 6.0), 3.8 * n_rows + 0.5
    fig, axes = style.figure(n_rows, n_columns, size, squeeze=False)
    for ax, name in zip(axes.flat, wanted, strict=False):
        _map_states(ax, slots[slots["animal"] == name].dropna(subset="lon"))
        style.set_title(ax, name)
    for ax in axes.flat[len(wanted) :]:
        ax.remove()
    keys = [axes[0, 0].plot([], c=_colour(i), label=f"State {i + 1}")[0] for i in range(n_states)]
    _legend(fig, keys)
    return fig


def _map_states(ax: Any, fixes: pd.DataFrame) -> None:
    centre_lon = style.set_up_map(ax, fixes["lon"], fixes["lat"])
    ax.locator_params(axis="x", nbins=3)
    points = np.column_stack([style.around(fixes["lon"], centre_lon), fixes["lat"]])
    ax.plot(*points.T, ":", color=style.MUTED, linewidth=0.6, zorder=1)  # It shows in the gaps.
    segments = np.stack([points, np.roll(points, -1, axis=0), points * np.nan], axis=1)
    # Slow states cover little ground, so they go on top.
    for layer, state in enumerate(sorted(fixes["state"].unique(), reverse=True), 2):
        own = ((fixes["state"] == state) & fixes["step"].notna()).to_numpy()
        look = {"color": _colour(state - 1), "zorder": layer}
        ax.plot(
            *segments[own].reshape(-1, 2).T, linewidth=1, solid_capstyle="butt", gid="steps", **look
        )
        ax.scatter(*points[own].T, s=7, linewidths=0, **look)


def _colour(index: int) -> str:
    return style.PALETTE[index % len(style.PALETTE)]


def _legend(fig: "Figure", lines: Sequence[Any]) -> None:
    fig.legend(handles=lines, loc="outside upper center", ncols=min(len(lines), 6), frameon=False)
