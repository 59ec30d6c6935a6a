"""Find where a tag's time on the animal starts and ends, and whether that is proven.

Stillness alone proves nothing: it may be a den or a nest. The proof is transport that no animal
explains, to or from a tag that lay within its noise, or else a sensor that shows no life.
"""

from typing import Literal, NamedTuple

from movecleaner.deployments.route import Route
from movecleaner.deployments.stillness import COVER, HOME, WINTER, Stillness, last_stillness
from movecleaner.deployments.transport import KNOWN_S, MOULT_S, Carry, judge_carry, own_span
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.track import Track
from movecleaner.wording import say_distance, say_duration

KNOWN_FIXES = 60  # With `KNOWN_S`, the least of an animal's life that can prove anything.
LOST_S, FETCHED_S = 2 * DAY_S, DAY_S / 2  # The least time in the grass, and then on a shelf.
DEN_S = 14 * DAY_S  # A collar may be taken off a bear in its den, but not so soon.
MEANINGS = "; it may be a den, a nest, a death or a dropped tag"


class Bound(NamedTuple):
    """The first or the last fix on the animal, what shows it, and whether that is proof."""

    fix: int
    kind: Literal["transport", "still", "silent"]
    reason: str
    is_proven: bool = False


class Life(NamedTuple):
    """The bounds that were found at each end, from the outside inwards."""

    starts: list[Bound]
    ends: list[Bound]


def find_life(track: Track, route: Route) -> Life:
    """Return the carries before release and after it, and a stay that the tag never left."""
    start, stop = own_span(route)
    life = route.part(start, stop)
    still = last_stillness(track, life)
    if still := still if still and still.is_unusual and not still.is_alive else None:
        life = life.part(0, int(life.fixes.searchsorted(still.fix)) + 1)
    before = judge_carry(route.part(0, start + 1).backwards(), life)
    after = judge_carry(route.part(stop - 1, len(route)), life)
    was_fetched = bool(still and after and _was_fetched(still, after))
    lay_before, lay_after = (bool(carry and carry.is_shelf) for carry in (before, after))
    known_s = life.watched_s() if len(life) >= KNOWN_FIXES else 0.0
    # The long wait is to rule out a bird in moult. A tag that lay still at two places is no bird.
    if lay_before + lay_after + was_fetched > 1 and known_s >= KNOWN_S:
        known_s = max(known_s, MOULT_S)

    found = Life([], [])
    if before:
        is_proven = lay_before and known_s >= before.proof_s
        found.starts.append(_carried(before, "before release: ", is_proven))
    if after:
        is_proven = (lay_after or was_fetched) and known_s >= after.proof_s
        found.ends.append(_carried(after, "retrieved: ", is_proven))
        was_fetched &= is_proven
    if still and (was_fetched or (_is_lifeless(still) and known_s >= KNOWN_S)):
        found.ends.append(Bound(still.fix, "still", f"dropped or dead: it lay {still}", True))
    elif still and (after or still.is_alive is False or HOME not in still.shelter):
        reason = f"stationary since {track.date_of(still.fix)}, {still}"
        found.ends.append(Bound(still.fix, "still", reason + MEANINGS))
    return found


def _carried(carry: Carry, verdict: str, is_proven: bool) -> Bound:
    reason = f"the tag went up to {say_distance(carry.away_m)}, unlike this animal's other moves"
    if carry.lay_s:
        reason += f", and lay still there for {say_duration(carry.lay_s)}"
    return Bound(carry.fix, "transport", verdict * is_proven + reason, is_proven)


def _was_fetched(still: Stillness, carry: Carry) -> bool:
    """Say whether a tag had fallen off before it was carried, and was not taken off at a nest."""
    is_open = not still.shelter or (still.shelter == [WINTER] and still.lasted_s < DEN_S)
    return is_open and still.lasted_s >= LOST_S and carry.lay_s >= FETCHED_S


def _is_lifeless(still: Stillness) -> bool:
    """Say whether the sensors show no life, in the open: underground, it may be torpor."""
    return still.is_alive is False and still.lasted_s >= LOST_S and COVER not in still.shelter
