import numpy as np
import pytest
from samples import displace, outliers, perch_and_fly, walk

import movecleaner as mc
from movecleaner.tracks.splitting import split_tracks

SCANS = ["forward-backward", "greedy", "random"]


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("row", [0, 250, 499])
def test_a_bad_fix_is_flagged_and_does_not_take_the_track(scan, row):
    judged = displace(walk(500), row, 80_000).move.sequential_outliers(scan=scan)
    assert judged["is_outlier"].iloc[row]
    assert judged["is_outlier"].sum() <= 10
    assert judged["seq_joint_prob"].idxmin() == row


@pytest.mark.parametrize("scan", SCANS)
def test_the_inside_of_a_block_is_found_where_simultaneous_scoring_misses_it(scan):
    table = displace(walk(500), slice(200, 230), 80_000)
    assert table.move.sequential_outliers(scan=scan)["is_outlier"][200:230].all()
    assert not table.move.flag_outliers(mc.JointProbability())["is_outlier"][202:228].any()


def test_two_thresholds_spare_a_track_that_one_would_condemn():
    bird = perch_and_fly(1000)
    detector = mc.Sequential(scan="greedy", autodiff_alpha=1).fit(split_tracks(bird).tracks)
    options = {"scan": "greedy", "autodiff_alpha": 1}
    assert bird.move.sequential_outliers(**options)["is_outlier"].mean() < 0.02
    with pytest.warns(mc.TrackWarning, match="'ada'.*Try another scan"):
        single = bird.move.sequential_outliers(threshold=detector.first_step_threshold_, **options)
    assert single["is_outlier"].mean() > 0.3


def test_each_threshold_cuts_half_a_percent_of_its_reference():
    reference, other = (split_tracks(walk(5000, seed=seed)).tracks for seed in (1, 2))
    flag = mc.Sequential(scan="greedy").fit(reference).detect(other[0]).flag
    assert 0.002 < flag.mean() < 0.012


def test_gross_errors_do_not_set_the_threshold():
    rows = np.arange(10, 1000, 20)
    judged = displace(walk(1000), rows, 30_000, rows * 77.0).move.sequential_outliers()
    assert judged["is_outlier"][rows].all()


def test_the_anchor_moves_after_max_skip():
    moved = displace(walk(500), slice(250, None), 3e6)
    flags = moved.move.sequential_outliers(scan="greedy", max_skip=20)["is_outlier"]
    assert 21 <= flags[225:275].sum() <= 23


def test_the_vote_drops_what_only_the_scan_flags():
    table = displace(walk(2000), 700, 50_000)
    assert outliers(table.move.flag_outliers(mc.Vote())) == [700]
    scanned = outliers(table.move.sequential_outliers())
    assert set(outliers(table.move.flag_outliers(mc.Vote(min_votes=1)))) >= set(scanned)


@pytest.mark.parametrize(
    "parameters", [{"scan": "sideways"}, {"max_skip": 0}, {"threshold": -1}, {"autodiff_alpha": 2}]
)
def test_bad_parameters_are_named(gdf, parameters):
    with pytest.raises(mc.InputError, match=next(iter(parameters))):
        gdf.move.sequential_outliers(**parameters)


@pytest.mark.filterwarnings("error")
def test_none_turns_the_warning_off():
    tracks = split_tracks(walk(100)).tracks
    detector = mc.Sequential(threshold=1e9, anchor_corruption_threshold=None)
    assert detector.fit(tracks).detect(tracks[0]).flag.mean() > 0.3
