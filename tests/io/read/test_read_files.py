"""Many files, archives, GIS formats, and real files from tags."""

import gzip
import runpy
import zipfile

import geopandas as gpd
import pandas as pd
import pytest
from samples import reference_path

import movecleaner as mc
from movecleaner.errors import MovecleanerWarning
from movecleaner.io import files

FIX = "time,lon,lat\n{} 10:00,9.05,47.75\n"


def write(path, content=None):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content or FIX.format("2024-03-13"))
    return path


def test_a_list_a_folder_and_a_pattern_name_tracks_after_files(tmp_path):
    ada = write(tmp_path / "tags [1]" / "007.csv", FIX.format("03/04/2024"))
    bo = write(tmp_path / "tags [1]" / "bo.CSV", FIX.format("13/04/2024"))
    write(ada.with_name("README.txt"), "About")
    write(ada.with_name("~$bo.xlsx"), "locked")
    for path in [ada, bo, ada], ada.parent, tmp_path / "*" / "*":
        fixes = mc.read(path)
        assert fixes.move.track_id.tolist() == ["007", "bo"]
        assert fixes.move.time.dt.month.tolist() == [4, 4]


def test_files_of_one_name_take_their_folders_too(tmp_path):
    paths = [write(tmp_path / tag / "gps.csv") for tag in "ab"]
    assert mc.read(paths).move.track_id.tolist() == ["a/gps", "b/gps"]


def test_files_of_different_makes_share_one_time_and_one_track(tmp_path):
    write(tmp_path / "a.csv")
    write(tmp_path / "b.csv", "CollarID,Date,Time,Lat,Long\n01,3/14/2024,11:00,47,9")
    fixes = mc.read(tmp_path)
    fixes.attrs = {}  # As after a merge.
    assert fixes.move.track_id.tolist() == ["a", "01"]
    assert fixes.move.time.dt.day.tolist() == [13, 14]
    assert fixes.geometry.x.tolist() == [9.05, 9]


def test_another_table_is_passed_over_in_a_folder_but_not_in_a_list(tmp_path):
    paths = [write(tmp_path / "a.csv"), write(tmp_path / "masses.csv", "animal,kg\na,3")]
    with pytest.warns(MovecleanerWarning, match="masses"):
        assert len(mc.read(tmp_path)) == 1
    with pytest.raises(mc.InputError, match="masses"):
        mc.read(paths)


@pytest.mark.parametrize("path", ["absent.csv", "*.csv", ".", [], pd.DataFrame(), None])
def test_no_file_is_an_error(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mc.InputError, match="file"):
        mc.read(path)


def test_archives(tmp_path):
    packed = gzip.compress(FIX.format("2024-03-13").encode())
    (tmp_path / "ada.csv.gz").write_bytes(packed)
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("study/bo.csv.gz", packed)
        archive.writestr("study/cy.csv", FIX.format("2024-03-14"))
        archive.writestr("__MACOSX/study/._cy.csv", b"\0\5")
        archive.writestr("readme.txt", "About")
    assert mc.read(tmp_path).move.track_id.tolist() == ["ada", "bo", "cy"]


@pytest.mark.parametrize("name", ["big.csv.gz", "big.zip", "big.xlsx"])
def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(b"0" * 3_000_000))
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("big.csv", b"0" * 3_000_000)
    with pytest.raises(mc.InputError, match="more than 1 MB"):
        mc.read(tmp_path / name)


@pytest.mark.parametrize("suffix", ["csv.gz", "zip", "xlsx", "xls", "gpkg", "gpx", "parquet"])
def test_a_damaged_file_is_an_error(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    path.write_bytes(gzip.compress(FIX.encode())[:-12])
    with pytest.raises(mc.InputError, match="cut"):
        mc.read(path)


@pytest.mark.filterwarnings("ignore:.*(date|Date|'crs')")
@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "fgb", "shp", "kml", "parquet"])
def test_gis_formats(tmp_path, gdf, suffix):
    path = tmp_path / f"fixes.{suffix}"
    gdf.to_parquet(path) if suffix == "parquet" else gdf.to_file(path)
    fixes = mc.read(path).sort_values(["track_id", "timestamp"], ignore_index=True)
    assert fixes.move.time.tolist() == gdf.move.time.tolist()
    assert fixes.move.track_id.tolist() == gdf.move.track_id.tolist()
    assert fixes.geom_equals_exact(gdf.geometry, 1e-9).all()


def test_a_zipped_shapefile_without_its_crs_asks_for_one(tmp_path, gdf):
    gdf.astype({"timestamp": str}).to_crs(32632).to_file(tmp_path / "fixes.shp")
    with pytest.raises(mc.InputError, match="the file says"):
        mc.read(tmp_path / "fixes.shp", crs=4326)
    with zipfile.ZipFile(tmp_path / "fixes.zip", "w") as archive:
        for suffix in "shp", "shx", "dbf":
            archive.write(tmp_path / f"fixes.{suffix}", f"fixes.{suffix}")
    with pytest.raises(mc.InputError, match="crs="):
        mc.read(tmp_path / "fixes.zip")
    assert mc.read(tmp_path / "fixes.zip", crs=32632).to_crs(4326).geometry.x[0] == pytest.approx(8)


def test_lines_are_refused(tmp_path):
    lines = gpd.GeoSeries.from_wkt(["LINESTRING (8 47, 9 47)"], crs=4326)
    lines.to_file(tmp_path / "lines.gpkg")
    with pytest.raises(mc.InputError, match="no layer of points"):
        mc.read(tmp_path / "lines.gpkg")


@pytest.mark.parametrize(
    ("names", "tracks"),
    [(["Ada", "Bo"], ["Ada", "Bo"]), (["20240313-1000", "20240314-1000"], ["tag", "tag"])],
)
def test_gpx_tracks_are_animals_unless_they_are_outings(tmp_path, names, tracks):
    body = "".join(
        f'<trk><name>{name}</name><trkseg><trkpt lat="47" lon="9"><time>2024-03-{day}T10:00:00Z'
        "</time><hdop>1.5</hdop></trkpt></trkseg></trk>"
        for name, day in zip(names, (13, 14), strict=True)
    )
    fixes = mc.read(write(tmp_path / "tag.gpx", f'<gpx version="1.1">{body}</gpx>'))
    assert fixes.move.track_id.tolist() == tracks
    assert set(fixes) == {"time", "hdop", "track_id", "geometry"}


@pytest.mark.parametrize("how", ["csv", "csv alone", "gpkg"])
def test_a_file_read_cleaned_and_exported_reads_again(tmp_path, gdf, how):
    ada = gdf[:60]
    table = pd.DataFrame({"Lat": ada.geometry.y, "Long": ada.geometry.x, "code": "0012"})
    table["Date"], table["Time"] = (ada["timestamp"].dt.strftime(f) for f in ("%d.%m.%Y", "%X"))
    table.loc[3, "Time"] = "5.06"
    table.to_csv(tmp_path / "=1+1.csv", sep=";", decimal=",", index=False)
    judged = mc.read(tmp_path / "=1+1.csv", dayfirst=True).move.clean_track(remove=False)
    path = tmp_path / f"clean.{how.split()[0]}"
    judged.move.export(path)
    if how == "csv alone":
        path = path.rename(tmp_path / "mailed.csv")
    again = mc.read(path if how == "gpkg" else [path, tmp_path / "clean_removed.csv"])
    again = again.sort_values("Lat", ignore_index=True)
    judged = judged.sort_values("Lat", ignore_index=True)
    assert set(again.move.track_id) == {"=1+1"}
    assert "5.06" in again["Time"].tolist()
    assert set(again["code"]) == {"0012"}
    assert again.move.time.tolist() == judged.move.time.tolist()
    assert again.move.clean_track(remove=False)["fix_status"].equals(judged["fix_status"])


def test_real_files_from_tags_and_portals(monkeypatch, capsys):
    check = reference_path("files/check.py")
    monkeypatch.setattr("sys.argv", [str(check)])
    assert runpy.run_path(str(check))["main"]() == 0, capsys.readouterr().out


def test_a_reviews_choices_are_not_read_as_fixes(tmp_path):
    write(tmp_path / "ada.csv")
    choice = "track_id,timestamp,lon,lat,action\nada,2024-03-13T10:00:00Z,9.05,47.75,keep"
    write(tmp_path / "review-overrides.csv", choice)
    with pytest.warns(MovecleanerWarning, match="review's choices"):
        assert len(mc.read(tmp_path)) == 1


def test_an_export_among_raw_files_is_named(gdf, tmp_path):
    write(tmp_path / "ada.csv")
    gdf.move.clean_track(remove=False).move.export(tmp_path / "cleaned.gpkg")
    with pytest.raises(mc.InputError, match=r"cleaned\.gpkg has been cleaned.*ada\.csv has not"):
        mc.read(tmp_path)


@pytest.mark.parametrize("wrong", [3, {"ada": 1}, [pd.DataFrame()]])
@pytest.mark.parametrize("setting", ["overrides", "deployments", "reference"])
def test_a_setting_that_is_no_path(gdf, setting, wrong):
    with pytest.raises(mc.InputError, match="Give the path of a file"):
        gdf.move.clean_track(**{setting: wrong})
