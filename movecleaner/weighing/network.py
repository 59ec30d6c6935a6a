"""The fitted model: three small neural networks, in a file of plain arrays."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from movecleaner.kernel import kernel

Table: TypeAlias = NDArray[np.float32]

SHIPPED = Path(__file__).with_name("model.npz")
FORMAT_VERSION = 1
LAYERS = ("first_bias", "second", "second_bias", "last", "last_bias")


class Network(NamedTuple):
    """Two hidden layers. The first has weights for each topic, so that any topic may be absent."""

    first: Mapping[str, Table]
    first_bias: Table
    second: Table
    second_bias: Table
    last: Table
    last_bias: Table

    def hear(self, topic: str, table: Table) -> Table:
        """Return what a topic's evidence adds to the first layer."""
        heard = np.zeros((len(table), len(self.first_bias)), dtype=np.float32)
        _add_product(heard, table, self.first[topic])
        return heard

    def conclude(self, heard: Table) -> Table:
        """Return the outputs, from the sum of what was heard."""
        return _conclude(heard, *self[1:])

    def __call__(self, tables: Mapping[str, Table]) -> Table:
        rows = len(next(iter(tables.values())))
        heard = np.zeros((rows, len(self.first_bias)), dtype=np.float32)
        for topic, table in tables.items():
            _add_product(heard, table, self.first[topic])
        return self.conclude(heard)


class Model(NamedTuple):
    """All that was learned from simulated studies.

    Attributes
    ----------
    name : str
        Made from the weights, so that the provenance says exactly which they were.
    screen : Network
        A run's log odds at a first look, from its shape and speed.
    judge : Network
        A run's log odds from all the evidence, followed by a score for each class.
    radius : Network
        The log of the distance that holds 95% of the errors of fixes like this one.
    """

    name: str
    screen: Network
    judge: Network
    radius: Network

    @classmethod
    def of(cls, screen: Network, judge: Network, radius: Network) -> "Model":
        """Return the model of these networks."""
        unnamed, digest = cls("", screen, judge, radius), hashlib.sha256()
        for _, weights in sorted(unnamed._arrays().items()):
            digest.update(weights.tobytes())
        return unnamed._replace(name=f"cascade-{digest.hexdigest()[:8]}")

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Open a file that `save` wrote. It holds numbers only, so no code can run."""
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: file[name].astype(np.float32) for name in file}
        networks = []
        for role in cls._fields[1:]:
            prefix = f"{role}.first."
            first = {n.removeprefix(prefix): w for n, w in arrays.items() if n.startswith(prefix)}
            networks.append(Network(first, *(arrays[f"{role}.{layer}"] for layer in LAYERS)))
        return cls.of(*networks)

    def save(self, path: Path) -> None:
        """Write the weights."""
        np.savez_compressed(path, allow_pickle=False, format=FORMAT_VERSION, **self._arrays())

    def _arrays(self) -> dict[str, Table]:
        arrays: dict[str, Table] = {}
        for role, network in zip(self._fields[1:], self[1:], strict=True):
            arrays |= {f"{role}.first.{topic}": w for topic, w in network.first.items()}
            arrays |= {f"{role}.{layer}": getattr(network, layer) for layer in LAYERS}
        return arrays


@cache
def shipped_model() -> Model:
    """Return the model that comes with movecleaner."""
    return Model.load(SHIPPED)


# BLAS would start threads for these small products, and its sums depend on how many.
@kernel
def _add_product(total: Table, table: Table, weights: Table) -> None:
    n_inputs, n_units = weights.shape
    if table.shape[1] != n_inputs:
        raise ValueError("The model was fitted to other evidence than this version measures.")
    for row in range(len(table)):
        for k in range(0, n_inputs - 3, 4):  # Four at a time, to store each sum less often.
            a, b, c, d = table[row, k], table[row, k + 1], table[row, k + 2], table[row, k + 3]
            for unit in range(n_units):
                some = a * weights[k, unit] + b * weights[k + 1, unit]
                total[row, unit] += some + c * weights[k + 2, unit] + d * weights[k + 3, unit]
        for k in range(n_inputs - n_inputs % 4, n_inputs):
            for unit in range(n_units):
                total[row, unit] += table[row, k] * weights[k, unit]


@kernel
def _layer(inputs: Table, bias: Table, weights: Table) -> Table:
    active = np.empty(inputs.shape, dtype=np.float32)
    for row in range(len(inputs)):
        for unit in range(len(bias)):
            active[row, unit] = max(inputs[row, unit] + bias[unit], np.float32(0))
    outputs = np.zeros((len(inputs), weights.shape[1]), dtype=np.float32)
    _add_product(outputs, active, weights)
    return outputs


def _conclude(
    heard: Table, first_bias: Table, second: Table, second_bias: Table, last: Table, bias: Table
) -> Table:
    return _layer(_layer(heard, first_bias, second), second_bias, last) + bias
