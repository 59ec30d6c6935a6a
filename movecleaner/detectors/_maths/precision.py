"""How large each fix's error is likely to be: the tag's report, calibrated on the track itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.tracks.arrays import Floats
from movecleaner.tracks.sensors import stated
from movecleaner.tracks.track import Track

# Errors are Student-t. These suit four makes of tag that lay at known sites.
TAIL_DF = 2.5
SCALE_PER_DOP_M, DOP_POWER = 5.0, 0.85
USUAL_DOP = 2.5
SCALE_PER_STATED = 0.6
ENOUGH_SATELLITES = 6  # With fewer, a receiver has little with which to check its own fix.
USUALLY_SHORT = 0.7
DOUBTFUL_RESIDUAL = 30.0  # Fastloc's own mark of a fix that does not add up.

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


def radius_95(scales_m: Floats) -> Floats:
    """Return the radius that holds 95% of errors of these scales."""
    return scales_m * np.sqrt(TAIL_DF * (0.05 ** (-2 / TAIL_DF) - 1))


def reported_m(track: Track) -> Floats:
    """Return the scale that each fix's report would mean from the usual tag."""
    if not track.quality:
        return np.full(len(track), SCALE_PER_DOP_M * USUAL_DOP**DOP_POWER)
    by_count = USUAL_DOP * (ENOUGH_SATELLITES / stated(track, "satellites")) ** 1.5
    dop = np.where(np.isnan(dop := stated(track, "dop")), by_count, dop)
    by_dop, by_error = SCALE_PER_DOP_M * dop**DOP_POWER, SCALE_PER_STATED * stated(track, "error_m")
    scale_m = np.sqrt(np.fmin(by_dop, by_error) * np.fmax(by_dop, by_error))  # Either, or both.
    return np.nan_to_num(scale_m, nan=SCALE_PER_DOP_M * USUAL_DOP**DOP_POWER, posinf=1e6)


def satellites_short(track: Track) -> Floats:
    """Return by how many satellites each fix falls short of enough."""
    unchecked = (stated(track, "fix_type") == 2) | (stated(track, "residual") > DOUBTFUL_RESIDUAL)
    short = ENOUGH_SATELLITES - stated(track, "satellites")
    by_dop = np.log2(stated(track, "dop") / USUAL_DOP).clip(
        -1, 1.3
    )  # Few satellites raise the DOP.
    short = np.where(np.isnan(short), USUALLY_SHORT + np.nan_to_num(by_dop), short)
    return np.where(unchecked, 3, short.clip(0, 3))


def calibrate(tracks: Sequence[Track]) -> Calibration:
    """Fit the scatter of the fixes whose two neighbours agree, as they do at rest."""
    reports, misses = np.concatenate([_at_rest(track) for track in tracks], axis=1)
    report_m = float(np.median(np.concatenate([reported_m(t)[:: _stride(t)] for t in tracks])))
    poorer = np.log(reports / report_m)
    misses = misses.clip(-np.log(MOST_FACTOR), np.log(MOST_FACTOR))
    terms = np.array([np.ones(len(poorer)), poorer])
    level, slope = np.linalg.solve(terms @ terms.T + PRIOR_FIXES * np.eye(2), terms @ misses)
    return Calibration(report_m * float(np.exp(level)), report_m, max(1 + float(slope), 0.0))


def _stride(track: Track) -> int:
    return len(track) // SAMPLE_FIXES + 1


def _at_rest(track: Track) -> Floats:
    """Return such fixes' reports, and the log of how much farther off each is than it reports."""
    fix, scale_m = np.arange(1, len(track) - 1, _stride(track)), reported_m(track)
    before, after = track.xyz[fix - 1], track.xyz[fix + 1]
    beside_m = np.hypot(scale_m[fix - 1], scale_m[fix + 1])
    off_m = np.linalg.norm(track.xyz[fix] - (before + after) / 2, axis=1)
    rests = (np.linalg.norm(after - before, axis=1) < REST_SCALES * beside_m) & (off_m > 0)
    usual_m = 1.4 * np.hypot(scale_m[fix], beside_m / 2)  # The geometric mean of such a distance.
    return np.array([scale_m[fix][rests], np.log(off_m[rests] / usual_m[rests])])
