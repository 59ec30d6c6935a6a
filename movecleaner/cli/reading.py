"""The options of `movecleaner.read`, for every subcommand that reads fixes."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from movecleaner.cli import shared
from movecleaner.errors import InputError

_option = shared.panel("Reading")
OPTIONS = {
    "time": (str, _option("The time column, if it is not recognised.", "COLUMN")),
    "track": (str, _option("The column that tells the animals apart.", "COLUMN")),
    "lon": (str, _option("The column of longitudes or eastings.", "COLUMN")),
    "lat": (str, _option("The column of latitudes or northings.", "COLUMN")),
    "crs": (str, _option("The CRS of the coordinates, such as EPSG:32633.", "CODE")),
    "dayfirst": (
        bool,
        _option(
            "Whether 03/04/2024 is in April or in March, where the file does not show it.",
            None,
            "--dayfirst/--monthfirst",
        ),
    ),
    "tz": (
        str,
        _option(
            "The zone of times that name none, such as Europe/Berlin. By default, UTC.", "ZONE"
        ),
    ),
    "yearfirst": (
        bool,
        _option(
            "Read 24/03/04 as a day in 2024, where the file does not show it.", None, "--yearfirst"
        ),
    ),
    "names": (str, _option("For a file without a header, a name for each column.", "time,lat,lon")),
    "column": (
        list[str],
        _option("A quality column, such as hdop=Dil. Can be repeated.", "ROLE=NAME"),
    ),
    "encoding": (str, _option("For garbled names, such as cp1251.", "NAME")),
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Add `OPTIONS` to a subcommand, whose parameter ``reading`` gets those that were given."""

    @wraps(command)
    def run(**options: Any) -> None:
        with shared.plain_messages():
            reading = _for_read(**{name: options.pop(name) for name in OPTIONS})
        command(reading=reading, **options)

    parameters = dict(signature(command, eval_str=True).parameters)
    del parameters["reading"]
    for name, (kind, option) in OPTIONS.items():
        hint: Any = Annotated[kind | None, option]
        parameters[name] = Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint)
    # Typer makes the options from these two.
    run.__signature__ = Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: one.annotation for name, one in parameters.items()}
    return run


def _for_read(names: str | None, column: list[str] | None, **plain: Any) -> dict[str, Any]:
    if wrong := [pair for pair in column or () if "=" not in pair]:
        raise InputError(f"--column is {wrong[0]!r}. Give a role and its column, as in hdop=Dil.")
    pairs = (pair.partition("=") for pair in column or ())
    return shared.given(
        **plain,
        names=[name.strip() for name in names.split(",")] if names else None,
        columns={role.strip(): name.strip() for role, _, name in pairs} or None,
    )
