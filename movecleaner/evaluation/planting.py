"""Lay known errors on clean tracks, with the simulator that the cascade learned from."""

import json
import logging
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from movecleaner.arrays import Floats
from movecleaner.checks import check_choice, check_count
from movecleaner.errors import InputError
from movecleaner.evaluation.gross import Recipe, displacements
from movecleaner.evaluation.truth import PLANTED, PLANTING, classes_of, is_error
from movecleaner.learning import tags
from movecleaner.learning.calibration import tag_errors
from movecleaner.learning.case import Case, Random, heading, moved
from movecleaner.learning.faults import FAULTS
from movecleaner.learning.simulator import SHORTEST_FIXES
from movecleaner.statespace.smoothing.model import fit_track
from movecleaner.tables import columns, verdicts
from movecleaner.tables.quality import class_columns, quality_arrays, quality_columns
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track

# Rounded from tests of real tags: in the open a few fixes in 1,000 are over 200 m off, and under
# trees a few in 100. Half of those are under 400 m, and a few are many kilometres.
GPS_KINDS = {
    "gps": {"noise_m": 6.0, "rate": 0.012, "power": 1.0},
    "open_sky": {"noise_m": 3.0, "rate": 0.003, "power": 1.3},
    "forest_collar": {"noise_m": 10.0, "rate": 0.03, "power": 1.1},
}
KINDS = (*GPS_KINDS, "faulty_gps", "argos", "gross")
FAULTS_A_TRACK = 3
ARGOS_DRAWS = 40  # Enough to draw a tag of the user's make, which is one in eight or more.
USUAL_REPORTS = ("dop", "satellites", "argos_class")  # Others only if the user's tag has them.

logger = logging.getLogger("movecleaner")


def plant_errors(
    table: gpd.GeoDataFrame, like: Any, gross: Mapping[str, Any], random_state: int
) -> gpd.GeoDataFrame:
    """Return a copy of `table` with errors, and with its truth. See `gdf.move.plant_errors`."""
    check_count("random_state", random_state, least=0)
    tag = _tag(like, {name: value for name, value in gross.items() if value is not None})
    was_cleaned = verdicts.PROVENANCE in table.attrs or verdicts.has_verdicts(table)
    if verdicts.has_verdicts(table):  # Errors that were there before would pass for good fixes.
        table = verdicts.without_verdicts(table[verdicts.is_kept(table)])
    study = split_tracks(table)
    if PLANTED in table.columns:
        raise InputError(f"The table already has a column {PLANTED!r}. Start from the clean one.")

    truth = np.column_stack([study.lon, study.lat])
    fixes, classes, reports = truth.copy(), np.full(len(table), None), {}
    kinds = set()
    for track, rows in zip(study.tracks, study.rows, strict=True):
        # Seeded by name, so that an animal gets the same errors whatever else the table holds.
        rng = np.random.default_rng([random_state, zlib.crc32(track.id.encode())])
        if isinstance(tag, Recipe):
            offsets_m, classes[rows] = displacements(track, tag, rng)
            fixes[rows] = moved(truth[rows], offsets_m)
        elif len(track) >= SHORTEST_FIXES:
            own = tag or ("argos" if is_argos(track).mean() > 0.5 else "gps")
            kinds.add(own if isinstance(own, str) else "tests")
            case = _with_errors(track, own, rng)
            truth[rows], fixes[rows], classes[rows] = case.truth, case.fixes, classes_of(case)
            for role, values in case.quality.items():
                blank = None if role == "argos_class" else np.nan
                if role not in reports:
                    reports[role] = np.full(len(table), blank)
                reports[role][rows] = values

    is_planted = is_error(classes)
    is_moved = is_planted if isinstance(tag, Recipe) else pd.notna(classes)
    planted = _with_reports(table, reports, study.lat) if kinds else table
    planted = planted.assign(is_planted=is_planted, planted_class=pd.Categorical(classes))
    planted["true_lon"], planted["true_lat"] = truth.T
    points = table.geometry.array.copy()
    new = gpd.points_from_xy(*fixes[is_moved].T, crs=4326).to_crs(table.crs)
    heights = points[is_moved].z
    points[is_moved] = np.where(np.isnan(heights), new, shapely.points(new.x, new.y, heights))
    planted[table.geometry.name] = points
    planted.attrs.pop(verdicts.PROVENANCE, None)
    had = {role for track in study.tracks for role in track.quality}
    record = {"kinds": sorted(kinds) or ["gross"], "seed": int(random_state)}
    record |= {"was_cleaned": was_cleaned, "new_reports": sorted(reports.keys() - had)}
    record["was_smoothed"] = bool(kinds) and any(is_coarse(t).any() for t in study.tracks)
    planted.attrs[PLANTING] = json.dumps(record)
    logger.info(f"Planted gross errors in {is_planted.sum():,} of {len(table):,} rows.")
    return planted


def _tag(like: Any, gross: Mapping[str, Any]) -> Recipe | tags.TagErrors | str | None:
    if isinstance(like, pd.DataFrame):
        like = tag_errors(like)
    elif like is not None:
        check_choice("like", like, KINDS)
    if gross and like not in (None, "gross"):
        raise InputError(
            f"{next(iter(gross))} is for like='gross'. A tag's errors have sizes of their own."
        )
    return Recipe(**gross) if gross or like == "gross" else like


def _with_errors(track: Track, tag: tags.TagErrors | str, rng: Random) -> Case:
    truth = np.column_stack([track.lon, track.lat])
    if is_coarse(track).any():  # Such fixes are kilometres off, so they are no truth.
        plane, fit = fit_track(track)
        truth = np.column_stack(plane.degrees(fit.positions))
    case = Case.of(track.time_s, truth)
    if tag == "argos":
        for _ in range(ARGOS_DRAWS):
            drawn = tags.by_argos(replace(case), rng)
            if _argos_make(drawn.quality) == _argos_make(track.quality):
                break
        return drawn
    if isinstance(tag, str):
        errors = tags.invented_gps(case, rng, **GPS_KINDS.get(tag, GPS_KINDS["gps"]))
        known = {*USUAL_REPORTS, *track.quality}
        case.quality = {role: values for role, values in errors.quality.items() if role in known}
        case.fixes = moved(truth, errors.offsets_m)
    else:
        n_tests = len(tag.offsets_m)
        laps, rows = np.divmod(rng.integers(n_tests) + np.arange(len(case)), n_tests)
        case.quality = {role: values[rows] for role, values in tag.quality.items()}
        case.fixes = moved(truth, tag.offsets_m[rows] * heading(rng, laps[-1] + 1)[laps])
    if "height_m" in case.quality:
        true_m = track.quality.get("height_m", tags.heights_m(case, rng))
        case.quality["height_m"] = (case.quality["height_m"] + true_m).round()
    for _ in range(FAULTS_A_TRACK * (tag == "faulty_gps")):
        faulty = list(FAULTS)[rng.integers(len(FAULTS))](case.take(np.arange(len(case))), rng)
        if np.array_equal(faulty.time_s, case.time_s):  # The user's rows and times must stay.
            case = faulty
    return case


def _argos_make(quality: Mapping[str, Any]) -> tuple[bool, bool]:
    """Say whether a tag reports ellipses, and whether it makes GPS fixes too."""
    return "semi_major_m" in quality, "G" in quality.get("argos_class", ())


def _with_reports(
    table: gpd.GeoDataFrame, reports: Mapping[str, Any], lat: Floats
) -> gpd.GeoDataFrame:
    """Replace what the real tag said, which is not about these errors."""
    old = {role: list(quality_columns(table, role)) for role in columns.QUALITY_ROLES}
    old["argos_class"] = list(class_columns(table))
    planted = table.drop(columns=[name for names in old.values() for name in names])
    for role, values in reports.items():  # The other roles' own names may state another unit.
        name = old[role][0] if old[role] and role in (*USUAL_REPORTS, "fix_type") else role
        if role == "fix_type" and old[role]:  # In the tag's own words, such as "3D".
            words = dict(zip(quality_arrays(table, lat)[role], table[name], strict=True))
            values = [words.get(value, value) for value in values]
        planted[name] = values
    return planted
