"""The review page in a browser: periods, and choices from one sitting to the next."""

import base64

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, outliers, walk

from movecleaner.review import report_data

pytest.importorskip("selenium")
from selenium.webdriver import Keys


def summary(page):
    return page.text("#kept", "#removed", "#unusable", "#methods p:first-child")


def lines(path):
    return path.read_text("utf-8-sig").splitlines()[1:]


def test_a_period_is_one_line_and_the_page_foretells_the_next_run(review, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_KEPT", 150)  # Most fixes are counted, but not drawn.
    monkeypatch.setattr(report_data, "FEWEST_KEPT", 0)
    track = displace(walk(600), [50, 500], 50_000)
    page = review(track)
    untouched = summary(page)
    page.click("#select")
    page.drag("chart", (-100, 0), (100, 0))
    start, end = (page.one(box).get_property("value") + "Z" for box in ("#from", "#until"))
    period = np.flatnonzero(track["timestamp"].between(start, end)).tolist()
    assert 100 < len(period) < 250
    page.click("#remove")
    page.actions().key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    assert summary(page) == untouched
    page.click("#redo", "#list button")
    foretold, saved = summary(page), page.save()
    assert len(lines(saved)) == 2

    page = review(track, overrides=saved)
    assert outliers(page.table) == [*period, 500]
    assert summary(page) == foretold != untouched
    page.click("[value=chosen]")
    assert page.text("#list em") == ["restored by you", "removed by you"]
    page.click("#list button", "#list button")
    assert summary(page) == untouched
    assert lines(page.save()) == []


def test_everything_after_a_fix_holds_for_later_downloads(review):
    track = displace(walk(300), 150, 50_000)
    page = review(track.head(200))
    page.click("#list tr", "#after", "#remove", "#before")
    for no_time in ("1 May", "2024-06-31"):
        assert page.type("#until", no_time) == no_time
        assert not page.one("#remove").is_enabled()
    page.type("#until", "2024-05-01 00:20")
    page.click("#remove")
    judged = track.move.clean_track(overrides=page.save(), remove=False)
    assert outliers(judged) == [0, 1, 2, *range(150, 300)]


def test_an_area_takes_each_visit(review):
    track = follow(np.full(200, 200.0), np.repeat([90, 270, 90, 270], 50))
    page = review(track)
    (lon, _, width_deg), width = page.view(), page.width("map")
    page.press("s")
    page.drag("map", (103, -60), (width // 2 - 60, 60))
    page.click("#remove")
    saved = page.save()
    inside = np.flatnonzero(track.geometry.x > lon + 103 * width_deg / width).tolist()
    assert outliers(track.move.clean_track(overrides=saved, remove=False)) == inside
    assert len(lines(saved)) == 2


def dropped_collar():
    """An animal for twelve days, then its collar in the grass for twelve."""
    rng = np.random.default_rng(0)
    track = follow(
        np.r_[rng.gamma(4, 50, 288), np.zeros(288)], rng.uniform(0, 360, 576), lag_s=3600
    )
    lon, lat = track.get_coordinates().to_numpy().T + rng.normal(0, 3e-5, (2, len(track)))
    track = track.assign(activity=np.repeat([40, 0], [288, 289]))  # Stillness alone is no proof.
    return track.set_geometry(gpd.points_from_xy(lon, lat, crs=4326))


@pytest.mark.filterwarnings("ignore:.*dropped or dead")
def test_a_proposed_end_is_accepted_or_moved(review):
    track = dropped_collar()
    end = track.move.find_deployments()["end"][0]
    beyond = np.flatnonzero(track["timestamp"] > end).tolist()
    page = review(track.move.clean_track(off_animal=False, remove=False))
    page.click(".proposal button:last-child")
    saved = page.save()
    assert (
        outliers(track.move.clean_track(overrides=saved, off_animal=False, remove=False)) == beyond
    )

    page = review(track)  # Now they are set aside already, and the end is moved later.
    assert page.text("#unusable", "td.proposed") == [str(len(beyond)), "1"]
    page.click(".proposal button")
    handle = page.pixels("chart", "#0072b2")[:, 0].min() + 4
    page.drag("chart", (handle, 0), (handle + 100, 0))
    moved = pd.Timestamp(page.one("#from").get_property("value"), tz="UTC")
    assert moved > end + pd.Timedelta("1D")
    page.click("#accept")
    foretold, judged = summary(page), track.move.clean_track(overrides=page.save(), remove=False)
    assert (judged["fix_status"] == "kept").tolist() == (track["timestamp"] < moved).tolist()
    assert foretold[3] == judged.move.methods.split("\n\n")[0]


def test_choices_outlast_a_closed_tab_and_stay_with_their_study(review, gdf, browser):
    page = review(gdf)
    page.click("#list tr", "#toggle")
    first = page.save()
    old_tab = browser.current_window_handle
    browser.switch_to.new_window("tab")
    new_tab = browser.current_window_handle
    browser.switch_to.window(old_tab)
    browser.close()
    browser.switch_to.window(new_tab)
    page.reopen().click("#list tr", "#later", "#toggle")
    (stored,) = page.run("return Object.values(localStorage)")
    assert b"remove" not in stored.encode() + base64.b64decode(stored.split()[-1])

    other = review(displace(gdf, 120, 1), same_file=True)
    assert other.text("#save") == ["Save choices"]
    page = review(gdf, overrides=first, same_file=True)
    assert "not yet saved" in page.text("#message")[0]
    page.click("[value=chosen]", "#list tr:last-child button")  # The one that the run was given.
    assert outliers(gdf.move.clean_track(overrides=page.reopen().save(), remove=False)) == [50, 51]


def test_a_file_is_loaded_whole_or_not_at_all(review, gdf, tmp_path):
    page, path = review(gdf), tmp_path / "choices.csv"
    lon, lat = gdf.get_coordinates().loc[50]
    five = f"track_id;timestamp;lon;lat;action\r\nada;2024-05-01T08:20:00Z;{lon};{lat};keep\r\n"
    five = five.replace(".", ",") + "Zoë;2024-05-01T08:20:00Z;8;47;remove\r\n"
    path.write_text(five + "ada;01/05/2024 08:30;8;47;remove", "cp1252")
    assert "Nothing was loaded" in page.load(path)
    assert page.text("#save") == ["Save choices"]
    path.write_text(five, "cp1252")
    assert "no fix on this page" in page.load(path)
    page.load(path)
    assert page.text("#removed") == ["0"]
    assert [line.split(",")[0] for line in lines(page.save())] == ['"ada"', '"Zoë"']
