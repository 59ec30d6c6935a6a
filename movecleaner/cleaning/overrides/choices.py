"""The table of a reviewer's choices: its columns, and what each row may say."""

from datetime import date

import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.labels import track_name

OVERRIDE_COLUMNS = ("track_id", "timestamp", "lon", "lat", "action")
UNTIL = "until"  # The sixth column, which only a period fills.
SEEN = "seen"  # The seventh: the verdicts of a reviewed animal, which only the page reads.
EVERY_COLUMN = (*OVERRIDE_COLUMNS, UNTIL, SEEN)
ON_FIXES, DATES = ("keep", "remove"), ("deploy-on", "deploy-off")
ACTIONS = (*ON_FIXES, *DATES, "reviewed")
# A period's open ends are words, so that a cell left blank by mistake cannot take a whole season.
OPEN_ENDS = {"start": pd.Timestamp("1700", tz="UTC"), "end": pd.Timestamp("2200", tz="UTC")}
OPEN_ENDS_MS = {word: round(time.timestamp() * 1000) for word, time in OPEN_ENDS.items()}
UNITS_MS = (1, 1000, 60_000, 86_400_000)
DIGITS_OF_A_DATE = 8
BEFORE_DATE = "before the start of the deployment that the reviewer set"
AFTER_DATE = "after the end of the deployment that the reviewer set"
WHAT_IS_NEEDED = (
    "Each needs a track, a time such as 2024-03-31T14:05:00Z, a longitude, a latitude, and 'keep' "
    "or 'remove'. A period has no position, and a later time in the column 'until'. 'deploy-on' "
    "and 'deploy-off' have only a time."
)


def overrides_json(overrides: pd.DataFrame) -> str:
    """Return every choice as a list of `EVERY_COLUMN`, with times in milliseconds."""
    choices = checked_choices(overrides)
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


def checked_choices(overrides: pd.DataFrame) -> pd.DataFrame:
    """Return the choices with their times and places parsed, or raise at one that is faulty."""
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
