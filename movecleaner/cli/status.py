"""``movecleaner status``."""

from pathlib import Path

import pandas as pd

from movecleaner.cli import options
from movecleaner.cli.clean import settings_of
from movecleaner.cli.messages import print_table, progress_bar, say, show
from movecleaner.cli.options import Given, option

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


def status(
    files: list[Path] = options.FILES,
    as_of: str | None = option(
        "A time such as 2024-05-17 (UTC), or now. By default, the study's latest fix.", "TIME"
    ),
    output: Path | None = options.output("The places, as waypoints (.gpx)."),
    overwrite: bool = options.OVERWRITE,
    settings: Path | None = options.SETTINGS,
    sheet: Given = options.SHEET,
    reading: Given = options.READING,
) -> None:
    """Say which tags are moving, stationary or silent, from a cleaned file or from downloads."""
    from movecleaner.io.read.load import read_whole
    from movecleaner.tables.verdicts import has_verdicts

    options.check_ending("--output", output, ".gpx")
    options.check_outputs([output], overwrite, *files)
    run = settings_of(settings, reading, sheet)
    with progress_bar("Reading"):
        table = read_whole(files, **run.read)
    if run.clean or not has_verdicts(table):
        with progress_bar("Cleaning"):
            table = table.move.clean_track(remove=False, **run.clean)
    found = table.move.status(as_of, output, overwrite)
    cells = {
        heading: found[name].map(form.format, na_action="ignore")
        for name, (heading, form) in SHOWN.items()
        if name in found
    }
    print_table(pd.DataFrame(cells).rename_axis("track"))
    for name, evidence in found.loc[found["status"] != "moving", "evidence"].items():
        show(f"{name}: {evidence}.")
    if output:
        say(f"Wrote {output}.")
