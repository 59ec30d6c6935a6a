"""Opens review pages in the browsers of ../conftest.py."""

import base64
import csv
import io
import json
import os
import time

import numpy as np
import pytest
from matplotlib import colors, image

from movecleaner.tables.verdicts import has_verdicts

READY = """
const done = arguments[0];
window.faults = [];
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
addEventListener("securitypolicyviolation", ({ blockedURI }) => faults.push(blockedURI));
(function look() { document.body.dataset.ready ? done() : setTimeout(look, 10); })();
"""
# The page objects to being left until it has stored the choices. A driver would leave regardless.
STORED = """
const done = arguments[0];
let tries = 200; // A browser without a store objects for ever.
(function look() {
  const mayLeave = dispatchEvent(new Event("beforeunload", { cancelable: true }));
  mayLeave || !tries-- ? done() : setTimeout(look, 10);
})();
"""
PICTURE = """
const [panel, done] = arguments;
requestAnimationFrame(() => done(document.querySelector(`#${panel} canvas`).toDataURL()));
"""


class Page:
    """What a reviewer can see and do."""

    def __init__(self, browser, downloads, table, path):
        self.browser, self.downloads, self.table, self.path = browser, downloads, table, path
        self.run = browser.execute_script
        self.reopen()

    def reopen(self):
        self.browser.execute_async_script(STORED)
        self.browser.get(self.path.as_uri())
        self.browser.execute_async_script(READY)
        return self

    def forget(self):
        """Open the page as on another computer."""
        self.run("localStorage.clear()")
        return self.reopen()

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, *selectors):
        script = "return [...arguments].flatMap(s => [...document.querySelectorAll(s)])"
        return self.run(script + ".map(element => element.textContent)", *selectors)

    def click(self, *selectors):
        for selector in selectors:
            self.one(selector).click()

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def type(self, selector, text):
        from selenium.webdriver import Keys

        self.run("arguments[0].focus(), arguments[0].select()", box := self.one(selector))
        self.press(text, Keys.ENTER)
        return box.get_property("value")

    def width(self, panel):
        return self.one(f"#{panel} canvas").size["width"]

    def view(self):
        """Return the map's central longitude and latitude, and its width in degrees."""
        return [float(n) for n in self.one("#map canvas").get_attribute("data-view").split(",")]

    def pixels(self, panel, colour, tolerance=0.05):
        """Return the pixels of a colour, as offsets from the panel's centre."""
        png = base64.b64decode(self.browser.execute_async_script(PICTURE, panel).split(",")[1])
        picture = image.imread(io.BytesIO(png))
        found = np.abs(picture - colors.to_rgba(colour)).max(axis=2) < tolerance
        return (np.argwhere(found) - np.array(found.shape) / 2)[:, ::-1]

    def point_at(self, panel, colour):
        x, y = self.pixels(panel, colour).mean(axis=0)
        return self.actions().move_to_element_with_offset(self.one(f"#{panel} canvas"), x, y)

    def drag(self, panel, start, end):
        """Drag between two offsets from the panel's centre."""
        canvas, actions = self.one(f"#{panel} canvas"), self.actions()
        actions.move_to_element_with_offset(canvas, *start).click_and_hold()
        actions.move_to_element_with_offset(canvas, *end).release().perform()

    def save(self):
        self.click("#save")
        path = self.downloads / "review-overrides.csv"
        self.wait(lambda: [*self.downloads.iterdir()] == [path] and path.stat().st_size)
        return path.replace(self.path.with_name(path.name))

    def saved_lines(self):
        return list(csv.reader(self.save().read_text("utf-8-sig").splitlines()[1:]))

    def summary(self):
        return self.text("#kept", "#removed", "#unusable", "#methods p:first-child")

    def select(self, start, end):
        """Select a period by typing its ends."""
        self.press("s")
        self.drag("chart", (0, 0), (20, 0))
        self.type("#from", start), self.type("#until", end)

    def load(self, path):
        self.run("document.getElementById('message').textContent = ''")
        self.one("#file").send_keys(str(path))
        return self.wait(lambda: self.text("#message")[0])

    def requests(self):
        asked = self.run("return performance.getEntriesByType('resource').map(e => e.name)")
        if self.browser.name == "chrome":  # It tells of those that fail, too.
            log = self.browser.get_log("performance")
            events = [json.loads(entry["message"])["message"] for entry in log]
            sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
            own = [r for r in sent if r["documentURL"] == self.path.as_uri()]
            asked += [r["request"]["url"] for r in own]
        return [url for url in asked if url.startswith("http")]


@pytest.fixture
def review(browser, downloads, tmp_path):
    """Return a function that cleans a table and opens its page. No page may meet an error."""
    pages = []
    if browser.name == "chrome":
        browser.get_log("browser")  # Reading empties it of what other tests' pages said.

    def leave(forget=True):
        if pages:
            assert browser.execute_script("return faults") == []
        if pages and forget:
            browser.execute_script("localStorage.clear()")

    def open_page(table, overrides=None, same_file=False, **options):
        leave(forget=not same_file)
        if not has_verdicts(table):
            table = table.move.clean_track(overrides=overrides, remove=False)
        folder = pages[-1].path.parent if same_file else tmp_path / str(len(pages))
        folder.mkdir(exist_ok=True)
        path = table.move.report(folder / "review.html", overwrite=True, **options)
        # Two runs' pages are told apart by their dates, which have only whole seconds.
        os.utime(path, (time.time() + len(pages),) * 2)
        pages.append(Page(browser, downloads, table, path))
        return pages[-1]

    yield open_page
    leave()
    assert browser.name != "chrome" or browser.get_log("browser") == []
