"""A reviewer's choices, matched to rows: a fix by track, time and position, a period by time."""

import json
import logging
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.cleaning.judgement import Judgement
from movecleaner.cleaning.result import outlier_classes
from movecleaner.errors import InputError
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.geodesy import to_xyz
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.study import Study, track_codes, track_name
from movecleaner.tracks.verdicts import STATUSES, Status

OVERRIDE_COLUMNS = ("track_id", "timestamp", "lon", "lat", "action")
UNTIL = "until"  # The sixth column, which only a period fills.
ACTIONS = ("keep", "remove")
SAME_PLACE_M = 2.0  # Allows for coordinates saved to five decimals.
# A period's open ends are words, so that a cell left blank by mistake cannot take a whole season.
OPEN_ENDS = {"start": pd.Timestamp("1700", tz="UTC"), "end": pd.Timestamp("2200", tz="UTC")}
IN_PERIODS = (Status.kept, Status.outlier, Status.off_animal)  # A duplicate, say, stays one.
UNITS_MS = (1, 1000, 60_000, 86_400_000)
DIGITS_OF_A_DATE = 8
OVERRULED = "movecleaner.overruled"  # In `attrs`, and never exported: see `overruled_json`.
SHEET = "movecleaner.sheet"  # In the `attrs` of a deployment sheet: how it was read, as JSON.
WHAT_IS_NEEDED = (
    "Each needs a track, a time such as 2024-03-31T14:05:00Z, a longitude, a latitude, and 'keep' "
    "or 'remove'. A period has no position, and a later time in the column 'until'."
)

logger = logging.getLogger("movecleaner")


class Matches(NamedTuple):
    """The rows to keep and to remove, and whether each choice found any."""

    keep: Mask
    remove: Mask
    found: Mask


def match_overrides(
    table: gpd.GeoDataFrame, overrides: pd.DataFrame, status: Ints
) -> tuple[Mask, Mask]:
    """Return the rows to keep and to remove, and warn of the choices that name none."""
    keep, remove, found = find_choices(table, overrides, status)
    if not found.all():
        logger.warning(
            f"{np.sum(~found):,} of the {len(found):,} overrides match no fix in the table."
        )
    return keep, remove


def find_choices(table: gpd.GeoDataFrame, overrides: pd.DataFrame, status: Ints) -> Matches:
    """Find the rows of each choice. Of two choices for one fix, the later counts."""
    choices = _checked(overrides)
    track, names = track_codes(columns.track_ids(table))
    rows = pd.DataFrame({"track": track, "time": milliseconds(columns.utc_times(table))})
    choices["track"] = pd.Index(names).get_indexer(choices["track_id"].map(track_name))
    is_period, is_known = choices[UNTIL].notna(), choices["track"] >= 0
    latest, found = np.full(len(table), -1), np.zeros(len(choices), dtype=bool)

    periods = choices[is_period & is_known]
    open_rows = rows[np.isin(status, IN_PERIODS) & np.isin(track, periods["track"])]
    for number, own in open_rows.sort_values("time").groupby("track"):
        times, places = own["time"].to_numpy(), own.index.to_numpy()
        for period in periods[periods["track"] == number].itertuples():
            first, stop = np.searchsorted(times, [period.time, int(period.until) + 1])
            latest[places[first:stop]], found[period.choice] = period.choice, stop > first

    pairs = _single_fixes(table, choices[~is_period & is_known], rows, status)
    np.maximum.at(latest, pairs["row"].to_numpy(), pairs["choice"].to_numpy())
    found[pairs["choice"]] = True

    keep, remove = (np.append(choices["action"] == name, False)[latest] for name in ACTIONS)
    # What was made off the animal is gone already, and is no outlier for lying in a period.
    remove &= ~(np.append(is_period, False)[latest] & (status == Status.off_animal))
    return Matches(keep, remove, found)


def _single_fixes(
    table: gpd.GeoDataFrame, choices: pd.DataFrame, rows: pd.DataFrame, status: Ints
) -> pd.DataFrame:
    pairs = choices.merge(rows.reset_index(names="row"))
    lon, lat = (degrees[pairs["row"]] for degrees in lon_lat(table))
    offsets = to_xyz(lon, lat) - to_xyz(pairs["lon"].to_numpy(), pairs["lat"].to_numpy())
    pairs["apart_m"] = np.linalg.norm(offsets, axis=1)
    pairs = pairs[pairs["apart_m"] <= SAME_PLACE_M]
    pairs = pairs[pairs["apart_m"] == pairs.groupby("choice")["apart_m"].transform("min")]
    # Of a fix and its exact copies, the reviewer saw the one that was judged.
    pairs["is_unusable"] = status[pairs["row"]] > Status.outlier
    return pairs[pairs["is_unusable"] == pairs.groupby("choice")["is_unusable"].transform("min")]


def apply_overrides(table: pd.DataFrame, status: Ints, keep: Mask, remove: Mask) -> None:
    """Change the status of the chosen rows. One that returns takes its instant from any rival."""
    returns = keep & (status > Status.outlier)
    status[keep], status[remove] = Status.kept, Status.outlier
    if returns.any():
        rows = np.flatnonzero(status == Status.kept)
        rows = rows[np.argsort(~returns[rows], kind="stable")]
        status[rows[instants(table)[rows].duplicated()]] = Status.duplicate


def instants(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's track and time."""
    return pd.MultiIndex.from_arrays([columns.track_ids(table), columns.utc_times(table)])


def overrides_json(overrides: pd.DataFrame) -> str:
    """Return every choice as ``[track, time, lon, lat, action, until]``, in milliseconds."""
    choices = _checked(overrides)
    choices["track_id"] = choices["track_id"].map(track_name)
    return choices[["track_id", "time", "lon", "lat", "action", UNTIL]].to_json(orient="values")


def overruled_json(
    table: pd.DataFrame, study: Study, judgements: Sequence[Judgement], chosen: Mask
) -> str:
    """Return the verdicts that the `chosen` rows are about to lose, unless they were kept.

    Each is ``[track, milliseconds, status, class, reason]``. With them, the next review page can
    take a choice back.
    """
    rows = np.flatnonzero(chosen & (study.status != Status.kept))
    classes = outlier_classes(study, judgements, np.zeros_like(chosen))[rows]
    reasons = {
        own[fix]: reason
        for own, judgement in zip(study.rows, judgements, strict=True)
        for fix, reason in judgement.reasons.items()
    }
    verdicts = zip(
        map(track_name, columns.track_ids(table).iloc[rows]),
        milliseconds(columns.utc_times(table))[rows].tolist(),
        (STATUSES[status] for status in study.status[rows]),
        (name if isinstance(name, str) else None for name in classes),
        map(reasons.get, rows),
        strict=True,
    )
    return json.dumps(list(verdicts))


def milliseconds(times: pd.Series) -> np.ndarray:
    """Return times as finely as GIS formats keep them."""
    return times.dt.tz_localize(None).to_numpy("datetime64[ms]").view(np.int64)


def open_end(cells: pd.Series, word: str) -> Mask:
    """Say which cells leave a period open, with ``start`` or ``end``."""
    return (cells.astype("string").str.strip().str.lower() == word).to_numpy(bool, na_value=False)


def last_instants(cells: pd.Series, times: pd.Series) -> pd.Series:
    """Return where periods end: a date means the whole day, and 14:05 the whole minute."""
    text = cells.map(lambda cell: str(cell) if type(cell) in (str, date) else None).astype("string")
    patterns = (r":\d\d[.,]\d", r"\d:\d\d:\d", rf":|(?:\d\D*){{{DIGITS_OF_A_DATE + 1}}}")
    has = [text.str.contains(pattern, na=True).to_numpy(bool) for pattern in patterns]
    length_ms = np.select(has, UNITS_MS[:-1], UNITS_MS[-1])
    # A spelling without colons, such as Excel's 45519.75, is as fine as its value shows.
    is_whole = [milliseconds(times) % unit == 0 for unit in reversed(UNITS_MS)]
    length_ms = np.minimum(length_ms, np.select(is_whole, UNITS_MS[::-1]))
    ends = times.dt.as_unit("us") + (length_ms - 1).astype("timedelta64[ms]")
    return ends.mask(open_end(cells, "end"), OPEN_ENDS["end"])


def is_faulty(choices: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """Say which choices, as read from their `cells`, are neither a fix nor a period."""
    text = cells[["lon", "lat", UNTIL]].astype("string").fillna("")
    blank = text.apply(lambda column: column.str.strip()) == ""
    is_fix = choices["lon"].notna() & choices["lat"].notna() & blank[UNTIL]
    is_period = blank["lon"] & blank["lat"] & (choices[UNTIL] >= choices["timestamp"])
    is_whole = choices["track_id"].notna() & choices["timestamp"].notna()
    return ~(is_whole & choices["action"].isin(ACTIONS) & (is_fix | is_period))


def _checked(overrides: pd.DataFrame) -> pd.DataFrame:
    needed = set(OVERRIDE_COLUMNS) - ({"lon", "lat"} if UNTIL in overrides.columns else set())
    if not needed <= set(overrides.columns):
        raise InputError(
            f"Overrides need the columns {', '.join(OVERRIDE_COLUMNS)}, "
            f"but these have {columns.describe_columns(overrides)}."
        )
    cells = pd.DataFrame({name: overrides.get(name) for name in (*OVERRIDE_COLUMNS, UNTIL)})
    cells = cells.reset_index(drop=True)
    times, until = (
        pd.to_datetime(cells[name], utc=True, format="ISO8601", errors="coerce")
        for name in ("timestamp", UNTIL)
    )
    is_open = open_end(cells["timestamp"], "start") & cells[UNTIL].notna()
    choices = cells.assign(
        choice=cells.index,
        timestamp=times.mask(is_open, OPEN_ENDS["start"]),
        lon=pd.to_numeric(cells["lon"], errors="coerce").astype(float),
        lat=pd.to_numeric(cells["lat"], errors="coerce").astype(float),
        action=cells["action"].astype(str).str.strip().str.lower(),
        until=last_instants(cells[UNTIL], until),
    )
    if (faulty := is_faulty(choices, cells)).any():
        row = cells.loc[faulty.idxmax()].dropna()
        raise InputError(
            f"The override {', '.join(map(str, row))} cannot be read. {WHAT_IS_NEEDED}"
        )
    is_fix = choices[UNTIL].isna().to_numpy()
    return choices.assign(
        time=milliseconds(choices["timestamp"]),
        until=pd.arrays.IntegerArray(milliseconds(choices[UNTIL]), is_fix),
    )
