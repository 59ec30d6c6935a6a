"""Positions from light loggers: `read` a file, look at its profile, and `geolocate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from movecleaner.light.files import read
from movecleaner.light.geolocation import allowed_area, geolocate
from movecleaner.light.screening import screen
from movecleaner.light.simulation import simulate
from movecleaner.light.sky import illuminance
from movecleaner.light.stationary import stays

if TYPE_CHECKING:
    from movecleaner.light.figures import plot_profile, plot_track, profile_page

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


def __getattr__(name: str) -> Any:
    """Load the figures on first use, because matplotlib is slow to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.figures"), name)
