import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from movecleaner.io.spreadsheet import escape_formulas, match_names, to_cells, unescape_formulas


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("'=+-@ \t\n1.a", max_size=5), min_size=1, max_size=20))
def test_escaping_can_be_undone(texts):
    escaped = escape_formulas(pd.Series(texts, dtype="string"))
    assert not escaped.str.lstrip().str.startswith(("=", "@")).any()
    assert unescape_formulas(escaped).tolist() == texts


def test_a_name_that_could_be_either_of_two_is_not_guessed():
    assert match_names(pd.Series(["7", "07"]), ["007", "07"]).tolist() == ["7", "07"]


def test_times_are_written_as_finely_as_they_need():
    times = pd.Series(pd.to_datetime(["2024-01-01 01:00:00.25+01:00", None]))
    assert to_cells(times).fillna("").tolist() == ["2024-01-01T00:00:00.250Z", ""]
