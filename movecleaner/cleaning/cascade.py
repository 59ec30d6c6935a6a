"""The cascade: decisive detectors, a first look, and one chain over what all the others say."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np

from movecleaner.arrays import Ints, Mask
from movecleaner.checks import check_choice, check_number
from movecleaner.cleaning.answers import ask
from movecleaner.cleaning.consensus import CLASS_AWARE, RULES, Rule, expand_blocks
from movecleaner.cleaning.evidence import Evidence
from movecleaner.cleaning.hearing import DOUBTFUL_P_ERROR, Hearing
from movecleaner.cleaning.judgement import Judgement, too_short
from movecleaner.cleaning.states import StateSpeed
from movecleaner.detectors.base import (
    Detection,
    Detector,
    SharesParameters,
    check_detector,
    fit_copy,
)
from movecleaner.detectors.catalogue import default_detectors
from movecleaner.detectors.parameters import clone
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import InputError, MissingColumnError
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track
from movecleaner.weighing.habits import Habits
from movecleaner.weighing.model import Model, shipped_model
from movecleaner.weighing.screen import MIN_JUDGED_FIXES, first_look, trusted_habits

MAX_P_ERROR = 0.6  # To lose a real fix is half as bad again as to keep a wrong one.
NO_REASON = "removed by the consensus rule"
OTHER_SENSOR = "The reference holds no fixes of this sensor, so their limits come from the track."


class Cascade(SharesParameters):
    """Detectors and the rule that combines them: what `clean_track` runs.

    Decisive detectors remove what they flag. Every run of the other fixes that leaves the track is
    then measured by the other detectors. A model turns their evidence into odds, and all the runs
    are weighed together. In another cascade, a cascade is decisive.

    Parameters
    ----------
    detectors : sequence of Detector, optional
        By default, `default_detectors()`.
    consensus : str or callable
        ``"class_aware"``, ``"strict"``, ``"majority"``, ``"any"``, ``"weighted_evidence"``, or a
        function from `Evidence` to a boolean array.
    v_max, mass, mode : optional
        A known top speed, as in `SpeedCap`. It only adds to what the model removes.
    max_p_error : float
        The default rule removes the fixes whose probability of a gross error is above this.
    model : Model, optional
        What `train` returned. By default, the one that comes with movecleaner.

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
    {9: '11 km from the line between its neighbours, ... times the direct way'}
    """

    kind = "decisive"

    def __init__(
        self,
        detectors: Sequence[Detector] | None = None,
        consensus: str | Rule = "class_aware",
        v_max: Any = None,
        mass: Any = None,
        mode: Any = None,
        max_p_error: float = MAX_P_ERROR,
        model: Model | None = None,
    ) -> None:
        self.detectors = detectors
        self.consensus = consensus
        self.v_max = v_max
        self.mass = mass
        self.mode = mode
        self.max_p_error = max_p_error
        self.model = model

    def by_name(self) -> dict[str, Detector]:
        """Return the unfitted detectors, with the top speed. A namesake gets a number."""
        detectors = default_detectors() if self.detectors is None else list(self.detectors)
        if not (self.v_max is self.mass is self.mode is None):
            limit = {"v_max": self.v_max, "mass": self.mass, "mode": self.mode}
            detectors = _with_limit(detectors, limit)
        seen: dict[str, int] = {}
        named = {}
        for detector in detectors:
            name = detector.name
            seen[name] = seen.get(name, 0) + 1
            named[name if seen[name] == 1 else f"{name}_{seen[name]}"] = detector
        return named

    def check_parameters(self) -> None:
        if not callable(self.consensus):
            check_choice("consensus", self.consensus, [CLASS_AWARE, *RULES])
        check_number("max_p_error", self.max_p_error, below=1)
        if not isinstance(self.model, Model | None):
            raise InputError(
                f"model is {self.model!r}. Give what train returned, or a file to clean_track."
            )
        if not isinstance(self.detectors, Sequence | None) or isinstance(self.detectors, str):
            raise InputError(
                f"detectors is {self.detectors!r}. Give a list, such as [mc.Bridge(), mc.Detour()]."
            )
        for detector in self.detectors or []:
            check_detector(detector)
        for detector in self.by_name().values():
            detector.check_parameters()
        kinds = {detector.kind for detector in self.by_name().values()}
        if not kinds:
            raise InputError("The list of detectors is empty. Leave it out for the default.")
        if (
            self.consensus == "strict"
            and kinds != {"decisive"}
            and not ("geometric" in kinds and kinds & {"speed", "kinematic"})
        ):
            raise InputError(
                "The strict rule needs a geometric detector, and a kinematic or speed detector. "
                f"With only {' and '.join(sorted(kinds))} ones it could never remove a fix."
            )

    def check_tracks(self, names: Sequence[str]) -> None:
        for detector in self.by_name().values():
            detector.check_tracks(names)

    def fit(self, tracks: Sequence[Track]) -> Self:
        decisive, others = self._by_turn(all(track.state is not None for track in tracks))
        self.detectors_ = _fit_each(decisive, tracks)
        self.habits_: dict[bool, Habits] = {}
        if others:
            left = [self._obey(t, decisive, self.detectors_, False).is_outlier for t in tracks]
            tracks = [track.take(~gone) for track, gone in zip(tracks, left, strict=True)]
            screen = (self.model or shipped_model()).screen
            tracks = [first_look(t, screen).track for t in tracks if len(t) >= MIN_JUDGED_FIXES]
            self.detectors_ |= _fit_each(others, tracks)
            for by_argos in set(map(_is_by_argos, tracks)):
                alike = [track for track in tracks if _is_by_argos(track) == by_argos]
                self.habits_[by_argos] = trusted_habits(alike)
        return self

    def judge(self, track: Track, explain: bool = True) -> Judgement:
        """Return the verdict on each fix, with scores, flags and reasons if `explain` is true."""
        if not self.habits_ or _is_by_argos(track) in self.habits_:
            return self._judge(track, self.detectors_, self.habits_, explain)
        decisive = {name: one for name, one in self.detectors_.items() if one.kind == "decisive"}
        judgement = self._judge(track, decisive, {}, explain)
        judgement.remarks.append(OTHER_SENSOR)
        return judgement

    def judge_alone(self, track: Track, explain: bool = True) -> Judgement:
        """Return `judge` of a copy that is fitted to this track, with no work done twice."""
        return self._judge(track, {}, {}, explain)

    def detect(self, track: Track) -> Detection:
        judgement = self.judge(track)
        reasons, doubts = np.full((2, len(track)), None)
        reasons[list(judgement.reasons)] = list(judgement.reasons.values())
        doubts[list(judgement.doubts)] = list(judgement.doubts.values())
        classes = np.array(judgement.classes, dtype=object)[judgement.error_class]
        return Detection(
            judgement.score,
            judgement.is_outlier,
            details={"error_class": classes, "reason": reasons, "doubt_reason": doubts},
            learned=judgement.learned,
            remarks=judgement.remarks,
            p_error=judgement.p_error,
            error_95_m=judgement.error_95_m,
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        return str(detection.details["reason"][fixes.start])

    def _by_turn(self, has_states: bool) -> tuple[dict[str, Detector], dict[str, Detector]]:
        """Return the decisive detectors, and the others."""
        listed = self.by_name()
        others = {name: one for name, one in listed.items() if one.kind != "decisive"}
        decisive = {name: one for name, one in listed.items() if name not in others}
        if has_states and others and self.consensus == CLASS_AWARE:
            others[StateSpeed().name] = StateSpeed()
        return decisive, others

    def _obey(
        self,
        track: Track,
        decisive: Mapping[str, Detector],
        fitted: Mapping[str, Detector],
        explain: bool,
    ) -> Judgement:
        judgement = Judgement.blank(len(track))
        for name, detector in decisive.items():
            if answer := ask(detector, fitted.get(name), track, detector.applies_to(track)):
                judgement.obey(name, answer, name, explain)
                kept = answer.part.take(~judgement.is_outlier[answer.fixes])
                judgement.conclude(name, answer.detector, kept, answer)
        return judgement

    def _judge(
        self,
        track: Track,
        fitted: Mapping[str, Detector],
        habits: Mapping[bool, Habits],
        explain: bool,
    ) -> Judgement:
        decisive, others = self._by_turn(track.state is not None)
        judgement = self._obey(track, decisive, fitted, explain)
        fixes = np.flatnonzero(~judgement.is_outlier)
        # The tag's doubt must not remove fixes alone just because the track is short.
        wanted = [one.min_fixes for one in others.values() if one.kind != "quality"]
        if wanted and len(fixes) < max(MIN_JUDGED_FIXES, 0 if habits else min(wanted)):
            judgement.remarks.append(too_short(track))
        elif others and len(fixes) >= MIN_JUDGED_FIXES:
            model = self.model or shipped_model()
            look = first_look(track.take(fixes), model.screen)
            look = replace(look, habits=habits[_is_by_argos(track)]) if habits else look
            hearing = Hearing(look, model, others, fitted, ask_all=self.consensus != CLASS_AWARE)
            if hearing.fitted:
                self._conclude(judgement, fixes, hearing, others, explain)
        if not (judgement.learned or judgement.remarks or len(track) < MIN_JUDGED_FIXES):
            raise MissingColumnError(
                f"The table lacks the columns that {' and '.join(self.by_name())} would read, so "
                "no fix could be judged. Add another detector, or rename the columns."
            )
        judgement.score = judgement.p_error + judgement.is_outlier
        return judgement

    def _conclude(
        self,
        judgement: Judgement,
        fixes: Ints,
        hearing: Hearing,
        detectors: Mapping[str, Detector],
        explain: bool,
    ) -> None:
        """Write what was heard of some `fixes` of a track into its judgement."""
        by_chain = self.consensus == CLASS_AWARE
        evidence = hearing.evidence(detectors) if explain or not by_chain else None
        is_gone = hearing.p_error > self.max_p_error
        if evidence is not None and not by_chain:
            is_gone = self._apply_rule(evidence)
        if len(gone := np.flatnonzero(is_gone)):
            judgement.remove(fixes[gone], hearing.classes(gone))
        judgement.p_error[fixes] = np.fmax(judgement.p_error[fixes], hearing.p_error)
        if evidence is not None and explain:
            judgement.error_95_m[fixes] = hearing.error_95_m()
            for name, flag in evidence.items():
                judgement.flags[name] = np.zeros(len(judgement.p_error), dtype=bool)
                judgement.flags[name][fixes] = flag
            told = np.flatnonzero(is_gone | (hearing.p_error >= DOUBTFUL_P_ERROR))
            for fix, reason in zip(told, hearing.reasons(told) if len(told) else (), strict=True):
                sentences = judgement.reasons if is_gone[fix] else judgement.doubts
                sentences[int(fixes[fix])] = reason or NO_REASON
        kept = hearing.track.take(~is_gone)
        for name in filter(hearing.fitted.__contains__, detectors):
            own = kept.take(hearing.own[name][~is_gone])
            judgement.conclude(name, hearing.fitted[name], own, hearing.answers.get(name))

    def _apply_rule(self, evidence: Evidence) -> Mask:
        rule = self.consensus if callable(self.consensus) else RULES[self.consensus]
        try:
            removed = np.asarray(rule(evidence))
        except KeyError as error:
            raise InputError(
                f"The consensus function asks for {error}, but the detectors are "
                f"{', '.join(map(repr, evidence.detectors))}."
            ) from error
        if removed.shape != (len(evidence.track),) or removed.dtype != bool:
            raise InputError(
                "The consensus function must return one boolean for each fix, but gave shape "
                f"{removed.shape} ({removed.dtype})."
            )
        return expand_blocks(removed, evidence)


def _is_by_argos(track: Track) -> bool:
    return bool(2 * np.count_nonzero(is_argos(track)) > len(track))


def _fit_each(detectors: Mapping[str, Detector], tracks: Sequence[Track]) -> dict[str, Detector]:
    """Return fitted copies of the detectors that have enough fixes to learn from."""
    fitted = {}
    for name, detector in detectors.items():
        own = [t.take(fixes) for t in tracks if np.count_nonzero(fixes := detector.applies_to(t))]
        if own and sum(map(len, own)) >= detector.min_fixes:
            with suppress(MissingColumnError):  # It is raised again when a track is judged.
                fitted[name] = fit_copy(detector, own)
    return fitted


def _with_limit(detectors: list[Detector], limit: Mapping[str, Any]) -> list[Detector]:
    """Give a top speed to the list's own speed caps and cascades, or add a cap."""
    caps = [one for one in detectors if isinstance(one, SpeedCap | Cascade)]
    if not caps:
        return [SpeedCap(**limit), *detectors]
    if any(cap.v_max is not None or cap.mass is not None for cap in caps):
        raise InputError("A top speed is given twice. Give it to SpeedCap, or to clean_track.")
    limited = [clone(one) if one in caps else one for one in detectors]
    for cap in limited:
        if isinstance(cap, SpeedCap | Cascade):
            cap.v_max, cap.mass, cap.mode = limit.values()
        if isinstance(cap, SpeedCap):
            cap.learn = True
    return limited
