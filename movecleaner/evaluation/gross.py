"""Far errors of a chosen size: spikes, bursts, blocks and false ends."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from movecleaner.arrays import Ints, Mask
from movecleaner.checks import check_count, check_number
from movecleaner.errors import InputError
from movecleaner.learning.case import Random
from movecleaner.tracks.track import Track

BURST_FIXES = (3, 15)
BLOCK_FIXES = (10, 100)
END_FIXES = (1, 5)
LONGEST_RUN_SHARE = 1 / 8  # Of the track, which must stay mostly true.
LONG_STEP_QUANTILE = 0.99
ERROR_RANGE_M = (100.0, 5e6)  # Clear of GPS noise, and short of the far side of the Earth.


@dataclass(frozen=True)
class Recipe:
    """Which errors to plant in each track. See `gdf.move.plant_errors`."""

    spikes: float = 0.01
    bursts: int = 1
    blocks: int = 1
    ends: bool = True
    size: tuple[float, float] = (5.0, 100.0)
    size_m: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.spikes != 0:
            check_number("spikes", self.spikes, below=0.3, unit="shares of the fixes")
        for name in ("bursts", "blocks"):
            check_count(name, getattr(self, name), least=0)
        name, bounds = ("size", self.size) if self.size_m is None else ("size_m", self.size_m)
        is_pair = np.shape(bounds) == (2,) and all(isinstance(size, Real) for size in bounds)
        if not is_pair or not 0 < bounds[0] <= bounds[1] < np.inf:
            raise InputError(f"{name} is {bounds!r}. Give the smallest and the largest, above 0.")


class Planter:
    """Chooses the displacement of each fix of one track, and names its kind."""

    def __init__(self, track: Track, recipe: Recipe, rng: Random) -> None:
        self.track, self.recipe, self.rng, n = track, recipe, rng, len(track)
        self.metres, self.bearings = np.zeros((2, n))
        self.kinds = np.full(n, "", dtype=object)
        self.longest_run = int(LONGEST_RUN_SHARE * n)
        if not self.longest_run:
            return
        if recipe.ends:
            self._move(np.arange(self._length(END_FIXES)), "end")
            self._move(np.arange(n - self._length(END_FIXES), n), "end")
        for kind in ["block"] * recipe.blocks + ["burst"] * recipe.bursts:
            length = self._length(BLOCK_FIXES if kind == "block" else BURST_FIXES)
            if len(starts := np.flatnonzero(self._is_free(length))):
                self._move(rng.choice(starts) + np.arange(length), kind)
        free = np.flatnonzero(self._is_free(1))
        count = min(int(np.ceil(recipe.spikes * n)), len(free))
        self._move(rng.choice(free, count, replace=False), "spike")

    def _length(self, bounds: tuple[int, int]) -> int:
        return min(int(self.rng.integers(*bounds, endpoint=True)), self.longest_run)

    def _is_free(self, length: int) -> Mask:
        """Return where a run can start, and leave a true fix on either side."""
        taken = np.concatenate([[0], np.cumsum(self.metres > 0)])
        return np.append(False, taken[length + 2 :] == taken[: -length - 2])

    def _move(self, fixes: Ints, kind: str) -> None:
        self.kinds[fixes], together = kind, kind in ("block", "end")
        count = 1 if together else len(fixes)
        least, most = self.recipe.size if self.recipe.size_m is None else self.recipe.size_m
        sizes = np.exp(self.rng.uniform(np.log(least), np.log(most), count))
        if self.recipe.size_m is None:
            # Beside a gap the animal had more time, so an error must be larger to be one.
            lags_s = np.pad(self.track.lags_s, 1, mode="edge")
            lags_s = np.maximum(lags_s[fixes], lags_s[fixes + 1])
            gaps = (lags_s[[0, -1]].max() if together else lags_s) / self.track.typical_lag_s
            long_step_m = np.quantile(self.track.steps_m, LONG_STEP_QUANTILE)
            sizes = (sizes * long_step_m * np.maximum(gaps, 1)).clip(*ERROR_RANGE_M)
        self.metres[fixes], self.bearings[fixes] = sizes, self.rng.uniform(0, 360, count)
