import numpy as np
import pytest
from samples import displace, follow, outliers, perch_and_fly, walk

import movecleaner as mc

EASTWARD = follow([500] * 99, [90] * 99)


def flagged(table, detector):
    return outliers(table.move.flag_outliers(detector))


@pytest.mark.parametrize("detector", [mc.Bridge(), mc.Detour(), mc.JointProbability()], ids=repr)
def test_spikes_are_blamed_and_their_neighbours_are_not(detector):
    table = displace(walk(400), [50, 200, 202], [30_000, 50_000, 45_000], [0, 90, 95])
    assert flagged(table, detector) == [50, 200, 202]


def test_the_bridge_residual_is_the_distance_from_the_interpolated_point():
    judged = displace(EASTWARD, 50, 7000).move.flag_outliers(mc.Bridge())
    assert judged.loc[50, "outlier_reason"].startswith("7 km from the line")


@pytest.mark.parametrize(
    ("method", "found"), [("isotropic", [30, 60]), ("directional", [30]), ("combined", [30, 60])]
)
def test_the_directional_bridge_ignores_errors_along_the_path(method, found):
    table = displace(EASTWARD, [30, 60], 6000, [0, 90])
    assert flagged(table, mc.Bridge(method)) == found


def test_a_small_spike_counts_in_flight_but_not_from_a_perch():
    bird = perch_and_fly(1000)
    trips = np.arange(10, 1000, 50)
    bird = displace(displace(bird, trips, np.linspace(500, 6000, len(trips))), 145, 40_000)
    assert flagged(bird, mc.Bridge()) == [145]


@pytest.mark.parametrize("row", [49, 50])
def test_stated_errors_widen_the_bridge(row):
    table = displace(follow([30] * 99, [90] * 99), 50, 300).assign(error_m=5.0)
    assert flagged(table, mc.Bridge()) == [50]
    table.loc[row, "error_m"] = 400
    assert flagged(table, mc.Bridge()) == []


def test_the_detour_ratio_is_the_way_round_over_the_direct_way():
    judged = displace(EASTWARD, 50, 1200).move.flag_outliers(mc.Detour(threshold=2))
    assert judged.loc[50, "outlier_score"] == pytest.approx(2 * 1300 / 1000 / 2, rel=1e-3)


def test_a_wider_detour_finds_a_pair():
    table = displace(EASTWARD, [50, 51], 20_000)
    assert flagged(table, mc.Detour()) == []
    assert flagged(table, mc.Detour(k=2)) == [50, 51]


def test_jitter_at_rest_is_no_detour():
    assert flagged(perch_and_fly(), mc.Detour()) == []


def test_quality_flags_each_kind_of_doubt_and_passes_blanks():
    table = walk(6).assign(
        nsat=[9, 4, 9, 9, np.nan, 5], hdop=[1, 1, 11, 1, np.nan, 10], error_m=[5, 5, 5, 101, 0, 100]
    )
    judged = table.move.flag_outliers(mc.GpsQuality())
    assert judged["outlier_reason"].dropna().to_dict() == {
        1: "the tag reports 4 satellites",
        2: "the tag reports a DOP of 11",
        3: "the tag reports an error of 101 m",
    }


def test_quality_alone_needs_its_columns(gdf):
    with pytest.raises(mc.InputError, match="needs a column of satellites"):
        gdf.move.flag_outliers(mc.GpsQuality())
