"""Tracks that mix precise fixes with coarse ones, however many more of those there are."""

import numpy as np

from movecleaner.detectors._maths.best_path import MIGRATION_M_S
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.sensors import is_coarse
from movecleaner.tracks.track import Track

GROSS_COARSE_M = 4500.0  # Three times the bound of Argos's class 1.


def is_confirmed(track: Track) -> Mask:
    """Return the precise fixes that agree with the next or the last. They outweigh all others."""
    precise, confirmed = np.flatnonzero(~is_coarse(track)), np.zeros(len(track), dtype=bool)
    steps_m = track.take(precise).steps_m
    agrees = (steps_m > 0) & (steps_m < GROSS_COARSE_M)
    confirmed[precise[:-1][agrees]] = confirmed[precise[1:][agrees]] = True
    return confirmed


def least_errors_m(track: Track, confirmed: Mask) -> Floats:
    """Return how far off each fix must be, if the confirmed fixes before and after it are right."""
    anchors, least_m = np.flatnonzero(confirmed), np.zeros(len(track))
    if not len(anchors):
        return least_m
    for side in (-1, 0):
        anchor = anchors.take(np.searchsorted(anchors, np.arange(len(track))) + side, mode="clip")
        apart_m = np.linalg.norm(track.xyz - track.xyz[anchor], axis=1)
        least_m = np.maximum(
            least_m, apart_m - MIGRATION_M_S * abs(track.time_s - track.time_s[anchor])
        )
    return least_m * is_coarse(track)
