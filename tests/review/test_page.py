"""The review page in headless Chromium."""

import csv
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from matplotlib import colors, image
from samples import displace, outliers, walk

from movecleaner.io.read.overrides import read_overrides
from movecleaner.plotting import style
from movecleaner.review import report

pytest.importorskip("selenium")
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

SPIKE = style.class_colour("physiological")


class Page:
    """What a reviewer can see and do."""

    def __init__(self, browser, table, folder):
        self.browser, self.table, self.folder = browser, table, folder
        folder.mkdir()
        downloads = {"behavior": "allow", "downloadPath": str(folder)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
        browser.get("about:blank")
        self.requests()
        browser.get(table.move.report(folder / "review.html").as_uri())
        self.wait(lambda: self.all("#map canvas[data-view]"))

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def view(self):
        """Return the map's central longitude and latitude, and its width in degrees."""
        return [float(n) for n in self.one("#map canvas").get_attribute("data-view").split(",")]

    def pixels(self, panel, colour):
        """Return the pixels of a colour, as offsets from the panel's centre."""
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        picture = image.imread(io.BytesIO(self.one(f"#{panel} canvas").screenshot_as_png))
        found = np.abs(picture[..., :3] - colors.to_rgb(colour)).max(axis=2) < 0.05
        return (np.argwhere(found) - np.array(found.shape) / 2)[:, ::-1]

    def point_at(self, panel, colour):
        x, y = self.pixels(panel, colour).mean(axis=0)
        canvas = self.one(f"#{panel} canvas")
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(canvas, x, y)

    def save(self):
        self.one("#save").click()
        path = self.folder / "review-overrides.csv"
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path

    def requests(self):
        log = self.browser.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return [r["request"]["url"] for r in sent if r["request"]["url"].startswith("http")]


@pytest.fixture
def review(browser, tmp_path):
    """Return a function that cleans a table and opens its page. No page may log an error."""

    def open_page(table, overrides=None):
        choices = overrides and read_overrides(overrides, table)
        judged = table.move.clean_track(overrides=choices, remove=False)
        return Page(browser, judged, tmp_path / str(len(list(tmp_path.iterdir()))))

    yield open_page
    assert browser.get_log("browser") == []


def test_it_draws_the_track_and_the_outlier_without_the_network(review, gdf):
    page = review(gdf)
    assert len(page.pixels("map", style.TRACK_COLOURS[0])) > 100
    assert 30 < len(page.pixels("map", SPIKE)) < 100
    assert 30 < len(page.pixels("chart", SPIKE)) < 100
    (row,) = page.all("#list tr")
    assert page.table["outlier_reason"][50] in row.text
    row.click()
    page.one("#legend button").click()
    assert not len(page.pixels("map", SPIKE))
    assert page.requests() == []


def test_a_click_on_a_row_zooms_to_the_fix_and_its_neighbours(review):
    track = displace(walk(600, turn_deg=3, start=(179.9, 10)), 300, 6000, bearing_deg=90)
    page = review(track)
    whole_deg = page.view()[2]
    assert whole_deg < 5
    page.one("#list tr").click()
    lon, lat, width_deg = page.view()
    near = track.iloc[297:304].get_coordinates() % 360  # They lie across the antimeridian.
    assert [lon % 360, lat] == pytest.approx(list((near.min() + near.max()) / 2), abs=1e-4)
    assert np.ptp(near["x"]) < width_deg < whole_deg / 5
    page.one("#fit").click()
    assert page.view()[2] == whole_deg


@pytest.mark.parametrize("panel", ["map", "chart"])
def test_an_outlier_on_another_continent_is_one_click_away(review, panel):
    page = review(displace(walk(), 80, 8_000_000, bearing_deg=200))
    assert page.view()[2] < 1
    page.point_at(panel, SPIKE).click().perform()
    assert page.view()[2] > 50
    assert page.one("#list tr").get_attribute("aria-current") == "true"


def test_choices_round_trip_and_outlast_new_data_and_a_second_review(review, gdf):
    gdf["timestamp"] += np.timedelta64(123_456, "us")
    first = review(gdf.head(150).to_crs(3035))
    first.one("#list tr").click()
    for button in ("#toggle", "#later", "#toggle"):
        first.one(button).click()

    second = review(gdf, overrides=first.save())
    assert outliers(second.table) == [51]
    second.one("#list tr").click()
    for button in ("#earlier", "#earlier", "#toggle"):
        second.one(button).click()

    third = review(gdf, overrides=second.save())
    assert outliers(third.table) == [49, 51]
    third.all("#list button")[1].click()
    saved = third.save()
    assert len(saved.read_text("utf-8").splitlines()) == 4
    assert outliers(review(gdf, overrides=saved).table) == [49]


def test_a_block_is_restored_and_taken_back_from_the_keyboard(review):
    track = displace(displace(walk(), slice(100, 110), 80_000), 20, 50_000)
    page = review(track)
    page.one("#list tr").click()
    ActionChains(page.browser).send_keys(Keys.DOWN, Keys.ENTER).perform()
    assert page.one("#save").text == "Save 10 choices"
    ActionChains(page.browser).send_keys(Keys.ENTER).perform()
    assert not page.one("#save").is_enabled()


def test_the_list_stays_put_under_the_pointer(review):
    page = review(displace(walk(600), slice(10, None, 25), 50_000))
    page.one("#list tr").click()
    page.all("#list button")[-1].click()
    assert page.one("#list").get_property("scrollTop") > 500


@pytest.mark.parametrize("name", ["</script><b>x", "=1+1", "'=1", '007, "Zoë" $rows'])
def test_a_name_stays_text_and_reads_back(review, gdf, name):
    gdf = gdf.replace({"track_id": {"ada": name}})
    page = review(gdf)
    assert [bold.text for bold in page.all("b")] == [name]
    assert name in [cell.text for cell in page.all("#animals th")]
    assert name in [option.text for option in page.all("#animal option")]
    page.one("#list button").click()
    saved = page.save()
    (row,) = csv.DictReader(saved.read_text("utf-8-sig").splitlines())
    assert row["track_id"][0] not in "=+-@"
    assert len(gdf.move.clean_track(overrides=read_overrides(saved, gdf))) == len(gdf)


@pytest.fixture
def tile_server(monkeypatch):
    """Stand in for every base map, with green tiles. Return the paths asked for."""
    asked, tile = [], io.BytesIO()
    image.imsave(tile, np.full((4, 4, 3), (0.0, 1.0, 0.0)), format="png")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}"
        monkeypatch.setattr(report, "BASE_MAPS", [{**report.BASE_MAPS[0], "url": url}])
        yield asked
        server.shutdown()


def test_tiles_are_fetched_only_once_the_base_map_is_on(review, tile_server):
    page = review(walk())
    page.one("#zoom-out").click()
    assert not len(page.pixels("map", "lime"))
    assert page.requests() == tile_server == []

    Select(page.one("#base-map")).select_by_index(1)
    page.wait(lambda: len(page.pixels("map", "lime")) > 400_000)
    assert page.requests()
    z = int(tile_server[0].split("/")[1])
    x, y = (8 + 180) / 360, (1 - np.arcsinh(np.tan(np.radians(47))) / np.pi) / 2
    assert f"/{z}/{int(x * 2**z)}/{int(y * 2**z)}" in tile_server
    assert "OpenStreetMap" in page.one("#credit").text
