"""Let choices and settings follow a track that was named for its file or its tag."""

from collections.abc import Iterable, Mapping
from copy import copy

import pandas as pd

from movecleaner.cleaning.overrides.choices import UNTIL, last_instants
from movecleaner.deployments.file_names import tracks_meant, tracks_of_files
from movecleaner.deployments.sheet import Deployments
from movecleaner.detectors.base import FOR_EACH_ANIMAL, Detector
from movecleaner.tables import columns
from movecleaner.tables.labels import track_name


def renamed(
    labels: Iterable[object], table: pd.DataFrame, sheet: Deployments | None
) -> pd.DataFrame:
    """Return what has become of those `labels` that no longer name just the same track.

    Each row has the ``old`` name, its ``track_id`` in `table`, which the sheet has not yet been
    laid over, and its ``name`` under the sheet. If the track and the name do not cover the same
    fixes, ``start`` and ``end`` say when they do. ``is_guess`` if only the names are alike.
    """
    given, known = set(map(track_name, labels)), tracks_of_files(table)
    own = sorted(set(known.values()))
    periods = pd.DataFrame({"track_id": own, "name": own, "start": pd.NaT, "end": pd.NaT})
    if sheet is not None:
        listed = _windows(sheet.periods)
        periods = pd.concat([listed, periods[~periods["track_id"].isin(listed["track_id"])]])
    tracks = tracks_meant(given - set(periods["name"]), table)
    old = pd.DataFrame({"old": list(tracks), "track_id": list(tracks.values())}, dtype=object)
    old["is_guess"] = ~old["old"].isin(known)
    # Release 0.2.0 named an animal with several tags so.
    worn = periods.assign(
        is_guess=False, old=[f"{n} ({t})" for n, t in periods[["name", "track_id"]].to_numpy()]
    )
    return pd.concat([old.merge(periods), worn[worn["old"].isin(given - set(periods["name"]))]])


def _windows(periods: pd.DataFrame) -> pd.DataFrame:
    """Return the periods, open where a tag and an animal have only each other."""
    periods = periods[["track_id", "name", "start", "end"]].astype({"track_id": object})
    starts = periods[["name", "start"]].drop_duplicates().sort_values("start", na_position="first")
    starts["next"] = starts.groupby("name")["start"].shift(-1) - pd.Timedelta("1ms")
    periods = periods.assign(end=periods["end"].fillna(periods.merge(starts, how="left")["next"]))
    is_alone = periods.groupby("track_id")["name"].transform("nunique") == 1
    is_alone &= periods.groupby("name")["track_id"].transform("nunique") == 1
    periods.loc[is_alone, ["start", "end"]] = pd.NaT
    return periods.drop_duplicates()


def follow_choices(choices: pd.DataFrame, moved: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return overrides under the names in `table`. A period does not spread to another tag."""
    choices = choices.reset_index(drop=True)
    cells = choices.get(UNTIL, pd.Series(None, choices.index))
    first, until = (
        pd.to_datetime(times, utc=True, format="ISO8601", errors="coerce")
        for times in (choices["timestamp"], cells)
    )
    is_period = (last := last_instants(cells, until)).notna()
    spans = (
        columns.utc_times(table)
        .groupby(columns.track_ids(table).map(track_name).array)
        .agg(["min", "max"])
    )
    own = pd.DataFrame({"first": first, "last": last.fillna(first), "is_period": is_period})
    own = own.assign(old=choices["track_id"].map(track_name)).reset_index(names="choice")
    own = own.merge(moved).join(spans, on="name").set_index("choice")
    start, end = (pd.to_datetime(own[side], utc=True) for side in ("start", "end"))
    # Of two files that are only named alike, one's period must at least begin or end in the other.
    is_near = own["first"].between(own["min"], own["max"]) | own["last"].between(
        own["min"], own["max"]
    )
    applies = (
        ~(own["first"] > end) & ~(own["last"] < start) & (is_near | ~own["is_guess"].astype(bool))
    )
    new = choices.loc[own.index].astype(object).assign(track_id=own["name"])
    new["timestamp"] = new["timestamp"].mask(
        own["is_period"] & start.notna() & ~(own["first"] >= start), start
    )
    if UNTIL in new:
        new[UNTIL] = new[UNTIL].mask(own["is_period"] & (own["last"] > end), end)
    return pd.concat([choices.drop(own.index[applies]).astype(object), new[applies]]).sort_index(
        kind="stable"
    )


def with_new_names(detector: Detector, table: pd.DataFrame, sheet: Deployments | None) -> Detector:
    """Return the detector with its values for each animal under the tracks' present names."""
    detector = copy(detector)
    for setting, value in list(vars(detector).items()):
        if setting in FOR_EACH_ANIMAL and isinstance(value, Mapping | pd.Series):
            values = {track_name(key): one for key, one in value.items()}
            moved = renamed(values, table, sheet).sort_values("old")[["old", "name"]].to_numpy()
            is_respelt = any(isinstance(key, str) and key not in values for key, _ in value.items())
            if len(moved) or is_respelt:
                stay = {key: one for key, one in values.items() if key not in moved[:, 0]}
                setattr(detector, setting, {name: values[old] for old, name in moved} | stay)
        elif setting == "detectors" and isinstance(value, list | tuple):
            inner = [
                with_new_names(d, table, sheet) if isinstance(d, Detector) else d for d in value
            ]
            setattr(detector, setting, type(value)(inner))
    return detector
