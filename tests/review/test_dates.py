"""The review page in a browser: the dates of a deployment, and the run that the page foretells."""

import numpy as np
import pandas as pd
import pytest
from life_samples import whole_life
from samples import displace, outliers, walk

from movecleaner.review import report_data

pytest.importorskip("selenium")
pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")

SPIKES = [300, 600, 700]  # The last two are from the collar in the grass.


def deer():
    return displace(whole_life(), SPIKES, 600_000, bearing_deg=np.array([200, 200, 80]))


def typed(track, row):
    return f"{track['timestamp'][row]:%Y-%m-%d %H:%M}"


def kept(judged):
    return np.flatnonzero(judged["fix_status"] == "kept").tolist()


def test_an_accepted_end_is_stored_as_a_date_that_holds_for_later_downloads(review):
    track = deer()
    page = review(track.head(750).move.clean_track(off_animal=False, remove=False))
    page.click(".proposal:nth-child(2) button:last-child")
    assert [line[4] for line in page.saved_lines()] == ["deploy-off"]
    judged = track.move.clean_track(overrides=page.save(), off_animal=False, remove=False)
    assert max(kept(judged)) == pytest.approx(552, abs=3)
    assert set(judged["fix_status"][560:]) == {"outside_deployment"}
    assert "We set 1 deployment date by eye" in judged.move.methods


def test_a_moved_end_is_stored_as_a_date_and_what_it_regains_is_checked(review):
    track = deer()
    page = review(track)
    assert set(page.table["fix_status"][560:]) == {"off_animal"}
    page.click(".proposal:nth-child(2) button")
    handle = page.pixels("chart", "#0072b2")[:, 0].min() + 4
    page.drag("chart", (handle, 0), (handle + 50, 0))
    assert page.one("#from").get_property("value") > typed(track, 570)
    page.type("#from", typed(track, 650))
    page.click("#accept")
    foretold = page.summary()

    page = review(track, overrides=page.save())
    assert page.summary() == foretold
    assert max(kept(page.table)) == 649
    assert {300, 600} <= set(outliers(page.table))
    assert page.table["p_error"][560:650].notna().all()
    assert not any("after" in r for r in page.table.move.provenance["tracks"]["ada"]["remarks"])
    assert page.text(".proposal strong")[1].startswith("Left out by you: 190 fixes after")
    page.click(".proposal:nth-child(2) button", "#undate")
    judged = track.move.clean_track(overrides=page.save(), remove=False)
    assert max(kept(judged)) == len(track) - 1


def test_choices_under_a_date_or_a_period_come_back_and_so_do_the_outliers(review):
    track = displace(walk(), [20, 100], 50_000)
    track = pd.concat([track, track[5:6]], ignore_index=True)  # A duplicate stays one throughout.
    page = review(track)
    page.click("#list tr")
    for _ in range(3):
        page.click("#later", "#toggle")
    expected = page.summary()[:3]
    page.click("#list tr:last-child", "#before", "#accept")
    assert page.text("#removed", "#unusable") == ["1", "101"]
    page = review(track, overrides=page.save())
    page.click(".proposal button", "#undate")
    assert page.summary()[:3] == expected

    for action, first, last in ("#remove", 10, 60), ("#restore", 5, 50):
        page.select(typed(track, first), typed(track, last))
        page.click(action)
    judged = track.move.clean_track(overrides=page.save(), remove=False)
    assert outliers(judged) == [20, 21, 22, 23, *range(51, 61), 100]


def act_at_random(page, rng, times):
    def click_any(selector):
        shown = "return [...document.querySelectorAll(arguments[0])]"
        shown += ".filter((button) => button.offsetParent && !button.disabled)"
        if buttons := page.run(shown, selector):
            page.run("arguments[0].click()", buttons[rng.integers(len(buttons))])

    first, last = (f"{time:%Y-%m-%d %H:%M}" for time in np.sort(rng.choice(times, 2)))
    click_any("#tabs button")
    kind = rng.choice(["period", "period", "row", "fix", "beyond", "date", "other"])
    if kind == "period":
        page.select(first, last)
    elif kind == "row":
        click_any("#list button")
    elif kind == "fix":
        for selector in "#list tr", "#earlier, #later", "#toggle":
            click_any(selector)
    elif kind == "beyond":
        click_any("#list tr"), click_any("#before, #after")
    elif kind == "date":
        click_any(".proposal button")
        for box, text in ("#from", last), ("#until", first):
            if page.one(box).is_displayed() and page.one(box).get_property("value")[0] == "2":
                page.type(box, text)
    else:
        click_any("#undo, #redo, #reviewed, #next, #previous")
    click_any("#remove, #restore, #accept, #undate")
    click_any("#cancel")


def test_the_page_foretells_the_next_run_whatever_is_done(review, browser, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_KEPT", 400)  # Half of the fixes are not drawn.
    monkeypatch.setattr(report_data, "FEWEST_KEPT", 0)
    other = displace(walk(840, name="bo"), [50, *range(400, 405)], 80_000)
    table = pd.concat([deer(), other.assign(timestamp=deer()["timestamp"])], ignore_index=True)
    rng = np.random.default_rng(len(browser.name))
    page = review(table)
    untouched, met = page.summary(), set()
    for _ in range(3):
        page.run("document.getElementById('next').click()")
        for _ in range(10):
            act_at_random(page, rng, table["timestamp"].to_numpy())
        foretold, animals = page.summary(), sorted(page.text("td.kept", "td.doubtful"))
        met |= {*pd.read_csv(saved := page.save())["action"]}
        page = review(table, overrides=saved)
        assert page.summary() == foretold != untouched
        assert sorted(page.text("td.kept", "td.doubtful")) == animals
        assert foretold[3] == page.table.move.methods.split("\n\n")[0]
    assert {"keep", "remove"} < met and met & {"deploy-on", "deploy-off"}
    page.click("[value=chosen]")
    while page.text("#list button")[0] == "Withdraw":
        page.run("document.querySelector('#list button').click()")
    assert page.summary() == untouched
