import numpy as np
import pandas as pd
import pytest
from life_samples import life, roam, whole_life
from matplotlib import dates, pyplot
from samples import displace, follow

import movecleaner as mc
from movecleaner.study.schedule import NEARBY_LAGS, _nearby_quantile, fix_success

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

HOURS = np.arange(240) * 3600.0
NONE = np.array([])


def quality(table):
    return table.move.clean_track(remove=False).move.quality()


@pytest.mark.parametrize("start", [(8.0, 47.0), (179.995, -60.0)])
def test_path_and_area_before_and_after(start):
    laps = follow([100] * 120, np.repeat([90, 0, 270, 180] * 3, 10), start=start)
    row = quality(displace(laps, 65, 50_000)).loc["ada"]  # From the middle of the north side.
    assert row[["fixes", "kept", "outliers"]].tolist() == [121, 120, 1]
    assert row["path_km_after"] == pytest.approx(12, rel=0.002)
    assert row["path_km_before"] == pytest.approx(111.8, rel=0.002)
    assert row["area_km2_after"] == pytest.approx(1, rel=0.005)
    assert row["area_km2_before"] == pytest.approx(26, rel=0.005)
    assert row[["schedule_s", "fix_success", "longest_gap_s"]].tolist() == [600, 1, 1200]
    assert row["days_tracked"] == pytest.approx(120 / 144)


@pytest.mark.parametrize("names_sensors", [True, False])
def test_rows_of_other_sensors_are_not_failed_fixes(names_sensors):
    gps = life(roam(5)).assign(sensor_type="gps")
    later = gps["timestamp"] + pd.Timedelta("20min")
    acceleration = gps.assign(sensor_type="acceleration", timestamp=later)
    table = pd.concat([gps, acceleration], ignore_index=True)
    table.loc[(table.index % 10 == 5) | (table.index >= 120), "geometry"] = None
    row = quality(table if names_sensors else table.drop(columns="sensor_type")).loc["ada"]
    assert row[["schedule_s", "fix_success", "unusable_share"]].tolist() == [3600, 0.9, 0]


def test_fix_success_follows_the_schedule():
    rng = np.random.default_rng(0)
    assert fix_success(HOURS[HOURS % 86_400 < 40_000], NONE) == (3600, 1)  # Off at night.
    slower = np.concatenate([HOURS, HOURS[-1] + 4 * HOURS[1:]])
    assert fix_success(slower, NONE)[1] > 0.9
    got = rng.random(240) < 0.6
    late_s = rng.uniform(0, 120, 240)
    assert fix_success((HOURS + late_s)[got], NONE) == pytest.approx((3600, got.mean()), rel=0.02)
    assert np.isnan(fix_success(rng.exponential(3600, 240).cumsum(), NONE)[1])


def test_doubts_errors_and_the_order_of_concern(gdf):
    judged = gdf.move.clean_track(remove=False)
    judged = judged.drop(columns=["p_error", "error_95_m"], errors="ignore")
    plain = judged.move.quality()
    assert plain["look_at"].tolist() == ["outliers", ""] and plain["doubtful"].isna().all()
    doubts = np.where(judged.index.isin([50, *range(300, 310)]), 0.1, 0.09)
    found = judged.assign(p_error=doubts, error_95_m=30.0).move.quality()
    assert found["doubtful"].tolist() == [0, 10]
    assert found["typical_error_m"].tolist() == [30, 30]
    assert found["concern"].tolist() == [1 / 200, 10 / 200]


def test_animals_with_one_fix_or_none(gdf):
    table = gdf[:202].copy()
    table.loc[201, ["track_id", "geometry"]] = "cy", None
    found = quality(table)
    assert found["kept"].tolist() == [199, 1, 0] and found["concern"].idxmax() == "cy"
    with pytest.raises(mc.InputError, match="needs a verdict"):
        gdf.move.quality()


def test_the_time_off_the_animal_in_the_table_and_the_figure():
    table = pd.concat([whole_life(), life(roam(5), 10, roam(5), name="$b^$")], ignore_index=True)
    judged = table.move.clean_track(remove=False)
    row = judged.move.quality().loc["ada"]
    assert row[["days_tracked", "fix_success", "off_animal_share"]].tolist() == [20, 1, 359 / 840]
    figure = judged.move.plot_quality()
    figure.canvas.draw()
    first_day = dates.date2num(table["timestamp"][0])
    bars = [
        (bar.get_label(), [np.round(s[:, 0] - first_day).tolist() for s in bar.get_segments()])
        for bar in figure.axes[0].collections
    ]
    pyplot.close(figure)
    assert bars == [
        ("kept", [[0, 5], [15, 20]]),
        ("kept", [[3, 23]]),
        ("off the animal", [[0, 3], [23, 35]]),
    ]


def test_overlapping_downloads_change_nothing_but_the_count_of_repeats():
    once = displace(whole_life(), 200, 900_000)
    once = pd.concat([once, displace(once, 300, 40)[300:301]], ignore_index=True)  # A rival fix.
    thrice = pd.concat([once[:250], once[:600], once], ignore_index=True)
    single, repeated = quality(once), quality(thrice)
    assert (single["repeats"].item(), repeated["repeats"].item()) == (0, 850)
    assert single["unusable_share"].item() == 1 / len(once)
    pd.testing.assert_frame_equal(single.drop(columns="repeats"), repeated.drop(columns="repeats"))


@pytest.mark.parametrize("n", [1, 2, 30, 400])
def test_the_quantiles_of_nearby_lags_are_those_of_pandas(n):
    rng = np.random.default_rng(n)
    lags_s = np.where(rng.random(n) < 0.2, np.nan, rng.integers(1, 30, n))
    lags_s[100:170] = np.nan
    nearby = pd.Series(lags_s).rolling(NEARBY_LAGS, 1, center=True)
    np.testing.assert_equal(_nearby_quantile(lags_s, 0.2)[0], nearby.quantile(0.2, "lower").values)
    np.testing.assert_equal(_nearby_quantile(lags_s, 0.5).mean(axis=0), nearby.median().values)
