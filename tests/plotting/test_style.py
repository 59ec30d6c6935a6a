import matplotlib
import numpy as np
import pytest
from samples import GEOD

from movecleaner.plotting import style
from movecleaner.tables.verdicts import ERROR_CLASSES


def test_no_two_classes_look_alike():
    assert len({style.class_colour(name) for name in ERROR_CLASSES}) == len(ERROR_CLASSES)
    assert len({style.class_marker(name) for name in ERROR_CLASSES}) == len(ERROR_CLASSES)


def test_global_settings_are_left_alone(gdf):
    before = dict(matplotlib.rcParams)
    gdf.move.plot().canvas.draw()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("start", [(8, 0), (179.95, 70), (-60, -55)])
def test_a_kilometre_is_as_long_to_the_east_as_to_the_north(start):
    lon, lat, _ = GEOD.fwd([start[0]] * 3, [start[1]] * 3, [0, 90, 0], [0, 10_000, 10_000])
    fig, ax = style.figure()
    centre_lon = style.set_up_map(ax, lon, lat)
    fig.canvas.draw()
    here, east, north = ax.transData.transform(np.c_[style.around(lon, centre_lon), lat])
    assert np.linalg.norm(east - here) == pytest.approx(np.linalg.norm(north - here), rel=0.01)
    assert np.ptp(ax.get_xlim()) < 2


def test_longitudes_past_the_antimeridian_are_labelled_west():
    fig, ax = style.figure()
    style.set_up_map(ax, [170, -170], [0, 1])
    fig.canvas.draw()
    assert {"175°E", "180°", "175°W"} <= {label.get_text() for label in ax.get_xticklabels()}
