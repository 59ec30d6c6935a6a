import pandas as pd
import pytest
from samples import reference_path

from movecleaner import InputError, TrackWarning, light

LUX = """Migrate Technology Ltd logger
Logger number: 007
LIGHT: Sampled every minute with max light recorded every 5mins.
Programmed: 01/01/2021 10:00:00. Start of logging (DD/MM/YYYY HH:MM:SS): 01/02/2021 00:00:00
End of logging (DD/MM/YYYY HH:MM:SS): 21/02/2021 00:00:00
Drift (secs): 120. Memory not full.
DD/MM/YYYY HH:MM:SS\tlight(lux)
11/02/2021 00:00:00\t0.080
11/02/2021 00:05:00\t1054.931
"""
GLF = """Geolocator ID: 18AB
Starttime RTC: 01.02.2021 00:00:00
Stoptime RTC: 21.02.2021 00:00:00
Stoptime reference: 20.02.2021 23:58:00
Timezone: UTC+01:00
Terminal version: GeoLocator (v 28.02.2017)
11.02.2021 00:00\t      0\t-1\t-1\t-1
11.02.2021 00:05\t   9984\t-1\t-1\t-1
"""


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return light.read(tmp_path / name, **options)

    return read


def first_time(readings):
    return f"{readings.timestamp[0]:%Y-%m-%d %H:%M:%S}"


def test_a_slow_clock_is_put_forward(read):
    readings = read("a.lux", LUX)
    assert first_time(readings) == "2021-02-11 00:01:00"
    assert readings.light.tolist() == [0.08, 1054.931]
    assert readings.track_id[0] == "007"
    assert readings.peak_window_s.tolist() == [240, 240]


def test_drift_is_never_corrected_twice(read):
    assert first_time(read("a_driftadj.lux", LUX)) == "2021-02-11 00:00:00"
    assert first_time(read("a.glf", "Drift adjusted\n" + GLF)) == "2021-02-10 23:00:00"
    assert first_time(read("a.lux", LUX, correct_drift=False)) == "2021-02-11 00:00:00"


def test_glf_has_drift_and_a_zone(read):
    readings = read("a.glf", GLF)
    assert first_time(readings) == "2021-02-10 22:59:00"
    assert readings.light.tolist() == [0, 9984]


def test_a_clock_that_stopped_gives_no_drift(read):
    text = GLF.replace("RTC: 21.02.2021", "RTC: 01.01.2000")
    assert first_time(read("a.glf", text)) == "2021-02-10 23:00:00"


def test_lig_lines_may_end_in_a_carriage_return(read):
    readings = read("a.LIG", "ok,02/06/11 21:14:30,40696.88,7\rok,02/06/11 21:24:30,40696.89,64\r")
    assert first_time(readings) == "2011-06-02 21:14:30"
    assert readings.light.tolist() == [7, 64]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LUX.replace("\n", "\r\n"), "utf-16"),
        (LUX, "utf-8-sig"),
        (LUX.replace("\t", ",").replace("007", "007,"), "utf-8"),
        (LUX.replace("0.080", "0,080").replace("1054.", "1054,"), "cp1252"),
        (LUX.replace(":00\t", "\t"), "utf-8"),
    ],
)
def test_a_resaved_file_reads_the_same(read, text, encoding):
    pd.testing.assert_frame_equal(read("b.lux", text, encoding), read("a.lux", LUX))


def test_a_file_cut_in_a_row_keeps_the_rest(read, caplog):
    with pytest.warns(TrackWarning, match="cut short"):
        assert len(read("a.lux", LUX + "11/02/20")) == 2
    assert "ran until 2021-02-21" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.lux", "", "no light readings"),
        ("a.lux", LUX[:150], "no light readings"),
        ("a.lig", LUX, "no light readings"),
        ("a.csv", LUX, "not a light file"),
        ("a.lux", LUX.replace("2021", "2000"), "clock was never set"),
        ("a.lux", LUX + 3 * "11/02/2021 00:10:00\t1,054.931\n", "use the original"),
        ("a.lux", LUX + 3 * "02/13/2021 00:00:00\t1\n", "day-first"),
    ],
)
def test_bad_files_are_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


@pytest.mark.parametrize(
    ("name", "rows"), [("swift_cc876.lux", 8640), ("18LX.glf", 4032), ("PasCir01.lig", 50782)]
)
def test_real_files_lose_no_row(name, rows):
    assert len(light.read(reference_path(f"reference/light/{name}"))) == rows


def test_a_short_record_saved_month_first_is_refused(tmp_path):
    path = tmp_path / "A1.lig"
    path.write_text("".join(f"ok,06/{day:02}/11 21:14:30,0,7\n" for day in (3, 4, 5)))
    with pytest.raises(InputError, match="month first"):
        light.read(path)
