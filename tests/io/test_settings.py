import pandas as pd
import pytest

import movecleaner as mc
from movecleaner.io.settings import Settings

FORMAT_1 = """\
format = 1

[read]
tz = "Europe/Berlin"
dayfirst = true

[clean]
consensus = "majority"
mode = "flying"
overrides = ["review/first.csv"]
deployments = "reference.csv"
detectors = ["speed_cap", { class = "Bridge", local_ratio = 5.0 }]

[clean.mass]
Ada = 3.5
"007" = 4
"""


def test_a_file_of_format_1_as_notepad_saves_it(tmp_path):
    (tmp_path / "run.toml").write_text(FORMAT_1, encoding="utf-8-sig", newline="\r\n")
    settings = Settings.load(tmp_path / "run.toml")
    assert settings.read == {"tz": "Europe/Berlin", "dayfirst": True}
    assert repr(settings.clean.pop("detectors")) == "[SpeedCap(), Bridge(local_ratio=5.0)]"
    assert settings.clean == {
        "consensus": "majority",
        "mode": "flying",
        "mass": {"Ada": 3.5, "007": 4},
        "overrides": [tmp_path / "review" / "first.csv"],
        "deployments": tmp_path / "reference.csv",
    }


def test_settings_come_back_and_their_folder_can_move(tmp_path):
    (project := tmp_path / "project").mkdir()
    speeds = pd.Series({'</script>"x.y': 5.5, 7.0: 8})
    clean = {"v_max": speeds, "detectors": [mc.Detour(k=2)], "overrides": project / "a.csv"}
    Settings({"crs": 32632, "time": None}, clean).save(project / "run.toml")
    moved = project.rename(tmp_path / "moved")
    settings = Settings.load(moved / "run.toml")
    assert settings.read == {"crs": 32632}
    assert settings.clean["v_max"] == {'</script>"x.y': 5.5, "7": 8}
    assert settings.clean["detectors"][0].get_params() == mc.Detour(k=2).get_params()
    assert settings.files() == [moved / "a.csv"]


@pytest.mark.parametrize(
    "clean",
    [{"consensus": len}, {"state": pd.Series(["rest"])}, {"overrides": pd.DataFrame({"a": [1]})}],
)
def test_what_a_file_cannot_hold_is_refused(tmp_path, clean):
    with pytest.raises(mc.InputError, match="which a file cannot"):
        Settings(clean=clean).save(tmp_path / "run.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[clean]\nvmax = 3", "no setting 'vmax'. It has detectors, consensus, v_max"),
        ("v_max = 3", "outside"),
        ("[clean]\nv_max = 3,5", "line 2.*decimals with a point"),
        ("[clean]\nv_max = -1", "v_max is -1"),
        ("[clean]\noverrides = 3", "Give text"),
        ("[read]\ndayfirst = 'no'", "true or false"),
        ("[clean]\ndetectors = ['kalman']", "no detector 'kalman'. Give one of Area"),
        ("[clean]\ndetectors = [{class = 'Detour', size = 2}]", "no parameter 'size'"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_faulty_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(mc.InputError, match=message):
        Settings.load(tmp_path / "run.toml").check()


def test_a_date_and_a_time_as_a_list(tmp_path):
    settings = Settings(read={"time": ["Date", "Time"]})
    assert Settings.load(settings.save(tmp_path / "run.toml")) == settings
