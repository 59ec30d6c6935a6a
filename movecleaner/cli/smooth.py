"""``movecleaner smooth``."""

from pathlib import Path

from movecleaner.cli import options
from movecleaner.cli.messages import progress_bar, say
from movecleaner.cli.options import Given, option, switch


def smooth(
    files: list[Path] = options.FILES,
    output: Path = options.output("The paths: .gpkg, .csv or another GIS format.", default=...),
    step: str | None = option(
        "A regular step, such as 6h. By default, the fixes' own times.", "TIME", "--step", "--times"
    ),
    errors: str = option("The errors' distribution: t or gaussian.", default="t"),
    avoid: str | None = option("What to go around: land, or a GIS file of polygons."),
    draws: int | None = option("Write this many random paths for each animal."),
    carry: list[str] | None = option("A column to bring along. Can be repeated.", "COLUMN"),
    persistence: bool = switch("Add an index from search (0) to travel (1).", "--move-persistence"),
    overwrite: bool = options.OVERWRITE,
    jobs: int | None = options.JOBS,
    reading: Given = options.READING,
) -> None:
    """Estimate each animal's most likely path, with 95% ellipses, from Argos or other fixes."""
    from movecleaner.cleaning.for_models import judged_for_model
    from movecleaner.io.files import list_files
    from movecleaner.io.read.load import read
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.statespace.smoothing.table import smooth as smooth_table

    options.check_outputs(export_paths(output), overwrite, *list_files(files), avoid)
    with progress_bar("Reading"):
        table = read(files, **reading)
    how = options.given(avoid=avoid, draws=draws, carry=carry, move_persistence=persistence)
    with progress_bar("Smoothing") as progress:
        paths = smooth_table(judged_for_model(table, jobs), step, errors, jobs, progress, **how)
    say(f"Wrote {export(paths, output, overwrite)}.")
