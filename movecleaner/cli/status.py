"""``movecleaner status``."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from movecleaner.cli import clean, shared
from movecleaner.cli.reading import with_reading
from movecleaner.io.write.replacing import check_output

AsOf = Annotated[
    str | None,
    typer.Option(
        help="A time such as 2024-05-17 (UTC), or now. By default, the study's latest fix.",
        metavar="TIME",
    ),
]
Output = Annotated[
    Path | None, shared.output_option("The places, as waypoints (.gpx).", "--output", "-o")
]
# Each column's heading, and how its values are written.
SHOWN = {
    "status": ("status", "{}"),
    "since": ("since", "{:%Y-%m-%d}"),
    "last_fix": ("last fix (UTC)", "{:%Y-%m-%d %H:%M}"),
    "lat": ("lat", "{:.5f}"),
    "lon": ("lon", "{:.5f}"),
    "error_m": ("error", "{:,.0f} m"),
    "fix_success": ("fixes", "{:.0%}"),
    "battery": ("battery", "{:.4g}"),
    "mortality": ("mortality", "{}"),
}


@with_reading
def status(
    files: shared.Files,
    as_of: AsOf = None,
    output: Output = None,
    overwrite: shared.Overwrite = False,
    settings: clean.SettingsFile = None,
    deployments: clean.Deployments = None,
    deployments_tz: clean.DeploymentsTz = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Say which tags are moving, stationary or silent, from a cleaned file or from downloads."""
    from movecleaner.io.read.load import read_whole
    from movecleaner.io.settings import Settings
    from movecleaner.io.write.xml import check_waypoints_path
    from movecleaner.tables.verdicts import has_verdicts

    with shared.plain_messages():
        if output:
            check_output(check_waypoints_path(output), overwrite, files)
        run = Settings.load(settings) if settings else Settings()
        with shared.progress_bar("Reading"):
            table = read_whole(files, **run.read | reading)
        cleaning = run.clean | shared.given(deployments=deployments)
        if deployments_tz:
            sheet = cleaning.get("deployment_options", {})
            cleaning["deployment_options"] = sheet | {"tz": deployments_tz}
        if cleaning or not has_verdicts(table):
            with shared.progress_bar("Cleaning"):
                table = table.move.clean_track(remove=False, **cleaning)
        found = table.move.status(as_of, output, overwrite)
        cells = {
            heading: found[name].map(form.format, na_action="ignore")
            for name, (heading, form) in SHOWN.items()
            if name in found
        }
        shared.print_table(pd.DataFrame(cells).rename_axis("track"))
        for name, evidence in found.loc[found["status"] != "moving", "evidence"].items():
            shared.console.print(shared.printable(f"{name}: {evidence}."), soft_wrap=True)
        if output:
            shared.say(f"Wrote {output}.")
