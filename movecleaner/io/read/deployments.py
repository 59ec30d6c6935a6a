"""Read when each tag was put on and came off, from a sheet as a field team keeps it."""

import json
import logging
import shlex
import warnings
from collections.abc import Hashable, Sequence
from datetime import timedelta
from itertools import product

import pandas as pd

from movecleaner.deployments.sheet import SHEET, TAG
from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.cells import TEXT, typed_cells
from movecleaner.io.files import PathLike
from movecleaner.io.read.dates import Order, date_order
from movecleaner.io.read.formats import read_text_table
from movecleaner.io.read.options import column
from movecleaner.io.read.time_source import TimeSource
from movecleaner.io.read.times import count_dates, read_times, time_zone, written_times
from movecleaner.io.spreadsheet import to_cells, unescape_formulas
from movecleaner.tables import columns
from movecleaner.wording import say_names

# Spelled as `plain_name` gives them, with Movebank's reference data first.
ANIMAL = ("animal_id", "animal_local_identifier", *columns.ANIMALS, "track_id", "ring", "band")
LABELS = ("id", "name", "deployment_id", "deploy_id", "deployment_local_identifier", *TAG)
NAMES = (*dict.fromkeys(ANIMAL), *LABELS)
# Words in the headers of a sheet's times. One of the first three is taken without a question.
EVENTS = {
    "start": """deploy_on on start deployment_start deployment deployed deploy release released
        capture captured tagging tagged attachment attached fitted collared begin from""".split(),  # noqa: SIM905
    "end": """deploy_off off end deployment_end retrieval retrieved recovery recovered recapture
        recaptured removal removed drop_off death mortality stop until to""".split(),  # noqa: SIM905
}
SURE_EVENTS = 3
HEADINGS_IN_UTC = ("deploy_o", "start", "end")  # Movebank's, and ours.
DATE_WORDS, ZONE_WORDS = ("date", "timestamp", "date_time", "day"), ("", "utc", "gmt", "local")
LOOKS_LIKE_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}\b"
END_OF_DAY = "23:59:59.999999"
ADVICE = "Write the deployments' times as 2024-03-31 14:05, or leave them blank."
FLAG = "deployments-column"
NONE = "none"  # Given as a side's column, it leaves that side open.

logger = logging.getLogger("movecleaner")


def read_deployments(
    path: PathLike | pd.DataFrame,
    tz: str = "UTC",
    dayfirst: bool | None = None,
    track: str | None = None,
    start: str | Sequence[str] | None = None,
    end: str | Sequence[str] | None = None,
    drop_after_capture: str | timedelta | None = None,
) -> pd.DataFrame:
    """Load a deployment sheet, for ``clean_track(deployments=...)``.

    The options are needed only where the sheet leaves doubt, and the error then names the one.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text or a workbook, with a row for each deployment.
    tz : str
        The zone of times that state none, such as ``"Europe/Berlin"``.
    dayfirst : bool, optional
        Whether 03/04/2024 is in April. By default all the sheet's dates decide.
    track : str, optional
        The column that names the animals.
    start, end : str, optional
        The column of the time on, or off; or those of a date and a time, as ``"Date+Time"``.
        ``"none"`` says that the sheet has no such column.
    drop_after_capture : str or timedelta, optional
        How long an animal takes to recover, such as ``"48h"``. Each start is put off by this.

    Returns
    -------
    DataFrame
        The animal as ``track_id``, ``start`` and ``end`` in UTC, and the sheet's other columns.
        A blank time leaves that end open, and a date alone means the whole day.

    Raises
    ------
    InputError
        If the sheet cannot be read, or could be read in more than one way.

    Examples
    --------
    >>> from pathlib import Path
    >>> text = "Bird ID;Sex;Release date;Release time\\nada;f;30.04.2024;14:05"
    >>> _ = Path("sheet.csv").write_text(text)
    >>> sheet = mc.read_deployments("sheet.csv", tz="Europe/Berlin", drop_after_capture="12h")
    >>> sheet["track_id"][0], sheet["start"][0], sheet["Sex"][0]
    ('ada', Timestamp('2024-05-01 00:05:00+0000', tz='UTC'), 'f')
    """
    if dayfirst not in (None, True, False):
        raise InputError(f"dayfirst is {dayfirst!r}. Give True or False.")
    is_file = not isinstance(path, pd.DataFrame)
    sheet = (read_text_table(path) if is_file else pd.DataFrame(path)).reset_index(drop=True)
    sources = {"start": _source(sheet, "start", start), "end": _source(sheet, "end", end)}
    animal = column(sheet, "track", track or None, FLAG)
    label = animal or next(iter(columns.named(sheet, *NAMES)), None)
    if label is None or not any(sources.values()):
        raise InputError(
            "A deployment table needs the columns animal-id (or tag-id), deploy-on-date and "
            f"deploy-off-date, but this one has {columns.describe_columns(sheet)}. Name its own "
            "with track=, start= and end= in movecleaner.read_deployments (--deployments-column)."
        )
    rest = sheet.drop(columns=[name for one in sources.values() if one for name in one.names])
    zone = time_zone(tz).key
    times, order = _times(sheet, sources, dayfirst, zone)
    used = {side: source and source.option for side, source in sources.items()}
    for side, given in ("end", end), ("start", start):
        # A table that this function or `find_deployments` made has been through these questions.
        is_settled = given or (side in sheet and isinstance(sheet[side].dtype, pd.DatetimeTZDtype))
        if not is_settled and (unused := _unused_dates(rest, times, side, order, zone)):
            raise InputError(
                f"Some deployments have no {side}, but there are dates in {say_names(unused)}. "
                f"If those are the {side}, say so, as in {_how_to_say(side, str(unused[0]))}. "
                f"If not, give {side}={used[side] or NONE!r}."
            )
    if (backwards := times["end"] < times["start"]).any():
        row = sheet.loc[backwards.idxmax()]
        off, on = (" ".join(map(str, row[s.names])) for s in reversed(sources.values()) if s)
        fault = f"The deployment of {row[label]!r} ends ({off}) before it starts ({on})."
        raise InputError(f"{fault} {ADVICE}")
    earlier = getattr(path, "attrs", {}).get(SHEET)  # Cleaning reads our own result again.
    record = json.loads(earlier) if earlier else used | {"tz": zone, "recovery_s": 0}
    if drop_after_capture is not None:  # A start is never put off beyond its end.
        later = (times["start"] + (length := _recovery(drop_after_capture))).dt.as_unit("us")
        times["start"] = later.mask(later > times["end"], times["end"])
        record["recovery_s"] += length.total_seconds()
    animal = animal or next(iter(columns.named(rest, *ANIMAL)), None)
    if is_file:
        used = {"track": str(animal or label)} | used
        said = ", ".join(f"{role}={name or NONE}" for role, name in used.items())
        logger.info(f"Columns of the deployment sheet: {said}.")
        labels = [animal, *columns.named(rest, *NAMES)]
        rest = rest.apply(lambda c: c if c.name in labels else typed_cells(unescape_formulas(c)))
    if animal is not None:
        times.insert(0, "track_id", rest.pop(animal))
    times = times.join(rest.rename(columns={name: f"{name}_in_sheet" for name in times}))
    times.attrs[SHEET] = json.dumps(record)
    return times


def _source(sheet: pd.DataFrame, side: str, given: str | Sequence[str] | None) -> TimeSource | None:
    """Return the columns of the time on or off: those that were named, or those of one event."""
    if given == NONE:
        return None
    if given:
        if isinstance(given, str):
            given = [given] if given in sheet.columns else given.split("+")
        date, *clock = (column(sheet, side, name, FLAG) for name in given)
        return TimeSource([date], clock)
    found = []
    for place, event in enumerate(EVENTS[side]):
        dates, clocks = _headed(sheet, event, DATE_WORDS), _headed(sheet, event, ["time"])
        is_sure = place < SURE_EVENTS
        # A column "Recovered" may say yes or no.
        dates += [n for n in _headed(sheet, event, [""]) if is_sure or _has_dates(sheet[n])]
        if names := dates[:1] + clocks[:1]:
            found.append(TimeSource(names[:1], names[1:]))
            if is_sure:
                break
    if len(found) > 1:
        raise InputError(
            f"A deployment's {side} could be in {' or in '.join(map(str, found))}. Say which, as "
            f"in {_how_to_say(side, found[0].option)}."
        )
    return found[0] if found else None


def _headed(sheet: pd.DataFrame, event: str, words: Sequence[str]) -> list[Hashable]:
    headings = (h for w in words for h in (f"{event}_{w}", f"{w}_{event}", f"{w}_of_{event}"))
    return columns.named(sheet, *(f"{h}_{zone}" for zone, h in product(ZONE_WORDS, headings)))


def _has_dates(values: pd.Series) -> bool:
    return bool(_as_typed(values).str.match(LOOKS_LIKE_DATE).any())


def _how_to_say(side: str, name: str) -> str:
    option = shlex.quote(f"{side}={name}")
    return f"movecleaner.read_deployments(..., {side}={name!r}), or --deployments-column {option}"


def _unused_dates(
    rest: pd.DataFrame, times: pd.DataFrame, side: str, order: Order, tz: str
) -> list[Hashable]:
    """Return the columns that were not used, and could close a side that is left open."""
    other = "start" if side == "end" else "end"
    orders: list[Order] = [order] if order else ["day", "month"]
    found = []
    for name, values in rest[times[side].isna()].items():
        words = set(columns.plain_name(name).split("_"))
        is_for_other = words & {*EVENTS[other][:SURE_EVENTS]} and not words & {*EVENTS[side]}
        if not is_for_other and ("date" in words or _has_dates(values)):
            limit = times[other][values.index]
            for dates in (read_times(_as_typed(values), None, one, tz) for one in orders):
                is_ruled_out = dates <= limit if side == "end" else dates >= limit
                found += [name] if (dates.notna() & ~is_ruled_out).any() else []
    return list(dict.fromkeys(found))


def _times(
    sheet: pd.DataFrame, sources: dict[str, TimeSource | None], dayfirst: bool | None, tz: str
) -> tuple[pd.DataFrame, Order]:
    """Return the times on and off, in UTC, and the order of day and month that they show."""
    given = {side: source for side, source in sources.items() if source}
    cells = sheet.assign()
    for name in {name for source in given.values() for name in source.names}:
        cells[name] = _as_typed(sheet[name])
    # A date in either column shows whether the day comes first in both.
    dates = pd.concat([cells[source.date[0]] for source in given.values()], ignore_index=True)
    try:
        order = date_order(count_dates(dates), dayfirst)
    except InputError as error:
        raise InputError(
            f"It is not clear what {dates[dates != ''].iloc[0]!r} means. {ADVICE} Or give "
            "dayfirst= to movecleaner.read_deployments (--deployments-dayfirst or "
            "--deployments-monthfirst)."
        ) from error
    times = pd.DataFrame(pd.NaT, sheet.index, list(sources), dtype="datetime64[us, UTC]")
    for side, source in given.items():
        source.require_zone(cells, tz, "--deployments-tz")
        times[side] = _instants(cells, source, order, source.zone(tz), is_end=side == "end")
    if tz == "UTC" and (local := [one for one in given.values() if _may_be_local(cells, one)]):
        warnings.warn(
            f"The deployments' times in {local[0]} state no zone, and were taken as UTC. If they "
            "are local, give tz='Europe/Berlin' or the like to movecleaner.read_deployments "
            "(--deployments-tz). If they are in UTC, give tz='GMT'.",
            TrackWarning,
            stacklevel=3,
        )
    return times, order


def _may_be_local(cells: pd.DataFrame, source: TimeSource) -> bool:
    """Say whether a field team wrote down times of day, under headings that name no zone."""
    if source.zone("") or columns.plain_name(source.names[0]).startswith(HEADINGS_IN_UTC):
        return False
    date, clock = source.cells(cells)
    has_clock = date.str.contains(":").any() or (clock is not None and (clock != "").any())
    return has_clock and written_times(date, clock).wall.count() > 0


def _instants(
    cells: pd.DataFrame, source: TimeSource, order: Order, tz: str, is_end: bool
) -> pd.Series:
    date, clock = source.cells(cells)
    clock = pd.Series("", date.index, TEXT) if clock is None else clock
    typed = (date + " " + clock).str.strip()
    if is_end:
        wall = read_times(date, None, order, "UTC")
        is_day = (clock == "") & (wall == wall.dt.normalize()) & ~date.str.contains(":")
        clock = clock.mask(is_day, END_OF_DAY)
    times = read_times(date, None, order, tz).where(clock == "", read_times(date, clock, order, tz))
    if (unreadable := typed[times.isna() & (typed != "")]).size:
        raise InputError(f"{unreadable.iloc[0]!r} is not a time, in {source}. {ADVICE}")
    return times


def _as_typed(values: pd.Series) -> pd.Series:
    """Return times as text. Nothing but midnights is how pandas holds dates alone."""
    is_naive = values.dtype.kind == "M" and values.dt.tz is None
    is_dates = is_naive and values.equals(values.dt.normalize())
    text = to_cells(values.dt.date if is_dates else values)
    return text.fillna("").str.strip().replace("NA", "").astype(TEXT)


def _recovery(period: str | timedelta) -> pd.Timedelta:
    # pandas would take a bare number for nanoseconds.
    has_unit = isinstance(period, timedelta) or str(period).strip()[-1:].isalpha()
    length = pd.to_timedelta(period, errors="coerce") if has_unit else pd.NaT
    if not length >= pd.Timedelta(0):
        raise InputError(
            f"drop_after_capture is {period!r}. Give a time such as '48h' or '2 days'."
        )
    return length
