"""What is believed of the errors before a track is seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, median


class ErrorPrior(NamedTuple):
    """What is usual for one class of fix.

    Attributes
    ----------
    scales : pair of floats
        The usual scales of the error.
    spread : float
        The standard deviation of their logs.
    df : float
        The usual degrees of freedom.
    floor : float
        The least share of the usual scales that a fit may find. Fixes that repeat, or that Argos
        has filtered, agree with each other better than with the truth.
    ceiling : float
        The greatest multiple of them. Sparse fixes cannot tell an error from a brief trip, so
        without it a precise class's scale swells until it takes in the trips. In a robust
        fit, one fix of a class with a ceiling can show a trip.
    """

    scales: tuple[float, float]
    spread: float
    df: float
    floor: float = 0.5
    ceiling: float = np.inf


# Scales east and north, in metres: round values, from Argos's own bounds for classes 3 to 1, and
# near the fits to the two ringed seals of Albertsen et al. (2015). G is GPS or Fastloc.
CLASS_PRIORS = {
    "G": ErrorPrior((30, 30), 0.5, 4, floor=0.2, ceiling=3),
    "3": ErrorPrior((250, 200), 0.4, 5, ceiling=4),
    "2": ErrorPrior((450, 320), 0.4, 5, ceiling=4),
    "1": ErrorPrior((900, 600), 0.4, 4, ceiling=4),
    "0": ErrorPrior((2200, 1400), 0.5, 3),
    "A": ErrorPrior((1600, 1100), 0.5, 3),
    "B": ErrorPrior((2800, 1900), 0.5, 3),
    "Z": ErrorPrior((20_000, 15_000), 1.0, 3, floor=0.1),
}
UNKNOWN_CLASS = ErrorPrior((1600, 1100), 1.5, 3, floor=0.1)

# Without units, the size of the errors is a guess from the track, and deserves less trust.
GUESS_WIDENING = 3.0
GUESS_FLOOR = 0.05


def unit_free_priors(scatter: Floats, classes: NDArray[np.str_]) -> dict[str, ErrorPrior]:
    """Return loose priors in any units, from each fix's distance to a rough path on each axis."""
    labels, index = np.unique(classes, return_inverse=True)
    usual = [CLASS_PRIORS.get(label, UNKNOWN_CLASS) for label in labels]
    sizes = np.array([np.sqrt(np.prod(prior.scales)) for prior in usual])
    unit = np.array([typical(column) for column in (scatter / sizes[index, None]).T])
    return {
        label: ErrorPrior(tuple(size * unit), GUESS_WIDENING * prior.spread, prior.df, GUESS_FLOOR)
        for label, size, prior in zip(labels, sizes, usual, strict=True)
    }


def typical(values: Floats) -> float:
    """Return the median size of the values that are not zero, or 1 if all are."""
    return median(np.abs(values[values != 0])) if values.any() else 1.0
