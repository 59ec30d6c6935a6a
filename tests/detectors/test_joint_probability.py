import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, outliers, walk

import movecleaner as mc
from movecleaner.detectors import surfaces, thresholds
from movecleaner.tracks.splitting import split_tracks


def fitted(table, **parameters):
    (track,) = split_tracks(table).tracks
    return mc.JointProbability(**parameters).fit([track]), track


def test_the_binned_density_matches_a_direct_kernel_sum():
    detector, track = fitted(walk(2000))
    speeds = np.log((track.steps_m + surfaces.STILL_M) / track.lags_s)[2:]
    turns = track.turns_rad[2:-1]
    width, concentration = surfaces.SPEED_KERNEL_WIDTH, surfaces.TURN_KERNEL_RAD**-2
    for speed, turn in [(-0.7, 0.0), (-0.3, 0.7), (1.5, -0.35), (6.0, 0.0)]:
        along = np.exp(-np.abs(speed - speeds) / width) / (2 * width)
        around = np.exp(concentration * np.cos(turn - turns)) / (2 * np.pi * np.i0(concentration))
        binned = surfaces.step_turn_surprise(detector.surfaces_.step_turn, speed, turn)
        assert binned == pytest.approx(-np.log(np.mean(along * around)), abs=0.15)


def test_turning_is_resolved_at_any_sampling_rate():
    headings = np.random.default_rng(0).normal(0, 5, 500).cumsum() + 120 * (np.arange(500) >= 250)
    judged = follow([300] * 500, headings, lag_s=900).move.flag_outliers()
    assert judged["outlier_score"].idxmax() == 250


def test_the_density_wraps_at_a_half_turn():
    (zigzag,) = follow([300] * 300, np.arange(300) * 175.0).move.tracks()
    detector = mc.JointProbability().fit([zigzag.with_doubt(np.zeros(len(zigzag)))])
    surprise = [
        surfaces.step_turn_surprise(detector.surfaces_.step_turn, -0.66, np.radians(degrees))
        for degrees in (165, -175, -180, 0)
    ]
    assert surprise[1] == pytest.approx(surprise[0], abs=0.2)
    assert surprise[2] < surprise[3] - 5


def test_a_teleport_hides_no_smaller_error():
    judged = displace(walk(500), [100, 300], [9e6, 5000]).move.flag_outliers()
    assert outliers(judged) == [100, 300]
    assert np.inf > judged.loc[100, "outlier_score"] > judged.loc[300, "outlier_score"]


@pytest.mark.parametrize("row", [0, 1, 198, 199])
def test_ends_are_judged_like_the_rest(row):
    assert outliers(displace(walk(), row, 50_000).move.flag_outliers()) == [row]


def test_the_ends_of_a_straight_track_are_ordinary():
    assert outliers(walk(500, turn_deg=2).move.flag_outliers()) == []


def test_alpha_follows_the_autocorrelation_unless_given():
    phase = np.arange(600) / 20
    persistent = follow(200 * np.exp(np.sin(phase)), np.cumsum(60 + 50 * np.cos(phase)))
    assert fitted(persistent)[0].alpha_ > 0.95
    assert fitted(walk(600))[0].alpha_ < 0.1
    assert fitted(persistent, alpha=0.25)[0].alpha_ == 0.25


def test_time_normalize_spares_a_long_step_in_a_long_gap():
    table = displace(walk(400, turn_deg=120), 200, 8000)
    for row in (200, 201):
        table.loc[row:, "timestamp"] += pd.Timedelta(hours=12)
    assert outliers(table.move.flag_outliers(mc.JointProbability())) == []
    assert outliers(table.move.flag_outliers(mc.JointProbability(time_normalize=False))) == [200]


@pytest.mark.parametrize("rule", ["gap", "valley", "significance", "percentile"])
def test_every_rule_finds_gross_spikes(rule):
    table = displace(walk(1000), [100, 500, 900], [4e4, 5e4, 6e4])
    detector = mc.JointProbability(threshold=rule, level=0.003 if rule == "percentile" else None)
    assert outliers(table.move.flag_outliers(detector)) == [100, 500, 900]


@pytest.mark.parametrize(
    "rule", [thresholds.gap_limit, thresholds.valley_limit, thresholds.significance_limit]
)
def test_rules_seldom_cut_pure_noise(rule):
    samples = np.random.default_rng(0).normal(size=(200, 2000))
    assert np.mean([(scores > rule(scores)).any() for scores in samples]) <= 0.05


def test_the_significance_level_is_the_false_alarm_rate_of_an_exponential_tail():
    samples = np.random.default_rng(0).exponential(size=(1000, 5000))
    alarms = [(scores > thresholds.significance_limit(scores, 0.1)).any() for scores in samples]
    assert np.mean(alarms) == pytest.approx(0.1, abs=0.03)
