"""Tell the stretch that an animal walked from the places to which its tag was carried."""

from typing import NamedTuple

import numpy as np

from movecleaner.deployments.route import DAY_S, Route, sample
from movecleaner.tracks.arrays import Floats, Ints

SHORTEST_CARRY_M = 1000.0
# A carry is so many times a quantile of the strides. The first is of the whole track, cars and
# all. The second is of the life which that shows, and leaves room for one translocation.
FIRST_LIMIT, OWN_LIMIT = (10.0, 0.95), (4.0, 0.995)
PACE_FIXES = 20_000  # A hundred of these lie above the higher quantile.
# An animal that goes this fast, or this far between fixes, may leave for anywhere at any time.
TRAVELLER_M_S, TRAVELLER_STRIDE_M, FASTEST_TRAVEL_M_S = 4.0, 20_000.0, 50.0
SHELF_RADIUS_M = 75.0  # Under a roof, even the running median strays this far.
SHELF_S = DAY_S / 2
LIVELY_S, LIVELY_FIXES = DAY_S, 24  # People move a tag about for less than this at one place.
# A drive is over sooner, or comes back. A migration goes on, the one way.
JOURNEY_S, JOURNEY_STEPS, JOURNEY_STRAIGHTNESS = DAY_S / 2, 3, 0.5


class Span(NamedTuple):
    """The fixes from `start` to before `stop`."""

    start: int
    stop: int


def own_span(route: Route) -> Span:
    """Return the fixes from the first to the last stretch, between carries, that looks alive."""
    whole = Span(0, len(route))
    limit_m = _limit_m(route.strides_m, *FIRST_LIMIT)
    span = _lively_span(route, np.flatnonzero(route.strides_m > limit_m))
    if span == whole:
        return whole
    life = route.part(*span)
    is_carry = route.strides_m > _limit_m(life.strides_m, *OWN_LIMIT)
    if is_traveller(life):
        is_carry &= route.steps_m > FASTEST_TRAVEL_M_S * route.lags_s
    start, stop = _lively_span(route, np.flatnonzero(is_carry))
    return Span(
        0 if _is_journey(route.part(0, start + 1), limit_m) else start,
        len(route) if _is_journey(route.part(stop - 1, len(route)), limit_m) else stop,
    )


def is_traveller(life: Route) -> bool:
    """Say whether the animal has shown that it flies or migrates."""
    stride_m = np.quantile(sample(life.strides_m, PACE_FIXES), OWN_LIMIT[1])
    return bool(stride_m > min(TRAVELLER_M_S * life.typical_lag_s, TRAVELLER_STRIDE_M))


def _limit_m(strides_m: Floats, factor: float, quantile: float) -> float:
    some_m = sample(strides_m, PACE_FIXES)
    place = int(quantile * (len(some_m) - 1))
    return max(factor * np.partition(some_m, place)[place], SHORTEST_CARRY_M)


def _lively_span(route: Route, carries: Ints) -> Span:
    if not len(carries):
        return Span(0, len(route))
    starts, stops = np.append(0, carries + 1), np.append(carries + 1, len(route))
    is_long = route.time_s[stops - 1] - route.time_s[starts] >= LIVELY_S
    is_long &= stops - starts >= LIVELY_FIXES
    pieces = list(map(Span, starts[is_long].tolist(), stops[is_long].tolist()))
    first = next((piece for piece in pieces if _is_lively(route.part(*piece))), None)
    if first is None:
        return Span(0, len(route))
    last = next(p for p in reversed(pieces) if p == first or _is_lively(route.part(*p)))
    return Span(first.start, last.stop)


def _is_lively(piece: Route) -> bool:
    starts, stops, rest_s = piece.rests(SHELF_RADIUS_M)
    is_moving = np.repeat(rest_s < SHELF_S, stops - starts)[:-1]
    lags_s = piece.lags_s[is_moving & (piece.lags_s < piece.silence_s)]
    return len(lags_s) >= LIVELY_FIXES and bool(lags_s.sum() >= LIVELY_S)


def _is_journey(outer: Route, limit_m: float) -> bool:
    travels = (outer.strides_m > limit_m) & (outer.lags_s < outer.silence_s)
    if travels.sum() < JOURNEY_STEPS or outer.lags_s[travels].sum() < JOURNEY_S:
        return False
    net_m = np.linalg.norm(np.diff(outer.steady, axis=0)[travels].sum(axis=0))
    return bool(net_m > JOURNEY_STRAIGHTNESS * outer.steps_m[travels].sum())
