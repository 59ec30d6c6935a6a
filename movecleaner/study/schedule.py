"""How often a tag tried for a fix, and how often it got one."""

import numpy as np

from movecleaner.arrays import Floats, median
from movecleaner.kernel import kernel
from movecleaner.tracks.clock import DAY_S, HOUR_S

SHORTEST_SCHEDULE_S = 30.0  # Faster fixes come in bursts, and the pauses are no failures.
# Schedules change with the season. Missed fixes only lengthen lags, so the short ones show them.
NEARBY_LAGS, SCHEDULE_QUANTILE = 51, 0.2
# A schedule is regular if so many lags are this near a whole number of slots. By chance, 40% are.
ON_TIME, REGULAR_SHARE = 0.2, 0.7
DUTY_CYCLE_S = 3 * DAY_S  # With so long a record, an hour of the day without a fix is a pause.


def fix_success(fix_s: Floats, blank_s: Floats) -> tuple[float, float]:
    """Return the seconds between attempts, and the share of them that gave a position.

    `fix_s` and `blank_s` are the times of the rows with a position, and without. Attempts that
    left no row count too, if the schedule is regular. If nothing shows them, the share is NaN.

    >>> fix_success(np.array([0, 1, 2, 3, 5, 6, 7]) * 3600.0, np.array([]))
    (3600.0, 0.875)
    """
    fix_s = np.unique(fix_s)
    if len(fix_s) < 2:
        return np.nan, np.nan
    tried_s = np.union1d(fix_s, blank_s)
    has_blanks = len(tried_s) > len(fix_s)
    if has_blanks and _shortest_usual_lag_s(tried_s) < (1 - ON_TIME) * _shortest_usual_lag_s(fix_s):
        tried_s = fix_s  # Rows between the fixes' own times are another sensor's.
    lags_s = np.diff(tried_s)
    short_s = _nearby_quantile(lags_s, SCHEDULE_QUANTILE)[0]
    # The time that a fix takes makes lags vary about the schedule, so take their middle.
    single_s = np.where(np.round(lags_s / short_s) <= 1, lags_s, np.nan)
    schedule_s = _nearby_quantile(single_s, 0.5).mean(axis=0)
    schedule_s = np.where(np.isnan(schedule_s), short_s, schedule_s)
    slots = lags_s / schedule_s
    is_regular = (np.abs(slots - np.round(slots)) <= ON_TIME).mean() >= REGULAR_SHARE
    if not is_regular or (usual_s := median(schedule_s)) < SHORTEST_SCHEDULE_S:
        share = len(fix_s) / len(tried_s) if len(tried_s) > len(fix_s) else np.nan
        return median(lags_s), share
    missed = np.where(schedule_s < SHORTEST_SCHEDULE_S, 0, np.maximum(np.round(slots) - 1, 0))
    return usual_s, float(len(fix_s) / (len(tried_s) + _on_duty(tried_s, missed, schedule_s)))


@kernel
def _nearby_quantile(values: Floats, share: float) -> Floats:
    """Return the values just below and above a quantile of the `NEARBY_LAGS` around each.

    NaNs do not count. pandas' rolling windows take ten times as long on a short track.
    """
    found, half = np.full((2, len(values)), np.nan), NEARBY_LAGS // 2
    window, n = np.empty(NEARBY_LAGS), 0  # Its first `n` are kept in order.
    for last in range(len(values) + half):
        old = values[last - NEARBY_LAGS] if last >= NEARBY_LAGS else np.nan
        new = values[last] if last < len(values) else np.nan
        if not np.isnan(old):
            n -= 1
            for place in range(n):
                if window[place] >= old:
                    window[place] = window[place + 1]
        if not np.isnan(new):
            place, n = n, n + 1
            while place and window[place - 1] > new:
                window[place] = window[place - 1]
                place -= 1
            window[place] = new
        if last >= half and n:
            found[0, last - half] = window[int(share * (n - 1))]
            found[1, last - half] = window[int(np.ceil(share * (n - 1)))]
    return found


def _shortest_usual_lag_s(times_s: Floats) -> float:
    return float(np.quantile(np.diff(times_s), SCHEDULE_QUANTILE / 2))


def _on_duty(tried_s: Floats, missed: Floats, schedule_s: Floats) -> float:
    """Count the missed attempts, but for those at hours of the day when the tag is off."""
    if tried_s[-1] - tried_s[0] < DUTY_CYCLE_S or not missed.any():
        return float(missed.sum())
    looked_at = np.minimum(missed, np.ceil(DAY_S / schedule_s)).astype(int)  # One day of each gap.
    gap = np.repeat(np.arange(len(missed)), looked_at)
    slot = 1 + np.arange(len(gap)) - (np.cumsum(looked_at) - looked_at)[gap]
    is_on = np.isin(_hours(tried_s[gap] + slot * schedule_s[gap]), np.unique(_hours(tried_s)))
    return float((is_on * missed[gap] / looked_at[gap]).sum())


def _hours(times_s: Floats) -> Floats:
    return np.round(times_s / HOUR_S) % 24
