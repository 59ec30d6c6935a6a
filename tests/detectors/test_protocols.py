import numpy as np
import pytest
from samples import follow, outliers, walk

import movecleaner as mc


@pytest.mark.parametrize(
    ("out_m", "back_m", "turn_deg", "is_spike"),
    [(260, 260, 180, True), (240, 900, 180, False), (900, 900, 167, True), (900, 900, 165, False)],
)
def test_a_spike_is_fast_both_ways_and_sharp(out_m, back_m, turn_deg, is_spike):
    """1.5 km/h is 250 m in ten minutes, and a cosine of -0.97 is a turn of 165.9 degrees."""
    table = follow([50, out_m, back_m, 50], [90, 0, turn_deg, 90])
    assert outliers(table.move.flag_outliers(mc.SpikeRule())) == [2] * is_spike


def test_a_cosine_of_one_is_a_plain_speed_filter():
    table = follow([50, 900, 900, 50], [0, 0, 0, 0])
    assert outliers(table.move.flag_outliers(mc.SpikeRule(cosine=1))) == [2]


def test_the_dop_limit_passes_its_own_value_and_blanks():
    table = walk(20).assign(hdop=[5, 5.1, np.nan, *[1] * 17])
    judged = table.move.flag_outliers(mc.DopLimit())
    assert outliers(judged) == [1]
    assert "DOP of 5.1" in judged["outlier_reason"][1]
    with pytest.raises(mc.InputError, match="needs a column of DOP"):
        walk(20).move.flag_outliers(mc.DopLimit())
