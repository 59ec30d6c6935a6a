import numpy as np
import pandas as pd
import pytest

from movecleaner import InputError
from movecleaner.io.times import parse_times

INSTANT = pd.Timestamp("2024-03-13 14:05:09Z")


def parse(*cells, **options):
    return parse_times(pd.Series(cells), **options).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-13 14:05:09",
        "2024-03-13T14:05:09.000Z",
        "2024-03-13T15:35:09+01:30",
        "2024-03-13 09:05:09 -0500",
        "2024-03-13 14:05:09 UTC",
        "2024/03/13 16:05:09 GMT+2",
        "2024.03.13 14:05:09",
        "13.03.2024 14.05.09",
        "13/03/24, 14:05:09",
        "3/13/2024 2:05:09 PM",
        "13/3/2024 2:05:09 p.m.",
        "14:05:09 13-Mar-2024",
        "13-MAR-24 14:05:09,0",
        "Wednesday, March 13, 2024 14:05:09",
        "Wed Mar 13 14:05:09 2024",
        "20240313140509",
        "20240313T140509Z",
        "45364.58690972",
        "45364,58690972",
        "1710338709",
        "1710338709000",
    ],
)
def test_the_usual_spellings(text):
    assert parse(text) == [INSTANT]
    assert parse(text, "", "?")[0] == INSTANT


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%H:%M:%S %d-%b-%Y"])
def test_random_times_come_back(form):
    seconds = np.random.default_rng(0).integers(1.5e9, 1.7e9, 500)
    times = pd.Series(pd.to_datetime(seconds, unit="s", utc=True))
    assert parse_times(times.dt.strftime(form)).tolist() == times.tolist()


@pytest.mark.parametrize(
    "text",
    ["2024-02-30 10:00", "2024-03-13 25:00", "2024-03-13 10:61", "2024-03-13 10:00 EST", "7"],
)
def test_nonsense_is_not_read_as_something_else(text):
    assert parse(text, "2024-03-13 14:05:09") == [pd.NaT, INSTANT]


def test_a_date_and_a_clock():
    dates = pd.Series(["2024-03-13 00:00:00"] * 6)
    clocks = pd.Series(["14:05:09", "2:05:09 pm", "1899-12-30 14:05:09", "140509", "5.06", ""])
    assert parse_times(dates, clocks).tolist() == [INSTANT] * 4 + [pd.NaT] * 2


def test_one_date_settles_the_order_for_the_column():
    assert parse("3/4/2024", "13/4/2024")[0].month == 4
    assert parse("3/4/2024", "3/13/2024")[0].month == 3
    assert parse("4/4/2024")[0].month == 4
    assert parse("2024-03-04", dayfirst=True)[0].month == 3


def test_one_garbled_date_does_not_unsettle_it():
    times = parse(*["13/4/2024"] * 20, "3/4/2024", "4/30/2024")
    assert (times[-2].month, times[-1]) == (4, pd.NaT)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3/4/2024", "4/4/2024"], "dayfirst"),
        (["13/4/2024", "4/14/2024"], "day first in '13/4/2024'"),
        (["24/05/01", "24/05/02"], "start with the year"),
        (["2024-12-04", "13/04/2024"], "swapped"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse(*cells)


def test_tz_applies_to_times_that_state_no_zone():
    cells = "2024-03-13 15:05:09", "2024-03-13 14:05:09Z", "1710338709", "2024-10-27 02:30"
    assert parse(*cells, tz="Europe/Berlin") == [INSTANT] * 3 + [pd.NaT]
