"""What Arrow and GDAL's Arrow writer would change of a table, if they were left to it."""

import csv
import re
import sys
from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import follow

import movecleaner as mc
from movecleaner.io import spreadsheet
from movecleaner.io.spreadsheet import csv_blocks, escape_formulas, to_cells
from movecleaner.io.write import movebank
from movecleaner.io.write.export import export

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GDAL = [".gpkg", ".geojson", ".fgb", ".shp"]
COLUMNS = {
    "before_1970": pd.to_datetime(["1969-12-31 23:59:59.500", None] * 2, utc=True),
    "unsigned": np.array([2**60 + 1, 1] * 2, dtype="uint64"),
    "too_large_for_gdal": np.array([2**64 - 1, 1] * 2, dtype="uint64"),
    "negative": [-999_999_999, 1] * 2,
    "sparse": pd.arrays.SparseArray([1, 0] * 2),
    "dates": pd.array([date(2024, 1, 1), None] * 2, dtype="date32[pyarrow]"),
    "labels": pd.Categorical([3, None, 1, 3]),
    "accents": ["é" * 127, "x"] * 2,
}


@pytest.fixture
def track():
    return follow([100] * 3, [0] * 3)


@pytest.mark.parametrize("suffix", [*GDAL, ".csv", ".kml"])
def test_unusual_columns_read_back(track, tmp_path, suffix):
    table = track.assign(**COLUMNS)
    back = mc.read(export(table, tmp_path / f"out{suffix}"))
    for name in COLUMNS:
        assert back[name].dropna().tolist() == table[name].dropna().tolist(), name


@pytest.mark.parametrize("suffix", GDAL)
def test_a_column_named_as_gdals_key_is_neither_lost_nor_written_over(track, tmp_path, suffix):
    table = track.assign(OGC_FID=[7, 7, 5, 3])
    back = mc.read(export(table, tmp_path / f"out{suffix}"))
    assert back["OGC_FID"].tolist() == table["OGC_FID"].tolist() == [7, 7, 5, 3]


@pytest.mark.parametrize("suffix", [".gpkg", ".csv"])
def test_a_time_from_a_wild_clock_stays_legible(track, tmp_path, suffix):
    table = track.assign(sent=np.array(["2001-01-01", "52000-12-31"] * 2, "M8[s]"))
    assert mc.read(export(table, tmp_path / f"out{suffix}"))["sent"][1] == "52000-12-31T00:00:00"


def test_a_shapefiles_fields_are_no_wider_than_their_values(track, tmp_path):
    path = export(track.assign(count=-12, blank=None), tmp_path / "out.shp")
    flat = pyogrio.read_dataframe(path, datetime_as_string=True)
    pyogrio.write_dataframe(flat, tmp_path / "resized.shp", RESIZE="YES")
    assert path.with_suffix(".dbf").stat().st_size == (tmp_path / "resized.dbf").stat().st_size


def test_a_geopackages_layers_have_a_spatial_index(gdf, tmp_path):
    path = export(gdf.move.clean_track(remove=False), tmp_path / "out.gpkg")
    for layer in "fixes", "removed", "tracks":
        assert pyogrio.read_info(path, layer)["capabilities"]["fast_spatial_filter"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_a_float_is_written_to_its_last_bit_and_as_a_float(numbers):
    for number, cell in zip(numbers, to_cells(pd.Series(numbers)), strict=True):
        assert float(cell).hex() == number.hex()
        assert cell == repr(number) or abs(number) < 1e-4


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.none() | st.text(',"\r\n aé', max_size=4)] * 2)))
def test_text_is_quoted_as_pandas_quotes_it(rows):
    table = pd.DataFrame(rows, columns=["a,", "b"], dtype="string")
    expected = table.to_csv(index=False, lineterminator="\r\n")
    assert b"".join(csv_blocks(table)).decode() == expected


def test_any_kind_of_space_before_a_formula_is_seen():
    spaces = re.findall(r"\s", "".join(map(chr, range(sys.maxunicode))))
    text = pd.Series([f"{space}=1" for space in spaces], dtype="string[pyarrow]")
    assert escape_formulas(text).str.startswith("'").all()


@pytest.mark.parametrize(("rows", "has_mark"), [([0, 3, 4], True), ([0, 3], False), ([], False)])
def test_a_csv_of_several_blocks(tmp_path, monkeypatch, rows, has_mark):
    monkeypatch.setattr(spreadsheet, "ROWS_AT_ONCE", 2)
    table = pd.DataFrame({"name": ["a", "b", "c", "d,", "é"], "count": range(5)})
    spreadsheet.write_csv(table, tmp_path / "a.csv", table.index.isin(rows))
    expected = table.iloc[rows].to_csv(index=False, lineterminator="\r\n")
    assert (tmp_path / "a.csv").read_bytes() == expected.encode(
        "utf-8-sig" if has_mark else "utf-8"
    )


@pytest.mark.parametrize("separator", ",;")
def test_the_hand_back_keeps_the_spaces_around_a_cell(gdf, tmp_path, separator):
    notes = ["a"] * 399 + [" b "]
    cells = gdf.assign(lon=gdf.geometry.x, lat=gdf.geometry.y, note=notes).drop(columns="geometry")
    cells.to_csv(source := tmp_path / "study.csv", index=False, sep=separator)
    judged = mc.read(source).move.clean_track(remove=False)
    with movebank.hand_back(judged, tmp_path / "back.csv", source).open(newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == notes


def test_each_line_is_split_at_its_own_crossings(track):
    lons = {"a": [170, 175, 178, 179], "b": [-179, 179, -179, -178], "c": [1, 2, 3, 4]}
    table = pd.concat(
        track.assign(track_id=name, geometry=gpd.points_from_xy(lon, [10] * 4, crs=4326))
        for name, lon in lons.items()
    )
    parts = [[list(p.xy[0]) for p in line.geoms] for line in table.move.to_lines().geometry]
    assert parts == [[lons["a"]], [[-179, -180], [180, 179, 180], [-180, -179, -178]], [lons["c"]]]


@pytest.mark.parametrize("better", [0, 1])
def test_a_line_takes_the_better_of_two_kept_fixes_at_one_time(gdf, better):
    kept = gdf.move.clean_track(remove=False).move.kept()
    copies = [kept, kept.set_geometry(kept.translate(0.001))]
    joined = pd.concat(copy.assign(hdop=1 if n == better else 9) for n, copy in enumerate(copies))
    assert joined.move.to_lines().geom_equals(copies[better].move.to_lines()).all()
