"""``movecleaner download``."""

from pathlib import Path

import typer

from movecleaner.cli import options
from movecleaner.cli.messages import say
from movecleaner.cli.options import for_writing, option, switch
from movecleaner.io.write.replacing import writing


def download(
    study: int = typer.Argument(metavar="STUDY", help="The study's Movebank ID."),
    output: Path = options.output("The positions: .csv, .gpkg, .parquet or the like.", default=...),
    deployments: Path | None = for_writing("The table of deployments (.csv).", "FILE"),
    animal: list[str] | None = option("An animal's name. Can be repeated.", "NAME"),
    start: str | None = option("The first day or time, in UTC.", "DATE"),
    end: str | None = option("The last day or time, in UTC.", "DATE"),
    sensor: list[str] | None = option("Such as gps or argos. Can be repeated.", "NAME"),
    accept: bool = switch("Accept the study's terms without being asked.", "--accept-licence"),
    overwrite: bool = options.OVERWRITE,
) -> None:
    """Fetch a study's positions from Movebank.

    The login comes from MOVEBANK_USERNAME and MOVEBANK_PASSWORD, the keyring, or a prompt.
    """
    from movecleaner.io.read import movebank
    from movecleaner.io.spreadsheet import escape_formulas, write_csv
    from movecleaner.io.write.export import export, export_paths

    options.check_ending("--deployments", deployments, ".csv")
    options.check_outputs([*export_paths(output), deployments], overwrite)
    fixes, periods = movebank.download(
        study, animal or None, start, end, sensor or None, accept or None
    )
    say(f"Wrote {export(fixes, output, overwrite)}.")
    if deployments:
        with writing(deployments, overwrite) as draft:
            write_csv(periods.apply(escape_formulas), draft)
        say(f"Wrote {deployments}.")
