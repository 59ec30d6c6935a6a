from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from life_samples import START, lie, life, roam, whole_life
from samples import GEOD, reference_path

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

DEER, SUMMER, GRASS = roam(20), roam(100), (900, 700)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(*tracks, as_of=None, **options):
    judged = pd.concat(tracks, ignore_index=True).move.clean_track(remove=False, **options)
    return judged.move.status(as_of)


def herd():
    return (
        life(roam(25), name="ada"),
        life(roam(21, seed=1), name="bo"),
        life(DEER, lie(5, GRASS), name="cy"),
        life(roam(10, seed=2), name="dee"),
    )


def sheet(dee_ends="2024-03-11"):
    ends = [None, None, None, dee_ends]
    return pd.DataFrame({"animal": ["ada", "bo", "cy", "dee"], "start": START, "end": ends})


def test_each_state_is_found_and_those_that_need_a_visit_come_first():
    found = status(*herd(), deployments=sheet())
    assert list(found["status"].items()) == [
        *(("cy", "stationary"), ("bo", "silent"), ("ada", "moving"), ("dee", "ended"))
    ]
    assert found.loc["cy", "since"] == START + pd.Timedelta(days=20)
    assert found.loc["bo", "last_fix"] == START + pd.Timedelta(days=21, hours=-1)
    assert "no good fix for 4 days, against one in 1 h" in found.loc["bo", "evidence"]
    grass = life(np.array([GRASS])).geometry[0]
    off_m = GEOD.inv(grass.x, grass.y, *found.loc["cy", ["lon", "lat"]])[2]
    assert off_m < found.loc["cy", "error_m"] < 25


def test_an_earlier_day_sees_nothing_later_and_a_later_day_finds_silence():
    assert set(status(*herd(), as_of="2024-03-09", deployments=sheet())["status"]) == {"moving"}
    assert set(status(*herd(), as_of="now")["status"]) == {"silent"}
    assert status(*herd(), as_of="2020-01-01").empty
    assert status(*herd(), deployments=sheet("2025-01-01")).loc["dee", "status"] == "silent"
    with pytest.raises(mc.InputError, match="as_of is '03/04/2024'"):
        status(*herd(), as_of="03/04/2024")
    with pytest.raises(mc.InputError, match="remove=False"):
        herd()[0].move.status()


@pytest.mark.parametrize(
    ("tag", "days", "expected"),
    [
        (life(DEER), 0.5, "moving"),
        (life(DEER), 2, "silent"),
        (life(DEER[:30], lag_s=86_400), 2, "moving"),
        (life(DEER[:30], lag_s=86_400), 5, "silent"),
        (life(*[roam(1), 6] * 4), 6, "moving"),
        (life(*[roam(1), 6] * 4), 12, "silent"),
    ],
)
def test_silence_is_measured_against_the_tags_own_schedule(tag, days, expected):
    as_of = tag["timestamp"].max() + pd.Timedelta(days=days)
    assert status(tag, as_of=as_of)["status"].item() == expected


@pytest.mark.parametrize(
    ("stretches", "expected", "words"),
    [
        ((SUMMER, lie(3, GRASS)), "stationary", "nothing points to a den"),
        ((DEER, lie(3, GRASS)), "stationary", "could explain it, as it is the season of dens"),
        ((SUMMER, lie(5, GRASS), DEER, lie(3, (0, 0))), "moving", "it has rested"),
        ((DEER, lie(9, GRASS), SUMMER, lie(9, (0, 0))), "stationary", "could explain it"),
        ((DEER, lie(9, GRASS), roam(0.5)), "moving", "it ranged"),
        ((DEER, roam(9, GRASS, range_m=40)), "moving", "it ranged"),
        ((lie(3, GRASS),), "stationary", "it lay within"),
    ],
    ids=["summer", "winter", "a habit", "a second den", "left", "a small range", "never moved"],
)
def test_stillness_is_judged_against_the_animals_own_rests(stretches, expected, words):
    found = status(life(*stretches)).iloc[0]
    assert found["status"] == expected and words in found["evidence"]


def test_a_collar_is_found_on_a_sparse_schedule_and_among_fixes_that_were_set_aside():
    assert status(life(SUMMER, lie(5, GRASS))[::13])["status"].item() == "stationary"
    dead = life(DEER, lie(5, GRASS)).assign(activity=np.repeat([40, 0], [480, 120]))
    assert "its activity ceased" in status(dead)["evidence"].item()
    assert "carried 31 km" in status(whole_life())["evidence"].item()


def test_the_tags_own_readings_are_given_where_it_has_them():
    tag = life(DEER, lie(0.5, DEER[-1])).drop(index=range(400, 440, 2))
    assert {"battery", "mortality"}.isdisjoint(status(tag))
    flags = np.where(tag.index < 486, "No", "Yes")
    found = status(tag.assign(**{"Main [V]": 3.6 - tag.index / 1000, "Mortality": flags})).iloc[0]
    assert found["status"] == "stationary" and found["mortality"]
    assert found["battery"] == pytest.approx(3.109)
    assert found["fix_success"] == pytest.approx(149 / 169)
    assert status(life(DEER).assign(Mortality="Yes"))["status"].item() == "moving"  # Stuck on.
    assert "mortality" not in status(tag.assign(**{"Mort. Status": 1}))  # Vectronic's "normal".


def test_tags_with_hardly_a_fix_have_a_row():
    blank = life(roam(1), name="blank").assign(geometry=None).set_crs(4326)
    found = status(life(DEER[:1], name="one"), life(DEER[:7], name="few"), blank)
    assert found["status"].to_dict() == {"blank": "silent", "few": "moving", "one": "moving"}


def test_the_places_become_waypoints():
    fixes = pd.concat(herd(), ignore_index=True).replace({"track_id": {"cy": "<cy> &\x01 ø"}})
    judged = fixes.move.clean_track(remove=False, deployments=sheet().iloc[[0, 1, 3]])
    found = judged.move.status(waypoints="visit.gpx")
    points = ElementTree.parse("visit.gpx").findall("{*}wpt")
    assert [point.findtext("{*}name") for point in points] == ["<cy> &\ufffd ø", "bo", "ada"]
    assert float(points[0].get("lat")) == pytest.approx(found["lat"].iloc[0])
    assert points[0].findtext("{*}desc").startswith("stationary since 2024-03-21")
    with pytest.raises(mc.InputError, match="exists"):
        judged.move.status(waypoints="visit.gpx")
    judged.move.status("2020-01-01", waypoints="visit.gpx", overwrite=True)


@pytest.mark.parametrize(("day", "expected"), [("05-05", "moving"), ("05-17", "stationary")])
def test_a_real_collar_that_came_off(day, expected):
    deer = mc.read(reference_path("scoreboard/field/deployed_whitetail_deer.csv.gz"))
    found = status(deer[deer.move.time < f"2023-{day}"])["status"]
    assert found.to_dict() == {"150974": expected, "150977": "moving", "150990": "moving"}
