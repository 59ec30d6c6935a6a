import gzip
import json
import logging
import os
import signal
import socket
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from threading import Event

import dask
import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet
import pytest
import shapely
from argos_samples import seal
from distributed import Client
from life_samples import whole_life
from samples import displace, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.archive import clean_archive, cluster, dealing, reading
from movecleaner.cli import app
from movecleaner.io.write.csv import write_deployments
from movecleaner.io.write.replacing import locked
from movecleaner.weighing.model import shipped_model

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
NAMES = ["007", "ada", "bo", "cy"]


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    with (
        cluster.local_cluster(2, 2 * 10**9, locked=False) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _small_parts(tmp_path, monkeypatch):
    """Let a few thousand rows make several pieces and batches."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "PIECE_BYTES", 30_000)
    monkeypatch.setattr(dealing, "BATCH_ROWS", 500)


def plain(table):
    return pd.DataFrame(table.drop(columns="geometry")).assign(
        lon=table.geometry.x, lat=table.geometry.y
    )


def fixes(n=400, names=NAMES, **options):
    """Return plain columns for some animals, each with a spike at its fix 50."""
    tracks = [
        displace(walk(n, seed, name=name, **options), 50, 56_000) for seed, name in enumerate(names)
    ]
    return plain(pd.concat(tracks, ignore_index=True))


def messy():
    """Return shuffled fixes with every kind of unusable row."""
    table = fixes().assign(visible=True, note="x", hdop=np.nan)
    table.loc[table["track_id"] == "bo", "hdop"] = 1.5
    table.loc[[3, 900], "lon"] = np.nan
    table.loc[[4, 901], "timestamp"] = pd.NaT
    table.loc[405, "timestamp"] = pd.Timestamp("1970-01-01", tz="UTC")
    table.loc[[6, 7, 1300], "track_id"] = None
    table.loc[8, "visible"] = False
    twins = [table[20:25], table[420:425].assign(note="y"), table[830:835].assign(lat=47.001)]
    return pd.concat([table, *twins]).sample(frac=1, random_state=0).reset_index(drop=True)


def save(tables, suffix=".csv", **options):
    Path("raw").mkdir(exist_ok=True)
    for name, table in tables.items():
        if suffix == ".csv":
            table.to_csv(f"raw/{name}.csv", index=False, **options)
        else:
            table.to_parquet(f"raw/{name}.parquet", **options)


def listed():
    return sorted(path.name for path in Path().iterdir())


def thirds(table):
    return {number: table[number::3] for number in range(3)}


def read_back(folder="out"):
    table = mc.read([folder, f"{folder}/_removed"]).sort_values("input_row")
    assert table.pop("input_row").tolist() == list(range(len(table)))
    return table.reset_index(drop=True)


def assert_same(found, expected):
    """Compare every cell, and the provenance."""
    pd.testing.assert_frame_equal(
        *(t.to_wkb().astype(object).where(t.notna(), None) for t in (found, expected)),
        check_exact=True,
    )
    assert found.crs == expected.crs
    assert found.move.provenance == expected.move.provenance


def clean_both_ways(client, source="raw", read=None, **settings):
    clean_archive(source, "out", scheduler=client, **read or {}, **settings)
    expected = mc.read(source, **read or {}).move.clean_track(remove=False, **settings)
    assert_same(read_back(), expected)
    return expected


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_tracks_spread_over_files_get_the_verdicts_of_the_call_in_memory(client, suffix):
    save(thirds(messy()), suffix)
    judged = clean_both_ways(client, consensus="majority")
    assert judged["fix_status"].value_counts().drop(["kept", "outlier"]).to_dict() == {
        "duplicate": 15,
        "outside_deployment": 3,
        "no_position": 2,
        "no_time": 2,
        "bad_time": 1,
        "marked": 1,
        "off_animal": 0,
    }
    assert len(list(Path("out").glob("*.parquet"))) == 4
    kept = gpd.read_parquet("out")
    assert sorted(kept["input_row"]) == judged.move.kept().index.tolist()
    assert json.loads(Path("out/_provenance.json").read_text()) == judged.move.provenance
    assert mc.read("out").move.provenance == judged.move.provenance


def test_one_file_a_tag_of_several_makes(client):
    tags = dict(list(fixes().groupby("track_id")))
    tags = {name: table.drop(columns="track_id") for name, table in tags.items()}
    save({"007": tags["007"].assign(lon=999, lat=999)[:300], "ada": tags["ada"]})
    save({"bo": tags["bo"].rename(columns={"timestamp": "Date Time"}).assign(sats=7)}, sep=";")
    Path("raw/cy.csv.gz").write_bytes(gzip.compress(tags["cy"].to_csv(index=False).encode()))
    Path("raw/notes.txt").write_text("Collars were fitted in May.")
    with pytest.warns(UserWarning, match="Left out .*notes.txt"):
        judged = clean_both_ways(client)
    assert set(judged.loc[judged["is_outlier"], "track_id"]) == {"ada", "bo", "cy"}


def test_an_encoding_and_an_unknown_column_of_animals_hold_for_all_pieces(client):
    table = fixes(names=["Μαρία", "Νίκος"]).rename(columns={"track_id": "Lynx"})
    save({"all": table}, encoding="cp1253")
    judged = clean_both_ways(client, read={"encoding": "cp1253"})
    assert set(judged.move.track_id) == {"Μαρία", "Νίκος"}


@pytest.mark.parametrize("with_sheet", [False, True])
def test_downloads_of_one_tag_are_one_track_that_old_choices_still_find(client, with_sheet):
    tags = {n: t.drop(columns="track_id") for n, t in fixes(900, ["11", "12"]).groupby("track_id")}
    files = {"11_2024-05-03": tags["11"][:300], "11_2024-05-09": tags["11"][:700]}
    save(files | {"12_2024-05-09": tags["12"], "13_2024-05-09": tags["11"][700:]})
    Path("choices.csv").write_text(
        "track_id,timestamp,lon,lat,action,until\n11_2024-05-09,2024-05-05 00:00,,,remove,end"
    )
    sheet = {
        "animal": ["A", "B", "A"],
        "tag": [11, 12, 13],
        "start": [None, None, "2024-05-05 20:40"],
    }
    settings = {"deployments": pd.DataFrame(sheet)} if with_sheet else {}
    judged = clean_both_ways(
        client, overrides="choices.csv", v_max={"11_2024-05-09": 9}, **settings
    )
    assert judged.move.track_id.nunique() == 3 - with_sheet
    assert (judged["fix_status"] == "duplicate").sum() == 300
    assert (judged["error_class"] == "manual").sum() == 700 - 4 * 144


def test_what_only_one_piece_shows_holds_for_all(client):
    table = fixes(names=["ada"], n=1800).drop(columns="track_id")  # Until 13 May.
    table["timestamp"] = table["timestamp"].dt.strftime("%m/%d/%Y %H:%M")
    table = table.assign(animal="", tag="t1", height="12", code="12", count="12", note='a\n"b"')
    table.loc[1500:, "animal"] = "ada"
    table.loc[1001, ["height", "code", "count", "timestamp"]] = ["12.5", "012", "", "garbled"]
    save({"one": table}, encoding="utf-16")
    judged = clean_both_ways(client)
    assert judged["timestamp"][200].month == 5
    assert judged.move.track_id.name == "animal"
    assert [kind.kind for kind in read_back().dtypes] == [kind.kind for kind in judged.dtypes]
    assert (judged["height"][0], judged["code"][0], judged["count"][0]) == (12.0, "12", 12)
    assert judged["unread_time"].dropna().tolist() == ["garbled"]


def test_dates_that_no_file_settles_are_refused(client, monkeypatch):
    monkeypatch.setattr(reading, "PIECE_BYTES", 10**6)
    table = fixes(names=["ada"])
    save(thirds(table.assign(timestamp=table["timestamp"].dt.strftime("%d/%m/%Y %H:%M"))))
    with pytest.raises(mc.InputError, match="No date shows whether"):
        clean_archive("raw", "out", scheduler=client)
    assert clean_both_ways(client, read={"dayfirst": True})["timestamp"].dt.month.eq(5).all()


def test_an_export_among_the_raw_files_is_refused(client):
    save({"one": fixes(60)})
    mc.read("raw").move.clean_track(remove=False).move.export("raw/cleaned.parquet")
    with pytest.raises(mc.InputError, match="has been cleaned"):
        clean_archive("raw", "out", scheduler=client)


def test_settings_that_name_one_animal_and_a_projected_geometry(client, caplog):
    table = fixes().assign(state=np.resize(["rest"] * 50 + ["go"] * 50, 1600))
    spike = table.loc[[450]].assign(action="keep")
    pd.concat([spike, spike.assign(track_id="nobody")]).to_csv("choices.csv", index=False)
    Path("on.csv").write_text("animal-id,deploy-on-date\nbo,2024-05-01 01:00")
    points = gpd.points_from_xy(table.pop("lon"), table.pop("lat"), z=400, crs=4326)
    save(thirds(gpd.GeoDataFrame(table, geometry=points).to_crs(32632)), ".parquet")
    settings = {"overrides": "choices.csv", "deployments": "on.csv", "state": "state"}
    with caplog.at_level(logging.WARNING):
        judged = clean_both_ways(client, v_max={"cy": 0.5, "cyy": 1}, **settings)
    assert caplog.text.count("1 of the 2 overrides match no fix") == 2
    assert caplog.text.count("['cyy']") == 2
    assert (judged["fix_status"] == "outside_deployment").sum() == 6
    assert not judged.loc[judged["track_id"] == "ada", "is_outlier"].any()


def test_periods_among_the_overrides(client, caplog):
    save(thirds(fixes()))
    Path("choices.csv").write_text(
        "track_id,timestamp,lon,lat,action,until\n"
        "bo,start,,,remove,2024-05-01 00:45\ncy,2031-01-01,,,remove,end"
    )
    with caplog.at_level(logging.WARNING):
        judged = clean_both_ways(client, overrides="choices.csv")
    assert caplog.text.count("1 of the 2 overrides match no fix") == 2
    assert judged.loc[judged["error_class"] == "manual", "track_id"].tolist() == ["bo"] * 5


def save_study():
    """Write collars on a local clock, a deer's whole life in two forms, seals, and a sheet."""
    collars = fixes(160).rename(columns={"track_id": "collar_id"})
    collars["timestamp"] += pd.Timestamp("2024-10-26 12:00") - pd.Timestamp("2024-05-01")
    collars = collars.sort_values("timestamp", kind="stable", ignore_index=True)
    local = collars.pop("timestamp").dt.tz_convert("Europe/Berlin").dt
    collars = collars.assign(day=local.strftime("%d.%m.%Y"), hdop=np.resize([1, 2, 9], 640))
    collars["time"] = local.strftime("%H%M%S").astype(int).astype(str)
    collars.loc[[9, 600], "time"] = "garbled"
    # The second file ends in the repeated hour, and has no time of six digits.
    save({"gps1": collars[:260], "gps2": collars[260:306], "gps3": collars[306:]})
    whole_life(name="deer").to_file("raw/deer.geojson")
    save({"deer": plain(whole_life(name="deer")).assign(hdop=1, is_sound=np.arange(840) != 199)})
    seals = pd.concat([seal(60), seal(60, 1, name="ukko").assign(lc=["A", "B"] * 30)])
    seals = plain(seals[["track_id", "timestamp", "lc", "geometry"]])
    save({"seals": seals.rename(columns={"lc": "Q"})}, ".parquet")
    Path("sheet.csv").write_text(
        "tag_id,animal_id,start,end,herd\n7,Bond,,,north\ncy,Cy,2024-10-26 16:00,,south\n"
        "ada,Ada,,2024-10-27 01:00,north\nada,Abe,2024-10-27 04:00,,south"
    )
    # Only the seal's fix shows that the month comes first in the deer's period.
    fix = seals.iloc[10]
    Path("choices.csv").write_text(
        f"track_id,timestamp,lon,lat,action,until\nnuka,{fix.timestamp:%m/%d/%Y %H:%M},{fix.lon},"
        f"{fix.lat},remove,\ndeer,03/05/2024 01:00,,,remove,03/05/2024 03:00"
    )


def told(caplog, job):
    """Return a job's result, and all that it logs and warns of."""
    caplog.clear()
    with warnings.catch_warnings(record=True) as caught, caplog.at_level("INFO", "movecleaner"):
        warnings.simplefilter("always", UserWarning)
        result = job()
    warned = [str(one.message) for one in caught if issubclass(one.category, UserWarning)]
    return result, sorted(warned + [r.message for r in caplog.records if r.name == "movecleaner"])


def test_a_messy_study_gives_the_rows_the_words_and_the_proposals_of_memory(
    client, caplog, monkeypatch
):
    class Wary(mc.Limit):
        def detect(self, track):
            warnings.warn("Is this column sound?", stacklevel=1)
            return super().detect(track)

    monkeypatch.setattr(dealing, "BATCH_ROWS", 100)
    save_study()
    area = mc.Area(shapely.box(-30, 40, 20, 47.4).union(shapely.box(-30, 40, 0, 70)))
    rules = [area, mc.Limit("hdop", max=5), Wary("is_sound", allowed=[True])]
    zone, sheet = {"tz": "Europe/Berlin"}, {"deployments": "sheet.csv", "pool_by": "herd"}
    settings = sheet | {"deployment_options": zone, "overrides": "choices.csv", "max_p_error": 0.4}
    settings["detectors"] = [*mc.default_detectors(), *rules]
    how = {"scheduler": client, "propose_deployments": "proposed.csv"}
    counts, said = told(caplog, lambda: clean_archive("raw", "out", **how, **zone, **settings))
    table, read_said = told(caplog, lambda: mc.read("raw", **zone))
    judged, clean_said = told(caplog, lambda: table.move.clean_track(remove=False, **settings))

    assert_same(found := read_back(), judged)
    assert found.move.methods == judged.move.methods
    assert set(said) == set(read_said + clean_said)
    pd.testing.assert_frame_equal(counts, judged.move.summary()[counts.columns])
    write_deployments(table.move.find_deployments(), Path("expected.csv"), False)
    assert Path("proposed.csv").read_text() == Path("expected.csv").read_text()
    parts = list(Path("out").rglob("*.parquet"))
    assert len({tuple(pyarrow.parquet.read_schema(part).types) for part in parts}) == 1
    assert len(parts) == 2 * 5  # The tag on two animals ties the two herds into one batch.
    totals = counts.sum()
    assert (totals["manual"], totals["limit_is_sound"], totals["off_animal"]) == (4, 1, 359)
    assert (judged["fix_status"] == "no_time").sum() == 2
    assert "Left out raw/deer.geojson: Each of its fixes is in another file." in said


def test_a_group_is_cleaned_whole_or_refused(client, monkeypatch):
    table = fixes(200)
    save(thirds(table.assign(species=table["track_id"].map({"007": "elk", "cy": "elk"}))))
    clean_both_ways(client, pool_by="species")
    monkeypatch.setattr(dealing, "FIX_BYTES", 4e6)
    with pytest.raises(mc.InputError, match="The group 'elk' has 400 rows"):
        clean_archive("raw", "more", scheduler=client, pool_by="species")


@pytest.mark.parametrize("as_file", [True, False])
def test_the_workers_judge_with_the_users_model(client, as_file):
    usual = shipped_model()
    model = replace(usual, radius=usual.radius._replace(last=usual.radius.last * 2))
    model.write(Path("ours.model"))
    save(thirds(fixes(200).assign(species="elk")))
    judged = clean_both_ways(client, model="ours.model" if as_file else model, pool_by="species")
    assert judged.move.provenance["model"] == model.name != usual.name
    assert not judged["error_95_m"].equals(
        mc.read("raw").move.clean_track(remove=False, pool_by="species")["error_95_m"]
    )


def test_what_no_single_file_shows_is_refused_as_in_memory(client):
    table = fixes(120, ["ada"], lag_s=6 * 3600)
    swapped = [t.strftime("%Y-%d-%m %R" if t.day <= 12 else "%F %R") for t in table["timestamp"]]
    save(dict(list(table.assign(timestamp=swapped).groupby(table.index // 12))))
    with pytest.raises(mc.InputError, match="Day and month seem to be swapped"):
        clean_archive("raw", "out", scheduler=client)
    save({0: table.assign(ring="a"), 1: table.assign(ring="b", lon=table["lon"] + 1)})
    with pytest.raises(mc.InputError, match="'ring' seems to tell several animals apart"):
        clean_archive("raw/[01].csv", "out", scheduler=client)


def test_parts_that_look_alike_all_count(client, monkeypatch):
    monkeypatch.setattr(dealing, "BATCH_ROWS", 60)
    table = fixes(60, ["ada"])
    save(dict(enumerate(table.assign(track_id=name) for name in ("ada", "bo", None, None))))
    judged = clean_both_ways(client, read={"track": "track_id"})
    assert json.loads(Path("out/_provenance.json").read_text()) == judged.move.provenance


def test_a_large_export_is_cleaned_again_as_it_was_read(client):
    table = mc.read(fixes(100).assign(own=np.repeat(["x", "y", "z", "w"], 100)), track="own")
    table.move.clean_track(remove=False).move.export("first.parquet")
    assert Path("first.parquet").stat().st_size > reading.PIECE_BYTES
    assert set(clean_both_ways(client, "first*.parquet").move.track_id) == set("xyzw")


def test_a_dask_dataframe(client):
    table = messy().assign(note="12")
    frame = dd.from_pandas(table, npartitions=5)
    counts = clean_archive(frame, "out", scheduler=client)
    points = gpd.points_from_xy(table["lon"], table["lat"], crs=4326)
    points[table["lon"].isna().to_numpy()] = None
    judged = gpd.GeoDataFrame(table, geometry=points).move.clean_track(remove=False)
    assert_same(read_back(), judged)
    pd.testing.assert_frame_equal(counts, judged.move.summary()[counts.columns], check_like=True)
    with pytest.raises(mc.InputError, match="has no rows"):
        clean_archive(frame[frame["lat"] > 90], "none", scheduler=client)


def test_a_worker_that_is_killed_midway_changes_nothing(client, tmp_path):
    class Fatal(mc.Detector):
        """Kills the first worker that comes to the track of bo."""

        kind = "quality"

        def detect(self, track):
            if track.id == "bo" and not (tmp_path / "killed").exists():
                (tmp_path / "killed").write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return np.zeros(len(track)), np.zeros(len(track), dtype=bool)

    save(thirds(messy()))
    workers = set(client.run(os.getpid).values())
    clean_both_ways(client, detectors=[mc.SpeedCap(), mc.Bridge(), Fatal()])
    assert len(workers) == 2
    assert int(Path("killed").read_text()) in workers
    client.wait_for_workers(2)


def test_an_interrupted_run_leaves_nothing_and_spares_the_earlier_result(client):
    def interrupt(done, total):
        if done == total:
            # All that a power cut would leave, at the last moment.
            assert list(Path().glob("out.unfinished-*"))
            assert not list(Path().glob("out.unfinished-*/**/*.parquet"))
            raise KeyboardInterrupt

    save({"one": fixes(100)})
    counts = clean_archive("raw", "out", scheduler=client)
    with pytest.raises(KeyboardInterrupt):
        clean_archive("raw", "out", scheduler=client, overwrite=True, v_max=0.1, progress=interrupt)
    assert listed() == ["out", "raw"]
    assert len(mc.read("out")) == counts["kept"].sum()


def test_an_interruption_between_the_two_moves_puts_the_earlier_result_back(client, monkeypatch):
    def rename(path, target):
        if path.name == "draft":
            raise KeyboardInterrupt
        return path.replace(target)

    save({"one": fixes(60)})
    clean_archive("raw", "out", scheduler=client)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt):
        clean_archive("raw", "out", scheduler=client, overwrite=True)
    assert listed() == ["out", "raw"]
    assert len(read_back()) == 240


def test_of_two_runs_that_finish_together_the_second_waits_and_sees_the_first(client):
    save({"one": fixes(60)})
    is_done = Event()

    def note_the_end(done, total):
        if done == total:
            is_done.set()

    with ThreadPoolExecutor(1) as pool, locked(Path("out")):
        ours = pool.submit(clean_archive, "raw", "out", scheduler=client, progress=note_the_end)
        assert is_done.wait(300)
        assert not wait([ours], timeout=1).done
        Path("out").mkdir()
        Path("out/_provenance.json").write_text("theirs")
    with pytest.raises(mc.InputError, match="exists"):
        ours.result()
    assert listed() == ["out", "raw"]


def test_a_track_that_no_worker_can_hold_is_refused(client, monkeypatch):
    monkeypatch.setattr(dealing, "FIX_BYTES", 4e6)
    save(thirds(pd.concat([fixes(100), fixes(400, ["long"])])))
    with pytest.raises(mc.InputError, match=r"'long' has 400 rows.* 2\.0 GB holds \d\d0 rows"):
        clean_archive("raw", "out", scheduler=client)
    assert listed() == ["raw"]


def test_the_local_cluster_listens_on_loopback_only_and_serves_no_pages(client):
    processes = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [one for pid in processes for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
    with closing(HTTPConnection("127.0.0.1", client.cluster.scheduler.http_server.port)) as web:
        web.request("GET", "/info/main/workers.html")
        assert web.getresponse().status == 404


def test_by_default_the_local_cluster_admits_only_its_own_client():
    with cluster.connect(None, 1) as own:
        assert own.scheduler.address.startswith("tls://127.0.0.1:")
        assert own.cluster.scheduler.security.require_encryption
        assert own.submit(abs, -1).result() == 1


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["clean", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_the_command_prints_the_counts_of_a_run_in_memory(client, monkeypatch):
    monkeypatch.setattr(reading, "PIECE_BYTES", 10**6)
    save({"one": messy()})
    on_cluster = ["raw/*.csv", "--dask", "--scheduler", client.scheduler.address, "-o", "out"]
    table = [line for line in run("raw").splitlines() if line.startswith(("(", *NAMES))]
    assert len(table) == 6
    more = ["--save-settings", "run.toml", "--propose-deployments", "on.csv"]
    assert set(table) < set(run(*on_cluster, *more).splitlines())
    assert pd.read_csv("on.csv", dtype=str)["track_id"].tolist() == NAMES
    assert Path("run.toml").exists()
    assert "--overwrite" in run(*on_cluster, status=1)
    run(*on_cluster, "--overwrite", "--v-max", "0.5")
    assert mc.read("out").move.provenance["detectors"]["speed_cap"]["v_max"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give one output"),
        ("-o a -o b", "give one output"),
        ("-o out.gpkg", "folder of GeoParquet"),
        ("-o out --report r.html", "--report needs the whole table"),
        ("-o out --movebank m.csv", "--movebank needs the whole table"),
        ("-o out --propose-deployments on.xlsx", "are a CSV file"),
        ("-o raw --overwrite", "holds an input"),
        ("-o thesis --overwrite", "holds other files"),
        ("-o . --overwrite", "Name a new folder in it"),
        ("-o out --jobs 0", "Give a number of workers"),
        ("-o out --deployments absent.csv", "absent.csv. Check the name"),
    ],
)
def test_what_cannot_work_is_refused_before_a_cluster_starts(arguments, message):
    save({"one": fixes(60)})
    Path("thesis").mkdir()
    Path("thesis/chapter.txt").touch()
    assert message in run("raw", "--dask", *arguments.split(), status=1)
    assert listed() == ["raw", "thesis"]


def test_a_scheduler_that_does_not_answer():
    save({"one": fixes(60)})
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "No Dask scheduler" in run("raw", "--scheduler", address, "-o", "out", status=1)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    with pytest.raises(mc.InputError, match=r'pip install ".\[dask\]"'):
        clean_archive("raw", "out")


def test_pieces_are_never_cut_inside_a_cell_and_odd_rows_keep_their_places(client):
    table = fixes(names=["ada"], n=1200).assign(note="x" * 900 + "\n" + "y" * 900)
    lines = table.to_csv(index=False).split('"\n')
    lines[700] = (
        "ada,2024-06-01 00:00:00+00:00,8,47,30'15\"\nada,too,many,cells,in,here\n" + lines[700]
    )
    Path("raw").mkdir()
    Path("raw/one.csv").write_text('"\n'.join(lines))
    judged = clean_both_ways(client, detectors=[mc.Limit("lat", max=47.4)])
    assert judged["unread_row"].dropna().index.tolist() == [701]
    assert judged["error_class"].dropna().to_dict() == {50: "limit_lat"}
