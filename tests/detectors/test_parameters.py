"""Detectors keep scikit-learn's convention for parameters."""

import pytest
from sklearn.base import clone

import movecleaner as mc


class Wrapper(mc.Detector):
    kind = "geometric"

    def __init__(self, inner, names=()):
        self.inner = inner
        self.names = names


def test_parameters_are_read_changed_and_shown():
    wrapper = Wrapper(mc.Roams()).set_params(inner__penalty=5, names=["a"])
    assert wrapper.get_params()["inner__penalty"] == 5
    assert list(wrapper.get_params(deep=False)) == ["inner", "names"]
    assert repr(wrapper) == "Wrapper(inner=Roams(penalty=5), names=['a'])"
    with pytest.raises(ValueError, match="no parameter 'speed'"):
        wrapper.set_params(speed=1)


def test_a_clone_shares_nothing_and_has_learned_nothing():
    wrapper = Wrapper(mc.Roams(penalty=5).fit([]), ["a"])
    twin = clone(wrapper)
    assert repr(twin) == repr(wrapper)
    assert twin.names is not wrapper.names
    assert hasattr(wrapper.inner, "walk_") and not hasattr(twin.inner, "walk_")
