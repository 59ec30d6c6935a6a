"""``movecleaner download``."""

from pathlib import Path
from typing import Annotated

import typer

from movecleaner.cli import shared
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output

Study = Annotated[int, typer.Argument(metavar="STUDY", help="The study's Movebank ID.")]
Output = Annotated[
    Path,
    shared.output_option("The positions: .csv, .gpkg, .parquet or the like.", "--output", "-o"),
]
Deployments = Annotated[Path | None, shared.output_option("The table of deployments (.csv).")]
Animals = Annotated[
    list[str] | None, typer.Option(help="An animal's name. Can be repeated.", metavar="NAME")
]
Start = Annotated[str | None, typer.Option(help="The first day or time, in UTC.", metavar="DATE")]
End = Annotated[str | None, typer.Option(help="The last day or time, in UTC.", metavar="DATE")]
Sensors = Annotated[
    list[str] | None, typer.Option(help="Such as gps or argos. Can be repeated.", metavar="NAME")
]
Accept = Annotated[
    bool, typer.Option("--accept-licence", help="Accept the study's terms without being asked.")
]


def download(
    study: Study,
    output: Output,
    deployments: Deployments = None,
    animal: Animals = None,
    start: Start = None,
    end: End = None,
    sensor: Sensors = None,
    accept_licence: Accept = False,
    overwrite: shared.Overwrite = False,
) -> None:
    """Fetch a study's positions from Movebank.

    The login comes from MOVEBANK_USERNAME and MOVEBANK_PASSWORD, the keyring, or a prompt.
    """
    from movecleaner.io.read import movebank
    from movecleaner.io.spreadsheet import escape_formulas, write_csv
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.io.write.replacing import writing

    with shared.plain_messages():
        targets = [check_output(path, overwrite).resolve() for path in export_paths(output)]
        if deployments and (
            deployments.suffix.lower() != ".csv"
            or check_output(deployments, overwrite).resolve() in targets
        ):
            raise InputError("Give --deployments a name of its own that ends in .csv.")
        fixes, periods = movebank.download(
            study, animal or None, start, end, sensor or None, accept_licence or None
        )
        shared.say(f"Wrote {export(fixes, output, overwrite)}.")
        if deployments:
            with writing(deployments, overwrite) as draft:
                write_csv(periods.apply(escape_formulas), draft)
            shared.say(f"Wrote {deployments}.")
