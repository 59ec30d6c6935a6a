"""The Laplace approximation: the most likely path, the likelihood, and its exact slopes."""

from typing import NamedTuple

import numpy as np

from movecleaner.statespace.ctcrw.banded import Hessian, Path
from movecleaner.statespace.ctcrw.movement import FLAT_VARIANCE, Steps
from movecleaner.statespace.ctcrw.student import Errors
from movecleaner.tracks.arrays import Floats

EXACT, CONVEX, WEIGHTED = -1.0, 0.02, 1.0  # Values of `least_bend`: see `Errors.quadratic`.
MAX_NEWTON_STEPS = 100
MAX_HALVINGS = 20
SETTLED = 1e-7  # A Newton step that gains less log-density than this ends the search.


class Mode(NamedTuple):
    """The most likely path, the true Hessian `newton`, and the `hessian` that gives its width.

    The two are one if `exact`. If not, the width is that of Gaussian fixes with the t's weights.
    The true Hessian turns singular wherever the path is torn between following a fix and leaving
    it, which on sparse tracks digs bottomless pits into the likelihood.
    """

    steps: Steps
    errors: Errors
    path: Path
    newton: Hessian
    hessian: Hessian
    exact: bool

    def nll(self) -> float:
        """Return the negative log-likelihood, with all its constants."""
        (a, b), (c, d) = self.errors.whiten.transpose(1, 2, 0)
        n_flat = np.count_nonzero(self.steps.noise[0] == FLAT_VARIANCE)
        return float(
            _joint_cost(self.errors, self.path)
            + np.log(2 * np.pi / np.abs(a * d - b * c)).sum()
            + np.log(self.hessian.pivots).sum() / 2
            - n_flat * np.log(2 * np.pi * FLAT_VARIANCE) / 2
        )

    def slopes(self) -> tuple[Steps, Floats, Floats]:
        """Return the slopes of `nll` in the steps, and in each fix's two log scales and its tail.

        A parameter acts on the joint cost, on the Hessian, and on the mode, whose move changes the
        Hessian again. One more solve, for `moved`, accounts for that for all parameters at once.
        """
        y, whiten, tail = self.errors
        covariances = self.hessian.invert()[0]
        # In each fix's own units: its error, and the covariance of its position.
        error = _times(whiten, y - self.path.positions)
        spread = whiten @ covariances[:, ::2, ::2] @ whiten.mT
        variances, leaning = spread[:, (0, 1), (0, 1)], _times(spread, error)
        squared, trace, along = _sum(error**2), _sum(variances), _sum(error * leaning)

        # A fix's curvature is weight * I + 2 * bend * error error'. Each `_q` is a derivative
        # in the squared error, and each `_tail` one in the tail.
        tail = tail[:, None]
        damping = 1 / (1 + tail * squared)
        weight = (1 + 2 * tail) * damping
        weight_q, weight_tail = -tail * damping * weight, (2 - squared) * damping**2
        bend = self.exact * weight_q
        bend_q = -2 * tail * damping * bend
        bend_tail = -self.exact * damping * (tail * weight_tail + weight * damping)

        log_det_slope = (weight_q * trace + 2 * bend_q * along) * error + 2 * bend * leaning
        moved = self.newton.solve(_times(whiten.mT, log_det_slope), drifting=False)
        move = _times(whiten, moved.positions)
        toward = _sum(move * error)

        in_error = weight * (error - 2 * move) + log_det_slope
        in_error += 2 * (bend * leaning - weight_q * toward * error)
        in_scales = 1 - error * in_error - weight * variances
        in_tail = (
            (weight * squared - np.log1p(tail * squared) / tail) / (2 * tail)
            + weight_tail * (trace / 2 - toward)
            + bend_tail * along
        )
        return self._step_slopes(covariances, moved), in_scales, in_tail[:, 0]

    def _step_slopes(self, covariances: Floats, moved: Path) -> Steps:
        """Return the Gaussian model's scores (Koopman and Shephard 1992), plus the mode's move."""
        information, forces = self.hessian.information, self.path.forces
        transition = np.tile(np.eye(4), (len(forces), 1, 1))
        transition[:, :2, 1] = transition[:, 2:, 3] = self.steps.carry
        carried = information @ transition
        with_earlier = carried @ _earlier(covariances)
        states, moves = _earlier(self.path.states), _earlier(moved.states)
        pulled = forces + moved.forces

        def in_transition(a: int, b: int) -> Floats:
            return with_earlier[:, a, b] - pulled[:, a] * states[:, b] - forces[:, a] * moves[:, b]

        def in_noise(a: int, b: int) -> Floats:
            unexplained = np.einsum("nk,nk->n", with_earlier[:, a], carried[:, b])
            explained = pulled[:, a] * forces[:, b] + forces[:, a] * moved.forces[:, b]
            return (information[:, a, b] - unexplained - explained) / (2 if a == b else 1)

        carry = [in_transition(row, 1) + in_transition(row + 2, 3) for row in (0, 1)]
        noise = [[in_noise(p, p), in_noise(p, p + 1), in_noise(p + 1, p + 1)] for p in (0, 2)]
        return Steps(np.transpose(carry), -pulled.reshape(-1, 2, 2), np.transpose(noise, (2, 0, 1)))


def find_mode(steps: Steps, errors: Errors, start: Floats, exact: bool) -> Mode:
    """Climb from the positions `start` to a most likely path, by damped Newton steps."""
    roots = steps.roots()

    def newton(positions: Floats, *bends: float) -> tuple[Hessian, Floats]:
        for bend in bends:
            curvature, pull = errors.quadratic(positions, bend)
            if (hessian := Hessian(steps, roots, curvature)).is_positive:
                return hessian, pull
        raise FloatingPointError("The path's Hessian is not positive definite.")

    hessian, pull = newton(start, WEIGHTED)
    path = hessian.solve(pull)
    cost, gain = _joint_cost(errors, path), np.inf
    for _ in range(MAX_NEWTON_STEPS):
        hessian, pull = newton(path.positions, EXACT, CONVEX, WEIGHTED)
        if gain < SETTLED:
            break
        trial = hessian.solve(pull)
        for _ in range(MAX_HALVINGS):
            if (gain := cost - _joint_cost(errors, trial)) > -SETTLED:
                path, cost = trial, cost - gain
                break
            trial = Path(*((old + new) / 2 for old, new in zip(path, trial, strict=True)))
    measured = hessian if exact else newton(path.positions, WEIGHTED)[0]
    return Mode(steps, errors, path, hessian, measured, exact)


def _joint_cost(errors: Errors, path: Path) -> float:
    return errors.cost(path.positions) + float(np.vdot(path.shocks, path.shocks)) / 2


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return matrices[..., 0] * vectors[:, :1] + matrices[..., 1] * vectors[:, 1:]


def _sum(pairs: Floats) -> Floats:
    return pairs[:, :1] + pairs[:, 1:]


def _earlier(values: Floats) -> Floats:
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])
