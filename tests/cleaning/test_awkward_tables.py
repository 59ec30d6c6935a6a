"""Tables and settings as people really have them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from samples import displace, outliers, perch_and_fly, walk

import movecleaner as mc


def judge(table, *args, **options):
    return table.move.clean_track(*args, remove=False, **options)


def test_dates_alone_are_refused_unless_the_fixes_are_daily(gdf):
    split = gdf.assign(timestamp=gdf["timestamp"].dt.date, hour=gdf["timestamp"].dt.hour)
    with pytest.raises(mc.InputError, match="without a time of day, so 396 fixes"):
        judge(split)
    daily = walk(lag_s=86_400)
    daily["timestamp"] = daily["timestamp"].dt.date.astype("date32[pyarrow]")
    assert len(pd.concat([daily, daily]).move.clean_track()) == 200


def test_animals_under_one_name_are_pointed_out(gdf):
    with pytest.warns(mc.TrackWarning, match="200 fixes have the time of a fix elsewhere"):
        judged = judge(gdf.drop(columns="track_id"))
    assert judged.move.persistence().count() == judged["is_outlier"].sum()


def test_a_mostly_unusable_table_is_pointed_out(gdf):
    table = gdf.assign(track_id=gdf["track_id"].where(gdf.index < 20))
    with pytest.warns(mc.TrackWarning, match="400 rows are unusable: 380 outside_deployment"):
        judge(table)
    assert "distance_km" in gdf.assign(timestamp=pd.NaT).move.summary()


def test_times_as_text(gdf):
    text = gdf["timestamp"].dt.strftime("%Y-%m-%d %H:%M:%S UTC")
    gappy = gdf.assign(timestamp=text.mask(gdf.index > 99, "").mask(gdf.index == 7, "n/a"))
    assert gappy.move.time.dropna().tolist() == gdf["timestamp"][:100].drop(7).tolist()
    mixed = text.mask(gdf.index > 300, gdf["timestamp"].dt.strftime("%d/%m/%Y %H:%M"))
    with pytest.raises(mc.InputError, match=r"'01/05/2024 16:50'.*pandas\.to_datetime"):
        judge(gdf.assign(timestamp=mixed))
    with pytest.raises(mc.InputError, match="Join it to the date"):
        judge(gdf.assign(timestamp=gdf["timestamp"].dt.time))


def test_errors_name_the_way_out(gdf):
    with pytest.raises(mc.InputError, match="reset_index"):
        judge(gdf.set_index(["track_id", "timestamp"]))
    with pytest.raises(mc.InputError, match="earth-centred"):
        judge(gdf.set_geometry(gdf.force_3d()).to_crs(4978))


def test_odd_columns_are_carried_along(gdf):
    table = pd.concat([gdf, gdf[:3]], ignore_index=True)
    table[None] = pd.array([[1]] * len(table), dtype=pd.ArrowDtype(pa.list_(pa.int8())))
    assert table.move.clean_track(n_jobs=np.int64(2)).shape == (399, 4)


def test_zeros_in_utm_are_no_position(gdf):
    table = gdf.to_crs(32632)
    table.loc[:39, "geometry"] = shapely.Point(0, 0)
    assert np.flatnonzero(judge(table)["fix_status"] == "no_position").tolist() == [*range(40)]


def test_a_second_run_takes_added_rows_and_dropped_columns(gdf):
    first, new = judge(gdf), displace(walk(name="cy"), 9, 40_000)
    for table in first, first.drop(columns=["block_id", "outlier_reason"]):
        grown = pd.concat([table, new], ignore_index=True)
        assert outliers(judge(grown)) == [50, 409]
        assert list(grown.move.clean_track()) == list(gdf)


@pytest.mark.parametrize("consensus", ["class_aware", "majority"])
def test_another_animals_quality_column_changes_nothing(gdf, consensus):
    table = gdf.assign(hdop=np.where(gdf["track_id"] == "bo", 1.0, np.nan))
    detectors = [mc.Bridge(), mc.GpsQuality()]
    assert outliers(judge(table[:200], detectors, consensus)) == [50]
    assert outliers(judge(table, detectors, consensus)) == [50]


def test_quality_is_read_from_the_table_and_not_from_the_reference(gdf):
    doubted = gdf.assign(hdop=np.where(gdf.index == 4, 20, 1))
    assert np.flatnonzero(
        judge(doubted, detectors=[mc.Detour(), mc.GpsQuality()], reference=gdf)[
            "flagged_by_gps_quality"
        ]
    ).tolist() == [4]
    with pytest.raises(mc.InputError, match="needs a column"):
        gdf.move.flag_outliers(mc.GpsQuality(), reference=doubted)


def test_a_rule_may_ask_for_a_detector_that_abstains(gdf):
    detectors, rule = [mc.SpeedCap(), mc.GpsQuality()], lambda e: e["speed_cap"] | e["gps_quality"]
    assert outliers(judge(gdf, detectors, consensus=rule)) == [50]


def test_numbered_states_match_the_reference_whatever_their_type():
    bird, reference = displace(perch_and_fly(), 120, 2500), perch_and_fly(seed=2)
    bird["state"] = (bird["state"] == "fly").astype(float)
    reference["state"] = (reference["state"] == "fly").astype(int)
    assert outliers(judge(bird, state="state", reference=reference)) == [120]


def test_an_animal_without_a_mass_learns_its_reach(gdf):
    judged = judge(gdf, mass=pd.Series({"ada": np.nan, "bo": 5.0}), mode="flying")
    tracks = judged.move.provenance["tracks"].values()
    speeds = [track["learned"]["speed_cap"]["v_max_m_s"] for track in tracks]
    assert speeds == [None, pytest.approx(30.89, abs=0.01)]


class LongSteps(mc.Detector):
    kind = "speed"

    def detect(self, track):
        steps_km = np.append(0, track.steps_m).round(-3) / 1000
        return steps_km, steps_km > 5


class OnlyFlags(LongSteps):
    def detect(self, track):
        return track.lat > 47.3


class Renames(LongSteps):
    def __init__(self, km=5):
        self.limit_km = km


def test_a_blocks_reason_tells_of_its_own_jump(gdf):
    table = displace(displace(walk(300), slice(100, 120), 50_000), 110, 90_000, 90)
    reason = judge(table).loc[105, "outlier_reason"]
    assert reason.startswith("one of 20 fixes in a row: ")
    assert "a jump of 50 km in 10 min" in reason
    assert judge(gdf, [LongSteps()]).loc[50, "outlier_reason"] == "LongSteps scores it 56"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detectors": [OnlyFlags()]}, "a pair of arrays"),
        ({"detectors": [Renames()]}, "under its own name"),
        ({"consensus": lambda flags: flags["brige"]}, "'brige', but .* 'speed_cap'"),
        ({"state": np.arange(400.0)}, "400 different values"),
        ({"state": "state", "reference": walk()}, "reference.*'state'"),
        ({"state": ["rest"] * 400, "reference": walk()}, "column of both"),
        ({"v_max": pd.Series([5, 6], ["ada", "ada"])}, "twice"),
        ({"mass": 5, "mode": {"ada": "flying"}}, "'bo' has a mass but no mode"),
    ],
)
def test_settings_that_cannot_work_are_explained(gdf, options, message):
    with pytest.raises(mc.InputError, match=message):
        gdf.assign(state="rest").move.clean_track(**options)


def test_the_truth_may_be_called_is_outlier(gdf):
    for table in gdf.assign(is_outlier=gdf.index == 50, fix_status="3D"), judge(gdf):
        result = table.move.compare({"bridge": mc.Bridge()}, truth="is_outlier")
        assert result.table["f1"].item() == 1


def test_planting_keeps_heights_and_drops_stale_verdicts(gdf):
    planted = judge(gdf.set_geometry(gdf.force_3d(5))).move.plant_errors(
        size_m=np.array([1e3, 2e3])
    )
    assert list(planted) == [*gdf, "is_planted", "planted_class", "true_lon", "true_lat"]
    assert 50 not in planted.index
    assert planted["is_planted"].any()
    assert (planted.geometry.z == 5).all()
    with pytest.raises(mc.InputError, match="no record of a run"):
        _ = planted.move.provenance
    with pytest.raises(mc.InputError, match="size is"):
        gdf.move.plant_errors(size=("5", "9"))
    with pytest.raises(mc.InputError, match="Give a list"):
        judge(gdf).move.persistence(2)
