import numpy as np
import pandas as pd
import pytest

from movecleaner import InputError
from movecleaner.io.read.times import parse_times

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
        "13/3/24, 14:05:09",
        "3/13/2024 2:05:09 PM",
        "13/3/2024 2:05:09 p.m.",
        "14:05:09 13-Mar-2024",
        "13-MAR-24 14:05:09,0",
        "Wednesday, March 13, 2024 14:05:09",
        "Wed Mar 13 14:05:09 2024",
        "3/13/2024 2:05:09\u202fPM",
        "13. März 2024 14:05:09",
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


def test_a_lone_day_is_read_where_only_one_order_can_be_meant():
    assert parse("13/03/24 14:05:09", dayfirst=True) == parse("03/13/24 14:05:09") == [INSTANT]
    assert parse("11/11/11")[0].year == 2011
    assert parse("13/03/98")[0].year == 1998


def test_one_garbled_date_does_not_unsettle_it():
    times = parse(*["13/4/2024"] * 20, "3/4/2024", "4/30/2024")
    assert (times[-2].month, times[-1]) == (4, pd.NaT)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3/4/2024", "4/4/2024"], "dayfirst"),
        (["13/4/2024", "4/14/2024"], "day first in '13/4/2024'"),
        (["24/05/01", "24/05/02"], "start with the year"),
        (["24/05/13 10:00", "24/05/13 11:00"], "only date.*If it is 2024-05-13, give yearfirst"),
        (["2024-12-04", "13/04/2024"], "swapped"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse(*cells)


def test_tz_applies_to_times_that_state_no_zone():
    cells = "2024-03-13 15:05:09", "2024-03-13 14:05:09Z", "1710338709", "2024-10-27 02:30"
    assert parse(*cells, tz="Europe/Berlin") == [INSTANT] * 3 + [pd.NaT]


@pytest.mark.parametrize(
    "months",
    [
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "jan feb mrt apr mei jun jul aug sep okt nov dec",
    ],
)
def test_months_as_a_spreadsheet_spells_them_abroad(months):
    times = parse(*(f"14:05:09 13-{month}-2024" for month in months.split()))
    assert times == [INSTANT.replace(month=month) for month in range(1, 13)]


def test_finnish_and_french_clocks():
    assert parse("13.3.2024 14.05", "13/03/2024 14h05") == [INSTANT.floor("min")] * 2


def test_clocks_whose_zeros_a_spreadsheet_took_off():
    times = parse_times(pd.Series(["2024-03-13"] * 3), pd.Series(["140509", "93000", "500"]))
    assert times.dt.strftime("%X").tolist() == ["14:05:09", "09:30:00", "00:05:00"]


def test_minutes_and_seconds_are_not_taken_for_hours_and_minutes():
    assert parse_times(pd.Series(["2024-03-13"]), pd.Series(["20:43,0"])).isna().all()


def test_one_garbled_date_does_not_settle_the_order():
    with pytest.raises(InputError, match="dayfirst"):
        parse("05/06/2024", "06/06/2024", "07/06/2024", "08/16/2024")
    assert parse("11/06/2024", "12/06/2024", "13/06/2024")[0].month == 6


def test_the_end_of_the_calendar_costs_only_its_row():
    cells = "2024-03-13 08:05:09", "9999-12-31 23:59:59"
    assert parse(*cells, tz="America/Denver") == [INSTANT, pd.NaT]
