"""Notice dates whose day and month were swapped before the file was written.

A spreadsheet in the wrong language turns 1 to 12 June into the 6th of each month, and leaves
13 June as it is. The test is to swap them back, and see whether the track then makes more sense.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from geopandas.array import GeometryArray

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.io.read.schema import Schema
from movecleaner.tables.columns import track_ids, utc_times
from movecleaner.tracks.geodesy import to_xyz

DAY_US = 86_400_000_000
# A *break* is a long gap between days with fixes. A *leap* is from a day's last fix to the next.
LEAST_CHANGES = 4  # Fewer dates, breaks or leaps than this can improve by chance.
BREAK_RATIO = 4  # The swap must make the breaks this many times fewer,
LEAP_RATIO = 3.0  # or the typical leap this many times shorter,
LEAP_SCATTER = 6.0  # and by more than chance: four times the 1.5 by which a leap's log scatters.
LONGER_RATIO = 1.5  # Leaps that grow by more speak for the dates as they are.
NOISE_M = 10.0
LONGEST_MONTH_DAYS = 31  # A swap that scatters the dates further over the year mends nothing.
STATED_ORDER = {"day": "dayfirst=True (--dayfirst)", "month": "dayfirst=False (--monthfirst)"}


def refuse_swapped(fixes: gpd.GeoDataFrame, schema: Schema) -> None:
    """Raise if swapping day and month would mend a track. Only whole tracks can show that."""
    if schema.is_order_given or (days := _days(fixes, schema.zone)) is None:
        return
    dates = days["day"].to_numpy().astype("datetime64[D]")
    day_of_month, month = (getattr(pd.DatetimeIndex(dates), p).to_numpy() for p in ("day", "month"))
    other = (dates.astype("M8[Y]").astype("M8[M]") + (day_of_month - 1)).astype("M8[D]")
    written = dates.astype(np.int64)
    swapped = np.where(day_of_month > 12, written, other.astype(np.int64) + month - 1)
    first, last = (_places(fixes.geometry.array[days[end].to_numpy()]) for end in ("first", "last"))
    for own in days.groupby("animal").indices.values():
        moved = own[written[own] != swapped[own]]
        if len(moved) < LEAST_CHANGES:
            continue
        gain, n_leaps = _shortening(swapped[own], day_of_month[own] > 12, first[own], last[own])
        is_shorter = gain > max(n_leaps * np.log(LEAP_RATIO), LEAP_SCATTER * np.sqrt(n_leaps))
        is_shorter &= np.ptp(swapped[own]) <= np.ptp(written[own]) + LONGEST_MONTH_DAYS
        is_longer = gain < -n_leaps * np.log(LONGER_RATIO)
        fills = _fills_calendar(written[own], swapped[own], day_of_month[own])
        if (is_shorter and n_leaps >= LEAST_CHANGES) or (fills and not is_longer):
            was, meant = (np.datetime64(int(d[moved[0]]), "D") for d in (written, swapped))
            name = str(track_ids(fixes).iloc[days["first"][own[0]]])
            option = STATED_ORDER.get(str(schema.order), "yearfirst=True (--yearfirst)")
            raise InputError(
                f"{schema.shown}: Day and month seem to be swapped in {len(moved)} dates of "
                f"{name!r}, as a spreadsheet may do: the track is far more continuous if {was} is "
                f"{meant}, and so on. Use the file as the tag wrote it, or mend the dates. If they "
                f"are right as they stand, give {option}."
            )


def _days(fixes: gpd.GeoDataFrame, zone: str) -> pd.DataFrame | None:
    """Return each animal's days as they were written, with their first and their last row."""
    wall = utc_times(fixes).dt.tz_convert(zone).dt.tz_localize(None).to_numpy("datetime64[us]")
    animal, day = pd.factorize(track_ids(fixes))[0], wall.view(np.int64) // DAY_US
    rows = np.flatnonzero(~np.isnat(wall) & ~fixes.geometry.array.isna() & (animal >= 0))
    # A run of rows of one day and one animal is known by its ends, which spares most of the work.
    if not (changes := (np.diff(day[rows]) != 0) | (np.diff(animal[rows]) != 0)).any():
        return None
    rows = rows[np.append(True, changes) | np.append(changes, True)]
    ends = pd.DataFrame({"animal": animal[rows], "day": day[rows], "time": wall[rows]}, rows)
    return ends.groupby(["animal", "day"])["time"].agg(first="idxmin", last="idxmax").reset_index()


def _places(points: GeometryArray) -> Floats:
    x, y = shapely.bounds(np.asarray(points))[:, :2].T
    return to_xyz(x, y) if points.crs.is_geographic else np.column_stack([x, y])


def _shortening(swapped: Ints, is_late: Mask, first: Floats, last: Floats) -> tuple[float, int]:
    """Return by how much the swap cuts the sum of the leaps' logarithms, and how many it alters.

    Any shuffle shortens the leaps of an animal that goes to and fro. So a gain counts only as far
    as the altered leaps exceed those between the days after the 12th, which no swap can touch.
    """

    def leaps(order: Ints) -> Floats:
        return np.log(np.linalg.norm(first[order[1:]] - last[order[:-1]], axis=1) + NOISE_M)

    order = np.argsort(swapped)
    written, is_altered = leaps(np.arange(len(order))), np.diff(np.argsort(order)) != 1
    gain = float(np.nansum(written) - np.nansum(leaps(order)))
    usual = written[is_late[:-1] & is_late[1:] & np.isfinite(written)]
    if len(usual) >= LEAST_CHANGES:
        gain = min(gain, max(float(np.nansum(written[is_altered] - usual.mean())), 0))
    return gain, int(is_altered.sum())


def _fills_calendar(written: Ints, swapped: Ints, day_of_month: Ints) -> bool:
    """Say whether the swap gives all the dates the rhythm of those after the 12th."""
    gaps, mended = np.diff(written), np.diff(np.sort(swapped))
    in_one_month = (day_of_month[:-1] > 12) & (np.diff(day_of_month) == gaps)
    if np.count_nonzero(in_one_month) < LEAST_CHANGES or mended.max() > gaps.max():
        return False
    longest_usual = 1.5 * np.median(gaps[in_one_month])
    before, after = (np.count_nonzero(days > longest_usual) for days in (gaps, mended))
    return bool(before - after >= LEAST_CHANGES and after * BREAK_RATIO <= before)
