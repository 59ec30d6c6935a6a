"""Hear every detector on one track, and put what they say through the chain."""

from collections.abc import Mapping
from functools import partial, reduce

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask, widened
from movecleaner.cleaning.answers import Answer, ask, fit_to_part
from movecleaner.cleaning.evidence import Evidence, in_blocks
from movecleaner.detectors.base import Detection, Detector
from movecleaner.detectors.run_detector import FLAG_P_ERROR, RunDetector
from movecleaner.weighing.evidence.scores import FIELDS, sum_up_signs
from movecleaner.weighing.evidence.topic import Look, Topic
from movecleaner.weighing.model import Model
from movecleaner.weighing.radius import error_radii_m
from movecleaner.weighing.runs import runs_of
from movecleaner.weighing.verdict import Flags, Weighing, with_runs

DOUBTFUL_P_ERROR = 0.1  # A kept fix is worth a look from here on.
CONTEXT_FIXES = 200  # A costly detector sees so many on either side of a doubtful fix.


class Hearing:
    """What some detectors say of a track, and the probabilities that follow.

    The detectors of runs, and those whose `signs` the model knows, give it evidence. Any other adds
    to the odds of the runs that it flags, unless it gives its own probability or limits speed.

    Attributes
    ----------
    p_error : ndarray
        Each fix's probability of a gross error.
    fitted : dict of str to Detector
        The detectors that took part. A costly one that was not needed is not fitted.
    own : dict of str to ndarray
        The fixes that each applies to.
    answers : dict of str to Answer
        What those said that judge single fixes.
    """

    def __init__(
        self,
        look: Look,
        model: Model,
        detectors: Mapping[str, Detector],
        fitted: Mapping[str, Detector],
        ask_all: bool,
    ) -> None:
        self.track, self._model = look.track, model
        self.own = {name: one.applies_to(self.track) for name, one in detectors.items()}
        self.fitted: dict[str, Detector] = {}
        self.answers: dict[str, Answer] = {}
        self._of_runs: dict[str, RunDetector] = {}
        rest = {}
        for name, detector in detectors.items():
            if type(detector).detect is not RunDetector.detect:  # A subclass may have its own.
                rest[name] = detector
            elif np.count_nonzero(self.own[name]):
                ready = fitted.get(name) or fit_to_part(detector, self.track, self.own[name])
                if isinstance(ready, RunDetector):
                    self.fitted[name] = self._of_runs[name] = ready
        can_wait = not ask_all and any(one.topics_for(self.track) for one in self._of_runs.values())
        costly = {name: one for name, one in rest.items() if one.is_costly and can_wait}
        for name, detector in rest.items():
            if name not in costly:
                self._ask(name, detector, fitted.get(name), self.own[name])
        self._weighing = self._weigh(look)
        self._ask_where_in_doubt(costly, fitted)
        own_p_errors = {name: _own_p_error(answer) for name, answer in self.answers.items()}
        self._sure = {name: p for name, p in own_p_errors.items() if p is not None}
        self.p_error = reduce(np.fmax, self._sure.values(), self._by_chain)

    def _ask(self, name: str, detector: Detector, fitted: Detector | None, own: Mask) -> None:
        if answer := ask(detector, fitted, self.track, own):
            self.answers[name], self.fitted[name] = answer, answer.detector

    def _weigh(self, look: Look) -> Weighing:
        signed = [one for one in self.answers.values() if _has_signs(one)]
        flags = [
            Flags(one.flag, one.say)
            for one in self.answers.values()
            if not _has_signs(one) and _own_p_error(one) is None
        ]
        if len(flags) == len(self.fitted) == 1:  # It has no other to agree with.
            flags.append(Flags(flags[0].flag, lambda fix: ""))
        look = with_runs(look, [runs_of(one.flag) for one in signed if not one.detector.is_costly])
        self._claims = {
            name: [claim.within(self.own[name]) for claim in detector.claims(self.track)]
            for name, detector in self._of_runs.items()
        }
        claims = [claim for own in self._claims.values() for claim in own]
        weighing = Weighing(look, self._model, flags, claims)
        for name, detector in self._of_runs.items() if len(weighing.look.runs) else ():
            own = _unless_all(self.own[name])
            for topic in (topics := detector.topics_for(self.track)):
                weighing.hear(topic, own)
            if topics:
                weighing.open(self._suspects(name))
        for answer in signed:
            _hear_signs(weighing, answer)
            if (opinion := answer.detection.details.get("opinion")) is not None:
                weighing.pool(answer.spread(opinion))
        return weighing

    def _suspects(self, name: str) -> Mask | None:
        """Return the fixes that a detector of runs may condemn, if not all."""
        own, suspects = self.own[name], self._of_runs[name].suspects(self.track)
        if suspects is not None:
            return own & suspects
        return _unless_all(own)

    def _ask_where_in_doubt(
        self, costly: Mapping[str, Detector], fitted: Mapping[str, Detector]
    ) -> None:
        self.fitted |= {n: one for n, one in costly.items() if np.count_nonzero(self.own[n])}
        self._by_chain = self._weighing.weigh()
        in_doubt = np.abs(self._by_chain - 0.5) < 0.5 - DOUBTFUL_P_ERROR
        if not (costly and np.count_nonzero(in_doubt)):
            return
        near = widened(in_doubt, CONTEXT_FIXES)
        for name, detector in costly.items():
            self._ask(name, detector, fitted.get(name), self.own[name] & near)
            if name in self.answers and _has_signs(self.answers[name]):
                _hear_signs(self._weighing, self.answers[name])
        self._by_chain = self._weighing.weigh()

    def evidence(self, detectors: Mapping[str, Detector]) -> Evidence:
        """Return each detector's own scores and flags."""
        detections = {}
        for name in detectors:
            if name in self._of_runs:
                topics = self._of_runs[name].topics_for(self.track)
                runs = self._weighing.within(self._suspects(name))
                p_error = self._weighing.weigh_only(topics, runs, self._claims[name])
                detections[name] = Detection.from_probability(p_error, FLAG_P_ERROR)
            elif answer := self.answers.get(name):
                detections[name] = Detection(answer.spread(answer.detection.score), answer.flag)
        return Evidence(detections, {**detectors, **self.fitted}, self.track, self.own)

    def classes(self, fixes: Ints) -> list[str]:
        """Return the class of error of each of some fixes."""
        classes = self._weighing.classes(fixes)
        for name, places in self._outweighed(fixes):
            answer, in_block = self.answers[name], in_blocks(self.answers[name].flag)
            for place, fix in zip(places, fixes[places], strict=True):
                of_speed = "block" if in_block[fix] else "physiological"
                is_speed = answer.detector.kind == "speed"
                classes[place] = answer.error_class(fix, of_speed if is_speed else name)
        return classes

    def reasons(self, fixes: Ints) -> list[str]:
        """Return what speaks against each of some fixes."""
        reasons = self._weighing.reasons(fixes)
        for name, places in self._outweighed(fixes):
            for place in places:
                reasons[place] = self.answers[name].say(fixes[place])
        return reasons

    def _outweighed(self, fixes: Ints) -> list[tuple[str, Ints]]:
        """Return the places among `fixes` at which each detector's own probability counts."""
        highest, by_chain = self.p_error[fixes], self._by_chain[fixes]
        return [
            (name, np.flatnonzero((p_error[fixes] == highest) & (highest > by_chain)))
            for name, p_error in self._sure.items()
        ]

    def error_95_m(self) -> Floats:
        """Return each fix's error radius: a detector's, where one gives it, or else the model's."""
        radii_m = error_radii_m(self.track, self.p_error, self._model.radius)
        for answer in self.answers.values():
            if (own_m := answer.detection.error_95_m) is not None:
                radii_m = np.where(np.isnan(own_m := answer.spread(own_m)), radii_m, own_m)
        return radii_m


def _unless_all(fixes: Mask) -> Mask | None:
    return None if np.count_nonzero(fixes) == len(fixes) else fixes


def _has_signs(answer: Answer) -> bool:
    return "signs" in answer.detection.details


def _own_p_error(answer: Answer) -> Floats | None:
    if _has_signs(answer):
        return None
    if answer.detection.p_error is not None:
        return answer.spread(answer.detection.p_error)
    return answer.flag.astype(float) if answer.detector.kind == "speed" else None


def signs_topic(answer: Answer) -> Topic:
    """Return a detector's signs as evidence on runs."""
    signs, flag = answer.spread(answer.detection.details["signs"]), answer.flag
    if (p_error := answer.detection.p_error) is not None:
        flag = answer.spread(p_error) > DOUBTFUL_P_ERROR
    topic = Topic(answer.detector.signs_name, FIELDS, partial(sum_up_signs, signs=signs))
    return topic._replace(say=lambda look, run, fix: answer.say(fix) if flag[fix] else "")


def _hear_signs(weighing: Weighing, answer: Answer) -> None:
    seen = np.isfinite(answer.spread(np.zeros(len(answer.fixes))))
    weighing.hear(signs_topic(answer), seen)
    weighing.open(seen)
