"""Fixed widths, NMEA, JSON, Feather, R's files, download folders and tables in memory."""

import gzip
import json
import sys
from functools import reduce
from pathlib import Path

import geopandas as gpd
import movingpandas as mpd
import pandas as pd
import pytest

import movecleaner as mc
from movecleaner.errors import MovecleanerWarning
from movecleaner.io import files

R_FILES = Path(__file__).parent / "r"
TIMES = [pd.Timestamp("2024-03-13 14:05:09Z"), pd.Timestamp("2024-03-13 15:05:09.5Z")]
FIXES = [
    {"time": "2024-03-13 14:05:09", "lon": 9.05, "lat": 47.75},
    {"time": "2024-03-13 15:05:09.5", "lon": 9.06, "lat": 47.76},
]
CSV = pd.DataFrame(FIXES).to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="ada.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return mc.read(tmp_path / name, **options)

    return read_content


def assert_the_fixes(fixes, track="ada"):
    fixes = fixes.iloc[:2]
    assert fixes.move.time.tolist() == TIMES
    assert fixes.to_crs(4326).get_coordinates().round(6).to_numpy().tolist() == [
        [9.05, 47.75],
        [9.06, 47.76],
    ]
    assert set(fixes.move.track_id) == {track}


@pytest.mark.parametrize(
    "text",
    [
        "Fix Status  Timestamp              Lon    Lat\n"
        "3D          2024-03-13 14:05:09    9.05   47.75\n"
        "2D          2024-03-13 15:05:09.5  9.06   47.76\n",
        "Collar 7\n\n"
        "                  Time   Lon    Lat  Note\n"
        "---------------------- ----- ------ -----\n"
        "   2024-03-13 14:05:09  9,05  47,75\n"
        " 2024-03-13 15:05:09.5  9,06  47,76  in a tree\n"
        "   2024-03-13 16:00:00\n",
    ],
)
def test_fixed_widths(read, text):
    assert_the_fixes(read(text))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark(read, encoding):
    assert_the_fixes(read(CSV.encode(encoding)))


def sentence(body):
    return f"${body}*{reduce(lambda total, c: total ^ ord(c), body, 0):02X}\r\n"


def test_nmea_sentences_join_and_find_their_dates(read):
    place = "4745.0000,S,00903.0000,W"
    fixes = read(
        sentence("GPRMC,,V,,,,,,,,,,N")
        + sentence(f"GNGGA,235959.00,{place},1,07,1.5,400.0,M,,M,,")
        + sentence("GNGSA,A,3,01,02,03,04,,,,,,,,,2.5,1.5,2.0")
        + sentence(f"GNRMC,235959.00,A,{place},0.1,20.0,130324,,,A")
        + sentence("GPGSV,1,1,01,01,40,083,46")
        + sentence(f"GNGGA,000001.00,{place},1,05,2.5,400.0,M,,M,,")
        + sentence(f"GNRMC,000002.00,V,{place},0.1,20.0,140324,,,N")
        + sentence(f"GNRMC,000003.00,A,{place},0.1,20.0,140324,,,A").replace("4745", "1745")
    )
    damaged = fixes["unread_row"].notna()
    assert damaged.sum() == 1
    assert fixes.geometry[damaged].isna().all()
    fixes = fixes[~damaged]
    assert fixes.move.time.dt.strftime("%d %X").tolist() == [
        "13 23:59:59",
        "14 00:00:01",
        "14 00:00:02",
    ]
    assert fixes.geometry.isna().tolist() == [False, False, True]
    assert fixes.geometry[0].coords[0] == (-9.05, -47.75)
    assert fixes.loc[0, ["satellites", "hdop", "pdop", "fix_type"]].tolist() == [7, 1.5, 2.5, 3]
    with pytest.raises(mc.InputError, match="no date"):
        read(sentence(f"GPGGA,235959,{place},1,07,1.5,400.0,M,,M,,"))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FIXES),
        "\n".join(map(json.dumps, FIXES)),
        json.dumps({"timestamp": "2025-01-01 10:00", "count": 2, "data": FIXES}),
        json.dumps([{"time": f["time"], "gps": {"lon": f["lon"], "lat": f["lat"]}} for f in FIXES]),
        json.dumps({"ada": FIXES, "bo": FIXES}),
        json.dumps({"tags": [{"id": "ada", "lat": 1, "fixes": [f | {"id": 1} for f in FIXES]}]}),
        json.dumps(pd.DataFrame(FIXES).to_dict("list")),
        pd.DataFrame(FIXES).to_json(),
        pd.DataFrame(FIXES).to_json(orient="split"),
        pd.DataFrame(FIXES).to_json(orient="index"),
        gpd.GeoDataFrame(FIXES, geometry=gpd.points_from_xy([9.05, 9.06], [47.75, 47.76])).to_json(
            drop_id=True
        ),
    ],
)
def test_json(read, text):
    assert_the_fixes(read(text, "ada.json"))


def test_movebanks_json_names_each_animal(read):
    fix = {"timestamp": 1710338709000, "location_long": 9.05, "location_lat": 47.75}
    animals = [{"individual_local_identifier": n, "locations": [fix]} for n in ("007", "bo")]
    fixes = read(json.dumps({"individuals": animals}), "study.json")
    assert (fixes.move.track_id.tolist(), fixes.move.time[0]) == (["007", "bo"], TIMES[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(FIXES)[:-20], "not whole JSON"),
        ("[" * 100_000, "nested more than"),
        ('{"a":' * 30 + "1" + "}" * 30, "nested more than"),
        ("[1, 2]", "no list of records"),
        (json.dumps([FIXES[0] | {f"key{n}": 1} for n in range(1000)]), "limit"),
    ],
    ids=["cut", "lists", "records", "numbers", "sparse"],
)
def test_json_that_is_refused(read, monkeypatch, text, message):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(mc.InputError, match=message):
        read(text, "ada.json")


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_feather_and_its_limit(tmp_path, monkeypatch, gdf, compression):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    pd.DataFrame(FIXES).to_feather(path := tmp_path / "ada.feather", compression=compression)
    assert_the_fixes(mc.read(path))
    gdf.to_crs(32632).to_feather(path, compression=compression)
    assert mc.read(path).geometry.equals(gdf.to_crs(32632).geometry)
    pd.DataFrame(FIXES).assign(note="0" * 2_000_000).to_feather(path, compression=compression)
    with pytest.raises(mc.InputError, match="limit"):
        mc.read(path)


def test_a_data_frame_from_r_keeps_its_types_and_blanks():
    fixes = mc.read(R_FILES / "tibble.rds")
    assert_the_fixes(fixes, "Zoé")
    assert fixes[["n", "ok", "note"]].isna().all(axis="columns").tolist()[:2] == [False, True]
    assert (fixes["n"][0], fixes["day"][0]) == (3, pd.Timestamp("2024-03-13"))
    assert pd.isna([fixes.move.time[2], fixes.geometry[3], fixes["id"][3]]).all()


def test_sf_and_move2_bring_their_crs_and_their_roles():
    assert_the_fixes(projected := mc.read(R_FILES / "sf.rds"), "Zoé")
    assert projected.crs == 32632
    assert_the_fixes(moved := mc.read(R_FILES / "move2.rds"), 2**53 + 1)
    assert moved["individual_local_identifier"].tolist() == ["Zoé", "Zoé", "bo"]
    assert moved.geometry[2] is None


def test_each_table_of_a_workspace_is_a_track():
    assert mc.read(R_FILES / "workspace.rda").move.track_id.tolist() == ["ada", "ada", "bo", "bo"]


def test_r_files_that_are_refused(read, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    whole = (R_FILES / "tibble.rds").read_bytes()
    for content, message in [
        ((R_FILES / "long_sequence.rds").read_bytes(), "limit"),
        (gzip.compress(b"0" * 3_000_000), "limit"),
        (reduce(lambda packed, _: gzip.compress(packed), range(4), whole), "within archives"),
        (gzip.decompress(whole)[:300], "cannot be read as a file of R's"),
    ]:
        with pytest.raises(mc.InputError, match=message):
            read(content, "ada.rds")


def test_a_missing_extra_is_named(monkeypatch, gdf):
    monkeypatch.setitem(sys.modules, "rdata", None)
    monkeypatch.setitem(sys.modules, "movingpandas", None)
    with pytest.raises(mc.InputError, match=r'pip install "\.\[r\]"'):
        mc.read(R_FILES / "sf.rds")
    with pytest.raises(mc.InputError, match=r'pip install "\.\[movingpandas\]"'):
        gdf.move.to_movingpandas()


def test_a_portals_download_gives_each_position_once(tmp_path):
    for tag in "175146", "175147":
        (folder := tmp_path / tag).mkdir()
        pd.DataFrame(FIXES).assign(DeployID=f"seal{tag}").to_csv(folder / f"{tag}-Locations.csv")
        pd.DataFrame(FIXES).assign(PTT=tag).to_csv(folder / f"{tag}-RawArgos.csv")
        (folder / f"{tag}-SST.csv").write_text("Date,Latitude,Longitude\n2024-03-13 14:30,47.7,9")
        (folder / f"{tag}.kmz").write_text("A picture")
    assert mc.read(tmp_path).move.track_id.tolist() == ["seal175146"] * 2 + ["seal175147"] * 2


def test_a_second_form_of_the_same_fixes_is_left_out_unless_it_is_named(tmp_path):
    pd.DataFrame(FIXES).assign(hdop=1).to_csv(tmp_path / "ada.csv", index=False)
    (tmp_path / "map.json").write_text(json.dumps(FIXES[:1]))
    (tmp_path / "bo.json").write_text(json.dumps([FIXES[0], FIXES[1] | {"lat": 48.5}]))
    (tmp_path / "sites.csv").write_text("site,lat,lon\nnest,47,9")
    with pytest.warns(MovecleanerWarning) as told:
        assert mc.read(tmp_path).move.track_id.tolist() == ["ada", "ada", "bo", "bo"]
    assert [n in str(w.message) for n, w in zip(["sites", "map"], told, strict=True)] == [True] * 2
    assert len(mc.read([tmp_path / "ada.csv", tmp_path / "map.json"])) == 3


def test_a_dataframe_keeps_its_index_and_is_not_changed():
    table = pd.DataFrame(FIXES, index=[7, 3]).assign(
        ring="ada", code=pd.array(["1", "2"], "string")
    )
    before = table.copy()
    assert_the_fixes(fixes := mc.read(table))
    assert (fixes.index.tolist(), fixes["code"].tolist()) == ([7, 3], ["1", "2"])
    assert table.equals(before)
    assert table.attrs == {}


def test_a_geodataframe_may_have_its_time_in_the_index(gdf):
    local = gdf.set_index(gdf["timestamp"].dt.tz_convert("Asia/Tokyo").rename(None))
    fixes = mc.read(local.drop(columns="timestamp").to_crs(32632))
    assert (fixes.move.time.tolist(), fixes.crs) == (gdf["timestamp"].tolist(), 32632)


@pytest.mark.filterwarnings("ignore:Time zone information")
def test_movingpandas_in_and_out(gdf):
    local = gdf.assign(timestamp=gdf["timestamp"].dt.tz_convert("Asia/Tokyo"))
    collection = mpd.TrajectoryCollection(local, "track_id", t="timestamp")
    for given, rows in (collection, gdf), (collection.trajectories[1], gdf[200:]):
        fixes = mc.read(given)
        assert fixes.move.time.tolist() == rows["timestamp"].tolist()
        assert fixes.move.track_id.tolist() == rows["track_id"].tolist()

    judged = local.assign(fix_status="kept", is_outlier=False)
    judged.loc[50, "fix_status"], judged.loc[399, "track_id"] = "outlier", "lone"
    with pytest.warns(mc.TrackWarning, match="'lone'"):
        back = mc.read(judged[::-1].move.to_movingpandas())
    assert back.move.time.tolist() == gdf["timestamp"].drop([50, 399]).tolist()
