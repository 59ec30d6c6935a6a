"""The cells in which an animal may be."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints
from movecleaner.light.sky import zenith


class Box(NamedTuple):
    """A block of cells. Its columns run on past the grid's ends, as longitude does."""

    rows: Ints
    columns: Ints


def wrap(lon: Floats) -> Floats:
    """Return longitudes from -180 to 180."""
    return (lon + 180) % 360 - 180


@dataclass(frozen=True)
class Grid:
    """Cells over the whole earth. Column 0 and `start_row` are centred on the start."""

    start: tuple[float, float]
    n_columns: int

    @classmethod
    def of(cls, start: tuple[float, float], resolution: float) -> Self:
        """Return the grid whose cells are nearest to `resolution` degrees."""
        return cls(start, round(360 / resolution))

    @property
    def size(self) -> float:
        """A cell's side in degrees."""
        return 360 / self.n_columns

    @property
    def start_row(self) -> int:
        """The row of the start, counted from the south."""
        return int((self.start[1] + 90 - 1e-6) // self.size)

    @cached_property
    def lat(self) -> Floats:
        """The latitude of each row."""
        return np.arange(self.start[1] - self.start_row * self.size, 90 - 1e-6, self.size)

    @property
    def whole(self) -> Box:
        """Every cell."""
        return Box(np.arange(len(self.lat)), np.arange(self.n_columns))

    def lon(self, columns: Ints) -> Floats:
        """Return the longitudes of columns, unwrapped."""
        return self.start[0] + columns * self.size

    def places(self, box: Box) -> Floats:
        """Return the unit vector of each cell of a box."""
        return zenith(self.lon(box.columns), self.lat[box.rows, None])

    def cut(self, values: NDArray[Any], box: Box) -> NDArray[Any]:
        """Return a box's part of an array over the whole grid."""
        return values[np.ix_(box.rows, box.columns % self.n_columns)]

    def box(self, west: float, south: float, east: float, north: float) -> Box:
        """Return the cells that cover these bounds. `east` may run past 180."""
        first, last = (round((lon - self.start[0]) / self.size) for lon in (west, east))
        low, high = (np.abs(self.lat - lat).argmin() for lat in (south, north))
        return Box(np.arange(low, high + 1), np.arange(first, last + 1)[: self.n_columns])
