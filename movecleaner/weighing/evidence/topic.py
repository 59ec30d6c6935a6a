"""What every topic of evidence is given, and gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.kernel import kernel
from movecleaner.tracks.sensors import is_coarse
from movecleaner.tracks.track import Track
from movecleaner.weighing.habits import Habits
from movecleaner.weighing.network import Table
from movecleaner.weighing.runs import SHORT_FIXES, off_the_way_m

TRUSTED_DOUBT = 0.3  # A fix in less doubt at the first look shows what the animal does.
NEAR_FIXES = 5  # So many fixes on either side are a run's surroundings.
# Short runs inside a track; long runs and ends; and runs by Argos or cell towers. Each family has
# its own weights, or the first, being by far the commonest, would take them all.
DETOURS, STRETCHES, COARSE = FAMILIES = (0, 1, 2)


@dataclass(frozen=True, eq=False)
class Look:
    """Some runs of a track, and what is known so far.

    Attributes
    ----------
    track : Track
        With its `doubt`, once the first look has been taken.
    runs : ndarray of shape (n, 2)
        The first fix of each run, and the one after its last.
    habits : Habits
        Of this animal, its group or a reference.
    first_log_odds : ndarray
        Of each run, at the first look.
    """

    track: Track
    runs: Ints
    habits: Habits
    first_log_odds: Floats

    @cached_property
    def doubt(self) -> Floats:
        """Each fix's probability of error at the first look, which itself trusts them all."""
        return np.zeros(len(self.track)) if self.track.doubt is None else self.track.doubt

    @cached_property
    def beside(self) -> Ints:
        """The trusted fix before each fix and the one after it, or else the fix itself."""
        return trusted_neighbours(self.doubt < TRUSTED_DOUBT)

    @cached_property
    def families(self) -> Ints:
        """Each run's place in `FAMILIES`."""
        first, stop = self.runs.T
        is_stretch = (stop - first > SHORT_FIXES) | (first == 0) | (stop == len(self.track))
        return np.where(is_coarse(self.track)[first], COARSE, is_stretch)

    def at(self, runs: Ints) -> "Look":
        """Return the same look at other runs, with what has been worked out about the fixes."""
        other = replace(self, runs=runs)
        other.__dict__.update(doubt=self.doubt, beside=self.beside)
        return other

    def table(self, fields: tuple[str, ...]) -> Table:
        """Return a row of zeros for each run."""
        return np.zeros((len(self.runs), len(fields)), dtype=np.float32)


class Topic(NamedTuple):
    """Numbers that belong together.

    Attributes
    ----------
    fields : tuple of str
        The name of each number. The first is 1 wherever the topic has anything to say.
    measure : callable
        Gives a row of them for each run, or None if the track lacks what it takes.
    say : callable
        Given a run's place and one of its fixes, words what speaks against that fix, if anything.
    """

    name: str
    fields: tuple[str, ...]
    measure: Callable[[Look], Table | None]
    say: Callable[[Look, int, int], str] = lambda look, run, fix: ""


@kernel
def put(table: Table, row: int, column: int, values: tuple[float, ...]) -> None:
    """Write some numbers into a row of a table."""
    for place in range(len(values)):
        table[row, column + place] = values[place]


@kernel
def trusted_neighbours(is_trusted: Mask) -> Ints:
    """Return the trusted fix before each fix and the one after it, or else the fix itself."""
    n, earlier, later = len(is_trusted), -1, -1
    beside = np.empty((n, 2), dtype=np.int64)
    for fix in range(n):
        mirror = n - 1 - fix
        beside[fix, 0] = earlier if earlier >= 0 else fix
        beside[mirror, 1] = later if later >= 0 else mirror
        earlier = fix if is_trusted[fix] else earlier
        later = mirror if is_trusted[mirror] else later
    return beside


def off_trusted_way_m(track: Track, p_error: Floats, which: Mask) -> Floats:
    """Return how far some fixes are from the way between trusted ones, and 0 for the others."""
    return _off_m(track.xyz, track.time_s, trusted_neighbours(p_error < TRUSTED_DOUBT), which)


@kernel
def _off_m(xyz: Floats, time_s: Floats, beside: Ints, which: Mask) -> Floats:
    off_m = np.zeros(len(xyz))
    for fix in range(len(xyz)):
        if which[fix]:
            before, after = beside[fix, 0], beside[fix, 1]
            before, after = after if before == fix else before, before if after == fix else after
            off_m[fix] = off_the_way_m(xyz, time_s, before, after, fix)
    return off_m
