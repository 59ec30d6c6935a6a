"""The Laplace approximation: the most likely path, the likelihood, and its exact gradient."""

import math
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.kernel import kernel
from movecleaner.statespace.ctcrw import model, student
from movecleaner.statespace.ctcrw.banded import Hessian, Path, factorise, invert, solve
from movecleaner.statespace.ctcrw.model import FLAT_VARIANCE, Fixes, Steps
from movecleaner.statespace.ctcrw.student import CONVEX, EXACT, WEIGHTED, Errors, whitened
from movecleaner.statespace.kalman import dot

MAX_NEWTON_STEPS = 100
MAX_HALVINGS = 20
FINE = 1e-7  # A gain of log-density that is lost in rounding.

NUDGE = 1e-6  # Of log beta, by which the steps' slopes in it are found.


class Mode(NamedTuple):
    """The most likely path, the true Hessian `newton`, and the `hessian` that gives its width.

    The two are one if `exact`. If not, the width is that of Gaussian fixes with the t's weights.
    The true Hessian turns singular wherever the path could as well follow a fix as leave it, and
    on sparse tracks that gives the likelihood false, infinite peaks.
    """

    steps: Steps
    errors: Errors
    exact: bool
    path: Path
    newton: Hessian
    hessian: Hessian
    nll: float  # The negative log-likelihood, with all its constants.


def mode_at(
    fixes: Fixes, theta: Floats, start: Floats, exact: bool = False, settled: float = FINE
) -> Mode:
    """Return `find_mode` of the fixes at some parameters."""
    steps, errors = model.steps_at(fixes, theta), model.errors_at(fixes, theta)
    return find_mode(steps, errors, start, exact, settled)


@kernel
def find_mode(steps: Steps, errors: Errors, start: Floats, exact: bool, settled: float) -> Mode:
    """Climb from the positions `start` to a most likely path, by damped Newton steps.

    They end with the first that gains less log-density than `settled`.
    """

    def expand(positions: Floats, bend: float) -> tuple[Hessian, Floats]:
        """Return the Hessian and the pull, with `bend` raised until the Hessian is positive."""
        while True:
            curvature, pull = student.quadratic(errors, positions, bend)
            hessian = factorise(steps, curvature)
            if hessian.is_positive:
                return hessian, pull
            if bend == WEIGHTED:
                raise FloatingPointError("The path's Hessian is not positive definite.")
            bend = CONVEX if bend == EXACT else WEIGHTED

    zeros = np.zeros((len(start), 4))
    path, cost = Path(start, zeros, zeros, zeros), math.inf
    for done in range(MAX_NEWTON_STEPS):
        newton, pull = expand(path.positions, EXACT if done else WEIGHTED)
        trial = solve(steps, newton, pull, zeros)
        for _ in range(MAX_HALVINGS):
            trial_cost = _cost(errors, trial)
            gain = cost - trial_cost
            if gain > -FINE:
                path, cost = trial, trial_cost
                break
            for old, new in zip(path, trial):  # noqa: B905 (numba has no `strict`)
                for i in range(len(new)):
                    for k in range(new.shape[1]):
                        new[i, k] = (old[i, k] + new[i, k]) / 2
        if not gain >= settled:
            break
    hessian = expand(path.positions, EXACT if exact else WEIGHTED)[0]
    nll = cost + _log_volume(steps, errors.whiten, hessian.pivots)
    return Mode(steps, errors, exact, path, hessian if exact else newton, hessian, nll)


@kernel
def _cost(errors: Errors, path: Path) -> float:
    """Return the negative log-density of the errors and the shocks, without its constants."""
    total, tail, shocks = 0.0, errors.tail, path.shocks
    for i in range(len(tail)):
        u, v = whitened(errors, path.positions, i)
        total += (0.5 / tail[i] + 1) * math.log1p(tail[i] * (u * u + v * v))
        for k in range(4):
            total += shocks[i, k] * shocks[i, k] / 2
    return total


@kernel
def _log_volume(steps: Steps, whiten: Floats, pivots: Floats) -> float:
    """Return the rest of the negative log-likelihood: the constants, and the determinant."""
    n_flat = 4 if steps.noise[0, 0, 2] == FLAT_VARIANCE else 2
    total = -n_flat * math.log(2 * math.pi * FLAT_VARIANCE) / 2
    for i in range(len(pivots)):
        area = abs(whiten[i, 0, 0] * whiten[i, 1, 1] - whiten[i, 0, 1] * whiten[i, 1, 0])
        determinant = pivots[i, 0] * pivots[i, 1] * pivots[i, 2] * pivots[i, 3]
        total += math.log(2 * math.pi * math.sqrt(determinant) / area)
    return total


@kernel
def slopes(fixes: Fixes, theta: Floats, mode: Mode) -> Floats:
    """Return the gradient of the mode's negative log-likelihood in `theta`.

    A parameter acts on the cost, on the Hessian, and on the mode, whose move changes the Hessian
    again. One more solve gives that move for all of them at once.
    """
    (steps, errors, exact, path, newton, hessian, _), nudged = mode, theta.copy()
    nudged[model.LOG_BETA] += NUDGE
    covariances = invert(steps, hessian)[0]
    direct, through_mode, pull = _in_errors(errors, path.positions, covariances, exact)
    undrifted = Steps(steps.carry, steps.shift, (0.0, 0.0), steps.noise, steps.roots)
    moved = solve(undrifted, newton, pull, np.zeros((len(pull), 4)))
    gradient, (scales, tails) = np.zeros(len(theta)), model.of_classes(theta)
    _in_steps(mode, model.steps_at(fixes, nudged), covariances, moved, gradient)
    for i, group in enumerate(fixes.group):
        scale = scales.start + 2 * group
        for k, parameter in enumerate((scale, scale + 1, tails.start + group)):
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
def _in_steps(mode: Mode, nudged: Steps, covariances: Floats, moved: Path, found: Floats) -> None:
    """Add the slopes in the movement (Koopman and Shephard 1992), with the mode's move."""
    (carry, shift, drift, noise, _), information = mode.steps, mode.hessian.information
    path, carried, with_earlier = mode.path, np.zeros((4, 4)), np.zeros((4, 4))
    for i in range(len(carry)):
        for a in range(4 if i else 0):  # The first step has no earlier state.
            for p in (0, 2):
                carried[a, p] = information[i, a, p]
                carried[a, p + 1] = (
                    information[i, a, p] * carry[i, 0] + information[i, a, p + 1] * carry[i, 1]
                )
            for b in range(4):
                with_earlier[a, b] = dot(carried[a], covariances[i - 1, b], 4)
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
                total -= force * moved.forces[i, b] + dot(with_earlier[a], carried[b], 4)
                in_noise, entry = total / 2 if a == b else total, (i, axis, part + b % 2)
                if noise[entry] != FLAT_VARIANCE:
                    found[0] += in_noise * (nudged.noise[entry] - noise[entry]) / NUDGE
                    found[1 + axis] += 2 * in_noise * noise[entry]
