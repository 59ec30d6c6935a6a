import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from samples import displace, outliers, walk

import movecleaner as mc


def statuses(table):
    return table.move.clean_track(remove=False)["fix_status"].astype(str)


@pytest.mark.parametrize("separator", "-._")
def test_movebank_names_are_recognised(gdf, separator):
    name = separator.join(["individual", "local", "identifier"])
    table = gdf.rename(columns={"track_id": name}).assign(**{"tag-local-identifier": 1})
    assert table.move.track_id.name == name


def test_time_can_be_the_index_and_lack_a_zone(gdf):
    table = gdf.assign(timestamp=gdf["timestamp"].dt.tz_localize(None)).set_index("timestamp")
    assert table.move.time.tolist() == gdf["timestamp"].tolist()
    assert outliers(table.move.clean_track(remove=False)) == [50]


def test_named_columns_are_remembered(gdf):
    table = gdf.rename(columns={"track_id": "bird", "timestamp": "when"})
    named = table.move.set_columns(time="when", track="bird")
    assert len(named.move.clean_track().move.summary()) == 2
    assert not table.attrs


def test_an_id_that_numbers_the_rows_is_no_track():
    table = displace(walk(), 50, 50_000).drop(columns="track_id").assign(id=range(200))
    assert outliers(table.move.clean_track(remove=False)) == [50]


def test_animals_under_an_unknown_name_are_not_cleaned_as_one(gdf):
    with pytest.raises(mc.InputError, match="'plumage' seems to tell several animals apart"):
        gdf.rename(columns={"track_id": "plumage"}).move.clean_track()


def test_unusable_rows_get_their_own_status():
    table = walk()
    points = [None, shapely.Point(), *shapely.points([[np.nan, 47], [0, 0], [8, 95]])]
    table.loc[1:5, "geometry"] = gpd.array.from_shapely(points, crs=4326)
    table.loc[6, "timestamp"] = pd.NaT
    table.loc[7, "track_id"] = None
    table["visible"] = table.index != 8
    found = statuses(table)
    assert found[found != "kept"].to_dict() == {
        **dict.fromkeys(range(1, 6), "no_position"),
        6: "no_time",
        7: "outside_deployment",
        8: "marked",
    }


def test_a_fix_marked_valid_is_kept(gdf):
    table = gdf.assign(**{"manually-marked-valid": gdf.index == 50, "visible": gdf.index != 50})
    judged = table.move.clean_track(remove=False)
    assert (judged["fix_status"] == "kept").all()
    assert judged.loc[50, "flagged_by_speed_cap"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("column", "better", "worse"), [("hdop", 1, 8), ("nsat", 9, 5), ("error_m", 5, np.nan)]
)
def test_the_better_duplicate_wins(order, column, better, worse):
    table = walk().assign(**{column: worse})
    rival = displace(table.iloc[[20]], 0, 40).assign(**{column: better})
    found = statuses(pd.concat([table, rival], ignore_index=True)[::order])
    assert found[found != "kept"].to_dict() == {20: "duplicate"}


@pytest.mark.parametrize("order", [1, -1])
def test_without_quality_the_duplicate_on_the_path_wins(order):
    table = walk()
    rival = displace(table.iloc[[20]], 0, 5000)
    found = statuses(pd.concat([table, rival], ignore_index=True)[::order])
    assert found[found != "kept"].to_dict() == {200: "duplicate"}


def test_a_short_track_is_kept_and_the_others_go_on(gdf):
    table = pd.concat([gdf, displace(walk(4, name="brief"), 2, 90_000)], ignore_index=True)
    judged = table.move.clean_track(remove=False)
    assert outliers(judged) == [50]
    assert judged.move.quality().loc["brief", "remarks"].startswith("Too short")


def test_a_table_without_a_usable_row_still_gets_verdicts(gdf):
    assert (statuses(gdf.assign(visible=False)) == "marked").all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="timestamp"), "No time column.*'track_id'"),
        (lambda t: t.assign(timestamp=range(len(t))), "pandas.to_datetime"),
        (lambda t: t.assign(timestamp="03/04/2024"), "'03/04/2024'"),
        (lambda t: t.set_crs(None, allow_override=True), "no CRS"),
        (lambda t: t.to_crs(32632).set_crs(4326, allow_override=True), "in degrees"),
        (lambda t: t.set_geometry(shapely.buffer(t.geometry.to_numpy(), 1), crs=4326), "Polygon"),
        (lambda t: t.iloc[:0], "no rows"),
        (lambda t: pd.DataFrame(t.drop(columns="geometry")), "no geometry"),
        (lambda t: t.move.set_columns(track="bird"), "'bird'"),
    ],
)
def test_a_bad_table_is_explained(gdf, spoil, message):
    with pytest.raises(mc.InputError, match=message):
        spoil(gdf).move.clean_track()


def test_satellites_among_argos_classes_are_known_by_each_tag_alone(gdf):
    table = gdf.assign(lc=["A", "7"] * 100 + ["5", "7"] * 100)
    seal, other = (track.quality for track in table.move.tracks())
    assert (seal["satellites"][1], seal["argos_class"][1]) == (7, "G")
    assert other.keys() == table[200:].move.tracks()[0].quality.keys() == {"argos_class"}
