"""The state of each tag of a running study: moving, stationary, silent or ended."""

from datetime import datetime
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, median
from movecleaner.deployments.route import MEDIAN_FIXES, Route, Stay
from movecleaner.deployments.stillness import last_stillness
from movecleaner.deployments.transport import judge_carry, own_span
from movecleaner.errors import InputError
from movecleaner.study.quality import (
    attempts,
    errors_m,
    seconds,
    timed_rows,
    track_records,
)
from movecleaner.study.readings import battery, mortality
from movecleaner.study.schedule import fix_success
from movecleaner.tables.verdicts import Status, require_verdicts, statuses
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.terms import silence_s
from movecleaner.tracks.track import Track
from movecleaner.wording import say_distance, say_duration

STATES = ("stationary", "silent", "moving", "ended")  # Those that need a visit come first.
# Some tags sleep for a part of each week. So a silence is news only if it is this many times as
# long as one that the tag has had twice of late.
OVERDUE_RATIO = 1.5
LATELY_S, WEEK_S, RECENT_FIXES = 60 * DAY_S, 7 * DAY_S, 30
# A stay that is not unusual is still told after three days if it is the longest, or after a week.
TOLD_STAY_S = 3 * DAY_S, WEEK_S
STRAY_FIXES = 2  # More than this away from the site, at the very end, are a departure.
FLAGGED_M = 100.0  # Some mortality flags stay on, though the animal has walked off.
BEST_PLACE_M = 5.0  # However many fixes are averaged, the place is known no better.
COLUMNS = ["status", "since", "last_fix", "lon", "lat", "error_m", "fix_success"]


class State(NamedTuple):
    """What a tag does, since when, and why we say so. A `place` outranks its last fix."""

    status: str
    since: float
    evidence: str
    place: tuple[float, float, float] | None = None  # Degrees, and their error in metres.


def status(table: gpd.GeoDataFrame, as_of: Any = None, with_success: bool = True) -> pd.DataFrame:
    """Return a row for each animal. docs/running_study.md defines the columns."""
    require_verdicts(table, "status()")
    verdict, time_s = statuses(table), seconds(table)
    is_located = ~np.isin(verdict, [Status.no_position, Status.no_time, Status.bad_time])
    now_s = time_s[is_located].max(initial=-np.inf) if as_of is None else _seconds_of(as_of)
    is_later = time_s > now_s
    # A collar in the grass is off the animal, and just what the user is looking for.
    study = split_tracks(
        table,
        set_aside=np.where(is_later, Status.outside_deployment, Status.kept).astype(np.int8),
        vouched=(verdict == Status.off_animal) & ~is_later,
    )
    tracks = {track.id: (track, rows) for track, rows in zip(study.tracks, study.rows, strict=True)}
    records = track_records(table)
    is_manual = table.get("error_class", pd.Series(index=table.index)).isin(["manual"]).to_numpy()
    error_m, sensors = errors_m(table), {"battery": battery(table), "mortality": mortality(table)}
    tried = attempts(table)
    found = {}
    for name, rows in timed_rows(table):
        if not len(rows := rows[~is_later[rows]]):
            continue
        row: dict[str, Any] = {key: _latest(values[rows]) for key, values in sensors.items()}
        if name in tracks:
            track, good = tracks[name]
            last = good[-1]
            later = rows[(time_s[rows] > time_s[last]) & (verdict[rows] != Status.duplicate)]
            state = _unless_flagged(_by_fixes(track), track, sensors["mortality"][good])
            state = _unless_silent(state, time_s[good], now_s, len(later))
            if ended := _end(records.get(name, {}), now_s, verdict[later], is_manual[later], state):
                state = State("ended", time_s[last], ended)
            place = state.place or (study.lon[last], study.lat[last], _latest(error_m[good]))
            row |= dict(zip(("lon", "lat", "error_m"), place, strict=True))
            row["last_fix"] = time_s[last]
            row["fix_success"] = _recent(*tried(rows)) if with_success else np.nan
        elif (verdict[rows] == Status.outside_deployment).any():
            state = State("ended", np.nan, "no fix lies within a deployment")
        else:
            state = State("silent", time_s[rows[0]], "it has given no good fix")
        found[name] = row | state._asdict()
    return _as_table(found, [key for key, values in sensors.items() if np.isfinite(values).any()])


def _seconds_of(as_of: Any) -> float:
    try:
        when = pd.Timestamp.now("UTC") if as_of == "now" else datetime.fromisoformat(str(as_of))
    except ValueError:
        raise InputError(f"as_of is {as_of!r}. Give a time such as 2024-05-17, or 'now'.") from None
    return pd.Timestamp(when).timestamp()  # Without a zone, this takes UTC.


def _by_fixes(track: Track) -> State:
    """Say whether a track ends in a stay that is worth a visit."""
    time_s = track.time_us / 1e6
    if len(track) <= MEDIAN_FIXES:
        return State("moving", time_s[0], "too few fixes to tell")
    route = Route.of(track)
    start, stop = own_span(route)
    carry = judge_carry(route.part(stop - 1, len(route)), route.part(start, stop))
    route = route.part(start, len(route))
    still = last_stillness(track, route)
    if still and still.stay.stop < len(route) - STRAY_FIXES:
        still = None
    place = still and _middle(track, route, still.stay)
    if carry and carry.lay_s:
        said = f"it seems to have been carried {say_distance(carry.away_m)}, and put down"
        return State("stationary", time_s[carry.fix + 1], said, place)
    if not still:
        first = min(int(route.time_s.searchsorted(route.time_s[-1] - DAY_S)), len(route) - 2)
        away_m = np.quantile(np.linalg.norm(route.xyz[first:] - route.steady[-1], axis=1), 0.9)
        said = f"{say_distance(away_m)} in {say_duration(route.time_s[-1] - route.time_s[first])}"
        return State("moving", time_s[route.fixes[0]], f"it ranged {said}")
    # An animal that has hardly moved since its release has no usual rests.
    is_usual = still.longest_rest_s and not still.is_unusual
    if is_usual and still.lasted_s < np.clip(still.longest_rest_s, *TOLD_STAY_S):
        return State("moving", time_s[route.fixes[0]], f"it has rested {still}")
    meaning = "nothing points to a den or a nest"
    if still.is_alive is not False and (still.shelter or still.is_alive or not still.is_unusual):
        meaning = ", as ".join(["a den or a nest could explain it", *still.shelter[:1]])
    return State("stationary", time_s[still.fix], f"it lay {still}; {meaning}", place)


def _unless_flagged(state: State, track: Track, flags: Floats) -> State:
    """Believe a mortality flag before the fixes can show it, unless they show movement."""
    if state.status != "moving" or _latest(flags) != 1:
        return state
    first = int(np.flatnonzero(np.append(0, flags) == 0)[-1])
    if median(np.linalg.norm(track.xyz[first:] - track.xyz[-1], axis=1)) > FLAGGED_M:
        return state
    said = "it signalled mortality, as it also may in a den or on a nest"
    return State("stationary", track.time_us[first] / 1e6, said)


def _middle(track: Track, route: Route, stay: Stay) -> tuple[float, float, float]:
    fixes = route.fixes[stay.start : stay.stop]
    east = (track.lon[fixes] - track.lon[fixes[0]] + 180) % 360 - 180  # Across the antimeridian.
    lon = (track.lon[fixes[0]] + median(east) + 180) % 360 - 180
    return lon, median(track.lat[fixes]), max(stay.spread_m, BEST_PLACE_M)


def _unless_silent(state: State, fix_s: Floats, now_s: float, n_later: int) -> State:
    lags_s = np.sort(np.diff(_lately(fix_s, LATELY_S)))
    usual_s = median(lags_s) if len(lags_s) else 0.0
    twice_s = lags_s[-2] if len(lags_s) > 1 else 0.0
    if now_s - fix_s[-1] <= max(silence_s(usual_s), OVERDUE_RATIO * twice_s):
        return state
    said = f"no good fix for {say_duration(now_s - fix_s[-1])}"
    said += f", against one in {say_duration(usual_s)}" * (usual_s > 0)
    said += ", though the tag still reports" * (n_later > 1)
    said += f"; before that, {state.evidence}" * (state.status == "stationary")
    return State("silent", fix_s[-1], said, state.place)


def _end(record: dict[str, Any], now_s: float, later: Ints, is_manual: Any, state: State) -> str:
    """Say who ended a track, if anyone has. `later` are the verdicts after its last good fix."""
    if (end := record.get("deployment_end")) and pd.Timestamp(end).timestamp() <= now_s:
        return f"the sheet ends it at {pd.Timestamp(end):%Y-%m-%d %H:%M} UTC"
    if (later == Status.outside_deployment).any():
        return "its later fixes are outside its deployment"
    is_removed = state.status == "silent" and is_manual.sum() > MEDIAN_FIXES
    return "its later fixes were removed in review" * bool(is_removed)


def _lately(times_s: Floats, span_s: float) -> Floats:
    first = times_s.searchsorted(times_s[-1] - span_s)
    return times_s[max(min(first, len(times_s) - RECENT_FIXES), 0) :]


def _recent(fix_s: Floats, blank_s: Floats) -> float:
    """Return the fix success of a tag's last week."""
    if not len(fix_s):
        return np.nan
    first_s = _lately(np.union1d(fix_s, blank_s), WEEK_S)[0]
    return fix_success(fix_s[fix_s >= first_s], blank_s[blank_s >= first_s])[1]


def _latest(values: Floats) -> float:
    return float(known[-1]) if len(known := values[np.isfinite(values)]) else np.nan


def _as_table(found: dict[str, dict[str, Any]], sensors: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(list(found.values()), list(found), [*COLUMNS, *sensors, "evidence"])
    table = table.astype(dict.fromkeys([*COLUMNS[1:], *sensors], float))
    for name in "since", "last_fix":
        table[name] = pd.to_datetime((table[name] * 1000).round(), unit="ms", utc=True)
    if "mortality" in table:
        table["mortality"] = table["mortality"].astype("boolean")
    table["error_m"] = table["error_m"].round()
    order = np.argsort([STATES.index(state) for state in table["status"]], kind="stable")
    return table.iloc[order].rename_axis("track_id")
