import numpy as np
import pytest
from samples import GEOD
from scipy import stats

from movecleaner.light.grid import Grid
from movecleaner.light.movement import Movement

STEP = stats.gamma(2, scale=200)


def movement(lat, allowed=None):
    grid = Grid.of((179.0, lat), 1.0)
    everywhere = np.ones((len(grid.lat), grid.n_columns), dtype=bool)
    return Movement(grid, everywhere if allowed is None else allowed(everywhere), STEP.pdf, 2500)


def one_step(moves):
    grid = moves.grid
    home = grid.box(*grid.start, *grid.start)
    return moves.forward(np.ones((1, 1, 1)), home, grid.whole)[..., 0]


@pytest.mark.parametrize("lat", [0.0, 65.0])
def test_steps_have_the_length_of_their_density(lat):
    moves = movement(lat)
    chance = one_step(moves)
    lon, to_lat = np.meshgrid(moves.grid.lon(moves.grid.whole.columns), moves.grid.lat)
    km = GEOD.inv(np.full_like(lon, 179), np.full_like(lon, lat), lon, to_lat)[2] / 1000
    assert chance.sum() == pytest.approx(1)
    assert np.sum(chance * km) == pytest.approx(STEP.mean(), rel=0.04)
    assert chance[km > 2700].sum() == 0


def test_a_coast_loses_no_probability():
    chance = one_step(movement(30.0, lambda cells: cells & (np.arange(360) < 180)))
    assert chance.sum() == pytest.approx(1)
    assert chance[:, 180:].sum() == 0


def test_backward_is_the_transpose_of_forward():
    moves, rng = movement(50.0), np.random.default_rng(0)
    today, tomorrow = moves.grid.box(170, 45, 185, 60), moves.grid.box(-178, 40, -160, 52)
    a, b = (rng.random((len(box.rows), len(box.columns), 2)) for box in (today, tomorrow))
    forth = np.sum(moves.forward(a, today, tomorrow) * b)
    assert forth > 1
    assert forth == pytest.approx(np.sum(a * moves.backward(b, tomorrow, today)))
