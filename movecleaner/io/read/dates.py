"""The spellings of a date, and the order of its day, month and year."""

import re
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints
from movecleaner.errors import InputError
from movecleaner.tracks.clock import latest_possible_day

# What comes first in a date such as 03/04/05. With None, such dates are not read.
Order: TypeAlias = Literal["day", "month", "year", "any"] | None

WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
# A spreadsheet spells months in its user's language. Without these, April would be read and May
# lost. They are the starts that differ from English in the languages of Western Europe.
MONTHS = {
    "jan": "ene|gen|jän",
    "feb": "f[eé]v",
    "mar": "mär|mrz|mrt|maa",
    "apr": "a[bv]r",
    "may": "ma[gij]|mei",
    "jun": "giu|juin",
    "jul": "juil|lug",
    "aug": "ago|ao[uû]",
    "sep": "set",
    "oct": "o[ktu]t",
    "dec": "dez|déc|des|dic",
}
# Dates are matched as words, without their punctuation.
PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%Y day %j")
YEAR_FIRST = ("%y %m %d", "%y %b %d")
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
# A few garbled dates may suit the other order without casting doubt on the column.
GARBLED_ROWS, GARBLED_SHARE = 3, 0.1
FORMS: dict[Order, tuple[str, ...]] = {
    None: PLAIN_DATES,
    "day": PLAIN_DATES + DAY_FIRST,
    "month": PLAIN_DATES + MONTH_FIRST,
    "year": YEAR_FIRST + PLAIN_DATES,
    "any": PLAIN_DATES + DAY_FIRST + MONTH_FIRST + YEAR_FIRST,
}
# 24/05/01, 24/05/02 and 24/05/03 are three days in a row, or 24 May of three years. The year is
# taken to come first if that makes the span so many times shorter, in so many dates or more.
YEAR_FIRST_RATIO, YEAR_FIRST_DATES = 20, 3
DAYFIRST_OPTION = (
    "Give dayfirst=True or dayfirst=False (with the command, --dayfirst or --monthfirst)."
)


def date_order(counts: pd.Series, dayfirst: bool | None, yearfirst: bool | None = None) -> Order:
    """Return the order that the counted dates show, or None if none has one. Raise if in doubt."""
    if counts.empty:
        return None
    dates = counts.index.to_series().astype(object).reset_index(drop=True)
    words, rows = list(map(date_words, dates)), counts.to_numpy()
    readings = PLAIN_DATES, DAY_FIRST, MONTH_FIRST, YEAR_FIRST
    plain, by_day, by_month, by_year = (seconds_since_1970(words, forms) for forms in readings)
    by_day, by_month = (np.where(np.isnan(plain), s, np.nan) for s in (by_day, by_month))
    if yearfirst and np.isnan(by_year).all() and np.isfinite([by_day, by_month]).any():
        raise InputError(
            f"yearfirst is True, but dates such as {dates.iloc[0]!r} end with the year. "
            "Leave the option out."
        )
    if dayfirst is None and _is_year_first(dates, rows, by_year, [by_day, by_month], yearfirst):
        return "year"
    if np.isnan(by_day).all() and np.isnan(by_month).all():
        return None
    is_day_first = _is_day_first(dates, rows, by_day, by_month, dayfirst)
    ordered, swapped = (by_day, by_month) if is_day_first else (by_month, by_day)
    _refuse_half_converted(dates, plain, ordered, swapped)
    return "day" if is_day_first else "month"


def date_words(date: str) -> str:
    """Return a date's numbers and the start of its month's name.

    >>> date_words("Tue, 3 Sept. 2024"), date_words("20240903")
    ('3 sep 2024', '2024 09 03')
    """
    date = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", re.sub(WEEKDAY, "", date.lower()))
    date = re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", date.strip())
    date = re.sub(r"^((?:19|20)\d\d)\W?(\d{3})$", r"\1 day \2", date)
    return " ".join(w if w.isdigit() else _month(w) for w in re.findall(r"\d+|[^\W\d_]+", date))


def _month(word: str) -> str:
    return next((month for month, other in MONTHS.items() if re.match(other, word)), word[:3])


def seconds_since_1970(words: list[str], forms: tuple[str, ...]) -> Floats:
    """Read the `date_words` of some dates, each in the first form that fits it, or as NaN."""
    seconds, dates = np.full(len(words), np.nan), np.array(words, dtype=object)
    has_century = np.array([bool(re.search(r"\d{4}", date)) for date in words], dtype=bool)
    for form in forms:  # pandas would let a year of two digits pass for one of four.
        if (fits := np.isnan(seconds) & (has_century == ("%Y" in form))).any():
            days = pd.to_datetime(dates[fits], format=form, errors="coerce").to_numpy("M8[s]")
            seconds[fits] = (days - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return seconds


def _is_day_first(
    dates: pd.Series, counts: Ints, by_day: Floats, by_month: Floats, given: bool | None
) -> bool:
    """Go by the dates that fit one order only, such as 13/04/2024. Raise if in doubt."""
    only_day = np.isfinite(by_day) & np.isnan(by_month)
    only_month = np.isfinite(by_month) & np.isnan(by_day)
    for_day, for_month = counts[only_day].sum(), counts[only_month].sum()
    if given is not None:
        agree, differ = (only_day, only_month) if given else (only_month, only_day)
        most_garbled = min(GARBLED_ROWS, GARBLED_SHARE * counts.sum())
        if not agree.any() and counts[differ].sum() > most_garbled:
            raise InputError(
                f"dayfirst is {given}, but dates such as {dates[differ].iloc[0]!r} have the "
                f"{'month' if given else 'day'} first. Leave the option out."
            )
        return given
    if min(for_day, for_month) > min(GARBLED_ROWS, GARBLED_SHARE * max(for_day, for_month)):
        raise InputError(
            f"The dates have the day first in {dates[only_day].iloc[0]!r}, but the month first in "
            f"{dates[only_month].iloc[0]!r}. Write them all in one way, or say which kind to "
            f"read. {DAYFIRST_OPTION}"
        )
    if (either := np.abs(by_day - by_month) > 0).any():
        shown, other = (by_day, by_month) if for_day > for_month else (by_month, by_day)
        # One garbled date must not turn a week of fixes into a day in each of seven months.
        is_spread = np.ptp(shown[either]) > np.ptp(other[either])
        if max(for_day, for_month) <= GARBLED_ROWS * is_spread:
            raise InputError(
                f"No date shows whether {dates[either].iloc[0]!r} has the day or the month first. "
                + DAYFIRST_OPTION
                + " If the year comes first, give yearfirst=True (--yearfirst)."
                * (not re.search(r"\b\d{4}\b", dates[either].iloc[0]))
            )
    return bool(for_day > for_month)


def _is_year_first(
    dates: pd.Series, counts: Ints, by_year: Floats, others: list[Floats], given: bool | None
) -> bool:
    """Tell 24/05/01, 24/05/02, 24/05/03 from one day in each of three years. Raise if in doubt."""
    fits = np.isfinite(by_year)
    if given is not None or not fits.any():
        return bool(given and fits.any())
    read = [counts[np.isfinite(seconds)].sum() for seconds in others]
    if counts[fits].sum() < max(read):
        return False
    rivals = [seconds for seconds, n in zip(others, read, strict=True) if n == max(read)]
    shared = [(seconds, fits & np.isfinite(seconds)) for seconds in rivals]
    spans = [(np.ptp(by_year[both]), np.ptp(s[both])) for s, both in shared if both.any()]
    if spans and not np.any(spans):
        _refuse_lone_day(dates[fits].iloc[0], by_year[fits][0], [s[fits][0] for s in rivals])
    if not spans or not all(own < other for own, other in spans):
        return False
    is_plain = all(own * YEAR_FIRST_RATIO < other for own, other in spans)
    if is_plain and len(np.unique(by_year[fits])) >= YEAR_FIRST_DATES:
        return True
    raise InputError(
        f"Dates such as {dates[fits].iloc[0]!r} seem to start with the year. If so, give "
        f"yearfirst=True (--yearfirst). If not, say which order they have. {DAYFIRST_OPTION}"
    )


def _refuse_lone_day(date: str, by_year_s: float, others_s: list[float]) -> None:
    """Raise if a column's only date can start with its year, as tags write it, or end with it."""
    is_padded = re.fullmatch(r"\d\d \d\d \d\d", date_words(date))
    day = np.datetime64(int(by_year_s), "s").astype("datetime64[D]")
    is_past = day.astype(int) <= latest_possible_day()
    if is_padded and is_past and any(abs(other - by_year_s) > 0 for other in others_s):
        raise InputError(
            f"The only date, {date!r}, does not show whether the year comes first or last. If it "
            f"is {day}, give yearfirst=True (--yearfirst). If not, say which order it has. "
            f"{DAYFIRST_OPTION}"
        )


def _refuse_half_converted(dates: pd.Series, plain: Floats, read: Floats, swapped: Floats) -> None:
    """Raise if a spreadsheet took the dates that fit its own order, and left the rest as text."""
    converted = pd.DatetimeIndex(plain[np.isfinite(plain)].astype("datetime64[s]"))
    left = np.isfinite(read)
    could_swap = (converted.day <= 12).all() and (converted.day != converted.month).any()
    if could_swap and left.any() and np.isnan(swapped[left]).all():
        raise InputError(
            f"The dates are partly like {dates[left].iloc[0]!r} and partly like "
            f"{dates[np.isfinite(plain)].iloc[0]!r}, as when a spreadsheet has swapped day and "
            "month in some of them. Use the file as the tag wrote it."
        )
