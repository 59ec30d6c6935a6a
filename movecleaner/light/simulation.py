"""What a logger would record along a known track."""

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from movecleaner.arrays import Floats
from movecleaner.checks import check_count
from movecleaner.errors import InputError
from movecleaner.light.record import PEAK_WINDOW
from movecleaner.light.sky import epoch_days, illuminance
from movecleaner.tables import columns
from movecleaner.tables.positions import check_points

# Three kinds of shade: their size in ln(lux), and for how many minutes they last.
CLOUD, HABITAT, COVER = (0.6, 600), (0.3, 60_000), (1.0, 30)


def _lux_sensor(lux: Floats) -> Floats:
    return np.clip(lux, 0.3, 70_000).round(1)


def simulate(
    track: gpd.GeoDataFrame,
    days: int | None = None,
    sensor: Callable[[Floats], Floats] = _lux_sensor,
    cover: float = 1.0,
    interval_min: int = 5,
    random_state: int = 0,
) -> pd.DataFrame:
    """Simulate a logger that looks once a minute, and stores the peak of each interval.

    Use it to see what accuracy to expect on a route, before you deploy any loggers.

    Parameters
    ----------
    track : GeoDataFrame
        One animal's true positions. It moves steadily between them, and stays at the last.
    days : int, optional
        How long to record. By default, until the last position.
    sensor : callable, optional
        Turns lux into readings. By default it reads lux, from 0.3 to 70,000.
    cover : float, default 1
        How much plants and feathers shade the logger: 0 in the open air, 3 in a thicket.
    interval_min : int, default 5
        The minutes between readings.
    random_state : int, default 0
        Seeds the weather and the shade.

    Returns
    -------
    DataFrame
        Readings, as `read` returns them.

    Examples
    --------
    >>> from movecleaner import light
    >>> len(light.simulate(gdf.head(1), days=2))
    576
    """
    check_count("interval_min", interval_min)
    check_points(track)
    track = track[np.isfinite(track.geometry.x) & columns.utc_times(track).notna()]
    names, times = columns.track_ids(track).unique(), pd.DatetimeIndex(columns.utc_times(track))
    if len(names) != 1:
        raise InputError(f"The table holds {len(names)} tracks. Give one.")
    points, times = track.geometry.to_crs(4326).iloc[times.argsort()], times.sort_values()
    span = times[-1] - times[0] if days is None else pd.Timedelta(days=days)
    n_minutes = span // pd.Timedelta(minutes=interval_min) * interval_min
    if n_minutes < 1:
        raise InputError("The track lasts no time, so give days=, 1 or more.")
    minutes = pd.date_range(times[0], periods=n_minutes, freq="min")
    now, known = epoch_days(minutes), epoch_days(times)
    lon = np.interp(now, known, np.unwrap(points.x, period=360))
    lux = illuminance(minutes, lon, np.interp(now, known, points.y))

    rng = np.random.default_rng(random_state)

    def wander(sd: float, lasts_min: float) -> Floats:
        keep = np.exp(-1 / lasts_min)
        shocks = rng.normal(0, sd * np.sqrt(1 - keep**2), n_minutes)
        return lfilter([1], [1, -keep], shocks, zi=[rng.normal(0, sd)])[0]

    shade = 1 + wander(*CLOUD) + wander(*HABITAT) + cover * wander(*COVER) ** 2
    peaks = sensor(lux * np.exp(-shade)).reshape(-1, interval_min).max(axis=1)
    stamps = minutes[interval_min - 1 :: interval_min]
    window_s = 60.0 * (interval_min - 1)
    return pd.DataFrame(
        {"track_id": names[0], "timestamp": stamps, "light": peaks, PEAK_WINDOW: window_s}
    )
