"""Smooth on finer and finer grids, learning the sensor and the animal's habits in between."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from movecleaner.arrays import Floats, Mask, runs
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Box, Grid
from movecleaner.light.masks import coarsen
from movecleaner.light.movement import Movement, Step
from movecleaner.light.response import learn_response
from movecleaner.light.sky import elevation_deg
from movecleaner.light.smoother import Day, smooth
from movecleaner.tracks.parallel import Progress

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


def _boxes(grid: Grid, days: Sequence[Day]) -> list[Box]:
    boxes = []
    for day in days:
        (west, east), (south, north) = day.quantiles([TAIL, 1 - TAIL])
        boxes.append(grid.box(west - MARGIN, south - MARGIN, east + MARGIN, north + MARGIN))
    return boxes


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
        boxes = _boxes(grid, days) if days else [grid.whole] * n_days
        for day, site in sites.items():
            boxes[day] = grid.box(*site, *site)
        rest = np.zeros(len(lit)) if step else _rest(days, lit)
        area = np.array([len(box.rows) * len(box.columns) for box in boxes]) * grid.size**2
        refined = area <= (MAX_AREA if days else np.inf)
        for first, stop in zip(*runs(refined), strict=True):
            run = {day: boxes[day] for day in range(first, stop)}
            days[first:stop] = smooth(evidence, movement, run, rest, shade_step, tick)
        tick(2 * int(np.sum(~refined)))
    return days, evidence
