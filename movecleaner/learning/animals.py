"""Real movement, much of which looks like an error: trips, commutes, migrations and removals."""

import numpy as np
from scipy.signal import lfilter

from movecleaner.arrays import Floats
from movecleaner.learning.case import Case, Random, heading, log_uniform, moved, scatter
from movecleaner.tracks.clock import DAY_S, HOUR_S
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.jumps import FLIGHT_M_S

WALK_M_S = 1.5  # What a deer or a fox can keep up between two fixes.


def borrowed(track: Track, n_fixes: int, is_sparse: bool, rng: Random) -> Case:
    """Return part of a real track: maybe backwards, larger or smaller, and on another schedule."""
    time_s, truth = track.time_s, np.column_stack([track.lon, track.lat])
    if rng.random() < 0.3:
        time_s, truth = -time_s[::-1], truth[::-1]
    rows = np.arange(len(track))
    if is_sparse or rng.random() < 0.35:
        lag_s = HOUR_S * rng.choice(
            [1, 1, 2, 3, 4, 6, 8, 12, 24] if is_sparse else [0.02, 0.1, 0.25, 0.5, 1, 2, 4, 48]
        )
        slots = (time_s / lag_s + rng.random()) // 1
        rows = rows[np.diff(slots, prepend=-np.inf) > 0]
    first = rng.integers(max(len(rows) - 3 * n_fixes, 0) + 1)
    rows = rows[first : first + 3 * n_fixes]
    rows = rows[_is_made(time_s[rows], rng)]
    first = rng.integers(max(len(rows) - n_fixes, 0) + 1)
    time_s, truth = time_s[rows][first : first + n_fixes], truth[rows][first : first + n_fixes]
    if len(truth) and rng.random() < 0.25 and np.ptp(truth, axis=0).max() < 5:
        truth = (truth[0] + (truth - truth[0]) * log_uniform(rng, 0.3, 1.5)).clip(
            [-180, -89], [180, 89]
        )
    return Case.of(time_s * (log_uniform(rng, 0.6, 3) if rng.random() < 0.15 else 1), truth)


def _is_made(time_s: Floats, rng: Random) -> np.ndarray:
    """Return the attempts that give a fix: tags miss some, sleep at night, and fall silent."""
    is_made = rng.random(len(time_s)) >= rng.choice([0, 0, 0, 0.1, 0.3, 0.6])
    if rng.random() < 0.1:
        is_made &= (time_s / DAY_S + rng.random()) % 1 < rng.uniform(0.4, 0.8)
    for _ in range(rng.choice([0, 0, 0, 0, 1, 3])):
        first = rng.integers(len(time_s))
        is_made[first : first + int(log_uniform(rng, 1, 2 + len(time_s) / 8))] = False
    return is_made


def invented(n_fixes: int, is_sparse: bool, rng: Random) -> Case:
    """Return an animal that stays at sites and travels between them, or now and then a vehicle."""
    speed_m_s = rng.choice(
        [log_uniform(rng, 0.02, 2), rng.uniform(4, FLIGHT_M_S), rng.uniform(30, 260)],
        p=[0.4, 0.48, 0.12],
    )
    lag_s = (
        log_uniform(rng, 1, 60)
        if speed_m_s > 30 or rng.random() < 0.1
        else log_uniform(rng, 60, DAY_S)
    )
    if is_sparse and speed_m_s < 30:
        lag_s = log_uniform(rng, HOUR_S, DAY_S)
    lags_s = lag_s * rng.lognormal(0, rng.choice([0.003, 0.02, 0.02, 0.5]), 2 * n_fixes)
    lags_s[rng.random(2 * n_fixes) < rng.choice([0, 0, 0.03])] *= log_uniform(rng, 0.01, 0.3)
    time_s = np.ceil(lags_s).cumsum()
    time_s = time_s[_is_made(time_s, rng)][:n_fixes]
    if len(time_s) < 2:
        return Case.of(time_s, np.zeros((len(time_s), 2)))
    range_m = speed_m_s * min(lag_s * log_uniform(rng, 0.1, 40), 5 * HOUR_S)
    path_m = _itinerary(time_s - time_s[0], speed_m_s, range_m, rng)
    # It potters about wherever it is, by day more than by night.
    memory = rng.uniform(0, 0.98)
    busy = np.where(time_s % DAY_S < DAY_S * rng.uniform(0.4, 1), 1.0, rng.uniform(0, 0.3))
    potter_m = min(range_m * log_uniform(rng, 0.002, 0.2), speed_m_s * lag_s / 10, 1500)
    busy = busy * rng.lognormal(0, rng.uniform(0, 0.8), len(time_s))
    path_m += potter_m * lfilter([1], [1, -memory], busy * scatter(rng, len(time_s)))
    return _somewhere(time_s, path_m, rng)


def swimmer(n_fixes: int, rng: Random) -> Case:
    """Return an animal that never dashes, with fixes at any times, as Argos makes them."""
    lags_s = np.ceil(60 + log_uniform(rng, 600, 4 * HOUR_S) * rng.exponential(size=n_fixes))
    memory, pace = (
        rng.uniform(0.5, 0.97),
        np.exp(lfilter([0.2], [1, -0.95], rng.normal(size=n_fixes))),
    )
    velocity = lfilter([np.sqrt(1 - memory**2)], [1, -memory], scatter(rng, n_fixes)) * pace
    path_m = (log_uniform(rng, 0.005, 0.7) * velocity * np.minimum(lags_s, 6 * HOUR_S)).cumsum()
    return _somewhere(lags_s.cumsum(), path_m, rng)


def wanderer(n_fixes: int, rng: Random) -> Case:
    """Return a plain random walk, whose steps vary less than most real animals' do."""
    lag_s = round(log_uniform(rng, 60, 6 * HOUR_S))
    if rng.random() < 0.5:  # About a home.
        path = lfilter([1], [1, -rng.uniform(0.7, 1)], scatter(rng, n_fixes))
    else:
        turns, shape = rng.normal(0, rng.uniform(0.1, 2), n_fixes), log_uniform(rng, 1, 30)
        path = (rng.gamma(shape, 1 / shape, n_fixes) * np.exp(1j * turns.cumsum())).cumsum()
    step_m = min(log_uniform(rng, 20, 3000), 2 * lag_s)
    return _somewhere(lag_s * np.arange(n_fixes, dtype=float), step_m * path, rng)


def forager(n_fixes: int, rng: Random) -> Case:
    """Return a bird that sits on its nest, and makes trips that one or a few sparse fixes catch."""
    lag_s = log_uniform(rng, HOUR_S / 2, DAY_S)
    time_s = np.ceil(lag_s * rng.lognormal(0, 0.01, 2 * n_fixes)).cumsum()
    time_s = time_s[_is_made(time_s, rng)][:n_fixes]
    trips_s = min(lag_s * log_uniform(rng, 0.4, 6), 3 * DAY_S) * rng.lognormal(0, 0.6, 4 * n_fixes)
    rests_s = trips_s.mean() * log_uniform(rng, 0.5, 30) * rng.lognormal(0, 0.7, len(trips_s))
    ends_s = (rests_s + trips_s).cumsum() - rests_s[0] * rng.random()
    trip = ends_s.searchsorted(time_s).clip(max=len(ends_s) - 1)
    share = (1 - (ends_s[trip] - time_s) / trips_s[trip]).clip(0, 1)
    # Each trip is a loop, out to some share of what its time allows.
    far_m = (
        np.minimum(trips_s, DAY_S) * log_uniform(rng, 0.4, 5) * rng.lognormal(0, 0.4, len(trips_s))
    )
    far_m = far_m * np.exp(1j * rng.normal(0, rng.uniform(0.3, 3), len(trips_s)))
    loop = np.sin(np.pi * share) * (1 + 0.2 * scatter(rng, len(time_s)))
    return _somewhere(time_s, far_m[trip] * loop, rng)


def lying_still(n_fixes: int, rng: Random) -> Case:
    """Return a tag that never moves: on test, in a den, or dropped."""
    time_s = np.ceil(
        log_uniform(rng, 60, 6 * HOUR_S) * rng.lognormal(0, 0.01, 2 * n_fixes)
    ).cumsum()
    time_s = time_s[_is_made(time_s, rng)][:n_fixes]
    return _somewhere(time_s, np.zeros(len(time_s), dtype=complex), rng)


def _somewhere(time_s: Floats, path_m: np.ndarray, rng: Random) -> Case:
    home = np.array([[rng.uniform(-180, 180), rng.uniform(-65, 75)]])
    return Case.of(time_s, moved(home.repeat(len(time_s), axis=0), path_m))


def _itinerary(time_s: Floats, speed_m_s: float, range_m: float, rng: Random) -> np.ndarray:
    """Return the offsets of an animal that goes from site to site, some known and some new."""
    stay_s = np.median(np.diff(time_s)) * log_uniform(rng, 0.5, 30) * (speed_m_s < 30)
    n_legs = int(min(3 * time_s[-1] / (stay_s + range_m / speed_m_s), 3 * len(time_s))) + 4
    tail = rng.uniform(0.3, 1.1)
    known = (
        range_m
        * rng.lognormal(0, tail, n_sites := int(rng.integers(1, 12)))
        * heading(rng, n_sites)
    )
    sites = rng.choice(known, n_legs, p=rng.dirichlet(np.full(n_sites, 0.5)))
    is_new = rng.random(n_legs) < rng.choice([0.02, 0.2, 0.6, 1])
    sites[is_new] = (range_m * rng.lognormal(0, tail, n_legs) * heading(rng, n_legs))[is_new]
    stays_s = stay_s * rng.lognormal(0, 1, n_legs)
    if (way := rng.random()) < 0.5 and speed_m_s < 30:  # From a nest or a roost, and back.
        at_home = (np.arange(n_legs) % 2 == 0) & (rng.random(n_legs) < rng.uniform(0.5, 1.2))
        sites[at_home], stays_s[at_home] = 0, stays_s[at_home] * log_uniform(rng, 1, 10)
    elif way < 0.65 or speed_m_s > 30:  # Ever onwards.
        sites = (
            np.abs(sites) * np.exp(1j * rng.normal(0, rng.uniform(0.1, 1.5), n_legs).cumsum())
        ).cumsum()
    if rng.random() < 0.25:  # A migration, in a few long flights.
        flights = np.zeros(n_legs, dtype=complex)
        legs = (rng.integers(n_legs // 3 + 1) + np.arange(rng.integers(1, 6))) % n_legs
        flights[legs] = speed_m_s * log_uniform(rng, HOUR_S, 20 * HOUR_S, len(legs)) * heading(rng)
        sites += flights.cumsum()
    ways = np.diff(sites, append=sites[-1])
    trips_s = (
        np.abs(ways) / (speed_m_s * rng.uniform(0.8 if speed_m_s > 30 else 0.3, 1, n_legs)) + 1e-3
    )
    bends = sites + ways / 2 * (1 + rng.uniform(0, 0.3) * scatter(rng, n_legs))
    knots_s = np.column_stack([trips_s[np.arange(n_legs) - 1] / 2, stays_s, trips_s / 2]).cumsum()
    return np.interp(
        time_s + knots_s[0] + stay_s, knots_s, np.column_stack([sites, sites, bends]).ravel()
    )


def with_trip(case: Case, rng: Random) -> Case:
    """Add one trip that goes farther than the animal's other steps, with a stay at its far end."""
    time_s, lag_s = case.time_s, np.median(np.diff(case.time_s))
    if rng.random() * 150 > len(case):  # The shorter the track, the less chance of one.
        return case
    out_s, back_s = lag_s * log_uniform(rng, 0.15, 4, 2)
    metres = (np.quantile(case.steps_m, 0.99) + 30) * log_uniform(rng, 1.5, 15)
    # An animal that has shown only a stroll can run or fly, but not at any speed.
    fastest_m_s = min(np.max(case.steps_m / np.diff(time_s)) * log_uniform(rng, 2, 20), FLIGHT_M_S)
    metres = min(metres, fastest_m_s * min(out_s, back_s))
    stay_s = min(lag_s * log_uniform(rng, 1.5, 60), (time_s[-1] - time_s[0]) / 4)
    knots_s = rng.uniform(time_s[0] - stay_s, time_s[-1]) + np.cumsum([0, out_s, stay_s, back_s])
    away = np.interp(time_s, knots_s, [0, 1, 1, 0])
    wander = lfilter([1], [1, -0.8], scatter(rng, len(case))) * log_uniform(rng, 0.001, 0.25)
    return Case.of(time_s, moved(case.truth, away * metres * (heading(rng) + wander)))


def with_dash(case: Case, rng: Random) -> Case:
    """Let a resting animal go out and back between fixes, as far as it goes at other times."""
    row = int(rng.integers(1, len(case) - 1))
    metres, truth = case.reach_m[row] * rng.uniform(0.3, 1.1), case.truth.copy()
    if case.own_steps_m[row] < metres / 25:
        truth[row] = moved(truth[[row]], metres * heading(rng))
    return Case.of(case.time_s, truth)


def with_outing(case: Case, rng: Random) -> Case:
    """Let a stay-at-home walk off between two fixes, go on as ever, and come back the same way."""
    if len(case) < 150:
        return case
    first = int(rng.integers(1, len(case) - 40))
    stop, truth = first + int(log_uniform(rng, 7, 40)), case.truth.copy()
    metres = case.reach_m[first] * log_uniform(rng, 3, 10)
    if metres < WALK_M_S * np.diff(case.time_s)[[first - 1, stop - 1]].min():
        truth[first:stop] = moved(truth[first:stop], metres * heading(rng))
    return Case.of(case.time_s, truth)


def commuting(case: Case, rng: Random) -> Case:
    """Send the animal again and again to a few other sites, too quickly for a fix on the way."""
    if len(case) < 60:  # Too few fixes to show a habit.
        return case
    time_s, lag_s = case.time_s, np.median(np.diff(case.time_s))
    metres = max(log_uniform(rng, 0.15, 15) * min(lag_s, 4 * HOUR_S) * rng.uniform(0.3, 1), 200)
    sites = (
        metres * rng.uniform(0.4, 1, n_sites := rng.choice([1, 1, 1, 2])) * heading(rng, n_sites)
    )
    n_visits = int(log_uniform(rng, 4, 4 + len(case) / 8)) * int(n_sites)
    period_s = (time_s[-1] - time_s[0]) / n_visits
    starts_s = time_s[0] + period_s * (
        np.arange(n_visits) + rng.choice([0.1, 1]) * rng.random(n_visits)
    )
    stays_s = log_uniform(rng, 0.8 * lag_s, max(period_s / 2, lag_s)) * rng.lognormal(
        0, 0.3, n_visits
    )
    visit = (starts_s.searchsorted(time_s) - 1).clip(0)
    is_away = (time_s > starts_s[visit]) & (time_s < (starts_s + stays_s)[visit])
    spots = rng.choice(sites, n_visits) + metres * rng.choice([0, 0.003, 0.03]) * scatter(
        rng, n_visits
    )
    return Case.of(time_s, moved(case.truth, is_away * spots[visit]))


def wintering(case: Case, rng: Random) -> Case:
    """Let a sparse track's animal spend a season far away, and fly each way between two fixes."""
    time_s, lags_s = case.time_s, np.diff(case.time_s)
    away_s, span_s = DAY_S * log_uniform(rng, 60, 200), time_s[-1] - time_s[0]
    start_s = time_s[0] + rng.random() * (span_s - away_s)
    first, stop = time_s.searchsorted([start_s, start_s + away_s])
    if 1.5 * away_s > span_s or not 0 < first < stop < len(case):
        return case
    truth, metres = (
        case.truth.copy(),
        lags_s[[first - 1, stop - 1]].min() * log_uniform(rng, 0.5, 15),
    )
    truth[first:stop] = moved(truth[first:stop], min(metres, 3e6) * heading(rng))
    return Case.of(time_s, truth)


def carried(case: Case, rng: Random) -> Case:
    """Move the animal to a new place for good, in one jump of any speed."""
    rows = (len(case) * rng.uniform(0.08, 0.92, rng.choice([1, 6]))).astype(int).clip(1)
    row = rows[case.steps_m[rows - 1].argmin()]  # Often while it rests.
    truth, metres = case.truth.copy(), min(case.reach_m[row] * log_uniform(rng, 2, 300), 1e6)
    truth[row:] = moved(truth[row:], metres * heading(rng))
    return Case.of(case.time_s, truth)


def migrated_unseen(case: Case, rng: Random) -> Case:
    """Let the animal move far while its tag is silent, and maybe come back in the same way."""
    time_s, truth = case.time_s.copy(), case.truth.copy()
    metres, (first, stop) = (
        log_uniform(rng, 2e4, 3e6),
        np.sort(rng.integers(2, len(case) * 3 // 2, 2)),
    )
    if first >= len(case) - 1:
        first, stop = 0, rng.integers(2, len(case) - 1)
    truth[first:stop] = moved(truth[first:stop], metres * heading(rng))
    for row in first, stop:
        time_s[row:] += round(max(metres / log_uniform(rng, 0.2, 18), 5 * HOUR_S))
    return Case.of(time_s, truth)
