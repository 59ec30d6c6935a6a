"""`geolocate`: check what the user gave, and run the steps in order."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.light.calibration import calibrate, noon_longitudes
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Grid
from movecleaner.light.masks import allowed_cells
from movecleaner.light.movement import Step
from movecleaner.light.passes import estimate
from movecleaner.light.record import Record, to_record
from movecleaner.light.remarks import report
from movecleaner.light.sky import zenith
from movecleaner.light.table import to_track
from movecleaner.light.twilights import find_twilights
from movecleaner.tracks.arrays import Mask
from movecleaner.tracks.checks import check_within
from movecleaner.tracks.parallel import Progress

RESOLUTIONS = (0.25, 5.0)  # Light cannot tell finer cells apart, and they would need gigabytes.
MAX_INTERVAL_MIN = 15
SKY_BOUNDS = (1e-8, 1e8)  # Wide enough for any units.


def _numbers(name: str, value: Any, form: str) -> Any:
    """Return `value` as a tuple of as many floats as `form` names."""
    try:
        numbers = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError):
        numbers = np.array([])
    if len(numbers) != len(form.split(",")) or np.isnan(numbers).any():
        raise InputError(f"{name} is {value!r}. Give {form}.")
    return tuple(numbers.tolist())


def _range(name: str, value: Any) -> tuple[float, float]:
    low, high = _numbers(name, value, "(lowest, highest)")
    if not 0 <= low < high:
        raise InputError(f"{name} is {value!r}. Give (lowest, highest), neither negative.")
    return max(low, np.finfo(float).tiny), high


def _calibration_days(record: Record, calibration: Any) -> Mask:
    try:
        # Text must be year first: 05/06/2013 could be in May or in June.
        first, last = (
            pd.Timestamp(pd.to_datetime(d, format="ISO8601").date()) for d in calibration
        )
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"calibration is {calibration!r}. Give the first and the last day at the start, "
            "such as ('2024-06-05', '2024-06-20')."
        ) from None
    dates = record.dates
    known = np.asarray((first <= dates) & (dates <= last))
    if not known.any():
        raise InputError(
            f"The calibration, {first.date()} to {last.date()}, holds no day of the record, which "
            f"runs from {dates[0].date()} to {dates[-1].date()}. Was the logger's clock set?"
        )
    return known


def geolocate(
    readings: pd.DataFrame,
    start: tuple[float, float],
    bbox: tuple[float, float, float, float] | None = None,
    calibration: tuple[Any, Any] | None = None,
    *,
    mask: Any = None,
    buffer_km: float = 150.0,
    step: Step | None = None,
    tolerance_km: float = 1500.0,
    lux_range: tuple[float, float] | None = None,
    sky_bounds: tuple[float, float] = SKY_BOUNDS,
    resolution: float = 0.5,
    progress: Progress | None = None,
) -> gpd.GeoDataFrame:
    """Estimate a position for each day from a logger's light.

    Parameters
    ----------
    readings : DataFrame
        From `read`, or any table of one logger with a time and a column ``light`` or ``lux``.
    start : (lon, lat)
        Where the logger was on its first day.
    bbox : (west, south, east, north), optional
        Where to search; by default everywhere. Across the antimeridian, west exceeds east.
    calibration : (first_day, last_day), optional
        Days on which the logger is known to have been at `start`, best on the animal.
    mask : "land", "sea", "none" or polygons, optional
        Where the animal can be. Polygons are a GeoDataFrame, or shapely geometry in degrees.
    buffer_km : float, default 150
        How far from land ``mask="land"`` reaches.
    step : callable, optional
        The density of a day's distance in km, such as ``scipy.stats.gamma(0.9, scale=100).pdf``.
        By default the animal rests on a share of days that is learned from the track, and
        otherwise travels a gamma distance (shape 0.7, scale 350 km).
    tolerance_km : float, default 1500
        The longest step in a day, to within a cell.
    lux_range : (lowest, highest), optional
        Use only light within this range. By default, that of the logger's twilights.
    sky_bounds : (lowest, highest), default (1e-8, 1e8)
        Bounds on the sky condition: the light of a clear sky over the light recorded.
    resolution : float, default 0.5
        The grid's cells in degrees, from 0.25 to 5.
    progress : callable, optional
        Called with the work done and its total.

    Returns
    -------
    GeoDataFrame
        A track with a fix at each local noon. Its columns are listed in ``docs/light.md``:
        quantiles such as ``lat_q05``, ``sd_east_m`` and ``sd_north_m``, ``misfit``, and flags
        such as ``equinox`` and ``no_twilight``.

    Examples
    --------
    >>> from movecleaner import light
    >>> readings = light.simulate(gdf.head(1), days=10)
    >>> track = light.geolocate(readings, start=(8.0, 47.0))
    >>> len(track), round(track.geometry.y.median())
    (10, 47)
    """
    lon, lat = _numbers("start", start, "(longitude, latitude)")
    lon, lat = (
        check_within("start's longitude", lon, -180, 360),
        check_within("start's latitude", lat, -89, 89),
    )
    start = lon - 360 * (lon > 180), lat  # Or every local date would be a day late.
    if bbox is not None:
        bbox = _numbers("bbox", bbox, "(west, south, east, north)")
    if step is not None and not callable(step):
        raise InputError(f"step is {step!r}. Give a function from distances in km to densities.")
    tolerance_km = check_within("tolerance_km", tolerance_km, 10, 5000)
    sky_bounds = _range("sky_bounds", sky_bounds)
    grid = Grid.of(start, check_within("resolution", resolution, *RESOLUTIONS))
    allowed = allowed_cells(grid, bbox, mask, check_within("buffer_km", buffer_km, 0, 5000))

    record = to_record(readings, start[0])
    if record.interval > MAX_INTERVAL_MIN / 1440 * 1.01:
        raise InputError(
            f"The readings are {record.interval * 1440:.0f} minutes apart. To time a twilight, "
            f"they must be at most {MAX_INTERVAL_MIN} minutes apart."
        )
    known = None if calibration is None else _calibration_days(record, calibration)
    twilights = find_twilights(
        record, None if lux_range is None else _range("lux_range", lux_range)
    )
    twilights, response = calibrate(twilights, start, known, sky_bounds)
    at_start = np.arange(len(record.noon)) == 0
    if known is not None:
        at_start |= known
    if len(at_start) < 2:
        raise InputError("The readings cover a single day, which is taken to be at the start.")
    guess = zenith(noon_longitudes(record.noon), np.array(start[1]))
    evidence = Evidence(twilights, response, guess, sky_bounds)
    days, evidence = estimate(evidence, grid, allowed, at_start, step, tolerance_km, progress)
    track = to_track(record, days, evidence, allowed, at_start)
    report(track, twilights, bbox)
    return track
