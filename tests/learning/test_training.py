"""Teaching the model with one's own tags, and the file that holds the result."""

import pickle
import zipfile
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app
from movecleaner.learning.tags import TagErrors
from movecleaner.learning.teaching import Lessons, _split
from movecleaner.training import _study
from movecleaner.weighing.model import shipped_model


def odd_tag(table, seed):
    """Unlike any in the simulator, it errs just when it reports its best DOP."""
    rng = np.random.default_rng(seed)
    is_bad = (np.arange(len(table)) % 5 == 2) & (rng.random(len(table)) < 0.1)
    for row in np.flatnonzero(is_bad):
        table = displace(table, row, rng.uniform(250, 400), rng.uniform(0, 360))
    return table.assign(hdop=np.where(is_bad, 0.5, rng.uniform(2, 3, len(table))), is_bad=is_bad)


def at_rest(n):
    return follow(np.zeros(n - 1), np.zeros(n - 1))


def calibration():
    return odd_tag(at_rest(1500), seed=0)


def study():
    return pd.concat(
        [walk(400, seed, step_m=60, turn_deg=120, name=f"n{seed}") for seed in range(3)],
        ignore_index=True,
    )


@pytest.fixture(scope="module")
def model():
    return mc.train(study(), calibration(), n_simulated=600)


def test_the_model_learns_a_tag_that_it_has_never_met(model):
    new = odd_tag(walk(2000, seed=9, step_m=60, turn_deg=120), seed=9)
    before, after = (new.move.clean_track(remove=False, model=one) for one in (None, model))
    gain = after["p_error"] - before["p_error"]
    assert gain[new["is_bad"]].mean() > 0.1
    assert after["is_outlier"][~new["is_bad"]].sum() <= 2
    assert model.scores["errors_removed"].diff().iloc[-1] > 0.05


def test_long_runs_and_coarse_fixes_are_judged_as_before(model):
    assert np.array_equal(model.judge.last[1:], shipped_model().judge.last[1:])
    assert not np.array_equal(model.judge.last[0], shipped_model().judge.last[0])


def test_the_file_the_settings_and_the_provenance_all_give_the_same_model(model, gdf, tmp_path):
    path = model.save(tmp_path / "ours.model")
    saved = mc.Settings(clean={"model": path}).save(tmp_path / "run.toml")
    assert 'model = "ours.model"' in saved.read_text()
    judged = gdf.move.clean_track(remove=False, **mc.Settings.load(saved).clean)
    assert judged["p_error"].equals(gdf.move.clean_track(remove=False, model=model)["p_error"])
    assert judged.move.provenance["model"] == model.name != shipped_model().name
    assert judged.move.provenance["taught_from"] == shipped_model().name
    with pytest.raises(mc.InputError, match="exists"):
        model.save(path)


def test_the_commands_train_and_use_a_model(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("movecleaner.training.teach", teach := Mock())  # It was tested above.
    teach.return_value = model, model.scores
    study().to_file("tracks.gpkg"), calibration().to_file("tests.gpkg")
    result = CliRunner().invoke(app, "train tracks.gpkg --calibration tests.gpkg -o m.npz")
    assert result.exit_code == 0 and "taught" in result.output
    lessons = teach.call_args.args[1]
    assert [len(lessons.tracks), len(lessons.errors.offsets_m)] == [3, 1500]
    assert CliRunner().invoke(app, "clean tracks.gpkg --model m.npz -o out.gpkg").exit_code == 0
    assert mc.read("out.gpkg").move.provenance["model"] == model.name


@pytest.mark.parametrize("n_animals", [1, 6])
def test_nothing_is_both_taught_and_held_back(n_animals):
    tracks = [walk(90, seed, name=f"n{seed}").move.tracks()[0] for seed in range(n_animals)]
    taught, held = _split(Lessons(tracks, TagErrors(np.arange(120) + 0j, {}), []))
    fixes = [{(t.id, s) for t in part.tracks for s in t.time_s} for part in (taught, held)]
    assert [*map(len, fixes)] == [60 * n_animals, 30 * n_animals] and not fixes[0] & fixes[1]
    assert len(held.errors.offsets_m) == 40 and len(taught.errors.offsets_m) == 80
    assert not {*held.errors.offsets_m} & {*taught.errors.offsets_m}


def test_choices_of_single_fixes_teach_and_periods_do_not():
    table = displace(walk(), 50, 40_000)
    rows = table.iloc[[50, 80, 100]]
    choices = pd.DataFrame(rows[["track_id", "timestamp"]]).assign(
        lon=[*rows.geometry.x[:2], None],
        lat=[*rows.geometry.y[:2], None],
        action=["keep", "remove", "remove"],
        until=[None, None, table["timestamp"].iloc[109]],
    )
    (good,), (reviewed,) = _study(table, choices, None)
    assert [len(good), len(reviewed.track)] == [189, 190]
    assert [*np.flatnonzero(reviewed.keep), *np.flatnonzero(reviewed.remove)] == [50, 80]
    assert "choices_agreed" not in mc.train(table, overrides=choices, n_simulated=100).scores


def changed(path, **arrays):
    shipped_model().write(path)
    np.savez(path, **{**np.load(path), **arrays})


def bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("format.npy", bytes(30_000_000))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot be opened"),
        (lambda path: path.write_bytes(pickle.dumps(print)), "not a model"),
        (lambda path: changed(path, format=np.array([print], dtype=object)), "not a model"),
        (lambda path: changed(path, format=2), "format 2. Upgrade"),
        (lambda path: changed(path, **{"judge.last": np.zeros((1, 2, 3))}), "weights of a model"),
        (lambda path: changed(path, **{"radius.last_bias": [[np.nan]]}), "weights of a model"),
        (lambda path: changed(path, taught_from="<script>"), "not a model"),
        (bomb, "not a model"),
    ],
)
def test_a_file_that_is_no_model_is_refused(gdf, tmp_path, make, message):
    make(tmp_path / "model.npz")
    with pytest.raises(mc.InputError, match=message):
        gdf.move.clean_track(model=tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Tracks alone"),
        ({"tracks": walk(20), "calibration": at_rest(100)}, "too few good GPS fixes"),
        ({"calibration": walk()}, "did not stay"),
        ({"calibration": at_rest(100).assign(lc="B")}, "Argos"),
    ],
)
def test_what_cannot_teach_is_refused(given, message):
    with pytest.raises(mc.InputError, match=message):
        mc.train(**{"tracks": walk()} | given)
