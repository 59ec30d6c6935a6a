"""Tell the stretch that an animal walked from the places to which its tag was carried.

A *carry* is a step far longer than the animal's own, as by car. The *life* is the stretch between
carries in which the tag moves like an animal. A *shelf* is any place where people left it lying.
"""

from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Mask
from movecleaner.deployments.route import UNUSUAL_RESTS, Route, sample
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.terms import FASTEST_M_S, SLOWEST_FLIGHT_M_S

SHORTEST_CARRY_M = 1000.0
# A carry is longer than (factor, quantile) of the strides. The first limit comes from the whole
# track, drives included, and gives a rough life. The second comes from that life alone.
FIRST_LIMIT, OWN_LIMIT = (10.0, 0.95), (4.0, 0.995)
PACE_FIXES = 20_000  # A hundred of these lie above the higher quantile.
TRAVELLER_STRIDE_M = 20_000.0  # An animal that goes so far between fixes may leave for anywhere.
SHELF_RADIUS_M = 75.0  # Under a roof, even the running median strays this far.
SHELF_S = DAY_S / 2  # A rest this long does not count as time in motion.
LIVELY_S, LIVELY_FIXES = DAY_S, 24  # People move a tag about for less than this at one place.
# A drive is over sooner, or comes back. A migration goes on, the one way.
JOURNEY_S, JOURNEY_STEPS, JOURNEY_STRAIGHTNESS = DAY_S / 2, 3, 0.5
# A tag lay still if this share of its fixes is in such tight rests. The others are from the car.
SHELF_SPREAD_M, LYING_SHARE = 30.0, 0.75
SHELVED_S = 1.5 * DAY_S  # An animal may sit out a night and a day of bad weather.
# A tag may pass the field station between two animals, for this share of its fixes.
VISIT_SHARE, APART_SHARE = 0.01, 1 / 3
DRIVE_M, DRIVE_M_S, DRIVE_S = 5000.0, 1.5, 3 * 3600.0  # Shorter, slower or longer may be a walk.
# A drive is also this many times the animal's longest stride, not counting its two very longest,
# which may be a trip to the station and back.
OWN_STRIDES, OTHER_CARRIES = 2.0, 2
FAR_M, FAR_RANGES = 100_000.0, 20.0  # So far off, a tag may be at its maker's, or have migrated.
TEST_S = 7 * DAY_S  # A maker's tests are shorter than a nesting.
# How long an animal must be watched before we believe that it never moves so: to know its pace,
# to outlast a moult, in which a bird only walks, and to outlast a migrant's winter.
KNOWN_S, MOULT_S, WINTER_S = 5 * DAY_S, 60 * DAY_S, 240 * DAY_S


def own_span(route: Route) -> tuple[int, int]:
    """Return where the stretches between carries that look alive start, and where they stop."""
    limit_m = _limit_m(route.strides_m, *FIRST_LIMIT)
    if (span := _lively_span(route, route.strides_m > limit_m)) == (0, len(route)):
        return span
    life = route.part(*span)
    is_carry = route.strides_m > _limit_m(life.strides_m, *OWN_LIMIT)
    if is_traveller(life):
        is_carry &= route.steps_m > FASTEST_M_S * route.lags_s
    start, stop = _lively_span(route, is_carry)
    return (
        0 if _journey_s(route.part(0, start + 1), limit_m) >= JOURNEY_S else start,
        len(route) if _journey_s(route.part(stop - 1, len(route)), limit_m) >= JOURNEY_S else stop,
    )


class Carry(NamedTuple):
    """What lies beyond `fix`, at one end of an animal's own stretch."""

    fix: int
    away_m: float
    lay_s: float  # The tag's longest time there within its noise, or zero unless it mostly lay.
    is_shelf: bool  # It lay for longer than this animal rests, or briefly and far away.
    proof_s: float  # How long the animal must be known, to rule out that it went there itself.


def judge_carry(outer: Route, life: Route) -> Carry | None:
    """Return what follows a carry, if the tag lay there or no animal like this went so.

    `outer` leads away from the life's outermost fix.
    """
    if len(outer) < 2:
        return None
    away_m = float(outer.distances_m(outer.steady[0]).max())
    lay_s, proof_s = _lay_s(outer), _proof_s(outer, life, away_m)
    if not lay_s and proof_s > MOULT_S:
        return None
    is_shelf = lay_s > max(SHELVED_S, UNUSUAL_RESTS * life.longest_rest_s(SHELF_RADIUS_M))
    is_brief = outer.lags_s[outer.lags_s < outer.silence_s].sum() < TEST_S
    if lay_s and not is_shelf and away_m > FAR_M and is_brief:  # It may also be a night's rest.
        is_shelf, proof_s = True, max(proof_s, WINTER_S)
    return Carry(int(outer.fixes[0]), away_m, lay_s, is_shelf, proof_s)


def _lay_s(outer: Route) -> float:
    """Return the longest time for which the tag lay still, or zero unless it mostly did."""
    starts, stops, _ = outer.rests(SHELF_RADIUS_M)
    rests = [outer.stay(a, b) for a, b in zip(starts, stops, strict=True) if b - a > 2]
    # Positions without any noise are stale or made up.
    lying = [rest for rest in rests if 0 < rest.spread_m <= SHELF_SPREAD_M and rest.is_within_noise]
    if sum(rest.stop - rest.start for rest in lying) < LYING_SHARE * (len(outer) - 1):
        return 0.0
    return max(outer.watched_s(rest.start, rest.stop) for rest in lying)


def _proof_s(outer: Route, life: Route, away_m: float) -> float:
    """Return how long the animal must be known to rule out such a move, if any time would do."""
    # If the track ends where the animal lived, the move may be only a run of false fixes.
    apart_m = np.quantile(life.distances_m(outer.steady[-1]), VISIT_SHARE)
    if apart_m < APART_SHARE * outer.steps_m.max() or is_traveller(life):
        return np.inf
    if outer.steps_m[outer.steps_m > FASTEST_M_S * outer.lags_s].sum() > DRIVE_M:
        return KNOWN_S
    own_m = OWN_STRIDES * np.sort(life.strides_m)[-1 - OTHER_CARRIES]
    limit_m = max(own_m, SHORTEST_CARRY_M)
    if _journey_s(outer, limit_m) > DRIVE_S:
        return np.inf
    if away_m > FAR_M:
        places = sample(life.steady)
        range_m = np.quantile(np.linalg.norm(places - np.median(places, axis=0), axis=1), 0.95)
        return WINTER_S if away_m > FAR_RANGES * range_m else np.inf
    is_driven = (outer.strides_m > limit_m) & (outer.steps_m > DRIVE_M_S * outer.lags_s)
    return MOULT_S if outer.steps_m[is_driven].sum() > DRIVE_M > own_m else np.inf


def is_traveller(life: Route) -> bool:
    """Say whether the animal has shown that it flies or migrates."""
    stride_m = np.quantile(sample(life.strides_m, PACE_FIXES), OWN_LIMIT[1])
    return bool(stride_m > min(SLOWEST_FLIGHT_M_S * life.typical_lag_s, TRAVELLER_STRIDE_M))


def _limit_m(strides_m: Floats, factor: float, quantile: float) -> float:
    some_m = sample(strides_m, PACE_FIXES)
    place = int(quantile * (len(some_m) - 1))
    return max(factor * np.partition(some_m, place)[place], SHORTEST_CARRY_M)


def _lively_span(route: Route, is_carry: Mask) -> tuple[int, int]:
    """Cut at the carries, and span the pieces that move for a day or more."""
    if not len(carries := np.flatnonzero(is_carry)):
        return 0, len(route)
    starts, stops = np.append(0, carries + 1), np.append(carries + 1, len(route))
    pieces = np.column_stack([starts, stops])[stops - starts >= LIVELY_FIXES].tolist()
    lively = [piece for piece in pieces if _is_lively(route.part(*piece))]
    return (lively[0][0], lively[-1][1]) if lively else (0, len(route))


def _is_lively(piece: Route) -> bool:
    starts, stops, rest_s = piece.rests(SHELF_RADIUS_M)
    is_moving = np.repeat(rest_s < SHELF_S, stops - starts)[:-1]
    lags_s = piece.lags_s[is_moving & (piece.lags_s < piece.silence_s)]
    return len(lags_s) >= LIVELY_FIXES and bool(lags_s.sum() >= LIVELY_S)


def _journey_s(outer: Route, limit_m: float) -> float:
    """Return the time for which the tag was seen to travel, if it went the one way."""
    travels = (outer.strides_m > limit_m) & (outer.lags_s < outer.silence_s)
    net_m = np.linalg.norm(np.diff(outer.steady, axis=0)[travels].sum(axis=0))
    is_one_way = net_m > JOURNEY_STRAIGHTNESS * outer.steps_m[travels].sum()
    return float(outer.lags_s[travels].sum()) * (is_one_way and travels.sum() >= JOURNEY_STEPS)
