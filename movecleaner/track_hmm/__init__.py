"""The behaviour model on the globe: from a table of fixes to a state for each."""
