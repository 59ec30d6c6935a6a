"""The public figures. Each body forwards, so that matplotlib loads only when it is needed."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from matplotlib.figure import Figure
    from pandas import DataFrame


def plot_profile(readings: DataFrame) -> Figure:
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
    from movecleaner.light.drawing import plot_profile

    return plot_profile(readings)


def profile_page(readings: DataFrame, path: str | PathLike[str], overwrite: bool = False) -> Path:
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
    from movecleaner.light.page import write_profile_page

    return write_profile_page(readings, path, overwrite)


def plot_track(track: GeoDataFrame, land: bool = True, area: GeoDataFrame | None = None) -> Figure:
    """Map a geolocated track with its 90% intervals, beside latitude and longitude over time.

    Parameters
    ----------
    track : GeoDataFrame
        From `geolocate`.
    land : bool, default True
        Draw the land, if the extra ``light`` is installed. It takes 1 GB of memory.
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
    from movecleaner.light.drawing import plot_track

    return plot_track(track, land, area)
