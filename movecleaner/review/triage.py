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
    table: gpd.GeoDataFrame,
    counts: pd.DataFrame,
    tracks: Mapping[str, Any],
    found: list[dict[str, Any]],
) -> str:
    """Return `quality` and `status` as an HTML table, by falling concern.

    `counts` are those of the page's head, and `found` holds the `notes`.
    """
    animals = quality(table, with_extents=False)
    asked = pd.DataFrame(found, columns=["track", "side", "status"])
    animals = animals.assign(
        status=asked.dropna(subset="status").set_index("track")["status"],
        rows=counts["rows"],
        unusable=counts["unusable"],
        outlier_share=animals["outliers"] / (animals["kept"] + animals["outliers"]),
        proposed=asked.dropna(subset="side")["track"].value_counts(),
        limit=pd.Series({name: speed_limit_m_s(own) for name, own in tracks.items()}, dtype=float),
        remarks=animals["remarks"].replace("", None),
    )
    animals = animals.sort_values("concern", ascending=False, kind="stable")
    animals = animals[list(COLUMNS)].dropna(axis="columns", how="all")
    head = "".join(f'<th class="{name}">{COLUMNS[name][0]}</th>' for name in animals)
    rows = (
        f'<tr data-name="{escape(name)}"><th>{escape(name)}</th>'
        + "".join(_cell(column, value) for column, value in row.items())
        + "</tr>"
        for name, row in animals.to_dict("index").items()
    )
    across = 2 + sum(animals.columns != "remarks")  # With the tick and the name.
    return (
        f'<table id="animals" style="--columns: {across}">'
        f"<thead><tr><th>animal</th>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return f'<td class="{column}"></td>'
    number = "" if isinstance(value, str) else f' data-value="{value:.9g}"'
    return f'<td class="{column}"{number}>{escape(COLUMNS[column][1](value))}</td>'


def notes(table: gpd.GeoDataFrame, study: Study, tracks: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the proposed ends of deployments, each tag's status, and the remarks.

    The `study` is without the reviewer's choices.
    """
    found = _proposals(table, study)
    proposed = pd.DataFrame(found, columns=["track", "text"]).groupby("track")["text"].agg(list)
    ended = {note["track"] for note in found if note["side"] == "end"}
    for name, row in status(table, with_success=False).to_dict("index").items():
        found.append({"track": name, "status": row["status"]})
        if row["status"] == "stationary" and name not in ended:
            text = f"Stationary since {row['since']:%Y-%m-%d %H:%M}: {row['evidence']}."
            found[-1] |= _remark(name, text)
    for name, record in tracks.items():
        found += [
            _remark(name, remark)
            for remark in record["remarks"]
            if not any(reason in remark for reason in proposed.get(name, []))
        ]
    return found


def _remark(name: str, text: str) -> dict[str, Any]:
    """Return a note, with the ``times`` of the first date that it names."""
    note: dict[str, Any] = {"track": name, "text": text}
    if date := DATE.search(text):
        start_ms = pd.Timestamp(date[0]).timestamp() * 1000
        note["times"] = start_ms, start_ms + (60_000 if date[1] else 86_400_000) - 1
    return note


def _proposals(table: gpd.GeoDataFrame, study: Study) -> list[dict[str, Any]]:
    is_dated = np.isin(study.track, study.track[study.status == Status.outside_deployment])
    if is_dated.all():  # The user's own dates decide.
        return []
    return [
        {
            "track": row["track_id"],
            "text": row[f"{side}_reason"],
            "side": side,
            "bound": round(row[side].floor("ms").timestamp() * 1000),
        }
        for row in find_deployments(table[~is_dated]).to_dict("records")
        for side in ("start", "end")
        if pd.notna(row[side])
    ]
