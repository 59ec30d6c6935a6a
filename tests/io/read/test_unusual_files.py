"""Files that are easily misread in silence: encodings, folders, NMEA, JSON and swapped dates."""

import json
import logging
import tarfile
import zipfile
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.errors import MovecleanerWarning
from movecleaner.io import files, text

CSV = "time,lon,lat\n2024-03-13 10:00,9.05,47.75\n"


@pytest.fixture
def save(tmp_path):
    def save_content(name, content=CSV):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save_content


def rows_of(names, n=30):
    rows = [f"{name},2024-03-13 10:{i:02},9.{i},47.75\n" for name in names for i in range(n)]
    return "id,time,lon,lat\n" + "".join(rows)


@pytest.mark.filterwarnings("ignore:.*does not say its alphabet")
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp1251", ["Маша", "Снежинка", "Тайга"]),
        ("cp1250", ["Jiří", "Růžena", "Zdeněk"]),
        ("cp1250", ["Łukasz", "Małgosia", "Żubr"]),
        ("cp1252", ["Bjørn", "Åse", "Søren"]),
        ("cp1252", ["Zoé", "Hélène", "François"]),
        ("cp1252", ["Jürgen"]),
        ("cp1252", ["Niccolò", "Giosuè", "Donà"]),
        ("cp1252", ["González", "Íñigo", "Èric"]),
        ("cp1252", ["Þór", "Anaïs", "João", "Mòrag"]),
        ("cp1252", ["ºC", "m³"]),
    ],
)
def test_names_keep_their_letters(save, names, code_page, encoding):
    fixes = mc.read(save("a.csv", rows_of(names).encode(encoding or code_page)))
    assert list(fixes["id"].unique()) == names


def test_a_name_that_two_alphabets_spell_is_western_and_the_doubt_is_told(save):
    path = save("a.csv", rows_of(["Bø"]).encode("cp1252"))
    with pytest.warns(MovecleanerWarning, match="If 'Bø' should be 'Bř', give encoding='cp1250'"):
        assert set(mc.read(path)["id"]) == {"Bø"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_padded_file(save, monkeypatch, encoding):
    monkeypatch.setattr(text, "SAMPLE_BYTES", 64)
    content = rows_of(["ada", "Jürgen"]).encode(encoding) + b"\0" * 5000
    assert list(mc.read(save("a.csv", content))["id"].unique()) == ["ada", "Jürgen"]


def test_a_stray_null_does_not_make_a_file_binary(save):
    assert len(mc.read(save("a.csv", rows_of(["a\0da", "bo"])))) == 60


def test_a_given_encoding_holds_for_text_json_and_the_hand_back(save, tmp_path):
    path = save("a.csv", rows_of(["Μαρία"]).encode("cp1253"))
    fixes = mc.read(path, encoding="cp1253")
    assert set(fixes["id"]) == {"Μαρία"}
    judged = fixes.move.clean_track(remove=False)
    assert "Μαρία" in judged.move.to_movebank(tmp_path / "b.csv", path).read_text("utf-8")
    records = json.dumps(
        [{"id": "太郎", "time": "2024-03-13", "lon": 9, "lat": 47}], ensure_ascii=False
    )
    assert mc.read(save("a.json", records.encode("cp932")), encoding="cp932")["id"][0] == "太郎"
    for wrong in "utf-8", "klingon", "zip", 1251:
        with pytest.raises(mc.InputError, match="encoding="):
            mc.read(path, encoding=wrong)


def test_the_command_takes_an_encoding_and_saves_it(save, tmp_path):
    path, settings = save("a.csv", rows_of(["Μαρία"]).encode("cp1253")), tmp_path / "run.toml"
    for options in ["--encoding", "cp1253", "--save-settings"], ["--settings"]:
        assert (
            "Μαρία" in CliRunner().invoke(app, ["clean", str(path), *options, str(settings)]).output
        )


def test_animals_at_any_depth_are_read_and_the_rest_is_named(save, tmp_path, caplog):
    for name in "Ada/ada.csv", "Bo/2024/spring/gps/bo.csv", "Ada/calf/cy.csv", "_old/dee.csv":
        save(name, CSV.replace("9.05", f"9.{len(name)}"))
    save("Ada/results/smoothed.csv", CSV.replace("lat\n", "lat,sd\n"))
    save("Bo/eve.xyz")
    save("README.txt", "About")
    (tmp_path / "Bo" / "circle").symlink_to(tmp_path)
    with caplog.at_level(logging.INFO), pytest.warns(MovecleanerWarning) as told:
        assert set(mc.read(tmp_path).move.track_id) == {"ada", "bo", "cy", "dee"}
    assert ["smoothed.csv" in (m := str(w.message)) and "eve.xyz" in m for w in told] == [True]
    assert "README.txt" in caplog.text


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tgz", "tar.bz2", "tar.xz"])
def test_a_tar_is_unpacked(save, tmp_path, suffix):
    with tarfile.open(
        path := tmp_path / f"all.{suffix}", "w:" + suffix[4:] if suffix != "tgz" else "w:gz"
    ) as tar:
        tar.add(save("ada.csv"), "tags/ada.csv")
        tar.add(save("bo.csv", CSV.replace("9.05", "8")), "tags/bo.csv")
        (tmp_path / "link.csv").symlink_to(tmp_path / "ada.csv")
        tar.add(tmp_path / "link.csv", "tags/link.csv")
    assert mc.read(path).move.track_id.tolist() == ["ada", "bo"]


def test_packs_that_are_refused(save, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 100_000)
    with tarfile.open(tmp_path / "big.tgz", "w:gz") as tar:
        tar.add(save("a.csv", "0" * 3_000_000), "a.csv")
    with tarfile.open(tmp_path / "out.tar", "w") as tar:
        tar.add(save("a.csv"), "../a.csv")
    save("a.7z", b"7z\xbc\xaf")
    for name, message in ("big.tgz", "limit"), ("out.tar", "damaged"), ("a.7z", "Unpack"):
        with pytest.raises(mc.InputError, match=message):
            mc.read(tmp_path / name)


def test_what_an_archive_holds_besides_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("ada.csv", CSV)
        archive.writestr("bo.xyz", CSV)
    with pytest.warns(MovecleanerWarning, match=r"bo\.xyz"):
        assert len(mc.read(tmp_path / "all.zip")) == 1


def sentence(body):
    return f"${body}*{reduce(lambda total, c: total ^ ord(c), body, 0):02X}\r\n"


def rmc(time, minutes=45, end="A"):
    time = pd.Timestamp(time)
    return sentence(f"GNRMC,{time:%H%M%S},A,47{minutes}.0,N,00903.0,E,0,0,{time:%d%m%y},,,{end}")


def gga(time, minutes=45):
    return sentence(f"GNGGA,{pd.Timestamp(time):%H%M%S},47{minutes}.0,N,00903.0,E,1,7,1,4,M,,M,,")


DAILY = pd.date_range("2024-02-27 12:00", periods=5, freq="D", tz="UTC")
SPARSE = pd.date_range("2024-02-27 12:00", periods=5, freq="14h", tz="UTC")
ASLEEP = pd.to_datetime(["2024-03-01 23:59", "2024-03-02 00:00", "2024-03-05 08:00"], utc=True)
ASLEEP = ASLEEP.append(ASLEEP[-1:] + pd.Timedelta("1min"))


@pytest.mark.parametrize(
    ("log", "times"),
    [
        (map(rmc, DAILY), DAILY),
        ((gga(time) + rmc(time) for time in DAILY), DAILY),
        ((rmc(time, end="A,V") for time in DAILY), DAILY),
        ([rmc(SPARSE[0]), *map(gga, SPARSE[1:])], SPARSE),
        ([*map(gga, SPARSE[:-1]), rmc(SPARSE[-1])], SPARSE),
        ([rmc(ASLEEP[0]), gga(ASLEEP[1]), gga(ASLEEP[2]), rmc(ASLEEP[3])], ASLEEP),
        ((rmc(time)[:-5] + "\n" for time in DAILY), DAILY),
        ((rmc(time).strip() + "\xb5b\x01\x07\xff" for time in DAILY), DAILY),
    ],
    ids=["daily", "pairs", "4.10", "dated first", "dated last", "asleep", "no sums", "binary"],
)
def test_each_fix_of_a_log_has_its_own_day(save, log, times):
    fixes = mc.read(save("a.nmea", "".join(log).encode("latin-1")))
    assert fixes.move.time.tolist() == list(times)
    assert fixes.get_coordinates().to_numpy().tolist() == [[9.05, 47.75]] * len(times)


@pytest.mark.parametrize("ending", ["*", "none"])
def test_a_sentence_that_is_cut_anywhere_gives_no_wrong_fix(save, ending):
    whole = [rmc(time) if ending == "*" else rmc(time)[:-5] + "\n" for time in DAILY]
    for stop in range(8, len(whole[-1]) - 2, 2):
        fixes = mc.read(save("a.nmea", "".join(whole[:-1]) + whole[-1][:stop]))
        located = fixes[fixes.geometry.notna()]
        assert located.move.time.tolist() in (list(DAILY), list(DAILY[:-1])), stop
        assert set(located.geometry.x) == {9.05}


TIMES = pd.date_range("2024-03-13", periods=40, freq="h", tz="UTC")
RECORDS = [{"time": str(time), "lon": 9, "lat": 47 + n / 8} for n, time in enumerate(TIMES)]
TOWER = {"lat": 1, "lon": 1}


@pytest.mark.parametrize(
    "content",
    [
        [fix | {"cells": [TOWER] * (n % 3)} for n, fix in enumerate(RECORDS)],
        [fix | {"id": "a", "cells": [TOWER | {"time": "2020-01-01"}]} for fix in RECORDS],
        [fix | {"satellites": [3, 7], "acc": [[1, 2], [3, 4]]} for fix in RECORDS],
        [{"time": fix["time"], "gps": [{"lon": 9, "lat": fix["lat"]}]} for fix in RECORDS],
        [{"id": "a", **RECORDS[-1], "history": RECORDS}],
        {f"-N{chr(200 + n)}": fix for n, fix in enumerate(RECORDS)},
        {
            "about": "Ada",
            "log": {f"k{n}": fix | {"cells": [TOWER]} for n, fix in enumerate(RECORDS)},
        },
        {fix["time"]: {"lon": 9, "lat": fix["lat"]} for fix in RECORDS},
    ],
    ids=["towers", "timed towers", "numbers", "time above", "latest", "keys", "inner", "by time"],
)
def test_every_record_of_json_is_one_fix(save, content):
    fixes = mc.read(save("a.json", json.dumps(content)))
    assert fixes.move.time.tolist() == list(TIMES)
    assert fixes.geometry.y.tolist() == [fix["lat"] for fix in RECORDS]
    assert fixes.move.track_id.nunique() == 1


def test_records_under_keys_under_animals(save):
    keyed = {f"k{n}": fix for n, fix in enumerate(RECORDS)}
    fixes = mc.read(save("a.json", json.dumps({"101": keyed, "102": {"k1": RECORDS[0] | TOWER}})))
    assert fixes.move.track_id.value_counts().to_dict() == {"101": 40, "102": 1}


@pytest.mark.parametrize("more", ["", ",0,20"])
def test_pathtrack_has_the_day_first(save, tmp_path, more):
    row = "{},12,21,23,56,14,86174.8,6,-42.4,173.6,33.00,9999.999,0.000009,4.00" + more + "\n"
    title = "****\nPathTrack Archival Tracking System Results File\nCreated 27.10.22 09:35\n****\n"
    save("ada.pos", title + row.format("03") + row.format("10"))
    fixes = mc.read(tmp_path)
    assert fixes.move.time.dt.strftime("%F %T").tolist() == [
        "2021-12-03 23:56:14",
        "2021-12-10 23:56:14",
    ]
    assert (fixes.geometry[0].coords[0], fixes["satellites"][0]) == ((173.6, -42.4), 6)


@pytest.mark.parametrize(("n_fixes", "lag"), [(40, "2D"), (400, "1D"), (200, "2D"), (60, "3D")])
def test_the_dates_of_an_animal_that_goes_to_and_fro_are_not_swapped(n_fixes, lag):
    times = pd.date_range("2023-05-02 16:00", periods=n_fixes, freq=lag)
    lat = 39 + np.arange(n_fixes) % 2 / 10 + np.random.default_rng(0).normal(0, 1e-4, n_fixes)
    assert len(mc.read(pd.DataFrame({"time": times, "lon": -79, "lat": lat}))) == n_fixes
