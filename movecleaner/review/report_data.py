"""What the review page's script knows of a table's fixes. `page/review.js` reads it."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Ints, widened
from movecleaner.cleaning.hearing import DOUBTFUL_P_ERROR
from movecleaner.cleaning.overrides.applying import CLOSE_P_ERROR
from movecleaner.cleaning.overrides.choices import OPEN_ENDS_MS, milliseconds
from movecleaner.cleaning.overrides.matching import SAME_PLACE_M, middle_ms
from movecleaner.plotting import style
from movecleaner.plotting.fixes import drawable_fixes, thin, verdicts_of
from movecleaner.review.earlier import Earlier
from movecleaner.review.map_data import land_data
from movecleaner.tables.positions import DECIMALS
from movecleaner.tables.quality import ELLIPSE_COLUMNS, quality_arrays
from movecleaner.tables.verdicts import STATUSES, Status

MOST_KEPT = 250_000  # About 3 MB of page, and still quick to draw.
FEWEST_KEPT = 100_000  # Outliers take the place of kept fixes, down to so many.
SUSPECTS, SUSPECTS_A_TRACK = 50, 5  # As many close calls as a reviewer will look through.
MOST_DOUBTFUL = 20_000
NEIGHBOURS = 2  # On each side of a selected fix, in its table and on the map.
SPEED_STEPS = 500  # In a decade: speeds are shown to two or three digits.
REPORTED = ("argos_class", "satellites", "dop", "height_m", "error_m", *ELLIPSE_COLUMNS)


def page_data(earlier: Earlier) -> dict[str, Any]:
    """Return the fixes, column by column, as the detectors left them, and the earlier choices."""
    table, study, is_off, choices, is_complete, singled_out = earlier
    # An unusable row that a choice restored is drawn too, so that the choice can be withdrawn.
    is_aside = (study.status > Status.outlier) & singled_out
    fixes = drawable_fixes(table, replace(study, status=np.where(is_aside, 0, study.status)))
    rows = fixes.index.to_numpy()
    fixes["p_error"] = verdicts_of(table, "p_error", rows, float).to_numpy()
    fixes["verdict"], verdicts = _verdicts(study.status[rows], fixes["error_class"])
    fixes["is_off"] = is_off[rows]
    is_doubtful = fixes["p_error"] >= DOUBTFUL_P_ERROR
    is_listed = (fixes["verdict"] == 0) & (is_doubtful | ~fixes["is_off"])
    suspects = _suspects(fixes[is_listed])
    is_shown = thin(fixes, max(MOST_KEPT - fixes["removed"].sum(), FEWEST_KEPT)) | singled_out[rows]
    # Suspects, the edges of what is off the animal, and each track's start come with neighbours.
    is_centre = fixes.index.isin(suspects)
    for changes in fixes["is_off"], fixes["track"].cat.codes:
        is_centre |= np.diff(changes.to_numpy(int), prepend=-1) != 0
    is_shown |= widened(is_centre, NEIGHBOURS)
    shown = fixes[is_shown]

    speed_m_s = shown["speed_m_s"].fillna(0.0).clip(lower=style.SLOWEST_M_S)
    is_kept = (shown["verdict"] == 0) & ~shown["is_off"]
    framed = shown[is_kept] if is_kept.any() else shown
    centre_lon = style.central_longitude(framed["lon"])
    on_animal = fixes[~fixes["is_off"] & ~is_aside[rows]]
    stops = on_animal["track"].value_counts(sort=False).to_numpy().cumsum()
    return {
        "tracks": fixes["track"].cat.categories.tolist(),
        "middles": [*map(middle_ms, np.split(milliseconds(on_animal["time"]), stops[:-1]))],
        "shown": _ledger(shown),
        "hidden": _ledger(fixes[~is_shown]),
        "lon": _differences(shown["lon"] * 10**DECIMALS),
        "lat": _differences(shown["lat"] * 10**DECIMALS),
        "speed": _differences(np.log10(speed_m_s) * SPEED_STEPS),
        "details": _details(table, shown),
        "verdicts": verdicts,
        "suspects": shown.index.get_indexer(suspects).tolist(),
        "earlier": choices,
        "hasAllEarlier": is_complete,
        "centreLon": centre_lon,
        "land": land_data(style.around(framed["lon"], centre_lon), framed["lat"].to_numpy()),
        "decimals": DECIMALS,
        "speedSteps": SPEED_STEPS,
        "samePlaceM": SAME_PLACE_M,
        "openEnds": OPEN_ENDS_MS,
        "neighbours": NEIGHBOURS,
        "trackColours": style.TRACK_COLOURS,
    }


def _verdicts(status: Ints, error_class: pd.Series) -> tuple[Ints, list[dict[str, str]]]:
    """Return each fix's place in a list of verdicts, which starts as `page/ledger.js` expects."""
    classes = [name for name in error_class.cat.categories if name != "manual"]
    unusable = [STATUSES[code] for code in np.unique(status[status > Status.outlier])]
    names = ["kept", "manual", "off_animal", "outside_deployment", *classes]
    codes = error_class.cat.set_categories(names).cat.codes.to_numpy(int).clip(min=0)
    for name in unusable:
        codes[status == Status[name]] = len(names)
        names.append(name)
    verdicts = [
        {"name": name, "status": name, "colour": "#c4ccd4", "marker": "s"}
        if name in STATUSES and name not in classes
        else {
            "name": name,
            "status": "outlier",
            "colour": style.class_colour(name),
            "marker": style.class_marker(name),
        }
        for name in names
    ]
    return codes, verdicts


def _ledger(fixes: pd.DataFrame) -> dict[str, list[int]]:
    """Return what it takes to count fixes under any choices, even those that are not drawn."""
    return {
        "sizes": fixes["track"].value_counts(sort=False).tolist(),
        "time": _differences(milliseconds(fixes["time"])),
        "verdict": fixes["verdict"].tolist(),
        "off": _differences(np.flatnonzero(fixes["is_off"])),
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
            reported[name] = pd.to_numeric(table[name], errors="coerce").astype(float).to_numpy()
    details = {name: reported[name][rows] for name in REPORTED if name in reported}
    details["p_error"] = shown["p_error"].to_numpy()
    details["error_95_m"] = verdicts_of(table, "error_95_m", rows, float).to_numpy()
    for name, values in details.items():
        if name == "p_error":  # Downwards, or a fix just short of doubtful would seem to be so.
            details[name] = np.floor(values * 100 + 1e-9) / 100
        elif name.endswith("_m") and name != "height_m":  # To two digits.
            unit = 10 ** np.floor(np.log10(np.fmax(values, 1.0)) - 1)
            details[name] = np.round(np.round(values / unit) * unit, 1)
        elif name != "argos_class":
            details[name] = values.round(1 if name == "dop" else 0)
    details |= {name: verdicts_of(table, name, rows) for name in ("outlier_reason", "doubt_reason")}
    return {name: _coded(pd.Series(values)) for name, values in details.items()}


def _coded(values: pd.Series) -> dict[str, list[Any]]:
    codes, found = pd.factorize(values.mask(values.isin([np.inf])))
    return {"values": found.tolist(), "codes": codes.tolist() if len(found) else []}


def _differences(values: Any) -> list[int]:
    """Return whole numbers as steps from one to the next, which compress far better."""
    return np.diff(np.round(values).astype(np.int64), prepend=0).tolist()
