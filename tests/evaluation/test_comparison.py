import numpy as np
import pandas as pd
import pytest
from samples import GEOD, ROOT, displace, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.arrays import runs
from movecleaner.cli import app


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


@pytest.mark.parametrize("blank", [None, np.nan, " "])
def test_a_blank_label_is_not_scored(blank):
    labels = [False, True, True, False, *[blank] * 96]
    result = walk(100).assign(wrong=labels).move.compare({"rows": Rows((1, 3, 8, 9))}, "wrong")
    assert result.table.loc["rows", ["flagged", "precision", "recall"]].tolist() == [4, 0.5, 0.5]
    assert result.curves["precision"].tolist() == [0.5, 0.5]


def test_the_plot_has_a_map_for_each_method_and_the_curves(result):
    titles = [ax.get_title("left") for ax in result.plot().axes]
    assert titles == ["few: 2 flagged", "many: 5 flagged", "Scores (lines) and flags (dots)"]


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


def test_just_the_planted_rows_move_and_by_the_size_asked():
    table = walk(1000).to_crs(2056)
    planted = table.move.plant_errors(size_m=(5000, 6000))
    old, new = (frame.to_crs(4326).geometry for frame in (table, planted))
    metres = GEOD.inv(old.x, old.y, new.x, new.y)[2]
    is_planted = planted["is_planted"].to_numpy()
    assert (metres[~is_planted] == 0).all()
    assert (abs(metres[is_planted] - 5500) < 501).all()
    starts, stops = runs(is_planted)
    assert (len(starts), starts[0], stops[-1]) == (14, 0, 1000)
    assert "is_planted" not in table


def test_an_animal_gets_the_same_errors_in_any_table(gdf):
    alone = gdf[gdf["track_id"] == "bo"][::-1].move.plant_errors()
    pd.testing.assert_frame_equal(gdf.move.plant_errors().loc[alone.index], alone)


def test_the_default_finds_planted_errors():
    result = walk(1000).move.plant_errors().move.compare(truth="is_planted")
    assert result.table.loc["default", "f1"] > 0.95
    assert result.table.loc["bridge", "recall"] < 0.6  # It cannot see inside a block.


def test_persistence_tells_a_gross_error_from_an_odd_fix():
    table = displace(walk(1000, turn_deg=40), [300, 600], [60_000, 900])
    counts = table.move.flag_outliers(Rows((300, 600))).move.persistence()
    assert counts.count() == 2
    assert counts[300] == 4
    assert counts[600] <= 2


def test_the_command(tmp_path):
    arguments = ["compare", str(ROOT / "data" / "example.csv"), "--plant"]
    arguments += ["--detector", "default", "--detector", "bridge+detour"]
    arguments += ["--plot", str(tmp_path / "maps.png"), "--disputed", str(tmp_path / "d.csv")]
    run = CliRunner().invoke(app, arguments)
    assert run.exit_code == 0, run.output
    assert "precision" in run.output
    assert f"{len(pd.read_csv(tmp_path / 'd.csv')):,} fixes are in dispute" in run.output
    assert (tmp_path / "maps.png").stat().st_size > 10_000
