"""From fixes, however they are laid out, to a state on each of the user's rows."""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from samples import ROOT, displace, outliers, perch_and_fly, reference_path

from movecleaner import InputError, TrackWarning, read
from movecleaner.behaviour.track_model import TrackHmm
from movecleaner.errors import MovecleanerWarning

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def birds():
    table = pd.concat([perch_and_fly(), perch_and_fly(seed=1, name="bo")], ignore_index=True)
    leaving = table.groupby("track_id")["state"].shift(-1)
    return table.assign(truth=leaving.map({"perch": 1, "fly": 2}), hour=table["timestamp"].dt.hour)


@pytest.fixture(scope="module")
def model(birds):
    return birds.move.fit_hmm()


def agreement(states, table):
    return (states == table["truth"])[table["truth"].notna()].mean()


def test_each_row_gets_the_state_of_the_step_that_leaves_it(model, birds):
    assert agreement(model.predict(), birds) == 1
    assert np.allclose(model.steps_["step"], birds.move.steps()["distance"], equal_nan=True)
    assert np.allclose(model.steps_["angle"], birds.move.steps()["turn_angle"], equal_nan=True)
    assert "last 10 min" in model.summary()


def test_order_crs_and_index_change_nothing(model, birds):
    other = birds.sample(frac=1, random_state=0).to_crs(3857).set_index("track_id", drop=False)
    before = other.copy()
    refit = other.move.fit_hmm()
    assert refit.log_likelihood_ == pytest.approx(model.log_likelihood_, abs=0.01)
    assert refit.predict().index.equals(other.index)
    assert agreement(refit.predict(), other) == 1
    assert other.equals(before)


def test_many_numbered_animals_keep_their_own_states(birds):
    flock = birds.assign(track_id=birds.index // 80)
    model = flock.move.fit_hmm(2, '~ s(ID, bs="re")')
    leaving = flock.index % 80 < 79
    assert agreement(model.predict()[leaving], flock[leaving]) == 1


def test_an_irregular_track_is_regularised_and_says_at_which_step(birds):
    rng = np.random.default_rng(0)
    late = pd.to_timedelta(rng.integers(0, 40, len(birds)), unit="s")
    patchy = birds.assign(timestamp=birds["timestamp"] + late)[rng.random(len(birds)) > 0.2]
    with pytest.warns(TrackWarning, match="steps of 10 min"):
        model = patchy.move.fit_hmm()
    assert agreement(model.predict(), patchy) > 0.97
    # No step spans a missed fix.
    assert model.steps_["step"].dropna().isin(birds.move.steps()["distance"]).all()


def test_a_longer_interval_gives_every_fix_a_state_and_every_step_one_residual(birds):
    model = birds.move.fit_hmm(interval="30min")
    assert agreement(model.predict(), birds) > 0.9
    assert model.pseudo_residuals()["step"].count() == model.steps_["step"].count() < 410


def test_bursts_are_thinned_to_the_schedule(birds):
    seconds = [pd.Timedelta(seconds=s) for s in range(5)]
    bursts = pd.concat([birds.assign(timestamp=birds["timestamp"] + s) for s in seconds])
    with pytest.warns(TrackWarning, match="steps of 10 min"):
        assert agreement(bursts.move.fit_hmm().predict(), bursts) == 1


def test_a_long_gap_costs_no_rows(birds):
    pause = pd.to_timedelta(np.where(birds.index % 600 >= 300, 300, 0), unit="D")
    model = birds.assign(timestamp=birds["timestamp"] + pause).move.fit_hmm()
    assert (len(model.steps_), model.steps_["step"].count()) == (1200, 1196)


def test_rows_that_cannot_be_placed_have_no_state(model, birds):
    table = birds.copy()
    table.loc[5, "timestamp"] = pd.NaT
    table.loc[45, "geometry"] = None
    table.loc[1199, "track_id"] = "one fix"
    states = model.predict(table)
    assert states.index[states.isna()].tolist() == [5, 1199]
    assert states[45] == 2
    with pytest.warns(TrackWarning, match="'one fix'"):
        table.move.fit_hmm()


def test_the_clock_runs_on_through_a_gap_but_other_covariates_wait(birds):
    table = birds.assign(wind=np.random.default_rng(0).normal(size=len(birds)).cumsum())
    model = table.drop(range(200, 230)).move.fit_hmm(2, '~ hour + wind + s(ID, bs="re")')
    assert (model.steps_["hour"] == birds["hour"]).all()
    assert (model.steps_["wind"][200:230] == table["wind"][199]).all()


def test_the_fitted_steps_keep_a_covariate_named_state(birds):
    table = birds.assign(state=np.where(birds.index % 7 < 3, "Maine", "Vermont"))
    steps = table.move.fit_hmm(2, "~ state").steps_
    assert steps["given_state"].tolist() == table["state"].tolist()
    assert set(steps["state"]) == {1, 2}


def test_a_column_of_ones_own_is_observed(birds):
    height = np.random.default_rng(0).normal(np.where(birds["truth"] == 2, 300, 10), 5)
    model = birds.assign(height=height).move.fit_hmm(distributions={"height": "normal"})
    means = model.coefficients_["estimate"]["height.mean"]
    assert np.allclose(means, [10, 300], atol=1)


def test_clean_track_takes_the_decoded_states(model, birds):
    dirty = displace(birds, 20, 900_000)
    assert outliers(dirty.move.clean_track(state=model.predict(dirty), remove=False)) == [20]


def test_an_uncleaned_table_is_fitted_without_its_outliers():
    study = read(ROOT / "data" / "example.csv")
    storks = study[study.move.track_id != "Cleo"].assign(fix_status="3D")
    before = storks.copy()
    with pytest.warns(match="position noise"), pytest.warns(match="has not been cleaned"):
        model = storks.move.fit_hmm(3)
    found = model.predict_parameters().set_index(["parameter", "state"])["estimate"]
    assert found["step.mean", "3"] == pytest.approx(7560, rel=0.02)
    assert model.predict().index.equals(storks.index)
    assert storks.equals(before)


def test_a_cleaning_is_not_overruled(birds):
    judged = displace(birds, 20, 30_000).move.clean_track(remove=False)
    assert outliers(judged) == [20]
    assert judged.assign(fix_status="kept").move.fit_hmm().steps_["step"].max() > 29_000


@pytest.mark.parametrize("remove", [True, False])
def test_a_restored_fix_stays_in_the_fit_even_on_a_regular_grid(birds, remove):
    fixes = displace(birds, 20, 300_000)
    far = fixes.loc[[20]]
    choice = far[["track_id", "timestamp"]].assign(
        lon=far.geometry.x, lat=far.geometry.y, action="keep"
    )
    reviewed = fixes.move.clean_track(overrides=choice, remove=remove)
    step = reviewed.move.steps()["time_lag"].median()
    for table in (reviewed, reviewed.move.regularize(f"{step:.0f}s")):
        assert table.move.fit_hmm(1).steps_["step"].max() > 290_000


def test_the_manuals_example_converges_on_the_example_study():
    page = (ROOT / "docs" / "behaviour.md").read_text(encoding="utf-8")
    names = {"gdf": read(ROOT / "data" / "example.csv")}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Track '")  # What the cleaning has to say.
        exec(page.split("```python")[1].split("```")[0], names)
    assert names["model"].converged_
    assert set(names["model"].predict(names["gdf"]).dropna()) == {1, 2}


def test_fishers_fixes_give_hmmtmbs_states():
    table = pd.read_csv(reference_path("reference/hmm/fishers_hourly.csv")).dropna(subset="lon")
    fixes = gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat, crs=4326))
    with pytest.warns(TrackWarning, match="3,172 steps of 1 h. Give interval="):
        states = fixes.move.fit_hmm(2, '~ s(hour, bs="cc", k=5, period=24)').predict()
    reference = pd.read_csv(reference_path("reference/hmm/viterbi.csv"))["cyclic"]
    assert (states == reference[table.index]).mean() > 0.995


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": 60}, "with its unit"),
        ({"interval": "1min"}, "No two fixes are 1 min apart"),
        ({"transition": "~ wind"}, "'wind'.*'hour'"),
        ({"distributions": {"height": "normal"}}, "'height'.*'hour'"),
    ],
)
def test_bad_input_is_named(birds, options, message):
    with pytest.raises(InputError, match=message):
        TrackHmm(**options).fit(birds)


def resting_and_walking(rest_m):
    """Return fixes with 10 m of error, whose resting steps are `rest_m` and walking ones 400."""
    rng, n = np.random.default_rng(0), 900
    steps_m = rng.normal(0, np.where(np.arange(n) // 30 % 2, 400, rest_m)[:, None], (n, 2))
    east_m, north_m = (steps_m.cumsum(axis=0) + rng.normal(0, 10, (n, 2))).T
    points = gpd.points_from_xy(4_321_000 + east_m, 3_210_000 + north_m, crs=3035)
    times = pd.date_range("2024-05-01", periods=n, freq="h", tz="UTC")
    return gpd.GeoDataFrame({"timestamp": times}, geometry=points)


@pytest.mark.parametrize("remove", [True, False])
def test_a_state_of_position_noise_is_named(remove):
    clean = resting_and_walking(0).move.clean_track(remove=remove)
    with pytest.warns(MovecleanerWarning, match="State 1 cannot be told from position noise"):
        model = clean.move.fit_hmm(3)
    assert model.noise_[1] > 0.85 > 0.3 > model.noise_[3]
    assert "position noise" in model.summary()
    assert "position noise" in model.methods


def test_short_steps_beyond_the_error_are_no_noise():
    model = resting_and_walking(60).assign(error_95_m=25.0).move.fit_hmm(2)
    assert model.noise_.max() < 0.25
    assert "noise" not in model.summary()
