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
from urllib.parse import urlsplit

import geopandas as gpd
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.files import PathLike
from movecleaner.io.write.replacing import check_output, writing
from movecleaner.plotting.pages import script_digest
from movecleaner.review.methods import methods_text, reach_in_words
from movecleaner.review.report_data import page_data
from movecleaner.tracks.describe import counts
from movecleaner.tracks.run_record import record_of_rows
from movecleaner.tracks.study import split_tracks
from movecleaner.tracks.verdicts import require_verdicts

SCRIPTS = ("review.js", "panel.js", "map.js", "chart.js", "list.js", "main.js")
BASE_MAPS = [
    {
        "name": "Topographic",
        "url": "https://tile.opentopomap.org/{z}/{x}/{y}.png",
        "deepest": 17,
        "credit": "© OpenStreetMap contributors, SRTM; style © OpenTopoMap (CC BY-SA)",
    },
    {
        "name": "Satellite",
        "url": "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery"
        "/MapServer/tile/{z}/{y}/{x}",
        "deepest": 18,
        "trackColour": "white",
        "credit": "© Esri, Maxar, Earthstar Geographics and the GIS User Community",
    },
]
NO_METHODS = (
    "This table has lost the record of its run, as it does in a merge or in most file formats. "
    "For a methods paragraph, make the page straight from the result of clean_track."
)


def write_report(table: gpd.GeoDataFrame, path: PathLike, overwrite: bool = False) -> Path:
    """Write the review page of a table with verdicts. See ``gdf.move.report``."""
    require_verdicts(table, "The review page")
    path = check_report_path(path, overwrite)
    study = split_tracks(table)
    animals = counts(table, study.status)
    run = record_of_rows(table) or {}
    data = {
        **page_data(table, study),
        "baseMaps": BASE_MAPS,
        "saveAs": f"{path.stem}-overrides.csv",
    }
    script = "\n".join(map(_part, SCRIPTS))
    page = Template(_part("page.html")).substitute(
        title=escape(path.stem),
        policy=_content_policy(script),
        style=_part("page.css"),
        script=script,
        data=_packed(data),
        **{name: f"{total:,}" for name, total in animals.sum().items()},
        animals=_animals_table(animals, run.get("tracks", {})),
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


def _content_policy(script: str) -> str:
    """Have the browser refuse any script but ours, and any request but a base map's tiles."""
    digest = script_digest(script)
    servers = " ".join("://".join(urlsplit(str(source["url"]))[:2]) for source in BASE_MAPS)
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src data: {servers}"
    )


def _animals_table(animals: pd.DataFrame, tracks: Mapping[str, Any]) -> str:
    records = [tracks.get(name, {"learned": {}, "remarks": []}) for name in animals.index]
    cells = animals.map("{:,}".format).assign(
        limit=[reach_in_words(record) or "" for record in records],
        remarks=[" ".join(record["remarks"]) for record in records],
    )
    cells = cells.loc[:, (cells != "").any()].rename(columns={"outliers": "removed"})
    head = "".join(f'<th class="{name}">{name.replace("_", " ")}</th>' for name in cells)
    rows = (
        f"<tr><th>{escape(name)}</th>"
        + "".join(f'<td class="{column}">{escape(cell)}</td>' for column, cell in row.items())
        + "</tr>"
        for name, row in cells.iterrows()
    )
    return f"<thead><tr><th>animal</th>{head}</tr></thead><tbody>{''.join(rows)}</tbody>"


def _methods(run: Mapping[str, Any]) -> str:
    if not run.get("tracks"):
        return f"<p>{NO_METHODS}</p>"
    return "".join(f"<p>{escape(part)}</p>" for part in methods_text(run).split("\n\n"))
