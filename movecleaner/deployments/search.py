"""Find where a tag's time on the animal starts and ends, and whether that is plain."""

from typing import Literal, NamedTuple

import numpy as np

from movecleaner.deployments.route import (
    DAY_S,
    MEDIAN_FIXES,
    SMALLEST_RADIUS_M,
    Route,
    Stay,
    sample,
)
from movecleaner.deployments.sensors import signs_of_life
from movecleaner.deployments.transport import SHELF_RADIUS_M, is_traveller, own_span
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance, say_duration

FEWEST_FIXES = 30  # Fewer show neither an animal's pace nor its rests.
# The median error of a tag on the ground: the most that is plain on any schedule, and at all.
PLAIN_NOISE_M, GPS_NOISE_M, ARGOS_NOISE_M = 60.0, 150.0, 1500.0
# An animal is near where it was so short a time ago, so scatter without such memory is the tag's.
RESTLESS_LAG_S, WANDER_RATIO = 7200.0, 1.25
NOISE_CHANGE = 1.5  # A site that scatters more than this beside the next may be a small range.
STAY_FIXES = 20
# A last stay is plain after so long, and so many times the animal's longest rest. A bird may sit
# on its eggs for weeks. Where someone fetched the tag or its sensors show no life, less will do.
PLAIN_STAY, TRAVELLERS_STAY, BACKED_STAY = (7 * DAY_S, 8.0), (35 * DAY_S, 5.0), (2 * DAY_S, 2.0)
DOUBTFUL_STAY = (DAY_S, 2.0)
OUTING_RADII, OUTING_SHARE = 5.0, 0.05  # A nest is left for more of its fixes than noise explains.
OPEN_SKY_SHARE = 0.25  # Of its usual fixes. A tag that gets fewer may be underground.
KNOWN_LIFE_S, KNOWN_LIFE_FIXES = 5 * DAY_S, 60  # Nothing is plain beside a shorter life.
STILL_SHARE = 0.6  # Of the fixes on the shelf and in the car.
VISIT_SHARE = 0.01  # Of its fixes: a tag may pass the field station between two animals.
APART_SHARE = 1 / 3  # How far out the last fix is, of the first carry and of the longest rest.
SHELVED_STAY = (1.5 * DAY_S, 2.0)  # An animal may sit out a night and a day of bad weather.
RESIDENT_S = 30 * DAY_S  # Few stopovers last so long.
BRIEF_SHARE, FAR_RANGES = 0.2, 5.0  # A short visit is plain so many range radii away.


class Bound(NamedTuple):
    """The first or the last fix on the animal, and what shows it."""

    fix: int
    kind: Literal["transport", "still", "silent"]
    reason: str
    is_plain: bool


class Life(NamedTuple):
    """The bounds that were found at each end, from the outside inwards."""

    starts: list[Bound]
    ends: list[Bound]


def may_be_plain(track: Track) -> bool:
    """Say whether a track is long enough for `find_life` to be sure of anything."""
    return len(track) > KNOWN_LIFE_FIXES and track.time_s[-1] - track.time_s[0] > KNOWN_LIFE_S


def find_life(track: Track) -> Life:
    """Return the carries before release and after it, and a stay that the tag never left."""
    life = Life([], [])
    if len(track) < FEWEST_FIXES or track.time_s[-1] - track.time_s[0] < DAY_S:
        return life
    route = Route.of(track)
    start, stop = own_span(route)
    still = _still_end(track, route, start, stop)
    if still is None and (start, stop) == (0, len(route)):
        return life
    own = route.part(start, stop if still is None else still.fix + 1)
    if start:
        reason, is_plain = _carried(route.part(0, start + 1).backwards(), own, is_release=True)
        life.starts.append(Bound(start, "transport", f"before release: {reason}", is_plain))
    if stop < len(route):
        reason, is_plain = _carried(route.part(stop - 1, len(route)), own, is_release=False)
        life.ends.append(Bound(stop - 1, "transport", f"retrieved: {reason}", is_plain))
    life.ends.extend(filter(None, [still]))
    return life


def _carried(outer: Route, life: Route, is_release: bool) -> tuple[str, bool]:
    """Judge the fixes beyond a carry. `outer` leads away from the life's outermost fix."""
    starts, stops, rest_s = outer.rests(SHELF_RADIUS_M)
    is_rest = stops - starts >= MEDIAN_FIXES - 2
    still_s = rest_s[is_rest].sum()
    away_m = outer.distances_m(outer.steady[0])
    reason = f"the tag went up to {say_distance(away_m.max())}, faster than this animal moves"
    reason += f", and lay still there for {say_duration(still_s)}" if still_s else ""
    resting = np.repeat(is_rest, stops - starts)
    if resting.sum() < STILL_SHARE * (len(outer) - 1) or not _is_known(life):
        return reason, False
    steps_m = np.linalg.norm(np.diff(outer.xyz, axis=0), axis=1)[resting[:-1] & resting[1:]]
    # A run of false fixes comes back to the animal, whose own fixes lie beyond it.
    apart_m = np.quantile(life.distances_m(outer.steady[-1]), VISIT_SHARE)
    if (
        apart_m < APART_SHARE * max(outer.steps_m[0], away_m[starts[rest_s.argmax()]])
        or np.median(steps_m) > np.sqrt(2) * PLAIN_NOISE_M
    ):
        return reason, False
    least_s, rests = TRAVELLERS_STAY if is_traveller(life) else SHELVED_STAY
    if rest_s.max() >= max(least_s, rests * life.longest_rest_s(SHELF_RADIUS_M)):
        return reason, True
    places = sample(life.steady)
    range_m = np.quantile(np.linalg.norm(places - np.median(places, axis=0), axis=1), 0.95)
    is_far = away_m.max() > FAR_RANGES * range_m and len(outer) < BRIEF_SHARE * len(life)
    # An animal may set out on the last day of its track, or end a migration on the first.
    is_unseen = outer.lags_s.max() > outer.silence_s
    is_resident = life.watched_s(0, len(life)) >= RESIDENT_S
    is_no_journey = (is_unseen or is_resident) if is_release else (is_unseen and is_resident)
    return reason, bool(is_far and is_no_journey)


def _is_known(life: Route) -> bool:
    return len(life) >= KNOWN_LIFE_FIXES and life.watched_s(0, len(life)) >= KNOWN_LIFE_S


def _still_end(track: Track, route: Route, start: int, stop: int) -> Bound | None:
    """Return the first fix at a last site, if the tag lay there far longer than it ever rested."""
    was_fetched, own = stop < len(route), route.part(start, stop)
    noisiest_m = GPS_NOISE_M
    if by_argos := "argos_class" in track.quality and is_argos(track).mean() > 0.5:
        noisiest_m = ARGOS_NOISE_M
    if (stay := own.last_stay(noisiest_m)) is None or not _lasts(own, stay, DOUBTFUL_STAY[0]):
        return None
    was_left = stay.stop < len(own) - MEDIAN_FIXES and not was_fetched
    sites = _last_sites(own, stay)
    stay = sites[-1]._replace(stop=stay.stop)
    if stay.start < FEWEST_FIXES or own.watched_s(0, stay.start) < DAY_S:
        return None
    life, stay_s = own.part(0, stay.start), own.watched_s(stay.start, stay.stop)
    rest_s = life.longest_rest_s(stay.radius_m)
    if stay_s < DOUBTFUL_STAY[1] * rest_s:
        return None
    is_alive, sign = signs_of_life(track, start + stay.start, start + stay.stop)
    if is_alive is False:
        least_s, rests = BACKED_STAY
    elif is_traveller(life):
        least_s, rests = TRAVELLERS_STAY
    else:
        least_s, rests = BACKED_STAY if was_fetched else PLAIN_STAY
    is_plain = (
        stay_s >= max(least_s, rests * rest_s)
        and _is_known(life)
        and not (was_left or is_alive or by_argos)
        and all(_is_like_a_lost_tag(own, site, was_fetched) for site in sites)
    )
    reason = (
        f"dropped or dead: the tag lay within {say_distance(stay.radius_m)} of one place for "
        f"{say_duration(stay_s)}{f' {sign}' if sign else ''}; "
        f"this animal's longest rest was {say_duration(max(rest_s, life.typical_lag_s))}"
    )
    return Bound(start + _arrival(own, stay), "still", reason, is_plain)


def _lasts(route: Route, stay: Stay, least_s: float) -> bool:
    return route.watched_s(stay.start, stay.stop) >= least_s


def _last_sites(route: Route, stay: Stay) -> list[Stay]:
    """Return a stay and the long ones just before it, as a lost tag may be dragged about."""
    sites = [stay]
    while stay.start >= FEWEST_FIXES and _lasts(route, stay, PLAIN_STAY[0]):
        earlier = route.part(0, stay.start).last_stay(NOISE_CHANGE * stay.noise_m)
        if earlier is None or not _lasts(route, earlier, PLAIN_STAY[0]):
            break
        if np.linalg.norm(earlier.site - stay.site) > OUTING_RADII * stay.radius_m:
            break
        sites.append(stay := earlier)
    return sites


def _is_like_a_lost_tag(route: Route, stay: Stay, was_fetched: bool) -> bool:
    """Say whether a stay is neither a small range, nor a nest that is left, nor a deep den."""
    fixes = stay.stop - stay.start
    away_m = np.linalg.norm(sample(route.xyz[stay.start : stay.stop]) - stay.site, axis=1)
    usual_lag_s = np.median(np.diff(route.time_s[: stay.start]))
    scheduled = (route.time_s[stay.stop - 1] - route.time_s[stay.start]) / usual_lag_s
    return bool(
        fixes >= STAY_FIXES
        and (stay.noise_m <= PLAIN_NOISE_M or usual_lag_s <= RESTLESS_LAG_S)
        and np.median(away_m) <= max(WANDER_RATIO * stay.noise_m, SMALLEST_RADIUS_M)
        and (away_m > OUTING_RADII * stay.radius_m).mean() <= OUTING_SHARE
        and (was_fetched or fixes >= OPEN_SKY_SHARE * scheduled)
    )


def _arrival(route: Route, stay: Stay) -> int:
    """Return the first fix that is as near to the site as the stay's usual fix."""
    away_m = np.linalg.norm(route.xyz[stay.start : stay.start + STAY_FIXES] - stay.site, axis=1)
    return stay.start + int((away_m <= max(stay.radius_m / 2, away_m.min())).argmax())
