"""The continuous-time correlated random walk with Student-t errors (Albertsen et al. 2015)."""

from movecleaner.statespace.ctcrw.fit import CtcrwFit, fit_ctcrw
from movecleaner.statespace.ctcrw.model import simulate_ctcrw

__all__ = ["CtcrwFit", "fit_ctcrw", "simulate_ctcrw"]
