import numpy as np
import pandas as pd
import pytest
from samples import GEOD, follow, walk

from movecleaner.tracks.splitting import split_tracks

PLACES = [(8.0, 47.0), (179.99, -16.0), (30.0, 89.99), (-70.0, -89.9)]


@pytest.mark.parametrize("start", PLACES)
@pytest.mark.parametrize("step_m", [100, 10_000, 2_000_000])
def test_lengths_agree_with_the_geodesic(start, step_m):
    (track,) = split_tracks(walk(30, step_m=step_m, start=start)).tracks
    exact = GEOD.inv(track.lon[:-1], track.lat[:-1], track.lon[1:], track.lat[1:])[2]
    np.testing.assert_allclose(track.steps_m, exact, rtol=2e-3)


@pytest.mark.parametrize("start", PLACES)
def test_turns_agree_with_the_geodesic(start):
    table = walk(30, step_m=2000, start=start)
    exact = table.move.steps()["turn_angle"]
    np.testing.assert_allclose(split_tracks(table).tracks[0].turns_rad, exact, atol=1e-4)


def test_steps_are_known_answers_on_the_users_rows():
    table = follow([600, 1200, 300], [0, 90, 45]).iloc[[2, 0, 3, 1]].set_axis([7, 7, 7, 1])
    expected = [
        [300, 600, 0.5, np.pi / 4, -np.pi / 4],
        [600, 600, 1, 0, np.nan],
        [np.nan] * 5,
        [1200, 600, 2, np.pi / 2, np.pi / 2],
    ]
    steps = table.to_crs(2056).move.steps()
    assert steps.index.equals(table.index)
    np.testing.assert_allclose(steps, expected, rtol=1e-3, atol=1e-3)


def test_steps_and_summary_skip_outliers(gdf):
    judged = gdf.move.clean_track(remove=False)
    assert judged.move.steps().loc[49, "time_lag"] == 1200
    ada = judged.move.summary().loc["ada"]
    assert ada[["rows", "kept", "outliers", "physiological"]].tolist() == [200, 199, 1, 1]
    assert ada["max_speed_m_s"] < 2
    assert ada["end"] - ada["start"] == pd.Timedelta(minutes=1990)


def test_lines_are_split_at_the_antimeridian():
    table = follow([20_000] * 4, [90, 90, 270, 270], start=(179.75, 10.0))
    (line,) = table.move.to_lines().geometry
    ends = [(part.coords[0][0], part.coords[-1][0]) for part in line.geoms]
    np.testing.assert_allclose(ends, [(179.75, 180), (-180, -180), (180, 179.75)], atol=1e-3)
    assert line.length < 1
