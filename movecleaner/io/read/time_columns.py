"""Choose the column, or the columns, that hold the time of each fix."""

import re
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import SAMPLE_CELLS, sample, to_numbers
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.header import ZONE_IN_TITLE
from movecleaner.io.read.time_source import (
    DATE_PARTS,
    DAY_OF_YEAR,
    HOUR,
    MINUTE,
    QUALIFIERS,
    SECOND,
    ZONE_IN_NAME,
    TimeSource,
    parts_named,
)
from movecleaner.io.read.times import UNIX_S, lacks_zone, read_clock, read_times
from movecleaner.tables import words
from movecleaner.tables.columns import ALIASES, describe_columns, matching, named, plain_name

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
PLAIN_WORDS = QUALIFIERS | words.TIME | words.FILLERS | {"stamp", "local", "lmt"}
LONGEST_FIX_S = 900  # A column of shorter times holds how long each fix took.
DATE_SHARE = 0.8  # Of a column of dates. Fewer clock times, such as 13.01.22, pass for dates.
TIME_OPTION = "Name the column with time= (--time), or a date and a time as 'Date+Time'."


def no_time_column(table: pd.DataFrame) -> NoFixesError:
    """Return the error for a table without a time, which names a column that would serve."""
    spelled = [name for name in table if _spells_dates(table[name])]
    advice = spelled and f"If {spelled[0]!r} holds it, give time={spelled[0]!r} (--time)."
    listed = describe_columns(table)
    return NoFixesError(f"No time column was recognised among {listed}. {advice or TIME_OPTION}")


def has_times(table: pd.DataFrame) -> bool:
    """Say whether any column is named as a time is, or holds dates."""
    is_named = _known_columns(table) or any(words.suggests(n, words.TIME) for n in table)
    others = (n for n in table if words.OF_SOMETHING_ELSE.isdisjoint(words.words(n)))
    return bool(is_named or _date_parts(table) or any(_spells_dates(table[n]) for n in others))


def find_time(table: pd.DataFrame) -> TimeSource:
    """Return the columns that really hold the time: by their names, their words or their values."""
    known = _known_columns(table)
    sources = list(_sources(table, known))
    if all(source.is_local() for source in sources):
        likely = _likely_columns(table, known)
        if sources:  # Only a time that says UTC outranks a local one.
            likely = [name for name in likely if words.suggests(name, words.UTC)]
        elif dates := {_family(name) for name in known if _kind(table[name]) == "date"}:
            likely = [name for name in likely if _is_partner(name, dates)]
        wider = list(_sources(table, [*known, *likely]))
        sources = [source for source in wider if not source.is_local()] or sources or wider
        _refuse_rivals(table, sources)
    if not sources:
        return _dates_alone(table, [*known, *_likely_columns(table, known)])
    best = sources[0]
    # A spreadsheet drops the seconds of a date with a time, but not those of a time alone.
    rows = _some_rows(table)
    for other in (source for source in sources if source != best):
        rough, fine = read_times(*best.cells(rows)), read_times(*other.cells(rows))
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
        if lacks_zone(*cells):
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


def _likely_columns(table: pd.DataFrame, known: list[Hashable]) -> list[Hashable]:
    """Return other columns that may hold the fix's time, best first."""
    unlikely = words.OF_THE_MESSAGE | words.OF_SOMETHING_ELSE
    others = [n for n in table if n not in known and unlikely.isdisjoint(words.words(n))]
    worded = [name for name in others if words.suggests(name, words.TIME)]
    # A number such as 43200 is a spreadsheet's day only if the name can mean nothing else.
    worded = [n for n in worded if _is_partner(n, set()) or not _holds_small_numbers(table[n])]
    # Under any other name, a time must be spelled out, and change from row to row.
    valued = [n for n in others if n not in worded and _spells_dates(table[n])]
    valued = [n for n in valued if sample(table[n]).nunique() > len(sample(table[n])) / 2]
    return sorted([*worded, *valued], key=_rank)


def _rank(name: Hashable) -> tuple[bool, ...]:
    own = set(words.words(name))
    is_worded, is_plain = words.suggests(name, words.TIME), own <= PLAIN_WORDS
    return not is_worded, not is_plain, not own & words.OF_THE_FIX, not own & words.UTC


def _holds_small_numbers(values: pd.Series) -> bool:
    return bool((to_numbers(sample(values)) < UNIX_S[0]).any())


def _spells_dates(values: pd.Series) -> bool:
    """Say whether a column holds dates. A number alone, such as a serial, could be anything."""
    if values.dtype.kind != "O" or values.dtype.name == "geometry":
        return values.dtype.kind == "M"
    cells = sample(values)
    spelled = cells[cells.str.contains(r"\d[-/. ]\w+[-/. ,]+\d")]
    return len(spelled) > 0 and read_times(spelled).count() > DATE_SHARE * len(cells)


def _refuse_rivals(table: pd.DataFrame, sources: list[TimeSource]) -> None:
    """Raise if two columns are as likely as each other to be the time, and disagree."""
    rows = _some_rows(table)
    for other in sources[1:]:
        best = sources[0]
        if _rank(other.names[0]) == _rank(best.names[0]) and not other.is_local():
            lags = read_times(*best.cells(rows)) - read_times(*other.cells(rows))
            if lags.abs().median() > pd.Timedelta(minutes=1):
                raise InputError(
                    f"The time may be in {best} or in {other}. Name it, as in "
                    f"time={'+'.join(map(str, best.names))!r} (--time)."
                )


def _date_parts(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns of year, month and day, or of year and day of the year."""
    year, month, day, of_year = (parts_named(table, p)[:1] for p in (*DATE_PARTS, DAY_OF_YEAR))
    if year and month and day:
        return year + month + day
    if day and not of_year and (to_numbers(table[day[0]]) > 31).any():
        of_year = day
    return year + of_year if year and of_year else []


def _dates_alone(table: pd.DataFrame, names: list[Hashable]) -> TimeSource:
    """Return the columns of a table that has no time of day, or raise."""
    if date := [name for name in names if _kind(table[name]) == "date"][:1] or _date_parts(table):
        _refuse_unknown_clock(table, TimeSource(date))
        return TimeSource(date)
    if names:
        raise no_times(table, TimeSource(names[:1]))
    raise no_time_column(table)


def _sources(table: pd.DataFrame, known: list[Hashable]) -> Iterator[TimeSource]:
    """Yield the ways to a date with its time of day, best first."""
    kinds = {name: _kind(table[name]) for name in known}
    # A time of day that never changes is an offset or a filler. Prefer one that does change.
    still = [name for name in known if kinds[name] in ("clock", "both") and _is_still(table[name])]
    if any(kinds[name] == "clock" and _tells_time(table[name]) for name in known):
        kinds |= {name: "date" if kinds[name] == "both" else None for name in still}
    elif still and not any(kinds[name] == "both" for name in known if name not in still):
        _refuse_moving_clock(table, known, still[0])
    dates = [[name] for name in known if kinds[name] == "date"]
    clocks = [[name] for name in known if kinds[name] == "clock"]
    # "Sunrise time" is no partner for "Date", but "Pass time" is for "Pass date".
    families = {_family(date[0]) for date in dates}
    clocks = [c for c in clocks if c[0] in _known_columns(table) or _is_partner(c[0], families)]
    hour, minute, second = (parts_named(table, part)[:1] for part in (HOUR, MINUTE, SECOND))
    dates += filter(None, [_date_parts(table)])
    clocks += [hour + minute + second] if hour and minute else []
    for name in known:
        if kinds[name] == "both":
            yield TimeSource([name])
        elif kinds[name] == "date" and clocks:
            yield TimeSource([name], _partner(name, clocks))
        elif [name] in clocks and dates:
            yield TimeSource(_partner(name, dates), [name])
    if dates and clocks:
        yield TimeSource(dates[-1], clocks[-1])


def _partner(name: Hashable, others: list[list[Hashable]]) -> list[Hashable]:
    """Return LMT_Time for LMT_Date, and failing such a match the best of `others`."""
    return next((other for other in others if _family(other[0]) == _family(name)), others[0])


def _family(name: Hashable) -> tuple[str, ...]:
    """Return the words that a date's column shares with its clock's: "lmt" for LMT_Date."""
    return tuple(w for w in words.words(name) if w not in words.DATE | words.CLOCK | words.FILLERS)


def _is_partner(clock: Hashable, families: set[tuple[str, ...]]) -> bool:
    return _family(clock) in families or set(words.words(clock)) <= PLAIN_WORDS


def _refuse_unknown_clock(table: pd.DataFrame, dates: TimeSource) -> None:
    """Raise rather than put all of a day's fixes at midnight."""
    for name, values in table.drop(columns=dates.names).select_dtypes(exclude="geometry").items():
        cells = sample(values)
        if cells.empty or not (parts_named([name], HOUR) or _kind(values) in ("clock", "both")):
            if len(cells) and re.search("time|hour", plain_name(name)) and _kind(values) is None:
                raise InputError(
                    f"{dates} holds dates alone, and no time of day can be read in {name!r}, "
                    f"which holds {cells.iloc[0]!r}. Write it as 14:05:00. If the dates will do, "
                    f"give time={'+'.join(map(str, dates.names))!r} (--time)."
                )
        elif re.search("time|hour|hr", plain_name(name)) or ":" in cells.iloc[0]:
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
    times = read_times(cells).dropna()
    if cells.str.fullmatch(r"\d\d?\.\d\d?\.\d\d").mean() > 0.5:  # 13.01.22 could be either.
        is_time = "time" in (name := plain_name(values.name)) and "date" not in name
        return "date" if len(times) > DATE_SHARE * len(cells) and not is_time else "clock"
    if cells.str.fullmatch(r"\d{6}").mean() > 0.5:  # So could 130122, which is more often a clock.
        if words.suggests(values.name, words.DATE) and len(times) > DATE_SHARE * len(cells):
            return "date"
        times = times[:0]
    times = times[times.dt.year > 1904]  # A spreadsheet may give a clock the date of its day 0.
    clock_s = pd.Series(read_clock(cells)[0]).dropna()
    if len(times) <= len(clock_s) / 2:
        return "clock" if len(clock_s) else None
    is_midnight = clock_s == 0 if len(clock_s) else times == times.dt.normalize()
    return "date" if is_midnight.all() else "both"
