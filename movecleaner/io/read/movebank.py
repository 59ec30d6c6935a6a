"""A study's positions and deployments, from Movebank."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

import geopandas as gpd
import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.read.load import read_make
from movecleaner.io.read.login import agree_to_licence, find_login
from movecleaner.io.read.options import Options
from movecleaner.io.read.service import NO_ACCESS, Service, address, connect
from movecleaner.io.read.sources import Make, Piece, Source
from movecleaner.io.read.times import parse_times
from movecleaner.wording import say_names

SENSORS = {
    "gps": 653,
    "gnss": 3090218818,
    "argos": 82798,
    "radio": 673,
    "geolocator": 3886361,
    "acoustic": 1239574236,
    "sigfox": 2299894820,
    "geolocation-api": 3090218812,
    "atlas": 4342918458,
    "bird-ring": 397,
    "natural-mark": 2365682,
}
ANIMAL = "individual_local_identifier"
NEEDED = ("timestamp", "location_long", "location_lat", ANIMAL)
DEPLOYMENT = ("deployment_local_identifier", "deploy_on_timestamp", "deploy_off_timestamp")
LONGEST_FILTER = 7000  # A whole URL may have 8,202 characters.
NAMES_SHOWN = 20
UNNAMED = "individual "  # With Movebank's number, it names an animal that its owner did not.


def read_movebank(
    study_id: int | str,
    animals: str | Iterable[str] | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    sensors: str | int | Iterable[str | int] | None = None,
    *,
    accept_licence: bool | None = None,
) -> gpd.GeoDataFrame:
    """Download a study's positions from Movebank.

    The login comes from ``MOVEBANK_USERNAME`` and ``MOVEBANK_PASSWORD`` in the environment, the
    system's keyring (service ``movebank``) or a prompt. Without one, only public data can be had.

    Parameters
    ----------
    study_id : int
        The Movebank ID, from the study's details.
    animals : str or list of str, optional
        The animals' names. By default all, and the fixes of tags that were on no animal.
    start, end : str or datetime, optional
        The period, in UTC unless a zone is stated. A date alone means the whole day.
    sensors : str or list, optional
        Any of ``"gps"``, ``"gnss"``, ``"argos"``, ``"radio"``, ``"geolocator"``, ``"acoustic"``,
        ``"sigfox"``, ``"geolocation-api"``, ``"atlas"``, ``"bird-ring"`` and ``"natural-mark"``,
        or Movebank's numbers. By default all.
    accept_licence : bool, optional
        Whether you accept any terms that the study's owner has set. They are always shown. By
        default you are asked, and where nobody can answer they are not accepted.

    Returns
    -------
    GeoDataFrame
        Every position, with its quality columns, its marks, and the name, start and end of its
        deployment. Cleaning sets aside the marked and the undeployed fixes.

    Raises
    ------
    InputError
        If the login, the permission or the terms stand in the way, or the study did not all arrive.

    Examples
    --------
    >>> albatrosses = mc.read_movebank(2911040, start="2008-06-01", sensors="gps")  # doctest: +SKIP
    """
    return download(study_id, animals, start, end, sensors, accept_licence)[0]


def download(
    study_id: int | str, animals: Any, start: Any, end: Any, sensors: Any, accept: bool | None
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """Return what `read_movebank` does, and the deployments as ``deployments=`` takes them."""
    if not str(study_id).strip().isdecimal():
        raise InputError(f"study_id is {study_id!r}. Give the number in the study's details.")
    if not isinstance(accept, bool | None):
        raise InputError(f"accept_licence is {accept!r}. Give True or False.")
    names = None if animals is None else list(dict.fromkeys(map(str, _listed(animals, "animals"))))
    filters = {"attributes": "all", "sensor_type_id": _sensors(sensors), **_period(start, end)}
    address()  # Any fault in it comes before the question for a password.
    shown, console = f"Movebank study {int(study_id)}", Console(stderr=True)
    parts = shown, BarColumn(), DownloadColumn(), TimeElapsedColumn()
    is_seen = console.is_terminal or console.is_jupyter
    bar = Progress(*parts, console=console, transient=True, disable=not is_seen)
    task = bar.add_task("", total=None)  # Movebank does not say how much will come.

    def agree(terms: str) -> None:
        bar.stop()
        agree_to_licence(terms, accept)
        bar.start()

    with connect(find_login()) as client, bar:
        service = Service(client, int(study_id), agree, lambda n_bytes: bar.advance(task, n_bytes))
        deployments = _deployments(service, names)
        tables = [service.table("event", **filters, **some) for some in _name_filters(names)]
    events = pd.concat(tables, ignore_index=True).astype(TEXT).fillna("")
    if not events.empty:
        events = _with_deployments(_require(events, *NEEDED), deployments)
        events = events if names is None else events[events[ANIMAL].isin(names)]
    if events.empty:
        raise InputError(f"{shown} has no positions of those animals, sensors and dates.")
    options = Options(time="timestamp", track=ANIMAL, yearfirst=True)
    source = Source(Path(shown), shown, [Piece.of(events.reset_index(drop=True), options)])
    fixes = read_make(Make(shown, [source], ANIMAL), options)
    for name in DEPLOYMENT[1:] if DEPLOYMENT[1] in fixes else ():
        fixes[name] = parse_times(fixes[name])
    if names is not None:
        deployments = deployments[deployments["animal_id"].isin(names)]
    return fixes, deployments.reset_index(drop=True)


def _listed(given: Any, option: str) -> list[Any]:
    listed = list(given) if pd.api.types.is_list_like(given) else [given]
    if not listed:
        raise InputError(f"{option} is empty. Leave it out to get all.")
    return listed


def _sensors(given: Any) -> str:
    numbers = []
    for sensor in SENSORS if given is None else _listed(given, "sensors"):
        if not (number := SENSORS.get(str(sensor).lower())) and not str(sensor).isdecimal():
            raise InputError(f"There is no sensor {sensor!r}. Give any of {', '.join(SENSORS)}.")
        numbers.append(str(number or sensor))
    return ",".join(numbers)


def _period(start: Any, end: Any) -> dict[str, str]:
    """Return the filters of time, in Movebank's 17 digits."""
    filters = {}
    for option, given in ("start", start), ("end", end):
        if given is None:
            continue
        time = pd.to_datetime(str(given).strip(), utc=True, format="ISO8601", errors="coerce")
        if pd.isna(time) or len(str(given).strip()) < len("20240331"):
            raise InputError(f"{option} is {given!r}. Write it as 2024-03-31 or 2024-03-31 14:05.")
        if option == "end" and len(str(given).strip()) <= len("2024-03-31"):
            time += pd.Timedelta(days=1, milliseconds=-1)
        filters[f"timestamp_{option}"] = time.strftime("%Y%m%d%H%M%S%f")[:17]
    if filters.get("timestamp_start", "0") > filters.get("timestamp_end", "9"):
        raise InputError(f"start ({start}) is after end ({end}). Exchange them.")
    return filters


def _name_filters(names: list[str] | None) -> list[dict[str, str]]:
    """Return filters that fit in a URL. If a name cannot be asked for, all animals are."""
    if names is None or any("," in name or name.startswith(UNNAMED) for name in names):
        return [{}]
    size = max(LONGEST_FILTER // max(len(quote(f"{name},", safe="")) for name in names), 1)
    return [{ANIMAL: ",".join(names[first : first + size])} for first in range(0, len(names), size)]


def _require(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    if missing := [name for name in names if name not in table]:
        raise InputError(f"Movebank's answer has no column {missing[0]!r}. {NO_ACCESS}")
    return table


def _deployments(service: Service, names: list[str] | None) -> pd.DataFrame:
    """Return each deployment's animal, tag, name and times, under its number."""

    def by_id(entity: str, *needed: str, **filters: str) -> pd.DataFrame:
        table = _require(service.table(entity, **filters), "id", *needed)
        return table.drop_duplicates("id").set_index("id")

    animals = by_id("individual", "local_identifier")["local_identifier"]
    animals = animals.where(animals.str.strip() != "", UNNAMED + animals.index.to_series())
    if unknown := [name for name in names or () if name not in set(animals)]:
        some = say_names(animals, NAMES_SHOWN)
        raise InputError(f"The study has no animal {unknown[0]!r}. It has {some or 'none'}.")
    tags = by_id("tag", "local_identifier")["local_identifier"]
    own = by_id("deployment").rename(columns={"local_identifier": DEPLOYMENT[0]})
    links = by_id("deployment", "tag_id", "individual_id", attributes="id,tag_id,individual_id")
    own["animal_id"], own["tag_id"] = links["individual_id"].map(animals), links["tag_id"].map(tags)
    return own.reindex(columns=["animal_id", "tag_id", *DEPLOYMENT]).astype(TEXT).fillna("")


def _with_deployments(events: pd.DataFrame, deployments: pd.DataFrame) -> pd.DataFrame:
    if "deployment_id" not in events:
        return events
    own = deployments.reindex(events["deployment_id"]).fillna("").set_axis(events.index)
    animal = events[ANIMAL].where(events[ANIMAL].str.strip() != "", own["animal_id"])
    animal = animal.where(animal != "", "deployment " + events["deployment_id"])
    # Cleaning knows an undeployed fix by its blank animal, as in a download from the site.
    animal = animal.where(events["deployment_id"] != "", "")
    return events.assign(**{ANIMAL: animal}, **{name: own[name] for name in DEPLOYMENT})
