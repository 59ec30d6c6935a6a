"""The one style of figure. It is set on each figure, never on matplotlib's global settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats
from movecleaner.plotting import land
from movecleaner.tables.quality import METRES_A_DEGREE

if TYPE_CHECKING:  # The review page shares the colours, and has no need of matplotlib.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, YELLOW, BLACK = "#cc79a7", "#56b4e9", "#f0e442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PINK, SKY)  # For series and states, in this order.
INK, MUTED, FAINT = "#26313b", "#8794a1", "#e6eaee"  # Text; raw data and frames; grids.
# Kept tracks are darker and duller than any class, so that the removed fixes stand out.
TRACK_COLOURS = ("#3d5a73", "#8a7355", "#4f7d70", "#7a6590", "#7590ab", "#6f7548")

# Each class has a shape too, so that colour is never the only cue.
CLASS_STYLES = {
    "physiological": (VERMILION, "o"),
    "block": (PINK, "s"),
    "consensus": (BLUE, "P"),
    "geometric_spike": (ORANGE, "^"),
    "state_anomaly": (SKY, "v"),
    "mistimed": (GREEN, "D"),
    "placeholder": ("#44aa99", ">"),
    "poor_fix": (YELLOW, "p"),
    "argos_error": ("#882255", "h"),
    "frozen": ("#332288", "<"),
    "manual": (BLACK, "X"),
}
OTHER_CLASS_STYLE = ("#999933", "*")

SLOWEST_M_S = 0.001  # Where an animal that did not move is drawn on a log scale of speed.
MAP_MARGIN = 0.06
SMALLEST_MAP_DEG = 0.001  # About 100 m, for an animal that never moved.
COAST_DETAIL = 1500  # Steps in a map's height: as fine as print shows.
STEEPEST_LATITUDE = 89.9  # Nearer the pole, a true aspect would flatten the map to a line.


def class_colour(error_class: str) -> str:
    """Return the colour of a class of error.

    >>> class_colour("block"), class_colour("a class of your own")
    ('#cc79a7', '#999933')
    """
    return CLASS_STYLES.get(error_class, OTHER_CLASS_STYLE)[0]


def class_marker(error_class: str) -> str:
    """Return the matplotlib marker of a class of error."""
    return CLASS_STYLES.get(error_class, OTHER_CLASS_STYLE)[1]


def plain(text: object) -> str:
    r"""Return a user's name for a title or a label, so that matplotlib reads no formula in it.

    >>> print(plain("$x^$"))
    \$x^\$
    """
    return str(text).replace("$", r"\$")


def figure(
    nrows: int = 1, ncols: int = 1, size: tuple[float, float] = (8.0, 4.5), **options: Any
) -> tuple[Figure, Any]:
    """Make a figure of `size` inches and its styled axes, as `pyplot.subplots` does."""
    from matplotlib import pyplot

    fig, axes = pyplot.subplots(nrows, ncols, figsize=size, layout="constrained", **options)
    for ax in fig.axes:
        style_axes(ax)
    return fig, axes


def style_axes(ax: Axes) -> Axes:
    """Style axes that `figure` did not make."""
    ax.set_prop_cycle(color=PALETTE)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=9)
    ax.grid(color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set(color=INK, fontsize=10)
    return ax


def set_title(ax: Axes, text: object) -> None:
    """Give axes a title, which stays text whatever it holds."""
    ax.set_title(plain(text), loc="left", fontsize=11, color=INK)


def set_up_time_axis(ax: Axes) -> None:
    """Label the x axis with short dates, in UTC."""
    from matplotlib import dates

    locator = dates.AutoDateLocator(tz="UTC", minticks=3, maxticks=8)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz="UTC"))
    ax.set_xlabel("Time (UTC)")


def central_longitude(lon: ArrayLike) -> float:
    """Return the middle of the shortest range of longitudes that holds all of `lon`.

    >>> central_longitude([8, 12]), central_longitude([178, -176])
    (10.0, -179.0)
    """
    lon = np.asarray(lon, dtype=float)
    lon = np.sort(lon[np.isfinite(lon)] % 360)
    if not len(lon):
        return 0.0
    gaps = np.diff(lon, append=lon[0] + 360)
    widest = gaps.argmax()
    return float(around(lon[widest] + gaps[widest] / 2 + 180, 0.0))


def around(lon: ArrayLike, centre_lon: float) -> Floats:
    """Return longitudes within 180 degrees of a map's centre: their x on that map.

    >>> around([179, -179], centre_lon=175)
    array([179., 181.])
    """
    lon = np.asarray(lon, dtype=float)
    return lon - 360 * np.round((lon - centre_lon) / 360)


def set_up_map(ax: Axes, lon: ArrayLike, lat: ArrayLike, coast: bool = True) -> float:
    """Frame positions on a map with a true aspect, and return its central longitude.

    Draw on it at ``around(lon, centre_lon)``, and tracks will cross the antimeridian unbroken.
    What is drawn outside the frame does not widen it. Unless `coast` is false, any coast shows.

    Examples
    --------
    >>> fig, ax = figure()
    >>> centre_lon = set_up_map(ax, [179, -179], [60, 61])
    >>> lines = ax.plot(around([179, -179], centre_lon), [60, 61])
    """
    centre_lon = central_longitude(lon)
    points = np.column_stack([around(lon, centre_lon).ravel(), np.ravel(lat)])
    points = points[np.isfinite(points).all(axis=1)]
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    middle = (low + high) / 2
    stretch = 1 / np.cos(np.radians(min(abs(middle[1]), STEEPEST_LATITUDE)))
    half = np.maximum(high - low, SMALLEST_MAP_DEG) * (0.5 + MAP_MARGIN)

    # The frame takes the shape of the axes, so that a long, thin track still fills a panel.
    box = ax.get_position(original=True)
    width, height = np.multiply(ax.figure.bbox.size, box.size)
    shape = np.array([width * stretch, height])
    half = shape * (half / shape).max()
    ax.set_xlim(middle[0] - half[0], middle[0] + half[0])
    ax.set_ylim(max(middle[1] - half[1], -90), min(middle[1] + half[1], 90))
    ax.set_aspect(stretch, adjustable="box")

    ax.xaxis.set_major_formatter(lambda x, _: _degrees(around(x, 0.0), "EW"))
    ax.yaxis.set_major_formatter(lambda y, _: _degrees(y, "NS"))
    ax.locator_params(nbins=5, steps=[1, 2, 3, 5, 10])
    if coast and 2 * half.max() * METRES_A_DEGREE / stretch >= land.NARROWEST_COAST_M:
        _draw_coast(ax)
    return centre_lon


def _draw_coast(ax: Axes) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    (west, east), (south, north) = ax.get_xlim(), ax.get_ylim()
    margin = (east - west) / 50  # So that the cut edges lie out of sight.
    frame = west - margin, south - margin, east + margin, north + margin
    rings = land.land_rings(frame, (north - south) / COAST_DETAIL)
    if all(np.isin(ring[:, 1], frame).all() for ring in rings):  # Open sea, or far inland.
        return
    path = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
    # The land goes over its coast, and so hides the seam at the antimeridian.
    ax.add_artist(PathPatch(path, fill=False, edgecolor=land.COAST, linewidth=1.2, zorder=0.1))
    ax.add_artist(PathPatch(path, facecolor=land.LAND, linewidth=0, zorder=0.2, gid="land"))
    ax.set_facecolor(land.SEA)


def _degrees(value: Any, sides: str) -> str:
    size = round(abs(float(value)), 6)
    side = "" if size in (0, 180) else sides[int(value < 0)]
    return f"{np.format_float_positional(size, trim='-')}°{side}"
