"""Each kind of evidence on an excursion."""

import numpy as np
import pytest
from argos_samples import seal
from samples import GEOD, displace, follow, outliers, walk


def at_rest(n=400, seed=0, metres_per_dop=4.0, lag_s=3600):
    """Return a tag that lies still, and whose errors grow with its DOP."""
    rng = np.random.default_rng(seed)
    dop = (1 + rng.gamma(1.2, 1.2, n)).round(1)
    off_m = metres_per_dop * dop * np.sqrt(2 * rng.f(2, 4, n)).clip(max=6)
    still = follow(np.zeros(n - 1), np.zeros(n - 1), lag_s=lag_s)
    return displace(still, slice(None), off_m, rng.uniform(0, 360, n)).assign(
        hdop=dop, satellites=8, off_m=off_m
    )


def grazer(**options):
    """Return an animal that takes steps of 150 m, with good fixes."""
    return walk(400, step_m=150, turn_deg=120, lag_s=3600, **options).assign(hdop=1.5, satellites=8)


def poorly_received(table, rows):
    table = table.copy()
    table.loc[rows, ["hdop", "satellites"]] = 12.0, 3
    return table


def p_error(table, **options):
    return table.move.clean_track(remove=False, **options)["p_error"].to_numpy()


def test_the_tags_report_decides_between_a_trip_and_an_error():
    track = displace(grazer(), 200, 250)
    assert p_error(track)[200] < 0.5
    judged = poorly_received(track, [200]).move.clean_track(remove=False)
    assert outliers(judged) == [200]
    assert judged.loc[200, "error_class"] == "poor_fix"
    assert "3 satellites" in judged.loc[200, "outlier_reason"]


def test_a_poor_report_alone_removes_nothing():
    assert not outliers(
        poorly_received(at_rest(metres_per_dop=2), range(0, 400, 7)).move.clean_track(remove=False)
    )


@pytest.mark.parametrize("rows", [[0], [399], [200, 201], [200, 201, 202, 203]])
def test_a_bad_fix_hides_neither_at_an_end_nor_beside_another(rows):
    track = displace(grazer(), rows, 1500, 100 * np.arange(len(rows)))
    assert outliers(poorly_received(track, rows).move.clean_track(remove=False)) == rows


@pytest.mark.xfail(reason="Five lone visits from a still tag are too few: see docs/model.md")
def test_a_place_that_is_visited_at_other_times_is_likelier_real():
    rows = np.arange(50, 400, 70)
    one_place = displace(at_rest(), rows, 900, 0)
    many_places = displace(at_rest(), rows, 900, 72 * np.arange(len(rows)))
    assert (p_error(one_place)[rows] < p_error(many_places)[rows] / 2).all()


def test_a_sparse_track_keeps_a_trip_that_a_dense_one_could_not_make():
    for lag_s, removed in ((6 * 3600, []), (60, [15])):
        nest = at_rest(30, lag_s=lag_s).drop(columns=["hdop", "satellites"])
        assert outliers(displace(nest, 15, 60_000).move.clean_track(remove=False)) == removed


@pytest.mark.parametrize("metres_per_dop", [1.5, 4.0, 12.0])
def test_the_error_radius_is_learned_from_the_track(metres_per_dop):
    judged = at_rest(2000, metres_per_dop=metres_per_dop).move.clean_track(remove=False)
    assert (judged["off_m"] <= judged["error_95_m"]).mean() > 0.92
    # Real tags have longer tails than this one, so its circles are wide, but not by much.
    assert judged["error_95_m"].median() < 2 * judged["off_m"].quantile(0.95)
    assert judged["error_95_m"].corr(judged["hdop"], method="spearman") > 0.4


def test_the_cut_can_be_moved_and_doubtful_fixes_are_counted():
    rows = np.arange(20, 400, 30)
    track = poorly_received(displace(grazer(), rows, np.linspace(100, 500, len(rows))), rows)
    for cut in (0.2, 0.6, 0.9):
        judged = track.move.clean_track(remove=False, max_p_error=cut)
        assert judged["is_outlier"].equals(judged["p_error"] > cut)
    doubtful = judged["p_error"].between(0.1, 0.9).sum()
    assert judged.move.provenance["tracks"]["ada"]["doubtful"] == doubtful > 0


def test_a_frozen_position_goes_and_its_first_report_stays():
    track = walk(300, turn_deg=10)
    track.loc[101:130, "geometry"] = track.geometry[100]
    judged = track.move.clean_track(remove=False)
    assert outliers(judged) == list(range(101, 131))
    assert set(judged["error_class"].dropna()) == {"frozen"}


def test_a_tag_that_holds_its_position_at_rest_is_not_frozen():
    steps_m = np.where(np.arange(299) % 60 < 30, 0.0, 200.0)
    assert not outliers(follow(steps_m, np.full(299, 90.0)).move.clean_track(remove=False))


def test_a_bad_end_after_a_held_position_takes_no_repeats_with_it():
    steps_m = np.where(np.arange(299) % 100 < 20, 20.0, 0.0)
    track = follow(steps_m, np.full(299, 90.0), lag_s=1)
    track = displace(track, [297, 298, 299], 1200, [0, 90, 180])
    assert outliers(track.move.clean_track(remove=False)) == [297, 298, 299]


def test_gps_fixes_outweigh_any_number_of_cell_tower_fixes():
    track = at_rest(60)[["track_id", "timestamp", "geometry"]]
    is_tower = np.arange(60) % 6 > 0
    track = displace(track, is_tower, 40_000 + 30 * np.arange(is_tower.sum()))
    track["horizontal_accuracy"] = np.where(is_tower, 3000.0, 10.0)
    assert not track.move.clean_track(remove=False)["is_outlier"][~is_tower].any()


def test_argos_fixes_disprove_a_lone_fastloc_error():

    track = seal(200)
    rows = [40, 100, 160]
    truth = track.loc[rows]
    lon, lat, _ = GEOD.fwd(truth["true_lon"], truth["true_lat"], [0] * 3, [20, 30_000, 20])
    track.loc[rows, "lc"] = "G"
    track.loc[rows, "geometry"] = track.geometry.from_xy(lon, lat, crs=4326).array
    assert track.move.clean_track(remove=False).loc[rows, "is_outlier"].tolist() == [
        False,
        True,
        False,
    ]
