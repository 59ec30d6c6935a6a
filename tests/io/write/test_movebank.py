import pandas as pd
import pytest
from samples import reference_path, two_animals

import movecleaner as mc
from movecleaner.io.write.movebank import hand_back

OURS = "import-marked-outlier"


def cells_of(path):
    rows = pd.read_csv(path, dtype=str, keep_default_na=False, header=None)
    return rows[1:].set_axis(rows.iloc[0].tolist(), axis="columns").reset_index(drop=True)


@pytest.fixture
def study():
    """A Movebank download as text. Row 50 is a spike."""
    fixes = two_animals()
    return pd.DataFrame(
        {
            "event-id": (fixes.index + 10**10).astype(str),
            "visible": "true",
            "timestamp": fixes["timestamp"].dt.strftime("%Y-%m-%d %H:%M:%S.000"),
            "location-long": fixes.geometry.x.map("{:.8f}".format),
            "location-lat": fixes.geometry.y.map("{:.8f}".format),
            "comments": ["NA", 'a, "b"', "'=1", " é "] * 100,
            "gps:satellite-count": ["9", ""] * 200,
            "manually-marked-outlier": "",
            "manually-marked-valid": "",
            "individual-local-identifier": fixes["track_id"].replace({"ada": "007", "bo": "=1+1"}),
        }
    )


@pytest.fixture
def handed_back(tmp_path):
    def run(study, change=lambda judged: judged, **settings):
        study.to_csv(source := tmp_path / "study.csv", index=False)
        judged = mc.read(source).move.clean_track(remove=False, **settings)
        return cells_of(hand_back(change(judged), tmp_path / "marked.csv", source))

    return run


def where(cells, column, word):
    return cells.index[cells[column] == word].tolist()


def test_only_the_flags_change(study, handed_back):
    study.loc[7, "timestamp"] = "unset"
    cells = handed_back(study, lambda judged: judged.iloc[::-1])
    assert where(cells, OURS, "true") == where(cells, "visible", "false") == [50]
    pd.testing.assert_frame_equal(
        cells.drop(columns=[OURS, "visible"]), study.drop(columns="visible"), check_dtype=False
    )


def test_earlier_marks_stay_and_a_valid_fix_is_protected(study, handed_back):
    study[OURS] = ""
    study.loc[1, "manually-marked-outlier"] = "true"  # With a stale `visible`.
    study.loc[2, [OURS, "visible"]] = "true", "false"
    study.loc[3, "visible"] = "false"  # By a mark that the download left out.
    study.loc[4, [OURS, "manually-marked-valid", "visible"]] = "true", "true", "false"
    study.loc[50, "manually-marked-valid"] = "true"
    cells = handed_back(study)
    assert where(cells, "visible", "false") == [1, 2, 3]
    pd.testing.assert_frame_equal(
        cells.drop(columns="visible"), study.drop(columns="visible"), check_dtype=False
    )


def test_a_reviewer_lifts_our_mark_but_not_a_manual_one(study, handed_back, caplog):
    study[OURS] = ""
    study.loc[1, ["manually-marked-outlier", "visible"]] = "true", "false"
    study.loc[2, [OURS, "visible"]] = "true", "false"
    names = {"individual-local-identifier": "track_id", "location-long": "lon"}
    overrides = study.loc[[1, 2]].rename(columns=names | {"location-lat": "lat"})
    cells = handed_back(study, overrides=overrides.assign(action="keep"))
    assert where(cells, "visible", "false") == [1, 50]
    assert where(cells, OURS, "true") == [50]
    assert "outrank 1 of the overrides" in caplog.text


def test_the_new_column_is_spelled_like_the_others(study, handed_back):
    study = study.assign(visible="TRUE").rename(columns=lambda name: name.replace("-", "."))
    assert where(handed_back(study), "import.marked.outlier", "TRUE") == [50]


def test_rows_that_were_left_out_come_back_unchanged(study, handed_back):
    cells = handed_back(study, lambda judged: judged.iloc[40:60])
    assert (len(cells), where(cells, OURS, "true")) == (400, [50])


def test_a_renumbered_table_is_refused(study, handed_back):
    with pytest.raises(mc.InputError, match="index does not number the rows"):
        handed_back(study, lambda judged: judged.iloc[::-1].reset_index(drop=True))


def test_without_a_source_the_tables_own_values_are_written(gdf, tmp_path):
    judged = gdf.assign(satellites=[9, None] * 200).move.clean_track(remove=False)
    cells = cells_of(hand_back(judged, tmp_path / "marked.csv"))
    assert cells.loc[0].tolist() == [
        *("ada", "2024-05-01 00:00:00.000", "9", "8", "47"),
        *("false", "true"),
    ]
    assert where(cells, OURS, "true") == [50]


def test_files_that_name_no_animal_gain_a_column_that_does(study, tmp_path):
    sources = [tmp_path / "ada.csv", tmp_path / "bo.csv"]
    for source, rows in zip(sources, (study[:200], study[200:]), strict=True):
        rows.drop(columns="individual-local-identifier").to_csv(source, index=False)
    judged = mc.read(sources).move.clean_track(remove=False)
    cells = cells_of(hand_back(judged, tmp_path / "marked.csv", sources))
    assert cells["track_id"].tolist() == ["ada"] * 200 + ["bo"] * 200


def test_it_needs_verdicts(gdf, tmp_path):
    with pytest.raises(mc.InputError, match="remove=False"):
        hand_back(gdf, tmp_path / "marked.csv")


@pytest.mark.filterwarnings("ignore::movecleaner.errors.MovecleanerWarning")
@pytest.mark.parametrize(
    "name", ["dots", "excel_resaved", "hyphen_argos", "hyphen_eobs", "hyphen_gps", "underscores"]
)
def test_real_downloads_come_back_cell_for_cell(name, tmp_path):
    source = reference_path(f"files/movebank_{name}.csv")
    judged = mc.read(source, dayfirst=False).move.clean_track(remove=False)
    before, after = cells_of(source), cells_of(hand_back(judged, tmp_path / "marked.csv", source))
    others = [column for column in before if column not in ("visible", OURS)]
    pd.testing.assert_frame_equal(after[others], before[others])


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_folder_with_reference_data_is_still_copied_exactly(study, tmp_path):
    (folder := tmp_path / "download").mkdir()
    study.to_csv(folder / "study.csv", index=False)
    (folder / "reference.csv").write_text("animal-id,deploy-on-date\n007,2024-05-01")
    (folder / "empty.csv").touch()
    judged = mc.read(folder).move.clean_track(remove=False)
    cells = cells_of(hand_back(judged, tmp_path / "marked.csv", folder))
    assert cells["comments"].tolist() == study["comments"].tolist()


def test_marks_that_a_german_spreadsheet_saved(study, handed_back):
    study["visible"] = "WAHR"
    study.loc[20, ["visible", "manually-marked-outlier"]] = "FALSCH", "WAHR"
    study.loc[50, "manually-marked-valid"] = "WAHR"
    cells = handed_back(study)
    assert where(cells, "visible", "FALSE") == [20]
    assert where(cells, "manually-marked-outlier", "TRUE") == [20]
    assert set(cells[OURS]) == {"FALSE"}
