"""Run detectors in passes, and remove fixes by a rule."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from movecleaner.cleaning.consensus import CLASS_AWARE, RULES, Rule, expand_blocks
from movecleaner.cleaning.evidence import Evidence
from movecleaner.cleaning.findings import Finding, Findings, may_abstain
from movecleaner.cleaning.judgement import MIN_JUDGED_FIXES, Judgement, too_short
from movecleaner.cleaning.probability import MAX_P_ERROR, name_classes, weigh
from movecleaner.cleaning.states import learn_state_limits
from movecleaner.detectors.base import (
    Detection,
    Detector,
    SharesParameters,
    check_detector,
    fit_copy,
)
from movecleaner.detectors.catalogue import default_detectors
from movecleaner.detectors.ctcrw import Ctcrw
from movecleaner.detectors.speed_cap import SpeedCap
from movecleaner.errors import InputError, MissingColumnError
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.checks import check_choice, check_number
from movecleaner.tracks.track import Track

# One pass removes what is beyond reach, one the smaller errors, and one those that they hid.
# Further passes would mostly wear away real movement.
MAX_PASSES = 3
TURNS = {"decisive": 0, "speed": 1}
OTHER_SENSOR = "The reference holds no fixes of this sensor, so their limits come from the track."


class Cascade(SharesParameters):
    """Detectors and the rule that combines them: what `clean_track` runs.

    Decisive detectors remove what they flag. Speed detectors are fitted on the rest, and the
    others learn from the fixes that those leave. Then each scores the fixes that it applies to,
    the rule decides, and the pass is repeated on the survivors. Fixes beyond reach go first, since
    they make their neighbours look odd too. In another cascade, a cascade is decisive.

    Parameters
    ----------
    detectors : sequence of Detector, optional
        By default, `default_detectors()`.
    consensus : str or callable
        ``"class_aware"``, ``"strict"``, ``"majority"``, ``"any"``, ``"weighted_evidence"``, or a
        function from `Evidence` to a boolean array.
    v_max, mass, mode : optional
        A known top speed, as in `SpeedCap`. It tightens the learned reach, and never loosens it.
    max_p_error : float
        The default rule removes the fixes whose probability of a gross error is above this.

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

    kind = "decisive"

    def __init__(
        self,
        detectors: Sequence[Detector] | None = None,
        consensus: str | Rule = "class_aware",
        v_max: Any = None,
        mass: Any = None,
        mode: Any = None,
        max_p_error: float = MAX_P_ERROR,
    ) -> None:
        self.detectors = detectors
        self.consensus = consensus
        self.v_max = v_max
        self.mass = mass
        self.mode = mode
        self.max_p_error = max_p_error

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
        return self._learn([Findings(track) for track in tracks])

    def judge_alone(self, track: Track, explain: bool = True) -> Judgement:
        """Return `judge` of a copy that is fitted to this track, with no work done twice."""
        fitted = self.__sklearn_clone__()._learn([parts := Findings(track)])
        return fitted._judge(parts, fitted.detectors_, explain)

    def _learn(self, findings: Sequence[Findings]) -> Self:
        self.listed_, tracks = self.by_name(), [parts.track for parts in findings]
        self.unseen_: list[str] = []
        decisive, speed, others = _by_turn(self.listed_)
        gone = {parts: np.zeros(len(parts.track), bool) for parts in findings}
        fitted = self._fit(decisive, tracks, tracks)
        if speed or others:
            tracks = _trim(fitted, gone)
        fitted |= (caps := self._fit(speed, tracks, tracks))
        plausible = _trim(caps, gone) if others else tracks
        fitted |= self._fit(others, plausible, tracks)
        self.detectors_ = {name: fitted[name] for name in self.listed_ if name in fitted}
        self.state_limits_ = learn_state_limits(plausible) if plausible else None
        return self

    def _fit(
        self, detectors: Mapping[str, Detector], tracks: Sequence[Track], before: Sequence[Track]
    ) -> dict[str, Detector]:
        """Return fitted copies of those detectors for which `before` is long enough."""
        fitted = {}
        for name, detector in detectors.items():
            own = _own_fixes(detector, before)
            if not own:
                self.unseen_.append(name)
            elif sum(map(len, own)) >= detector.min_fixes:
                try:
                    fitted[name] = fit_copy(
                        detector, own if tracks == before else _own_fixes(detector, tracks)
                    )
                except MissingColumnError:
                    if not may_abstain(detector):
                        raise
        return fitted

    def detect(self, track: Track) -> Detection:
        judgement = self.judge(track)
        reasons = np.full(len(track), None)
        reasons[list(judgement.reasons)] = list(judgement.reasons.values())
        classes = np.array(judgement.classes, dtype=object)[judgement.error_class]
        return Detection(
            judgement.score,
            judgement.is_outlier,
            details={"error_class": classes, "reason": reasons},
            learned=judgement.learned,
            remarks=judgement.remarks,
            p_error=judgement.p_error,
            error_95_m=judgement.error_95_m,
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        return str(detection.details["reason"][fixes.start])

    def judge(self, track: Track, explain: bool = True) -> Judgement:
        """Return the verdict on each fix, with scores, flags and reasons if `explain` is true."""
        return self._judge(Findings(track), self._fitted_for(track), explain)

    def _judge(self, parts: Findings, fitted: Mapping[str, Detector], explain: bool) -> Judgement:
        judgement = Judgement.blank(len(track := parts.track))
        if fitted.keys() != self.detectors_.keys():
            judgement.remarks.append(OTHER_SENSOR)
        decisive = {name: one for name, one in fitted.items() if one.kind == "decisive"}
        findings = parts.find(decisive, judgement.is_outlier)
        for finding in findings:
            judgement.obey(finding, explain)
        voters = {name: one for name, one in fitted.items() if name not in decisive}
        wanted = [n for n, one in self.listed_.items() if one.kind not in ("decisive", "quality")]
        # The tag's doubt must not remove fixes alone just because the track is short.
        can_vote = voters and (not wanted or any(one.kind != "quality" for one in voters.values()))
        is_short = not can_vote or len(parts.without(judgement.is_outlier)[1]) < MIN_JUDGED_FIXES
        if not is_short:
            findings += self._judge_in_passes(judgement, parts, voters, explain)
        # A reference of another sensor leaves a short track with nothing that applies to it.
        if wanted and (is_short or (not findings and len(track) < Detector.min_fixes)):
            judgement.remarks.append(too_short(track))
        if not findings and not judgement.remarks:
            raise MissingColumnError(
                f"The table lacks the columns that {' and '.join(self.listed_)} would read, so no "
                "fix could be judged. Add another detector, or rename the columns."
            )
        judgement.conclude(findings, parts)
        return judgement

    def _fitted_for(self, track: Track) -> dict[str, Detector]:
        """Return the fitted detectors. Any that had no fixes in a reference learn from `track`."""
        if not (missing := [n for n in self.unseen_ if self.listed_[n].applies_to(track).any()]):
            return self.detectors_
        own = fit_copy(self, [track]).detectors_
        return self.detectors_ | {name: own[name] for name in missing if name in own}

    def _judge_in_passes(
        self, judgement: Judgement, parts: Findings, voters: Mapping[str, Detector], explain: bool
    ) -> list[Finding]:
        """Remove what the rule decides on, and return each detector's last finding."""
        latest: dict[str, Finding] = {}
        done: set[str] = set()
        _, caps, rest = _by_turn(voters)
        for number in range(MAX_PASSES):
            left, fixes = parts.without(judgement.is_outlier)
            speed = parts.find(caps, judgement.is_outlier)
            gross_first = number == 0 and any(np.count_nonzero(f.detection.flag) for f in speed)
            others = {name: one for name, one in rest.items() if name not in done}
            if not gross_first:
                done |= {name for name, one in others.items() if one.runs_once}
            elif self.consensus == CLASS_AWARE:  # Nothing that they say can spare those fixes.
                others = {
                    name: one for name, one in others.items() if explain and not one.runs_once
                }
            latest |= {
                found.name: found for found in speed + parts.find(others, judgement.is_outlier)
            }
            if not latest:
                break
            evidence = Evidence(
                {name: latest[name].at(fixes) for name in voters if name in latest},
                self.listed_ | dict(voters),
                left,
                self.state_limits_,
                {
                    name: found.saw(fixes)
                    for name, found in latest.items()
                    if not found.saw_just(fixes)
                },
            )
            p_error, classes = weigh(evidence)
            removed = self._decide(evidence, p_error, gross_first)
            if n_removed := np.count_nonzero(removed):
                judgement.remove(fixes, removed, name_classes(evidence, removed, classes))
            judgement.p_error[fixes] = p_error
            if explain:
                judgement.note(fixes, evidence, p_error, removed)
                judgement.explain(fixes[removed], [latest[name] for name in evidence])
            is_finished = done and done == rest.keys()
            if (
                is_finished
                or not (n_removed or gross_first)
                or len(fixes) - n_removed < MIN_JUDGED_FIXES
            ):
                break
        return [latest[name] for name in voters if name in latest]

    @property
    def cut(self) -> float:
        """`max_p_error`, or a higher level that was given to `Ctcrw`."""
        levels = [one.level for one in self.detectors or [] if isinstance(one, Ctcrw)]
        return max([self.max_p_error, *levels])

    def _decide(self, evidence: Evidence, p_error: Floats, gross_first: bool) -> Mask:
        rule = self.consensus if callable(self.consensus) else RULES.get(self.consensus)
        try:
            removed = np.asarray(rule(evidence)) if rule else p_error > self.cut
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
        if not np.count_nonzero(removed):
            return removed
        if not (beyond_reach := removed & (evidence.votes("speed") > 0)).any():
            return removed
        return expand_blocks(beyond_reach if gross_first else removed, evidence)


def _by_turn(detectors: Mapping[str, Detector]) -> list[dict[str, Detector]]:
    """Return the decisive detectors, the speed detectors, and the others."""
    turns: list[dict[str, Detector]] = [{}, {}, {}]
    for name, detector in detectors.items():
        turns[TURNS.get(detector.kind, -1)][name] = detector
    return turns


def _own_fixes(detector: Detector, tracks: Sequence[Track]) -> list[Track]:
    """Return the fixes that a detector applies to, of the tracks that have any."""
    return [t.take(own) for t in tracks if np.count_nonzero(own := detector.applies_to(t))]


def _trim(detectors: Mapping[str, Detector], gone: Mapping[Findings, Mask]) -> list[Track]:
    """Add what the detectors flag to the fixes that are gone, and return what is left."""
    left = []
    for parts, is_gone in gone.items():
        for found in parts.find(detectors, is_gone):
            is_gone[found.fixes[found.detection.flag]] = True
        left.append(parts.without(is_gone)[0])
    return list(filter(len, left))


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
