from datetime import date

import numpy as np
import pandas as pd
import pytest
from choice_cases import HEADER as PERIODS
from choice_cases import READ, REFUSED, SPIKE, awkward_table
from life_samples import whole_life
from samples import displace, outliers

import movecleaner as mc

HEADER = "track_id,timestamp,lon,lat,action\n"


@pytest.fixture
def table():
    return awkward_table()


def choices(table, time="%Y-%m-%dT%H:%M:%S.%fZ", names=("007", "'=1+1")):
    """Restore the spike, and remove a good fix of the other animal."""
    rows = table.loc[[50, 300]]
    return pd.DataFrame(
        {
            "track_id": names,
            "timestamp": rows["timestamp"].dt.strftime(time),
            "lon": rows.geometry.x,
            "lat": rows.geometry.y,
            "action": ["keep", "remove"],
        }
    )


def removed(table, overrides):
    return outliers(table.move.clean_track(overrides=overrides, remove=False))


def test_a_file_from_the_review_page(table, tmp_path):
    choices(table).to_csv(tmp_path / "choices.csv", index=False, encoding="utf-8-sig")
    assert removed(table, str(tmp_path / "choices.csv")) == [300]


@pytest.mark.parametrize("time", ["%d.%m.%Y %H:%M", "%m/%d/%Y %H:%M", "%d/%m/%y %H:%M"])
def test_a_file_that_excel_saved_again(table, tmp_path, time):
    saved = choices(table, time, names=("7", "=1+1")).assign(action=["Keep ", "REMOVE"], note="é")
    saved.rename(columns=str.title).to_csv(
        tmp_path / "choices.csv", index=False, sep=";", decimal=",", encoding="cp1252"
    )
    assert removed(table, tmp_path / "choices.csv") == [300]


def test_a_later_file_wins(table, tmp_path):
    choices(table).to_csv(tmp_path / "a.csv", index=False)
    choices(table).assign(action="keep").tail(1).to_csv(tmp_path / "b.csv", index=False)
    assert removed(table, [tmp_path / "a.csv", tmp_path / "b.csv"]) == []


def test_a_file_without_choices(table, tmp_path):
    (tmp_path / "choices.csv").write_text(HEADER)
    assert removed(table, tmp_path / "choices.csv") == [50]


def test_a_choice_for_another_second_or_animal_matches_nothing(table, tmp_path, caplog):
    wrong = pd.concat([choices(table, "%Y-%m-%d %H:%M:00"), choices(table, names=("8", "bo"))])
    wrong.to_csv(tmp_path / "choices.csv", index=False)
    assert removed(table, tmp_path / "choices.csv") == [50]
    assert "4 of the 4 overrides match no fix" in caplog.text


def test_a_minute_with_two_fixes_in_one_place_is_not_guessed(table, tmp_path, caplog):
    choices(table, "%Y-%m-%d %H:%M").tail(1).to_csv(tmp_path / "choices.csv", index=False)
    twin = table.loc[[300]].assign(timestamp=lambda t: t["timestamp"] + np.timedelta64(5, "s"))
    assert removed(pd.concat([table, twin]), tmp_path / "choices.csv") == [50]
    assert "match no fix" in caplog.text


def test_a_file_without_its_columns_says_so(table, tmp_path):
    (tmp_path / "choices.csv").write_text("track_id,timestamp,lon,lat\n007,2024-05-01,8.1,47.1")
    with pytest.raises(mc.InputError, match="need the columns"):
        removed(table, tmp_path / "choices.csv")


@pytest.mark.parametrize("time", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_local_dates_late_in_the_month(table, tmp_path, time):
    table["timestamp"] += pd.Timedelta("20D")
    choices(table, time).to_csv(tmp_path / "choices.csv", index=False)
    assert removed(table, tmp_path / "choices.csv") == [300]


def test_choices_follow_their_fixes_into_files_of_other_names(table, tmp_path):
    (tmp_path / "tags").mkdir()
    for name, rows in ("a_june", table[:200]), ("b_june", table[200:]):
        fixes = rows.get_coordinates().assign(timestamp=rows["timestamp"])
        fixes.to_csv(tmp_path / "tags" / f"{name}.csv", index=False)
    later = mc.read(tmp_path / "tags")
    saved = choices(table, names=("a_may", "b_may"))
    saved.to_csv(tmp_path / "choices.csv", index=False)
    assert removed(later, tmp_path / "choices.csv") == [300]
    # A metre away, it may have been the mate in the same nest.
    saved.assign(lat=saved["lat"] + 1e-5).to_csv(tmp_path / "choices.csv", index=False)
    assert removed(later, tmp_path / "choices.csv") == [50]


@pytest.mark.parametrize(("lines", "expected"), READ)
def test_a_line_takes_exactly_its_fixes(table, tmp_path, lines, expected):
    (tmp_path / "choices.csv").write_text(PERIODS + lines)
    kept = table.move.clean_track(overrides=tmp_path / "choices.csv")
    assert table.index.difference(kept.index).tolist() == expected


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
@pytest.mark.parametrize("line", ["{},,,deploy-off,", "2024-03-20,,,keep,{}"])
def test_fixes_that_are_put_back_on_the_animal_are_checked(tmp_path, line):
    deer = displace(whole_life(), 600, 60_000, bearing_deg=200)
    (tmp_path / "choices.csv").write_text(f"{PERIODS}ada,{line.format('2024-03-28')}")
    before = deer.move.clean_track(remove=False)
    after = deer.move.clean_track(overrides=tmp_path / "choices.csv", remove=False)
    assert set(before["fix_status"][560:]) == {"off_animal"}
    assert after["fix_status"][599:602].tolist() == ["kept", "outlier", "kept"]
    assert after["p_error"][560:672].notna().all() and after["outlier_reason"].notna()[600]
    assert "kept" not in set(after["fix_status"][672:])
    assert after[:450].equals(before[:450])
    kept = deer.move.clean_track(overrides=tmp_path / "choices.csv")
    assert kept.index.equals(after.move.kept().index)


def test_dates_in_a_table_take_their_whole_day(table):
    lines = {"track_id": "007", "timestamp": [date(2024, 5, 1)], "lon": None, "lat": None}
    kept = table.move.clean_track(overrides=pd.DataFrame(lines).assign(action="deploy-off"))
    assert len(kept) == 200 + 144 - 1


def test_a_file_of_choices_among_the_data_is_not_taken_for_fixes(table, tmp_path):
    fixes = table.get_coordinates().assign(timestamp=table["timestamp"], animal=table["track_id"])
    fixes.to_csv(tmp_path / "fixes.csv", index=False)
    lines = f"007,2024-05-01T08:20Z,{SPIKE},keep,,\n007,2024-05-01T00:00Z,,,reviewed,end,0K200"
    (tmp_path / "choices.csv").write_text(PERIODS.replace("until", "until,seen") + lines)
    with pytest.warns(mc.errors.MovecleanerWarning, match="review's choices"):
        assert len(mc.read(tmp_path)) == 400


def test_of_a_period_and_a_fix_the_later_counts(table):
    period = pd.DataFrame(
        {"track_id": ["007"], "timestamp": "2024-05-01 08:10", "until": "2024-05-01 08:30"}
    ).assign(action="remove")
    fix = choices(table).head(1)
    assert removed(table, period) == removed(table, pd.concat([fix, period])) == [49, 50, 51]
    assert removed(table, pd.concat([period, fix])) == [49, 51]


def test_a_period_leaves_unusable_rows_as_they_are(table, tmp_path):
    (tmp_path / "choices.csv").write_text(PERIODS + "007,start,,,keep,end")
    twice = pd.concat([table, table.head(2)], ignore_index=True)
    judged = twice.move.clean_track(overrides=tmp_path / "choices.csv", remove=False)
    assert judged["fix_status"].tolist() == ["kept"] * 400 + ["duplicate"] * 2


@pytest.mark.parametrize(("line", "message"), REFUSED)
def test_a_doubtful_line_is_refused(table, tmp_path, line, message):
    (tmp_path / "choices.csv").write_text(PERIODS + line)
    with pytest.raises(mc.InputError, match=message):
        removed(table, tmp_path / "choices.csv")
