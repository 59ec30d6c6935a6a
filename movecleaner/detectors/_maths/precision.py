"""How large each fix's error is likely to be: the tag's report, calibrated on the track itself."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.tracks.arrays import Floats, median
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track, once_per_track

# Errors are Student-t. These suit four makes of tag that lay at known sites.
TAIL_DF = 2.5
SCALES_95 = math.sqrt(TAIL_DF * (0.05 ** (-2 / TAIL_DF) - 1))  # This radius holds 95% of them.
SCALE_PER_DOP_M, DOP_POWER = 5.0, 0.85
USUAL_DOP = 2.5
USUAL_SCALE_M = SCALE_PER_DOP_M * USUAL_DOP**DOP_POWER
WIDEST_SCALE_M = 1e6  # A tag may report infinity.
SCALE_PER_STATED = 0.6
ENOUGH_SATELLITES = 6  # With fewer, a receiver has little with which to check its own fix.
USUALLY_SHORT = 0.7
DOUBTFUL_RESIDUAL = 30.0  # Fastloc's own mark of a fix that does not add up.
REPORTS = ("dop", "satellites", "error_m", "fix_type", "residual")

REST_SCALES = 6.0  # Two fixes this many of their scales apart may be of one place.
PRIOR_FIXES = 30  # The usual tag counts as this many fixes at rest.
MOST_FACTOR = 4.0  # Beyond it lies movement, or a 1 Hz tag whose errors change slowly.
SAMPLE_FIXES = 5000


class Calibration(NamedTuple):
    """A fix's scale is `typical_m` times its report, as a multiple of `report_m`, to a power."""

    typical_m: float
    report_m: float
    power: float

    def scales_m(self, track: Track) -> Floats:
        """Return the scale of each fix's error."""
        return self.typical_m * (reported_m(track) / self.report_m) ** self.power


def reported_m(track: Track) -> Floats:
    """Return the scale that each fix's report would mean from the usual tag."""
    return _reports(track)[0]


def satellites_short(track: Track) -> Floats:
    """Return by how many satellites each fix falls short of enough."""
    return _reports(track)[1]


def calibrate(tracks: Sequence[Track]) -> Calibration:
    """Fit the scatter of the fixes whose two neighbours agree, as they do at rest."""
    report_m = median(np.concatenate([reported_m(track)[:: _stride(track)] for track in tracks]))
    sums = np.zeros(5)
    for track in tracks:
        _add_rests(sums, track.xyz, reported_m(track), report_m, _stride(track))
    count, poorer, squares, misses, products = sums.tolist()
    # A straight line through the misses, drawn towards that of the usual tag.
    count, squares = count + PRIOR_FIXES, squares + PRIOR_FIXES
    slope = (count * products - poorer * misses) / (count * squares - poorer**2)
    level = (misses - slope * poorer) / count
    return Calibration(report_m * math.exp(level), report_m, max(1 + slope, 0.0))


def _stride(track: Track) -> int:
    return len(track) // SAMPLE_FIXES + 1


@once_per_track
def _reports(track: Track) -> tuple[Floats, Floats]:
    reports = np.empty(len(track)), np.empty(len(track))
    if not track.quality:
        reports[0].fill(USUAL_SCALE_M)
        reports[1].fill(USUALLY_SHORT)
        return reports
    unknown = np.full(len(track), np.nan)
    _read_reports(*reports, *(np.asarray(track.quality.get(n, unknown), float) for n in REPORTS))
    return reports


@kernel
def _read_reports(
    scales_m: Floats,
    shorts: Floats,
    dop: Floats,
    satellites: Floats,
    error_m: Floats,
    fix_type: Floats,
    residual: Floats,
) -> None:
    """Fill in each fix's scale and its want of satellites, from whatever is not NaN."""
    for fix in range(len(dop)):
        own_dop, short = dop[fix], ENOUGH_SATELLITES - satellites[fix]
        if math.isnan(own_dop):
            own_dop = USUAL_DOP * (ENOUGH_SATELLITES / satellites[fix]) ** 1.5
        if math.isnan(short):  # Few satellites raise the DOP.
            by_dop = 0.0 if math.isnan(own_dop) else math.log2(own_dop / USUAL_DOP)
            short = USUALLY_SHORT + min(max(by_dop, -1.0), 1.3)
        is_unchecked = fix_type[fix] == 2 or residual[fix] > DOUBTFUL_RESIDUAL
        shorts[fix] = 3.0 if is_unchecked else min(max(short, 0.0), 3.0)

        scale_m, stated_m = SCALE_PER_DOP_M * own_dop**DOP_POWER, SCALE_PER_STATED * error_m[fix]
        if not math.isnan(stated_m):
            scale_m = stated_m if math.isnan(scale_m) else math.sqrt(scale_m * stated_m)
        scales_m[fix] = min(scale_m, WIDEST_SCALE_M) if scale_m > 0 else USUAL_SCALE_M


@kernel
def _add_rests(sums: Floats, xyz: Floats, scale_m: Floats, report_m: float, stride: int) -> None:
    """Add up, for the fixes at rest, how much poorer each report is and how much farther the fix.

    Both are logs. `sums` holds the count, the first, its square, the second, and their product.
    """
    for fix in range(1, len(xyz) - 1, stride):
        beside_m = math.hypot(scale_m[fix - 1], scale_m[fix + 1])
        off_m2 = 0.0
        for axis in range(3):
            off_m2 += (xyz[fix, axis] - (xyz[fix - 1, axis] + xyz[fix + 1, axis]) / 2) ** 2
        if off_m2 > 0 and distance_m(xyz, fix - 1, fix + 1) < REST_SCALES * beside_m:
            usual_m = 1.4 * math.hypot(scale_m[fix], beside_m / 2)  # Its geometric mean.
            miss = math.log(min(max(math.sqrt(off_m2) / usual_m, 1 / MOST_FACTOR), MOST_FACTOR))
            poorer = math.log(scale_m[fix] / report_m)
            for k, term in enumerate((1.0, poorer, poorer**2, miss, poorer * miss)):
                sums[k] += term
