import numpy as np
import pandas as pd
import pytest
from life_samples import START, lie, life, roam, travel, whole_life
from samples import ROOT, displace, reference_path

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

DEER = roam(20)  # 480 fixes.
GRASS, FAR = DEER[-1] + 200, (400_000, 300_000)
WHOLE_LIFE_OFF = [*range(72), *range(553, 840)]


def off(table, **options):
    judged = table.move.clean_track(remove=False, **options)
    return np.flatnonzero(judged["fix_status"] == "off_animal").tolist()


def proposal(table):
    return table.move.find_deployments().iloc[0]


def test_the_station_and_the_grass_go_and_the_first_fix_at_the_last_site_stays():
    with pytest.warns(mc.TrackWarning, match="72 fixes before 2024-03-04 were set aside"):
        judged = whole_life().move.clean_track(remove=False)
    assert np.flatnonzero(judged["fix_status"] == "off_animal").tolist() == WHOLE_LIFE_OFF
    reasons = judged["outlier_reason"].str.split(":").str[0]
    assert reasons[[0, 71, 553, 791, 792]].tolist() == [
        *("before release", "before release", "dropped or dead", "dropped or dead", "retrieved")
    ]
    assert judged.move.provenance["counts"]["off_animal"] == 359
    assert "359 made off the animal" in judged.move.methods


def test_limits_are_learned_from_what_is_left_and_a_second_run_finds_nothing():
    whole = whole_life()
    kept = whole.move.clean_track()
    alone = whole.drop(index=WHOLE_LIFE_OFF).move.clean_track()
    learned = [table.move.provenance["tracks"]["ada"]["learned"] for table in (kept, alone)]
    assert learned[0] == learned[1]
    assert len(kept.move.clean_track()) == len(kept)


def test_gross_errors_row_order_and_crs_change_nothing():
    whole = displace(whole_life(), [0, 30, 200, 201, 600, 700, 701, 839], 900_000)
    assert off(whole) == WHOLE_LIFE_OFF
    assert sorted(839 - row for row in off(whole[::-1].to_crs(32632))) == WHOLE_LIFE_OFF


@pytest.mark.parametrize("noise_m", [3, 40])
def test_stillness_is_judged_against_the_tags_own_noise(noise_m):
    dropped = life(DEER, lie(30, GRASS + 400, noise_m=noise_m))
    assert 481 <= off(dropped)[0] <= 484 and off(dropped)[-1] == 1199


def test_a_few_test_fixes_at_the_factory_go():
    assert off(life(lie(0.25, FAR), 90, DEER)) == list(range(6))


def test_a_lost_collar_that_is_dragged_goes_from_its_first_site():
    assert off(life(DEER, lie(10, GRASS), lie(12, GRASS + 80, seed=2)))[0] == 481


def _nest(days):
    fixes = lie(days, GRASS)
    fixes[5::12] += 600  # Two recesses a day.
    return fixes


STAYS = {
    "a den that is left": (DEER, lie(60, GRASS), roam(3, GRASS, seed=3)),
    "a den at the start": (lie(60, (0, 0)), DEER),
    "a rest like an earlier one": (DEER, lie(6, GRASS), roam(10, GRASS), lie(12, (0, 900))),
    "a few days of rest": (DEER, lie(4, GRASS)),
    "a nest that is left daily": (DEER, _nest(25)),
    "a small range": (DEER, roam(30, GRASS, range_m=30)),
    "a breeding site": (lie(30, FAR), travel(20, FAR, (0, 0)), DEER),
    "a migration at the end": (DEER, travel(20, GRASS, FAR), lie(3, FAR)),
    "a translocation": (DEER, roam(5, FAR, seed=3)),
    "a bird moved off its eggs": (lie(15, FAR), roam(20, range_m=40_000)),
    "a tag that never moves": (lie(60, (0, 0)),),
    "false fixes near the start": (roam(0.5), lie(4, FAR), DEER),
}


@pytest.mark.parametrize("stretches", STAYS.values(), ids=STAYS)
def test_what_an_animal_explains_stays(stretches):
    assert off(life(*stretches)) == []


def test_sensors_settle_a_doubtful_stay_either_way():
    short, long = life(DEER, lie(4, GRASS)), life(DEER, lie(30, GRASS))
    assert off(short.assign(temperature=np.where(short.index < 480, 22, 9)))[0] == 481
    assert off(short.assign(activity=np.where(short.index < 480, 40, 0)))[0] == 481
    assert off(long.assign(temperature=np.where(long.index < 480, 9, 22))) == []
    assert off(long.assign(activity=40)) == []


def test_an_override_a_sheet_a_mark_and_the_option_outrank_it():
    whole = whole_life()
    fix = whole.loc[[600]]
    choice = fix.assign(lon=fix.geometry.x, lat=fix.geometry.y, action="keep")
    rest = [row for row in WHOLE_LIFE_OFF if row != 600]
    assert off(whole, overrides=pd.DataFrame(choice)) == rest
    assert off(whole.assign(manually_marked_valid=whole.index == 600)) == rest
    with pytest.warns(mc.TrackWarning, match="after 2024-03-24 .* within your deployment dates"):
        assert off(whole, deployments=pd.DataFrame({"animal": ["ada"], "start": [START]})) == []
    with pytest.warns(mc.TrackWarning, match="may have been off the animal after 2024-03-24"):
        assert off(whole, off_animal=False) == []


def test_proposals_come_back_as_deployments():
    whole = pd.concat([whole_life(), life(DEER, name="bo")], ignore_index=True)
    proposed = whole.move.find_deployments()
    assert proposed.loc[0, ["start", "end"]].tolist() == whole["timestamp"][[72, 552]].tolist()
    assert proposed.loc[0, ["start_kind", "end_kind"]].tolist() == ["transport", "still"]
    assert proposed.loc[1].drop("track_id").isna().all()
    judged = whole.move.clean_track(deployments=proposed, remove=False)
    assert np.flatnonzero(judged["fix_status"] == "outside_deployment").tolist() == WHOLE_LIFE_OFF
    assert "end_reason" not in judged
    assert judged.move.find_deployments().equals(proposed)


@pytest.mark.parametrize(
    ("stretches", "is_told"),
    [
        ((DEER, lie(3, GRASS)), True),
        ((DEER, lie(0.5, GRASS)), False),
        ((DEER, lie(3, GRASS), roam(1.5, GRASS)), False),
        ((DEER, lie(3, GRASS), roam(2), lie(3, (0, 900))), False),
    ],
    ids=["three days", "a night", "moves on", "a habit"],
)
def test_only_an_unusual_last_rest_gets_a_remark(stretches, is_told):
    kept = life(*stretches).move.clean_track()
    remarks = " ".join(kept.move.provenance["tracks"]["ada"]["remarks"])
    assert ("may have been off the animal" in remarks) == is_told


def test_doubtful_bounds_are_only_proposed():
    resting = life(DEER, lie(4, GRASS))
    found = proposal(resting)
    assert (found["end"], found["end_is_clear"]) == (resting["timestamp"][480], False)
    beside = life(lie(5, (-1200, 0)), DEER)
    assert proposal(beside)["start"] == beside["timestamp"][120]
    late = life(DEER, 60, roam(0.1))
    assert proposal(late)[["end", "end_kind"]].tolist() == [late["timestamp"][479], "silent"]


def test_the_camp_beside_a_nest_is_proposed():
    trip = np.concatenate([travel(20, (0, 0), (60_000, 0)), travel(20, (60_000, 0), (0, 0))])
    nest, camp = lie(8, (0, 0), noise_m=4), lie(5, (90, 0), noise_m=4)
    bird = life(camp, nest, trip, nest, trip, nest, camp, lag_s=300)
    assert proposal(bird)[["start", "end"]].tolist() == bird["timestamp"][[120, 775]].tolist()
    assert off(bird) == []


def test_positions_after_a_receiver_died_get_an_end():
    found = proposal(mc.read(reference_path("cases/bogus_after_gps_dies.csv")))
    assert (found["end"], found["end_kind"]) == (pd.Timestamp("2021-05-20 16:00Z"), "silent")


def test_roe_deer_lose_their_fixes_from_berlin():
    deer = mc.read(reference_path("scoreboard/field/deployed_roe_deer.csv.gz"))
    is_off = deer.index.isin(off(deer))
    assert is_off[deer.geometry.y > 50].mean() > 0.99
    assert not is_off[deer["on_animal"] == 1].any()


def test_a_dropped_collar_was_on_the_animal_until_it_fell():
    deer = mc.read(ROOT / "data" / "deer" / "collars" / "Collar4471.csv", tz="Europe/Berlin")
    truth = pd.read_csv(ROOT / "data" / "deer" / "truth.csv", parse_dates=["time"])
    fell = truth.query("collar == 4471 and truth == 'dropped'")["time"].min()
    assert abs(proposal(deer)["end"] - fell) < pd.Timedelta("3h")
