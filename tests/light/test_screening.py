import pandas as pd
import pytest
from light_samples import route
from samples import reference_path

from movecleaner import InputError, light


def flagged(readings, flag):
    screened = light.screen(readings)
    return screened.loc[screened[flag], "date"].dt.strftime("%m-%d").unique().tolist()


@pytest.mark.parametrize(("lon", "dark"), [(0, "05-03 10:00"), (170, "05-02 22:00")])
def test_roosting_is_flagged_on_its_local_day(lon, dark):
    readings = light.simulate(route("2024-05-01", (0, lon, 40)), days=6, cover=0)
    first = readings.timestamp.searchsorted(f"2024-{dark}Z")
    readings.loc[first : first + 2, "light"] = 0.1
    assert flagged(readings, "roosting") == []
    readings.loc[first + 3, "light"] = 0.1
    assert flagged(readings, "roosting") == ["05-03"]


def test_a_late_exit_is_a_false_twilight_in_any_row_order():
    readings = light.simulate(route("2024-05-01", (0, 0, 40)), days=6, cover=0)
    readings.loc[readings.timestamp.between("2024-05-04 00:00Z", "2024-05-04 08:00Z"), "light"] = 0
    shuffled = readings.sample(frac=1, random_state=0)
    assert flagged(shuffled, "false_twilight") == ["05-04"]
    assert light.screen(shuffled).index.equals(shuffled.index)
    assert light.screen(readings, remove=True).date.dt.day.unique().tolist() == [1, 2, 3, 5, 6]


def test_a_flagged_day_loses_its_repeated_readings_too():
    readings = light.simulate(route("2024-05-01", (0, 0, 40)), days=6, cover=0)
    readings.loc[100:130, "light"] = 0.1
    twice = pd.concat([readings, readings])
    assert light.screen(twice, remove=True).date.dt.day.unique().tolist() == [2, 3, 4, 5, 6]
    assert light.screen(twice).date.notna().all()


def test_a_users_own_date_is_not_overwritten():
    readings = light.simulate(route("2024-05-01", (0, 0, 40)), days=3)
    assert light.screen(light.screen(readings)).equals(light.screen(readings))
    with pytest.raises(InputError, match="column 'date'"):
        light.screen(readings.rename(columns={"timestamp": "date"}))


def test_the_swift_loses_only_an_edited_day():
    readings = light.read(reference_path("reference/light/swift_cc876.lux"))
    assert len(light.screen(readings, remove=True)) == len(readings)
    readings.loc[readings.timestamp.between("2021-08-15 05:00Z", "2021-08-15 12:00Z"), "light"] = (
        0.1
    )
    assert flagged(readings, "roosting") + flagged(readings, "false_twilight") == ["08-15"]
