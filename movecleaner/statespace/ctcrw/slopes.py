"""The exact slopes of the Laplace likelihood."""

import math

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.movement import Steps


def slopes(mode: Mode) -> tuple[Steps, Floats]:
    """Return the slopes of `nll` in the steps, and in each fix's two log scales and its tail.

    A parameter acts on the joint cost, on the Hessian, and on the mode, whose move changes the
    Hessian again. One more solve, for `moved`, accounts for that for all parameters at once.
    """
    n, path, covariances = len(mode.errors.y), mode.path, mode.hessian.invert()[0]
    in_errors, through_mode, pull = np.empty((n, 3)), np.empty((n, 3, 2)), np.empty((n, 2))
    _error_slopes(
        *mode.errors, path.states, covariances, float(mode.exact), in_errors, through_mode, pull
    )
    moved = mode.newton.solve(pull, drifting=False)
    in_errors += np.einsum("nka,na->nk", through_mode, moved.positions)
    in_steps = Steps(np.zeros((n, 2)), np.empty((n, 2, 2)), np.empty((n, 2, 3)))
    _step_slopes(
        mode.steps.carry, mode.hessian.information, covariances,
        path.states, path.forces, moved.states, moved.forces, *in_steps,
    )  # fmt: skip
    return in_steps, in_errors


@kernel
def _error_slopes(
    y: Floats,
    whiten: Floats,
    tails: Floats,
    states: Floats,
    covariances: Floats,
    exact: float,
    direct: Floats,
    through_mode: Floats,
    pull: Floats,
) -> None:
    """Find the slopes at a fixed path, what a move adds, and the log determinant's pull on it."""
    for i in range(len(y)):
        # In the fix's own units: its error, and the covariance of its position.
        a, b, c, d = whiten[i, 0, 0], whiten[i, 0, 1], whiten[i, 1, 0], whiten[i, 1, 1]
        first, second = y[i, 0] - states[i, 0], y[i, 1] - states[i, 2]
        u, v = a * first + b * second, c * first + d * second
        xx, xy, yy = covariances[i, 0, 0], covariances[i, 0, 2], covariances[i, 2, 2]
        uu, vv = a * a * xx + 2 * a * b * xy + b * b * yy, c * c * xx + 2 * c * d * xy + d * d * yy
        uv = a * c * xx + (a * d + b * c) * xy + b * d * yy
        lean_u, lean_v = uu * u + uv * v, uv * u + vv * v
        squared, trace, along = u * u + v * v, uu + vv, u * lean_u + v * lean_v

        # A fix's curvature is weight * I + 2 * bend * error error'. Each `_q` is a derivative
        # in the squared error, and each `_tail` one in the tail.
        tail = tails[i]
        damping = 1 / (1 + tail * squared)
        weight = (1 + 2 * tail) * damping
        weight_q, weight_tail = -tail * damping * weight, (2 - squared) * damping * damping
        bend = exact * weight_q
        bend_q = -2 * tail * damping * bend
        bend_tail = -exact * damping * (tail * weight_tail + weight * damping)

        radial = weight_q * trace + 2 * bend_q * along
        in_u, in_v = radial * u + 2 * bend * lean_u, radial * v + 2 * bend * lean_v
        direct[i, 0] = 1 - u * (weight * u + in_u + 2 * bend * lean_u) - weight * uu
        direct[i, 1] = 1 - v * (weight * v + in_v + 2 * bend * lean_v) - weight * vv
        direct[i, 2] = (weight * squared - math.log1p(tail * squared) / tail) / (2 * tail)
        direct[i, 2] += weight_tail * trace / 2 + bend_tail * along
        for axis in range(2):
            on_u, on_v = whiten[i, 0, axis], whiten[i, 1, axis]
            toward = on_u * u + on_v * v
            pull[i, axis] = on_u * in_u + on_v * in_v
            through_mode[i, 0, axis] = 2 * u * (weight * on_u + weight_q * u * toward)
            through_mode[i, 1, axis] = 2 * v * (weight * on_v + weight_q * v * toward)
            through_mode[i, 2, axis] = -weight_tail * toward


@kernel
def _step_slopes(
    carry: Floats,
    information: Floats,
    covariances: Floats,
    states: Floats,
    forces: Floats,
    moves: Floats,
    moved_forces: Floats,
    in_carry: Floats,
    in_shift: Floats,
    in_noise: Floats,
) -> None:
    """Find the Gaussian model's scores (Koopman and Shephard 1992), plus the mode's move."""
    carried, with_earlier = np.zeros((4, 4)), np.zeros((4, 4))
    for i in range(len(carry)):
        for a in range(4 if i else 0):  # The first step has no earlier state.
            for p in (0, 2):
                carried[a, p] = information[i, a, p]
                carried[a, p + 1] = (
                    information[i, a, p] * carry[i, 0] + information[i, a, p + 1] * carry[i, 1]
                )
            for b in range(4):
                total = 0.0
                for k in range(4):
                    total += carried[a, k] * covariances[i - 1, k, b]
                with_earlier[a, b] = total
        for a in range(4):
            axis, velocity = a // 2, a | 1
            pulled = forces[i, a] + moved_forces[i, a]
            in_shift[i, axis, a % 2] = -pulled
            if i:
                in_carry[i, a % 2] += with_earlier[a, velocity] - (
                    pulled * states[i - 1, velocity] + forces[i, a] * moves[i - 1, velocity]
                )
            for b in range(a, velocity + 1):
                total = information[i, a, b] - pulled * forces[i, b]
                total -= forces[i, a] * moved_forces[i, b]
                for k in range(4):
                    total -= with_earlier[a, k] * carried[b, k]
                in_noise[i, axis, a % 2 + b % 2] = total / 2 if a == b else total
