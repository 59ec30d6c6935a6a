"""A user's tests of tags at known sites, as errors that the simulator can lay on tracks."""

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, runs
from movecleaner.errors import InputError
from movecleaner.learning.tags import TagErrors
from movecleaner.tables.columns import named
from movecleaner.tables.quality import quality_arrays
from movecleaner.tables.verdicts import without_verdicts
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.sensors import is_coarse
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track

TRUE_LON = ("true_lon", "true_long", "true_longitude", "site_lon", "site_long", "site_longitude")
TRUE_LAT = ("true_lat", "true_latitude", "site_lat", "site_latitude")
SITE = ("site", "site_id", "site_name", "test_site")
FEWEST_FIXES = 50  # Fewer would come round again and again along a track.
FEWEST_AT_SITE = 5  # For a median to stand for the site.
# A tag that is this far from its site for most of its fixes, or for so many in a row, is elsewhere.
ELSEWHERE_M, ELSEWHERE_COARSE_M, ELSEWHERE_FIXES = 200.0, 10_000.0, 30


def tag_errors(tests: gpd.GeoDataFrame) -> TagErrors:
    """Return the errors of tags that lay at known sites, tag after tag, in order of time.

    Parameters
    ----------
    tests : GeoDataFrame
        The fixes, with their quality columns. The site is in ``true_lon`` and ``true_lat``, in
        degrees. Where those are absent or blank, it is the median position of each tag, or of each
        tag and ``site``.

    Examples
    --------
    >>> lat = np.where(np.arange(400) == 7, 47.01, 47.0)
    >>> errors = tag_errors(gdf.set_geometry(gpd.points_from_xy([8.0] * 400, lat, crs=4326)))
    >>> errors.offsets_m[6:9].imag.round()
    array([   0., 1112.,    0.])
    """
    study = split_tracks(tests := without_verdicts(tests))
    given, labels = true_positions(tests), np.zeros(len(tests), dtype=int)
    for name in named(tests, *SITE)[:1]:
        labels = pd.factorize(tests[name])[0]
    offsets_m, sites = np.full(len(tests), np.nan, dtype=complex), np.zeros(len(tests), dtype=int)
    for track, rows in zip(study.tracks, study.rows, strict=True):
        site = np.where(np.isnan(given[rows]), _median_sites(track, labels[rows]), given[rows])
        bearing, _, metres = WGS84.inv(site[:, 0], site[:, 1], track.lon, track.lat)
        _check_site(track, metres)
        offsets_m[rows] = metres * np.exp(1j * np.radians(90 - bearing))
        sites[rows] = sites.max() + 1 + pd.factorize(site @ [1, 1j])[0].clip(0)
    order = np.concatenate([np.empty(0, dtype=int), *study.rows])
    if len(order := order[~np.isnan(offsets_m[order])]) < FEWEST_FIXES:
        raise InputError(
            f"The tests hold {len(order)} usable fixes at known sites. Give {FEWEST_FIXES} or more."
        )
    quality = {name: values[order] for name, values in quality_arrays(tests, study.lat).items()}
    if "height_m" in quality:
        quality["height_m"] = quality["height_m"] - _medians(quality["height_m"], sites[order])
    return TagErrors(offsets_m[order], quality)


def true_positions(table: pd.DataFrame) -> Floats:
    """Return each row's ``true_lon`` and ``true_lat``, or NaN."""
    names = [*named(table, *TRUE_LON)[:1], *named(table, *TRUE_LAT)[:1]]
    if not names:
        return np.full((len(table), 2), np.nan)
    if len(names) == 1:
        raise InputError(f"The table has {names[0]!r} alone. Give both true_lon and true_lat.")
    degrees = table[names].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    is_filled = table[names].astype("string").fillna("").map(str.strip).to_numpy() != ""
    if (is_wrong := is_filled & ~(np.abs(degrees) <= [360, 90])).any():
        row, column = np.argwhere(is_wrong)[0]
        raise InputError(
            f"{names[column]!r} holds {table[names[column]].iloc[row]}. Give degrees on WGS 84."
        )
    return np.where(np.isnan(degrees).any(axis=1, keepdims=True), np.nan, degrees)


def _medians(values: Floats, groups: Ints) -> Floats:
    by_group = pd.Series(values).groupby(groups)
    medians = by_group.transform("median").where(by_group.transform("count") >= FEWEST_AT_SITE)
    return medians.to_numpy()


def _median_sites(track: Track, labels: Ints) -> Floats:
    lon = (track.lon - track.lon[0] + 180) % 360 - 180 + track.lon[0]
    return np.column_stack([_medians(lon, labels), _medians(track.lat, labels)])


def _check_site(track: Track, off_m: Floats) -> None:
    """Raise if the tag moved, since the journey would be taken for its errors."""
    is_away = off_m > np.where(is_coarse(track), ELSEWHERE_COARSE_M, ELSEWHERE_M)
    starts, stops = runs(is_away)
    longest = (stops - starts).max(initial=0)
    if longest >= ELSEWHERE_FIXES or (len(track) >= ELSEWHERE_FIXES and is_away.mean() > 0.5):
        raise InputError(
            f"The tag {track.id!r} did not stay at its site: {is_away.sum():,} of {len(track):,} "
            f"fixes are far from it, {longest:,} of them in a row. Give only the fixes made "
            "at rest. If it lay at several sites, add a column site, or true_lon and true_lat."
        )
