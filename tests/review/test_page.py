"""The review page in a browser: the map, the lists and single fixes."""

import csv
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
import shapely
from life_samples import lie, life, roam
from matplotlib import image
from samples import displace, follow, outliers, walk

from movecleaner.plotting import land, style
from movecleaner.review import map_data

pytest.importorskip("selenium")
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.select import Select

SPIKE = style.class_colour("physiological")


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


def test_every_class_of_error_is_drawn_in_its_colour(review):
    classes = [*style.CLASS_STYLES, "a class of one's own"]
    judged = walk(turn_deg=3).move.clean_track(remove=False).astype({"error_class": object})
    rows = 10 + 15 * np.arange(len(classes))
    judged.loc[rows, "fix_status"], judged.loc[rows, "error_class"] = "outlier", classes
    page = review(judged)
    assert all(len(page.pixels("map", style.class_colour(name), 0.02)) > 10 for name in classes)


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


def test_an_outlier_on_another_continent_is_one_click_away(review):
    page = review(displace(walk(), 80, 8_000_000, bearing_deg=200))
    for panel in ("map", "chart"):
        page.click("#fit")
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
    for button in ("#earlier", "#toggle"):
        second.one(button).click()

    third = review(gdf, overrides=second.save())
    assert outliers(third.table) == [49, 51]
    third.all("#list button")[2].click()
    saved = third.save()
    assert len(saved.read_text("utf-8").splitlines()) == 3
    assert outliers(review(gdf, overrides=saved).table) == [49]


def test_a_block_is_restored_and_taken_back_from_the_keyboard(review):
    track = displace(displace(walk(), slice(100, 110), 80_000), 20, 50_000)
    page = review(track)
    page.one("#list tr").click()
    page.press(Keys.DOWN, Keys.ENTER)
    assert page.text("#save", "#removed") == ["Save 1 choice", "1"]
    page.press(Keys.ENTER)
    assert not page.one("#save").is_enabled()


def test_the_list_stays_put_under_the_pointer(review):
    page = review(displace(walk(600), slice(10, None, 25), 50_000))
    page.one("#list tr").click()
    page.all("#list button")[-1].click()
    assert page.one("#list").get_property("scrollTop") > 500


def test_names_stay_text_and_read_back(review):
    names = ["</script><b>x", "=1+1", "'=1", '007, "Zoë" $rows']
    table = pd.concat([displace(walk(name=name), 50, 50_000) for name in names], ignore_index=True)
    page = review(table)
    assert sorted(page.text("b")) == sorted(page.text("#animals tbody th")) == sorted(names)
    assert set(names) < set(page.text("#animal option"))
    for row in range(4):
        page.click(f"#list tr:nth-child({row + 1}) button")
    saved = page.save()
    rows = csv.DictReader(saved.read_text("utf-8-sig").splitlines())
    assert not any(row["track_id"][0] in "=+-@" for row in rows)
    assert len(table.move.clean_track(overrides=saved)) == len(table)
    page.forget().load(saved)
    assert page.text("#removed") == ["0"]


def test_the_worst_animal_comes_first_and_the_table_sets_the_order(review):
    spikes = {"ada": [], "bo": [30, 90, 150], "cy": [50]}
    tracks = [displace(walk(name=name), rows, 50_000) for name, rows in spikes.items()]
    page = review(pd.concat(tracks, ignore_index=True))
    assert page.text("#animals tbody th") == ["bo", "cy", "ada"]
    assert page.text("td.outlier_share") == ["1.5%", "0.5%", "0.0%"]
    page.press("n", "r", "n")
    assert page.text("#animal :checked", "#list b", "#progress") == ["cy", "cy", "1/3"]
    page.click("th.kept button", "#previous")
    assert page.text("#animals tbody th", "#animal :checked") == ["ada", "cy", "bo", "ada"]
    page.reopen()
    assert page.text("#animal option")[1:] == ["✓ bo", "cy", "ada"]


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_a_tag_that_may_have_dropped_comes_before_an_animal_with_many_outliers(review):
    noisy = displace(life(roam(30, seed=3), name="bo"), slice(10, None, 25), 50_000)
    dropped = life(deer := roam(20), lie(10, deer[-1] + 200), name="cy")
    page = review(pd.concat([life(roam(30, seed=4)), noisy, dropped], ignore_index=True))
    assert page.text("#animals tbody th") == ["cy", "bo", "ada"]
    assert page.text("td.status") == ["stationary", "moving", "moving"]
    assert page.text("#remarks .open") == ["To decide:cy (stationary, end date)"]


def test_the_keys_work_after_the_drop_down_was_used(review):
    names = ["ada", "bo", "nell", "rex"]
    page = review(pd.concat([walk(name=name) for name in names], ignore_index=True))
    Select(page.one("#animal")).select_by_visible_text("ada")
    page.run("document.getElementById('animal').focus()")
    page.press("r", "N")
    assert page.text("#animal option")[1:] == ["✓ ada", *names[1:]]
    assert page.text("#animal :checked") == ["bo"]


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_the_table_shows_whole_remarks_sorts_by_number_and_counts_as_the_head_does(review):
    tracks = [walk(name=f"{step_m}", step_m=step_m) for step_m in (20, 200, 2000)]
    table = pd.concat([*tracks, walk(4, name="short")], ignore_index=True)
    table.loc[5, "geometry"] = None
    page = review(table)
    page.click("th.limit button")
    assert page.text("#animals tbody th") == ["2000", "200", "20", "short"]
    assert sum(map(int, page.text("td.unusable"))) == int(page.text("#unusable")[0]) == 1
    remark = page.all("td.remarks")[-1]
    assert "every usable fix was kept" in remark.text
    assert remark.get_property("scrollWidth") <= remark.get_property("clientWidth")


@pytest.mark.filterwarnings("ignore:.*A jump was kept")
def test_a_remark_leads_to_its_place(review):
    track = displace(walk(), slice(100, None), 300_000)
    page = review(track)
    assert "A jump was kept" in page.text("#remarks li")[0]
    page.click("#remarks button")
    assert f"{track['timestamp'][99]:%Y-%m-%d %H:%M}" in page.text("#facts")[0]


def doubtful(error_95_m):
    judged = walk().assign(satellites=5, hdop=2.5, altitude=412).move.clean_track(remove=False)
    judged = judged.assign(p_error=0.0, error_95_m=error_95_m, lc="B", doubt_reason=None)
    judged.loc[[20, 70, 90], "p_error"] = 0.2, 0.4, 0.05
    judged.loc[70, ["doubt_reason", "satellites", "altitude"]] = "a sharp turn", 4, 1234
    return judged


def test_doubtful_fixes_come_worst_first_with_why_their_way_and_their_neighbours(review):
    page = review(doubtful(error_95_m=50_000.0))
    page.click("[value=suspects]")
    assert page.text("[value=suspects] span", "td.doubtful") == ["2", "2"]
    assert [text.split()[0] for text in page.text("#list em, .heading")] == [
        "40%",
        "20%",
        "Close",
        "5%",
    ]
    page.click("#list tr")
    assert page.text("#why") == ["a sharp turn"]
    assert "a sharp turn" in page.text("#list p")[0]
    rows = [row.text.split() for row in page.all("#neighbours tr")[2:4]]
    assert rows[0][:3] + rows[0][5:] == ["\u22121", "10", "min", "B", "5", "2.5", "412", "m"]
    assert rows[1] == ["this", "B", "4", "2.5", "1,234", "m"]
    assert page.view()[2] < 0.1  # The neighbours, and not the circle of 50 km.


def test_a_restored_outlier_is_listed_where_it_is_counted_as_doubtful(review, gdf):
    page = review(gdf[:200])
    page.click("#list button", "[value=suspects]")
    rows = page.text("#list em, .heading")
    assert rows[0] == "restored by you"
    counted = len([*takewhile(lambda text: not text.startswith("Close"), rows)])
    assert page.text("[value=suspects] span", "td.doubtful") == [str(counted)] * 2


def test_arrows_point_the_way_that_the_animal_went(review):
    judged = follow(np.full(20, 200.0), np.full(20, 90)).move.clean_track(remove=False)
    page = review(judged.assign(error_95_m=10.0))  # A wider circle could cover an arrow.
    page.click("#map canvas", "#zoom-in", "#zoom-in")  # The fix in the middle.
    ink = page.pixels("map", "#26313b", 0.3)
    x, y = ink[(ink[:, 0] > 30) & (ink[:, 0] < 110) & (np.abs(ink[:, 1]) < 20)].T
    print(np.c_[x, y][abs(y - np.median(y)) >= 1].tolist())
    aside = np.abs(y - np.median(y))
    assert np.corrcoef(x[aside > 1], aside[aside > 1])[0, 1] < -0.3  # Barbs widen to the west.


def test_a_fixs_error_is_drawn_to_scale(review):
    page = review(doubtful(400.0).assign(semi_major_m=300.0, semi_minor_m=50.0, ellipse_deg=90.0))
    page.click("[value=suspects]", "#list tr", "#zoom-out", "#zoom-out")
    assert "sats 4 · DOP 2.5 · height 1,234 m · ellipse 300 m by 50" in page.text("#facts")[0]
    rims = page.pixels("map", style.SKY)
    metres_a_pixel = page.view()[2] * 111_320 * np.cos(np.radians(47)) / page.width("map")
    offsets_m = (rims - (rims.min(axis=0) + rims.max(axis=0)) / 2) * metres_a_pixel
    assert np.abs(offsets_m).max(axis=0) == pytest.approx([400, 400], rel=0.03)
    ellipse_m = offsets_m[np.hypot(*offsets_m.T) < 350]
    assert np.abs(ellipse_m).max(axis=0) == pytest.approx([300, 50], abs=10)


def test_the_coast_lies_on_the_right_side_without_the_network(review):
    page = review(walk(step_m=500, start=(-9.1, 39.5)))  # Portugal's coast.
    page.click("#zoom-out", "#zoom-out")
    sea, shore = (page.pixels("map", colour, 0.005) for colour in (land.SEA, land.LAND))
    assert min(len(sea), len(shore)) > 20_000
    assert sea[:, 0].mean() < 0 < shore[:, 0].mean()
    assert page.text("#credit") == [land.CREDIT]
    assert page.requests() == []


def test_across_180_degrees_the_sea_has_no_end_and_labels_keep_apart(review):
    page = review(follow(np.full(60, 1500.0), np.full(60, 90), start=(178.0, 77.0)))
    for _ in range(4):
        page.drag("map", (-380, 0), (380, 0))
    assert len(page.pixels("map", land.SEA, 0.005)) > 250_000
    page.run(
        "const pen = CanvasRenderingContext2D.prototype, { fillText, clip } = pen;"
        "pen.clip = function () { window.labels = []; clip.call(this); };"  # Once in each picture.
        "pen.fillText = function (text, x, y) {"
        "const box = [x, y - 11, x + this.measureText(text).width, y];"
        "if (text.includes('°')) window.labels.push(box);"
        "fillText.call(this, text, x, y); }; window.labels = []"
    )
    for _ in range(8):
        page.run("window.labels = []; document.getElementById('zoom-out').click()")
        boxes = shapely.box(
            *np.unique(page.wait(lambda: page.run("return window.labels")), axis=0).T
        )
        assert shapely.intersects(boxes, boxes[:, None]).sum() == len(boxes)


def test_on_a_phone_a_tap_shows_the_map_and_a_pinch_zooms(review, browser, request):
    size = browser.get_window_size()
    request.addfinalizer(lambda: browser.set_window_size(**size))
    browser.set_window_size(400, 750)
    page = review(displace(walk(600), slice(10, None, 50), 50_000))
    assert page.run("return document.documentElement.scrollWidth <= innerWidth")
    top = "return document.getElementById('map').getBoundingClientRect().top"
    page.run("document.getElementById('list').scrollIntoView()")
    assert page.run(top) < -200
    page.one("#list tr").click()
    assert page.run(top) == pytest.approx(0, abs=1)

    before_deg, touch = page.view()[2], ActionBuilder(browser)
    for side in (-1, 1):
        finger = touch.add_pointer_input("touch", f"finger {side}")
        finger.create_pointer_move(0, 200 + 30 * side, 150)
        finger.create_pointer_down(button=0)
        finger.create_pointer_move(0, 200 + 90 * side, 150)
        finger.create_pointer_up(0)
    touch.perform()
    assert page.view()[2] == pytest.approx(before_deg / 3, rel=0.02)


@pytest.fixture
def tile_server(monkeypatch):
    """Stand in for every base map, with green tiles. Return its address and the paths asked."""
    asked, tile = [], io.BytesIO()
    image.imsave(tile, np.full((4, 4, 3), (0.0, 1.0, 0.0)), format="png")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(map_data.TOPOGRAPHIC, "server", url)
        yield url, asked
        server.shutdown()


def test_tiles_are_fetched_only_once_a_base_map_is_on(review, tile_server):
    url, asked = tile_server
    page = review(walk(step_m=20), tiles=url + "/own/{z}/{x}/{y}?key=1", tiles_credit="<b>Ours")
    page.click("#zoom-out")
    assert not len(page.pixels("map", "lime"))
    assert page.requests() == asked == []

    Select(page.one("#base-map")).select_by_index(1)
    shot = page.one("#map canvas")  # With tiles on it, a script may not read the canvas.
    page.wait(lambda: np.mean(image.imread(io.BytesIO(shot.screenshot_as_png))[..., 0] < 0.1) > 0.8)
    assert page.requests()
    z = int(asked[0].split("/")[2])
    x, y = (8 + 180) / 360, (1 - np.arcsinh(np.tan(np.radians(47))) / np.pi) / 2
    assert z > 13
    assert f"/own/{z}/{int(x * 2**z)}/{int(y * 2**z)}?key=1" in asked
    assert page.text("#credit") == ["<b>Ours"]

    Select(page.one("#base-map")).select_by_index(2)
    page.wait(lambda: f"/13/{int(x * 2**13)}/{int(y * 2**13)}.png" in asked)
    assert "OpenStreetMap" in page.text("#credit")[0]
