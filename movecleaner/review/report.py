"""The review page: one file, filled in from the template, style and scripts in `page/`."""

import json
from html import escape
from pathlib import Path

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
from movecleaner.tables import columns
from movecleaner.tables.verdicts import require_verdicts
from movecleaner.tracks.splitting import split_tracks

# They are joined into one script, in this order: the fixes and the choices, and then the views.
SCRIPTS = (
    *("helpers", "fixes", "choices", "news", "typed_times", "choices_file", "review"),
    *("markers", "counts", "storage", "saving", "panel", "ground", "map", "chart"),
    *("dates", "selection", "inspector", "list", "animals", "main"),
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
    path = check_output(check_page_name(Path(path)), overwrite)
    maps = base_maps(tiles, tiles_credit)
    study = split_tracks(table)
    table = columns.with_roles(table, track=columns.track_column(table))  # Guess it just once.
    run = record_of_rows(table) or {}
    records = run.get("tracks", {})
    animals, earlier = counts(table, study.status), take_back(table, study)
    head = animals.sum().rename({"outliers": "removed"})[["rows", "kept", "removed", "unusable"]]
    of_tracks = notes(table, earlier.study, records)
    data = page_data(earlier, of_tracks)
    data |= {
        "head": head.to_dict(),
        "methods": methods_forms(run, data["verdicts"]) if records else None,
        "baseMaps": maps,
        "saveAs": f"{path.stem}-overrides.csv",
    }
    methods = methods_text(run) if records else NO_METHODS
    page = fill_page(
        "movecleaner.review",
        SCRIPTS,
        data,
        [one["server"] for one in maps],
        **head.map("{:,}".format),
        title=escape(path.stem),
        animals=animals_table(table, animals, records, of_tracks),
        methods="".join(f"<p>{escape(part)}</p>" for part in methods.split("\n\n")),
        record=escape(json.dumps(run, indent=2, ensure_ascii=False)),
    )
    with writing(path, overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
    return path
