"""What is believed of the parameters before a track is fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from movecleaner.arrays import Floats, Ints, median
from movecleaner.statespace.ctcrw import model
from movecleaner.statespace.ctcrw.model import DRIFT, LOG_BETA, LOG_DIFFUSION, Fixes, running_median
from movecleaner.statespace.ctcrw.student import GAUSSIAN_TAIL

MIN_DF, MAX_DF = 3.0, 1e6
MAX_ROBUST_DF = 10.0  # With thinner tails, one wild fix of a good class would drag the path.
MIN_FIXES_FOR_DF = 20  # A smaller class keeps its usual df.

# Prior standard deviations of logs.
MOVEMENT_SPREAD = 2.0  # Of beta and the diffusion, around guesses from the track.
ROBUST_AXIS_SPREAD = 0.2  # Of each axis's diffusion, around the two's.
TAG_SPREAD = 0.4  # Of a factor on all the classes' scales: some tags are better than others.
MAX_SPREADS = 4.0  # No parameter strays further than this from its prior.


class ErrorPrior(NamedTuple):
    """What is usual for one class of fix."""

    scales: tuple[float, float]  # Of the error, on each axis.
    spread: float  # The standard deviation of their logs.
    df: float
    # The least share of the usual scales that a fit may find. Fixes that repeat, or that Argos has
    # filtered, agree with each other better than with the truth.
    floor: float = 0.5
    # The greatest multiple of them. Sparse fixes cannot tell an error from a brief trip, so without
    # it a precise class's scale swells until it takes in the trips. In a robust fit, one fix of a
    # class with a ceiling can show a trip.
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


class Prior(NamedTuple):
    """A Gaussian prior on `theta`, within bounds. Equal bounds hold a parameter fixed."""

    usual: Floats
    precision: Floats
    lower: Floats
    upper: Floats
    span: Floats  # A large change: 1 for the logs and the tails, and a usual speed for the drift.
    curvature: Floats  # A guess at the Hessian of the negative log-posterior.


def make_prior(fixes: Fixes, classes: Sequence[ErrorPrior], gaussian: bool, drift: bool) -> Prior:
    """Join the priors of the classes to a loose one on the movement, which is set by the track."""
    beta, diffusion = _guess_movement(fixes)
    usual_tails = np.array([GAUSSIAN_TAIL if gaussian else 1 / each.df for each in classes])
    log_scales = np.log([each.scales for each in classes]).ravel()
    usual = np.concatenate([np.log([beta, diffusion, diffusion]), [0, 0], log_scales, usual_tails])
    scales, tails = model.of_classes(usual)

    covariance = np.eye(len(usual))
    covariance[LOG_BETA, LOG_BETA] = MOVEMENT_SPREAD**2
    covariance[LOG_DIFFUSION, LOG_DIFFUSION] *= (ROBUST_AXIS_SPREAD if fixes.robust else 1.0) ** 2
    covariance[LOG_DIFFUSION, LOG_DIFFUSION] += MOVEMENT_SPREAD**2
    # A class's two scales tend to vary together.
    pairs = np.diag([each.spread**2 / 2 for each in classes]).repeat(2, 0).repeat(2, 1)
    covariance[scales, scales] = pairs + np.diag(pairs.diagonal()) + TAG_SPREAD**2
    precision = np.linalg.inv(covariance).astype(float)
    precision[DRIFT] = precision[tails] = 0

    room, counts = MAX_SPREADS * np.sqrt(covariance.diagonal()), np.bincount(fixes.group)
    room[DRIFT] = np.inf if drift else 0
    lower, upper = usual - room, usual + room
    floors, ceilings = np.log([(each.floor, each.ceiling) for each in classes]).repeat(2, axis=0).T
    lower[scales] = log_scales + floors
    upper[scales] = log_scales + np.minimum(ceilings, room[scales])
    learns = (counts >= MIN_FIXES_FOR_DF) & (not gaussian)
    lower[tails] = np.where(learns, 1 / (MAX_ROBUST_DF if fixes.robust else MAX_DF), usual_tails)
    upper[tails] = np.where(learns, 1 / MIN_DF, usual_tails)

    span = np.ones(len(usual))
    span[DRIFT] = diffusion * np.sqrt(beta)
    n, of_drift = len(fixes.t), (fixes.t[-1] - fixes.t[0]) / diffusion**2
    of_movement = [n / 20, n / 6, n / 6, of_drift, of_drift]
    information = np.concatenate([of_movement, counts.repeat(2) / 2, counts / 1.5])
    return Prior(usual, precision, lower, upper, span, precision + np.diag(information))


def unit_free_priors(
    y: Floats, to_axes: Floats, group: Ints, labels: Sequence[str]
) -> dict[str, ErrorPrior]:
    """Return loose priors in any units, from each fix's distance to a rough path on each axis."""
    scatter = np.einsum("nab,nb->na", to_axes, y - running_median(y))
    usual = [CLASS_PRIORS.get(label, UNKNOWN_CLASS) for label in labels]
    sizes = np.array([np.sqrt(np.prod(prior.scales)) for prior in usual])
    unit = np.array([_typical(column) for column in (scatter / sizes[group, None]).T])
    return {
        label: ErrorPrior(tuple(size * unit), GUESS_WIDENING * prior.spread, prior.df, GUESS_FLOOR)
        for label, size, prior in zip(labels, sizes, usual, strict=True)
    }


def _guess_movement(fixes: Fixes) -> tuple[float, float]:
    """Return a beta that suits the sampling, and the diffusion of a rough path."""
    span = min(model.ROUGH_FIXES, len(fixes.t) - 1)
    path, lags = running_median(fixes.y), fixes.t[span:] - fixes.t[:-span]
    moves = (path[span:] - path[:-span])[lags > 0] / np.sqrt(lags[lags > 0, None])
    return 1 / _typical(lags), 2 * _typical(moves)


def _typical(values: Floats) -> float:
    """Return the median size of the values that are not zero, or 1 if all are."""
    return median(np.abs(values[values != 0])) if values.any() else 1.0
