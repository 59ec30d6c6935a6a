"""The default's own course for Argos fixes, which are too coarse for detectors made for GPS."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from movecleaner.cascade.consensus import Evidence
from movecleaner.cascade.judgement import Judgement, too_short
from movecleaner.detectors.argos_speed_cap import ArgosSpeedCap
from movecleaner.detectors.base import Detection, Detector, run_detector
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.smoothing.stated import is_argos
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.track import Track


def argos_fixes(track: Track) -> Mask:
    """Return the fixes that are judged as Argos: all, if too few others are among them."""
    argos = is_argos(track)
    few_others = argos.any() and np.count_nonzero(~argos) < Detector.min_fixes
    return np.ones_like(argos) if few_others else argos


def judge_argos(
    judgement: Judgement,
    whole: Track,
    seats: Mapping[str, Detector],
    limit: Mapping[str, Any],
    convict: Callable[[Evidence], Mask],
    explain: bool,
) -> None:
    """Add the verdicts on a track's Argos fixes, judged beside the other fixes that survived."""
    argos = argos_fixes(whole)

    def run(seat: str, detector: Detector, fixes: Ints, track: Track) -> None:
        found, own = run_detector(detector, track), argos[fixes]
        # The other seats abstain, but are there for a rule that asks for them by name.
        silent = Detection(np.full(own.sum(), np.nan), np.zeros(own.sum(), dtype=bool))
        said = dict.fromkeys(seats, silent) | {seat: Detection(*(part[own] for part in found))}
        evidence = Evidence(said, seats, track.take(own), is_argos=True)
        convicted = convict(evidence)
        judgement.convict(fixes[own], evidence, convicted)
        if explain:
            judgement.weigh(fixes[own], evidence, convicted)
            judgement.explain(fixes, track, {seat: detector}, {seat: found})
        judgement.conclude({seat: detector}, track.take(~judgement.is_outlier[fixes]), [found])

    fixes = np.flatnonzero(~judgement.is_outlier)
    track = whole.take(fixes)
    cap = ArgosSpeedCap(**limit, learn=True)
    if len(track) >= cap.min_fixes:
        run(SpeedCap().name, cap.fit([track]), fixes, track)
    else:
        judgement.remarks.append(too_short(track))
    left = ~judgement.is_outlier[fixes]
    if left.sum() >= Ctcrw.min_fixes:
        run(Ctcrw().name, Ctcrw(), fixes[left], track.take(left))
