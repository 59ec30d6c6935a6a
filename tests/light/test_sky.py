import numpy as np
import pandas as pd
import pytest
from samples import reference_path

from movecleaner import InputError, light
from movecleaner.light.sky import elevation_deg, epoch_days, sun_direction, zenith


def test_illuminance_matches_skylight():
    cases = pd.read_csv(reference_path("reference/light/skylight_reference.csv"))
    lux = light.illuminance(cases.time_utc, cases.longitude, cases.latitude, cases.sky_condition)
    np.testing.assert_allclose(lux, cases.total_illuminance, rtol=1e-5)


def test_the_solstice_sun_stands_over_the_tropic():
    sun = sun_direction(epoch_days("2024-06-20 12:02"))
    assert elevation_deg(sun, zenith(0.0, 23.44)) == pytest.approx(90, abs=0.2)


def test_a_full_moon_outshines_the_stars():
    full, new = light.illuminance(["2024-01-26 00:00", "2024-01-11 00:00"], 0, 20)
    assert 0.1 < full < 0.5
    assert new == pytest.approx(0.0005, rel=0.01)


def test_arguments_broadcast_and_zones_count():
    lux = light.illuminance("2024-03-01 14:00+02:00", [0, 10, 20], [[0], [40]], sky_condition=2)
    assert lux.shape == (2, 3)
    assert lux[1, 1] == pytest.approx(light.illuminance("2024-03-01 12:00", 10, 40) / 2)


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(InputError, match="2024-03-31"):
        light.illuminance("05/06/2024 12:00", 5, 52)
