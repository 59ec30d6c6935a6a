"""How often a track's well-received fixes show a move of each size."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from movecleaner.detectors._maths.reach import NOISE_M
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel

N_SIZES, SIZES_PER_OCTAVE, SMALLEST_M = 64, 3, 20.0
CLEAR_SCALES = 6.0  # A move of this many error scales counts half: it may be the tag's.

Moves: TypeAlias = tuple[Floats, np.ndarray]


class Habits(NamedTuple):
    """Counts by `size_of`. They add up over the animals of a group."""

    steps: Floats  # That last, and are at least this long.
    detours: Floats  # At least this far off the way, and this many times as far as the way is long.
    ways: Floats  # Past one fix, and at most this long.

    @classmethod
    def none(cls) -> "Habits":
        """Return the habits of an animal that has not been seen."""
        return cls(np.zeros(N_SIZES), np.zeros((N_SIZES, N_SIZES)), np.zeros(N_SIZES))


@kernel
def size_of(metres: float) -> int:
    """Return the class of a distance."""
    return int(min(SIZES_PER_OCTAVE * math.log2(max(metres / SMALLEST_M, 1.0)), N_SIZES - 1))


@kernel
def off_the_way_m(xyz: Floats, before: int, fix: int, after: int) -> float:
    """Return the distance from a fix to the straight way between two others."""
    whole = along = way = 0.0
    for axis in range(3):
        span, off = xyz[after, axis] - xyz[before, axis], xyz[fix, axis] - xyz[before, axis]
        whole, along, way = whole + off * off, along + off * span, way + span * span
    share = min(max(along / way, 0.0), 1.0) if way > 0 else 0.0
    return math.sqrt(max(whole - 2 * share * along + share * share * way, 0.0))


@kernel
def ratio_size(off_m: float, way_m: float) -> int:
    """Return the class of a detour's length over its way's. Classes start at a quarter."""
    return size_of(4 * SMALLEST_M * off_m / (way_m + NOISE_M))


@kernel
def moves(xyz: Floats, steps_m: Floats, scales_m: Floats) -> Moves:
    """Return the weights of each fix's step and detour, and the classes that `Habits` counts."""
    weights, sizes = np.zeros((len(xyz), 2)), np.zeros((len(xyz), 4), np.int8)
    for fix in range(len(xyz) - 1):
        noise_m = CLEAR_SCALES * max(scales_m[fix], scales_m[fix + 1])
        weights[fix, 0] = steps_m[fix] ** 2 / (steps_m[fix] ** 2 + noise_m**2)
        sizes[fix, 0] = size_of(steps_m[fix])
        if fix:
            off_m, way_m = (
                off_the_way_m(xyz, fix - 1, fix, fix + 1),
                distance_m(xyz, fix - 1, fix + 1),
            )
            weights[fix, 1] = off_m**2 / (off_m**2 + (CLEAR_SCALES * scales_m[fix]) ** 2)
            sizes[fix, 1], sizes[fix, 2] = size_of(off_m), ratio_size(off_m, way_m)
            sizes[fix, 3] = size_of(way_m + NOISE_M)
            # A step that the next or the last undoes may be an error's.
            for step in (fix - 1, fix):
                weights[step, 0] *= (
                    1.0 if way_m >= steps_m[step] / 2 else (2 * way_m / steps_m[step]) ** 2
                )
    return weights, sizes


@kernel
def count_habits(weights: Floats, sizes: np.ndarray, habits: Habits) -> None:
    """Add the `moves` of one track to the habits."""
    steps, ways = np.zeros(N_SIZES), np.zeros(N_SIZES)
    top = np.int8(0)
    for fix in range(len(sizes)):
        top = max(top, sizes[fix, 1], sizes[fix, 2])
    detours = np.zeros((top + 2, top + 1))
    for fix in range(len(sizes)):
        steps[sizes[fix, 0]] += weights[fix, 0]
        detours[sizes[fix, 1], sizes[fix, 2]] += weights[fix, 1]
        ways[sizes[fix, 3]] += 0 < fix < len(sizes) - 1
    longer = shorter = 0.0
    for size in range(N_SIZES):
        longer, shorter = longer + steps[N_SIZES - 1 - size], shorter + ways[size]
        habits.steps[N_SIZES - 1 - size] += longer
        habits.ways[size] += shorter
    for size in range(top, -1, -1):
        sharper = 0.0
        for ratio in range(top, -1, -1):
            detours[size, ratio] += detours[size + 1, ratio]
            sharper += detours[size, ratio]
            habits.detours[size, ratio] += sharper
