import pandas as pd
import pytest
from life_samples import life, roam, whole_life
from samples import displace, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*tracks):
    table = pd.concat(tracks, ignore_index=True)
    table = table.assign(lon=table.geometry.x, lat=table.geometry.y)
    table.drop(columns="geometry").to_csv("raw.csv", index=False)


def run(*arguments, status=0):
    result = CliRunner().invoke(app, ["clean", "raw.csv", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_proposals_are_written_and_taken_back():
    save(whole_life(name="=ada"))
    assert "359 off_animal" in run("--propose-deployments", "dates.csv").output
    assert pd.read_csv("dates.csv")["track_id"].tolist() == ["'=ada"]
    assert "359 outside_deployment" in run("--deployments", "dates.csv").output
    assert "dates.csv" in run("--propose-deployments", "dates.xlsx", status=1).output


def test_the_options_of_a_sheet_are_saved_with_the_settings():
    save(whole_life())
    pd.DataFrame({"animal": ["ada"], "start": ["04/03/2024 01:00"]}).to_csv(
        "sheet.csv", index=False
    )
    how = "--deployments-tz Europe/Rome --deployments-dayfirst --drop-after-capture 2h".split()  # noqa: SIM905
    run("--deployments", "sheet.csv", *how, "--save-settings", "run.toml")
    assert "(74 outside_deployment)" in run("--settings", "run.toml").output
    assert "--deployments" in run(*how, status=1).output
    assert " 0 unusable" in run("--keep-off-animal", "--save-settings", "keep.toml").output
    assert mc.Settings.load("keep.toml").clean == {"off_animal": False}


def test_the_closing_table_has_twenty_animals_and_the_totals():
    tracks = [walk(40, seed, name=f"a{seed:02}") for seed in range(25)]
    save(*tracks[:-1], displace(tracks[-1], 20, 900_000))
    lines = [line.split() for line in run().stdout.splitlines() if line.startswith(("a", "("))]
    assert len(lines) == 21 and lines[0][0] == "a24" and lines[-1][:2] == ["(all)", "1,000"]


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_an_archive_gets_the_same_verdicts_names_and_columns():
    distributed = pytest.importorskip("distributed")
    shared = life(roam(3), roam(3, (90_000, 0)), name="T2")
    save(*(t.rename(columns={"track_id": "tag_id"}) for t in (whole_life(name="T1"), shared)))
    dates = {"start": ["", "2024-03-04"], "end": ["2024-03-03", ""], "sex": ["f", "m"]}
    pd.DataFrame({"animal": ["A", "B"], "tag": "T2", **dates}).to_csv("sheet.csv", index=False)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        counts = mc.clean_archive("raw.csv", "out", scheduler=client, deployments="sheet.csv")
    assert counts["off_animal"].to_dict() == {"A": 0, "B": 0, "T1": 359}
    found = pd.concat([mc.read("out"), mc.read("out/_removed")]).sort_values("input_row")
    expected = mc.read("raw.csv").move.clean_track(deployments="sheet.csv", remove=False)
    for name in "fix_status", "outlier_reason", "track_id", "sex":
        assert found[name].astype("string").tolist() == expected[name].astype("string").tolist()
