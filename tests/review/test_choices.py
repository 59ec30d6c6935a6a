"""The review page in a browser: periods, areas, and the file of choices."""

import numpy as np
import pytest
from choice_cases import HEADER, READ, REFUSED, SPIKE, awkward_table
from samples import ROOT, displace, follow, outliers, walk

import movecleaner as mc
from movecleaner.review import report_data

pytest.importorskip("selenium")
from selenium.webdriver import Keys


def test_a_period_is_one_line_and_the_page_foretells_the_next_run(review, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_KEPT", 150)  # Most fixes are counted, but not drawn.
    monkeypatch.setattr(report_data, "FEWEST_KEPT", 0)
    track = displace(walk(600), [50, 500], 50_000)
    page = review(track)
    untouched = page.summary()
    page.click("#select")
    page.drag("chart", (-100, 0), (100, 0))
    start, end = (page.one(box).get_property("value") + "Z" for box in ("#from", "#until"))
    period = np.flatnonzero(track["timestamp"].between(start, end)).tolist()
    assert 100 < len(period) < 250
    page.click("#remove")
    page.actions().key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    assert page.summary() == untouched
    page.click("#redo", "#list button")
    foretold, saved = page.summary(), page.save()
    assert len(page.saved_lines()) == 2

    page = review(track, overrides=saved)
    assert outliers(page.table) == [*period, 500]
    assert page.summary() == foretold != untouched
    page.click("[value=chosen]")
    assert page.text("#list em") == ["restored by you", "removed by you"]
    page.click("#list button", "#list button")
    assert page.summary() == untouched
    assert page.saved_lines() == []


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
    assert len(page.saved_lines()) == 2


def test_the_period_is_what_both_boxes_say(review):
    page = review(track := walk(600))
    page.press("s")
    page.drag("chart", (-300, 0), (-200, 0))
    page.type("#from", "2024-05-04")  # After the end, for now.
    assert not page.one("#remove").is_enabled()
    page.type("#until", "2024-05-04 01:00")
    page.click("#remove")
    assert outliers(track.move.clean_track(overrides=page.save(), remove=False)) == [
        *range(432, 439)
    ]


def test_a_double_click_withdraws_one_choice(review):
    page = review(displace(walk(), [20, 60, 100], 50_000))
    page.click(*(f"#list tr:nth-child({row}) button" for row in (1, 2, 3)), "[value=chosen]")
    page.actions().double_click(page.one("#list button")).perform()
    assert page.text("#save") == ["Save 2 choices"]


def test_a_period_that_is_put_back_leaves_the_choices_on_top_of_it(review):
    page = review(track := walk())
    page.select("2024-05-01 01:00", "2024-05-01 03:00")
    page.click("#remove", "#list tr", "#later", "#toggle")
    page = review(track, overrides=page.save())
    as_run = page.summary()
    page.click("[value=chosen]", "#list tr:last-child button")
    assert page.text("#list button") == ["Withdraw", "Put back"]
    page.click("#list tr:last-child button")
    assert page.summary() == as_run
    assert [line[4] for line in page.saved_lines()] == ["remove", "keep"]

    period = page.path.with_name("period.csv")  # Loaded again, it now outranks the single fix.
    period.write_text("\n".join(page.save().read_text("utf-8").splitlines()[:2]), "utf-8")
    page.load(period)
    assert page.summary() != as_run
    assert page.one("#pending").is_displayed()


# Quicker than so many downloads.
SAVE_AND_UNDO = """
HTMLAnchorElement.prototype.click = () => document.getElementById("undo").click();
URL.createObjectURL = (blob) => (blob.text().then(arguments[0]), "");
document.getElementById("save").click();
"""


def test_the_page_reads_and_saves_every_file_as_python_does(review, tmp_path):
    page, path = review(table := awkward_table()), tmp_path / "choices.csv"
    for lines, _ in REFUSED:
        path.write_text(HEADER + lines)
        assert "Nothing was loaded" in page.load(path), lines
    for lines, gone in READ:
        path.write_text(HEADER + lines)
        assert page.load(path).startswith("Loaded"), lines
        assert page.text("#kept") == [str(400 - len(gone))], lines
        path.write_text(page.browser.execute_async_script(SAVE_AND_UNDO), "utf-8")
        kept = table.move.clean_track(overrides=path)
        assert table.index.difference(kept.index).tolist() == gone, lines


def test_a_choice_without_seconds_passes_through_a_page_that_lacks_its_fix(review, tmp_path):
    table, path = awkward_table(), tmp_path / "choices.csv"
    path.write_text(f"{HEADER}007,2024-05-01 08:20,{SPIKE},keep,")
    assert len(table.move.clean_track(overrides=review(table[:40], path).save())) == 400


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_file_of_an_earlier_release_is_loaded(review, release):
    table, path = (
        mc.read(ROOT / "tests/stored" / release / "input.csv"),
        ROOT / "tests/stored" / release / "overrides.csv",
    )
    page = review(table)
    page.load(path)
    before, after = (table.move.clean_track(overrides=file) for file in (path, page.save()))
    assert page.text("#kept") == [str(len(before))]
    assert before.index.equals(after.index)


def test_a_file_is_loaded_whole_or_not_at_all(review, gdf, tmp_path):
    page, path = review(gdf), tmp_path / "choices.csv"
    lon, lat = gdf.get_coordinates().loc[50]
    five = f"track_id;timestamp;lon;lat;action\r\nada;2024-05-01T08:20:00Z;{lon};{lat};keep\r\n"
    five = five.replace(".", ",") + "Zoë;2024-05-01T08:20:00Z;8;47;remove\r\n"
    path.write_text(five + "ada;yesterday;8;47;remove", "cp1252")
    assert "Nothing was loaded" in page.load(path)
    assert page.text("#save") == ["Save choices"]
    path.write_text(five, "cp1252")
    assert "no fix on this page" in page.load(path)
    page.load(path)
    assert page.text("#removed") == ["0"]
    assert [line[0] for line in page.saved_lines()] == ["ada", "Zoë"]
