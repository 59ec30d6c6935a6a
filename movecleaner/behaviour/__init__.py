"""Behavioural states: hidden Markov models with covariate formulas."""

from movecleaner.behaviour.model import HiddenMarkovModel

__all__ = ["HiddenMarkovModel"]
