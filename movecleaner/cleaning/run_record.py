"""The record of a run, cut down to the rows that a table still holds."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.detectors.base import FOR_EACH_ANIMAL
from movecleaner.tables.columns import track_ids
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.tables.verdicts import PROVENANCE, STATUSES, Status, has_verdicts, statuses


def count_by_track(track: Ints, label: Ints, n_tracks: int, n_labels: int) -> Ints:
    """Count each label in each track. A last row counts the rows without a track."""
    cells = track % (n_tracks + 1) * n_labels + label
    return np.bincount(cells, minlength=(n_tracks + 1) * n_labels).reshape(-1, n_labels)


def count_classes(track: Ints, names: list[str], classes: Any) -> dict[str, dict[str, int]]:
    """Count each track's outliers by their class, which is missing for other rows."""
    counts: dict[str, dict[str, int]] = {}
    if classes is not None:
        rows = np.flatnonzero(pd.notna(classes) & (track >= 0))
        pairs = zip(track[rows].tolist(), pd.Series(classes).iloc[rows], strict=True)
        for (place, name), count in sorted(Counter(pairs).items()):
            counts.setdefault(names[place], {})[name] = count
    return counts


def name_counts(counts: Ints) -> dict[str, int]:
    """Return the counts of each status as the record holds them."""
    return {"rows": int(counts.sum()), **dict(zip(STATUSES, counts.tolist(), strict=True))}


def recorded_tracks(run: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record of each track. In those of 0.2.0, animal 7 may be named "7.0"."""
    return {track_name(name): own for name, own in run.get("tracks", {}).items()}


def record_of_rows(table: pd.DataFrame) -> dict[str, Any] | None:
    """Return the provenance, with nothing of the animals and the rows that have been dropped.

    A table that holds just the kept rows of its tracks is still their result, and keeps their
    counts. Any other selection is counted afresh, and marked by ``is_selection``.
    """
    if PROVENANCE not in table.attrs:
        return None
    run = json.loads(table.attrs[PROVENANCE])
    if "tracks" not in run:
        return run
    track, names = track_codes(track_ids(table))
    status = statuses(table) if has_verdicts(table) else np.zeros(len(table), dtype=np.int8)
    held = count_by_track(track, status, len(names), len(STATUSES))
    in_hand, only_kept = name_counts(held.sum(axis=0)), not status.any()
    places = {name: place for place, name in enumerate(names) if held[place, :2].any()}
    recorded = recorded_tracks(run)
    tracks: dict[str, Any] = {name: recorded.get(name) for name in places}
    run["detectors"] = _for_animals(run["detectors"], set(names))
    if None in tracks.values():  # Renamed or added: the record cannot say which is which.
        return run | {"counts": in_hand, "tracks": {}, "overrides": {}, "is_selection": True}

    whole = {
        name: held[place, Status.kept] == tracks[name]["fixes"] - tracks[name]["outliers"]
        for name, place in places.items()
    }
    counts = {name: run["counts"].get(name, 0) for name in in_hand}
    if all(whole.values()) and (in_hand == counts or (only_kept and len(table) == counts["kept"])):
        return run | {"tracks": tracks}
    classes = count_classes(track, names, table.get("error_class") if not only_kept else None)
    for name, place in places.items():
        own = tracks[name]
        unusable = [own.get("unusable", {}).get(cause, 0) for cause in STATUSES[2:]]
        counted = [own["fixes"] - own["outliers"], own["outliers"], *unusable]
        if "unusable" in own and whole[name] and (only_kept or held[place].tolist() == counted):
            held[place] = counted
            continue
        run["is_selection"] = True
        kept, outliers = held[place, :2].tolist()
        # Remarks tell of dates and places that may be among the dropped rows.
        tracks[name] = {
            "fixes": kept + outliers,
            "outliers": outliers,
            "classes": classes.get(name, {}),
            "learned": own["learned"],
            "remarks": [],
        }
    overrides = {
        action: sum(own.get("overrides", {}).get(action, 0) for own in tracks.values())
        for action in run["overrides"]
    }
    if run.get("is_selection"):
        overrides["remove"] = sum(
            own.get("classes", {}).get("manual", 0) for own in tracks.values()
        )
    return run | {"overrides": overrides, "counts": name_counts(held.sum(axis=0)), "tracks": tracks}


def _for_animals(settings: Any, names: set[str]) -> Any:
    """Return settings without the values that were given for other animals, however nested."""
    if isinstance(settings, list):
        return [_for_animals(item, names) for item in settings]
    if not isinstance(settings, Mapping):
        return settings
    return {
        key: {name: own for name, own in value.items() if track_name(name) in names}
        if key in FOR_EACH_ANIMAL and isinstance(value, Mapping)
        else _for_animals(value, names)
        for key, value in settings.items()
    }
