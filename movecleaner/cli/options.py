"""The options that several subcommands take, and how a function becomes a subcommand."""

from collections.abc import Callable, Iterable
from functools import partial, wraps
from inspect import Parameter, Signature, isfunction, signature
from pathlib import Path
from typing import Any

import typer

from movecleaner.cli.messages import plain_messages
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output

Given = dict[str, Any]
PICTURES = (".png", ".pdf", ".svg")


def option(
    help: str, metavar: str = "", *flags: str, default: Any = None, panel: str | None = None
) -> Any:
    """Return an option, to stand as a parameter's default. With ``default=...`` it is required."""
    return typer.Option(default, *flags, help=help, metavar=metavar or None, rich_help_panel=panel)


def switch(help: str, flag: str, panel: str | None = None) -> Any:
    """Return an option that takes no value."""
    return option(help, "", flag, default=False, panel=panel)


# Each has a panel of its own in ``--help``.
for_reading, for_cleaning = partial(option, panel="Reading"), partial(option, panel="Cleaning")
for_writing, for_sheet = partial(option, panel="Writing"), partial(option, panel="Deployments")

FILES = typer.Argument(metavar="FILE...", help="A file of fixes, several, or a folder.")
OVERWRITE = switch("Replace existing files. An input is never replaced.", "--overwrite")
JOBS = option("Tracks to work on at once; -1 uses every core.", "N")
SETTINGS = for_cleaning("Saved settings, which may differ by animal. Options outrank them.", "FILE")
OVERRIDES = for_cleaning("Choices from the review page. Can be repeated; later files win.", "FILE")


def output(help: str, metavar: str = "FILE", default: Any = None) -> Any:
    """Return the option ``-o``."""
    return for_writing(help, metavar, "--output", "-o", default=default)


def _reading(
    time: str | None = for_reading("The time column, if it is not recognised.", "COLUMN"),
    track: str | None = for_reading("The column that tells the animals apart.", "COLUMN"),
    lon: str | None = for_reading("The column of longitudes or eastings.", "COLUMN"),
    lat: str | None = for_reading("The column of latitudes or northings.", "COLUMN"),
    crs: str | None = for_reading("The CRS of the coordinates, such as EPSG:32633.", "CODE"),
    dayfirst: bool | None = for_reading(
        "Whether 03/04/2024 is in April or in March, where the file does not show it.",
        "",
        "--dayfirst/--monthfirst",
    ),
    tz: str | None = for_reading("The times' zone, such as Europe/Berlin, if not UTC.", "ZONE"),
    yearfirst: bool | None = for_reading("Read 24/03/04 as a day in 2024.", "", "--yearfirst"),
    names: str | None = for_reading("Column names, for a file without a header.", "time,lat,lon"),
    column: list[str] | None = for_reading(
        "A quality column, such as hdop=Dil. Can be repeated.", "ROLE=NAME"
    ),
    encoding: str | None = for_reading("For garbled names, such as cp1251.", "NAME"),
) -> Given:
    """Return the arguments of `movecleaner.read`."""
    if wrong := [pair for pair in column or () if "=" not in pair]:
        raise InputError(f"--column is {wrong[0]!r}. Give a role and its column, as in hdop=Dil.")
    found = given(time=time, track=track, lon=lon, lat=lat, crs=crs, encoding=encoding)
    found |= given(dayfirst=dayfirst, tz=tz, yearfirst=yearfirst, columns=_roles(column) or None)
    return found | given(names=[name.strip() for name in names.split(",")] if names else None)


def _sheet(
    deployments: Path | None = for_sheet("When each tag was put on and came off.", "FILE"),
    deployments_tz: str | None = for_sheet("The zone of that sheet's times, if not UTC.", "ZONE"),
    deployments_dayfirst: bool | None = for_sheet(
        "Whether 03/04/2024 in that sheet is in April or in March.",
        "",
        "--deployments-dayfirst/--deployments-monthfirst",
    ),
    deployments_column: list[str] | None = for_sheet(
        "Its track, start or end, such as end=Fate_date. Can be repeated.", "ROLE=NAME"
    ),
    drop_after_capture: str | None = for_sheet("How long to skip after a start, as 48h.", "TIME"),
) -> Given:
    """Return the ``deployments`` and ``deployment_options`` of `clean_track`."""
    how: Given = _roles(deployments_column)
    if set(how) - {"track", "start", "end"} or not all(how.values()):
        raise InputError(
            "--deployments-column takes track, start or end, and a column, as in end=Fate_date."
        )
    how |= given(tz=deployments_tz, dayfirst=deployments_dayfirst)
    how |= given(drop_after_capture=drop_after_capture)
    return given(deployments=deployments, deployment_options=how or None)


READING: Any = _reading
SHEET: Any = _sheet


def _roles(pairs: list[str] | None) -> dict[str, str]:
    return {role.strip(): name.strip() for role, _, name in (p.partition("=") for p in pairs or ())}


def given(**options: Any) -> Given:
    """Return the options that were given."""
    return {name: value for name, value in options.items() if value is not None}


def subcommand(function: Callable[..., None]) -> Callable[..., None]:
    """Return what Typer is to run: `function`, with plain messages and its groups of options.

    A group is a function, such as `READING`, that stands as a parameter's default. Its own
    parameters become options, and that parameter gets what it returns.
    """
    own = signature(function).parameters
    groups = {name: one.default for name, one in own.items() if isfunction(one.default)}

    @wraps(function)
    def run(**options: Any) -> None:
        with plain_messages():
            for name, group in groups.items():
                options[name] = group(
                    **{key: options.pop(key) for key in signature(group).parameters}
                )
            function(**options)

    parameters: list[Parameter] = []
    for name, one in own.items():
        parameters += signature(groups[name]).parameters.values() if name in groups else [one]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def check_outputs(paths: Iterable[Path | None], overwrite: bool, *inputs: Any) -> list[Path]:
    """Return the paths that were given, or raise if one may not be written. Do this first."""
    targets = list(filter(None, paths))
    places = [check_output(path, overwrite, filter(None, inputs)).resolve() for path in targets]
    for path, place in zip(targets, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"Two outputs would be written to {path}. Give each its own name.")
    return targets


def check_ending(flag: str, path: Path | None, *endings: str) -> None:
    """Raise unless the option's file, if any, has one of the `endings`."""
    if path and path.suffix.lower() not in endings:
        raise InputError(f"{flag} is {path}, but it must end in {' or '.join(endings)}.")
