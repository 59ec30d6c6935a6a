import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, reference_path, walk

import movecleaner as mc
from movecleaner.learning.calibration import tag_errors


def at_rest(n=60, **options):
    return follow(np.zeros(n - 1), np.zeros(n - 1), **options)


def test_errors_come_in_order_of_time_with_their_reports():
    tests = displace(at_rest(), 7, 900, 90).assign(hdop=np.arange(60) + 1.0, altitude=500.0)
    tests.loc[7, "altitude"] = 800
    errors = tag_errors(tests[::-1].to_crs(2056))
    np.testing.assert_allclose(errors.offsets_m, 900 * (np.arange(60) == 7), atol=0.2)
    assert errors.quality["dop"].tolist() == list(range(1, 61))
    assert errors.quality["height_m"][6:9].tolist() == [0, 300, 0]


def test_a_surveyed_site_shows_a_bias_and_a_blank_one_is_the_median():
    tests = pd.concat([displace(at_rest(), slice(None), 40), at_rest(name="bo", start=(180, 5))])
    tests = tests.assign(true_lon=[8] * 60 + [None] * 60, true_lat=[47] * 60 + [None] * 60)
    np.testing.assert_allclose(tag_errors(tests).offsets_m, [40j] * 60 + [0] * 60, atol=0.2)


def test_a_tag_that_was_moved_needs_its_sites():
    tests = displace(at_rest(100), slice(60, None), 5000)
    with pytest.raises(mc.InputError, match="did not stay at its site"):
        tag_errors(tests)
    assert abs(tag_errors(tests.assign(site=["oak"] * 60 + ["fir"] * 40)).offsets_m).max() < 0.2


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        (walk(), "did not stay"),
        (at_rest(20), "20 usable fixes"),
        (at_rest().assign(true_lon=8), "Give both"),
        (at_rest().assign(true_lon=412_000, true_lat=5_200_000), "412000"),
    ],
)
def test_bad_tests_are_explained(tests, message):
    with pytest.raises(mc.InputError, match=message):
        tag_errors(tests)


def test_real_tests_give_the_same_errors_without_their_sites():
    tests = mc.read(reference_path("scoreboard/field/fixed_tapir_collars.csv.gz"))
    known, guessed = tag_errors(tests), tag_errors(tests.drop(columns=["true_lon", "true_lat"]))
    assert np.median(abs(known.offsets_m - guessed.offsets_m)) < 5
    assert known.quality.keys() == {"dop", "satellites", "error_m", "height_m"}
