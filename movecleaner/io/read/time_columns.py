"""Choose the column, or the columns, that hold the time of each fix."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import SAMPLE_CELLS, TEXT, as_text, sample
from movecleaner.io.read.header import ZONE_IN_TITLE
from movecleaner.io.read.times import read_clock, rough_times
from movecleaner.tracks.columns import (
    ALIASES,
    describe_columns,
    matching,
    named,
    plain_name,
)

DATE_PARTS = ("year", "yr"), ("month", "mon"), ("day",)
HOUR = ("hour", "hours", "hr")
MINUTE = ("minute", "minutes", "min")
SECOND = ("second", "seconds", "sec")
HALF_OF_DAY = ("am_pm", "ampm", "meridiem")
# "GMT" or "UTC+05:30", but not R's "GMT.2", which has lost its sign.
ZONE_IN_NAME = re.compile(r"(?i)(?:utc|gmt)(?:\s*([+-])\s*([01]?\d)(?::?([0-5]\d))?)?(?![\W_]*\d)")
ZONE_COLUMNS = ("time_zone", "utc_offset", "gmt_offset")
NO_OFFSET = r"(?:etc/)?(?:utc|gmt|z)?[-+ 0:.,]*"
# Why a time cannot be read, where its look tells.
CAUSES = {
    r"(^| )\d\d:\d\d[.,]\d$": (
        "A spreadsheet has saved only its minutes and seconds. Use the file as it was downloaded."
    ),
    r":\d\d\s+(?!UTC|GMT)[A-Z]{3,4}$": (
        "Such letters can stand for several zones. Remove them, and give the zone with "
        "tz= (--tz), as in tz='Europe/Berlin'."
    ),
}
LONGEST_FIX_S = 900
DATE_SHARE = 0.8  # Under half of the times of a day pass for dates.
TIME_OPTION = "Name the column with time= (--time), or a date and a time as 'Date+Time'."


class TimeSource(NamedTuple):
    """The columns that make a date, with or without its time, and those that make a clock."""

    date: Sequence[Hashable]
    clock: Sequence[Hashable] = ()

    @property
    def names(self) -> list[Hashable]:
        return [*self.date, *self.clock]

    def __str__(self) -> str:
        return " + ".join(map(repr, self.names))

    def cells(self, table: pd.DataFrame) -> tuple[pd.Series, pd.Series | None]:
        """Return the cells of the date, and of the clock if that is apart."""
        date, clock = self._plain_cells(table)
        if (half := self._half_of_day(table)) is None:
            return date, clock
        return (as_text(date) + half, None) if clock is None else (date, as_text(clock) + half)

    def _half_of_day(self, table: pd.DataFrame) -> pd.Series | None:
        """Return " AM" or " PM" for each row, where these stand in a column of their own."""
        after = table.columns.get_loc(self.names[-1]) + 1
        for name in [*named(table, *HALF_OF_DAY), *table.columns[after : after + 1]]:
            cells = sample(table[name]) if table[name].dtype == TEXT else ()
            if len(cells) and pd.Series(cells).str.fullmatch(r"[ap]\.?m\.?", case=False).all():
                return " " + as_text(table[name])
        return None

    def _plain_cells(self, table: pd.DataFrame) -> tuple[pd.Series, pd.Series | None]:
        date, *more = (table[name] for name in self.date)
        if more:
            year, month, day = map(_whole, [date, *more])
            date = year.str.replace(r"^(\d\d)$", r"20\1", regex=True) + "-" + month + "-" + day
        if not self.clock:
            return date, None
        if len(self.clock) == 1 and not matching(self.clock, *HOUR):
            return date, table[self.clock[0]]
        hour, *more = (_whole(table[name]) for name in self.clock)
        if not more:
            return date, hour.str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
        return date, hour.str.cat(more, sep=":")

    def zone(self, tz: str) -> str:
        """Return the zone that the columns' names state, as "Time (GMT+2)" does, or else `tz`."""
        for name in reversed(self.names):
            if stated := ZONE_IN_NAME.search(str(name)):
                sign, hours, minutes = stated.groups("00")
                return f"{sign}{hours:0>2}:{minutes}" if int(hours + minutes) else "UTC"
        return tz

    def is_local(self) -> bool:
        """Say whether the columns' names say that they are not in UTC."""
        return bool(matching(self.names, *ALIASES["local_time"])) or self.zone("UTC") != "UTC"


def _whole(values: pd.Series) -> pd.Series:
    return as_text(values).str.replace(r"\.0$", "", regex=True)


def find_time(table: pd.DataFrame) -> TimeSource:
    """Return the best of the known columns that really holds times."""
    sources = list(_sources(table))
    if not sources:
        if not (names := _known_columns(table)):
            raise InputError(
                f"No time column was recognised among {describe_columns(table)}. {TIME_OPTION}"
            )
        raise no_times(table, TimeSource(names[:1]))
    best = sources[0]
    # A spreadsheet drops the seconds of a date with a time, but not those of a time alone.
    rows = _some_rows(table)
    for other in (source for source in sources if source != best):
        rough, fine = rough_times(*best.cells(rows)), rough_times(*other.cells(rows))
        if (fine.dt.second > 0).any() and (fine.dt.floor("min") == rough)[rough.notna()].all():
            return other
    return best


def require_zone(table: pd.DataFrame, source: TimeSource, tz: str) -> None:
    """Raise rather than take times for UTC if they state no zone, and the file hints at one."""
    if tz != "UTC" or source.zone(""):
        return
    zones = [
        f"may be in the zone of {name!r}"
        for name in named(table, *ZONE_COLUMNS)
        if not sample(table[name]).str.fullmatch(NO_OFFSET, case=False).all()
    ]
    if title := table.attrs.get(ZONE_IN_TITLE):
        zones.append(f"may be in the zone of the title {title!r}")
    if hints := ["is local"] if source.is_local() else zones:
        cells = source.cells(_some_rows(table))
        if not rough_times(*cells).equals(rough_times(*cells, tz="+01:00")):
            raise InputError(
                f"The time in {source} {hints[0]}. Give the zone with tz= (--tz), as in "
                "tz='Europe/Berlin'. If the time is in UTC after all, give tz='GMT'."
            )


def no_times(table: pd.DataFrame, source: TimeSource) -> InputError:
    """Return the error for columns in which no time can be read."""
    samples = [sample(table[name]) for name in source.names]
    example = " ".join(cells.iloc[0] for cells in samples if len(cells))
    usual = f"Times should look like 2024-03-31 14:05:00 or 31/03/2024 2:05 PM. {TIME_OPTION}"
    advice = next((cause for look, cause in CAUSES.items() if re.search(look, example)), usual)
    return InputError(
        f"No time can be read in {source}, which holds {repr(example) if example else 'nothing'}. "
        + advice
    )


def _some_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[:: len(table) // SAMPLE_CELLS + 1]


def _known_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns that are named as times are, best first."""
    aliases = (*ALIASES["time"], *ALIASES["local_time"])
    zoned = [name for name in table if matching([ZONE_IN_NAME.sub("", str(name))], *aliases)]
    known = dict.fromkeys([*named(table, *aliases), *zoned])
    return sorted(known, key=lambda n: (TimeSource([n]).is_local(), not TimeSource([n]).zone("")))


def _sources(table: pd.DataFrame) -> Iterator[TimeSource]:
    """Yield the ways to a time, best first."""
    known = _known_columns(table)
    kinds = {name: _kind(table[name]) for name in known}
    # A clock that never moves is an offset or a filler, and must not hide one that does.
    still = [name for name in known if kinds[name] in ("clock", "both") and _is_still(table[name])]
    if any(kinds[name] == "clock" and _tells_time(table[name]) for name in known):
        kinds |= {name: "date" if kinds[name] == "both" else None for name in still}
    elif still and not any(kinds[name] == "both" for name in known if name not in still):
        _refuse_moving_clock(table, known, still[0])
    dates = [[name] for name in known if kinds[name] == "date"]
    clocks = [[name] for name in known if kinds[name] == "clock"]
    date_parts, clock_parts = (
        [name for part in parts for name in named(table, *part)[:1]]
        for parts in (DATE_PARTS, (HOUR, MINUTE, SECOND))
    )
    dates += [date_parts] if len(date_parts) == 3 else []
    clocks += [clock_parts] if named(table, *HOUR) and named(table, *MINUTE) else []
    for name in known:
        if kinds[name] == "both":
            yield TimeSource([name])
        elif kinds[name] == "date" and clocks:
            yield TimeSource([name], _partner(name, clocks))
        elif kinds[name] == "clock" and dates:
            yield TimeSource(_partner(name, dates), [name])
    if dates and clocks:
        yield TimeSource(dates[-1], clocks[-1])
    elif dates and "both" not in kinds.values():
        _refuse_unknown_clock(table, TimeSource(dates[0]))
        yield TimeSource(dates[0])


def _partner(name: Hashable, others: list[list[Hashable]]) -> list[Hashable]:
    """Return LMT_Time for LMT_Date, and failing such a match the best of `others`."""

    def family(column: Hashable) -> str:
        return re.sub("date|time|_", "", plain_name(column))

    return next((other for other in others if family(other[0]) == family(name)), others[0])


def _refuse_unknown_clock(table: pd.DataFrame, dates: TimeSource) -> None:
    """Raise rather than put all of a day's fixes at midnight."""
    for name, values in table.drop(columns=dates.names).select_dtypes(exclude="geometry").items():
        cells = sample(values)
        if len(cells) and (re.search("time|hour", plain_name(name)) or ":" in cells.iloc[0]):
            both = "+".join(map(str, [*dates.names, name]))
            raise InputError(
                f"{dates} holds dates alone. The time of day may be in {name!r}, which holds "
                f"{cells.iloc[0]!r}. If so, give time={both!r} (--time), and if not, "
                f"time={both.rpartition('+')[0]!r}."
            )


def _is_still(values: pd.Series) -> bool:
    """Say whether a column's times of day are all within the hour that summer time makes."""
    clock_s = pd.Series(read_clock(sample(values))[0]).dropna()
    return len(clock_s) > 1 and np.ptp(clock_s) <= 3600 and clock_s.nunique() <= 2


def _tells_time(values: pd.Series) -> bool:
    """Say whether a column of clock times moves, and goes beyond the time that a fix can take."""
    return not _is_still(values) and bool((read_clock(sample(values))[0] > LONGEST_FIX_S).any())


def _refuse_moving_clock(table: pd.DataFrame, known: list[Hashable], still: Hashable) -> None:
    for name, values in table.drop(columns=known).select_dtypes(exclude="geometry").items():
        cells = sample(values)
        if len(cells) and ":" in cells.iloc[0] and _kind(values) == "clock" and _tells_time(values):
            raise InputError(
                f"The time of day in {still!r} never changes, but that in {name!r} does. "
                + TIME_OPTION
            )


def _kind(values: pd.Series) -> str | None:
    """Say whether a column holds a "date", a "clock" or "both"."""
    cells = sample(values)
    if cells.empty:
        return None
    times = rough_times(cells).dropna()
    if cells.str.fullmatch(r"\d\d?\.\d\d?\.\d\d").mean() > 0.5:  # 13.01.22 could be either.
        is_time = "time" in (name := plain_name(values.name)) and "date" not in name
        return "date" if len(times) > DATE_SHARE * len(cells) and not is_time else "clock"
    times = times[times.dt.year > 1904]  # A spreadsheet may give a clock the date of its day 0.
    clock_s = pd.Series(read_clock(cells)[0]).dropna()
    if len(times) <= len(clock_s) / 2:
        return "clock" if len(clock_s) else None
    is_midnight = clock_s == 0 if len(clock_s) else times == times.dt.normalize()
    return "date" if is_midnight.all() else "both"
