import numpy as np
import pytest
from light_samples import open_profile, route
from matplotlib import pyplot

from movecleaner import InputError, light

HOME = (178.0, -17.0)


@pytest.fixture
def readings():
    yield light.simulate(route("2023-06-01", (0, *HOME), (4, *HOME), (8, 186, -17)))
    pyplot.close("all")


def test_the_profile_keeps_daylight_in_one_piece(readings):
    image = light.plot_profile(light.screen(readings)).axes[0].images[0].get_array()[:, 1:-1]
    assert image.shape[0] == 288
    assert image[144].min() > 10
    assert image[[0, -1]].max() < 1


def test_the_map_crosses_the_antimeridian(readings):
    figure = light.plot_track(light.geolocate(readings, HOME, resolution=1))
    assert np.ptp(figure.axes[0].get_xlim()) < 30
    with pytest.raises(InputError, match="geolocate"):
        light.plot_track(readings)


def test_the_page_shows_readings_and_keeps_names_as_text(readings, browser, tmp_path):
    from selenium.webdriver import ActionChains

    name = "</h1><b>$x</b>"
    open_profile(browser, readings.assign(track_id=name), tmp_path)
    assert browser.find_element("tag name", "h1").text == name
    profile = browser.find_element("id", "profile")
    ActionChains(browser).move_to_element(profile).perform()
    time, value = browser.find_element("id", "reading").text.split(" UTC: ")
    assert float(value) == readings.light[readings.timestamp.searchsorted(f"{time}Z")]

    def edge_day():
        ActionChains(browser).move_to_element_with_offset(profile, -250, 0).perform()
        return browser.find_element("id", "reading").text[:10]

    before = edge_day()
    ActionChains(browser).drag_and_drop_by_offset(profile, 200, 0).perform()
    assert edge_day() > before
