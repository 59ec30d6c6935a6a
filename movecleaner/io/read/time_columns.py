"""Choose the column, or the columns, that hold the time of each fix."""

import re
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import sample, to_numbers
from movecleaner.io.files import NoFixesError
from movecleaner.io.read.grid import ROLE_NAMES
from movecleaner.io.read.options import Options, column
from movecleaner.io.read.time_source import QUALIFIERS, ZONE_IN_NAME, TimeSource, part_named
from movecleaner.io.read.times import UNIX_S, read_clock, read_times
from movecleaner.tables import words
from movecleaner.tables.columns import CHOSEN, describe_columns, matching, named, plain_name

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


def time_source(table: pd.DataFrame, options: Options) -> TimeSource:
    """Return the columns of the time: those that were named, or else the best."""
    if not options.time and (chosen := table.attrs.get(CHOSEN["time"])) in table.columns:
        source = TimeSource([chosen])
    else:
        source = _named_source(table, options) if options.time else _best_source(table)
        source.require_zone(table, options.tz)
    if len(table) and read_times(*source.cells(table)).isna().all():
        raise _no_times(table, source)
    return source


def require_times(table: pd.DataFrame) -> None:
    """Raise unless some column is named as a time is, or holds dates."""
    is_named = _known_columns(table) or any(words.suggests(n, words.TIME) for n in table)
    others = (n for n in table if words.OF_SOMETHING_ELSE.isdisjoint(words.words(n)))
    if not (is_named or _date_parts(table) or any(_spells_dates(table[n]) for n in others)):
        raise _no_time_column(table)


def _no_time_column(table: pd.DataFrame) -> NoFixesError:
    spelled = [name for name in table if _spells_dates(table[name])]
    advice = spelled and f"If {spelled[0]!r} holds it, give time={spelled[0]!r} (--time)."
    listed = describe_columns(table)
    return NoFixesError(f"No time column was recognised among {listed}. {advice or TIME_OPTION}")


def _no_times(table: pd.DataFrame, source: TimeSource) -> InputError:
    example = " ".join(cell for name in source.names for cell in sample(table[name]).iloc[:1])
    usual = f"Times should look like 2024-03-31 14:05:00 or 31/03/2024 2:05 PM. {TIME_OPTION}"
    advice = next((cause for look, cause in CAUSES.items() if re.search(look, example)), usual)
    held = repr(example) if example else "nothing"
    return InputError(f"No time can be read in {source}, which holds {held}. {advice}")


def _named_source(table: pd.DataFrame, options: Options) -> TimeSource:
    """Part the named columns into date and clock. A date is one column, or two or three parts."""
    if isinstance(options.time, str) and options.time in table.columns:
        return TimeSource([options.time])
    names = [column(table, "time", name) for name in options.time_names]
    second = names[1:2]
    n_date = 1 if len(names) < 3 or part_named(second, "hour") else 3
    if second and part_named(names[:1], "year") and not part_named(second, "month"):
        is_day = part_named(second, "day") or part_named(second, "day of year")
        n_date = 2 if is_day or (to_numbers(table[names[1]]) > 12).any() else n_date
    return TimeSource(names[:n_date], names[n_date:])


def _best_source(table: pd.DataFrame) -> TimeSource:
    """Find the time by the columns' names, and failing those by their words and values."""
    known = _known_columns(table)
    sources = list(_sources(table, known))
    if all(source.is_local() for source in sources):
        likely = every_likely = _likely_columns(table, known)
        if sources:  # Only a time that says UTC outranks a local one.
            likely = [name for name in likely if words.suggests(name, words.UTC)]
        elif dates := {_family(name) for name in known if _kind(table[name]) == "date"}:
            likely = [name for name in likely if _is_partner(name, dates)]
        wider = list(_sources(table, [*known, *likely]))
        if not (sources := [s for s in wider if not s.is_local()] or sources or wider):
            return _dates_alone(table, [*known, *every_likely])
        _refuse_rivals(table, *sources)
    best, *others = sources
    # A spreadsheet drops the seconds of a date with a time, but not those of a time alone.
    for other in (source for source in others if source != best):
        rough, fine = best.some_times(table).times, other.some_times(table).times
        if (fine.dt.second > 0).any() and (fine.dt.floor("min") == rough)[rough.notna()].all():
            return other
    return best


def _known_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns that are named as times are, best first."""
    zoned = [n for n in table if matching([ZONE_IN_NAME.sub("", str(n))], *ROLE_NAMES["time"])]
    known = dict.fromkeys([*named(table, *ROLE_NAMES["time"]), *zoned])
    return sorted(known, key=lambda n: (TimeSource([n]).is_local(), not TimeSource([n]).zone("")))


def _likely_columns(table: pd.DataFrame, known: list[Hashable]) -> list[Hashable]:
    """Return other columns that may hold the fix's time, best first."""

    def is_likely(name: Hashable, values: pd.Series) -> bool:
        # A number such as 43200 is a spreadsheet's day only if the name can mean nothing else.
        if words.suggests(name, words.TIME) and (
            _is_partner(name, set()) or not (to_numbers(sample(values)) < UNIX_S[0]).any()
        ):
            return True
        # Under any other name, a time must be spelled out, and change from row to row.
        return _spells_dates(values) and sample(values).nunique() > len(sample(values)) / 2

    unlikely = words.OF_THE_MESSAGE | words.OF_SOMETHING_ELSE
    others = [n for n in table if n not in known and unlikely.isdisjoint(words.words(n))]
    return sorted((name for name in others if is_likely(name, table[name])), key=_rank)


def _rank(name: Hashable) -> tuple[bool, ...]:
    own = set(words.words(name))
    is_worded, is_plain = words.suggests(name, words.TIME), own <= PLAIN_WORDS
    return not is_worded, not is_plain, not own & words.OF_THE_FIX, not own & words.UTC


def _spells_dates(values: pd.Series) -> bool:
    """Say whether a column holds dates. A number alone, such as a serial, could be anything."""
    if values.dtype.kind != "O" or values.dtype.name == "geometry":
        return values.dtype.kind == "M"
    cells = sample(values)
    spelled = cells[cells.str.contains(r"\d[-/. ]\w+[-/. ,]+\d")]
    return len(spelled) > 0 and read_times(spelled).count() > DATE_SHARE * len(cells)


def _refuse_rivals(table: pd.DataFrame, best: TimeSource, *others: TimeSource) -> None:
    """Raise if two columns are as likely as each other to be the time, and disagree."""
    for other in others:
        if _rank(other.names[0]) == _rank(best.names[0]) and not other.is_local():
            lags = best.some_times(table).times - other.some_times(table).times
            if lags.abs().median() > pd.Timedelta(minutes=1):
                raise InputError(
                    f"The time may be in {best} or in {other}. Name it, as in "
                    f"time={best.option!r} (--time)."
                )


def _date_parts(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns of year, month and day, or of year and day of the year."""
    year, month, day = (part_named(table, part) for part in ("year", "month", "day"))
    if year and month and day:
        return year + month + day
    of_year = part_named(table, "day of year") or [n for n in day if any(to_numbers(table[n]) > 31)]
    return year + of_year if year and of_year else []


def _sources(table: pd.DataFrame, names: list[Hashable]) -> Iterator[TimeSource]:
    """Yield the ways to a date with its time of day, best first."""
    kinds = {name: _kind(table[name]) for name in names}
    # A time of day that never changes is an offset or a filler. Prefer one that does change.
    still = [name for name in names if kinds[name] in ("clock", "both") and _is_still(table[name])]
    if any(kinds[name] == "clock" and _tells_time(table[name]) for name in names):
        kinds |= {name: "date" if kinds[name] == "both" else None for name in still}
    elif still and not any(kinds[name] == "both" for name in names if name not in still):
        for name, values, cell in _other_columns(table, names):
            if ":" in cell and _kind(values) == "clock" and _tells_time(values):
                fault = f"The time of day in {still[0]!r} never changes, but that in {name!r} does."
                raise InputError(f"{fault} {TIME_OPTION}")
    dates = [[name] for name in names if kinds[name] == "date"]
    clocks = [[name] for name in names if kinds[name] == "clock"]
    # "Sunrise time" is no partner for "Date", but "Pass time" is for "Pass date".
    families = {_family(date[0]) for date in dates}
    clocks = [c for c in clocks if c[0] in _known_columns(table) or _is_partner(c[0], families)]
    hour, minute, second = (part_named(table, part) for part in ("hour", "minute", "second"))
    dates += filter(None, [_date_parts(table)])
    clocks += [hour + minute + second] if hour and minute else []
    for name in names:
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


def _dates_alone(table: pd.DataFrame, names: list[Hashable]) -> TimeSource:
    """Return the columns of dates, unless some other may hold their time of day."""
    date = [name for name in names if _kind(table[name]) == "date"][:1] or _date_parts(table)
    if not date:
        raise _no_times(table, TimeSource(names[:1])) if names else _no_time_column(table)
    dates = TimeSource(date)
    for name, values, cell in _other_columns(table, date):
        if part_named([name], "hour") or _kind(values) in ("clock", "both"):
            if re.search("time|hour|hr", plain_name(name)) or ":" in cell:
                raise InputError(
                    f"{dates} holds dates alone. The time of day may be in {name!r}, which holds "
                    f"{cell!r}. If so, give time={TimeSource(date, [name]).option!r} (--time), "
                    f"and if not, time={dates.option!r}."
                )
        elif re.search("time|hour", plain_name(name)) and _kind(values) is None:
            raise InputError(
                f"{dates} holds dates alone, and no time of day can be read in {name!r}, "
                f"which holds {cell!r}. Write it as 14:05:00. If the dates will do, "
                f"give time={dates.option!r} (--time)."
            )
    return dates


def _other_columns(
    table: pd.DataFrame, names: list[Hashable]
) -> Iterator[tuple[Hashable, pd.Series, str]]:
    """Yield the name, the values and a filled cell of each column but `names`."""
    for name, values in table.drop(columns=names).select_dtypes(exclude="geometry").items():
        yield from ((name, values, cell) for cell in sample(values).iloc[:1])


def _is_still(values: pd.Series) -> bool:
    """Say whether a column's times of day are all within the hour that summer time makes."""
    clock_s = pd.Series(read_clock(sample(values))[0]).dropna()
    return len(clock_s) > 1 and np.ptp(clock_s) <= 3600 and clock_s.nunique() <= 2


def _tells_time(values: pd.Series) -> bool:
    """Say whether a column of clock times moves, and goes beyond the time that a fix can take."""
    return not _is_still(values) and bool((read_clock(sample(values))[0] > LONGEST_FIX_S).any())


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
