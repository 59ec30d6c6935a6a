"""What the days at the start tell of the logger: its first response, and its clock.

A wrong clock makes dawn and dusk late alike. Shade delays dawn and brings dusk forward, so it moves
noon only by what one side has more than the other, and least at the dim levels. Errors are in
degrees east, as noon shows them: one degree is a clock that is four minutes slow.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.light.grid import wrap
from movecleaner.light.response import TAILS, Response, learn_response
from movecleaner.light.sky import elevation_deg, noon_longitudes, sun_lux, zenith
from movecleaner.light.twilights import Twilights

FIRST_DAYS = 4  # Without a calibration, the first so many good days stand in for one.
FIRST_LIGHT_DEG = (-16.0, 12.0)  # No sensor first sees the sun outside these elevations.
USUAL_FIRST_LIGHT_DEG = -5.5
# The sun's height at first light, as seen from the start. A change of LEFT_DEG is more than shade
# makes, so the animal has left. A height within USUAL_WITHIN_DEG of the usual one clears the clock.
LEFT_DEG, USUAL_WITHIN_DEG = 2.5, 4.0
HALF_DAYS_FLIGHT_DEG = 9.0  # About 1,000 km. If dawn and dusk differ more, the clock is wrong.
LAG_SD = 0.4  # How far the noon of a logger with a sound clock is off, in degrees of longitude.
STATED_ODDS = 5.0  # The prior odds that a table is right on whether its logger stores peaks.
STAY_DAYS = (5, 40)  # The fewest days that show a stay at the start, and the most that are needed.
FIRST_WEEK = 7  # The good days that check the clock, from the first two weeks.
DIM_LEVELS = 2  # Shade moves these least, so they tell the time best.

SITE_SD, DAY_SD = 0.4, 1.0  # A site's shadier dusks or dawns, and the least noise of one day.
MAX_LONGITUDE_OFF = 10.0  # Forty minutes: more than shade or a first flight explains.
STAY_DEG = 3.0  # A stay has ended when noon has moved this far: more than lag and shade do.
CLEAR_SDS = 2.5  # Shade and noise pass this for about one sound logger in a hundred.
FEWEST_DAYS = 3  # So that one false twilight sets no clock.
DRIFT_DAYS = 60  # Stays that are closer than this show their noise, and not the drift.


def _good_days(twilights: Twilights) -> Mask:
    """Return the days with two whole twilights of a usual length, unlike those in a box or nest."""
    whole = twilights.seen.sum(axis=2) == len(twilights.levels)
    if not whole.any():
        return whole[:, 0]
    length = np.abs(twilights.time[..., -1] - twilights.time[..., 0])
    return (whole & (length <= 3 * np.median(length[whole]))).all(axis=1)


def _east_of(twilights: Twilights, days: Ints, lon: float) -> Floats:
    """Return how many degrees east of a longitude the noon of each day puts the logger."""
    return wrap(noon_longitudes(np.median(twilights.time[days].mean(axis=1), axis=1)) - lon)


def _dim_east_of(twilights: Twilights, days: Ints, lon: float) -> Floats:
    return wrap(noon_longitudes(twilights.time[days, :, :DIM_LEVELS].mean(axis=(1, 2))) - lon)


def _first_stay(twilights: Twilights, start_lon: float) -> Ints:
    """Return the good days from the first, for as long as their noon fits the start."""
    days, (fewest, most) = np.flatnonzero(_good_days(twilights)), STAY_DAYS
    days = days[days < most]
    east = pd.Series(_east_of(twilights, days, start_lon))
    moved = abs(east.rolling(fewest).median()) > STAY_DEG
    return days[: moved.argmax() - fewest // 2] if moved.any() else days


def likelier_window(
    twilights: Twilights, start_lon: float, known: Mask | None, stated: float, other: float
) -> float:
    """Return the span over which the logger kept the peak: as `stated`, or else the `other`.

    Files of one kind differ in this. The wrong span shifts noon, which a stay at the start shows.
    """
    good = _good_days(twilights)
    days = _first_stay(twilights, start_lon) if known is None else np.flatnonzero(good & known)
    if len(days) < STAY_DAYS[0]:
        return stated
    east = np.median(_east_of(twilights, days, start_lon)) + 180 * np.array([stated, other])
    # Long tails: a noon that fits neither span means that the animal left, and favours neither.
    sd = np.hypot(SITE_SD, DAY_SD / len(days) ** 0.5)
    as_stated, otherwise = stats.t.pdf(east, TAILS, scale=sd)
    fits = abs(east[1]) < CLEAR_SDS * sd  # If neither does, it is the clock that is off.
    return other if fits and otherwise > STATED_ODDS * as_stated else stated


def first_days_east(twilights: Twilights, start_lon: float, known: Mask | None) -> float:
    """Return how far east of the start noon clearly lies in an uncalibrated first week, or 0."""
    days = np.flatnonzero(_good_days(twilights)[: 2 * FIRST_WEEK])[:FIRST_WEEK]
    if len(days) < STAY_DAYS[0] or (known is not None and known[days].all()):
        return 0.0
    east = _dim_east_of(twilights, days, start_lon)
    # A clock is wrong from the first days on, while an animal that sets off is not yet far.
    first, week = (_offset(days[:n], east[:n]) for n in (FEWEST_DAYS, FIRST_WEEK))
    return week.east if first and week and first.is_clear and week.is_clear else 0.0


def _response_on_the_way(
    twilights: Twilights, days: Ints, start_lat: float, first_light_deg: float
) -> Response:
    """Learn a first response at unknown places, taken to be where first light has this sun."""
    lats = np.arange(-80, 80.1, 0.5)
    places = zenith(_east_of(twilights, days, 0.0), lats[:, None])[:, :, None, None]
    elevation = elevation_deg(twilights.sun[days], places)  # Latitude, day, side, level.
    cost = (elevation[..., 0].mean(axis=2) - first_light_deg) ** 2
    cost += ((lats[:, None] - start_lat) / 30) ** 2  # Near an equinox, every latitude fits.
    return learn_response(np.concatenate(elevation[cost.argmin(axis=0), np.arange(len(days))]))


def _first_light_before_leaving(
    twilights: Twilights, start: tuple[float, float], usual_deg: float
) -> float | None:
    """Return the sun's height at the first twilight, if that fits the start and later ones do not.

    A wrong clock or start shifts all dawns alike, and all dusks, where travel changes them.
    """
    heights = elevation_deg(twilights.sun[: FIRST_DAYS + 1, :, 0], zenith(*start))
    sides = [side[np.isfinite(side)] for side in heights.T]
    # Shade only raises a height, so a rise must show on every day, and a fall go below the usual.
    has_left = any(
        max(side[-3:].min() - side[0], min(side[0], usual_deg) - np.median(side[-3:])) > LEFT_DEG
        for side in sides
        if len(side) > 3
    )
    first, second = np.append(heights[np.isfinite(heights)], [np.nan, np.nan])[:2]
    fits = abs(first - usual_deg) < USUAL_WITHIN_DEG and abs(second - first) < HALF_DAYS_FLIGHT_DEG
    return float(first) if has_left and fits and np.isfinite(heights.flat[:3]).any() else None


def calibrate(
    twilights: Twilights,
    start: tuple[float, float],
    known: Mask | None,
    sky_bounds: tuple[float, float],
    elsewhere: Response | None = None,
) -> tuple[Twilights, Response, Floats | None]:
    """Learn from the `known` days, or the first ones, unless the response was learned `elsewhere`.

    Return the twilights at their right times, the response, and any `clock_error`.
    """
    good = _good_days(twilights)
    days = np.flatnonzero(good)[:FIRST_DAYS] if known is None else np.flatnonzero(good & known)
    # Tagged under the midnight sun, an animal shows its first twilights only once it has left.
    at_start = np.arange(len(good)) <= FIRST_DAYS if known is None else known
    midnight_sun = abs(start[1]) > 60 and twilights.lit_all_day[at_start].any()
    usual_deg = elsewhere.elevation[0] if elsewhere else USUAL_FIRST_LIGHT_DEG
    left_deg = _first_light_before_leaving(twilights, start, usual_deg) if known is None else None
    if good.any() and (left_deg is not None or (midnight_sun and not good[at_start].any())):
        later = np.flatnonzero(good)[: 2 * FIRST_DAYS]
        on_the_way = _response_on_the_way(twilights, later, start[1], left_deg or usual_deg)
        return twilights, elsewhere or on_the_way, None
    period = "record" if known is None else "calibration period"
    if not len(days):
        raise InputError(
            f"No day of the {period} has both a whole dawn and a whole dusk, so the logger's "
            "response cannot be learned. Check the readings with light.plot_profile."
        )
    east_of_start = _east_of(twilights, days, start[0])
    off = float(east_of_start[np.abs(east_of_start).argsort()[len(days) // 4]])
    advice = (
        "Either the logger's clock was not set to UTC, or the animal was elsewhere. Check that "
        "the site is (longitude, latitude), with west and south negative. If the animal left at "
        "once, give readings from a known site as the calibration."
    )
    if abs(off) > MAX_LONGITUDE_OFF:
        raise InputError(
            f"Early in the {period}, noon comes {abs(off) / 15:.1f} h too "
            f"{'early' if off > 0 else 'late'} for the start {start}: it fits longitude "
            f"{wrap(start[0] + off):.0f}. {advice}"
        )
    if elsewhere:
        return twilights, elsewhere, None
    error = None
    if known is not None:
        error = clock_error(days, _dim_east_of(twilights, days, start[0]), len(good))
    if error is not None:
        twilights = replace(twilights, time=twilights.time + error[:, None, None] / 360)
    elif known is not None:
        trust = LAG_SD**2 / (LAG_SD**2 + SITE_SD**2 + DAY_SD**2 / len(days))
        twilights = replace(twilights, time=twilights.time + trust * np.median(east_of_start) / 360)

    elevation = elevation_deg(twilights.sun[days], zenith(*start))
    response = learn_response(elevation.reshape(2 * len(days), -1))
    if not FIRST_LIGHT_DEG[0] < response.elevation[0] < FIRST_LIGHT_DEG[1]:
        raise InputError(
            f"Early in the {period}, the length of the day does not fit the start {start}: first "
            f"light would come with the sun at {response.elevation[0]:.0f} degrees. {advice}"
        )
    sky = np.exp(np.log(sun_lux(response.elevation) / twilights.levels).mean())
    if not sky_bounds[0] <= sky <= sky_bounds[1]:
        raise InputError(
            f"This logger's sky condition at the start is {sky:.3g}, outside sky_bounds. "
            "Widen them, or leave them out."
        )
    return twilights, response, error


class Offset(NamedTuple):
    """How far `east` noon puts the logger during a stay, around its middle `day`."""

    day: float
    east: float
    is_clear: bool  # Beyond shade and noise.


def _offset(days: Ints, east: Floats) -> Offset | None:
    """Return a stay's offset, or None if the days are too few or the animal was not there."""
    if len(days) < FEWEST_DAYS:
        return None
    middle, n_end = float(np.median(east)), max(FEWEST_DAYS, len(days) // 4)
    moved = abs(np.median(east[:n_end]) - np.median(east[-n_end:])) > STAY_DEG
    if moved or abs(middle) > MAX_LONGITUDE_OFF:
        return None
    day_sd = max(stats.median_abs_deviation(east, scale="normal"), DAY_SD)
    sd = np.hypot(SITE_SD, day_sd / len(days) ** 0.5)
    return Offset(float(np.median(days)), middle, bool(abs(middle) > CLEAR_SDS * sd))


def clock_error(days: Ints, east: Floats, n_days: int) -> Floats | None:
    """Return the error on each day of the record, or None if no stay clearly shows one.

    One stay gives a constant error. Two that are far apart give a steady drift.
    """
    gaps = np.diff(days, prepend=days[0])
    cuts = [gaps.argmax()] if gaps.max() >= DRIFT_DAYS else []
    found = map(_offset, np.split(days, cuts), np.split(east, cuts))
    stays = [stay for stay in found if stay is not None]
    if not any(stay.is_clear for stay in stays):
        return None
    line = np.polyfit([stay.day for stay in stays], [stay.east for stay in stays], len(stays) - 1)
    return np.polyval(line, np.arange(n_days)).astype(float)
