"""The built-in detectors, by the names that settings files and the command use."""

from movecleaner.detectors.area import Area
from movecleaner.detectors.base import Detector
from movecleaner.detectors.bridge import Bridge
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.detectors.detour import Detour
from movecleaner.detectors.excursion import Excursion
from movecleaner.detectors.frozen import Frozen
from movecleaner.detectors.gps_quality import GpsQuality
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.limit import Limit
from movecleaner.detectors.protocols import DopLimit, SpikeRule
from movecleaner.detectors.roams import Roams
from movecleaner.detectors.sequential import Sequential
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.detectors.vote import Vote

DETECTORS: dict[str, type[Detector]] = {
    kind.__name__: kind
    for kind in (
        *(Area, Bridge, Ctcrw, Detour, Excursion, Frozen, GpsQuality, JointProbability, Limit),
        *(DopLimit, Roams, Sequential, SpeedCap, SpikeRule, Vote),
    )
}


def default_detectors() -> list[Detector]:
    """Return the detectors that ``clean_track()`` runs, as a new list to change or to add to.

    Examples
    --------
    >>> len(gdf.move.clean_track(default_detectors())) == len(gdf.move.clean_track())
    True
    """
    # A scan that starts from a bad fix does the cascade no harm, so it need not warn.
    costly = [JointProbability(), Sequential(anchor_corruption_threshold=None), Roams()]
    return [Frozen(), SpeedCap(learn=True), Excursion(), Ctcrw(sensor="argos"), *costly]
