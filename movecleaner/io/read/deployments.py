"""Read when each tag was put on and came off."""

import warnings

import numpy as np
import pandas as pd

from movecleaner.cleaning.deployments import TAG
from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.files import PathLike
from movecleaner.io.read.tables import read_text_table
from movecleaner.io.read.times import parse_times
from movecleaner.io.spreadsheet import match_names, to_cells, unescape_formulas
from movecleaner.tracks import columns
from movecleaner.tracks.study import track_codes, track_name

# Spelled as `plain_name` gives them, with Movebank's reference data first.
ANIMAL = ("animal_id", "animal_local_identifier", "individual_local_identifier", "individual_id")
NAMES = (*ANIMAL, "track_id", "animal", "id", "deployment_id", "deployment_local_identifier", *TAG)
ON = ("deploy_on_date", "deploy_on_timestamp", "deploy_on", "on", "start")
OFF = ("deploy_off_date", "deploy_off_timestamp", "deploy_off", "off", "end")
NAMES_SHOWN = 5


def match_deployments(deployments: pd.DataFrame | PathLike, table: pd.DataFrame) -> pd.DataFrame:
    """Return the periods of a table's tracks and tags, as `outside_deployments` takes them."""
    if not isinstance(deployments, pd.DataFrame):
        deployments = read_text_table(deployments)
    deployments = deployments.reset_index(drop=True)
    if not (columns.named(deployments, *NAMES) and columns.named(deployments, *ON, *OFF)):
        raise InputError(
            "A deployment table needs the columns animal-id (or tag-id), deploy-on-date and "
            f"deploy-off-date, but this one has {columns.describe_columns(deployments)}."
        )
    names = track_codes(columns.track_ids(table))[1]
    owner = _owners(table, deployments, names)
    on, off = _periods(deployments[owner >= 0], names, owner)
    if unlisted := [names[number] for number in np.setdiff1d(range(len(names)), owner)]:
        warnings.warn(
            f"The deployment table has no row for {_some(unlisted)}. Their fixes all stay in.",
            TrackWarning,
            stacklevel=5,
        )
    periods = {"track_id": np.array(names)[owner], "tag": _tags(table, deployments)}
    return pd.DataFrame(periods)[owner >= 0].assign(start=on, end=off)


def _owners(table: pd.DataFrame, deployments: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return each deployment's track, or -1, by the column that names the most tracks."""
    # Tags and animals may both be numbered from 1, so a tie goes to the column of the same kind.
    by_tag = columns.plain_name(columns.track_column(table)) in TAG
    candidates = columns.named(deployments, *TAG) if by_tag else []
    candidates += columns.named(deployments, *NAMES)
    owners = [_places(deployments[column], names) for column in candidates]
    owner = max(owners, key=lambda places: len(set(places) - {-1}))
    if (owner < 0).all():
        raise InputError(
            f"The deployment table names none of the tracks, which are {_some(names)}."
        )
    return owner


def _tags(table: pd.DataFrame, deployments: pd.DataFrame) -> np.ndarray | None:
    """Return the tag of each deployment, as the table spells it, if both name the tags."""
    ours, theirs = columns.named(table, *TAG), columns.named(deployments, *TAG)
    if not (ours and theirs):
        return None
    names = track_codes(table[ours[0]])[1]
    return np.array([*names, None])[_places(deployments[theirs[0]], names)]


def _places(labels: pd.Series, names: list[str]) -> np.ndarray:
    typed = unescape_formulas(labels.map(track_name).astype(str))
    return np.where(labels.isna(), -1, pd.Index(names).get_indexer(match_names(typed, names)))


def _periods(
    deployments: pd.DataFrame, names: list[str], owner: np.ndarray
) -> tuple[pd.Series, pd.Series]:
    """Return the times on and off, in UTC without a zone."""
    blank = pd.Series("", index=deployments.index, dtype="string")
    found = [columns.named(deployments, *aliases) for aliases in (ON, OFF)]
    # One column, so that a date in either shows whether the day comes first in both.
    text = pd.concat(
        [_as_typed(deployments[c[0]]) if c else blank for c in found], keys=["on", "off"]
    )
    text = text.fillna("").str.strip().replace("NA", "")
    advice = "Write the deployments' times as 2024-03-31 14:05, in UTC, or leave them blank."
    try:
        times = parse_times(text.reset_index(drop=True)).set_axis(text.index).dt.tz_localize(None)
    except InputError as error:
        raise InputError(
            f"It is not clear what {text[text != ''].iloc[0]!r} means. {advice}"
        ) from error
    if (unreadable := text[times.isna() & (text != "")]).size:
        raise InputError(f"{unreadable.iloc[0]!r} is not a time. {advice}")
    on, off = times["on"].dt.as_unit("us"), times["off"].dt.as_unit("us")
    whole_day = (off == off.dt.normalize()) & ~text["off"].str.contains(":")
    off = off.mask(whole_day, off + np.timedelta64(1, "D") - np.timedelta64(1, "us"))
    if (backwards := off < on).any():
        row = backwards.idxmax()
        raise InputError(
            f"The deployment of {names[owner[row]]!r} ends ({text['off'][row]}) before it starts "
            f"({text['on'][row]}). {advice}"
        )
    return on, off


def _as_typed(values: pd.Series) -> pd.Series:
    """Return times as text. Nothing but midnights is how pandas holds dates alone."""
    is_naive = values.dtype.kind == "M" and values.dt.tz is None
    return to_cells(values.dt.date if is_naive and values.equals(values.dt.normalize()) else values)


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:NAMES_SHOWN])) + " and more" * (len(names) > NAMES_SHOWN)
