import csv
import json
import shutil
import subprocess
import zlib
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from samples import follow, two_animals

import movecleaner as mc
from movecleaner.io.read.exports import read_export
from movecleaner.io.write.export import export, export_paths
from movecleaner.tables.verdicts import OVERRIDES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

LAYERED = [".gpkg", ".kml", ".gpx"]
SINGLE = [".parquet", ".geojson", ".fgb", ".shp", ".csv"]
REMOVED_ROWS = [3, 50, 220]  # No position, the spike, and no time.
NAMES = ["</script><b>x", "=1+1", "'=1+1", "007", "NA", '@é, "ß" & ]]>', "[1]", "2020-01-01"]


@pytest.fixture(scope="module")
def judged():
    table = two_animals()
    table.loc[3, "geometry"] = shapely.Point(np.nan, np.nan)
    table["timestamp"] = table["timestamp"].dt.as_unit("us").mask(table.index == 220)
    table["eobs:battery-voltage"] = np.arange(400) + 3000
    return table.move.clean_track(remove=False)


def assert_same(back, table, metres=0.01):
    table = table.reset_index(drop=True)
    assert list(back.columns) == list(table.columns)
    pd.testing.assert_frame_equal(*(t.drop(columns=t.geometry.name) for t in (back, table)))
    assert back.crs == table.crs
    tolerance = metres * (1e-5 if table.crs.is_geographic else 1)
    for axis in "xyz":
        ours, theirs = getattr(back.geometry, axis), getattr(table.geometry, axis)
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)


@pytest.mark.parametrize("suffix", LAYERED)
def test_a_layered_format_reads_back_whole(judged, tmp_path, suffix):
    path = export(judged, tmp_path / f"out{suffix}")
    back = mc.read(path)
    assert_same(back, judged)
    assert back.move.provenance == judged.move.provenance
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", SINGLE)
def test_a_single_table_holds_the_kept_rows_and_a_second_file_the_others(judged, tmp_path, suffix):
    path = export(judged, tmp_path / f"out{suffix}")
    assert_same(mc.read(path), judged.drop(REMOVED_ROWS))
    assert_same(read_export(tmp_path / f"out_removed{suffix}"), judged.loc[REMOVED_ROWS])
    both = mc.read([path, tmp_path / f"out_removed{suffix}"])
    assert_same(both, pd.concat([judged.drop(REMOVED_ROWS), judged.loc[REMOVED_ROWS]]))
    assert both.move.provenance == judged.move.provenance
    assert set(tmp_path.iterdir()) == set(export_paths(path))


@pytest.mark.parametrize("suffix", [".gpkg", ".kml", ".gpx", ".geojson", ".fgb", ".shp"])
def test_another_program_finds_only_the_kept_fixes(judged, tmp_path, suffix):
    path = export(judged, tmp_path / f"out{suffix}")
    found = gpd.read_file(path, layer="track_points" if suffix == ".gpx" else 0)
    np.testing.assert_allclose(found.geometry.y, judged.move.kept().geometry.y, rtol=1e-9)


@pytest.mark.parametrize("suffix", LAYERED + SINGLE)
def test_awkward_columns_read_back_as_they_were(tmp_path, suffix):
    n = len(NAMES)
    table = follow([100] * (n - 1), [0] * (n - 1)).to_crs(2263).rename_geometry("where")
    table = table.rename(columns={"track_id": "ring", "timestamp": "taken"}).assign(
        ring=NAMES,
        taken=lambda t: (t["taken"] + pd.Timedelta("125ms")).dt.tz_convert("Asia/Kolkata"),
        fid="a",
        id=1,
        geom=0.25,
        row=-1,
        Ring="line\none",
        long_id=pd.array([2**60 + 1, None] * (n // 2), dtype="Int64"),
        answer=pd.array([True, None] * (n // 2)),
        lag=pd.to_timedelta(np.arange(n), unit="min"),
        local=pd.date_range("2024-01-01", periods=n),
        kind=pd.Categorical(["b", "a"] * (n // 2)),
        lon=np.arange(n) * 1.0,
        empty=np.nan,
        **{"=größe (m)": 1, "a long column name 1": 2, "a long column name 2": 3, "geometry": 4},
    )
    table = table.move.set_columns(time="taken", track="ring")
    back = read_export(export(table, tmp_path / f"out{suffix}"))
    assert_same(back, table, metres=0.05)
    assert back.move.track_id.tolist() == NAMES
    assert back.move.time.name == "taken"


@pytest.mark.parametrize("suffix", LAYERED + SINGLE)
def test_heights_an_index_of_times_and_no_kept_row(judged, tmp_path, suffix):
    table = follow([100] * 3, [0] * 3)
    table = table.set_geometry(table.force_3d(12.5)).set_index("timestamp")
    assert_same(read_export(export(table, tmp_path / f"a{suffix}")), table.reset_index())
    back = read_export(export(judged.loc[REMOVED_ROWS], tmp_path / f"b{suffix}"))
    assert list(back.columns) == list(judged.columns)
    assert len(back) == (3 if suffix in LAYERED else 0)


def test_the_geopackage_has_three_layers(judged, tmp_path):
    path = export(judged, tmp_path / "out.gpkg")
    layers = {name: gpd.read_file(path, layer=name) for name, _ in pyogrio.list_layers(path)}
    assert {name: len(rows) for name, rows in layers.items()} == {
        "fixes": 397,
        "removed": 3,
        "tracks": 2,
        "layer_styles": 3,
    }
    assert layers["removed"]["fix_status"].tolist() == ["no_position", "outlier", "no_time"]
    assert "56 km" in layers["removed"]["outlier_reason"][1]
    assert list(layers["fixes"].columns) == list(layers["removed"].columns)


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's ogrinfo")
def test_ogrinfo_opens_the_geopackage_without_complaint(judged, tmp_path):
    path = export(judged, tmp_path / "out.gpkg")
    shown = subprocess.run(["ogrinfo", "-al", "-so", path], capture_output=True, text=True)
    assert shown.stderr == ""
    for line in "Count: 397", "Count: 3", "Multi Line String", "timestamp: DateTime":
        assert line in shown.stdout


@pytest.mark.parametrize("suffix", [".gpkg", ".kml"])
def test_lines_are_split_at_the_antimeridian(tmp_path, suffix):
    track = follow([20_000] * 9, [90] * 9, start=(179.3, -17))
    (line,) = gpd.read_file(export(track, tmp_path / f"out{suffix}"), layer="tracks").geometry
    assert len(line.geoms) == 2
    assert line.length < 2


def test_a_geopackage_edited_in_a_gis_still_reads(judged, tmp_path):
    path = export(judged, tmp_path / "out.gpkg")
    edited = gpd.read_file(path, layer="fixes").assign(habitat="wood")
    metadata = pyogrio.read_info(path, layer="fixes")["layer_metadata"]
    edited.drop(columns="outlier_score").to_file(path, layer="fixes", metadata=metadata)
    assert read_export(path)["habitat"].count() == 397


def test_shapefile_names_are_short_and_readable(judged, tmp_path):
    fields = pyogrio.read_info(export(judged, tmp_path / "out.shp"))["fields"]
    assert {"timestamp", "batte_volt", "err_class", "by_speed", "p_error", "reason"} < set(fields)


def test_a_shapefile_refuses_to_cut_text(gdf, tmp_path):
    with pytest.raises(mc.InputError, match=r"'notes'.*\.gpkg"):
        export(gdf.assign(notes="é" * 128), tmp_path / "out.shp")
    assert not list(tmp_path.iterdir())


def test_no_csv_cell_is_a_formula(tmp_path):
    table = follow([100] * 3, [0] * 3, start=(-8, -47))
    table = table.assign(track_id=["=1+1", " +A1", "@SUM(A1)", "-2+3"], **{"=B1": -1.5})
    with export(table, tmp_path / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["track_id", "timestamp", "'=B1", "lon", "lat"]
    assert [row[0] for row in rows] == ["'=1+1", "' +A1", "'@SUM(A1)", "'-2+3"]
    assert rows[0][1:] == ["2024-05-01T00:00:00Z", "-1.5", "-8.0", "-47.0"]


def test_a_csv_gives_the_geometry_as_its_position_and_not_a_stale_column(gdf, tmp_path):
    table = gdf.assign(**{"location-long": gdf.geometry.x, "location-lat": gdf.geometry.y + 1})
    written = pd.read_csv(export(table.to_crs(32632), tmp_path / "out.csv"))
    assert list(written.columns[2:]) == ["location-long", "original_location-lat", "lat"]
    np.testing.assert_allclose(written["lat"], gdf.geometry.y)


def test_a_csv_that_was_saved_again_reads_as_any_other(judged, tmp_path):
    path = export(judged.replace({"track_id": {"ada": "=1+1"}}), tmp_path / "out.csv")
    pd.read_csv(path).to_csv(path, sep=";", decimal=",", index=False)
    back = mc.read(path)
    assert back.move.summary()["kept"].to_dict() == {"=1+1": 198, "bo": 199}
    assert back["flagged_by_excursion"].dtype == bool


def test_a_name_stays_text_in_kml_and_in_its_balloons(tmp_path):
    track = follow([100] * 3, [0] * 3, name="</script><b>x")
    tree = ElementTree.parse(export(track, tmp_path / "out.kml"))
    assert tree.findtext(".//{*}Placemark/{*}name") == "</script><b>x"
    for description in tree.findall(".//{*}description"):
        assert description.text.startswith("&lt;/script&gt;&lt;b&gt;x")


def test_gpx_has_a_track_for_each_animal_in_order_of_time(gdf, tmp_path):
    path = export(gdf.sample(frac=1, random_state=0), tmp_path / "out.gpx")
    assert gpd.read_file(path, layer="tracks")["name"].tolist() == ["ada", "bo"]
    assert gpd.read_file(path, layer="track_points")["time"].tolist() == gdf["timestamp"].tolist()


def test_the_positions_of_overrides_stay_out_of_the_metadata(judged, tmp_path):
    table = judged.copy()
    table.attrs[OVERRIDES] = '[["ada", 0, 8.1, 47.1, "remove"]]'
    assert OVERRIDES not in str(gpd.read_parquet(export(table, tmp_path / "out.parquet")).attrs)


def test_an_earlier_runs_removed_rows_and_index_do_not_linger(judged, tmp_path):
    path = export(judged, tmp_path / "out.shp")
    path.with_suffix(".qix").touch()
    export(judged.move.kept(), path, overwrite=True)
    assert not list(tmp_path.glob("out_removed*"))
    assert not path.with_suffix(".qix").exists()


@pytest.mark.parametrize("existing", ["out.csv", "out_removed.csv"])
def test_no_file_is_replaced_without_overwrite(judged, tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(mc.InputError, match="overwrite"):
        export(judged, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_geopackage_in_use_is_not_replaced(gdf, tmp_path):
    path = export(gdf, tmp_path / "out.gpkg")
    (tmp_path / "out.gpkg-wal").touch()
    with pytest.raises(mc.InputError, match="open in another program"):
        export(gdf, path, overwrite=True)


def test_an_unknown_format_lists_the_known_ones(gdf, tmp_path):
    with pytest.raises(mc.InputError, match=r"\.gpkg, \.kml"):
        export(gdf, tmp_path / "out.docx")


def test_an_export_of_format_1(tmp_path):
    content = b"ring,taken,lon,lat\r\n'=1+1,2024-05-01T00:00:00Z,9.0,0.0\r\n"
    record = {
        "format": 1,
        "provenance": {"version": "0.1.0"},
        "time": "taken",
        "track": "ring",
        "crs": "EPSG:32632",
        "geometry": {"name": "geometry", "place": 2},
        "columns": [
            {"name": "ring", "field": "ring", "types": ["str"]},
            {"name": "taken", "field": "taken", "types": ["datetime64[us, UTC]"]},
        ],
        "coordinates": ["lon", "lat"],
        "checksums": [zlib.crc32(content)],
    }
    (tmp_path / "old.csv").write_bytes(content)
    (tmp_path / "old.csv.json").write_text(json.dumps({"movecleaner": record}))
    back = mc.read(tmp_path / "old.csv")
    assert (back.move.track_id[0], back.move.time[0].month) == ("=1+1", 5)
    assert back.geometry.x[0] == pytest.approx(500_000)
    assert back.move.provenance == {"version": "0.1.0"}


def test_a_newer_format_is_refused(gdf, tmp_path):
    path = export(gdf, tmp_path / "out.csv")
    stored = json.loads((tmp_path / "out.csv.json").read_text())
    assert stored["movecleaner"]["format"] == 1
    stored["movecleaner"]["format"] = 2
    (tmp_path / "out.csv.json").write_text(json.dumps(stored))
    with pytest.raises(mc.InputError, match="newer movecleaner"):
        read_export(path)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".fgb", ".shp", ".kml"])
def test_other_programs_files_are_left_to_the_reader(gdf, tmp_path, suffix):
    driver = "KML" if suffix == ".kml" else None
    gdf.drop(columns="timestamp").to_file(tmp_path / f"theirs{suffix}", driver=driver)
    assert read_export(tmp_path / f"theirs{suffix}") is None


@pytest.mark.parametrize("suffix", LAYERED)
@pytest.mark.parametrize(
    ("detector", "column"), [(mc.Sequential(), "seq_joint_prob"), (mc.Vote(), "outlier_votes")]
)
def test_a_detectors_own_column_reads_back(detector, column, suffix, tmp_path):
    flagged = two_animals().move.flag_outliers(detector)
    export(flagged, tmp_path / f"flagged{suffix}")
    back = mc.read(tmp_path / f"flagged{suffix}")
    pd.testing.assert_series_equal(back[column], flagged[column].reset_index(drop=True))
