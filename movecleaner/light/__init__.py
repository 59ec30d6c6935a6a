"""Positions from light loggers: `read` a file, look at its profile, and `geolocate`."""

from movecleaner.light.figures import plot_profile, plot_track, profile_page
from movecleaner.light.files import read
from movecleaner.light.geolocation import allowed_area, geolocate
from movecleaner.light.screening import screen
from movecleaner.light.simulation import simulate
from movecleaner.light.sky import illuminance
from movecleaner.light.stationary import stays

__all__ = [
    "allowed_area",
    "geolocate",
    "illuminance",
    "plot_profile",
    "plot_track",
    "profile_page",
    "read",
    "screen",
    "simulate",
    "stays",
]
