"""Each model's methods paragraph states what was done, and lists just the works that it cites."""

import re

import numpy as np
import pytest
import shapely
from argos_samples import seal
from samples import displace, walk

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.errors.MovecleanerWarning")


def paragraph_of(text):
    paragraph, *references = text.split("\n\n")
    cited = re.findall(r"([A-Z]\w+)(?: et al\.| & \w+)? ((?:19|20)\d\d)\b", paragraph)
    listed = [re.match(r"(\w+),.*?\((\d{4})\)", reference).groups() for reference in references]
    assert cited
    assert set(cited) == set(listed)
    return paragraph


def test_smoothing_states_each_of_its_options():
    clean = seal(60).move.clean_track()
    plain = paragraph_of(clean.move.smooth("6h").move.methods)
    island = shapely.box(0, 0, 1, 1)
    path = clean.move.smooth(None, "gaussian", avoid=island, draws=3, move_persistence=True)
    other = paragraph_of(path.move.methods)
    for words in ("every 6 h", "Student-t"):
        assert words in plain
        assert words not in other
    for words in ("Gaussian", "led around", "3 random paths", "Jonsen et al. 2019", "the fixes"):
        assert words in other
        assert words not in plain


@pytest.mark.parametrize("model", ["fit_movement", "fit_roams", "fit_hmm"])
def test_a_first_cleaning_is_stated(model):
    fixes = displace(walk(120), 50, 90_000)
    assert "first removed 1 fix as" in paragraph_of(getattr(fixes.move, model)().methods)
    assert "removed" not in getattr(fixes.move.clean_track().move, model)().methods


def test_roams_states_its_step_and_how_the_penalty_was_chosen():
    fixes = displace(walk(120).move.clean_track(), [40, 80], 20_000)
    paragraph = paragraph_of(fixes.move.fit_roams(n_lambdas=5).methods)
    assert all(words in paragraph for words in ("10 min", "by BIC", "without 2 outliers"))
    assert "about 5.0%" in fixes.move.fit_roams(n_lambdas=5, target_share=0.05).methods


def test_a_hidden_markov_model_states_its_formulas_and_constraints():
    fixes = walk(300).assign(wind=np.sin(np.arange(300) / 9))
    model = fixes.move.fit_hmm(
        2, '~ s(wind, k=4, bs="ts")', distributions={"step": "weibull"}, fixed={"angle.mean": 0}
    )
    paragraph = paragraph_of(model.methods)
    stated = (
        "2 states",
        "299 steps of 1 animal",
        "10 min",
        "weibull",
        "s(wind",
        "angle.mean",
        "Wood",
    )
    assert [words for words in stated if words not in paragraph] == []


def test_cleaning_a_models_track_adds_to_its_paragraph():
    path = seal(60).move.smooth("1h")
    methods = path.move.clean_track().move.methods
    assert methods.startswith(path.move.methods)
    assert "We cleaned" in methods
