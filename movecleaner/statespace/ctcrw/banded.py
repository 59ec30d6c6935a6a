"""Factorise, solve and invert the banded Hessian of a path, in time linear in its length.

A state is (position, velocity) on the first axis, then on the second. Each step adds four
independent unit shocks to it, which are eliminated one at a time from the last state to the first.
This is a Cholesky factorisation that never inverts a step's covariance, so it stays exact for
fixes a millisecond apart, or simultaneous.
"""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.model import Pair, Steps


class Hessian(NamedTuple):
    """The factors of a path's Hessian. They mean nothing unless it `is_positive`."""

    gains: Floats  # (n, 4, 4): how each of a step's shocks depends on the state that it meets.
    pivots: Floats  # (n, 4): the precision of each shock, given that state.
    information: Floats  # (n, 4, 4): what the fixes from each step on say, before its shocks.
    is_positive: bool


class Path(NamedTuple):
    """Positions (n, 2); and states, their unit shocks, and the fixes' pull on each step (n, 4)."""

    positions: Floats
    states: Floats
    shocks: Floats
    forces: Floats


@kernel
def _shock(roots: Floats, i: int, k: int) -> tuple[int, float, float]:
    """Return where shock `k` of step `i` acts, and what it adds to that position and velocity."""
    axis = k // 2
    if k % 2:
        return 2 * axis, 0.0, roots[i, axis, 2]
    return 2 * axis, roots[i, axis, 0], roots[i, axis, 1]


@kernel
def factorise(steps: Steps, curvature: Floats) -> Hessian:
    """Return the Hessian of a path whose fixes add `curvature`, (n, 2, 2), to the positions."""
    carry, roots, n = steps.carry, steps.roots, len(curvature)
    gains, pivots, information = np.empty((n, 4, 4)), np.empty((n, 4)), np.empty((n, 4, 4))
    # What is known of the state, written out so that it stays in the processor's registers. The
    # position and velocity are p and v on the axis in hand, and q and w on the other.
    pp = pv = vv = qq = qw = ww = pq = pw = vq = vw = 0.0
    for i in range(n - 1, -1, -1):
        pp, pq, qq = pp + curvature[i, 0, 0], pq + curvature[i, 0, 1], qq + curvature[i, 1, 1]
        for k in range(4):
            at, on_position, on_velocity = _shock(roots, i, k)
            p, v = pp * on_position + pv * on_velocity, pv * on_position + vv * on_velocity
            q, w = pq * on_position + vq * on_velocity, pw * on_position + vw * on_velocity
            pivots[i, k] = pivot = 1 + p * on_position + v * on_velocity
            if not 0 < pivot < math.inf:
                return Hessian(gains, pivots, information, False)
            share = 1 / pivot
            gains[i, k, at], gains[i, k, at + 1] = p * share, v * share
            gains[i, k, 2 - at], gains[i, k, 3 - at] = q * share, w * share
            pp, pv, vv = pp - p * p * share, pv - p * v * share, vv - v * v * share
            qq, qw, ww = qq - q * q * share, qw - q * w * share, ww - w * w * share
            pq, pw = pq - p * q * share, pw - p * w * share
            vq, vw = vq - v * q * share, vw - v * w * share
            if k % 2:
                pp, pv, vv, qq, qw, ww, pw, vq = qq, qw, ww, pp, pv, vv, vq, pw
        _put(information[i, 0], pp, pv, pq, pw)
        _put(information[i, 1], pv, vv, vq, vw)
        _put(information[i, 2], pq, vq, qq, qw)
        _put(information[i, 3], pw, vw, qw, ww)
        moves, keeps = carry[i, 0], carry[i, 1]
        pv, vv = moves * pp + keeps * pv, moves * pv + keeps * vv
        qw, ww = moves * qq + keeps * qw, moves * qw + keeps * ww
        pw, vw = moves * pq + keeps * pw, moves * vq + keeps * vw
        vq = moves * pq + keeps * vq
        vv, ww, vw = moves * pv + keeps * vv, moves * qw + keeps * ww, moves * pw + keeps * vw
    return Hessian(gains, pivots, information, True)


@kernel
def _put(row: Floats, p: float, v: float, q: float, w: float) -> None:
    row[0], row[1], row[2], row[3] = p, v, q, w


@kernel
def _dot(rows: Floats, i: int, k: int, p: float, v: float, q: float, w: float) -> float:
    return (rows[i, k, 0] * p + rows[i, k, 1] * v) + (rows[i, k, 2] * q + rows[i, k, 3] * w)


@kernel
def _drifted(shift: Floats, drift: Pair, i: int) -> tuple[float, float, float, float]:
    first, second = drift
    return shift[i, 0] * first, shift[i, 1] * first, shift[i, 0] * second, shift[i, 1] * second


@kernel
def solve(steps: Steps, hessian: Hessian, pull: Floats, scatter: Floats) -> Path:
    """Return the path that minimises the quadratic whose linear term is -pull . positions.

    `scatter` is added to its shocks: zeros, unless the path is to be a random one.
    """
    carry, shift, drift, _, roots = steps
    gains, pivots, information, _ = hessian
    n = len(pull)
    states, shocks, forces = np.empty((n, 4)), np.empty((n, 4)), np.empty((n, 4))
    positions = np.empty((n, 2))
    p = v = q = w = 0.0  # The force on the state: on the first axis, then on the second.
    for i in range(n - 1, -1, -1):
        p, q = p + pull[i, 0], q + pull[i, 1]
        for k in range(4):
            at, on_position, on_velocity = _shock(roots, i, k)
            along = (q if at else p) * on_position + (w if at else v) * on_velocity
            shocks[i, k] = along / pivots[i, k] + scatter[i, k]
            p, v = p - gains[i, k, 0] * along, v - gains[i, k, 1] * along
            q, w = q - gains[i, k, 2] * along, w - gains[i, k, 3] * along
        _put(forces[i], p, v, q, w)
        added = _drifted(shift, drift, i)
        p, v = p - _dot(information, i, 0, *added), v - _dot(information, i, 1, *added)
        q, w = q - _dot(information, i, 2, *added), w - _dot(information, i, 3, *added)
        v, w = carry[i, 0] * p + carry[i, 1] * v, carry[i, 0] * q + carry[i, 1] * w
    p = v = q = w = 0.0  # The state.
    for i in range(n):
        added = _drifted(shift, drift, i)
        p, v = p + carry[i, 0] * v + added[0], carry[i, 1] * v + added[1]
        q, w = q + carry[i, 0] * w + added[2], carry[i, 1] * w + added[3]
        for a in range(4):
            forces[i, a] -= _dot(information, i, a, p, v, q, w)
        for k in range(3, -1, -1):
            at, on_position, on_velocity = _shock(roots, i, k)
            shocks[i, k] = shock = shocks[i, k] - _dot(gains, i, k, p, v, q, w)
            if at:
                q, w = q + on_position * shock, w + on_velocity * shock
            else:
                p, v = p + on_position * shock, v + on_velocity * shock
        _put(states[i], p, v, q, w)
        positions[i, 0], positions[i, 1] = p, q
    return Path(positions, states, shocks, forces)


@kernel
def invert(steps: Steps, hessian: Hessian) -> tuple[Floats, Floats]:
    """Return the states' (n, 4, 4) covariances, and the shocks' (n, 4) variances."""
    carry, roots, gains, pivots = steps.carry, steps.roots, hessian.gains, hessian.pivots
    covariances, shocks = np.empty(gains.shape), np.empty(pivots.shape)
    pp = pv = vv = qq = qw = ww = pq = pw = vq = vw = 0.0  # Covariances, named as in `factorise`.
    for i in range(len(roots)):
        moves, keeps = carry[i, 0], carry[i, 1]
        pp, qq = pp + moves * (2 * pv + moves * vv), qq + moves * (2 * qw + moves * ww)
        pq += moves * (pw + vq + moves * vw)
        pv, qw = keeps * (pv + moves * vv), keeps * (qw + moves * ww)
        pw, vq = keeps * (pw + moves * vw), keeps * (vq + moves * vw)
        vv, ww, vw = keeps * keeps * vv, keeps * keeps * ww, keeps * keeps * vw
        for k in range(3, -1, -1):
            if k % 2:
                pp, pv, vv, qq, qw, ww, pw, vq = qq, qw, ww, pp, pv, vv, vq, pw
            at, on_position, on_velocity = _shock(roots, i, k)
            a, b = gains[i, k, at], gains[i, k, at + 1]
            c, d = gains[i, k, 2 - at], gains[i, k, 3 - at]
            # The covariance of the shock with each part of the state.
            p, v = -(pp * a + pv * b + pq * c + pw * d), -(pv * a + vv * b + vq * c + vw * d)
            q, w = -(pq * a + vq * b + qq * c + qw * d), -(pw * a + vw * b + qw * c + ww * d)
            shocks[i, k] = variance = 1 / pivots[i, k] - (p * a + v * b + q * c + w * d)
            p, v = p + variance * on_position / 2, v + variance * on_velocity / 2
            pp, vv = pp + 2 * p * on_position, vv + 2 * v * on_velocity
            pv += p * on_velocity + v * on_position
            pq, pw = pq + q * on_position, pw + w * on_position
            vq, vw = vq + q * on_velocity, vw + w * on_velocity
        _put(covariances[i, 0], pp, pv, pq, pw)
        _put(covariances[i, 1], pv, vv, vq, vw)
        _put(covariances[i, 2], pq, vq, qq, qw)
        _put(covariances[i, 3], pw, vw, qw, ww)
    return covariances, shocks
