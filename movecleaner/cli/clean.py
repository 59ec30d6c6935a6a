"""``movecleaner clean``."""

from pathlib import Path
from typing import Any

import pandas as pd

from movecleaner.cli import options
from movecleaner.cli.messages import print_table, progress_bar, say
from movecleaner.cli.options import Given, for_cleaning, for_sheet, for_writing, given, switch
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import locked

ANIMALS_SHOWN = 20
ARCHIVES = "Whole archives"


def _cleaning(
    v_max: float | None = for_cleaning(
        "A top speed in m/s. It can only make the cleaning stricter.", "SPEED", "--v-max", "--vmax"
    ),
    mass: float | None = for_cleaning("Body mass, from which a top speed follows.", "KG"),
    mode: str | None = for_cleaning("With --mass: flying, running or swimming.", "WORD"),
    state: str | None = for_cleaning("The column of behavioural states.", "COLUMN"),
    detector: list[str] | None = for_cleaning(
        "A detector, such as bridge, in place of the usual ones. Can be repeated.", "NAME"
    ),
    consensus: str | None = for_cleaning(
        "class_aware (the default), strict, majority, any or weighted_evidence.", "RULE"
    ),
    max_p_error: float | None = for_cleaning("Remove above this chance of error, not 0.6.", "P"),
    pool_by: str | None = for_cleaning("Learn from the animals of each group together.", "COLUMN"),
    model: Path | None = for_cleaning("A model that movecleaner train made.", "FILE"),
    reference: Path | None = for_cleaning("Good tracks to learn the limits from.", "FILE"),
    overrides: list[Path] | None = options.OVERRIDES,
    keep_off_animal: bool = switch(
        "Keep the fixes that were clearly made off the animal.", "--keep-off-animal", "Deployments"
    ),
) -> Given:
    """Return arguments of `clean_track`."""
    from movecleaner.io.settings import make_detectors

    return (
        given(v_max=v_max, mass=mass, mode=mode, state=state, consensus=consensus)
        | given(max_p_error=max_p_error, pool_by=pool_by, model=model, reference=reference)
        | given(overrides=overrides or None, off_animal=False if keep_off_animal else None)
        | given(detectors=make_detectors(detector) if detector else None)
    )


CLEANING: Any = _cleaning


def clean(
    files: list[Path] = options.FILES,
    output: list[Path] | None = options.output(
        "The cleaned tracks: .gpkg, .parquet, .geojson, .fgb, .shp, .gpx, .kml or .csv. "
        "Can be repeated. With --dask, one new folder."
    ),
    report: Path | None = for_writing("A page to review what was removed (.html).", "FILE"),
    tiles: str | None = for_writing(
        "A base map for the page, such as https://tiles.example.org/{z}/{x}/{y}.png.", "ADDRESS"
    ),
    tiles_credit: str | None = for_writing("The credit for those tiles.", "TEXT"),
    movebank: Path | None = for_writing("Your table, with outliers marked for Movebank.", "FILE"),
    save_settings: Path | None = for_writing("These settings, for --settings (.toml).", "FILE"),
    overwrite: bool = options.OVERWRITE,
    settings: Path | None = options.SETTINGS,
    cleaning: Given = CLEANING,
    limit: list[str] | None = for_cleaning(
        'What a fix must have, such as "hdop<=5" or "fix_type=3D". Can be repeated.', "RULE"
    ),
    area: Path | None = for_cleaning("Polygons, outside which fixes are removed.", "FILE"),
    since: Path | None = for_cleaning("An earlier output: say what has changed.", "FILE"),
    jobs: int | None = options.JOBS,
    sheet: Given = options.SHEET,
    propose_deployments: Path | None = for_sheet(
        "Write when each tag seems to have been on, for --deployments.", "FILE"
    ),
    dask: bool = switch(
        "For more fixes than fit in memory. Writes a folder of GeoParquet files.",
        "--dask",
        ARCHIVES,
    ),
    scheduler: str | None = options.option(
        "Run --dask on this cluster, in place of a local one.", "ADDRESS", panel=ARCHIVES
    ),
    reading: Given = options.READING,
) -> None:
    """Remove the outliers and the unusable rows of every track, and say why."""
    from movecleaner.detectors.area import Area
    from movecleaner.io.files import list_files
    from movecleaner.io.read.load import read, read_whole
    from movecleaner.io.settings import make_detectors, make_limit
    from movecleaner.io.write.csv import check_sheet_path, write_deployments
    from movecleaner.io.write.export import SHAPEFILE_PARTS, export_paths
    from movecleaner.io.write.movebank import check_hand_back
    from movecleaner.review.map_data import base_maps
    from movecleaner.tables.verdicts import require_verdicts

    run = settings_of(settings, reading, cleaning | sheet)
    if rules := [*map(make_limit, limit or []), *map(Area, [area] if area else [])]:
        run.clean["detectors"] = [*run.clean.get("detectors", make_detectors(["default"])), *rules]
    run.check()
    sources = list_files(files)
    inputs = [*sources, *run.files(), settings, since]
    if dask or scheduler is not None:
        folder = _archive_folder(output, report=report, movebank=movebank, since=since)
        targets = options.check_outputs([save_settings, propose_deployments], overwrite, *inputs)
        on_cluster = {"scheduler": scheduler, "n_jobs": jobs, "overwrite": overwrite}
        _clean_archive(files, folder, run, proposals=propose_deployments, **on_cluster)
        if save_settings:
            run.save(save_settings, overwrite)
        if targets:
            say(f"Wrote {', '.join(map(str, targets))}.")
        return
    exports = [part for path in output or [] for part in export_paths(path)]
    others = [report, movebank and check_hand_back(movebank), save_settings]
    others.append(propose_deployments and check_sheet_path(propose_deployments))
    targets = options.check_outputs([*exports, *others], overwrite, *inputs)
    options.check_ending("--report", report, ".html", ".htm")
    base_maps(tiles)

    with progress_bar("Reading"):
        table = read(files, **run.read)
        if (earlier := since and read_whole([since])) is not None:
            require_verdicts(earlier, f"--since {since}")
    judged = _judge(table, run, jobs)
    if earlier is not None:
        _print_changes(judged.move.changes(earlier))
    with progress_bar("Writing"), locked(*targets):
        for path in output or []:
            judged.move.export(path, overwrite)
        if movebank:
            judged.move.to_movebank(movebank, sources, overwrite)
        if propose_deployments:
            write_deployments(table.move.find_deployments(), propose_deployments, overwrite)
        if save_settings:
            run.save(save_settings, overwrite)
        if report:
            judged.move.report(report, overwrite, tiles=tiles, tiles_credit=tiles_credit)
    named = [path for path in targets if path.suffix not in (*SHAPEFILE_PARTS, ".json")]
    written = ", ".join(str(path) for path in named if path.expanduser().exists())
    say(f"Wrote {written}." if written else "Nothing was written. Add -o cleaned.gpkg.")


def settings_of(path: Path | None, reading: Given, cleaning: Given) -> Any:
    """Return the `Settings` of any file, with the options that outrank them."""
    from movecleaner.io.settings import Settings

    saved = Settings.load(path) if path else Settings()
    sheet = saved.clean.get("deployment_options", {}) | cleaning.get("deployment_options", {})
    merged = saved.clean | cleaning | given(deployment_options=sheet or None)
    return Settings(saved.read | reading, merged)


def _judge(table: pd.DataFrame, run: Any, jobs: int | None) -> pd.DataFrame:
    """Clean as `clean_track` does, but with a progress bar, and print the counts."""
    from movecleaner.cleaning.run import judge_table
    from movecleaner.io.read.inputs import load_inputs
    from movecleaner.io.settings import TABLES
    from movecleaner.study.quality import concerns
    from movecleaner.study.summary import counts

    with progress_bar("Cleaning") as progress:
        to_load = {k: v for k, v in run.clean.items() if k in (*TABLES, "deployment_options")}
        how: Given = {"off_animal": True} | load_inputs(table, **to_load)
        how |= {k: v for k, v in run.clean.items() if k in ("state", "pool_by", "off_animal")}
        judged = judge_table(table, run.cascade(), n_jobs=jobs, progress=progress, **how)
    status = judged["fix_status"].cat.codes.to_numpy()
    _print_counts(counts(judged, status), concerns(judged)["concern"])
    return judged


def _archive_folder(output: list[Path] | None, **in_memory: Path | None) -> Path:
    for option in given(**in_memory):
        raise InputError(
            f"--{option} needs the whole table in memory, so it cannot be used with --dask. "
            "Leave it out, or clean a few animals without --dask."
        )
    if not output or len(output) > 1:
        raise InputError("With --dask, give one output, a new folder: -o cleaned.")
    return output[0]


def _clean_archive(files: list[Path], folder: Path, run: Any, **how: Any) -> None:
    from movecleaner.archive.run import run_archive

    with progress_bar("Cleaning") as progress:
        settings = run.read | run.clean
        counts, concern = run_archive(files, folder, progress=progress, settings=settings, **how)
    _print_counts(counts, concern)
    say(f"Wrote the kept rows to {folder}, and the others to {folder / '_removed'}.")


def _print_changes(changes: pd.DataFrame) -> None:
    from movecleaner.study.changes import count_changes

    counted = count_changes(changes)
    say("Since the earlier run:" if len(counted) else "No fix has changed.")
    if len(counted):
        _print_counts(counted, counted.drop(columns="new").sum(axis="columns"))
    if len(flipped := changes[changes["change"].isin(["now_removed", "now_kept"])]):
        say(f"Old verdicts that changed (up to {ANIMALS_SHOWN} of {len(flipped):,}):")
        shown = flipped[:ANIMALS_SHOWN].set_index("track_id").rename_axis("track")
        when = shown["timestamp"].dt.strftime("%Y-%m-%d %H:%M")
        columns = {"time (UTC)": when, "was": shown["earlier_status"], "is": shown["fix_status"]}
        print_table(pd.DataFrame(columns))


def _print_counts(table: pd.DataFrame, concern: pd.Series) -> None:
    totals = [table.sum().to_frame("(all)").T] if len(table) > 1 else []
    if len(concern) > ANIMALS_SHOWN:
        say(f"The {ANIMALS_SHOWN} of {len(concern):,} animals that most need a look:")
        table = table.loc[concern.sort_index().nlargest(ANIMALS_SHOWN).index]
    table = pd.concat([table, *totals])
    # Two short lines for each class keep the table within a terminal's width.
    table.columns = table.columns.str.replace("_", "\n")
    print_table(table.rename_axis("track"))
