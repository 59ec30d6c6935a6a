"""Run detectors in passes, and convict by a rule."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from movecleaner.cascade.argos import argos_fixes, judge_argos
from movecleaner.cascade.consensus import RULES, Evidence, Rule, expand_blocks
from movecleaner.cascade.judgement import MIN_JUDGED_FIXES, Judgement, too_short
from movecleaner.cascade.seats import seat
from movecleaner.cascade.states import learn_state_limits
from movecleaner.detectors.base import (
    Detection,
    Detector,
    check_choice,
    check_detector,
    run_detector,
)
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.errors import InputError, MissingColumnError
from movecleaner.tracks.arrays import Ints, Mask
from movecleaner.tracks.track import Track

# One pass removes what is beyond reach, one the smaller errors, and one those that they hid.
# Further passes would mostly wear away real movement.
MAX_PASSES = 3


class Cascade(Detector):
    """Detectors and the rule that combines them: what `clean_track` runs.

    Speed detectors are fitted first, and the others learn from the fixes that they leave. Then
    all score the track, the rule convicts, and the pass is repeated on the survivors. Fixes
    beyond reach go first, since they make their neighbours look odd too.

    Argos fixes are too coarse for detectors made for GPS, so the default keeps the two apart. Once
    a track's other fixes are cleaned, its Argos fixes meet `Ctcrw`, and a speed cap that allows for
    their noise. These two always learn from the track itself, never from a reference.

    Parameters
    ----------
    detectors : sequence of Detector, optional
        By default `SpeedCap`, `Bridge`, `Detour`, `JointProbability` and `GpsQuality`, with
        `Ctcrw` for Argos fixes. Detectors that you list see every fix.
    consensus : str or callable
        ``"class_aware"``, ``"strict"``, ``"majority"``, ``"any"``, ``"weighted_evidence"``, or a
        function from `Evidence` to a boolean array.
    v_max, mass, mode : optional
        A known top speed, as in `SpeedCap`. It tightens the learned reach, and never loosens it.

    Attributes
    ----------
    detectors_ : dict of str to Detector
        The fitted detectors, without those that had too little to learn from.

    Examples
    --------
    >>> lat = np.where(np.arange(20) == 9, 47.1, 47.0)
    >>> track = Track.from_degrees(np.arange(20) * 600, 8 + np.arange(20) / 100, lat)
    >>> cascade = Cascade([mc.Bridge(), mc.Detour()]).fit([track])
    >>> cascade.judge(track).reasons
    {9: '11 km from the line between its neighbours, ... times the limit here'}
    """

    kind = "geometric"
    min_fixes = 1

    def __init__(
        self,
        detectors: Sequence[Detector] | None = None,
        consensus: str | Rule = "class_aware",
        v_max: Any = None,
        mass: Any = None,
        mode: Any = None,
    ) -> None:
        self.detectors = detectors
        self.consensus = consensus
        self.v_max = v_max
        self.mass = mass
        self.mode = mode

    def __sklearn_clone__(self) -> Self:
        # `fit` clones the detectors, and changes none of the parameters.
        return type(self)(self.detectors, self.consensus, self.v_max, self.mass, self.mode)

    def seats(self) -> dict[str, Detector]:
        """Return the unfitted detectors by name."""
        return seat(self.detectors, self._limit())

    def _limit(self) -> dict[str, Any]:
        return {"v_max": self.v_max, "mass": self.mass, "mode": self.mode}

    def check_parameters(self) -> None:
        if not callable(self.consensus):
            check_choice("consensus", self.consensus, list(RULES))
        if not isinstance(self.detectors, Sequence | None) or isinstance(self.detectors, str):
            raise InputError(
                f"detectors is {self.detectors!r}. Give a list, such as [mc.Bridge(), mc.Detour()]."
            )
        for detector in self.detectors or []:
            check_detector(detector)
        for detector in self.seats().values():
            detector.check_parameters()
        kinds = {detector.kind for detector in self.seats().values()}
        if not kinds:
            raise InputError("The list of detectors is empty. Leave it out for the default.")
        if self.consensus == "strict" and not (
            "geometric" in kinds and kinds & {"speed", "kinematic"}
        ):
            raise InputError(
                "The strict rule needs a geometric detector, and a kinematic or speed detector. "
                f"With only {' and '.join(sorted(kinds))} ones it could never convict."
            )

    def check_tracks(self, names: Sequence[str]) -> None:
        for detector in self.seats().values():
            detector.check_tracks(names)

    def fit(self, tracks: Sequence[Track]) -> Self:
        listed = self.seats()
        if self.detectors is None:
            del listed[Ctcrw().name]
            tracks = [t.take(~argos) for t in tracks if not (argos := argos_fixes(t)).all()]
        n_fixes = sum(map(len, tracks))
        seats = {n: d for n, d in listed.items() if n_fixes >= d.min_fixes}
        if len(seats) < len(listed) and all(d.kind == "quality" for d in seats.values()):
            seats = {}  # A witness must not convict alone just because the track is short.
        fitted = _fit({n: d for n, d in seats.items() if d.kind == "speed"}, tracks)
        for detector in fitted.values():
            tracks = [track.take(~run_detector(detector, track).flag) for track in tracks]
        fitted |= _fit({n: d for n, d in seats.items() if d.kind != "speed"}, tracks)
        if seats and not fitted:
            raise self._all_abstain()
        self.detectors_ = {name: fitted[name] for name in seats if name in fitted}
        self.state_limits_ = learn_state_limits(tracks) if tracks else None
        return self

    def detect(self, track: Track) -> Detection:
        judgement = self.judge(track)
        return Detection(judgement.score, judgement.is_outlier)

    def judge(self, track: Track, explain: bool = True) -> Judgement:
        """Return the verdict on each fix, with scores, flags and reasons if `explain` is true."""
        judgement = Judgement.blank(len(track))
        argos = argos_fixes(track) if self.detectors is None else np.zeros(len(track), dtype=bool)
        if not argos.all():
            self._judge_in_passes(judgement, np.flatnonzero(~argos), track.take(~argos), explain)
        if argos.any():
            judge_argos(judgement, track, self.seats(), self._limit(), self._convict, explain)
        return judgement

    def _judge_in_passes(
        self, judgement: Judgement, fixes: Ints, track: Track, explain: bool
    ) -> None:
        """Judge `track`, which holds the fixes at the positions `fixes` of the whole."""
        if self.detectors is None and not self.detectors_ and len(track) >= Detector.min_fixes:
            raise InputError(
                f"The reference is of Argos fixes, and cannot judge the GPS track {track.id!r}. "
                "Give a reference of GPS fixes, or none."
            )
        if len(track) < MIN_JUDGED_FIXES or not self.detectors_:
            judgement.remarks.append(too_short(track))
            return
        seats = self.seats() | self.detectors_
        for number in range(MAX_PASSES):
            # Under the default rule, nothing that the others say can spare a fix beyond reach.
            speed_suffices = number == 0 and not explain and self.consensus == "class_aware"
            detections = self._detect_all(track, speed_suffices)
            evidence = Evidence(detections, seats, track, self.state_limits_)
            convicted = self._convict(evidence, speed_first=number == 0)
            judgement.convict(fixes, evidence, convicted)
            if explain:
                judgement.weigh(fixes, evidence, convicted)
                judgement.explain(fixes, track, self.detectors_, detections)
            fixes, track = fixes[~convicted], track.take(~convicted)
            if len(track) < MIN_JUDGED_FIXES or not convicted.any():
                break
        judgement.conclude({n: self.detectors_[n] for n in detections}, track, detections.values())

    def _detect_all(self, track: Track, speed_suffices: bool) -> dict[str, Detection]:
        detections = {}
        for is_speed in (True, False):
            for name, detector in self.detectors_.items():
                if (detector.kind == "speed") == is_speed:
                    with suppress(MissingColumnError):
                        detections[name] = run_detector(detector, track)
            if speed_suffices and any(flag.any() for _, flag in detections.values()):
                break
        if not detections:
            raise self._all_abstain()
        return detections

    def _all_abstain(self) -> InputError:
        return InputError(
            f"The table lacks the columns that {' and '.join(self.seats())} would read, so no fix "
            "could be convicted. Add another detector, or rename the columns."
        )

    def _convict(self, evidence: Evidence, speed_first: bool = False) -> Mask:
        rule = self.consensus if callable(self.consensus) else RULES[self.consensus]
        try:
            convicted = np.asarray(rule(evidence))
        except KeyError as error:
            raise InputError(
                f"The consensus function asks for {error}, but the detectors are "
                f"{', '.join(map(repr, evidence.detectors))}."
            ) from error
        if convicted.shape != (len(evidence.track),) or convicted.dtype != bool:
            raise InputError(
                "The consensus function must return one boolean for each fix, but gave shape "
                f"{convicted.shape} ({convicted.dtype})."
            )
        beyond_reach = convicted & (evidence.votes("speed") > 0)
        if not beyond_reach.any():
            return convicted
        return expand_blocks(beyond_reach if speed_first else convicted, evidence)


def _fit(seats: dict[str, Detector], tracks: Sequence[Track]) -> dict[str, Detector]:
    fitted = {}
    for name, unfitted in seats.items():
        with suppress(MissingColumnError):
            detector = clone(unfitted)
            detector.fit(tracks)
            fitted[name] = detector
    return fitted
