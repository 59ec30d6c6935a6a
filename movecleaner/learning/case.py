"""A simulated track under construction: where the animal was, and what its tag says."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import MEAN_RADIUS_M, WGS84

Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float, size: int | None = None) -> Any:
    """Draw from a range in which each doubling is as likely as any other."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def scatter(rng: Random, size: int) -> NDArray[np.complex128]:
    """Draw round normal offsets. Here and elsewhere, an offset is east + 1j * north."""
    return rng.normal(size=size) + 1j * rng.normal(size=size)


def heading(rng: Random, size: int | None = None) -> Any:
    """Draw offsets of length 1."""
    return np.exp(2j * np.pi * rng.random(size))


def moved(degrees: Floats, offsets_m: ArrayLike) -> Floats:
    """Return rows of longitude and latitude, moved by some offsets."""
    offsets = np.broadcast_to(offsets_m, len(degrees))
    bearing = np.degrees(np.arctan2(offsets.real, offsets.imag))
    return np.column_stack(WGS84.fwd(degrees[:, 0], degrees[:, 1], bearing, np.abs(offsets))[:2])


def apart_m(degrees: Floats, others: Floats) -> Floats:
    """Return the distances between two lists of positions."""
    lat, (east, north) = np.radians(degrees[:, 1]), np.radians(others - degrees).T
    haversine = np.sin(north / 2) ** 2 + np.cos(lat) * np.cos(lat + north) * np.sin(east / 2) ** 2
    return 2 * MEAN_RADIUS_M * np.arcsin(np.sqrt(haversine.clip(0, 1)))


@dataclass
class Case:
    """`truth` and `fixes` are rows of longitude and latitude. `fault` names what struck a fix."""

    time_s: Floats
    truth: Floats
    fixes: Floats
    fault: NDArray[np.object_]
    quality: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, time_s: Floats, truth: Floats) -> "Case":
        """Return the track of a tag that makes no error."""
        return cls(time_s, truth, truth.copy(), np.full(len(time_s), "", dtype=object))

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: Ints | Mask | slice) -> "Case":
        """Return some of the fixes."""
        arrays = {name: getattr(self, name)[rows] for name in ("time_s", "truth", "fixes", "fault")}
        return replace(self, **arrays, quality={n: v[rows] for n, v in self.quality.items()})

    @cached_property
    def steps_m(self) -> Floats:
        """The animal's own steps."""
        return apart_m(self.truth[:-1], self.truth[1:])

    @property
    def own_steps_m(self) -> Floats:
        """The longer of the animal's steps to and from each fix."""
        steps_m = np.concatenate([[0], self.steps_m, [0]])
        return np.maximum(steps_m[1:], steps_m[:-1])

    @cached_property
    def reach_m(self) -> Floats:
        """The farthest that the animal shows it can go in the longer lag beside each fix."""
        lags_s = np.diff(self.time_s)
        grid_s = lags_s.min() * (lags_s.max() / lags_s.min()) ** (np.arange(8) / 7)
        ratio = grid_s[:, None] / lags_s
        farthest_m = (self.steps_m * np.minimum(ratio, np.sqrt(ratio))).max(axis=1)
        lags_s = np.concatenate([[0], lags_s, [0]])
        return np.interp(np.maximum(lags_s[1:], lags_s[:-1]), grid_s, farthest_m) + 10
