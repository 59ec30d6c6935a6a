"""`geolocate`: check what the user gave, and run the steps in order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.checks import check_within
from movecleaner.citations import METHODS
from movecleaner.errors import InputError
from movecleaner.light.calibration import calibrate, first_days_east, likelier_window
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Grid, allowed_cells, outline
from movecleaner.light.movement import Step
from movecleaner.light.record import SAMPLING_S, Record, to_record
from movecleaner.light.remarks import log, methods, report, report_clock
from movecleaner.light.sky import noon_longitudes, zenith
from movecleaner.light.smoother import estimate
from movecleaner.light.table import to_track
from movecleaner.light.twilight_table import is_twilight_table, read_twilights
from movecleaner.light.twilights import Twilights, find_twilights, linear_scale
from movecleaner.tracks.clock import DAY_S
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


def _site(name: str, value: Any) -> tuple[float, float]:
    lon, lat = _numbers(name, value, "(longitude, latitude)")
    lon = check_within(f"{name}'s longitude", lon, -180, 360)
    # A longitude over 180 would put every local date a day late.
    return lon - 360 * (lon > 180), check_within(f"{name}'s latitude", lat, -89, 89)


def _cells(
    start: Any, bbox: Any, mask: Any, buffer_km: float, resolution: float
) -> tuple[Grid, Mask, Any]:
    """Return the grid, its allowed cells, and the bbox as numbers."""
    bbox = None if bbox is None else _numbers("bbox", bbox, "(west, south, east, north)")
    grid = Grid.of(_site("start", start), check_within("resolution", resolution, *RESOLUTIONS))
    buffer_km = check_within("buffer_km", buffer_km, 0, 5000)
    return grid, allowed_cells(grid, bbox, mask, buffer_km), bbox


def _calibration_days(record: Record, calibration: Any) -> Mask:
    try:
        # Text must be year first: 05/06/2013 could be in May or in June.
        periods = [
            [pd.Timestamp(pd.to_datetime(day, format="ISO8601").date()) for day in (first, last)]
            for first, last in np.atleast_2d(np.array(calibration, dtype=object))
        ]
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"calibration is {calibration!r}. Give the first and the last day at the start, "
            "such as ('2024-06-05', '2024-06-20'), or a list of such periods."
        ) from None
    dates, known = record.dates, np.zeros(len(record.noon), dtype=bool)
    for first, last in periods:
        if not (within := (first <= dates) & (dates <= last)).any():
            raise InputError(
                f"The calibration, {first.date()} to {last.date()}, holds no day of the record, "
                f"which runs from {dates[0].date()} to {dates[-1].date()}. Was the logger's clock "
                "set?"
            )
        known |= within
    return known


def _twilights(tables: list[tuple[Any, float]], lux_range: Any) -> list[tuple[Record, Twilights]]:
    """Time the twilights of some tables, each from a longitude, at the levels of the first."""
    if all(are_twilights := [is_twilight_table(table) for table, _ in tables]):
        return [read_twilights(*each) for each in tables]
    if any(are_twilights):
        raise InputError("Give the track and its calibration both as light, or both as twilights.")
    records = [to_record(*each) for each in tables]
    if (interval := max(record.interval for record in records)) > MAX_INTERVAL_MIN / 1440 * 1.01:
        raise InputError(
            f"The readings are {interval * 1440:.0f} minutes apart. To time a twilight, "
            f"they must be at most {MAX_INTERVAL_MIN} minutes apart."
        )
    lux_range = None if lux_range is None else _range("lux_range", lux_range)
    if linear := linear_scale(records[0].light):
        log.info("%s: the readings were taken for logarithms of the light.", records[0].name)
        records = [replace(record, light=linear(record.light)) for record in records]
        lux_range = lux_range and tuple(linear(np.array(lux_range)))
    first = find_twilights(records[0], lux_range)
    others = (find_twilights(record, levels=first.levels) for record in records[1:])
    return list(zip(records, [first, *others], strict=True))


def _peak_window(record: Record, twilights: Twilights, lon: float, known: Mask | None) -> float:
    if not len(record.light):
        return 0.0
    other = 0.0 if record.peak_window else max(record.interval - SAMPLING_S / DAY_S, 0.0)
    window = likelier_window(twilights, lon, known, record.peak_window, other)
    if window != record.peak_window:
        kind = f"the peaks of {window * DAY_S:.0f} s" if window else "instants"
        log.info("%s: noon at the start shows that the readings are %s.", record.name, kind)
    return window


def allowed_area(
    start: tuple[float, float],
    bbox: tuple[float, float, float, float] | None = None,
    *,
    mask: Any = None,
    buffer_km: float = 150.0,
    resolution: float = 0.5,
) -> gpd.GeoDataFrame:
    """Return the cells that `geolocate` would search with the same parameters, as one area.

    Returns
    -------
    GeoDataFrame
        Draw it with its own ``plot()``, or give it to `plot_track`.

    Examples
    --------
    >>> from movecleaner import light
    >>> light.allowed_area((8, 47), bbox=(0, 40, 20, 50), resolution=1).total_bounds
    array([-0.5, 39.5, 20.5, 50.5])
    """
    return outline(*_cells(start, bbox, mask, buffer_km, resolution)[:2])


def geolocate(
    readings: pd.DataFrame,
    start: tuple[float, float],
    bbox: tuple[float, float, float, float] | None = None,
    calibration: Sequence[Any] | pd.DataFrame | None = None,
    *,
    calibration_site: tuple[float, float] | None = None,
    end: tuple[float, float] | None = None,
    peak_window_s: float | None = None,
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
        Or its twilights: ``Twilight`` and ``Rise``, or ``tFirst``, ``tSecond`` and ``type``.
    start : (lon, lat)
        Where the logger was on its first day.
    bbox : (west, south, east, north), optional
        Where to search; by default everywhere. Across the antimeridian, west exceeds east.
    calibration : (first_day, last_day), a list of such, or DataFrame, optional
        Days on which the logger is known to have been at `start`, best on the animal. They also
        correct a clock that is clearly wrong, and two periods months apart correct its drift.
        Or other readings, of this logger or one like it, that were all made at one site.
    calibration_site : (lon, lat), optional
        Where those readings were made, if not at `start`.
    end : (lon, lat), optional
        Where the logger was on its last day, if it still recorded at the recapture.
    peak_window_s : float, optional
        For how long before its time a reading holds the peak; 0 for instants. By default, as the
        table says, unless the stay at `start` shows otherwise.
    mask : "land", "sea", "none" or polygons, optional
        Where the animal can be. Polygons are a GeoDataFrame, shapely geometry or a file.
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
        such as ``equinox`` and ``no_twilight``. Its ``move.methods`` is a paragraph for a paper.

    Examples
    --------
    >>> from movecleaner import light
    >>> readings = light.simulate(gdf.head(1), days=10)
    >>> track = light.geolocate(readings, start=(8.0, 47.0))
    >>> len(track), round(track.geometry.y.median())
    (10, 47)
    """
    if step is not None and not callable(step):
        raise InputError(f"step is {step!r}. Give a function from distances in km to densities.")
    tolerance_km = check_within("tolerance_km", tolerance_km, 10, 5000)
    sky_bounds = _range("sky_bounds", sky_bounds)
    grid, allowed, bbox = _cells(start, bbox, mask, buffer_km, resolution)
    start, end = grid.start, None if end is None else _site("end", end)
    if end is not None and not grid.cut(allowed, grid.box(*end, *end)).all():
        raise InputError(
            f"The end {end} lies outside the mask or the bbox. Check that it is (longitude, "
            "latitude), with west and south negative."
        )

    site = start if calibration_site is None else _site("calibration_site", calibration_site)
    tables = [(readings, start[0])]
    if isinstance(calibration, pd.DataFrame):
        tables.append((calibration, site[0]))
    elif calibration_site is not None:
        raise InputError("With calibration_site, give the readings made there as the calibration.")
    (record, twilights), *apart = _twilights(tables, lux_range)
    known = None if apart or calibration is None else _calibration_days(record, calibration)
    if peak_window_s is None:
        window = _peak_window(record, twilights, start[0], known)
    else:
        window = check_within("peak_window_s", peak_window_s, 0, 60 * MAX_INTERVAL_MIN) / DAY_S
    twilights, elsewhere = twilights.with_dusks_earlier(window), None
    for _, at_site in apart:
        every_day = np.ones(len(at_site.noon), dtype=bool)
        elsewhere = calibrate(at_site.with_dusks_earlier(window), site, every_day, sky_bounds)[1]
    twilights, response, clock_error = calibrate(twilights, start, known, sky_bounds, elsewhere)
    at_start = (np.arange(len(record.noon)) == 0) | (False if known is None else known)
    if len(at_start) < 2:
        raise InputError("The readings cover a single day, which is taken to be at the start.")
    guess = zenith(noon_longitudes(record.noon), start[1])
    evidence = Evidence(twilights, response, guess, sky_bounds)
    sites = dict.fromkeys(np.flatnonzero(at_start).tolist(), start)
    if end is not None:
        sites[len(at_start) - 1] = end
    days, evidence = estimate(evidence, grid, allowed, sites, step, tolerance_km, progress)
    track = to_track(record, days, evidence, allowed, at_start, end)
    report(track, twilights, bbox)
    report_clock(record.name, clock_error, first_days_east(twilights, start[0], known))
    source = "the first days" if known is None else "the days at the start"
    source = f"a calibration at {site}" if apart else source
    settings = {"bbox": bbox, "mask": mask, "buffer_km": buffer_km, "step": step}
    settings |= {"lux_range": lux_range, "tolerance_km": tolerance_km, "resolution": resolution}
    track.attrs[METHODS] = methods(track, source, clock_error is not None, **settings)
    return track
