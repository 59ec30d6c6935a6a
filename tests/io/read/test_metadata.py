"""Joining metadata, and the overview of a study."""

import pandas as pd
import pytest

import movecleaner as mc


@pytest.fixture
def judged(gdf):
    table = gdf.assign(hdop=[9] + [1] * 399).replace({"track_id": {"ada": "007", "bo": "<b>"}})
    return table.move.clean_track([mc.Limit("hdop", max=5)], remove=False)[::-1]


def test_a_join_keeps_the_rows_the_roles_and_the_provenance(judged, tmp_path):
    (tmp_path / "birds.csv").write_text("ring;individual_local_identifier;kg\n7;x;3,5\n9;y;1\n")
    with pytest.warns(mc.TrackWarning, match="no row for '<b>'"):
        joined = judged.move.join(tmp_path / "birds.csv")
    assert joined[list(judged)].equals(judged)
    assert joined["kg"].fillna(0).tolist() == [0] * 200 + [3.5] * 200
    assert joined.move.provenance == judged.move.provenance
    assert joined.move.track_id.name == "track_id"
    assert "kg" not in judged


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"id": ["007", "007"], "kg": [1, 2]}, "more than once"),
        ({"id": ["007", "<b>"], "hdop": [1, 2]}, "Both tables have a column 'hdop'"),
        ({"id": ["cy"], "kg": [1]}, "on="),
    ],
)
def test_a_join_that_would_go_wrong(judged, metadata, message):
    with pytest.raises(mc.InputError, match=message):
        judged.move.join(pd.DataFrame(metadata))


def test_the_accessor_shows_the_study(judged):
    for fact in (
        "2: 007, <b>",
        "2024-05-01 00:00 to 2024-05-02 09:10",
        "dop: hdop",
        "399 kept, 1 out",
    ):
        assert fact in repr(judged.move)
    assert "007, &lt;b&gt;" in judged.move._repr_html_()
    assert "No time column" in repr(pd.DataFrame({"a": [1]}).move)
