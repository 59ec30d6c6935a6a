import shutil

import pandas as pd
import pytest
from samples import ROOT
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app

QUICK = ("--detector", "spike_rule(speed_km_h=30)", "--detector", "bridge+detour")


@pytest.fixture(autouse=True)
def _beside_the_example(tmp_path, monkeypatch):
    shutil.copy(ROOT / "data" / "example.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["compare", "example.csv", *arguments])
    assert result.exit_code == status, result.output
    return result.output


def test_maps_and_the_disputed_fixes(tmp_path):
    printed = run("--like", "gross", *QUICK, "--plot", "maps.png", "--disputed", "disputed.csv")
    assert "precision" in printed and "fair test" in printed
    assert f"{len(pd.read_csv('disputed.csv')):,} fixes are in dispute" in printed
    assert (tmp_path / "maps.png").stat().st_size > 10_000


def test_the_folder_holds_what_python_gives(tmp_path):
    run("--size-m", "20000", "40000", "--seed", "3", *QUICK, "-o", "out")
    planted = (
        mc.read("example.csv")
        .move.clean_track()
        .move.plant_errors(size_m=(20_000, 40_000), random_state=3)
    )
    result = planted.move.compare({QUICK[1]: mc.SpikeRule(30)}, "is_planted")
    for name in "effects", "by_size", "by_class":
        written = pd.read_csv(f"out/{name}.csv").query("method != 'bridge+detour'")
        pd.testing.assert_frame_equal(
            written.reset_index(drop=True), getattr(result, name), check_dtype=False, atol=1e-5
        )
    assert "over 30 km/h" in (tmp_path / "out" / "methods.txt").read_text(encoding="utf-8")

    assert "exists" in run(*QUICK, "-o", "out", status=1)
    (tmp_path / "out" / "mine.txt").touch()
    run(*QUICK, "-o", "out", "--overwrite")  # No table of the last run may pass for this one's.
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        *("table.csv", "effects.csv", "agreement.csv", "maps.png", "effects.png"),
        *("methods.txt", "mine.txt"),
    }


def test_an_export_is_compared_with_the_removed_rows_that_lie_beside_it():
    mc.read("example.csv").move.clean_track(remove=False).move.export("cleaned.csv")
    run(*QUICK, "-o", "raw")
    CliRunner().invoke(app, ["compare", "cleaned.csv", *QUICK, "-o", "again"])
    raw, again = (pd.read_csv(f"{folder}/effects.csv") for folder in ("raw", "again"))
    pd.testing.assert_frame_equal(raw, again)


def test_an_animals_name_stays_text(tmp_path):
    text = (tmp_path / "example.csv").read_text()
    (tmp_path / "example.csv").write_text(text.replace("Ada", "=$A^$"))
    run(*QUICK, "-o", "out")
    assert "'=$A^$" in set(pd.read_csv("out/effects.csv")["track_id"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plant", "--truth", "visible"], "Give --plant or --truth"),
        (["--like", "forest"], "forest_collar"),
        (["--truth", "absent.csv"], "absent.csv"),
        (["--truth", "absent"], "'absent'"),
        (["--detector", "spike_rule(3)"], "cannot be read"),
        (["-o", "table.csv"], "Give a folder"),
        (["--map-of", "Eve", "--plot", "maps.png", *QUICK], "no track 'Eve'"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    assert message in run(*arguments, status=1)
