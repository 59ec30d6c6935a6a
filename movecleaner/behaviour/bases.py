"""Spline bases and their roughness penalties (Wood 2017, Generalized Additive Models, ch. 5).

A basis is built from points of shape (n, d), and called with other points to get its columns.
Its `penalties` are quadratic forms that measure their roughness.
"""

from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import block_diag, rq
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from movecleaner.arrays import Floats

MAX_CENTRES = 2000  # More distinct points hardly change a thin-plate basis, and cost their square.
CHUNK_ROWS = 2000  # Bounds the memory that distances to the centres take.
SHRINKAGE = 0.1  # A straight line is penalised this much less than the gentlest curve.


class Cubic:
    """A natural cubic spline, given by its values at `k` knots, and straight beyond them."""

    def __init__(self, points: Floats, k: int, shrink: bool) -> None:
        knots = np.quantile(np.unique(points), np.linspace(0, 1, k))
        self.spline = CubicSpline(knots, np.eye(k), bc_type="natural")
        penalty = _curvature(self.spline)
        self.penalties = [_shrunk(penalty, [SHRINKAGE**2, SHRINKAGE]) if shrink else penalty]

    def __call__(self, points: Floats) -> Floats:
        inside = points[:, 0].clip(*self.spline.x[[0, -1]])
        return self.spline(inside) + (points - inside[:, None]) * self.spline(inside, 1)


class Cyclic:
    """A cubic spline whose ends meet: at 0 and `period`, or else at the ends of the data."""

    def __init__(self, points: Floats, k: int, period: float | None) -> None:
        values = points if period is None else np.append(points % period, [0, period])
        knots = np.quantile(np.unique(values), np.linspace(0, 1, k))
        self.spline = CubicSpline(knots, np.eye(k - 1)[[*range(k - 1), 0]], bc_type="periodic")
        self.penalties = [_curvature(self.spline)]

    def __call__(self, points: Floats) -> Floats:
        return self.spline(points[:, 0])


class ThinPlate:
    """The best rank-`k` approximation to a thin-plate spline of one or two covariates."""

    def __init__(self, points: Floats, k: int, shrink: bool) -> None:
        self.origin = points.mean(axis=0)
        distinct = np.unique(points - self.origin, axis=0)
        chosen = np.linspace(0, len(distinct) - 1, min(len(distinct), max(MAX_CENTRES, k)))
        self.centres = distinct[chosen.round().astype(int)]
        values, vectors = _largest_eigenpairs(self._radial(self.centres), k)
        plane = np.c_[np.ones(len(self.centres)), self.centres]
        n_flat = plane.shape[1]
        # Any null space gives the same span, but shrinkage matches mgcv's only with this one.
        curved = rq((plane.T @ vectors)[::-1])[1][: k - n_flat].T
        self.weights, self.scale = vectors @ curved, np.ones(k)
        self.scale = np.sqrt(np.mean(self(points) ** 2, axis=0))
        penalty = block_diag(curved.T * values @ curved, np.zeros((n_flat, n_flat)))
        penalty /= np.outer(self.scale, self.scale)
        self.penalties = [_shrunk(penalty, [SHRINKAGE] * n_flat) if shrink else penalty]

    def __call__(self, points: Floats) -> Floats:
        distinct, back = np.unique(points - self.origin, axis=0, return_inverse=True)
        chunks = np.array_split(distinct, len(distinct) // CHUNK_ROWS + 1)
        curved = np.vstack([self._radial(chunk) @ self.weights for chunk in chunks])
        return (np.c_[curved, np.ones(len(distinct)), distinct] / self.scale)[back.ravel()]

    def _radial(self, points: Floats) -> Floats:
        r = cdist(points, self.centres)
        return r * r * r / 12 if points.shape[1] == 1 else xlogy(r * r, r) / (8 * np.pi)


class Tensor:
    """All products of one-covariate bases, with a penalty along each covariate."""

    def __init__(self, points: Floats, margins: list["Basis"]) -> None:
        self.margins = margins
        sizes = [len(margin.penalties[0]) for margin in margins]
        # Penalties along one covariate make sense if the other's coefficients are its values.
        self.from_values = [
            np.linalg.inv(margin(np.linspace(x.min(), x.max(), k)[:, None]))
            if isinstance(margin, ThinPlate)
            else np.eye(k)
            for margin, x, k in zip(margins, points.T, sizes, strict=True)
        ]
        self.penalties: list[Any] = []
        for axis, (margin, change) in enumerate(zip(margins, self.from_values, strict=True)):
            factors: list[Any] = [np.eye(k) for k in sizes]
            factors[axis] = change.T @ margin.penalties[0] @ change
            self.penalties.append(reduce(np.kron, factors))

    def __call__(self, points: Floats) -> Floats:
        product = np.ones((len(points), 1))
        for margin, change, x in zip(self.margins, self.from_values, points.T, strict=True):
            columns = margin(x[:, None]) @ change
            product = (product[:, :, None] * columns[:, None, :]).reshape(len(points), -1)
        return product


Basis: TypeAlias = Cubic | Cyclic | ThinPlate | Tensor


def _curvature(spline: CubicSpline) -> Floats:
    """Return the integrals of products of second derivatives, exact by Gauss's two-point rule."""
    widths = np.diff(spline.x)
    nodes = [spline.x[:-1] + widths * (1 + side / np.sqrt(3)) / 2 for side in (-1, 1)]
    second = spline(np.concatenate(nodes), 2)
    return second.T * np.tile(widths / 2, 2) @ second


def _shrunk(penalty: Floats, shares: list[float]) -> Floats:
    """Replace the zero eigenvalues by shares of the smallest positive one."""
    values, vectors = np.linalg.eigh(penalty)
    values[: len(shares)] = values[len(shares)] * np.array(shares)
    return vectors * values @ vectors.T


def _largest_eigenpairs(matrix: Floats, k: int) -> tuple[Floats, Floats]:
    """Return the `k` eigenpairs of largest magnitude, by descending signed value."""
    if len(matrix) > 10 * k:
        values, vectors = eigsh(matrix, k, v0=np.cos(np.arange(len(matrix))))
    else:
        values, vectors = np.linalg.eigh(matrix)
    largest = np.sort(np.argsort(np.abs(values))[-k:])[::-1]
    return values[largest], vectors[:, largest]
