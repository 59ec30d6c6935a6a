"""Fit a `Network` by gradient descent, in NumPy alone."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.linalg import block_diag

from movecleaner.arrays import Mask
from movecleaner.learning.case import Random
from movecleaner.weighing.network import Network, Table

Tables = Mapping[str, np.ndarray]
Batch = tuple[Sequence[Tables], Callable[[Table], Table]]

PACKING = 1024  # Units of packed evidence in one of its own.
SAMPLE_ROWS = 50
RATE, WARM_STEPS = 4e-3, 100
DECAY = 0.05  # Draws the weights towards zero, so that none rests on a few tracks.


class Descent:
    """Adam with weight decay (Loshchilov & Hutter 2019), on standardised evidence.

    Parameters
    ----------
    fields : mapping of str to tuple of str
        The names of each topic's numbers.
    sample : sequence of mapping of str to ndarray
        Some evidence, for the usual value and the spread of each number.
    sizes : tuple of int
        The units of the two hidden layers, and the outputs.
    """

    def __init__(
        self,
        fields: Mapping[str, tuple[str, ...]],
        sample: Sequence[Tables],
        sizes: tuple[int, int, int],
        rng: Random,
    ) -> None:
        self._maps, self._first = {}, {}
        for topic, names in fields.items():
            known = [t[topic][t[topic][:, 0] > 0][:SAMPLE_ROWS] for t in sample if topic in t]
            self._maps[topic] = _standardising(np.concatenate([np.zeros((0, len(names))), *known]))
            self._first[topic] = rng.normal(0, 0.08, (len(names), sizes[0])).astype(np.float32)
        self._second = rng.normal(0, sizes[0] ** -0.5, sizes[:2]).astype(np.float32)
        self._last = rng.normal(0, sizes[1] ** -0.5 / 4, sizes[1:]).astype(np.float32)
        self.biases = [np.zeros(size, dtype=np.float32) for size in sizes]

    def run(self, draw: Callable[[], Batch], n_steps: int) -> Network:
        """Descend, and return the network. A batch has its loss's slope at any outputs."""
        values = [*self._first.values(), self._second, self._last, *self.biases]
        drifts, sizes = ([np.zeros_like(value) for value in values] for _ in range(2))
        for step in range(1, n_steps + 1):
            rate = RATE * min(step / WARM_STEPS, 1 - step / n_steps)
            slopes = self._slopes(*draw())
            for value, slope, drift, size in zip(values, slopes, drifts, sizes, strict=True):
                drift += 0.1 * (slope - drift) + 1e-20
                size += 0.005 * (slope**2 + 1e-16 - size)
                value -= rate * (drift / np.sqrt(size) + DECAY * (value.ndim == 2) * value)
        first = {topic: self._maps[topic] @ w * PACKING for topic, w in self._first.items()}
        hidden, second, last = self.biases
        return Network(first, hidden, self._second, second, self._last, last)

    def _slopes(
        self, evidence: Sequence[Tables], slope_at: Callable[[Table], Table]
    ) -> list[Table]:
        counts = [len(next(iter(tables.values()))) for tables in evidence]
        heard, blocks = np.tile(self.biases[0], (sum(counts), 1)), self._blocks(evidence, counts)
        for topics, rows, table in blocks:
            heard[rows] += table @ np.vstack([self._maps[t] @ self._first[t] for t in topics])
        first = np.maximum(heard, 0, out=heard)
        second = np.maximum(first @ self._second + self.biases[1], 0)
        top = slope_at(second @ self._last + self.biases[2])
        top[np.abs(top) < 1e-9] = 0  # Arithmetic on tiny numbers is slow.
        middle = top @ self._last.T * (second > 0)
        bottom = middle @ self._second.T * (first > 0)
        of_first = {topic: np.zeros_like(weights) for topic, weights in self._first.items()}
        for topics, rows, table in blocks:
            stops = np.cumsum([len(self._maps[topic]) for topic in topics])
            for topic, raw in zip(topics, np.split(table.T @ bottom[rows], stops), strict=False):
                of_first[topic] = self._maps[topic].T @ raw
        of_biases = [slope.sum(axis=0) for slope in (bottom, middle, top)]
        return [*of_first.values(), first.T @ middle, second.T @ top, *of_biases]

    def _blocks(
        self, evidence: Sequence[Tables], counts: Sequence[int]
    ) -> list[tuple[list[str], slice | Mask, Table]]:
        """Return the topics that most tracks have as one table, for speed, and each other alone."""
        has = {topic: [topic in tables for tables in evidence] for topic in self._first}
        common = [topic for topic in has if 2 * sum(has[topic]) > len(evidence)]
        parts = [
            np.concatenate(
                [
                    tables[t] if t in tables else np.zeros((count, len(self._maps[t])), np.int16)
                    for t in common
                ],
                axis=1,
            )
            for tables, count in zip(evidence, counts, strict=True)
        ]
        blocks: list[tuple[list[str], slice | Mask, Table]] = []
        blocks.append((common, slice(None), np.concatenate(parts, dtype=np.float32)))
        for topic in has:
            if topic not in common and (found := [t[topic] for t in evidence if topic in t]):
                table = np.concatenate(found, dtype=np.float32)
                blocks.append(([topic], np.repeat(has[topic], counts), table))
        return blocks


def averaged(networks: Sequence[Network]) -> Network:
    """Return the one wider network whose outputs are the mean of several."""
    first, first_bias, second, second_bias, last, last_bias = zip(*networks, strict=True)
    return Network(
        {topic: np.hstack([own[topic] for own in first]) for topic in first[0]},
        np.concatenate(first_bias),
        block_diag(*second),
        np.concatenate(second_bias),
        np.vstack(last) / len(networks),
        np.mean(last_bias, axis=0),
    )


def packed(tables: Mapping[str, Table]) -> Tables:
    """Return evidence as small integers, which halves the memory that a fit needs."""
    most = np.iinfo(np.int16).max
    return {n: np.rint(t * PACKING).clip(-most, most).astype(np.int16) for n, t in tables.items()}


def _standardising(known: np.ndarray) -> Table:
    """Return the matrix that centres and scales a topic. Its first number, being 1, centres it."""
    mean, scale = np.zeros(known.shape[1]), np.full(known.shape[1], float(PACKING))
    if len(known):
        mean[1:], scale[1:] = known[:, 1:].mean(axis=0), known[:, 1:].std(axis=0) + PACKING / 5
    matrix = np.diag(1 / scale)
    matrix[0] -= mean / scale / PACKING
    return matrix.astype(np.float32)
