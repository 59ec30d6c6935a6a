"""The ``movecleaner`` command: one module for each subcommand.

They import the layers that do the work only when called, which keeps ``--help`` quick.
"""

import atexit
import gc

import typer

from movecleaner import __version__
from movecleaner.cli.clean import clean
from movecleaner.cli.compare import compare
from movecleaner.cli.download import download
from movecleaner.cli.geolocate import geolocate
from movecleaner.cli.options import subcommand
from movecleaner.cli.smooth import smooth
from movecleaner.cli.status import status
from movecleaner.cli.train import train

# Python looks for garbage after every 700 new objects, and again as it exits. Importing and
# compiling make millions that all stay in use, so that would take a fifth of a short run.
OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in clean, status, download, compare, train, smooth, geolocate:
    app.command(no_args_is_help=True)(subcommand(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"movecleaner {__version__}")
        raise typer.Exit


@app.callback()
def main(
    _: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Turn raw animal-tracking data into tracks that you can defend in a paper."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
