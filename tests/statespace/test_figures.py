import numpy as np
import pytest
from matplotlib import pyplot

from movecleaner.statespace import Model, Parameter, System, fit_classical, fit_roams


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def spiked():
    y = np.random.default_rng(0).normal(0, 0.2, (60, 2)).cumsum(axis=0) + np.array([180, 60])
    y[30] += 5
    return y


def drawn(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def test_the_path_shows_each_penalty_and_the_choice():
    path = fit_roams(spiked(), n_lambdas=5)
    bic, share, shifts = path.plot().axes
    np.testing.assert_array_equal(bic.lines[0].get_xydata(), path.table[["penalty", "bic"]])
    np.testing.assert_array_equal(share.lines[0].get_ydata(), path.table["share_flagged"])
    assert drawn(bic)["chosen"][0, 0] == path.best.penalty
    assert drawn(shifts)["rows of the chosen fit"][0, 1] == pytest.approx(50**0.5, abs=1)


def test_a_path_without_flags_can_be_drawn():
    bic = fit_roams(spiked(), lambdas=[100]).plot().axes[0]
    assert "flags 0" in bic.get_title(loc="left")


def test_the_map_marks_the_flagged_rows():
    best = fit_roams(spiked(), n_lambdas=5).best
    on_map, flat = best.plot().axes[0], best.plot(degrees=False).axes[0]
    np.testing.assert_allclose(drawn(on_map)["flagged (1)"] % 360, spiked()[[30]])
    np.testing.assert_allclose(drawn(flat)["smoothed"], best.smooth().path)
    assert on_map.get_aspect() > 1.5 and flat.get_aspect() == 1


def test_a_single_column_is_drawn_against_the_row():
    class Level(Model):
        def parameters(self, y):
            return {"q": Parameter(1.0, 1e-9)}

        def system(self, params, y):
            return System([[1]], [params], [[1]], [[1]], y[0], [[0]])

    ax = fit_classical(spiked()[:, 1], Level()).plot().axes[0]
    np.testing.assert_array_equal(drawn(ax)["observed"][30], [30, spiked()[30, 1]])
