"""Turn raw animal-tracking data into tracks that you can defend in a paper.

Importing the package registers the accessor ``gdf.move``. The other names load on first use,
because numba and scikit-learn are slow to import.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from movecleaner import accessor as accessor
from movecleaner.errors import InputError as InputError
from movecleaner.errors import TrackWarning as TrackWarning

if TYPE_CHECKING:
    from movecleaner.cascade.cascade import Cascade as Cascade
    from movecleaner.detectors.base import Detector as Detector
    from movecleaner.detectors.bridge import Bridge as Bridge
    from movecleaner.detectors.detour import Detour as Detour
    from movecleaner.detectors.gps_quality import GpsQuality as GpsQuality
    from movecleaner.detectors.joint_probability import JointProbability as JointProbability
    from movecleaner.detectors.speed_cap import SpeedCap as SpeedCap
    from movecleaner.io.read import read as read
    from movecleaner.tracks.track import Track as Track

__version__ = version("movecleaner")

_MODULES = {
    "Bridge": "detectors.bridge",
    "Cascade": "cascade.cascade",
    "Detector": "detectors.base",
    "Detour": "detectors.detour",
    "GpsQuality": "detectors.gps_quality",
    "JointProbability": "detectors.joint_probability",
    "SpeedCap": "detectors.speed_cap",
    "Track": "tracks.track",
    "read": "io.read",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'movecleaner' has no attribute {name!r}")
    return getattr(import_module(f"movecleaner.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, "InputError", "TrackWarning", "__version__"])
