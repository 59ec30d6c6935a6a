"""Measure detectors: planted errors, comparisons, and the conformance check."""
