"""The ``movecleaner`` command: one module for each subcommand.

They import the layers that do the work only when called, which keeps ``--help`` quick.
"""

import atexit
import gc
from typing import Annotated

import typer

from movecleaner import __version__
from movecleaner.cli import clean, compare, download, geolocate, smooth, status, train

# Python looks for garbage after every 700 new objects, and again as it exits. Importing and
# compiling make millions that all stay in use, so that would take a fifth of a short run.
OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(no_args_is_help=True)(clean.clean)
app.command(no_args_is_help=True)(status.status)
app.command(no_args_is_help=True)(download.download)
app.command(no_args_is_help=True)(compare.compare)
app.command(no_args_is_help=True)(train.train)
app.command(no_args_is_help=True)(smooth.smooth)
app.command(no_args_is_help=True)(geolocate.geolocate)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"movecleaner {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn raw animal-tracking data into tracks that you can defend in a paper."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
