"""Find the tracks that a deployment sheet means."""

import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import reduce
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.deployments.file_names import STAMP, tracks_meant
from movecleaner.deployments.proposals import EXPLANATIONS
from movecleaner.deployments.sheet import TAG, Deployments
from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.field_names import free_name
from movecleaner.io.read.deployments import NAMES, read_deployments
from movecleaner.io.spreadsheet import match_names, unescape_formulas
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.tables.verdicts import is_verdict_name
from movecleaner.tracks.screening import MOVEBANK_MARKS
from movecleaner.wording import say_names

WORN_BY = "worn_by"  # Named "animal", this column would be taken for an export's track.
WORD = re.compile(r"\d+|[^\W\d_]+")
# On the fixes, a column of such a name would be taken for the tag's own.
NOT_CARRIED = (
    *(name for names in columns.ALIASES.values() for name in names),
    *(*NAMES, *EXPLANATIONS, *MOVEBANK_MARKS, "manually_marked_valid", "visible", "start", "end"),
)


def load_deployments(
    table: pd.DataFrame, deployments: Any, options: Mapping[str, Any] | None
) -> Deployments | None:
    """Read any sheet with these options of `read_deployments`, and match it to the tracks."""
    if deployments is None and options:
        raise InputError(
            f"{', '.join(options)} can only apply to a deployment sheet. "
            "Give one with deployments= (--deployments)."
        )
    if isinstance(deployments, Deployments | None):
        return deployments
    known = list(signature(read_deployments).parameters)[1:]
    if unknown := set(options or ()) - set(known):
        raise InputError(f"deployment_options has no {unknown.pop()!r}. It has {', '.join(known)}.")
    sheet = read_deployments(deployments, **options or {})
    names = track_codes(columns.track_ids(table))[1]
    if "track_id" in sheet:  # Proposed dates may name an earlier download.
        labels = _labels(sheet["track_id"])
        meant = labels.map(tracks_meant(labels.dropna(), table))
        meant = meant.mask(meant.isin(labels))  # A track with a row of its own needs no other.
        sheet["track_id"] = meant.where(meant.notna(), sheet["track_id"])
    column, owners = _owners(table, sheet, names)
    if unlisted := sorted(set(names) - set(owners)):
        warnings.warn(
            f"The deployment table has no row for {say_names(unlisted)}. "
            "No dates are applied to them.",
            TrackWarning,
            stacklevel=4,
        )
    sheet = sheet.loc[owners.index].reset_index(drop=True)
    periods = sheet[["start", "end"]].apply(lambda times: times.dt.tz_localize(None))
    periods = periods.assign(track_id=owners.to_numpy(), tag=_tags(table, sheet))
    is_by_tag = bool(columns.matching([column], *TAG)) and "track_id" in sheet
    is_within = _respelt(sheet[column], names).isna().any()
    periods["name"] = periods["track_id"]
    if is_by_tag or is_within or not columns.names_animals(table):
        periods["name"] = _new_names(periods, _animals(sheet, column), names)
    if is_by_tag:
        sheet[free_name(WORN_BY, sheet)] = _animals(sheet, "track_id")
    details = _details(sheet, table)
    if (periods["name"] == periods["track_id"]).all():
        return Deployments(periods, details, None)
    if table.attrs.get(columns.FILE_TRACK) and not columns.names_animals(table):
        return Deployments(periods, details, table.attrs[columns.FILE_TRACK])  # We added it.
    return Deployments(periods, details, free_name("track_id", [*table, *details]))


def _owners(
    table: pd.DataFrame, sheet: pd.DataFrame, names: list[str]
) -> tuple[Hashable, pd.Series]:
    """Return the sheet's column that names the most tracks, and the tracks of its rows."""
    # Tags and animals may both be numbered from 1, so a tie goes to the column of the same kind.
    tags = columns.named(sheet, *TAG)
    candidates = tags if columns.matching([columns.track_column(table)], *TAG) else []
    candidates = [*candidates, *columns.named(sheet, "track_id"), *columns.named(sheet, *NAMES)]
    found = {name: _respelt(sheet[name], names).dropna() for name in candidates}
    are_files = not columns.names_animals(table) or not any(map(len, found.values()))
    files = {name for name in names if are_files or STAMP.search(name)}
    for name in [*columns.named(sheet, "track_id", "id", "name"), *tags] if files else ():
        try:
            within = _named_within(sheet[name], sorted(files - set(found[name])))
        except InputError:
            if all(owners.nunique() < len(names) for owners in found.values()):
                raise
        else:
            found[name] = pd.concat([found[name], within])

    def merit(name: Hashable) -> tuple[int, int]:
        """Count tracks, then labels: an animal "8" fits every file named "..._V8" by chance."""
        n_tracks = found[name].nunique()
        return n_tracks, min(sheet[name][found[name].index].nunique(), n_tracks)

    if (owners := found[column := max(found, key=merit)]).empty:
        raise InputError(
            f"The deployment table names none of the tracks, which are {say_names(names)}."
        )
    return column, owners


def _labels(values: pd.Series) -> pd.Series:
    text = unescape_formulas(values.astype(object).map(track_name).astype(str))
    return text.where(values.notna() & (text.str.strip() != ""))


def _respelt(values: pd.Series, names: list[str]) -> pd.Series:
    """Return each label as `names` spells it, or missing."""
    meant = match_names(_labels(values).fillna(""), names)
    return meant.where(meant.isin(names)).astype(object)


def _named_within(values: pd.Series, names: list[str]) -> pd.Series:
    """Return the tracks whose names hold a row's label as whole words: Ada in ``2024_ada_GPS``."""
    rows_of = defaultdict(list)
    for row, label in _labels(values).dropna().items():
        rows_of[tuple(WORD.findall(label.casefold()))].append(row)
    found: list[tuple[Hashable, str]] = []
    for name in names:
        words = tuple(WORD.findall(STAMP.sub(" ", name).casefold()))
        spans = [(a, b) for b in range(len(words) + 1) for a in range(b) if words[a:b] in rows_of]
        # "Ada 2" holds "Ada", and means the longer.
        held = {words[a:b] for a, b in spans if sum(c <= a and b <= d for c, d in spans) == 1}
        if len(held) > 1:
            labels = sorted(str(values[rows_of[label][0]]) for label in held)
            raise InputError(
                f"The track {name!r} could be any of {say_names(labels)} in the deployment table. "
                "Give it the name of one."
            )
        found += [(row, name) for label in held for row in rows_of[label]]
    return pd.Series([name for _, name in found], [row for row, _ in found], dtype=object)


def _tags(table: pd.DataFrame, sheet: pd.DataFrame) -> pd.Series | None:
    """Return the tag of each deployment, as the table spells it, if both name the tags."""
    ours, theirs = columns.named(table, *TAG), columns.named(sheet, *TAG)
    return _respelt(sheet[theirs[0]], track_codes(table[ours[0]])[1]) if ours and theirs else None


def _animals(sheet: pd.DataFrame, otherwise: Hashable) -> pd.Series:
    """Return the animal of each row or, where that is blank, its label in another column."""
    names = [*columns.named(sheet, "track_id", "name"), otherwise]
    return reduce(pd.Series.fillna, (_labels(sheet[n]).str.strip() for n in names)).astype(object)


def _new_names(periods: pd.DataFrame, animal: pd.Series, names: list[str]) -> pd.Series:
    """Name each period after its animal."""
    track = periods["track_id"]
    animal = _respelt(animal, names).fillna(animal)
    is_shared = animal.groupby(track).transform("nunique") > 1
    for name, own in periods.assign(animal=animal)[is_shared].groupby("track_id"):
        own = own.sort_values("start", na_position="first")
        follows = own["start"] >= own["end"].shift()
        if (overlaps := ~follows & (own["animal"] != own["animal"].shift()))[1:].any():
            second = 1 + int(np.argmax(overlaps.to_numpy()[1:]))
            one, other = own["animal"].iloc[second - 1 : second + 1]
            raise InputError(
                f"The deployment table has {name!r} on {one!r} and on {other!r} at once. "
                "Give the time at which it came off the one, and went on the other."
            )
    # Animal 2 must not pass for tag 2, in the table or in choices that were saved earlier.
    clashes = animal.isin(set(names) - set(track[animal == track]))
    return animal.mask(clashes, animal + " (" + track + ")")


def _details(sheet: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return the sheet's other columns, less those that the table has or would misread."""
    left_out = columns.named(sheet, *NOT_CARRIED, *map(str, table.columns))
    details = sheet.drop(columns=[*left_out, *filter(is_verdict_name, sheet)], errors="ignore")
    details = details.dropna(axis="columns", how="all").convert_dtypes()
    # Text would be copied for every fix.
    return details.astype(dict.fromkeys(details.select_dtypes(["string", "object"]), "category"))
