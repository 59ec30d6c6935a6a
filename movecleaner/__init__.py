"""Turn raw animal-tracking data into tracks that you can defend in a paper.

Importing the package registers the accessor ``gdf.move``. The other names load on first use,
because numba and geopandas are slow to import.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from movecleaner import accessor as accessor
from movecleaner.errors import InputError as InputError
from movecleaner.errors import TrackWarning as TrackWarning

if TYPE_CHECKING:
    from movecleaner.archive import clean_archive as clean_archive
    from movecleaner.cleaning.cascade import Cascade as Cascade
    from movecleaner.cleaning.evidence import Evidence as Evidence
    from movecleaner.detectors.area import Area as Area
    from movecleaner.detectors.base import Detection as Detection
    from movecleaner.detectors.base import Detector as Detector
    from movecleaner.detectors.bridge import Bridge as Bridge
    from movecleaner.detectors.catalogue import default_detectors as default_detectors
    from movecleaner.detectors.ctcrw import Ctcrw as Ctcrw
    from movecleaner.detectors.detour import Detour as Detour
    from movecleaner.detectors.excursion import Excursion as Excursion
    from movecleaner.detectors.frozen import Frozen as Frozen
    from movecleaner.detectors.gps_quality import GpsQuality as GpsQuality
    from movecleaner.detectors.joint_probability import JointProbability as JointProbability
    from movecleaner.detectors.limit import Limit as Limit
    from movecleaner.detectors.protocols import DopLimit as DopLimit
    from movecleaner.detectors.protocols import SpikeRule as SpikeRule
    from movecleaner.detectors.roams import Roams as Roams
    from movecleaner.detectors.sequential import Sequential as Sequential
    from movecleaner.detectors.speed_cap import SpeedCap as SpeedCap
    from movecleaner.detectors.vote import Vote as Vote
    from movecleaner.evaluation.conformance import check_conformance as check_conformance
    from movecleaner.io.read.deployments import read_deployments as read_deployments
    from movecleaner.io.read.load import read as read
    from movecleaner.io.read.load import read_schema as read_schema
    from movecleaner.io.read.movebank import read_movebank as read_movebank
    from movecleaner.io.settings import Settings as Settings
    from movecleaner.tracks.track import Track as Track
    from movecleaner.training import train as train

__version__ = version("movecleaner")

_MODULES = {
    "Area": "detectors.area",
    "Bridge": "detectors.bridge",
    "Cascade": "cleaning.cascade",
    "Ctcrw": "detectors.ctcrw",
    "Detection": "detectors.base",
    "Detector": "detectors.base",
    "Detour": "detectors.detour",
    "DopLimit": "detectors.protocols",
    "Evidence": "cleaning.evidence",
    "Excursion": "detectors.excursion",
    "Frozen": "detectors.frozen",
    "GpsQuality": "detectors.gps_quality",
    "JointProbability": "detectors.joint_probability",
    "Limit": "detectors.limit",
    "Roams": "detectors.roams",
    "Sequential": "detectors.sequential",
    "Settings": "io.settings",
    "SpeedCap": "detectors.speed_cap",
    "SpikeRule": "detectors.protocols",
    "Track": "tracks.track",
    "Vote": "detectors.vote",
    "check_conformance": "evaluation.conformance",
    "clean_archive": "archive",
    "default_detectors": "detectors.catalogue",
    "read": "io.read.load",
    "read_deployments": "io.read.deployments",
    "read_movebank": "io.read.movebank",
    "read_schema": "io.read.load",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'movecleaner' has no attribute {name!r}")
    return getattr(import_module(f"movecleaner.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULES, "InputError", "TrackWarning", "__version__"])
