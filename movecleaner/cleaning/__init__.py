"""One run, from a table to its verdicts."""
