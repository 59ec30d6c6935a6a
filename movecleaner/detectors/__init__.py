"""Outlier detectors, all under the contract of `Detector`."""
