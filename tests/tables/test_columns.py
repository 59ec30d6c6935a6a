import pickle

import numpy as np
import pandas as pd
import pytest

from movecleaner import InputError
from movecleaner.tables import columns
from movecleaner.tables.quality import quality_arrays
from movecleaner.tracks.splitting import split_tracks

STAMPS = ["2024-03-13 10:00", "2024-03-13 11:00"]


def test_no_alias_has_two_roles():
    aliases = [alias.replace("_", "") for names in columns.ALIASES.values() for alias in names]
    assert len(aliases) == len(set(aliases))


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("location.long", "lon"),
        (" LONGITUDE (decimal degrees)", "lon"),
        ("Latitude [Â°]", "lat"),
        ("DateTime", "time"),
        ("Date (dd/mm/yyyy)", "time"),
        ("Date & Time [Local]", "local_time"),
        ("Error [m]", "error_m"),
        ("Error", None),
        ("Error radius (km)", None),
        ("Time (UTC+2)", None),
        ("argos:lat2", None),
    ],
)
def test_a_name_has_its_role_however_it_is_spelled(name, role):
    roles = [
        role for role, aliases in columns.ALIASES.items() if columns.matching([name], *aliases)
    ]
    assert roles == ([role] if role else [])


@pytest.mark.parametrize(
    ("table", "chosen"),
    [
        ({"timestamp": STAMPS, "UTC_datetime": STAMPS}, "UTC_datetime"),
        ({"fix_time": [31, 12], "time": STAMPS}, "time"),
        ({"time": ["10:00", "11:00"], "date": STAMPS}, "date"),
        ({"utc_date": pd.to_datetime(["2024-03-13"] * 2), "t": pd.to_datetime(STAMPS)}, "t"),
    ],
)
def test_the_time_column(table, chosen):
    assert columns.time_column(pd.DataFrame(table)) == chosen


def test_hourly_times_are_not_taken_for_dates():
    times = pd.date_range("2024-03-13", periods=2350, freq="h")
    table = pd.DataFrame({"timestamp": times, "time": times.time})
    assert columns.time_column(table) == "timestamp"


def test_a_date_is_not_used_without_the_time_beside_it():
    table = pd.DataFrame({"UTC_Date": ["2024-03-13"] * 2, "Time": ["10:00", "11:00"]})
    with pytest.raises(InputError, match=r"movecleaner\.read"):
        columns.utc_times(table)


@pytest.mark.parametrize(
    ("table", "chosen"),
    [
        ({"tag_id": [1, 1], "Animal-ID": ["NA", "a"]}, "Animal-ID"),
        ({"CollarID": [1, 2], "AnimalID": ["N/A", "a"]}, "CollarID"),
        ({"CollarID": [1, 2], "AnimalID": ["", None]}, "CollarID"),
        ({"AnimalID": ["NA", "NA"]}, "AnimalID"),
        ({"id": [1, 1]}, "id"),
        ({"id": [1, 2]}, None),
        ({"id": ["007", "NA"]}, "id"),
        ({"Name": [f"WPT{n}" for n in range(20)]}, None),
        ({"ID": [*range(20)] * 2, "CollarID": [7] * 20 + [8] * 20}, "CollarID"),
    ],
)
def test_the_track_column(table, chosen):
    assert columns.track_column(pd.DataFrame(table)) == chosen


def test_each_make_of_tag_keeps_its_own_quality_column():
    table = pd.DataFrame(
        {"hdop": [1.5, None, 0], "DOP": [9, 2, None], "lc": ["b", None, None], "LQ": ["", "3", ""]}
    )
    quality = quality_arrays(table)
    np.testing.assert_equal(quality["dop"], [1.5, 2, np.nan])
    assert quality["argos_class"].tolist() == ["B", "3", ""]


def test_a_grade_called_quality_is_no_argos_class():
    assert quality_arrays(pd.DataFrame({"quality": [1, 2, 3]})) == {}


def test_a_track_is_pickled_with_its_own_rows_of_the_table(gdf):
    track = split_tracks(gdf.assign(count=range(400))).tracks[1]
    copy = pickle.loads(pickle.dumps(track))
    assert copy.column("Count").tolist() == list(range(200, 400))
    assert len(copy.own_columns.table) == 200
