import numpy as np
import pandas as pd
import pytest
from samples import outliers, two_animals

import movecleaner as mc

HEADER = "track_id,timestamp,lon,lat,action\n"


@pytest.fixture
def table():
    table = two_animals().replace({"track_id": {"ada": "007", "bo": "=1+1"}})
    table["timestamp"] += pd.Timedelta("17.25s")
    return table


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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "007,20:17.3,8.1,47.1,keep", r"007, 20:17\.3.*cannot be read"),
        (HEADER + "007,2024-05-01T08:20:17Z,8.1,47.1,maybe", "maybe.*cannot be read"),
        ("track_id,timestamp,lon,lat\n007,2024-05-01T08:20:17Z,8.1,47.1", "need the columns"),
    ],
)
def test_a_faulty_file_names_its_fault(table, tmp_path, text, message):
    (tmp_path / "choices.csv").write_text(text)
    with pytest.raises(mc.InputError, match=message):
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


PERIODS = "track_id,timestamp,lon,lat,action,until\n"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        # The fixes are ten minutes apart, from 00:00:17.25 on the first of May.
        ("007,2024-05-01T00:20:17.250Z,,,remove,2024-05-01T00:40:17.250Z", [2, 3, 4, 50]),
        ("007,2024-05-01T00:20:17.251Z,,,remove,2024-05-01T00:40:17.249Z", [3, 50]),
        ("7,2024-05-01 00:20,,,remove,2024-05-01 00:40", [2, 3, 4, 50]),
        ("7,01/05/2024 00:20,,,remove,01/05/2024 00:40", [2, 3, 4, 50]),
        ("7,05/01/2024 00:20,,,remove,05/01/2024 00:40", [2, 3, 4, 50]),
        ("007,2024-05-01 23:35,,,remove,2024-05-01", [50, 142, 143]),
        ("007,start,,,remove,2024-05-01T00:10:17Z", [0, 1, 50]),
        ("'=1+1,2024-05-02T08:55:00Z,,,remove, End", [50, 398, 399]),
        ("007,45413.01389,,,remove,45413.02778", [2, 3, 4, 50]),  # Excel's numbers.
        ("007,45413.98,,,remove,45413", [50, 142, 143]),
        ("007,01.05.2024 00.20,,,remove,01.05.2024 00.40", [2, 3, 4, 50]),
        ("007,20240501T002000,,,remove,20240501T004017", [2, 3, 4, 50]),
        ("007,start,,,remove,20240501T000000", [0, 50]),
        ("007,start,,,keep,end", []),
        ("007,start,,,remove,end\n007,2024-05-01T00:20Z,,,keep,end", [0, 1]),
    ],
)
def test_a_period_takes_exactly_its_fixes(table, tmp_path, lines, expected):
    (tmp_path / "choices.csv").write_text(PERIODS + lines)
    assert removed(table, tmp_path / "choices.csv") == expected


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


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("007,2024-05-01T08:20:17Z,,,remove,", "cannot be read"),
        ("007,2024-05-02,,,remove,2024-05-01", "later time"),
        ("007,2024-05-01,8.1,47.1,remove,2024-05-02", "no position"),
        ("007,start,8.1,47.1,remove,", "cannot be read"),
        ("007,01/05/2024 10:00,,,remove,06/06/2024 10:00", "day or the month"),
    ],
)
def test_a_doubtful_period_is_refused(table, tmp_path, line, message):
    (tmp_path / "choices.csv").write_text(PERIODS + line)
    with pytest.raises(mc.InputError, match=message):
        removed(table, tmp_path / "choices.csv")
