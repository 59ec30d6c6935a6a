import os
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import movecleaner as mc
from movecleaner.io.write.export import export
from movecleaner.io.write.replacing import check_output, writing


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("old")
    with pytest.raises(mc.InputError, match="No space"), writing(path, overwrite=True) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("taken", ["a.csv", "a_removed.csv"])
def test_of_two_runs_that_finish_together_only_one_writes(tmp_path, monkeypatch, taken):
    # The other run's file appears after our last look, while ours is going to the disk.
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / taken).write_text("theirs"))
    with pytest.raises(mc.InputError, match="exists"), writing(tmp_path / "a.csv") as draft:
        draft.write_text("ours")
        draft.with_name("a_removed.csv").write_text("ours")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_two_runs_that_overwrite_take_turns(gdf, tmp_path, monkeypatch):
    judged, replace, second = gdf.move.clean_track(remove=False), Path.replace, []

    def start_another_midway(part, target):
        if not second:  # The first run is about to move its files into place.
            second.append(pool.submit(export, judged[200:], tmp_path / "a.csv", overwrite=True))
            wait(second, timeout=1)
        return replace(part, target)

    monkeypatch.setattr(Path, "replace", start_another_midway)
    with ThreadPoolExecutor(1) as pool:
        export(judged, tmp_path / "a.csv", overwrite=True)
    assert len(mc.read(second[0].result())) == 200
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "a.csv.json"]


def test_a_file_is_replaced_only_with_overwrite(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("old")
    with pytest.raises(mc.InputError, match="--overwrite"):
        check_output(path)
    with writing(path, overwrite=True) as draft:
        draft.write_text("new")
    assert path.read_text() == "new"


@pytest.mark.parametrize(("name", "message"), [("", "is a folder"), ("no/x.csv", "no folder")])
def test_a_path_that_cannot_be_a_file(tmp_path, name, message):
    with pytest.raises(mc.InputError, match=message):
        check_output(tmp_path / name, overwrite=True)


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "raw.csv").touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "raw.csv")
    with pytest.raises(mc.InputError, match="is an input"):
        check_output(tmp_path / "raw.csv", overwrite=True, inputs=[tmp_path / "link.csv"])


def test_a_file_that_was_read_is_never_replaced_unless_we_wrote_it(gdf, tmp_path):
    gdf.to_file(tmp_path / "raw.gpkg")
    with pytest.raises(mc.InputError, match="is an input"):
        export(mc.read(tmp_path / "raw.gpkg"), tmp_path / "raw.gpkg", overwrite=True)
    ours = export(gdf, tmp_path / "ours.gpkg")
    assert len(mc.read(export(mc.read(ours).head(5), ours, overwrite=True))) == 5
