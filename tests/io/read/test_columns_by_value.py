"""A column's name is not enough: its values must bear it out."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from argos_samples import seal
from samples import GEOD, reference_path, walk

import movecleaner as mc
from movecleaner.tables.quality import quality_arrays

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


@pytest.fixture
def read(tmp_path):
    def read_table(table, **options):
        table.to_csv(tmp_path / "tag.csv", index=False)
        return mc.read(tmp_path / "tag.csv", **options)

    return read_table


def cells(fixes):
    return pd.DataFrame(
        {"time": fixes["timestamp"], "lon": fixes.geometry.x, "lat": fixes.geometry.y}
    )


def two_birds():
    birds = [cells(walk(60, seed=n, start=(8 + n, 47))).assign(who=f"b{n}") for n in (0, 1)]
    return pd.concat(birds, ignore_index=True)


def test_real_files():
    cases = json.loads(reference_path("cases/expected.json").read_text())
    misread = runpy.run_path(reference_path("cases/check.py"))["misread"]
    faults = {
        name: misread(mc.read(reference_path(f"cases/{name}"), **case["options"]), case)
        for name, case in cases.items()
        if "located" in case
    }
    assert len(faults) > 20
    assert {name: fault for name, fault in faults.items() if fault} == {}


@pytest.mark.parametrize("name", ["seal_classes_in_quality.csv.gz", "argos_fix_column.txt"])
def test_real_argos_classes_under_other_names(name):
    classes = quality_arrays(mc.read(reference_path(f"cases/{name}")))["argos_class"]
    assert set(classes) >= {"1", "2", "A", "B"}


def test_the_animal_outranks_a_track_that_holds_two_of_them(read):
    birds = two_birds().rename(columns={"who": "BirdID"})
    assert read(birds.assign(TrackID=1)).move.track_id.name == "BirdID"
    trips = birds.assign(TrackID=np.arange(120) // 30)
    assert read(trips).move.track_id.name == "TrackID"


@pytest.mark.parametrize("name", ["CollarID", "Seal name"])
def test_an_animal_in_two_places_is_asked_about(read, name):
    birds = two_birds().rename(columns={"who": name}).assign(Animal="Red kite")
    with pytest.raises(mc.InputError, match=f"in two places.*track='{name}'"):
        read(birds)
    assert read(birds, track=name).move.track_id.nunique() == 2
    assert read(birds, track="Animal").move.track_id.nunique() == 1


def test_two_tags_on_one_animal_are_one_track(read):
    one = cells(walk(200)).assign(animal="ada", tag_id=np.arange(200) % 2)
    assert read(one).move.track_id.name == "animal"


def test_labels_that_take_turns_along_one_path_are_asked_about(read):
    one = cells(walk(400, turn_deg=5)).assign(Name="ada", Id=np.arange(400) % 12)
    with pytest.raises(mc.InputError, match=r"take turns.*track='Name'"):
        read(one)


@pytest.mark.parametrize(
    "columns",
    [
        {"Date": "%d.%m.%y", "Time": "%H:%M:%S"},
        {"Date": "%d.%m.%y", "Time": "%H.%M.%S"},
        {"Day": "%d-%b-%y", "Time": "%H:%M:%S", "GMT": "4:00:00"},
        {"Timestamp": "%Y-%m-%d 12:00:00", "Time": "%H:%M:%S"},
    ],
)
def test_no_date_or_still_clock_hides_the_time(read, columns):
    times = pd.Series(pd.date_range("2022-01-13 05:01:07", periods=40, freq="25h", tz="UTC"))
    table = pd.DataFrame({name: times.dt.strftime(form) for name, form in columns.items()})
    assert read(table.assign(lon=8, lat=47)).move.time.tolist() == times.tolist()


def test_a_daily_fix_keeps_its_time_beside_a_duration(read):
    times = pd.date_range("2022-01-13 12:00", periods=20, freq="D", tz="UTC")
    table = pd.DataFrame({"timestamp": times, "fix_time": [f"00:00:{s + 10}" for s in range(20)]})
    assert read(table.assign(lon=8, lat=47)).move.time.tolist() == times.tolist()
    with pytest.raises(mc.InputError, match="never changes, but that in 'Hora' does"):
        read(table.assign(lon=8, lat=47, Hora=[f"{h}:15" for h in range(20)]))


@pytest.mark.parametrize("order", ["by animal", "by time", "newest first"])
@pytest.mark.parametrize("lag", ["1h", "20min"])
def test_the_order_of_rows_settles_the_repeated_hour(read, order, lag):
    times = pd.date_range("2023-10-28 21:00", periods=18, freq=lag, tz="UTC")
    table = pd.concat([pd.DataFrame({"id": name, "true": times}) for name in "ab"])
    if order != "by animal":
        table = table.sort_values("true", ascending=order == "by time")
    wall = table["true"].dt.tz_convert("Europe/Berlin").dt.tz_localize(None)
    fixes = read(table[["id"]].assign(time=wall, lon=8, lat=47), tz="Europe/Berlin")
    assert fixes.move.time.tolist() == table["true"].tolist()


@pytest.mark.parametrize(
    ("lat", "letter", "crs"),
    [(47, "T", None), (-20, "K", None), (-20, "S", None), (47, "", 32631), (36, "S", 32632)],
)
def test_each_row_is_placed_in_its_own_utm_zone(read, lat, letter, crs):
    truth = walk(60, step_m=2000, turn_deg=1, start=(5.9, lat))
    truth = truth.set_geometry(truth.translate(np.float64(0)).rotate(-90, origin=(5.9, lat)))
    zone = np.where(truth.geometry.x < 6, 31, 32)
    base = 32600 if lat > 0 else 32700
    west, east = (truth.to_crs(base + n).get_coordinates() for n in (31, 32))
    table = west.where(pd.Series(zone == 31), east).set_axis(["Easting", "Northing"], axis=1)
    table = table.assign(time=truth["timestamp"], UTM_Zone=[f"{n}{letter}" for n in zone])
    assert set(zone) == {31, 32}
    if crs:
        with pytest.raises(mc.InputError, match="does not show the hemisphere"):
            read(table)
        one_zone = table.assign(Easting=west["x"], Northing=west["y"])
        assert read(one_zone, crs=32631).geometry.x.tolist() == pytest.approx(west["x"].tolist())
    found = read(table, crs=crs).to_crs(4326).geometry
    assert GEOD.inv(found.x, found.y, truth.geometry.x, truth.geometry.y)[2].max() < 0.01


@pytest.mark.parametrize(("name", "form"), [("Fix", "{}"), ("quality", "{}"), ("grade", "LC{}")])
def test_argos_classes_are_known_under_any_name(name, form):
    fixes = seal(50)
    renamed = fixes.drop(columns="lc").assign(**{name: fixes["lc"].map(form.format)})
    assert quality_arrays(renamed)["argos_class"].tolist() == fixes["lc"].tolist()


def test_groups_and_plots_are_no_argos_classes():
    table = pd.DataFrame({"id": list("aabbcc"), "plot": list("AABB11"), "group": list("ABABAB")})
    assert quality_arrays(table) == {}


def test_a_satellite_count_among_classes_is_a_gps_fix():
    quality = quality_arrays(pd.DataFrame({"Ptt": 1, "Quality": ["B", "7", "A", "2"]}))
    assert quality["argos_class"].tolist() == ["B", "G", "A", "2"]
    np.testing.assert_equal(quality["satellites"], [np.nan, 7, np.nan, np.nan])


@pytest.mark.parametrize(
    ("name", "cell", "role", "value"),
    [
        ("gnss:hdop", 2, "dop", 2),
        ("gnss:satellite-count", 6, "satellites", 6),
        ("No. Satellites", 6, "satellites", 6),
        ("Satellite used", 6, "satellites", 6),
        ("location-error-3d", 9, "error_m", 9),
        ("horizontal-accuracy-estimate", 9, "error_m", 9),
        ("positionerror", 9, "error_m", 9),
        ("position_uncertainty", 2000, "error_m", 2000),
        ("coordinateUncertaintyInMeters", 30, "error_m", 30),
        ("location.error.m", 30, "error_m", 30),
        ("EHPE", 1250, "error_m", 12.5),
        ("Residual", 35, "residual", 35),
        ("FixType", "val. GPS-2D", "fix_type", 2),
        ("VAR.x", 400, "sd_east_m", 20),
        ("x.sd", 5000, "sd_east_m", 5000),
        ("x.sd", 0.5, "sd_east_m", 27_799),
        ("laterr", 2, "sd_north_m", 222_390),
    ],
)
def test_stated_errors_arrive_in_metres(name, cell, role, value):
    quality = quality_arrays(pd.DataFrame({name: [cell]}), lat=np.array([60.0]))
    assert quality == {role: pytest.approx([value], rel=1e-4)}


def test_the_smoothed_path_of_a_light_logger_is_as_uncertain_as_its_fixes():
    path = mc.read(reference_path("cases/animotum_light_sd.csv")).move.smooth()
    assert 50_000 < path["semi_major_m"].median() < 300_000
