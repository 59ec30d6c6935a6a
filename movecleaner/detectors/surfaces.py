"""Binned kernel densities of how an animal's steps go, and how one differs from the last.

Speeds are logarithms, so a teleport stretches the grid by a few bins only. Their kernel is
Laplace's, whose logarithm falls in a straight line: far outside the data a step still has a
finite surprise, and a farther one has more. The kernel for turns is von Mises's, which wraps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.track import Track

STILL_M = 10.0  # Added to every step, so that standing still is not infinitely slow.
BIN_WIDTH = 0.125  # In log speed, and in scaled changes.
SPEED_KERNEL_WIDTH = 0.2  # A step three times the fastest known is e**5.5 times rarer.
CHANGE_KERNEL_WIDTH = 0.5
LARGEST_CHANGE = 25.0  # In typical changes; it bounds the grid.
SMALLEST_SPREAD = 0.05  # Keeps a perfectly regular track from dividing by zero.
TURN_BINS = 72
TURN_KERNEL_RAD = 0.15
UNIFORM_TURN_SHARE = 1e-3  # No turn is impossible.
GAP_OCTAVES = 32
GAP_PRIOR_STEPS = 10  # A rare time gap borrows this many steps' worth of the overall spread.


class Density(NamedTuple):
    """Minus the log of a density, on a grid that starts at `first`, by sector of turning."""

    surprise: Floats
    first: float
    kernel_width: float


class Surfaces(NamedTuple):
    """Everything needed to score a step."""

    step_turn: Density  # Its last column is the speed alone, for a step without a turn.
    delta_step: Density
    delta_turn: Density
    spreads: Floats  # The typical change in speed, and in turning, by octave of the time gap.
    alpha: float
    time_normalize: bool


def fit_surfaces(tracks: Sequence[Track], alpha: float | None, time_normalize: bool) -> Surfaces:
    """Estimate the three densities. Without `alpha`, it comes from the autocorrelations."""
    # A row for each step that has a predecessor: speed, turn at its start, both changes, octave.
    rows = np.concatenate(
        [_features(t.steps_m, t.lags_s, t.turns_rad, time_normalize) for t in tracks], axis=1
    )
    if not rows.size:
        rows = np.zeros((5, 1))
    speeds, turns, changes, octave = rows[0], rows[1], rows[2:4], rows[4].astype(int)
    counts = np.bincount(octave, minlength=GAP_OCTAVES) + GAP_PRIOR_STEPS
    spreads = np.array(
        [
            (np.bincount(octave, size, GAP_OCTAVES) + GAP_PRIOR_STEPS * size.mean()) / counts
            for size in np.abs(changes)
        ]
    ).clip(SMALLEST_SPREAD)
    if alpha is None:
        alpha = math.sqrt(_autocorrelation(speeds) * _autocorrelation(np.cos(turns)))
    delta_step, delta_turn = (
        _density((change / spread[octave]).clip(-LARGEST_CHANGE, LARGEST_CHANGE))
        for change, spread in zip(changes, spreads, strict=True)
    )
    step_turn = _step_turn_density(speeds, turns)
    return Surfaces(step_turn, delta_step, delta_turn, spreads, float(alpha), bool(time_normalize))


def _autocorrelation(values: Floats) -> float:
    centred = values - values.mean()
    power = float(np.square(centred).sum())
    return max(float((centred[1:] * centred[:-1]).sum()) / power, 0.0) if power > 1e-9 else 0.0


def _smoothed(counts: Floats, kernel_width: float) -> Floats:
    bins = np.arange(len(counts))
    weights = np.exp(-np.abs(bins[:, None] - bins) * BIN_WIDTH / kernel_width)
    return weights @ counts / (2 * kernel_width * counts.sum())


def _density(values: Floats) -> Density:
    first = float(values.min())
    counts = np.bincount(((values - first) / BIN_WIDTH + 0.5).astype(int), minlength=2)
    density = _smoothed(counts[:, None].astype(float), CHANGE_KERNEL_WIDTH)
    return Density(-np.log(density), first, CHANGE_KERNEL_WIDTH)


def _turn_weights() -> Floats:
    """Return the kernel from each sector to each other, and to the column for "any turn"."""
    angles = np.arange(TURN_BINS) * 2 * np.pi / TURN_BINS
    weights = np.exp((np.cos(angles[:, None] - angles) - 1) / TURN_KERNEL_RAD**2)
    weights *= (1 - UNIFORM_TURN_SHARE) * TURN_BINS / weights.sum(axis=0)
    return np.column_stack([weights + UNIFORM_TURN_SHARE, np.ones(TURN_BINS)]) / (2 * np.pi)


TURN_WEIGHTS = _turn_weights()


def _step_turn_density(speeds: Floats, turns: Floats) -> Density:
    first = float(speeds.min())
    row = ((speeds - first) / BIN_WIDTH + 0.5).astype(int)
    sector = np.floor(turns * TURN_BINS / (2 * np.pi) + 0.5).astype(int) % TURN_BINS
    counts = np.bincount(row * TURN_BINS + sector, minlength=(row.max() + 2) * TURN_BINS)
    density = _smoothed(counts.reshape(-1, TURN_BINS).astype(float), SPEED_KERNEL_WIDTH)
    # Pausing is never a sign of error: no step is rarer than a faster one with the same turn.
    density = np.maximum.accumulate((density @ TURN_WEIGHTS)[::-1])[::-1]
    return Density(-np.log(density), first, SPEED_KERNEL_WIDTH)


@kernel
def log_speed(step_m: float, lag_s: float, time_normalize: bool) -> float:
    """Return a step's place on the speed axis."""
    return math.log((step_m + STILL_M) / lag_s if time_normalize else step_m + STILL_M)


@kernel
def wrapped(angle_rad: float) -> float:
    """Return the difference of two turns as an angle between -pi and pi."""
    return angle_rad - 2 * math.pi * math.floor(angle_rad / (2 * math.pi) + 0.5)


@kernel
def gap_octave(gap_s: float) -> int:
    """Return the column of `Surfaces.spreads` for the time that two steps span."""
    return min(int(math.log2(1 + gap_s)), GAP_OCTAVES - 1)


@kernel
def _features(steps_m: Floats, lags_s: Floats, turns: Floats, time_normalize: bool) -> Floats:
    rows = np.empty((5, max(len(steps_m) - 2, 0)))
    last_speed = log_speed(steps_m[1], lags_s[1], time_normalize) if len(steps_m) > 1 else 0.0
    for i in range(2, len(steps_m)):
        speed = log_speed(steps_m[i], lags_s[i], time_normalize)
        rows[0, i - 2], rows[1, i - 2] = speed, turns[i]
        rows[2, i - 2], rows[3, i - 2] = speed - last_speed, wrapped(turns[i] - turns[i - 1])
        rows[4, i - 2] = gap_octave(lags_s[i - 1] + lags_s[i])
        last_speed = speed
    return rows


@kernel
def _look_up(table: Floats, first: float, kernel_width: float, value: float, column: int) -> float:
    place = (value - first) / BIN_WIDTH
    inside = min(max(place, 0.0), len(table) - 1.0)
    row = min(int(inside), len(table) - 2)
    between = table[row, column] + (inside - row) * (table[row + 1, column] - table[row, column])
    return between + abs(place - inside) * BIN_WIDTH / kernel_width


@kernel
def step_turn_surprise(density: Density, speed: float, turn_rad: float) -> float:
    """Return minus the log density of a log speed and a turn, which may be NaN."""
    sector = TURN_BINS
    if not math.isnan(turn_rad):
        sector = math.floor(turn_rad * TURN_BINS / (2 * math.pi) + 0.5) % TURN_BINS
    speed = max(speed, density.first)
    return _look_up(density.surprise, density.first, density.kernel_width, speed, sector)


@kernel
def change_surprise(density: Density, scaled_change: float) -> float:
    """Return minus the log density of a change, given in typical changes."""
    return _look_up(density.surprise, density.first, density.kernel_width, scaled_change, 0)


@kernel
def speed_surprises(surfaces: Surfaces, steps_m: Floats, lags_s: Floats) -> Floats:
    """Return minus the log density of each step's speed alone."""
    surprises, step_turn = np.empty(len(steps_m)), surfaces.step_turn
    for i in range(len(steps_m)):
        speed = log_speed(steps_m[i], lags_s[i], surfaces.time_normalize)
        surprises[i] = step_turn_surprise(step_turn, speed, np.nan)
    return surprises


@kernel
def fix_surprises(surfaces: Surfaces, xyz: Floats, time_s: Floats, turns: Floats) -> Floats:
    """Return minus the log probability of each fix, by its slower step and its gentler changes."""
    n, per_second = len(xyz), surfaces.time_normalize
    surprises = np.full(n, np.nan)
    if n < 4:
        return surprises
    step_turn, delta_step, delta_turn = surfaces.step_turn, surfaces.delta_step, surfaces.delta_turn
    spreads = surfaces.spreads
    speeds = np.empty(n - 1)
    for i in range(n - 1):
        speeds[i] = log_speed(distance_m(xyz, i, i + 1), time_s[i + 1] - time_s[i], per_second)
    # The change in speed at each fix, and in turning along the step that arrives there.
    speed_change, turn_change = np.full(n + 2, np.inf), np.full(n + 2, np.inf)
    for i in range(1, n - 1):
        octave = gap_octave(time_s[i + 1] - time_s[i - 1])
        change = (speeds[i] - speeds[i - 1]) / spreads[0, octave]
        speed_change[i] = change_surprise(delta_step, change)
        if i > 1:
            change = wrapped(turns[i] - turns[i - 1]) / spreads[1, octave]
            turn_change[i] = change_surprise(delta_turn, change)
    for i in range(n):
        if 0 < i < n - 1:
            speed, inner = min(speeds[i - 1], speeds[i]), i
        else:  # An end has one step, so the way to the fix after next serves as its other.
            inner, far = (1, 2) if i == 0 else (n - 2, n - 3)
            skip = log_speed(distance_m(xyz, i, far), abs(time_s[far] - time_s[i]), per_second)
            speed = min(speeds[min(i, inner)], skip)
        changes = min(speed_change[inner - 1], speed_change[inner + 1])
        changes += min(turn_change[inner], turn_change[inner + 1])
        surprise = step_turn_surprise(step_turn, speed, turns[i])
        if i != inner:  # An end has no turn. On a straight track "any turn" would be a rare one.
            surprise = min(surprise, step_turn_surprise(step_turn, speed, 0.0))
        surprises[i] = surprise + surfaces.alpha * changes
    return surprises
