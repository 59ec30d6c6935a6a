"""Propose each track's deployment, with the bounds that are too doubtful to act on unasked."""

from collections.abc import Callable
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy

from movecleaner.deployments.route import FEWEST_FIXES, MEDIAN_FIXES, UNUSUAL_RESTS, Route
from movecleaner.deployments.search import Bound, Life, find_life
from movecleaner.deployments.stillness import GPS_NOISE_M
from movecleaner.deployments.transport import SHELF_RADIUS_M, SHORTEST_CARRY_M, is_traveller
from movecleaner.tables.verdicts import without_verdicts
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track
from movecleaner.wording import say_distance, say_duration

EXPLANATIONS = [
    f"{end}_{what}" for end in ("start", "end") for what in ("kind", "is_clear", "reason")
]
LONG_SILENCES = 3  # A shorter silence may be a flat battery in dull weather.
OUTER_SHARE = 1 / 3  # At most this share of a track is proposed to go, for lying beyond a silence.
FEW_SHARE = 0.01  # So few fixes beyond it, of a tag that was carried, are a test.
# A failing tag gets this share of its usual fixes, and leaps so many times the longest real step.
FAILING_SHARE, LEAP_RATIO = 0.1, 10.0
HOME_RADIUS_M = 25.0  # Tells a nest from the camp beside it.
COLONY_M = 250.0  # A trip may set out from a perch this far from the nest.
HOME_SHARE = 0.6  # Of the resting. An animal that rests more widely has no one home.
TRIP_SHARE = 1 / 3  # Of the farthest round trip. A shorter one may be the field team's.
BESIDE_SHARE = 0.4  # Of the later fixes. The others are on the way to the station, and at it.
SETTLED_S, SHORTEST_TRIP_M = 1800.0, 5000.0  # A briefer rest is no home, and less is no trip.


def find_deployments(table: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return a row for each track. A bound that nothing shows is blank."""
    rows = []
    for track in split_tracks(without_verdicts(table)).tracks:
        row: dict[str, object] = {"track_id": track.id}
        for end, bounds in zip(("start", "end"), propose(track), strict=True):
            if bounds:
                fix, kind, reason, is_proven = bounds[-1]
                row[end] = pd.Timestamp(track.time_us[fix], unit="us", tz="UTC")
                row |= {f"{end}_kind": kind, f"{end}_is_clear": is_proven, f"{end}_reason": reason}
        rows.append(row)
    types = dict.fromkeys(("start", "end"), "datetime64[us, UTC]")
    types |= {name: "boolean" if "clear" in name else "string" for name in EXPLANATIONS}
    return pd.DataFrame(rows, columns=["track_id", *types], dtype=object).astype(types)


def propose(track: Track) -> Life:
    """Return the bounds of `find_life`, and any doubtful ones within them."""
    if len(track) < FEWEST_FIXES:
        return Life([], [])
    life = find_life(track, route := Route.of(track))
    for bounds in life:
        # A tag that is proven to have fallen off was on the animal until then.
        if any(bound.kind == "still" and bound.is_proven for bound in bounds):
            continue
        is_start, was_carried = bounds is life.starts, any(b.kind == "transport" for b in bounds)
        silent_end: Callable[[Route], Bound | None] = partial(_silent_end, was_carried=was_carried)
        # `find_life` has looked for a last stay already.
        for search in [silent_end, *[_unvisited_stay] * is_start, _left_home]:
            first = life.starts[-1].fix if life.starts else 0
            last = life.ends[-1].fix if life.ends else len(track) - 1
            own = route.part(*route.fixes.searchsorted([first, last + 1]))
            if len(own) >= FEWEST_FIXES and (bound := search(own.backwards() if is_start else own)):
                bounds.append(bound)
    return life


def _silent_end(route: Route, was_carried: bool) -> Bound | None:
    """Return the last fix before a silence, if what follows is unlike the track."""
    is_silence = route.lags_s > LONG_SILENCES * route.silence_s
    for last in np.flatnonzero(is_silence).tolist():
        if (beyond := len(route) - last - 1) > OUTER_SHARE * len(route):
            continue
        outer, life = route.part(last, len(route)), route.part(0, last + 1)
        scheduled = (outer.time_s[-1] - outer.time_s[0]) / route.typical_lag_s
        step_m = np.median(np.linalg.norm(np.diff(outer.xyz, axis=0), axis=1))
        leaps = step_m > LEAP_RATIO * life.steps_m.max()
        is_failing = beyond < FAILING_SHARE * scheduled
        is_shelved = (
            beyond >= MEDIAN_FIXES - 2
            and outer.distances_m(outer.steady[-1])[1:].max() < SHELF_RADIUS_M
            and life.distances_m(outer.steady[-1]).min() > SHORTEST_CARRY_M
        )
        is_test = was_carried and beyond <= FEW_SHARE * len(route)
        if (is_shelved and not is_traveller(life)) or (is_failing and (leaps or is_test)):
            away_m = np.linalg.norm(outer.xyz - outer.xyz[0], axis=1).max()
            reason = (
                f"a gap of {say_duration(route.lags_s[last])} cuts off {beyond:,} "
                f"fix{'es' * (beyond > 1)}, up to {say_distance(away_m)} away"
            )
            return Bound(int(route.fixes[last]), "silent", reason)
    return None


def _unvisited_stay(route: Route) -> Bound | None:
    """Return the fix before an unusually long stay at a place where the animal never went."""
    stay = route.last_stay(GPS_NOISE_M)
    if stay is None or not stay.is_within_noise or stay.start < FEWEST_FIXES:
        return None
    life, stay_s = route.part(0, stay.start), route.watched_s(stay.start, stay.stop)
    # Birds are tagged on their nests, and may sit there for longer than they are then followed.
    if not DAY_S <= stay_s < life.watched_s() or is_traveller(life):
        return None
    is_visited = (life.distances_m(stay.site) < stay.radius_m).sum() > MEDIAN_FIXES
    if is_visited or stay_s < UNUSUAL_RESTS * life.longest_rest_s(stay.radius_m):
        return None
    reason = f"the tag lay for {say_duration(stay_s)} at a place where the animal never stayed"
    return Bound(int(route.fixes[stay.start - 1]), "still", reason)


def _left_home(route: Route) -> Bound | None:
    """Return the last fix at the home of an animal that has one, if the tag then lay beside it.

    Home is wherever it rests between its long round trips. A team's camp is seldom far off.
    """
    starts, stops, rest_s = route.rests(HOME_RADIUS_M)
    is_settled = (rest_s >= SETTLED_S) & (stops - starts >= MEDIAN_FIXES)
    starts, stops = starts[is_settled], stops[is_settled]
    if len(starts) < 2:
        return None
    sites = np.array([np.median(route.xyz[a:b], 0) for a, b in zip(starts, stops, strict=True)])
    trips_m = np.zeros(len(sites))  # How far the trip went that came back to each rest.
    for rest in 1 + np.flatnonzero(np.linalg.norm(np.diff(sites, axis=0), axis=1) < COLONY_M):
        trips_m[rest] = route.part(stops[rest - 1] - 1, starts[rest]).distances_m(sites[rest]).max()
    if trips_m.max() < SHORTEST_TRIP_M:
        return None
    first, last = np.flatnonzero(trips_m >= TRIP_SHARE * trips_m.max())[[0, -1]]
    homes, fixes = slice(first - 1, last + 1), stops - starts
    is_beside = np.linalg.norm(sites - sites[last], axis=1) < SHORTEST_CARRY_M
    from_home_m = scipy.spatial.KDTree(sites[homes]).query(sites)[0]
    stop = int(stops[from_home_m < HOME_RADIUS_M][-1])
    later = np.flatnonzero(is_beside & (starts >= stop))
    is_faithful = np.average(is_beside[homes], weights=fixes[homes]) >= HOME_SHARE
    if not is_faithful or fixes[later].sum() <= BESIDE_SHARE * (len(route) - stop):
        return None
    reason = (
        f"for {say_duration(route.time_s[-1] - route.time_s[stop - 1])} the tag mostly lay "
        f"still, {say_distance(from_home_m[later[fixes[later].argmax()]])} from where "
        "the animal rests between its trips"
    )
    return Bound(int(route.fixes[stop - 1]), "still", reason)
