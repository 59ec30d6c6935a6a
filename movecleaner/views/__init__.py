"""Figures and the review page."""
