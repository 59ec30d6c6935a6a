"""Shared by the tests and the docstrings' examples, in which `gdf` holds two simulated animals."""

import matplotlib
import pytest
from matplotlib import pyplot
from samples import two_animals

import movecleaner

matplotlib.use("Agg")


@pytest.fixture
def gdf():
    return two_animals()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(autouse=True)
def _docstring_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        doctest_namespace.update(mc=movecleaner, gdf=two_animals())
