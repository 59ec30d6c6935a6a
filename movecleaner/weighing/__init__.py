"""Runs of fixes that may be wrong, the evidence on each, and the model that weighs it."""
