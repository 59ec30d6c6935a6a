import pytest
from light_samples import open_profile, route

from movecleaner import light


def test_a_click_holds_a_day_whose_curve_can_be_read_off(browser, tmp_path):
    from selenium.webdriver import ActionChains

    readings = light.simulate(route("2023-06-01", (0, 10, 50), (8, 10, 50)))
    readings.attrs["light_unit"] = "lux"
    open_profile(browser, readings, tmp_path)

    def point(name, x, click=False):
        actions = ActionChains(browser, duration=0)
        actions.move_to_element_with_offset(browser.find_element("id", name), x, 0)
        (actions.click() if click else actions).perform()
        return browser.find_element("id", "reading").text.split(" UTC: ")

    held, _ = point("profile", -200, click=True)
    assert point("profile", 200)[0] == held
    time, value = point("curve", 250)
    assert time[:10] == held[:10] and time > held
    expected = readings.light[readings.timestamp.searchsorted(f"{time}Z")]
    assert float(value) == pytest.approx(expected, rel=1e-5)
    assert browser.find_element("id", "unit").text == "lux"
    darkest, brightest = browser.execute_script(
        """const key = document.getElementById("key"), pen = key.getContext("2d");
        return [72, key.width - 24].map(x => [...pen.getImageData(x, 16, 1, 1).data]);"""
    )
    assert sum(darkest) + 200 < sum(brightest)
    browser.find_element("id", "release").click()
    assert point("profile", 200)[0][:10] > held[:10]
