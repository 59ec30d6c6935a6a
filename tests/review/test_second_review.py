"""The review page in a browser: what lasts from one sitting to the next, and what is new."""

import base64

import pandas as pd
import pytest
from samples import displace, outliers, walk

pytest.importorskip("selenium")


def study(ada=200, bo=200):
    """Return ada, with spikes in rows 50 and 230, and bo."""
    tracks = displace(walk(300, seed=1), [50, 230], 56_000)[:ada], walk(300, seed=2, name="bo")[:bo]
    return pd.concat(tracks, ignore_index=True)


def test_ticks_stay_where_nothing_has_changed_and_the_rest_is_listed(review):
    first = pd.concat([study(), walk(name="cy")], ignore_index=True)
    page = review(first.drop(range(500, 505)))
    page.press(*"nrnrnr")
    saved = page.save()

    judged = pd.concat([study(ada=260), walk(name="cy")], ignore_index=True)
    page = review(judged := judged.move.clean_track(overrides=saved, remove=False))
    assert page.text("#animal option")[1:] == ["ada · 60 new", "cy · 5 new", "✓ bo"]
    assert page.text("#progress", "[value=news] span") == ["1/3", "65"]
    assert "has-pending" not in page.one("body").get_attribute("class")
    page.press("n")
    assert page.text("#list mark") == ["new", "new"]
    assert page.text("#list time") == [
        "2024-05-02 09:20 to 2024-05-02 19:10",
        "2024-05-02 14:20:00",
    ]
    assert len(page.pixels("chart", (0.557, 0.357, 0.839, 0.19))) > 1000
    page.press("r")
    assert page.text("#progress") == ["2/3"]

    judged.loc[[50, 300], "fix_status"] = ["kept", "outlier"]  # As after another run.
    judged.loc[[50, 300], "error_class"] = [None, "block"]
    page = review(judged)
    assert {"ada · 60 new, 1 changed", "bo · 1 changed"} < set(page.text("#animal option"))
    assert {"was removed", "was kept"} < set(page.text("#list mark"))


def test_fixes_beyond_the_reviewers_date_are_no_news(review):
    page = review(study())
    page.press("n")
    page.click("#list tr", "#after", "#accept", "#reviewed")
    page = review(study(ada=260), overrides=page.save())
    assert "✓ ada" in page.text("#animal option")


def test_unsaved_choices_outlast_a_closed_tab_and_new_data_but_stay_with_their_study(
    review, browser
):
    page = review(study())
    page.click("#list tr", "#toggle")
    page.press(*"nnr")
    old_tab = browser.current_window_handle
    browser.switch_to.new_window("tab")
    new_tab = browser.current_window_handle
    browser.switch_to.window(old_tab)
    browser.close()
    browser.switch_to.window(new_tab)
    assert page.reopen().text("#save", "#progress") == ["Save 1 choice", "1/2"]
    for stored in page.run("return Object.values(localStorage)"):
        assert b"action" not in stored.encode() + base64.b64decode(stored.split()[-1])

    other = review(displace(study(), slice(None), 100), same_file=True)
    assert other.text("#save", "#progress") == ["Save choices", "0/2"]
    page = review(study(ada=260), same_file=True)
    assert "not yet saved" in page.text("#message")[0]
    assert page.text("#progress") == ["1/2"]
    assert outliers(study(ada=260).move.clean_track(overrides=page.save(), remove=False)) == [230]


def test_the_run_outranks_what_the_browser_remembers_and_what_is_pending_shows(review):
    page = review(table := study())
    untouched = page.summary()
    assert not page.one("#pending").is_displayed()
    page.click("#list tr", "#toggle", "#later", "#toggle")
    saved = page.save()
    page.reopen()  # Saved, but not yet run.
    assert page.one("#pending").text.startswith("2 changes pending")
    assert page.text("#list mark") == ["pending"] * 2
    assert page.one("#paper mark").is_displayed()

    page = review(table, same_file=True)  # The file was forgotten.
    assert page.summary() == untouched
    assert "lacks 2 lines" in page.text("#message")[0]

    saved.write_text("\n".join(saved.read_text("utf-8").splitlines()[:2]), "utf-8")
    page = review(table, overrides=saved, same_file=True)
    assert page.text("#removed", "#list mark") == ["0"]
    assert not page.one("#pending").is_displayed()
    page.click("[value=chosen]", "#list button")
    assert page.reopen().one("#pending").text.startswith("1 change pending")
    assert page.one("#removed").get_attribute("data-run") == "0"
    assert page.saved_lines() == []
