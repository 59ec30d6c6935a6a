"""The figures of a behaviour model show the model's own numbers."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from samples import perch_and_fly

from movecleaner import InputError


@pytest.fixture(scope="module")
def model():
    birds = pd.concat([perch_and_fly(), perch_and_fly(seed=1, name="$bo^$")], ignore_index=True)
    birds["hour"] = birds["timestamp"].dt.hour
    yield birds.move.fit_hmm(2, '~ hour + s(ID, bs="re")', formulas={"step.mean": "~ hour"})
    pyplot.close("all")


def test_densities_cover_the_area_of_their_histograms(model):
    for ax in model.plot_densities().axes:
        counts = [bar.get_height() for bar in ax.patches]
        assert ax.get_lines()[-1].get_ydata().mean() == pytest.approx(np.mean(counts), rel=0.03)


def test_an_effect_is_the_predicted_curve(model):
    resting = model.plot_effect("hour").axes[0].get_lines()[0]
    found = model.predict_parameters({"hour": [0, 23]}).query("parameter == 'stationary'")
    assert np.allclose(resting.get_ydata()[[0, -1]], found.query("state == '1'")["estimate"])
    by_animal = model.plot_effect("ID", "transition", hour=3).axes[0]
    assert [line.get_label() for line in by_animal.get_lines()] == ["State 1 to 2", "State 2 to 1"]


def test_the_map_draws_each_step_once(model):
    fig = model.plot()
    fig.canvas.draw()
    lines = [each for each in fig.axes[0].get_lines() if each.get_gid() == "steps"]
    assert [np.isnan(each.get_xdata()).sum() for each in lines] == [120, 479]
    assert (len(fig.axes), len(model.plot("ada").axes)) == (2, 1)


def test_unknown_names_are_refused(model):
    with pytest.raises(InputError, match=r"'wind'.*'hour'"):
        model.plot_effect("wind")
    with pytest.raises(InputError, match=r"'step\.mean'"):
        model.plot_effect("hour", "speed")
    with pytest.raises(InputError, match="'ada'"):
        model.plot("cleo")
