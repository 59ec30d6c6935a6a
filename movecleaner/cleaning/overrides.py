"""A reviewer's choices, matched to rows: a fix by track, time and position, a period by time."""

import logging
from datetime import date
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.geodesy import to_xyz
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.study import track_codes, track_name
from movecleaner.tracks.verdicts import Status

OVERRIDE_COLUMNS = ("track_id", "timestamp", "lon", "lat", "action")
UNTIL = "until"  # The sixth column, which only a period fills.
SEEN = "seen"  # The seventh: the verdicts of a reviewed animal, which only the page reads.
EVERY_COLUMN = (*OVERRIDE_COLUMNS, UNTIL, SEEN)
ON_FIXES, DATES = ("keep", "remove"), ("deploy-on", "deploy-off")
ACTIONS = (*ON_FIXES, *DATES, "reviewed")
SAME_PLACE_M = 2.0  # Allows for coordinates saved to five decimals.
# A period's open ends are words, so that a cell left blank by mistake cannot take a whole season.
OPEN_ENDS = {"start": pd.Timestamp("1700", tz="UTC"), "end": pd.Timestamp("2200", tz="UTC")}
OPEN_ENDS_MS = {word: round(time.timestamp() * 1000) for word, time in OPEN_ENDS.items()}
IN_PERIODS = (Status.kept, Status.outlier, Status.off_animal)  # A duplicate, say, stays one.
UNITS_MS = (1, 1000, 60_000, 86_400_000)
DIGITS_OF_A_DATE = 8
SHEET = "movecleaner.sheet"  # In the `attrs` of a deployment sheet: how it was read, as JSON.
BEFORE_DATE = "before the start of the deployment that the reviewer set"
AFTER_DATE = "after the end of the deployment that the reviewer set"
WHAT_IS_NEEDED = (
    "Each needs a track, a time such as 2024-03-31T14:05:00Z, a longitude, a latitude, and 'keep' "
    "or 'remove'. A period has no position, and a later time in the column 'until'. 'deploy-on' "
    "and 'deploy-off' have only a time."
)

logger = logging.getLogger("movecleaner")


class Matches(NamedTuple):
    """The rows that the choices name.

    Attributes
    ----------
    keep, remove
        To keep and to remove, whatever the detectors say.
    regained, returned
        Put back on the animal, where the detectors decide; and those that a period put back.
    before, after
        Beyond the reviewer's dates of the deployment. No other choice applies there.
    dated
        One row for each such date: the track's first, or its last.
    found
        For each choice, whether it names anything.
    """

    keep: Mask
    remove: Mask
    regained: Mask
    returned: Mask
    before: Mask
    after: Mask
    dated: Mask
    found: Mask

    @property
    def named(self) -> Mask:
        """The rows of which the reviewer has decided anything."""
        return self.keep | self.remove | self.regained | self.before | self.after


def match_overrides(
    table: gpd.GeoDataFrame, overrides: pd.DataFrame | None, status: Ints
) -> Matches:
    """Return `find_choices`, and warn of the choices that name no row."""
    if overrides is None:
        return Matches(*[np.zeros(len(table), dtype=bool)] * len(Matches._fields))
    matches = find_choices(table, overrides, status)
    if not (found := matches.found).all():
        logger.warning(
            f"{np.sum(~found):,} of the {len(found):,} overrides match no fix in the table."
        )
    return matches


def find_choices(table: gpd.GeoDataFrame, overrides: pd.DataFrame, status: Ints) -> Matches:
    """Find the rows of each choice. Of two choices for one fix, or one date, the later counts."""
    choices = _checked(overrides)
    track, names = track_codes(columns.track_ids(table))
    rows = pd.DataFrame({"track": track, "time": milliseconds(columns.utc_times(table))})
    choices["track"] = pd.Index(names).get_indexer(choices["track_id"].map(track_name))
    is_period, is_known = choices[UNTIL].notna(), choices["track"] >= 0
    is_on_fixes, is_date = choices["action"].isin(ON_FIXES), choices["action"].isin(DATES)
    latest = np.full(len(table), -1)
    found = np.array(~is_on_fixes & (is_known | ~is_date))

    periods = choices[is_period & is_known & is_on_fixes]
    for number, own in rows[np.isin(track, periods["track"])].sort_values("time").groupby("track"):
        times, places = own["time"].to_numpy(), own.index.to_numpy()
        for period in periods[periods["track"] == number].itertuples():
            first, stop = np.searchsorted(times, [period.time, int(period.until) + 1])
            latest[places[first:stop]], found[period.choice] = period.choice, stop > first
    latest[~np.isin(status, IN_PERIODS)] = -1

    pairs = _single_fixes(table, choices[~is_period & is_known], rows, status)
    np.maximum.at(latest, pairs["row"].to_numpy(), pairs["choice"].to_numpy())
    found[pairs["choice"]] = True

    before, after, regained, dated = _by_dates(choices[is_date & is_known], rows, status)
    latest[before | after] = -1
    keep, remove = (np.append(choices["action"] == name, False)[latest] for name in ON_FIXES)
    # Nobody has seen a verdict on a fix off the animal, so a period does not overrule one.
    is_off = np.append(is_period, False)[latest] & (status == Status.off_animal) & ~regained
    returned = keep & is_off
    keep, remove = keep & ~is_off, remove & ~is_off
    return Matches(keep, remove, regained | returned, returned, before, after, dated, found)


def _by_dates(dates: pd.DataFrame, rows: pd.DataFrame, status: Ints) -> Mask:
    """Return the rows before the start, after the end, regained by either, and `Matches.dated`."""
    masks = before, after, regained, dated = np.zeros((4, len(rows)), dtype=bool)
    rows = rows[rows["track"].isin(dates["track"])]
    rows_of = rows.groupby("track").groups
    for one in dates.drop_duplicates(["track", "action"], keep="last").itertuples():
        times = rows["time"][rows_of[one.track]]
        is_start = one.action == DATES[0]
        (before if is_start else after)[times.index[~times.between(one.time, one.until)]] = True
        if len(times := times[np.isin(status[times.index], IN_PERIODS)]):
            dated[times.idxmin() if is_start else times.idxmax()] = True
            is_off = status[times.index] == Status.off_animal
            is_near = (times < middle_ms(times[~is_off].to_numpy())) == is_start
            regained[times.index[is_off & is_near]] = True
    regained &= ~before & ~after
    return masks


def middle_ms(on_animal_ms: Ints) -> float:
    """Return the time that parts the fixes before a tag was put on from those after it came off."""
    return float(np.median(on_animal_ms)) if len(on_animal_ms) else 0.0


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


def instants(table: pd.DataFrame) -> pd.MultiIndex:
    """Return each row's track and time."""
    return pd.MultiIndex.from_arrays([columns.track_ids(table), columns.utc_times(table)])


def overrides_json(overrides: pd.DataFrame) -> str:
    """Return every choice as a list of `EVERY_COLUMN`, with times in milliseconds."""
    choices = _checked(overrides)
    choices = choices.assign(
        track_id=choices["track_id"].map(track_name), timestamp=choices["time"]
    )
    return choices[list(EVERY_COLUMN)].to_json(orient="values")


def milliseconds(times: pd.Series) -> np.ndarray:
    """Return times as finely as GIS formats keep them."""
    return times.dt.tz_localize(None).to_numpy("datetime64[ms]").view(np.int64)


def open_end(cells: pd.Series, word: str) -> Mask:
    """Say which cells leave a period open, with ``start`` or ``end``."""
    return (cells.astype("string").str.strip().str.lower() == word).to_numpy(bool, na_value=False)


def dates_as_periods(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells, with each date of a deployment as the period on its inner side."""
    action = cells["action"].astype(str).str.strip().str.lower()
    is_bare = cells[UNTIL].astype("string").fillna("").str.strip() == ""
    is_on, is_off = ((is_bare & (action == name)).to_numpy(bool) for name in DATES)
    if not (is_on | is_off).any():
        return cells
    times, until = cells["timestamp"].astype(object), cells[UNTIL].astype(object)
    return cells.assign(
        timestamp=times.mask(is_off, "start"), until=until.mask(is_on, "end").mask(is_off, times)
    )


def last_instants(cells: pd.Series, times: pd.Series) -> pd.Series:
    """Return where periods end: a date means the whole day, and 14:05 the whole minute."""
    text = cells.map(lambda cell: str(cell) if type(cell) in (str, date) else None).astype("string")
    seconds = r"\d:\d\d:\d|\d[T ](?:\d{6}|\d\d?\.\d\d\.\d)"
    patterns = (r":\d\d[.,]\d", seconds, rf":|(?:\d\D*){{{DIGITS_OF_A_DATE + 1}}}")
    has = [text.str.contains(pattern, na=True).to_numpy(bool) for pattern in patterns]
    length_ms = np.select(has, UNITS_MS[:-1], UNITS_MS[-1])
    # A spelling without colons, such as Excel's 45519.75, is as fine as its value shows.
    is_whole = [milliseconds(times) % unit == 0 for unit in reversed(UNITS_MS)]
    length_ms = np.minimum(length_ms, np.select(is_whole, UNITS_MS[::-1]))
    ends = times.dt.as_unit("us") + (length_ms - 1).astype("timedelta64[ms]")
    return ends.mask(open_end(cells, "end"), OPEN_ENDS["end"])


def is_faulty(choices: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """Say which choices, as read from their `cells`, are no fix, period or date."""
    text = cells[["lon", "lat", UNTIL]].astype("string").fillna("")
    blank = text.apply(lambda column: column.str.strip()) == ""
    is_fix = choices["lon"].notna() & choices["lat"].notna() & blank[UNTIL]
    is_period = blank["lon"] & blank["lat"] & (choices[UNTIL] >= choices["timestamp"])
    is_whole = choices["track_id"].notna() & choices["timestamp"].notna()
    fits = {
        **dict.fromkeys(ON_FIXES, is_fix | is_period),
        DATES[0]: is_period & (choices[UNTIL] == OPEN_ENDS["end"]),
        DATES[1]: is_period & (choices["timestamp"] == OPEN_ENDS["start"]),
        "reviewed": is_period,
    }
    return ~(is_whole & np.any([fit & (choices["action"] == a) for a, fit in fits.items()], axis=0))


def _checked(overrides: pd.DataFrame) -> pd.DataFrame:
    needed = set(OVERRIDE_COLUMNS) - ({"lon", "lat"} if UNTIL in overrides.columns else set())
    if not needed <= set(overrides.columns):
        raise InputError(
            f"Overrides need the columns {', '.join(OVERRIDE_COLUMNS)}, "
            f"but these have {columns.describe_columns(overrides)}."
        )
    given = pd.DataFrame({name: overrides.get(name) for name in EVERY_COLUMN})
    cells = dates_as_periods(given := given.reset_index(drop=True))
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
        row = given.loc[faulty.idxmax()].dropna()
        raise InputError(
            f"The override {', '.join(map(str, row))} cannot be read. {WHAT_IS_NEEDED}"
        )
    is_fix = choices[UNTIL].isna().to_numpy()
    return choices.assign(
        time=milliseconds(choices["timestamp"]),
        until=pd.arrays.IntegerArray(milliseconds(choices[UNTIL]), is_fix),
    )
