import numpy as np
import pandas as pd
import pyogrio
import pytest
from samples import ROOT, reference_path
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app

# Each animal of `gdf` has a fix every 10 minutes, from 2024-05-01 00:00 to 2024-05-02 09:10.
HEADER = "tag-id,animal-id,deploy-on-date,deploy-off-date\n"


def outside_deployments(table, deployments):
    judged = table.move.clean_track(deployments=deployments, remove=False)
    return (judged["fix_status"] == "outside_deployment").to_numpy()


@pytest.fixture
def inside(tmp_path):
    def rows(table, text):
        (tmp_path / "reference.csv").write_text(text)
        return np.flatnonzero(outside_deployments(table, tmp_path / "reference.csv") == 0).tolist()

    return rows


def test_both_ends_are_inside_and_a_blank_is_open(gdf, inside):
    text = "1,ada,2024-05-01 01:00:00.000,2024-05-01 02:00:00.000\n2,bo,2024-05-02 09:00:00.000,\n"
    assert inside(gdf, HEADER + text) == [*range(6, 13), 398, 399]


def test_a_date_alone_is_the_whole_day(gdf, inside):
    assert inside(gdf.head(200), HEADER + "1,ada,2024-05-01,2024-05-01") == list(range(144))


def test_a_date_alone_is_the_whole_day_in_a_workbook_and_in_pandas(gdf, tmp_path):
    day = pd.to_datetime(["2024-05-01"])
    dates = pd.DataFrame({"animal": "ada", "start": day, "end": day})
    pyogrio.write_dataframe(dates, tmp_path / "reference.xlsx")
    for deployments in dates, tmp_path / "reference.xlsx":
        assert (outside_deployments(gdf.head(200), deployments) == 0).sum() == 144


def test_an_animal_with_two_tags(gdf, inside):
    ada = gdf.head(200).assign(tag_id=np.where(np.arange(200) % 2, "2", "1"))
    text = "1,ada,,2024-05-01 00:30\n2,ada,2024-05-02 08:40,\n"
    assert inside(ada, HEADER + text) == [0, 2, 197, 199]


def test_tracks_named_after_tags_whose_numbers_are_also_animals(gdf, inside):
    tags = gdf.rename(columns={"track_id": "tag_id"}).replace({"ada": "01", "bo": "02"})
    text = "1,2,,2024-05-01 00:00\n2,1,2024-05-02 09:10,\n"
    assert inside(tags, HEADER + text) == [0, 399]


def test_a_table_typed_in_excel(gdf, inside):
    text = "Animal;Start;End\nada ;01.05.2024 00:10;01.05.2024 00:20\nbo;30.04.2024 12:00;NA\n"
    assert inside(gdf, text) == [1, 2, *range(200, 400)]


def test_an_animal_that_is_not_listed_is_left_whole(gdf, inside):
    with pytest.warns(mc.TrackWarning, match="no row for 'bo'"):
        assert inside(gdf, HEADER + "1,ada,2025-01-01,") == list(range(200, 400))


def test_fixes_outside_get_their_own_status_and_are_not_judged(gdf):
    on = pd.to_datetime(["2024-05-01 12:00", None]).tz_localize("Europe/Berlin")
    deployments = pd.DataFrame({"animal_id": ["ada", "bo"], "deploy_on_timestamp": on})
    judged = gdf.move.clean_track(deployments=deployments, remove=False)
    assert judged["fix_status"].tolist() == ["outside_deployment"] * 60 + ["kept"] * 340


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,cy,2024-05-01,", "names none of the tracks, which are 'ada', 'bo'"),
        (HEADER + "1,ada,2024-05-01,lost", "'lost' is not a time"),
        (HEADER + "1,ada,01/05/2024,02/05/2024", "01/05/2024.*2024-03-31"),
        (HEADER + "1,ada,2024-05-02,2024-05-01", "'ada' ends .* before it starts"),
        ("animal-id,sex\nada,f", "needs the columns"),
    ],
)
def test_a_faulty_table_names_its_fault(gdf, inside, text, message):
    with pytest.raises(mc.InputError, match=message):
        inside(gdf, text)


def sheet(tmp_path, text, **options):
    (tmp_path / "sheet.csv").write_text(text)
    return mc.read_deployments(tmp_path / "sheet.csv", **options)


def utc(*times):
    return [pd.Timestamp(time, tz="UTC") for time in times]


def test_a_teams_sheet_needs_only_its_zone():
    found = mc.read_deployments(reference_path("cases/boobies.deployments.csv"), tz="Indian/Chagos")
    assert found["track_id"].tolist() == ["GV37501", "GV37503", "GV37734"]
    assert found.loc[0, ["start", "end"]].tolist() == utc("2016-06-25 10:25", "2016-06-29 03:32")
    assert found["NestLat"][0] == -7.2386


def test_a_sheets_numbers_may_have_decimal_commas(tmp_path):
    found = sheet(tmp_path, "animal;start;kg;g\nada;2024-05-01;3,5;3,500\nbo;2024-05-01;4;900")
    assert found["kg"].tolist() == [3.5, 4]
    assert found["g"].tolist() == ["3,500", "900"]  # The comma may mark thousands.


def test_dates_and_times_apart_and_a_whole_day_when_the_clocks_change(tmp_path):
    text = "Ring,Date deployed,Time deployed,Recovered,Recovery date,Recovery time\n"
    text += "007,03/10/2024,9:30,yes,27/10/2024,\n8,04/10/2024,,no,,\n"
    found = sheet(tmp_path, text, tz="Europe/Berlin")
    assert found["track_id"].tolist() == ["007", "8"]
    assert found["start"].tolist() == utc("2024-10-03 07:30", "2024-10-03 22:00")
    assert found["end"].dropna().tolist() == utc("2024-10-27 22:59:59.999999")
    assert mc.read_deployments(found).equals(found)


def test_headers_of_the_teams_own(tmp_path):
    text = "Nom;Jour;Heure;Fin\nada;01/05/2024;10:00;02/05/2024\n"
    names = {"track": "Nom", "start": "Jour+Heure", "end": "Fin"}
    found = sheet(tmp_path, text, **names, dayfirst=True, drop_after_capture="2h")
    assert found.iloc[0].tolist() == ["ada", *utc("2024-05-01 12:00", "2024-05-02 23:59:59.999999")]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("animal,capture date,release date\nada,2024-05-01,2024-05-03", {}, "could be in"),
        ("animal,start,fin\nada,2024-05-01,2024-05-03", {}, "end='fin'"),
        ("animal,start\nada,01/05/2024", {}, "dayfirst="),
        ("animal,start,time zone\nada,2024-05-01 10:00,CEST", {}, "tz="),
        ("animal,start date,start time\nada,2024-05-01,noon", {}, "noon' is not a time"),
        ("animal,start\nada,2024-05-01", {"drop_after_capture": 48}, "such as '48h'"),
        ("animal,start\nada,2024-05-01", {"end": "off"}, "names the column 'off'"),
    ],
)
def test_it_asks_where_in_doubt(tmp_path, text, options, message):
    with pytest.raises(mc.InputError, match=message):
        sheet(tmp_path, text, **options)


FATES = "ID,Born,Capture_date,Collar_start,Fate_date\nada,5/1/2020,4/28/2024,4/29/2024,{}\n"


@pytest.mark.parametrize("options", [{}, {"start": "Capture_date"}])
@pytest.mark.parametrize("fate", ["5/1/2024", "May 1 2024", "45413"])
def test_an_unused_date_that_could_be_the_end_is_a_question(tmp_path, options, fate):
    with pytest.raises(mc.InputError, match=r"dates in 'Fate_date'\. .* end=Fate_date.*'none'"):
        sheet(tmp_path, FATES.format(fate), **options)


def test_the_answer_stands_and_dates_that_cannot_be_the_end_are_no_question(gdf, tmp_path):
    assert sheet(tmp_path, FATES.format("NA"))["end"].isna().all()
    for end, kept in ("Fate_date", 144), ("none", 200):
        dates = sheet(tmp_path, FATES.format("5/1/2024"), end=end)
        assert (outside_deployments(gdf.head(200), dates) == 0).sum() == kept


def test_a_death_beside_a_blank_end_is_a_question_too(tmp_path):
    text = "animal-id,deploy-on-date,deploy-off-date,animal-mortality-date\n"
    text += "ada,2024-05-01,2024-06-01,2024-07-01\nbo,2024-05-01,,"
    assert len(sheet(tmp_path, text)) == 2
    with pytest.raises(mc.InputError, match=r"'animal-mortality-date'.*end='deploy-off-date'"):
        sheet(tmp_path, text + "2024-05-20")


def test_the_command_is_told_the_columns_and_says_which_it_used(tmp_path):
    (tmp_path / "sheet.csv").write_text(FATES.format("8/20/2024").replace("ada", "Ada"))
    arguments = ["clean", ROOT / "data/example.csv", "--deployments", tmp_path / "sheet.csv"]
    run = CliRunner().invoke(app, [*map(str, arguments), "--deployments-column", "end=Fate_date"])
    assert run.exit_code == 0, run.output
    assert "track=ID, start=Capture_date, end=Fate_date" in run.output


def test_other_columns_reach_the_fixes_and_the_record_stays(gdf, tmp_path):
    text = "animal,start,sex,mass,note,lat\nada,2024-05-01 01:00,f,3.5,theirs,1\nbo,,m,,theirs,2\n"
    kept = gdf.assign(note="mine").move.clean_track(deployments=sheet(tmp_path, text))
    assert list(kept) == [*gdf, "note", "sex", "mass"] and "sex" not in gdf
    assert kept.loc[6, ["note", "sex", "mass"]].tolist() == ["mine", "f", 3.5]
    assert kept["sex"][399] == "m"
    assert kept.move.provenance["counts"]["outside_deployment"] == 6
    assert mc.read(kept.move.export(tmp_path / "kept.gpkg"))["sex"].value_counts()["m"] == 200


def test_tracks_named_after_files_find_their_animals(gdf, tmp_path):
    fixes = pd.DataFrame({"time": gdf["timestamp"], "lon": gdf.geometry.x, "lat": gdf.geometry.y})
    for n, name in enumerate(["2024_B1_gps", "2024_b12_gps", "B1-again"]):
        fixes[200:].assign(lon=fixes["lon"] + n / 1e4).to_csv(tmp_path / f"{name}.csv", index=False)
    table = mc.read(tmp_path)
    dates = pd.DataFrame(
        {"bird id": ["B1", "B12"], "end": ["2024-05-01 00:10", "2024-05-01 00:20"]}
    )
    kept = table.move.clean_track(deployments=dates).move.track_id.value_counts()
    assert kept.to_dict() == {"B12": 3, "B1": 2}
    with pytest.raises(mc.InputError, match="could be any of '2024', 'B1'"):
        table.move.clean_track(deployments=dates.replace({"B12": "2024"}))


def test_a_tag_on_two_animals_becomes_two_tracks(gdf, tmp_path):
    tag = gdf.assign(track_id="T1").rename(columns={"track_id": "tag_id"})
    tag.loc[200:, "timestamp"] += pd.Timedelta("2D")
    text = HEADER + "T1,A,,2024-05-02 09:00\nT1,B,2024-05-03 00:00,\n"
    dates = sheet(tmp_path, text)
    judged = tag.move.clean_track(deployments=dates, remove=False, v_max={"A": 5})
    assert judged.move.track_id.tolist() == ["A"] * 199 + ["T1"] + ["B"] * 200
    assert judged["tag_id"].equals(tag["tag_id"])
    assert list(judged.move.provenance["tracks"]) == ["A", "B"]
    assert len(judged.move.kept().move.clean_track(deployments=dates)) == 398
    (tmp_path / "choices.csv").write_text(
        "track_id,timestamp,lon,lat,action\nB,2024-05-03T00:00:00Z,8.5,47.2,remove"
    )
    assert (
        200 not in tag.move.clean_track(deployments=dates, overrides=tmp_path / "choices.csv").index
    )
    with pytest.raises(mc.InputError, match="on 'A' and on 'B' at once"):
        tag.move.clean_track(deployments=dates.assign(end=pd.NaT))


def test_times_of_day_that_may_be_local_are_not_taken_for_utc_in_silence(tmp_path, recwarn):
    text = "Bird ID,Release date,Release time\nada,2024-05-01,14:05"
    sheet(tmp_path, text, tz="GMT")
    sheet(tmp_path, text.replace("Release time", "Release time UTC"))
    sheet(tmp_path, text.replace("14:05", "14:05+02:00"))
    sheet(tmp_path, text.replace("14:05", ""))
    sheet(tmp_path, HEADER + "1,ada,2024-05-01 14:05,")
    assert not recwarn.list
    with pytest.warns(mc.TrackWarning, match="state no zone, and were taken as UTC"):
        assert sheet(tmp_path, text)["start"][0] == pd.Timestamp("2024-05-01 14:05Z")


def test_tracks_named_after_tags_learn_who_wore_them(gdf):
    dates = pd.DataFrame({"Animal ID": ["F01 ", "M02"], "Collar": ["ada", "bo"], "start": None})
    kept = gdf.move.clean_track(deployments=dates)
    names = zip(kept["track_id"], kept.move.track_id, kept["worn_by"], strict=True)
    assert set(names) == {("ada", "F01", "F01"), ("bo", "M02", "M02")}
