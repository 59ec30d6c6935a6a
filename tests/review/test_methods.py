from dataclasses import replace
from inspect import signature

import pandas as pd
import pytest
from samples import walk

import movecleaner as mc
from movecleaner.review.methods import COSTLY, DETECTORS, methods_text
from movecleaner.weighing.model import shipped_model
from movecleaner.wording import say_distance


def test_the_default_run_is_described_and_cited(gdf):
    cleaned = pd.concat([gdf, gdf.head(2)]).move.clean_track()
    paragraph, *references = cleaned.move.methods.split("\n\n")
    assert (
        f"402 records from 2 tracks with the Python package movecleaner (version {mc.__version__})"
        in paragraph
    )
    assert "set aside first: 2 duplicated." in paragraph
    assert "removed 1 outlier (0.25% of the usable fixes) and kept 399 fixes." in paragraph
    for words in (
        "Every run of one or more fixes that left the track was a candidate",
        "(Frozen), the distance that the animal could cover between fixes (SpeedCap) and",
        "Where doubt was left, it also came from the joint probability",
        f"A model ({cleaned.move.provenance['model']}), fitted to real tags' errors",
        "probability of a gross error exceeded 0.6",
    ):
        assert words in paragraph
    assert not any(words in paragraph for words in ("iterative", "six fixes", "max_skip"))
    assert "Ctcrw" not in paragraph
    for track in cleaned.move.provenance["tracks"].values():
        assert f"{say_distance(track['learned']['speed_cap']['reach_m'])} in 10 min" in paragraph
    assert [reference.split(",")[0] for reference in references] == [
        "Kranstauber",
        "Safi",
        "Shankar",
    ]
    assert "our own" not in paragraph


def test_a_rule_that_counts_flags_claims_no_weighing_and_a_changed_default_is_stated(gdf):
    text = gdf.move.clean_track([mc.Bridge(), mc.Sequential(max_skip=7)], "any").move.methods
    assert "(Sequential: max_skip = 7). Their flags were combined by removing every fix" in text
    assert not any(words in text for words in ("model", "doubt was left", "exceeded"))


def test_the_detectors_that_wait_for_doubt_are_the_costly_ones():
    assert {name for name in DETECTORS if getattr(mc, name).is_costly} == COSTLY


def test_limits_at_different_intervals_range_upwards(gdf):
    run = gdf.move.clean_track().move.provenance
    run["tracks"]["ada"]["learned"]["speed_cap"] |= {"reach_m": 960, "typical_lag_s": 120}
    run["tracks"]["bo"]["learned"]["speed_cap"] |= {"reach_m": 1200, "typical_lag_s": 600}
    assert "from 2 m/s (1.2 km in 10 min) to 8 m/s (960 m in 2 min)" in methods_text(run)


def test_settings_and_a_review_are_stated(gdf):
    fix = gdf.iloc[[7]]
    overrides = fix.assign(lon=fix.geometry.x, lat=fix.geometry.y, action="remove")
    text = gdf.move.clean_track(
        mass={"ada": 3, "bo": 4}, mode="flying", consensus="majority", overrides=overrides
    ).move.methods
    for words in ("mass set for each track", "mode = flying", "majority vote", "Hirt, M. R."):
        assert words in text
    assert "we chose to remove 1 fix," in text


SHEET = pd.DataFrame({"animal": ["ada", "bo"], "start": "2024-05-01 03:00", "fin": "2024-04-30"})
PERIOD = {"track_id": "ada", "timestamp": "start", "until": "2024-05-01"}
# For each setting, a value, and the words that state it.
TAUGHT = replace(shipped_model(), taught_from="cascade-0123abcd")
STATED = {
    "detectors": ([mc.Detour(k=2)], "k = 2"),
    "consensus": ("majority", "majority vote"),
    "v_max": (31, "31 m/s"),
    "mass": (3, "3 kg"),
    "mode": ("running", "running"),
    "state": ("phase", "each behavioural state (phase)"),
    "reference": (walk(300), "300 reference fixes"),
    "overrides": (SHEET.assign(**PERIOD, action="remove"), "we chose to remove 144 fixes"),
    "deployments": (SHEET, "cut to their deployment dates"),
    "off_animal": (False, "No fix was removed for seeming to be off the animal"),
    "max_p_error": (0.35, "0.35"),
    "pool_by": ("phase", "each group (phase)"),
    "model": (TAUGHT, "starting from the package's cascade-0123abcd"),
}
STATED_OF_SHEET = {
    "tz": ("Europe/Berlin", "Europe/Berlin"),
    "start": ("fin", "from fin"),
    "end": ("start", "to start"),
    "drop_after_capture": ("36h", "less the first 36 h after capture"),
}


def test_no_setting_is_missing_from_those_that_must_be_stated(gdf):
    settings = {*signature(gdf.move.clean_track).parameters}
    settings |= {*signature(mc.read_deployments).parameters}
    no_method = {"remove", "n_jobs", "deployment_options", "path", "dayfirst", "track"}
    assert settings - no_method == {*STATED, *STATED_OF_SHEET}


@pytest.mark.parametrize("setting", STATED)
def test_every_setting_that_changes_a_verdict_is_stated(gdf, setting):
    value, words = STATED[setting]
    body = {"mass": 3, "mode": "running"} if setting in ("mass", "mode") else {}
    assert words in gdf.assign(phase="a").move.clean_track(**body | {setting: value}).move.methods
    assert words not in gdf.move.clean_track().move.methods


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
@pytest.mark.parametrize("option", STATED_OF_SHEET)
def test_how_a_sheet_was_read_is_stated_whichever_way_it_came(gdf, option):
    value, words = STATED_OF_SHEET[option]
    direct = gdf.move.clean_track(deployments=SHEET, deployment_options={option: value})
    loaded = gdf.move.clean_track(deployments=mc.read_deployments(SHEET, **{option: value}))
    assert words in direct.move.methods == loaded.move.methods


def test_of_a_restored_period_only_what_came_back_is_counted(gdf):
    text = gdf.move.clean_track(overrides=SHEET.assign(**PERIOD, action="keep")).move.methods
    assert "we chose to keep 1 fix," in text


def test_a_users_own_detector_is_named_and_no_cascade_is_claimed(gdf):
    class Offshore(mc.Detector):
        kind = "geometric"

        def detect(self, track):
            return track.lon, track.lon < 0

    text = gdf.move.flag_outliers(Offshore()).move.methods
    assert "a detector of our own (Offshore)" in text
    assert "cascade" not in text
    assert "removed 0 outliers and kept 400 fixes" in text


def test_every_public_detector_has_its_words():
    public = {name: getattr(mc, name) for name in dir(mc)}
    detectors = {n for n, x in public.items() if isinstance(x, type) and issubclass(x, mc.Detector)}
    assert detectors - set(DETECTORS) == {"Detector", "Cascade", "Limit", "Area"}


@pytest.mark.parametrize("remove", [True, False])
def test_the_counts_follow_the_rows_in_hand(gdf, remove):
    cleaned = gdf.move.clean_track(remove=remove)
    ada = cleaned[cleaned["track_id"] == "ada"].move.methods
    assert "We cleaned 200 records from 1 track" in ada
    assert "removed 1 outlier (0.5% of the usable fixes) and kept 199 fixes" in ada
    some = cleaned.loc[100:249].move.methods
    assert "The 150 records from 2 tracks described here were selected after cleaning" in some
    assert "holds 150 kept fixes" in some
    assert not any(count in some for count in ("400", "399", "outlier ("))


def test_renamed_tracks_are_not_described_by_guess(gdf):
    renamed = gdf.move.clean_track().replace({"track_id": {"ada": "A"}})
    with pytest.raises(mc.InputError, match="does not name"):
        _ = renamed.move.methods


@pytest.mark.filterwarnings("ignore::movecleaner.TrackWarning")
def test_short_tracks_units_and_doubts_are_told_as_they_were(gdf):
    detectors = [mc.SpeedCap(), mc.Detour(), mc.GpsQuality(max_dop=5)]
    text = gdf[:206].assign(hdop=6).move.clean_track(detectors).move.methods
    assert "1 track, with 6 fixes, was too short to judge." in text
    assert (
        "a DOP over 5 or a stated error over 100 m cast doubt on a fix, but did not alone" in text
    )
    assert "v_max = 30 m/s" in gdf.move.clean_track(v_max=30).move.methods
