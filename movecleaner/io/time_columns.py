"""Choose the column, or the columns, that hold the time of each fix."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import SAMPLE_CELLS, as_text, sample
from movecleaner.io.times import parse_times, read_clock, rough_times
from movecleaner.tracks.columns import ALIASES, describe_columns, named, plain_name

DATE_PARTS, CLOCK_PARTS = ("year", "month", "day"), ("hour", "minute", "second")
SAYS_UTC = re.compile(r"(utc|gmt)(?!_?\d)")  # But not "GMT+2".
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
        date, *more = (table[name] for name in self.date)
        if more:
            year, month, day = map(_whole, [date, *more])
            date = year.str.replace(r"^(\d\d)$", r"20\1", regex=True) + "-" + month + "-" + day
        if len(self.clock) < 2:
            return date, table[self.clock[0]] if self.clock else None
        hour, *more = (_whole(table[name]) for name in self.clock)
        return date, hour.str.cat(more, sep=":")

    def read(self, table: pd.DataFrame, dayfirst: bool | None, tz: str) -> pd.Series:
        """Return the times in UTC."""
        return parse_times(*self.cells(table), dayfirst=dayfirst, tz=self.zone(tz))

    def zone(self, tz: str) -> str:
        """Return `tz`, unless the columns' names say UTC."""
        return "UTC" if any(SAYS_UTC.search(plain_name(name)) for name in self.names) else tz


def _whole(values: pd.Series) -> pd.Series:
    return as_text(values).str.replace(r"\.0$", "", regex=True)


def find_time(table: pd.DataFrame, tz: str) -> TimeSource:
    """Return the best of the known columns that really holds times."""
    sources = list(_sources(table))
    if not sources:
        if not (names := named(table, *ALIASES["time"], *ALIASES["local_time"])):
            raise InputError(
                f"No time column was recognised among {describe_columns(table)}. {TIME_OPTION}"
            )
        raise no_times(table, TimeSource(names[:1]))
    best = sources[0]
    if tz == "UTC" and set(best.names) & set(named(table, *ALIASES["local_time"])):
        raise InputError(
            f"Its only time, in {best}, is local. Give the zone with tz= (--tz), as in "
            "tz='Europe/Berlin'. If that is UTC after all, give tz='GMT'."
        )
    # A spreadsheet drops the seconds of a date with a time, but not those of a time alone.
    rows = table.iloc[:: len(table) // SAMPLE_CELLS + 1]
    for other in (source for source in sources if source != best):
        rough, fine = rough_times(*best.cells(rows)), rough_times(*other.cells(rows))
        if (fine.dt.second > 0).any() and (fine.dt.floor("min") == rough)[rough.notna()].all():
            return other
    return best


def no_times(table: pd.DataFrame, source: TimeSource) -> InputError:
    """Return the error for columns in which no time can be read."""
    samples = [sample(table[name]) for name in source.names]
    example = " ".join(cells.iloc[0] for cells in samples if len(cells))
    return InputError(
        f"No time can be read in {source}, which holds {repr(example) if example else 'nothing'}. "
        f"Times should look like 2024-03-31 14:05:00 or 31/03/2024 2:05 PM. {TIME_OPTION}"
    )


def _sources(table: pd.DataFrame) -> Iterator[TimeSource]:
    """Yield the ways to a time, best first."""
    known = named(table, *ALIASES["time"], *ALIASES["local_time"])
    kinds = {name: _kind(table[name]) for name in known}
    dates = [[name] for name in known if kinds[name] == "date"]
    clocks = [[name] for name in known if kinds[name] == "clock"]
    date_parts, clock_parts = (
        [name for part in parts for name in named(table, part)[:1]]
        for parts in (DATE_PARTS, CLOCK_PARTS)
    )
    dates += [date_parts] if len(date_parts) == 3 else []
    clocks += [clock_parts] if named(table, "hour") and named(table, "minute") else []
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
            raise InputError(
                f"{dates} holds dates alone. The time of day may be in {name!r}, which holds "
                f"{cells.iloc[0]!r}. {TIME_OPTION}"
            )


def _kind(values: pd.Series) -> str | None:
    """Say whether a column holds a "date", a "clock" or "both"."""
    cells = sample(values)
    if cells.empty:
        return None
    times = rough_times(cells).dropna()
    times = times[times.dt.year > 1904]  # A spreadsheet may give a clock the date of its day 0.
    clock_s = pd.Series(read_clock(cells)[0]).dropna()
    if len(times) <= len(clock_s) / 2:
        return "clock" if len(clock_s) else None
    is_midnight = clock_s == 0 if len(clock_s) else times == times.dt.normalize()
    return "date" if is_midnight.all() else "both"
