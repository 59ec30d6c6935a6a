import geopandas as gpd
import pytest
from samples import ROOT
from typer.testing import CliRunner

from movecleaner.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (ROOT / "data" / "light_logger.lux").read_text().splitlines()
    (tmp_path / "bird.lux").write_text("\n".join(lines[: 7 + 10 * 144]))
    return lambda words: CliRunner().invoke(app, ["geolocate", "bird.lux", *words.split()])


def test_it_writes_a_track_a_map_and_a_profile(run, tmp_path):
    result = run(
        "--start 13.5 56 --bbox -20 -40 60 70 --calibration 2023-07-10 2023-07-14 --step 0.9 100 "
        "--resolution 1 -o track.gpkg -o track.csv --map map.png --profile light.html"
    )
    assert result.exit_code == 0, result.output
    track = gpd.read_file(tmp_path / "track.gpkg", layer="fixes")
    assert track.at_start.tolist() == 5 * [True] + 5 * [False]
    assert track.geometry.y.between(54, 58).all()
    assert all((tmp_path / name).stat().st_size for name in ("track.csv", "map.png", "light.html"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--start -13.5 56", "fits longitude"),
        ("--start 13.5 56 --mask forest", "GIS file"),
        ("--start 13.5 56 --map map.doc", ".png"),
        ("--start 13.5 56 --profile bird.lux --overwrite", "never replaced"),
        ("--start 13.5 56 -o both.csv --stays both.csv --overwrite", "Two outputs"),
    ],
)
def test_mistakes_end_in_a_sentence(run, words, message):
    result = run(words)
    assert result.exit_code == 1
    assert message in result.output


def test_it_takes_an_end_a_second_calibration_and_the_peak_window(run, tmp_path):
    known = "--calibration 2023-07-10 2023-07-11 --recalibration 2023-07-14 2023-07-15"
    result = run(f"--start 13.5 56 --end 13.7 56.1 {known} --resolution 2 -o a.gpkg --stays s.csv")
    assert result.exit_code == 0, result.output
    track = gpd.read_file(tmp_path / "a.gpkg", layer="fixes")
    assert track.index[track.at_start].tolist() == [0, 1, 4, 5]
    assert track.geometry.x.iloc[-1] == 13.7
    assert "1,2023-07-10,2023-07-19,10," in (tmp_path / "s.csv").read_text()
    assert "peak_window_s is 9000" in run("--start 13.5 56 --peak-window 9000").output
