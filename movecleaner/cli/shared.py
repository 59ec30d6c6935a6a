"""What the subcommands share: options, messages, tables and the progress bar."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from movecleaner.errors import InputError
from movecleaner.io.write.replacing import tidy_on_termination

# Names of animals and files may hold [brackets] and :colons:, so nothing is read as markup.
console = Console(markup=False, emoji=False, highlight=False)
messages = Console(markup=False, emoji=False, highlight=False, stderr=True)

PICTURE_FORMATS = (".png", ".pdf", ".svg")


def panel(title: str) -> Callable[..., Any]:
    """Return a maker of options that ``--help`` shows under one title."""

    def option(help: str, metavar: str | None = None, *flags: str) -> Any:
        return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=title)

    return option


def output_option(help: str, *flags: str) -> Any:
    """Return an option that names a file to write."""
    return panel("Writing")(help, "FILE", *flags)


Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="A file of fixes, several, or a folder.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace existing files. An input is never replaced.")
]


def given(**options: Any) -> dict[str, Any]:
    """Return the options that were given."""
    return {name: value for name, value in options.items() if value is not None}


def say(text: str, style: str | None = None) -> None:
    """Show a message on the standard error."""
    messages.print(printable(text), style=style, soft_wrap=True)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show the log and warnings as sentences, and end on an `InputError` without a traceback."""
    logger, handler = logging.getLogger("movecleaner"), _Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), tidy_on_termination():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", "yellow")
            yield
    except InputError as error:
        say(f"Error: {error}", "red")
        raise typer.Exit(1) from None
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal, and yield its `Progress`. Until that is called, the bar pulses."""
    parts = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *parts,
        TimeElapsedColumn(),
        console=messages,
        transient=True,
        disable=not messages.is_terminal,
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(table: pd.DataFrame) -> None:
    """Print a table, with its index as the first column. No cell is cut short."""
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    shown.add_column(str(table.index.name or ""))
    for name in table.columns:
        shown.add_column(printable(str(name)), justify="right")
    for label, *values in table.itertuples():
        shown.add_row(printable(str(label)), *map(_cell, values))
    unlimited = console.options.update(width=10_000)
    shown.width = console.measure(shown, options=unlimited).maximum
    console.print(shown, crop=False)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.3f}"
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno < logging.WARNING:
            say(text)
        elif text not in self.warned:
            self.warned.add(text)
            say(f"Warning: {text}", "yellow")
