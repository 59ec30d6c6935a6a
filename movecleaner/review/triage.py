"""Where a reviewer should look: the table of animals, their remarks and proposed deployments."""

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.deployments.proposals import find_deployments
from movecleaner.review.methods import speed_limit_m_s
from movecleaner.study.quality import quality
from movecleaner.study.status import status
from movecleaner.tables.verdicts import Status
from movecleaner.tracks.splitting import Study
from movecleaner.wording import say_distance, say_duration

OfTracks = Mapping[str, dict[str, Any]]
ROW = (
    '<tr data-name="{name}"><td class="done">'
    '<input type="checkbox" aria-label="{name} is reviewed"><span></span></td>'
    '<th class="name"><button>{name}</button></th>{cells}</tr>'
)
DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?")
COUNT = "{:,.0f}".format
# Each column's heading, and how its values are written. The script keeps the counts up to date.
COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "status": ("status", str),
    "concern": ("concern", "{:.3f}".format),
    "look_at": ("look at", str),
    "rows": ("rows", COUNT),
    "kept": ("kept", COUNT),
    "outliers": ("removed", COUNT),
    "outlier_share": ("share removed", "{:.1%}".format),
    "doubtful": ("doubtful", COUNT),
    "unusable": ("unusable", COUNT),
    "proposed": ("proposed ends", COUNT),
    "days_tracked": ("days", "{:,.1f}".format),
    "fix_success": ("fix success", "{:.0%}".format),
    "longest_gap_s": ("longest gap", say_duration),
    "typical_error_m": ("typical error", say_distance),
    "limit": ("reach", "{:.3g} m/s".format),
    "remarks": ("remarks", str),
}


def animals_table(
    table: gpd.GeoDataFrame, counts: pd.DataFrame, records: OfTracks, notes: OfTracks
) -> str:
    """Return `quality` as an HTML table, by falling concern. `counts` are those of the head."""
    animals = quality(table, with_extents=False)
    animals = animals.assign(
        status=pd.Series({name: own["status"] for name, own in notes.items()}),
        rows=counts["rows"],
        unusable=counts["unusable"],
        outlier_share=animals["outliers"] / (animals["kept"] + animals["outliers"]),
        proposed=pd.Series({name: len(own["proposals"]) or None for name, own in notes.items()}),
        limit=pd.Series({name: speed_limit_m_s(own) for name, own in records.items()}, dtype=float),
        remarks=animals["remarks"].replace("", None),
    )
    animals = animals.sort_values("concern", ascending=False, kind="stable")
    animals = animals[list(COLUMNS)].dropna(axis="columns", how="all")
    headings = {"done": "reviewed", "name": "animal"} | {name: COLUMNS[name][0] for name in animals}
    head = "".join(f'<th class="{n}"><button>{text}</button></th>' for n, text in headings.items())
    body = "".join(
        ROW.format(name=escape(name), cells="".join(map(_cell, row, row.values())))
        for name, row in animals.to_dict("index").items()
    )
    return (
        f'<table id="animals" style="--columns: {len(headings.keys() - {"remarks"})}">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return f'<td class="{column}"></td>'
    number = "" if isinstance(value, str) else f' data-value="{value:.9g}"'
    return f'<td class="{column}"{number}>{escape(COLUMNS[column][1](value))}</td>'


def notes(table: gpd.GeoDataFrame, study: Study, records: OfTracks) -> OfTracks:
    """Return each track's ``status``, ``proposals`` and ``remarks``. The `study` has no choices."""
    found: dict[str, dict[str, Any]] = {}
    # Where the user's own dates are given, they decide.
    is_dated = np.isin(study.track, study.track[study.status == Status.outside_deployment])
    undated = table[~is_dated] if is_dated.any() else table
    proposed = (
        find_deployments(undated).set_index("track_id").to_dict("index") if len(undated) else {}
    )
    states = status(table, with_success=False).to_dict("index")
    for name in study.names:
        ends, state = proposed.get(name, {}), states.get(name, {"status": None})
        reasons = {s: ends[f"{s}_reason"] for s in ("start", "end") if pd.notna(ends.get(s))}
        remarks = records.get(name, {}).get("remarks", [])
        remarks = [text for text in remarks if not any(why in text for why in reasons.values())]
        if state["status"] == "stationary" and "end" not in reasons:
            remarks.insert(
                0, "Stationary since {since:%Y-%m-%d %H:%M}: {evidence}.".format(**state)
            )
        proposals = {
            side: {"date": ends[side].value // 10**6, "text": f"{why[0].upper()}{why[1:]}."}
            for side, why in reasons.items()
        }
        found[name] = {
            "status": state["status"],
            "proposals": proposals,
            "remarks": [{"text": text, "period": _period_in(text)} for text in remarks],
        }
    return found


def _period_in(text: str) -> dict[str, int] | None:
    """Return the first day or minute that a text names."""
    if not (date := DATE.search(text)):
        return None
    time_ms = pd.Timestamp(date[0]).value // 10**6
    return {"time": time_ms, "until": time_ms + (60_000 if date[1] else 86_400_000) - 1}
