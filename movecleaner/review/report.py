"""The review page: one file, filled in from the template, style and scripts in `page/`."""

import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import geopandas as gpd

from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.io.files import PathLike
from movecleaner.io.write.replacing import check_output, writing
from movecleaner.plotting.pages import check_page_name, fill_page
from movecleaner.review.earlier import take_back
from movecleaner.review.live_methods import methods_forms
from movecleaner.review.map_data import base_maps
from movecleaner.review.methods import methods_text
from movecleaner.review.report_data import page_data
from movecleaner.review.triage import animals_table, notes
from movecleaner.study.summary import counts
from movecleaner.tables.verdicts import require_verdicts
from movecleaner.tracks.splitting import split_tracks

SCRIPTS = (
    *("helpers", "ledger", "news", "editing", "review", "typed_times", "choices_file", "storage"),
    *("markers", "panel", "ground", "map", "chart"),
    *("list", "inspector", "selection", "dates", "animals", "counts", "saving", "main"),
)
NO_METHODS = (
    "This table has lost the record of its run, as it does in a merge or in most file formats. "
    "For a methods paragraph, make the page straight from the result of clean_track."
)


def write_report(
    table: gpd.GeoDataFrame,
    path: PathLike,
    overwrite: bool = False,
    tiles: str | None = None,
    tiles_credit: str | None = None,
) -> Path:
    """Write the review page of a table with verdicts. See ``gdf.move.report``."""
    require_verdicts(table, "The review page")
    path = check_report_path(path, overwrite)
    maps = base_maps(tiles, tiles_credit)
    study = split_tracks(table)
    animals = counts(table, study.status)
    run = record_of_rows(table) or {}
    tracks = run.get("tracks", {})
    earlier = take_back(table, study)
    data = page_data(earlier)
    data |= {
        "notes": notes(table, earlier.study, tracks),
        "methods": methods_forms(run, data["verdicts"]) if tracks else None,
        "baseMaps": maps,
        "saveAs": f"{path.stem}-overrides.csv",
    }
    page = fill_page(
        "movecleaner.review",
        SCRIPTS,
        data,
        [one["server"] for one in maps],
        title=escape(path.stem),
        **{name: f"{animals[name].sum():,}" for name in ("rows", "kept", "outliers", "unusable")},
        animals=animals_table(table, animals, tracks, data["notes"]),
        methods=_methods(run),
        record=escape(json.dumps(run, indent=2, ensure_ascii=False)),
    )
    with writing(path, overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def check_report_path(path: PathLike, overwrite: bool = False) -> Path:
    """Return `path`, or raise if the page cannot go there. Call this before long work."""
    return check_output(check_page_name(Path(path)), overwrite)


def _methods(run: Mapping[str, Any]) -> str:
    if not run.get("tracks"):
        return f"<p>{NO_METHODS}</p>"
    return "".join(f"<p>{escape(part)}</p>" for part in methods_text(run).split("\n\n"))
