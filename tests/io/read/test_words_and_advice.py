"""Columns known by their words, the rarer spellings, and advice that works when it is followed."""

import re
from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
from samples import walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.tables.quality import quality_arrays

TIME = pd.Timestamp("2024-03-13 14:05Z")
OPTION = r"""\b([a-z]+)=(True|False|'[^']*'|\[[^]]*\]|\{[^}]*\})"""


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "tag.csv").write_text(text, encoding="utf-8")
        return mc.read(tmp_path / "tag.csv", **options)

    return read_text


def first(fixes):
    point = fixes.to_crs(4326).geometry[0]
    return fixes.move.time[0], round(point.x, 4), round(point.y, 4)


@pytest.mark.parametrize(
    "text",
    [
        "Datum;Uhrzeit;Länge;Breite\n13.03.2024;14:05;-9,05;47,75",
        "obsTime,GPSLONDD,GPSLATDD\n2024-03-13 14:05,-9.05,47.75",
        "when,lon2,lat2,lon1,lat1\n2024-03-13 14:05,1,2,-9.05,47.75",
        "time,Lon (W),Lat (N)\n2024-03-13 14:05,9.05,47.75",
        "time,fix_lon,fix_lon_dir,fix_lat\n2024-03-13 14:05,9.05,W,47.75",
        "time,release_lon,release_lat,kf_lon,kf_lat\n2024-03-13 14:05,1,2,-9.05,47.75",
        "MsgDate,MsgTime,PassDate,PassTime,lon,lat\n14-Mar-2024,1:00,13-Mar-2024,14:05,-9.05,47.75",
        "uploaded_at,time_at_fix,time_to_fix,lon,lat\n2024-04-01 1:00,1710338700,9,-9.05,47.75",
        "Local Time,Sample UTC,lon,lat\n2024-03-13 15:05,2024-03-13 14:05,-9.05,47.75",
        "Year,Julianday,Hour,Minute,FixTime,lon,lat\n24,73,14,5,30,-9.05,47.75",
        "GMT Year,GMT Day,GMT Time,lon,lat\n2024,073,14:05,-9.05,47.75",
        "dt,when,x,y,lon_kf,lat_kf\n43200.5,2024-03-13 14:05,-9.05,47.75,1,2",
        "DATE,TIME,lon,lat\n240313,140500,-9.05,47.75\n240314,101010,9,47\n240315,111111,9,47",
        "year,doy,lon,lat\n2024,73.586806,-9.05,47.75",
        "time,lon,lat\n2024-073 14:05,-9.05,47.75",
        "time,lon,lat\n2024-03-13 14:05,00903.0000W,4745.0000N",
        "time,lon,E/W,lat,N/S\n2024-03-13 14:05,903.0,W,4745.0,N",
        "time,lon,lat\n24/03/13 14:05,-9.05,47.75\n24/03/14 1:00,9,47\n24/03/15 1:00,9,47",
    ],
)
def test_names_and_spellings_that_no_list_holds(read, text):
    assert first(read(text)) == (TIME, -9.05, 47.75)


def test_minutes_near_the_equator_are_known_by_their_zeros(read):
    assert first(read("time,lon,lat\n2024-03-13 14:05,00130.0E,0015.0S")) == (TIME, 1.5, -0.25)


def test_tags_and_quality_are_known_by_their_words(read):
    fixes = read("time,lon,lat,Logger No.,nb_sats,GPS_HDOP_value\n2024-03-13,9,47,007,6/8,1.5")
    assert fixes.move.track_id[0] == "007"
    assert quality_arrays(fixes) == {"satellites": 6, "dop": 1.5}


@pytest.mark.parametrize(
    ("text", "n_options"),
    [
        ("2024-03-13 14:05,47.75,-9.05\n2024-03-13 15:05,47.76,-9.06", 1),
        ("time,lon,lat\n24/03/13 14:05,-9.05,47.75\n24/03/14 14:05,-9.05,47.75", 1),
        ("time,lon,lat\n13/03/2024 14:05,-9.05,47.75\n3/14/2024 14:05,-9.05,47.75", 1),
        ("DateTime_CET,lon,lat\n2024-03-13 15:05,-9.05,47.75", 1),
        ("time,raw_lon,raw_lat,kf_lon,kf_lat\n2024-03-13 14:05,-9.05,47.75,1,2", 2),
        ("a_time,b_time,lon,lat\n2024-03-13 14:05,2024-03-13 18:00,-9.05,47.75", 1),
        ("date,klo,lon,lat\n2024-03-13,14:05,-9.05,47.75", 1),
        ("year,doy,hour,lon,lat\n2024,73,14:05,-9.05,47.75", 1),
        ("Local Time,tide_time,lon,lat\n2024-03-13 15:05,2024-03-13 18:00,-9.05,47.75", 1),
        ("received,lon,lat\n2024-03-13 14:05,-9.05,47.75", 1),
    ],
)
def test_advice_works_when_it_is_followed(read, text, n_options):
    with pytest.raises(mc.InputError) as refusal:
        read(text)
    advised = re.findall(OPTION, str(refusal.value))[:n_options]
    assert first(read(text, **{k: literal_eval(v) for k, v in advised})) == (TIME, -9.05, 47.75)


def test_the_advice_on_coordinates_in_the_wrong_order_works(read):
    text = "time,lon,lat\n2024-03-13 14:05,47.75,-120.5"
    with pytest.raises(mc.InputError, match="lon='lat', lat='lon'"):
        read(text)
    assert first(read(text, lon="lat", lat="lon")) == (TIME, -120.5, 47.75)


@pytest.mark.parametrize("cell", ["2,295.5", "2.295,5", "2\xa0295,5"])
def test_a_stated_error_may_have_marks_between_its_thousands(read, cell):
    fixes = read(f"time;lon;lat;error_m\n2024-03-13;9;47;{cell}")
    assert quality_arrays(fixes) == {"error_m": 2295.5}


def test_failed_fixes_at_zero_do_not_hide_unreadable_coordinates(read):
    with pytest.raises(mc.InputError, match="No coordinate"):
        read("time,lon,lat\n2024-03-13,0,0\n2024-03-14,(9.05),47")


def test_no_option_takes_the_first_fix_for_a_header(read):
    text = "2024-03-13 14:05,47.75,-9.05\n2024-03-13 15:05,47.76,-9.06"
    with pytest.raises(mc.InputError, match=r"no header.*names="):
        read(text, time="2024-03-13 14:05", lon="-9.05", lat="47.75")


@pytest.mark.parametrize(
    "text",
    [
        "Archival results\nCreated 11.08.20\n2024-03-13 14:05;47,75;-9,05",
        "a,b,c\n2024-03-13 14:05,47.75,-9.05",
        "13-03-2024,14:05:00\t47.75\t-9.05",
        "2024-03-13T14:05  47.75  -9.05",
    ],
)
def test_names_stand_for_a_header(read, text):
    fixes = read(text, names=["time", "lat", "lon"])
    assert (len(fixes), *first(fixes)) == (1, TIME, -9.05, 47.75)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["time", "lat"]}, "gives 2 names, but its rows have 4 cells"),
        ({"names": 3}, "Give a list"),
        ({"columns": {"hdop": "Dilution"}}, "'Dilution', but there are only"),
        ({"columns": {"Dil": "hdop"}}, "a role, then its column"),
        ({"yearfirst": True, "dayfirst": True}, "Leave out dayfirst"),
        ({"yearfirst": True}, "end with the year"),
    ],
)
def test_options_that_cannot_be_meant(read, options, message):
    with pytest.raises(mc.InputError, match=message):
        read("time,lon,lat,Dil\n13/03/2024 14:05,9,47,2", **options)


def test_a_named_quality_column_outranks_others_and_survives_an_export(read, tmp_path):
    text = "time,lon,lat,pdop,Dil,Acc\n2024-03-13 14:05,9,47,9,2,1500"
    fixes = read(text, columns={"hdop": "dil", "ehpe": "Acc"})
    for table in fixes, mc.read(fixes.move.export(tmp_path / "out.parquet")):
        assert quality_arrays(table) == {"dop": 2, "error_m": 15}


def test_the_command_and_the_settings_take_the_new_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"24/03/13 14:{minute:02},47.75,9.0{minute},{minute}\n" for minute in range(1, 8))
    (tmp_path / "tag.csv").write_text("".join(rows))
    options = "--yearfirst --names time,lat,lon,Dil --column hdop=Dil --detector hdop<=5"
    for output, given in ("a", f"{options} --save-settings s.toml"), ("b", "--settings s.toml"):
        arguments = f"clean tag.csv -o {output}.parquet --movebank {output}.csv {given}"
        assert CliRunner().invoke(app, arguments.split()).exit_code == 0
        kept = mc.read(f"{output}.parquet")
        assert (kept["Dil"].tolist(), kept.move.time[4]) == ([1, 2, 3, 4, 5], TIME)


def on_days(days, seed=0, step_m=200.0):
    """Return two fixes on each of some days."""
    times = pd.DatetimeIndex(days).repeat(2) + pd.to_timedelta([6, 18] * len(days), unit="h")
    return walk(len(times), seed, step_m).assign(timestamp=times)


def swap(fixes):
    times = fixes["timestamp"]
    return fixes.assign(
        timestamp=[t.replace(month=t.day, day=t.month) if t.day <= 12 else t for t in times]
    )


@pytest.mark.parametrize(
    ("start", "n_days", "step"),
    [("2021-06-03", 20, "D"), ("2021-01-01", 365, "D"), ("2021-05-20", 40, "2D")],
)
def test_swapped_days_and_months_are_refused(start, n_days, step):
    fixes = on_days(pd.date_range(start, periods=n_days, freq=step))
    swapped = swap(fixes).sort_values("timestamp")
    with pytest.raises(mc.InputError, match=r"Day and month.*yearfirst=True"):
        mc.read(swapped)
    assert len(mc.read(swapped, yearfirst=True)) == len(mc.read(fixes))


def test_a_swap_shows_in_the_calendar_of_an_animal_that_stays_at_home():
    fixes = on_days(pd.date_range("2021-05-20", periods=60), step_m=0.01)
    with pytest.raises(mc.InputError, match="Day and month"):
        mc.read(swap(fixes))


@pytest.mark.parametrize("step_m", [0.01, 200])
def test_gaps_and_duty_cycles_are_not_taken_for_a_swap(step_m):
    year = pd.date_range("2021-01-01", "2021-12-31")
    schedules = [year[year.day.isin(days)] for days in ([6], [1, 15], [1, 8, 15, 22], range(5, 20))]
    schedules += [year[::7], year[(year.day == 1) | ((year.month == 3) & (year.day > 12))]]
    schedules += [year[np.random.default_rng(n).random(365) < 0.1 * n] for n in range(1, 9)]
    tracks = [on_days(days, n, step_m).assign(track_id=n) for n, days in enumerate(schedules)]
    assert mc.read(pd.concat(tracks)).move.track_id.nunique() == len(schedules)


@pytest.mark.parametrize(
    ("decimal", "cells", "heights"),
    [
        (".", ["987", "1,012"], [987, 1012]),
        (",", ["987", "1.012"], [987, 1012]),
        (",", ["987,5", "1 012,5"], [987.5, 1012.5]),
        (".", ["no fix", "1'012"], [np.nan, 1012]),
        (",", ["1,012", "2,125"], [1.012, 2.125]),
        (",", ["1.012", "2.5"], [1.012, 2.5]),
    ],
)
def test_the_coordinates_show_which_mark_in_a_height_parts_thousands(read, decimal, cells, heights):
    rows = [f"2024-03-13;9{decimal}5;47{decimal}5;{cell};3.912" for cell in cells]
    fixes = read("\n".join(["time;lon;lat;height;volts", *rows]))
    np.testing.assert_equal(quality_arrays(fixes)["height_m"], heights)
    assert str(fixes["volts"][0]) == "3.912"
