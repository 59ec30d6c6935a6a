"""The built-in detectors, by the names that settings files and the command use."""

from movecleaner.detectors.base import Detector
from movecleaner.detectors.bridge import Bridge
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.detectors.detour import Detour
from movecleaner.detectors.gps_quality import GpsQuality
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.roams import Roams
from movecleaner.detectors.sequential import Sequential
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.detectors.vote import Vote

DETECTORS: dict[str, type[Detector]] = {
    kind.__name__: kind
    for kind in (
        Bridge,
        Ctcrw,
        Detour,
        GpsQuality,
        JointProbability,
        Roams,
        Sequential,
        SpeedCap,
        Vote,
    )
}
