"""A day's movement between the cells of a grid.

The chance of a step depends on two latitudes and one difference of longitude. Along each parallel
it is therefore a convolution, which a Fourier transform makes cheap.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from movecleaner.arrays import Floats, Mask
from movecleaner.errors import InputError
from movecleaner.kernel import kernel
from movecleaner.light.grid import RADIUS_KM, Box, Grid

Step: TypeAlias = Callable[[Floats], ArrayLike]  # Density of a day's distance, in km.

ROUNDING = 1e-13  # The transform leaves noise below this share of the largest value.


@kernel
def _mix_rows(spectra: Floats, source: Floats, row: int, out: Floats, out_row: int) -> None:
    """Add each row of `source` to the rows of `out` within its reach, one wavenumber at a time."""
    reach = spectra.shape[1] // 2
    for i in range(source.shape[0]):
        level = row + i - out_row
        for j in range(max(level - reach, 0), min(level + reach + 1, out.shape[0])):
            for wave in range(source.shape[1]):
                weight = spectra[row + i, j - level + reach, wave]
                for k in range(source.shape[2]):
                    out[j, wave, k] += weight * source[i, wave, k]


def _step_shares(step: Step, tolerance_km: float) -> tuple[Floats, Floats]:
    """Return distances, and the share of steps that are shorter than each."""
    # Spaced by ratio, from far below any cell, because a gamma density is infinite at zero.
    edges = np.concatenate([np.geomspace(1e-30, 1, 600)[:-1], np.geomspace(1, tolerance_km, 600)])
    middles = np.sqrt(edges[1:] * edges[:-1])
    try:
        density = np.broadcast_to(np.asarray(step(middles), float), middles.shape)
    except (TypeError, ValueError):  # Written for one distance at a time.
        density = np.vectorize(step, otypes=[float])(middles)
    if not (np.isfinite(density).all() and density.min() >= 0 and density.max() > 0):
        raise InputError(
            "step must turn distances in km into finite densities, none negative and some "
            f"positive, up to {tolerance_km:g} km. Give the density itself, not its logarithm."
        )
    shares = np.cumsum(density * middles * np.diff(np.log(edges)))
    return edges[1:], shares / shares[-1]


def _chances(grid: Grid, step: Step, tolerance_km: float) -> tuple[float, Floats]:
    """Return the chance that a step stays in its cell, and the relative chances of the others.

    Their axes are the row of departure, the change of row, and the columns crossed.
    """
    side_km = np.radians(grid.size) * RADIUS_KM
    distances, shares = _step_shares(step, tolerance_km)
    mean_up_to = np.cumsum((1 - shares) * np.diff(distances, prepend=0))

    def beyond(ring_km: Floats) -> Floats:
        """Share of steps that pass a ring of cells. Even a short one leaves its cell at times."""
        inner, outer = (np.interp(ring_km + km, distances, mean_up_to) for km in (0, side_km))
        return (outer - inner) / side_km

    reach = min(int(tolerance_km / side_km) + 1, len(grid.lat))
    across = np.radians(grid.size) * np.arange(grid.n_columns // 2 + 1)
    chances = np.empty((len(grid.lat), 2 * reach + 1, len(across)))
    for row, lat in enumerate(np.radians(grid.lat)):
        to_lat = lat + np.radians(grid.size) * np.arange(-reach, reach + 1)[:, None]
        cosine = np.sin(lat) * np.sin(to_lat) + np.cos(lat) * np.cos(to_lat) * np.cos(across)
        km = np.maximum(RADIUS_KM * np.arccos(np.clip(cosine, -1, 1)), side_km / 2)
        inner_km = np.maximum(km - side_km, 0)
        ring = np.maximum(beyond(inner_km) - beyond(inner_km + side_km), 0)
        chances[row] = ring / km * np.maximum(np.cos(to_lat), 0)  # The cell's part of its ring.
    chances[:, reach, 0] = 0
    return 1 - float(beyond(np.zeros(1))[0]), chances


class Movement:
    """Carries probabilities, with axes row, column and shade, from one day's box to the next."""

    def __init__(self, grid: Grid, allowed: Mask, step: Step, tolerance_km: float) -> None:
        self.grid, self.allowed = grid, allowed
        self._stay, self._chances = _chances(grid, step, tolerance_km)
        self._spectra: dict[tuple[int, bool], Floats] = {}

        # A step that is taken ends in an allowed cell, so that coasts neither repel nor attract.
        open_to = self._spread(allowed[..., None].astype(float), grid.whole, grid.whole, True)
        self._leave = np.divide(1 - self._stay, open_to, np.zeros_like(open_to), where=open_to > 0)
        self._spectra.clear()

    def _spectrum(self, length: int, backward: bool) -> Floats:
        if (length, backward) not in self._spectra:
            offset = np.minimum(np.arange(length), length - np.arange(length))
            n_rows, n_band, _ = self._chances.shape
            spectra = np.zeros((n_rows, n_band, length // 2 + 1))
            for band in range(n_band):
                waves = fft.rfft(self._chances[:, band, offset]).real
                if backward:  # The same steps, listed by the row in which they end.
                    spectra[:, -1 - band] = np.roll(waves, band - n_band // 2, axis=0)
                else:
                    spectra[:, band] = waves
            self._spectra[length, backward] = spectra
        return self._spectra[length, backward]

    def _spread(self, values: Floats, source: Box, target: Box, backward: bool) -> Floats:
        n = self.grid.n_columns
        # How many columns east of the source the target begins, the shorter way round.
        shift = int((target.columns[0] - source.columns[0] + n // 2) % n - n // 2)
        farthest = max(shift + len(target.columns), len(source.columns) - shift)
        # Few lengths, so that few spectra are kept.
        lengths = (size << power for power in range(3, 12) for size in (2, 3))
        length = min(next(size for size in lengths if size >= 2 * farthest), n)
        waves = fft.rfft(values, length, axis=1)
        mixed = np.zeros((len(target.rows), *waves.shape[1:]), dtype=complex)
        spectra = self._spectrum(length, backward)
        _mix_rows(spectra, waves.view(float), source.rows[0], mixed.view(float), target.rows[0])
        spread = fft.irfft(mixed, length, axis=1)
        spread[spread < ROUNDING * spread.max()] = 0
        return spread[:, (shift + np.arange(len(target.columns))) % length]

    def resting(self, values: Floats, source: Box, target: Box) -> Floats:
        """Return `values`, unmoved, on the target box."""
        out = np.zeros((len(target.rows), len(target.columns), values.shape[2]))
        rows = target.rows - source.rows[0]
        columns = (target.columns - source.columns[0]) % self.grid.n_columns
        in_rows, in_columns = (rows >= 0) & (rows < len(source.rows)), columns < len(source.columns)
        out[np.ix_(in_rows, in_columns)] = values[np.ix_(rows[in_rows], columns[in_columns])]
        return out

    def forward(self, values: Floats, today: Box, tomorrow: Box) -> Floats:
        """Return tomorrow's probabilities, given today's."""
        moved = self._spread(values * self.grid.cut(self._leave, today), today, tomorrow, False)
        allowed = self.grid.cut(self.allowed, tomorrow)[..., None]
        return (moved + self._stay * self.resting(values, today, tomorrow)) * allowed

    def backward(self, values: Floats, tomorrow: Box, today: Box) -> Floats:
        """Return the mean of tomorrow's `values`, from each of today's cells."""
        values = values * self.grid.cut(self.allowed, tomorrow)[..., None]
        moved = self._spread(values, tomorrow, today, True) * self.grid.cut(self._leave, today)
        return moved + self._stay * self.resting(values, tomorrow, today)
