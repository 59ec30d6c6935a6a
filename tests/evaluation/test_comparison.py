import numpy as np
import pandas as pd
import pytest
from samples import GEOD, displace, follow, walk

import movecleaner as mc
from movecleaner.evaluation.accuracy import shares


class Rows(mc.Detector):
    kind = "geometric"

    def __init__(self, rows=()):
        self.rows = rows

    def detect(self, track):
        flag = np.isin(track.time_s / 600, self.rows)
        return flag * 2.0, flag


@pytest.fixture
def result():
    table = walk(100).assign(wrong=np.isin(np.arange(100), [1, 2, 3, 4])).set_axis([0] * 100)
    return table.move.compare({"few": Rows((1, 2)), "many": [Rows((1, 2, 3, 8, 9))]}, "wrong")


def test_figures_are_known_answers(result):
    expected = [[2, 20, 1, 0.5, 2 / 3], [5, 50, 0.6, 0.75, 2 / 3]]
    np.testing.assert_allclose(result.table.drop(columns="seconds"), expected)
    np.testing.assert_allclose(result.agreement, [[1, 0.4], [0.4, 1]])
    assert result.disputed["wrong"].tolist() == [True, False, False]
    assert result.disputed["flagged_by_many"].all()
    curve = result.curves.query("method == 'few'")
    np.testing.assert_allclose(curve[["precision", "recall"]], [[0.04, 1], [1, 0.5]])


def test_the_maps_show_what_was_found_missed_and_lost(result):
    few, many, curves = result.plot().axes
    assert few.get_title("left") == "few\n0 lost, 2 found, 2 missed"
    drawn = {line.get_label(): line.get_xydata() for line in many.lines}
    for label, rows in ("error found", [1, 2, 3]), ("error missed", [4]), ("good fix lost", [8, 9]):
        np.testing.assert_allclose(drawn[label], result.fixes.get_coordinates().iloc[rows])
    assert curves.get_xlabel() == "Recall"


def test_the_maps_frame_the_disputed_fixes_and_put_a_far_one_on_the_edge():
    table = displace(follow([200] * 999, [90] * 999), 505, 900_000)
    ax = (
        table.move.compare({"a": Rows((500, 505, 510)), "b": Rows((505,)), "c": Rows()})
        .plot()
        .axes[0]
    )
    (west, east), lon = ax.get_xlim(), table.geometry.x
    assert lon[350] < west < lon[500] < lon[510] < east < lon[650]
    assert ax.lines[-1].get_ydata().max() == pytest.approx(ax.get_ylim()[1])


def test_methods_are_held_to_the_same_loss():
    table = walk(1010).assign(hdop=np.linspace(1, 11.09, 1010))
    is_bad = np.isin(np.arange(1010), [1009, 1007, 1005, 1001, 0, 1, 2, 3, 4, 5])
    result = table.move.compare({"strict": mc.DopLimit(2), "lax": mc.DopLimit(20)}, is_bad)
    assert result.accuracy["recall"].tolist() == [0.4, 0]
    for per_1000, recall in (0, 0.1), (2, 0.3), (5, 0.4):
        equal = result.at_loss(per_1000).accuracy
        assert equal[["recall", "lost_per_1000"]].to_numpy().tolist() == [[recall, per_1000]] * 2
    assert result.summary(2).loc["lax"].tolist() == ["0", "0.0", "30"]
    assert "at most 2 in 1,000" in result.at_loss(2).methods


@pytest.mark.parametrize("n_animals", [5, 20])
def test_intervals_hold_the_true_recall_though_animals_differ(n_animals):
    rng, animal, holds = np.random.default_rng(1), np.repeat(np.arange(n_animals), 40), []
    for _ in range(200):
        flags = pd.DataFrame({"one": rng.random(len(animal)) < rng.beta(2, 2, n_animals)[animal]})
        _, low, high = shares(flags, animal >= 0, animal, "recall").loc["one"]
        holds.append(low < 0.5 < high)
    assert 0.92 <= np.mean(holds) < 1


def test_effects_are_known_answers():
    """Ten laps of a square of 1 km, in steps of 250 m. One corner's neighbour is 30 km off."""
    true = follow([250] * 159, np.resize(np.repeat([0, 90, 180, 270], 4), 159), start=(0.5, 0.5))
    table = displace(true, 2, 30_000, 270)
    result = table.move.compare({"right": Rows((2,)), "idle": Rows()}, np.arange(160) == 2)
    effects = result.effects.set_index("method")
    measures = ["path_km", "mean_step_m", "farthest_km", "mcp95_km2"]
    square = [39.75, 39_750 / 158, 0.707, 1]
    np.testing.assert_allclose(effects.loc["right", measures].astype(float), square, rtol=0.02)
    np.testing.assert_allclose(effects.filter(like="true_"), [square] * 3, rtol=0.02)
    lon, lat = table.get_coordinates().to_numpy().T
    assert effects.loc["raw", "path_km"] == pytest.approx(GEOD.line_length(lon, lat) / 1000)
    assert effects.loc["raw", "farthest_km"] == pytest.approx(30.3, abs=0.1)
    assert effects.loc["raw"].equals(effects.loc["idle"])
    assert result.effects_summary.loc["idle", ("path", "worst")] == pytest.approx(150, abs=1)


@pytest.mark.filterwarnings("error")
def test_a_plain_study_gets_the_usual_methods_and_their_effects(gdf):
    result = gdf.assign(hdop=1.0).move.compare()
    names = ["default", "joint_probability", "sequential", "roams", "speed_cap", "spike_rule"]
    assert list(result.flags) == [*names, "dop_limit"]
    assert list(gdf.move.compare().flags) == names
    assert result.effects["method"].tolist() == np.repeat(["raw", *result.flags], 2).tolist()
    assert result.effects_summary.loc["default", ("path", "worst")] < -50
    assert "not which is right" in repr(result)
    assert "Journal of Wildlife Management" in result.methods
    assert len(result.plot_effects().axes) == 4
    with pytest.raises(mc.InputError, match="needs the true errors"):
        result.summary()


def test_a_table_with_verdicts_is_compared_raw_but_for_its_time_off_the_animal(gdf):
    sheet = pd.DataFrame({"animal": ["ada", "bo"], "start": gdf["timestamp"][[10, 200]]})
    result = gdf.move.clean_track(deployments=sheet, remove=False).move.compare({"a": Rows()})
    assert np.flatnonzero(~result.usable).tolist() == list(range(10))
    assert "lack the errors" not in " ".join(result.notes)
    for cleaned in gdf.move.clean_track(), gdf.move.clean_track(remove=False).move.kept():
        assert "lack the errors" in cleaned.move.compare({"a": Rows()}).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": [mc.Bridge()]}, "Give each a name"),
        ({"truth": "track_id"}, "'ada'"),
        ({"truth": np.zeros(400, bool)}, "none of the usable fixes"),
        ({"truth": [True, *[None] * 399]}, "a blank is not scored"),
    ],
)
def test_bad_comparisons_are_explained(gdf, options, message):
    with pytest.raises(mc.InputError, match=message):
        gdf.move.compare(**options)


def test_the_default_finds_gross_errors_and_the_output_says_that_it_is_favoured():
    methods = {"default": mc.Cascade(), "bridge": mc.Bridge()}
    result = walk(1000).move.plant_errors(size_m=(1e5, 1e6)).move.compare(methods, "is_planted")
    assert result.table.loc["default", "f1"] > 0.9
    by_class = result.by_class.set_index(["method", "error_class"])["recall"]
    assert by_class["bridge", "block"] < 0.5 < by_class["bridge", "spike"]
    assert "The fair test is a calibration of your own tags" in repr(result)


def test_persistence_tells_a_gross_error_from_an_odd_fix():
    table = displace(walk(1000, turn_deg=40), [300, 600], [60_000, 900])
    counts = table.move.flag_outliers(Rows((300, 600))).move.persistence()
    assert counts.count() == 2
    assert counts[300] == 4
    assert counts[600] <= 2
