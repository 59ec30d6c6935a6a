"""Teaching a model and using it, with the tables and the slips of a real study."""

import pickle
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.weighing.model import shipped_model


def at_rest():
    return follow(np.zeros(199), np.zeros(199))


@pytest.fixture
def teach(monkeypatch):
    """Stand in for the fitting, which test_training.py tests."""
    scores = pd.DataFrame({"average_precision": [0.5, 0.9]}, ["shipped", "taught"])
    monkeypatch.setattr("movecleaner.training.teach", mock := Mock())
    mock.return_value = shipped_model(), scores
    return mock


@pytest.fixture
def other_model():
    judge = shipped_model().judge
    other = judge._replace(last_bias=judge.last_bias + 0.1)
    return replace(shipped_model(), judge=other, taught_from=shipped_model().name)


def test_the_lessons_can_be_sent_to_other_cores(teach):
    mc.train(walk(), at_rest(), n_jobs=2)
    assert len(pickle.loads(pickle.dumps(teach.call_args.args[1])).tracks[0]) == 200
    with pytest.raises(mc.InputError, match="n_jobs is 0"):
        mc.train(walk(), at_rest(), n_jobs=0)


def test_a_projection_repeated_labels_and_old_verdicts_change_nothing(teach):
    tracks, tests = displace(walk(), 50, 40_000), displace(at_rest(), 50, 5000)
    for table in tracks, tests:
        table.index = [0] * len(table)
    mc.train(*(table.to_crs(3035).move.clean_track(remove=False) for table in (tracks, tests)))
    lessons = teach.call_args.args[1]
    assert len(lessons.tracks[0]) == 199
    assert abs(lessons.errors.offsets_m[50]) == pytest.approx(5000, abs=1)


def test_tests_that_have_lost_their_errors_are_refused():
    with pytest.raises(mc.InputError, match="have been cleaned"):
        mc.train(walk(), displace(walk(step_m=3), 50, 40_000).move.clean_track())


def test_tests_without_errors_are_said_to_show_nothing(caplog):
    mc.train(walk(), at_rest(), n_simulated=100)
    assert "has no gross errors" in caplog.text


def test_columns_that_only_the_tests_have_are_named(teach, caplog):
    tests = at_rest().assign(hdop=np.arange(200) % 5 + 1.0, satellites=np.arange(200) % 6 + 4)
    mc.train(walk().assign(hdop=tests["hdop"]), tests)
    assert "The tests report satellites, which the tracks lack" in caplog.text


def test_choices_on_argos_tracks_are_refused_for_that_reason():
    table = walk().assign(lc="B")
    choice = pd.DataFrame(table[["track_id", "timestamp"]][50:51]).assign(
        lon=table.geometry.x, lat=table.geometry.y, action="remove"
    )
    with pytest.raises(mc.InputError, match="too few good GPS fixes"):
        mc.train(table, overrides=choice)


def test_the_command_reads_a_sheet_as_clean_does(teach, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (table := walk(name="ada")).to_file("tracks.gpkg"), at_rest().to_file("tests.gpkg")
    start = table["timestamp"][40].tz_convert("Asia/Tokyo")
    (tmp_path / "sheet.csv").write_text(f"animal,start\nada,{start:%Y-%m-%d %H:%M:%S}\n")
    command = "train tracks.gpkg --calibration tests.gpkg --deployments sheet.csv"
    result = CliRunner().invoke(app, f"{command} --deployments-tz Asia/Tokyo -o m.npz")
    assert result.exit_code == 0 and len(teach.call_args.args[1].tracks[0]) == 160
    assert "is an input" in CliRunner().invoke(app, f"{command} -o tests.gpkg --overwrite").output


def test_the_methods_name_the_model_of_a_cascade_within_another(other_model):
    inner = walk().move.clean_track([mc.Cascade(model=other_model)]).move.methods
    assert f"A model ({other_model.name})" in inner and "We had taught" in inner
    outer = walk().move.clean_track([mc.Cascade()], model=other_model).move.methods
    assert f"A model ({shipped_model().name})" in outer and "We had taught" not in outer


def test_settings_ask_for_the_models_file(other_model, tmp_path):
    with pytest.raises(mc.InputError, match="Save it first"):
        mc.Settings(clean={"model": other_model}).save(tmp_path / "run.toml")
