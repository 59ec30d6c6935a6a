"""The light of sun, moon and stars, after Janiczek and DeYoung (1987). Angles are in degrees."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from movecleaner.arrays import Floats
from movecleaner.errors import InputError

EPOCH = pd.Timestamp("2000-01-01 12:00", tz="UTC")
COS_OBLIQUITY, SIN_OBLIQUITY = 0.91775, 0.39715
SUN_LUX = 133_775.0
STARS_LUX = 0.0005
EARTH_OVER_ATMOSPHERE = 753.66156  # The earth's radius, in heights of a uniform atmosphere.


def _sin(degrees: ArrayLike) -> Floats:
    return np.sin(np.radians(degrees))


def _cos(degrees: ArrayLike) -> Floats:
    return np.cos(np.radians(degrees))


def epoch_days(time: ArrayLike) -> Floats:
    """Return the days since `EPOCH`. A time without a zone is taken to be in UTC."""
    try:  # Text must be year first: 05/06/2024 could be in May or in June.
        times = pd.to_datetime(time if np.ndim(time) else [time], utc=True, format="ISO8601")
    except ValueError:
        raise InputError("Give times as datetimes, or in the form 2024-03-31 14:05:00.") from None
    return np.asarray((times - EPOCH) / pd.Timedelta(days=1), float).reshape(np.shape(time))


def _sun_longitude(days: Floats) -> Floats:
    return 280.46 + 0.98565 * days + 1.91 * _sin(357.5 + 0.98560 * days)


def _moon_ecliptic(days: Floats) -> tuple[Floats, Floats]:
    anomaly, node = 134.96 + 13.06499 * days, 93.27 + 13.22935 * days
    elongation = 235.7 + 24.38150 * days
    longitude = (
        218.32
        + 13.1764 * days
        + (6.29 - 1.27 * _cos(elongation) + 0.43 * _cos(anomaly)) * _sin(anomaly)
        + (0.66 + 1.27 * _cos(anomaly)) * _sin(elongation)
        - 0.19 * _sin(357.5 + 0.98560 * days)
        - 0.23 * _sin(node) * _cos(node)
    )
    latitude = (5.13 - 0.17 * _cos(elongation)) * _sin(node) + (
        0.56 * _sin(anomaly) + 0.17 * _sin(elongation)
    ) * _cos(node)
    return longitude, latitude


def _direction(days: Floats, longitude: Floats, latitude: Floats) -> Floats:
    """Turn ecliptic coordinates into a unit vector on axes that turn with the earth."""
    x = _cos(latitude) * _cos(longitude)
    y = COS_OBLIQUITY * _cos(latitude) * _sin(longitude) - SIN_OBLIQUITY * _sin(latitude)
    z = SIN_OBLIQUITY * _cos(latitude) * _sin(longitude) + COS_OBLIQUITY * _sin(latitude)
    overhead_lon = np.degrees(np.arctan2(y, x)) - (280.46 + 360.98565 * days)
    return zenith(overhead_lon, np.degrees(np.arcsin(z)))


def zenith(lon: ArrayLike, lat: ArrayLike) -> Floats:
    """Return the unit vector that points straight up from each place, on a last axis."""
    parts = _cos(lat) * _cos(lon), _cos(lat) * _sin(lon), _sin(lat)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def sun_direction(days: Floats) -> Floats:
    """Return the unit vector towards the sun. Its product with `zenith` is sin(elevation)."""
    return _direction(days, _sun_longitude(days), np.zeros_like(days))


def noon_longitudes(noon: Floats) -> Floats:
    """Return the longitudes at which the sun is highest at these times."""
    sun = sun_direction(noon)
    return np.degrees(np.arctan2(sun[..., 1], sun[..., 0]))


def elevation_deg(direction: Floats, up: Floats) -> Floats:
    """Return how far a direction lies above the horizon, without refraction."""
    return np.degrees(np.arcsin(np.clip(np.sum(direction * up, axis=-1), -1, 1)))


def _refracted(elevation: Floats) -> Floats:
    above = np.maximum(elevation, -5 / 6)
    lift = 1 / (60 * np.tan(np.radians(above + 8.6 / (above + 4.42))))
    return np.where(elevation < -5 / 6, elevation, elevation + lift)


def _transmitted(apparent: Floats) -> Floats:
    """Return the share of a body's light that reaches level ground, directly or from the sky."""
    sine, ratio = _sin(apparent), EARTH_OVER_ATMOSPHERE
    air_mass = np.sqrt((ratio + 1) ** 2 - (ratio * _cos(apparent)) ** 2) - ratio * sine
    from_sky = 0.0289 * np.exp(-0.042 * air_mass) * (1 + sine * np.radians(apparent + 90))
    return sine * np.exp(-0.21 * air_mass) + from_sky


def sun_lux(elevation: Floats) -> Floats:
    """Return the light of the sun and the stars under a clear sky, by the sun's true elevation."""
    return SUN_LUX * _transmitted(_refracted(elevation)) + STARS_LUX


def _moon_lux(days: Floats, up: Floats) -> Floats:
    longitude, latitude = _moon_ecliptic(days)
    elevation = elevation_deg(_direction(days, longitude, latitude), up)
    from_sun = np.arccos(_cos(longitude - _sun_longitude(days)) * _cos(latitude))
    phase = 0.892 * np.exp(-3.343 / np.tan(from_sun / 2) ** 0.632)
    phase += 0.0344 * (np.sin(from_sun) - from_sun * np.cos(from_sun))
    above_air = 0.418 * phase / (1 - 0.005 * np.cos(from_sun) - 0.03 * _sin(elevation))
    return above_air * _transmitted(_refracted(elevation - 0.95 * _cos(elevation)))


def illuminance(
    time: ArrayLike, lon: ArrayLike, lat: ArrayLike, sky_condition: ArrayLike = 1.0
) -> Floats:
    """Return the light of sun, moon and stars on level ground, in lux.

    Parameters
    ----------
    time : datetime, str or array of them
        In UTC, unless it has a zone.
    lon, lat : float or array
        In degrees. All the arguments are broadcast against each other.
    sky_condition : float or array, default 1
        Divides the light: 1 for a clear sky, 3 for average cloud, 10 for dark stratus.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from movecleaner import light
    >>> light.illuminance(["2024-06-21 12:00", "2024-06-21 20:00"], lon=5.0, lat=52.0).round()
    array([104459.,    822.])
    """
    days = epoch_days(time)
    up = zenith(np.asarray(lon, float), np.asarray(lat, float))
    lux = sun_lux(elevation_deg(sun_direction(days), up)) + _moon_lux(days, up)
    return lux / np.asarray(sky_condition, float)
