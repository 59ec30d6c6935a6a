"""Every detector, ours or a user's, is routed and heard in the same way."""

import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from argos_samples import seal
from samples import displace, outliers, reference_path, walk
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")


class TooHigh(mc.Detector):
    kind = "decisive"

    def detect(self, track):
        score = track.column("height") / 6000
        return mc.Detection(score, score > 1, {"share_of_ceiling": score})


def judge(table, detectors=None, **options):
    return table.move.clean_track(detectors, remove=False, **options)


def mixed():
    fixes = seal(300)
    gps = fixes[::2].assign(lc="G")
    gps = gps.set_geometry(gpd.points_from_xy(gps.true_lon, gps.true_lat, crs=4326))
    return pd.concat([displace(gps, 100, 300_000), fixes[1::2]]).sort_index()


def with_block():
    return displace(walk(300), [40, *range(100, 130)], 60_000)


@pytest.mark.parametrize("make", [with_block, seal, mixed])
def test_the_default_is_a_list_and_keeps_its_verdicts_inside_another_cascade(make):
    table = make().assign(height=lambda t: np.where(t.index == 7, 9000, 100))
    usual, listed = judge(table), judge(table, mc.default_detectors())
    pd.testing.assert_frame_equal(listed, usual)
    assert listed.move.provenance == usual.move.provenance
    nested = judge(table, [mc.Cascade(), TooHigh()]).drop(index=7)
    for name in ("fix_status", "error_class", "outlier_reason", "block_id"):
        assert nested[name].astype(str).equals(usual[name].drop(index=7).astype(str))
    assert "Safi 2026" in judge(table, [mc.Cascade(), TooHigh()]).move.methods


def test_a_decisive_flag_removes_a_fix_under_its_own_class(gdf, tmp_path):
    table = gdf[:206].assign(height=lambda t: np.where(t.index.isin([7, 203]), 9000, 100))
    judged = judge(table, [*mc.default_detectors(), TooHigh()], consensus="majority")
    expected = {7: "too_high", 50: "physiological", 203: "too_high"}
    assert judged["error_class"].dropna().to_dict() == expected
    assert judged.move.summary()["too_high"].tolist() == [1, 1]
    assert "A rule of our own (TooHigh) removed 2 fixes." in judged.move.methods
    back = mc.read(judged.move.export(tmp_path / "cleaned.gpkg"))
    pd.testing.assert_series_equal(back["error_class"], judged["error_class"])
    with pytest.raises(mc.InputError, match="'height' is no column"):
        judge(gdf, [*mc.default_detectors(), TooHigh()])


def test_a_rerun_replaces_a_detectors_own_columns(gdf):
    once = gdf.assign(height=3000).move.flag_outliers(TooHigh())
    pd.testing.assert_frame_equal(once.move.flag_outliers(TooHigh()), once)
    assert "share_of_ceiling" not in judge(once)
    mc.check_conformance(TooHigh())


def test_a_detector_sees_only_the_fixes_that_it_applies_to(gdf):
    class Radio(mc.Detector):
        kind = "decisive"

        def applies_to(self, track):
            return track.column("sensor") == "radio"

        def detect(self, track):
            return np.full(len(track), 2.0), np.ones(len(track), dtype=bool)

    table = gdf.assign(sensor=np.where(gdf.index.isin([3, 9]), "radio", "gps"))
    assert outliers(judge(table, [Radio()])) == [3, 9]
    assert outliers(table.move.flag_outliers(Radio())) == [3, 9]


def test_a_top_speed_reaches_a_users_own_speed_cap(gdf):
    class Gentle(mc.SpeedCap):
        def __init__(self, word="oops"):
            super().__init__()
            self.word = word

        def remarks(self, track):
            return [f"{self.word} at {self.v_max}"]

    mine = Gentle("whoa")
    assert judge(gdf, [mine], v_max=9).move.provenance["tracks"]["ada"]["remarks"] == ["whoa at 9"]
    assert mine.v_max is None


@pytest.mark.parametrize(
    ("limit", "removed"),
    [
        (mc.Limit("hdop", max=5), [2]),
        (mc.Limit("HDOP", max=5, inclusive=False), [1, 2]),
        (mc.Limit("gps:hdop", min=2, max=5), [0, 2]),
        (mc.Limit("hdop", allowed=[1, "5"]), [2]),
        (mc.Limit("fix type", allowed=["3d"]), [1]),
    ],
)
def test_a_limit_removes_exactly_what_breaks_it_and_blanks_pass(limit, removed):
    table = walk(4).assign(**{"gps:hdop": [1, 5, 9.5, None], "Fix-Type": ["3D", "2D", None, "3D"]})
    assert outliers(judge(table, [limit])) == removed


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        (mc.Limit("hdop"), "needs min="),
        (mc.Limit("hdop", min=5, max=2), "max is 2"),
        (mc.Limit("hdop", allowed="3D"), "Give a list"),
        (mc.Limit("pdop", max=5), "'pdop' is no column"),
        (mc.Limit("track_id", max=5), "no number"),
        (mc.Area("nowhere.gpkg"), "no file"),
        (mc.Area(shapely.Point(8, 47)), "no polygons"),
    ],
)
def test_a_rule_that_cannot_be_applied_is_refused(gdf, limit, message):
    with pytest.raises(mc.InputError, match=message):
        judge(gdf.assign(hdop=1), [*mc.default_detectors(), limit])


def test_an_area_in_any_crs_and_across_the_antimeridian():
    table = walk(40, turn_deg=1, start=(179.99, 0.5))
    table = table.set_geometry(
        gpd.points_from_xy((179.9 + np.arange(40) / 100 + 180) % 360 - 180, [0.5] * 40, crs=4326)
    )
    box = shapely.box(179.945, 0, 180.105, 1)
    beyond = [*range(5), *range(21, 40)]
    assert outliers(judge(table, [mc.Area(box)])) == beyond
    projected = gpd.GeoSeries([box], crs=4326).to_crs(3832)
    assert outliers(judge(table, [mc.Area(projected, inside=False)])) == list(range(5, 21))


def test_a_protocol_from_the_command_and_from_its_saved_settings(gdf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gdf.assign(hdop=np.where(gdf.index % 100 == 7, 8, 1)).to_parquet("raw.parquet")
    gpd.GeoSeries([shapely.box(7, 46, 9, 47.4)], crs=4326).to_file("site.gpkg")
    (tmp_path / "runs").mkdir()
    rules = ["--limit", "hdop<=5", "--area", "site.gpkg", "--save-settings", "runs/a.toml"]
    for name, options in ("a", rules), ("b", ["--settings", "runs/a.toml"]):
        ended = CliRunner().invoke(app, ["clean", "raw.parquet", "-o", f"{name}.gpkg", *options])
        assert ended.exit_code == 0, ended.output
        judged = mc.read(f"{name}.gpkg")
        assert judged.move.provenance["tracks"]["ada"]["classes"] == {"area": 1, "limit_hdop": 2}
        assert judged.move.provenance["detectors"]["area"]["polygon"] == "site.gpkg"
        assert "asked for hdop at most 5, which removed 4 fixes" in judged.move.methods
        assert "inside the study area, which removed 1 fix." in judged.move.methods
    assert '"default"' in (tmp_path / "runs/a.toml").read_text()


def test_a_caribous_protocol():
    caribou = mc.read(reference_path("cases/caribou_dop.csv"))
    judged = judge(caribou, [*mc.default_detectors(), mc.Limit("hdop", max=5)])
    assert (judged["error_class"] == "limit_hdop").tolist() == (caribou["DOP"] > 5).tolist()
    assert "DOP at most 5, which removed 3 fixes" in judged.move.methods


def test_a_detector_is_asked_once_about_the_same_fixes():
    asked = []

    class Counted(mc.SpeedCap):
        def detect(self, track):
            asked.append(len(track))
            return super().detect(track)

    assert outliers(judge(displace(walk(), 50, 60_000), [Counted(), mc.Excursion()])) == [50]
    assert asked == [200]


def test_a_fitted_cascade_holds_no_track(gdf):
    ada, _ = gdf.move.tracks()
    stored = pickle.dumps(mc.Cascade().fit([ada]))
    assert ada.lon.tobytes() not in stored
    assert np.flatnonzero(pickle.loads(stored).judge(ada).is_outlier).tolist() == [50]


def test_the_copies_of_a_users_subclass_share_nothing(gdf):
    learned = []

    class Noting(mc.Excursion):
        def __init__(self):
            self.names = []

        def fit(self, tracks):
            self.names += [track.id for track in tracks]
            learned.append(self.names)
            return super().fit(tracks)

    judge(gdf, [Noting()])
    assert learned == [["ada"], ["bo"]]


def test_a_short_argos_track_is_left_unjudged_by_a_gps_reference(gdf):
    with pytest.warns(mc.TrackWarning, match="Too short"):
        assert len(seal(9).move.clean_track(reference=gdf)) == 9
