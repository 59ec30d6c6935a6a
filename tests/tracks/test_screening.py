import numpy as np
import pandas as pd
import pytest
from samples import walk

from movecleaner.cleaning.remarks import _tag_remarks
from movecleaner.tables.verdicts import STATUSES, Status
from movecleaner.tracks.splitting import split_tracks

ROLLOVER = pd.Timedelta(weeks=1024)
NOW = pd.Timestamp.now("UTC").floor("s")


def bad_rows(table):
    return np.flatnonzero(split_tracks(table).status == Status.bad_time).tolist()


def remarks(table):
    return " ".join(_tag_remarks(table, split_tracks(table))[0])


def shifted(table, rows, by):
    moved = np.isin(np.arange(len(table)), rows)
    return table.assign(timestamp=table["timestamp"].mask(moved, table["timestamp"] + by))


def starting(table, when, rows=None):
    rows = range(len(table)) if rows is None else rows
    return shifted(table, rows, pd.to_datetime(when, utc=True) - table["timestamp"][rows[0]])


def test_each_unusable_row_has_its_status():
    table = walk(6).assign(visible=["true", "true", "true", "false", "false", "true"])
    table["manually-marked-valid"] = [None, None, None, None, True, None]
    table.loc[1, "geometry"], table.loc[2, "timestamp"], table.loc[5, "track_id"] = None, None, None
    assert [STATUSES[status] for status in split_tracks(table).status] == [
        *("kept", "no_position", "no_time", "marked", "kept", "outside_deployment")
    ]


@pytest.mark.parametrize("start", ["1970-01-01", "1980-01-06", "2000-01-01", "1899-12-30"])
def test_an_unset_clock(start):
    table = starting(walk(50), start, rows=[0, 1, 2])
    assert bad_rows(table) == [0, 1, 2]
    assert f"3 fixes are dated from a clock that was not yet set (from {start})" in remarks(table)


@pytest.mark.parametrize("ahead_days", [5, 400, 30_000])
def test_a_leap_into_the_future(ahead_days):
    table = starting(walk(50), NOW - pd.Timedelta(days=1))
    table = shifted(table, [20], pd.Timedelta(days=ahead_days))
    assert bad_rows(table) == [20]
    assert "1 fix is dated in the future" in remarks(table)


@pytest.mark.parametrize("rows", [[7], range(40, 50), range(10, 50), range(0, 50, 2)])
def test_a_rollover(rows):
    table = shifted(walk(50), rows, -ROLLOVER)
    assert bad_rows(table) == list(rows)
    assert "1,024 weeks" in remarks(table)


def test_a_stray_that_rolled_forward_does_not_condemn_an_old_study():
    assert bad_rows(shifted(starting(walk(50), "2003-05-01"), [49], ROLLOVER)) == [49]


@pytest.mark.parametrize(
    ("start", "lag_s", "remark"),
    [
        ("1978-06-01", 600, ""),
        ("2000-01-01", 600, ""),
        ("1985-03-01", 300 * 86_400, ""),
        ("1970-01-01", 600, "never set"),
        ("2090-01-01", 600, "50 fixes are dated in the future"),
        (NOW - pd.Timedelta(days=90), 30 * 86_400, "in the future"),
    ],
)
def test_a_track_that_agrees_with_itself_is_kept(start, lag_s, remark):
    table = starting(walk(50, lag_s=lag_s), start)
    assert bad_rows(table) == []
    assert remark in remarks(table) if remark else not remarks(table)


def test_a_recapture_is_kept_and_a_stray_date_is_told():
    recaptured = shifted(walk(50), range(25), -pd.Timedelta(days=15 * 365))
    assert (bad_rows(recaptured), remarks(recaptured)) == ([], "")
    stray = shifted(walk(50), [9], -pd.Timedelta(days=730))
    assert bad_rows(stray) == []
    assert "1 fix is cut off" in remarks(stray)


def test_other_tracks_and_the_order_of_rows_change_nothing():
    old = shifted(walk(50, name="old"), range(50), -ROLLOVER)
    table = pd.concat([shifted(walk(50), [7], -ROLLOVER), old], ignore_index=True)
    table = table.sample(frac=1, random_state=0)
    assert table.index[bad_rows(table)].tolist() == [7]


def test_a_fix_marked_valid_keeps_its_time():
    assert bad_rows(shifted(walk(50), [7], -ROLLOVER).assign(manually_marked_valid=True)) == []


def screened(table):
    return [Status(status).name for status in split_tracks(table).status]


@pytest.mark.parametrize(
    ("name", "good", "void"),
    [
        ("valid", "A", "V"),
        ("Status", "Valid", "Invalid"),
        ("GPS valid", True, False),
        ("fix_valid", 1, 0),
        ("Fix Status", "3D Fix", "No Fix"),
        ("userflag", 0, 1),
        ("userflag", None, 2),
    ],
)
def test_a_fix_that_the_tag_calls_void_is_set_aside(name, good, void):
    table = walk(30).assign(**{name: [good] * 29 + [void]})
    assert screened(table) == ["kept"] * 29 + ["marked"]
    assert "void" in table.move.clean_track(remove=False)["outlier_reason"].iloc[-1]


@pytest.mark.parametrize(
    "cells",
    [{"status": "V"}, {"valid": False}, {"status": list("VI") * 15}, {"status": [0, 1] * 15}],
)
def test_other_statuses_are_not_void(cells):
    assert set(screened(walk(30).assign(**cells))) == {"kept"}


@pytest.mark.parametrize(
    ("early", "late", "lag", "more", "status"),
    [
        ("1964-04-01", "2010-10-15", "1h", {}, "bad_time"),
        ("1964-04-01", "1964-06-01", "1h", {"hdop": 1.0}, "bad_time"),
        ("1964-04-01", "1966-06-01", "1h", {}, "kept"),
        ("1978-04-01", "1983-06-01", "1h", {}, "kept"),
        ("1972-04-01", "1995-06-01", "3D", {}, "kept"),
    ],
)
def test_gps_before_its_time_goes_and_radio_tracking_stays(early, late, lag, more, status):
    spells = [pd.date_range(start, periods=20, freq=lag, tz="UTC") for start in (late, early)]
    found = screened(walk(40).assign(timestamp=spells[0].append(spells[1]), **more))
    assert found == [status if more else "kept"] * 20 + [status] * 20
