"""Delimited text and workbooks, as tags write them and people save them."""

import logging

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest

import movecleaner as mc
from movecleaner.io.read.formats import read_text_table
from movecleaner.tables.quality import quality_arrays

CLEAN = """id,time,lon,lat,hdop
Zoé,2024-03-13 14:05:09,9.05,-47.75,1.5
Zoé,2024-03-14 02:00:00,9.06,-47.76,2
"""
TIMES = pd.to_datetime(["2024-03-13 14:05:09", "2024-03-14 02:00:00"], utc=True).tolist()


@pytest.fixture
def read(tmp_path):
    def read_text(content, **options):
        path = tmp_path / "tag.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return mc.read(path, **options)

    return read_text


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("9.05", '"9,05"')
    .replace("9.06", '"9,06"')
    .replace("-47.75", '"-47,75"')
    .replace("-47.76", '"-47,76"')
    .replace("1.5", '"1,5"'),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",", ", ").replace("9.05", '"9.05"'),
    "spaces": CLEAN.replace(",2024", ',"2024').replace(",9.0", '",9.0').replace(",", "   "),
    "title": 'Report; "Date, time and place\nDate,2024-04-01\n,,,,\n\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": CLEAN.replace("hdop\n", "hdop\n,,deg,deg,\n"),
    "units with blanks": CLEAN.replace("hdop\n", "hdop\n,UTC,,,-\n"),
    "full-width digits": CLEAN.replace("-47.75", "-\uff14\uff17\uff0e75").replace(
        "14:", "\uff114:"
    ),
    "total": CLEAN + "Total,,18.11,-95.51,3.5\n",
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("1.5", "1.5,"),
    "repeated header": CLEAN.replace("1.5\n", "1.5\nid,time,lon,lat,hdop\n"),
    "two spellings of é": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_way_a_file_was_saved_changes_nothing(read, content):
    pd.testing.assert_frame_equal(read(content), read(CLEAN))


def test_a_clean_file(read):
    fixes = read(CLEAN)
    assert list(fixes) == ["id", "time", "lon", "lat", "hdop", "geometry"]
    assert fixes["time"].tolist() == TIMES
    assert fixes.move.track_id.tolist() == ["Zoé", "Zoé"]
    assert fixes.get_coordinates().to_numpy().tolist() == [[9.05, -47.75], [9.06, -47.76]]
    assert fixes.crs == 4326


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_column_of_repeated_accents_is_not_mistaken_for_noise(read, encoding):
    content = "id,time,lon,lat\n" + "ÄÖÜ,2024-01-01 10:00:00,8.1,47.2\n" * 40
    assert set(read(content.encode(encoding))["id"]) == {"ÄÖÜ"}


# Each row is the fix of tag 007 at 14:05:09 UTC on 13 March 2024, at 9.05 E, 47.75 S.
MAKES = {
    "lotek": (
        "Device Name,Device ID,Date & Time [Local],Date & Time [GMT],Latitude,Longitude,DOP",
        ",007,3/13/2024 8:05:09 AM,3/13/2024 2:05:09 PM,-47.75,9.05,2",
        {"dop": 2},
    ),
    "vectronic": (
        "No;CollarID;AnimalID;LMT_Date;LMT_Time;UTC_Date;UTC_Time;SCTS_Date;SCTS_Time;ECEF_X [m];"
        "Latitude [°];Longitude [°];DOP;3D_Error [m]",
        "1;007;N/A;14.03.2024;01:05:09;13.03.2024;14:05:09;15.03.2024;10:00:00;1;-47,75;9,05;1,2;8",
        {"dop": 1.2, "error_m": 8},
    ),
    "vectronic x": (
        "Collar ID,SCTS [UTC],Acq. Time [UTC],Latitude[deg],Longitude[deg],Sats used",
        "007,2024-03-15 10:00:00,2024-03-13 14:05:09,-47.75,9.05,6",
        {"satellites": 6},
    ),
    "telonics": (
        "CTN,Acquisition Time,Iridium Latitude,Iridium Longitude,GPS Fix Time,GPS Latitude,"
        "GPS Longitude,GPS Horizontal Dilution,GPS Satellite Count",
        "007,2024.03.13 14:06:00,-47,9,2024.03.13 14:05:09,-47.75,9.05,1.1,5",
        {"dop": 1.1, "satellites": 5},
    ),
    "ornitela": (
        "device_id,UTC_datetime,UTC_date,UTC_time,satcount,Latitude,Longitude",
        "007,2024-03-13 14:05:09,2024-03-13,14:05:09,7,-47.75,9.05",
        {"satellites": 7},
    ),
    "i-gotu": (
        "ID,DateTime,Date,Time,Latitude,Longitude",
        "007,13.03.24 14:05,13.03.2024,14:05:09,-47.75,9.05",
        {},
    ),
    "wildlife computers": (
        "DeployID,Ptt,Date,Quality,Latitude,Longitude,Error Semi-major axis",
        "007,1648,14:05:09 13-Mar-2024,2,-47.75,9.05,900",
        {"argos_class": "2", "semi_major_m": 900},
    ),
    "cls": (
        "Platform ID No.;Msg Date;Loc. date;Long. 1;Longitude;Latitude;Loc. quality",
        "007;2024/03/13 14:00:00;2024/03/13 14:05:09;99;9.05E;47.75S;b",
        {"argos_class": "B"},
    ),
    "amt": ('"X","x_","y_","t_","id"', '1,9.05,-47.75,2024-03-13T14:05:09Z,"007"', {}),
    "write.table": (
        '"id"\t"date"\t"lon"\t"lat"',
        '"1"\t007\t2024-03-13 14:05:09\t9.05\t-47.75',
        {},
    ),
    "hemispheres": (
        "TAG,UTC DATE,UTC TIME,LATITUDE,N/S,LONGITUDE,E/W",
        "007,2024/03/13,14:05:09,47.75,S,9.05,E",
        {},
    ),
    "named hemispheres": (
        "id,time,lat,lat_dir,lon,lon_dir",
        "007,2024-03-13 14:05:09,47.75,S,9.05,E",
        {},
    ),
    "short parts": ("id,Yr,Mon,Day,Hr,Min,Sec,lat,lon", "007,2024,3,13,14,5,9,-47.75,9.05", {}),
    "zone in the header": (
        "id,Date,Time (GMT-05:30),lat,lon",
        "007,2024-03-13,08:35:09,-47.75,9.05",
        {},
    ),
    "utc by its header": (
        "id,Timestamp,Fix Date Time (UTC),GMT Offset,lat,lon",
        "007,2024-03-13 16:05:09,2024-03-13 14:05:09,2,-47.75,9.05",
        {},
    ),
    "a column that says utc": (
        "id,time,timezone,lat,lon",
        "007,2024-03-13 14:05:09,UTC+00:00,-47.75,9.05",
        {},
    ),
    "parts": (
        "Animal,Year,Month,Day,Hour,Minute,Second,Lat (WGS84),Long (WGS84)",
        "007,24,3,13,14,5,9,S 47° 45',9°03'00'' E",
        {},
    ),
}


@pytest.mark.parametrize(("header", "row", "quality"), MAKES.values(), ids=MAKES)
def test_the_columns_of_each_make_are_recognised(read, header, row, quality):
    fixes = read(f"{header}\n{row}\n")
    assert (fixes.move.track_id[0], fixes.move.time[0]) == ("007", TIMES[0])
    assert (fixes.geometry[0].x, fixes.geometry[0].y) == pytest.approx((9.05, -47.75))
    assert {role: values[0] for role, values in quality_arrays(fixes).items()} == quality


def test_the_chosen_columns_are_logged(read, caplog):
    with caplog.at_level(logging.INFO, "movecleaner"):
        read("\n".join(MAKES["vectronic"][:2]))
    for name in "'UTC_Date' + 'UTC_Time'", "'CollarID'", "'Longitude [°]'":
        assert name in caplog.text


def test_the_users_values_survive(read):
    fixes = read(
        "id,time,lon,lat,ring,sim,count,seen,note,note,geometry,level\n"
        "007,2024-03-13 10:00,9,47,0012,89490200001234567890,3,TRUE,NA,'=1+1,a,0.5\n"
        'NA,2024-03-13 11:00,9,47,13,89490200001234567891,NA,,"a, b\nc",,b,-0.25\n'
    )
    assert fixes["id"].tolist() == ["007", "NA"]
    assert fixes["ring"].tolist() == ["0012", "13"]
    assert fixes["sim"][1] == "89490200001234567891"
    assert (fixes["count"].dtype, fixes["seen"].dtype) == ("Int64", "boolean")
    assert fixes["level"].tolist() == [0.5, -0.25]
    assert fixes["note"].tolist() == ["NA", "a, b\nc"]
    assert fixes["note.1"][0] == "=1+1"
    assert fixes["geometry_text"].tolist() == ["a", "b"]


def test_an_unreadable_cell_costs_its_row_alone_and_is_kept(read, caplog):
    fixes = read(
        CLEAN + "Zoé,soon,9.1,-47.8,1\nZoé,2024-03-15 10:00,#REF!,-47.8,1\n"
        "Zoé,2024-03-16 10:00\nZoé,Jr,2024-03-17 10:00,9,-47,1\nZoé,2024-03-18 10:00,9,-47,1"
    )
    assert fixes.move.time.isna().tolist() == [False, False, True, False, False, True, False]
    assert fixes.geometry.isna().tolist() == [False, False, False, True, True, True, False]
    assert (fixes["unread_time"][2], fixes["lon"][3]) == ("soon", "#REF!")
    assert fixes["unread_row"][5] == "Zoé,Jr,2024-03-17 10:00,9,-47,1"
    assert "'soon' in row 3" in caplog.text


def test_longitudes_past_180_are_wrapped_in_the_points_alone(read):
    fixes = read(CLEAN.replace("9.06", "350.1"))
    assert (fixes.geometry[1].x, fixes["lon"][1]) == (-9.9, 350.1)


def test_a_mark_for_failed_fixes_is_not_taken_for_a_projection(read):
    assert len(read(CLEAN + "Zoé,2024-03-15 10:00,999,999,\n" * 9)) == 11


def test_options_name_the_columns_in_any_case(read):
    fixes = read(
        "Bericht\nTier;Datum;Zeit;Rechts;Hoch\n1;03.04.2024;16:05;500000,5;5300000\n",
        time="datum+zeit",
        track="tier",
        lon="Rechts",
        lat="Hoch",
        crs=32632,
        dayfirst=True,
        tz="Europe/Berlin",
    )
    assert fixes.move.time[0] == pd.Timestamp("2024-04-03 14:05Z")
    assert (fixes.move.track_id[0], fixes.crs, fixes.geometry[0].x) == ("1", 32632, 500000.5)
    assert (fixes["Datum"][0], fixes["Zeit"][0]) == ("03.04.2024", "16:05")


def test_tz_does_not_move_a_column_that_says_utc(read):
    assert read(CLEAN.replace("time", "GMT Time"), tz="Asia/Tokyo").move.time.tolist() == TIMES


def test_a_local_time_stays_as_it_is_beside_its_utc(read):
    fixes = read("Local Time,lon,lat\n2024-03-13 15:05:09,9,47", tz="Europe/Berlin")
    assert (fixes["Local Time"][0], fixes["timestamp_utc"][0]) == ("2024-03-13 15:05:09", TIMES[0])
    assert read("Local Time,lon,lat\n2024-03-13 15:05:09+01:00,9,47").move.time[0] == TIMES[0]


def test_an_offset_that_has_lost_its_sign_leaves_the_zone_to_tz(read):
    fixes = read("t.GMT.1,lon,lat\n2024-03-13 15:05:09,9,47", time="t.GMT.1", tz="Europe/Berlin")
    assert fixes.move.time[0] == TIMES[0]


def test_the_advice_on_a_column_of_hours_works(read):
    content = "Year,Month,Day,Hour,lon,lat\n2024,3,14,2,9,47"
    with pytest.raises(mc.InputError, match=r"time='Year\+Month\+Day\+Hour'"):
        read(content)
    assert read(content, time="Year+Month+Day+Hour").move.time[0] == TIMES[1]


def test_an_animal_is_not_taken_for_a_total(read):
    assert len(read("id,time,lon,lat\nSum 1,45364.5,9,47\nSum 1,45364.6,9,47")) == 2


def test_a_first_row_without_a_fix_is_not_taken_for_units(read):
    assert len(read(CLEAN.replace("hdop\n", "hdop\nZoé,,,,none\n"))) == 3


def test_dates_alone_are_midnights(read):
    assert read("date,lon,lat\n2024-03-13,9,47").move.time[0] == pd.Timestamp(
        "2024-03-13", tz="UTC"
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("id,time,lon,lat\n", {}, "no rows"),
        (bytes(range(256)) * 9, {}, "not text"),
        (CLEAN.replace("lon", "east"), {}, "'east'.*lon= and lat="),
        (CLEAN.replace("time", "received"), {}, "'received'.*time="),
        (CLEAN.replace("time", "Local Time"), {}, "local.*tz="),
        (CLEAN.replace("time", "Local Time"), {"time": "Local Time"}, "local.*tz="),
        ("time,lon,lat\n2024-03-13 10:00 CET,9,47", {}, "several zones.*tz="),
        ("time,easting,northing\n2024-03-13 10:00,9,47", {}, "grid.*crs="),
        (CLEAN + CLEAN.replace("lon,lat", "lat,lon"), {}, "Row 3 is a second header"),
        ("time,Time Zone,lon,lat\n2024-03-13 10:00,UTC+2,9,47", {}, "zone of 'Time Zone'.*tz="),
        (CLEAN, {"tz": "Mars"}, "no time zone"),
        (CLEAN, {"crs": "somewhere"}, "unknown"),
        (CLEAN, {"crs": 32632}, "hold degrees"),
        (CLEAN, {"track": "bird"}, "track=.*'bird'.*'id'"),
        (CLEAN, {"dayfirst": "no"}, "True or False"),
        ("time,x,y\n2024-03-13 10:00,500000,5300000", {}, "not degrees.*crs="),
        ("time,lon,lat\n2024-03-13 10:00,47,-120", {}, "latitude first"),
        ("time,lon,lat\n2024-03-13 10:00,(9),47", {}, "No coordinate.*'\\(9\\)'"),
        ("time,lon,lat\n03/04/2024 10:00,9,47", {}, "tag.csv.*'03/04/2024'.*dayfirst"),
        ("time,lon,lat\n3/14/2024 10:00,9,47", {"dayfirst": True}, "have the month first"),
        ("time,lon,lat\n13/3/2024 10:00,9,47\n3/14/2024 10:00,9,47", {}, "but the month first"),
        ("time,lon,lat\n2024-12-04 10:00,9,47\n13/04/2024 10:00,9,47", {}, "swapped"),
        ("time,lon,lat\n59:31.0,9,47", {}, "59:31.0.*only its minutes and seconds"),
        ("t,lon,lat\n0,9,47\n60,9,47", {}, "No time can be read"),
        ("date,klo,lon,lat\n2024-03-13,10:00,9,47", {}, "dates alone.*'klo'"),
        ("time,lon,lat\n2024-03-13 10:00,9,05,47,75", {}, "decimal"),
        ("time lon lat\n2024-03-13 10:00 9 47", {}, "Spaces separate"),
        (CLEAN.replace(",1.5", ',"1.5'), {}, "never closed"),
        (CLEAN.replace("Zoé", '"Zoé'), {}, "never closed"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(read, content, options, message):
    with pytest.raises(mc.InputError, match=message):
        read(content, **options)


def test_a_workbook_with_notes_and_a_sheet_for_each_animal(tmp_path):
    path = tmp_path / "study.xlsx"
    pyogrio.write_dataframe(pd.DataFrame({"Notes": ["spring", "2024"]}), path, layer="notes")
    sheet = pd.DataFrame(
        {"Date": pd.to_datetime(["2024-03-04"]), "Time": 0.75, "Lon": 9.05, "Lat": 47.0, "n": 3}
    )
    for name in "ada", "bo":
        pyogrio.write_dataframe(sheet, path, layer=name, append=True)
    fixes = mc.read(path)
    assert isinstance(fixes, gpd.GeoDataFrame)
    assert fixes.move.track_id.tolist() == ["ada", "bo"]
    assert set(fixes.move.time) == {pd.Timestamp("2024-03-04 18:00Z")}
    assert fixes["n"].dtype == np.int64
    assert read_text_table(path)["n"].tolist() == ["3", "3"]


def test_any_table_can_be_read_as_text(tmp_path):
    path = tmp_path / "deployments.csv"
    path.write_text("Deployments\nMade;2024\n\nwho;on;off\n007;1,5;\n;;\n'=1;NA;x\n")
    assert read_text_table(path).to_dict("list") == {
        "who": ["007", "'=1"],
        "on": ["1,5", "NA"],
        "off": ["", "x"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,AM/PM,lon,lat\n3/13/2024,2:05:09,PM,9,47\n3/14/2024,2:00:00,AM,9,47",
        "time,,lon,lat\n3/13/2024 2:05:09,pm,9,47\n3/14/2024 2:00:00,am,9,47",
    ],
)
def test_am_and_pm_may_have_a_column_of_their_own(read, text):
    assert read(text).move.time.tolist() == TIMES


@pytest.mark.parametrize(
    "title", ["Time zone: Europe/Berlin", "All times GMT+1", "UTC offset,+01:00", "Timezone,-7"]
)
def test_a_zone_in_the_title_is_not_passed_over(read, title):
    with pytest.raises(mc.InputError, match=r"zone of the title.*tz="):
        read(f"{title}\n{CLEAN}")
    assert read(f"{title}\n{CLEAN}", tz="Europe/Berlin").move.time[0].hour == 13


@pytest.mark.parametrize("title", ["Time zone: UTC", "GMT+0", "Time zone,+00:00"])
def test_utc_in_the_title_needs_no_option(read, title):
    assert read(f"{title}\n{CLEAN}").move.time.tolist() == TIMES
