"""The page as a file. What it does in a browser is in test_page.py."""

import base64
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from movecleaner import InputError, read
from movecleaner.review import report_data


@pytest.fixture
def judged(gdf):
    return gdf.move.clean_track(remove=False)


def data_in(path):
    packed = re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def removing(table, rows):
    fixes = table.iloc[rows]
    return fixes.assign(lon=fixes.geometry.x, lat=fixes.geometry.y, action="remove")


def test_a_table_without_verdicts_is_told_how_to_get_them(gdf, tmp_path):
    with pytest.raises(InputError, match="remove=False"):
        gdf.move.clean_track().move.report(tmp_path / "page.html")


def test_no_file_is_replaced_by_accident(judged, tmp_path):
    (path := tmp_path / "page.html").write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        judged.move.report(path)
    with pytest.raises(InputError, match=r"\.html"):
        judged.move.report(tmp_path / "tracks.csv", overwrite=True)
    assert path.read_text() == "mine"
    assert "<h1>page</h1>" in judged.move.report(path, overwrite=True).read_text("utf-8")


def test_the_counts_and_methods_need_no_script(judged, tmp_path):
    page = judged.move.report(tmp_path / "page.html").read_text("utf-8")
    row = re.search(r"<button>ada</button>(.*?)</tr>", page)[1]
    cells = dict(re.findall(r'class="(\w+)"[^>]*>([^<]*)<', row))
    assert [cells[name] for name in ("kept", "outliers", "outlier_share")] == ["199", "1", "0.5%"]
    assert "We cleaned 400 records" in page


def test_thinning_keeps_the_outlier_exactly(judged, tmp_path, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_KEPT", 60)
    monkeypatch.setattr(report_data, "FEWEST_KEPT", 0)
    data = data_in(judged.move.report(tmp_path / "page.html"))
    assert len(data["time"]) == 400 > 250 + len(data["lat"])
    drawn = np.cumsum(data["drawn"])
    (fix,) = np.flatnonzero(np.array(data["verdict"])[drawn])
    assert np.cumsum(data["lat"])[fix] / 1e7 == judged.geometry[50].y
    assert np.cumsum(data["time"])[drawn[fix]] == judged["timestamp"][50].timestamp() * 1000
    reasons = data["details"]["outlier_reason"]
    assert reasons["values"][reasons["codes"][fix]] == judged["outlier_reason"][50]


def test_a_page_of_one_animal_says_nothing_of_another(gdf, tmp_path):
    gdf = gdf.replace({"track_id": {"bo": "secret"}})
    judged = gdf.move.clean_track(overrides=removing(gdf, [7, 207]), remove=False)
    path = judged[judged["track_id"] == "ada"].move.report(tmp_path / "page.html")
    data = data_in(path)
    assert "secret" not in path.read_text("utf-8") + json.dumps(data)
    assert (len(data["earlier"]), data["hasAllEarlier"]) == (1, False)


def test_a_table_that_lost_its_record_still_gives_a_page_with_its_removals(gdf, tmp_path):
    judged = gdf.move.clean_track(overrides=removing(gdf, [7]), remove=False)
    earlier = data_in(judged.move.report(tmp_path / "whole.html"))["earlier"]
    judged.attrs.clear()
    path = judged.move.report(tmp_path / "page.html")
    assert "lost the record of its run" in path.read_text("utf-8")
    assert data_in(path)["earlier"] == earlier


def test_an_export_still_knows_the_reviewers_dates(gdf, tmp_path):
    dates = pd.DataFrame({"track_id": "ada", "timestamp": ["2024-05-01 03:00", "2024-05-02 03:00"]})
    dates = dates.assign(lon=None, lat=None, action=["deploy-on", "deploy-off"])
    judged = gdf.move.clean_track(overrides=dates, remove=False)
    exported = read(judged.move.export(tmp_path / "cleaned.gpkg"))
    data = data_in(exported.move.report(tmp_path / "page.html"))
    assert [choice["action"] for choice in data["earlier"]] == ["deploy-on", "deploy-off"]
    assert len(data["lat"]) == 400


def test_an_export_of_the_first_release_gets_a_page(tmp_path):
    stored = read(Path(__file__).parents[1] / "stored/0.1.0/cleaned.gpkg")
    data = data_in(stored.move.report(tmp_path / "page.html"))
    assert "p_error" not in stored
    assert len(data["lat"]) == stored["fix_status"].isin(["kept", "outlier"]).sum()
    assert [choice["action"] for choice in data["earlier"]] == ["remove"]


@pytest.mark.parametrize(
    "address",
    [
        "https://tiles.example.org/1/2/3.png",
        "https://tiles.example.org/{z}/{x}/{y}.png?key={key}",
        'https://a; script-src *"/{z}/{x}/{y}',
        "file:///{z}/{x}/{y}",
    ],
)
def test_a_faulty_tile_address_is_refused(judged, tmp_path, address):
    with pytest.raises(InputError, match="tile address"):
        judged.move.report(tmp_path / "page.html", tiles=address)
