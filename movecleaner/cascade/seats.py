"""Which detectors sit in a cascade, and under which names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from movecleaner.detectors.base import Detector
from movecleaner.detectors.bridge import Bridge
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.detectors.detour import Detour
from movecleaner.detectors.gps_quality import GpsQuality
from movecleaner.detectors.joint_probability import JointProbability
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import InputError


def seat(detectors: Sequence[Detector] | None, limit: Mapping[str, Any]) -> dict[str, Detector]:
    """Return the detectors by name, with the top speed in `limit`. A namesake gets a number."""
    if detectors is None:
        speed_cap = SpeedCap(**limit, learn=True)
        detectors = [speed_cap, Bridge(), Detour(), JointProbability(), GpsQuality(), Ctcrw()]
    elif any(value is not None for value in limit.values()):
        detectors = _with_limit(detectors, limit)
    seen: Counter[str] = Counter()
    seats = {}
    for detector in detectors:
        seen[name := detector.name] += 1
        seats[name if seen[name] == 1 else f"{name}_{seen[name]}"] = detector
    return seats


def _with_limit(detectors: Sequence[Detector], limit: Mapping[str, Any]) -> list[Detector]:
    """Give a top speed to the list's own `SpeedCap`, or seat a new one."""
    caps = [detector for detector in detectors if isinstance(detector, SpeedCap)]
    if not caps:
        return [SpeedCap(**limit), *detectors]
    if caps[0].v_max is not None or caps[0].mass is not None:
        raise InputError("A top speed is given twice. Give it to SpeedCap, or to clean_track.")
    return [SpeedCap(**limit, learn=True) if d is caps[0] else d for d in detectors]
