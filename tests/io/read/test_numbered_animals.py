"""A table of numbers with blanks saves the animal 232772 as 232772.0."""

import json

import pandas as pd
import pytest
from samples import walk

import movecleaner as mc
from movecleaner.tables.verdicts import PROVENANCE


def save(table, name, path):
    cells = table.assign(track_id=name, lon=table.geometry.x, lat=table.geometry.y)
    pd.DataFrame(cells.drop(columns="geometry")).to_csv(path, index=False)
    return path


def test_both_spellings_are_one_track(tmp_path):
    files = save(walk()[:100], 232772, tmp_path / "a.csv"), tmp_path / "b.csv"
    save(walk()[100:], 232772.0, files[1])
    judged = mc.read(files).move.clean_track(remove=False)
    assert judged.move.summary()["rows"].to_dict() == {"232772": 200}


@pytest.mark.parametrize(("ours", "typed"), [("7.0", "7"), ("7", "7.0"), ("7.0", "7.0")])
def test_a_sheet_a_choice_and_a_top_speed_find_the_animal(tmp_path, ours, typed):
    table = mc.read(save(walk(), ours, tmp_path / "fixes.csv"))
    times = table["timestamp"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    (sheet := tmp_path / "sheet.csv").write_text(f"animal,start\n{typed},{times[10]}\n")
    (choices := tmp_path / "choices.csv").write_text(
        f"track_id,timestamp,lon,lat,action,until\n{typed},{times[50]},,,remove,{times[52]}\n"
    )
    kept = table.move.clean_track(deployments=sheet, overrides=choices, v_max={typed: 50})
    assert sorted({*table.index} - {*kept.index}) == [*range(10), 50, 51, 52]


def test_a_record_under_the_longer_name_still_gives_its_methods():
    judged = walk(name="7.0").move.clean_track(remove=False)
    methods, run = judged.move.methods, json.loads(judged.attrs[PROVENANCE])
    judged.attrs[PROVENANCE] = json.dumps(run | {"tracks": {"7.0": run["tracks"]["7"]}})
    assert judged.move.methods == methods
