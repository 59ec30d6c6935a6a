"""How far each fix is likely to lie from the animal, given all the fixes."""

import numpy as np
from scipy.special import ndtr, softmax

from movecleaner.statespace.ctcrw.student import Errors
from movecleaner.tracks.arrays import Floats

# A Student-t error is a Gaussian one whose variance has a random factor. These span that factor.
ERROR_FACTORS = 4.0 ** np.arange(-1, 13)
# So it is with where the other fixes put the animal, since real steps have long tails too.
PLACE_FACTORS, PLACE_DF = 4.0 ** np.arange(0, 5), 10.0


def chance_of_missing(errors: Errors, expected: Floats, covariance: Floats, by: Floats) -> Floats:
    """Return the probability that each fix lies over `by` from the animal.

    `expected` and `covariance` say where the other fixes put the animal. For each pair of factors
    the error's posterior is Gaussian, and its length is taken to be Gaussian too.
    """
    axes, apart = np.linalg.inv(errors.whiten), (errors.y - expected)[..., None]
    # In these coordinates the error is round, and the place's uncertainty has no correlation.
    spread, turn = np.linalg.eigh(errors.whiten @ covariance @ errors.whiten.mT)
    apart, axes = (turn.mT @ errors.whiten @ apart)[..., 0], axes @ turn
    log_weights, chances = [], []
    for place_factor in PLACE_FACTORS:
        for factor in ERROR_FACTORS:
            total = factor + place_factor * spread.clip(min=0)
            log_weights.append(
                _log_prior(factor, 1 / errors.tail)
                + _log_prior(place_factor, PLACE_DF)
                - (apart**2 / total + np.log(total)).sum(axis=1) / 2
            )
            mean = np.einsum("nab,nb->na", axes, apart * factor / total)
            variance = ((axes**2).sum(axis=1) * factor * (1 - factor / total)).sum(axis=1) / 2
            length = np.sqrt((mean**2).sum(axis=1) + variance)
            chances.append(ndtr((length - by) / np.sqrt(variance + 1e-12)))
    return (softmax(log_weights, axis=0) * chances).sum(axis=0)


def _log_prior(factor: float, df: Floats | float) -> Floats | float:
    """Return the inverse-gamma density of a variance's log factor, but for a constant."""
    return -df / 2 * (np.log(factor) + 1 / factor)
