import numpy as np
import pytest
import shapely

from movecleaner.plotting import style
from movecleaner.plotting.land import land_rings


def is_land(rings, lon, lat):
    return sum(shapely.contains_xy(shapely.Polygon(ring), lon, lat) for ring in rings) % 2 == 1


def land_of(ax):
    return [artist for artist in ax.get_children() if artist.get_gid() == "land"]


@pytest.mark.parametrize(
    ("lon", "lat", "expected"),
    [(-19, 65, True), (-19, 63, False), (178, -17.8, True), (-176, 67, True), (184, 67, True)],
)
def test_known_places(lon, lat, expected):
    assert is_land(land_rings((lon - 8, lat - 3, lon + 8, lat + 3), 0.01), lon, lat) == expected


def test_the_antimeridian_is_no_coast():
    figure, ax = style.figure()
    seam = style.around(180, style.set_up_map(ax, [175, -175], [64, 70]))
    ax.grid(False)
    figure.canvas.draw()
    x, y = ax.transData.transform([seam, 67]).round().astype(int)
    across = np.asarray(figure.canvas.buffer_rgba())[-y, x - 4 : x + 5].astype(int)
    assert np.ptp(across, axis=0).max() <= 3


def test_a_map_shows_its_coast_and_keeps_its_frame():
    _, (plain, coastal) = style.figure(2)
    style.set_up_map(plain, [-25, -13], [63, 67], coast=False)
    style.set_up_map(coastal, [-25, -13], [63, 67])
    (iceland,) = land_of(coastal)
    assert iceland.get_path().contains_point((-19, 65))
    assert not land_of(plain)
    assert coastal.get_xlim() == pytest.approx(plain.get_xlim())


@pytest.mark.parametrize(
    ("lon", "lat"),
    [([-40, -39], [30, 31]), ([10, 11], [23, 24]), ([-9.5, -9.48], [38.77, 38.78])],
    ids=["open sea", "desert", "closer than the coast is known"],
)
def test_a_map_without_a_coast_stays_plain(lon, lat):
    _, ax = style.figure()
    style.set_up_map(ax, lon, lat)
    assert not land_of(ax)
