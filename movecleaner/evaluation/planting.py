"""Plant errors at known rows of a clean track."""

import logging
import zlib
from dataclasses import dataclass
from numbers import Real

import geopandas as gpd
import numpy as np
import shapely

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.checks import check_count, check_number
from movecleaner.errors import InputError
from movecleaner.tables import verdicts
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track

BURST_FIXES = (3, 15)
BLOCK_FIXES = (10, 100)
END_FIXES = (1, 5)
LONGEST_RUN_SHARE = 1 / 8  # Of the track, which must stay mostly true.
LONG_STEP_QUANTILE = 0.99
ERROR_RANGE_M = (100.0, 5e6)  # Clear of GPS noise, and short of the far side of the Earth.

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True)
class Recipe:
    """Which errors to plant in each track. See `gdf.move.plant_errors`."""

    spikes: float
    bursts: int
    blocks: int
    ends: bool
    size: tuple[float, float]
    size_m: tuple[float, float] | None
    random_state: int

    def __post_init__(self) -> None:
        if self.spikes != 0:
            check_number("spikes", self.spikes, below=0.3, unit="shares of the fixes")
        for name in ("bursts", "blocks", "random_state"):
            check_count(name, getattr(self, name), least=0)
        name, bounds = ("size", self.size) if self.size_m is None else ("size_m", self.size_m)
        is_pair = np.shape(bounds) == (2,) and all(isinstance(size, Real) for size in bounds)
        if not is_pair or not 0 < bounds[0] <= bounds[1] < np.inf:
            raise InputError(f"{name} is {bounds!r}. Give the smallest and the largest, above 0.")


def plant_errors(table: gpd.GeoDataFrame, recipe: Recipe) -> gpd.GeoDataFrame:
    """Return a copy of `table` with some fixes moved, and the column ``is_planted``."""
    if verdicts.has_verdicts(table):  # Errors that were there before would pass for good fixes.
        table = verdicts.without_verdicts(table[verdicts.is_kept(table)])
    study = split_tracks(table)
    if "is_planted" in table.columns:
        raise InputError("The table already has a column 'is_planted'. Start from the clean one.")
    is_planted = np.zeros(len(table), dtype=bool)
    lon, lat = study.lon.copy(), study.lat.copy()
    for track, rows in zip(study.tracks, study.rows, strict=True):
        metres, bearings = _Planter(track, recipe).plant()
        is_planted[rows] = metres > 0
        lon[rows], lat[rows], _ = WGS84.fwd(track.lon, track.lat, bearings, metres)
    points = table.geometry.array.copy()
    moved = gpd.points_from_xy(lon[is_planted], lat[is_planted], crs=4326).to_crs(table.crs)
    heights = points[is_planted].z
    with_heights = shapely.points(moved.x, moved.y, heights)
    points[is_planted] = np.where(np.isnan(heights), moved, with_heights)
    logger.info(f"Planted errors in {is_planted.sum():,} of {len(table):,} rows.")
    planted = table.assign(is_planted=is_planted)
    planted[table.geometry.name] = points
    planted.attrs.pop(verdicts.PROVENANCE, None)
    return planted


class _Planter:
    """Chooses the displacement of each fix of one track."""

    def __init__(self, track: Track, recipe: Recipe) -> None:
        self.track, self.recipe = track, recipe
        # Seeded by name, so that an animal gets the same errors whatever else the table holds.
        self.rng = np.random.default_rng([recipe.random_state, zlib.crc32(track.id.encode())])
        self.metres, self.bearings = np.zeros((2, len(track)))
        self.longest_run = int(LONGEST_RUN_SHARE * len(track))

    def plant(self) -> tuple[Floats, Floats]:
        n = len(self.track)
        if not self.longest_run:
            return self.metres, self.bearings
        if self.recipe.ends:
            self._move(np.arange(self._length(END_FIXES)), together=True)
            self._move(np.arange(n - self._length(END_FIXES), n), together=True)
        blocks = [(BLOCK_FIXES, True)] * self.recipe.blocks
        for bounds, together in blocks + [(BURST_FIXES, False)] * self.recipe.bursts:
            length = self._length(bounds)
            if len(starts := np.flatnonzero(self._is_free(length))):
                self._move(self.rng.choice(starts) + np.arange(length), together)
        free = np.flatnonzero(self._is_free(1))
        count = min(int(np.ceil(self.recipe.spikes * n)), len(free))
        self._move(self.rng.choice(free, count, replace=False), together=False)
        return self.metres, self.bearings

    def _length(self, bounds: tuple[int, int]) -> int:
        return min(int(self.rng.integers(*bounds, endpoint=True)), self.longest_run)

    def _is_free(self, length: int) -> Mask:
        """Return where a run can start, and leave a true fix on either side."""
        taken = np.concatenate([[0], np.cumsum(self.metres > 0)])
        return np.append(False, taken[length + 2 :] == taken[: -length - 2])

    def _move(self, fixes: Ints, together: bool) -> None:
        count = 1 if together else len(fixes)
        least, most = self.recipe.size if self.recipe.size_m is None else self.recipe.size_m
        sizes = np.exp(self.rng.uniform(np.log(least), np.log(most), count))
        if self.recipe.size_m is None:
            # Beside a gap the animal had more time, so an error must be larger to be one.
            lags_s = np.pad(self.track.lags_s, 1, mode="edge")
            lags_s = np.maximum(lags_s[fixes], lags_s[fixes + 1])
            gaps = (lags_s[[0, -1]].max() if together else lags_s) / self.track.typical_lag_s
            long_step_m = np.quantile(self.track.steps_m, LONG_STEP_QUANTILE)
            sizes = (sizes * long_step_m * np.maximum(gaps, 1)).clip(*ERROR_RANGE_M)
        self.metres[fixes], self.bearings[fixes] = sizes, self.rng.uniform(0, 360, count)
