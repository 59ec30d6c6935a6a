"""From each day's posterior to a row of the result."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from shapely import Point

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Grid, wrap
from movecleaner.light.record import Record
from movecleaner.light.screening import flag_days
from movecleaner.light.sky import EPOCH, noon_longitudes, sun_direction, zenith
from movecleaner.light.smoother import Day
from movecleaner.tracks.geodesy import MEAN_RADIUS_M

QUANTILES = {"q05": 0.05, "q50": 0.5, "q95": 0.95}
# What no number of twilights averages away: a minute of clock error, or shadier dusks than dawns.
LASTING_ERROR_DEG = 0.3
EQUINOX_SINE = np.sin(np.radians(3.9))  # The sun's declination, ten days from an equinox.
LOST_SD_M = 1_500_000  # After weeks without light, any one point would be an invention.
METRES_PER_DEGREE = np.radians(MEAN_RADIUS_M)


def check_days(track: object, needed: Sequence[str]) -> None:
    """Raise unless `track` has these columns of a geolocated track."""
    if not isinstance(track, pd.DataFrame) or not set(needed) <= set(track.columns):
        raise InputError("This table has no daily intervals. Give what light.geolocate returns.")


def _best(lon: float, lat: float, grid: Grid, allowed: Mask) -> tuple[float, float]:
    """Return the median position or, at the mask's edge or beyond, the nearest allowed cell."""
    half = grid.size / 2
    if grid.cut(allowed, grid.box(lon - half, lat - half, lon + half, lat + half)).all():
        return lon, lat
    rows, columns = np.nonzero(allowed)
    lons, lats = lon + wrap(grid.lon(columns) - lon), grid.lat[rows]
    nearest = np.argmin(((lons - lon) * np.cos(np.radians(lat))) ** 2 + (lats - lat) ** 2)
    return lons[nearest], lats[nearest]


def _sd_m(offset_deg: Floats, probability: Floats, size: float) -> float:
    variance = probability @ offset_deg**2 + size**2 / 12 + LASTING_ERROR_DEG**2
    return METRES_PER_DEGREE * np.sqrt(variance)


def _row(index: int, day: Day, evidence: Evidence, fine: Grid, allowed: Mask) -> dict[str, float]:
    grid, shares = day.grid, list(QUANTILES.values())
    lons, lats = day.quantiles(shares, LASTING_ERROR_DEG)
    lon, lat = _best(lons[1], lats[1], fine, allowed)
    east_deg = wrap(grid.lon(day.box.columns) - lon)
    north_deg = grid.lat[day.box.rows] - lat
    log_sky = evidence.log_sky_condition(index, grid.places(day.box))
    skies = np.exp(np.quantile(log_sky, shares, weights=day.probability, method="inverted_cdf"))
    row = {
        "lon": wrap(lon),
        "lat": lat,
        "sd_east_m": _sd_m(east_deg, day.probability.sum(0), grid.size) * np.cos(np.radians(lat)),
        "sd_north_m": _sd_m(north_deg, day.probability.sum(1), grid.size),
    }
    ranges = {"lon": lons - lon + wrap(lon), "lat": lats, "sky": skies.clip(*evidence.sky_bounds)}
    for name, values in ranges.items():
        row |= {f"{name}_{q}": value for q, value in zip(QUANTILES, values, strict=True)}
    # A cell's probability is its density times its area.
    density = day.probability / np.cos(np.radians(grid.lat[day.box.rows, None]))
    top_row, top_column = np.unravel_index(density.argmax(), density.shape)
    row["lon_mode"] = wrap(grid.lon(day.box.columns[top_column]))
    row["lat_mode"] = grid.lat[day.box.rows[top_row]]
    row["misfit"] = evidence.misfit(index, zenith(lon, lat), day.shade)
    return {name: float(value) for name, value in row.items()}


def to_track(
    record: Record, days: list[Day], evidence: Evidence, allowed: Mask, at_start: Mask, end: Any
) -> gpd.GeoDataFrame:
    """Return a fix a day, at local noon. `end` is the last day's known place, or None."""
    fine = days[0].grid  # The first day is at the start, so it is never left on a coarse grid.
    table = pd.DataFrame([_row(i, day, evidence, fine, allowed) for i, day in enumerate(days)])
    lon, lat = (table.pop(axis).to_numpy(copy=True) for axis in ("lon", "lat"))
    if end is not None:  # It is known better than to a cell.
        for axis, found, known in (("lon", lon, end[0]), ("lat", lat, end[1])):
            table.loc[table.index[-1], [f"{axis}_{q}" for q in QUANTILES]] += known - found[-1]
            table.loc[table.index[-1], f"{axis}_mode"] = found[-1] = known
    noon = record.noon + wrap(noon_longitudes(record.noon) - lon) / 360
    table = table.round({name: 4 for name in table.columns if not name.startswith("sky")})
    flags = flag_days(record)
    table.insert(0, "track_id", record.name)
    table.insert(1, "timestamp", (EPOCH + pd.to_timedelta(noon, unit="D")).round("min"))
    table.insert(2, "date", flags.pop("date"))
    table["twilights"] = evidence.twilights.count
    table["no_twilight"] = table["twilights"] == 0
    table["equinox"] = np.abs(sun_direction(noon)[:, 2]) < EQUINOX_SINE
    table["at_start"] = at_start
    table["at_end"] = (table.index == len(table) - 1) & (end is not None)
    if not len(record.light):  # Twilights alone do not say how bright the sky was.
        table[[f"sky_{q}" for q in QUANTILES]] = np.nan
    points = gpd.points_from_xy(lon.round(4), lat.round(4), crs=4326)
    points[(table["no_twilight"] & (table["sd_north_m"] > LOST_SD_M)).to_numpy()] = Point()
    return gpd.GeoDataFrame(table.join(flags), geometry=points)
