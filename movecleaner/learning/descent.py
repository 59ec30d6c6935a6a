"""Fit a `Network` by gradient descent, in NumPy alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from movecleaner.arrays import Ints
from movecleaner.learning.case import Random
from movecleaner.weighing.network import Network, Table

Fields: TypeAlias = Mapping[str, tuple[str, ...]]
Packed: TypeAlias = NDArray[np.int16]

PACKING = 1024  # Units of packed evidence in one of its own.
RATE, WARM_STEPS = 4e-3, 100
DECAY = 0.05  # Draws the weights back to where they began, so that none rests on a few tracks.


class Batch(NamedTuple):
    """Rows of evidence, the family of each, and the slope of the loss at any outputs."""

    table: Packed
    families: Ints
    slope_at: Callable[[Table], Table]


def packed(tables: Mapping[str, Table], fields: Fields) -> Packed:
    """Return the topics side by side, as small integers, which halves the memory of a fit."""
    n_rows, most = len(next(iter(tables.values()))), np.iinfo(np.int16).max
    parts = [tables.get(topic, np.zeros((n_rows, len(fields[topic])), "f4")) for topic in fields]
    return np.rint(np.hstack(parts) * PACKING).clip(-most, most).astype(np.int16)


def blank(
    fields: Fields, n_families: int, sizes: tuple[int, int], outputs: Sequence[float]
) -> Network:
    """Return a network with hidden layers of these sizes, which always gives these outputs."""

    def zeros(*shape: int) -> Table:
        return np.zeros((n_families, *shape), dtype=np.float32)

    first = {topic: zeros(len(names), sizes[0]) for topic, names in fields.items()}
    last = zeros(sizes[1], len(outputs)), zeros(len(outputs)) + np.array(outputs, "f4")
    return Network(first, zeros(sizes[0]), zeros(*sizes), zeros(sizes[1]), *last)


def descend(
    start: Network,
    draw: Callable[[], Batch],
    n_steps: int,
    rng: Random,
    rate: float = RATE,
    only: int | None = None,
) -> Network:
    """Return a better network, by Adam with weight decay (Loshchilov & Hutter 2019).

    `only` names the one family whose expert may change.
    """
    stops = np.cumsum([weights.shape[1] for weights in start.first.values()])[:-1]
    standard = _standardising(np.vstack([draw().table[::7] for _ in range(WARM_STEPS)]), stops)
    begun = [np.concatenate(list(start.first.values()), axis=1) / PACKING, *start[1:]]
    changes, drifts, sizes = ([np.zeros_like(value) for value in begun] for _ in range(3))
    if not start.last.any():  # The units of a blank network would all learn the same.
        for layer, spread in (0, 1.5), (2, 1), (4, 0.25):
            shape = begun[layer].shape
            changes[layer] += rng.normal(0, spread * shape[1] ** -0.5, shape)

    def expert(family: int) -> list[Table]:
        own = [standard @ changes[0][family], *(change[family] for change in changes[1:])]
        return [value[family] + change for value, change in zip(begun, own, strict=True)]

    for step in range(1, n_steps + 1):
        stride = rate * min(step / WARM_STEPS, 1 - step / n_steps)
        for family, slopes in _slopes(draw(), expert).items():
            if only not in (None, family):
                continue
            slopes[0] = standard.T @ slopes[0]
            for layer, slope in enumerate(slopes):
                change, drift, size = (part[layer][family] for part in (changes, drifts, sizes))
                drift += 0.1 * (slope - drift) + 1e-20  # Arithmetic on tiny numbers is slow.
                size += 0.005 * (slope**2 + 1e-16 - size)
                change -= stride * (drift / np.sqrt(size) + DECAY * (change.ndim == 2) * change)
    first, *rest = map(np.stack, zip(*map(expert, range(len(start.last))), strict=True))
    by_topic = map(np.ascontiguousarray, np.split(first * PACKING, stops, axis=1))
    return Network(dict(zip(start.first, by_topic, strict=True)), *rest)


def _slopes(batch: Batch, expert: Callable[[int], list[Table]]) -> dict[int, list[Table]]:
    """Return the slope of the loss along each weight of each family's expert."""
    passes, outputs = {}, None
    for family in np.flatnonzero(np.bincount(batch.families)).tolist():
        rows = np.flatnonzero(batch.families == family)
        first, first_bias, second, second_bias, last, last_bias = expert(family)
        table = batch.table[rows].astype(np.float32)
        lower = np.maximum(table @ first + first_bias, 0)
        upper = np.maximum(lower @ second + second_bias, 0)
        if outputs is None:
            outputs = np.empty((len(batch.table), len(last_bias)), dtype=np.float32)
        outputs[rows] = upper @ last + last_bias
        passes[family] = rows, table, lower, upper, second, last
    if outputs is None:
        return {}
    at_outputs, slopes = batch.slope_at(outputs), {}
    at_outputs[np.abs(at_outputs) < 1e-9] = 0
    for family, (rows, table, lower, upper, second, last) in passes.items():
        top = at_outputs[rows]
        middle = top @ last.T * (upper > 0)
        bottom = middle @ second.T * (lower > 0)
        layers = (table, bottom), (lower, middle), (upper, top)
        slopes[family] = [one for x, slope in layers for one in (x.T @ slope, slope.sum(axis=0))]
    return slopes


def _standardising(sample: Packed, stops: Ints) -> sparse.csr_array:
    """Return the matrix that centres and scales each topic, by its first number, which is 1."""
    blocks = []
    for table in np.split(sample, stops, axis=1):
        mean, scale = np.zeros(table.shape[1]), np.full(table.shape[1], float(PACKING))
        if len(known := table[table[:, 0] > 0, 1:]):
            mean[1:], scale[1:] = known.mean(axis=0), known.std(axis=0) + PACKING / 5
        blocks.append(np.diag(1 / scale))
        blocks[-1][0] -= mean / scale / PACKING
    return sparse.csr_array(linalg.block_diag(*blocks), dtype=np.float32)


def averaged(networks: Sequence[Network]) -> Network:
    """Return the one wider network whose outputs are the mean of several."""
    first, first_bias, second, second_bias, last, last_bias = zip(*networks, strict=True)
    return Network(
        {topic: np.dstack([own[topic] for own in first]) for topic in first[0]},
        np.hstack(first_bias),
        np.stack([linalg.block_diag(*experts) for experts in zip(*second, strict=True)]),
        np.hstack(second_bias),
        np.hstack(last) / len(networks),
        np.mean(last_bias, axis=0),
    )
