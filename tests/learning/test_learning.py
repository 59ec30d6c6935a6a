"""The simulator tells the truth, and the fitting learns from it."""

import numpy as np
import pytest
from samples import displace, walk

import movecleaner as mc
from movecleaner.learning import examples, fitting
from movecleaner.learning.case import Case
from movecleaner.learning.descent import Descent, packed
from movecleaner.learning.faults import FAULTS
from movecleaner.learning.simulator import Sources, label, simulate
from movecleaner.weighing.network import shipped_model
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
    widths = {topic: len(weights) for topic, weights in shipped_model().judge.first.items()}
    assert widths == {topic: len(fields) for topic, fields in examples.JUDGE_FIELDS.items()}


def test_the_shipped_model_finds_the_errors_of_new_simulated_tracks():
    cases = [simulate(INVENTED, np.random.default_rng([99, seed])) for seed in range(150)]
    chances = [mc.Cascade().judge_alone(case.track, False).p_error for case in cases]
    pairs = list(zip(cases, chances, strict=True))
    assert np.mean([(p[c.is_bad] > 0.6).mean() for c, p in pairs if c.is_bad.any()]) > 0.6
    assert np.mean([(p[c.is_good] > 0.6).mean() for c, p in pairs if c.is_good.any()]) < 0.005


def test_descent_recovers_a_known_function_with_topics_missing():
    rng = np.random.default_rng(0)

    def tables(with_second):
        values = {name: rng.normal(3, 2, (40, 2)).astype("f4") for name in "ab"[: 1 + with_second]}
        for table in values.values():
            table[:, 0] = 1
        return values, abs(values["a"][:, 1:] - 3) + (values["b"][:, 1:] if with_second else 0)

    def draw():
        evidence, truths = zip(*(tables(k == 0) for k in range(3)), strict=True)
        return list(map(packed, evidence)), lambda outputs: (outputs - np.vstack(truths)) / 120

    fields = dict.fromkeys("ab", ("is_known", "value"))
    network = Descent(fields, draw()[0], (16, 8, 1), rng).run(draw, 1500)
    for evidence, truth in tables(True), tables(False):
        assert np.abs(network(evidence) - truth).mean() < 0.15


def test_a_fit_is_the_same_every_time_and_learns_what_a_spike_is():
    model = fitting.fit_model(INVENTED, n_tracks=25)
    assert fitting.fit_model(INVENTED, n_tracks=25).name == model.name
    tracks = fitting.examples(INVENTED, examples.screen_example, 150, (1,))
    model = model._replace(screen=fitting.fit_screen(tracks, seed=0, epochs=30))
    look = examples.first_look(displace(walk(), 50, 500_000).move.tracks()[0], model.screen)
    assert look.doubt.argmax() == 50
