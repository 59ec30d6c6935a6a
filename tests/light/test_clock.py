"""Clocks that are set wrong or drift, and what must not pass for one."""

import numpy as np
import pandas as pd
import pytest
from light_samples import judge, route

from movecleaner import TrackWarning, light
from movecleaner.light.calibration import calibrate, clock_error, first_days_east
from movecleaner.light.record import to_record
from movecleaner.light.twilights import find_twilights

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HOME = (10.0, 50.0)
TRIP = route("2023-06-01", (0, *HOME), (12, *HOME), (15, 2, 42), (24, 2, 42))


def fast(readings, minutes):
    return readings.assign(timestamp=readings.timestamp + pd.to_timedelta(minutes, unit="min"))


def twilights_of(readings):
    record = to_record(readings, HOME[0])
    return find_twilights(record).with_dusks_earlier(record.peak_window)


def minutes_fast(readings, *periods):
    twilights = twilights_of(readings)
    known = np.isin(np.arange(len(twilights.noon)), np.concatenate(periods))
    error = calibrate(twilights, HOME, known, (1e-8, 1e8))[2]
    return error if error is None else -4 * error


def test_a_calibration_corrects_the_clock_and_says_so():
    readings = fast(light.simulate(TRIP, interval_min=10, random_state=1), -20)
    with pytest.warns(TrackWarning, match=r"clock was about (1[89]|2[012]) min slow"):
        track = light.geolocate(
            readings, HOME, calibration=("2023-06-01", "2023-06-12"), resolution=1
        )
    assert track.lon_q50[16:].median() == pytest.approx(2, abs=0.4)
    assert judge(track, TRIP).held[16:].mean() > 0.8


def test_without_a_calibration_the_clock_is_put_in_doubt():
    with pytest.warns(
        TrackWarning, match=r"west of start.* clock is about (1[5-9]|2[0-5]) min fast"
    ):
        light.geolocate(fast(light.simulate(TRIP, days=8), 20), HOME, resolution=2)


def test_two_calibrations_show_the_drift():
    readings = light.simulate(TRIP.head(1), days=120)
    drifting = fast(readings, np.linspace(0, 18, len(readings)))
    found = minutes_fast(drifting, range(15), range(80, 95))
    np.testing.assert_allclose(found[[0, 60, -1]], [0, 9, 18], atol=4)  # Twice the noise.
    assert minutes_fast(readings, range(15), range(80, 95)) is None


def test_shady_mornings_are_no_clock():
    readings = light.simulate(TRIP.head(1), days=20)
    readings.loc[readings.timestamp.dt.hour < 11, "light"] /= 2
    assert minutes_fast(readings.assign(light=readings.light.clip(0.3)), range(20)) is None


def test_an_animal_that_leaves_is_no_clock():
    days = np.arange(20)
    assert clock_error(days, np.where(days < 6, 0.0, 5.0), 100) is None
    leaving = light.simulate(route("2023-06-01", (0, *HOME), (10, 17, 50)))
    assert first_days_east(twilights_of(leaving), HOME[0], None) == 0
