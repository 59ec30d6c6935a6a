import pandas as pd
import pytest
from life_samples import life, roam

import movecleaner as mc

FIXES = life(roam(20)).assign(hdop=1.0)
FIXES.loc[[100, 400], "hdop"] = 9.0
FIXES["timestamp"] += pd.Timedelta(microseconds=123_756)


def judge(fixes, **options):
    return fixes.move.clean_track(detectors=[mc.Limit("hdop", max=5)], remove=False, **options)


def choice(row, action):
    fix = FIXES.loc[[row]]
    return pd.DataFrame(fix.assign(lon=fix.geometry.x, lat=fix.geometry.y, action=action))


@pytest.mark.parametrize("suffix", [None, ".gpkg", ".csv", ".parquet", ".shp"])
def test_each_change_is_found_whatever_the_earlier_run_was_saved_as(suffix, tmp_path):
    earlier = judge(FIXES[:300].to_crs(32632))
    if suffix:
        earlier = earlier.move.export(tmp_path / f"earlier{suffix}")
    choices = pd.concat([choice(100, "keep"), choice(50, "remove")])
    downloaded_twice = pd.concat([FIXES[1:300], FIXES[1:]], ignore_index=True)[::-1]
    found = judge(downloaded_twice, overrides=choices).move.changes(earlier)
    assert found["change"].tolist() == ["now_removed", "now_kept", "gone", *["new"] * 180]
    hours = (found["timestamp"] - FIXES["timestamp"][0]) / pd.Timedelta("1h")
    assert hours.round().tolist() == [50, 100, 0, *range(300, 480)]
    assert found["earlier_status"][:3].tolist() == ["kept", "outlier", "kept"]
    assert hours[found["fix_status"] == "outlier"].round().tolist() == [50, 400]


def test_a_track_that_is_renamed_has_not_changed_but_another_animal_is_new():
    earlier = judge(FIXES)
    assert judge(FIXES.assign(track_id="F01")).move.changes(earlier).empty
    other = judge(
        life(roam(20, (5000, 0)), name="bo").assign(hdop=1.0, timestamp=FIXES["timestamp"])
    )
    counts = other.move.changes(earlier)["change"].value_counts()
    assert counts[["new", "gone"]].tolist() == [480, 480]


def test_a_table_without_verdicts_is_refused():
    with pytest.raises(mc.InputError, match=r"earlier table .*remove=False"):
        judge(FIXES).move.changes(FIXES.move.clean_track())
