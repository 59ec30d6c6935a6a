"""What the review page's script knows of a table. `page/review.js` reads it."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides import OVERRIDE_COLUMNS, match_overrides
from movecleaner.plotting import style
from movecleaner.plotting.fixes import drawable_fixes, thin, verdicts_of
from movecleaner.tracks.positions import DECIMALS
from movecleaner.tracks.study import Study
from movecleaner.tracks.verdicts import OVERRIDES, PROVENANCE

MOST_KEPT = 250_000  # About 3 MB of page, and still quick to draw.
SUSPECTS, SUSPECTS_A_TRACK = 50, 5  # As many kept fixes as a reviewer will look through.
SPEED_STEPS = 500  # In a decade: speeds are shown to two or three digits.


def page_data(table: gpd.GeoDataFrame, study: Study) -> dict[str, Any]:
    """Return the fixes to show, column by column, and the choices of earlier reviews."""
    fixes = drawable_fixes(table, study)
    names = fixes["track"].cat.categories
    every_choice = _earlier_choices(table, fixes)
    # A page of some animals must not give away where the others were.
    earlier = [choice for choice in every_choice if choice[0] in names]
    restored = _restored(table, earlier, study)[fixes.index]
    suspects = _suspects(fixes[~(fixes["removed"] | restored)])
    shown = fixes[thin(fixes, MOST_KEPT) | restored | fixes.index.isin(suspects)]

    removed = shown[shown["removed"]]
    reasons = verdicts_of(table, "outlier_reason", removed.index.to_numpy())
    speed_m_s = shown["speed_m_s"].fillna(0.0).clip(lower=style.SLOWEST_M_S)
    return {
        "tracks": names.tolist(),
        "sizes": shown["track"].value_counts(sort=False).tolist(),
        "hidden": len(fixes) - len(shown),
        # Differences compress far better than the values.
        "time": _differences(_milliseconds(shown)),
        "lon": _differences(shown["lon"] * 10**DECIMALS),
        "lat": _differences(shown["lat"] * 10**DECIMALS),
        "speed": _differences(np.log10(speed_m_s) * SPEED_STEPS),
        "centreLon": style.central_longitude(shown["lon"][~shown["removed"]]),
        "decimals": DECIMALS,
        "speedSteps": SPEED_STEPS,
        "removed": {
            "fix": _differences(np.flatnonzero(shown["removed"])),
            "class": removed["error_class"].cat.codes.tolist(),
            "reason": reasons.fillna("").tolist(),
        },
        "suspects": shown.index.get_indexer(suspects).tolist(),
        "restored": shown.index.get_indexer(fixes.index[restored]).tolist(),
        "earlier": earlier,
        "hasAllEarlier": PROVENANCE in table.attrs and len(earlier) == len(every_choice),
        "classes": [
            {"name": name, "colour": style.class_colour(name), "marker": style.class_marker(name)}
            for name in fixes["error_class"].cat.categories
        ],
        "trackColours": style.TRACK_COLOURS,
    }


def _suspects(kept: pd.DataFrame) -> pd.Index:
    """Return the kept fixes that score highest in the study or in their track, worst first."""
    ranked = kept[kept["score"] > 0].sort_values("score", ascending=False)
    place_in_track = ranked.groupby("track", observed=True).cumcount()
    return ranked.index[(np.arange(len(ranked)) < SUSPECTS) | (place_in_track < SUSPECTS_A_TRACK)]


def _earlier_choices(table: gpd.GeoDataFrame, fixes: pd.DataFrame) -> list[list[Any]]:
    """Return the run's overrides, or the removals among them if the table has lost its record."""
    if OVERRIDES in table.attrs:
        return json.loads(table.attrs[OVERRIDES])
    manual = fixes[fixes["error_class"].isin(["manual"])]
    choices = manual[["track", "time", "lon", "lat"]].assign(time=_milliseconds(manual))
    return choices.assign(action="remove").to_numpy().tolist()


def _restored(table: gpd.GeoDataFrame, choices: list[list[Any]], study: Study) -> np.ndarray:
    if not choices:
        return np.zeros(len(table), dtype=bool)
    overrides = pd.DataFrame(choices, columns=OVERRIDE_COLUMNS)
    overrides["timestamp"] = pd.to_datetime(overrides["timestamp"], unit="ms")
    return match_overrides(table, overrides, study.status)[0]


def _milliseconds(fixes: pd.DataFrame) -> np.ndarray:
    return fixes["time"].to_numpy().astype("datetime64[ms]").view(np.int64)


def _differences(values: Any) -> list[int]:
    return np.diff(np.round(values).astype(np.int64), prepend=0).tolist()
