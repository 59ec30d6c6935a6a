"""Forward-backward smoothing over position and lasting shade.

Lasting shade is what a habitat or a season adds to every twilight's lateness, in degrees. It looks
just like a change of latitude, except that it does not follow the sun's declination. Carrying it
as a hidden state lets every stationary period calibrate the logger, and widens the intervals
where none does.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import expm
from scipy.special import ndtr

from movecleaner.arrays import Floats
from movecleaner.light.evidence import Evidence
from movecleaner.light.grid import Box, Grid
from movecleaner.light.movement import Movement

MAX_SHADE = 2.4
SHADE_SD = 0.6  # Of lasting shade: about a factor of two in light.
SHADE_DRIFT_SD = 0.05  # In a day.
SHADE_JUMP = 0.005  # The daily chance of another habitat altogether.
LOST = 1e-30  # Added to every cell, in case one day's box is out of reach of the next.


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

    def _marginals(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        lon, by_lon = self.grid.lon(self.box.columns), self.probability.sum(axis=0)
        centre = np.degrees(np.arctan2(self.mean[1], self.mean[0]))
        lon = centre + (lon - centre + 180) % 360 - 180
        order = lon.argsort()
        return (lon[order], by_lon[order]), (self.grid.lat[self.box.rows], self.probability.sum(1))

    def quantiles(self, shares: Sequence[float], blur: float = 0.0) -> tuple[Floats, Floats]:
        """Return quantiles of longitude (unwrapped) and latitude, with a normal error added."""
        found = []
        for centres, probability in self._marginals():
            half = self.grid.size / 2
            beyond = 2 * half + 3 * blur
            points = np.linspace(centres[0] - beyond, centres[-1] + beyond, 4 * len(centres) + 21)
            gap = (points[:, None] - centres) / np.hypot(blur, half / np.sqrt(3))
            found.append(np.interp(shares, ndtr(gap) @ probability, points))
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


def smooth(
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
