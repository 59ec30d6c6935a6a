"""Check by the positions which column names the animals: none is in two places at once."""

from collections.abc import Hashable
from enum import IntEnum

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints
from movecleaner.errors import InputError
from movecleaner.tables import columns, words
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.verdicts import without_verdicts
from movecleaner.tracks.clock import days
from movecleaner.tracks.geodesy import to_xyz

# A column tells animals apart if its values take turns, and if following each value alone makes
# the path this many times shorter. If it makes the path as much longer, they share one animal.
PATH_RATIO = 5.0
SWITCH_SHARE = 0.1
BREAK_RATIO = 20.0  # A step or a lag so many times the usual is no part of a track.
LEAST_FIXES = 5  # Of a label, on average. Rarer labels are measurements.
# Labels are apart if, at so many changes of label, the step is this many times the usual.
LEAST_SWITCHES, FAR_RATIO = 20, 2.0
SAMPLE_FIXES = 5000
NO_LABELS = ["geometry", "bool", "datetime", "datetimetz", "timedelta"]
IDENTIFIER_WORDS = {"id", "name", "bird", "animal", "individual", "ring", "band", "tag", "collar"}


class Verdict(IntEnum):
    """Whether the labels in a column are different animals."""

    no = 0
    perhaps = 1
    yes = 2


def check_animals(table: gpd.GeoDataFrame, track: Hashable) -> None:
    """Raise if the guessed column `track` plainly joins several animals, or splits one."""
    if columns.matching([track], "individual_local_identifier"):  # Movebank's word is final.
        return
    names = without_verdicts(table.iloc[:1]).select_dtypes(exclude=NO_LABELS).columns
    if not (others := [name for name in names if name != track and _is_identifier(name)]):
        return
    times = columns.utc_times(table).reset_index(drop=True).where(table.geometry.notna().array)
    sample = table.iloc[times.dropna().nsmallest(SAMPLE_FIXES).index]
    points, own = to_xyz(*lon_lat(sample)), pd.factorize(sample[track])[0]
    rows = np.flatnonzero(np.isfinite(points[:, 0]) & (own >= 0))
    own, points = own[rows], points[rows]
    path_m = _path_m(points, own)
    for name in others:
        codes, distinct = pd.factorize(sample[name].iloc[rows].astype(str))
        if len(distinct) > len(rows) / 10:
            continue
        pairs = own * len(distinct) + codes
        switches = np.count_nonzero(np.diff(pairs[np.argsort(own, kind="stable")]))
        if (
            switches >= SWITCH_SHARE * len(rows)
            and path_m > PATH_RATIO * _path_m(points, pairs) > 0
        ):
            raise several_animals(name, f"{track!r} would put one animal in two places")
        is_vague = columns.plain_name(track) in columns.MAY_LABEL_ROWS
        if is_vague and path_m > PATH_RATIO * _path_m(points, codes) > 0:
            raise InputError(f"The tracks in {track!r} take turns along one path. {_advice(name)}")


def several_animals(
    name: Hashable, found: str = "No track column was recognised", if_not: str = ""
) -> InputError:
    """Return the question whether a column holds the animals."""
    doubt = f"{found}, but {name!r} seems to tell several animals apart."
    return InputError(f"{doubt} {_advice(name)} {if_not}".strip())


def _advice(name: Hashable) -> str:
    return (
        f"Name the animals' column with track={name!r} in movecleaner.read (--track), "
        f"or with gdf.move.set_columns(track={name!r})."
    )


def label_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the columns that might name animals: their values repeat, and measure nothing."""
    names = without_verdicts(table.iloc[:1]).select_dtypes(exclude=NO_LABELS).columns
    known = {n for role in columns.QUALITY_ROLES for n in columns.quality_names(names, role)}
    found = []
    for name in names:
        if name not in known and words.NO_ANIMAL.isdisjoint(words.words(name)):
            labels = table[name].dropna().astype(str).drop_duplicates()
            is_few = 1 < len(labels) <= len(table) / LEAST_FIXES and {*labels} != {"0", "1"}
            if is_few and not labels.str.match(r"-?\d*[.,]\d*[1-9]|\d+[-/:]\d+[-/:]\d").any():
                found.append(name)
    return found


def find_animals(
    table: gpd.GeoDataFrame, files: Ints | None = None
) -> tuple[Hashable | None, Verdict]:
    """Return a column of any name that splits a table, or its `files`, into separate tracks."""
    rows = np.sort(np.random.default_rng(0).permutation(len(table))[:SAMPLE_FIXES])
    if not (names := label_columns(sample := table.iloc[rows])):
        return None, Verdict.no
    points, day = to_xyz(*lon_lat(sample)), days(columns.utc_times(sample).dt.tz_localize(None))
    usable = np.isfinite(points[:, 0] + day)
    points, day, sample = points[usable], day[usable], sample[usable]
    groups = np.zeros(len(day), dtype=int) if files is None else files[rows][usable]
    best, verdict = None, Verdict.no
    # From coarse to fine: a site may hold several animals, but an animal's trips do not overlap.
    for name in sorted(
        names, key=lambda n: (sample[n].astype(str).nunique(), not _is_identifier(n))
    ):
        labels = pd.factorize(sample[name].astype(str).fillna(""))[0]
        is_name = _is_identifier(name) or not pd.api.types.is_numeric_dtype(sample[name])
        found = _judge(points, day, groups, labels, is_name)
        if sample[name].isna().any():  # Its rows without a label would be lost.
            found = min(found, Verdict.perhaps)
        if found > verdict or found == Verdict.yes:
            best, verdict = name, found
        if found == Verdict.yes:
            groups = groups * len(labels) + labels
    return best, verdict


def _judge(points: Floats, day: Floats, groups: Ints, labels: Ints, is_name: bool) -> Verdict:
    """Compare the steps from one label to another with those that each label takes alone."""
    labels = np.unique(groups * len(labels) + labels, return_inverse=True)[1]
    one, other = _steps(day, groups)
    one, other = (ends[labels[one] != labels[other]] for ends in (one, other))
    start, end = _steps(day, labels)
    if not len(one) or len(start) < len(day) * (1 - 1 / LEAST_FIXES):
        return Verdict.no
    across_m, lags = np.linalg.norm(points[other] - points[one], axis=1), day[other] - day[one]
    own_m = pd.Series(np.linalg.norm(points[end] - points[start], axis=1)).groupby(labels[end])
    usual_m = own_m.mean().reindex(range(labels.max() + 1)).replace(0, np.nan).to_numpy()
    ratios = np.nan_to_num(across_m / np.maximum(usual_m[labels[one]], usual_m[labels[other]]))
    n_labels = labels.max() + 1
    if len(one) == n_labels - len(np.unique(groups)):  # One after the other.
        is_gap = lags > BREAK_RATIO * np.median(day[end] - day[start])
        is_jump = ratios > BREAK_RATIO
        is_break = (is_jump | is_gap) if is_name else (is_jump & is_gap)
        return Verdict.perhaps if is_break.mean() > 0.5 and not np.ptp(groups) else Verdict.no
    if not np.median(across_m):  # The same fixes again.
        return Verdict.no
    are_in_blocks = np.count_nonzero(np.diff(labels)) < max(n_labels, len(one) / PATH_RATIO)
    are_at_once = np.count_nonzero(lags == 0) > SWITCH_SHARE * len(day)
    are_apart = np.median(ratios) > PATH_RATIO and len(one) >= LEAST_SWITCHES
    are_far = np.median(ratios) > FAR_RATIO
    if (are_in_blocks and (are_at_once or are_far)) or (are_at_once and are_apart):
        return Verdict.yes
    # Birds of one colony are far apart only some of the time.
    are_often_far = np.quantile(ratios, 0.75) > FAR_RATIO and len(one) >= LEAST_SWITCHES
    is_hinted = is_name and (are_at_once or are_often_far)
    return Verdict.perhaps if are_in_blocks or are_apart or is_hinted else Verdict.no


def _steps(day: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """Return the rows at which each label's steps start and end."""
    order = np.lexsort([day, labels])
    is_step = np.diff(labels[order]) == 0
    return order[:-1][is_step], order[1:][is_step]


def _is_identifier(name: Hashable) -> bool:
    own = set(columns.plain_name(name).split("_"))
    return bool(own & IDENTIFIER_WORDS or columns.matching([name], *columns.ALIASES["track"]))


def _path_m(points: Floats, labels: Ints) -> float:
    """Return the length of the paths that follow each label alone."""
    start, end = _steps(np.arange(len(labels), dtype=float), labels)
    return float(np.linalg.norm(points[end] - points[start], axis=1).sum())
