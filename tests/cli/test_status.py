from pathlib import Path

import pandas as pd
import pytest
from life_samples import lie, life, roam
from samples import displace
from typer.testing import CliRunner

from movecleaner.cli import app

HERD = pd.concat(
    [life(roam(25), name="ada"), life(roam(20), lie(5, (900, 700)), name="cy")], ignore_index=True
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(table):
    table = table.assign(lon=table.geometry.x, lat=table.geometry.y, battery=3.6)
    table.drop(columns="geometry").to_csv("raw.csv", index=False)


def run(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("cleaned", ["cleaned.gpkg", "cleaned.csv"])
def test_downloads_and_their_cleaned_file_give_the_same_table(cleaned):
    save(displace(HERD, 50, 900_000))
    Path("sheet.csv").write_text("animal,start,end\nada,,2024-03-20\ncy,2024-03-01,\n")
    printed = run("status raw.csv --deployments sheet.csv -o visit.gpx").stdout
    rows = [line.split() for line in printed.splitlines()[2:4]]
    assert rows[0][:3] == ["cy", "stationary", "2024-03-21"] and rows[0][-2:] == ["100%", "3.6"]
    assert rows[1][:2] == ["ada", "ended"] and "ada: the sheet ends it at 2024-03-20" in printed
    assert Path("visit.gpx").read_text().count("<wpt") == 1
    run(f"clean raw.csv --deployments sheet.csv -o {cleaned}")
    assert run(f"status {cleaned}").stdout == printed
    assert "stationary" not in run(f"status {cleaned} --as-of 2024-03-10").stdout
    assert "must end in .gpx" in run(f"status {cleaned} -o visit.kml", status=1).output


def test_a_cleaning_says_what_changed_since_an_earlier_one():
    fixes = displace(HERD, [50, 590], 900_000)
    save(fixes[fixes["timestamp"] < "2024-03-19"])
    clean = "clean raw.csv --detector speed_cap --v-max 20"
    run(f"{clean} -o last_week.gpkg")
    save(fixes)
    Path("sheet.csv").write_text("animal,start\nada,\ncy,2024-03-01T02:00Z\n")
    printed = run(f"{clean} --deployments sheet.csv --since last_week.gpkg").stdout
    lines = [line.split() for line in printed.splitlines()]
    assert ["ada", "168", "1", "0", "0", "0"] in lines
    assert ["cy", "168", "0", "2", "0", "0"] in lines
    assert ["cy", "2024-03-01", "01:00", "kept", "outside_deployment"] in lines
    refused = run("clean raw.csv --since last_week.gpkg -o last_week.gpkg --overwrite", status=1)
    assert "never replaced" in refused.output
    assert "verdict" in run("clean raw.csv --since raw.csv", status=1).output
