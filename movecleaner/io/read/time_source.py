"""The columns that together make a time, and how their cells are joined."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from movecleaner.io.cells import TEXT, as_text, sample, to_numbers
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, matching, named

DATE_PARTS = ("year", "yr"), ("month", "mon"), ("day",)
DAY_OF_YEAR = ("day_of_year", "julian_day", "julian_date", "julian", "jday", "yday", "doy")
HOUR = ("hour", "hours", "hr")
MINUTE = ("minute", "minutes", "min")
SECOND = ("second", "seconds", "sec")
HALF_OF_DAY = ("am_pm", "ampm", "meridiem")
# "GMT" or "UTC+05:30", but not R's "GMT.2", which has lost its sign.
ZONE_IN_NAME = re.compile(r"(?i)(?:utc|gmt)(?:\s*([+-])\s*([01]?\d)(?::?([0-5]\d))?)?(?![\W_]*\d)")
QUALIFIERS = words.OF_THE_FIX | words.UTC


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
        if len(more) == 1:
            date = _from_day_of_year(date, more[0])
        elif more:
            year, month, day = map(_whole, [date, *more])
            date = year.str.replace(r"^(\d\d)$", r"20\1", regex=True) + "-" + month + "-" + day
        if not self.clock:
            return date, None
        if len(self.clock) == 1 and not parts_named(self.clock, HOUR):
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
        is_named = matching(self.names, *ALIASES["local_time"]) or any(
            map(words.is_local, self.names)
        )
        return bool(is_named) or self.zone("UTC") != "UTC"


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


def parts_named(names: Iterable[Hashable], aliases: Sequence[str]) -> list[Hashable]:
    """Return the columns of one part of a time, such as "Hour", or failing that "GMT Hour"."""
    bare = {n: "_".join(w for w in words.words(n) if w not in QUALIFIERS) for n in names}
    return matching(bare, *aliases) or [n for n in bare if matching([bare[n]], *aliases)]
