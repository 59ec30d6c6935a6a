"""Nothing is lost or altered, and the same animal gets the same answer."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import displace, outliers, perch_and_fly, walk

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32 - 1)


def messy_study(seed):
    """Three animals with spikes, a block, repeats and blanks, on a column `row` that names rows."""
    rng = np.random.default_rng(seed)
    animals = [
        make(int(rng.integers(2, 300)), seed=seed + number, name=name, start=(-73.6, 40.8))
        for number, (make, name) in enumerate([(walk, "a"), (perch_and_fly, "b"), (walk, "c")])
    ]
    table = pd.concat(animals, ignore_index=True)
    spikes = rng.choice(len(table), 6)
    table = displace(table, spikes, 10 ** rng.uniform(2, 5.3, 6), rng.uniform(0, 360, 6))
    table = displace(table, slice(start := rng.integers(len(table)), start + 12), 90_000)
    repeats = displace(table.sample(4, replace=True, random_state=rng), [0, 1], 30)
    table = pd.concat([table, repeats], ignore_index=True)
    table.loc[rng.choice(len(table), 2), "timestamp"] = pd.NaT
    table.loc[rng.choice(len(table), 2), "geometry"] = None
    return table.assign(row=range(len(table)))


def verdicts(table, **options):
    judged = table.move.clean_track(remove=False, **options)
    added = judged.columns.difference(table.columns)
    return pd.DataFrame(judged.set_index("row")[added]).sort_index()


@seeded
@given(seeds, st.sampled_from([None, "UTC", "Asia/Kathmandu"]), st.sampled_from([4326, 2263]))
def test_nothing_is_lost_or_altered(seed, zone, crs):
    table = messy_study(seed).sample(frac=1, random_state=seed).to_crs(crs)
    table["timestamp"] = table["timestamp"].dt.tz_convert(zone)
    table.index = pd.Index(table["row"] % 7, name="repeated")
    before = table.copy()

    judged, kept = table.move.clean_track(remove=False), table.move.clean_track()

    assert_geodataframe_equal(table, before)
    assert table.attrs == {}
    assert_geodataframe_equal(judged[table.columns], before)
    assert_geodataframe_equal(kept, judged.move.kept()[table.columns])
    counts = judged.move.provenance["counts"]
    assert counts.pop("rows") == len(table)
    assert counts == judged["fix_status"].value_counts().to_dict()
    assert judged["error_class"].notna().tolist() == judged["is_outlier"].tolist()
    assert judged["outlier_reason"].notna().tolist() == (judged["fix_status"] != "kept").tolist()


@seeded
@given(seeds, st.sampled_from([2263, 3857, 32618]))
def test_the_same_animal_gets_the_same_answer(seed, crs):
    table = messy_study(seed)
    expected = verdicts(table)
    pd.testing.assert_frame_equal(verdicts(table.sample(frac=1, random_state=seed)), expected)
    pd.testing.assert_frame_equal(verdicts(table.to_crs(crs)), expected)
    pd.testing.assert_frame_equal(verdicts(table, n_jobs=2), expected)
    alone = verdicts(table[table["track_id"] == "b"])
    pd.testing.assert_frame_equal(alone, expected.loc[alone.index])


@seeded
@given(seeds)
def test_a_second_run_replaces_the_first(seed):
    table = messy_study(seed).assign(flagged_by_anna=True)
    again = table.move.sequential_outliers().move.clean_track(remove=False)
    assert_geodataframe_equal(again, table.move.clean_track(remove=False))


@pytest.mark.parametrize("start", [(179.999, -16.0), (0.0, 89.999), (10.0, -89.99)])
def test_the_antimeridian_and_the_poles_are_like_anywhere(start):
    table = displace(walk(start=start), [50, 120, 121], 40_000)
    assert outliers(table.move.clean_track(remove=False)) == [50, 120, 121]


def test_a_tag_that_never_moves_is_kept():
    table = walk().set_geometry(gpd.points_from_xy([8] * 200, [47] * 200, crs=4326))
    assert len(table.move.clean_track()) == 200


def test_a_users_column_is_never_overwritten(gdf):
    table = gdf.assign(fix_status="3D")
    assert (table.move.clean_track()["fix_status"] == "3D").all()
    with pytest.raises(mc.InputError, match="its own column 'fix_status'"):
        table.move.clean_track(remove=False)


def test_scores_rank_the_kept_fixes_below_the_outliers(gdf):
    judged = displace(gdf, 300, 450).move.clean_track(remove=False)
    assert outliers(judged) == [50]
    assert judged["outlier_score"].nlargest(2).index.tolist() == [50, 300]


def test_the_provenance_holds_settings_and_learned_limits(gdf, caplog):
    with caplog.at_level("INFO", "movecleaner"):
        record = gdf.move.clean_track(v_max={"ada": 0.9}).move.provenance
    assert caplog.messages == ["400 rows: 399 kept, 1 outlier, 0 unusable."]
    assert record["version"] == mc.__version__
    assert record["detectors"]["speed_cap"]["v_max"] == {"ada": 0.9}
    assert 400 < record["tracks"]["ada"]["learned"]["speed_cap"]["reach_m"] <= 590
