"""Animals that leave at once, calibrations from elsewhere, and light on a log scale."""

import numpy as np
import pandas as pd
import pytest
from light_samples import judge, route
from samples import reference_path

from movecleaner import InputError, light

COLONY, ROOF = (-37.0, -54.0), (0.1, 52.2)
RELEASE = "2014-12-13 17:00"
EAST = route(RELEASE, (0, *COLONY), (4, -5, -50), (8, 0, -45), (10, -15, -48))
NORTH = route(RELEASE, (0, *COLONY), (4, -38, -36), (10, -44, -38))
HOP = route(RELEASE, (0, *COLONY), (0.4, *COLONY), (1.2, -55, -50), (10, -55, -50))


def dull(lux):
    """A sensor that first sees light with the sun on the horizon."""
    return np.clip(lux / 2000, 0.1, 64).round(2)


@pytest.mark.parametrize("truth", [EAST, NORTH, HOP], ids=["east", "north", "hop"])
def test_an_animal_that_leaves_at_once_needs_no_calibration(truth):
    track = light.geolocate(light.simulate(truth), COLONY, resolution=1)
    assert judge(track, truth).km.median() < 400  # Taking the first days for a stay gives 1,100.


def test_a_wrong_clock_is_refused_though_the_animal_leaves():
    readings = light.simulate(HOP)
    with pytest.raises(InputError, match="too late"):
        light.geolocate(readings.assign(timestamp=readings.timestamp + pd.Timedelta("2h")), COLONY)


@pytest.mark.parametrize("seed", range(6))
def test_shade_at_home_does_not_excuse_a_wrong_clock(seed):
    readings = light.simulate(route("2023-06-10", (0, 10, 56)), days=6, cover=3, random_state=seed)
    with pytest.raises(InputError, match="too late"):
        light.geolocate(
            readings.assign(timestamp=readings.timestamp + pd.Timedelta("1h")), (10, 56)
        )


def test_a_calibration_from_elsewhere_places_a_dull_sensor():
    roof = light.simulate(route("2014-09-01", (0, *ROOF)), days=14, sensor=dull, random_state=1)
    readings = light.simulate(EAST, sensor=dull)
    track = light.geolocate(readings, COLONY, calibration=roof, calibration_site=ROOF, resolution=1)
    assert judge(track, EAST).km.median() < 300
    assert track["at_start"].sum() == 1
    assert "learned from a calibration at (0.1, 52.2)" in track.move.methods
    assert "Janiczek, P. M." in track.move.methods
    with pytest.raises(InputError, match=r"calibration period.*too early"):
        light.geolocate(readings, COLONY, calibration=roof)
    with pytest.raises(InputError, match="readings made there"):
        light.geolocate(readings, COLONY, calibration_site=ROOF)


@pytest.mark.parametrize(
    "scale", [lambda x: np.log10(x) - 6, lambda x: (20 * np.log10(x) + 120).round(), np.log]
)
def test_light_on_a_log_scale_gives_the_same_track(scale):
    truth = route("2023-06-01", (0, 10, 50), (5, 10, 50), (7, 4, 44), (10, 4, 44))
    readings = light.simulate(truth, sensor=lambda lux: scale(np.clip(lux, 0.3, 70_000)))
    assert judge(light.geolocate(readings, (10, 50), resolution=1), truth).km.median() < 100


def test_the_albatross_flies_north_and_west_and_comes_home():
    readings = pd.read_csv(reference_path("failing/albatross_light.csv.gz"))
    track = light.geolocate(readings, (-36.816, -54.316), resolution=1)
    assert track.move.fit_movement().tracks["gross_errors"].item() == 0  # Nothing judges it again.
    assert track.geometry.y.max() > -49
    assert -60 < track.geometry.x.min() < -48
    assert track.geometry.iloc[-1].distance(track.geometry.iloc[0]) < 8
