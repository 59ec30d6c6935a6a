"""The columns that together make a time, how their cells are joined, and their zone."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import SAMPLE_CELLS, TEXT, as_text, sample, to_numbers
from movecleaner.io.read.grid import ZONE_IN_TITLE
from movecleaner.io.read.times import Written, written_times
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, matching, named

PARTS = {
    "year": ("year", "yr"),
    "month": ("month", "mon"),
    "day": ("day",),
    "day of year": ("day_of_year", "julian_day", "julian_date", "julian", "jday", "yday", "doy"),
    "hour": ("hour", "hours", "hr"),
    "minute": ("minute", "minutes", "min"),
    "second": ("second", "seconds", "sec"),
}
HALF_OF_DAY = ("am_pm", "ampm", "meridiem")
# "GMT" or "UTC+05:30", but not R's "GMT.2", which has lost its sign.
ZONE_IN_NAME = re.compile(r"(?i)(?:utc|gmt)(?:\s*([+-])\s*([01]?\d)(?::?([0-5]\d))?)?(?![\W_]*\d)")
ZONE_COLUMNS = ("time_zone", "utc_offset", "gmt_offset")
NO_OFFSET = r"(?:etc/)?(?:utc|gmt|z)?[-+ 0:.,]*"
QUALIFIERS = words.OF_THE_FIX | words.UTC


class TimeSource(NamedTuple):
    """The columns that make a date, with or without its time, and those that make a clock."""

    date: Sequence[Hashable]
    clock: Sequence[Hashable] = ()

    @property
    def names(self) -> list[Hashable]:
        return [*self.date, *self.clock]

    @property
    def option(self) -> str:
        """The columns as a user would name them: "Date+Time"."""
        return "+".join(map(str, self.names))

    def __str__(self) -> str:
        return " + ".join(map(repr, self.names))

    def cells(self, table: pd.DataFrame) -> tuple[pd.Series, pd.Series | None]:
        """Return the cells of the date, and of the clock if that is apart."""
        date, *more = (table[name] for name in self.date)
        if len(more) == 1:
            date = _from_day_of_year(date, more[0])
        elif more:
            year, month, day = map(_whole, [date, *more])
            date = year.str.replace(r"^(\d\d)$", r"20\1", regex=True) + "-" + month + "-" + day
        clock, *more = [table[name] for name in self.clock] or [None]
        if more:
            clock = _whole(clock).str.cat(list(map(_whole, more)), sep=":")
        elif part_named(self.clock, "hour"):
            clock = _whole(clock).str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
        after = table.columns.get_loc(self.names[-1]) + 1
        for name in [*named(table, *HALF_OF_DAY), *table.columns[after : after + 1]]:
            cells = sample(table[name]) if table[name].dtype == TEXT else pd.Series()
            if len(cells) and cells.str.fullmatch(r"[ap]\.?m\.?", case=False).all():
                # AM and PM have a column of their own.
                whole = as_text(date if clock is None else clock) + " " + as_text(table[name])
                return (whole, None) if clock is None else (date, whole)
        return date, clock

    def some_times(self, table: pd.DataFrame) -> Written:
        """Return the times of some rows from all over a table."""
        return written_times(*self.cells(table.iloc[:: len(table) // SAMPLE_CELLS + 1]))

    def zone(self, tz: str) -> str:
        """Return the zone that the columns' names state, as "Time (GMT+2)" does, or else `tz`."""
        for name in reversed(self.names):
            if stated := ZONE_IN_NAME.search(str(name)):
                sign, hours, minutes = stated.groups("00")
                return f"{sign}{hours:0>2}:{minutes}" if int(hours + minutes) else "UTC"
        return tz

    def is_local(self) -> bool:
        """Say whether the columns' names say that they are not in UTC."""
        is_listed = bool(matching(self.names, *ALIASES["local_time"]))
        return is_listed or any(map(words.is_local, self.names)) or self.zone("UTC") != "UTC"

    def require_zone(self, table: pd.DataFrame, tz: str, option: str = "--tz") -> None:
        """Raise rather than take times for UTC if they state no zone, and the file hints at one."""
        if tz != "UTC" or self.zone(""):
            return
        hints = ["is local"] if self.is_local() else []
        for name in named(table, *ZONE_COLUMNS):
            if not sample(table[name]).str.fullmatch(NO_OFFSET, case=False).all():
                hints.append(f"may be in the zone of {name!r}")
        if title := table.attrs.get(ZONE_IN_TITLE):
            hints.append(f"may be in the zone of the title {title!r}")
        if hints and self.some_times(table).wall.count():
            raise InputError(
                f"The time in {self} {hints[0]}. Give the zone with tz= ({option}), as in "
                "tz='Europe/Berlin'. If the time is in UTC after all, give tz='GMT'."
            )


def _whole(values: pd.Series) -> pd.Series:
    return as_text(values).str.replace(r"\.0$", "", regex=True)


def _from_day_of_year(year: pd.Series, day: pd.Series) -> pd.Series:
    """Return times, of which 1 January is day 1. A fraction of a day is its time."""
    years = pd.Series(to_numbers(year), year.index)
    years = _whole(years.mask(years < 100, years + 2000))
    new_year = pd.to_datetime(years, format="%Y", errors="coerce")
    days = pd.Series(to_numbers(day), year.index).where(lambda d: d.between(1, 367))
    times = new_year + pd.to_timedelta(((days - 1) * 86_400).round(), unit="s")
    return times.where(times.dt.year == new_year.dt.year)


def part_named(names: Iterable[Hashable], part: str) -> list[Hashable]:
    """Return any column of a part of a time: "Hour", or failing that "GMT Hour"."""
    bare = {n: "_".join(w for w in words.words(n) if w not in QUALIFIERS) for n in names}
    found = matching(bare, *PARTS[part]) or [n for n in bare if matching([bare[n]], *PARTS[part])]
    return found[:1]
