"""Where a tag went and where it rested, with its stray fixes ironed out.

A *rest* is any time for which a tag stayed within a given radius. A *stay* is a rest that has been
measured: its site, and whether the tag's own noise explains the spread of its fixes.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, median
from movecleaner.kernel import kernel
from movecleaner.tracks import terms
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.geodesy import step_lengths_m
from movecleaner.tracks.track import Track

MEDIAN_FIXES = 5  # A running median of five ignores two gross errors in a row.
FEWEST_FIXES = 30  # Fewer show neither an animal's pace nor its rests.
SAMPLE_FIXES = 2000  # Enough for a median.
AWAY_COST = 4  # A stay lasts while it has this many fixes at the site for each one away.
# A rest ends after 3 fixes away in a row, and a last stay after 50: bad reception can last days.
REST_PATIENCE, STAY_PATIENCE = 3 * AWAY_COST, 50 * AWAY_COST
SITE_FIXES = 24, 5  # A last site is sought in so many last fixes, or in the last day's if more.
NOISE_MEMORY_S = 600.0  # Fixes closer in time share their error, so steps understate it.
NOISE_RADII, SMALLEST_RADIUS_M = 2.5, 20.0  # A stay's radius, in median errors and at the least.
CLOSE_SHARE = 0.8  # Of that radius. Most single fixes of a stay are this close.
UNUSUAL_RESTS = 2.0  # A stay is unusual if it is so many times the animal's longest rest.
ROAMING_LAGS = 50  # In a longer gap, an animal with a home range gets no farther.
# An animal's short steps add up to a wide spread, while a still tag's errors do not. So a spread
# of more than this many times what the steps suggest is an animal's.
WANDER_RATIO = 1.35
LONELY_M = 1000.0  # A real place has other fixes this near.


class Stay(NamedTuple):
    """The fixes from `start` to before `stop`, which lie about one site."""

    start: int
    stop: int
    site: Floats
    noise_m: float  # Were the tag still, half of them would lie this near the site.
    spread_m: float  # Half of them do.

    @property
    def radius_m(self) -> float:
        """How far from the site the running median strays by noise alone."""
        return max(NOISE_RADII * self.noise_m, SMALLEST_RADIUS_M)

    @property
    def is_within_noise(self) -> bool:
        """Whether noise explains the spread, or else an animal walked about there."""
        return self.spread_m <= max(WANDER_RATIO * self.noise_m, CLOSE_SHARE * SMALLEST_RADIUS_M)


@dataclass(frozen=True)
class Route:
    """A track's times and positions, with their running median as `steady`."""

    fixes: Ints  # Their numbers in the track.
    time_s: Floats
    xyz: Floats
    steady: Floats
    typical_lag_s: float

    @classmethod
    def of(cls, track: Track) -> Route:
        """Return the route of a track of at least `MEDIAN_FIXES`."""
        fixes = _real_fixes(track)
        real = track.take(fixes)
        return cls(fixes, real.time_s, real.xyz, _running_median(real.xyz), real.typical_lag_s)

    def __len__(self) -> int:
        return len(self.time_s)

    def part(self, start: int, stop: int) -> Route:
        """Return the fixes from `start` to before `stop`."""
        own = slice(start, stop)
        places = self.xyz[own], self.steady[own]
        return Route(self.fixes[own], self.time_s[own], *places, self.typical_lag_s)

    def backwards(self) -> Route:
        """Return the route from its last fix to its first, so that one search serves both ends."""
        xyz, steady = self.xyz[::-1].copy(), self.steady[::-1].copy()
        return Route(self.fixes[::-1], -self.time_s[::-1], xyz, steady, self.typical_lag_s)

    @cached_property
    def lags_s(self) -> Floats:
        """Seconds from each fix to the next."""
        return np.diff(self.time_s)

    @cached_property
    def steps_m(self) -> Floats:
        """Metres from each steady position to the next."""
        return step_lengths_m(self.steady)

    @cached_property
    def strides_m(self) -> Floats:
        """The steps, shrunk to the typical lag as a random walk's would be."""
        return self.steps_m / np.sqrt(np.clip(self.lags_s / self.typical_lag_s, 1.0, ROAMING_LAGS))

    @property
    def silence_s(self) -> float:
        """The time between two fixes beyond which the tag was silent."""
        return terms.silence_s(self.typical_lag_s)

    def watched_s(self, start: int = 0, stop: int | None = None) -> float:
        """Return how long some fixes last. A silence counts as no more than `silence_s`."""
        return float(np.minimum(np.diff(self.time_s[start:stop]), self.silence_s).sum())

    def distances_m(self, site: Floats) -> Floats:
        """Return how far each steady position is from a site, in a straight line."""
        return np.sqrt(np.einsum("ij,ij->i", offsets := self.steady - site, offsets))

    def rests(self, radius_m: float) -> tuple[Ints, Ints, Floats]:
        """Cut the route into rests, if only of one fix. Return their starts, stops and seconds."""
        bounds = _rest_bounds(self.steady, radius_m)
        starts, stops = bounds[:-1], bounds[1:]
        return starts, stops, self.time_s[stops - 1] - self.time_s[starts]

    def longest_rest_s(self, radius_m: float) -> float:
        """Return the longest time for which most fixes lay within a radius."""
        starts, _, rest_s = self.rests(radius_m)
        scatter_m = np.linalg.norm(self.xyz - self.steady, axis=1)
        is_tight = np.add.reduceat(np.sign(CLOSE_SHARE * radius_m - scatter_m), starts) >= 0
        return float(rest_s[is_tight].max(initial=0.0))

    def last_stay(self, noisiest_m: float) -> Stay | None:
        """Return the stay at the site of the last day's fixes, unless they scatter too widely."""
        last_day = int(np.searchsorted(self.time_s, self.time_s[-1] - DAY_S))
        # A sparse schedule gives few fixes in a stay, so the last few are tried as well.
        for first in sorted({min(last_day, max(len(self) - n, 0)) for n in SITE_FIXES}):
            stay = self._stay_about(first, len(self), noisiest_m)
            if stay and self.time_s[stay.stop - 1] - self.time_s[stay.start] >= DAY_S / 2:
                # The whole stay shows its noise better than its last day does.
                return self._stay_about(stay.start, stay.stop, noisiest_m)
        return None

    def stay(self, start: int, stop: int) -> Stay:
        """Measure some fixes as if they were one stay. Steps show the noise even if it drifts."""
        xyz = self.xyz[start:stop]
        skip = min(int(NOISE_MEMORY_S // self.typical_lag_s) + 1, len(xyz) // 2)
        steps_m = np.linalg.norm(sample(xyz[skip:]) - sample(xyz[:-skip]), axis=1)
        site = np.sort(sample(xyz), axis=0)[len(sample(xyz)) // 2]
        spread_m = median(np.linalg.norm(sample(xyz) - site, axis=1))
        return Stay(start, stop, site, median(steps_m) / np.sqrt(2), spread_m)

    def _stay_about(self, start: int, stop: int, noisiest_m: float) -> Stay | None:
        if stop - start < MEDIAN_FIXES or (stay := self.stay(start, stop)).noise_m > noisiest_m:
            return None
        if not len(near := np.flatnonzero(self.distances_m(stay.site) <= stay.radius_m)):
            return None
        # Go back from the last fix at the site, to where a cumulative sum of presence peaks.
        stop, presence = int(near[-1]) + 1, np.full(near[-1] + 1, -AWAY_COST)
        presence[near] = 1
        sums = presence[::-1].cumsum()
        has_left = np.maximum.accumulate(np.maximum.accumulate(sums) - sums) > STAY_PATIENCE
        start = stop - 1 - int(sums[~has_left].argmax())
        # The median of sparse fixes in a small range is steady too, but the fixes are not.
        away_m = np.linalg.norm(self.xyz[start:stop] - stay.site, axis=1)
        closeness = np.sign(CLOSE_SHARE * stay.radius_m - away_m)
        start = stop - 1 - int(closeness[::-1].cumsum().argmax())
        return stay._replace(start=start, stop=stop) if stop - start >= MEDIAN_FIXES else None


def sample(values: Floats, size: int = SAMPLE_FIXES) -> Floats:
    """Return at most `size` evenly spaced rows."""
    return values[:: len(values) // size + 1]


def _real_fixes(track: Track) -> Ints:
    """Leave out the one far position that some tags write when they get no fix."""
    if len(repeats := np.flatnonzero(track.steps_m == 0)):
        jumps_m = np.convolve(track.steps_m, [1, 1, 1])[repeats + 1]  # To a repeat, and from it.
        away_m = np.linalg.norm(track.xyz - track.xyz[repeats[jumps_m.argmax()]], axis=1)
        if (
            len(others := np.flatnonzero(away_m)) >= MEDIAN_FIXES
            and away_m[others].min() > LONELY_M
        ):
            return others
    return np.arange(len(track))


@kernel
def _running_median(xyz: Floats) -> Floats:
    steady = np.empty_like(xyz)
    for fix in range(len(xyz)):
        i = min(max(fix - 2, 0), len(xyz) - MEDIAN_FIXES)
        for axis in range(3):
            a, b, c, d = xyz[i, axis], xyz[i + 1, axis], xyz[i + 2, axis], xyz[i + 3, axis]
            # The middle two of four, and the fifth held between them.
            one, other = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
            steady[fix, axis] = max(min(one, other), min(max(one, other), xyz[i + 4, axis]))
    return steady


@kernel
def _rest_bounds(steady: Floats, radius_m: float) -> Ints:
    """Grow each rest about the mean of its fixes, until those away outweigh those near."""
    bounds = np.empty(len(steady) + 1, np.int64)
    bounds[0], count, start = 0, 0, 0
    while start < len(steady):
        x, y, z = steady[start, 0], steady[start, 1], steady[start, 2]
        stop, near, shortfall = start + 1, 1, 0
        for fix in range(start + 1, len(steady)):
            dx, dy, dz = steady[fix, 0] - x, steady[fix, 1] - y, steady[fix, 2] - z
            if dx * dx + dy * dy + dz * dz <= radius_m**2:
                near += 1
                x, y, z = x + dx / near, y + dy / near, z + dz / near
                if shortfall == 0:
                    stop = fix + 1
                shortfall = max(shortfall - 1, 0)
            else:
                shortfall += AWAY_COST
                if shortfall > min(REST_PATIENCE, near):
                    break
        count += 1
        bounds[count], start = stop, stop
    return bounds[: count + 1]
