"""Far errors of a chosen size: spikes, bursts, blocks and false ends."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_count, check_number
from movecleaner.errors import InputError
from movecleaner.evaluation.truth import GOOD, Classes
from movecleaner.learning.case import Random
from movecleaner.tracks.track import Track

RUN_FIXES = {"burst": (3, 15), "block": (10, 100), "end": (1, 5)}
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


def displacements(track: Track, recipe: Recipe, rng: Random) -> tuple[Any, Classes]:
    """Return how far to move each fix, in metres east plus i times north, and its class."""
    n, longest = len(track), int(LONGEST_RUN_SHARE * len(track))
    offsets_m, classes = np.zeros(n, dtype=complex), np.full(n, GOOD, dtype=object)

    def length_of(kind: str) -> int:
        return min(int(rng.integers(*RUN_FIXES[kind], endpoint=True)), longest)

    def free_starts(length: int) -> Ints:
        """Return where a run can start, and leave a true fix on either side."""
        taken = np.append(0, np.cumsum(offsets_m != 0))
        return 1 + np.flatnonzero(taken[length + 2 :] == taken[: -length - 2])

    def move(fixes: Ints, kind: str) -> None:
        sizes_m = _sizes_m(track, fixes, kind in ("block", "end"), recipe, rng)
        bearings = rng.uniform(0, 360, len(sizes_m))
        offsets_m[fixes], classes[fixes] = sizes_m * np.exp(1j * np.radians(90 - bearings)), kind

    if not longest:
        return offsets_m, classes
    if recipe.ends:
        move(np.arange(length_of("end")), "end")
        move(np.arange(n - length_of("end"), n), "end")
    for kind in ["block"] * recipe.blocks + ["burst"] * recipe.bursts:
        if len(starts := free_starts(length := length_of(kind))):
            move(rng.choice(starts) + np.arange(length), kind)
    count = min(int(np.ceil(recipe.spikes * n)), len(free := free_starts(1)))
    move(rng.choice(free, count, replace=False), "spike")
    return offsets_m, classes


def _sizes_m(track: Track, fixes: Ints, together: bool, recipe: Recipe, rng: Random) -> Floats:
    least, most = np.log(recipe.size if recipe.size_m is None else recipe.size_m)
    sizes = np.exp(rng.uniform(least, most, 1 if together else len(fixes)))
    if recipe.size_m is not None:
        return sizes
    # Beside a gap the animal had more time, so an error must be larger to be one.
    lags_s = np.pad(track.lags_s, 1, mode="edge")
    lags_s = np.maximum(lags_s[fixes], lags_s[fixes + 1])
    gaps = (lags_s[[0, -1]].max() if together else lags_s) / track.typical_lag_s
    long_step_m = np.quantile(track.steps_m, LONG_STEP_QUANTILE)
    return (sizes * long_step_m * np.maximum(gaps, 1)).clip(*ERROR_RANGE_M)
