"""`stays`: the stationary periods of a geolocated track."""

from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.checks import check_count, check_within
from movecleaner.light.grid import wrap
from movecleaner.light.table import METRES_PER_DEGREE, check_days
from movecleaner.tables import columns

PLACES = ["lon_q05", "lon_q50", "lon_q95", "lat_q05", "lat_q50", "lat_q95"]
SDS = ["sd_east_m", "sd_north_m"]
NEEDED = ["date", *PLACES, *SDS, "no_twilight"]
NEW_SITE_COST = 9.0  # In squared standard deviations: one day, three of them away, is elsewhere.
SAME_SITE_SDS = 2.0  # Sites nearer than this cannot be told apart.
# Positions that shift by more than this on most days are of a slow journey, and of no stay.
DRIFT_M = 40_000.0


def stays(track: gpd.GeoDataFrame, min_days: int = 4, radius_km: float = 150.0) -> gpd.GeoDataFrame:
    """Find the periods in which the animal stayed at one site.

    Parameters
    ----------
    track : GeoDataFrame
        From `geolocate`. It may hold several loggers.
    min_days : int, default 4
        The fewest days with a twilight that make a stay.
    radius_km : float, default 150
        Successive sites that are closer than this, or than light can tell apart, are one.

    Returns
    -------
    GeoDataFrame
        A row a stay, at its site: ``track_id``, ``stay`` (from 1), ``arrival`` and ``departure``
        (its first and last date), ``days``, ``days_seen`` (those with a twilight), and the site's
        median and 90% interval, ``lon_q05`` to ``lat_q95``.

    Examples
    --------
    >>> from movecleaner import light
    >>> track = light.geolocate(light.simulate(gdf.head(1), days=10), start=(8.0, 47.0))
    >>> light.stays(track)["days"].tolist()
    [10]
    """
    check_count("min_days", min_days, least=2)
    radius_m = 1000 * check_within("radius_km", radius_km, 0, 5000)
    check_days(track, NEEDED)
    days = track[NEEDED].assign(track_id=columns.track_ids(track).array)
    days["date"] = pd.to_datetime(days["date"])
    rows = []
    for name, own in days[~days["no_twilight"].astype(bool)].groupby("track_id", observed=True):
        found = _periods(own.sort_values("date"), min_days, radius_m)
        rows += [(name, number, *_describe(stay)) for number, stay in enumerate(found, 1)]
    names = ["track_id", "stay", "arrival", "departure", "days", "days_seen", *PLACES]
    table = pd.DataFrame(rows, columns=names)
    return table.set_geometry(gpd.points_from_xy(table.lon_q50, table.lat_q50, crs=4326))


def _periods(days: pd.DataFrame, min_days: int, radius_m: float) -> list[pd.DataFrame]:
    turns = np.unwrap(days["lon_q50"], period=360) - days["lon_q50"].to_numpy()
    days = days.assign(**{name: days[name] + turns for name in PLACES[:3]})
    degrees = days[["lon_q50", "lat_q50"]].to_numpy(float)
    metres_a_degree = METRES_PER_DEGREE * np.cos(np.radians(degrees[:, 1:] * [1, 0]))
    sds = days[SDS].to_numpy(float) / metres_a_degree
    shifts_m = np.linalg.norm(np.diff(degrees, axis=0) * metres_a_degree[1:], axis=1)

    def is_one_site(one: slice, other: slice) -> bool:
        apart = np.median(degrees[one], axis=0) - np.median(degrees[other], axis=0)
        sd = np.hypot(np.median(sds[one], axis=0), np.median(sds[other], axis=0))
        near = np.linalg.norm(apart * metres_a_degree[other.start]) < radius_m
        return bool(near or np.linalg.norm(apart / sd) < SAME_SITE_SDS)

    periods: list[slice] = []
    for first, stop in pairwise(_changes(degrees, sds)):
        # A day or two astray does not end a stay.
        earlier = [p for p in periods[-min_days:] if first - p.stop < min_days]
        same = next((p for p in earlier if is_one_site(p, slice(first, stop))), None)
        if same is not None:
            first, periods = same.start, periods[: periods.index(same)]
        periods.append(slice(first, stop))
    return [
        days.iloc[period]
        for period in periods
        if period.stop - period.start >= min_days
        and np.median(shifts_m[period.start : period.stop - 1]) < DRIFT_M
    ]


def _changes(places: Floats, sds: Floats) -> list[int]:
    """Return the bounds of the runs of days that are best described by one place each."""
    weights = sds**-2.0
    sums = np.cumsum(np.pad([weights * places**k for k in range(3)], [(0, 0), (1, 0), (0, 0)]), 1)
    cost, began = np.zeros(len(places) + 1), np.zeros(len(places) + 1, dtype=int)
    for stop in range(1, len(cost)):
        weight, total, squares = sums[:, stop, None] - sums[:, :stop]
        options = cost[:stop] + (squares - total**2 / weight).sum(axis=1) + NEW_SITE_COST
        began[stop], cost[stop] = options.argmin(), options.min()
    bounds = [len(places)]
    while bounds[-1]:
        bounds.append(int(began[bounds[-1]]))
    return bounds[::-1]


def _describe(stay: pd.DataFrame) -> tuple[object, ...]:
    """Take the median day's interval. Each day's already draws on the whole stay."""
    place, (arrival, departure) = stay[PLACES].median(), stay["date"].iloc[[0, -1]]
    place[PLACES[:3]] += wrap(place["lon_q50"]) - place["lon_q50"]
    return arrival, departure, (departure - arrival).days + 1, len(stay), *place.round(4)
