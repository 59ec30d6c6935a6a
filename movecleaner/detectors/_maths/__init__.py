"""The mathematics that several detectors share."""
