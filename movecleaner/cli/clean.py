"""``movecleaner clean``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd

from movecleaner.cli import shared
from movecleaner.cli.reading import with_reading
from movecleaner.cli.shared import given
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output, locked

if TYPE_CHECKING:
    from movecleaner.io.settings import Settings

ANIMALS_SHOWN = 20

_cleaning, _life = shared.panel("Cleaning"), shared.panel("Deployments")
_writing, _archives = shared.panel("Writing"), shared.panel("Whole archives")

Outputs = Annotated[
    list[Path] | None,
    shared.output_option(
        "The cleaned tracks: .gpkg, .parquet, .geojson, .fgb, .shp, .gpx, .kml or .csv. "
        "Can be repeated. With --dask, one new folder.",
        "--output",
        "-o",
    ),
]
Report = Annotated[
    Path | None, shared.output_option("A page on which to review what was removed (.html).")
]
Tiles = Annotated[
    str | None,
    _writing(
        "A base map for the page, such as https://tiles.example.org/{z}/{x}/{y}.png.", "ADDRESS"
    ),
]
TilesCredit = Annotated[str | None, _writing("The credit for those tiles.", "TEXT")]
Movebank = Annotated[
    Path | None, shared.output_option("Your table, with its outliers marked for Movebank.")
]
SaveSettings = Annotated[
    Path | None, shared.output_option("This run's settings, for --settings (.toml).")
]
SettingsFile = Annotated[
    Path | None,
    _cleaning("Saved settings, which may differ by animal. Options outrank them.", "FILE"),
]
VMax = Annotated[
    float | None,
    _cleaning(
        "A top speed in m/s. It can only make the cleaning stricter.", "SPEED", "--v-max", "--vmax"
    ),
]
Mass = Annotated[float | None, _cleaning("Body mass, from which a top speed follows.", "KG")]
Mode = Annotated[str | None, _cleaning("With --mass: flying, running or swimming.", "WORD")]
State = Annotated[str | None, _cleaning("The column of behavioural states.", "COLUMN")]
Detectors = Annotated[
    list[str] | None,
    _cleaning("A detector, such as bridge, in place of the usual ones. Can be repeated.", "NAME"),
]
Limits = Annotated[
    list[str] | None,
    _cleaning('What a fix must have, such as "hdop<=5" or "fix_type=3D". Can be repeated.', "RULE"),
]
AreaFile = Annotated[Path | None, _cleaning("Polygons, outside which fixes are removed.", "FILE")]
Consensus = Annotated[
    str | None,
    _cleaning("class_aware (the default), strict, majority, any or weighted_evidence.", "RULE"),
]
MaxPError = Annotated[
    float | None, _cleaning("Remove a fix above this probability of error, not 0.6.", "P")
]
PoolBy = Annotated[
    str | None, _cleaning("Learn from the animals of each group together.", "COLUMN")
]
ModelFile = Annotated[Path | None, _cleaning("A model that movecleaner train made.", "FILE")]
Reference = Annotated[Path | None, _cleaning("Good tracks to learn the limits from.", "FILE")]
Deployments = Annotated[Path | None, _life("When each tag was put on and came off.", "FILE")]
DeploymentsTz = Annotated[str | None, _life("The zone of that sheet's times, if not UTC.", "ZONE")]
DeploymentsDayfirst = Annotated[
    bool | None,
    _life(
        "Whether 03/04/2024 in that sheet is in April or in March.",
        None,
        "--deployments-dayfirst/--deployments-monthfirst",
    ),
]
DeploymentsColumn = Annotated[
    list[str] | None,
    _life("Its track, start or end, such as end=Fate_date. Can be repeated.", "ROLE=NAME"),
]
DropAfterCapture = Annotated[
    str | None, _life("Also set aside this long after each start, such as 48h.", "TIME")
]
KeepOffAnimal = Annotated[
    bool, _life("Keep the fixes that were clearly made off the animal.", None, "--keep-off-animal")
]
ProposeDeployments = Annotated[
    Path | None, _life("Write when each tag seems to have been on, for --deployments.", "FILE")
]
Overrides = Annotated[
    list[Path] | None,
    _cleaning("Choices saved from the review page. Can be repeated; later files win.", "FILE"),
]
Since = Annotated[Path | None, _cleaning("An earlier output: say what has changed.", "FILE")]
Jobs = Annotated[int | None, _cleaning("Tracks to clean at once; -1 uses every core.", "N")]
Dask = Annotated[
    bool,
    _archives(
        "For more fixes than fit in memory. Writes a folder of GeoParquet files.", None, "--dask"
    ),
]
Scheduler = Annotated[
    str | None, _archives("Run --dask on this cluster, in place of a local one.", "ADDRESS")
]


@with_reading
def clean(
    files: shared.Files,
    output: Outputs = None,
    report: Report = None,
    tiles: Tiles = None,
    tiles_credit: TilesCredit = None,
    movebank: Movebank = None,
    save_settings: SaveSettings = None,
    overwrite: shared.Overwrite = False,
    settings: SettingsFile = None,
    v_max: VMax = None,
    mass: Mass = None,
    mode: Mode = None,
    state: State = None,
    detector: Detectors = None,
    limit: Limits = None,
    area: AreaFile = None,
    consensus: Consensus = None,
    max_p_error: MaxPError = None,
    pool_by: PoolBy = None,
    model: ModelFile = None,
    reference: Reference = None,
    deployments: Deployments = None,
    deployments_tz: DeploymentsTz = None,
    deployments_dayfirst: DeploymentsDayfirst = None,
    deployments_column: DeploymentsColumn = None,
    drop_after_capture: DropAfterCapture = None,
    keep_off_animal: KeepOffAnimal = False,
    propose_deployments: ProposeDeployments = None,
    overrides: Overrides = None,
    since: Since = None,
    jobs: Jobs = None,
    dask: Dask = False,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Remove the outliers and the unusable rows of every track, and say why."""
    from movecleaner.cleaning.run import judge_table
    from movecleaner.deployments.proposals import find_deployments
    from movecleaner.detectors.area import Area
    from movecleaner.io.files import list_files
    from movecleaner.io.read.inputs import load_inputs
    from movecleaner.io.read.load import read, read_whole
    from movecleaner.io.settings import TABLES, Settings, make_detectors, make_limit
    from movecleaner.io.write.deployments import check_sheet_path, write_deployments
    from movecleaner.io.write.export import SHAPEFILE_PARTS, export, export_paths
    from movecleaner.io.write.movebank import check_hand_back, hand_back
    from movecleaner.review.map_data import base_maps
    from movecleaner.review.report import write_report
    from movecleaner.study.quality import concerns
    from movecleaner.study.summary import counts
    from movecleaner.tables.verdicts import require_verdicts

    with shared.plain_messages():
        saved = Settings.load(settings) if settings else Settings()
        run = Settings(
            saved.read | reading,
            saved.clean
            | given(v_max=v_max, mass=mass, mode=mode, state=state, consensus=consensus)
            | given(max_p_error=max_p_error, pool_by=pool_by, model=model)
            | given(reference=reference, deployments=deployments, overrides=overrides or None)
            | given(detectors=make_detectors(detector) if detector else None)
            | given(off_animal=False if keep_off_animal else None),
        )
        if sheet := sheet_options(
            deployments_column, deployments_tz, deployments_dayfirst, drop_after_capture
        ):
            run.clean["deployment_options"] = run.clean.get("deployment_options", {}) | sheet
        if rules := [*map(make_limit, limit or []), *map(Area, [area] if area else [])]:
            run.clean["detectors"] = [
                *run.clean.get("detectors", make_detectors(["default"])),
                *rules,
            ]
        run.check()
        sources = list_files(files)
        inputs = [*sources, *run.files(), *filter(None, [settings, since])]
        if dask or scheduler is not None:
            folder = _archive_folder(output, report=report, movebank=movebank, since=since)
            targets = [*filter(None, [save_settings, propose_deployments])]
            _check_targets(targets, overwrite, inputs)
            on_cluster = {"scheduler": scheduler, "n_jobs": jobs, "overwrite": overwrite}
            _clean_archive(files, folder, run, proposals=propose_deployments, **on_cluster)
            if save_settings:
                run.save(save_settings, overwrite)
            if targets:
                shared.say(f"Wrote {', '.join(map(str, targets))}.")
            return
        targets = [part for path in output or [] for part in export_paths(path)]
        targets += filter(None, [report, movebank and check_hand_back(movebank), save_settings])
        targets += map(check_sheet_path, filter(None, [propose_deployments]))
        _check_targets(targets, overwrite, inputs)
        if report:
            pass
            base_maps(tiles)

        with shared.progress_bar("Reading"):
            table = read(files, **run.read)
            if (earlier := since and read_whole([since])) is not None:
                require_verdicts(earlier, f"--since {since}")
        with shared.progress_bar("Cleaning") as progress:
            to_load = {k: v for k, v in run.clean.items() if k in (*TABLES, "deployment_options")}
            inputs_named = load_inputs(table, **to_load)
            how = given(state=run.clean.get("state"), n_jobs=jobs, progress=progress)
            how["pool_by"] = run.clean.get("pool_by")
            how["off_animal"] = run.clean.get("off_animal", True)
            judged = judge_table(table, run.cascade(), **inputs_named, **how)
        status = judged["fix_status"].cat.codes.to_numpy()
        _print_counts(counts(judged, status), concerns(judged)["concern"])
        if earlier is not None:
            _print_changes(judged.move.changes(earlier))
        with shared.progress_bar("Writing"), locked(*targets):
            for path in output or []:
                export(judged, path, overwrite)
            if movebank:
                hand_back(judged, movebank, sources, overwrite)
            if propose_deployments:
                write_deployments(find_deployments(table), propose_deployments, overwrite)
            if save_settings:
                run.save(save_settings, overwrite)
            if report:
                write_report(judged, report, overwrite, tiles, tiles_credit)
        named = [path for path in targets if path.suffix not in (*SHAPEFILE_PARTS, ".json")]
        written = ", ".join(str(path) for path in named if path.expanduser().exists())
        shared.say(f"Wrote {written}." if written else "Nothing was written. Add -o cleaned.gpkg.")


def sheet_options(
    columns: list[str] | None, tz: str | None, dayfirst: bool | None, drop_after_capture: str | None
) -> dict[str, Any]:
    """Return the ``deployment_options`` that were given on the command line."""
    pairs = (pair.partition("=") for pair in columns or [])
    named = {role.strip(): name.strip() for role, _, name in pairs}
    if set(named) - {"track", "start", "end"} or not all(named.values()):
        raise InputError(
            "--deployments-column takes track, start or end, and a column, as in end=Fate_date."
        )
    return named | given(tz=tz, dayfirst=dayfirst, drop_after_capture=drop_after_capture)


def _archive_folder(output: list[Path] | None, **in_memory: Path | None) -> Path:
    for option in given(**in_memory):
        raise InputError(
            f"--{option} needs the whole table in memory, so it cannot be used with --dask. "
            "Leave it out, or clean a few animals without --dask."
        )
    if not output or len(output) > 1:
        raise InputError("With --dask, give one output, a new folder: -o cleaned.")
    return output[0]


def _clean_archive(files: list[Path], folder: Path, run: Settings, **how: Any) -> None:
    from movecleaner.archive.run import run_archive

    with shared.progress_bar("Cleaning") as progress:
        settings = run.read | run.clean
        counts, concern = run_archive(files, folder, progress=progress, settings=settings, **how)
    _print_counts(counts, concern)
    shared.say(f"Wrote the kept rows to {folder}, and the others to {folder / '_removed'}.")


def _check_targets(targets: list[Path], overwrite: bool, inputs: list[Path]) -> None:
    places = [check_output(path, overwrite, inputs).resolve() for path in targets]
    for path, place in zip(targets, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"Two outputs would be written to {path}. Give each its own name.")


def _print_changes(changes: pd.DataFrame) -> None:
    from movecleaner.study.changes import count_changes

    counted = count_changes(changes)
    shared.say("Since the earlier run:" if len(counted) else "No fix has changed.")
    if len(counted):
        _print_counts(counted, counted.drop(columns="new").sum(axis="columns"))
    if len(flipped := changes[changes["change"].isin(["now_removed", "now_kept"])]):
        shared.say(f"Old verdicts that changed (up to {ANIMALS_SHOWN} of {len(flipped):,}):")
        shown = flipped[:ANIMALS_SHOWN].set_index("track_id").rename_axis("track")
        when = shown["timestamp"].dt.strftime("%Y-%m-%d %H:%M")
        columns = {"time (UTC)": when, "was": shown["earlier_status"], "is": shown["fix_status"]}
        shared.print_table(pd.DataFrame(columns))


def _print_counts(table: pd.DataFrame, concern: pd.Series) -> None:
    totals = [table.sum().to_frame("(all)").T] if len(table) > 1 else []
    if len(concern) > ANIMALS_SHOWN:
        shared.say(f"The {ANIMALS_SHOWN} of {len(concern):,} animals that most need a look:")
        table = table.loc[concern.sort_index().nlargest(ANIMALS_SHOWN).index]
    table = pd.concat([table, *totals])
    # Two short lines for each class keep the table within a terminal's width.
    table.columns = table.columns.str.replace("_", "\n")
    shared.print_table(table.rename_axis("track"))
