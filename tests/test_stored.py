"""What each release stored opens whole."""

import pandas as pd
import pytest
from samples import ROOT

import movecleaner as mc

STORED = ROOT / "tests" / "stored"
# The classes of each release's outliers, those removed in review, and words of its methods.
EXPORTED = {
    "0.1.0": (
        {"block": 2, "physiological": 1, "manual": 1},
        1,
        ["removed 4 outliers (10% of the usable fixes) and kept 36", "an iterative cascade"],
    ),
    "0.2.0": (
        {"physiological": 1, "manual": 4},
        4,
        ["removed 5 outliers (12.5% of the usable fixes) and kept 35", "detour of up to six fixes"],
    ),
}
pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


@pytest.mark.parametrize(
    "ending", ["gpkg", "parquet", "geojson", "fgb", "shp", "gpx", "kml", "csv"]
)
@pytest.mark.parametrize("release", EXPORTED)
def test_an_export_opens_with_every_row_verdict_and_its_record(release, ending, tmp_path):
    expected_classes, removals, words = EXPORTED[release]
    judged = mc.read(sorted((STORED / release).glob(f"cleaned*.{ending}")))
    judged = judged.sort_values("event-id", ignore_index=True)
    raw = mc.read(STORED / release / "input.csv").sort_values("event-id", ignore_index=True)
    pd.testing.assert_frame_equal(
        judged[raw.columns].drop(columns="geometry"),
        raw.drop(columns="geometry"),
        check_dtype=False,
    )
    located = judged["fix_status"] != "no_position"
    assert judged.geometry[located].geom_equals_exact(raw.geometry[located], 1e-7).all()
    classes = judged["error_class"].value_counts()
    assert classes[classes > 0].to_dict() == expected_classes
    assert judged["flagged_by_speed_cap"].dtype == bool
    record = judged.move.provenance
    assert (record["format"], record["version"]) == (1, release)
    assert record["counts"]["duplicate"] == 2
    assert record["overrides"] == {"keep": 1, "remove": removals}
    assert all(phrase in judged.move.methods for phrase in words)
    assert mc.read(judged.move.export(tmp_path / "again.gpkg")).move.provenance == record
    assert judged.move.report(tmp_path / "review.html").exists()


def test_the_settings_and_the_overrides_still_apply():
    settings = mc.Settings.load(STORED / "0.1.0/settings.toml")
    assert settings.clean["v_max"] == {"Ada": 30, "Cleo": 8}
    assert settings.clean["detectors"][1].local_ratio == 5
    raw = mc.read(STORED / "0.1.0/input.csv", **settings.read)
    judged = raw.move.clean_track(**settings.clean, remove=False)
    assert judged.loc[[5, 10], "fix_status"].tolist() == ["outlier", "kept"]
    assert judged["error_class"][5] == "manual"


def test_the_sheet_and_the_six_columns_of_choices_still_apply():
    settings = mc.Settings.load(STORED / "0.2.0/settings.toml")
    raw = mc.read(STORED / "0.2.0/input.csv", **settings.read)
    judged = raw.move.clean_track(**settings.clean, remove=False)
    assert judged.index[judged["error_class"] == "manual"].tolist() == [0, 1, 8, 35]
    assert judged["fix_status"][10] == "kept"


def test_a_model_file_still_opens_and_weighs_the_same_evidence():
    raw = mc.read(STORED / "0.2.0/input.csv")
    judged = raw.move.clean_track(model=STORED / "0.3.0/model.npz", remove=False)
    assert judged.move.provenance["model"] == "cascade-0416ec25"
    assert judged["p_error"][[0, 1, 10]].tolist() == pytest.approx([0.057, 0.033, 0.994], abs=0.01)
