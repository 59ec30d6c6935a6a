"""The review page: one file, filled in from the template, style and scripts in `page/`."""

import base64
import gzip
import json
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import geopandas as gpd

from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.errors import InputError
from movecleaner.io.files import PathLike
from movecleaner.io.write.replacing import check_output, writing
from movecleaner.plotting.pages import script_digest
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
    script = "\n".join(_part(f"{name}.js") for name in SCRIPTS)
    page = Template(_part("page.html")).substitute(
        title=escape(path.stem),
        policy=_content_policy(script, [one["server"] for one in maps]),
        style=_part("page.css"),
        script=script,
        data=_packed(data),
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
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The review page is a web page, but {path} does not end in .html.")
    return check_output(Path(path), overwrite)


def _part(name: str) -> str:
    return (files("movecleaner.review") / "page" / name).read_text(encoding="utf-8")


def _packed(data: Mapping[str, Any]) -> str:
    """Return the data small, and in letters that cannot end their element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def _content_policy(script: str, servers: list[str]) -> str:
    """Have the browser refuse any script but ours, and any request but a base map's tiles."""
    digest = script_digest(script)
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src data: {' '.join(servers)}"
    )


def _methods(run: Mapping[str, Any]) -> str:
    if not run.get("tracks"):
        return f"<p>{NO_METHODS}</p>"
    return "".join(f"<p>{escape(part)}</p>" for part in methods_text(run).split("\n\n"))
