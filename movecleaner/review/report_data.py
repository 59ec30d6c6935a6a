"""What the review page's script knows of a table's fixes. `page/review.js` reads it."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cleaning.overrides import OPEN_ENDS, SAME_PLACE_M, milliseconds
from movecleaner.cleaning.probability import DOUBTFUL_P_ERROR
from movecleaner.plotting import style
from movecleaner.plotting.fixes import drawable_fixes, thin, verdicts_of
from movecleaner.review.earlier import take_back
from movecleaner.review.map_data import land_data
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Ints
from movecleaner.tracks.positions import DECIMALS
from movecleaner.tracks.quality import ELLIPSE_COLUMNS, quality_arrays
from movecleaner.tracks.study import Study, track_codes
from movecleaner.tracks.verdicts import STATUSES, Status

MOST_KEPT = 250_000  # About 3 MB of page, and still quick to draw.
FEWEST_KEPT = 100_000  # Outliers take the place of kept fixes, down to so many.
SUSPECTS, SUSPECTS_A_TRACK = 50, 5  # As many close calls as a reviewer will look through.
MOST_DOUBTFUL = 20_000
CLOSE_P_ERROR = 0.01  # A fix that is less likely than this to be wrong was no close call.
SPEED_STEPS = 500  # In a decade: speeds are shown to two or three digits.
REPORTED = ("argos_class", "satellites", "dop", "error_m", *ELLIPSE_COLUMNS)


def page_data(table: gpd.GeoDataFrame, study: Study) -> dict[str, Any]:
    """Return the fixes, column by column, as the detectors left them, and the earlier choices."""
    identity = _identity(table, study)
    was_drawn = study.status <= Status.outlier
    table, study, choices, is_complete, singled_out = take_back(table, study)
    # What was made off the animal is drawn too, so that a deployment can be moved.
    is_aside = (study.status > Status.outlier) & (was_drawn | (study.status == Status.off_animal))
    fixes = drawable_fixes(table, replace(study, status=np.where(is_aside, 0, study.status)))
    rows = fixes.index.to_numpy()
    fixes["p_error"] = verdicts_of(table, "p_error", rows, float).to_numpy()
    fixes["verdict"], verdicts = _verdicts(study.status[rows], fixes["error_class"])
    suspects = _suspects(fixes[fixes["verdict"] == 0])
    is_shown = thin(fixes, max(MOST_KEPT - fixes["removed"].sum(), FEWEST_KEPT))
    is_shown |= singled_out[rows] | fixes.index.isin(suspects)
    edges = np.flatnonzero(np.diff(is_aside[rows]))
    is_shown[edges] = is_shown[edges + 1] = True
    shown = fixes[is_shown]

    reasons = verdicts_of(table, "outlier_reason", rows[is_shown])
    speed_m_s = shown["speed_m_s"].fillna(0.0).clip(lower=style.SLOWEST_M_S)
    framed = shown[shown["verdict"] == 0] if (shown["verdict"] == 0).any() else shown
    centre_lon = style.central_longitude(framed["lon"])
    return {
        "identity": identity,
        "tracks": fixes["track"].cat.categories.tolist(),
        "shown": _ledger(shown),
        "hidden": _ledger(fixes[~is_shown]),
        "lon": _differences(shown["lon"] * 10**DECIMALS),
        "lat": _differences(shown["lat"] * 10**DECIMALS),
        "speed": _differences(np.log10(speed_m_s) * SPEED_STEPS),
        "details": _details(table, shown) | {"reason": _coded(reasons)},
        "verdicts": verdicts,
        "suspects": shown.index.get_indexer(suspects).tolist(),
        "earlier": choices,
        "hasAllEarlier": is_complete,
        "centreLon": centre_lon,
        "land": land_data(style.around(framed["lon"], centre_lon), framed["lat"].to_numpy()),
        "decimals": DECIMALS,
        "speedSteps": SPEED_STEPS,
        "samePlaceM": SAME_PLACE_M,
        "openEnds": {word: time.timestamp() * 1000 for word, time in OPEN_ENDS.items()},
        "trackColours": style.TRACK_COLOURS,
    }


def _identity(table: gpd.GeoDataFrame, study: Study) -> str:
    """Return a digest of the fixes. Verdicts and row order leave it as it is."""
    track, names = track_codes(columns.track_ids(table))
    time_ms = milliseconds(columns.utc_times(table))
    rows = pd.DataFrame({"track": track, "time": time_ms, "lon": study.lon, "lat": study.lat})
    hashes = np.sort(pd.util.hash_pandas_object(rows, index=False).to_numpy())
    return hashlib.sha256(json.dumps(names).encode() + hashes.tobytes()).hexdigest()


def _verdicts(status: Ints, error_class: pd.Series) -> tuple[Ints, list[dict[str, str]]]:
    """Return each fix's place in a list of verdicts, which starts with kept and manual."""
    classes = ["manual", *(name for name in error_class.cat.categories if name != "manual")]
    verdicts = [{"name": "kept", "status": "kept"}] + [
        {
            "name": name,
            "status": "outlier",
            "colour": style.class_colour(name),
            "marker": style.class_marker(name),
        }
        for name in classes
    ]
    codes = 1 + error_class.cat.set_categories(classes).cat.codes.to_numpy(int)
    for aside in np.unique(status[status > Status.outlier]):
        codes[status == aside], name = len(verdicts), STATUSES[aside]
        verdicts.append({"name": name, "status": name, "colour": "#c4ccd4", "marker": "s"})
    return codes, verdicts


def _ledger(fixes: pd.DataFrame) -> dict[str, list[int]]:
    """Return what it takes to count fixes under any choices, even those that are not drawn."""
    return {
        "sizes": fixes["track"].value_counts(sort=False).tolist(),
        "time": _differences(fixes["time"].to_numpy().astype("datetime64[ms]").view(np.int64)),
        "verdict": fixes["verdict"].tolist(),
        "doubtful": _differences(np.flatnonzero(fixes["p_error"] >= DOUBTFUL_P_ERROR)),
    }


def _suspects(kept: pd.DataFrame) -> pd.Index:
    """Return the doubtful fixes, and the closest calls of the study and each track, worst first."""
    if kept["p_error"].notna().any():
        ranked = kept[kept["p_error"] >= CLOSE_P_ERROR].sort_values("p_error", ascending=False)
    else:
        ranked = kept[kept["score"] > 0].sort_values("score", ascending=False)
    most = np.clip((ranked["p_error"] >= DOUBTFUL_P_ERROR).sum(), SUSPECTS, MOST_DOUBTFUL)
    place_in_track = ranked.groupby("track", observed=True).cumcount()
    return ranked.index[(np.arange(len(ranked)) < most) | (place_in_track < SUSPECTS_A_TRACK)]


def _details(table: gpd.GeoDataFrame, shown: pd.DataFrame) -> dict[str, dict[str, list[Any]]]:
    """Return what the tag and the cleaning say of each fix, as finely as the page shows it."""
    rows = shown.index.to_numpy()
    reported = quality_arrays(table)
    if set(ELLIPSE_COLUMNS) <= set(table.columns):  # Under the names that the figure knows.
        for name in ELLIPSE_COLUMNS:
            reported[name] = pd.to_numeric(table[name], errors="coerce").to_numpy(
                float, na_value=np.nan
            )
    details = {name: reported[name][rows] for name in REPORTED if name in reported}
    details["p_error"] = shown["p_error"].to_numpy()
    details["error_95_m"] = verdicts_of(table, "error_95_m", rows, float).to_numpy()
    for name, values in details.items():
        if name == "p_error":  # Downwards, or a fix just short of doubtful would seem to be so.
            details[name] = np.floor(values * 100 + 1e-9) / 100
        elif name.endswith("_m"):  # To two digits.
            unit = 10 ** np.floor(np.log10(np.fmax(values, 1.0)) - 1)
            details[name] = np.round(np.round(values / unit) * unit, 1)
        elif name != "argos_class":
            details[name] = values.round(1 if name == "dop" else 0)
    return {name: _coded(pd.Series(values)) for name, values in details.items()}


def _coded(values: pd.Series) -> dict[str, list[Any]]:
    codes, found = pd.factorize(values.mask(values.isin([np.inf])))
    return {"values": found.tolist(), "codes": codes.tolist() if len(found) else []}


def _differences(values: Any) -> list[int]:
    """Return whole numbers as steps from one to the next, which compress far better."""
    return np.diff(np.round(values).astype(np.int64), prepend=0).tolist()
