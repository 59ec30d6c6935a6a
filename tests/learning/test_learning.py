"""The simulator tells the truth, and the fitting learns from it."""

from functools import partial

import numpy as np
import pytest
from samples import displace, walk

import movecleaner as mc
from movecleaner.learning import examples, fitting
from movecleaner.learning.case import Case
from movecleaner.learning.descent import Batch, averaged, blank, descend, packed
from movecleaner.learning.faults import FAULTS
from movecleaner.learning.simulator import Sources, label, simulate
from movecleaner.weighing.chain import run_chances
from movecleaner.weighing.model import shipped_model
from movecleaner.weighing.screen import all_runs
from movecleaner.weighing.verdict import CLASSES

INVENTED = Sources([], [])
EXPECTED = {"burst": "block", "spoofed": "block", "stale": "mistimed", "frozen": "frozen"}
EXPECTED |= {"mistimed": "mistimed", "placeholder": "placeholder", "shifted_block": "block"}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_a_fault_moves_only_the_fixes_that_it_names(fault):
    track, n_bad = walk(600, turn_deg=10).move.tracks()[0], 0
    for seed in range(4):
        case = Case.of(track.time_s.copy(), np.column_stack([track.lon, track.lat]))
        case = fault(case, np.random.default_rng(seed))
        labelled = label(case, 6)
        assert (np.diff(case.time_s) > 0).all()
        assert labelled.is_good[case.fault == ""].all()
        assert (labelled.off_m[case.fault == ""] == 0).all()
        n_bad += labelled.is_bad.sum()
        if name := EXPECTED.get(fault.__name__):
            assert (labelled.error_class[labelled.is_bad] == CLASSES.index(name)).all()
    assert n_bad


def test_the_shipped_model_was_fitted_to_the_evidence_of_this_code():
    widths = {topic: weights.shape[1] for topic, weights in shipped_model().judge.first.items()}
    assert widths == {topic: len(fields) for topic, fields in examples.JUDGE_FIELDS.items()}


def test_the_shipped_model_finds_the_errors_of_new_simulated_tracks():
    cases = [simulate(INVENTED, np.random.default_rng([99, seed])) for seed in range(150)]
    chances = [mc.Cascade().judge_alone(case.track, False).p_error for case in cases]
    pairs = list(zip(cases, chances, strict=True))
    assert np.mean([(p[c.is_bad] > 0.6).mean() for c, p in pairs if c.is_bad.any()]) > 0.6
    assert np.mean([(p[c.is_good] > 0.6).mean() for c, p in pairs if c.is_good.any()]) < 0.005


def test_descent_recovers_a_known_function_of_each_family_with_topics_missing():
    rng, fields = np.random.default_rng(0), dict.fromkeys("ab", ("is_known", "value"))
    families = np.arange(120) % 2

    def tables():
        values = {name: rng.normal(3, 2, (120, 2)).astype("f4") for name in "ab"}
        values["a"][:, 0] = values["b"][:, 0] = 1
        values["b"][:60] = 0
        truth = abs(values["a"][:, 1] - 3) + np.where(families, 1, -1) * values["b"][:, 1]
        return values, truth[:, None].astype("f4")

    def draw():
        evidence, truth = tables()
        return Batch(packed(evidence, fields), families, lambda outputs: (outputs - truth) / 120)

    network, (evidence, truth) = descend(blank(fields, 2, (16, 8), [0]), draw, 1500, rng), tables()
    assert np.abs(network(evidence, families) - truth).mean() < 0.15
    twice = averaged([network, network._replace(last_bias=network.last_bias + 2)])
    np.testing.assert_allclose(twice(evidence, families), network(evidence, families) + 1, 0, 1e-4)


def test_the_short_chain_of_an_example_gives_the_chances_of_the_whole_track():
    rng = np.random.default_rng(3)
    track = displace(walk(300, turn_deg=120), slice(40, 60), 9000).move.tracks()[0]
    case = label(Case.of(track.time_s, np.column_stack([track.lon, track.lat])), 6)
    runs, links = all_runs(case.track).runs, examples.screen_example(case, rng).links
    log_odds = rng.normal(size=len(runs))
    assert run_chances(len(links), links, log_odds) == pytest.approx(
        run_chances(300, runs, log_odds)
    )


def test_a_fit_is_the_same_every_time_and_learns_what_a_spike_is():
    model = fitting.fit_model(INVENTED, n_tracks=25)
    assert fitting.fit_model(INVENTED, n_tracks=25).name == model.name
    tracks = fitting.examples(partial(simulate, INVENTED), examples.screen_example, 150, (1,))
    screen = fitting.fit_screen(tracks, seed=0, epochs=30)
    look = examples.first_look(displace(walk(), 50, 500_000).move.tracks()[0], screen)
    assert look.doubt.argmax() == 50
