"""Read dates and times in the usual spellings."""

from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, as_text, to_numbers, try_cast
from movecleaner.io.read.autumn import first_rounds, repeated_rows, to_utc
from movecleaner.io.read.dates import FORMS, Order, date_order, date_words, seconds_since_1970

CLOCK = (
    r"(?i)(?:^|T|[^\d:])(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]?\d)"
    r"(?::(?P<second>(?:60|[0-5]?\d)(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>[01]?\d)(?::?(?P<zone_minutes>[0-5]\d))?)?,?(?:$|\s)"
)
# Other spellings of a clock after a date, and how to give them their colons.
OTHER_CLOCKS = {
    r"(\d[\sT]+\d\d?)\.(\d\d)\.(\d\d)": r"\1:\2:\3",  # 14.05.00
    r"(\d{4}\s+\d\d?)[.h](\d\d)$": r"\1:\2",  # 14.05 and 14h05
    r"((?:\d\s+|^\d{8}T?)\d\d)(\d\d)(\d\d)(Z?)$": r"\1:\2:\3\4",  # 140500
    r"^(\d{8})(\d\d:)": r"\1 \2",
}
SIX_DIGITS = r"\d{6}"  # A time of day such as 143000.
DAY_S = 86_400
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
    values: pd.Series, clock: pd.Series | None = None, dayfirst: bool | None = None, tz: str = "UTC"
) -> pd.Series:
    """Do as `read_times` does, with the order of day and month that the column itself shows.

    >>> parse_times(pd.Series(["3/4/24 2:05 PM", "13/4/24 09:00", "?"])).tolist()
    [Timestamp('2024-04-03 14:05:00+0000', tz='UTC'),
     Timestamp('2024-04-13 09:00:00+0000', tz='UTC'), NaT]
    """
    return read_times(values, clock, date_order(count_dates(values), dayfirst), tz)


def count_dates(values: pd.Series) -> pd.Series:
    """Count the rows of each date whose order of day and month may be in doubt."""
    if _iso_times(values) is not None:
        return pd.Series(dtype=int)
    codes, dates, numbered_s, _ = _dates(_with_colons(as_text(values)))
    return pd.Series(np.bincount(codes), dates.astype(object))[np.isnan(numbered_s)]


def read_times(
    values: pd.Series, clock: pd.Series | None = None, order: Order = "any", tz: str = "UTC"
) -> pd.Series:
    """Return each cell's time in UTC, or NaT. `tz` is the zone of times that state none.

    `values` are dates, with their times unless `clock` holds those. Without an `order`, day and
    month are taken in whichever fits, which will do for a first look.
    """
    return written_times(values, clock, order).in_utc(tz)


class Written(NamedTuple):
    """Times as their cells give them: in UTC if they state a zone, and else on a local clock."""

    times: pd.Series
    has_zone: Mask | bool

    @property
    def wall(self) -> pd.Series:
        """The times that state no zone."""
        return self.times.mask(np.broadcast_to(self.has_zone, len(self.times)))

    def in_utc(
        self, tz: str, track: pd.Series | None = None, is_first: pd.Series | None = None
    ) -> pd.Series:
        """Return the instants. For a piece of a table, give the `first_rounds` of the whole."""
        stated = self.times.dt.tz_localize("UTC")
        if tz == "UTC":
            return stated
        if is_first is None:
            is_first = first_rounds(repeated_rows(self.wall, tz, track))
        return stated.mask(self.wall.notna(), to_utc(self.wall, tz, is_first))


def written_times(values: pd.Series, clock: pd.Series | None, order: Order = "any") -> Written:
    """Do as `read_times` does, but for the zone."""
    if clock is None and (times := _iso_times(values)) is not None:
        in_utc = pd.to_datetime(times, utc=True, cache=False).dt.as_unit("us")
        return Written(in_utc.dt.tz_localize(None), times.dt.tz is not None)
    codes, dates, day_s, is_unix = _dates(cells := _with_colons(as_text(values)))
    spelled = np.isnan(day_s)
    day_s[spelled] = seconds_since_1970(list(map(date_words, dates[spelled])), FORMS[order])
    if clock is None:
        clock_s, offset_s = _clock_seconds(cells)
        clock_s, offset_s = np.nan_to_num(clock_s), np.where(is_unix[codes], 0, offset_s)
    else:
        day_s, (clock_s, offset_s) = day_s // DAY_S * DAY_S, read_clock(clock)
    wall_us = np.round(day_s[codes] * 1e3) * 1e3 + np.round(clock_s * 1e6)
    times = (wall_us - np.nan_to_num(offset_s) * 1e6).astype("datetime64[us]")
    return Written(pd.Series(times, values.index), np.isfinite(offset_s))


def _iso_times(values: pd.Series) -> pd.Series | None:
    """Return the times if they are typed, or all in ISO 8601. That is the usual case, and quick."""
    if values.dtype.kind == "M":
        return values
    text = values if values.dtype == TEXT else as_text(values)  # A file's cells come trimmed.
    cells = pa.array(text.mask(text == ""))
    casts = (try_cast(cells, pa.timestamp("us", zone)) for zone in (None, "UTC"))
    return next((c.to_pandas().set_axis(values.index) for c in casts if c is not None), None)


def with_zeros(clocks: pd.Series) -> pd.Series:
    """Put back the zeros that a spreadsheet takes off 093000."""
    text = as_text(clocks)
    return text.mask(text.str.fullmatch(r"\d{1,5}"), text.str.rjust(6, "0"))


def read_clock(values: pd.Series) -> tuple[Floats, Floats]:
    """Return times of day, and their offsets from UTC where stated, in seconds."""
    text = as_text(values)
    text = with_zeros(text) if text.str.fullmatch(SIX_DIGITS).any() else text
    clock_s, offset_s = _clock_seconds(_with_colons("1 " + text))
    share_of_day = to_numbers(text)  # As a spreadsheet stores a time.
    is_share = (share_of_day >= 0) & (share_of_day < 1)
    if is_share.sum() > np.isfinite(share_of_day).sum() / 2:  # Not a count that starts at 0.
        clock_s = np.where(is_share, np.round(share_of_day * DAY_S, 3), clock_s)
    return clock_s, offset_s


def _dates(cells: pa.Array) -> tuple[Ints, pd.Series, Floats, Mask]:
    """Take the clocks off, and return each row's place among the distinct dates, and those dates.

    Some dates are numbers, Excel's or Unix's. Also return their seconds, and which are Unix's.
    """
    dates = pc.replace_substring_regex(cells, CLOCK, " ", max_replacements=1)
    codes, distinct = pd.factorize(pd.Series(dates, dtype=TEXT))
    distinct = pd.Series(distinct).str.strip()
    numbers = pd.Series(to_numbers(distinct))
    unix_s = numbers.where(numbers < UNIX_S[1], numbers * 1e-3)  # Or in milliseconds.
    unix_s = unix_s.where(unix_s.between(*UNIX_S, "left"))
    day_s = unix_s.mask(numbers.between(*EXCEL_DAYS, "left"), (numbers - EXCEL_DAYS[0]) * DAY_S)
    return codes, distinct, np.array(day_s), unix_s.notna().to_numpy()


def _with_colons(text: pd.Series) -> pa.Array:
    cells = pa.array(text)
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # Macs put a narrow space before PM.
        cells = pc.replace_substring_regex(cells, r"\pZ", " ")
    if not pc.all(pc.match_substring(cells, ":")).as_py():
        for spelling, usual in OTHER_CLOCKS.items():
            cells = pc.replace_substring_regex(cells, spelling, usual)
    return cells


def _clock_seconds(cells: pa.Array) -> tuple[Floats, Floats]:
    found = pc.extract_regex(cells, CLOCK)

    def number(part: str) -> Floats:
        digits = pc.replace_substring(pc.struct_field(found, part), ",", ".")
        return np.array(pc.if_else(pc.equal(digits, ""), None, digits).cast("float64"))

    def says(part: str, pattern: str) -> Mask:
        matches = pc.match_substring_regex(pc.struct_field(found, part), pattern)
        return np.array(matches.fill_null(False))

    hour = number("hour")
    hour = np.where(says("half", ".") & (hour <= 12), hour % 12 + 12 * says("half", "[pP]"), hour)
    offset_s = 3600 * number("zone_hours") + 60 * np.nan_to_num(number("zone_minutes"))
    offset_s[says("sign", "-")] *= -1
    offset_s[np.isnan(offset_s) & says("utc", ".")] = 0
    return 3600 * hour + 60 * number("minute") + np.nan_to_num(number("second")), offset_s
