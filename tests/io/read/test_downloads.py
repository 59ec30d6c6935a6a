"""Repeated downloads of a tag, and the names that tracks have with and without a sheet."""

import numpy as np
import pandas as pd
import pytest
from samples import walk

import movecleaner as mc

FIRST, SECOND = "Tag 4101 2024-05-02 09-10-11_V8", "Tag 4101 2024-05-09 08-55-02_V8"
HEADER = "track_id,timestamp,lon,lat,action,until\n"
SHEET = pd.DataFrame({"animal": ["Ada"], "tag": [4101], "start": "2024-04-01"})


def rows(seed=0):
    table = walk(300, seed)
    return pd.DataFrame(
        {"time": table["timestamp"], "lon": table.geometry.x, "lat": table.geometry.y}
    ).round({"lon": 6, "lat": 6})


@pytest.fixture
def read(tmp_path):
    def read_files(files):
        for name, table in files.items():
            (path := tmp_path / "raw" / f"{name}.csv").parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(path, index=False)
        return mc.read(tmp_path / "raw")

    return read_files


@pytest.fixture
def removed(tmp_path):
    def by_hand(fixes, line, **settings):
        (tmp_path / "choices.csv").write_text(HEADER + line)
        judged = fixes.move.clean_track(
            overrides=tmp_path / "choices.csv", remove=False, **settings
        )
        return judged[judged["error_class"] == "manual"]

    return by_hand


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "second", "later"),
    [
        (FIRST, SECOND, slice(300)),
        (FIRST, SECOND, slice(99, 300)),
        ("ada 28.05.2024", "ada 04.06.2024", slice(100)),
        ("zulu", "alpha", slice(90, 300)),
        ("may/ada", "june/ada", slice(300)),
        ("ada", "ada (1)", slice(100)),
    ],
)
def test_the_next_download_joins_the_track_and_leaves_its_name(read, first, second, later):
    [name] = read({first: rows()[:100]}).move.track_id.unique()
    fixes = read({second: rows()[later], "other": rows(1)})
    assert set(fixes.move.track_id) == {name, "other"}
    assert set(fixes["source_file"]) == {first, second, "other"}
    judged = fixes[fixes.move.track_id == name].move.clean_track(remove=False, off_animal=False)
    assert (judged["fix_status"] != "duplicate").sum() == later.stop


@pytest.mark.filterwarnings("error")
def test_tags_that_agree_now_and_then_stay_apart(read):
    ada, bo, cy = rows(), rows(1), rows(2)
    bo[:8] = ada[:8]  # They were released together.
    assert read({"ada": ada, "bo": bo}).move.track_id.nunique() == 2
    for table in bo, cy:  # Their receivers wrote one position for every failure.
        table[["lon", "lat"]] = 12.5
    assert read({"bo": bo, "cy": cy[:200]}).move.track_id.nunique() == 3


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({FIRST: rows()[:100], SECOND: rows()[100:]}, "share no fixes"),
        ({"4101 a": rows(), "4101 b": rows()}, "repeat one another"),
    ],
)
def test_a_doubt_is_told_and_the_sheet_settles_it(read, files, sign):
    with pytest.warns(mc.TrackWarning, match=sign):
        fixes = read(files)
    assert fixes.move.track_id.nunique() == 2
    for sheet, name in (SHEET, "Ada"), (SHEET.drop(columns="animal"), "4101"):
        judged = fixes.move.clean_track(deployments=sheet, remove=False)
        assert set(judged["track_id"]) == set(judged.move.provenance["tracks"]) == {name}
        assert judged["source_file"].tolist() == fixes["track_id"].tolist()
        assert (judged["fix_status"] != "duplicate").sum() == 300


def test_numbers_in_a_files_name_are_not_taken_for_animals(read):
    fixes = read({FIRST: rows(), FIRST.replace("4101", "4102"): rows(1)})
    sheet = pd.DataFrame({"animal": [8, 11], "tag": [4102, 4101], "start": "2024-04-01"})
    assert fixes.move.clean_track(deployments=sheet)["track_id"].unique().tolist() == ["11", "8"]


def test_a_tag_that_went_back_on_its_animal_keeps_one_name(read):
    sheet = pd.concat([SHEET.assign(end="2024-05-01 10:00Z"), SHEET.assign(start="2024-05-02")])
    judged = read({FIRST: rows()}).move.clean_track(deployments=sheet, remove=False)
    assert (judged["fix_status"] == "outside_deployment").any()
    assert set(judged.move.track_id) == {"Ada"}


@pytest.mark.parametrize("settings", [{}, {"deployments": SHEET}])
@pytest.mark.parametrize("old", [FIRST, SECOND, FIRST.replace("05-02", "05-01")])
def test_choices_and_settings_that_name_a_download_still_apply(read, removed, old, settings):
    table = rows().assign(time=lambda own: own["time"] + pd.Timedelta("7s"))
    fixes, (_, lon, lat) = read({FIRST: table[:100], SECOND: table}), table.iloc[6]
    lines = f"{old},01.05.2024 01:00,{lon},{lat},remove,\n{old},03.05.2024 00:00,,,remove,end"
    assert len(removed(fixes, lines, **settings)) == 1 + 12
    period = pd.DataFrame(
        [[old, "start", "remove", "2024-05-01 00:30"]],
        columns=["track_id", "timestamp", "action", "until"],
    )
    assert len(fixes.move.clean_track(overrides=period, **settings)) == 300 - 4
    for limit in lambda v: {"v_max": v}, lambda v: {"detectors": [mc.SpeedCap(v_max=v)]}:
        with pytest.warns(mc.TrackWarning):
            named, for_all = (
                fixes.move.clean_track(**limit(v_max), **settings) for v_max in ({old: 1e-3}, 1e-3)
            )
        assert named.index.equals(for_all.index)
        assert len(named) < 300


def test_a_period_does_not_spread_to_another_tag_or_file(read, removed):
    fixes = read({FIRST: rows()[:144], "Tag 4102": rows()[144:]})
    sheet = pd.concat([SHEET, SHEET.assign(tag=4102, start="2024-05-02")])
    for old in FIRST, f"Ada ({FIRST})":
        gone = removed(fixes, f"{old},start,,,remove,end", deployments=sheet)
        assert gone["source_file"].tolist() == [FIRST] * 144
    assert removed(fixes, f"{SECOND},start,,,remove,end").empty


def test_choices_for_a_tag_reach_both_its_animals(read, removed):
    sheet = pd.concat(
        [SHEET.assign(end="2024-05-01"), SHEET.assign(animal="Bo", start="2024-05-02")]
    )
    line = f"{FIRST},2024-05-01 23:00,,,remove,2024-05-02 00:10"
    gone = removed(read({FIRST: rows()}), line, deployments=sheet)
    assert gone["track_id"].tolist() == ["Ada"] * 6 + ["Bo"] * 2


def test_dated_deployments_of_one_tag_are_not_taken_for_one_another():
    fixes = mc.read(rows().assign(id="4101_2024-05-01"))
    sheet = pd.DataFrame({"id": ["4101_2023-05-01", "4101_2024-05-01"], "animal": ["Ada", "Bo"]})
    judged = fixes.move.clean_track(deployments=sheet.assign(start="2023-05-01"))
    assert set(judged.move.track_id) == {"4101_2024-05-01"}
    with pytest.raises(mc.InputError, match="none of the tracks"):
        fixes.move.clean_track(v_max={"4101_2023-05-01": 5})


def test_files_without_a_position_are_no_trouble(read):
    blank = rows().assign(lon=np.nan, lat=np.nan)
    assert read({"ada": blank, "bo": blank}).move.track_id.nunique() == 2
    assert read({"cy": rows()}).move.track_id.nunique() == 3


def test_dates_that_were_proposed_for_an_earlier_download_still_apply(read):
    sheet = pd.DataFrame({"track_id": [FIRST], "start": "2024-05-02"})
    judged = read({SECOND: rows()}).move.clean_track(deployments=sheet, remove=False)
    assert np.flatnonzero(judged["fix_status"] == "outside_deployment").tolist() == [*range(144)]
