"""Read dates and times in the usual spellings."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import as_text, to_numbers, try_cast
from movecleaner.io.read.autumn import FIRST, SECOND, UNCLEAR, FindRounds, by_row_order
from movecleaner.io.read.dates import FORMS, Order, date_order, date_words, seconds_since_1970

CLOCK = (
    r"(?i)(?:^|T|[^\d:])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]?\d)"
    r"(?::(?P<second>(?:60|[0-5]?\d)(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>[01]?\d)(?::?(?P<zone_minutes>[0-5]\d))?)?,?(?:$|\s)"
)
# Clocks that follow a date, and their usual spelling.
OTHER_CLOCKS = {
    r"(\d[\sT]+\d\d?)\.(\d\d)\.(\d\d)": r"\1:\2:\3",  # 14.05.00
    r"(\d{4}\s+\d\d?)[.h](\d\d)$": r"\1:\2",  # 14.05 and 14h05
    r"((?:\d\s+|^\d{8}T?)\d\d)(\d\d)(\d\d)(Z?)$": r"\1:\2:\3\4",  # 140500
    r"^(\d{8})(\d\d:)": r"\1 \2",
}
ANY_FORM = tuple(dict.fromkeys(form for forms in FORMS.values() for form in forms))
DAY_S = 86_400
ZONED_YEARS = (2, 9998)  # A zone would push the year 1 or 9999, as tags write, off the calendar.
EXCEL_DAYS_AT_1970 = 25_569
EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100. Other numbers are more likely counts than times.
UNIX_S = (3e8, 4.1e9)  # 1979 to 2100.


def time_zone(tz: str) -> ZoneInfo:
    """Return the zone of that name."""
    try:
        return ZoneInfo("UTC" if str(tz).upper() == "UTC" else str(tz))
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(
            f"tz is {tz!r}, which is no time zone. Give a name such as 'Europe/Berlin', or, for "
            "a clock that is always two hours ahead of UTC, 'Etc/GMT-2'."
        ) from error


def parse_times(
    values: pd.Series,
    clock: pd.Series | None = None,
    *,
    dayfirst: bool | None = None,
    tz: str = "UTC",
) -> pd.Series:
    """Return each cell's time in UTC, or NaT where it cannot be read.

    Parameters
    ----------
    values : Series
        Dates, with their times unless `clock` holds those.
    clock : Series, optional
        Times of day.
    dayfirst : bool, optional
        Whether 03/04/2024 is in April. By default the whole column decides.
    tz : str
        The zone of times that state none.

    Examples
    --------
    >>> parse_times(pd.Series(["3/4/24 2:05 PM", "13/4/24 09:00", "?"])).tolist()
    [Timestamp('2024-04-03 14:05:00+0000', tz='UTC'),
     Timestamp('2024-04-13 09:00:00+0000', tz='UTC'), NaT]
    """
    return read_times(values, clock, date_order(count_dates(values), dayfirst), tz)


def count_dates(values: pd.Series) -> pd.Series:
    """Count the rows of each date whose order of day and month may be in doubt."""
    if values.dtype.kind == "M" or _iso_times(text := as_text(values)) is not None:
        return pd.Series(dtype=int)
    codes, dates, numbered_s, _ = _dates(_with_colons(text))
    return pd.Series(np.bincount(codes), dates.astype(object))[np.isnan(numbered_s)]


def read_times(
    values: pd.Series,
    clock: pd.Series | None,
    order: Order,
    tz: str,
    find_rounds: FindRounds | None = None,
) -> pd.Series:
    """Like `parse_times`, with the order of day and month settled."""
    return _parse(values, clock, FORMS[order], tz, find_rounds)


def rough_times(values: pd.Series, clock: pd.Series | None = None, tz: str = "UTC") -> pd.Series:
    """Return times for a first look, with day and month in whichever order fits."""
    return _parse(values, clock, ANY_FORM, tz)


def lacks_zone(values: pd.Series, clock: pd.Series | None = None) -> bool:
    """Say whether some of these times state no zone, so that they depend on the one given."""
    return not rough_times(values, clock).equals(rough_times(values, clock, "+01:00"))


def _parse(
    values: pd.Series,
    clock: pd.Series | None,
    forms: tuple[str, ...],
    tz: str,
    find_rounds: FindRounds | None = None,
) -> pd.Series:
    if clock is None and values.dtype.kind == "M":
        return _in_utc(values, tz, find_rounds)
    text = as_text(values)
    if clock is None and (times := _iso_times(text)) is not None:
        return _in_utc(times.to_pandas().set_axis(values.index), tz, find_rounds)
    day_s, clock_s, offset_s = _read_parts(text, forms)
    if clock is not None:
        day_s = day_s // DAY_S * DAY_S
        clock_s, offset_s = read_clock(clock)
    wall_us = np.round(day_s * 1e3) * 1e3 + np.round(clock_s * 1e6)
    wall = pd.Series(wall_us.astype("datetime64[us]"), index=values.index)
    stated = pd.Series((wall_us - offset_s * 1e6).astype("datetime64[us]"), index=values.index)
    return _in_utc(wall, tz, find_rounds).where(np.isnan(offset_s), stated.dt.tz_localize("UTC"))


def _iso_times(text: pd.Series) -> pa.Array | None:
    """Return the times if all are in ISO 8601, which is the usual case, and quick."""
    cells = pa.array(text.mask(text == ""))
    casts = (try_cast(cells, pa.timestamp("us", zone)) for zone in (None, "UTC"))
    return next((times for times in casts if times is not None), None)


def is_six_digits(clocks: pd.Series) -> bool:
    """Say whether times of day are spelled as in 143000."""
    return bool(as_text(clocks).str.fullmatch(r"\d{6}").any())


def with_zeros(clocks: pd.Series) -> pd.Series:
    """Put back the zeros that a spreadsheet takes off 093000."""
    text = as_text(clocks)
    return text.mask(text.str.fullmatch(r"\d{1,5}"), text.str.rjust(6, "0"))


def read_clock(values: pd.Series) -> tuple[Floats, Floats]:
    """Return times of day, and their offsets from UTC where stated, in seconds."""
    text = with_zeros(values) if is_six_digits(values) else as_text(values)
    clock_s, offset_s = _clock_seconds(_with_colons("1 " + text))
    share_of_day = to_numbers(text)  # As a spreadsheet stores a time.
    is_share = (share_of_day >= 0) & (share_of_day < 1)
    if is_share.sum() > np.isfinite(share_of_day).sum() / 2:  # Not a count that starts at 0.
        clock_s = np.where(is_share, np.round(share_of_day * DAY_S, 3), clock_s)
    return clock_s, offset_s


def _in_utc(times: pd.Series, tz: str, find_rounds: FindRounds | None) -> pd.Series:
    if times.dt.tz is None and tz == "UTC":
        times = times.dt.tz_localize(tz)
    elif times.dt.tz is None:
        times = _in_zone(times, tz, find_rounds or by_row_order(None))
    return times.dt.tz_convert("UTC").dt.as_unit("us")


def _in_zone(wall: pd.Series, tz: str, find_rounds: FindRounds) -> pd.Series:
    """Return the instants, or NaT in an hour that is skipped, or is repeated in no clear order."""
    wall = wall.where(wall.dt.year.between(*ZONED_YEARS))
    summer, winter = (
        wall.dt.tz_localize(tz, ambiguous=np.full(len(wall), is_summer), nonexistent="NaT")
        for is_summer in (True, False)
    )
    is_repeated = ((summer != winter) & summer.notna()).to_numpy()
    rounds = np.full(len(wall), FIRST)
    rounds[is_repeated] = find_rounds(wall, is_repeated)
    return summer.mask(rounds == SECOND, winter).mask(rounds == UNCLEAR)


def _read_parts(text: pd.Series, forms: tuple[str, ...]) -> tuple[Floats, Floats, Floats]:
    """Return the seconds from 1970 to the date, from then to the time, and from UTC to the zone."""
    text = _with_colons(text)
    clock_s, offset_s = _clock_seconds(text)
    codes, dates, day_s, is_unix = _dates(text)
    if (spelled := np.isnan(day_s)).any():
        day_s[spelled] = seconds_since_1970(dates[spelled].astype(object).map(date_words), forms)
    return day_s[codes], np.nan_to_num(clock_s), np.where(is_unix[codes], 0, offset_s)


def _dates(text: pd.Series) -> tuple[Ints, pd.Series, Floats, Mask]:
    """Return each row's date among the distinct ones; their seconds if numbers; and if Unix's."""
    dates = pc.replace_substring_regex(pa.array(text), CLOCK, " ", max_replacements=1)
    codes, distinct = pd.factorize(pd.Series(dates, dtype=text.dtype))
    distinct = pd.Series(distinct).str.strip()
    numbers = to_numbers(distinct)
    unix_s = np.full(len(distinct), np.nan)
    for unit_s in (1, 1e-3):
        unix_s = np.where(_within(numbers * unit_s, UNIX_S), numbers * unit_s, unix_s)
    day_s = np.where(_within(numbers, EXCEL_DAYS), (numbers - EXCEL_DAYS_AT_1970) * DAY_S, unix_s)
    return codes, distinct, day_s, np.isfinite(unix_s)


def _within(numbers: Floats, bounds: tuple[float, float]) -> Mask:
    return (numbers >= bounds[0]) & (numbers < bounds[1])


def _with_colons(text: pd.Series) -> pd.Series:
    cells = pa.array(text)
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # Macs put a narrow space before PM.
        cells = pc.replace_substring_regex(cells, r"\pZ", " ")
    if not text.str.contains(":", regex=False).all():
        for spelling, usual in OTHER_CLOCKS.items():
            cells = pc.replace_substring_regex(cells, spelling, usual)
    return pd.Series(cells, dtype=text.dtype)


def _clock_seconds(text: pd.Series) -> tuple[Floats, Floats]:
    found = pc.extract_regex(pa.array(text), CLOCK)
    parts = pd.DataFrame(
        {f.name: pd.Series(pc.struct_field(found, f.name), dtype=text.dtype) for f in found.type}
    ).fillna("")
    hour, minute, second, zone_hours, zone_minutes = (
        to_numbers(parts[name])
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = parts["half"].str.lower()
    hour = np.where(
        (half != "") & (hour <= 12), hour % 12 + 12 * (half == "p").to_numpy(bool), hour
    )
    offset_s = 3600 * zone_hours + 60 * np.nan_to_num(zone_minutes)
    offset_s = np.where(parts["sign"] == "-", -offset_s, offset_s)
    offset_s[np.isnan(offset_s) & (parts["utc"] != "").to_numpy(bool)] = 0
    return 3600 * hour + 60 * minute + np.nan_to_num(second), offset_s
