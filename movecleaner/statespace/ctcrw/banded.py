"""Factorise, solve and invert the banded Hessian of a path, in time linear in its length.

A state is (position, velocity) on the first axis, then on the second. Each step adds four
independent unit shocks to it, which are eliminated one at a time from the last state to the first.
This is a Cholesky factorisation that never inverts a step's covariance, so it stays exact for
fixes a millisecond apart, or simultaneous.
"""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.statespace.ctcrw.movement import Steps
from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.kernel import kernel


class Hessian:
    """The Hessian of a path whose fixes add `curvature`, of shape (n, 2, 2), to the positions."""

    def __init__(self, steps: Steps, roots: Floats, curvature: Floats) -> None:
        self.steps, self.roots = steps, roots
        n = len(roots)
        self.gains, self.pivots = np.empty((n, 4, 4)), np.empty((n, 4))
        # What the fixes from each state on say of the state, before its step's shocks are added.
        self.information = np.empty((n, 4, 4))
        self.is_positive = _factorise(
            steps.carry, roots, curvature, self.gains, self.pivots, self.information
        )

    def solve(self, pull: Floats, drifting: bool = True) -> "Path":
        """Return the path that minimises the quadratic whose linear term is -pull . positions."""
        shift = self.steps.shift * drifting
        path = Path(*np.zeros((3, len(pull), 4)))
        _solve(
            self.steps.carry, shift, self.roots, self.gains, self.pivots, self.information, pull,
            *path,
        )  # fmt: skip
        return path

    def invert(self) -> tuple[Floats, Floats]:
        """Return the states' (n, 4, 4) covariances, and the shocks' (n, 4) variances."""
        states, shocks = np.empty_like(self.gains), np.empty_like(self.pivots)
        _invert(self.steps.carry, self.roots, self.gains, self.pivots, states, shocks)
        return states, shocks

    def draw(self, rng: np.random.Generator) -> Floats:
        """Return a random departure of the (n, 4) states from the most likely ones."""
        shocks = rng.standard_normal(self.pivots.shape) / np.sqrt(self.pivots)
        states = np.empty_like(shocks)
        _draw(self.steps.carry, self.roots, self.gains, shocks, states)
        return states


class Path(NamedTuple):
    """States, the unit shocks that lead to them, and the fixes' pull on each step: all (n, 4)."""

    states: Floats
    shocks: Floats
    forces: Floats

    @property
    def positions(self) -> Floats:
        """The positions, of shape (n, 2)."""
        return self.states[:, ::2]


@kernel
def _shock(roots: Floats, i: int, k: int) -> tuple[int, float, float]:
    """Return where shock `k` of step `i` acts, and what it adds to that position and velocity."""
    axis = k // 2
    if k % 2:
        return 2 * axis, 0.0, roots[i, axis, 2]
    return 2 * axis, roots[i, axis, 0], roots[i, axis, 1]


@kernel
def _factorise(
    carry: Floats,
    roots: Floats,
    curvature: Floats,
    gains: Floats,
    pivots: Floats,
    information: Floats,
) -> bool:
    known = np.zeros((4, 4))
    for i in range(len(roots) - 1, -1, -1):
        for a in range(2):
            for b in range(2):
                known[2 * a, 2 * b] += curvature[i, a, b]
        for k in range(4):
            p, on_position, on_velocity = _shock(roots, i, k)
            for a in range(4):
                gains[i, k, a] = known[a, p] * on_position + known[a, p + 1] * on_velocity
            pivot = 1 + gains[i, k, p] * on_position + gains[i, k, p + 1] * on_velocity
            if not 0 < pivot < math.inf:
                return False
            pivots[i, k], share = pivot, 1 / pivot
            for a in range(4):
                for b in range(4):
                    known[a, b] -= gains[i, k, a] * gains[i, k, b] * share
            for a in range(4):
                gains[i, k, a] *= share
        for a in range(4):
            for b in range(4):
                information[i, a, b] = known[a, b]
        for p in (0, 2):
            for a in range(4):
                known[a, p + 1] = carry[i, 0] * known[a, p] + carry[i, 1] * known[a, p + 1]
            for a in range(4):
                known[p + 1, a] = carry[i, 0] * known[p, a] + carry[i, 1] * known[p + 1, a]
    return True


@kernel
def _solve(
    carry: Floats,
    shift: Floats,
    roots: Floats,
    gains: Floats,
    pivots: Floats,
    information: Floats,
    pull: Floats,
    states: Floats,
    shocks: Floats,
    forces: Floats,
) -> None:
    force, state = np.zeros(4), np.zeros(4)
    for i in range(len(roots) - 1, -1, -1):
        force[0] += pull[i, 0]
        force[2] += pull[i, 1]
        for k in range(4):
            p, on_position, on_velocity = _shock(roots, i, k)
            along = force[p] * on_position + force[p + 1] * on_velocity
            shocks[i, k] = along / pivots[i, k]
            for a in range(4):
                force[a] -= gains[i, k, a] * along
        for a in range(4):
            forces[i, a] = force[a]
            for b in range(4):
                force[a] -= information[i, a, b] * shift[i, b // 2, b % 2]
        for p in (0, 2):
            force[p + 1] = carry[i, 0] * force[p] + carry[i, 1] * force[p + 1]
    for i in range(len(roots)):
        for p in (0, 2):
            state[p] += carry[i, 0] * state[p + 1] + shift[i, p // 2, 0]
            state[p + 1] = carry[i, 1] * state[p + 1] + shift[i, p // 2, 1]
        for a in range(4):
            for b in range(4):
                forces[i, a] -= information[i, a, b] * state[b]
        for k in range(3, -1, -1):
            p, on_position, on_velocity = _shock(roots, i, k)
            for a in range(4):
                shocks[i, k] -= gains[i, k, a] * state[a]
            state[p] += on_position * shocks[i, k]
            state[p + 1] += on_velocity * shocks[i, k]
        for a in range(4):
            states[i, a] = state[a]


@kernel
def carry_spread(spread: Floats, p: int, to_position: float, to_velocity: float) -> None:
    """Carry a state's covariance through a step, on the axis whose position is at `p`."""
    for a in range(4):
        spread[a, p] += to_position * spread[a, p + 1]
        spread[a, p + 1] *= to_velocity
    for a in range(4):
        spread[p, a] += to_position * spread[p + 1, a]
        spread[p + 1, a] *= to_velocity


@kernel
def _draw(carry: Floats, roots: Floats, gains: Floats, shocks: Floats, states: Floats) -> None:
    state = np.zeros(4)
    for i in range(len(roots)):
        for p in (0, 2):
            state[p] += carry[i, 0] * state[p + 1]
            state[p + 1] *= carry[i, 1]
        for k in range(3, -1, -1):
            p, on_position, on_velocity = _shock(roots, i, k)
            shock = shocks[i, k]
            for a in range(4):
                shock -= gains[i, k, a] * state[a]
            state[p] += on_position * shock
            state[p + 1] += on_velocity * shock
        for a in range(4):
            states[i, a] = state[a]


@kernel
def _invert(
    carry: Floats, roots: Floats, gains: Floats, pivots: Floats, covariances: Floats, shocks: Floats
) -> None:
    spread, with_shock = np.zeros((4, 4)), np.zeros(4)
    for i in range(len(roots)):
        for p in (0, 2):
            carry_spread(spread, p, carry[i, 0], carry[i, 1])
        for k in range(3, -1, -1):
            p, on_position, on_velocity = _shock(roots, i, k)
            variance = 1 / pivots[i, k]
            for a in range(4):
                with_shock[a] = 0.0
                for b in range(4):
                    with_shock[a] -= spread[a, b] * gains[i, k, b]
                variance -= with_shock[a] * gains[i, k, a]
            shocks[i, k] = variance
            with_shock[p] += variance * on_position / 2
            with_shock[p + 1] += variance * on_velocity / 2
            for a in range(4):
                spread[a, p] += with_shock[a] * on_position
                spread[a, p + 1] += with_shock[a] * on_velocity
                spread[p, a] += with_shock[a] * on_position
                spread[p + 1, a] += with_shock[a] * on_velocity
        for a in range(4):
            for b in range(4):
                covariances[i, a, b] = spread[a, b]
