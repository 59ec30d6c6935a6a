"""The default on data with known errors."""

import importlib.util

import pandas as pd
import pytest
from samples import ROOT, reference_path

import movecleaner as mc

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


def test_the_example_loses_just_its_planted_errors():
    judged = mc.read(ROOT / "data" / "example.csv").move.clean_track(remove=False)
    assert (judged["fix_status"] != "kept").equals(judged["comments"].notna())


def test_the_synthetic_tracks_of_move2utils():
    judged = mc.read(reference_path("scoreboard/cpf.csv.gz")).move.clean_track(remove=False)
    truth, flags = judged["truth"].astype(bool), judged["is_outlier"]
    assert 2 * (truth & flags).sum() / (truth.sum() + flags.sum()) >= 0.95
    assert not flags[judged["id"] == "CPF_B"].any()


def test_one_seed_of_the_scoreboard():
    path = reference_path("scoreboard/score.py")
    specification = importlib.util.spec_from_file_location("score", path)
    specification.loader.exec_module(score := importlib.util.module_from_spec(specification))
    cases = score.make_cases(path.with_name("tracks"), seed=1)
    figures = pd.Series(
        score.summarise(score.score_cases(cases, score.flag_with_movecleaner(cases)))
    )
    assert figures["mean_f1"] >= 0.95
    assert figures.filter(like="f1_").min() >= 0.78
    assert figures["clean_false_per_1000"] <= 1
    assert figures.filter(like="false").max() <= 3


def test_a_top_speed_keeps_nothing_that_would_go_without_it():
    example = mc.read(ROOT / "data" / "example.csv")
    assert example.move.clean_track(v_max=25).index.isin(example.move.clean_track().index).all()
