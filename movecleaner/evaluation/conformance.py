"""Hold a detector to the contract: nothing is altered, and one animal gets one answer."""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.base import clone

from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.run import judge_table
from movecleaner.detectors.base import Detector, run_detector
from movecleaner.detectors.catalogue import default_detectors
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.splitting import split_tracks

SAMPLE_FIXES = 120
FEET_CRS = 2263  # New York's state plane, where the sample animals live.


def check_conformance(detector: Detector) -> None:
    """Check that a detector keeps the contract, on simulated tracks.

    It must leave its parameters, the tracks and the table alone, survive tracks of one to ten
    fixes, and give the same answer whatever the row order, CRS, number of workers or other tracks:
    both alone and in the default cascade. Any column that it asks for is filled with numbers.

    Parameters
    ----------
    detector : Detector
        An instance, fitted or not.

    Raises
    ------
    AssertionError
        Naming the first promise that the detector breaks.

    Examples
    --------
    >>> check_conformance(mc.Bridge())
    """
    table = pd.concat([_animal("a", SAMPLE_FIXES), _animal("b", SAMPLE_FIXES + 1)])
    tiny = pd.concat([_animal(f"tiny {n}", n) for n in range(1, Detector.min_fixes + 1)])
    with warnings.catch_warnings(action="ignore"):
        while (column := _missing_column(detector, table)) is not None:
            for sample in table, tiny:
                sample[column] = sample["error_m"]
        _check_purity(detector, table)
        for method in detector, Cascade([*default_detectors(), detector]):
            _check_invariance(method, table.reset_index(drop=True), detector)
            judge_table(tiny, method, quiet=True)
            judge_table(tiny, method, reference=table, quiet=True)


def _missing_column(detector: Detector, table: gpd.GeoDataFrame) -> object:
    try:
        judge_table(table, detector, quiet=True)
    except MissingColumnError as error:
        if error.column is None or error.column in table.columns:
            raise
        return error.column
    return None


def _check_purity(detector: Detector, table: gpd.GeoDataFrame) -> None:
    track, untouched = (split_tracks(table).tracks[0] for _ in range(2))
    fitted = clone(detector)
    parameters = repr(fitted.get_params())
    _require(fitted.fit([track]) is fitted, detector, "return itself from fit")
    first, second = run_detector(fitted, track), run_detector(fitted, track)
    _require(repr(fitted.get_params()) == parameters, detector, "leave its parameters alone")
    arrays = ("time_s", "lon", "lat", "xyz", "steps_m", "lags_s", "turns_rad")
    same = (np.array_equal(getattr(track, a), getattr(untouched, a), True) for a in arrays)
    _require(all(same), detector, "leave the track alone")
    same_twice = all(np.array_equal(*pair, True) for pair in zip(first, second, strict=True))
    _require(same_twice, detector, "give the same answer twice")


def _check_invariance(method: Detector, table: gpd.GeoDataFrame, detector: Detector) -> None:
    expected = judge_table(table, method, quiet=True)
    variants = {
        "row order": (table.sample(frac=1, random_state=0), None),
        "CRS": (table.to_crs(FEET_CRS), None),
        "other tracks": (table[table["track_id"] == "b"], None),
        "earlier verdicts": (expected, None),
        "number of workers": (table, 2),
    }
    for name, (variant, n_jobs) in variants.items():
        found = judge_table(variant, method, n_jobs=n_jobs, quiet=True)
        wanted = expected.loc[found.index]
        same = found["fix_status"].equals(wanted["fix_status"]) and np.allclose(
            found["outlier_score"], wanted["outlier_score"], equal_nan=True
        )
        _require(same, detector, f"give the same answer whatever the {name}")


def _require(holds: bool, detector: Detector, promise: str) -> None:
    if not holds:
        raise AssertionError(f"{type(detector).__name__} must {promise}.")


def _animal(name: str, n: int) -> gpd.GeoDataFrame:
    """Return a random walk with a few spikes, and every kind of quality column."""
    rng = np.random.default_rng(n)
    lon, lat = rng.normal(0, 0.002, (2, n)).cumsum(axis=1) + np.array([[-73.5], [40.8]])
    lon, lat, _ = WGS84.fwd(lon, lat, rng.uniform(0, 360, n), 30_000.0 * (rng.random(n) < 0.03))
    seconds = pd.to_timedelta(rng.integers(500, 700, n).cumsum(), unit="s")
    return gpd.GeoDataFrame(
        {
            "track_id": name,
            "timestamp": pd.Timestamp("2024-05-01", tz="UTC") + seconds,
            "hdop": rng.gamma(2, 1.5, n),
            "nsat": rng.integers(4, 12, n),
            "error_m": rng.gamma(2, 10, n),
        },
        geometry=gpd.points_from_xy(np.round(lon, 6), np.round(lat, 6), crs=4326),
    )
