"""Forward-backward smoothing over position and lasting shade, on finer and finer grids.

Lasting shade is what a habitat or a season adds to every twilight's lateness, in degrees. It looks
just like a change of latitude, except that it does not follow the sun's declination. Carrying it
as a hidden state lets every stationary period calibrate the logger, and widens the intervals
where none does. Between grids, the sensor and the animal's habits are learned afresh.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats
from scipy.linalg import expm
from scipy.special import ndtr

from movecleaner.arrays import Floats, Mask, runs
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Box, Grid, coarsen, wrap
from movecleaner.light.movement import Movement, Step
from movecleaner.light.response import learn_response
from movecleaner.light.sky import elevation_deg
from movecleaner.tracks.parallel import Progress

MAX_SHADE = 2.4
SHADE_SD = 0.6  # Of lasting shade: about a factor of two in light.
SHADE_DRIFT_SD = 0.05  # In a day.
SHADE_JUMP = 0.005  # The daily chance of another habitat altogether.
LOST = 1e-30  # Added to every cell, in case one day's box is out of reach of the next.

# Cell size and step of lasting shade, in degrees. The first pass searches the whole earth.
ROUGH_PASSES = [(3.0, 0.8)] + 5 * [(1.0, 0.4)]
FINE_SHADE_STEP = 0.2
# The next pass searches all but this share of a day's posterior, and a margin in degrees.
TAIL, MARGIN = 0.001, 3.0
MAX_AREA = 3000.0  # Square degrees. A vaguer day gains nothing from a finer grid.
TRAVEL = stats.gamma(0.7, scale=350)  # In km. Most days of travel are short, and a few very long.
FIRST_REST = 0.7  # The share of days without travel, until the track has shown its own.
MAX_REST = 0.97
WELL_PLACED_DEG = 2.0  # Only twilights whose sun is known this well can teach the response.
MIN_DAYS = 4


@dataclass(frozen=True)
class Day:
    """One day's posterior."""

    grid: Grid
    box: Box
    probability: Floats  # Of each cell of the box.
    shade: float
    rested: float  # The probability that the animal took no step since the day before.

    @cached_property
    def mean(self) -> Floats:
        """The mean of the cells' unit vectors. It is shorter, the more they are spread."""
        return np.tensordot(self.probability, self.grid.places(self.box), 2)

    @property
    def place(self) -> Floats:
        """The mean position, as a unit vector."""
        return self.mean / np.linalg.norm(self.mean)

    def quantiles(self, shares: Sequence[float], blur: float = 0.0) -> tuple[Floats, Floats]:
        """Return quantiles of longitude (unwrapped) and latitude, with a normal error added."""
        centre = np.degrees(np.arctan2(self.mean[1], self.mean[0]))
        lon = centre + wrap(self.grid.lon(self.box.columns) - centre)
        found, beyond = [], self.grid.size + 3 * blur
        for axis, cells in enumerate([lon, self.grid.lat[self.box.rows]]):
            points = np.linspace(cells.min() - beyond, cells.max() + beyond, 4 * len(cells) + 21)
            gap = (points[:, None] - cells) / np.hypot(blur, self.grid.size / np.sqrt(12))
            found.append(np.interp(shares, ndtr(gap) @ self.probability.sum(axis), points))
        return found[0], np.clip(found[1], -90, 90)


def _shade_chain(step: float) -> tuple[Floats, Floats, Floats]:
    """Return the shades, their long-run shares, and the daily chance of each change."""
    shades = np.linspace(-MAX_SHADE, MAX_SHADE, 2 * round(MAX_SHADE / step) + 1)
    shares = (1 + (shades / SHADE_SD) ** 2 / 4) ** -2.5
    shares /= shares.sum()
    beside = np.eye(len(shades), k=1) + np.eye(len(shades), k=-1)
    rates = beside * np.sqrt(shares / shares[:, None]) * (SHADE_DRIFT_SD / step) ** 2 / 2
    rates += SHADE_JUMP * shares
    return shades, shares, expm(rates - np.diag(rates.sum(axis=1)))


def _smooth(
    evidence: Evidence,
    movement: Movement,
    boxes: Mapping[int, Box],
    rest: Floats,
    shade_step: float,
    tick: Callable[[int], None],
) -> list[Day]:
    """Return the posterior of each of a run of days over its box, given the whole run.

    `rest` is the chance that the animal took no step before each day. `tick` counts two a day.
    """
    grid = movement.grid
    shades, shares, change = _shade_chain(shade_step)
    blur = grid.size / np.sqrt(12)
    filtered: list[Floats] = []
    likelihoods = []
    for day, box in boxes.items():
        allowed = grid.cut(movement.allowed, box)[..., None]
        likelihoods.append(allowed * evidence.likelihood(day, grid.places(box), shades, blur))
        prior = shares
        if filtered:
            last = filtered[-1] @ change
            prior = (1 - rest[day]) * movement.forward(last, boxes[day - 1], box)
            prior += rest[day] * movement.resting(last, boxes[day - 1], box)
        joint = (prior + LOST) * likelihoods[-1]
        filtered.append((joint / joint.sum()).astype(np.float32))
        tick(1)

    days = []
    later = np.ones(filtered[-1].shape)
    for day, box in reversed(list(boxes.items())):
        joint = filtered.pop() * later
        joint /= joint.sum()
        rested = 0.0
        if filtered:
            ahead = (later * likelihoods.pop()) @ change.T
            still = rest[day] * movement.resting(ahead, box, boxes[day - 1])
            later = still + (1 - rest[day]) * movement.backward(ahead, box, boxes[day - 1]) + LOST
            rested = float(np.sum(filtered[-1] * still) / np.sum(filtered[-1] * later))
            later /= later.max()
        days.append(Day(grid, box, joint.sum(axis=2), joint.sum(axis=(0, 1)) @ shades, rested))
        tick(1)
    return days[::-1]


def _box_around(day: Day, grid: Grid) -> Box:
    (west, east), (south, north) = day.quantiles([TAIL, 1 - TAIL])
    return grid.box(west - MARGIN, south - MARGIN, east + MARGIN, north + MARGIN)


def _relearn(evidence: Evidence, days: Sequence[Day]) -> Evidence:
    """Learn the response again, from the whole track."""
    twilights = evidence.twilights
    places = np.array([day.place for day in days])
    # The variance that each day's position gives the sun's height. Only its east-west part is
    # taken, as lasting shade makes up for what latitude changes.
    variance = np.empty(len(days))
    for i, day in enumerate(days):
        dawn, dusk = twilights.sun[i, :, 0]
        heights = (day.grid.places(day.box) - day.mean) @ (dawn - dusk) / 2
        variance[i] = np.degrees(1) ** 2 * np.tensordot(day.probability, heights**2, 2)
    used = twilights.seen.all(axis=(1, 2)) & (variance < WELL_PLACED_DEG**2)
    evidence = replace(evidence, guess=places)
    if used.sum() < MIN_DAYS:
        return evidence
    shade = np.array([day.shade for day in days])
    shade -= shade[used].mean()
    elevation = elevation_deg(twilights.sun, places[:, None, None]) - shade[:, None, None]
    # Take out the likely part of the lateness that dawn and dusk share.
    old, shared = evidence.response, evidence.shared_sd[used] ** 2
    lateness = old.split(elevation[used], np.ones(elevation.shape[2], dtype=bool))[0].mean(axis=1)
    part = shared / (shared + old.early_sd * old.late_sd / 2)
    elevation[used] -= (part * (lateness - np.median(lateness)))[:, None, None]
    variance[used] += (1 - part) * shared
    # A cell's size blurs the next pass anyway.
    hidden = max(np.median(variance[used]) - days[0].grid.size ** 2 / 12, 0)
    response = learn_response(np.concatenate(elevation[used]), hidden**0.5)
    return replace(evidence, response=response)


def _rest(days: Sequence[Day], lit: Mask) -> Floats:
    """Return the chance of a day without travel. Where no light shows it, none is assumed."""
    watched = lit | np.roll(lit, 1)
    rested = [day.rested for day, seen in zip(days, watched, strict=False) if seen]
    return np.where(watched, min(float(np.mean([FIRST_REST, *rested[1:]])), MAX_REST), 0.0)


def estimate(
    evidence: Evidence,
    fine: Grid,
    allowed: Mask,
    sites: Mapping[int, tuple[float, float]],
    step: Step | None,
    tolerance_km: float,
    progress: Progress | None,
) -> tuple[list[Day], Evidence]:
    """Return each day's posterior on the `fine` grid, and the evidence as last learned.

    `sites` are the known longitude and latitude of some days.
    """
    passes = [(Grid.of(fine.start, max(size, fine.size)), shade) for size, shade in ROUGH_PASSES]
    passes.append((fine, FINE_SHADE_STEP))
    n_days = len(evidence.twilights.noon)
    done, total = 0, 2 * len(passes) * n_days

    def tick(work: int) -> None:
        nonlocal done
        done += work
        if progress:
            progress(done, total)

    lit = (evidence.twilights.count > 0) | evidence.twilights.in_cavity
    days: list[Day] = []
    movement = None
    for grid, shade_step in passes:
        if movement is None or movement.grid != grid:
            cells = coarsen(allowed, fine, grid)
            for site in set(sites.values()):
                rows, columns = grid.box(*site, *site)
                cells[rows, columns % grid.n_columns] = True
            movement = Movement(grid, cells, step or TRAVEL.pdf, tolerance_km)
        if days:
            evidence = _relearn(evidence, days)
        boxes = [_box_around(day, grid) for day in days] or [grid.whole] * n_days
        for day, site in sites.items():
            boxes[day] = grid.box(*site, *site)
        rest = np.zeros(len(lit)) if step else _rest(days, lit)
        area = np.array([len(box.rows) * len(box.columns) for box in boxes]) * grid.size**2
        refined = area <= (MAX_AREA if days else np.inf)
        for first, stop in zip(*runs(refined), strict=True):
            run = {day: boxes[day] for day in range(first, stop)}
            days[first:stop] = _smooth(evidence, movement, run, rest, shade_step, tick)
        tick(2 * int(np.sum(~refined)))
    return days, evidence
