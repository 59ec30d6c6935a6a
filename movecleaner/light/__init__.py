"""Positions from light loggers: `read` a file, look at it, and `geolocate`."""

from movecleaner.light.files import read
from movecleaner.light.geolocation import geolocate
from movecleaner.light.screening import screen
from movecleaner.light.simulation import simulate
from movecleaner.light.sky import illuminance

__all__ = ["geolocate", "illuminance", "read", "screen", "simulate"]
