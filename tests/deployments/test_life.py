import numpy as np
import pandas as pd
import pytest
from life_samples import START, lie, life, roam, travel, whole_life
from samples import ROOT, displace, reference_path

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

DEER = roam(20)  # 480 fixes.
GRASS, FAR = DEER[-1] + 200, (400_000, 300_000)
SUMMER, STATION = roam(100), (30_000, 0)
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


@pytest.mark.parametrize("noise_m", [3, 30])
def test_stillness_is_judged_against_the_tags_own_noise_and_only_proposed(noise_m):
    dropped = life(DEER, lie(30, GRASS + 400, noise_m=noise_m))
    found = proposal(dropped)
    assert dropped["timestamp"][480] <= found["end"] <= dropped["timestamp"][484]
    assert found["end_reason"].startswith("stationary since 2024-03-21") and off(dropped) == []


@pytest.mark.parametrize(
    ("outer", "enough_days"),
    [((lie(0.25, FAR), 90), 250), ((lie(3, STATION),), 65), ((lie(3, FAR),), 6)],
    ids=["a factory, long before", "a drive", "faster than any animal"],
)
def test_transport_is_proof_once_the_animal_is_known_for_long_enough(outer, enough_days):
    assert off(life(*outer, roam(enough_days))) == list(range(len(outer[0])))
    too_short = life(*outer, roam(0.7 * enough_days))
    assert off(too_short) == [] and proposal(too_short)["start_kind"] == "transport"


def test_a_lost_collar_that_is_dragged_goes_from_its_first_site():
    dragged = life(SUMMER, lie(10, SUMMER[-1]), lie(12, SUMMER[-1] + 80, seed=2), lie(2, STATION))
    assert abs(off(dragged)[0] - len(SUMMER)) < 3


def test_a_drive_home_is_proposed_though_the_tag_was_then_switched_off():
    driven = life(DEER, travel(4, DEER[-1], (60_000, 0)), lag_s=900)
    assert proposal(driven)["end_kind"] == "transport" and off(driven) == []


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
    "a first den": (DEER, lie(90, GRASS)),
    "a den after fast travel": (SUMMER, travel(8, (0, 0), (80_000, 0)), lie(60, (80_000, 0))),
    "a den after a silence": (SUMMER, 20, lie(60, (40_000, 0))),
    "a migrant that ends on a nest": (roam(250), travel(8, (0, 0), FAR), lie(30, FAR)),
    "a migration that was not seen": (roam(200), 10, lie(30, FAR)),
    "a flight from the nest to a moult": (lie(25, STATION), roam(45)),
    "a walk from the nest": (lie(25, (3000, 0)), SUMMER),
    "a translocation from a small range": (roam(30, FAR, range_m=50), roam(250)),
    "a translocation on a sparse schedule": (roam(4, FAR)[::5], roam(250)),
    "a night's rest before a translocation": (lie(0.5, FAR), SUMMER),
    "a bird's longest flight, to its nest": (roam(90, range_m=6000), lie(30, (60_000, 0))),
    "a stuck receiver": (np.tile(STATION, (99, 1)), SUMMER),
    "a tag that never moves": (lie(60, (0, 0)),),
    "false fixes near the start": (roam(0.5), lie(4, FAR), DEER),
}


@pytest.mark.parametrize("stretches", STAYS.values(), ids=STAYS)
def test_what_an_animal_explains_stays(stretches):
    assert off(life(*stretches)) == []


@pytest.mark.parametrize(
    "stretches",
    [
        (roam(290), lie(60, (900, 0)), lie(2, STATION, seed=2)),
        (roam(90, range_m=40_000), lie(9, GRASS), lie(2, FAR)),
        (SUMMER, *[lie(0.5, GRASS), roam(0.5)] * 14, lie(9, GRASS), lie(2, STATION)),
        (SUMMER, lie(20, SUMMER[-1]), lie(0.2, FAR)),
    ],
    ids=["in a den", "on a seabird's nest", "on a hen's nest", "or false fixes follow"],
)
def test_a_stay_is_kept_where_the_tag_may_have_been_taken_off(stretches):
    assert min(off(life(*stretches)), default=np.inf) >= sum(map(len, stretches[:-1]))


def test_a_sensor_that_shows_no_life_is_proof():
    still = life(DEER, lie(4, GRASS))
    before, hours = still.index < 480, still.index % 24
    assert off(still.assign(temperature=np.where(before, 22, 9)))[0] == 481
    assert off(still.assign(activity=np.where(before, 40, 0)))[0] == 481
    cold_snap = np.where(before, 10, -3) + 9 * np.sin(hours / 24 * 2 * np.pi)
    assert off(still.assign(temperature=cold_snap)) == []
    assert off(still.assign(activity=np.where(before, 40, 5 * (hours == 0)))) == []  # It stirs.
    assert pd.isna(proposal(still.assign(activity=40))["end"])


@pytest.mark.parametrize("is_mixed", [True, False])
def test_the_position_that_a_tag_writes_for_no_fix_is_no_transport(is_mixed):
    fixes = np.concatenate([SUMMER, lie(20, SUMMER[-1]), roam(10)])
    fixes[-240:][np.arange(240) % 9 >= is_mixed] = FAR
    assert off(life(fixes)) == [] and "went" not in str(proposal(life(fixes))["end_reason"])


@pytest.mark.parametrize(
    "name",
    "kite_nest polar_bear_den goose_one_month living_doe placeholder_at_the_end".split(),  # noqa: SIM905
)
def test_living_animals_are_neither_cut_nor_called_dead(name):
    fixes = mc.read(reference_path(f"failing/{name}.csv.gz"))
    assert off(fixes) == [] and not str(proposal(fixes)["end_reason"]).startswith("dropped")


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
    assert pd.isna(proposal(life(DEER, 60, roam(0.1)))["end"])  # A tag that woke up.
    late = life(DEER, 60, lie(0.2, (2500, 0)))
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
