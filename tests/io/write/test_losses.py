"""No export loses, leaks or leaves behind what it should not, whatever the machine does."""

import gzip
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import openpyxl
import pytest
from samples import two_animals

import movecleaner as mc

ENDINGS = ["gpkg", "parquet", "geojson", "fgb", "shp", "gpx", "kml", "csv"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def judged():
    table = two_animals().replace({"track_id": {"bo": "secret"}})
    return table.move.clean_track(v_max={"ada": 9, "secret": 8}, remove=False)


@contextmanager
def files_of_at_most(n_bytes):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_leaves_the_good_files_alone(judged, ending, tmp_path):
    path = judged.move.export(tmp_path / f"cleaned.{ending}")
    good = contents(tmp_path)
    largest = max(map(len, good.values()))
    for n_bytes in (100, largest // 3, largest * 9 // 10, largest - 2):
        with files_of_at_most(n_bytes), pytest.raises(mc.InputError, match="disk has room"):
            judged.move.export(path, overwrite=True)
        assert contents(tmp_path) == good


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kept_only", [False, True])
def test_an_export_of_one_animal_names_no_other(judged, ending, kept_only, tmp_path):
    ada = (judged.move.kept() if kept_only else judged).query("track_id == 'ada'")
    path = ada.move.export(tmp_path / f"ada.{ending}")
    assert not any(b"secret" in content for content in contents(tmp_path).values())
    record = mc.read(path).move.provenance
    assert [record["counts"][name] for name in ("rows", "kept", "outlier")] == [200, 199, 1]
    assert record["detectors"]["speed_cap"]["v_max"] == {"ada": 9}


@pytest.mark.parametrize("ending", ["parquet", "geojson", "fgb", "shp", "csv"])
@pytest.mark.parametrize("columns", [slice(None), slice(0, 3)], ids=["verdicts", "plain"])
def test_an_earlier_runs_removed_rows_do_not_survive(judged, ending, columns, tmp_path):
    path = judged.move.export(tmp_path / f"cleaned.{ending}")
    judged.iloc[200:, columns].move.export(path, overwrite=True)
    assert not list(tmp_path.glob("*_removed*"))


def test_a_users_own_file_of_that_name_is_left(judged, tmp_path):
    (tmp_path / "cleaned_removed.csv").write_text("my notes")
    judged[200:].move.export(tmp_path / "cleaned.csv", overwrite=True)
    assert (tmp_path / "cleaned_removed.csv").read_text() == "my notes"


def test_a_full_temporary_folder_is_not_blamed_on_the_file(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(
        gzip.compress(b"time,lon,lat\n" + b"2024-03-13,8,47\n" * 999)
    )
    with files_of_at_most(1000), pytest.raises(mc.InputError, match="no room in the temporary"):
        mc.read(tmp_path / "a.csv.gz")


def test_a_stray_cell_at_the_far_corner_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["time", "lon", "lat", "count"])
    book.active.append(["2024-03-13 10:00", 8.5, 47, 0])
    book.active["XFD1048576"] = "oops"
    book.save(tmp_path / "tag.xlsx")
    fixes = mc.read(tmp_path / "tag.xlsx")
    assert fixes[["lon", "lat", "count"]].iloc[0].tolist() == [8.5, 47, 0]
    assert (fixes.iloc[1].astype(str) == "oops").any()


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_termination_leaves_no_draft(tmp_path, name):
    ended = run_python(
        "import os, signal\n"
        "from movecleaner.io.write.replacing import writing\n"
        f"with writing({str(tmp_path / 'a.csv')!r}) as draft:\n"
        "    draft.write_text('half')\n"
        f"    signal.raise_signal(signal.{name})\n"
    )
    assert ended.returncode == 128 + getattr(signal, name)
    assert contents(tmp_path) == {}
