"""Combine detectors into verdicts."""
