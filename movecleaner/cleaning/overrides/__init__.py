"""A reviewer's choices, laid over the verdicts."""
