import pandas as pd
import pytest
from life_samples import lie, life, roam, whole_life
from samples import displace

import movecleaner as mc


def warned(*tracks, **options):
    with pytest.warns(mc.TrackWarning) as caught:
        judged = pd.concat(tracks, ignore_index=True).move.clean_track(remove=False, **options)
    return str(caught[0].message).splitlines(), judged


def test_every_removed_period_comes_first_and_like_doubts_share_a_line():
    resting = [life(roam(20), lie(4, (900, 0)), name=f"a{number}") for number in range(6)]
    lines, judged = warned(*resting, *(whole_life(name=f"b{number}") for number in range(4)))
    assert ["set aside as off_animal" in line for line in lines] == [True] * 8 + [False] * 3
    assert lines[-1].startswith("4 more like this, for 'a2', 'a3', 'a4', 'a5'")
    assert "stationary since 2024-03-21" in judged.move.quality().loc["a5", "remarks"]


def test_a_long_stretch_of_outliers_is_told_until_it_is_reviewed():
    fixes = displace(life(roam(20)), slice(240, 270), 900_000)
    lines, _ = warned(fixes)
    assert "30 fixes in a row, over 29 h from 2024-03-11, were removed as outliers" in lines[0]
    period = {"timestamp": [fixes["timestamp"][240]], "until": fixes["timestamp"][269]}
    choice = pd.DataFrame(period).assign(track_id="ada", lon=None, lat=None, action="remove")
    assert (
        fixes.move.clean_track(remove=False, overrides=choice).move.quality()["remarks"].item()
        == ""
    )


@pytest.mark.filterwarnings("error")
def test_repeated_downloads_and_single_outliers_need_no_decision():
    fixes = displace(life(roam(20)), [50, 200], 900_000)
    kept = pd.concat([fixes] * 3, ignore_index=True).move.clean_track()
    assert len(kept) == len(fixes.move.clean_track()) <= 478


@pytest.mark.filterwarnings("error")
def test_a_short_track_and_one_wrong_date_go_to_quality_alone(caplog):
    fixes = pd.concat([life(roam(20)), life(roam(20), name="brief")[:4]], ignore_index=True)
    fixes.loc[7, "timestamp"] = pd.Timestamp("1970-01-01", tz="UTC")
    with caplog.at_level("INFO", "movecleaner"):
        remarks = fixes.move.clean_track(remove=False).move.quality()["remarks"]
    assert "bad_time" in remarks["ada"] and "Too short" in remarks["brief"]
    assert "need no decision, on 'ada', 'brief'" in caplog.text


def test_a_study_that_went_mostly_unchecked_is_warned_of():
    lines, _ = warned(*(life(roam(1), name=f"a{number}")[:4] for number in range(5)))
    assert "Too short to judge" in lines[0] and lines[-1].startswith("3 more like this")
