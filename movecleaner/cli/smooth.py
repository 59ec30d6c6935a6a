"""``movecleaner smooth``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from movecleaner.cli import shared
from movecleaner.cli.reading import with_reading
from movecleaner.io.write.replacing import check_output

Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        help="The paths: .gpkg, .parquet, .geojson, .fgb, .shp, .gpx, .kml or .csv.",
        metavar="FILE",
    ),
]
Step = Annotated[
    str | None,
    typer.Option(
        "--step", "--times", help="A regular step, such as 6h. By default, the fixes' own times."
    ),
]
Errors = Annotated[str, typer.Option(help="The errors' distribution: t or gaussian.")]
Avoid = Annotated[
    str | None, typer.Option(help="What to go around: land, or a GIS file of polygons.")
]
Draws = Annotated[int | None, typer.Option(help="Write this many random paths for each animal.")]
Carry = Annotated[
    list[str] | None,
    typer.Option(help="A column to bring along. Can be repeated.", metavar="COLUMN"),
]
Persistence = Annotated[
    bool, typer.Option("--move-persistence", help="Add an index from search (0) to travel (1).")
]
Jobs = Annotated[int | None, typer.Option(help="Tracks to smooth at once; -1 uses every core.")]


@with_reading
def smooth(
    files: shared.Files,
    output: Output,
    step: Step = None,
    errors: Errors = "t",
    avoid: Avoid = None,
    draws: Draws = None,
    carry: Carry = None,
    move_persistence: Persistence = False,
    overwrite: shared.Overwrite = False,
    jobs: Jobs = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Estimate each animal's most likely path, with 95% ellipses, from Argos or other fixes."""
    from movecleaner.cleaning.for_models import judged_for_model
    from movecleaner.io.files import list_files
    from movecleaner.io.read.load import read
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.statespace.smoothing.table import smooth as smooth_table

    with shared.plain_messages():
        sources = list_files(files)
        for path in export_paths(output):
            check_output(path, overwrite, [*sources, *filter(None, [avoid])])
        with shared.progress_bar("Reading"):
            table = read(files, **reading)
        with shared.progress_bar("Smoothing") as progress:
            paths = smooth_table(
                judged_for_model(table, jobs),
                step,
                errors,
                jobs,
                progress,
                avoid=avoid,
                draws=draws,
                carry=carry or (),
                move_persistence=move_persistence,
            )
        shared.say(f"Wrote {export(paths, output, overwrite)}.")
