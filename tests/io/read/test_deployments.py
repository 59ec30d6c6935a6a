import numpy as np
import pandas as pd
import pyogrio
import pytest

import movecleaner as mc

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
