"""A small neural network, which turns rows of evidence into numbers."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Ints
from movecleaner.kernel import kernel

Table: TypeAlias = NDArray[np.float32]


class Network(NamedTuple):
    """Two hidden layers. The first has weights for each topic, so that any topic may be absent.

    Each family of runs has an expert of its own, along the first axis of every array.
    """

    first: Mapping[str, Table]
    first_bias: Table
    second: Table
    second_bias: Table
    last: Table
    last_bias: Table

    def hear(self, tables: Mapping[str, Table], families: Ints) -> Table:
        """Return what the evidence of some topics adds to the first layer."""
        heard = np.zeros((len(families), self.first_bias.shape[1]), dtype=np.float32)
        for topic, table in tables.items():
            _add_product(heard, table, self.first[topic], families)
        return heard

    def conclude(self, heard: Table, families: Ints) -> Table:
        """Return the outputs, from the sum of what was heard."""
        hidden = _layer(heard, self.first_bias, self.second, families)
        return _layer(hidden, self.second_bias, self.last, families) + self.last_bias[families]

    def __call__(self, tables: Mapping[str, Table], families: Ints) -> Table:
        return self.conclude(self.hear(tables, families), families)


# BLAS would start threads for these small products, and its sums depend on how many.
@kernel
def _add_product(total: Table, table: Table, experts: Table, families: Ints) -> None:
    _, n_inputs, n_units = experts.shape
    if table.shape[1] != n_inputs:
        raise ValueError("The model was fitted to other evidence than this version measures.")
    for row in range(len(table)):
        own = families[row]
        for k in range(0, n_inputs - 3, 4):  # Four at a time, to store each sum less often.
            a, b, c, d = table[row, k], table[row, k + 1], table[row, k + 2], table[row, k + 3]
            for unit in range(n_units):
                some = a * experts[own, k, unit] + b * experts[own, k + 1, unit]
                more = c * experts[own, k + 2, unit] + d * experts[own, k + 3, unit]
                total[row, unit] += some + more
        for k in range(n_inputs - n_inputs % 4, n_inputs):
            for unit in range(n_units):
                total[row, unit] += table[row, k] * experts[own, k, unit]


def _layer(inputs: Table, bias: Table, experts: Table, families: Ints) -> Table:
    active = bias.take(families, axis=0)
    active += inputs
    outputs = np.zeros((len(inputs), experts.shape[2]), dtype=np.float32)
    _add_product(outputs, np.maximum(active, 0, out=active), experts, families)
    return outputs
