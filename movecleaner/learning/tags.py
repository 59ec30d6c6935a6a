"""What receivers make of an animal's positions: GPS, Argos and cell towers, with their reports."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.learning.case import Case, Random, heading, log_uniform, moved, scatter
from movecleaner.tables.quality import ARGOS_CLASSES

ARGOS_SCALES_M = np.array([220, 380, 750, 2000, 1300, 2300, 10_000])  # As `ARGOS_CLASSES`.


class TagErrors(NamedTuple):
    """A tag's errors, in order, with its reports. Its ``height_m`` holds the heights' errors."""

    offsets_m: NDArray[np.complex128]
    quality: dict[str, NDArray[Any]]

    def stretch(self, n_fixes: int, rng: Random) -> "TagErrors":
        """Return some errors in a row, turned any way, and now and then larger or smaller."""
        rows = (rng.integers(len(self.offsets_m)) + np.arange(n_fixes)) % len(self.offsets_m)
        factor = heading(rng) * (log_uniform(rng, 0.6, 2.5) if rng.random() < 0.4 else 1)
        return TagErrors(factor * self.offsets_m[rows], self.take(rows).quality)

    def take(self, rows: Ints | Mask) -> "TagErrors":
        """Return some of the errors."""
        return TagErrors(self.offsets_m[rows], {n: v[rows] for n, v in self.quality.items()})


def _persistent(noise: NDArray[Any], memory: float) -> NDArray[Any]:
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)


def _landscape(case: Case, wavelengths_m: Floats, rng: Random) -> Floats:
    """Return a row of waves over the ground for each wavelength."""
    lon, lat = case.truth.T
    ground_m = 111e3 * (np.unwrap(lon, period=360) * np.cos(np.radians(lat[0])) + 1j * lat)
    along_m = (heading(rng, len(wavelengths_m))[:, None] * ground_m).real
    return np.sin(along_m / wavelengths_m[:, None] + rng.uniform(0, 7, (len(wavelengths_m), 1)))


def invented_gps(case: Case, rng: Random, **make: float) -> TagErrors:
    """Reception comes and goes. Errors grow with it, and each column tells of it well or badly.

    `make` may fix the ``noise_m``, the ``rate`` of gross errors or the ``power`` of their tail.
    """
    n, by_place = len(case), rng.choice([0, 0.4, 0.7])
    reception = np.sqrt(1 - by_place**2) * _persistent(rng.normal(size=n), rng.uniform(0, 0.95))
    reception += by_place * _landscape(case, np.array([150.0, 1500.0]), rng).sum(axis=0)
    tails = np.sqrt((df := rng.uniform(2, 8)) / rng.chisquare(df, n))
    noise_m = make.get("noise_m", log_uniform(rng, 1.5, 20))
    size_m = noise_m * np.exp(rng.uniform(0.1, 0.8) * reception) * tails
    off_m = size_m * _persistent(scatter(rng, n), rng.choice([0, 0, 0.5, 0.9]))
    up_m = size_m * rng.uniform(0.7, 2.5) * rng.normal(size=n)

    weight = np.exp(rng.uniform(0.3, 2.5) * reception)
    rate = log_uniform(rng, 5e-4, 0.07) * (rng.random() < 0.85)
    ending, power, lift = rng.uniform(0.4, 0.95), rng.uniform(0.6, 2), rng.choice([0, 0.3, 1, 1, 3])
    rate, power = make.get("rate", rate), make.get("power", power)
    is_gross, shows = np.zeros(n, dtype=bool), rng.uniform(0.4, 1.2)
    for first in np.flatnonzero(rng.random(n) < rate * weight / weight.mean()):
        rows = slice(first, first + rng.geometric(ending))
        count, metres = len(off_m[rows]), min(130 * (1 + rng.pareto(power)), 3e6)
        growth = rng.lognormal(0, rng.choice([0.03, 0.2, 0.6]), count)
        off_m[rows] += (
            metres * growth * (heading(rng) + rng.choice([0, 0.1, 0.3, 1]) * scatter(rng, count))
        )
        up_m[rows] += metres * growth * lift * rng.normal(0.3, 1) * (rng.random() < shows)
        reception[rows], is_gross[rows] = np.maximum(reception[rows], reception[first] - 0.5), True

    def blurred() -> Floats:
        share = rng.uniform(0.1, 0.98)
        alarm = rng.choice([0, 0, 1, 2]) * is_gross * rng.random(n)
        return share * reception + np.sqrt(1 - share**2) * rng.normal(size=n) + alarm

    satellites = np.round(rng.uniform(4.5, 14) - rng.uniform(0.8, 2.8) * blurred())
    satellites = satellites.clip(rng.choice([3, 3, 4]), 30)
    dop = (rng.uniform(0.4, 1) + np.exp(rng.uniform(0.3, 1.3) * blurred())).round(
        rng.choice([0, 1, 1, 2])
    )
    stated_m = log_uniform(rng, 3, 20) * np.exp(rng.uniform(0.3, 1) * blurred())
    quality = {
        "dop": dop.clip(0.5, rng.choice([10, 25.5, 500])),
        "satellites": satellites,
        "fix_type": np.where(satellites <= satellites.min() + (rng.random() < 0.2), 2.0, 3.0),
        "time_to_fix_s": (30 * np.exp(0.6 * blurred())).round().clip(1, rng.choice([60, 180])),
        "error_m": stated_m + rng.choice([0, 0.03, 0.3]) * np.abs(off_m) * rng.lognormal(size=n),
        "residual": (np.exp(1.5 * blurred()) / 2).round(1) + 0.1,
        "height_m": up_m,
    }
    rare = {"residual": 0.1, "fix_type": 0.5, "time_to_fix_s": 0.5, "error_m": 0.5}
    return TagErrors(off_m, {n: v for n, v in quality.items() if rng.random() < rare.get(n, 1)})


def heights_m(case: Case, rng: Random) -> Floats:
    """Return flat, rolling or steep ground, with a height of flight where the animal is quick."""
    wavelengths_m = 40 * 3.0 ** np.arange(7)
    hills_m = rng.choice([0, 0.01, 0.1, 0.3]) * np.minimum(
        wavelengths_m, log_uniform(rng, 300, 3000)
    )
    ground_m = rng.uniform(0, 2000) + hills_m @ _landscape(case, wavelengths_m, rng) / 2
    speeds = np.append(0, case.steps_m / np.diff(case.time_s))
    is_flying = (speeds > rng.choice([0.3, 2, 2, 1000])) & (
        rng.random(len(case)) < rng.uniform(0.4, 1.3)
    )
    flight = _persistent(rng.normal(size=len(case)), rng.uniform(0, 0.9))
    return ground_m + is_flying * (log_uniform(rng, 10, 400) * np.exp(flight)).clip(max=6000)


def by_gps(case: Case, errors: TagErrors, rng: Random, share_kept: float | None = None) -> Case:
    """Lay a tag's errors on a track, with such of its columns as a file might have."""
    case.fixes = moved(case.truth, errors.offsets_m)
    share_kept = share_kept or rng.choice([0, 0.5, 0.8, 1, 1])
    for name, values in errors.quality.items():
        if rng.random() >= share_kept:
            continue
        if name == "height_m":
            values = _as_written(values + heights_m(case, rng), errors, rng)
        if rng.random() < 0.06:  # A column that says nothing.
            values = rng.permutation(values)
        if rng.random() < 0.08:
            values = np.where(rng.random(len(case)) < log_uniform(rng, 0.005, 0.5), np.nan, values)
        case.quality[name] = values
    return case


def _as_written(heights: Floats, errors: TagErrors, rng: Random) -> Floats:
    """Without a height of its own, a fix may get the last one, zero or a blank."""
    is_flat = errors.quality.get("fix_type", np.full(len(heights), 3)) == 2
    if (way := rng.integers(5)) == 0:
        heights = heights[np.maximum.accumulate(np.arange(len(heights)) * ~is_flat)]
    elif way < 3:
        heights = np.where(is_flat, (0, np.nan)[way - 1], heights)
    return (heights * rng.choice([1, 1, 1, 3.28])).round(rng.choice([0, 1]))


def by_argos(case: Case, rng: Random) -> Case:
    """Give a track Argos's errors, by class or by ellipse, maybe with some Fastloc fixes."""
    n = len(case)
    grade = rng.choice(
        7, n, p=rng.dirichlet(np.array([1, 1.5, 2, 2, 3, 6, 0.2]) * rng.uniform(0.5, 3))
    )
    scales_m = (ARGOS_SCALES_M * log_uniform(rng, 0.55, 2.2) * rng.lognormal(0, 0.3, 7))[grade]
    bearing, stretch = rng.normal(0, 0.5, n), rng.lognormal(0.4, 0.4, n)
    has_ellipses = rng.random() < 0.5
    scales_m = scales_m * rng.lognormal(0, 0.7 if has_ellipses else 0.3, n)
    plain = _persistent(scatter(rng, n), rng.choice([0, 0.3, 0.6, 0.85]))
    off_m = (plain.real * stretch + 1j * plain.imag / stretch) * np.exp(1j * bearing) * scales_m
    df = rng.uniform(2, 5) + 2 * (grade < 3)
    off_m *= np.sqrt(df / rng.chisquare(df))
    # The Doppler shift has two solutions, and the wrong one may be chosen for a while.
    for first in np.flatnonzero(rng.random(n) < log_uniform(rng, 5e-4, 0.02) * (0.1 + (grade > 2))):
        rows = slice(first, first + rng.geometric(0.6))
        count = len(off_m[rows])
        off_m[rows] += log_uniform(rng, 1e4, 2e6) * (
            heading(rng) + rng.uniform(0, 0.2) * scatter(rng, count)
        )
        grade[rows] = np.where(
            rng.random(count) < 0.8, np.maximum(grade[rows], grade[first]), grade[rows]
        )
    case.quality = {"argos_class": np.array(ARGOS_CLASSES, dtype="U2")[grade]}
    if has_ellipses:
        stated_m = scales_m * log_uniform(rng, 0.5, 2) * rng.lognormal(0, 0.4, n)
        case.quality |= {"semi_major_m": stated_m * stretch**2, "semi_minor_m": stated_m / stretch}
        case.quality["ellipse_deg"] = (90 - np.degrees(bearing)) % 180
    if rng.random() < 0.25:
        is_gps, gps = rng.random(n) < rng.uniform(0.05, 0.7), invented_gps(case, rng)
        is_wild = rng.random(n) < log_uniform(rng, 0.002, 0.04)  # A snapshot can be solved wrongly.
        off_m[is_gps] = (
            2 * gps.offsets_m + is_wild * log_uniform(rng, 1e3, 1e6, n) * heading(rng, n)
        )[is_gps]
        case.quality = {
            n: np.where(is_gps, "G" if n == "argos_class" else np.nan, v)
            for n, v in case.quality.items()
        }
        for name in gps.quality.keys() & {"satellites", "residual"}:
            case.quality[name] = np.where(is_gps, gps.quality[name], np.nan)
    case.fixes = moved(case.truth, off_m)
    return case


def among_towers(case: Case, rng: Random) -> Case:
    """Put some fixes at the cell tower that the tag spoke to, near or far."""
    n, spacing_m = len(case), log_uniform(rng, 1500, 40_000)
    signal = _persistent(rng.normal(size=n), rng.choice([0, 0, 0.7]))
    # A tower that states no error is told from a roost only if it is rare and repeats exactly.
    states_error = rng.random() < 0.8
    share = rng.uniform(0.02, 0.85) if states_error else log_uniform(rng, 0.01, 0.25)
    rows = np.flatnonzero(signal >= np.quantile(signal, 1 - share))
    # Each cell of a grid has its towers. Now and then the one on record is somewhere else.
    cell_deg = spacing_m / 111e3
    cells = np.column_stack(
        [(case.truth[rows] / cell_deg).round(), rng.integers(rng.integers(1, 4), size=len(rows))]
    )
    towers, tower = np.unique(cells, axis=0, return_inverse=True)
    astray = np.where(
        rng.random(len(towers)) < rng.choice([0.05, 0.2, 0.6]), log_uniform(rng, 3, 30), 1
    )
    places = moved(
        (towers[:, :2] * cell_deg).clip([-180, -89], [180, 89]),
        spacing_m / 2 * astray * scatter(rng, len(towers)),
    )
    case.fixes[rows] = moved(
        places[tower], rng.choice([0, 0, 30, 300]) * states_error * scatter(rng, len(rows))
    )
    case.fault[rows] = "tower"
    for name in case.quality if rng.random() < 0.8 else ():
        case.quality[name] = np.where(case.fault == "tower", np.nan, case.quality[name])
    if states_error:
        stated_m = case.quality.get("error_m", np.full(n, np.nan)).copy()
        stated_m[rows] = (log_uniform(rng, 800, 4000) * rng.lognormal(0, 0.3, len(towers)))[tower]
        case.quality["error_m"] = stated_m
    return case
