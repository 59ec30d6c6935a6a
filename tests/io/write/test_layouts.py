"""The layouts for R's packages, and the styles for QGIS."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pyogrio
import pytest

import movecleaner as mc
from movecleaner.plotting.style import class_colour
from movecleaner.tracks.sensors import is_argos


@pytest.fixture
def judged(gdf):
    """Shuffled, projected and in local time. Row 50 is an outlier, and row 7 a duplicate."""
    table = gdf.assign(lon=0.0, hdop=2.0, visible=False, sex="=f", fix_status="kept")
    table = table.assign(is_outlier=False, error_class=None, error_95_m=24.477)
    table.loc[50, ["fix_status", "is_outlier", "error_class"]] = "outlier", True, "block"
    table.loc[7, "fix_status"] = "duplicate"
    table["timestamp"] = table["timestamp"].dt.tz_convert("Asia/Tokyo")
    return table.sample(frac=1, random_state=0).to_crs(32632)


def test_the_movebank_layout(judged, gdf, tmp_path):
    written = pd.read_csv(judged.move.export(tmp_path / "r.csv", layout="movebank"))
    kept = gdf.drop([7, 50])
    assert list(written) == [
        *("individual-local-identifier", "timestamp", "location-long", "location-lat"),
        *("location.error.m", "VAR.x", "VAR.y", "original_hdop", "sex"),
    ]
    assert written["individual-local-identifier"].tolist() == kept["track_id"].tolist()
    assert written["timestamp"].tolist() == kept["timestamp"].dt.strftime("%F %X.000").tolist()
    assert written["location-long"].tolist() == pytest.approx(kept.geometry.x.tolist(), abs=1e-7)
    # 95% of a round normal error of 10 m along each axis lies within 24.477 m.
    assert written.iloc[0, 4:7].tolist() == pytest.approx([14.142, 100, 100], rel=1e-4)
    assert written["sex"][0] == "'=f"
    assert [path.name for path in tmp_path.iterdir()] == ["r.csv"]


def test_without_a_learned_error_the_tags_own_stands(gdf, tmp_path):
    table = gdf.assign(Dil=2.0, Acc=30.0, hdop=3.0).pipe(mc.read, columns={"error_m": "Acc"})
    written = pd.read_csv(table.move.export(tmp_path / "r.csv", layout="movebank"))
    assert (written["hdop"][0], written["location.error.m"][0]) == (3, 30)
    assert "VAR.x" not in written
    written = pd.read_csv(gdf.move.export(tmp_path / "a.csv", layout="animotum"))
    assert (list(written), set(written["lc"])) == (["id", "date", "lc", "lon", "lat"], {"G"})


def test_no_column_of_the_users_outranks_ours_in_ctmm(judged, tmp_path):
    rivals = ["AnimalID", "AID", "Quality", "LQ", "error", "3D_error_m", "Horizontal accuracy (m)"]
    rivals += ["Orientation", "Semi-major", "Error radius", "location_longitude"]
    table = judged.move.set_columns(track="track_id").assign(**dict.fromkeys(rivals, "x"), paid=1)
    written = pd.read_csv(table.move.export(tmp_path / "r.csv", layout="movebank"))
    assert list(written)[-len(rivals) - 1 :] == [*(f"original_{name}" for name in rivals), "paid"]


def test_argos_among_gps_is_told_apart_for_ctmm(gdf, tmp_path):
    table = gdf[:4].assign(lc=["A", "B", "G", None], sensor_type=[82798, 82798, 653, 653])
    written = pd.read_csv(table.move.export(tmp_path / "r.csv", layout="movebank"))
    assert written["sensor-type"].tolist() == ["argos-doppler-shift"] * 2 + ["gps"] * 2
    assert written["argos:lc"].fillna("").tolist() == ["A", "B", "", ""]
    assert {"original_lc", "original_sensor_type"} < set(written)


def test_the_animotum_layout_gives_each_sensor_its_error(gdf, tmp_path):
    table = gdf[:4].assign(lc=["A", "B", "G", "GL"], error_95_m=24.477, eor=[30, *[np.nan] * 3])
    table = table.assign(smaj=table["eor"] * 100, smin=table["eor"] * 10)
    table["sd_east_m"] = table["sd_north_m"] = [np.nan, np.nan, np.nan, 60_000]
    written = pd.read_csv(table.move.export(tmp_path / "a.csv", layout="animotum"))
    assert list(written) == [
        "id",
        "date",
        "lc",
        "lon",
        "lat",
        "smaj",
        "smin",
        "eor",
        "x.sd",
        "y.sd",
    ]
    assert written["lc"].tolist() == ["A", "B", "G", "GL"]
    assert written.iloc[:, 5:].fillna(-1).to_numpy().tolist() == [
        [3000, 300, 30, -1, -1],
        [-1, -1, -1, -1, -1],
        [14.142, 14.142, 0, -1, -1],
        [-1, -1, -1, 60_000, 60_000],
    ]
    [track] = mc.read(tmp_path / "a.csv").move.tracks()
    assert is_argos(track).tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "layout", "message"), [("a.gpkg", "movebank", "CSV"), ("a.csv", "ctmm", "'movebank'")]
)
def test_a_layout_that_cannot_be(gdf, tmp_path, name, layout, message):
    with pytest.raises(mc.InputError, match=message):
        gdf.move.export(tmp_path / name, layout=layout)


def colours(style):
    renderer = fromstring(style).find("renderer-v2")
    return renderer.get("attr"), {
        category.get("value"): next(
            option.get("value")
            for option in symbol.iter("Option")
            if option.get("name") in ("color", "line_color")
        )
        for category, symbol in zip(renderer[0], renderer[1], strict=True)
    }


def test_a_geopackage_holds_its_styles(judged, tmp_path):
    judged["track_id"] = judged["track_id"].replace("bo", '<b>"bo" & co')
    styles = pyogrio.read_dataframe(judged.move.export(tmp_path / "a.gpkg"), layer="layer_styles")
    assert styles["useAsDefault"].all()
    drawn = styles.set_index("f_table_name")["styleQML"].map(colours)
    assert drawn["fixes"] == drawn["tracks"]
    assert set(drawn["fixes"][1]) == {"ada", '<b>"bo" & co', ""}
    assert len(set(drawn["fixes"][1].values())) == 3
    assert drawn["removed"][1]["block"] == class_colour("block")
    assert set(drawn["removed"][1]) == {"block", "duplicate", ""}
