"""Local clocks. When they go back in autumn, one hour comes twice, in two *rounds*.

The order of the rows shows which round a fix belongs to. *Wall* times are those on a local clock.
"""

import numpy as np
import pandas as pd

ZONED_YEARS = (2, 9998)  # A zone would push the year 1 or 9999, as tags write, off the calendar.


def repeated_rows(wall: pd.Series, tz: str, track: pd.Series | None = None) -> pd.DataFrame:
    """Return the rows in an hour that comes twice. ``onward`` is negative for newest first."""
    rows = pd.DataFrame({"wall": wall, "track": 0 if track is None else track})
    rows = rows[wall.dt.year.between(*ZONED_YEARS)]
    zoned = rows["wall"].dt.tz_localize(tz, ambiguous="NaT", nonexistent="shift_forward")
    if zoned.notna().all():
        return rows[:0].assign(onward=0)
    codes = pd.factorize(rows["track"])[0]
    steps = np.sign(rows["wall"].groupby(codes).diff().dt.total_seconds())
    return rows.assign(onward=steps.groupby(codes).transform("sum"))[zoned.isna()]


def first_rounds(repeated: pd.DataFrame) -> pd.Series:
    """Say whether each of the `repeated_rows` is in the first round. It is NA where unclear."""
    is_first = pd.Series(pd.NA, repeated.index, "boolean")
    for _, hour in repeated.groupby(["track", repeated["wall"].dt.normalize()], dropna=False):
        wall = hour["wall"][::-1] if hour["onward"].sum() < 0 else hour["wall"]
        if (goes_back := wall.diff() <= pd.Timedelta(0)).sum() == 1:
            is_first[wall.index] = ~goes_back.cummax()
    return is_first


def to_utc(wall: pd.Series, tz: str, is_first: pd.Series) -> pd.Series:
    """Return the instants, or NaT in an hour that is skipped, or is repeated in no clear order."""
    is_first = is_first.reindex(wall.index, fill_value=True)
    wall = wall.where(is_first.notna() & wall.dt.year.between(*ZONED_YEARS))
    zoned = wall.dt.tz_localize(tz, is_first.to_numpy(bool, na_value=True), nonexistent="NaT")
    return zoned.dt.tz_convert("UTC")
