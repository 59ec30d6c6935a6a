"""Flag the days whose light does not follow the sun."""

import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.light.record import Record, to_record
from movecleaner.light.sky import epoch_days
from movecleaner.light.twilights import dark_level
from movecleaner.tables import columns

DARK_LUX, MAX_DARK, MAX_JUMP = 1.5, 3, 100.0  # In lux, readings and lux, as in skytrackr.


def flag_days(
    record: Record, dark: float | None = None, max_dark: int = MAX_DARK, max_jump: float = MAX_JUMP
) -> pd.DataFrame:
    """Return `date`, `roosting` and `false_twilight` for each solar day."""
    if dark is None:
        dark = max(DARK_LUX, dark_level(record)) if len(record.light) else DARK_LUX
    roosting, sudden = np.zeros((2, len(record.noon)), dtype=bool)
    for day, rows in enumerate(record.days()):
        light = record.light[rows]
        lit = np.flatnonzero(light >= dark)
        if len(lit):
            dawn, dusk = lit[0], lit[-1]
            roosting[day] = dusk - dawn + 1 - len(lit) > max_dark
            outside = [max(dawn - 1, 0), min(dusk + 1, len(light) - 1)]
            sudden[day] = (light[[dawn, dusk]] - light[outside]).max() > max_jump
    return pd.DataFrame({"date": record.dates}).assign(roosting=roosting, false_twilight=sudden)


def screen(
    readings: pd.DataFrame,
    dark: float | None = None,
    max_dark_readings: int = MAX_DARK,
    max_jump: float = MAX_JUMP,
    remove: bool = False,
) -> pd.DataFrame:
    """Flag days with a false twilight, or with time spent in a dark roost.

    `geolocate` does not need this, as it weighs each twilight itself.

    Parameters
    ----------
    readings : DataFrame
        From `read`.
    dark : float, optional
        Dawn and dusk are a day's first and last readings of at least this. By default 1.5, or
        just above the logger's readings at night if those are higher.
    max_dark_readings : int, default 3
        With more dark readings than this between dawn and dusk, the day is ``roosting``.
    max_jump : float, default 100
        If the light jumps by more than this at dawn or dusk, the day has a ``false_twilight``.
    remove : bool, default False
        Return only the readings of days without a flag.

    Returns
    -------
    DataFrame
        The readings, with their local solar ``date`` and that day's two flags.

    Examples
    --------
    >>> from movecleaner import light
    >>> readings = light.simulate(gdf.head(1), days=5)
    >>> readings.loc[100:130, "light"] = 0.1
    >>> light.screen(readings).groupby("date")["roosting"].any().tolist()
    [True, False, False, False, False]
    """
    record = to_record(readings)
    days = flag_days(record, dark, max_dark_readings, max_jump)
    # A table with all of these columns was screened before. One with some has its own.
    if 0 < len(taken := days.columns.intersection(readings.columns)) < len(days.columns):
        raise InputError(f"screen adds a column {taken[0]!r}, and the table has one. Rename yours.")
    time = epoch_days(columns.utc_array(readings))
    day = record.day[record.time.searchsorted(time).clip(max=len(record.time) - 1)]
    flags = days.reindex(np.where(np.isnan(time), -1, day)).set_axis(readings.index)
    marks = flags[["roosting", "false_twilight"]].eq(True)
    screened = readings.assign(date=flags["date"].array, **{n: marks[n].array for n in marks})
    return screened[~marks.any(axis=1).to_numpy()] if remove else screened
