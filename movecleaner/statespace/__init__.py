"""State-space models of movement. Only `smoothing` and `figures` know of the globe."""

from movecleaner.statespace.ctcrw import fit_ctcrw
from movecleaner.statespace.fits import Fit, fit_classical, fit_huber, fit_trimmed
from movecleaner.statespace.kalman import Robustness, System, kalman_filter, kalman_smoother
from movecleaner.statespace.models import Dcrw, Model, Parameter
from movecleaner.statespace.roams import RoamsFit, RoamsPath, fit_roams

__all__ = [
    "Dcrw",
    "Fit",
    "Model",
    "Parameter",
    "RoamsFit",
    "RoamsPath",
    "Robustness",
    "System",
    "fit_classical",
    "fit_ctcrw",
    "fit_huber",
    "fit_roams",
    "fit_trimmed",
    "kalman_filter",
    "kalman_smoother",
]
