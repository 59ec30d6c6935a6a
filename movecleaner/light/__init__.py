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
    from movecleaner.light.figures import plot_track
    from movecleaner.light.profile import plot_profile, profile_page

# These load on first use, because matplotlib is slow to import.
_FIGURES = {"plot_profile": "profile", "profile_page": "profile", "plot_track": "figures"}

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
    if name not in _FIGURES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_FIGURES[name]}"), name)
