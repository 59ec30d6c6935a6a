import numpy as np
import pandas as pd
import pytest

from movecleaner.tables import columns
from movecleaner.tables.quality import quality_arrays

NAN = np.nan


def reported(cells):
    return quality_arrays(pd.DataFrame(cells))


@pytest.mark.parametrize(
    "name",
    [
        *("height-above-msl", "height_above_ellipsoid", "height-raw", "Altitude", "alt", "ele"),
        *("Elevation", "Height [m]", "MSL_altitude_m", "HEIGHT,N,9,2", "GPS Altitude", "Alt(m)"),
    ],
)
def test_a_height_may_be_zero_or_below(name):
    heights = reported({name: [999, 0, -16, -9999, 9999.999]})["height_m"]
    np.testing.assert_equal(heights, [999, 0, -16, NAN, NAN])


@pytest.mark.parametrize(
    "name", ["canopy_height", "barometric-height", "sun elevation", "height-above-ground", "alt_sd"]
)
def test_other_heights_are_not_the_fixes(name):
    assert not reported({name: [10, 20]})


def test_a_track_has_its_heights_from_one_column():
    cells = {"id": list("aabb"), "height-above-msl": [5, NAN, NAN, NAN], "alt": [50, 51, 7, 8]}
    np.testing.assert_equal(reported(cells)["height_m"], [5, NAN, 7, 8])


@pytest.mark.parametrize(
    "name",
    [
        "gps-time-to-fix",
        "TTF",
        "TTFF",
        "eobs:used-time-to-get-fix",
        "FixTime",
        "Duration",
        "TTF [s]",
    ],
)
def test_the_time_to_fix_is_found(name):
    seconds = reported({name: [30, 99, 9999], "hdop": 1})["time_to_fix_s"]
    np.testing.assert_equal(seconds, [30, 99, NAN])


@pytest.mark.parametrize(
    "cells",
    [
        {"FixTime": ["14:30:00", "15:30:00"], "hdop": 1},
        {"FixTime": [143000, 153000], "hdop": 1},
        {"FixTime": pd.to_datetime(["2024-03-01 14:30", "2024-03-01 15:30"]), "hdop": 1},
        {"Duration": [118, 300], "lc": ["A", "1"]},
    ],
)
def test_a_clock_or_an_argos_pass_is_no_time_to_fix(cells):
    assert "time_to_fix_s" not in reported(cells)


@pytest.mark.parametrize(
    ("name", "role", "measured", "codes"),
    [
        ("hdop", "dop", [25.5, 94.3, 255], [0, 99, 99.9, 99.99, 9999, 655.35, np.float32(99.99)]),
        ("satellites", "satellites", [3, 32], [0, -1, 99, 255]),
        ("error_m", "error_m", [99, 99.9, 2785], [0, -1, 999.9, 9999, 65535, 4294967.295]),
        ("smaj", "semi_major_m", [999, 9999], [0, 999_999]),
        ("eor", "ellipse_deg", [0, 99, 180], [999, -999]),
    ],
)
def test_a_code_for_unknown_is_no_value(name, role, measured, codes):
    values = reported({name: [*measured, *codes]})[role]
    np.testing.assert_equal(values, [*measured, *[NAN] * len(codes)])


@pytest.mark.parametrize(
    ("name", "role", "metres"),
    [
        ("EHPE", "error_m", 2.5),
        ("EHPE (m)", "error_m", 250),
        ("ehpe_meters", "error_m", 250),
        ("EHPE [cm]", "error_m", 2.5),
        ("Error radius (km)", "error_m", 250_000),
        ("3D_Error [m]", "error_m", 250),
        ("Altitude (ft)", "height_m", 76.2),
    ],
)
def test_a_unit_in_the_header_is_believed(name, role, metres):
    assert reported({name: [250]})[role] == pytest.approx([metres])


def test_the_header_outranks_the_word_that_the_user_gave():
    table = pd.DataFrame({"Acc (m)": [250], "Z": [100]})
    table.attrs[columns.QUALITY] = '{"ehpe": "Acc (m)", "altitude": "Z"}'
    assert quality_arrays(table) == {"error_m": [250], "height_m": [100]}
