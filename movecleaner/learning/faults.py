"""Gross faults of receivers, clocks and files. Each takes a case and returns it with the fault."""

from collections.abc import Callable

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.learning.case import Case, Random, apart_m, heading, log_uniform, moved, scatter

LEAST_M, FARTHEST_M = 105.0, 8e6


def _rows(case: Case, rng: Random, shortest: int, longest: int) -> slice:
    """Return a run inside the track, of no more than a quarter of it."""
    length = int(log_uniform(rng, shortest, longest + 1))
    length = min(length, max(int(len(case) * rng.uniform(0.05, 0.25)), 1))
    first = rng.integers(1, len(case) - length)
    return slice(first, first + length)


def _far_m(reach_m: Floats | float, rng: Random, least: float, size: int | None = None) -> Floats:
    """Return distances beyond the reach. Some have nothing to do with the animal's own scale."""
    metres = reach_m * log_uniform(rng, least, 300, size)
    if rng.random() < 0.15:
        metres = np.maximum(metres, log_uniform(rng, 1e4, FARTHEST_M, size))
    return np.clip(metres, LEAST_M, FARTHEST_M)


def _at_site(case: Case, rows: slice, metres: Floats, rng: Random) -> None:
    """Put some fixes at one site, dead still, with jitter, or going round as a spoofer's do."""
    count = len(case.time_s[rows])
    site = moved(case.fixes[rows][:1], metres * heading(rng)).repeat(count, axis=0)
    jitter_m = min(rng.choice([0, 5, 15, 15, 50, 150, 300, 500]), metres / 2) * scatter(rng, count)
    if rng.random() < 0.15:
        turns = np.arange(count) * log_uniform(rng, 0.01, 1)
        jitter_m += metres * log_uniform(rng, 0.002, 0.08) * np.exp(1j * turns)
    case.fixes[rows] = moved(site, jitter_m)


def spikes(case: Case, rng: Random) -> Case:
    """Single far fixes: one, a few, or a fifth of the track."""
    count = 1 + rng.binomial(
        len(case),
        rng.choice([log_uniform(rng, 0.001, 0.05), rng.uniform(0.05, 0.2)], p=[0.75, 0.25]),
    )
    rows = rng.integers(len(case), size=count)
    metres = _far_m(case.reach_m[rows], rng, 2.5, count)
    case.fixes[rows], case.fault[rows] = (
        moved(case.fixes[rows], metres * heading(rng, count)),
        "spike",
    )
    return case


def swerves(case: Case, rng: Random) -> Case:
    """Single fixes that are far only for what the animal was doing: steady travel."""
    if len(case) < 12:
        return case
    steps_m = np.lib.stride_tricks.sliding_window_view(case.steps_m, 6)
    is_travel = apart_m(case.truth[:-6], case.truth[6:]) > 0.65 * steps_m.sum(axis=1)
    rows = rng.permutation(np.flatnonzero(is_travel))[: 1 + rng.binomial(len(case), 0.005)]
    metres = steps_m[rows].max(axis=1, initial=0) * log_uniform(rng, 3, 25, len(rows))
    case.fixes[rows + 3] = moved(
        case.fixes[rows + 3], metres.clip(LEAST_M) * heading(rng, len(rows))
    )
    case.fault[rows + 3] = "spike"
    return case


def burst(case: Case, rng: Random) -> Case:
    """Several far fixes in a row, each somewhere else."""
    for _ in range(rng.integers(1, 4)):
        reach_m = case.reach_m[rows := _rows(case, rng, 2, 20)]
        metres = _far_m(reach_m.max(), rng, 4, len(reach_m)) * heading(rng, len(reach_m))
        case.fixes[rows], case.fault[rows] = moved(case.fixes[rows], metres), "block"
    return case


def shifted_block(case: Case, rng: Random) -> Case:
    """A stretch of real movement in the wrong place."""
    rows = _rows(case, rng, rng.choice([4, 30]), 500)
    metres = _far_m(case.reach_m[rows].max(), rng, 4) * heading(rng)
    case.fixes[rows], case.fault[rows] = moved(case.fixes[rows], metres), "block"
    return case


def parked_block(case: Case, rng: Random) -> Case:
    """A stretch at one far site."""
    rows = _rows(case, rng, rng.choice([2, 2, 30]), 500)
    roamed_m = apart_m(case.truth[rows], case.truth[rows][:1].repeat(rows.stop - rows.start, 0))
    _at_site(case, rows, roamed_m.max() + _far_m(case.reach_m[rows].max(), rng, 4), rng)
    case.fault[rows] = "block"
    return case


def repeated_error(case: Case, rng: Random) -> Case:
    """One wrong position, given again for the next few fixes."""
    rows = _rows(case, rng, 2, 4)
    metres = _far_m(case.reach_m[rows].max(), rng, 3) * heading(rng)
    case.fixes[rows], case.fault[rows] = moved(case.fixes[rows][:1], metres), "block"
    return case


def spoofed(case: Case, rng: Random) -> Case:
    """A far site, with jamming before it, after it, or both. One jump at least is impossible."""
    rows, lag_s = _rows(case, rng, 5, 700), np.median(np.diff(case.time_s))
    silences = (
        log_uniform(rng, 1, 2 + len(case) / 6, 2) if rng.random() < 0.3 else rng.integers(0, 15, 2)
    ).astype(int)
    first, stop = max(rows.start - silences[0], 1), min(rows.stop + silences[1], len(case) - 1)
    gaps_s = case.time_s[[rows.start, stop]] - case.time_s[[first - 1, rows.stop - 1]]
    speed_m_s = max(30, 1.5 * np.quantile(case.steps_m / np.diff(case.time_s), 0.99))
    metres = speed_m_s * max(rng.choice(gaps_s), lag_s) * log_uniform(rng, 1.3, 10)
    if metres > FARTHEST_M / 2:
        return case
    metres += apart_m(case.truth[[first]], case.truth[[stop]])[0] * rng.random()
    if rng.random() < 0.25:
        case.fixes[rows] = moved(case.fixes[rows], metres * heading(rng))
    else:
        _at_site(case, rows, metres, rng)
    case.fault[rows] = "block"
    return case.take(np.r_[:first, rows, stop : len(case)])


def false_ends(case: Case, rng: Random) -> Case:
    """The first or last fixes somewhere else, as at the maker's or from a cold start."""
    for is_start in rng.permutation([True, False])[: rng.integers(1, 3)]:
        length = min(int(log_uniform(rng, 1, 30 if is_start else 10)), 1 + len(case) // 12)
        rows = slice(0, length) if is_start else slice(len(case) - length, len(case))
        _at_site(case, rows, _far_m(case.reach_m[rows].max(), rng, 4 if length == 1 else 10), rng)
        case.fault[rows] = "spike"
    return case


def garbled(case: Case, rng: Random) -> Case:
    """A lost sign, a wrong digit, or longitude and latitude swapped."""
    for _ in range(1 + rng.binomial(len(case), 0.003)):
        rows, axis = _rows(case, rng, 1, 3), rng.integers(2)
        if (way := rng.integers(4)) == 0:
            case.fixes[rows, axis] *= rng.choice([-1, 0])
        elif way == 1:
            case.fixes[rows] = case.fixes[rows, ::-1].copy()
        else:
            case.fixes[rows, axis] += rng.choice([-3, -2, -1, 1, 2, 3]) * rng.choice(
                [0.1, 1, 1, 10]
            )
        case.fault[rows] = "spike"
    case.fixes = case.fixes.clip([-180, -89], [180, 89])
    return case


def placeholder(case: Case, rng: Random) -> Case:
    """One position that the tag writes when it has no fix, the more often as its battery fails."""
    n, failing = len(case), rng.choice([0, 0, 3]) * np.linspace(-0.8, 0.2, len(case))
    is_drawn = rng.random(n) < log_uniform(rng, 0.01, 0.65) * np.exp(failing)
    rows = np.repeat(is_drawn, rng.geometric(rng.uniform(0.2, 0.9), n))[:n]
    if rng.random() < 0.3:
        rows[slice(None, None, rng.choice([1, -1]))][: int(n * rng.uniform(0, 0.25))] = True
    metres = max(_far_m(case.reach_m.max(), rng, 5), log_uniform(rng, 1e4, FARTHEST_M))
    if rows.mean() < 0.8:
        case.fixes[rows], case.fault[rows] = (
            moved(case.fixes[:1], metres * heading(rng)),
            "placeholder",
        )
    return case


def frozen(case: Case, rng: Random) -> Case:
    """The last position, repeated while the animal moves on: once, or again and again."""
    reach_m, wanted = case.reach_m, rng.choice([1, 1, 1, 3, 30])
    # Where the tag repeats itself by habit, only movement beside the repeats can show the fault.
    is_held = (case.fixes[1:] == case.fixes[:-1]).all(axis=1)
    for _ in range(60):
        rows = _rows(case, rng, 1, 150)
        (gone_m,) = apart_m(case.truth[[rows.start - 1]], case.truth[[rows.stop]])
        is_free = not case.fault[rows.start - 1 : rows.stop + 1].any()
        is_free &= (
            not is_held[max(rows.start - 3, 0) : rows.start - 1].any()
            or not is_held[rows.stop : rows.stop + 2].any()
        )
        if wanted and is_free and gone_m > max(2 * reach_m[rows.stop], 300):
            case.fixes[rows], case.fault[rows], wanted = (
                case.fixes[rows.start - 1],
                "frozen",
                wanted - 1,
            )
    return case


def stale(case: Case, rng: Random) -> Case:
    """An old position under a new time: just before a true fix, or in the place of one."""
    for _ in range(1 + rng.binomial(len(case), 0.002)):
        row, is_extra = (
            int(np.argmax(case.steps_m * rng.random(len(case) - 1) ** 4)),
            rng.random() < 0.5,
        )
        if is_extra:
            lag_s = case.time_s[row + 1] - case.time_s[row]
            case = case.take(np.insert(np.arange(len(case)), row + 1, row + 1))
            case.time_s[row + 1] -= lag_s * log_uniform(rng, 0.002, 0.1)
            rows, old = slice(row + 1, row + 2), row
        else:
            rows = _rows(case, rng, 1, 3)
            old = max(rows.start - int(log_uniform(rng, 3, 300)), 0)
        (gone_m,) = apart_m(case.truth[[old]], case.truth[rows][:1])
        if is_extra or gone_m > 1.5 * case.reach_m[rows].max():
            case.fixes[rows] = moved(case.fixes[[old]], rng.choice([0, 0, 0.5]) * heading(rng))
            case.fault[rows] = "stale"
    return case


def mistimed(case: Case, rng: Random) -> Case:
    """A clock that is wrong for a while, so that true positions fall among others."""
    reach_m, time_s = case.reach_m, case.time_s
    for _ in range(30):
        rows = _rows(case, rng, 2, 80)
        late_s = (
            (time_s[rows.stop] - time_s[rows.start])
            * log_uniform(rng, 1, 6)
            * rng.choice([-1, 1, 1])
        )
        among = time_s.searchsorted(wrong_s := time_s[rows] + late_s)
        if among[0] < 3 or among[-1] > len(case) - 3:
            continue
        if (apart_m(case.truth[rows], case.truth[among]) > 2 * reach_m[among]).mean() > 0.9:
            case.time_s, case.truth[rows], case.fault[rows] = (
                time_s.copy(),
                case.truth[among],
                "mistimed",
            )
            case.time_s[rows] = wrong_s
            return case.take(np.unique(case.time_s, return_index=True)[1])
    return case


def homing_in(case: Case, rng: Random) -> Case:
    """A cold start: the first solution is far off, and the next few come ever nearer."""
    for _ in range(1 + rng.binomial(len(case), 0.002)):
        rows = _rows(case, rng, 2, 8)
        shares = rng.uniform(0.1, 0.7) ** np.arange(rows.stop - rows.start)
        metres = _far_m(case.reach_m[rows].max(), rng, 6) * shares * heading(rng)
        case.fixes[rows] = moved(case.fixes[rows], metres * (1 + 0.1 * scatter(rng, len(shares))))
        case.fault[rows] = "spike"
    return case


def interleaved(case: Case, rng: Random) -> Case:
    """For a while, some of the fixes are another tag's, or are in another datum or zone."""
    stretch = _rows(case, rng, 6, 300)
    rows = stretch.start + np.flatnonzero(
        rng.random(stretch.stop - stretch.start) < rng.uniform(0.2, 0.6)
    )
    metres = _far_m(case.reach_m[stretch].max(), rng, 10) * heading(rng)
    case.fixes[rows], case.fault[rows] = moved(case.fixes[rows], metres), "spike"
    return case


def truncated(case: Case, rng: Random) -> Case:
    """Degrees that have lost their decimals on the way."""
    scale = 10.0 ** rng.integers(3)
    for _ in range(1 + rng.binomial(len(case), 0.003)):
        rows = _rows(case, rng, 1, 2)
        cut = np.trunc(case.fixes[rows] * scale) / scale
        if (apart_m(cut, case.truth[rows]) > 3 * case.reach_m[rows]).all():
            case.fixes[rows], case.fault[rows] = cut, "spike"
    return case


STAYS = (shifted_block, parked_block, repeated_error)  # These can look like a visit to a place.
# Each fault, and how often it is drawn.
FAULTS: dict[Callable[[Case, Random], Case], float] = {
    spikes: 7,
    swerves: 5.5,
    burst: 2.5,
    shifted_block: 3,
    parked_block: 3,
    spoofed: 4.5,
    false_ends: 3.5,
    garbled: 1,
    placeholder: 1.2,
    frozen: 4.5,
    stale: 2,
    mistimed: 4,
    repeated_error: 1.5,
    homing_in: 0.7,
    interleaved: 0.6,
    truncated: 0.5,
}
