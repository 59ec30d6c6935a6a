import subprocess
import sys
import tomllib
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from samples import reference_path, two_animals
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app


@pytest.fixture(autouse=True)
def fixes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = two_animals()
    table = pd.DataFrame(table.drop(columns="geometry")).assign(
        lon=table.geometry.x, lat=table.geometry.y
    )
    table.loc[300, "lon"] = None
    table.to_csv("raw.csv", index=False)
    return table


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["clean", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def row_of(name, output):
    return next(line.split()[1:] for line in output.splitlines() if line.startswith(f"{name} "))


def test_it_cleans_exports_and_counts():
    output = run("raw.csv", "-o", "out.gpkg", "-o", "out.csv")
    assert row_of("track", output) == ["rows", "kept", "outliers", "physiological", "unusable"]
    assert row_of("ada", output) == ["200", "199", "1", "1", "0"]
    assert row_of("bo", output) == ["200", "199", "0", "0", "1"]
    assert row_of("(all)", output) == ["400", "398", "1", "1", "1"]
    assert len(gpd.read_file("out.gpkg", layer="fixes")) == len(pd.read_csv("out.csv")) == 398
    assert "Wrote out.gpkg, out.csv, out_removed.csv" in output


def test_without_an_output_it_only_counts():
    assert "Nothing was written" in run("raw.csv")
    assert [path.name for path in Path().iterdir()] == ["raw.csv"]


def test_names_are_shown_as_they_are(fixes):
    names = {"ada": "[/bold]:smile:" + "x" * 90, "bo": "\x1b[2J"}
    fixes.replace({"track_id": names}).to_csv("raw.csv", index=False)
    output = run("raw.csv")
    assert row_of(names["ada"], output) == ["200", "199", "1", "1", "0"]
    assert "\x1b" not in output


def test_the_page_and_the_hand_back():
    run("raw.csv", "--report", "page.html", "--movebank", "marked.csv")
    assert "<html" in Path("page.html").read_text()
    marked = pd.read_csv("marked.csv")
    assert marked.index[marked["import-marked-outlier"]].tolist() == [50]


def test_a_gis_file_can_be_handed_back():
    two_animals().to_file("raw.gpkg")
    run("raw.gpkg", "--movebank", "marked.csv")
    assert pd.read_csv("marked.csv")["visible"].sum() == 399


def test_saved_settings_repeat_a_run_and_options_outrank_them(fixes):
    fixes.rename(columns={"track_id": "ring"}).to_csv("raw.csv", index=False)
    fixes.loc[[50]].assign(action="keep").to_csv("choices.csv", index=False)
    Path("on.csv").write_text("animal-id,deploy-on-date\nada,\nbo,2024-05-01 01:00\n")
    first = run(
        *("raw.csv", "--track", "ring", "--tz", "Asia/Tokyo", "--v-max", 9),
        *("--overrides", "choices.csv", "--deployments", "on.csv", "--save-settings", "a.toml"),
    )
    assert row_of("(all)", first) == ["400", "393", "0", "7"]
    again = run("raw.csv", "--settings", "a.toml", "--v-max", 8, "--save-settings", "b.toml")
    assert row_of("(all)", again) == row_of("(all)", first)
    assert tomllib.loads(Path("b.toml").read_text()) == {
        "format": 1,
        "read": {"track": "ring", "tz": "Asia/Tokyo"},
        "clean": {"v_max": 8, "overrides": ["choices.csv"], "deployments": "on.csv"},
    }


def test_a_speed_for_one_animal_and_a_warning_when_most_is_removed():
    Path("run.toml").write_text("[clean.v_max]\nbo = 0.05\nAda = 3")
    output = run("raw.csv", "--settings", "run.toml")
    assert row_of("ada", output)[:3] == ["200", "199", "1"]
    assert "Warning: Track 'bo'" in output
    assert "the table lacks: ['Ada']" in output


def test_chosen_detectors():
    run("raw.csv", "--detector", "bridge", "--detector", "Detour", "-o", "out.gpkg")
    assert list(mc.read("out.gpkg").move.provenance["detectors"]) == ["bridge", "detour"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv", "no file missing.csv"),
        ("empty.csv", "empty"),
        ("raw.csv --track ring", "'ring'"),
        ("raw.csv --v-max -3", "v_max is -3.0"),
        ("raw.csv --mass 3", "mass and mode go together"),
        ("raw.csv --jobs 0", "n_jobs is 0"),
        ("raw.csv --settings missing.toml", "missing.toml cannot be opened"),
        ("raw.csv --overrides missing.csv", "no file missing.csv"),
        ("raw.csv -o raw.csv --overwrite", "is an input"),
        ("raw.csv --movebank ./raw.csv --overwrite", "is an input"),
        ("raw.csv --overrides old.csv -o old.csv --overwrite", "is an input"),
        # The outputs are checked before the input, which is faulty too, is read.
        ("empty.csv -o old.csv", "old.csv exists"),
        ("empty.csv -o out.docx", "which format"),
        ("empty.csv -o no/out.gpkg", "no folder"),
        ("empty.csv --movebank out.xlsx", "in .csv"),
        ("empty.csv --report out.pdf", "in .html"),
        ("empty.csv -o out.csv --movebank out_removed.csv", "Two outputs"),
    ],
)
def test_bad_input_gives_a_sentence_and_changes_no_file(arguments, message):
    Path("empty.csv").touch()
    Path("old.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    output = run(*arguments.split(), status=1)
    assert message in output.partition("Error: ")[2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_overwrite_replaces_an_earlier_result():
    Path("out.gpkg").write_text("old")
    run("raw.csv", "-o", "out.gpkg", "--overwrite")
    assert len(mc.read("out.gpkg")) == 400


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from movecleaner.cli import app;"
        "app(['--help'], standalone_mode=False); app(['clean', '--help'], standalone_mode=False);"
        "print({'numba', 'sklearn', 'matplotlib', 'bokeh'} & set(sys.modules))"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "Usage" in shown
    assert shown.splitlines()[-1] == "set()"


def test_the_fishers_file_accounts_for_every_row():
    output = run(reference_path("files/movebank_fishers.csv.gz"), "-o", "fishers.gpkg")
    rows, kept, outliers, *_, unusable = (int(n.replace(",", "")) for n in row_of("(all)", output))
    assert rows == kept + outliers + unusable == 47_347
    assert len(gpd.read_file("fishers.gpkg", layer="fixes", columns=[])) == kept
    assert len(gpd.read_file("fishers.gpkg", layer="removed", columns=[])) == rows - kept
