"""What the review page's script knows of a table's fixes. `page/fixes.js` reads it."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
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
from movecleaner.plotting.fixes import drawable_fixes, numbers_of, thin, values_of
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
UNUSABLE_STYLE = ("#c4ccd4", "s")


def page_data(earlier: Earlier, notes: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Return the fixes, column by column, as the detectors left them, and the earlier choices."""
    table, study, is_off, choices, is_complete, singled_out = earlier
    # An unusable row that a choice restored is drawn too, so that the choice can be withdrawn.
    is_aside = (study.status > Status.outlier) & singled_out
    fixes = drawable_fixes(table, replace(study, status=np.where(is_aside, 0, study.status)))
    rows, track = fixes.index.to_numpy(), fixes["track"].cat.codes.to_numpy()
    fixes["p_error"] = numbers_of(table, "p_error", rows)
    verdict, verdicts = _verdicts(study.status[rows], fixes["error_class"])
    is_off, is_doubtful = is_off[rows], fixes["p_error"].to_numpy() >= DOUBTFUL_P_ERROR
    suspects = _suspects(
        fixes[["track", "p_error", "score"]][(verdict == 0) & (is_doubtful | ~is_off)]
    )

    # Suspects, the edges of what is off the animal, and each track's start come with neighbours.
    is_edge = np.diff(2 * track.astype(int) + is_off, prepend=-1) != 0
    is_drawn = widened(is_edge | fixes.index.isin(suspects), NEIGHBOURS) | singled_out[rows]
    is_drawn |= thin(fixes, max(MOST_KEPT - fixes["removed"].sum(), FEWEST_KEPT))
    drawn, is_kept = fixes[is_drawn], ((verdict == 0) & ~is_off)[is_drawn]
    framed = drawn[is_kept] if is_kept.any() else drawn
    centre_lon = style.central_longitude(framed["lon"])
    speed_m_s = drawn["speed_m_s"].fillna(0.0).clip(lower=style.SLOWEST_M_S)

    time_ms, is_on = milliseconds(fixes["time"]), ~is_off & ~is_aside[rows]
    tracks, stop, sizes = [], 0, fixes["track"].value_counts(sort=False)
    for (name, size), colour in zip(sizes.items(), cycle(style.TRACK_COLOURS)):
        start, stop = stop, stop + size
        own = {"name": name, "start": start, "stop": stop, "colour": colour}
        tracks.append(
            own | notes[name] | {"middle": middle_ms(time_ms[start:stop][is_on[start:stop]])}
        )
    return {
        "tracks": tracks,
        "verdicts": verdicts,
        "time": _steps(time_ms),
        "verdict": verdict.tolist(),
        "off": _steps(np.flatnonzero(is_off)),
        "doubtful": _steps(np.flatnonzero(is_doubtful)),
        "drawn": _steps(np.flatnonzero(is_drawn)),
        "lon": _steps(drawn["lon"] * 10**DECIMALS),
        "lat": _steps(drawn["lat"] * 10**DECIMALS),
        "speed": _steps(np.log10(speed_m_s) * SPEED_STEPS),
        "details": _details(table, rows[is_drawn]),
        "suspects": drawn.index.get_indexer(suspects).tolist(),
        "earlier": choices,
        "hasAllEarlier": is_complete,
        "centreLon": centre_lon,
        "land": land_data(style.around(framed["lon"], centre_lon), framed["lat"].to_numpy()),
        "decimals": DECIMALS,
        "speedSteps": SPEED_STEPS,
        "samePlaceM": SAME_PLACE_M,
        "openEnds": OPEN_ENDS_MS,
        "neighbours": NEIGHBOURS,
    }


def _verdicts(status: Ints, error_class: pd.Series) -> tuple[Ints, list[dict[str, Any]]]:
    """Return each fix's place in a list of verdicts, which starts as `page/fixes.js` expects."""
    classes = [name for name in error_class.cat.categories if name != "manual"]
    names = ["kept", "manual", "off_animal", "outside_deployment", *classes]
    codes = error_class.cat.set_categories(names).cat.codes.to_numpy(int).clip(min=0)
    for unusable in np.unique(status[status > Status.outlier]):
        codes[status == unusable] = len(names)
        names.append(STATUSES[unusable])
    verdicts = []
    for code, name in enumerate(names):
        is_class = name in ("manual", *classes)
        colour, marker = style.CLASS_STYLES.get(
            name, style.OTHER_CLASS_STYLE if is_class else UNUSABLE_STYLE
        )
        own = {"code": code, "name": name, "status": "outlier" if is_class else name}
        verdicts.append(own | {"colour": colour, "marker": marker})
    return codes, verdicts


def _suspects(kept: pd.DataFrame) -> pd.Index:
    """Return the doubtful fixes, and the closest calls of the study and each track, worst first."""
    if kept["p_error"].notna().any():
        ranked = kept[kept["p_error"] >= CLOSE_P_ERROR].sort_values("p_error", ascending=False)
    else:
        ranked = kept[kept["score"] > 0].sort_values("score", ascending=False)
    most = np.clip((ranked["p_error"] >= DOUBTFUL_P_ERROR).sum(), SUSPECTS, MOST_DOUBTFUL)
    place_in_track = ranked.groupby("track", observed=True).cumcount()
    return ranked.index[(np.arange(len(ranked)) < most) | (place_in_track < SUSPECTS_A_TRACK)]


def _details(table: gpd.GeoDataFrame, rows: Ints) -> dict[str, dict[str, list[Any]]]:
    """Return what the tag and the cleaning say of each fix, as finely as the page shows it."""
    details = {name: own[rows] for name, own in quality_arrays(table).items() if name in REPORTED}
    has_ellipses = set(ELLIPSE_COLUMNS) <= set(table.columns)  # Under the figure's names for them.
    for name in ["error_95_m", *ELLIPSE_COLUMNS * has_ellipses]:
        details[name] = numbers_of(table, name, rows)
    for name, values in details.items():
        if name.endswith("_m") and name != "height_m":  # To two digits.
            unit = 10 ** np.floor(np.log10(np.fmax(values, 1.0)) - 1)
            details[name] = np.round(np.round(values / unit) * unit, 1)
        elif name != "argos_class":
            details[name] = values.round(1 if name == "dop" else 0)
    # Downwards, or a fix just short of doubtful would seem to be so.
    details["p_error"] = np.floor(numbers_of(table, "p_error", rows) * 100 + 1e-9) / 100
    details |= {name: values_of(table, name, rows) for name in ("outlier_reason", "doubt_reason")}
    return {name: _coded(pd.Series(values)) for name, values in details.items()}


def _coded(values: pd.Series) -> dict[str, list[Any]]:
    codes, found = pd.factorize(values.mask(values.isin([np.inf])))
    return {"values": found.tolist(), "codes": codes.tolist() if len(found) else []}


def _steps(values: Any) -> list[int]:
    """Return whole numbers as steps from one to the next, which compress far better."""
    return np.diff(np.round(values).astype(np.int64), prepend=0).tolist()
