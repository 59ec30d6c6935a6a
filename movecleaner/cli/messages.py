"""What the command prints: messages, tables and the progress bar."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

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
errors = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str, style: str | None = None) -> None:
    """Show a message on the standard error."""
    errors.print(printable(text), style=style, soft_wrap=True)


def show(text: str) -> None:
    """Show a result on the standard output."""
    console.print(printable(text), soft_wrap=True)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show the log and warnings as sentences, and end on an `InputError` without a traceback."""
    warn_once = cache(lambda text: say(f"Warning: {text}", "yellow"))

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            (say if record.levelno < logging.WARNING else warn_once)(record.getMessage())

    logger, handler = logging.getLogger("movecleaner"), Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), tidy_on_termination():
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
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
    bar = Progress(
        *parts, TimeElapsedColumn(), console=errors, transient=True, disable=not errors.is_terminal
    )
    with bar:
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
