"""The exact gradient of the Laplace likelihood."""

import math

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw.banded import Hessian, Path, invert, solve
from movecleaner.statespace.ctcrw.laplace import Mode
from movecleaner.statespace.ctcrw.movement import FLAT_VARIANCE, Steps
from movecleaner.statespace.ctcrw.parameters import (
    LOG_BETA,
    N_MOVEMENT,
    Fixes,
    first_tail,
    steps_at,
)
from movecleaner.statespace.ctcrw.student import Errors, whitened

NUDGE = 1e-6  # Of log beta, by which the steps' slopes in it are found.


@kernel
def slopes(fixes: Fixes, theta: Floats, mode: Mode) -> Floats:
    """Return the gradient of the mode's negative log-likelihood in `theta`.

    A parameter acts on the cost, on the Hessian, and on the mode, whose move changes the Hessian
    again. One more solve gives that move for all of them at once.
    """
    (steps, errors, exact, path, newton, hessian, _), nudged = mode, theta.copy()
    nudged[LOG_BETA] += NUDGE
    covariances = invert(steps, hessian)[0]
    direct, through_mode, pull = _in_errors(errors, path.positions, covariances, exact)
    undrifted = Steps(steps.carry, steps.shift, (0.0, 0.0), steps.noise, steps.roots)
    moved = solve(undrifted, newton, pull, np.zeros((len(pull), 4)))
    in_steps = _in_steps(steps, steps_at(fixes, nudged), hessian, covariances, path, moved)
    gradient = np.zeros(len(theta))
    for k in range(N_MOVEMENT):
        gradient[k] = in_steps[k]
    for i, group in enumerate(fixes.group):
        scale = N_MOVEMENT + 2 * group
        for k, parameter in enumerate((scale, scale + 1, first_tail(theta) + group)):
            gradient[parameter] += direct[i, k]
            for axis in range(2):
                gradient[parameter] += through_mode[i, k, axis] * moved.positions[i, axis]
    return gradient


@kernel
def _in_errors(
    errors: Errors, positions: Floats, covariances: Floats, exact: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the slopes in each fix's two log scales and its tail, at a fixed path.

    With them come what a move of the path adds to those, and the determinant's pull on the path.
    """
    whiten, tails, n = errors.whiten, errors.tail, len(positions)
    direct, through_mode, pull = np.empty((n, 3)), np.empty((n, 3, 2)), np.empty((n, 2))
    for i in range(n):
        # In the fix's own units: its error, and the covariance of its position.
        a, b, c, d = whiten[i, 0, 0], whiten[i, 0, 1], whiten[i, 1, 0], whiten[i, 1, 1]
        u, v = whitened(errors, positions, i)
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
    return direct, through_mode, pull


@kernel
def _in_steps(
    steps: Steps, nudged: Steps, hessian: Hessian, covariances: Floats, path: Path, moved: Path
) -> Floats:
    """Return the slopes in the movement (Koopman and Shephard 1992), with the mode's move."""
    (carry, shift, drift, noise, _), information = steps, hessian.information
    found, carried, with_earlier = np.zeros(5), np.zeros((4, 4)), np.zeros((4, 4))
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
            axis, part, velocity = a // 2, a % 2, a | 1
            force, pulled = path.forces[i, a], path.forces[i, a] + moved.forces[i, a]
            found[3 + axis] -= pulled * shift[i, part]
            if i:
                in_carry = with_earlier[a, velocity] - force * moved.states[i - 1, velocity]
                in_carry -= pulled * (path.states[i - 1, velocity] - drift[axis])
                found[0] += in_carry * (nudged.carry[i, part] - carry[i, part]) / NUDGE
            for b in range(a, velocity + 1):
                total = information[i, a, b] - pulled * path.forces[i, b]
                total -= force * moved.forces[i, b]
                for k in range(4):
                    total -= with_earlier[a, k] * carried[b, k]
                in_noise, entry = total / 2 if a == b else total, (i, axis, part + b % 2)
                if noise[entry] != FLAT_VARIANCE:
                    found[0] += in_noise * (nudged.noise[entry] - noise[entry]) / NUDGE
                    found[1 + axis] += 2 * in_noise * noise[entry]
    return found
