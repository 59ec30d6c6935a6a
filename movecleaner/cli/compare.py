"""``movecleaner compare``."""

from pathlib import Path
from typing import Annotated

import typer

from movecleaner.cli import shared
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output

Detectors = Annotated[
    list[str] | None,
    typer.Option(
        help="A detector such as bridge, a cascade such as bridge+detour, or default. "
        "Can be repeated.",
        metavar="NAME",
    ),
]
Truth = Annotated[str | None, typer.Option(help="A column, true for errors.", metavar="COLUMN")]
Plant = Annotated[
    bool, typer.Option("--plant", help="Clean the tracks, plant errors, and look for those.")
]
Plot = Annotated[Path | None, typer.Option(help="The maps, as .png, .pdf or .svg.", metavar="FILE")]
Disputed = Annotated[
    Path | None, typer.Option(help="The fixes in dispute, in any export format.", metavar="FILE")
]


def compare(
    files: shared.Files,
    detector: Detectors = None,
    truth: Truth = None,
    plant: Plant = False,
    plot: Plot = None,
    disputed: Disputed = None,
    overwrite: shared.Overwrite = False,
    time: shared.Time = None,
    track: shared.Track = None,
    lon: shared.Lon = None,
    lat: shared.Lat = None,
    crs: shared.Crs = None,
    dayfirst: shared.Dayfirst = None,
    tz: shared.Tz = "UTC",
    yearfirst: shared.Yearfirst = None,
    names: shared.Names = None,
    column: shared.Columns = None,
    encoding: shared.Encoding = None,
) -> None:
    """Run detectors side by side, to see which suits your animals."""
    from movecleaner.cleaning.cascade import Cascade
    from movecleaner.evaluation import comparison
    from movecleaner.io.files import list_files
    from movecleaner.io.read.load import read
    from movecleaner.io.settings import make_detector
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.io.write.replacing import writing

    def method(name: str) -> comparison.Method:
        if name == "default":
            return Cascade()
        return [*map(make_detector, name.split("+"))] if "+" in name else make_detector(name)

    with shared.plain_messages():
        if plant and truth:
            raise InputError("--plant makes its own truth. Give --plant or --truth.")
        if plot and plot.suffix.lower() not in shared.PICTURE_FORMATS:
            endings = ", ".join(shared.PICTURE_FORMATS)
            raise InputError(f"--plot is {plot}. Give a file ending in {endings}.")
        methods = {name: method(name) for name in detector} if detector else None
        sources = list_files(files)
        for path in [*filter(None, [plot]), *(export_paths(disputed) if disputed else [])]:
            check_output(path, overwrite, sources)

        more = shared.more_reading(yearfirst, names, column, encoding)
        table = read(files, time, track, lon, lat, crs, dayfirst, tz, **more)
        if plant:
            table, truth = table.move.clean_track().move.plant_errors(), "is_planted"
        with shared.progress_bar("Comparing") as progress:
            result = comparison.compare(table, methods, truth, progress=progress)
        shared.print_table(result.table)
        shared.console.print("\nFixes that both flag, as a share of those that either flags:")
        shared.print_table(result.agreement.rename(columns=lambda name: name.replace("_", "\n")))
        shared.console.print(f"\n{len(result.disputed):,} fixes are in dispute.")
        if plot:
            with writing(plot, overwrite) as temporary:
                result.plot().savefig(temporary, dpi=150)
        if disputed and len(result.disputed):
            export(result.disputed, disputed, overwrite)
